"""Real terms and formulas with finite sums, over index sets of any size.

An index set is {0, ..., size - 1} and is never empty. A bound index has no name: it counts the
binders between itself and its own (de Bruijn). So terms that differ only in the names of their
summation indices are equal, and substitution cannot capture an index.

Nothing is simplified on construction: p / p stays a quotient.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, reduce

type Operand = Term | int | Fraction

# Each operator's result and arguments: r is a real, b a truth value, s the size of an index set.
_SIGNATURES = frozendict(
    {
        **dict.fromkeys(["number", "size", "bound"], ("r", "")),
        **dict.fromkeys(["+", "-", "*", "/"], ("r", "rr")),
        **dict.fromkeys(["power", "floor"], ("r", "r")),
        **dict.fromkeys(["<=", "<", "="], ("b", "rr")),
        **dict.fromkeys(["and", "or", "implies", "iff"], ("b", "bb")),
        "not": ("b", "b"),
        "if": ("r", "brr"),
        "index": ("r", "s"),
        "sum": ("r", "sr"),
        "forall": ("b", "sb"),
        "entry": ("r", None),  # any number of reals
    }
)
_NAMED = ("size", "index", "entry")
_NUMBERED = ("number", "power", "bound")
BINDERS = ("sum", "forall")


class ProofError(Exception):
    """The core refuses a term, a step or a theorem."""


def require(condition: bool, complaint: str) -> None:
    """Raise ProofError unless `condition` holds."""
    if not condition:
        raise ProofError(complaint)


@dataclass(frozen=True)
class Term:
    """An operator and its arguments. `==` compares structure; `equal` states an equation."""

    op: str
    args: tuple[Term, ...] = ()
    name: str = ""
    value: Fraction = Fraction(0)

    def __post_init__(self) -> None:
        require(self.op in _SIGNATURES, f"unknown operator {self.op!r}")
        require(type(self.args) is tuple, "arguments must be a tuple")
        require(all(type(arg) is Term for arg in self.args), "arguments must be terms")
        require(type(self.name) is str, "a name must be text")
        require(type(self.value) is Fraction, "a value must be a Fraction")
        require(self.op in _NAMED or not self.name, f"{self.op} takes no name")
        require(self.op in _NUMBERED or not self.value, f"{self.op} takes no value")
        require(self.op == "number" or self.value >= 0, f"{self.op} takes no negative value")
        require(self.op != "bound" or self.value.denominator == 1, "a depth must be whole")
        sorts = _SIGNATURES[self.op][1]
        sorts = "r" * len(self.args) if sorts is None else sorts
        require(len(sorts) == len(self.args), f"{self.op} takes {len(sorts)} arguments")
        for sort, arg in zip(sorts, self.args, strict=True):
            fits = arg.op == "size" if sort == "s" else arg.is_formula == (sort == "b")
            require(fits, f"{self.op} has an argument of the wrong sort")

    @property
    def is_formula(self) -> bool:
        """Whether this is true or false, as opposed to a real number."""
        return _SIGNATURES[self.op][0] == "b"

    @cached_property
    def free(self) -> frozenset[Term]:
        """The indices that occur in this term and that no sum or quantifier binds."""
        if self.op == "index":
            return frozenset([self])
        return frozenset().union(*(arg.free for arg in self.args))

    @cached_property
    def missing_binders(self) -> int:
        """How many binders this needs around it: 0 unless it was cut out of a sum."""
        if self.op == "bound":
            return int(self.value) + 1
        deepest = max((arg.missing_binders for arg in self.args), default=0)
        return max(deepest - 1, 0) if self.op in BINDERS else deepest

    @cached_property
    def _hash(self) -> int:
        return hash((self.op, self.args, self.name, self.value))

    def __hash__(self) -> int:
        return self._hash

    def __reduce__(self) -> tuple[object, ...]:
        # A copy takes no cache with it: another process hashes the same names differently.
        return Term, (self.op, self.args, self.name, self.value)

    def __bool__(self) -> bool:
        # Python would read 0 <= x <= 1 as its second half alone.
        raise ProofError("a term has no truth value: join formulas with & and |")

    def __add__(self, other: Operand) -> Term:
        return apply("+", self, other)

    def __sub__(self, other: Operand) -> Term:
        return apply("-", self, other)

    def __rsub__(self, other: Operand) -> Term:
        return apply("-", other, self)

    def __mul__(self, other: Operand) -> Term:
        return apply("*", self, other)

    def __rmul__(self, other: Operand) -> Term:
        return apply("*", other, self)

    def __truediv__(self, other: Operand) -> Term:
        return apply("/", self, other)

    def __pow__(self, exponent: int | Fraction) -> Term:
        return Term("power", (self,), value=number(exponent).value)

    def __le__(self, other: Operand) -> Term:
        return apply("<=", self, other)

    def __lt__(self, other: Operand) -> Term:
        return apply("<", self, other)

    def __ge__(self, other: Operand) -> Term:
        return apply("<=", other, self)

    def __gt__(self, other: Operand) -> Term:
        return apply("<", other, self)

    def __and__(self, other: Term) -> Term:
        return apply("and", self, other)

    def __or__(self, other: Term) -> Term:
        return apply("or", self, other)

    def __invert__(self) -> Term:
        return apply("not", self)


def number(value: int | Fraction) -> Term:
    """Return a rational constant. A float is refused: 0.1 is not 1/10."""
    require(type(value) in (int, Fraction), f"{value!r} is not an int or a Fraction")
    return Term("number", value=Fraction(value))


def apply(op: str, *operands: Operand, name: str = "") -> Term:
    """Return `op` applied to terms or rational constants."""
    return Term(op, tuple(a if isinstance(a, Term) else number(a) for a in operands), name)


def size(name: str) -> Term:
    """Return the number of elements of the index set `name`: a whole number, at least 1."""
    return apply("size", name=name)


def index(name: str, over: Term) -> Term:
    """Return an index that ranges over the set whose size is `over`."""
    return apply("index", over, name=name)


def entry(name: str, *indices: Operand) -> Term:
    """Return the entry of an arbitrary real array, or with no indices an arbitrary real."""
    return apply("entry", *indices, name=name)


def equal(a: Operand, b: Operand) -> Term:
    return apply("=", a, b)


def implies(a: Term, b: Term) -> Term:
    return apply("implies", a, b)


def when(condition: Term, then: Operand, otherwise: Operand = 0) -> Term:
    return apply("if", condition, then, otherwise)


def all_of(*formulas: Term) -> Term:
    return reduce(Term.__and__, formulas) if formulas else equal(0, 0)


def total(x: Term, body: Term) -> Term:
    """Return the sum of `body` over all values of the index `x`."""
    return _bind("sum", x, body)


def forall(x: Term, body: Term) -> Term:
    """Return the statement that `body` holds at every value of the index `x`."""
    return _bind("forall", x, body)


def body_at(binder: Term, value: Term) -> Term:
    """Return the body of a sum or quantifier, with `value` for its index."""
    require(binder.op in BINDERS, "not a sum or a quantifier")
    require(not binder.missing_binders + value.missing_binders, "a piece of a sum is not a term")

    def replacement(term: Term, depth: int) -> Term | None:
        return value if term.op == "bound" and term.value == depth else None

    return rewrite(binder.args[1], replacement)


def written_out(term: Term, over: Term, count: int) -> Term:
    """Return `term` with each sum and quantifier over the set `over` as `count` terms."""
    require(over.op == "size", "not an index set")
    require(type(count) is int and count >= 1, "a size is a whole number, at least 1")

    def replacement(part: Term, _: int) -> Term | None:
        if part.op not in BINDERS:
            return None
        if part.args[0] != over:
            return part  # Removing a binder inside it would change the depth of its own index.
        pieces = (written_out(body_at(part, number(i)), over, count) for i in range(count))
        return reduce(Term.__add__ if part.op == "sum" else Term.__and__, pieces)

    return rewrite(term, replacement)


def conditions(term: Term) -> Iterator[Term]:
    """Yield formulas that all hold iff `term` divides by no zero and takes no negative's root.

    Only the chosen branch of an `if` counts, and the right of an `implies` only if the left holds.
    """
    if term.op == "if" or term.op == "implies":
        test, *branches = term.args
        yield from conditions(test)
        for guard, branch in zip([test, ~test], branches, strict=False):
            yield from (implies(guard, condition) for condition in conditions(branch))
    elif term.op in BINDERS:
        # A condition is built of pieces of the body, so its bound indices keep their depths.
        yield from (Term("forall", (term.args[0], inner)) for inner in conditions(term.args[1]))
    else:
        for arg in term.args:
            yield from conditions(arg)
        if term.op == "/":
            yield ~equal(term.args[1], 0)
        if term.op == "power" and term.value.denominator > 1:
            yield term.args[0] >= 0


def _bind(op: str, x: Term, body: Term) -> Term:
    require(x.op == "index", "only an index can be bound")
    require(not body.missing_binders, "a piece of a sum is not a term")

    def replacement(term: Term, depth: int) -> Term | None:
        if x not in term.free:
            return term
        return Term("bound", value=Fraction(depth)) if term == x else None

    return Term(op, (x.args[0], rewrite(body, replacement)))


def rewrite(term: Term, replacement: Callable[[Term, int], Term | None], depth: int = 0) -> Term:
    """Replace each outermost part for which `replacement(part, binders around it)` is a term."""
    replaced = replacement(term, depth)
    if replaced is not None:
        return replaced
    inner = depth + (term.op in BINDERS)
    args = tuple(rewrite(arg, replacement, inner) for arg in term.args)
    return term if args == term.args else Term(term.op, args, term.name, term.value)

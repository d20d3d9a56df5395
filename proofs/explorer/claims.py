"""Read a claim, such as O^2 <= C <= O, as a formula. The text is parsed and never evaluated."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from fractions import Fraction
from functools import reduce
from reprlib import repr as brief

from mcoracle.proofs.core.terms import Term, all_of, apply, entry, equal, implies, number
from mcoracle.proofs.notation import absolute, iff, maximum, minimum, root

type Names = Mapping[str, Term]

MAX_TOKENS = 150
MAX_DIGITS = 400
MAX_POWER = 1000
MAX_CANDIDATES = 4

_QUANTITIES = {f"c_{k}": entry(f"C_{k}") for k in range(2, MAX_CANDIDATES + 1)} | {
    word: term
    for words, term in {
        "c c_1 douc": entry("C"),
        "o overlap maximal": entry("O"),
        "tv d_tv": 1 - entry("O"),
        "g gumbel": entry("G"),
        "b barker": entry("B"),
        "i independent": entry("I"),
        "bc bhattacharyya": entry("BC"),
    }.items()
    for word in words.split()
}
_SPELLINGS = {
    spelling: token
    for token, spellings in {
        "<=": r"≤ ≦ ⩽ =< \le \leq",
        ">=": r"≥ ≧ ⩾ \ge \geq",
        "=": "==",
        "!=": r"≠ <> \ne \neq",
        "-": "− – ‐",
        "*": r"× · ⋅ ∗ \cdot \times",
        "/": "÷ ⁄ ∕",
        "^": "**",
        "(": "[ {",
        ")": "] }",
        "and": "& && ∧",
        "or": "∨",
        "not": "¬",
        "implies": r"=> ==> -> ⇒ ⟹ → \implies",
        "iff": r"<=> <==> <-> ⇔ ⟺ ↔ \iff",
        "sqrt": r"√ \sqrt",
        "min": r"\min",
        "max": r"\max",
    }.items()
    for spelling in spellings.split()
}
_NUMBER = re.compile(r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[-+]?(?P<exponent>[0-9]+))?")
_TOKEN = re.compile(
    rf"{_NUMBER.pattern}|\\?[a-z_][a-z_0-9]*|<(?:==?|-)>|==>|[<>=!]=|=[<>]|<>|->|\*\*|&&|\S",
    re.IGNORECASE,
)
_RELATIONS: dict[str, Callable[[Term, Term], Term]] = {
    "<=": Term.__le__,
    "<": Term.__lt__,
    ">=": Term.__ge__,
    ">": Term.__gt__,
    "=": equal,
    "!=": lambda a, b: ~equal(a, b),
}
_FUNCTIONS = ("sqrt", "abs", "min", "max")
_KEYWORDS = ("and", "or", "not", "implies", "iff", "if", "then")
_SIZE = "n"
_ARGUMENTS = (["(", "p", ",", "q", ")"], ["(", "q", ",", "p", ")"])  # Each quantity is symmetric.
_ARITHMETIC: dict[str, Callable[[Fraction, Fraction], Fraction]] = {
    "+": Fraction.__add__,
    "-": Fraction.__sub__,
    "*": Fraction.__mul__,
    "/": Fraction.__truediv__,
}
_VOCABULARY = f"C, O, TV, G, B, I, BC, C_2 to C_{MAX_CANDIDATES}"
_OPERATIONS = "numbers, + - * / ^, sqrt, abs, min and max"


def parse(text: str, states: int | None = None, names: Names = frozendict()) -> Term:
    """Return the formula that `text` spells, with each quantity as an unknown of its own name.

    `n` stands for `states`, and needs it. `names` gives the meaning of further words.

    >>> parse("c ≥ O²") == parse("O**2 <= C")
    True
    """
    known = _QUANTITIES | {name.lower(): term for name, term in names.items()}
    vocabulary = ", ".join([_VOCABULARY, *names])
    return _formula(_Parser(_words(text), states, known, vocabulary).whole())


def parse_function(text: str, variable: str) -> Term:
    """Return the formula in one unknown that `text` spells."""
    term = _Parser(_words(text), None, {variable: entry(variable)}, variable).whole()
    if term.is_formula:
        raise ValueError(f"expected a formula in {variable}, not a comparison")
    return term


def require_new_name(name: str, taken: Iterable[str]) -> None:
    """Refuse a name for a rule or a constant that a claim could not tell from another."""
    if not (
        isinstance(name, str) and re.fullmatch(r"[A-Za-z][A-Za-z0-9]{0,11}(_[A-Za-z0-9])?", name)
    ):
        raise ValueError(f"a name is a letter or a short word, such as R or k, not {brief(name)}")
    if name.lower() in map(str.lower, [*_QUANTITIES, *_FUNCTIONS, *_KEYWORDS, *"npq", *taken]):
        raise ValueError(f"the name {name} is taken, in capitals or not: choose another")


def has_word(text: str, word: str) -> bool:
    """Return whether a claim uses a name."""
    return word.lower() in map(str.lower, _words(text))


def _words(text: str) -> list[str]:
    if not isinstance(text, str):
        raise ValueError(f"a claim must be text, such as 'C <= O', not {brief(text)}")
    # NFKC alone would turn O² into O2, ½ into a quotient that binds too loosely, and Oⁿ into On.
    plain = re.sub("[⁻⁰¹²³⁴-⁹ⁿ]+", r"^(\g<0>)", text)
    plain = re.sub(r"_\{(\d+)\}|([₀-₉]+)", r"_\1\2", plain)
    plain = re.sub("([0-9.]{0,20})([¼-¾⅐-⅞])", r"(0\1+\2)", plain)
    plain = unicodedata.normalize("NFKC", plain).strip().strip("$")
    words = [match[0] for match in _TOKEN.finditer(plain)]
    if len(words) > MAX_TOKENS:
        raise ValueError(f"the claim is past the limit of {MAX_TOKENS} symbols: split it up")
    return words


def _require_plain_comma(before: list[str], after: list[str]) -> None:
    """Refuse a comma between these tokens unless it can only mean `and`."""
    if _NUMBER.fullmatch(before[-1]) and _NUMBER.fullmatch(after[0]):
        raise ValueError("a comma between numbers is ambiguous: write a decimal point, or 'and'")
    logic = {*before[before[0] == "if" :], *after} & {"or", "not", "iff", "if"}
    if logic or {"implies", "then"} & {*before}:
        raise ValueError("it is unclear how much the comma joins: write 'and', with brackets")
    match [*before[-3:], ",", *after[:3]]:
        case [a, left, b, ",", c, right, d] if {b, c} <= _QUANTITIES.keys():
            one_way = any({left, right} <= way for way in ({"<", "<="}, {">", ">="}))
            if one_way and b != c and a != c and b != d:
                raise ValueError(
                    "a <= b, c <= d may put both b and c between a and d: write 'and' for the comma"
                )


def _formula(term: Term) -> Term:
    if not term.is_formula:
        raise ValueError("a claim compares with <=, <, >=, >, == or !=, as in C <= O")
    return term


def _real(term: Term) -> Term:
    if term.is_formula:
        raise ValueError("a comparison is not a number: join comparisons with and, or, implies")
    return term


def _arithmetic(op: str, a: Term, b: Term) -> Term:
    if op == "/" and b == number(0):
        raise ValueError("the claim divides by zero")
    if a.op == b.op == "number":
        return _constant(_ARITHMETIC[op](a.value, b.value))
    return apply(op, _real(a), _real(b))


def _constant(value: Fraction) -> Term:
    _few_digits(max(abs(value.numerator), value.denominator) <= 10**MAX_DIGITS)
    return number(value)


def _few_digits(within: bool) -> None:
    if not within:
        raise ValueError(f"a number in the claim is past the limit of {MAX_DIGITS} digits")


def _power(base: Term, exponent: Term) -> Term:
    if exponent.op != "number":
        raise ValueError("an exponent must be a number, such as 2 or (1/2)")
    size = abs(exponent.value)
    if size * degree(_real(base)) > MAX_POWER:
        raise ValueError(f"the claim is past the limit of {MAX_POWER} for powers")
    whole = base.op == "number" and size.denominator == 1
    raised = _constant(base.value**size.numerator) if whole else base**size
    return raised if exponent.value >= 0 else _arithmetic("/", number(1), raised)


def degree(term: Term) -> Fraction:
    """Return the largest product of nested exponents."""
    # The branches of min, max and abs repeat their test, and nested ones would take for ever.
    inner = term.args[:1] if term.op == "if" else term.args
    deepest = max(map(degree, inner), default=Fraction(1))
    return deepest * max(term.value, Fraction(1)) if term.op == "power" else deepest


class _Parser:
    """Recursive descent, from the loosest operator to the tightest.

    `and` and `or` become implications, so that the left side can guard a division on the right.
    """

    def __init__(self, words: list[str], states: int | None, names: Names, vocabulary: str) -> None:
        self.words, self.states, self.names, self.vocabulary = words, states, names, vocabulary
        self.tokens = [_SPELLINGS.get(word.lower(), word.lower()) for word in words]
        self.rest = ["", *reversed(self.tokens)]

    @property
    def position(self) -> int:
        return len(self.tokens) + 1 - len(self.rest)

    def whole(self) -> Term:
        try:
            term = self.implication()
        except RecursionError:
            raise ValueError("the brackets are nested too deeply") from None
        self.expect("")
        return term

    def take(self, *wanted: str) -> str:
        return self.rest.pop() if self.rest[-1] in wanted else ""

    def expect(self, token: str) -> None:
        if self.rest[-1] != token:
            raise self.complaint(repr(token) if token else "the end")
        self.rest.pop()

    def complaint(self, wanted: str) -> ValueError:
        found = self.rest[-1]
        known = (*self.names, *_FUNCTIONS, *_KEYWORDS, _SIZE)
        if found[:1].isalpha() and found not in known:
            return self.unknown(self.words[self.position])
        if found in ("iff", "implies") and "iff" in self.tokens:
            return ValueError("iff beside another iff or an implies is ambiguous: add brackets")
        return ValueError(f"expected {wanted}, not {brief(found) if found else 'the end'}")

    def unknown(self, typed: str) -> ValueError:
        short = sorted((name for name in self.names if len(name) < 3), key=len, reverse=True)
        letters = re.findall("|".join([*short, _SIZE]), typed, re.IGNORECASE)
        hint = f"use {self.vocabulary}, {_OPERATIONS}"
        if "".join(letters) == typed and len(letters) <= 3:
            hint = f"for a product, write {'*'.join(letters)}"
        return ValueError(f"unknown name {brief(typed)}: {hint}")

    def implication(self, may_be_iff: bool = True) -> Term:
        if self.take("if"):
            condition = _formula(self.disjunction())
            self.take(",")
            self.expect("then")
            return implies(condition, _formula(self.implication()))
        left = self.disjunction()
        if may_be_iff and self.take("iff"):
            return iff(_formula(left), _formula(self.disjunction()))
        if self.take("implies"):
            if not left.is_formula:
                raise ValueError("=> means implies, and needs a comparison on its left: write >=")
            return implies(left, _formula(self.implication(may_be_iff=False)))
        return implies(_formula(self.disjunction()), _formula(left)) if self.take("if") else left

    def disjunction(self) -> Term:
        left = self.conjunction()
        return implies(~_formula(left), _formula(self.disjunction())) if self.take("or") else left

    def conjunction(self) -> Term:
        left = self.comparison()
        if self.comma() | bool(self.take("and")):
            return ~implies(_formula(left), ~_formula(self.conjunction()))
        return left

    def comma(self) -> bool:
        """Take a comma that stands for `and`."""
        if self.rest[-1] != "," or self.rest[-2] in ("then", ""):
            return False
        _require_plain_comma(self.tokens[: self.position], self.tokens[self.position + 1 :])
        return bool(self.rest.pop())

    def comparison(self) -> Term:
        if self.take("not"):
            return ~_formula(self.comparison())
        left, links = self.sum(), []
        while relation := self.take(*_RELATIONS):
            right = self.sum()
            links.append(_RELATIONS[relation](_real(left), _real(right)))
            left = right
        return all_of(*links) if links else left

    def sum(self) -> Term:
        left = self.product()
        while op := self.take("+", "-"):
            left = _arithmetic(op, left, self.product())
        return left

    def product(self) -> Term:
        left, last = self.signed(), "*"
        while (op := self.take("*", "/")) or self.rest[-1] in (
            *self.names,
            *_FUNCTIONS,
            _SIZE,
            "(",
        ):
            if not op and last == "/":
                raise ValueError("a/b c may mean a/(b*c) or (a/b)*c: add brackets or a *")
            last = op or "*"
            left = _arithmetic(last, left, self.signed())
        return left

    def signed(self) -> Term:
        if sign := self.take("+", "-"):
            return _arithmetic(sign, number(0), self.signed())
        base = self.atom()
        return _power(base, self.signed()) if self.take("^") else base

    def atom(self) -> Term:
        if word := self.take(*self.names):
            if self.rest[:-6:-1] in _ARGUMENTS:
                del self.rest[-5:]
            return self.names[word]
        if self.take(_SIZE):
            if self.states is None:
                raise ValueError("n is the number of states: give it, as in --states 3")
            return number(self.states)
        if function := self.take(*_FUNCTIONS):
            return self.call(function)
        if bracket := self.take("(", "|"):
            inner = self.implication()
            self.expect(")" if bracket == "(" else "|")
            return inner if bracket == "(" else absolute(_real(inner))
        if match := _NUMBER.fullmatch(self.rest[-1]):
            _few_digits(len(match[0]) <= MAX_DIGITS and int(match["exponent"] or 0) <= MAX_DIGITS)
            return _constant(Fraction(self.rest.pop()))
        raise self.complaint(f"a number or a name such as {self.vocabulary[0]}")

    def call(self, function: str) -> Term:
        if function in ("sqrt", "abs"):
            return (root if function == "sqrt" else absolute)(_real(self.atom()))
        self.expect("(")
        arguments = [_real(self.sum())]
        while self.take(","):
            arguments.append(_real(self.sum()))
        self.expect(")")
        if len(arguments) < 2:
            raise ValueError(f"{function} takes at least two arguments")
        return reduce(minimum if function == "min" else maximum, arguments)

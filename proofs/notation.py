"""Derived operations on terms, and names for them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import product

from mcoracle.proofs.core.terms import Operand, Term, apply, body_at, index, when

# The letters for the indices of each set, by the name of its size.
_LETTERS = {"n": "xyzt", "m": "ijl", "N": "kh", "L": "su"}


def minimum(a: Operand, b: Operand) -> Term:
    return when(apply("<=", a, b), a, b)


def maximum(a: Operand, b: Operand) -> Term:
    return when(apply("<=", a, b), b, a)


def absolute(a: Term) -> Term:
    return when(a >= 0, a, 0 - a)


def root(a: Term) -> Term:
    return a ** Fraction(1, 2)


def iff(a: Term, b: Term) -> Term:
    return apply("iff", a, b)


def indices(over: Term) -> list[Term]:
    """Return the indices of a set, in the order in which they are used."""
    return [index(letter, over) for letter in _LETTERS[over.name]]


def opened(binder: Term, taken: frozenset[Term] = frozenset()) -> tuple[Term, Term]:
    """Return an index that is neither free in `binder` nor taken, and the body at that index."""
    x = next(x for x in indices(binder.args[0]) if x not in binder.free | taken)
    return x, body_at(binder, x)


def parts(term: Term) -> Iterator[Term]:
    """Yield a term and all that it is built of."""
    yield term
    for arg in term.args:
        yield from parts(arg)


@dataclass(frozen=True)
class Definition:
    """A name, such as "D({})", for the term that `build` makes of indices from the sets `over`."""

    name: str
    build: Callable[..., Term]
    over: tuple[Term, ...] = ()
    meaning: str = ""

    def __call__(self, *at: Term) -> Term:
        return self.build(*at)

    def instances(self) -> Iterator[tuple[Term, str]]:
        """Yield the term and its name at each choice of letters, distinct letters first."""
        for at in sorted(product(*map(indices, self.over)), key=lambda at: -len(set(at))):
            yield self(*at), self.name.format(*(x.name for x in at))

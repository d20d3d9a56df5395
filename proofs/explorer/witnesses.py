"""Test a guess at a counterexample against the spec, and make it small."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from decimal import Context
from fractions import Fraction
from typing import NamedTuple

from sympy import Expr

from mcoracle.proofs.core.evaluation import TooClose, evaluate
from mcoracle.proofs.core.terms import Term
from mcoracle.proofs.explorer.algebra import as_sympy
from mcoracle.proofs.explorer.decision import Witness
from mcoracle.proofs.explorer.quantities import CANDIDATES, Quantities
from mcoracle.proofs.theorems.samples import normalised
from mcoracle.spec import LimitExceeded

MAX_WITNESS_STATES = 20_000
MAX_POOL_STATES = 12  # Divided by the number of candidates: the spec lists every pool.


class Guess(NamedTuple):
    """Weights for p and q. Each state stands for `copies` states that share its mass equally."""

    p: Sequence[int | Fraction]
    q: Sequence[int | Fraction]
    copies: int = 1


class Judge:
    """Decides whether guesses refute one formula."""

    def __init__(self, formula: Term, states: int | None, quantities: Quantities) -> None:
        self.formula, self.states, self.quantities = formula, states, quantities
        self.shown = quantities.mentioned(formula)
        self.names = quantities.with_chance(self.shown)
        pools = (MAX_POOL_STATES // CANDIDATES[name] for name in self.shown if name in CANDIDATES)
        self.room = min([states or MAX_WITNESS_STATES, *pools])

    def copies(self, states: int) -> list[int]:
        """Return the numbers of copies worth trying of a pair on so many states."""
        if states > self.room:
            return []
        return sorted({1, self.room // states}) if "I" in self.names else [1]

    def first(self, guesses: Iterable[Guess]) -> Witness | None:
        """Return a small witness from the first guess that refutes the formula."""
        for guess in filter(self._refutes, guesses):
            small = self._fewest_copies(next(filter(self._refutes, _roundings(guess))))
            p, q = (_spread(weights, small.copies) for weights in small[:2])
            values = {name: self.quantities.exact(name, p, q) for name in self.shown}
            if self._false(values):
                empty = (Fraction(0),) * ((self.states or 0) - len(p))
                return Witness(p + empty, q + empty, {k: str(v) for k, v in values.items()}, values)
        return None

    def _refutes(self, guess: Guess) -> bool:
        try:
            values = {name: self.quantities.exact(name, guess.p, guess.q) for name in self.names}
        except LimitExceeded:
            return False
        return self._false(self.quantities.after_copying(values, guess.copies, as_sympy))

    def _false(self, values: Mapping[str, Expr]) -> bool:
        try:
            return not evaluate(self.formula, values)
        except TooClose:
            return False

    def _fewest_copies(self, guess: Guess) -> Guess:
        p, q = zip(
            *(state for state in zip(guess.p, guess.q, strict=True) if any(state)), strict=True
        )
        too_few, enough = 0, guess.copies
        while too_few + 1 < enough:
            middle = (too_few + enough) // 2
            refutes = self._refutes(Guess(p, q, middle))
            too_few, enough = (too_few, middle) if refutes else (middle, enough)
        return Guess(p, q, enough)


def _spread(weights: Sequence[int | Fraction], copies: int) -> tuple[Fraction, ...]:
    return tuple(share for mass in normalised(weights) for share in [mass / copies] * copies)


def _roundings(guess: Guess) -> Iterator[Guess]:
    """Yield nearby guesses, the simplest first and the guess itself last."""
    pair = normalised(guess.p), normalised(guess.q)
    for scale in range(1, 25):
        p, q = ([round(scale * mass) for mass in law] for law in pair)
        if sum(p) == sum(q) == scale:
            yield Guess(p, q, guess.copies)
    for digits in range(1, 40):
        yield Guess(_to_digits(pair[0], digits), _to_digits(pair[1], digits), guess.copies)
    yield guess


def _to_digits(law: list[Fraction], digits: int) -> list[Fraction]:
    rounded = [Fraction(Context(digits).divide(m.numerator, m.denominator)) for m in law]
    largest = law.index(max(law))
    rounded[largest] = max(rounded[largest] + 1 - sum(rounded), Fraction(0))
    return rounded

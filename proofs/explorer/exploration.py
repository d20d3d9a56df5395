"""Everything that the theorems say about one pair p, q, numeric or symbolic."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any

import sympy
from sympy import And, Eq, Expr, Or, S
lazy from matplotlib.figure import Figure

from mcoracle.proofs.explorer import display
from mcoracle.proofs.explorer.domain import Domain
from mcoracle.proofs.explorer.witnesses import laws, quantity
from mcoracle.proofs.theorems.pair import METHODS
from mcoracle.spec.factoring import factor
from mcoracle.spec.inputs import Weights
from mcoracle.spec.limits import require_at_most
from mcoracle.spec.scalars import where
lazy from mcoracle.proofs.explorer.plot import region

MAX_STATES = 200
MAX_SYMBOLIC_STATES = 5
MAX_BARKER_BITS = 4_000_000


@dataclass(frozen=True)
class Equality:
    """Whether C = O: True, False, or a condition on the symbols."""

    holds: Any
    reason: str


@dataclass(frozen=True, repr=False)
class Exploration:
    """The meeting probabilities of one pair, and the bounds on them. States count from 0."""

    p: tuple[Expr, ...]
    q: tuple[Expr, ...]

    @cached_property
    def is_symbolic(self) -> bool:
        return any(mass.free_symbols for mass in (*self.p, *self.q))

    @cached_property
    def _domain(self) -> Domain:
        return Domain([*self.p, *self.q])

    def _simplified(self, value: Expr) -> Expr:
        return self._domain.simplified(value) if self.is_symbolic else value

    @cached_property
    def couplings(self) -> dict[str, Expr]:
        """The meeting probability of each coupling."""
        # As C ≤ G ≤ O, all three are O if C is, and O has the shortest formula.
        same = {"C": "O", "G": "O"} if self.is_symbolic and self.equality.holds is True else {}
        return {method: self._quantity(same.get(name, name)) for name, method in METHODS.items()}

    def _quantity(self, name: str) -> Expr:
        return self._simplified(quantity(name, self.p, self.q))

    @property
    def meeting_probability(self) -> Expr:
        """C, for Douc's coupling."""
        return self.couplings["douc"]

    @property
    def overlap(self) -> Expr:
        """O, the largest meeting probability of any coupling."""
        return self.couplings["maximal"]

    @cached_property
    def bounds(self) -> dict[str, Expr]:
        """O² is at most C, and the other two are at least C."""
        return {"O^2": self.overlap**2, "O": self.overlap, "BC^2": self._quantity("BC") ** 2}

    @property
    def gap(self) -> Expr:
        """O − C."""
        gap: Expr = self.overlap - self.meeting_probability
        return S.Zero if self.equality.holds is True else self._simplified(gap)

    @cached_property
    def gap_by_pair(self) -> dict[tuple[int, int], Expr]:
        """The share of O − C of each pair of states that may have one."""
        sides = [self._side(factor(a - b)) for a, b in zip(self.p, self.q, strict=True)]
        shares: dict[tuple[int, int], Expr] = {}
        for x, y in combinations(self._live, 2) if self.equality.holds is not True else ():
            together = sides[x] == sides[y] or sympy.Equivalent(sides[x], sides[y])
            if together is not S.false and (share := self._simplified(abs(self._cross(x, y)))):
                shares[x, y] = where(together, share, 0)
        return shares

    @cached_property
    def equality(self) -> Equality:
        """Whether C = O, which is so iff p/q takes at most two values."""
        distinct: list[int] = []
        for x in self._live:
            if all(self._cross(x, y) for y in distinct):
                distinct.append(x)
        condition = S.true
        # A state with symbols may lose all its mass, so it cannot stand in for others of its ratio.
        states = self._live if self.is_symbolic and len(distinct) > 2 else distinct
        for triple in combinations(states, 3):
            agree = Or(*(self._vanishes(self._cross(x, y)) for x, y in combinations(triple, 2)))
            if (condition := And(condition, agree)) is S.false:
                return Equality(False, "p/q takes three values or more")
        if condition is S.true:
            return Equality(True, "p/q takes at most two values")
        return Equality(condition, "that is when p/q takes at most two values")

    @cached_property
    def _live(self) -> list[int]:
        return [x for x in range(len(self.p)) if self.p[x] or self.q[x]]

    def _side(self, excess: Expr) -> Any:
        # The gap is the same on whichever side a state with p = q is counted.
        sign = self._domain.sign(excess) if self.is_symbolic else None
        return excess >= 0 if sign is None else S(sign > 0)

    def _vanishes(self, value: Expr) -> Any:
        return self._domain.vanishes(value) if self.is_symbolic else Eq(value, 0)

    def _cross(self, x: int, y: int) -> Expr:
        return factor(self.p[x] * self.q[y] - self.p[y] * self.q[x])

    def plot(self) -> Figure:
        """Return a matplotlib figure of the region that (O, C) fills, with this pair in it."""
        if self.is_symbolic:
            raise ValueError("a pair with symbols has no place in the plot: give numbers")
        return region((float(self.overlap), float(self.meeting_probability)))

    def __repr__(self) -> str:
        return display.as_text(self)

    def _repr_latex_(self) -> str:
        return display.as_latex(self)


def explore(p: Weights, q: Weights) -> Exploration:
    """Return what the theorems say about two laws, given as weights.

    >>> pair = explore([3, 2, 1], [1, 2, 3])
    >>> pair.meeting_probability, pair.overlap, pair.gap_by_pair
    (5/9, 2/3, {(0, 1): 1/9})
    """
    pair = Exploration(*laws(p, q))
    instead = "use `mcoracle exact coupling` for one coupling"
    if not all(mass.is_Rational for mass in (*pair.p, *pair.q)):
        require_at_most(len(pair.p), MAX_SYMBOLIC_STATES, "states with symbols", "give fractions")
        return pair
    require_at_most(len(pair.p), MAX_STATES, "states to explore", instead)
    bits = (
        len(pair.p) * sum(sympy.Rational(mass).q.bit_length() for mass in (*pair.p, *pair.q)) // 2
    )
    require_at_most(bits, MAX_BARKER_BITS, "bits in an answer", f"round the weights, or {instead}")
    return pair

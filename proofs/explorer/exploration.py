"""Everything that the theorems say about one pair p, q, numeric or symbolic."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import Any, Self

import numpy as np
import sympy
from sympy import And, Basic, Eq, Expr, Or, S

from mcoracle.proofs.explorer import display
from mcoracle.proofs.explorer.claims import MAX_CANDIDATES
from mcoracle.proofs.explorer.densities import is_density, read_density, with_signs
from mcoracle.proofs.explorer.domain import Domain
from mcoracle.proofs.explorer.quantities import Quantities, laws
from mcoracle.proofs.explorer.rule import Rule, read_rules
from mcoracle.proofs.theorems.pair import METHODS
from mcoracle.spec.factoring import factor
from mcoracle.spec.inputs import positive_integer
from mcoracle.spec.limits import require_at_most
from mcoracle.spec.results import substituted
from mcoracle.spec.scalars import where
lazy from mcoracle.proofs.explorer.continuous import DensityPair

MAX_STATES = 200
MAX_SYMBOLIC_STATES = 5
MAX_BARKER_BITS = 4_000_000


@dataclass(frozen=True)
class Equality:
    """Whether C = O: True, False, or a condition on the symbols."""

    holds: Any
    reason: str


@dataclass(frozen=True, repr=False)
class Exploration(display.Report):
    """The meeting probabilities of one pair, and the bounds on them. States count from 0."""

    p: tuple[Expr, ...]
    q: tuple[Expr, ...]
    quantities: Quantities
    candidates: int

    @cached_property
    def symbols(self) -> set[Basic]:
        return {symbol for mass in (*self.p, *self.q) for symbol in mass.free_symbols}

    @property
    def is_symbolic(self) -> bool:
        return bool(self.symbols)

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

    @cached_property
    def others(self) -> dict[str, Expr]:
        """The meeting probability under each rule, and with each number of candidates from 2."""
        pooled = (f"C_{k}" for k in range(2, self.candidates + 1))
        names = [*(rule.name for rule in self.quantities.rules), *pooled]
        return {name: self._quantity(name) for name in names}

    def _quantity(self, name: str) -> Expr:
        return self._simplified(self.quantities.exact(name, self.p, self.q))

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

    def _at(self, values: Mapping[str, Expr]) -> Self:
        p, q = laws(*substituted([self.p, self.q], values))
        return replace(self, p=p, q=q)

    def floats(self) -> dict[str, float]:
        first, second = (np.array(law, float) for law in (self.p, self.q))
        exact = {name: self._quantity(name) for name in ("O", "C")}
        found = exact | self.quantities.estimates(["G", "B", "I", "BC"], first, second)
        return {name: float(value) for name, value in (found | self.others).items()}

    def sheet(self) -> display.Sheet:
        values = {name: self.couplings[method] for name, method in METHODS.items()} | self.others
        sections = display.comparison(values, self.bounds, self.quantities.rules)
        holds, reason = self.equality.holds, self.equality.reason
        verdict = {True: "C = O", False: "C < O"}.get(holds)
        return display.Sheet(
            [display.listed("p", self.p), display.listed("q", self.q)],
            sections | display.shares(self.gap, self.gap_by_pair),
            [f"{verdict}: {reason}" if verdict else reason],
            condition=None if verdict else holds,
            proviso="wherever none of these is negative" if self.is_symbolic else "",
        )


def explore(
    p: Any, q: Any, *, rules: str | Rule | Iterable[str | Rule] = (), candidates: int = 1
) -> Exploration | DensityPair:
    """Return what the theorems say about two laws, given as weights or as densities.

    Add the meeting probabilities under one's own `rules`, and with up to so many `candidates`.

    >>> pair = explore([3, 2, 1], [1, 2, 3])
    >>> pair.meeting_probability, pair.overlap, pair.gap_by_pair
    (5/9, 2/3, {(0, 1): 1/9})
    """
    quantities = Quantities(read_rules(rules))
    candidates = positive_integer(candidates, "candidates")
    require_at_most(candidates, MAX_CANDIDATES, "candidates", "use `mcoracle exact coupling`")
    if is_density(p) or is_density(q):
        if candidates > 1:
            raise ValueError("candidates go with finite laws only")
        first, second = with_signs(read_density(p, "p"), read_density(q, "q"))
        return DensityPair(first, second, quantities)
    pair = Exploration(*laws(p, q), quantities, candidates)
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

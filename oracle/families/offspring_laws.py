"""The joint laws of offspring counts that agree with a named scheme on one input.

Small inputs get the spec's law, outcome by outcome. Large ones are compared with draws from `impl`.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import lru_cache
from itertools import pairwise, product
from operator import add

import numpy as np

import mcoracle
from mcoracle.families.case import Hypothesis
from mcoracle.families.distribution import Distribution, fraction
from mcoracle.judge.claims import Claims, Mean, Rows, Wording, law_claims
from mcoracle.spec.resampling import RULES, SCHEMES
lazy from mcoracle.families.resampling_case import ResamplingCase

# These schemes keep floor(n w), so their laws jump where n w is whole.
_SECOND_STAGE = {"residual": "multinomial", "residual_stratified": "stratified"}
_SORT_SIGN = {"": 0, "increasing": 1, "decreasing": -1}
_MOST_ALTERNATIVES = 64

SPREADS = (
    "the sum of squared deviations from n w",
    "the sum of products of neighbouring deviations",
    "the sum of squared running deviations",
    "the squared sum of running deviations",
)


def hypotheses(scheme: str) -> list[Hypothesis]:
    """Return the ways to be this scheme: as given, or after sorting if order matters to it."""
    orders = [""] if RULES[scheme].exchangeable else _SORT_SIGN
    return [Hypothesis(scheme, order) for order in orders]


def _applies(hypothesis: Hypothesis, weights: Distribution, n: int) -> bool:
    return hypothesis.name != "killing" or n == len(weights)


def _order(hypothesis: Hypothesis, weights: Distribution) -> list[int]:
    alive = np.flatnonzero(weights.possible).tolist()
    return sorted(alive, key=lambda i: _SORT_SIGN[hypothesis.order] * weights.masses[i])


def _pooling(hypothesis: Hypothesis, masses: Sequence[int]) -> Callable[[Rows], Rows]:
    """Return a map that sorts counts, given in the order of `masses`, within runs of equal mass.

    A sort by weight may leave such particles in any order, and this forgets which it chose.
    """
    if not hypothesis.order or len(set(masses)) == len(masses):
        return lambda counts: counts
    runs = np.cumsum([False, *(a != b for a, b in pairwise(masses))])

    def pooled(counts: Rows) -> Rows:
        offsets = runs * (counts.max() + 1)
        within: Rows = np.sort(counts + offsets, axis=1) - offsets
        return within

    return pooled


def _floors(mean: Fraction, allowance: float) -> list[int]:
    """Return what floor(mean) can be in floating point."""
    nearby = (mean, mean - Fraction(allowance), mean + Fraction(allowance))
    return list(dict.fromkeys(max(0, math.floor(value)) for value in nearby))


def alternatives(
    hypothesis: Hypothesis, weights: Distribution, n: int, allowance: float
) -> Iterator[Claims] | None:
    """Return a law for each way to round floors; None if there are too many."""
    if not _applies(hypothesis, weights, n):
        return None
    if hypothesis.name == "killing":  # it alone gives slots to particles of weight zero
        return iter([_claims(_spec_law("killing", weights.masses, n), allowance)])
    order = _order(hypothesis, weights)
    expected = [n * weights.chances[i] for i in order]
    staged = hypothesis.name in _SECOND_STAGE
    floors = [_floors(mean, allowance) if staged else [0] for mean in expected]
    if math.prod(map(len, floors)) > _MOST_ALTERNATIVES:
        return None

    pooled = _pooling(hypothesis, [weights.masses[i] for i in order])

    def placed(counts: Rows) -> Rows:
        rows = np.zeros((len(counts), len(weights)), np.int64)
        rows[:, order] = pooled(counts)
        return rows

    def claims(kept: Sequence[int]) -> Claims:
        scheme = _SECOND_STAGE.get(hypothesis.name, hypothesis.name)
        ordered = _after_floors(scheme, expected, kept)
        law: dict[tuple[int, ...], Fraction] = defaultdict(Fraction)
        outcomes = placed(np.array([*ordered])).tolist()
        for row, chance in zip(outcomes, ordered.values(), strict=True):
            law[tuple(row)] += chance
        listed = _claims(law, allowance)
        return replace(listed, values=lambda rows: listed.values(placed(rows[:, order])))

    return map(claims, product(*floors))


def _after_floors(
    scheme: str, expected: Sequence[Fraction], kept: Sequence[int]
) -> dict[tuple[int, ...], Fraction]:
    rest = int(sum(expected)) - sum(kept)
    if rest <= 0:
        return {tuple(kept): Fraction(1)}
    remainders = tuple(
        max(mean - whole, Fraction(0)) for mean, whole in zip(expected, kept, strict=True)
    )
    law = _spec_law(scheme, remainders, rest)
    return {tuple(map(add, kept, counts)): chance for counts, chance in law.items()}


@lru_cache(maxsize=512)
def _spec_law(
    scheme: str, weights: tuple[Fraction | int, ...], n: int
) -> dict[tuple[int, ...], Fraction]:
    return {counts: fraction(chance) for counts, chance in SCHEMES[scheme](weights, n).law.items()}


def _claims(law: dict[tuple[int, ...], Fraction], allowance: float) -> Claims:
    return law_claims(law, "offspring", allowance)


@dataclass(frozen=True)
class Comparison:
    """Sign tests of sums of pair products of the counts, each run against one reference run.

    Under one law, either run is as likely as the other to have the larger sum. Unlike a test of
    the covariances as means, this needs no bound on the products, which can reach n².
    """

    name: str
    expected: Rows
    order: list[int]
    reference: Callable[[int], Rows]  # that many rows of counts, in `order`
    pooled: Callable[[Rows], Rows]

    def scores(self, counts: Rows) -> Rows:
        """Return 1, 1/2 or 0 where a run's spread is above, at or below a fresh reference's."""
        theirs, ours = (
            self._spreads(self.pooled(c))
            for c in (counts[:, self.order], self.reference(len(counts)))
        )
        scores: Rows = (1 + np.sign(theirs - ours)) / 2
        return scores

    def _spreads(self, counts: Rows) -> Rows:
        # In whole numbers of 1/16, sums are exact, so equal counts always tie.
        steps = 16 * counts - np.rint(16 * self.expected)
        running = 16 * np.cumsum(counts, axis=1) - np.rint(16 * np.cumsum(self.expected))
        products = [steps**2, steps[:, 1:] * steps[:, :-1], running**2]
        return np.column_stack([*(p.sum(axis=1) for p in products), np.abs(running.sum(axis=1))])

    def claims(self, start: int, allowance: float) -> Claims:
        """Return the claims on the scores, which stand in the columns from `start` on."""
        formula = f"P(it is above that of a {self.name} run)"
        wording = Wording(
            f"{{}} is too large for {self.name}", f"{{}} is too small for {self.name}"
        )
        means = [Mean(spread, formula, Fraction(1, 2)) for spread in SPREADS]
        columns, part = slice(start, start + len(means)), "four sums of covariances"
        return Claims(means, lambda rows: rows[:, columns], 1, allowance, wording, part=part)


def comparisons(
    claimed: Sequence[Hypothesis], case: ResamplingCase, rng: np.random.Generator
) -> dict[Hypothesis, Comparison]:
    """Return a comparison for each hypothesis that allows only one law on this input."""
    weights, n = case.weights, case.n

    def unique(hypothesis: Hypothesis) -> bool:
        expected = n * weights.floats
        whole = (np.abs(expected - np.rint(expected)) <= expected * case.rounding(1, 1)) & (
            expected > 0
        )
        jumps = hypothesis.name in _SECOND_STAGE and whole.any()
        return _applies(hypothesis, weights, n) and not jumps

    def comparison(hypothesis: Hypothesis) -> Comparison:
        order = _order(hypothesis, weights) if hypothesis.order else list(range(len(weights)))
        ordered = weights.floats[order]

        def reference(runs: int) -> Rows:
            draws = mcoracle.impl.resampling.SCHEMES[hypothesis.name](ordered, n, rng, size=runs)
            return np.array([np.bincount(row, minlength=len(order)) for row in draws], np.float64)

        return Comparison(
            hypothesis.name,
            n * ordered,
            order,
            reference,
            _pooling(hypothesis, [weights.masses[i] for i in order]),
        )

    return {hypothesis: comparison(hypothesis) for hypothesis in filter(unique, claimed)}

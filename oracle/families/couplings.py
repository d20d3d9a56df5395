"""The inputs on which couplings are tried."""

from collections.abc import Sequence
from functools import cache

lazy from hypothesis.strategies import SearchStrategy

from mcoracle.families import outputs
from mcoracle.families.case import Case, Hypothesis
from mcoracle.families.coupling_case import CouplingCase
from mcoracle.families.distribution import Distribution, hard_in_float32, skewed
from mcoracle.families.family import Family
from mcoracle.spec.coupling import METHODS
lazy from mcoracle import strategies

_DESIGNED: dict[str, list[tuple[list[int], list[int]]]] = {
    "a wrong ratio": [([1, 3], [2, 1]), ([6, 1], [2, 3]), ([1, 2, 4], [8, 2, 1])],
    "reused randomness, or another method than the one claimed": [
        ([3, 2, 1], [1, 2, 3]),
        ([5, 4, 1], [1, 1, 9]),
        ([1, 5, 7], [8, 1, 2]),
        ([7, 1, 6, 3], [1, 8, 2, 8]),
        ([2, 9, 1, 5, 6], [7, 1, 8, 4, 1]),
    ],
    "equal laws, or a tie in one state": [([1], [1]), ([1, 2], [1, 2]), ([2, 1, 1], [2, 0, 2])],
    "a zero first, inside or last": [
        ([1, 0], [0, 1]),
        ([0, 1, 2], [0, 3, 1]),
        ([1, 1, 0], [0, 1, 1]),
        ([2, 0, 5, 0], [1, 3, 2, 0]),
        ([3, 1, 3], [0, 1, 0]),
    ],
    "a running sum that rounds below 1": [([1] * 10 + [0], [0, 4, 1] + [0] * 7 + [2])],
    "a shortcut for nearly equal laws": [
        ([10**6, 10**6 + 1], [10**6 + 1, 10**6]),
        ([27, 23], [23, 27]),
    ],
    "a rejection loop that is cut short": [([99, 1, 0], [99, 0, 1])],
    "a truncated draft": [([10, 12, 9], [96, 3, 1]), ([1, 10**6, 10**3], [10**6, 1, 10**6])],
}


def _pair(p: Distribution) -> CouplingCase:
    return CouplingCase(p, Distribution(p.masses[::-1]))


@cache
def _designed() -> Sequence[Case]:
    return [
        CouplingCase(Distribution.counting(p), Distribution.counting(q), targets=fault)
        for fault, pairs in _DESIGNED.items()
        for p, q in pairs
    ]


def _search() -> SearchStrategy[Case]:
    pairs = strategies.pairs(max_size=5)
    return pairs.map(lambda pair: CouplingCase(*map(Distribution.of, pair)))


COUPLING = Family(
    name="coupling",
    inputs=("p", "q"),
    read=outputs.pair,
    designed=_designed,
    search=_search,
    stress=lambda dtype: [_pair(Distribution.counting([1, 4, 0, 2, 9] * 8))],
    sized=lambda size: _pair(skewed(size, 0)),
    even=lambda size: _pair(Distribution((1,) * size)),
    hard_in_float32=lambda size: [_pair(p) for p in hard_in_float32(size)],
    bias_unit="in a state's probability",
    max_paths=4000,
    claim_option="method",
    laws={method: [Hypothesis(method)] for method in METHODS},
)

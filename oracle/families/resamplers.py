"""The inputs on which resamplers are tried."""

from collections.abc import Sequence
from functools import cache

lazy from hypothesis.strategies import SearchStrategy, builds

from mcoracle.families import offspring_laws, outputs
from mcoracle.families.case import Case
from mcoracle.families.distribution import Distribution, hard_in_float32, skewed
from mcoracle.families.family import Family
from mcoracle.families.resampling_case import ResamplingCase
from mcoracle.spec.resampling import SCHEMES
lazy from mcoracle import strategies

_DESIGNED: dict[str, list[tuple[list[int], int]]] = {
    "a wrong formula": [
        ([1, 3], 2),
        ([2, 1], 1),
        ([5, 2], 2),
        ([2, 1, 4], 3),
        ([6, 4, 3], 2),
        ([5, 2, 7, 3], 4),
        ([31, 14, 5, 0, 0], 5),
    ],
    "a single particle": [([1], 1), ([1], 3), ([0, 1, 0], 3)],
    "ties, and n w whole": [([1, 1], 2), ([1, 1, 1], 3), ([2, 1, 2], 3), ([1, 1, 1, 1], 2)],
    "a zero weight first, inside or last": [
        ([0, 1, 2], 3),
        ([2, 0, 5], 2),
        ([4, 3, 0], 3),
        ([0, 3, 0, 1, 0], 3),
    ],
    "a running sum that rounds below 1": [([1] * 10, 1), ([1] * 10 + [0], 2), ([1] * 6, 2)],
    "n above the number of weights": [([1, 2], 5), ([4, 1, 2], 5), ([9, 1, 14, 4, 3], 64)],
    "a shortcut for nearly equal weights": [([10**6, 10**6 + 1], 2), ([3, 2], 2)],
    "very small weights": [
        ([1, 4 * 10**10, 6 * 10**10], 2),
        ([1, 997], 2),
        ([1, 10**9, 2], 3),
        ([10**20, 1, 2 * 10**20], 2),
    ],
    "another scheme than the one claimed": [
        ([7, 3, 8, 5], 2),
        ([4, 9, 2, 7, 5], 3),
        ([3, 11, 5, 2, 13, 8, 1], 2),
        ([3, 17, 5, 0, 13, 8, 1, 22, 6, 2, 10, 4], 12),
    ],
}


@cache
def _designed() -> Sequence[Case]:
    return [
        ResamplingCase(Distribution.counting(masses), n, targets=fault)
        for fault, inputs in _DESIGNED.items()
        for masses, n in inputs
    ]


def _search() -> SearchStrategy[Case]:
    weights = strategies.weights(max_size=6).map(Distribution.of)
    return builds(ResamplingCase, weights, strategies.pick(range(1, 7)))


RESAMPLER = Family(
    name="resampler",
    inputs=("weights", "n"),
    read=outputs.indices,
    designed=_designed,
    search=_search,
    stress=lambda dtype: [ResamplingCase(skewed(m, 1), n) for m, n in ((500, 130), (130, 700))],
    sized=lambda size: ResamplingCase(skewed(size, 0), size),
    even=lambda size: ResamplingCase(Distribution((1,) * size), size),
    hard_in_float32=lambda size: [ResamplingCase(w, size) for w in hard_in_float32(size)],
    bias_unit="in a particle's share of the offspring",
    max_paths=4000,
    claim_option="scheme",
    laws={scheme: offspring_laws.hypotheses(scheme) for scheme in SCHEMES},
)

"""The models on which filters and conditional filters are tried.

Random models hide gross faults, so each of these forces one: everything differs from one time to
the next, proposals are far from the kernels, and weights are uneven enough to trigger resampling.
Deterministic moves keep the number of paths low where more particles are needed.
"""

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cache, partial
from typing import Any

lazy from hypothesis.strategies import SearchStrategy, builds

from mcoracle.families import outputs
from mcoracle.families.case import Case
from mcoracle.families.conditional_case import ConditionalCase
from mcoracle.families.family import Family
from mcoracle.families.filter_case import FilterCase
from mcoracle.spec import FeynmanKac
lazy from mcoracle import strategies

_STAY, _SWAP = [[1, 0], [0, 1]], [[0, 1], [1, 0]]
_STICKY, _RESTLESS, _DRIFTING = [[3, 1], [1, 2]], [[1, 4], [5, 2]], [[1, 1], [1, 6]]
_CYCLE = [[0, 1, 0], [0, 0, 1], [1, 0, 0]]
_POTENTIALS: list[Any] = [[1, "1/2"], ["1/5", "4/5"], [1, "1/3"], [2, 3]]

_MODELS: dict[str, tuple[Any, ...]] = {
    "one time": ([1, 2], [], [[3, "1/2"]], [3, 1], []),
    "a rare start": ([1, 1], [], [[3, 1]], [1, 59], []),
    "one move": ([2, 3], [_STICKY], [[3, 1], [2, "1/2"]]),
    "mirrored": ([3, 2], [_STICKY], [[1, 4], [2, 1]]),
    "even": ([1, 1], [[[3, 2], [2, 3]]], [[1, 1], [1, 1]]),
    "guided": ([1, 2], [_STICKY], [[2, 1], [1, 3]], [2, 1], [_RESTLESS]),
    "rare moves": ([1, 1], [_STICKY], [[1, 2], [3, 1]], [1, 1], [[[1, 999], [49, 1]]]),
    "two moves": ([1, 1], [_STICKY, _RESTLESS], _POTENTIALS[:3]),
    "two guided moves": (
        *([2, 1], [_STICKY, _DRIFTING], _POTENTIALS[:3]),
        *([1, 1], [_DRIFTING, [[2, 1], [1, 2]]]),
    ),
    "three moves": ([1, 1], [_STICKY, _RESTLESS, _DRIFTING], _POTENTIALS),
    "three fixed moves": ([2, 3], [_STAY, _SWAP, _STAY], [[2, 1], [3, 1], [1, 2], [4, 1]]),
    "extinction": ([1, 2], [_STICKY], [[0, 1], [2, 0]]),
    "a dead state": ([1, 1, 0], [[[1, 2, 0], [0, 1, 1], [1, 1, 1]]], [[2, 1, 1], [1, 0, 3]]),
    "no mass": ([1, 2], [_STAY], [[0, 1], [2, 0]]),
    # Three particles with the weights (r, 1, 1) fall under an ESS of n/2 once r > 8.25.
    "uneven": ([2, 3], [_STAY], [[12, 1], [1, 6]]),
    "uneven, mirrored": ([3, 2], [_SWAP], [[1, 12], [3, 1]]),
    "uneven by degrees": ([2, 3], [_STAY, _SWAP], [[3, 1], [4, 1], [5, 1]]),
    "three states": ([3, 2, 2], [_CYCLE], [[1, 5, 2], [4, 1, 2]]),
    # One heavy particle takes the ESS under n/4 at n = 8, and under n/10 at n = 32. Weights kept
    # after resampling then make Ẑ too high, which sampling shows best.
    "one in 8": ([1, 7], [_STAY], [[20, 1], [3, 1]]),
    "one in 32": ([1, 31], [_STAY], [[45, 1], [3, 1]]),
    "one in 4": ([1, 3], [_STAY], [[100, 1], [1, 30]]),
    # Uneven twice over, then not. With no potential above 1, a factor that is lost raises Ẑ.
    "uneven twice": ([2, 3], [_STAY] * 3, [[1, "1/12"], ["1/12", 1], [1, "1/3"], ["1/4", 1]]),
    "one in 8, twice": ([1, 7], [_STAY] * 3, [[1, "1/20"], ["1/100", 1], [1, "1/3"], ["1/4", 1]]),
    "uneven, guided": ([2, 3], [_STICKY], [[12, 1], [1, 6]], [2, 3], [_RESTLESS]),
    "uneven by degrees, moving": ([2, 3], [_STAY, _STICKY], [[3, 1], [4, 1], [1, 6]]),
    "a wasted move": ([1, 2], [[[1, 0], [1, 2]]], [[2, 1], [1, 3]], [1, 2], [_RESTLESS]),
    "a late zero": ([1, 1], [_STAY], [[2, 1], [1, 0]]),
    "a light survivor": ([1, 1], [_STAY], [[10**4, 1], [1, 10**4]]),
    "eleven fixed moves": ([2, 3], [_STAY] * 11, [[2, 1], [1, 3]] * 6),
    "six states": ([1] * 6, [[[1, 2, 3, 4, 5, 6]] * 6], [[1] * 6, [6, 5, 4, 3, 2, 1]]),
    "nearly even": ([1, 1], [_STAY], [[11, 10], [2, 1]]),
}

_FILTER_CASES = {
    "a wrong ratio": [
        ("one time", 1),
        ("one time", 2),
        ("guided", 2),
        ("a rare start", 2),
        ("rare moves", 2),
        ("a wasted move", 2),
        ("uneven, guided", 3),
    ],
    "a wrong formula, or reused randomness": [("one move", 2), ("mirrored", 2), ("even", 2)],
    "a wrong time index": [
        ("two moves", 1),
        ("two guided moves", 1),
        ("three moves", 1),
        ("three fixed moves", 2),
        ("two guided moves", 2),
        ("eleven fixed moves", 2),
    ],
    "extinction and zero weights": [
        ("extinction", 2),
        ("no mass", 2),
        ("a dead state", 2),
        ("a late zero", 2),
    ],
    "pruned weights, or a truncated proposal": [("a light survivor", 2), ("six states", 1)],
    "carried weights": [
        ("uneven", 3),
        ("uneven, mirrored", 3),
        ("uneven", 4),
        ("uneven by degrees", 3),
        ("nearly even", 2),
        ("one in 8", 8),
        ("one in 32", 32),
        ("uneven twice", 3),
        ("one in 8, twice", 8),
    ],
    "stale or shared state": [("three states", 3), ("one move", 3), ("two moves", 5)],
}

_CONDITIONAL_CASES = {
    "a kernel that does not move": [("one time", 2), ("even", 2)],
    "a wrong ratio or final draw": [("one time", 3), ("one move", 2), ("guided", 2)],
    "a wrong time index, or a replayed reference": [
        ("two moves", 2),
        ("two guided moves", 2),
        ("three fixed moves", 2),
    ],
    "zero weights": [("extinction", 2), ("a dead state", 2), ("a wasted move", 2)],
    "a slip in the branch that resamples": [
        ("uneven, guided", 3),
        ("uneven by degrees, moving", 3),
        ("one in 4", 5),
    ],
    "resampling that is not conditioned on the reference": [
        ("uneven", 3),
        ("three states", 3),
        ("mirrored", 3),
        ("uneven", 4),
        ("uneven by degrees", 3),
        ("two moves", 5),
    ],
}

_Kind = type[FilterCase] | type[ConditionalCase]


@cache
def _model(name: str, scale: Fraction = Fraction(1)) -> FeynmanKac:
    initial, transitions, potentials, *proposals = _MODELS[name]
    scaled = [[Fraction(value) * scale for value in potential] for potential in potentials]
    return FeynmanKac(initial, transitions, scaled, *proposals)


def _designed(kind: _Kind, table: dict[str, list[tuple[str, int]]]) -> Sequence[Case]:
    return [
        kind(_model(name), n, targets=fault) for fault, cases in table.items() for name, n in cases
    ]


def _tiny_potentials(kind: _Kind, dtype: str) -> Sequence[Case]:
    # One such potential fits in the dtype, and a product of two does not.
    scale = Fraction(1, 10 ** (200 if dtype == "float64" else 25))
    cases = [("one move", 2), ("uneven", 3), ("two moves", 20)]
    return [kind(_model(name, scale), n, targets="underflow") for name, n in cases]


def _search(kind: _Kind, fewest: int) -> SearchStrategy[Case]:
    return builds(kind, strategies.models(), strategies.pick(range(fewest, 4)))


def _family(kind: _Kind) -> Callable[..., Family]:
    return partial(
        Family,
        stress=partial(_tiny_potentials, kind),
        sized=lambda size: kind(_model("two moves"), size),
        even=lambda size: kind(_model("even"), size),
        hard_in_float32=lambda size: [kind(_model(m), size) for m in ("a dead state", "one move")],
    )


FILTER = _family(FilterCase)(
    name="filter",
    inputs=("model", "n"),
    read=outputs.estimate,
    designed=cache(partial(_designed, FilterCase, _FILTER_CASES)),
    search=partial(_search, FilterCase, 1),
    bias_unit="of Z",
    max_paths=2000,
)

CONDITIONAL_FILTER = _family(ConditionalCase)(
    name="conditional-filter",
    inputs=("model", "n", "path"),
    read=outputs.indices,
    designed=cache(partial(_designed, ConditionalCase, _CONDITIONAL_CASES)),
    search=partial(_search, ConditionalCase, 2),
    bias_unit="in a path's probability",
    max_paths=3000,
)

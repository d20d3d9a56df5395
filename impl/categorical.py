"""Independent draws from finite distributions, by inversion or by a race."""

from collections.abc import Callable
from typing import Final

import numpy as np
from numpy import uintp
from numpy.random import Generator

from mcoracle.impl.compiling import kernel
from mcoracle.impl.inputs import Floats, Indices

BLOCK: Final = 256
SLOWEST_RATE: Final = 1e-290  # 1 / rate times an exponential stays finite


def distribution_functions(weights: Floats) -> Floats:
    """Return each row's cumulative shares. They are exactly 1 from the last positive weight on."""
    sums = np.cumsum(weights, axis=1)
    shares: Floats = sums / sums[:, -1:]
    return shares


@kernel
def _bisect(shares: Floats, length: int, uniforms: Floats, found: Indices) -> None:
    """Advance each found[k] to the first of the next `length` shares that exceeds uniforms[k]."""
    # A block of searches goes down one level at a time, so none waits for its own last load.
    for start in range(0, len(found), BLOCK):
        left = length
        while left > 1:
            half = left // 2
            for k in range(start, min(start + BLOCK, len(found))):
                at = found[uintp(k)]
                found[uintp(k)] = at + half * (uniforms[uintp(k)] >= shares[uintp(at + half - 1)])
            left -= half


def draw(shares: Floats, rows: Indices, rng: Generator) -> Indices:
    """Draw once from each of the given rows of `distribution_functions`."""
    # A kernel checks no bounds; this does.
    offsets = np.arange(0, shares.size, shares.shape[1], dtype=np.int64).take(rows)
    found: Indices = offsets.copy()
    _bisect(shares.ravel(), shares.shape[1], rng.random(len(rows)), found)
    np.subtract(found, offsets, out=found)
    return found


def draw_many(shares: Floats, count: int, rng: Generator) -> Indices:
    """Draw `count` times from the first row of `distribution_functions`."""
    found = np.zeros(count, dtype=np.int64)
    _bisect(shares[0], shares.shape[1], rng.random(count), found)
    return found


def draw_one(weights: Floats, rng: Generator) -> int:
    """Draw one index in proportion to a vector of weights."""
    return int(draw_many(distribution_functions(weights[None]), 1, rng)[0])


@kernel
def _race(clocks: Floats, runners: Indices, paces: Floats, winners: Indices) -> None:
    for run in range(len(winners)):
        winner = runners[0]
        best = clocks[run, uintp(winner)] * paces[0]
        for k in range(1, len(runners)):
            time = clocks[run, uintp(runners[uintp(k)])] * paces[uintp(k)]
            winner += (runners[uintp(k)] - winner) * (time < best)
            best = min(best, time)
        winners[run] = winner


def racer(law: Floats) -> Callable[[Floats], Indices]:
    """Return a function that gives the argmin of clocks / law in each row of exponential clocks."""
    runners = np.flatnonzero(law > SLOWEST_RATE)  # a clock of 0 over a rate of 0 would be NaN
    paces = 1 / law[runners]

    def race(clocks: Floats) -> Indices:
        winners = np.empty(len(clocks), dtype=np.int64)
        _race(clocks, runners, paces, winners)
        return winners

    return race

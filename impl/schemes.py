"""The seven schemes on checked weights: one row for all runs, or a row for each.

Each returns the n ancestors of every run, one run after another.
"""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from mcoracle.impl import offspring
from mcoracle.impl.inputs import Floats, Indices
from mcoracle.impl.offspring import Counts

type Resampler = Callable[[Floats, int, int, Generator], Indices]

# Up to this n, setting up a merge costs more than the merge saves. A single run merges even so:
# the difference is lost in the call, and tracing one small run then covers the code for large n.
FEW = 16


def add_multinomial(
    weights: Floats, floors: Counts | None, draws: int, n: int, runs: int, rng: Generator
) -> Indices:
    """Complete the floors by independent draws, of which there are `draws` in all runs."""
    out = np.zeros(runs * n + 1, np.int64)
    if runs > 1 and n <= FEW:
        offspring.scatter_few(weights, floors, rng.random(draws), n, out)
    else:
        offspring.scatter(weights, floors, rng.standard_exponential(draws + runs), n, out)
    return out[:-1]


def add_strata(
    weights: Floats, floors: Counts | None, uniforms: Floats, shared: bool, n: int, runs: int
) -> Indices:
    out = np.zeros(runs * n + 1, np.int64)
    offspring.stratify(weights, floors, uniforms, shared, n, out)
    return out[:-1]


def split(weights: Floats, n: int, runs: int) -> tuple[Floats, Counts, int]:
    """Return the remainders and floors of n·w, and the number of draws left in all runs."""
    parts, floors = np.empty(weights.shape), np.empty(weights.shape, np.int32)
    return parts, floors, offspring.split(weights, n, parts, floors) * (runs // len(weights))


def kill(weights: Floats, largest: Floats, runs: int, rng: Generator) -> tuple[Counts, int]:
    """Keep each particle with its weight over the largest. Return those kept, and the deaths."""
    kept = np.empty((runs, weights.shape[1]), np.int32)
    return kept, offspring.survive(weights, largest, rng.random(kept.size), kept)


def multinomial(weights: Floats, n: int, runs: int, rng: Generator) -> Indices:
    return add_multinomial(weights, None, runs * n, n, runs, rng)


def residual(weights: Floats, n: int, runs: int, rng: Generator) -> Indices:
    return add_multinomial(*split(weights, n, runs), n, runs, rng)


def stratified(weights: Floats, n: int, runs: int, rng: Generator) -> Indices:
    return add_strata(weights, None, rng.random(runs * n), False, n, runs)


def systematic(weights: Floats, n: int, runs: int, rng: Generator) -> Indices:
    return add_strata(weights, None, rng.random(runs), True, n, runs)


def residual_stratified(weights: Floats, n: int, runs: int, rng: Generator) -> Indices:
    parts, floors, draws = split(weights, n, runs)
    return add_strata(parts, floors, rng.random(draws), False, n, runs)


def ssp(weights: Floats, n: int, runs: int, rng: Generator) -> Indices:
    out = np.zeros(runs * n + 1, np.int64)
    offspring.plan_and_pivot(weights, rng.random(runs * (weights.shape[1] - 1)), n, out)
    return out[:-1]


def killing(weights: Floats, n: int, runs: int, rng: Generator) -> Indices:
    if n != (m := weights.shape[1]):
        raise ValueError(f"killing needs n to equal the number of weights, {m}, not {n}")
    return add_multinomial(weights, *kill(weights, weights.max(axis=1), runs, rng), n, runs, rng)


RESAMPLERS: dict[str, Resampler] = {
    scheme.__name__: scheme
    for scheme in (multinomial, residual, stratified, systematic, residual_stratified, ssp, killing)
}

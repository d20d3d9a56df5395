"""Each scheme's law of offspring, reweighted by N_b / (n w_b) for a reference particle b.

Conditional SMC needs this law; overwriting an ancestor by b does not give it. N_b is a sum of
indicators, so each function picks one of them in proportion to its mean, forces it, and draws the
rest given that. All take one row of n weights and return n ancestors.
"""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from mcoracle.impl import offspring, schemes
from mcoracle.impl.categorical import distribution_functions, draw_one
from mcoracle.impl.inputs import Floats, Indices
from mcoracle.impl.offspring import Counts

type Conditioned = Callable[[Floats, int, int, Generator], Indices]
# Completes the floors from the weights. If b is given, one of the draws is forced to be b.
type TopUp = Callable[[Floats, Counts, int | None, Generator], Indices]

# A smaller share of the total could vanish from the partial sums, leaving nothing to force.
SMALLEST_SHARE = 2.0**-50
LARGEST_UNIFORM = 1 - 2.0**-53


def _visible(weights: Floats, b: int) -> Floats:
    """Return the weights with b's raised to the smallest share, a change within rounding."""
    raised = weights.copy()
    raised[0, b] = max(weights[0, b], SMALLEST_SHARE * weights.sum())
    return raised


def resample(scheme: Conditioned, weights: Floats, b: int, rng: Generator) -> tuple[Indices, int]:
    """Return the ancestors, and the slot of the offspring in which the reference goes on."""
    ancestors = scheme(_visible(weights, b), weights.size, b, rng)
    slots = np.flatnonzero(ancestors == b)
    return ancestors, int(slots[rng.integers(len(slots))])


def _stratum(weights: Floats, strata: int, b: int, rng: Generator) -> tuple[int, float, float]:
    """Pick a stratum by its overlap with b. Return it, and the uniforms with which it selects b."""
    edges = distribution_functions(weights)[0] * strata
    low, high = edges[b - 1] if b else 0.0, edges[b]
    starts = np.arange(strata)
    lows, highs = np.clip(low - starts, 0, 1), np.clip(high - starts, 0, 1)
    k = draw_one(highs - lows, rng)
    return k, float(lows[k]), float(highs[k])


def _add_multinomial(weights: Floats, floors: Counts, b: int | None, rng: Generator) -> Indices:
    if b is not None:
        floors[0, b] += 1
    n = floors.size
    return schemes.add_multinomial(weights, floors, n - int(floors.sum()), n, 1, rng)


def _add_stratified(weights: Floats, floors: Counts, b: int | None, rng: Generator) -> Indices:
    n, strata = floors.size, floors.size - int(floors.sum())
    drawn = schemes.stratified(weights, strata, 1, rng)
    if b is not None:
        drawn[_stratum(_visible(weights, b), strata, b, rng)[0]] = b
    return np.repeat(np.arange(n), floors[0] + np.bincount(drawn, minlength=n))


def _residual(add: TopUp, weights: Floats, n: int, b: int, rng: Generator) -> Indices:
    parts, floors, left = schemes.split(weights, n, 1)
    if not left and not floors[0, b]:
        # Rounding gave b's tiny remainder to the others, so one of them has an offspring to lose.
        floors[0, draw_one(floors[0].astype(np.float64), rng)] -= 1
        floors[0, b] = 1
    if not left:
        return np.repeat(np.arange(n), floors[0])
    sure = draw_one(np.array([floors[0, b], parts[0, b]]), rng) == 0
    return add(parts, floors, None if sure else b, rng)


def multinomial(weights: Floats, n: int, b: int, rng: Generator) -> Indices:
    return _add_multinomial(weights, np.zeros((1, n), np.int32), b, rng)


def residual(weights: Floats, n: int, b: int, rng: Generator) -> Indices:
    return _residual(_add_multinomial, weights, n, b, rng)


def stratified(weights: Floats, n: int, b: int, rng: Generator) -> Indices:
    return _add_stratified(weights, np.zeros((1, n), np.int32), b, rng)


def systematic(weights: Floats, n: int, b: int, rng: Generator) -> Indices:
    k, low, high = _stratum(weights, n, b, rng)
    # With high = 1 the sum can round up to 1, which is no uniform.
    uniform = np.minimum(low + (high - low) * rng.random(1), LARGEST_UNIFORM)
    ancestors = schemes.add_strata(weights, None, uniform, True, n, 1)
    ancestors[k] = b  # it is already, but for rounding
    return ancestors


def residual_stratified(weights: Floats, n: int, b: int, rng: Generator) -> Indices:
    return _residual(_add_stratified, weights, n, b, rng)


def ssp(weights: Floats, n: int, b: int, rng: Generator) -> Indices:
    wholes, chances = offspring.plan_pivots(weights, n)
    # To be rounded up at step b + j, b must hold the fraction from step b until just then.
    takeovers = chances[0, b:]
    lets_go = np.concatenate(([1 - takeovers[0]], takeovers[1:]))
    reached = np.cumprod(np.concatenate(([1.0], 1 - lets_go[:-1])))
    rounded_up = reached * lets_go * (wholes[0, b:] & 1)
    j = draw_one(np.append(rounded_up, wholes[0, b] >> 1), rng)
    if j < len(takeovers):
        takeovers[:j] = 0.0
        takeovers[0] = takeovers[j] = j > 0
    out = np.zeros(n + 1, np.int64)
    offspring.pivot(wholes, chances, rng.random(n - 1), n, out)
    return out[:-1]


def killing(weights: Floats, n: int, b: int, rng: Generator) -> Indices:
    chances = weights / weights.max()
    selects_b = (1 - chances[0]) * (weights[0, b] / weights.sum())
    selects_b[b] += chances[0, b]
    chances[0, draw_one(selects_b, rng)] = 0.0  # that slot is freed, and then forced to b
    kept, _ = schemes.kill(chances, np.ones(1), 1, rng)
    return _add_multinomial(weights, kept, b, rng)


CONDITIONED: dict[str, Conditioned] = {
    scheme.__name__: scheme
    for scheme in (multinomial, residual, stratified, systematic, residual_stratified, ssp, killing)
}

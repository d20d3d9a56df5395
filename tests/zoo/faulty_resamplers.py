"""Resamplers that are wrong by more than rounding explains."""

import numpy as np

from zoo.draws import (
    alias_draws,
    cumulative,
    draw,
    expand,
    require_one_each,
    select,
    split_expected,
    strata,
    top_up,
    uniforms_from_normals,
)
from zoo.right_resamplers import multinomial, residual_stratified, stratified, systematic
from zoo.specimen import (
    CARRIED_WEIGHTS,
    CDF_ENDS,
    CONTRACT,
    PRECISION,
    REUSED_RANDOMNESS,
    STALE_STATE,
    WRONG_FORMULA,
    WRONG_RATIO,
    resampler,
)


@resampler.fails("unbiased", CDF_ENDS)
def safety_margin(weights, n, rng):
    """Keeps the points 1e-10 short of the end, which is a bias of that size."""
    return select(weights, strata(n, rng.random()) * (1 - 1e-10))


@resampler.fails("support", CDF_ENDS)
def clamp_one_short(weights, n, rng):
    """Never picks the last particle."""
    return np.minimum(stratified(weights, n, rng), max(len(weights) - 2, 0))


@resampler.fails("contract", CDF_ENDS)
def unscaled_offset(weights, n, rng):
    """Shifts the grid by up to 1, not 1/n, and runs off the end."""
    return np.searchsorted(cumulative(weights), np.arange(n) / n + rng.random(), side="right")


@resampler.fails("support", CDF_ENDS)
def padded_weights(weights, n, rng):
    """Adds 1e-10 to every weight, so a zero weight can be picked."""
    return systematic(weights + 1e-10, n, rng)


@resampler.fails("unbiased", WRONG_FORMULA)
def unscaled_remainders(weights, n, rng):
    """Takes the floors of n w from w, not from n w."""
    floors, _ = split_expected(weights, n)
    remainders = np.abs(weights - floors)
    return top_up(floors, remainders, n, multinomial, rng)


@resampler.fails("unbiased", WRONG_FORMULA)
def remainders_ignored(weights, n, rng):
    """Keeps the floors, then draws the rest from the weights themselves."""
    floors, _ = split_expected(weights, n)
    return top_up(floors, weights, n, multinomial, rng)


@resampler.fails("unbiased", WRONG_FORMULA)
def bad_alias_table(weights, n, rng):
    """Charges a tall column the short one's height, not its gap; right on two weights."""
    return alias_draws(weights, n, rng, donation=lambda height: height)


@resampler.fails("unbiased", WRONG_FORMULA)
def largest_remainders(weights, n):
    """Gives the spare offspring to the largest remainders, with no randomness."""
    offspring, fractions = split_expected(weights, n)
    offspring[np.argsort(-fractions)[: n - offspring.sum()]] += 1
    return expand(offspring)


@resampler.fails("unbiased", WRONG_FORMULA)
def sorted_and_not_restored(weights, n, rng):
    """Returns ranks for indices, which is right only on decreasing weights."""
    return systematic(np.sort(weights)[::-1], n, rng)


@resampler.fails("unbiased", WRONG_FORMULA)
def looked_up_by_value(weights, n, rng):
    """Finds each drawn weight by its value, so of two tied particles the first takes all."""
    values, first_with_value = np.unique(weights, return_index=True)
    drawn = weights[systematic(weights, n, rng)]
    return first_with_value[np.searchsorted(values, drawn)]


@resampler.fails("unbiased", WRONG_FORMULA)
def subtracted_gumbels(weights, n, rng):
    """Subtracts the Gumbel noise, which is right only on two positive weights."""
    alive = np.flatnonzero(weights)
    scores = np.log(weights[alive])
    return [alive[np.argmax(scores - rng.gumbel(size=len(alive)))] for _ in range(n)]


@resampler.fails("unbiased", WRONG_FORMULA)
def stretched_angles(weights, n, rng):
    """Makes uniforms from normals of unequal spread: untraceable, and a few per cent off."""
    return select(weights, uniforms_from_normals(n, rng, stretch=1.25))


@resampler.fails("large", WRONG_FORMULA)
def overlapping_blocks(weights, n, rng):
    """Sums the weights in blocks of 2,048 that count each boundary weight twice."""
    cdf = np.cumsum(weights)
    for start in range(2048, len(weights), 2048):
        cdf[start:] += weights[start]
    return systematic(np.diff(cdf, prepend=0), n, rng)


@resampler.fails("large", WRONG_FORMULA)
def pruning_fast_path(weights, n, rng):
    """Above 500 particles, drops those with under a quarter of the mean weight."""
    if len(weights) > 500:
        weights = np.where(weights < weights.mean() / 4, 0, weights)
    return systematic(weights, n, rng)


@resampler.fails("unbiased", WRONG_RATIO)
def short_metropolis_chains(weights, n, rng):
    """Runs four Metropolis steps for each offspring, too few to forget the start."""
    alive = np.flatnonzero(weights)
    ancestors = alive[np.arange(n) % len(alive)]
    for _ in range(4):
        candidates = alive[rng.integers(len(alive), size=n)]
        accepted = rng.random(n) * weights[ancestors] < weights[candidates]
        ancestors = np.where(accepted, candidates, ancestors)
    return ancestors


@resampler.fails("unbiased", WRONG_RATIO)
def unconditioned_binomials(weights, n, rng):
    """Does not divide each weight by the mass still unvisited."""
    *leading, last = np.flatnonzero(weights)
    ancestors = []
    for i in leading:
        ancestors += [i] * int(rng.binomial(n - len(ancestors), weights[i]))
    return ancestors + [last] * (n - len(ancestors))


@resampler.fails("unbiased", REUSED_RANDOMNESS)
def one_uniform_kills_and_replaces(weights, n, rng):
    """Picks a killed particle's replacement with the uniform that killed it."""
    require_one_each(weights, n)
    points = rng.random(n)
    return np.where(points < weights / weights.max(), np.arange(n), select(weights, points))


@resampler.fails("law", REUSED_RANDOMNESS, "multinomial")
def antithetic_pairs(weights, n, rng):
    """Uses each uniform twice, as u and 1 - u: unbiased, but not independent."""
    half = rng.random((n + 1) // 2)
    return select(weights, np.concatenate([half, 1 - half])[:n])


@resampler.fails("law", REUSED_RANDOMNESS, "stratified")
def one_offset_for_all_strata(weights, n, rng):
    """Claims to be stratified and is systematic."""
    return systematic(weights, n, rng)


@resampler.fails("unbiased", REUSED_RANDOMNESS)
def fixed_seed(weights, n):
    """Seeds its generator alike on every call."""
    return multinomial(weights, n, np.random.default_rng(42))


@resampler.fails("unbiased", PRECISION)
def narrowed_to_float32(weights, n, rng):
    """Rounds double-precision weights to single, a bias near 1e-8."""
    return systematic(weights.astype(np.float32), n, rng)


@resampler.fails("unbiased", PRECISION)
def nearly_equal_taken_for_equal(weights, n, rng):
    """Does not resample weights that are close to equal."""
    if n == len(weights) and np.allclose(weights, 1 / n):
        return np.arange(n)
    return systematic(weights, n, rng)


@resampler.fails("unbiased", PRECISION)
def cdf_to_six_places(weights, n, rng):
    """Rounds the CDF to six decimals."""
    return np.searchsorted(cumulative(weights).round(6), rng.random(n), side="right")


@resampler.fails("large", PRECISION)
def equal_weights_shortcut(weights, n, rng):
    """Trusts int(n w) on equal weights, which is 0 where n (1/n) rounds below 1, as at 49."""
    if n != len(weights) or weights.min() < weights.max():
        return systematic(weights, n, rng)
    copies = expand((n * weights).astype(int))
    return np.pad(copies, (0, n - len(copies)))


@resampler.fails("large", PRECISION)
def byte_indices(weights, n, rng):
    """Stores ancestors in a byte, so they wrap, still in range, above 256 particles."""
    return systematic(weights, n, rng).astype(np.uint8)


@resampler.fails("large", PRECISION)
def int16_indices(weights, n, rng):
    """Stores ancestors in 16 bits, so they turn negative above 32,768 particles."""
    return systematic(weights, n, rng).astype(np.int16)


@resampler.fails("contract", STALE_STATE)
def cdf_in_place(weights, n, rng):
    """Overwrites the caller's weights with their running sum."""
    np.cumsum(weights, out=weights)
    return np.searchsorted(weights / weights[-1], rng.random(n), side="right")


@resampler.fails("unbiased", STALE_STATE)
def copied_in_place(weights, n, rng):
    """Copies from slots that it has already overwritten."""
    require_one_each(weights, n)
    slots = list(range(n))
    for k, parent in enumerate(multinomial(weights, n, rng)):
        slots[k] = slots[parent]
    return slots


@resampler.fails("unbiased", STALE_STATE)
def pointer_not_rewound(weights, n, rng):
    """Searches on from the last ancestor although the uniforms are not sorted."""
    return np.maximum.accumulate(multinomial(weights, n, rng))


@resampler.fails("unbiased", CONTRACT)
def spaced_by_the_weights(weights, n, rng):
    """Spaces the grid by 1/len(weights), which is wrong only if n differs."""
    steps = np.arange(n) % len(weights)
    return select(weights, (steps + rng.random()) / len(weights))


@resampler.fails("contract", CONTRACT)
def n_ignored(weights, n, rng):
    """Returns len(weights) ancestors whatever n is."""
    return stratified(weights, len(weights), rng)


@resampler.fails("contract", CONTRACT)
def counted_from_one(weights, n, rng):
    """Numbers the particles from 1."""
    return [draw(weights, rng) + 1 for _ in range(n)]


@resampler.fails("law", CONTRACT, "residual")
def stratified_second_stage(weights, n, rng):
    """Claims to be residual and is residual-stratified."""
    return residual_stratified(weights, n, rng)


@resampler.fails("large", CONTRACT, "multinomial")
def systematic_when_large(weights, n, rng):
    """Claims to be multinomial and is systematic above 300 offspring."""
    return (systematic if n > 300 else multinomial)(weights, n, rng)


@resampler.fails("large", CONTRACT, "stratified")
def shared_offset_when_large(weights, n, rng):
    """Claims to be stratified and is systematic above 1,000 offspring."""
    return (systematic if n > 1000 else stratified)(weights, n, rng)


@resampler.fails("unbiased", CARRIED_WEIGHTS)
def untraceably_skipped_when_nearly_even(weights, n, rng):
    """Keeps every particle if the ESS is over 0.95 n, and draws from a generator of its own."""
    if n == len(weights) and 0.95 * n * (weights**2).sum() < 1:
        return np.arange(n)
    return systematic(weights, n, np.random.default_rng(rng.integers(2**63)))

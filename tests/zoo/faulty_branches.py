"""Filters whose fault lies in a branch that only some weights, sizes or horizons reach."""

import math

import numpy as np

from zoo.draws import draw
from zoo.right_resamplers import multinomial, systematic
from zoo.smc import (
    Generation,
    bootstrap_step,
    degenerate,
    draw_lineage,
    guided_step,
    move,
    resampling,
    run_filter,
    stages,
    sweep,
    unguided,
)
from zoo.specimen import (
    CARRIED_WEIGHTS,
    CDF_ENDS,
    PRECISION,
    STALE_STATE,
    WRONG_RATIO,
    conditional_filter,
    particle_filter,
)

always_systematic = resampling(systematic)


@particle_filter.fails("unbiased", WRONG_RATIO)
def ratio_dropped_after_resampling(model, n, rng):
    """Corrects for the proposal only at times when the rule at n/2 did not resample."""
    resampled = set()

    def renew(stage, states, weights, rng):
        if degenerate(weights, 0.5):
            resampled.add(stage.time)
        return resampling(systematic, 0.5)(stage, states, weights, rng)

    def step(stage, parents, rng):
        states, increments = guided_step(stage, parents, rng)
        return states, stage.potential[states] if stage.time in resampled else increments

    return run_filter(stages(model), n, rng, step, renew)


@particle_filter.fails("unbiased", WRONG_RATIO)
def impossible_moves_unweighted(model, n, rng):
    """Leaves the ratio at 1 where the kernel is zero."""

    def patched(stage):
        return stage._replace(kernel=np.where(stage.kernel > 0, stage.kernel, stage.proposal))

    return run_filter(map(patched, stages(model)), n, rng, guided_step, always_systematic)


@particle_filter.fails("unbiased", WRONG_RATIO)
def five_likeliest_moves(model, n, rng):
    """Moves only to the five likeliest states."""

    def truncated(stage):
        fifth = np.sort(stage.kernel, axis=1)[:, -5:][:, :1]
        return stage._replace(kernel=stage.kernel * (stage.kernel >= fifth))

    return run_filter(map(truncated, stages(model)), n, rng, renew=always_systematic)


@particle_filter.fails("unbiased", PRECISION)
def light_particles_pruned(model, n, rng):
    """Gives no offspring to a weight under a thousandth of the mean."""

    def scheme(weights, n, rng):
        return systematic(weights * (weights > 1e-3), n, rng)

    return run_filter(stages(model), n, rng, renew=resampling(scheme))


@particle_filter.fails("unbiased", CARRIED_WEIGHTS)
def kept_at_every_tenth_time(model, n, rng):
    """Resamples at every tenth time, and leaves the weights where they were."""

    def renew(stage, states, weights, rng):
        return states if stage.time % 10 else states[systematic(weights, n, rng)], weights

    return run_filter(stages(model), n, rng, renew=renew)


def _banking_once(model, n, rng, threshold):
    banked, states, weights = 0.0, np.zeros(n, dtype=int), np.ones(n)
    for stage in stages(model):
        if degenerate(weights, threshold):
            banked = math.log(weights.mean())  # which should be added
            states, weights = states[systematic(weights, n, rng)], np.ones(n)
        states, increments = bootstrap_step(stage, states, rng)
        weights = weights * increments
        if not weights.any():
            return -math.inf
    return banked + math.log(weights.mean())


@particle_filter.fails("unbiased", STALE_STATE)
def earlier_factors_overwritten(model, n, rng):
    """Keeps only the factor of its last resampling under n/2."""
    return _banking_once(model, n, rng, 0.5)


@particle_filter.fails("large", STALE_STATE)
def earlier_rare_factors_overwritten(model, n, rng):
    """The same under 0.3 n, which three particles never reach."""
    return _banking_once(model, n, rng, 0.3)


@particle_filter.fails("unbiased", CDF_ENDS)
def untraceably_extinct_at_one_zero(model, n, rng):
    """Gives up when any weight is zero after a move, and draws from a generator of its own."""

    def step(stage, parents, rng):
        states, increments = bootstrap_step(stage, parents, rng)
        return states, increments * (increments.all() or not stage.time)

    return run_filter(stages(model), n, np.random.default_rng(rng.integers(2**63)), step)


def _adaptive_sweep(times, n, path, rng, threshold, own_ancestor, reset=True):
    history, states, weights = [], np.zeros(n, dtype=int), np.ones(n)
    for stage, reference in zip(unguided(times), path, strict=True):
        ancestors = np.arange(n)
        if degenerate(weights, threshold):
            own = own_ancestor(weights, stage.kernel[states, reference], history[-1])
            ancestors = np.append(own, multinomial(weights, n - 1, rng))
            weights = np.ones(n) if reset else weights
        states = np.append(reference, move(stage.kernel, states[ancestors[1:]], rng.random(n - 1)))
        weights = weights * stage.potential[states] / stage.potential.max()
        history.append(Generation(stage, ancestors, states, weights))
    return draw_lineage(history, rng)


@conditional_filter.fails("unbiased", WRONG_RATIO)
def ancestor_by_weight_alone_when_degenerate(model, n, path, rng):
    """Under n/2 it redraws the reference's ancestor, but ignores how likely the move is."""

    def own_ancestor(weights, links, last):
        return draw(weights * (links > 0), rng)

    return _adaptive_sweep(stages(model), n, path, rng, 0.5, own_ancestor)


@conditional_filter.fails("large", CARRIED_WEIGHTS)
def ancestor_by_the_last_potential(model, n, path, rng):
    """Under n/2 it redraws the reference's ancestor by the last potential, not the whole weight."""

    def own_ancestor(weights, links, last):
        return draw(last.stage.potential[last.states] * (weights > 0) * links, rng)

    return _adaptive_sweep(stages(model), n, path, rng, 0.5, own_ancestor)


@conditional_filter.fails("unbiased", CARRIED_WEIGHTS)
def conditional_weights_kept_after_rare_resampling(model, n, path, rng):
    """Resamples under n/4, and leaves the weights where they were."""
    return _adaptive_sweep(stages(model), n, path, rng, 0.25, lambda *_: 0, reset=False)


@conditional_filter.fails("support", WRONG_RATIO)
def conditional_impossible_moves_unweighted(model, n, path, rng):
    """Leaves the ratio at 1 where the kernel is zero."""

    def weigh(stage, parents, states):
        kernel, proposal = stage.kernel[parents, states], stage.proposal[parents, states]
        return np.where(kernel > 0, kernel / proposal, 1) * stage.potential[states]

    return draw_lineage(sweep(stages(model), n, path, rng, weigh=weigh), rng)

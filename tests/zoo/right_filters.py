"""Unbiased particle filters. All survive tiny potentials and return -inf on extinction."""

import math
import random

import numpy as np

from zoo.draws import expand, normalised, strata
from zoo.right_resamplers import killing, repeated_counts, residual, ssp, stratified, systematic
from zoo.smc import (
    always_multinomial,
    bootstrap_step,
    degenerate,
    guided_step,
    look_ahead,
    move,
    resampling,
    run_filter,
    stages,
)
from zoo.specimen import particle_filter


@particle_filter.passes()
def bootstrap(model, n, rng):
    """Move by the kernel and resample multinomially at every time."""
    return run_filter(stages(model), n, rng)


@particle_filter.passes()
def guided_stratified(model, n, rng):
    """Move by the proposal and resample by strata."""
    return run_filter(stages(model), n, rng, guided_step, resampling(stratified))


@particle_filter.passes()
def adaptive_systematic(model, n, rng):
    """Resample systematically when the effective sample size is under n/2."""
    return run_filter(stages(model), n, rng, renew=resampling(systematic, 0.5))


@particle_filter.passes()
def adaptive_guided_residual(model, n, rng):
    """Move by the proposal, resample under 0.9 n, and return only the log estimate."""
    return run_filter(stages(model), n, rng, guided_step, resampling(residual, 0.9))[0]


@particle_filter.passes()
def adaptive_ssp(model, n, rng):
    """Resample by SSP when the effective sample size is under 0.75 n."""
    return run_filter(stages(model), n, rng, renew=resampling(ssp, 0.75))


@particle_filter.passes()
def killing_on_global_state(model, n):
    """Resample by killing, drawing from numpy's global state."""
    return run_filter(stages(model), n, np.random, renew=resampling(killing))


@particle_filter.passes()
def auxiliary(model, n, rng):
    """Resample with a look at the next potential, then move by the proposal."""
    return run_filter(stages(model), n, rng, guided_step, look_ahead)


@particle_filter.passes()
def point_look_ahead(model, n, rng):
    """Look ahead by the next potential where the particle stands, which can give huge weights."""

    def renew(stage, states, weights, rng):
        promise = (stage.potential / stage.potential.max() + 1e-6)[states]
        ancestors = systematic(weights * promise, n, rng)
        return states[ancestors], (weights * promise).mean() / promise[ancestors]

    return run_filter(stages(model), n, rng, renew=renew)


@particle_filter.passes()
def untraceable_look_ahead(model, n, rng):
    """The same, from a generator that no tracer follows."""
    return point_look_ahead(model, n, np.random.default_rng(rng.integers(2**63)))


@particle_filter.passes()
def sharp_look_ahead(model, n, rng):
    """Look ahead by the eighth power of the mean potential, which passes the assumed bound."""

    def renew(stage, *rest):
        sharp = (stage.kernel @ stage.potential / stage.potential.max()) ** 8
        return look_ahead(stage._replace(kernel=np.eye(len(sharp)), potential=sharp), *rest)

    return run_filter(stages(model), n, rng, renew=renew)


@particle_filter.passes()
def defensive_proposal(model, n, rng):
    """Mix a twentieth of the uniform law into each move, so that even equal potentials vary."""
    times = [s._replace(proposal=0.95 * s.kernel + 0.05 / len(s.potential)) for s in stages(model)]
    return run_filter(times, n, rng, guided_step, resampling(systematic))


@particle_filter.passes()
def noisy_potentials(model, n, rng):
    """Weigh by an unbiased estimate of each potential."""

    def step(stage, parents, rng):
        states, increments = bootstrap_step(stage, parents, rng)
        return states, increments * rng.uniform(0.99, 1.01, n)

    return run_filter(stages(model), n, rng, step, resampling(systematic))


@particle_filter.passes()
def fully_adapted(model, n, rng):
    """Look ahead, then move by the locally optimal proposal."""

    def optimal_step(stage, parents, rng):
        tilted = stage.kernel * stage.potential
        masses = tilted.sum(axis=1)
        proposal = np.where(masses[:, None] > 0, tilted, stage.kernel)
        return move(proposal, parents, rng.random(n)), masses[parents]

    return run_filter(stages(model), n, rng, optimal_step, look_ahead)


@particle_filter.passes()
def resampled_at_the_end(model, n, rng):
    """Resample at even times only, and once more to return equal weights."""

    def at_even_times(stage, states, weights, rng):
        if stage.time % 2:
            return states, weights
        return always_multinomial(stage, states, weights, rng)

    log_estimate, states, weights = run_filter(stages(model), n, rng, renew=at_even_times)
    if weights.any():
        states = states[systematic(weights, n, rng)]
    return log_estimate, states, np.full(n, 1 / n)


@particle_filter.passes()
def importance_sampling(model, n, rng):
    """Never resample: average the weights of whole paths, in logs."""
    states, log_weights = np.zeros(n, dtype=int), np.zeros(n)
    for stage in stages(model):
        states, increments = guided_step(stage, states, rng)
        with np.errstate(divide="ignore"):
            log_weights += np.log(increments)
    return np.logaddexp.reduce(log_weights) - math.log(n)


@particle_filter.passes()
def running_log_weights(model, n, rng):
    """Keep the estimate inside the log-weights, levelling them when resampling under 0.7 n."""
    states, log_weights, weights = np.zeros(n, dtype=int), np.zeros(n), np.ones(n)
    log_estimate = 0.0
    for stage in stages(model):
        if degenerate(weights, 0.7):
            states, log_weights = states[stratified(weights, n, rng)], np.full(n, log_estimate)
        states, increments = bootstrap_step(stage, states, rng)
        with np.errstate(divide="ignore"):
            log_weights = log_weights + np.log(increments)
        peak = log_weights.max()
        if peak == -np.inf:
            return -np.inf, states, np.zeros(n)
        weights = np.exp(log_weights - peak)
        log_estimate = peak + np.log(weights.mean())
    return log_estimate, states, normalised(weights)


@particle_filter.passes()
def textbook_choice(model, n, rng):
    """Make every draw with the generator's choice, one particle at a time."""
    size = len(model.initial)
    states = rng.choice(size, size=n, p=model.initial)
    log_estimate = 0.0
    for time, potential in enumerate(model.potentials):
        weights = potential[states]
        if not weights.any():
            return -np.inf
        log_estimate += np.log(weights.mean())
        if time < len(model.transitions):
            parents = rng.choice(states, size=n, p=normalised(weights))
            states = np.array([rng.choice(size, p=model.transitions[time][x]) for x in parents])
    return log_estimate


@particle_filter.passes()
def pure_python(model, n):
    """Use lists and the standard library's random."""
    space = range(len(model.initial))
    states = random.choices(space, model.initial.tolist(), k=n)
    log_estimate = 0.0
    for potential, kernel in zip(model.potentials, [*model.transitions, None], strict=True):
        weights = [float(potential[x]) for x in states]
        total = math.fsum(weights)
        if total == 0:
            return -math.inf, states, weights
        log_estimate += math.log(total / n)
        if kernel is not None:
            parents = random.choices(states, weights, k=n)
            states = [random.choices(space, kernel[x].tolist())[0] for x in parents]
    return log_estimate, states, [weight / total for weight in weights]


@particle_filter.passes()
def lumped_counts(model, n, rng):
    """Keep a count for each state, and resample and move in one multinomial draw."""
    log_estimate, shares = 0.0, np.ones(1)
    for stage in stages(model):
        drawn = repeated_counts(shares @ stage.kernel, n, rng)
        counts = np.bincount(drawn.astype(int), minlength=len(stage.potential))
        masses = counts * stage.potential
        if not masses.any():
            return -math.inf, expand(counts), np.zeros(n)
        log_estimate += math.log(masses.sum() / n)
        shares = normalised(masses)
    states = expand(counts)
    return log_estimate, states, normalised(stage.potential[states])


@particle_filter.hazard("extreme-draws")
def unguarded_grid(model, n, rng):
    """The largest resampling draw puts the last point at 1, and indexing raises IndexError."""

    def scheme(weights, n, rng):
        return np.searchsorted(np.cumsum(weights) / n, strata(n, rng.random()), side="right")

    return run_filter(stages(model), n, rng, renew=resampling(scheme))


@particle_filter.hazard("reproducible")
def unseeded(model, n, rng):
    """Takes a generator but makes its own."""
    return bootstrap(model, n, np.random.default_rng())

"""The particle filter and conditional SMC, for any `Model`."""

from collections.abc import Callable
from numbers import Real
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from mcoracle.impl import conditional_schemes
from mcoracle.impl.callbacks import as_model, checked_logs, propose, weigh
from mcoracle.impl.categorical import draw_one
from mcoracle.impl.conditional_schemes import CONDITIONED
from mcoracle.impl.feynman_kac import FiniteModel, Model, States
from mcoracle.impl.inputs import (
    MAX_PARTICLES,
    Floats,
    Indices,
    positive_integer,
    require_generator,
    run_count,
    unmasked,
)
from mcoracle.impl.schemes import RESAMPLERS, Resampler
from mcoracle.impl.weights import exponentiate
from mcoracle.reading.names import choose

type Lookahead = Callable[[int, States], ArrayLike]

# An ESS that equals the threshold is not below it, even if log and exp have rounded it down.
ESS_SLACK = 1 - 2.0**-40


class FilterResult(NamedTuple):
    """log Ẑ, the n final states, and their weights, which sum to 1.

    After extinction log Ẑ is −inf and the weights are 0. With `size=R`, each field gains a first
    axis of length R.
    """

    log_normalizer: float | Floats
    states: States
    weights: Floats


def particle_filter(
    model: Model,
    n: int,
    rng: Generator,
    scheme: str = "multinomial",
    ess_threshold: float | None = None,
    size: int | None = None,
    *,
    lookahead: Lookahead | None = None,
) -> FilterResult:
    """Run n particles through the model. Ẑ is unbiased for Z under every option.

    Resampling precedes each move; with `ess_threshold`, only if the ESS is below that fraction of
    n. An auxiliary filter passes `lookahead(t, states)`, the log of a guess at the weight that
    each state at time t will earn next. It must be finite wherever that weight can be positive.

    >>> model = FiniteModel([1, 1], [[[1, 0], [0, 1]]], [[1, 0], [0, 1]])
    >>> particle_filter(model, 10, np.random.default_rng(0)).log_normalizer
    -inf
    """
    model = as_model(model)
    require_generator(rng)
    n = positive_integer(n, "n", MAX_PARTICLES)
    runs = run_count(size, n, MAX_PARTICLES)
    resampler = RESAMPLERS[choose(scheme, RESAMPLERS, "scheme")]
    least_ess = _least_ess(ess_threshold, n)

    states = propose(model, 0, None, runs * n, rng)
    log_weights = weigh(model, 0, None, states).reshape(runs, n)
    log_normalizer = np.zeros(runs)
    for t in range(1, model.horizon + 1):
        guess = None
        if lookahead is not None:
            guess = checked_logs(lookahead(t - 1, states), runs * n, f"lookahead at time {t - 1}")
        weights, totals, log_means = exponentiate(
            log_weights if guess is None else log_weights + guess.reshape(runs, n)
        )
        due = _due(weights, totals, least_ess)
        carried = None if len(due) == runs else log_weights.copy()
        if len(due):
            ancestors = _ancestors(resampler, weights, due, rng)
            states = states.take(ancestors, axis=0)
            log_normalizer[due] += log_means[due]
            if guess is not None:
                carried = np.empty((runs, n)) if carried is None else carried
                carried[due] = -guess.take(ancestors.reshape(runs, n)[due])
            elif carried is not None:
                carried[due] = 0.0
        previous, states = states, propose(model, t, states, runs * n, rng)
        log_weights = weigh(model, t, previous, states).reshape(runs, n)
        if carried is not None:
            log_weights = np.add(carried, log_weights, out=carried)

    weights, totals, log_means = exponentiate(log_weights)
    log_normalizer += log_means
    weights /= np.maximum(totals, 1.0)[:, None]  # a live run's largest weight is 1
    if size is None:
        return FilterResult(float(log_normalizer[0]), states, weights[0])
    return FilterResult(log_normalizer, states.reshape(runs, n, *states.shape[1:]), weights)


def _least_ess(threshold: object, n: int) -> float | None:
    if threshold is None:
        return None
    if not isinstance(threshold, Real) or not 0 <= float(threshold) <= 1:
        raise ValueError(f"ess_threshold must be a fraction of n from 0 to 1, not {threshold!r}")
    return float(threshold) * n * ESS_SLACK


def _due(weights: Floats, totals: Floats, least_ess: float | None) -> Indices:
    """Return the runs that resample now. An extinct run never does."""
    if least_ess is None:
        return totals.nonzero()[0]
    squares = np.einsum("ri,ri->r", weights, weights)
    return np.flatnonzero(totals**2 < least_ess * squares)


def _ancestors(resampler: Resampler, weights: Floats, due: Indices, rng: Generator) -> Indices:
    """Return each particle's parent among the particles of all runs; itself if not `due`."""
    runs, n = weights.shape
    if runs == 1:
        return resampler(weights, n, 1, rng)
    ancestors = np.arange(runs * n).reshape(runs, n)
    drawn = resampler(weights.take(due, axis=0), n, len(due), rng)
    ancestors[due] = drawn.reshape(-1, n) + n * due[:, None]
    return ancestors.ravel()


def conditional_filter(
    model: Model, n: int, path: ArrayLike, rng: Generator, scheme: str = "multinomial"
) -> States:
    """Return a new path, by a Markov kernel that keeps the model's law of paths.

    One of the n particles follows `path`, which holds a state for each time 0 … T.

    >>> model = FiniteModel([1, 1], [[[1, 0], [0, 1]]], [[1, 1], [0, 1]])
    >>> conditional_filter(model, 3, [1, 1], np.random.default_rng(0), "systematic").tolist()
    [1, 1]
    """
    model = as_model(model)
    require_generator(rng)
    n = positive_integer(n, "n", MAX_PARTICLES)
    run_count(model.horizon + 1, n)  # every time's particles are kept
    conditioned = CONDITIONED[choose(scheme, CONDITIONED, "scheme")]
    reference = _reference(model, path)

    # Schemes such as systematic depend on the order, so no slot may be special.
    slot = int(rng.integers(n))
    history: list[States] = []
    parents: list[Indices] = []
    previous = None
    for t in range(model.horizon + 1):
        history.append(_propose_around(model, t, previous, n, slot, reference[t], rng))
        log_weights = weigh(model, t, previous, history[t])
        if log_weights[slot] == -np.inf:
            raise ValueError(f"path has weight zero at time {t}; start from a possible path")
        weights = exponentiate(log_weights[None]).weights
        if t < model.horizon:
            ancestors, slot = conditional_schemes.resample(conditioned, weights, slot, rng)
            parents.append(ancestors)
            previous = history[t].take(ancestors, axis=0)

    lineage = [draw_one(weights[0], rng)]
    for ancestors in reversed(parents):
        lineage.append(ancestors[lineage[-1]])
    return np.stack([states[i] for states, i in zip(history, reversed(lineage), strict=True)])


def _reference(model: Model, path: ArrayLike) -> States:
    reference = np.asarray(unmasked(path, "path"))
    if reference.shape[:1] != (model.horizon + 1,):
        raise ValueError(
            f"path must hold {model.horizon + 1} states, one for each time, "
            f"not shape {reference.shape}"
        )
    return np.array(model.checked_path(reference)) if isinstance(model, FiniteModel) else reference


def _propose_around(
    model: Model, t: int, previous: States | None, n: int, slot: int, state: States, rng: Generator
) -> States:
    """Return n states: the given one in `slot`, and proposals in the others."""
    if n == 1:
        return state[None]
    others = None if previous is None else np.delete(previous, slot, axis=0)
    free = propose(model, t, others, n - 1, rng)
    if free.shape[1:] != state.shape:
        raise ValueError(f"path[{t}] has shape {state.shape}, but states have {free.shape[1:]}")
    return np.concatenate((free[:slot], state[None], free[slot:]))

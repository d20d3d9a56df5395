"""Checks on what the caller's samplers and log-densities return."""

from typing import Any, cast

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from mcoracle.impl.feynman_kac import FiniteModel, Model, States
from mcoracle.impl.inputs import Floats, unmasked

_FINITE = ("initial", "transitions", "potentials", "proposal_initial", "proposal_transitions")


def checked_states(values: ArrayLike, count: int, source: str) -> States:
    states = np.asarray(unmasked(values, source))
    if states.shape[:1] != (count,):
        raise ValueError(
            f"{source} must return {count} states, one in each row, not shape {states.shape}"
        )
    return states


def checked_logs(values: ArrayLike, count: int, source: str) -> Floats:
    """Return `count` logarithms. Only −inf stands for zero."""
    logs = np.asarray(unmasked(values, source), dtype=np.float64)
    if logs.shape != (count,):
        raise ValueError(f"{source} must return shape ({count},), not {logs.shape}")
    if not logs.max() < np.inf:
        raise ValueError(f"{source} returned {logs.max()}; values must be finite or -inf")
    return logs


def as_model(model: Any) -> Model:
    """Return a `Model`. An object with the five arrays of a finite model is converted."""
    if not hasattr(model, "start") and all(hasattr(model, name) for name in _FINITE):
        return FiniteModel(*(getattr(model, name) for name in _FINITE))
    for member in ("horizon", "start", "move", "log_weight"):
        if not hasattr(model, member):
            raise ValueError(
                f"model has no {member!r}; pass an impl.FiniteModel or follow impl.Model"
            )
    if not isinstance(model.horizon, int | np.integer) or model.horizon < 0:
        raise ValueError(f"model.horizon must be an integer from 0 up, not {model.horizon!r}")
    return cast(Model, model)


def propose(model: Model, t: int, previous: States | None, count: int, rng: Generator) -> States:
    if previous is None:
        return checked_states(model.start(count, rng), count, "model.start")
    # A move written as `x += noise` would change the states that the weight and the path need.
    return checked_states(model.move(t, previous.copy(), rng), count, f"model.move at time {t}")


def weigh(model: Model, t: int, previous: States | None, states: States) -> Floats:
    logs = model.log_weight(t, previous, states)
    return checked_logs(logs, len(states), f"model.log_weight at time {t}")

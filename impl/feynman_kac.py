"""What the filters ask of a model, and the model with finitely many states."""

from collections.abc import Iterable
from typing import Any, Protocol

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike, NDArray

from mcoracle.impl import categorical
from mcoracle.impl.inputs import Floats, Indices
from mcoracle.impl.weights import normalized, real_array, require_non_negative

type States = NDArray[Any]


class Model(Protocol):
    """A Feynman-Kac model on times 0 … horizon. States are arrays with a particle in each row."""

    @property
    def horizon(self) -> int:
        """T, the last time."""

    def start(self, count: int, rng: Generator) -> States:
        """Draw `count` independent states from the proposal at time 0."""

    def move(self, t: int, previous: States, rng: Generator) -> States:
        """Draw a state at time t from the proposal, for each one at t − 1."""

    def log_weight(self, t: int, previous: States | None, states: States) -> Floats:
        """Return log(M G / R) for each move; log G if R is M. `previous` is None at time 0."""


class FiniteModel:
    """A Markov chain on times 0 … T, weighted by a potential at each time.

    `transitions` holds T matrices and `potentials` T + 1 vectors; the number of states may change
    with time. Each law and each row of a matrix is divided by its sum. Particles follow the
    proposals, which default to the chain itself.

    >>> FiniteModel([1], [[[1, 1]]], [[1], [1, 1]], proposal_transitions=[[[1, 0]]])
    Traceback (most recent call last):
    ValueError: at time 1 the proposal never reaches state 1 from state 0, ...
    """

    def __init__(
        self,
        initial: ArrayLike,
        transitions: Iterable[ArrayLike],
        potentials: Iterable[ArrayLike],
        proposal_initial: ArrayLike | None = None,
        proposal_transitions: Iterable[ArrayLike] | None = None,
        allow_missing_support: bool = False,
    ) -> None:
        # Time 0 is a move out of a dummy state.
        kernels = [normalized(initial, "initial", 1), *_matrices(transitions, "transitions")]
        proposals = kernels.copy()
        if proposal_initial is not None:
            proposals[0] = normalized(proposal_initial, "proposal_initial", 1)
        if proposal_transitions is not None:
            proposals[1:] = _matrices(proposal_transitions, "proposal_transitions")
        self.potentials = [_potential(g, name) for name, g in _entries(potentials, "potentials")]
        _require_matching_shapes(kernels, proposals, self.potentials)
        if not allow_missing_support:
            _require_support(kernels, proposals, self.potentials)
        self.initial, self.transitions = kernels[0][0], kernels[1:]
        self.proposal_initial, self.proposal_transitions = proposals[0][0], proposals[1:]
        self.horizon = len(self.transitions)
        self._shares = [categorical.distribution_functions(r) for r in proposals]
        self._log_weights = list(map(_log_weights, kernels, proposals, self.potentials))

    def start(self, count: int, rng: Generator) -> Indices:
        return categorical.draw_many(self._shares[0], count, rng)

    def move(self, t: int, previous: Indices, rng: Generator) -> Indices:
        return categorical.draw(self._shares[t], previous, rng)

    def log_weight(self, t: int, previous: Indices | None, states: Indices) -> Floats:
        table = self._log_weights[t]
        return table.take(states if previous is None else previous * table.shape[1] + states)

    def checked_path(self, path: Iterable[Any]) -> list[int]:
        """Return a path of T + 1 states as ints, or say which state does not exist."""
        for t, (state, potential) in enumerate(zip(path, self.potentials, strict=True)):
            if np.ndim(state) or state not in range(len(potential)):
                raise ValueError(
                    f"path[{t}] must be a state from 0 to {len(potential) - 1}, not {state}"
                )
        return [int(state) for state in path]


def _entries(values: Iterable[ArrayLike], name: str) -> list[tuple[str, ArrayLike]]:
    if not np.iterable(values):
        raise ValueError(f"{name} must have an entry for each time, not be {values!r}")
    return [(f"{name}[{t}]", value) for t, value in enumerate(values)]


def _matrices(values: Iterable[ArrayLike], name: str) -> list[Floats]:
    return [normalized(matrix, entry, 2) for entry, matrix in _entries(values, name)]


def _potential(values: ArrayLike, name: str) -> Floats:
    given = real_array(values, name, 1)
    require_non_negative(given, name)
    if given.max() > np.finfo(np.float64).max or ((given > 0) != (given.astype(float) > 0)).any():
        raise ValueError(f"{name} is outside the range of float64; scale it by a constant")
    return given.astype(np.float64)


def _require_matching_shapes(
    kernels: list[Floats], proposals: list[Floats], potentials: list[Floats]
) -> None:
    steps = len(kernels) - 1
    if len(potentials) != steps + 1:
        raise ValueError(f"{steps} transitions need {steps + 1} potentials, not {len(potentials)}")
    if len(proposals) != steps + 1:
        raise ValueError(
            f"{steps} transitions need {steps} proposal_transitions, not {len(proposals) - 1}"
        )
    sources = 1
    for t, (kernel, proposal, potential) in enumerate(
        zip(kernels, proposals, potentials, strict=True)
    ):
        name = f"transitions[{t - 1}]" if t else "initial"
        if len(kernel) != sources:
            raise ValueError(f"{name} has {len(kernel)} rows, for {sources} states at time {t - 1}")
        sources = kernel.shape[1]
        if proposal.shape != kernel.shape:
            raise ValueError(f"proposal_{name} must have the same shape as {name}")
        if len(potential) != sources:
            raise ValueError(
                f"potentials[{t}] has {len(potential)} entries, for {sources} states at time {t}"
            )


def _require_support(
    kernels: list[Floats], proposals: list[Floats], potentials: list[Floats]
) -> None:
    """Refuse the first move that lies on a path of positive mass, and is never proposed."""
    moves = [(m > 0) & (g > 0) for m, g in zip(kernels, potentials, strict=True)]
    for t in range(len(moves) - 1, 0, -1):
        moves[t - 1] &= moves[t].any(axis=1)  # a dead end has no mass
    reached: Any = np.ones(1, dtype=bool)
    for t, (move, proposal) in enumerate(zip(moves, proposals, strict=True)):
        used = move & reached[:, None]
        if len(missed := np.argwhere(used & (proposal == 0))):
            origin = f" from state {missed[0, 0]}" if t else ""
            raise ValueError(
                f"at time {t} the proposal never reaches state {missed[0, 1]}{origin}, where the "
                "target has mass, so estimates would be biased; pass allow_missing_support=True "
                "to run it anyway"
            )
        reached = used.any(axis=0)


def _log_weights(kernel: Floats, proposal: Floats, potential: Floats) -> Floats:
    """Return log(M G / R), and −inf for a move that is never proposed."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(
            proposal > 0, np.log(kernel) - np.log(proposal) + np.log(potential), -np.inf
        )

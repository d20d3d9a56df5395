"""What the cases of filters and conditional filters share: a model and a number of particles."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from mcoracle.families.case import Case
from mcoracle.families.distribution import fraction
from mcoracle.judge.claims import Rows
from mcoracle.reading.model_file import model_text
from mcoracle.spec import FeynmanKac

_PASTEABLE = 2000
_SHORT = ((0, 2), (1, 2), (1, 3), (2, 2))  # last times, with the most particles for each


class Model(NamedTuple):
    """A finite Feynman-Kac model as a subject gets it: one state count at times 0 to T."""

    initial: Rows
    transitions: list[Rows]
    potentials: list[Rows]
    proposal_initial: Rows
    proposal_transitions: list[Rows]


class Step(NamedTuple):
    """The move into one time, in doubles. Time 0 is a move out of a single state."""

    kernel: Rows
    proposal: Rows
    potential: Rows


@dataclass(frozen=True)
class ModelCase(Case):
    """A model, padded with unreachable states to one state count, and a number of particles."""

    model: FeynmanKac
    n: int

    @cached_property
    def states(self) -> int:
        """The number of states that the subject sees."""
        return max(map(len, self.model.potentials))

    @cached_property
    def steps(self) -> list[Step]:
        """The T + 1 moves."""

        def floats(rows: Any, height: int, padding: Any = "constant") -> Rows:
            table = np.array([[float(fraction(x, "the model")) for x in row] for row in rows])
            table = np.pad(table, ((0, 0), (0, self.states - table.shape[1])), padding)
            return np.pad(table, ((0, height - len(table)), (0, 0)), "edge")

        return [
            Step(
                floats(move.kernel, self.states if t else 1),
                floats(move.proposal, self.states if t else 1),
                floats([move.potential], 1, "edge")[0],
            )
            for t, move in enumerate(self.model.moves)
        ]

    @cached_property
    def arrays(self) -> Model:
        """The model in `dtype`."""
        kernels, proposals, potentials = (
            [array.astype(self.dtype) for array in arrays]
            for arrays in zip(*self.steps, strict=True)
        )
        return Model(kernels[0][0], kernels[1:], potentials, proposals[0][0], proposals[1:])

    @cached_property
    def text(self) -> str:
        shown = model_text(self.model).replace("version=1, ", "").replace('"', "")
        if len(shown) > _PASTEABLE // 4:
            shown = f"{self.states} states at times 0 to {self.model.horizon}"
        return f"model = {shown}   n = {self.n}"

    @property
    def options(self) -> dict[str, str] | None:
        model = model_text(self.model)
        return {"model": model, "n": str(self.n)} if len(model) <= _PASTEABLE else None

    def _until(self, time: int, changed: Callable[[Any], Any] = lambda value: value) -> Self:
        """Return the case on the times up to this one, with each potential changed."""
        model = self.model
        start = FeynmanKac(
            model.initial,
            model.transitions[:time],
            [list(map(changed, row)) for row in model.potentials[: time + 1]],
            model.proposal_initial,
            model.proposal_transitions[:time],
        )
        return replace(self, model=start)

    def _is_followed(self, pilot: Callable[[Case], Rows | None]) -> bool:
        return pilot(self) is not None

    def shortened(self, pilot: Callable[[Case], Rows | None]) -> Sequence[Case]:
        """Return the model's first times, with few particles, where every bound is tight."""
        starts = dict.fromkeys(
            replace(self._until(time), n=min(n, self.n))
            for time, n in _SHORT
            if time <= self.model.horizon
        )
        return [case for case in starts if case != self and case._is_followed(pilot)]

    def require_representable(self) -> None:
        limits = np.finfo(self.dtype)
        low, high, eps = (Fraction(float(x)) for x in (limits.tiny, limits.max, limits.eps))
        values = {fraction(x, "the model") for row in self.model.potentials for x in row} - {0}
        lost = False
        if min(values, default=low) < low:  # harmless, unless Z needs them
            kept = self._until(self.model.horizon, lambda x: x if fraction(x) >= low else 0).model
            lost = fraction(kept.normalizer) < fraction(self.model.normalizer) * (1 - eps)
        if lost or max(values, default=0) > high:
            raise ValueError(
                f"the potentials do not fit in {self.dtype}, which runs from {limits.tiny:.0e} to"
                f" {limits.max:.0e}: divide those of each time by their largest"
            )

    @property
    def width(self) -> int:
        return self.n

    @cached_property
    def allowance(self) -> float:
        return self.rounding(2 * self.n * len(self.steps), max(self.n, self.states))

    @cached_property
    def branching(self) -> float:
        moves = sum(math.log((step.proposal > 0).sum(axis=1).max()) for step in self.steps)
        return self.n * (moves + self.model.horizon * math.log(self.n))

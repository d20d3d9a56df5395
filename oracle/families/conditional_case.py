"""What a conditional particle filter must do with one model."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np

from mcoracle.families.case import Averaging, Call, Mask, index_faults
from mcoracle.families.distribution import fraction
from mcoracle.families.model_case import ModelCase
from mcoracle.judge.claims import Claims, Mean, Rows

MOST_PATHS = 256
_MOST_PATHS_FOR_PAIRS = 16
# A kernel may be this many times lazier than the bound for plain conditional SMC.
_LAZINESS = 4


@dataclass(frozen=True)
class ConditionalCase(ModelCase):
    """The reference is drawn from the path law. An outcome numbers it and the new path."""

    @cached_property
    def path_law(self) -> dict[tuple[int, ...], Fraction]:
        """The probability of each path that has any."""
        masses = {path: fraction(mass) for path, mass in self.model.path_masses.items()}
        total = sum(masses.values())
        return {path: mass / total for path, mass in masses.items()}

    @cached_property
    def calls(self) -> Sequence[Call]:
        return [
            Call({"model": self.arrays, "n": self.n, "path": np.array(path)}, self, chance)
            for path, chance in self.path_law.items()
        ]

    @cached_property
    def branching(self) -> float:
        free = super().branching * (self.n - 1) / self.n
        return math.log(len(self.path_law) * self.n) + free

    def malformed(self, outputs: Rows) -> tuple[str, Mask]:
        return index_faults(outputs, len(self.steps), self.states, "states")

    def _numbers(self, paths: Rows) -> Rows:
        number = {path: i for i, path in enumerate(self.path_law)}
        return np.array([number.get(tuple(path), -1) for path in paths.tolist()])

    def impossible(self, outputs: Rows) -> tuple[str, Mask]:
        return "it returns a path of mass zero", self._numbers(outputs) < 0

    def summarise(self, outputs: Rows, call: Call) -> Rows:
        reference = self._numbers(call.arguments["path"][None])
        return np.column_stack([reference.repeat(len(outputs)), self._numbers(outputs)])

    @cached_property
    def means(self) -> Claims:
        means = [
            Mean(f"the path {path}", f"P(new path = {path}) from the path law", chance)
            for path, chance in self.path_law.items()
        ]
        return Claims(means, lambda rows: rows[:, 1:] == np.arange(len(means)), 1, self.allowance)

    def doubts(self, average: Averaging) -> dict[str, str]:
        # The bounds of `reach` shrink with every time, until no evidence could meet them.
        stays = len(self.path_law) > 1 and average(lambda rows: rows[:, 0] != rows[:, 1]).mean == 0
        return {"support": "no run changed the path"} if stays else {}

    def _arrivals(self) -> Rows:
        """Return, for each path, a lower bound on the chance of moving to it from any other.

        Under multinomial resampling it is enough that one free particle makes every move of the
        path, and is chosen at every time against n - 1 rivals of the largest weight.
        """
        paths = np.array(list(self.path_law))
        sources, bound = np.zeros(len(paths), int), np.ones(len(paths))
        for (kernel, proposal, potential), states in zip(self.steps, paths.T, strict=True):
            ratio = np.divide(kernel, proposal, out=np.zeros_like(kernel), where=proposal > 0)
            largest = (np.maximum(ratio, kernel > 0) * potential).max()
            bound *= kernel[sources, states] * (potential[states] / largest) / self.n
            sources = states
        return bound / _LAZINESS

    @cached_property
    def reach(self) -> Claims:
        paths = np.array(list(self.path_law))
        floors = np.outer([float(chance) for chance in self.path_law.values()], self._arrivals())
        events = {
            f"a change of the state at time {t}": states[:, None] != states
            for t, states in enumerate(paths.T)
        }
        numbers = np.arange(len(paths))
        for j, new in enumerate(self.path_law):
            arrives = (numbers[:, None] != j) & (numbers == j)
            events[f"a move to the path {new}"] = arrives
            if len(paths) <= _MOST_PATHS_FOR_PAIRS:
                for i, old in enumerate(self.path_law):
                    events[f"a move from {old} to {new}"] = arrives & (numbers[:, None] == i)
        events = {name: event for name, event in events.items() if event.any()}
        means = [
            Mean(name, "P(such a move)", Fraction(floors[event].sum()))
            for name, event in events.items()
        ]

        def values(rows: Rows) -> Rows:
            happened = [
                event[rows[:, 0], rows[:, 1]] & (rows[:, 1] >= 0) for event in events.values()
            ]
            return np.array(happened).reshape(len(events), len(rows)).T

        return Claims(means, values, 1, self.allowance)

"""What a resampler must do with one weight vector."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property

import numpy as np

from mcoracle.families import offspring_laws
from mcoracle.families.case import (
    USEFUL_ALLOWANCE,
    Call,
    Case,
    Hypothesis,
    Mask,
    Pilot,
    index_faults,
)
from mcoracle.families.distribution import FEW, Distribution
from mcoracle.judge.claims import Claims, Mean, Rows, Wording

_OFFSPRING = Wording(
    "{} gets too many offspring", "{} gets too few offspring", "{} never gets any offspring"
)
_MOST_OUTCOMES = 500


@dataclass(frozen=True)
class ResamplingCase(Case):
    """Weights and a number of offspring. An outcome is a row of offspring counts."""

    weights: Distribution
    n: int

    @cached_property
    def calls(self) -> Sequence[Call]:
        return [Call({"weights": self.weights.floats.astype(self.dtype), "n": self.n}, self)]

    @property
    def text(self) -> str:
        return f"weights = {self.weights}   n = {self.n}"

    @property
    def options(self) -> dict[str, str] | None:
        weights = self.weights.option
        return {"weights": weights, "n": str(self.n)} if weights else None

    @property
    def width(self) -> int:
        return max(len(self.weights), self.n)

    @property
    def branching(self) -> float:
        return self.n * math.log(self.weights.possible.sum())

    @cached_property
    def allowance(self) -> float:
        return self.rounding(self.n, self.width)  # a grid of n points may be a running sum too

    def one_each(self) -> ResamplingCase:
        return replace(self, n=len(self.weights))

    def malformed(self, outputs: Rows) -> tuple[str, Mask]:
        return index_faults(outputs, self.n, len(self.weights), "ancestors")

    def impossible(self, outputs: Rows) -> tuple[str, Mask]:
        return "it picks a particle of weight zero", ~self.weights.possible[outputs].all(axis=1)

    def summarise(self, outputs: Rows, call: Call) -> Rows:
        runs, size = len(outputs), len(self.weights)
        cells = outputs + size * np.arange(runs)[:, None]
        return np.bincount(cells.ravel(), minlength=runs * size).reshape(runs, size)

    @cached_property
    def means(self) -> Claims:
        alive = np.flatnonzero(self.weights.possible)
        chances = self.weights.chances
        means = [Mean(f"particle {i}", f"E[offspring[{i}]]", self.n * chances[i]) for i in alive]
        return self._offspring(means, alive)

    def _offspring(self, means: list[Mean], columns: Rows) -> Claims:
        return Claims(
            means, lambda rows: rows[:, columns], self.n, self.allowance, _OFFSPRING, self.n
        )

    def laws(self, hypothesis: Hypothesis) -> Iterable[Claims] | None:
        if self.needs_focus:
            return None
        return offspring_laws.alternatives(hypothesis, self.weights, self.n, self.allowance)

    @cached_property
    def needs_focus(self) -> bool:
        alive = int(self.weights.possible.sum())
        return len(self.weights) > FEW or math.comb(alive + self.n - 1, alive - 1) > _MOST_OUTCOMES

    def focused(self, pilot: Pilot, hypotheses: Sequence[Hypothesis], seed: int) -> Case:
        size = len(self.weights)
        if size <= FEW:
            groups = {f"particle {i}": np.arange(size) == i for i in range(size)}
        else:
            groups = self.weights.groups("particle")
            groups |= {} if (rows := pilot()) is None else self._favoured(rows)
        comparisons = offspring_laws.comparisons(hypotheses, self, np.random.default_rng(seed))
        alive = {name: g for name, g in groups.items() if self.weights.possible[g].any()}
        return _Grouped(self.weights, self.n, alive, comparisons, dtype=self.dtype)

    def _favoured(self, pilot: Rows) -> dict[str, Mask]:
        """Return the particles that got most above their due in the pilot run."""
        due = np.maximum(self.n * self.weights.floats, 1e-9)
        # Both a steady excess and its least value count: chance alone rarely repeats itself.
        excess = (pilot.mean(axis=0) + pilot.min(axis=0) - 2 * due) / np.sqrt(due + 1)
        ranks = np.argsort(np.argsort(-excess))
        few = max(2, len(due) // 100)
        return {
            f"particle {excess.argmax()}": ranks == 0,
            f"the group of {few} particles favoured most in a pilot run": ranks < few,
            "the group of particles favoured in a pilot run": pilot.mean(axis=0) > due,
            "the group of particles picked in a pilot run": pilot.any(axis=0),
        }


@dataclass(frozen=True, eq=False)
class _Grouped(ResamplingCase):
    """An outcome is the offspring of each group, then the scores of each comparison."""

    groups: dict[str, Mask]
    comparisons: dict[Hypothesis, offspring_laws.Comparison]

    @property
    def in_groups(self) -> bool:
        return len(self.weights) > FEW

    def summarise(self, outputs: Rows, call: Call) -> Rows:
        counts = super().summarise(outputs, call).astype(np.float64)
        scores = [comparison.scores(counts) for comparison in self.comparisons.values()]
        return np.hstack([counts @ np.array(list(self.groups.values())).T, *scores])

    @cached_property
    def means(self) -> Claims:
        means = [
            Mean(name, "E[its offspring]", Fraction(self.n) * self.weights.chance(group))
            for name, group in self.groups.items()
        ]
        return self._offspring(means, np.arange(len(means)))

    def laws(self, hypothesis: Hypothesis) -> Iterable[Claims] | None:
        if hypothesis not in self.comparisons or self.allowance > USEFUL_ALLOWANCE:
            return None
        start = len(self.groups) + len(offspring_laws.SPREADS) * [*self.comparisons].index(
            hypothesis
        )
        return [self.comparisons[hypothesis].claims(start, self.allowance)]

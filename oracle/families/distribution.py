"""An exact probability vector that stays cheap at 10⁵ entries, and groups of its entries."""

from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import compress
from math import gcd, lcm
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mcoracle.families.case import Mask
from mcoracle.spec import inputs

FEW = 16  # with more entries than this, samples test groups of entries
_PASTEABLE = 64


def fraction(value: Any, name: str = "a value") -> Fraction:
    """Return one of the spec's numbers as a Fraction."""
    if getattr(value, "free_symbols", None) or not getattr(value, "is_Rational", True):
        raise ValueError(f"{name} must hold rational numbers to be given to a subject: {value}")
    return Fraction(int(value.numerator), int(value.denominator))


@dataclass(frozen=True)
class Distribution:
    """Entry i has probability `masses[i] / total`."""

    masses: tuple[int, ...]

    @classmethod
    def of(cls, weights: inputs.Weights, name: str = "weights") -> Distribution:
        """Normalise anything that the spec takes as weights.

        >>> print(Distribution.of([0.5, "3/2"]))
        1/4, 3/4
        """
        chances = [fraction(value, name) for value in inputs.distribution(weights, name)]
        common = lcm(*(chance.denominator for chance in chances))
        return cls(tuple(int(chance * common) for chance in chances))

    @classmethod
    def counting(cls, masses: Iterable[int]) -> Distribution:
        """Take whole masses, unchecked."""
        masses = tuple(masses)
        common = gcd(*masses)
        return cls(masses if common == 1 else tuple(mass // common for mass in masses))

    @cached_property
    def total(self) -> int:
        """The sum of the masses."""
        return sum(self.masses)

    @cached_property
    def chances(self) -> list[Fraction]:
        """The probabilities."""
        return [Fraction(mass, self.total) for mass in self.masses]

    @cached_property
    def possible(self) -> Mask:
        """Which entries are positive."""
        return np.array(self.masses, dtype=bool)

    @cached_property
    def floats(self) -> NDArray[np.float64]:
        """The double nearest to each probability."""
        total = self.total
        return np.array([mass / total for mass in self.masses])

    def chance(self, group: Mask) -> Fraction:
        """Return the probability of a group of entries."""
        return Fraction(sum(compress(self.masses, group.tolist())), self.total)

    def groups(self, noun: str) -> dict[str, Mask]:
        """Return groups of entries that faults tend to single out, by name."""
        size = len(self)
        index, alive = np.arange(size), np.flatnonzero(self.possible)
        groups = {f"{noun} {i}": index == i for i in (alive[0], alive[-1])}
        for quarter in range(4):
            low, high = quarter * size // 4, (quarter + 1) * size // 4
            groups[f"the group of {noun}s {low} to {high - 1}"] = (low <= index) & (index < high)
        groups[f"the group of odd {noun}s"] = index % 2 == 1
        light = self.floats <= np.sort(self.floats[alive])[len(alive) // 4]
        groups[f"the lightest quarter of the {noun}s"] = light
        descending = np.sort(self.floats)[::-1]
        middle = descending[np.searchsorted(descending.cumsum(), 1 / 2)]
        groups[f"the group of the heaviest {noun}s"] = self.floats >= middle
        return groups

    @property
    def option(self) -> str | None:
        """The probabilities as the command line takes them, unless there are too many."""
        return ",".join(map(str, self.chances)) if len(self) <= _PASTEABLE else None

    def __len__(self) -> int:
        return len(self.masses)

    def __str__(self) -> str:
        if len(self) > 4 and len(set(self.masses)) == 1:
            return f"{len(self):,} times 1/{len(self)}"
        if len(self) > FEW:
            return f"{len(self):,} values, {len(self) - self.possible.sum():,} of them zero"
        return ", ".join(map(str, self.chances))


def skewed(size: int, seed: int) -> Distribution:
    """Return distinct masses in random order, one of them dominant, and zeros at both ends too."""
    rng = np.random.default_rng([size, seed])
    ranks = rng.permutation(size) + 1
    masses = ranks + 8 * ranks**2 // size
    masses[rng.random(size) < 0.2] = 0
    masses[[0, -1]] = 0
    masses[size // 3] = masses.sum() // 2 + 9 * size + 1
    return Distribution.counting(masses.tolist())


def hard_in_float32(size: int) -> list[Distribution]:
    """Return weights whose running sums in float32 end well below 1 and above it, and even ones."""
    rng = np.random.default_rng(size)
    masses = rng.integers(1, 2**20, (12, size))
    masses[::2] *= rng.random((6, size)) > 0.3
    masses[::2, [0, -1]] = 0
    ends = np.cumsum((masses / masses.sum(axis=1, keepdims=True)).astype(np.float32), axis=1)[:, -1]
    picks = [2 * ends[::2].argmin(), 2 * ends[1::2].argmin() + 1, ends.argmax()]
    chosen = [masses[pick].tolist() for pick in dict.fromkeys(picks)]
    return [Distribution.counting(row) for row in [*chosen, [1] * size]]

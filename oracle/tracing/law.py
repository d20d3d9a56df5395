"""What tracing returns, and the outcomes that it counts."""

import math
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from mcoracle.tracing.arrays import DrawnArray
from mcoracle.tracing.scalars import Drawn
from mcoracle.tracing.unknown import Unknown

type Program = Callable[[Any], Any]


class Untraceable(Exception):
    """The tracer cannot follow the program. The message says what stopped it."""


class Unreliable(Untraceable):
    """The program does what tracing does not see, so none of its traces can be believed."""


@dataclass(frozen=True)
class Law:
    """The law of a program. `probabilities`, `errors` and `unexplored` sum to exactly 1."""

    probabilities: dict[Any, Fraction]
    errors: dict[type[BaseException], Fraction]
    messages: dict[type[BaseException], str]
    unexplored: Fraction
    paths: int
    ideal: bool


_PLAIN = frozenset({int, bool, str, type(None)})


def outcome_of(result: Any) -> Hashable:
    """Return a program's result as a dictionary key.

    >>> outcome_of([np.arange(2), np.float64(0.5)])
    ((0, 1), 0.5)
    """
    kind = type(result)
    if kind in _PLAIN:
        return result  # type: ignore[no-any-return]
    if issubclass(kind, float):
        # One object stands for every NaN, since keys are compared by identity first.
        return float(result) if result == result else math.nan
    if issubclass(kind, (tuple, list)):
        if _PLAIN.issuperset(map(type, result)):
            return tuple(result)
        return tuple(map(outcome_of, result))
    if kind is Unknown:
        return hash(result)  # which refuses
    if issubclass(kind, Drawn):
        return outcome_of(result.known("returns a continuous draw, which has no finite law"))
    if issubclass(kind, (np.ndarray, np.generic, DrawnArray)):
        plain = result.tolist()
        return outcome_of(float(plain) if isinstance(plain, np.floating) else plain)
    return result  # type: ignore[no-any-return]


def alike(first: Any, second: Any) -> bool:
    """Return whether two outcomes differ by no more than the order of a sum explains."""
    if isinstance(first, tuple) and isinstance(second, tuple):
        return len(first) == len(second) and all(map(alike, first, second))
    if isinstance(first, float) and isinstance(second, float):
        return first is second or math.isclose(first, second, rel_tol=1e-12, abs_tol=1e-14)
    return bool(first == second)


class Result(NamedTuple):
    """How a run ended: with an outcome, or with an exception."""

    outcome: Any
    error: type[BaseException] | None = None
    message: str = ""

    def __str__(self) -> str:
        text = f"{self.error.__name__}: {self.message}" if self.error else repr(self.outcome)
        return text if len(text) <= 120 else f"{text[:117]}..."

    def agrees(self, other: Result) -> bool:
        same = self.outcome == other.outcome or alike(self.outcome, other.outcome)
        return same and self.error is other.error

"""One input to a subject, with everything that the spec says about the result."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from mcoracle.judge.claims import Average, Claims, Rows

type Pilot = Callable[[], Rows | None]  # makes a few runs; None if all break the contract
type Averaging = Callable[[Callable[[Rows], Rows]], Average]
type Mask = Any  # an array of booleans; numpy types a reduction as maybe a scalar

# A choice among k options compares a draw with a sum of up to k rounded terms. Rounding the input,
# normalising it, summing it and scaling the draw each move that sum by at most (k + 2) eps / 2.
# An option has two such boundaries, and a second stage (residual, a ratio) may do it all again.
_ROUNDINGS = 4 * 2 * 2 / 2
USEFUL_ALLOWANCE = 1 / 4  # of a statistic's range; more than this would excuse gross faults


class Call(NamedTuple):
    """Arguments by their canonical names, their case, and the share of its runs that use them."""

    arguments: Mapping[str, Any]
    case: Case
    chance: Fraction = Fraction(1)


class Hypothesis(NamedTuple):
    """A named scheme or method, perhaps applied after sorting by weight."""

    name: str
    order: str = ""
    candidates: int = 1
    rule: Callable[[Any], Any] | None = None  # the chance g(s) of accepting, in Douc's coupling

    def __str__(self) -> str:
        """Name it. The direction of a sort is left out: most laws are the same in reverse."""
        if self.rule:
            return f"{self.name} with the rule {self.rule}"
        if self.candidates > 1:
            return f"{self.name} with {self.candidates} candidates"
        return f"{self.name} after sorting by weight" if self.order else self.name


@dataclass(frozen=True)
class Case(ABC):
    """An input. `targets` names the fault that it was designed to expose."""

    dtype: str = field(default="float64", kw_only=True)
    targets: str = field(default="", kw_only=True, compare=False)

    @property
    @abstractmethod
    def calls(self) -> Sequence[Call]:
        """The subject's arguments, in `dtype`."""

    @property
    @abstractmethod
    def text(self) -> str:
        """The input, for a report."""

    @property
    @abstractmethod
    def options(self) -> dict[str, str] | None:
        """The keywords that give this input to a check; None if they are too long to paste."""

    @property
    @abstractmethod
    def width(self) -> int:
        """The number of particles or states, which measures the cost of one run."""

    @property
    @abstractmethod
    def branching(self) -> float:
        """The log of the number of paths of a plain subject. It orders cases by tracing cost."""

    @property
    @abstractmethod
    def allowance(self) -> float:
        """The most by which rounding in `dtype` can change the probability of any event."""

    def one_each(self) -> Case:
        """Return the case for a subject that takes no number of offspring."""
        return self

    @abstractmethod
    def malformed(self, outputs: Rows) -> tuple[str, Mask]:
        """Say which of these outputs, all of one length, break the contract, and how."""

    @abstractmethod
    def impossible(self, outputs: Rows) -> tuple[str, Mask]:
        """Say what an outcome of probability zero is, and which well-formed outputs are one."""

    @abstractmethod
    def summarise(self, outputs: Rows, call: Call) -> Rows:
        """Reduce well-formed outputs to what the claims need."""

    @property
    @abstractmethod
    def means(self) -> Claims:
        """What unbiasedness requires."""

    @property
    def reach(self) -> Claims:
        """Statistics that must sometimes be positive, with lower bounds on their means."""
        return self.means

    def laws(self, hypothesis: Hypothesis) -> Iterable[Claims] | None:
        """Return the laws, any of which satisfies the hypothesis; None if this case cannot tell."""
        return None

    @property
    def needs_focus(self) -> bool:
        """Whether samples must be judged by other statistics than a traced law is."""
        return False

    @property
    def in_groups(self) -> bool:
        """Whether `means` speaks of groups of particles or states, and not of each one."""
        return False

    def focused(self, pilot: Pilot, hypotheses: Sequence[Hypothesis], seed: int) -> Case:
        """Return this case with a few statistics, which a pilot run may help to choose."""
        return self

    def doubts(self, average: Averaging) -> dict[str, str]:
        """Return, by check, what looks wrong in the outcomes though no claim may settle it."""
        return {}

    def require_representable(self) -> None:  # noqa: B027
        """Raise ValueError if the input that a subject would get in `dtype` is another one."""

    def shortened(self, pilot: Callable[[Case], Rows | None]) -> Sequence[Case]:
        """Return parts of this input that resolve more, if pilot runs show that it takes them."""
        return []

    def rounding(self, choices: int, options: int) -> float:
        """Return the allowance for a run of so many choices, each among so many options."""
        return _ROUNDINGS * choices * (options + 2) * float(np.finfo(self.dtype).eps)


def index_faults(outputs: Rows, length: int, size: int, noun: str) -> tuple[str, Mask]:
    """Say which outputs are not `length` integers from 0 to `size` - 1, and how."""
    if outputs.shape[1] != length:
        return f"it returns {outputs.shape[1]} {noun}, not {length}", np.ones(len(outputs), bool)
    outside = (outputs < 0) | (outputs >= size)
    example = outputs[outside][0] if outside.any() else size
    return f"it returns the index {example}, outside 0 to {size - 1}", outside.any(axis=1)

"""What is known about a subject on one input, whatever the kind of evidence."""

from collections.abc import Callable, Iterable
from typing import NamedTuple, Protocol

from mcoracle.families.case import Case
from mcoracle.judge.claims import Average, BreachKind, Claims, Rows
from mcoracle.report import EvidenceKind, Finding

NO_BREACH = {
    "contract": "a result of the right length and range, with the inputs unchanged",
    "support": "only outcomes of positive probability",
}


class Breached(NamedTuple):
    """A breach that occurs. It is a `fault` if it is likelier than rounding explains."""

    finding: Finding
    fault: bool


class Trial(Protocol):
    """Evidence on one case. A violation is never reported unless the evidence settles it."""

    @property
    def case(self) -> Case: ...

    @property
    def evidence(self) -> EvidenceKind: ...

    def wrong_mean(self, claims: Claims) -> Finding | None:
        """Return the clearest statistic whose mean is not the required one."""

    def missed(self, claims: Claims) -> Finding | None:
        """Return a statistic that is always zero, though its mean must be at least `required`."""

    def breach(self, kind: BreachKind) -> Breached | None:
        """Return the likeliest breach of this kind."""

    def passes_ceiling(self, claims: Claims) -> bool:
        """Return whether a statistic passes its ceiling, more often than rounding explains."""

    def average(self, value: Callable[[Rows], Rows]) -> Average:
        """Return the mean of one value for each outcome. It can raise a doubt, never a fault."""

    def shortfall(self, claims: Claims) -> float:
        """Return the most by which a mean can be too low, in the claims' unit, given no ceiling."""

    def resolution(self, claims: Claims) -> float:
        """Return the bias that `wrong_mean` would catch; inf if it is blind on one side."""


def refutation(trial: Trial, alternatives: Iterable[Claims]) -> Finding | None:
    """Return what is wrong with the first alternative, if every one of them is wrong."""
    first = None
    for claims in alternatives:
        finding = trial.wrong_mean(claims)
        if finding is None:
            return None
        first = first or finding
    return first

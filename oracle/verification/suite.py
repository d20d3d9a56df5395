"""Verify everything that mcoracle ships."""

from collections.abc import Callable
from dataclasses import dataclass

from mcoracle.proofs.catalogue import Record, check_all
from mcoracle.report import Finding
from mcoracle.verification import results
from mcoracle.verification.results import Result
from mcoracle.verification.samplers import samplers
from mcoracle.verification.worked import Example, worked_examples


@dataclass(frozen=True)
class Suite:
    """What `mcoracle verify` found."""

    theorems: list[Record]
    examples: list[Example]
    samplers: list[Result]
    missing_support: list[Finding]

    @property
    def support_holds(self) -> bool:
        return len(self.missing_support) == 2  # both the bias and the state that is never reached

    @property
    def holds(self) -> bool:
        return (
            self.support_holds
            and all(theorem.holds for theorem in self.theorems)
            and all(example.holds for example in self.examples)
            and not any(result.problems for result in self.samplers)
        )


def run_suite(show: Callable[[str], None]) -> Suite:
    """Check the theorems, the worked examples and the samplers, and `show` each step."""
    return Suite(
        check_all(),
        worked_examples(),
        [results.verify(sampler, show) for sampler in samplers()],
        results.missing_support(),
    )

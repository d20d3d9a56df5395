"""Every theorem and refutation, checked and written out."""

from dataclasses import dataclass

from mcoracle.proofs import paper
from mcoracle.proofs.checking import Result, derivation, hold_against_spec
from mcoracle.proofs.core.terms import ProofError
from mcoracle.proofs.interrupts import interrupt_after
from mcoracle.proofs.printing import Printer
from mcoracle.proofs.refutations import REFUTATIONS, Refutation
from mcoracle.proofs.theorems import (
    acceptance,
    candidates,
    douc,
    filtering,
    other_couplings,
    resampling,
)

THEOREMS = (
    *douc.RESULTS,
    *other_couplings.RESULTS,
    acceptance.A9,
    candidates.RESULT,
    *resampling.RESULTS,
    filtering.C1,
)
ENTRIES: dict[str, Result | Refutation] = {
    **{result.name: result for result in THEOREMS},
    **{refutation.name: refutation for refutation in REFUTATIONS},
}


@dataclass(frozen=True)
class Line:
    """One checked line of a proof."""

    formula: str
    reason: str


@dataclass(frozen=True)
class Record:
    """The outcome of one check. A refutation `holds` if its witness does refute."""

    name: str
    statement: str
    scope: str
    holds: bool
    hypotheses: tuple[str, ...] = ()
    definitions: tuple[str, ...] = ()
    steps: tuple[Line, ...] = ()
    conclusions: tuple[str, ...] = ()
    problem: str | None = None

    def latex(self) -> str:
        """Return the statement and its proof, for a paper."""
        return paper.proof(self)


def check(name: str) -> Record:
    """Check the theorem or refutation called `name`.

    >>> check("A1").conclusions
    ('for all x: D(x) ≤ o(x)', 'C ≤ O')
    """
    if name not in ENTRIES:
        raise ValueError(f"unknown theorem {name!r}: choose from {', '.join(ENTRIES)}")
    entry = ENTRIES[name]
    return _theorem(entry) if isinstance(entry, Result) else _refutation(entry)


def check_all() -> list[Record]:
    """Check every theorem and refutation."""
    return [check(name) for name in ENTRIES]


@interrupt_after()
def _theorem(result: Result) -> Record:
    try:
        derived = derivation(result)
        hold_against_spec(result)
    except ProofError as error:
        return Record(result.name, result.statement, result.scope, False, problem=str(error))
    printer = Printer(result.setting.definitions)
    steps = tuple(Line(printer.show(step.conclusion), why) for step, why in derived.lines)
    conclusions = tuple(printer.show(theorem.step.conclusion) for theorem in derived.theorems)
    hypotheses = tuple(map(printer.show, result.setting.hypotheses))
    return Record(
        result.name,
        result.statement,
        result.scope,
        True,
        hypotheses,
        tuple(printer.glossary()),
        steps,
        conclusions,
    )


def _refutation(refutation: Refutation) -> Record:
    values = refutation.compute()
    larger, smaller = values.values()
    holds = bool(larger > smaller)
    return Record(
        refutation.name,
        f"It is false that {refutation.statement}",
        "an exact witness",
        holds,
        hypotheses=(refutation.witness,),
        steps=tuple(Line(f"{name} = {value}", "by the spec") for name, value in values.items()),
        conclusions=(" > ".join(values),) if holds else (),
        problem=None if holds else "the witness does not refute it",
    )

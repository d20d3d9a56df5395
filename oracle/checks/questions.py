"""The four questions that are put to the evidence on every input."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from mcoracle.families.case import USEFUL_ALLOWANCE, Hypothesis
from mcoracle.judge.claims import BreachKind
from mcoracle.judge.trial import Trial, refutation
from mcoracle.report import Finding

BREACH_KINDS: tuple[BreachKind, ...] = ("contract", "support")
_SMALL_SHORTFALL = 0.05


class Located(NamedTuple):
    """A finding, and the trial in which it was made."""

    finding: Finding
    trial: Trial


def faults(trial: Trial) -> dict[str, Finding]:
    """Return what fails `contract`, `unbiased` and `support` on one input."""
    found = {
        "unbiased": trial.wrong_mean(trial.case.means),
        "support": trial.missed(trial.case.reach),
    }
    for kind in BREACH_KINDS:  # last, because the questions above may have drawn more samples
        if (breach := trial.breach(kind)) and breach.fault:
            found[kind] = breach.finding
    return {check: finding for check, finding in found.items() if finding}


def is_blind(trial: Trial) -> bool:
    """Return whether a mean could be grossly wrong, and not show."""
    claims = trial.case.means
    if not claims.means:
        return False
    if claims.allowance > USEFUL_ALLOWANCE * claims.unit:
        return True
    return trial.resolution(claims) >= 1 and trial.shortfall(claims) > _SMALL_SHORTFALL


def hazards(trial: Trial) -> list[Located]:
    """Return the breaches that occur, but no more often than rounding explains."""
    breaches = map(trial.breach, BREACH_KINDS)
    return [Located(breach.finding, trial) for breach in breaches if breach and not breach.fault]


def against(hypothesis: Hypothesis, trials: Iterable[Trial]) -> Located | None:
    """Return the first evidence that the subject does not have this law."""
    for trial in trials:
        if finding := refutation(trial, trial.case.laws(hypothesis) or ()):
            claim = f"its law is not that of {hypothesis}: {finding.claim}"
            return Located(replace(finding, claim=claim), trial)
    return None


def standing(hypotheses: Sequence[Hypothesis], trials: Sequence[Trial]) -> Hypothesis | None:
    """Return the first hypothesis that some trial tests and none refutes."""
    for hypothesis in hypotheses:
        tested = any(trial.case.laws(hypothesis) is not None for trial in trials)
        if tested and not against(hypothesis, trials):
            return hypothesis
    return None

"""Say what a pass on small inputs covers, and no more."""

import math
import re
from itertools import islice
from statistics import median_low

from mcoracle.checks.survey import Survey
from mcoracle.families.case import Hypothesis
from mcoracle.judge.betting import POWER
from mcoracle.judge.exact import ExactTrial
from mcoracle.judge.figures import counted
from mcoracle.judge.sampled import SampledTrial
from mcoracle.judge.trial import Trial


def _clause(sentence: str) -> str:
    """Return it without its full stop, and without its capital unless that starts a name."""
    return re.sub(r"^[A-Z](?=[a-z ])", lambda first: first[0].lower(), sentence).removesuffix(".")


def _traced(trials: list[ExactTrial], unit: str) -> str:
    paths = counted(sum(trial.paths for trial in trials), "path")
    text = f"{counted(len(trials), 'input')} traced ({paths})"
    limits = [trial.resolution(trial.case.means) for trial in trials]
    if finite := [limit for limit in limits if limit < math.inf]:
        text += f", with no bias above {max(finite):.0e} {unit}"
        if (typical := median_low(finite)) < max(finite) / 100:
            text += f", and none above {typical:.0e} on {sum(x <= typical for x in finite)} of them"
    if loose := len(limits) - len(finite):
        text += f"; on {loose} of them rounding could hide a mean that is too low"
    if any(trial.ideal for trial in trials):
        text += "; exponential and discrete draws are taken at their ideal law"
    if unexplored := max(trial.unexplored for trial in trials):
        text += f"; a mass of at most {float(unexplored):.0e} is unexplored"
    return text


def _sampled(trials: list[SampledTrial], unit: str) -> str:
    calls = counted(sum(trial.draws for trial in trials), "call")
    text = f"{counted(len(trials), 'input')} sampled ({calls})"
    limits = [trial.resolution(trial.case.means) for trial in trials if trial.case.means.means]
    useful = [limit for limit in limits if limit < 1]
    if not useful:
        text += ", which shows no mean that is too high"
        if (gap := max(trial.shortfall(trial.case.means) for trial in trials)) < math.inf:
            return f"{text}, and rules out with confidence {POWER} one too low by {gap:g} {unit}"
        return f"{text}, but cannot rule out one that is too low"
    typical = median_low(useful)
    text += f"; a bias of {typical:.2g} {unit}"
    text += " (or rather a group's)" * any(trial.case.in_groups for trial in trials)
    text += f" is caught with probability {POWER}"
    text += f" on {sum(limit <= typical for limit in limits)} of them" * (len(limits) > 1)
    text += f", and of {max(limits):.2g} on all" * (typical < max(limits) < 1)
    text += trials[0].case.means.wording.proviso
    if loose := len(limits) - len(useful):
        text += f"; on {loose} of them a mean that is too low may not show"
    return text


def resolution(survey: Survey, trials: list[Trial]) -> str:
    """Say what bias the evidence rules out."""
    unit = survey.run.family.bias_unit
    exact = [trial for trial in trials if isinstance(trial, ExactTrial)]
    sampled = [trial for trial in trials if isinstance(trial, SampledTrial)]
    parts = [_traced(exact, unit)] if exact else []
    if sampled:
        parts.append(_sampled(sampled, unit))
        parts += ["its estimate can pass the assumed bound"] * survey.unbounded
        parts.append(f"not traced because {_clause(str(survey.obstacle))}")
    elif survey.partial:
        most = max(trial.unexplored for trial in survey.partial)
        parts.append(
            f"`large` samples {counted(len(survey.partial), 'more input')}, on which tracing left"
            f" a mass of up to {float(most):.2g} unexplored"
        )
    if survey.shortened:
        parts.append("all inputs but one are the start of your model, with few particles")
    return "; ".join(parts)


def reach(trials: list[Trial], exact: bool) -> str:
    """Say which misses the evidence rules out."""
    trials = [trial for trial in trials if trial.case.reach.means]
    blind = sum(trial.resolution(trial.case.reach) == math.inf for trial in trials)
    text = "nothing impossible is produced" if exact else "nothing impossible was seen"
    if blind and blind == len(trials):
        return f"{text}; a missed outcome would not show"
    text += ", and nothing possible missed" if exact else ", and nothing likely missed"
    return text + f"; on {counted(blind, 'input')} a missed outcome would not show" * bool(blind)


def as_tested(law: Hypothesis, trials: list[Trial]) -> str:
    """Name a law, with the part of it that was tested if no input tested all of it."""
    part = ""
    for trial in trials:
        for claims in islice(trial.case.laws(law) or (), 1):
            if not (part := claims.part):
                return str(law)
    return f"{law} (only {part} compared)"

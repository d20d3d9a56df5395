"""The verdicts of `contract`, `unbiased`, `support` and `law`, from a survey of small inputs."""

import math
from itertools import islice
from statistics import median_low

from mcoracle.checks.questions import Located, against, standing
from mcoracle.checks.survey import UNBOUNDED, Survey
from mcoracle.families.case import Hypothesis
from mcoracle.judge.betting import POWER
from mcoracle.judge.exact import ExactTrial
from mcoracle.judge.figures import counted
from mcoracle.judge.sampled import SampledTrial
from mcoracle.judge.trial import Trial
from mcoracle.report import Check, EvidenceKind

_MOST_ROUNDING = 1 / 4  # in float32, the allowance on a very wide input excuses any bias


def _simplicity(trial: Trial) -> tuple[bool, int, float, int]:
    case = trial.case
    return trial.evidence != "exact", case.width, case.branching, len(case.text)


def _evidence(survey: Survey) -> EvidenceKind:
    exact = all(trial.evidence == "exact" for trial in survey.trials)
    return "exact" if exact else "statistical"


def _failed(survey: Survey, name: str, found: Located) -> Check:
    finding = survey.run.replayable(found.finding, found.trial.case)
    return Check(name, "fail", found.trial.evidence, finding.claim, (finding,))


def _unbroken(survey: Survey) -> list[Trial]:
    """Return the trials in which the subject kept its contract, simplest first."""
    broken = [found.trial for found in survey.faults.get("contract", [])]
    return sorted((trial for trial in survey.trials if trial not in broken), key=_simplicity)


def _verdict(survey: Survey, name: str, summary: str) -> Check:
    if found := survey.faults.get(name):
        return _failed(survey, name, min(found, key=lambda found: _simplicity(found.trial)))
    if broken := len(survey.trials) - len(_unbroken(survey)):
        if 2 * broken > len(survey.trials):
            return Check(name, "inconclusive", None, "it breaks its contract on most inputs")
        summary += f"; not judged on {counted(broken, 'input')} where the contract breaks"
    return Check(name, "pass", _evidence(survey), summary)


def _clause(sentence: str) -> str:
    lowered = (
        sentence[:1].lower() if sentence[1:2].islower() or sentence[1:2] == " " else sentence[:1]
    )
    return lowered + sentence[1:].removesuffix(".")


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
        return f"{text}, which rules out only a mean that is far too high"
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


def _resolution(survey: Survey) -> str:
    """Say what bias the evidence rules out."""
    trials, unit = _unbroken(survey), survey.run.family.bias_unit
    exact = [trial for trial in trials if isinstance(trial, ExactTrial)]
    sampled = [trial for trial in trials if isinstance(trial, SampledTrial)]
    parts = [_traced(exact, unit)] if exact else []
    parts += [_sampled(sampled, unit)] if sampled else []
    if sampled:
        parts += [UNBOUNDED] * survey.unbounded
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


def _is_blind(trial: Trial) -> bool:
    """Return whether a mean could be wrong by all of itself, and not show."""
    claims = trial.case.means
    coarse = claims.allowance > _MOST_ROUNDING * claims.unit
    return bool(claims.means) and (coarse or trial.resolution(claims) >= 1)


def _unbiased(survey: Survey) -> Check:
    check = _verdict(survey, "unbiased", _resolution(survey))
    # To pass the bound is no fault, and no other input would mend it.
    if check.verdict == "pass" and not survey.unbounded and all(map(_is_blind, _unbroken(survey))):
        why = "no bias was seen, but even a gross one could hide; try a smaller input or more draws"
        return Check("unbiased", "inconclusive", None, why)
    return check


def _reach(survey: Survey) -> str:
    """Say which misses the evidence rules out."""
    trials = [trial for trial in _unbroken(survey) if trial.case.reach.means]
    blind = sum(trial.resolution(trial.case.reach) == math.inf for trial in trials)
    exact = _evidence(survey) == "exact"
    text = "nothing impossible is produced" if exact else "nothing impossible was seen"
    if blind and blind == len(trials):
        return f"{text}; a missed outcome would not show"
    text += ", and nothing possible missed" if exact else ", and nothing likely missed"
    return text + f"; on {counted(blind, 'input')} a missed outcome would not show" * bool(blind)


def _as_tested(law: Hypothesis, trials: list[Trial]) -> str:
    """Name a law, with the part of it that was tested if no input tested all of it."""
    part = ""
    for trial in trials:
        for claims in islice(trial.case.laws(law) or (), 1):
            if not (part := claims.part):
                return str(law)
    return f"{law} (only {part} compared)"


def _law(survey: Survey) -> Check:
    run, trials = survey.run, _unbroken(survey)
    if not run.family.laws:
        return Check("law", "skipped", None, f"a {run.family.name} claims no named law")
    if not run.claimed:
        matches = filter(None, (standing(ways, trials) for ways in run.family.laws.values()))
        names = ", ".join(_as_tested(law, trials) for law in matches)
        names = names or f"no {run.family.claim_option} that we know"
        laws = [way for ways in run.family.laws.values() for way in ways]
        if all(trial.case.laws(law) is None for trial in trials for law in laws):
            return _verdict(
                survey, "law", "none was claimed, and this input is too large to name one"
            )
        return _verdict(survey, "law", f"none was claimed; it matches {names}")
    if holding := standing(run.claimed, trials):
        name = _as_tested(holding, trials)
        whole = _evidence(survey) == "exact" and name == str(holding)
        return _verdict(survey, "law", f"it {'has' if whole else 'fits'} the law of {name}")
    if found := against(run.claimed[0], trials):
        return _failed(survey, "law", found)
    return Check("law", "inconclusive", None, f"no input could test the law of {run.claimed[0]}")


def small_checks(survey: Survey) -> list[Check]:
    """Return the four checks."""
    inputs = counted(len(survey.trials), "input")
    return [
        _verdict(survey, "contract", f"it keeps its contract on {inputs}"),
        _unbiased(survey),
        _verdict(survey, "support", _reach(survey)),
        _law(survey),
    ]

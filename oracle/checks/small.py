"""The verdicts of `contract`, `unbiased`, `support` and `law`, from a survey of small inputs."""

from dataclasses import replace

from mcoracle.checks import summaries
from mcoracle.checks.questions import Located, against, is_blind, standing
from mcoracle.checks.survey import Survey
from mcoracle.judge.figures import counted
from mcoracle.judge.trial import Trial
from mcoracle.report import Check, EvidenceKind


def _simplicity(trial: Trial) -> tuple[bool, int, float, int]:
    case = trial.case
    return trial.evidence != "exact", case.width, case.branching, len(case.text)


def _evidence(survey: Survey) -> EvidenceKind:
    exact = all(trial.evidence == "exact" for trial in survey.trials)
    return "exact" if exact else "statistical"


def _failed(survey: Survey, name: str, found: Located) -> Check:
    survey.run.confirm(found.trial)
    finding = survey.run.replayable(found.finding, found.trial.case)
    return Check(name, "fail", found.trial.evidence, finding.claim, (finding,))


def _unbroken(survey: Survey) -> list[Trial]:
    """Return the trials in which the subject kept its contract, simplest first."""
    broken = [found.trial for found in survey.faults.get("contract", [])]
    return sorted((trial for trial in survey.trials if trial not in broken), key=_simplicity)


def _doubt(survey: Survey, name: str) -> str:
    """Return what looks wrong for this check on most inputs, not counting shortened ones."""
    trials = [trial for trial in _unbroken(survey) if not _is_shortened(survey, trial)]
    doubts = [text for trial in trials if (text := trial.case.doubts(trial.average).get(name))]
    return doubts[0] if 2 * len(doubts) > len(trials) else ""


def _is_shortened(survey: Survey, trial: Trial) -> bool:
    return any(trial.case.text == case.text for case in survey.shortened)


def _excuse(survey: Survey, name: str, found: Located) -> str:
    """Return why a right subject could give this finding, if it could."""
    if found.finding.assumed and survey.unbounded:
        return "that assumes a bound which its estimate was seen to pass"
    if _is_shortened(survey, found.trial) and not _doubt(survey, name):
        return "only on the start of your model, which it may not be meant for"
    return ""


def _verdict(survey: Survey, name: str, summary: str) -> Check:
    if faults := survey.faults.get(name):
        found = min(faults, key=lambda f: (_excuse(survey, name, f), _simplicity(f.trial)))
        check = _failed(survey, name, found)
        if excuse := _excuse(survey, name, found):
            return replace(check, verdict="inconclusive", summary=f"{check.summary}, but {excuse}")
        return check
    if broken := len(survey.trials) - len(_unbroken(survey)):
        if 2 * broken > len(survey.trials):
            return Check(name, "inconclusive", None, "it breaks its contract on most inputs")
        summary += f"; not judged on {counted(broken, 'input')} where the contract breaks"
    if doubt := _doubt(survey, name):
        return Check(name, "inconclusive", None, doubt)
    return Check(name, "pass", _evidence(survey), summary)


def _unbiased(survey: Survey) -> Check:
    check = _verdict(survey, "unbiased", summaries.resolution(survey, _unbroken(survey)))
    # To pass the bound is no fault, and no other input would mend it.
    if check.verdict == "pass" and not survey.unbounded and all(map(is_blind, _unbroken(survey))):
        why = "a gross bias could hide; try a smaller input, more particles or more draws"
        return Check("unbiased", "inconclusive", None, why)
    return check


def _law(survey: Survey) -> Check:
    run, trials = survey.run, _unbroken(survey)
    if not run.family.laws:
        return Check("law", "skipped", None, f"a {run.family.name} claims no named law")
    if not run.claimed:
        matches = filter(None, (standing(ways, trials) for ways in run.family.laws.values()))
        names = ", ".join(summaries.as_tested(law, trials) for law in matches)
        names = names or f"no {run.family.claim_option} that we know"
        laws = [way for ways in run.family.laws.values() for way in ways]
        if all(trial.case.laws(law) is None for trial in trials for law in laws):
            return _verdict(
                survey, "law", "none was claimed, and this input is too large to name one"
            )
        return _verdict(survey, "law", f"none was claimed; it matches {names}")
    if holding := standing(run.claimed, trials):
        name = summaries.as_tested(holding, trials)
        whole = _evidence(survey) == "exact" and name == str(holding)
        return _verdict(survey, "law", f"it {'has' if whole else 'fits'} the law of {name}")
    if found := against(run.claimed[0], trials):
        return _failed(survey, "law", found)
    why = f"no input could test the law of {run.claimed[0]}; try another input, or none"
    return Check("law", "inconclusive", None, why)


def small_checks(survey: Survey) -> list[Check]:
    """Return the four checks."""
    if survey.partial or any(trial.evidence == "exact" for trial in survey.trials):
        survey.run.probe()
    inputs = counted(len(survey.trials), "input")
    reach = summaries.reach(_unbroken(survey), _evidence(survey) == "exact")
    return [
        _verdict(survey, "contract", f"it keeps its contract on {inputs}"),
        _unbiased(survey),
        _verdict(survey, "support", reach),
        _law(survey),
    ]

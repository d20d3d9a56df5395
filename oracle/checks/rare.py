"""The checks that are at worst a hazard: `extreme-draws`, `float32` and `reproducible`."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from mcoracle.checks.questions import Located, hazards
from mcoracle.checks.run import Run
from mcoracle.checks.survey import Survey
from mcoracle.families.case import Call, Case
from mcoracle.families.outputs import BrokenContract
from mcoracle.judge.claims import Breach
from mcoracle.judge.exact import ExactTrial
from mcoracle.judge.figures import counted
from mcoracle.judge.outcomes import classify
from mcoracle.judge.trial import NO_BREACH
from mcoracle.report import Check, EvidenceKind, Finding
from mcoracle.subjects.binding import errors_on
from mcoracle.subjects.subject import Result, Results, same_result
from mcoracle.tracing.endless import StillDrawing, Stuck

_SCRIPTS = 12
_SCRIPTS_WHEN_LARGE = 6
_SMALL = 64
_FLOAT32_ENTRIES_PER_DRAW = 50
_FLOAT32_SECONDS = 1  # on each input, for a slow subject
_REPEATS = 32


def _direct(breach: Breach, case: Case, observed: str, evidence: str) -> Finding:
    return Finding(breach.text, case.text, observed, NO_BREACH[breach.kind], f"direct: {evidence}")


def _new_breaches(survey: Survey, call: Call, results: Results) -> list[Breach]:
    """Return the breaches, but for kinds that fail on ordinary input and so are not rare."""
    found = classify(call.case, call, results).breaches
    return [breach for _, breach in found if not survey.faults.get(breach.kind)]


def _scripted_runs(run: Run, case: Case, limit: int) -> list[tuple[str, Result]]:
    """Return the runs, without one whose loop may be kept from its end by luck alone."""
    run.progress(f"scripting draws for {case.text}")

    def loops(runs: Iterable[tuple[str, Result]]) -> bool:
        return any(isinstance(result, StillDrawing) for _, result in runs)

    runs = list(run.subject.scripted(case.calls[-1], limit))
    if not loops(runs):
        return runs
    wider = replace(case, dtype="float64")
    is_slow = case == wider or loops(run.subject.scripted(wider.calls[-1], limit))
    return runs[:-1] if is_slow else runs


def _scripted_findings(
    survey: Survey, case: Case, runs: list[tuple[str, Result]]
) -> Iterator[Finding]:
    for draws, result in runs:
        if isinstance(result, Stuck | StillDrawing):
            result = BrokenContract(str(result))
        for breach in _new_breaches(survey, case.calls[-1], [result]):
            evidence = "one scripted run, which does not tell how often it happens"
            yield _direct(breach, case, f"this happens when {draws}", evidence)


def _hazard(name: str, evidence: EvidenceKind, findings: Sequence[Finding]) -> Check:
    return Check(name, "hazard", evidence, findings[0].claim, tuple(findings))


def _nothing(survey: Survey) -> str:
    further = "further " * any(map(survey.faults.get, NO_BREACH))
    return f"no {further}crash or impossible outcome"


def _belongs_to_float32(found: Located) -> bool:
    return found.trial.case.dtype == "float32" and found.trial.case.width > _SMALL


def extreme_draws(survey: Survey, seen_when_large: Iterable[Located]) -> Check:
    """Report crashes and impossible outcomes that are no likelier than rounding explains."""
    run, name = survey.run, "extreme-draws"
    seen = [found for trial in survey.trials for found in hazards(trial)]
    seen += [found for found in seen_when_large if not _belongs_to_float32(found)]
    seen.sort(key=lambda found: (found.trial.evidence != "exact", found.trial.case.width))
    # One finding of each kind, a crash before an impossible outcome.
    kinds = {found.finding.required: found for found in reversed(seen)}
    if shown := [kinds[required] for required in NO_BREACH.values() if required in kinds]:
        findings = [run.replayable(found.finding, found.trial.case) for found in shown]
        exact = any(found.trial.evidence == "exact" for found in shown)
        return _hazard(name, "exact" if exact else "direct", findings)
    if run.subject.opaque:
        return Check(name, "skipped", None, f"its draws cannot be scripted: {run.subject.opaque}")
    # A complete trace on the grid of uniforms has already met every extreme draw.
    traced = (trial for trial in survey.trials if isinstance(trial, ExactTrial))
    settled = {trial.case.text for trial in traced if not (trial.ideal or trial.unexplored)}
    cases = [trial.case for trial in survey.trials] + survey.beyond
    cases = [case for case in cases if case.text not in settled]
    scripted = 0
    for case in cases:
        runs = _scripted_runs(run, case, _SCRIPTS)
        scripted += bool(runs)
        for finding in _scripted_findings(survey, case, runs):
            return _hazard(name, "direct", [run.replayable(finding, case)])
    if not (settled or scripted):
        return Check(name, "skipped", None, "it does not run on scripted generators")
    tried = {"any draw": len(settled), "scripted draws": scripted}
    where = ", or ".join(f"at {draws} on {counted(k, 'input')}" for draws, k in tried.items() if k)
    if survey.obstacle:
        where += "; scripts would not reach a generator seeded inside it"
    return Check(name, "pass", "direct" if scripted else "exact", f"{_nothing(survey)} {where}")


def float32(
    survey: Survey, size: int, seconds_per_call: float, seen_when_large: Iterable[Located]
) -> Check:
    """Look for crashes and impossible outcomes with single-precision inputs of this size."""
    name, run, subject = "float32", survey.run, survey.run.subject
    for found in filter(_belongs_to_float32, seen_when_large):
        return _hazard(name, "direct", [run.replayable(found.finding, None)])
    if run.dtype != "float32" and subject.no_float32:
        return Check(name, "skipped", None, subject.no_float32)
    # Halves are exact in float32, so only the type itself can be refused here.
    if all(errors_on(subject, replace(run.family.even(2), dtype="float32"))):
        return Check(name, "skipped", None, "it raises on the simplest float32 input")
    cases = [replace(case, dtype="float32") for case in run.family.hard_in_float32(size)]
    draws = min(run.draws, run.draws * _FLOAT32_ENTRIES_PER_DRAW // size) // 2
    draws = max(1, min(draws, int(_FLOAT32_SECONDS / (seconds_per_call or 1e-9))))
    for case in cases:
        for finding in _in_float32(survey, case, draws):
            finding = replace(finding, input=f"{finding.input}   in float32")
            return _hazard(name, "direct", [run.replayable(finding, None)])
    inputs = f"{counted(len(cases), 'input')} of size {size:,}"
    return Check(name, "pass", "direct", f"{_nothing(survey)} on {inputs}")


def _in_float32(survey: Survey, case: Case, draws: int) -> Iterator[Finding]:
    run = survey.run
    # Scripted runs come first: they check bounds, where compiled code would read past the end.
    if not run.subject.opaque:
        yield from _scripted_findings(survey, case, _scripted_runs(run, case, _SCRIPTS_WHEN_LARGE))
    run.progress(f"sampling {case.text} in float32")
    call = case.calls[0]
    breaches = _new_breaches(survey, call, run.subject.sample(call, draws, run.seed))
    if breaches:
        observed = f"this happened in {len(breaches):,} of {counted(draws, 'call')}"
        yield _direct(breaches[0], case, observed, "seen in ordinary runs")


def reproducible(run: Run, cases: Sequence[Case]) -> Check:
    """Run each case twice from one seed, with every other source of randomness changed."""
    name = "reproducible"
    if not run.subject.takes_generator:
        return Check(name, "skipped", None, "it takes no generator")
    for case in cases:
        repeats = max(2, _REPEATS * min(case.width, _SMALL // 8) // case.width)
        first, second = (run.subject.sample(case.calls[0], repeats, run.seed, k) for k in (0, 1))
        if differing := repeats - sum(map(same_result, first, second)):
            finding = Finding(
                "it draws from something other than its generator",
                case.text,
                f"{differing} of {repeats} results changed when the same seed was used again",
                "the same results",
                "direct: two runs from one seed",
            )
            return _hazard(name, "direct", [run.replayable(finding, case)])
    return Check(
        name, "pass", "direct", f"one seed gives one result on {counted(len(cases), 'input')}"
    )

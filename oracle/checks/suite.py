"""Run every check on a subject, in order."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from mcoracle.checks import rare
from mcoracle.checks.large import SIZES, Large
from mcoracle.checks.questions import is_blind, standing
from mcoracle.checks.replay import Replay
from mcoracle.checks.run import Run
from mcoracle.checks.small import small_checks
from mcoracle.checks.survey import Survey, surveyed
from mcoracle.families.case import Case, Hypothesis
from mcoracle.families.family import Family
from mcoracle.report import CHECKS, Check, Report
from mcoracle.subjects.binding import Binding, subject_of
from mcoracle.subjects.reading import Function, Reading
from mcoracle.subjects.subject import Subject
from mcoracle.tracing.surroundings import unwarned
lazy from mcoracle.checks.search import search


def _quiet(step: object) -> None:
    """Show no progress."""


@dataclass(frozen=True)
class Request:
    """What to check. With `case`, that input alone; None elsewhere means the subject's default."""

    family: Family
    claimed: Sequence[Hypothesis] = ()
    case: Case | None = None
    dtype: str | None = None
    draws: int | None = None
    seed: int = 0
    settings: dict[str, str] = field(default_factory=dict)  # as the user gave them, for a replay
    progress: Callable[[str], None] = _quiet
    # For a caller that outlives the subject: see mcoracle.isolation.
    make_subject: Callable[[Reading], Subject] = subject_of
    finished: Callable[[Check], None] = _quiet  # gets each check as it ends, in the report's order
    settled: Mapping[str, Check] = field(default_factory=dict)  # these stand as they are


def start(
    request: Request, subject: Subject, name: str = "", words: Sequence[str] | None = None
) -> Run:
    return Run(
        request.family,
        subject,
        Replay(request.family.name, name, words, request.settings),
        request.claimed,
        request.dtype or subject.dtype,
        request.draws or subject.draws,
        request.seed,
        request.progress,
    )


def _on_one_input(survey: Survey, case: Case, settled: Mapping[str, Check]) -> Iterator[Check]:
    run = survey.run
    if not run.subject.takes_n and case != case.one_each():
        raise ValueError("this subject gives one offspring per weight: leave out n")
    case = run.fitted(case)
    case.require_representable()
    survey.examine([case])
    own = survey.trials[0]
    if run.claimed and case.needs_focus and own.evidence == "exact":
        survey.record(run.sampled(case, run.effort(case), run.claimed))
        survey.obstacle = "its law has too many outcomes to list"
    if not survey.faults and (is_blind(own) or case.doubts(own.average)):
        survey.shortened = case.shortened(run.pilot)
        survey.examine(survey.shortened)
    yield from small_checks(survey)
    yield Check("large", "skipped", None, "one input was given")
    yield settled.get("extreme-draws") or rare.extreme_draws(survey, [])
    yield Check("float32", "skipped", None, "one input was given")
    yield rare.reproducible(run, [case])


def _on_all_inputs(survey: Survey, settled: Mapping[str, Check]) -> Iterator[Check]:
    run = survey.run
    survey.examine(run.family.designed())
    designed = [trial.case for trial in survey.trials] + survey.beyond
    search(survey)
    yield from small_checks(survey)
    large = Large(survey)
    yield settled.get("large") or large.check()
    yield settled.get("extreme-draws") or rare.extreme_draws(survey, large.hazards)
    yield settled.get("float32") or rare.float32(
        survey, large.largest or SIZES[0], large.seconds_per_call, large.hazards
    )
    yield settled.get("reproducible") or rare.reproducible(run, designed)


def _resumed(survey: Survey, settled: Mapping[str, Check]) -> Iterator[Check]:
    run = survey.run
    yield from (settled[name] for name in CHECKS[:-2])
    yield settled.get("float32") or rare.float32(survey, SIZES[0], 0, [])
    yield rare.reproducible(run, [run.fitted(case) for case in run.family.designed()])


def _checks(request: Request, survey: Survey) -> list[Check]:
    settled, checks = request.settled, []
    if request.case:
        found = _on_one_input(survey, request.case, settled)
    elif all(name in settled for name in CHECKS[:-2]):
        found = _resumed(survey, settled)
    else:
        found = _on_all_inputs(survey, settled)
    for check in found:
        checks.append(settled.get(check.name, check))
        request.finished(checks[-1])
    return checks


def check_subject(
    request: Request, subject: Subject, name: str, words: Sequence[str] | None
) -> Report:
    """Check any subject. `words` name it on the command line, if anything does."""
    run = start(request, subject, name, words)
    with unwarned():
        checks = surveyed(run, partial(_checks, request))
    binding = subject.binding
    if not subject.takes_n and "weights" in request.family.inputs:
        binding += ", with one offspring per weight"
    return Report(request.family.name, name, f"{binding}, in {run.dtype}", tuple(checks))


def check_function(
    request: Request, function: Function, name: str, words: Sequence[str] | None
) -> Report:
    """Bind a function and check it. Raise ValueError if a failure may be the binding's doing."""
    claim = request.claimed[0].name if request.claimed else None
    with unwarned():
        request.progress("binding the subject")
        binding = Binding(function, request.family, claim, request.dtype, request.make_subject)
        report = check_subject(request, binding.subject, name, words)
        if report.verdict != "fail":
            return report
        when_small = any(check.verdict == "fail" for check in report.checks[:4])
        passing = binding.rival(partial(_is_unbiased, request)) if when_small else None
        if doubt := binding.doubt(passing):
            raise doubt
        return report.hinting(binding.hint(passing)) if when_small else report


def _is_unbiased(request: Request, subject: Subject) -> bool:
    def is_unbiased(survey: Survey) -> bool:
        survey.examine(request.family.designed(), stop_at_fault=True)
        has_law = not request.claimed or standing(request.claimed, survey.trials)
        return not survey.faults and bool(has_law)

    return surveyed(start(replace(request, case=None), subject), is_unbiased)

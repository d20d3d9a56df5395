"""Trace each sampler's source, sample its compiled code, and hold both against the spec."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from mcoracle.checks.questions import against, faults, hazards
from mcoracle.checks.run import Run
from mcoracle.checks.suite import Request, start
from mcoracle.checks.survey import Survey, surveyed
from mcoracle.families.case import Call
from mcoracle.families.filter_case import FilterCase
from mcoracle.families.filters import FILTER
from mcoracle.judge.exact import ExactTrial
from mcoracle.judge.sampled import Effort
from mcoracle.judge.trial import Trial
from mcoracle.report import Finding
from mcoracle.subjects.binding import Binding
from mcoracle.subjects.subject import Results, Subject
from mcoracle.tracing.surroundings import unwarned
from mcoracle.verification.samplers import Sampler, run_filter
from mcoracle.verification.worked import missing_support_model

_BATCHED_DRAWS = 20_000
_SINGLE_DRAWS = 400
_ENUMERABLE = 8  # the most particles at which the spec lists every run
_LARGE = 2_500
_LARGE_DRAWS = 64


class Batched(Subject):
    """A function that makes many runs in one call, when given `size`."""

    binding = "one call with size="
    draws = _BATCHED_DRAWS
    opaque = "it is run in batches"

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    def sample(self, call: Call, count: int, seed: int, background: int = 0) -> Results:
        batch = self._function(*call.arguments.values(), np.random.default_rng(seed), size=count)
        return np.column_stack(batch) if isinstance(batch, tuple) else np.asarray(batch)


@dataclass(frozen=True)
class Result:
    """How much evidence was gathered on one sampler, and everything that was wrong in it."""

    family: str
    name: str
    inputs_traced: int
    paths: int
    inputs_sampled: int
    draws: int
    problems: tuple[str, ...]


def _findings(sampler: Sampler, trial: Trial) -> list[Finding]:
    found = [*faults(trial).values(), *(hazard.finding for hazard in hazards(trial))]
    found += [wrong.finding for law in sampler.claimed if (wrong := against(law, [trial]))]
    small = trial.case.width <= _ENUMERABLE
    if sampler.further and small and (wrong_mean := trial.wrong_mean(sampler.further(trial.case))):
        found.append(wrong_mean)
    return found


def _traced(sampler: Sampler, survey: Survey) -> Survey:
    cases = dict.fromkeys(map(survey.run.fitted, sampler.cases))
    for case in sorted(cases, key=lambda case: case.branching):
        survey.trace(case, survey.run.path_budget(case))
    return survey


def _sampled(sampler: Sampler, run: Run) -> list[Trial]:
    batched = "size" in inspect.signature(sampler.function).parameters
    draws = {
        run.fitted(case): _BATCHED_DRAWS if batched else _SINGLE_DRAWS for case in sampler.cases
    }
    draws[run.fitted(run.family.sized(_LARGE))] = _LARGE_DRAWS
    if batched:
        run = replace(run, subject=Batched(sampler.function))
    return [run.sampled(case, Effort(k, 16 * k), sampler.claimed) for case, k in draws.items()]


def verify(sampler: Sampler, progress: Callable[[str], None]) -> Result:
    """Check one sampler. Even a hazard is a problem here, and so is code that cannot be traced."""
    request = Request(
        sampler.family, sampler.claimed, progress=lambda step: progress(f"{sampler.name}: {step}")
    )
    with unwarned():
        subject = Binding(sampler.function, sampler.family, None, None).subject
        survey = surveyed(start(request, subject), partial(_traced, sampler))
        sampled = _sampled(sampler, survey.run)
        found = [f for trial in survey.trials + sampled for f in _findings(sampler, trial)]
    problems = [f"{f.claim} ({f.input}): {f.observed}, not {f.required}" for f in found]
    if survey.obstacle or not survey.trials:
        problems.append(f"it cannot be traced: {survey.obstacle or 'too many paths'}")
    paths = sum(trial.paths for trial in survey.trials if isinstance(trial, ExactTrial))
    draws = sum(getattr(trial, "draws", 0) for trial in sampled)
    return Result(
        sampler.family.name,
        sampler.name,
        len(survey.trials),
        paths,
        len(sampled),
        draws,
        tuple(problems),
    )


def missing_support() -> list[Finding]:
    """Sample the filter where its proposal misses a state; return the bias and the miss found."""
    run = start(Request(FILTER), Batched(run_filter))
    with unwarned():
        trial = run.sampled(FilterCase(missing_support_model(), 10), Effort(run.draws, run.draws))
        estimate = replace(
            trial.case.means, means=trial.case.means.means[:1], values=lambda rows: rows[:, :1]
        )
        return [
            found for found in (trial.wrong_mean(estimate), trial.missed(trial.case.reach)) if found
        ]

"""The `large` check: the same claims, on inputs too big or too extreme to be among the small."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from time import perf_counter

import numpy as np

from mcoracle.checks.questions import Located, against, hazards, standing
from mcoracle.checks.survey import Survey
from mcoracle.families.case import Case, Hypothesis
from mcoracle.judge.figures import counted
from mcoracle.judge.sampled import FEWEST_DRAWS, Effort, SampledTrial
from mcoracle.judge.trial import Trial
from mcoracle.report import Check
from mcoracle.subjects.subject import TooLarge

SIZES = (400, 2_500, 16_000, 100_000)
EVEN_SIZES = range(2, 301)
# Only a slow subject meets these limits. The summary then says how far the check got.
SECONDS_PER_CALL = 1  # a size is left out if those before it suggest that a call takes longer
SECONDS_PER_INPUT = 3
SECONDS_FOR_EVEN_SIZES = 10

_COMPILED_EVEN_SIZES = 12
_EVEN_EFFORT = Effort(FEWEST_DRAWS, 4096)


def _rounding_first(sizes: Sequence[int], dtype: str) -> list[int]:
    """Put first the sizes at which n (1/n) is below 1, and then those whose running sum is."""

    def trouble(size: int) -> tuple[bool, bool]:
        weights = np.full(size, 1 / size, dtype)
        return bool(weights[0] * weights.dtype.type(size) >= 1), bool(weights.cumsum()[-1] >= 1)

    return sorted(sizes, key=trouble)


class Large:
    """Runs the check, keeping the largest size reached and the rare breaches seen on the way."""

    def __init__(self, survey: Survey) -> None:
        self._survey, self._run = survey, survey.run
        self._laws = [law for law in self._run.claimed if standing([law], survey.trials)]
        self._even_sizes = self._calls = 0
        self.largest = 0
        self.seconds_per_call = 0.0  # at that size
        self.hazards: list[Located] = []

    def check(self) -> Check:
        """Stop at the first fault."""
        for trial, laws in self._trials():
            found = self._survey.faults_in(trial)
            if self._survey.unbounded:
                found = {check: finding for check, finding in found.items() if not finding.assumed}
            refuted = {law: against(law, [trial]) for law in laws}
            self._laws = [law for law in self._laws if not refuted.get(law)]
            finding = next(
                (found[k] for k in ("contract", "support", "unbiased") if k in found), None
            )
            if laws and not self._laws and (first := refuted[laws[0]]):
                finding = finding or first.finding
            if finding:
                self._run.confirm(trial)
                finding = self._run.replayable(finding, trial.case)
                return Check("large", "fail", trial.evidence, finding.claim, (finding,))
            self.hazards += hazards(trial)
            self._calls += getattr(trial, "draws", 0)
        summary = f"sizes up to {self.largest:,}"
        if self.largest < SIZES[-1]:
            summary += f" (the next needs too much memory, or over {SECONDS_PER_CALL} s a call)"
        summary += f", equal weights at {self._even_sizes} of the sizes to {EVEN_SIZES[-1]}"
        others = len(self._survey.beyond) + len(self._run.family.stress(self._run.dtype))
        summary += f" and {counted(others, 'other input')}; {counted(self._calls, 'call')}"
        if self._survey.unbounded:
            summary += "; it can pass the assumed bound, so a low estimate would not show"
        return Check("large", "pass", "statistical", summary)

    def _trials(self) -> Iterator[tuple[Trial, Sequence[Hypothesis]]]:
        run = self._run
        for case in self._survey.beyond:
            yield self._sampled(case), self._laws
        for case in dict.fromkeys(map(run.fitted, run.family.stress(run.dtype))):
            trial = self._traced(case) or self._sampled(case, share=1 / 8)
            yield trial, self._laws
        yield from ((trial, ()) for trial in self._even_trials())
        yield from ((trial, self._laws) for trial in self._ladder())

    def _traced(self, case: Case) -> Trial | None:
        budget = self._run.path_budget(case)
        if self._survey.obstacle or case.branching > math.log(budget):
            return None
        trial = self._run.traced(case, budget)
        return None if isinstance(trial, str) or not trial.complete else trial

    def _sampled(self, case: Case, share: float = 1) -> SampledTrial:
        effort = self._run.effort(case, share)._replace(seconds=SECONDS_PER_INPUT)
        return self._run.sampled(case, effort, self._laws)

    def _even_trials(self) -> Iterator[Trial]:
        run, deadline = self._run, perf_counter() + SECONDS_FOR_EVEN_SIZES
        sizes = _rounding_first(EVEN_SIZES, run.dtype)
        for size in sizes[:_COMPILED_EVEN_SIZES] if run.subject.compiles_each_size else sizes:
            if perf_counter() > deadline:
                return
            yield run.sampled(replace(run.family.even(size), dtype=run.dtype), _EVEN_EFFORT)
            self._even_sizes += 1

    def _ladder(self) -> Iterator[Trial]:
        per_call: list[float] = []
        for size in SIZES:
            if per_call:
                step = size / self.largest
                growth = max(step, per_call[-1] / per_call[-2]) if len(per_call) > 1 else step**2
                if per_call[-1] * growth > SECONDS_PER_CALL:
                    return
            try:
                trial = self._sampled(self._run.fitted(self._run.family.sized(size)))
            except TooLarge:
                return
            yield trial
            self.largest, self.seconds_per_call = size, trial.seconds_per_draw
            per_call.append(trial.seconds_per_draw)

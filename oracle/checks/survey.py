"""Gather evidence on small inputs: traced where that is possible, and sampled where not."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

from mcoracle.checks.questions import Located, faults
from mcoracle.checks.run import Run
from mcoracle.families.case import Case
from mcoracle.judge.exact import ExactTrial
from mcoracle.judge.sampled import Effort
from mcoracle.judge.trial import Trial
from mcoracle.report import Finding
from mcoracle.tracing import Unreliable

# A subject earns `exact` only if all cases with so few plain paths are traced to the end.
_CORE_BRANCHING = math.log(64.5)
_OVERRUNS = 3
_FEWEST_PATHS = 8
_FOR_A_LONE_CASE = 8
_LONE_DRAWS = 500
_AFTER_A_FAULT = 8


class Survey:
    """The trials so far, what failed in them, and the cases left for `large` to sample."""

    def __init__(self, run: Run, distrust: str | None = None) -> None:
        self.run = run
        self._why_not_traced = run.subject.opaque or distrust
        self.trials: list[Trial] = []
        self.partial: list[ExactTrial] = []  # not traced to the end
        self.beyond: list[Case] = []
        self.shortened: Sequence[Case] = ()  # parts of a lone case, checked beside it
        self.faults: dict[str, list[Located]] = defaultdict(list)
        self.obstacle = self._why_not_traced  # why some case was sampled
        self.unbounded = False  # it has passed a ceiling that was only assumed
        self._overruns: list[float] = []
        self._growth = 0.0  # log paths over branching, on the last case traced

    def examine(self, cases: Iterable[Case], stop_at_fault: bool = False) -> None:
        """Get evidence on each case, in order of cost."""
        fitted = dict.fromkeys(map(self.run.fitted, cases))
        for case in sorted(fitted, key=lambda case: case.branching):
            if self.trace(case, self.run.path_budget(case)):
                pass
            elif self.obstacle or case.branching <= _CORE_BRANCHING or len(fitted) == 1:
                self.obstacle = self.obstacle or "it has more paths than the budget allows"
                self.sample(case, _FOR_A_LONE_CASE if len(fitted) == 1 else 1)
            else:
                self.beyond.append(case)
            if stop_at_fault and self.faults:
                return

    def affordable(self, case: Case, max_paths: int) -> bool:
        """Return whether tracing is worth a try, judging by the cases before this one."""
        if self._why_not_traced or max_paths < _FEWEST_PATHS or len(self._overruns) >= _OVERRUNS:
            return False
        if any(case.branching > overrun for overrun in self._overruns):
            return False
        return self._growth < 0.9 or case.branching <= math.log(2 * max_paths)

    def trace(self, case: Case, max_paths: int) -> ExactTrial | None:
        """Trace a case and record what that shows. Return the trial if it is complete."""
        if not self.affordable(case, max_paths):
            return None
        if isinstance(trial := self.run.traced(case, max_paths), str):
            self.obstacle = self.obstacle or trial
            return None
        self.record(trial, trial.complete)
        if not trial.complete:
            self.partial.append(trial)
            self._overruns.append(case.branching)
            return None
        if case.branching > _CORE_BRANCHING:
            self._growth = math.log(trial.paths) / case.branching
        return trial

    def sample(self, case: Case, share: float = 1) -> Trial:
        """Sample a case and record what that shows. Once something has failed, fewer draws do."""
        effort = self.run.effort(case, share)
        if share > 1:  # the verdict rests on this case alone, however wide it is
            effort = Effort(*(max(draws, min(self.run.draws, _LONE_DRAWS)) for draws in effort[:2]))
        if self.faults:
            effort = Effort(*(math.ceil(draws / _AFTER_A_FAULT) for draws in effort[:2]))
        trial = self.run.sampled(case, effort, self.run.claimed)
        self.record(trial)
        return trial

    def record(self, trial: Trial, complete: bool = True) -> None:
        """Keep a trial's faults, and the trial itself if it is complete."""
        for check, finding in self.faults_in(trial).items():
            self.faults[check].append(Located(finding, trial))
        if complete:
            self.trials.append(trial)

    def faults_in(self, trial: Trial) -> dict[str, Finding]:
        """Judge a trial, and note whether the subject passes a ceiling that was only assumed."""
        found, claims = faults(trial), trial.case.means
        if claims.wording.proviso and not self.unbounded:
            self.unbounded = trial.passes_ceiling(claims)
        return found


def surveyed[T](run: Run, work: Callable[[Survey], T]) -> T:
    """Do some work on a new survey. If any trace proves unreliable, do it all again with none."""
    try:
        return work(Survey(run))
    except Unreliable as strike:
        return work(Survey(run, distrust=str(strike)))

"""Look beyond the designed cases with hypothesis, and shrink what fails."""

import random
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache

from hypothesis import Phase, Verbosity, find, settings
from hypothesis.errors import NoSuchExample
from hypothesis.strategies import SearchStrategy

from mcoracle.checks.questions import against, standing
from mcoracle.checks.survey import Survey
from mcoracle.families.case import Case
from mcoracle.judge.trial import Trial
from mcoracle.tracing import Unreliable

_Strategy = Callable[[], SearchStrategy[Case]]

_TRACED_EXAMPLES = 50
_SAMPLED_EXAMPLES = 10
_SHRINK_STEPS_PER_EXAMPLE = 2
_PATHS_OF_AN_EXAMPLE = 1 / 8  # shares of the family's path budget
_PATHS_IN_ALL = 3 / 4


class _Search:
    """A predicate on cases that adds its trials to the survey, within a budget of its own."""

    def __init__(self, survey: Survey) -> None:
        self.survey, self.run = survey, survey.run
        self.sampling = any(trial.evidence != "exact" for trial in survey.trials)
        self.examples = _SAMPLED_EXAMPLES if self.sampling else _TRACED_EXAMPLES
        self.tries = self.examples * (1 + _SHRINK_STEPS_PER_EXAMPLE)
        self.paths = _PATHS_IN_ALL * self.run.family.max_paths
        self.strike: Unreliable | None = None  # kept from hypothesis, which would try to shrink it
        self.known: dict[Case, Trial | None] = {trial.case: trial for trial in survey.trials}
        # With a fault in hand, the search is for a smaller input that shows the same one.
        self.wanted = set(survey.faults)
        claimed = self.run.claimed
        self.law = claimed and (standing(claimed, survey.trials) or claimed[0])

    def fails(self, drawn: Case) -> bool:
        case = self.run.fitted(drawn)
        if case not in self.known and not self.strike:
            try:
                self.known[case] = self._trial(case)
            except Unreliable as strike:
                self.strike = strike
        if (trial := self.known.get(case)) is None:
            return False
        faults = self.survey.faults
        if any(f.trial is trial for check in self.wanted or faults for f in faults.get(check, ())):
            return True
        return not self.wanted and bool(self.law and against(self.law, [trial]))

    def _trial(self, case: Case) -> Trial | None:
        self.tries -= 1
        if self.tries < 0:
            return None
        if self.sampling:
            return self.survey.sample(case)
        max_paths = int(_PATHS_OF_AN_EXAMPLE * self.run.path_budget(case))
        if self.paths <= 0 or not self.survey.affordable(case, max_paths):
            return None
        if isinstance(trial := self.run.traced(case, max_paths), str):
            return None
        self.paths -= trial.paths
        self.survey.record(trial, trial.complete)
        return trial


def _find(strategy: _Strategy, count: int, seed: int, fails: Callable[[Case], bool]) -> None:
    options = settings(
        max_examples=count,
        database=None,
        deadline=None,
        derandomize=False,
        phases=[Phase.generate, Phase.shrink],
        verbosity=Verbosity.quiet,
    )
    with suppress(NoSuchExample):
        find(strategy(), fails, settings=options, random=random.Random(seed))


@lru_cache(maxsize=8)
def _drawn(strategy: _Strategy, count: int, seed: int) -> list[Case]:
    """Return the cases that `_find` tries while none fails. Subjects share them, claims and all."""
    cases: list[Case] = []

    def keep(case: Case) -> bool:
        cases.append(case)
        return False

    _find(strategy, count, seed, keep)
    return cases


def search(survey: Survey) -> None:
    """Add trials on drawn inputs to the survey, ending on the smallest failing one if any fails."""
    state = _Search(survey)
    plan = survey.run.family.search, state.examples, survey.run.seed
    if survey.faults or any(map(state.fails, _drawn(*plan))):
        _find(*plan, state.fails)
    if state.strike:
        raise state.strike

"""One run of the checks: its settings, and the gathering of evidence on a case."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from math import ceil
from zlib import crc32

import numpy as np

from mcoracle.checks.replay import Replay
from mcoracle.families.case import Case, Hypothesis
from mcoracle.families.family import Family
from mcoracle.judge.betting import ErrorBudget
from mcoracle.judge.claims import Rows
from mcoracle.judge.exact import ExactTrial
from mcoracle.judge.outcomes import classify
from mcoracle.judge.sampled import FEWEST_DRAWS, Effort, SampledTrial
from mcoracle.judge.trial import Trial
from mcoracle.report import Finding
from mcoracle.subjects.subject import Subject, same_result
from mcoracle.tracing import Unreliable, Untraceable

_FULL_WIDTH = 25  # the widest case that gets all its draws
_ESCALATION = 64  # how many times more draws a case in doubt may get
_ENTRIES_IN_DOUBT = 2 * 10**7  # and the most that these may be, times its width
_PROBE_SIZE = 16
_USUAL_WIDTH = 6  # a path's cost grows with the particles in it, so wider cases get fewer paths


@dataclass(frozen=True)
class Run:
    """A subject under test. `claimed` lists the ways to have the law that it claims, if any."""

    family: Family
    subject: Subject
    replay: Replay
    claimed: Sequence[Hypothesis]
    dtype: str
    draws: int
    seed: int
    progress: Callable[[str], None]
    errors: ErrorBudget = field(default_factory=ErrorBudget)

    def fitted(self, case: Case) -> Case:
        """Return the case in this run's dtype, with an n that the subject takes."""
        case = case if self.subject.takes_n else case.one_each()
        return case if case.dtype == self.dtype else replace(case, dtype=self.dtype)

    def path_budget(self, case: Case) -> int:
        """Return the most paths to trace on this case."""
        return self.family.max_paths * _USUAL_WIDTH // max(case.width, _USUAL_WIDTH)

    def effort(self, case: Case, share: float = 1) -> Effort:
        """Return the draws for a case: this share of the usual number, and fewer if it is wide."""
        draws = max(
            FEWEST_DRAWS, round(self.draws * min(share, _FULL_WIDTH * max(share, 1) / case.width))
        )
        most = min(_ESCALATION * self.draws, _ENTRIES_IN_DOUBT // case.width)
        return Effort(draws, max(draws, most))

    def traced(self, case: Case, max_paths: int) -> ExactTrial | str:
        """Trace the subject on a case, perhaps not to the end, or say why that is not possible."""
        self.progress(f"tracing {case.text}")
        each = ceil(max_paths / len(case.calls))
        try:
            return ExactTrial(case, [self.subject.trace(call, each) for call in case.calls])
        except Unreliable:  # which concerns every other case too
            raise
        except Untraceable as refusal:
            return str(refusal)

    def sampled(self, case: Case, effort: Effort, laws: Sequence[Hypothesis] = ()) -> SampledTrial:
        """Start sampling a case, ready to test these laws."""
        self.progress(f"sampling {case.text}")
        # The case sets its own stream, so that a replay of it alone repeats the same draws.
        rng = np.random.default_rng([self.seed, crc32(case.text.encode())])
        if case.needs_focus:
            pilot_seed, seed = rng.integers(2**31 - 1, size=2).tolist()
            case = case.focused(partial(self.pilot, case, pilot_seed), laws, seed)
        return SampledTrial(case, self.subject.sample, effort, self.errors.take(), rng)

    def pilot(self, case: Case, seed: int = 0) -> Rows | None:
        """Return the outcomes of a few runs, or None if all of them break the contract."""
        call = case.calls[0]
        blocks = classify(case, call, self.subject.sample(call, FEWEST_DRAWS, seed)).blocks
        return np.concatenate(blocks) if blocks else None

    def confirm(self, trial: Trial) -> None:
        """Before a trace fails a subject, hold it against the real code, or raise Unreliable."""
        if isinstance(trial, ExactTrial):
            for call, law in zip(trial.case.calls, trial.laws, strict=True):
                self.subject.confirm(call, law)

    def probe(self) -> None:
        """Raise Unreliable if it has unseen randomness, which lopsided small inputs would hide."""
        for case in (self.family.even(_PROBE_SIZE), self.family.sized(_PROBE_SIZE)):
            call = self.fitted(case).calls[0]
            first, second = (self.subject.sample(call, FEWEST_DRAWS, self.seed) for _ in range(2))
            if not all(map(same_result, first, second)):
                raise Unreliable("The program gives two results from one seed of every generator.")

    def replayable(self, finding: Finding, case: Case | None) -> Finding:
        """Add the command that repeats a finding: on `case` alone, or the whole run if None."""
        return replace(finding, replay=self.replay.text(case.options if case else None))

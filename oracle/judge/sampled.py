"""Judge samples, drawing more of them while the answer is in doubt."""

import math
from collections import Counter
from collections.abc import Callable
from time import perf_counter
from typing import NamedTuple

import numpy as np

from mcoracle.families.case import Call, Case, Mask
from mcoracle.judge import betting
from mcoracle.judge.claims import Average, Breach, BreachKind, Claims, Rows
from mcoracle.judge.figures import counted, with_decimal
from mcoracle.judge.outcomes import classify
from mcoracle.judge.trial import NO_BREACH, Breached
from mcoracle.report import EvidenceKind, Finding
from mcoracle.subjects.subject import Results

# A case's error level is split between: means, misses, the law, and the two kinds of breach.
_QUESTIONS = 5
FEWEST_DRAWS = 4
_FIRST_LOOK = 256
_TIME_IN_DOUBT = 8
_NUMBERS_AT_ONCE = 2**21
_DISTINCT_BREACHES = 16
# Standard errors at which a deviation earns more draws. It affects power, never the error level.
_SUSPICIOUS = 3
_SHORTFALLS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.5)


class Effort(NamedTuple):
    """A claim gets `draws` draws unless it fails sooner, and up to `most` while in doubt.

    With `seconds`, a slow subject gets fewer: what fits in that time, or in more while in doubt.
    """

    draws: int
    most: int
    seconds: float = math.inf


class _Look(NamedTuple):
    finding: Finding | None
    in_doubt: bool = False


def _bounded(claims: Claims, values: Rows) -> Mask:
    """Return the columns whose mean can be shown to be too low."""
    return (values <= claims.ceiling).all(axis=0) & (not claims.cut)


class SampledTrial:
    """Independent runs of a subject on a case, kept as a histogram of outcomes."""

    evidence: EvidenceKind = "statistical"

    def __init__(
        self,
        case: Case,
        sample: Callable[[Call, int, int], Results],
        effort: Effort,
        level: float,
        rng: np.random.Generator,
    ) -> None:
        self.case, self.draws = case, 0
        self._sample, self._effort, self._rng = sample, effort, rng
        self._level = level / _QUESTIONS
        self._rows: Rows | None = None
        self._counts = np.zeros(0, np.int64)
        self._breaches: Counter[Breach] = Counter()
        self.seconds_per_draw = math.inf  # in the quickest batch, which leaves out compilation
        self._draw(min(_FIRST_LOOK if effort.seconds == math.inf else FEWEST_DRAWS, effort.draws))

    def wrong_mean(self, claims: Claims) -> Finding | None:
        """Bet that each mean is too high, and that it is too low."""
        return self._settle(lambda: self._look_at_means(claims))

    def missed(self, claims: Claims) -> Finding | None:
        """Return a statistic that has stayed at zero for longer than its required mean allows."""
        return self._settle(lambda: self._look_for_misses(claims))

    def breach(self, kind: BreachKind) -> Breached | None:
        """Return the commonest breach; a fault if its chance is surely above the allowance."""
        fault = self._settle(lambda: self._look_at_breaches(kind))
        finding = self._commonest(kind)
        return Breached(finding, fault is not None) if finding else None

    def passes_ceiling(self, claims: Claims) -> bool:
        """Return whether any run so far has passed the ceiling."""
        return bool((self._values(claims)[0] > claims.ceiling).any())

    def average(self, value: Callable[[Rows], Rows]) -> Average:
        """Return the mean of one value for each outcome, and its standard error."""
        if self._rows is None:
            return Average(math.nan, math.nan)
        values, read = value(self._rows), self._counts.sum()
        mean = self._counts @ values / read
        return Average(float(mean), math.sqrt(self._counts @ (values - mean) ** 2) / read)

    def shortfall(self, claims: Claims) -> float:
        """Return the most by which a mean can be too low, with the confidence POWER.

        To fail a low mean takes a ceiling. To rule one out is to bet that the mean is higher.
        """
        values, judged = self._values(claims)
        required = np.array([float(claims.means[i].required) for i in judged])
        unread = self.draws - int(self._counts.sum())
        for gap in _SHORTFALLS if judged else ():
            limits = required - gap * claims.unit
            open_ = limits > 0
            if not open_.any():
                return gap
            by_stake = betting.log_wealth(values[:, open_], self._counts, unread, limits[open_])
            if (betting.averaged(by_stake) > -math.log1p(-betting.POWER)).all():
                return gap
        return math.inf

    def resolution(self, claims: Claims) -> float:
        """Return the bias in any one mean, in the claims' unit, that the planned draws catch."""
        values, judged = self._values(claims)
        level = self._level / (2 * len(claims.means))
        slack, worst = claims.allowance / claims.ceiling, 0.0
        for i in judged:
            share = float(claims.means[i].required) / claims.ceiling
            for room, limit in ((1 - share, share + slack), (share, 1 - share + slack)):
                caught = betting.resolution(limit, self._effort.draws, level)
                worst = max(worst, min(room, caught + slack))
        if not judged or not _bounded(claims, values).all():
            return math.inf
        return worst * claims.ceiling / claims.unit

    def _settle(self, look: Callable[[], _Look]) -> Finding | None:
        while True:
            finding, in_doubt = look()
            draws, most, seconds = self._effort
            # The first batch may have been slow only for compiling, so a second one is always due.
            affordable = max(2 * FEWEST_DRAWS, seconds / self.seconds_per_draw)
            goal = min(draws, 8 * self.draws, affordable)
            if in_doubt:
                goal = max(goal, min(most, 2 * self.draws, _TIME_IN_DOUBT * affordable))
            if finding or int(goal) <= self.draws:
                return finding
            self._draw(int(goal) - self.draws)

    def _draw(self, count: int) -> None:
        calls, start = self.case.calls, perf_counter()
        shares = self._rng.multinomial(count, [float(call.chance) for call in calls]).tolist()
        at_once = max(1, _NUMBERS_AT_ONCE // max(self.case.width, 16))
        for call, share in zip(calls, shares, strict=True):
            for done in range(0, share, at_once):
                seed = int(self._rng.integers(2**31 - 1))
                self._record(call, self._sample(call, min(at_once, share - done), seed))
        self.draws += count
        self.seconds_per_draw = min(self.seconds_per_draw, (perf_counter() - start) / count)

    def _record(self, call: Call, results: Results) -> None:
        read = classify(self.case, call, results)
        for _, breach in read.breaches:
            # Messages that all differ, by quoting a draw, must not fill the memory.
            if breach not in self._breaches and len(self._breaches) >= _DISTINCT_BREACHES:
                breach = next((b for b in self._breaches if b.kind == breach.kind), breach)
            self._breaches[breach] += 1
        if read.blocks:
            earlier = [] if self._rows is None else [self._rows]
            rows = np.ascontiguousarray(np.concatenate(earlier + read.blocks))
            counts = np.concatenate([self._counts, np.ones(len(read.kept), np.int64)])
            keys = rows.view(f"V{rows.itemsize * rows.shape[1]}").ravel()
            _, first, group = np.unique(keys, return_index=True, return_inverse=True)
            self._rows, self._counts = rows[first], np.bincount(group, counts).astype(np.int64)

    def _values(self, claims: Claims) -> tuple[Rows, list[int]]:
        """Return the statistics that the subject reports, and which ones those are."""
        if self._rows is None or not claims.means:
            return np.zeros((0, 0)), []
        values = claims.values(self._rows).astype(np.float64)
        judged = np.flatnonzero(~np.isnan(values).any(axis=0))
        return values[:, judged], judged.tolist()

    def _look_at_means(self, claims: Claims) -> _Look:
        values, judged = self._values(claims)
        if not judged:
            return _Look(None)
        required = np.array([float(claims.means[i].required) for i in judged])
        # A mean is too low exactly when that of ceiling - value is too high.
        bounded = _bounded(claims, values)
        both = np.hstack([values, np.where(bounded, claims.ceiling - values, 0)])
        limits = np.concatenate([required, claims.ceiling - required]) + claims.allowance
        read = int(self._counts.sum())
        # A run that broke the contract loses every bet, so it cannot pass for a bias.
        by_stake = betting.log_wealth(both, self._counts, self.draws - read, limits)
        wealth = betting.averaged(by_stake)
        threshold = math.log(2 * len(claims.means) / self._level)
        averages = self._counts @ both / read
        best = int(wealth.argmax())
        if wealth[best] >= threshold:
            column = best % len(judged)
            mean, words = claims.means[judged[column]], claims.wording
            sentence, proviso = (words.high, "") if best == column else (words.low, words.proviso)
            observed = f"{mean.formula} is about {averages[column]:.4g}"
            due = f"{mean.formula} = {with_decimal(mean.required)}"
            return _Look(self._finding(sentence.format(mean.topic), observed, due, proviso))
        errors = np.sqrt(self._counts @ (both - averages) ** 2) / read
        suspicious = averages - limits > _SUSPICIOUS * errors
        growth = by_stake.max(axis=1) / self.draws
        return _Look(None, bool((suspicious & (growth * self._effort.most > threshold)).any()))

    def _look_for_misses(self, claims: Claims) -> _Look:
        values, judged = self._values(claims)
        if self._counts.sum() < self.draws or not _bounded(claims, values).all():
            return _Look(None)
        unseen = [claims.means[i] for i in np.array(judged)[~values.any(axis=0)]]
        if not unseen:
            return _Look(None)
        mean = max(unseen, key=lambda mean: mean.required)
        chance = (float(mean.required) - claims.allowance) / claims.ceiling
        # No hit in k draws has probability (1 - chance)^k <= exp(-chance k).
        threshold = math.log(len(claims.means) / self._level)
        if chance * self.draws < threshold:
            return _Look(None, chance * self._effort.most >= threshold)
        claim = claims.wording.never.format(mean.topic)
        observed, required = f"{mean.formula} is about 0", f"{mean.formula} > 0"
        return _Look(self._finding(claim, observed, required, claims.wording.proviso))

    def _look_at_breaches(self, kind: BreachKind) -> _Look:
        hits = sum(count for breach, count in self._breaches.items() if breach.kind == kind)
        if hits <= self.draws * self.case.allowance:
            return _Look(None)
        if betting.log_binomial_tail(hits, self.draws, self.case.allowance) > math.log(self._level):
            return _Look(None, in_doubt=True)
        return _Look(self._commonest(kind))

    def _commonest(self, kind: BreachKind) -> Finding | None:
        for breach, count in self._breaches.most_common():
            if breach.kind == kind:
                observed = f"this happened in {count:,} of {counted(self.draws, 'call')}"
                return self._finding(breach.text, observed, NO_BREACH[kind])
        return None

    def _finding(self, claim: str, observed: str, required: str, proviso: str = "") -> Finding:
        evidence = f"statistical: {counted(self.draws, 'call')}{proviso}"
        return Finding(claim, self.case.text, observed, required, evidence, assumed=bool(proviso))

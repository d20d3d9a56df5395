"""Judge a traced law, in exact arithmetic."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction
from math import inf, lcm, nan

import numpy as np

from mcoracle.families.case import Case
from mcoracle.judge.claims import Average, Breach, BreachKind, Claims, Mean, Rows
from mcoracle.judge.figures import chance_text, counted, with_decimal
from mcoracle.judge.outcomes import classify, raised
from mcoracle.judge.trial import NO_BREACH, Breached
from mcoracle.report import EvidenceKind, Finding
lazy from mcoracle.tracing import Law


class ExactTrial:
    """The law of a subject on a case, from one traced law for each of the case's calls."""

    evidence: EvidenceKind = "exact"

    def __init__(self, case: Case, laws: Sequence[Law]) -> None:
        self.case, self.laws = case, laws
        self.paths = sum(law.paths for law in laws)
        self.ideal = any(law.ideal for law in laws)
        self.unexplored = Fraction(0)
        self._breaches: dict[Breach, Fraction] = {}
        blocks, masses = [], []
        for call, law in zip(case.calls, laws, strict=True):
            self.unexplored += call.chance * law.unexplored
            chances = [call.chance * chance for chance in law.probabilities.values()]
            read = classify(case, call, [np.array(output) for output in law.probabilities])
            blocks += read.blocks
            masses += [chances[i] for i in read.kept]
            found = [(breach, chances[i]) for i, breach in read.breaches]
            found += [
                (raised(kind, law.messages[kind]), call.chance * chance)
                for kind, chance in law.errors.items()
            ]
            for breach, chance in found:
                self._breaches[breach] = self._breaches.get(breach, 0) + chance
        self._rows = np.concatenate(blocks) if blocks else None
        # One denominator for all: reducing a fraction at every addition would dominate the time.
        self._denominator = lcm(*(mass.denominator for mass in masses))
        self._masses = [mass.numerator * (self._denominator // mass.denominator) for mass in masses]
        self._unread = 1 - Fraction(sum(self._masses), self._denominator)

    @property
    def complete(self) -> bool:
        """Whether the mass left unexplored is within the rounding allowance."""
        return self.unexplored <= self.case.allowance

    def wrong_mean(self, claims: Claims) -> Finding | None:
        """Return the mean that is furthest out, whatever the unread paths would have given."""
        claims = self._widened(claims)
        worst, excess = None, Fraction(claims.allowance)
        for mean, observed, unread in self._means(claims):
            short = 0 if claims.cut else mean.required - observed - unread
            distance = max(observed - mean.required, Fraction(short))
            if distance > excess:
                worst, excess = (mean, observed), distance
        if worst is None:
            return None
        mean, observed = worst
        sentence = claims.wording.high if observed > mean.required else claims.wording.low
        text = with_decimal(observed, within=claims.allowance)
        if excess < 1e-4:
            text += f", off by {float(observed - mean.required):.2g}"
        return self._finding(
            sentence.format(mean.topic),
            f"{mean.formula} = {text}",
            f"{mean.formula} = {with_decimal(mean.required)}",
        )

    def missed(self, claims: Claims) -> Finding | None:
        """Return a statistic that is zero on every path."""
        claims = self._widened(claims)
        for mean, observed, unread in self._means(claims):
            if observed == 0 and not claims.cut and mean.required - unread > claims.allowance:
                claim = claims.wording.never.format(mean.topic)
                return self._finding(claim, f"{mean.formula} = 0", f"{mean.formula} > 0")
        return None

    def breach(self, kind: BreachKind) -> Breached | None:
        """Return the likeliest breach of this kind, with its exact chance."""
        chances = {b.text: chance for b, chance in self._breaches.items() if b.kind == kind}
        if not chances:
            return None
        text = max(chances, key=chances.__getitem__)
        observed = f"this has chance {chance_text(chances[text])} on each call"
        finding = self._finding(text, observed, NO_BREACH[kind], chances[text])
        return Breached(finding, sum(chances.values()) > self.case.allowance)

    def passes_ceiling(self, claims: Claims) -> bool:
        """Return whether the paths that pass the ceiling have more mass than the allowance."""
        if self._rows is None:
            return False
        above = (claims.values(self._rows) > claims.ceiling).any(axis=1)
        mass = Fraction(sum(self._masses[i] for i in np.flatnonzero(above)), self._denominator)
        return mass > self.case.allowance

    def average(self, value: Callable[[Rows], Rows]) -> Average:
        """Return the mean of one value for each outcome, over the paths read."""
        if self._rows is None:
            return Average(nan, nan)
        total = sum(self._masses)
        return Average(np.array([mass / total for mass in self._masses]) @ value(self._rows), 0)

    def shortfall(self, claims: Claims) -> float:
        """Return the most by which a mean is too low if the unread paths add nothing to it."""
        gaps = [float(mean.required - observed) for mean, observed, _ in self._means(claims)]
        return max(gaps, default=inf) / claims.unit

    def resolution(self, claims: Claims) -> float:
        """Return the bias in any one mean, in the claims' unit, that `wrong_mean` rules out."""
        if claims.cut:
            return inf
        claims = self._widened(claims)
        return (claims.allowance + float(self._unread) * claims.ceiling) / claims.unit

    def _widened(self, claims: Claims) -> Claims:
        """Raise the ceiling to the largest value, which multiplies each rounding of a chance."""
        if claims.wording.proviso and not self.complete:
            # The ceiling is only assumed, and the light paths left are where it would be passed.
            claims = replace(claims, cut=True)
        if self._rows is None:
            return claims
        values = claims.values(self._rows)
        largest = float(np.nanmax(values.astype(np.float64), initial=claims.ceiling))
        allowance = claims.allowance * (largest / claims.ceiling)
        return replace(claims, values=lambda rows: values, ceiling=largest, allowance=allowance)

    def _means(self, claims: Claims) -> list[tuple[Mean, Fraction, Fraction]]:
        """Return each mean over the paths read, and the most that the other paths could add."""
        if self._rows is None:
            return []
        means = []
        for mean, column in zip(claims.means, claims.values(self._rows).T, strict=True):
            if np.isnan(column).any():
                continue
            mass_at: Counter[float] = Counter()
            for i in np.flatnonzero(column).tolist():
                mass_at[column.item(i)] += self._masses[i]
            total = sum((Fraction(value) * mass for value, mass in mass_at.items()), Fraction(0))
            means.append((mean, total / self._denominator, self._unread * Fraction(claims.ceiling)))
        return means

    def _finding(
        self, claim: str, observed: str, required: str, chance: Fraction | None = None
    ) -> Finding:
        evidence = (
            f"exact: {'its only path' if self.paths == 1 else f'all {self.paths:,} paths'} traced"
        )
        if self.unexplored:
            evidence = (
                f"exact: {counted(self.paths, 'path')} traced,"
                f" leaving a mass of {float(self.unexplored):.2g} that cannot change the finding"
            )
        return Finding(claim, self.case.text, observed, required, evidence, chance=chance)

"""What a coupling must do with one pair of laws."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property

import numpy as np
from sympy import Expr, Rational

from mcoracle.families.case import Call, Case, Hypothesis, Mask, Pilot, index_faults
from mcoracle.families.distribution import FEW, Distribution, fraction
from mcoracle.judge.claims import Claims, Mean, Rows, law_claims
from mcoracle.spec import coupling

_CHOICES = 8  # two draws and a test, or a few rounds of rejection on average
# Up to these sizes the exact meeting probability is quick; Barker's and Gumbel's have long sums.
_MOST_STATES = {"douc": 5_000, "maximal": 5_000, "independent": 5_000, "barker": 400, "gumbel": 400}


def _meets(rows: Rows) -> Rows:
    meets: Rows = rows[:, :1] == rows[:, 1:]
    return meets


def _rational(chance: Expr) -> Fraction:
    """Return it as it is or, if a rule's root has made it irrational, to far within rounding."""
    return fraction(chance if chance.is_Rational else Rational(chance.evalf(40)))


@dataclass(frozen=True)
class CouplingCase(Case):
    """Two laws on one space. An outcome is the row (x, y)."""

    p: Distribution
    q: Distribution
    grouped: bool = field(default=False, kw_only=True)

    @cached_property
    def calls(self) -> Sequence[Call]:
        p, q = self.p.floats.astype(self.dtype), self.q.floats.astype(self.dtype)
        return [Call({"p": p, "q": q}, self)]

    @property
    def text(self) -> str:
        return f"p = {self.p}   q = {self.q}"

    @property
    def options(self) -> dict[str, str] | None:
        p, q = self.p.option, self.q.option
        return {"p": p, "q": q} if p and q else None

    @property
    def width(self) -> int:
        return len(self.p)

    @property
    def branching(self) -> float:
        return math.log(2 * self.p.possible.sum() * self.q.possible.sum())

    @cached_property
    def allowance(self) -> float:
        return self.rounding(_CHOICES, self.width)

    def malformed(self, outputs: Rows) -> tuple[str, Mask]:
        return index_faults(outputs, 2, self.width, "states")

    def impossible(self, outputs: Rows) -> tuple[str, Mask]:
        possible = self.p.possible[outputs[:, 0]] & self.q.possible[outputs[:, 1]]
        return "it returns a state of probability zero", ~possible

    def summarise(self, outputs: Rows, call: Call) -> Rows:
        return outputs

    @cached_property
    def means(self) -> Claims:
        means, events = [], []
        for side, (name, law) in enumerate((("x", self.p), ("y", self.q))):
            if not self.grouped:
                groups = {f"state {i}": np.arange(len(law)) == i for i in range(len(law))}
            else:
                # A mix of the two laws is furthest from either on this group.
                surplus = {"the states where p > q": self.p.floats > self.q.floats}
                groups = law.groups("state") | surplus
            for label, group in groups.items():
                if chance := law.chance(group):
                    event = f"{name} in {label}".replace(" in state ", " = ")
                    means.append(Mean(event, f"P({event})", chance))
                    events.append((side, group))

        def values(rows: Rows) -> Rows:
            return np.column_stack([group[rows[:, side]] for side, group in events])

        return Claims(means, values, 1, self.allowance)

    @property
    def needs_focus(self) -> bool:
        return self.width > FEW

    @property
    def in_groups(self) -> bool:
        return self.grouped

    def focused(self, pilot: Pilot, hypotheses: Sequence[Hypothesis], seed: int) -> Case:
        return replace(self, grouped=True)

    def laws(self, hypothesis: Hypothesis) -> Iterable[Claims] | None:
        is_varied = hypothesis.rule or hypothesis.candidates > 1
        if self.width > (FEW if is_varied else _MOST_STATES[hypothesis.name]):
            return None
        if hypothesis.rule:
            exact = coupling.by_rule(self.p.masses, self.q.masses, hypothesis.rule)
        elif hypothesis.candidates > 1:
            exact = coupling.douc(self.p.masses, self.q.masses, hypothesis.candidates)
        else:
            exact = coupling.METHODS[hypothesis.name](self.p.masses, self.q.masses)
        # Maximal couplings differ off the diagonal.
        if hypothesis.name == "maximal" or self.width > FEW:
            meeting = Mean("x = y", "P(x = y)", fraction(exact.meeting_probability))
            part = "" if hypothesis.name == "maximal" else "the meeting probability"
            return [Claims([meeting], _meets, 1, self.allowance, part=part)]
        law = {cell: _rational(chance) for cell, chance in sorted(exact.joint.todok().items())}
        return [law_claims(law, "(x, y)", self.allowance)]

"""What a particle filter must do with one model."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property

import numpy as np

from mcoracle.families.case import USEFUL_ALLOWANCE, Averaging, Call, Case, Hypothesis, Mask, Pilot
from mcoracle.families.distribution import fraction
from mcoracle.families.model_case import ModelCase, Step
from mcoracle.judge.claims import Claims, Mean, Rows, Wording

_WORDING = Wording(
    "{} is too high",
    "{} is too low",
    "{} is always zero",
    ", assuming that no estimate is over twice what bootstrap, guided or auxiliary weights allow",
)
_LARGEST_LOG = 300.0  # ratios are cut here, so that their squares stay finite
_LOW_BY, _LOW_BY_ERRORS = 0.05, 8  # a mean that is short by both of these is in doubt
_SCALE = 2**32
# Where all potentials are equal the bound is Z itself. A right estimate with any noise of its own
# passes that about every other run, yet a few runs that all stay under it would look conclusive.
_HEADROOM = 2


def _parts(outputs: Rows) -> tuple[Rows, Rows, Rows]:
    states, weights = np.split(outputs[:, 1:], 2, axis=1)
    return outputs[:, 0], states, weights


def _log_largest_factor(step: Step) -> float:
    """Bound one time's factor of Ẑ, for bootstrap, guided and auxiliary weights.

    An auxiliary filter multiplies a mean of its look-ahead by a mean of weight over look-ahead.
    That covers any look-ahead within the range of the next potential, such as M G or a value of G.
    """
    kernel, proposal, potential = step
    top = potential.max()
    ratio = np.divide(kernel, proposal, out=np.zeros_like(kernel), where=proposal > 0)
    largest = math.log(top) + math.log((np.maximum(ratio, kernel > 0) * potential / top).max())
    if len(kernel) == 1:  # from a single state, a look-ahead cancels
        return largest
    guesses = np.concatenate([potential / top, kernel @ (potential / top)])
    return largest - math.log(guesses[guesses > 0].min())


def _can_hide_mass(step: Step) -> bool:
    """Return whether a look-ahead can be next to zero at a state that has a future.

    It may be the potential where the particle stands, or where one of its moves leads.
    """
    dead = step.potential == 0
    return bool(((step.kernel @ ~dead > 0) & (dead | (step.kernel @ dead > 0))).any())


@dataclass(frozen=True)
class FilterCase(ModelCase):
    """An outcome is Ẑ/Z, then Ẑ/Z times each state's share of the final weight (NaN if unknown)."""

    sampled: bool = field(default=False, kw_only=True)

    @property
    def needs_focus(self) -> bool:
        # Runs too rare to be sampled may then carry much of the mean. Tracing sees those runs.
        return any(map(_can_hide_mass, self.steps[1:]))

    def focused(self, pilot: Pilot, hypotheses: Sequence[Hypothesis], seed: int) -> Case:
        return replace(self, sampled=True)

    def _is_followed(self, pilot: Callable[[Case], Rows | None]) -> bool:
        # A filter with its own data built in ignores `model`, and is right only on the whole of
        # it. Its Ẑ/Z falls by _SCALE at each time when the potentials grow by that.
        last = self.model.horizon
        plain, scaled = pilot(self), pilot(self._until(last, lambda value: _SCALE * value))
        if plain is None or scaled is None or plain[:, 0].max() > math.exp(_LARGEST_LOG - 1):
            return False
        return bool(scaled[:, 0].max() * _SCALE ** (last + 1 / 2) > plain[:, 0].max())

    def doubts(self, average: Averaging) -> dict[str, str]:
        mean, error = average(lambda rows: rows[:, 0])
        if any(self._masses) and 1 - mean > max(_LOW_BY, _LOW_BY_ERRORS * error):
            return {
                "unbiased": f"its estimate averages {mean:.2g} of Z; it is too low, or the rest"
                " lies in runs too rare to see, which more particles would mend"
            }
        return {}

    @cached_property
    def calls(self) -> Sequence[Call]:
        return [Call({"model": self.arrays, "n": self.n}, self)]

    @cached_property
    def _masses(self) -> list[Fraction]:
        masses = [fraction(mass) for mass in self.model.masses().flat()]
        return masses + [Fraction(0)] * (self.states - len(masses))

    @cached_property
    def _log_normalizer(self) -> float:
        total = sum(self._masses)
        return math.log(total.numerator) - math.log(total.denominator) if total else 0.0

    def malformed(self, outputs: Rows) -> tuple[str, Mask]:
        estimates, states, weights = _parts(outputs)
        alive = estimates > -np.inf
        faults = {
            "it returns NaN for log Z; extinction must give -inf": np.isnan(estimates),
            "it returns +inf for log Z": estimates == np.inf,
        }
        if states.size:
            known = np.isin(states, np.arange(self.states)).all(axis=1)
            usable = (np.isfinite(weights) & (weights >= 0)).all(axis=1) & weights.any(axis=1)
            faults[f"a final state is not one of 0 to {self.states - 1}"] = alive & ~known
            negative = alive & (weights < 0).any(axis=1)
            faults["a final weight is negative, as if it were a logarithm"] = negative
            faults["its final weights are NaN, infinite or all zero"] = alive & ~usable & ~negative
        return max(faults, key=lambda text: faults[text].sum()), np.any([*faults.values()], axis=0)

    def impossible(self, outputs: Rows) -> tuple[str, Mask]:
        if not any(self._masses):
            return "it returns a finite log Z where Z is zero", outputs[:, 0] > -np.inf
        empty = [not mass for mass in self._masses]
        weighted: Mask = (self._shares(outputs)[:, empty] > 0).any(axis=1)
        return "it gives final weight to a state of mass zero", weighted

    def _shares(self, outputs: Rows) -> Rows:
        estimates, states, weights = _parts(outputs)
        alive = estimates > -np.inf
        shares = np.zeros((len(outputs), self.states))
        if not states.size:
            shares[alive] = np.nan
            return shares
        weights = weights[alive] / weights[alive].max(axis=1, keepdims=True)
        cells = states[alive].astype(int) + self.states * np.flatnonzero(alive)[:, None]
        weights = weights / weights.sum(axis=1, keepdims=True)
        return np.bincount(cells.ravel(), weights.ravel(), shares.size).reshape(shares.shape)

    def summarise(self, outputs: Rows, call: Call) -> Rows:
        ratios = np.exp(np.minimum(outputs[:, :1] - self._log_normalizer, _LARGEST_LOG))
        return np.hstack([ratios, ratios * self._shares(outputs)])

    @cached_property
    def means(self) -> Claims:
        total = sum(self._masses)
        if not total:
            return Claims([], lambda rows: rows[:, :0], 1, self.allowance)
        alive = [x for x, mass in enumerate(self._masses) if mass]
        means = [Mean("the estimate of Z", "E[estimate / Z]", Fraction(1))]
        for x in alive:
            formula = f"E[estimate / Z * weighted share of state {x}]"
            means.append(Mean(f"the final mass of state {x}", formula, self._masses[x] / total))
        columns = [0, *(x + 1 for x in alive)]
        log_ceiling = sum(map(_log_largest_factor, self.steps)) - self._log_normalizer
        # A logarithm is rounded in proportion to its size, and exp turns that into a ratio.
        logs = sum(np.abs(np.log(s.potential[s.potential > 0])).max() for s in self.steps)
        drift = self.rounding(len(self.steps), self.n) * (1 + float(logs))
        ceiling = _HEADROOM * math.exp(min(log_ceiling + drift, _LARGEST_LOG))
        if self.allowance * ceiling <= USEFUL_ALLOWANCE and not self.sampled:
            allowance = self.allowance * ceiling + drift
            return Claims(means, lambda rows: rows[:, columns], ceiling, allowance, _WORDING)
        # On a long model the bound is so loose that its allowance would excuse anything.
        cut = max(4, USEFUL_ALLOWANCE**4 / self.allowance)

        def values(rows: Rows) -> Rows:
            return np.minimum(rows[:, columns], cut)

        return Claims(means, values, cut, self.allowance * cut + drift, _WORDING, cut=True)

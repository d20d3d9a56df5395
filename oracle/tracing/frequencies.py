"""Holds a traced law against the results of real runs."""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from typing import Any

from mcoracle.tracing.law import Law, Result, Unreliable, alike
from mcoracle.tracing.paths import SLIVER

_FALSE_REFUSAL = 1e-9  # the most often that a right law is refused


def _coarse(outcome: Any) -> Any:
    """Merge floats that only the order of a sum tells apart."""
    if isinstance(outcome, tuple):
        return tuple(map(_coarse, outcome))
    if isinstance(outcome, float) and math.isfinite(outcome):
        return round(float(f"{outcome:.9e}"), 12)
    return outcome


def _events(outcome: Any) -> Iterator[Hashable]:
    """Yield the events that it belongs to: itself, and the value of each of its entries."""
    coarse = _coarse(outcome)
    yield None, coarse
    if isinstance(coarse, tuple):
        yield from enumerate(coarse)


def _divergence(share: float, chance: float) -> float:
    """Return the exponent of Chernoff's bound on a frequency this far from its chance."""
    terms = ((share, chance), (1 - share, 1 - chance))
    return sum(seen * math.log(seen / due) for seen, due in terms if seen)


def hold_against(law: Law, runs: list[Result]) -> None:
    """Raise Unreliable if the runs have a result, or a frequency, that the law rules out."""
    chances: dict[Any, float] = defaultdict(float)
    for outcome, exact in law.probabilities.items():
        for event in _events(outcome):
            chances[event] += float(exact)
    chances |= {("raises", error): float(chance) for error, chance in law.errors.items()}
    unexplored, hits = float(law.unexplored), Counter[Any]()
    for run, count in Counter(run._replace(message="") for run in runs).items():
        outcome = run.outcome
        if run.error is None and outcome not in law.probabilities:
            outcome = next((x for x in law.probabilities if alike(x, outcome)), outcome)
        events = [("raises", run.error)] if run.error else list(_events(outcome))
        if chances[events[0]] + unexplored <= SLIVER:
            raise Unreliable(f"The program gives {run} in a real run, which tracing ruled out.")
        hits.update(dict.fromkeys(events, count))
    for event, chance in chances.items():
        share = hits[event] / len(runs)
        nearest = min(max(share, chance - SLIVER), chance + unexplored + SLIVER)
        if len(runs) * _divergence(share, nearest) > math.log(2 * len(chances) / _FALSE_REFUSAL):
            raise Unreliable(
                f"The program gives a result of traced chance {chance:.3g} in"
                f" {hits[event]:,} of {len(runs):,} real runs."
            )

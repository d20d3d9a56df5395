"""Find the best constant in a claim: close in on it between proved and refuted values."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from fractions import Fraction
from itertools import product
from math import ceil, floor

from mcoracle.proofs.explorer.decision import Best, Decision, Question

RESOLUTION = Fraction(1, 10_000)

_STARTS = tuple(
    map(Fraction, ["1", "0", "2", "1/2", "-1", "10", "1/10", "1000", "1/1000", "-1000"])
)
_SIMPLE = 64  # A proved value with no larger denominator may well be the best.


def narrowing(question: Question, decide_at: Callable[[Fraction], Decision]) -> Iterator[Decision]:
    """Yield the answer so far, after each value that is tried."""
    tried: dict[Fraction, Decision] = {}
    nudged: set[Fraction] = set()
    while (value := _next_value(tried, nudged)) is not None:
        tried[value] = decide_at(value)
        yield _answer(question, tried)


def _bracket(tried: dict[Fraction, Decision]) -> tuple[Fraction | None, Fraction | None]:
    """Return the proved and the refuted value that are nearest to each other."""
    proved, refuted = (
        [value for value, decision in tried.items() if decision.verdict == verdict]
        for verdict in ("proved", "refuted")
    )
    if proved and refuted:
        return min(product(proved, refuted), key=lambda pair: abs(pair[0] - pair[1]))
    return next(iter(proved), None), next(iter(refuted), None)


def _next_value(tried: dict[Fraction, Decision], nudged: set[Fraction]) -> Fraction | None:
    proved, refuted = _bracket(tried)
    if proved is None or refuted is None:
        return next((value for value in _STARTS if value not in tried), None)
    step = RESOLUTION * max(1, floor(abs(proved)))
    between = sorted(
        (value for value in tried if min(proved, refuted) <= value <= max(proved, refuted)),
        key=lambda value: abs(value - proved),
    )
    # Values that stayed unknown leave two gaps, one beside each end.
    gaps = [sorted(between[:2]), sorted(between[-2:])]
    low, high = max(gaps, key=lambda gap: gap[1] - gap[0])
    if high - low <= step * 5 / 4:
        return None
    if proved in (low, high) and proved.denominator <= _SIMPLE and proved not in nudged:
        nudged.add(proved)
        sign = 1 if refuted > proved else -1
        return sign * step * ceil(sign * proved / step + Fraction(1, 4))
    margin = (high - low) / 4 * (len(tried) % 2)  # The simplest value alone may creep.
    return _simplest(low + margin, high - margin)


def _simplest(low: Fraction, high: Fraction) -> Fraction:
    """Return a fraction strictly between the two, with the least denominator.

    >>> print(_simplest(Fraction(1, 2), Fraction(1)), _simplest(Fraction(0), Fraction(1, 3)))
    2/3 1/4
    """
    whole = floor(low)
    if whole + 1 < high:
        return Fraction(whole + 1)
    if low == whole:
        return whole + Fraction(1, floor(1 / (high - whole)) + 1)
    return whole + 1 / _simplest(1 / (high - whole), 1 / (low - whole))


def _answer(question: Question, tried: dict[Fraction, Decision]) -> Decision:
    proved, refuted = _bracket(tried)
    name = str(question.best)
    if proved is None:
        answer = question.unknown(f"proved for none of {name} = {', '.join(map(str, tried))}")
    else:
        answer = replace(tried[proved], reason=f"with {name} = {proved}, {tried[proved].reason}")
    witness = None if refuted is None else tried[refuted].witness
    return replace(answer, witness=witness, best=Best(name, proved, refuted))

"""Operations between two drawn numbers, and orderings of many."""

import operator
from collections.abc import Sequence
from functools import cmp_to_key
from itertools import pairwise
from typing import Any

from mcoracle.tracing import ladders, races, scalars, spacings
from mcoracle.tracing.curves import first_where
from mcoracle.tracing.operations import MIRRORS, NAMES, Function
from mcoracle.tracing.paths import ALREADY_SPENT, Draw, Path, rank, refuse


def combine(function: Function, first: Any, second: Any) -> Any:
    """Return `function(first, second)` for two drawn numbers."""
    if not (isinstance(first, scalars.Drawn) and isinstance(second, scalars.Drawn)):
        refuse("combines a draw with something that is not a real number")
    if Path.current is None:  # the program kept them, and is now run for real
        return function(float(first), float(second))
    name = NAMES.get(function)
    if name in ("minimum", "maximum"):
        chosen = first if first.combine(operator.le, second) == (name == "minimum") else second
        return chosen.combine(type(function(first.sample, second.sample)), None)
    joined = None
    if type(first) is type(second) is scalars.Value:
        joined = ladders.combine(function, first, second)
    if joined is None:
        joined = spacings.combine(function, first, second)
    if joined is not None:
        return joined
    first, second = _settled(first), _settled(second)
    if not (type(first) is scalars.Value and type(second) is scalars.Value):
        return scalars.evaluate(function, first, second)
    if function not in MIRRORS:
        if first.draw is second.draw:
            refuse("does arithmetic with one draw on both sides, which need not be monotone")
        refuse("does arithmetic between two continuous draws")
    truth = type(function(first.sample, second.sample))
    return truth(_compare(function, first, second))


def _settled(number: Any) -> Any:
    """Return a drawn number as a Value, or as a plain number if only one is left."""
    number = number.as_value()
    return number.settled() if type(number) is scalars.Value else number


def _compare(test: Function, first: scalars.Value, second: scalars.Value) -> Any:
    if first.curve.kind is not second.curve.kind and not (
        isinstance(first.sample, float) and isinstance(second.sample, float)
    ):
        refuse("compares two draws of different precision")
    is_twin = first.draw is second.draw and first.curve is second.curve
    if first is second or (is_twin and not first.draw.rounded):
        return test(0, 0)
    if test in (operator.eq, operator.ne):
        equal = _compare(operator.le, first, second) and _compare(operator.ge, first, second)
        return equal == (test is operator.eq)
    (least, most), (other_least, other_most) = first.bounds(), second.bounds()
    if test(least, other_most) == test(most, other_least):
        return test(least, other_most)
    if first.draw is second.draw:
        return _compare_crossing(test, first, second)
    if races.can_race([first, second], largest=False):
        smaller = races.extreme([first, second], largest=False) == 0
    elif first.curve is second.curve and _is_continuous(first):
        smaller = _precedes(first.draw, second.draw) == first.curve.rising
    else:
        refuse("compares two continuous draws that are neither alike nor in a race")
    return test(0, 1) if smaller else test(1, 0)


def _is_continuous(value: scalars.Value) -> bool:
    """Return whether ties between two such values are as rare as rounding."""
    shape = value.curve.shape
    return shape is not None and shape.kind != "power" and abs(shape.shift / shape.scale) <= 16


def _compare_crossing(test: Function, first: scalars.Value, second: scalars.Value) -> Any:
    """Compare a rising and a falling function of one draw, whose answer flips just once."""
    if first.curve.rising == second.curve.rising:
        refuse("has one draw on both sides of a comparison")
    draw, one, other = first.draw, first.curve.value, second.curve.value
    before = test(one(draw.low), other(draw.low))
    cut = first_where(lambda k: test(one(k), other(k)) != before, draw.low, draw.high - 1)
    return before == draw.below(cut)


def _precedes(first: Draw, second: Draw) -> bool:
    """Decide which of two draws on one grid is the smaller, leaving ties out."""
    if first.spent is not None or second.spent is not None:
        refuse(ALREADY_SPENT)
    for one, other in ((first, second), (second, first)):
        one.below(other.low)
        one.below(other.high)
    if first.low != second.low:
        return first.low < second.low
    path = first.path
    path.ideal = True
    if first.peers is None or first.peers is not second.peers:
        # Two independent sorted samples of one range interleave uniformly.
        samples = [list(first.peers or [first]), list(second.peers or [second])]
        merged = []
        while all(samples):
            merged.append(samples[path.choose((len(samples[0]), len(samples[1])))].pop(0))
        rank(merged + samples[0] + samples[1], first.low, first.high)
    assert first.peers is not None
    return first.peers.index(first) < first.peers.index(second)


def _is_less(first: Any, second: Any) -> bool:
    """Order two numbers as numpy sorts them, with NaN last."""
    if _is_nan(first) or _is_nan(second):
        return not _is_nan(first)
    return bool(scalars.evaluate(operator.lt, first, second))


def _is_nan(number: Any) -> bool:
    return not isinstance(number, scalars.Drawn) and bool(number != number)


def sorting_order(numbers: Sequence[Any]) -> list[int]:
    """Return the positions of the numbers from least to greatest; ties keep their order."""

    def compare(i: int, j: int) -> int:
        return -1 if _is_less(numbers[i], numbers[j]) else 1

    return sorted(range(len(numbers)), key=cmp_to_key(compare))


def in_order(numbers: Sequence[Any]) -> list[Any]:
    """Return the numbers sorted, without deciding which went where if they are alike."""
    numbers = [n.as_value() if isinstance(n, scalars.Drawn) else n for n in numbers]
    if len(numbers) > 1 and all(type(number) is scalars.Value for number in numbers):
        draws, curve = [number.draw for number in numbers], numbers[0].curve
        if (
            len(set(draws)) == len(draws)
            and all(number.curve is curve for number in numbers)
            and len({(draw.low, draw.high) for draw in draws}) == 1
            and all(draw.peers is None and draw.spent is None for draw in draws)
        ):
            ranked = [scalars.Value(draw, curve) for draw in _order_statistics(draws)]
            return ranked if curve.rising else ranked[::-1]
        by_range = sorted(numbers, key=scalars.Value.bounds)
        if all(a.bounds()[1] <= b.bounds()[0] for a, b in pairwise(by_range)):
            return by_range
    return [numbers[i] for i in sorting_order(numbers)]


def _order_statistics(draws: list[Draw]) -> list[Draw]:
    path = draws[0].path
    ranked = [Draw(path, draw.size, draw.rounded) for draw in draws]
    rank(ranked, draws[0].low, draws[0].high)
    for draw in draws:
        draw.spent = ranked

    def place() -> None:
        for draw, statistic in zip(draws, reversed(ranked), strict=True):
            draw.point = statistic.place()

    path.placers.append(place)
    return ranked


def extreme(numbers: Sequence[Any], largest: bool) -> int:
    """Return what `np.argmax` or `np.argmin` does: the first NaN, or else the first extreme."""
    for position, number in enumerate(numbers):
        if _is_nan(number):
            return position
    numbers = [_settled(n) if isinstance(n, scalars.Drawn) else n for n in numbers]
    drawn = [i for i, number in enumerate(numbers) if type(number) is scalars.Value]
    rivals = list(range(len(numbers)))
    runners = [numbers[i] for i in drawn]
    if len(drawn) > 2 and races.can_race(runners, largest):
        winner = drawn[races.extreme(runners, largest)]
        rivals = [i for i in rivals if i == winner or i not in drawn]
    best = rivals[0]
    for i in rivals[1:]:
        if _is_less(numbers[best], numbers[i]) if largest else _is_less(numbers[i], numbers[best]):
            best = i
    return best

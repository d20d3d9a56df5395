"""Sums of exponentials. Divided by their total, they are sorted uniforms."""

import math
import operator
from itertools import pairwise
from typing import Any

from mcoracle.tracing import pairs, scalars
from mcoracle.tracing.curves import MAX_DEPTH, Curve, primitive
from mcoracle.tracing.operations import MIRRORS, NAMES, Function
from mcoracle.tracing.paths import Draw, Path, rank, refuse
from mcoracle.tracing.shapes import grid_point, is_moderate

Clocks = frozenset[tuple[Draw, bool]]  # exponentials: each a draw, and whether it is flipped
_NONE: Clocks = frozenset()


class Sum(scalars.Drawn):
    """`scale * sum(above) / sum(below)`, where an empty sum stands for 1."""

    __slots__ = ("above", "below", "scale")

    def __init__(self, scale: Any, above: Clocks, below: Clocks = _NONE) -> None:
        if not is_moderate(scale):
            refuse("sums exponentials at a scale that may underflow or overflow")
        self.scale, self.above, self.below = scale, above, below

    @property
    def sample(self) -> Any:
        return self.scale

    def combine(self, function: Function, other: Any, swapped: bool = False) -> Any:
        if isinstance(other, scalars.Drawn):
            return pairs.combine(function, *((other, self) if swapped else (self, other)))
        name = NAMES.get(function)
        if name in ("add", "subtract") and other == 0:
            return self._rescaled(function, other, swapped)
        if name in ("cast", "negative", "multiply", "divide"):
            return self._rescaled(function, other, swapped)
        if function in MIRRORS and other == 0 and not self.below:
            return function(other, self.scale) if swapped else function(self.scale, other)
        value = self.as_value()
        return scalars.evaluate(function, *((other, value) if swapped else (value, other)))

    def _rescaled(self, function: Function, other: Any, swapped: bool) -> Any:
        scale = scalars.evaluate(
            function, *((other, self.scale) if swapped else (self.scale, other))
        )
        if not isinstance(scale, float):
            refuse("sums exponentials in single precision")
        if other is not None and not (other and math.isfinite(other)) and not is_moderate(scale):
            return scale  # a zero, an infinity or NaN, whatever the sum is
        if swapped and NAMES[function] == "divide":
            return Sum(scale, self.below, self.above)
        return Sum(scale, self.above, self.below)

    def as_value(self) -> Any:
        if not self.above or not self.above <= self.below:
            refuse("uses a sum of exponentials other than as a share of their total")
        draw, _ = next(iter(self.below))
        if self.above == self.below:
            return _about(self.scale, 2 * len(self.below) + MAX_DEPTH, draw.path)
        shares = draw.spent if type(draw.spent) is Shares else Shares(self.below)
        uniform = shares.of(self.above, self.below)
        return uniform.combine(operator.mul, self.scale)


def _about(number: Any, roundings: int, path: Path) -> scalars.Value:
    """Return a value that is `number` but for rounding, whose law the tracer does not know."""
    draw = Draw(path, 2 * roundings + 1, rounded=True)
    draw.proxy = lambda cut: refuse("depends on how a total of exponentials is rounded")
    curve = Curve(lambda k: number * (1 + (k - roundings) * 2.0**-52), 0, draw.size, None)
    return scalars.Value(draw, curve)


class Shares:
    """The partial sums of some exponentials as shares of their total: sorted uniforms."""

    def __init__(self, clocks: Clocks) -> None:
        draws = {draw for draw, _ in clocks}
        if len(draws) < len(clocks) or not all(draw.fresh for draw in draws):
            refuse("sums exponentials that it has already looked at")
        for draw in draws:
            draw.spent = self
        path = draw.path
        path.ideal = True
        path.placers.append(self._place)
        self.clocks = clocks
        self.curve = primitive("spacing", path.frontier.memo)
        self.ranked = [Draw(path, self.curve.high, rounded=True) for _ in range(len(clocks) - 1)]
        rank(self.ranked, 0, self.curve.high)
        self.prefixes = {0: _NONE, len(clocks): clocks}

    def of(self, prefix: Clocks, total: Clocks) -> scalars.Value:
        if self.prefixes.get(len(prefix)) != prefix or total != self.clocks:
            nested = all(prefix <= seen or seen <= prefix for seen in self.prefixes.values())
            if total != self.clocks or not nested:
                refuse("uses sums of exponentials that are not the partial sums of one sequence")
            self.prefixes[len(prefix)] = prefix
        return scalars.Value(self.ranked[len(prefix) - 1], self.curve)

    def _place(self) -> None:
        shares = [0.0, *(self.curve.at(draw.place()) for draw in self.ranked), 1.0]
        for start, stop in pairwise(sorted(self.prefixes)):
            gap = (shares[stop] - shares[start]) / (stop - start)
            for draw, flipped in self.prefixes[stop] - self.prefixes[start]:
                draw.point = grid_point(gap, flipped, draw.size)


def _as_sum(number: Any) -> Sum | None:
    if type(number) is Sum:
        return number
    shape = number.curve.shape
    if shape is None or shape.kind not in ("exponential", "inverse") or shape.shift != 0:
        return None
    if number.draw.high - number.draw.low == 1:
        return None
    scale, clock = number.curve.kind(shape.scale), frozenset({(number.draw, shape.flipped)})
    return Sum(scale, clock) if shape.kind == "exponential" else Sum(scale, _NONE, clock)


def combine(function: Function, first: Any, second: Any) -> Any:
    """Return `function(first, second)` if that is a fact about sums of exponentials, else None."""
    if function in MIRRORS and Sum not in (type(first), type(second)):
        return None
    a, b = _as_sum(first), _as_sum(second)
    if a is None or b is None:
        return None
    name = NAMES.get(function)
    if name == "divide" and first is second:
        return function(a.scale, a.scale)
    if function in MIRRORS and not (a.below or b.below):
        if not a.above <= b.above:
            a, b, function = b, a, MIRRORS[function]
        return Sum(a.scale, a.above, b.above).combine(function, b.scale)
    if name == "divide" and not (a.below or b.below):
        return Sum(function(a.scale, b.scale), a.above, b.above)
    if name == "multiply" and not (a.above and b.above) and not (a.below and b.below):
        return Sum(function(a.scale, b.scale), a.above | b.above, a.below | b.below)
    if name in ("add", "subtract") and a.above and b.above and a.below == b.below:
        signed = function(0 * a.scale, b.scale)
        if signed == a.scale and a.above.isdisjoint(b.above):
            return Sum(signed, a.above | b.above, a.below)
        if signed == -a.scale and b.above < a.above:
            return Sum(-signed, a.above - b.above, a.below)
    return None

"""Monotone floating-point functions of a grid point, shared by all runs of a program."""

import math
import operator
from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np

from mcoracle.tracing.operations import NAMES, Function, turns_at_zero
from mcoracle.tracing.paths import refuse
from mcoracle.tracing.shapes import Shape, shape_after

MAX_DEPTH = 200


def first_where(holds: Callable[[int], Any], low: int, high: int, guess: int | None = None) -> int:
    """Return where a monotone test first holds, given that it fails at `low` and holds at `high`.

    >>> first_where(lambda k: k * k > 50, 0, 100)
    8
    """
    step = 1
    while guess is not None and low < guess < high:
        if holds(guess):
            high, guess = guess, guess - step
        else:
            low, guess = guess, guess + step
        step *= 4
    while high - low > 1:
        middle = (low + high) // 2
        if holds(middle):
            high = middle
        else:
            low = middle
    return high


class Curve:
    """A function that is monotone, and never NaN, on the grid points `range(low, high)`.

    It is evaluated with the program's own operations on the program's own types, so it rounds
    as the program does.
    """

    def __init__(
        self, at: Callable[[int], Any], low: int, high: int, shape: Shape | None, depth: int = 0
    ) -> None:
        self.at, self.low, self.high, self.depth = at, low, high, depth
        self.first, self.last = at(low), at(high - 1)
        self.rising = bool(self.first <= self.last)
        self.kind = type(self.first)
        self.shape = shape if issubclass(self.kind, float) else None
        self.memo: dict[Any, Any] = {low: self.first, high - 1: self.last}

    def value(self, point: int) -> Any:
        """Return `at(point)`, remembered."""
        if point not in self.memo:
            with np.errstate(all="ignore"):
                self.memo[point] = self.at(point)
        return self.memo[point]

    def flip(self, compare: Function, constant: Any) -> tuple[int, Any, Any]:
        """Return the point where an inequality flips, its answer below it and from it on."""
        key = (compare, constant, type(constant))
        found = self.memo.get(key)
        if found is None:
            with np.errstate(all="ignore"):
                found = self.memo[key] = self._find_flip(compare, constant)
        return found

    def _find_flip(self, compare: Function, constant: Any) -> tuple[int, Any, Any]:
        before, after = compare(self.first, constant), compare(self.last, constant)
        if before == after:
            return self.high, before, after
        guess, at, wanted = None, self.at, bool(after)
        if self.shape and self.shape.kind == "uniform":
            share = (float(constant) - self.first) / (self.last - self.first)
            guess = self.low + int(share * (self.high - self.low)) if 0 <= share <= 1 else None
        cut = first_where(
            lambda k: bool(compare(at(k), constant)) is wanted, self.low, self.high - 1, guess
        )
        return cut, before, after

    def pieces(
        self, function: Function, constant: Any, swapped: bool, span: tuple[int, int] | None
    ) -> Pieces:
        """Return `function(self, constant)`, on `span` if given, as monotone pieces."""
        # 0.0 and -0.0 are one key, and divide differently.
        key = (function, constant or repr(constant), type(constant), swapped, span)
        found = self.memo.get(key)
        if found is None:
            with np.errstate(all="ignore"):
                found = Pieces(self, function, constant, swapped, span or (self.low, self.high))
            self.memo[key] = found
        return found


class Pieces:
    """An operation on a curve. Each part is (its end, a Curve or a function giving a constant)."""

    def __init__(
        self, curve: Curve, function: Function, constant: Any, swapped: bool, span: tuple[int, int]
    ) -> None:
        name, self._depth = NAMES[function], curve.depth + 1
        if self._depth > MAX_DEPTH:
            refuse(f"applies more than {MAX_DEPTH} operations in a row to one draw")
        if swapped and name == "power" and not constant > 0:
            refuse("raises a number that is not positive to the power of a draw")
        self._inner = curve
        self._at = _compose(function, curve.at, constant, swapped)
        self._last_step = _compose(function, curve.value, constant, swapped)
        self._shape = curve.shape and shape_after(curve.shape, name, constant, swapped)
        self.parts: list[tuple[int, Any]] = []
        self.finite = True
        self._last_constant: str | None = None
        cuts = {curve.flip(test, 0)[0] for test in turns_at_zero(name, constant, swapped)}
        ends = sorted({*span, *(cut for cut in cuts if span[0] < cut < span[1])})
        for low, high in pairwise(ends):
            self._add_monotone(low, high)

    def signals(self, point: int, errors: dict[str, Any]) -> bool:
        """Return whether the operation itself raises there, under this error state of numpy."""
        try:
            with np.errstate(**errors):
                self._last_step(point)
        except (ArithmeticError, ValueError) as error:
            return isinstance(error, FloatingPointError)
        return False

    def _defined(self, point: int) -> bool:
        try:
            value = self._at(point)
        except ArithmeticError, ValueError:
            return False
        if isinstance(value, complex):
            refuse("makes a complex number from a draw")
        self.finite &= abs(value) < math.inf
        return bool(value == value)

    def _add_monotone(self, low: int, high: int) -> None:
        """Add a stretch that is monotone, except that it may raise or be NaN towards its ends."""
        defined, last = self._defined, high - 1
        start, stop = low, high
        at_low, at_last = defined(low), defined(last)
        if not (at_low and at_last):
            # Between two overflows of opposite sign lies a zero.
            zero = self._inner.flip(operator.lt, 0)[0]
            candidates = (low, last, (low + high) // 2, zero - 1, zero)
            inside = next((k for k in candidates if low <= k < high and defined(k)), None)
            if inside is None:
                return self._add_undefined(low, high)
            if not at_low:
                start = first_where(defined, low, inside, low + 1)
                self._add_undefined(low, start)
            if not at_last:
                stop = first_where(lambda k: not defined(k), inside, last, last - 1)
        curve = Curve(self._at, start, stop, self._shape, self._depth)
        value = curve.first
        if value == curve.last and repr(value) == repr(curve.last):
            self._add_constant(stop, repr(value), lambda: value)
        else:
            self.parts.append((stop, curve))
            self._last_constant = None
        if stop < high:
            self._add_undefined(stop, high)

    def _add_undefined(self, low: int, high: int) -> None:
        at = self._last_step

        def way_of_failing(point: int) -> str:
            try:
                return repr(at(point))
            except (ArithmeticError, ValueError) as error:
                return type(error).__name__

        if (label := way_of_failing(low)) != way_of_failing(high - 1):
            refuse("has an operation on a draw that fails in two ways")
        self._add_constant(high, label, lambda: at(low))

    def _add_constant(self, end: int, label: str, constant: Callable[[], Any]) -> None:
        if label == self._last_constant:
            self.parts.pop()
        self.parts.append((end, constant))
        self._last_constant = label


def _compose(
    function: Function, inner: Callable[[int], Any], constant: Any, swapped: bool
) -> Callable[[int], Any]:
    if constant is None:
        return lambda k: function(inner(k))
    if swapped:
        return lambda k: function(constant, inner(k))
    return lambda k: function(inner(k), constant)


def _open_uniform(k: int) -> float:
    return (k + 0.5) * 2.0**-52


def _exponential(k: int) -> float:
    return -math.log1p(-_open_uniform(k))


# For each primitive draw: its value at a grid point, the size of the grid, and its shape.
# The first two grids are the generators' own; the others stand in for a continuous law.
_PRIMITIVES: dict[str, tuple[Callable[[int], float], int, Shape]] = {
    "uniform": (lambda k: k * 2.0**-53, 2**53, Shape("uniform", 1.0)),
    "single": (lambda k: k * 2.0**-24, 2**24, Shape("uniform", 1.0)),
    "spacing": (_open_uniform, 2**52, Shape("uniform", 1.0)),
    "exponential": (_exponential, 2**52, Shape("exponential", 1.0, 0.0, True)),
    "gumbel": (lambda k: -math.log(_exponential(k)), 2**52, Shape("log", -1.0, 0.0, True)),
}


def primitive(name: str, memo: dict[Any, Any]) -> Curve:
    """Return the curve of a primitive draw. Curves derived from it last as long as `memo`."""
    curve: Curve | None = memo.get(name)
    if curve is None:
        at, size, shape = _PRIMITIVES[name]
        # A grid of 2**24 is too coarse to pass for a continuous law in a race.
        curve = memo[name] = Curve(at, 0, size, None if name == "single" else shape)
    return curve

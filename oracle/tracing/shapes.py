"""Recognises a function of a uniform as a function of an exponential, for races and spacings."""

import math
from typing import Any, NamedTuple


class Shape(NamedTuple):
    """`scale * core + shift`, where `kind` names the core.

    With U uniform and E = -log U, or -log(1 - U) if `flipped`, the cores are "uniform" U,
    "exponential" E, "log" log E and "inverse" 1 / E. The kind "power" is exp(scale * E).
    """

    kind: str
    scale: float
    shift: float = 0.0
    flipped: bool = False

    @property
    def is_steep(self) -> bool:
        """Whether it underflows or overflows too often. u ** 16 does with chance under 2**-64."""
        return self.kind == "power" and abs(self.scale) > 16

    @property
    def is_flat(self) -> bool:
        """Whether it stays so near 1 that rounding takes too much of the noise."""
        return self.kind == "power" and abs(self.scale) * _LARGEST_SHIFT < 1

    @property
    def is_fine(self) -> bool:
        return not (self.is_steep or self.is_flat)


_NEGLIGIBLE = 2.0**-56  # a guard such as log(u + 1e-20) moves no point of the grid but 0
_LARGEST_SHIFT = 2.0**11  # beyond this, adding the shift rounds away too much of the noise


def is_moderate(scale: float) -> bool:
    """Return whether a draw of this scale neither underflows nor overflows, but for 2**-53."""
    return 1e-290 < abs(scale) < 1e290


def shape_after(shape: Shape, name: str, constant: Any, swapped: bool) -> Shape | None:
    """Return the shape that an operation leaves, or None if it has none."""
    try:
        after = _transform(shape, name, None if constant is None else float(constant), swapped)
    except ArithmeticError, ValueError:
        return None
    if after is None or not is_moderate(after.scale):
        return None
    return after if abs(after.shift) <= _LARGEST_SHIFT * abs(after.scale) else None


def _transform(shape: Shape, name: str, c: float | None, swapped: bool) -> Shape | None:
    kind, a, b, flipped = shape
    if name == "cast" or (name == "multiply" and c == 1):
        return shape
    if kind == "power":
        return Shape("exponential", a, 0.0, flipped) if name == "log" and shape.is_fine else None
    if name == "negative":
        return Shape(kind, -a, -b, flipped)
    if name == "log1p":
        return _logarithm(Shape(kind, a, b + 1, flipped))
    if name == "log":
        return _logarithm(shape)
    if name == "exp" and kind == "exponential" and b == 0:
        return Shape("power", a, 0.0, flipped)
    if name == "reciprocal":
        name, c, swapped = "divide", 1.0, True
    if c is None:
        return None
    if name == "add":
        return Shape(kind, a, b + c, flipped)
    if name == "subtract":
        return Shape(kind, -a, c - b, flipped) if swapped else Shape(kind, a, b - c, flipped)
    if name == "multiply":
        return Shape(kind, a * c, b * c, flipped)
    if name == "divide" and not swapped:
        return Shape(kind, a / c, b / c, flipped)
    if name == "divide" and kind == "exponential" and b == 0:
        return Shape("inverse", c / a, 0.0, flipped)
    if name == "power" and not swapped and kind == "uniform" and (a, b) in ((1, 0), (-1, 1)):
        return Shape("power", -c, 0.0, a < 0)
    if name == "maximum" and kind != "log" and a > 0 and b == 0 and c < _NEGLIGIBLE * a:
        return shape
    return None


def _logarithm(shape: Shape) -> Shape | None:
    kind, a, b, flipped = shape
    if kind == "uniform" and a < 0 and b == -a:
        return Shape("exponential", -1.0, math.log(b), True)
    if kind == "log" or not 0 <= b < _NEGLIGIBLE * a:
        return None
    if kind == "uniform":
        return Shape("exponential", -1.0, math.log(a), False)
    return Shape("log", 1.0 if kind == "exponential" else -1.0, math.log(a), flipped)


def grid_point(exponential: float, flipped: bool, size: int) -> int:
    """Return the point of a grid of uniforms at which E takes about this value."""
    uniform = -math.expm1(-exponential) if flipped else math.exp(-exponential)
    return min(int(uniform * size), size - 1)

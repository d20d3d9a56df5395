"""Sorted draws made one after another.

E_1 / n, E_1 / n + E_2 / (n - 1), ... are n exponentials in order. So running products of
u_1 ** (1 / n), u_2 ** (1 / (n - 1)), ... are n uniforms in order, largest first.
"""

import math
import operator
from typing import Any

from mcoracle.tracing import scalars
from mcoracle.tracing.curves import primitive
from mcoracle.tracing.operations import NAMES, Function
from mcoracle.tracing.paths import MAX_TRIALS, Draw, binomial_weights, rank, refuse
from mcoracle.tracing.shapes import Shape, grid_point

_STEP_KINDS = {"add": "exponential", "multiply": "power"}


class Ladder:
    """n sorted exponentials. `steps` are the program's draws that have led up it so far."""

    def __init__(self, first: Draw, flipped: bool, n: int) -> None:
        path = first.path
        self.curve = primitive("exponential", path.frontier.memo)
        self.rungs = [Draw(path, self.curve.high, rounded=True) for _ in range(n)]
        self.steps = [(first, flipped)]
        # The program may have looked at the first rung already.
        low, high = sorted((self._cut(first.low), self._cut(first.high)))
        if first.fresh:
            low, high = 0, self.curve.high
        if low == high:
            refuse("builds sorted draws on one that it has all but pinned down")
        beside = 1 + path.choose(binomial_weights(n, high - low, self.curve.high - high)[1:])
        rank(self.rungs[:beside], low, high)
        rank(self.rungs[beside:], high, self.curve.high)
        first.spent, first.proxy = self, self._first_is_below
        path.ideal = True
        path.placers.append(self._place)
        path.ladders |= dict.fromkeys(self.rungs, self)

    def _cut(self, cut: int) -> int:
        """Return the cut of the first rung's grid that matches this cut of the first step's."""
        first, flipped = self.steps[0]
        survival: float = (first.size - cut if flipped else cut) / first.size
        return round((1 - math.pow(survival, 1 / len(self.rungs))) * self.curve.high)

    def _first_is_below(self, cut: int) -> bool:
        return self.rungs[0].below(self._cut(cut)) == self.steps[0][1]

    def climb(self, step: Draw, flipped: bool) -> scalars.Value:
        step.spent = self
        self.steps.append((step, flipped))
        return scalars.Value(self.rungs[len(self.steps) - 1], self.curve)

    def _place(self) -> None:
        # The end of a high rung may take a step too long for any draw.
        heights = [0.0, *(self.curve.at(rung.place(inside=True)) for rung in self.rungs)]
        for k, (step, flipped) in enumerate(self.steps):
            gap = (len(self.rungs) - k) * (heights[k + 1] - heights[k])
            step.point = grid_point(gap, flipped, step.size)


def combine(function: Function, first: scalars.Value, second: scalars.Value) -> Any:
    """Return `function(first, second)` if that is the next rung of a ladder, else None."""
    kind = _STEP_KINDS.get(NAMES.get(function, ""))
    for base, step in ((first, second), (second, first)):
        base_shape, step_shape = base.curve.shape, step.curve.shape
        if not (base_shape and step_shape and base_shape.kind == step_shape.kind == kind):
            return None
        if base_shape.shift or step_shape.shift or not step_shape.is_fine:
            return None
        if base.draw is not step.draw and step.draw.fresh:
            found = _ladder_under(base.draw, base_shape, step_shape)
            if found:
                ladder, scale = found
                rung = ladder.climb(step.draw, step_shape.flipped).combine(operator.mul, scale)
                rung = rung.combine(math.exp, None) if kind == "power" else rung
                return rung.combine(type(function(first.sample, second.sample)), None)
    return None


def _ladder_under(base: Draw, shape: Shape, step: Shape) -> tuple[Ladder, float] | None:
    """Return the ladder that this step continues or begins, and the scale of its rungs."""
    ladder: Ladder | None = base.path.ladders.get(base)
    if ladder is not None:
        left = len(ladder.rungs) - len(ladder.steps)
        is_top = base is ladder.rungs[len(ladder.steps) - 1]
        return (ladder, shape.scale) if is_top and _same(step.scale * left, shape.scale) else None
    if base.spent is not None or base.peers is not None or not 0.4 < shape.scale / step.scale < 1:
        return None
    n = round(step.scale / (step.scale - shape.scale))
    if n > MAX_TRIALS or not _same(shape.scale * n, step.scale * (n - 1)):
        return None
    return Ladder(base, shape.flipped, n), shape.scale * n


def _same(first: float, second: float) -> bool:
    return math.isclose(first, second, rel_tol=2.0**-50)

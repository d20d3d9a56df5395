"""The law of a program by running it on every point of a coarse grid, and the traced one."""

import contextlib
import random
import sys
import warnings
from collections import Counter
from collections.abc import Callable
from fractions import Fraction
from typing import Any, NamedTuple
from unittest import mock

import numpy as np

from mcoracle.tracing import Tracer, Untraceable, curves, search
from mcoracle.tracing.shapes import Shape

GRID = 16


class Kit(NamedTuple):
    """What a program makes its generators with, and its two global ones."""

    default_rng: Callable
    RandomState: Callable
    Random: Callable
    numpy_global: Any
    standard_global: Any


REAL = Kit(
    # Through the module at each call, as a program would.
    lambda seed=None: np.random.default_rng(seed),
    lambda seed=None: np.random.RandomState(seed),
    lambda seed=None: random.Random(seed),
    np.random,
    random,
)


class Exhausted(BaseException):
    """A run needs a draw that has not been chosen yet."""


class Walk:
    """Runs a program on every choice of draws. Generators with one seed get the same draws."""

    def __init__(self):
        self.chosen, self.positions, self.missing = {}, Counter(), None

    def generator(self, kind, seed=None):
        # One without a seed is known by the line that makes it, whichever run that happens in.
        name = ("line", sys._getframe(2).f_lineno) if seed is None else seed
        return GridGenerator(self, (kind, name))

    def kit(self):
        makers = [lambda seed=None, k=kind: self.generator(k, seed) for kind in Kit._fields[:3]]
        return Kit(*makers, self.generator("numpy", 0), self.generator("standard", 0))

    def draw(self, generator):
        name = generator.stream, self.positions[generator]
        self.positions[generator] += 1
        if name not in self.chosen:
            self.missing = self.missing or name
            raise Exhausted
        return self.chosen[name] / GRID

    def law(self, program):
        law, work, rng = Counter(), [{}], self.generator("handed", 0)
        while work:
            self.chosen, self.positions, self.missing = work.pop(), Counter(), None
            with contextlib.suppress(Exhausted):
                result = search.run(program, rng)
            if self.missing:
                work += [self.chosen | {self.missing: k} for k in range(GRID)]
            else:
                law[result.error or result.outcome] += Fraction(1, GRID ** len(self.chosen))
        return law


class GridGenerator:
    def __init__(self, walk, stream):
        self.walk, self.stream = walk, stream

    def random(self, size=None):
        if size is None:
            return self.walk.draw(self)
        return np.array([self.walk.draw(self) for _ in range(size)])


def compare(make):
    """Return "right", "wrong", "refused" or "ideal" for the program that `make(kit)` gives.

    No real run is made, since those draw from the fine grid: the tracer must be right without them.
    """
    coarse = {"uniform": (lambda k: k / GRID, GRID, Shape("uniform", 1.0))}
    with mock.patch.dict(curves._PRIMITIVES, coarse), warnings.catch_warnings(action="ignore"):
        program = make(REAL)
        try:
            law = Tracer(program).law(program, runs=0)
        except Untraceable:
            return "refused"
        if law.ideal:  # an ideal law leaves out ties, which this grid makes common
            return "ideal"
        walk = Walk()
        return "right" if law.probabilities | law.errors == walk.law(make(walk.kit())) else "wrong"

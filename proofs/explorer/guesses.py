"""Guess at a lemma: factors for some kernels, so that their combination is never negative."""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import islice, product
from typing import Any

import numpy as np
import sympy
from sympy import Dummy, Expr, Poly, Rational, S
lazy from scipy.optimize import linprog  # type: ignore[attr-defined]

from mcoracle.proofs.explorer.algebra import Array
from mcoracle.proofs.explorer.kernels import Kernel, Kernels, symbol

type Guess = dict[Kernel, Expr]  # Each factor is a polynomial in the quantities.
type Point = Mapping[Any, Expr]  # A value for each quantity's symbol.

_ROUNDING = 1e-10
_SHALLOWEST_CUT = 1e-6
_MOST_SECANTS = 4
_DENOMINATORS = (2, 4, 12, 100, 10_000)


def sum_of(guess: Guess) -> Expr:
    """Return what a guess sums to."""
    whole: Expr = sympy.expand(sum(factor * kernel.sums_to for kernel, factor in guess.items()))
    return whole


def tangents(kernels: Kernels, polynomial: Expr) -> Iterator[Guess]:
    """Yield tangent planes of a polynomial F, or of F over a factor, at the quantities themselves.

    With kernels k that sum to A and the weight w, F(A) w + Σ ∂F/∂A (k − A w) sums to F(A). If F is
    convex enough, that is never negative, and this is Jensen's inequality read backwards.
    """
    weight = kernels.members[0]
    for reading, unknowns in _readings(kernels, polynomial):
        back = {unknown: kernel.sums_to for unknown, kernel in unknowns.items()}
        # G (2 − C) − BC² is not concave, but G − BC²/(2 − C) is.
        slopes = [reading.diff(a) for a in unknowns if sympy.degree(reading, a) == 1]
        slopes.sort(key=lambda slope: not slope.as_coeff_Add()[0])  # One that can be 0 says less.
        for scale in dict.fromkeys([S.One, *(slope for slope in slopes if not slope.is_number)]):
            factors = {a: scale * reading.diff(a) - reading * scale.diff(a) for a in unknowns}
            constant = scale * reading - sum(a * factor for a, factor in factors.items())
            guess = {unknowns[a]: factor for a, factor in factors.items()} | {weight: constant}
            yield {k: f for k, value in guess.items() if (f := sympy.expand(value.xreplace(back)))}


def secants(kernels: Kernels, polynomial: Expr) -> Iterator[Guess]:
    """Yield the polynomial with one factor of each of its products replaced by its kernel."""
    choices = []
    for term in sympy.Add.make_args(polynomial):
        factors: list[Any] = sorted(term.free_symbols, key=str) or [S.One]
        choices.append([(kernel, term / a) for a in factors if (kernel := kernels.usual(a))])
    for chosen in islice(product(*choices), _MOST_SECANTS):
        guess: Guess = {}
        for kernel, factor in chosen:
            guess[kernel] = guess.get(kernel, S.Zero) + factor
        yield guess


def _readings(kernels: Kernels, polynomial: Expr) -> Iterator[tuple[Expr, dict[Dummy, Kernel]]]:
    """Yield the polynomial in unknowns that have kernels. A square may be one unknown."""
    names = sorted(polynomial.free_symbols, key=str)
    squares = ([True, False] if kernels.usual(a**2) else [False] for a in names)  # type: ignore[operator]
    seen = set()
    for squared in product(*squares):
        unknowns = {a**k: Dummy() for a in names for k in (1, 2)}  # type: ignore[operator]
        reading: Any = S.Zero
        for powers, factor in Poly(polynomial, *names).terms():
            for a, power, square in zip(names, powers, squared, strict=True):
                pairs, rest = divmod(power, 2) if square else (0, power)
                factor *= unknowns[a**2] ** pairs * unknowns[a] ** rest  # type: ignore[operator]
            reading += factor
        used = {d: kernels.usual(a) for a, d in unknowns.items() if reading.has(d)}
        found = {d: kernel for d, kernel in used.items() if kernel}
        if len(found) == len(used) and (key := tuple(found.values())) not in seen:
            seen.add(key)
            yield reading, found


def seems_true(kernels: Kernels, guess: Guess, point: Point) -> bool:
    """Return whether, with the quantities at `point`, the guess holds on a grid of states."""
    factors = np.array([float(factor.xreplace(point)) for factor in guess.values()])
    return _holds(kernels.on_grid(list(guess), float(point[symbol("O")])), factors)


def _holds(grid: Array, factors: Array) -> bool:
    return bool(np.all(grid @ factors >= -_ROUNDING * (abs(grid) @ abs(factors))))


def cuts(kernels: Kernels, chosen: Sequence[Kernel], point: Point) -> Iterator[Guess]:
    """Yield guesses with constant factors whose sum is negative at `point`, the simplest first."""
    grid = kernels.on_grid(chosen)
    sizes = abs(grid).max(axis=1)
    grid = grid[sizes > 0] / sizes[sizes > 0, None]
    sums = np.array([float(kernel.sums_to.xreplace(point)) for kernel in chosen])
    deepest = linprog(sums, -grid, np.zeros(len(grid)), bounds=(-1, 1))  # type: ignore[no-untyped-call]
    if not deepest.success or deepest.fun > -_SHALLOWEST_CUT:
        return
    # Between the points of the grid the deepest cut may fail, so the last guesses give way.
    weight = np.zeros(len(chosen))
    weight[max(k for k, kernel in enumerate(chosen) if kernel.sums_to == 1)] = -deepest.fun
    tried = set()
    for slack, largest in product((0, 1 / 16, 1 / 2), _DENOMINATORS):
        factors = [Fraction(f).limit_denominator(largest) for f in deepest.x + slack * weight]
        floats = np.array(factors, float)
        if floats @ sums < deepest.fun / 4 and _holds(grid, floats) and (*factors,) not in tried:
            tried.add((*factors,))
            yield {kernel: Rational(f) for kernel, f in zip(chosen, factors, strict=True) if f}

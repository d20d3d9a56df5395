"""Bound a formula over whole cells of the line, by interval arithmetic in floating point.

Samples can miss a peak, and a bound cannot. A range is an array of two rows, the low ends and the
high ends. Products are bounded by their logarithms, as x²⁰ exp(−x) is ∞ × 0 far out.
"""

from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np
import sympy
from sympy import Add, And, Expr, Mul, Or, Piecewise, Pow
from sympy.core.relational import Relational
lazy from scipy import special

from mcoracle.proofs.explorer.algebra import Array

_MONOTONE = ("exp", "log", "atan", "tanh", "sinh", "asinh", "erf", "erfc", "floor", "sign")


def ceilings(function: Expr, edges: Array) -> Array:
    """Return a bound on a function of one symbol between each two edges. It may be NaN."""
    with np.errstate(all="ignore"):
        return np.exp(_logs(function, np.array([edges[:-1], edges[1:]]))[1])


def _logs(part: Any, cells: Array) -> Array:
    """Return the range of log |part|."""
    match part:
        case sympy.exp():
            return _range(part.exp, cells)
        case sympy.cosh():
            return _logs(part.rewrite(sympy.exp), cells)
        case Mul():
            return reduce(np.add, (_logs(factor, cells) for factor in part.args))
        case Pow():
            return _product(_logs(part.base, cells), _range(part.exp, cells))
        case Add() if all(term.is_nonnegative for term in part.args):
            return reduce(np.logaddexp, (_logs(term, cells) for term in part.args))
        case Piecewise():
            return _by_cases(part, _logs, cells)
    low, high = _range(part, cells)
    return np.log([np.maximum(np.maximum(low, -high), 0), np.maximum(-low, high)])


def _range(part: Any, cells: Array) -> Array:
    if part.is_number:
        return np.full_like(cells, float(part))
    match part:
        case sympy.Symbol():
            return cells
        case Piecewise():
            return _by_cases(part, _range, cells)
        case sympy.Heaviside():
            return _range(part.rewrite(Piecewise), cells)
        case sympy.Abs():
            return np.exp(_logs(part.args[0], cells))
        case Pow() if part.exp.is_odd:
            size, base = np.exp(_logs(part, cells)), _range(part.base, cells)
            return np.where([base[0] >= 0, base[1] <= 0], [size[0], -size[0]], [-size[1], size[1]])
        case Pow() | sympy.cosh():
            return np.exp(_logs(part, cells))
        case sympy.sin() | sympy.cos():
            low, high = _range(part.args[0], cells)
            middle = getattr(np, part.func.__name__)((low + high) / 2)
            return np.clip([middle - (high - low) / 2, middle + (high - low) / 2], -1, 1)
    joins: Any = {Add: np.add, Mul: _product, sympy.Min: np.minimum, sympy.Max: np.maximum}
    if part.func in joins:
        return reduce(joins[part.func], (_range(each, cells) for each in part.args))
    if (name := part.func.__name__) not in _MONOTONE:
        raise ValueError(f"a density's formula cannot use {name}: give a scipy distribution")
    ends = _range(part.args[0], cells)
    ends = np.maximum(ends, 0) if name == "log" else ends
    return np.sort(getattr(np if hasattr(np, name) else special, name)(ends), axis=0)


def _product(first: Array, second: Array) -> Array:
    corners = (first[:, None] * second).reshape(4, -1)
    return np.array([np.fmin.reduce(corners), np.fmax.reduce(corners)])


def _by_cases(part: Any, bound: Callable[[Any, Array], Array], cells: Array) -> Array:
    """Join the ranges of the cases that may arise in each cell."""
    joined, is_open = np.full_like(cells, np.inf) * [[1], [-1]], np.ones(cells.shape[1], bool)
    for value, test in part.args:
        (low, high), (surely, maybe) = bound(value, cells), _truth(test, cells)
        wider = [np.minimum(joined[0], low), np.maximum(joined[1], high)]
        joined, is_open = np.where(is_open & maybe, wider, joined), is_open & ~surely
    return joined


def _truth(test: Any, cells: Array) -> Any:
    """Return where a condition holds throughout a cell, and where it may hold."""
    if isinstance(test := test.to_nnf(), And | Or):
        join = np.logical_and if isinstance(test, And) else np.logical_or
        return reduce(join, (_truth(each, cells) for each in test.args))
    if isinstance(test, Relational):
        low, high = _range(test.lhs - test.rhs, cells)
        above, below = (bool(test.func(sign, 0)) for sign in (1, -1))
        is_known, holds = (low > 0) | (high < 0), np.where(low > 0, above, below)
        return np.array([is_known & holds, ~is_known | holds])
    return np.full(cells.shape, [[test is sympy.true], [True]])

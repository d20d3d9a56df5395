"""Look for counterexamples in floating point, over masses of every order of magnitude."""

from collections.abc import Callable, Iterator
from fractions import Fraction
from itertools import product
from typing import Any

import numpy as np
from scipy.optimize import differential_evolution  # type: ignore[attr-defined]

from mcoracle.proofs.core.terms import Term
from mcoracle.proofs.explorer.witnesses import Guess, Judge, after_copying

type Array = Any  # An array with one entry for each pair tried, or a float.

_STATES = (2, 3, 4, 5, 6, 8)
_DEPTHS = (4, 12, 40)  # How far the logarithms of the weights spread.
_ROUNDING = 1e-14
_HUGE = Fraction(10**300)
_BINARY: dict[str, Callable[[Array, Array], Array]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "and": np.minimum,
    "implies": lambda a, b: np.fmax(-a, b),
}


def descend(judge: Judge, attempt: int) -> Iterator[Guess]:
    """Yield the pairs at which the formula seems to fail by the most."""
    for depth, states in product(_DEPTHS, _STATES):
        for copies in judge.copies(states)[-1:]:
            best = differential_evolution(
                _objective,
                [(0, 1)] * (2 * states + 1),
                args=(judge.formula, depth, copies),
                maxiter=min(40 * (1 + attempt), 400),
                popsize=12,
                tol=1e-9,
                seed=attempt,
                polish=False,
                updating="deferred",
                vectorized=True,
            )
            if best.fun < -_ROUNDING:
                p, q, k = _decode(best.x, depth, copies)
                yield Guess([*map(Fraction, p)], [*map(Fraction, q)], int(k))


def _decode(point: Array, depth: int, copies: int) -> tuple[Array, Array, Array]:
    """Map the unit cube to laws and a number of copies. A tenth of each edge gives mass zero."""
    weights = np.expm1(depth * np.maximum(point[1:] - 0.1, 0))
    p, q = (half / half.sum(axis=0) for half in np.split(weights, 2))
    return p, q, np.rint(copies ** point[0])


def _objective(point: Array, formula: Term, depth: int, copies: int) -> Array:
    with np.errstate(all="ignore"):
        p, q, k = _decode(point, depth, copies)
        margin = _estimate(formula, after_copying(quantities(p, q), k)) + 0 * (p[0] + q[0])
    return np.nan_to_num(margin, nan=2)


def quantities(p: Array, q: Array) -> dict[str, Array]:
    """Return each quantity, for laws that run along the first axis."""
    forth, back = p[:, None] * q[None], p[None] * q[:, None]
    diagonal = np.minimum(forth, back).sum(axis=1)
    chance = (p * q).sum(axis=0)
    return {
        "O": np.minimum(p, q).sum(axis=0),
        "C": diagonal.sum(axis=0),
        "G": np.nansum(p * q / (p + q - diagonal), axis=0),
        "I": chance,
        "B": np.nansum(forth * back / (forth + back), axis=(0, 1)) + chance / 2,
        "BC": np.sqrt(p * q).sum(axis=0),
    }


def _estimate(term: Term, values: dict[str, Array]) -> Array:
    """Return a number's value, or a formula's margin: from −1 (false) to 1 (true)."""
    args = [_estimate(arg, values) for arg in term.args]
    match term.op:
        case "number":
            return np.float64(max(min(term.value, _HUGE), -_HUGE))
        case "entry":
            return values[term.name]
        case "power":
            return args[0] ** float(term.value)
        case "if":
            return np.where(args[0] >= 0, args[1], args[2])
        case "not":
            return -args[0]
        case "<=" | "<" | "=":
            # Relative, so that a failure where both sides are tiny counts as much as any other.
            scale = sum(_magnitude(arg, values) for arg in term.args) + np.finfo(float).tiny
            margin = (args[1] - args[0]) / scale
            return -abs(margin) if term.op == "=" else margin
    return _BINARY[term.op](*args)


def _magnitude(term: Term, values: dict[str, Array]) -> Array:
    """Return the size that `term` would have if nothing in it cancelled."""
    if term.op in ("+", "-", "*"):
        a, b = (_magnitude(arg, values) for arg in term.args)
        return a * b if term.op == "*" else a + b
    return abs(_estimate(term, values))

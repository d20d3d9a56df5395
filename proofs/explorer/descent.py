"""Look for counterexamples in floating point, over masses of every order of magnitude."""

from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import partial
from itertools import product

import numpy as np
from scipy.optimize import differential_evolution  # type: ignore[attr-defined]

from mcoracle.proofs.core.terms import Term, entry
from mcoracle.proofs.explorer.algebra import Array, estimate
from mcoracle.proofs.explorer.witnesses import Guess, Judge

type Shape = Callable[[Array], tuple[Array, Array]]  # From the unit cube to two vectors of weights.

_FEW_STATES = (2, 3, 4, 5, 6, 8)
_DEPTHS = (4, 12, 40)  # How far the logarithms of the weights spread.
_MANY_STATES = (12, 24, 48, 96, 192)
_MOST_PAIRED_STATES = 48  # For quantities that cost a step for each pair of states.
_KNOTS = 5
_ROUNDING = 1e-14


def descend(judge: Judge, attempt: int) -> Iterator[Guess]:
    """Yield the pairs at which the formula seems to fail by the most, the smaller ones first."""
    few = [(k, 2 * k, partial(_free, depth=depth)) for depth, k in product(_DEPTHS, _FEW_STATES)]
    paired = not judge.quantities.accepting.keys().isdisjoint(judge.names)
    most = min(judge.room, _MOST_PAIRED_STATES if paired else judge.room)
    sizes = sorted({min(k, most) for k in _MANY_STATES if most > _FEW_STATES[-1]})
    many = [(k, _KNOTS + 7, partial(_ladder, states=k)) for k in sizes]
    for states, dimension, shape in [*few[: len(_FEW_STATES)], *many, *few[len(_FEW_STATES) :]]:
        for copies in judge.copies(states)[-1:]:
            best = differential_evolution(
                _objective,
                [(0, 1)] * (dimension + 1),
                args=(judge, shape, copies),
                maxiter=min(40 * (1 + attempt), 400),
                popsize=12 if states in _FEW_STATES else 6,
                tol=1e-9,
                seed=attempt,
                polish=False,
                updating="deferred",
                vectorized=True,
            )
            if best.fun < -_ROUNDING:
                p, q, k = _decode(best.x[:, None], shape, copies)
                yield Guess([*map(Fraction, p[:, 0])], [*map(Fraction, q[:, 0])], int(k[0]))


def _free(point: Array, depth: int) -> tuple[Array, Array]:
    """Give each weight a coordinate of its own. A tenth of each edge gives mass zero."""
    p, q = np.split(np.expm1(depth * np.maximum(point - 0.1, 0)), 2)
    return p, q


def _ladder(point: Array, states: int) -> tuple[Array, Array]:
    """Space log(p/q) evenly, with a smooth profile of mass, between a state for each law alone."""
    (spread, centre, tilt, bend, only_p, only_q, contrast), knots = point[:7], point[7:]
    place = np.linspace(0, 1, states - 2)[:, None]
    width = np.minimum(300**spread - 1, 4 * states)
    ratios = width * (place ** (4 ** (2 * bend - 1)) - np.clip(1.4 * centre - 0.2, 0, 1))
    hats = np.maximum(1 - abs(place * (_KNOTS - 1) - np.arange(_KNOTS)), 0)
    # With no tilt, each rung adds the same to the overlap.
    logs = hats @ knots * 12 * contrast**2 + abs(ratios) * (1 - np.maximum(2 * tilt - 0.5, 0)) / 2
    p, q = (np.exp(logs + sign * ratios / 2) for sign in (1, -1))
    alone_p, alone_q = (
        law.sum(axis=0) * np.expm1(np.maximum(5 * extra - 2, 0) ** 3)
        for law, extra in ((p, only_p), (q, only_q))
    )
    return np.vstack([0 * alone_p, p, alone_p]), np.vstack([alone_q, q, 0 * alone_q])


def _decode(point: Array, shape: Shape, copies: int) -> tuple[Array, Array, Array]:
    p, q = (weights / weights.sum(axis=0) for weights in shape(point[1:]))
    return p, q, np.rint(copies ** point[0])


def _objective(point: Array, judge: Judge, shape: Shape, copies: int) -> Array:
    with np.errstate(all="ignore"):
        p, q, k = _decode(point, shape, copies)
        values = judge.quantities.estimates(judge.names, p, q)
        values = judge.quantities.estimates_after_copying(values, k)
        known = {entry(name): value for name, value in values.items()}
        margin = _margin(judge.formula, known) + 0 * (p[0] + q[0])
    return np.nan_to_num(margin, nan=2)


def _margin(formula: Term, known: dict[Term, Array]) -> Array:
    """Return how true a formula is, from −1 to 1."""
    if formula.op in ("<=", "<", "="):
        left, right = (estimate(side, known) for side in formula.args)
        # Relative, so that a failure where both sides are tiny counts as much as any other.
        scale = sum(_magnitude(side, known) for side in formula.args) + np.finfo(float).tiny
        margin = (right - left) / scale
        return -abs(margin) if formula.op == "=" else margin
    first, *rest = (_margin(arg, known) for arg in formula.args)
    match formula.op:
        case "not":
            return -first
        case "and":
            return np.minimum(first, *rest)
        case "implies":
            return np.fmax(-first, *rest)
    return np.minimum(np.fmax(-first, rest[0]), np.fmax(first, -rest[0]))  # iff


def _magnitude(term: Term, known: dict[Term, Array]) -> Array:
    """Return the size that `term` would have if nothing in it cancelled."""
    if term.op in ("+", "-", "*"):
        a, b = (_magnitude(arg, known) for arg in term.args)
        return a * b if term.op == "*" else a + b
    return abs(estimate(term, known))

"""Meeting probabilities of two densities, from their masses on many small cells of the line.

The cells make a finite pair. Its values exceed the true ones by about the square of the cells'
size, so the change on joining neighbouring cells estimates the error, and generously.
"""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import sympy
from sympy import Expr, Interval, Symbol
from sympy.core.relational import Relational

from mcoracle.proofs.explorer.algebra import Array
from mcoracle.proofs.explorer.ceilings import ceilings
from mcoracle.proofs.explorer.quantities import Quantities

_LEVELS = np.unique([*(1 / (1 + np.exp(np.linspace(0, 36, 300)))), *np.linspace(0, 0.5, 300)[1:]])
_NEAR = 10 ** -np.linspace(0, 15, 151)
_JOINED = 4
_PAIRED_CELLS = 1_200  # For a quantity that costs a step for each pair of cells.
_ROUNDING = 1e-12
_LARGEST_ERROR = 1e-3
_HALVINGS = 80
_SPLIT_AT_ONCE = 1_000
_MOST_CELLS = 60_000
_SLACK = 1.01  # A formula whose bound on a cell is this near to its mean has no peak there.


class Cells(NamedTuple):
    """Points that follow a density's mass, those where it may jump, and its mass between any."""

    edges: Array
    jumps: Array
    masses: Callable[[Array], Array]


class Estimate(NamedTuple):
    value: float
    error: float


def from_distribution(law: Any) -> Cells:
    """Return the cells of a frozen scipy distribution."""

    def masses(edges: Array) -> Array:
        # A distribution function can be slow, so it is asked only where the density is rough.
        inner, rougher = _gauss(law.pdf, edges), _gauss(law.pdf, edges, nodes=3)
        (rough,) = np.nonzero(~(abs(inner - rougher) < 1e-9 * np.minimum(inner, 1) + 1e-18))
        left, right = edges[rough], edges[rough + 1]
        # Far to the right, it has no digits left.
        below, above = law.cdf(right) - law.cdf(left), law.sf(left) - law.sf(right)
        inner[rough] = np.where(right < law.median(), below, above)
        return np.maximum([law.cdf(edges[0]), *inner, law.sf(edges[-1])], 0)

    with np.errstate(all="ignore"):
        return Cells(np.append(law.ppf(_LEVELS), law.isf(_LEVELS)), np.array(law.support()), masses)


def from_formula(function: Expr, x: Symbol, support: Interval) -> Cells:
    """Return the cells of an unnormalised density, split until none can hide much mass."""
    compiled = sympy.lambdify(x, function, "scipy")
    low, high = float(support.start), float(support.end)
    tests = [test.lhs - test.rhs for test in function.atoms(Relational)]
    jumps = np.array([low, high, *_zeros(tests, x)])

    def heights(points: Array) -> Array:
        found = np.where((low < points) & (points < high), compiled(points), 0)
        if np.iscomplexobj(found) or np.any(found < 0):
            raise ValueError(f"{function} is no density: it is negative or complex somewhere")
        # A product such as x² exp(−x) is ∞ × 0 far out, and a pole may be hit exactly.
        return np.where(np.isfinite(found), found, 0)

    unscaled = partial(_gauss, heights)
    reach = np.concatenate([np.logspace(-30, 30, 12_001), np.logspace(31, 300, 270)])
    edges = _inside(np.concatenate([-reach, reach, _around(jumps, 1)]), low, high)
    for _ in range(_HALVINGS):
        found = unscaled(edges)
        hidden = _hidden(function, edges, found)
        worst = max(found.sum() * _ROUNDING, np.sort(hidden)[-_SPLIT_AT_ONCE:][0])
        split = (found > found.sum() / 2_000) | ((hidden >= worst) & (hidden > 0))
        finer = np.union1d(edges, (edges[:-1] + edges[1:])[split] / 2)
        if not len(edges) < len(finer) < _MOST_CELLS:
            break
        edges = finer
    found = unscaled(edges)
    hidden = _hidden(function, edges, found).sum()
    whole, far = found.sum(), found[(abs(edges[1:]) > 1e25) | (abs(edges[1:]) < 1e-25)].sum()
    if not (hidden < whole < 1e300 and max(far, found.max() / 1e5) < whole * 1e-8):
        raise ValueError(
            f"{function} has no finite mass that could be found on ({low:g}, {high:g}): "
            "give it a Piecewise or a positive variable, or centre and scale it"
        )
    kept = (found > whole * 1e-18).nonzero()[0]
    whole += hidden  # The masses then fall short of 1 by it, which counts as an error.
    return Cells(
        np.union1d(edges[kept], edges[kept + 1]), jumps, lambda at: np.pad(unscaled(at), 1) / whole
    )


def _hidden(function: Expr, edges: Array, found: Array) -> Array:
    """Return the most mass that each cell can hold, beyond about what was found in it."""
    widths = np.diff(edges)
    with np.errstate(all="ignore"):
        most = ceilings(function, edges) * widths
    # No bound is to be had at a pole, or so far out that the formula's own terms overflow.
    at_pole = widths <= 4 * np.spacing(1 + abs(edges[1:]))
    is_exempt = (at_pole & ~np.isfinite(most)) | ((abs(edges[1:]) >= 1e30) & np.isnan(most))
    beyond = np.where(np.isnan(most), np.inf, most) - _SLACK * found
    return np.where(is_exempt, 0, np.maximum(beyond, 0))


def _gauss(density: Callable[[Array], Array], edges: Array, nodes: int = 6) -> Array:
    """Return the integral between each two edges, by Gauss's rule."""
    places, weights = np.polynomial.legendre.leggauss(nodes)
    half = np.diff(edges)[:, None] / 2
    with np.errstate(all="ignore"):
        return (density(edges[:-1, None] + half * (1 + places)) * half) @ weights


def _zeros(parts: Iterable[Expr], x: Symbol) -> list[float]:
    """Return the real zeros of those parts that are polynomials."""
    polynomials = (sympy.Poly(part, x) for part in parts if part.has(x) and part.is_polynomial(x))
    roots = (root for each in polynomials for root in np.roots(np.array(each.all_coeffs(), float)))
    return [root.real for root in roots if not root.imag]


def _around(jumps: Array, scale: float) -> Array:
    finite = jumps[np.isfinite(jumps)]
    return (finite[:, None] + scale * np.concatenate([-_NEAR, [0], _NEAR])).ravel()


def _inside(points: Array, low: float, high: float) -> Array:
    return np.unique(points[np.isfinite(points) & (low <= points) & (points <= high)])


def integrate(
    quantities: Quantities, names: Iterable[str], first: Cells, second: Cells, splits: int = 32
) -> dict[str, Estimate]:
    """Return each quantity with an estimate of its error. Each cell is cut into `splits`."""
    edges = _inside(np.append(first.edges, second.edges), -np.inf, np.inf)
    if len(edges) < len(_LEVELS):
        raise ValueError("a density is too narrow or too far out for floating point: rescale it")
    jumps = _around(
        np.append(first.jumps, second.jumps), np.subtract(*np.percentile(edges, [75, 25]))
    )
    edges = np.union1d(edges, jumps)
    steps = np.arange(splits) / splits
    edges = np.unique([*(edges[:-1, None] + np.diff(edges)[:, None] * steps).ravel(), edges[-1]])
    with np.errstate(all="ignore"):
        pair = np.array([first.masses(edges), second.masses(edges)])
    # Joining cells says nothing of mass that was missed, or that floating point cannot split.
    unsplit = np.diff(edges) <= 4 * np.spacing(abs(edges[1:])) + 1e-300
    lumps = np.sqrt(pair[0] * pair[1])[np.r_[True, unsplit, True]]
    unseen = abs(pair.sum(axis=1) - 1).sum() + 2 * lumps.sum() + _ROUNDING
    estimates = {}
    for name in names:
        cells = _by_ratio(pair) if name in quantities.accepting else pair
        value = _value(quantities, name, cells)
        coarser = (_value(quantities, name, _joined(cells, start)) for start in range(_JOINED))
        estimates[name] = Estimate(value, max(abs(other - value) for other in coarser) + unseen)
        if name in quantities.accepting:
            drift = abs(_value(quantities, "C", cells) - (fine := _value(quantities, "C", pair)))
            drift += abs(_value(quantities, "C", _joined(pair, 0)) - fine)
            estimates[name] = Estimate(value, estimates[name].error + drift)
        if not estimates[name].error < _LARGEST_ERROR:
            raise ValueError(
                f"the quadrature of {name} does not reach an error of {_LARGEST_ERROR}"
            )
    return estimates


def _value(quantities: Quantities, name: str, pair: Array) -> float:
    values = quantities.estimates(quantities.with_chance([name]), *pair)
    # Two draws from densities never agree by chance.
    return float(quantities.estimates_after_copying(values, np.inf)[name])


def _joined(pair: Array, start: int) -> Array:
    return np.add.reduceat(pair, np.union1d([0], np.arange(start, pair.shape[1], _JOINED)), axis=1)


def _by_ratio(pair: Array) -> Array:
    """Join cells of nearly the same p/q, which changes a meeting probability the least."""
    pair = pair[:, pair.sum(axis=0) > 0]
    pair = pair[:, np.argsort(share := pair[0] / pair.sum(axis=0))]
    place = (np.cumsum(pair.sum(axis=0)) / 2 + np.sort(share)) / 2
    return np.add.reduceat(
        pair, np.unique(np.floor(place * _PAIRED_CELLS), return_index=True)[1], axis=1
    )

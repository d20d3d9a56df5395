"""The named families of densities, and C, O and BC in closed form for pairs of them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from sympy import Abs, Expr, Max, Min, S, atan, erf, erfc, exp, log, pi, sqrt
lazy from scipy import stats

from mcoracle.spec.scalars import equal, where

type Forms = dict[str, Any]


@dataclass(frozen=True)
class Family:
    """Its parameters' names, how many of the first may be negative, and how scipy takes them."""

    parameters: tuple[str, ...]
    signed: int
    in_scipy: str
    arguments: Callable[..., tuple[float, ...]] = lambda *same: same

    def frozen(self, *values: float) -> Any:
        return getattr(stats, self.in_scipy)(*self.arguments(*values))


FAMILIES = {
    "Normal": Family(("mean", "sd"), 1, "norm"),
    "LogNormal": Family(("mu", "sigma"), 1, "lognorm", lambda mu, sigma: (sigma, 0, np.exp(mu))),
    "Exponential": Family(("rate",), 0, "expon", lambda rate: (0, 1 / rate)),
    "Uniform": Family(("low", "high"), 2, "uniform", lambda low, high: (low, high - low)),
    "Gamma": Family(("shape", "scale"), 0, "gamma", lambda shape, scale: (shape, 0, scale)),
    "Beta": Family(("a", "b"), 0, "beta"),
    "Laplace": Family(("location", "scale"), 1, "laplace"),
    "Logistic": Family(("location", "scale"), 1, "logistic"),
    "Cauchy": Family(("location", "scale"), 1, "cauchy"),
    "StudentT": Family(("df",), 0, "t"),
    "ChiSquared": Family(("df",), 0, "chi2"),
    "Weibull": Family(("scale", "shape"), 0, "weibull_min", lambda scale, k: (k, 0, scale)),
}


def closed_forms(family: str, first: tuple[Expr, ...], second: tuple[Expr, ...]) -> Forms:
    """Return those of C, O and BC that have a known formula, for two members of one family."""
    if first == second:
        return dict.fromkeys(["C", "O", "BC"], S.One)
    return _FORMS[family](*first, *second) if family in _FORMS else {}


def _normal(m: Any, s: Any, n: Any, t: Any) -> Forms:
    spread = s**2 + t**2
    forms = {"BC": sqrt(2 * s * t / spread) * exp(-((m - n) ** 2) / (4 * spread))}
    if s == t:  # erfc(x/√2) is 2 Φ(−x).
        return forms | {"C": erfc(Abs(m - n) / (2 * s)), "O": erfc(Abs(m - n) / (sqrt(8) * s))}
    if m == n:
        ratio = Min(s, t) / Max(s, t)
        cross = sqrt(log(ratio) / (ratio**2 - 1))  # Where the densities cross, over √2 min(s, t).
        overlap = where(equal(s, t), 1, erf(ratio * cross) + erfc(cross))
        return forms | {"C": 4 * atan(ratio) / pi, "O": overlap}
    return forms


def _exponential(a: Any, b: Any) -> Forms:
    r = b / a
    overlap = S.One if r == 1 else where(equal(a, b), 1, 1 - Abs(1 - r) * r ** (r / (1 - r)))
    return {"C": 2 * Min(a, b) / (a + b), "O": overlap, "BC": 2 * sqrt(a * b) / (a + b)}


def _uniform(a: Any, b: Any, c: Any, d: Any) -> Forms:
    shared, first, second = Max(0, Min(b, d) - Max(a, c)), b - a, d - c
    affinity = shared / sqrt(first * second)
    return {"C": shared**2 / (first * second), "O": shared / Max(first, second), "BC": affinity}


def _laplace(m: Any, s: Any, n: Any, t: Any) -> Forms:
    if m == n:  # |X − m| is exponential, and the sign says nothing.
        return _exponential(1 / s, 1 / t)
    half = Abs(m - n) / (2 * s)
    forms = {"C": (1 + half) * exp(-2 * half), "O": exp(-half), "BC": (1 + half) * exp(-half)}
    return forms if s == t else {}


# A map that is one to one changes none of the three, so logarithms and powers carry the formulas.
_FORMS: dict[str, Callable[..., Forms]] = {
    "Normal": _normal,
    "LogNormal": _normal,
    "Exponential": _exponential,
    "Uniform": _uniform,
    "Laplace": _laplace,
    "Weibull": lambda s, k, t, j: _exponential(s**-k, t**-k) if k == j else {},
}

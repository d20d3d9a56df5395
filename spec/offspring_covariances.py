"""The covariance of the offspring counts under each resampling scheme, in closed form.

Every function takes the expected counts n·w and returns the entry at (i, j), for j <= i. The
diagonal costs O(m) for m weights and the whole matrix O(m²), whatever n is.
"""

from collections.abc import Callable
from functools import lru_cache
from itertools import accumulate
from operator import mul

from mcoracle.spec.scalars import (
    Scalar,
    Vector,
    equal,
    floor,
    maximum,
    minimum,
    quotient,
    where,
)

type Entry = Callable[[int, int], Scalar]


def _fractional(values: Vector) -> Vector:
    return [value - floor(value) for value in values]


def multinomial(expected: Vector, n: Scalar) -> Entry:
    """Return n (diag w − w w')."""
    weights = [mean / n for mean in expected]
    return lambda i, j: expected[i] * (int(i == j) - weights[j])


def residual(expected: Vector, n: Scalar) -> Entry:
    """Return diag f − f f'/R, for the remainders f and their sum R."""
    f = _fractional(expected)
    per_draw = quotient(1, n - sum(map(floor, expected)))
    return lambda i, j: f[i] * (int(i == j) - f[j] * per_draw)


def _grid(lengths: Vector, same_uniform: Callable[[Scalar, Scalar], Scalar]) -> Entry:
    """Return the covariance of the numbers of points k + U_k in intervals laid end to end.

    Below an end c lie floor(c) + 1{U < frac(c)} points, and a count is a difference of two such.
    """
    ends = [0, *accumulate(lengths[:-1]), 0]  # The last end is whole, so it varies as 0 does.
    strata, phases = [floor(end) for end in ends], _fractional(ends)

    @lru_cache(maxsize=2 * len(ends))
    def k(i: int, j: int) -> Scalar:
        if not (phases[i] and phases[j]):
            return 0
        shared = minimum(phases[i], phases[j]) - phases[i] * phases[j]
        return where(same_uniform(strata[i], strata[j]), shared, 0)

    return lambda i, j: k(i + 1, j + 1) - k(i, j + 1) - k(i + 1, j) + k(i, j)


def stratified(expected: Vector, n: Scalar) -> Entry:
    """Return the covariance when each stratum has its own uniform."""
    return _grid(expected, equal)


def systematic(expected: Vector, n: Scalar) -> Entry:
    """Return the covariance when all strata share one uniform."""
    return _grid(expected, lambda _, __: True)


def residual_stratified(expected: Vector, n: Scalar) -> Entry:
    """Return the covariance of the second stage: the floors are constant."""
    return _grid(_fractional(expected), equal)


def ssp(expected: Vector, n: Scalar) -> Entry:
    """Return the covariance from the one contest that can involve both i and k."""
    pairs = list(
        zip(_fractional([0, *accumulate(expected[:-1])]), _fractional(expected), strict=True)
    )
    contests = [minimum(s * f, (1 - s) * (1 - f)) for s, f in pairs]
    stays = [where(s + f < 1, quotient(s, s + f), (1 - s) / (2 - s - f)) for s, f in pairs]

    @lru_cache(maxsize=1)
    def holders(k: int) -> Vector:
        """Return the chance that each i < k is the fractional entry on reaching k."""
        survives = accumulate(reversed(stays[1:k]), mul, initial=1)
        return [(1 - a) * b for a, b in zip(reversed(stays[:k]), survives, strict=True)][::-1]

    return lambda k, i: pairs[k][1] * (1 - pairs[k][1]) if i == k else -contests[k] * holders(k)[i]


def killing(expected: Vector, n: Scalar) -> Entry:
    """Return n diag w − Σ μ_k μ_k', where slot k has the law μ_k = a_k δ_k + (1 − a_k) w."""
    largest = maximum(expected)
    w, a = [mean / n for mean in expected], [mean / largest for mean in expected]
    both_redrawn = sum((1 - stays) ** 2 for stays in a)
    one_redrawn = [stays * (1 - stays) for stays in a]

    def entry(i: int, j: int) -> Scalar:
        crossed = both_redrawn * w[i] * w[j] + one_redrawn[i] * w[j] + one_redrawn[j] * w[i]
        return (expected[i] - a[i] ** 2 if i == j else 0) - crossed

    return entry

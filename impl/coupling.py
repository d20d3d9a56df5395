"""Couplings: pairs (x, y) with x from p and y from q, which are equal as often as may be.

Weights and densities need not be normalised. `size=R` gives two arrays of R independent pairs.
"""

from collections.abc import Callable
from typing import Any, Protocol

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike, NDArray

from mcoracle.impl import candidates as pooling
from mcoracle.impl.callbacks import checked_logs, checked_states
from mcoracle.impl.categorical import distribution_functions, draw_many, racer
from mcoracle.impl.compiling import kernel
from mcoracle.impl.feynman_kac import States
from mcoracle.impl.inputs import Floats, Indices, positive_integer, require_generator, run_count
from mcoracle.impl.weights import normalized

type Pair = tuple[int, int] | tuple[Indices, Indices]
type Sampler = Callable[[int, Generator], ArrayLike]
type LogDensity = Callable[[States], ArrayLike]
# Draws that many points from one law, and returns them with log(p/q) at each.
type Source = Callable[[int], tuple[States, Floats]]

CHUNK = 2**14  # draws made at a time, so that the working arrays stay in the cache


def _extended(points: States, length: int) -> States:
    return _stored(points, np.empty((length, *points.shape[1:]), points.dtype), 0)


def _stored(points: States, whole: States, start: int) -> States:
    # A sampler may return a wider type than it did before, such as a longer string.
    whole = whole.astype(np.result_type(whole, points), copy=False)
    whole[start : start + len(points)] = points
    return whole


def _in_chunks(
    pairs: Callable[[int], tuple[States, States]], size: int | None, draws_per_pair: int = 1
) -> tuple[Any, Any]:
    runs, step = run_count(size, 2), max(CHUNK // draws_per_pair, 1)
    x, y = pairs(min(step, runs))
    if runs > step:
        x, y = _extended(x, runs), _extended(y, runs)
    for start in range(step, runs, step):
        more_x, more_y = pairs(min(step, runs - start))
        x, y = _stored(more_x, x, start), _stored(more_y, y, start)
    if size is not None:
        return x, y
    return (x[0], y[0]) if x.ndim > 1 else (x.item(), y.item())


def _marginals(p: ArrayLike, q: ArrayLike, rng: Generator) -> tuple[Floats, Floats]:
    """Return p and q, each as one row that sums to 1."""
    first, second = normalized(p, "p"), normalized(q, "q")
    if first.size != second.size:
        raise ValueError(f"p and q must have the same length, not {first.size} and {second.size}")
    require_generator(rng)
    return first, second


def _finite_sources(p: ArrayLike, q: ArrayLike, rng: Generator) -> tuple[Source, Source]:
    p, q = _marginals(p, q, rng)
    with np.errstate(divide="ignore", invalid="ignore"):
        log_ratios = np.log(p[0]) - np.log(q[0])  # NaN only at states that are never drawn

    def source(shares: Floats) -> Source:
        def draw(count: int) -> tuple[States, Floats]:
            states = draw_many(shares, count, rng)
            return states, log_ratios.take(states)

        return draw

    return source(distribution_functions(p)), source(distribution_functions(q))


def _metropolis(at_x: Floats, at_y: Floats) -> Floats:
    """Return s = r(y)/r(x) from log r. As a chance, it is min(1, s)."""
    odds: Floats = np.exp(at_y - at_x)
    return odds


def _barker(at_x: Floats, at_y: Floats) -> Floats:
    """Return s/(1 + s), in a form that holds at s = ∞."""
    return 1 / (1 + _metropolis(at_y, at_x))


@kernel
def _places(meet: NDArray[np.bool_]) -> Indices:
    """Return where each x is, among the draws from p and then q. np.where would branch."""
    places = np.empty(len(meet), np.int64)
    for k in range(len(meet)):
        places[k] = k + len(meet) * meet[k]
    return places


def _swap(
    from_p: Source,
    from_q: Source,
    rule: Callable[[Floats, Floats], Floats],
    rng: Generator,
    size: int | None,
) -> tuple[Any, Any]:
    def pairs(count: int) -> tuple[States, States]:
        (x, at_x), (y, at_y) = from_p(count), from_q(count)
        with np.errstate(over="ignore", under="ignore"):
            meet = rng.random(count) < rule(at_x, at_y)
        return np.concatenate((x, y)).take(_places(meet), axis=0), y

    return _in_chunks(pairs, size)


def _douc(
    from_p: Source, from_q: Source, rng: Generator, size: int | None, candidates: int
) -> tuple[Any, Any]:
    k = positive_integer(candidates, "candidates", pooling.MAX_CANDIDATES)
    if k == 1:
        return _swap(from_p, from_q, _metropolis, rng, size)

    def pairs(count: int) -> tuple[States, States]:
        pools, log_ratios = (
            np.hstack([half.reshape(count, k, *half.shape[1:]) for half in halves])
            for halves in zip(from_p(count * k), from_q(count * k), strict=True)
        )
        return pools[np.arange(count), pooling.choose(log_ratios, rng)], pools[:, k].copy()

    return _in_chunks(pairs, size, k)


def douc(
    p: ArrayLike, q: ArrayLike, rng: Generator, size: int | None = None, candidates: int = 1
) -> Pair:
    """Draw y from q and x' from p; x is y with chance min(1, p(y) q(x') / (p(x') q(y))), else x'.

    With K candidates, pool K draws from each law. y is the first from q, and x is coupled to it
    maximally, given the pool but not where its points came from. That costs O(K²) a pair.

    >>> douc([1, 0], [0, 1], np.random.default_rng(0))
    (0, 1)
    """
    return _douc(*_finite_sources(p, q, rng), rng, size, candidates)


def douc_general(
    sample_p: Sampler,
    log_p: LogDensity,
    sample_q: Sampler,
    log_q: LogDensity,
    rng: Generator,
    size: int | None = None,
    candidates: int = 1,
) -> tuple[Any, Any]:
    """Douc's coupling on any space, from two samplers and two unnormalised log-densities.

    `sample_p(count, rng)` returns an array with a point in each row, and `log_p(points)` a value
    for each, −inf outside the support.
    """
    require_generator(rng)

    def source(sample: Sampler, law: str) -> Source:
        def draw(count: int) -> tuple[States, Floats]:
            points = checked_states(sample(count, rng), count, f"sample_{law}")
            logs = {
                "p": checked_logs(log_p(points), count, "log_p"),
                "q": checked_logs(log_q(points), count, "log_q"),
            }
            if logs[law].min() == -np.inf:
                raise ValueError(f"log_{law} is -inf at a point that sample_{law} drew")
            return points, logs["p"] - logs["q"]

        return draw

    return _douc(source(sample_p, "p"), source(sample_q, "q"), rng, size, candidates)


def barker(p: ArrayLike, q: ArrayLike, rng: Generator, size: int | None = None) -> Pair:
    """Douc's coupling with the chance s/(1 + s) in place of min(1, s)."""
    return _swap(*_finite_sources(p, q, rng), _barker, rng, size)


def maximal(p: ArrayLike, q: ArrayLike, rng: Generator, size: int | None = None) -> Pair:
    """Meet at x with probability min(p_x, q_x); otherwise draw independently from what is left."""
    p, q = _marginals(p, q, rng)
    excess = np.maximum(p - q, 0.0)
    if not excess.any():  # q is p, though rounding may leave it larger here and there
        q = excess = p
    stays = np.divide(p, q, out=np.ones_like(p), where=p < q)[0]
    q_shares, excess_shares = distribution_functions(q), distribution_functions(excess)

    def pairs(count: int) -> tuple[Indices, Indices]:
        y = draw_many(q_shares, count, rng)
        x = y.copy()
        apart = np.flatnonzero(rng.random(count) >= stays.take(y))
        x[apart] = draw_many(excess_shares, len(apart), rng)
        return x, y

    return _in_chunks(pairs, size)


def gumbel(p: ArrayLike, q: ArrayLike, rng: Generator, size: int | None = None) -> Pair:
    """Add one vector of Gumbel noise to log p and to log q, and take both argmaxes.

    It is run as a race: with shared exponentials E, the argmins of E/p and E/q.
    """
    p, q = _marginals(p, q, rng)
    p_race, q_race = racer(p[0]), racer(q[0])

    def pairs(count: int) -> tuple[Indices, Indices]:
        clocks = rng.standard_exponential((count, p.size))
        return p_race(clocks), q_race(clocks)

    return _in_chunks(pairs, size, p.size)


def independent(p: ArrayLike, q: ArrayLike, rng: Generator, size: int | None = None) -> Pair:
    """Draw x and y independently."""
    p_shares, q_shares = map(distribution_functions, _marginals(p, q, rng))
    return _in_chunks(
        lambda count: (draw_many(p_shares, count, rng), draw_many(q_shares, count, rng)), size
    )


class Method(Protocol):
    """The signature that all couplings share."""

    def __call__(
        self, p: ArrayLike, q: ArrayLike, rng: Generator, size: int | None = None
    ) -> Pair: ...


METHODS: dict[str, Method] = {
    method.__name__: method for method in (douc, barker, maximal, gumbel, independent)
}

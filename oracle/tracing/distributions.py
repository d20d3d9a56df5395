"""numpy's distributions in terms of a feed.

Each rule takes the feed, the real method of a spare generator, and the caller's arguments. The
real method rejects bad arguments as numpy does, and shows the type and shape of the result.
"""

import math
import operator
from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np

from mcoracle.tracing import arrays, ufuncs
from mcoracle.tracing.feeds import Feed
from mcoracle.tracing.operations import Function
from mcoracle.tracing.paths import MAX_TRIALS, binomial_weights
from mcoracle.tracing.scalars import Drawn


def _like(model: Any, items: list[Any]) -> Any:
    """Return the items with the type and shape of the model."""
    if type(model) is not np.ndarray:
        return items[0] if isinstance(items[0], Drawn) else type(model)(items[0])
    if items and isinstance(items[0], Drawn):
        items = [arrays.cast(item, model.dtype.type) for item in items]
        return arrays.packed(items, model.shape, model.dtype)
    return np.array(items, model.dtype).reshape(model.shape)


def _each(model: Any, draw: Function, *parameters: Any) -> Any:
    """Return one draw for each item of the model, from its own parameters."""
    if type(model) is not np.ndarray:
        return _like(model, [draw(*(np.asarray(x).item() for x in parameters))])
    columns = [
        [x] * model.size
        if type(x) in (int, float)
        else np.broadcast_to(x, model.shape).ravel().tolist()
        for x in parameters
    ]
    rows = zip(*columns, strict=True) if columns else [()] * model.size
    return _like(model, [draw(*row) for row in rows])


def _random(
    feed: Feed, real: Function, size: Any = None, dtype: Any = None, out: Any = None
) -> Any:
    if out is not None:
        items = out.items if type(out) is arrays.DrawnArray else out
        fits = out.dtype == np.dtype(dtype) and np.empty(size or out.shape).shape == out.shape
        if not (fits and items.flags.forc):
            feed.refuse("draws into an array that numpy may not accept")
        return ufuncs.store(_random(feed, real, out.shape, dtype), out)
    if size is None and dtype is None:
        return feed.continuous("uniform")
    if type(size) is int and size >= 0 and dtype is None:
        return feed.uniforms(size)
    model = real(size) if dtype is None else real(size, dtype)
    name = "uniform" if dtype is None or np.dtype(dtype).itemsize == 8 else "single"
    return _each(model, lambda: feed.continuous(name))


def _rand(feed: Feed, real: Function, *shape: int) -> Any:
    size = shape[0] if len(shape) == 1 else shape or None
    return _random(feed, lambda _: real(*shape), size)


def _uniform(feed: Feed, real: Function, low: Any = 0.0, high: Any = 1.0, size: Any = None) -> Any:
    def draw(low: float, high: float) -> Any:
        return float(low) + (float(high) - float(low)) * feed.continuous("uniform")

    return _each(real(low, high, size), draw, low, high)


def _ideal(feed: Feed, name: str) -> Any:
    feed.path.ideal = True
    return feed.continuous(name)


def _exponential(feed: Feed, real: Function, scale: Any = 1.0, size: Any = None) -> Any:
    return _each(real(scale, size), lambda scale: scale * _ideal(feed, "exponential"), scale)


def _standard_exponential(feed: Feed, real: Function, size: Any = None, dtype: Any = None) -> Any:
    model = real(size) if dtype is None else real(size, dtype)
    if np.dtype(dtype).itemsize < 8:  # its grid is too coarse to pass for the ideal law
        feed.refuse("draws an exponential in single precision")
    return _each(model, lambda: _ideal(feed, "exponential"))


def _gumbel(feed: Feed, real: Function, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
    def draw(loc: float, scale: float) -> Any:
        return loc + scale * _ideal(feed, "gumbel")

    return _each(real(loc, scale, size), draw, loc, scale)


def _erlang(feed: Feed, shape: float, scale: float = 1.0) -> Any:
    if shape % 1 or not 0 < shape <= MAX_TRIALS:
        feed.refuse("draws a gamma variable whose shape is not a small whole number")
    return scale * sum(_ideal(feed, "exponential") for _ in range(int(shape)))


def _gamma(feed: Feed, real: Function, shape: Any, scale: Any = 1.0, size: Any = None) -> Any:
    return _each(real(shape, scale, size), lambda *row: _erlang(feed, *row), shape, scale)


def _standard_gamma(feed: Feed, real: Function, shape: Any, size: Any = None) -> Any:
    return _each(real(shape, size), lambda shape: _erlang(feed, shape), shape)


def _dirichlet(feed: Feed, real: Function, alpha: Any, size: Any = None) -> Any:
    gammas = _each(real(alpha, size), lambda shape: _erlang(feed, shape), alpha)
    return gammas * (1 / gammas.sum(axis=-1, keepdims=True))  # as numpy rounds it


def _integers(
    feed: Feed,
    real: Function,
    low: Any,
    high: Any = None,
    size: Any = None,
    *rest: Any,
    **options: Any,
) -> Any:
    model = real(low, high, size, *rest, **options)
    closed = bool(rest[1] if len(rest) > 1 else options.get("endpoint"))
    low, high = (0, low) if high is None else (low, high)
    return _each(model, lambda a, b: int(a) + feed.below(int(b) - int(a) + closed), low, high)


def _successes(feed: Feed, trials: int, chance: float) -> int:
    if trials == 0 or not 0 < chance < 1:
        return trials if chance >= 1 else 0
    if trials > MAX_TRIALS:
        feed.refuse(f"draws a binomial count of more than {MAX_TRIALS} trials")
    feed.path.ideal = True
    success, total = chance.as_integer_ratio()
    return feed.discrete(binomial_weights(trials, success, total - success))


def _binomial(feed: Feed, real: Function, n: Any, p: Any, size: Any = None) -> Any:
    return _each(real(n, p, size), lambda n, p: _successes(feed, int(n), float(p)), n, p)


def _multinomial(feed: Feed, real: Function, n: Any, pvals: Any, size: Any = None) -> Any:
    model = real(n, pvals, size)
    rows = np.broadcast_to(np.asarray(pvals, float), model.shape).reshape(-1, model.shape[-1])
    counts = []
    totals = np.broadcast_to(n, model.shape[:-1]).ravel().tolist()
    for left, chances in zip(map(int, totals), rows.tolist(), strict=True):
        rest = 1.0  # as in numpy, the last category takes whatever the others leave
        for chance in chances[:-1]:
            counts.append(_successes(feed, left, chance / rest) if left else 0)
            left -= counts[-1]
            rest -= chance
        counts.append(left)
    return _like(model, counts)


def _geometric(feed: Feed, real: Function, p: Any, size: Any = None) -> Any:
    def draw(chance: float) -> int:
        trials = 1
        while not _successes(feed, 1, float(chance)):
            trials += 1
        return trials

    return _each(real(p, size), draw, p)


def _grid_weights(chances: Any) -> tuple[int, ...]:
    """Return how many of the 2**53 uniforms numpy's `choice` maps to each index."""
    cdf = chances.cumsum().tolist()
    cuts = [math.ceil(x / cdf[-1] * 2**53) for x in cdf]
    return tuple(high - low for low, high in pairwise([0, *cuts]))


def _arrangement(feed: Feed, count: int, length: int) -> list[int]:
    pool = list(range(count))
    return [pool.pop(feed.below(len(pool))) for _ in range(length)]


def _choice(
    feed: Feed,
    real: Function,
    a: Any,
    size: Any = None,
    replace: bool = True,
    p: Any = None,
    *,
    shuffle: bool = True,
) -> Any:
    if not (shuffle or replace):
        feed.refuse("chooses without replacement in an order that numpy leaves open")
    population = None if isinstance(a, int | np.integer) else np.asarray(a)
    if population is not None and population.ndim != 1:
        real(a, size, replace, p)
        a, population = (a, population) if population.ndim else (operator.index(a), None)
    count = a if population is None else len(population)
    chances = None if p is None else np.asarray(p)
    # The bytes of an array of Fractions are addresses, which other Fractions may have later.
    table = (
        None if chances is None else (chances.astype(float).tobytes(), chances.dtype, chances.shape)
    )
    key, memo = (real, count, repr(size), replace, table), feed.path.frontier.memo
    if key not in memo:
        model = real(count, size, replace, p)
        memo[key] = model, chances is not None and _grid_weights(chances.astype(float))
    model, weights = memo[key]
    length = 1 if size is None else model.size
    if replace:
        picks = [feed.discrete(weights) if weights else feed.below(count) for _ in range(length)]
    elif not weights:
        picks = _arrangement(feed, count, length)
    else:
        feed.path.ideal, picks = True, []
        left = np.array(chances, float)
        for _ in range(length):
            # Scale the rest anew, as numpy does: on the first grid tiny chances lose their ratios.
            picks.append(feed.discrete(_grid_weights(left)))
            left[picks[-1]] = 0
    indices = _like(model, picks)
    if population is None:
        return indices
    # A Generator copies the row that it picks.
    is_legacy = isinstance(getattr(real, "__self__", None), np.random.RandomState)
    return population[indices] if is_legacy else population.take(indices, axis=0)


def _shuffle(feed: Feed, real: Function, x: Any) -> None:
    if isinstance(x, np.ndarray):
        if type(x) not in (np.ndarray, arrays.DrawnArray):
            feed.refuse(f"shuffles a {type(x).__name__}")
        x[...] = x[_arrangement(feed, len(x), len(x))]
        return
    for i in reversed(range(1, len(x))):  # numpy's swaps, which go wrong where items are views
        j = feed.below(i + 1)
        x[i], x[j] = x[j], x[i]


def _permutation(feed: Feed, real: Function, x: Any) -> Any:
    if isinstance(x, int | np.integer):
        x = np.arange(x)
    x = arrays.gather(x) if arrays.holds_draws(x) else np.asarray(x)
    if x.ndim == 0:
        return real(x)
    return x[_arrangement(feed, len(x), len(x))]


RULES: dict[str, Callable[..., Any]] = {
    "random": _random,
    "random_sample": _random,
    "rand": _rand,
    "uniform": _uniform,
    "exponential": _exponential,
    "standard_exponential": _standard_exponential,
    "gumbel": _gumbel,
    "gamma": _gamma,
    "standard_gamma": _standard_gamma,
    "dirichlet": _dirichlet,
    "integers": _integers,
    "randint": _integers,
    "binomial": _binomial,
    "multinomial": _multinomial,
    "geometric": _geometric,
    "choice": _choice,
    "shuffle": _shuffle,
    "permutation": _permutation,
}

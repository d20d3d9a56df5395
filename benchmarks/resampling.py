"""Resampling against particles and blackjax."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import cycle

import numpy as np
from particles import resampling as peer  # type: ignore[import-untyped]
lazy import jax
lazy from blackjax.smc import resampling

from benchmarks.harness import Row
from mcoracle.impl.inputs import Floats
from mcoracle.impl.resampling import SCHEMES

FIVE_WEIGHTS = np.array([0.3, 0.1, 0.25, 0.05, 0.3])
BATCH, LOOPED = 100_000, 1_000
# particles has no residual-stratified scheme, so its residual one stands in.
PEER_NAMES = {name: name for name in SCHEMES} | {"residual_stratified": "residual"}
LOG_WEIGHT_SPREADS = {"flat": 0.3, "skewed": 2.0}


def in_turn(call: Callable[[Floats], object], inputs: list[Floats]) -> Callable[[], object]:
    """Change the weights at each call, as a filter does, or the processor learns every branch."""
    weights = cycle(inputs)
    return lambda: call(next(weights))


def single_rows(rng: np.random.Generator) -> Iterator[Row]:
    for n in (100, 10**4, 10**5, 10**6):
        for shape, spread in LOG_WEIGHT_SPREADS.items():
            weights = np.exp(spread * rng.standard_normal((max(10**6 // max(n, 10**3), 2), n)))
            inputs = list(weights / weights.sum(axis=1, keepdims=True))
            for name, scheme in SCHEMES.items():
                yield Row(
                    f"{name}, N = {n:,}, {shape}",
                    f"particles {PEER_NAMES[name]}",
                    1 if n == 100 else 2,
                    in_turn(partial(scheme, n=n, rng=rng), inputs),
                    in_turn(partial(getattr(peer, PEER_NAMES[name]), M=n), inputs),
                )


def looped(name: str) -> object:
    scheme = getattr(peer, name)
    return [scheme(FIVE_WEIGHTS, 5) for _ in range(LOOPED)]


def vmapped(name: str) -> Callable[[], object]:
    """Return blackjax's scheme on a batch of keys, which are split outside the timing."""
    batch = jax.jit(jax.vmap(partial(getattr(resampling, name), num_samples=5), in_axes=(0, None)))
    keys, weights = jax.random.split(jax.random.key(0), BATCH), jax.numpy.asarray(FIVE_WEIGHTS)
    return lambda: batch(keys, weights).block_until_ready()


def batch_rows(rng: np.random.Generator) -> Iterator[Row]:
    for name, scheme in SCHEMES.items():
        work = f"{name}, {BATCH:,} resamplings of five weights"
        ours = partial(scheme, FIVE_WEIGHTS, 5, rng, BATCH)
        theirs = PEER_NAMES[name]
        loop = f"a loop over particles {theirs}"
        yield Row(work, loop, 100, ours, partial(looped, theirs), LOOPED / BATCH)
        if name in ("multinomial", "residual", "stratified", "systematic"):
            yield Row(work, "blackjax under jit and vmap", 5, ours, vmapped(name))


def rows() -> Iterator[Row]:
    rng = np.random.default_rng(0)
    yield from single_rows(rng)
    yield from batch_rows(rng)

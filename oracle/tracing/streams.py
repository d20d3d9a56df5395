"""Generators of every kind behind one interface, and which of them give the same numbers."""

import _random
import gc
import random
import sys
from typing import Any

import numpy as np

from mcoracle.tracing import mersenne
from mcoracle.tracing.generators import SPARE_BITS
from mcoracle.tracing.paths import MAX_DRAWS

_Random, _RandomState, _Generator = random.Random, np.random.RandomState, np.random.Generator
_BitGenerator, _MT19937 = np.random.BitGenerator, np.random.MT19937
_WINDOW = 2 * MAX_DRAWS  # words: streams further apart than this cannot meet in one traced call


class _Standard:
    """A `random.Random`. All twisters are seeded as it is, so that twins stay twins."""

    def __init__(self, generator: Any) -> None:
        self.source = generator

    def save(self) -> Any:
        return _Random.getstate(self.source)

    def restore(self, state: Any) -> None:
        _Random.setstate(self.source, state)

    def seed(self, seed: int, lead: int) -> None:
        _Random.seed(self.source, seed)
        _random.Random.getrandbits(self.source, 32 * lead)

    def copy(self) -> Any:
        *key, position = _random.Random.getstate(self.source)
        return mersenne.bits_at(key, position)


class _Bits:
    """One of numpy's bit generators, and the `RandomState` on it, which may store a deviate."""

    def __init__(self, bits: Any, legacy: Any = None) -> None:
        self.source, self._legacy = bits, legacy or _RandomState(bits)

    def save(self) -> Any:
        return self._legacy.get_state(legacy=False)

    def restore(self, state: Any) -> None:
        self._legacy.set_state(state)

    def seed(self, seed: int, lead: int) -> None:
        if isinstance(self.source, _MT19937):
            self._legacy.seed([seed])
        else:
            self.restore(type(self.source)(seed).state)
        self.source.random_raw(lead)

    def copy(self) -> Any:
        bits = type(self.source)(0)
        bits.state = self.source.state
        return bits


class Torch:
    """A `torch.Generator`."""

    def __init__(self, generator: Any) -> None:
        self._generator, self.seed = generator, generator.manual_seed

    def save(self) -> bytes:
        return bytes(self._generator.get_state().numpy())

    def restore(self, state: bytes) -> None:
        torch = sys.modules["torch"]
        self._generator.set_state(torch.frombuffer(bytearray(state), dtype=torch.uint8))


def stream_of(generator: Any) -> Any:
    """Return the interface of a generator of numpy or the standard library."""
    if isinstance(generator, _Random):
        return _Standard(generator)
    if isinstance(generator, _RandomState):
        return _Bits(generator._bit_generator, generator)
    return _Bits(generator.bit_generator if isinstance(generator, _Generator) else generator)


def leads(streams: list[Any]) -> list[tuple[int, int]]:
    """Return for each stream the hindmost one that gives the same words, and its lead over that.

    >>> behind, ahead, other = (np.random.PCG64(seed) for seed in (7, 7, 8))
    >>> _ = ahead.random_raw(3)
    >>> leads([stream_of(bits) for bits in (ahead, behind, other)])
    [(1, 3), (1, 0), (2, 0)]
    """
    words = [stream.copy().random_raw(_WINDOW) for stream in streams]
    found = [(i, 0) for i in range(len(streams))]
    for i, (first, second, *_) in enumerate(own[:2] for own in words):
        for j, other in enumerate(words):
            for lead in np.flatnonzero(other[:-1] == first).tolist():
                if other[lead + 1] == second and (lead, -j) > (found[i][1], -found[i][0]):
                    found[i] = j, lead
    return found


def all_alive() -> list[Any]:
    """Return every bit generator of numpy and every `Random` in the process, but for our spare."""
    objects = gc.get_objects()
    kinds = {k for k in set(map(type, objects)) if issubclass(k, _BitGenerator | _random.Random)}
    return [x for x in objects if type(x) in kinds and x is not SPARE_BITS]


def state_of(generator: Any) -> Any:
    """Return the state of one of these, which a subclass has no say in."""
    return (
        generator.state
        if isinstance(generator, _BitGenerator)
        else _random.Random.getstate(generator)
    )

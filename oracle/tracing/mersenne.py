"""States of the Mersenne Twister that give chosen output.

numpy, the standard library and numba can all run on it, so this scripts real, compiled code.
A key is 624 words; at position 0 they are, once tempered, the next 624 outputs.
"""

from functools import cache
from typing import Any

import numpy as np

SIZE, _MIDDLE = 624, 397
_MT19937 = np.random.MT19937
_LONGEST = 2**13 * SIZE  # words that a run may use and still be counted


def load(bits: Any, key: Any, position: int = 0) -> None:
    """Put a state into one of numpy's MT19937 objects."""
    bits.state = {"bit_generator": "MT19937", "state": {"key": key, "pos": position}}


def bits_at(key: Any, position: int) -> Any:
    """Return one of numpy's MT19937 objects in this state."""
    load(bits := _MT19937(0), np.array(key, np.uint32), position)
    return bits


@cache
def ordinary(length: int, seed: int = 0) -> Any:
    """Return the first words of a fixed, ordinary stream."""
    return _MT19937(seed).random_raw(length).astype(np.uint32)


@cache
def ordinary_key(seed: int) -> Any:
    """Return the key that gives the ordinary stream."""
    return key_for([], 0, seed)


def words_used(key: Any, position: int, seed: int) -> int:
    """Return how far into the ordinary stream this state is, or 0 if it is not in it."""
    if np.array_equal(key, ordinary_key(seed)):
        return position
    first, second = _temper(np.array(key[1:3], np.uint32))
    length = 16 * SIZE
    while length <= _LONGEST:
        blocks = ordinary(length, seed).reshape(-1, SIZE)
        (found,) = np.nonzero((blocks[:, 1] == first) & (blocks[:, 2] == second))
        if len(found):
            return int(found[0]) * SIZE + position
        length *= 8
    return 0


def words_of(uniforms: list[float]) -> list[int]:
    """Return the words from which these doubles of [0, 1) are made, two for each."""
    points = [int(uniform * 2**53) for uniform in uniforms]
    return [word for k in points for word in (k >> 26 << 5, (k & (2**26 - 1)) << 6)]


def key_for(words: list[int], start: int, seed: int = 0) -> Any:
    """Return a key whose output has these words from index `start` on, and is otherwise ordinary.

    >>> bits = np.random.MT19937()
    >>> load(bits, key_for([7, 8], 5000))
    >>> bits.random_raw(5002)[-2:].tolist()
    [7, 8]
    """
    offset = start if start + len(words) <= SIZE else 1
    output = ordinary(SIZE, seed).copy()
    output[offset : offset + len(words)] = words
    return _rewound(_untemper(output), start - offset)


def _temper(y: Any) -> Any:
    y = y ^ (y >> 11)
    y ^= (y << 7) & 0x9D2C5680
    y ^= (y << 15) & 0xEFC60000
    return y ^ (y >> 18)


def _untemper(y: Any) -> Any:
    y = y ^ (y >> 18)
    y ^= (y << 15) & 0xEFC60000
    x = y
    for _ in range(4):
        x = y ^ ((x << 7) & 0x9D2C5680)
    return x ^ (x >> 11) ^ (x >> 22)


def _rewound(key: Any, steps: int) -> Any:
    """Return the key that leads to this one after so many outputs."""
    if steps == 0:
        return key
    # x[k + 624] ^ x[k + 397] gives away the top bit of x[k] and the other bits of x[k + 1].
    x = np.concatenate([np.zeros(steps + 1, np.uint32), key])
    for stop in range(steps + 1, 0, 1 - _MIDDLE):
        start = max(stop + 1 - _MIDDLE, 0)
        mixed = x[start + SIZE : stop + SIZE] ^ x[start + _MIDDLE : stop + _MIDDLE]
        odd = mixed >> 31
        y = ((mixed ^ (odd * np.uint32(0x9908B0DF))) << 1) | odd
        x[start:stop] = y & 0x80000000
        x[stop] &= 0x80000000
        x[start + 1 : stop + 1] |= y & 0x7FFFFFFF
    return x[1 : SIZE + 1]

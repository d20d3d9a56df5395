"""Hypothesis strategies for exact weights, pairs of laws and finite models.

They favour what breaks samplers: zeros, ties and very uneven entries. All shrink to small integers.
"""

from collections.abc import Sequence
from fractions import Fraction
from functools import reduce

from hypothesis import strategies as st

from mcoracle.spec import FeynmanKac


def pick[Option](options: Sequence[Option]) -> st.SearchStrategy[Option]:
    """Return a strategy for one of the options, which shrinks towards the first.

    It draws only booleans. For an integer, hypothesis parses every local module for constants,
    which is slow, writes to the working folder, and makes the draws depend on what is imported.
    """
    bits = st.tuples(*[st.booleans()] * (len(options) - 1).bit_length())
    return bits.map(lambda drawn: options[reduce(lambda a, b: 2 * a + b, drawn, 0) % len(options)])


_MASSES = pick([1, 2, 3, 0, 4, 5, 7, 0, 1, 10, 13, 29, 100, 997, 613, 10**6])
_POSITIVE = pick([1, 2, 3, 5, 12, 40])
_ENTRIES = pick([1, 2, 0, 3, 5, 0, 12, 40])
_SPARE = pick([0, 0, 0, 1])  # a proposal where the kernel is zero
_POTENTIALS = pick([1, 2, 3, 0, Fraction(1, 2), 7, 20])


def _require(name: str, size: int, least: int) -> None:
    if size < least:
        raise ValueError(f"{name} must be at least {least}, not {size}")


def _require_sizes(min_size: int, max_size: int) -> None:
    _require("min_size", min_size, 1)
    _require("max_size", max_size, min_size)


def weights(min_size: int = 1, max_size: int = 6) -> st.SearchStrategy[list[Fraction]]:
    """Return a strategy for probability vectors, as lists of Fractions."""
    _require_sizes(min_size, max_size)
    masses = st.lists(_MASSES, min_size=min_size, max_size=max_size).filter(any)
    return masses.map(lambda drawn: [Fraction(mass, sum(drawn)) for mass in drawn])


def pairs(
    min_size: int = 1, max_size: int = 6
) -> st.SearchStrategy[tuple[list[Fraction], list[Fraction]]]:
    """Return a strategy for two probability vectors of one length."""
    _require_sizes(min_size, max_size)
    sizes = pick(range(min_size, max_size + 1))
    return sizes.flatmap(lambda size: st.tuples(weights(size, size), weights(size, size)))


def models(max_states: int = 3, max_moves: int = 2) -> st.SearchStrategy[FeynmanKac]:
    """Return a strategy for models with Z > 0, whose proposals cover their kernels."""
    _require("max_states", max_states, 2)
    _require("max_moves", max_moves, 0)
    return _models(max_states, max_moves)


@st.composite
def _models(draw: st.DrawFn, max_states: int, max_moves: int) -> FeynmanKac:
    size, moves = draw(pick(range(2, max_states + 1))), draw(pick(range(max_moves + 1)))
    row = st.lists(_ENTRIES, min_size=size, max_size=size).filter(any)
    kernels = [[draw(row) for _ in range(size if t else 1)] for t in range(moves + 1)]
    potentials = [[draw(_POTENTIALS) for _ in range(size)] for _ in kernels]
    state = 0
    for kernel, potential in zip(kernels, potentials, strict=True):  # keep one path alive
        state = kernel[state].index(max(kernel[state]))
        potential[state] = potential[state] or 1
    proposals = kernels
    if draw(st.booleans()):
        proposals = [
            [[draw(_POSITIVE if m else _SPARE) for m in row] for row in rows] for rows in kernels
        ]
    return FeynmanKac(kernels[0][0], kernels[1:], potentials, proposals[0][0], proposals[1:])

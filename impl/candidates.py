"""Douc's coupling with K candidates: which point of the pool stands for p.

The pool holds K draws from p, then K from q. Given the pool without its labels, the K points that
came from p are a subset with probability proportional to the product of their ratios p/q. That
is the law of independent coins with odds c·p/q, given K heads, whatever c is.
"""

from typing import Final

import numpy as np
from numpy.random import Generator

from mcoracle.impl import categorical
from mcoracle.impl.compiling import kernel, subroutine
from mcoracle.impl.inputs import Floats, Indices

# With c between the two middle ratios, K heads have probability at least 4⁻ᴷ. Up to this limit,
# that is a normal float, so whatever underflows is negligible beside it.
MAX_CANDIDATES: Final = 500
LARGEST_LOG: Final = 1e300  # stands for an infinite log-ratio, whose differences would be NaN


@subroutine
def _toss(before: Floats, heads: float, tails: float, after: Floats) -> None:
    """Update the law of the number of heads, up to K, by one more coin."""
    after[0] = tails * before[0]
    for k in range(1, len(after)):
        after[k] = tails * before[k] + heads * before[k - 1]


@kernel
def _label(heads: Floats, tails: Floats, laws: Floats, from_p: Floats, from_q: Floats) -> None:
    """Fill in the chance that there are K heads, and that a given coin is one or is not."""
    pool = heads.shape[1]
    half = pool // 2
    for run in range(len(heads)):
        # laws[i] is for the coins before i on the way up, and for those from i on the way down.
        laws[0] = laws[pool] = 0.0
        laws[0, 0] = laws[pool, 0] = 1.0
        for i in range(pool - 1):
            _toss(laws[i], heads[run, i], tails[run, i], laws[i + 1])
        for i in range(pool - 1, -1, -1):
            one_short, enough = 0.0, laws[i, half] * laws[i + 1, 0]
            for k in range(half):
                one_short += laws[i, k] * laws[i + 1, half - 1 - k]
                enough += laws[i, k] * laws[i + 1, half - k]
            from_p[run, i] = heads[run, i] * one_short
            from_q[run, i] = tails[run, i] * enough
            _toss(laws[i + 1], heads[run, i], tails[run, i], laws[i])


def origins(log_ratios: Floats) -> tuple[Floats, Floats]:
    """Return tᵢ and 1 − tᵢ, each to full relative precision: did point i come from p, or from q?

    >>> origins(np.log([[3.0, 1.0]]))
    (array([[0.75, 0.25]]), array([[0.25, 0.75]]))
    """
    pool = log_ratios.shape[1]
    logs = np.clip(log_ratios, -LARGEST_LOG, LARGEST_LOG)
    logs -= np.median(logs, axis=1, keepdims=True)
    with np.errstate(over="ignore", under="ignore"):
        heads, tails = 1 / (1 + np.exp(-logs)), 1 / (1 + np.exp(logs))
        from_p, from_q = np.empty_like(logs), np.empty_like(logs)
        _label(heads, tails, np.empty((pool + 1, pool // 2 + 1)), from_p, from_q)
        total = from_p + from_q
        return from_p / total, from_q / total


def choose(log_ratios: Floats, rng: Generator) -> Indices:
    """Return the place in each pool of a draw from p, which is often the first draw from q."""
    first = log_ratios.shape[1] // 2
    from_p, from_q = origins(log_ratios)
    chances = np.maximum(from_p - from_q, 0.0)
    excess = chances.sum(axis=1)
    # Stay with odds t : (1 − 2t)⁺, or for sure if rounding has left nowhere else to go.
    leave = np.maximum(from_q[:, first] - from_p[:, first], 0.0)
    chances *= (leave / np.where(excess > 0, excess, 1.0))[:, None]
    chances[:, first] = np.where(excess > 0, from_p[:, first], 1.0)
    shares = categorical.distribution_functions(chances)
    return categorical.draw(shares, np.arange(len(shares)), rng)

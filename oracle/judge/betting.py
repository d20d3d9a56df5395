"""Finite-sample tests by betting, valid however often they are looked at.

If X >= 0 has mean at most m, a gambler who stakes the share f of their wealth on each draw
multiplies it by 1 - f + f X/m, which has mean at most 1. By Ville's inequality the wealth, and
its average over a fixed set of stakes, ever reaches 1/α with probability at most α. The best
stake depends on the variance, so the average adapts to it.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.float64]

FALSE_ALARM = 1e-9
POWER = 0.99
STAKES = 0.98 * 2 ** (-np.arange(28) / 2)

_EXPECTED_INPUTS = 100
_CELLS_AT_ONCE = 2**15


@dataclass
class ErrorBudget:
    """Shares one chance of a false alarm among any number of inputs."""

    total: float = FALSE_ALARM
    shares_taken: int = 0

    def take(self) -> float:
        """Return the next share. The shares telescope, so they never sum to more than `total`."""
        k = _EXPECTED_INPUTS + self.shares_taken
        self.shares_taken += 1
        return self.total * _EXPECTED_INPUTS / (k * (k + 1))


def log_wealth(values: Floats, counts: NDArray[np.int64], zeros: int, limits: Floats) -> Floats:
    """Return the log of the wealth from betting that each column's mean is above its limit.

    The result has a row for each column and a column for each stake.
    Row i of `values` was drawn `counts[i]` times, and a row of zeros `zeros` times more.
    """
    by_stake: Floats = np.tile(zeros * np.log1p(-STAKES), (len(limits), 1))
    step = max(1, _CELLS_AT_ONCE // len(limits))
    for start in range(0, len(values), step):
        gains = values[start : start + step] / limits - 1
        logs = np.log1p(gains[:, :, None] * STAKES)
        by_stake += np.einsum("r,rcs->cs", counts[start : start + step], logs)
    return by_stake


def averaged(by_stake: Floats) -> Floats:
    """Return the log of the average wealth over the stakes, which is the test statistic."""
    total: Floats = np.logaddexp.reduce(by_stake, axis=1) - math.log(len(STAKES))
    return total


def resolution(limit: float, draws: int, level: float) -> float:
    """Return an excess over `limit` in the mean of X in [0, 1] that is caught with chance POWER.

    One stake f alone rejects unless Σ log(1 - f + f X/m) < t = log(len(STAKES)/level). By
    Chernoff's bound that has chance at most exp(s t) E[(1 - f + f X/m)^-s]^draws for any s > 0.
    The integrand is convex in X, so no law with a given mean is worse than the one on {0, 1}.
    Returns inf if no excess is sure enough to be caught.
    """
    exponents = 2.0 ** (np.arange(-8, 7) / 2)[:, None]
    threshold = math.log(len(STAKES) / level)
    at_zero = (1 - STAKES) ** -exponents
    at_one = (1 - STAKES + STAKES / limit) ** -exponents
    needed = np.exp((math.log(1 - POWER) - exponents * threshold) / draws)
    mean = float(((at_zero - needed) / (at_zero - at_one)).min())
    return mean - limit if mean <= 1 else math.inf


def log_binomial_tail(hits: int, draws: int, chance: float) -> float:
    """Return the log of a bound, valid at all looks, on `hits` or more events of this chance.

    It is minus the log-wealth of the bets above, on the events' indicator.
    """
    wealth = log_wealth(np.ones((1, 1)), np.array([hits]), draws - hits, np.array([chance]))
    return -float(averaged(wealth)[0])

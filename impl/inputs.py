"""Validation of counts and generators."""

from math import inf
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

type Floats = NDArray[np.float64]
type Indices = NDArray[np.int64]

# A sum of m weights is off by at most m·2⁻⁵³ of itself. Up to this limit on both m and n, the
# expected counts therefore add up to n within 0.28, which residual resampling relies on.
MAX_PARTICLES = 50_000_000
MAX_DRAWS = 250_000_000  # 2 GB of indices


def positive_integer(value: object, name: str, limit: int) -> int:
    """Return `value` as an int from 1 to `limit`. A whole float, such as 1e5, will do."""
    if type(value) is not int:
        value = _whole(value, name)
    if value < 1:
        raise ValueError(f"{name} must be at least 1, not {value}")
    if value > limit:
        raise ValueError(f"{name} is {value:,}, past the limit of {limit:,}")
    return value


def _whole(value: Any, name: str) -> int:
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    if not (is_number and abs(value) < inf and value % 1 == 0):
        raise ValueError(f"{name} must be a whole number, not {value!r}")
    return int(value)


def run_count(size: object, draws_per_run: int, limit: int = MAX_DRAWS) -> int:
    """Return how many runs `size` asks for."""
    runs = 1 if size is None else positive_integer(size, "size", MAX_DRAWS)
    if runs * draws_per_run > limit:
        raise ValueError(
            f"{runs:,} × {draws_per_run:,} draws are past the limit of {limit:,} in one call; "
            "make several smaller calls"
        )
    return runs


def unmasked(values: ArrayLike, name: str) -> ArrayLike:
    """Return `values`, unless some are masked: `np.asarray` would show what the mask hides."""
    if type(values) is not np.ndarray and np.ma.is_masked(values):
        raise ValueError(f"{name} has masked entries; fill them in first")
    return values


def require_generator(rng: object) -> None:
    if not isinstance(rng, np.random.Generator):
        raise ValueError(
            "rng must be a numpy Generator, such as np.random.default_rng(0), "
            f"not {type(rng).__name__}"
        )

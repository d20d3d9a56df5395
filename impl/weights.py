"""Weights: from whatever the caller has to checked rows of float64."""

from fractions import Fraction
from typing import Any, Final, NamedTuple

import numpy as np
from numpy import uintp
from numpy.typing import ArrayLike, NDArray

from mcoracle.impl.compiling import kernel
from mcoracle.impl.inputs import MAX_PARTICLES, Floats, unmasked
from mcoracle.reading.numbers import read_number

# If the largest weight lies between these, no sum or scale factor can overflow or underflow.
SMALL: Final = 1e-100
LARGE: Final = 1e100
SHAPES = {1: "a vector", 2: "a matrix"}
FLOAT64 = np.dtype(np.float64)
LOWEST: Final = -np.finfo(np.float64).max


@kernel
def _moderate(weights: Floats) -> bool:
    """Say whether all weights are valid, and each row's largest is neither tiny nor huge."""
    moderate = True
    for row in range(len(weights)):
        valid = sizeable = 0
        for i in range(weights.shape[1]):
            weight = weights[row, uintp(i)]
            valid += (weight >= 0) & (weight < LARGE)
            sizeable += weight > SMALL
        moderate &= valid == weights.shape[1] and sizeable > 0
    return moderate


def real_array(values: ArrayLike, name: str, dimensions: int) -> NDArray[Any]:
    """Return a non-empty array of real numbers, as exact as they came in."""
    values = unmasked(values, name)
    try:
        array = np.asarray(values)
    except ValueError:
        raise ValueError(f"{name} must be {SHAPES[dimensions]} of numbers, but is ragged") from None
    if array.ndim != dimensions:
        found = f"an array of shape {array.shape}" if array.ndim else type(values).__name__
        raise ValueError(f"{name} must be {SHAPES[dimensions]} of numbers, not {found}")
    if not 0 < array.size <= MAX_PARTICLES:
        excess = f"has {array.size:,} entries, past the limit of {MAX_PARTICLES:,}"
        raise ValueError(f"{name} {excess if array.size else 'is empty'}")
    if array.dtype.kind in "biuf":
        return array
    if array.dtype.kind in "OU":
        return _fractions(array, name)
    if not np.can_cast(array.dtype, FLOAT64):  # bfloat16 can
        raise ValueError(f"{name} must hold real numbers, not values of dtype {array.dtype}")
    return array.astype(FLOAT64)


def _fractions(array: NDArray[Any], name: str) -> NDArray[Any]:
    """Return objects or text as fractions, since 10**400 has no float."""
    exact = np.empty(array.shape, dtype=object)
    for index, value in np.ndenumerate(array):
        if isinstance(value, int | Fraction):
            exact[index] = Fraction(value)
        else:
            exact[index] = read_number(str(value), _entry(name, index))
    return exact


def _entry(name: str, index: tuple[int, ...]) -> str:
    return name + "".join(f"[{i}]" for i in index)


def require_non_negative(array: NDArray[Any], name: str) -> None:
    """Refuse an entry that is NaN, infinite or negative."""
    faults = {"NaN": array != array, "infinite": abs(array) == np.inf, "negative": array < 0}
    for fault, found in faults.items():
        if found.any():
            entry = _entry(name, tuple(np.argwhere(found)[0]))
            raise ValueError(f"{entry} is {fault}; entries must be finite and non-negative")


def checked_rows(values: ArrayLike, name: str, dimensions: int = 1) -> Floats:
    """Return a vector as one row, or a matrix as its rows, rescaled if need be. Do not write to it.

    >>> checked_rows([1e308, 1e308], "weights")
    array([[1., 1.]])
    """
    array = real_array(values, name, dimensions)
    rows = array[None] if dimensions == 1 else array
    # numba would compile each kernel anew for a read-only, strided or unaligned array.
    ready = rows.dtype is FLOAT64 and rows.flags.carray
    if ready or np.can_cast(rows.dtype, FLOAT64):  # anything wider has to be rescaled first
        rows = rows if ready else rows.astype(FLOAT64, order="C")
        if _moderate(rows):
            return rows
    require_non_negative(array, name)
    largest = array.max(axis=-1, keepdims=True)
    if not largest.all():
        row = _entry(name, tuple(np.argwhere(largest == 0)[0][:-1]))
        raise ValueError(f"the entries of {row} are all zero; at least one must be positive")
    with np.errstate(under="ignore"):
        return np.array(array / largest, FLOAT64, order="C", ndmin=2)


def normalized(values: ArrayLike, name: str, dimensions: int = 1) -> Floats:
    """Return `checked_rows`, each divided by its sum."""
    rows = checked_rows(values, name, dimensions)
    laws: Floats = rows / rows.sum(axis=1, keepdims=True)
    return laws


class Exponentiated(NamedTuple):
    """Rows of weights over their largest, their totals, and the log of each true mean weight."""

    weights: Floats
    totals: Floats
    log_means: Floats


def exponentiate(log_weights: Floats) -> Exponentiated:
    """Leave log space. A row of −inf gives zeros, and a log-mean of −inf."""
    # Unshifted, log-weights below about -745 would all underflow to 0.
    shifts = log_weights.max(axis=1, initial=LOWEST)
    weights = log_weights - shifts[:, None]
    with np.errstate(under="ignore", divide="ignore"):
        totals = np.exp(weights, out=weights).sum(axis=1)
        return Exponentiated(weights, totals, shifts + np.log(totals / weights.shape[1]))

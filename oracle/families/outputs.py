"""Turn what a subject returns into a flat array of its own, or say what is wrong with it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

type Output = NDArray[Any]


class BrokenContract(Exception):
    """The subject did something other than return a result. The message is a whole sentence."""


def _array(value: object, what: str) -> Output:
    try:
        return np.array(value)  # a copy, since the subject may reuse its buffer
    except TypeError, ValueError:
        raise BrokenContract(f"it returns a ragged {type(value).__name__}, not {what}") from None


def indices(value: object) -> Output:
    """Read a sequence of integers, or a tuple that starts with one.

    >>> indices(([2, 0], "anything else"))
    array([2, 0])
    """
    if isinstance(value, tuple) and value and np.ndim(value[0]) == 1 and len(value[0]) != 0:
        value = value[0]
    return _integers(value, "a sequence of indices")


def pair(value: object) -> Output:
    """Read two integers; either may be an array of one."""
    array = _array(value, "a pair of states")
    return _integers(array[:, 0] if array.shape == (2, 1) else value, "a pair of states")


def _integers(value: object, what: str) -> Output:
    array = _array(value, what)
    if array.ndim != 1:
        shape = f" of shape {array.shape}" if array.ndim else ""
        raise BrokenContract(f"it returns {type(value).__name__}{shape}, not {what}")
    if array.dtype.kind == "O":
        array = _array(array.tolist(), what)
    if array.dtype.kind not in "iu" and len(array):
        raise BrokenContract(f"it returns values of type {array.dtype}, not integers")
    return array.astype(np.int64, copy=False)


def estimate(value: Any) -> Output:
    """Read log Ẑ, or (log Ẑ, states, weights), as [log Ẑ, *states, *weights].

    >>> estimate((-1.0, [0, 1], [0.25, 0.75])).tolist()
    [-1.0, 0.0, 1.0, 0.25, 0.75]
    """
    what = "log Z or (log Z, states, weights)"
    parts = value if isinstance(value, tuple | list) and len(value) == 3 else [value]
    first = _array(parts[0], what).ravel()
    if len(first) != 1 or first.dtype.kind not in "fiu":
        raise BrokenContract(f"it returns {type(value).__name__}, not {what}")
    if len(parts) == 1 or first[0] == -np.inf:  # after extinction the particles mean nothing
        return first.astype(np.float64)
    states, weights = (_array(part, what).ravel() for part in parts[1:])
    if len(states) != len(weights) or {states.dtype.kind, weights.dtype.kind} - set("fiub"):
        raise BrokenContract("its final states and weights are not two lists of equal length")
    return np.concatenate([first, states, weights], dtype=np.float64)

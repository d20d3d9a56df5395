"""Tells when `array += draw` may give back a stand-in in place of the real array."""

import dis
import sys
from typing import Any

import numpy as np


class _Probe:
    """Counts the references that `array += draw` holds to an array that has just one name."""

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Any:
        return _count_references(inputs, options)


def _count_references(inputs: tuple[Any, ...], options: dict[str, Any]) -> int:
    """Hold the array just as `ufuncs.call` and `is_rebound` do, so that the counts compare."""
    target = options["out"][0]
    return (lambda array: sys.getrefcount(array))(target)


def _references_when_alone() -> Any:
    array: Any = np.zeros(1)
    array += _Probe()
    return array


_ALONE = _references_when_alone()


def is_rebound(array: Any) -> bool:
    """Return whether `array += draw` is under way, and nothing else can see this array.

    A real array cannot hold a draw, but the statement binds its one name to whatever we return.
    """
    caller = sys._getframe(3)  # beyond `ufuncs.call` and `__array_ufunc__`
    in_place = dis.opname[caller.f_code.co_code[caller.f_lasti]] == "BINARY_OP"
    return (
        in_place
        and array.dtype.kind == "f"
        and array.base is None
        and sys.getrefcount(array) <= _ALONE
    )

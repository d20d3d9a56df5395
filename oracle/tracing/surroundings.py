"""numpy's error state and the warning filters, which are part of what a program does."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import numpy as np

from mcoracle.tracing.patches import LOCK

_callers: ContextVar[tuple[Any, list[Any]]] = ContextVar("the caller's error state and filters")


def _show_nothing(*warning: Any, **more: Any) -> None:
    """Stand in for `warnings.showwarning`."""


@contextmanager
def unshown() -> Iterator[None]:
    """Keep warnings off the screen. One that is set to raise still does."""
    with LOCK, warnings.catch_warnings():
        warnings.showwarning = _show_nothing
        yield


@contextmanager
def unwarned() -> Iterator[None]:
    """Ignore floating-point errors and warnings, except inside `as_called`."""
    callers = _callers.get((np.geterr(), list(warnings.filters)))
    with unshown(), _callers.set(callers), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        yield


@contextmanager
def as_called(with_filters: bool) -> Iterator[None]:
    """Bring back the error state from before `unwarned`, and perhaps the warning filters."""
    errors, filters = _callers.get((np.geterr(), list(warnings.filters)))
    with unshown(), np.errstate(**errors):
        warnings.simplefilter("ignore")
        if with_filters:
            warnings.filters[:] = filters  # type: ignore[index]
        yield


def noticed_errors() -> dict[str, Any]:
    """Return the error state that raises just where the running program could notice."""
    raising = any(f[0] == "error" and issubclass(RuntimeWarning, f[2]) for f in warnings.filters)
    is_heard = raising or warnings.showwarning is not _show_nothing
    silent = ("ignore",) if is_heard else ("ignore", "warn")
    return {kind: "ignore" if mode in silent else "raise" for kind, mode in np.geterr().items()}

"""Lets a program import a module, or compile a function, as if it were not being traced."""

from collections.abc import Callable
from importlib import _bootstrap
from typing import Any

from mcoracle.tracing.feeds import Feed
from mcoracle.tracing.patches import Attributes, Patch, patched, unpatched
from mcoracle.tracing.paths import Path

_NO_RUN: list[Patch] = [(Attributes(Feed), "current", None), (Attributes(Path), "current", None)]


def untraced(function: Callable[..., Any]) -> Callable[..., Any]:
    """Return the function, made to run with every patch lifted."""

    def lifted(*args: Any, **options: Any) -> Any:
        with unpatched(), patched(_NO_RUN):
            return function(*args, **options)

    return lifted


# Every import of a module that is not loaded yet goes through this function, lazy ones too.
UNTRACED_IMPORTS: Patch = (
    vars(_bootstrap),
    "_find_and_load",
    untraced(vars(_bootstrap)["_find_and_load"]),
)

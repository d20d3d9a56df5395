"""Listens for calls of compiled code, where randomness could hide from the tracer."""

import _random
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial
from sys import monitoring
from threading import get_ident
from types import BuiltinFunctionType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from mcoracle.tracing.feeds import Feed
from mcoracle.tracing.paths import Distrust
from mcoracle.tracing.reach import is_library

# Compiled code that draws only from generators that we watch.
_TRUSTED = {"numpy", "scipy", "numba", "pandas", "flint"} | sys.stdlib_module_names - {
    *("time", "datetime", "_datetime", "posix", "nt", "resource", "gc", "select", "mmap"),
    *("_socket", "_ssl", "_uuid", "ctypes", "_ctypes", "_posixsubprocess", "_sqlite3", "sqlite3"),
}
_OUTSIDE = {"_io": ("open", "read"), "_thread": ("start",), "builtins": ("input",)}
# Python code whose own calls cannot reach a program's result.
_UNWATCHED = ("mcoracle.tracing.", "numpy.", "numba.", "llvmlite.", "logging.", "_py_warnings.")
_GENERATORS = (np.random.Generator, np.random.RandomState, np.random.BitGenerator, _random.Random)
_TOOL_IDS = (4, 3, 2, 5, 0, 1)  # those with no customary owner come first


def _definer(kind: type, name: str) -> Any:
    return next((base for base in kind.__mro__ if name in vars(base)), kind)


@cache
def _is_trusted(module: str, name: str) -> bool:
    package = module.partition(".")[0]
    return package in _TRUSTED and not name.startswith(_OUTSIDE.get(package, ()))


def _objection(function: Any, first: Any, feed: Feed) -> str | None:
    """Return what the program does in calling this, if that may hide randomness."""
    kind: Any = type(function)
    if kind is FunctionType or issubclass(kind, type):
        return None
    if kind is partial:
        return _objection(function.func, next(iter(function.args), first), feed)
    if kind is MethodType:
        return _objection(function.__func__, function.__self__, feed)
    if kind is BuiltinFunctionType:
        first, name, module = function.__self__, function.__name__, function.__module__
        if module is None and not isinstance(first, ModuleType):
            module = _definer(first if isinstance(first, type) else type(first), name).__module__
    elif kind.__name__.endswith("_descriptor"):
        name, module = function.__name__, function.__objclass__.__module__
    elif kind.__name__.startswith(("cython_function", "fused_cython")):
        name, module = function.__name__, function.__module__
    else:
        caller = _definer(kind, "__call__")
        if type(vars(caller).get("__call__", _objection)) is FunctionType:
            return None
        name, module = kind.__name__, caller.__module__
    if not _is_trusted(str(module), name):
        return f"calls {module}.{name}, compiled code that may have randomness of its own"
    draws = issubclass(type(first), _GENERATORS) and str(module).startswith(("numpy.r", "_random"))
    if draws and id(first) not in feed.seeded and name not in ("seed", "default_rng"):
        return "draws from a generator out of the tracer's reach"
    return None


def _on_call(code: Any, offset: int, function: Any, first: Any) -> Any:
    module = sys._getframe(1).f_globals.get("__name__")
    if f"{module}.".startswith(_UNWATCHED):
        return monitoring.DISABLE
    if (feed := Feed.current) is None or feed.thread != get_ident():
        return None
    objection = _objection(function, first, feed)
    # Calls that `map` or `iter` go on to make are not reported.
    if objection is None and callable(first):
        objection = _objection(first, None, feed)
    if function is id and not is_library(module):
        objection = "looks at the address of an object"
    if objection:
        feed.path.refusal = feed.path.refusal or Distrust(objection)
    return None


def _on_handled(code: Any, offset: int, error: BaseException) -> None:
    # These are what a stand-in raises where it does not do all that the real thing does.
    if isinstance(error, TypeError | AttributeError | ValueError) and (feed := Feed.current):
        feed.errors_handled += not is_library(sys._getframe(1).f_globals.get("__name__"))


@contextmanager
def listening(to_calls: bool) -> Iterator[None]:
    """Count the errors that each run handles, and perhaps refuse the calls that may be random."""
    tool = next(tool for tool in _TOOL_IDS if monitoring.get_tool(tool) is None)
    events = monitoring.events
    try:
        monitoring.use_tool_id(tool, "mcoracle")
        monitoring.register_callback(tool, events.CALL, _on_call)
        monitoring.register_callback(tool, events.EXCEPTION_HANDLED, _on_handled)
        monitoring.set_events(tool, events.EXCEPTION_HANDLED | (events.CALL if to_calls else 0))
        yield
    finally:
        monitoring.free_tool_id(tool)

"""Listens to a program: the branches that it takes, and its calls of compiled code."""

import _random
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial, wraps
from sys import monitoring
from threading import get_ident
from traceback import walk_stack
from types import BuiltinFunctionType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from mcoracle.tracing.feeds import Feed, Replay
from mcoracle.tracing.generators import STAND_INS
from mcoracle.tracing.paths import SLIVER, Distrust
from mcoracle.tracing.reach import is_library

# Compiled code that draws only from generators that we watch.
_TRUSTED = {
    *("numpy", "scipy", "numba", "pandas", "flint", "builtins", "sys", "types", "typing", "abc"),
    *("math", "math_integer", "cmath", "decimal", "statistics", "operator", "random", "array"),
    *("itertools", "functools", "collections", "bisect", "heapq", "contextvars", "weakref"),
    *("re", "sre", "string", "struct", "json", "pickle", "warnings", "thread", "io"),
}
# The parts of it that look outside the process, or at the clock.
_OUTSIDE = (
    *("_io.open", "_io.read", "_thread.start", "builtins.input", "numpy.fromfile"),
    "pandas._libs.tslibs.timestamps.",
)
# Python code whose own calls cannot reach a program's result.
_UNWATCHED = ("mcoracle.tracing.", "numpy.", "numba.", "llvmlite.", "logging.", "_py_warnings.")
_CALLING_THE_PROGRAM = ("mcoracle.tracing.search.", "mcoracle.tracing.tracer.")
_GENERATORS = (np.random.Generator, np.random.RandomState, np.random.BitGenerator, _random.Random)
_TOOL_IDS = (4, 3, 2, 5, 0, 1)  # those with no customary owner come first
# By address, while listening: code whose calls are judged, and functions found harmless.
_watched: dict[int, Any] = {}
_harmless: dict[int, Any] = {}
_aside: list[object] = []


def aside[**P](function: Callable[P, None]) -> Callable[P, None]:
    """Mark bookkeeping that runs during a call of the program, but is no part of it."""

    @wraps(function)
    def unheard(*args: P.args, **options: P.kwargs) -> None:
        _aside.append(function)
        try:
            function(*args, **options)
        finally:
            _aside.pop()

    return unheard


def _definer(kind: Any, name: str) -> Any:
    return next((base for base in kind.__mro__ if name in vars(base)), kind)


def _home(function: Any) -> tuple[str, str] | None:
    """Return the module and the name of a compiled function; None for one in Python, or a class."""
    kind = type(function)
    if kind is FunctionType or issubclass(kind, type):
        return None
    if kind is BuiltinFunctionType and function.__module__ is None:  # a bound method
        owner, name = function.__self__, function.__name__
        return _definer(owner if isinstance(owner, type) else type(owner), name).__module__, name
    if kind.__name__.endswith("_descriptor"):
        return function.__objclass__.__module__, function.__name__
    if kind is BuiltinFunctionType or "cython_function" in kind.__name__:
        return str(function.__module__), function.__name__
    caller = _definer(kind, "__call__")
    is_python = type(vars(caller).get("__call__", _home)) is FunctionType
    return None if is_python else (caller.__module__, kind.__name__)


def _objection(function: Any, first: Any, feed: Feed) -> str | None:
    """Return what the program does in calling this, if that may hide randomness."""
    if type(function) is partial:
        return _objection(function.func, next(iter(function.args), first), feed)
    if type(function) is MethodType:
        return _objection(function.__func__, function.__self__, feed)
    if (home := _home(function)) is None:
        return None
    module, name = home
    package = module.partition(".")[0].removeprefix("_")
    if package not in _TRUSTED or f"{module}.{name}".startswith(_OUTSIDE):
        return f"calls {module}.{name}, compiled code that may have randomness of its own"
    if module.startswith(("numpy.random", "_random")):
        owner = getattr(function, "__self__", first)
        is_unknown = issubclass(type(owner), _GENERATORS) and id(owner) not in feed.seeded
        if is_unknown and name not in ("seed", "default_rng"):
            return "draws from a generator out of the tracer's reach"
    elif function is not id and isinstance(getattr(function, "__self__", sys), ModuleType):
        _harmless[id(function)] = function
    return None


def _is_logging() -> bool:
    """Return whether the call is made on the way to a log, which gives the program nothing back."""
    frames = (frame for frame, _ in walk_stack(sys._getframe(2)))
    return any(frame.f_globals.get("__name__") == "logging" for frame in frames)


def _on_call(code: Any, offset: int, function: Any, first: Any) -> Any:
    if id(code) not in _watched:
        module = f"{sys._getframe(1).f_globals.get('__name__')}."
        if module.startswith(_UNWATCHED) and module not in _CALLING_THE_PROGRAM:
            return monitoring.DISABLE
        _watched[id(code)] = code
    if (type(function) is FunctionType or id(function) in _harmless) and not callable(first):
        return None
    if (feed := Feed.current) is None or feed.thread != get_ident() or _aside:
        return None
    objection = _objection(function, first, feed)
    # Calls that `map` or `iter` go on to make are not reported.
    if objection is None and callable(first):
        objection = _objection(first, None, feed)
    if function is id and not is_library(sys._getframe(1).f_globals.get("__name__")):
        objection = "looks at the address of an object"
    if function is type and type(first) in STAND_INS.values():
        objection = "looks at the exact type of a generator"
    if objection and not _is_logging():
        feed.path.refusal = feed.path.refusal or Distrust(objection)
    return None


def _on_handled(code: Any, offset: int, error: BaseException) -> None:
    # These are what a stand-in raises where it does not do all that the real thing does.
    if isinstance(error, TypeError | AttributeError | ValueError) and (feed := Feed.current):
        feed.errors_handled += not is_library(sys._getframe(1).f_globals.get("__name__"))


@contextmanager
def listening(to_calls: bool = False) -> Iterator[dict[Any, str]]:
    """Yield the branches taken in the program's own code, each with its place.

    Count the errors that each run handles too, and perhaps refuse the calls that may be random.
    """
    branches: dict[Any, str] = {}
    thread = get_ident()

    def on_branch(code: Any, offset: int, destination: int) -> Any:
        # A replay of a sliver may well leave its path.
        is_sliver = isinstance(feed := Feed.current, Replay) and feed.path.mass <= SLIVER
        frame = sys._getframe(1)
        if not is_library(frame.f_globals.get("__name__")):
            if is_sliver or _aside or get_ident() != thread:
                return None
            branches[code, offset, destination] = f"{code.co_filename}:{frame.f_lineno}"
        return monitoring.DISABLE

    events = monitoring.events
    callbacks: dict[int, Any] = {events.EXCEPTION_HANDLED: _on_handled}
    callbacks |= {events.BRANCH_LEFT: on_branch, events.BRANCH_RIGHT: on_branch}
    if to_calls:
        callbacks[events.CALL] = _on_call
    tool = next(tool for tool in _TOOL_IDS if monitoring.get_tool(tool) is None)
    try:
        monitoring.use_tool_id(tool, "mcoracle")
        for event, callback in callbacks.items():
            monitoring.register_callback(tool, event, callback)
        monitoring.set_events(tool, sum(callbacks))
        yield branches
    finally:
        monitoring.free_tool_id(tool)
        _watched.clear()
        _harmless.clear()

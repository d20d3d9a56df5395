"""numba functions: traced through their Python source, and replayed compiled.

numba is looked up, never imported: a program that has not imported it has no such functions.
"""

import ctypes
import math
import sys
from collections import defaultdict
from functools import partial
from types import CellType, FunctionType, ModuleType
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from mcoracle.tracing import mersenne
from mcoracle.tracing.feeds import Feed, Replay
from mcoracle.tracing.generators import STAND_INS
from mcoracle.tracing.imports import untraced
from mcoracle.tracing.operations import Function
from mcoracle.tracing.patches import Attributes, Patch
from mcoracle.tracing.paths import Stop
from mcoracle.tracing.reach import is_library, names_in
lazy from mcoracle.machine_code import keep_on_disk

_STATE_BYTES = 2512  # the position, 624 words, and the normal deviate that may be in store
_checked: WeakKeyDictionary[Any, Any] = WeakKeyDictionary()
_crafted = np.random.Generator(np.random.MT19937(0))


class NumbaState:
    """One of the two hidden generators of compiled code, in this thread."""

    def __init__(self, address: int) -> None:
        self._library, self._address = sys.modules["numba._helperlib"], address

    def save(self) -> bytes:
        return ctypes.string_at(self._address, _STATE_BYTES)

    def restore(self, state: bytes) -> None:
        ctypes.memmove(self._address, state, _STATE_BYTES)

    def seed(self, seed: int) -> None:
        self._library.rnd_seed(self._address, seed)

    def load(self, key: Any) -> None:
        self._library.rnd_set_state(self._address, (0, key.tolist()))

    def read(self) -> tuple[Any, int]:
        position, key = self._library.rnd_get_state(self._address)
        return key, position


def numba_states() -> list[NumbaState]:
    """Return the generators behind `np.random` and `random` in compiled code."""
    library = sys.modules.get("numba._helperlib")
    if library is None:
        return []
    return [NumbaState(library.rnd_get_np_state_ptr()), NumbaState(library.rnd_get_py_state_ptr())]


def calling(hook: Function) -> list[Patch]:
    """Return the patch that sends every call of a numba function from Python to `hook`."""
    registry = sys.modules.get("numba.core.registry")
    if registry is None:
        return []
    kind = registry.CPUDispatcher
    compiling = untraced(kind.__mro__[1]._compile_for_args)
    return [
        (Attributes(kind), "__call__", hook),
        (Attributes(kind), "_compile_for_args", compiling),
    ]


def call_source(kernel: Any, /, *args: Any, **options: Any) -> Any:
    """Run a numba function's Python source, and note which draws it makes."""
    feed = Feed.current
    if feed is None or feed.in_kernel:
        return kernel.py_func(*args, **options)
    script = feed.path.script
    start, feed.in_kernel = len(script), True
    try:
        return kernel.py_func(*args, **options)
    finally:
        feed.in_kernel = False
        feed.path.kernel_calls.append([start, len(script)])


def _call_compiled(kernel: Any, /, *args: Any, **options: Any) -> Any:
    return super(type(kernel), kernel).__call__(*args, **options)


def call_checked(kernel: Any, /, *args: Any, **options: Any) -> Any:
    """Run a copy of a numba function, compiled with bounds checks."""
    copy = _checked[kernel] if kernel in _checked else untraced(_with_bounds_checks)(kernel)
    return _call_compiled(copy, *args, **options)


def _words(tag: str | int, draw: Any, source: str) -> list[int]:
    """Return the twister's output from which numba makes this draw."""
    if isinstance(tag, str):
        return mersenne.words_of([-math.expm1(-draw) if tag == "exponential" else draw])
    if source == "generator":  # it scales a word, `random` takes its top bits, numpy its lowest
        return [((2 * draw + 1) << 31) // tag]
    return [draw << (32 - tag.bit_length()) if source == "random" else draw]


def _script(feed: Replay, start: int, stop: int) -> None:
    """Set the generators of compiled code to give this part of the feed's draws."""
    words: dict[str, list[int]] = defaultdict(list)
    source = ""
    for position in range(start, stop):
        source = feed.path.kernel_sources.get(position, source)
        words[source] += _words(*feed.script[position], source)
    loaders = dict(zip(("random_state", "random"), (s.load for s in numba_states()), strict=True))
    loaders["generator"] = partial(mersenne.load, _crafted.bit_generator)
    for source, output in words.items():
        if len(output) > mersenne.SIZE:
            feed.path.refusal = "makes too many draws in one call of compiled code to replay them"
            raise Stop
        loaders[source](mersenne.key_for(output, 0))


def call_replaying(kernel: Any, /, *args: Any, **options: Any) -> Any:
    """Run a numba function compiled, on the draws that its source made."""
    feed = Feed.current
    if not isinstance(feed, Replay):
        return _call_compiled(kernel, *args, **options)
    start, stop = next(feed.kernel_calls, (-1, -1))
    if start != feed.position:
        feed.refuse("calls other compiled code")
    if start < stop:
        _script(feed, start, stop)

    def real(value: Any) -> Any:
        return _crafted if type(value) is STAND_INS["generator"] else value

    call = call_checked if feed.checked else _call_compiled
    feed.position, Feed.current = stop, None
    try:
        return call(kernel, *map(real, args), **{k: real(v) for k, v in options.items()})
    except IndexError:
        feed.out_of_bounds = True
        raise
    finally:
        Feed.current = feed


def _with_bounds_checks(value: Any, names: frozenset[str] = frozenset()) -> Any:
    """Return a copy of a numba function that checks bounds, as do all that it calls."""
    if isinstance(value, ModuleType) and not is_library(value.__name__):
        module = ModuleType(value.__name__)
        vars(module).update(vars(value))
        for name in names & vars(value).keys():
            setattr(module, name, _with_bounds_checks(vars(value)[name], names - {name}))
        return module
    if not isinstance(value, sys.modules["numba.core.registry"].CPUDispatcher):
        return value
    if value in _checked:
        return _checked[value]
    source = value.py_func
    cells = tuple(CellType() for _ in source.__closure__ or ())
    namespace = dict(source.__globals__)
    function = FunctionType(source.__code__, namespace, None, source.__defaults__, cells)
    function.__kwdefaults__ = source.__kwdefaults__
    function.__qualname__ = f"{source.__qualname__}_checked"  # numba names its cache by this
    options = value.targetoptions | {"boundscheck": True, "parallel": False}
    copy = _checked[value] = type(value)(function, value.locals, options)
    names = frozenset(names_in(source.__code__))
    for name in names & namespace.keys():
        namespace[name] = _with_bounds_checks(namespace[name], names)
    for cell, original in zip(cells, source.__closure__ or (), strict=True):
        cell.cell_contents = _with_bounds_checks(original.cell_contents, names)
    if value.stats.cache_path is not None:
        keep_on_disk(copy)
    if not value._can_compile:
        for signature in value.nopython_signatures:
            copy.compile(signature)
        copy.disable_compile()
    return copy

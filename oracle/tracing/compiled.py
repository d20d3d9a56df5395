"""numba functions: traced through their Python source, and replayed compiled.

numba is looked up, never imported: a program that has not imported it has no such functions.
"""

import ctypes
import math
import random
import sys
from collections import defaultdict
from functools import partial
from types import ModuleType
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from mcoracle.tracing import mersenne
from mcoracle.tracing.feeds import Feed, Replay
from mcoracle.tracing.frozen import NARROW, holds_narrow, is_kernel, recompiled
from mcoracle.tracing.generators import STAND_INS
from mcoracle.tracing.imports import untraced
from mcoracle.tracing.operations import Function
from mcoracle.tracing.patches import Attributes, Patch
from mcoracle.tracing.paths import Stop
from mcoracle.tracing.reach import is_library, names_in

_Random = random.Random
_HELPERS = "numba._helperlib"
_STATE_BYTES = 2512  # the position, 624 words, and the normal deviate that may be in store
_checked: WeakKeyDictionary[Any, Any] = WeakKeyDictionary()
_crafted = np.random.Generator(np.random.MT19937(0))


class NumbaState:
    """One of the two hidden generators of compiled code, in the thread that asks."""

    def __init__(self, module: str) -> None:
        self.source, self._getter = self, f"rnd_get_{module}_state_ptr"

    @property
    def _address(self) -> int:
        return int(getattr(sys.modules[_HELPERS], self._getter)())

    def save(self) -> bytes:
        return ctypes.string_at(self._address, _STATE_BYTES)

    def restore(self, state: bytes) -> None:
        ctypes.memmove(self._address, state, _STATE_BYTES)

    def load(self, key: Any, position: int = 0) -> None:
        sys.modules[_HELPERS].rnd_set_state(self._address, (position, list(map(int, key))))

    def read(self) -> tuple[Any, int]:
        position, key = sys.modules[_HELPERS].rnd_get_state(self._address)
        return key, position

    def seed(self, seed: int, lead: int = 0) -> None:
        twister = _Random(seed)
        twister.getrandbits(32 * lead)
        *key, position = twister.getstate()[1]
        self.load(key, position)

    def copy(self) -> Any:
        return mersenne.bits_at(*self.read())


_STATES = [NumbaState("np"), NumbaState("py")]


def numba_states() -> list[NumbaState]:
    """Return the generators behind `np.random` and `random` in compiled code."""
    return _STATES if _HELPERS in sys.modules else []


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
    if feed := Feed.current:
        feed.path.frontier.kernels.add(kernel)
        if holds_narrow((*args, *options.values())):
            feed.refuse(NARROW)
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


def _words(tag: str | tuple[int, ...], draw: Any, source: str) -> list[int]:
    """Return the twister's output from which numba makes this draw."""
    if isinstance(tag, str):
        return mersenne.words_of([-math.expm1(-draw) if tag == "exponential" else draw])
    if source == "generator":  # it scales a word, `random` takes its top bits, numpy its lowest
        return [((2 * draw + 1) << 31) // len(tag)]
    return [draw << (32 - len(tag).bit_length()) if source == "random" else draw]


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
    if not is_kernel(value):
        return value
    if value in _checked:
        return _checked[value]
    copy = _checked[value] = recompiled(value, "checked", boundscheck=True, parallel=False)
    namespace, names = copy.py_func.__globals__, frozenset(names_in(copy.py_func.__code__))
    for name in names & namespace.keys():
        namespace[name] = _with_bounds_checks(namespace[name], names)
    for cell in copy.py_func.__closure__ or ():
        cell.cell_contents = _with_bounds_checks(cell.cell_contents, names)
    if not value._can_compile:
        for signature in value.nopython_signatures:
            copy.compile(signature)
        copy.disable_compile()
    return copy

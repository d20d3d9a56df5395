"""Tells where a numba function is unlike its source: in its frozen globals, or in its types."""

import re
import sys
from functools import lru_cache
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any
from weakref import WeakKeyDictionary
from zlib import crc32

import numpy as np

from mcoracle.tracing.law import Unreliable, Untraceable
from mcoracle.tracing.reach import is_library, names_in
lazy from mcoracle.machine_code import keep_on_disk

_NAMES_ITSELF = re.compile("source_filename|missing Environment")
_NARROW = re.compile(r" :: .*\b(float(16|32)|u?int(8|16))\b")
_verified: WeakKeyDictionary[Any, set[Any]] = WeakKeyDictionary()


def is_kernel(value: Any) -> bool:
    return isinstance(value, sys.modules["numba.core.registry"].CPUDispatcher)


def _frozen_in(value: Any, names: frozenset[str], seen: set[int]) -> list[Any]:
    """Return what numba would freeze of a global: constants, and the code of helpers."""
    if isinstance(value, ModuleType):
        own = [] if is_library(value.__name__) else sorted(names & vars(value).keys())
        return [x for name in own for x in _frozen_in(vars(value)[name], names - {name}, seen)]
    if isinstance(value, tuple):
        return [x for item in value for x in _frozen_in(item, names, seen)]
    if not callable(value):
        return [value.tobytes() if isinstance(value, np.ndarray) else value]
    source = value.py_func if is_kernel(value) else value
    if type(source) is not FunctionType or is_library(source.__module__) or id(source) in seen:
        return []
    code = source.__code__
    numbers = [x for x in code.co_consts if not isinstance(x, CodeType)]
    return [code.co_code, code.co_names, numbers, *_globals_of(source, seen)]


def _globals_of(source: Any, seen: set[int]) -> list[Any]:
    seen.add(id(source))
    names = frozenset(names_in(source.__code__))
    values = [source.__globals__[name] for name in sorted(names & source.__globals__.keys())]
    values += [cell.cell_contents for cell in source.__closure__ or ()]
    return _frozen_in(tuple(values), names, seen)


def _fingerprint(kernel: Any) -> int:
    """Return a number that changes with what the function freezes, and is 0 if that is nothing."""
    frozen = _globals_of(kernel.py_func, set())
    return crc32(repr(frozen).encode()) if frozen else 0


def recompiled(kernel: Any, label: str, **options: Any) -> Any:
    """Return a copy of a numba function, with globals and cells of its own, not yet compiled."""
    source = kernel.py_func
    cells = tuple(CellType(cell.cell_contents) for cell in source.__closure__ or ())
    function = FunctionType(
        source.__code__, dict(source.__globals__), None, source.__defaults__, cells
    )
    function.__kwdefaults__ = source.__kwdefaults__
    # numba names its cache by this.
    function.__qualname__ = f"{source.__qualname__}_{label}_{_fingerprint(kernel)}"
    copy = type(kernel)(function, kernel.locals, kernel.targetoptions | options)
    if kernel.stats.cache_path is not None:
        keep_on_disk(copy)
    return copy


def _instructions(kernel: Any, signature: Any) -> list[str]:
    """Return the lines of its LLVM code, without the names that each compiling picks."""
    text = str(kernel.overloads[signature].library._get_module_for_linking())
    lines = re.sub(r'[@%!#](?:"[^"]*"|[\w.$-]+)|^[\w.$-]+:|;.*', "", text, flags=re.MULTILINE)
    return sorted(line.strip() for line in lines.splitlines() if not _NAMES_ITSELF.search(line))


@lru_cache(maxsize=256)
def _is_narrow(kernel: Any, signature: Any) -> bool:
    return bool(_NARROW.search(str(kernel.overloads[signature].type_annotation)))


def _is_stale(kernel: Any) -> bool:
    """Return whether compiling the function now would give other code than it has."""
    fingerprint, verified = _fingerprint(kernel), _verified.setdefault(kernel, set())
    for signature in kernel.signatures if fingerprint else ():
        if (fingerprint, signature) not in verified:
            twin = recompiled(kernel, "twin")
            twin.py_func.__qualname__ = kernel.py_func.__qualname__  # its messages hold the name
            twin.compile(kernel.overloads[signature].signature)
            if _instructions(twin, signature) != _instructions(kernel, signature):
                return True
            verified.add((fingerprint, signature))
    return False


def require_like_source(kernels: set[Any]) -> None:
    """Raise Untraceable if the source of one of these functions may not say what it does."""
    if any(map(_is_stale, kernels)):
        raise Unreliable("The program calls numba code whose globals changed after compiling.")
    # numba widens such types where numpy rounds or wraps.
    if any(_is_narrow(kernel, signature) for kernel in kernels for signature in kernel.signatures):
        raise Untraceable("The program calls numba code with float32, or integers of few bits.")

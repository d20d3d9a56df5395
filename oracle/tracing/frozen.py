"""Tells where a numba function is unlike its source: in its frozen globals, or in its types."""

import re
import sys
from functools import lru_cache
from types import CellType, FunctionType, ModuleType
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


def _constants(value: Any, names: frozenset[str]) -> list[Any]:
    """Return what numba would freeze of a global."""
    if isinstance(value, ModuleType):
        own = [] if is_library(value.__name__) else sorted(names & vars(value).keys())
        return [x for name in own for x in _constants(vars(value)[name], names - {name})]
    if isinstance(value, tuple):
        return [x for item in value for x in _constants(item, names)]
    if is_kernel(value):
        return [value.py_func.__qualname__]
    return [] if callable(value) else [value.tobytes() if isinstance(value, np.ndarray) else value]


def _fingerprint(kernel: Any) -> int:
    """Return a number that changes with the function's constants, and is 0 if it has none."""
    source = kernel.py_func
    names = frozenset(names_in(source.__code__))
    values = [source.__globals__[name] for name in sorted(names & source.__globals__.keys())]
    values += [cell.cell_contents for cell in source.__closure__ or ()]
    if all(is_kernel(value) or not _constants(value, names) for value in values):
        return 0
    return crc32(repr(_constants(tuple(values), names)).encode())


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

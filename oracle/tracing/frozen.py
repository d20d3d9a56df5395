"""Tells where a numba function is unlike its source: in its frozen globals, or in its types."""

import re
import sys
from annotationlib import Format, get_annotations
from functools import lru_cache
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any
from weakref import WeakKeyDictionary
from zlib import crc32

import numpy as np

from mcoracle.tracing.law import Unreliable, Untraceable
from mcoracle.tracing.reach import is_library, names_in
lazy from mcoracle.machine_code import keep_on_disk

_INCIDENTAL = re.compile("^$|^attributes|source_filename|missing Environment")
_UNVERIFIABLE = sentinel("_UNVERIFIABLE")
# numba widens these types, where numpy rounds or wraps.
_NARROW_TYPES = frozenset({np.float16, np.float32, np.int8, np.uint8, np.int16, np.uint16})
_NARROW = r"\b(" + "|".join(kind.__name__ for kind in _NARROW_TYPES) + r")\b"
NARROW = "calls numba code with float32, or integers of few bits"
_verified: WeakKeyDictionary[Any, set[Any]] = WeakKeyDictionary()


def is_kernel(value: Any) -> bool:
    return isinstance(value, sys.modules["numba.core.registry"].CPUDispatcher)


def _is_final(name: str, source: Any) -> bool:
    if callable(value := source.__globals__[name]) or isinstance(value, ModuleType):
        return False
    module = sys.modules.get(source.__module__)
    annotations = get_annotations(module, format=Format.STRING) if module else {}
    return annotations.get(name, "").removeprefix("typing.").startswith("Final")


def _is_defined_above(helper: Any, source: Any) -> bool:
    """Return whether a helper was there before the function, so that it replaces no other."""
    code, later = helper.__code__, source.__code__
    is_above = code.co_filename == later.co_filename and code.co_firstlineno < later.co_firstlineno
    bound = source.__globals__.get(helper.__name__)
    return is_above and getattr(bound, "py_func", bound) is helper


def _is_overloaded(helper: Any) -> bool:
    """Return whether numba runs other code in place of this Python function."""
    context = sys.modules["numba.core.registry"].cpu_target.typing_context
    templates = getattr(context._get_global_type(helper), "templates", ())
    makers = (getattr(template, "_overload_func", template) for template in templates)
    return not all(maker.__qualname__.startswith("register_jitable") for maker in makers)


def _changeable(source: Any, seen: set[int]) -> list[Any]:
    """Return what numba freezes of a function's globals, and may have changed since."""
    seen.add(id(source))
    names = frozenset(names_in(source.__code__))

    def within(value: Any, attributes: frozenset[str]) -> list[Any]:
        if isinstance(value, ModuleType):
            own = [] if is_library(value.__name__) else sorted(attributes & vars(value).keys())
            return [x for name in own for x in within(vars(value)[name], attributes - {name})]
        if isinstance(value, tuple):
            return [x for item in value for x in within(item, attributes)]
        if not callable(value):
            return [value.tobytes() if isinstance(value, np.ndarray) else value]
        helper = value.py_func if is_kernel(value) else value
        if type(helper) is not FunctionType or is_library(helper.__module__) or id(helper) in seen:
            return []
        deeper, code = _changeable(helper, seen), helper.__code__
        # numba compiles a plain helper once, so a twin would be as stale.
        if helper is value and (deeper or _is_overloaded(helper)):
            deeper.append(_UNVERIFIABLE)
        if _is_defined_above(helper, source):
            return deeper
        return [code.co_code, *(x for x in code.co_consts if type(x) is not CodeType), *deeper]

    named = sorted(names & source.__globals__.keys())
    values = [source.__globals__[name] for name in named if not _is_final(name, source)]
    return within((*values, *(cell.cell_contents for cell in source.__closure__ or ())), names)


def _fingerprint(kernel: Any) -> int:
    """Return a number that changes with what the function freezes, or 0 if nothing can change."""
    frozen = _changeable(kernel.py_func, set())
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
    """Return the parts of its LLVM code, without the names that each compiling picks."""
    text = str(kernel.overloads[signature].library._get_module_for_linking())
    lines = re.sub(r'[@%!#](?:"[^"]*"|[\w.$-]+)|^[\w.$-]+:|;.*', "", text, flags=re.MULTILINE)
    kept = [line for line in map(str.strip, lines.splitlines()) if not _INCIDENTAL.search(line)]
    # Constants and functions come in any order, but the steps of a function do not.
    return sorted(re.findall(r"^define .*?^}|^[^\n]+", "\n".join(kept), re.MULTILINE | re.DOTALL))


@lru_cache(maxsize=256)
def _is_narrow(kernel: Any, signature: Any) -> bool:
    """Return whether it makes narrow numbers itself, whatever it is handed."""
    is_for_other_input = kernel._can_compile and re.search(_NARROW, str(signature))
    types = str(kernel.overloads[signature].type_annotation)
    return not is_for_other_input and bool(re.search(f" :: .*{_NARROW}", types))


def holds_narrow(value: Any) -> bool:
    """Return whether an argument has such numbers."""
    if isinstance(value, tuple):
        return any(map(holds_narrow, value))
    kind = value.dtype.type if isinstance(value, np.ndarray) else value.__class__
    return kind in _NARROW_TYPES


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
    if any(x is _UNVERIFIABLE for kernel in kernels for x in _changeable(kernel.py_func, set())):
        raise Untraceable(
            "The program calls a numba helper that is overloaded, or has a global not Final."
        )
    if any(_is_narrow(kernel, signature) for kernel in kernels for signature in kernel.signatures):
        raise Untraceable(f"The program {NARROW}.")

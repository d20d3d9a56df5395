"""Finds the places where a program's code holds generators and library functions."""

import gc
import sys
import weakref
from collections import deque
from collections.abc import Buffer, Iterable, Iterator
from contextvars import ContextVar
from fractions import Fraction
from functools import partial
from types import CodeType, FrameType, FunctionType, MemberDescriptorType, MethodType, ModuleType
from typing import Any

import numpy as np

from mcoracle.tracing.generators import CLASSES
from mcoracle.tracing.operations import NUMBERS
from mcoracle.tracing.patches import Attributes, Entries, Items

_LIBRARIES = sys.stdlib_module_names | {
    *("numpy", "scipy", "numba", "llvmlite", "sympy", "jax", "jaxlib", "torch", "pandas"),
    *("matplotlib", "joblib", "hypothesis", "pytest", "_pytest"),
}
MAX_ITEMS = 1000  # of a list or dictionary. The numbers in a longer one are watched as a whole.
MAX_BYTES = 2**26  # of an array. A larger one is not watched, so it may not be looked at either.
MAX_OBJECTS = 200_000
# The objects of these libraries are machinery, not data, and are not looked into.
_MACHINERY = {
    *("logging", "threading", "concurrent", "multiprocessing", "asyncio", "unittest", "typing"),
    *("numba", "llvmlite", "sympy", "jax", "jaxlib", "torch", "matplotlib", "joblib", "mcoracle"),
    *("hypothesis", "pytest", "_pytest", "_io", "_frozen_importlib", "weakref"),
}
_WRAPPED = ("__self__", "__wrapped__", "pyfunc")
_RANDOM = (*CLASSES.values(), np.random.BitGenerator)
_CHANGEABLE = (list, dict, set, deque, Buffer, ContextVar, np.random.SeedSequence)
_INERT = NUMBERS | {str, bytes, type(None), CodeType, FrameType, Fraction, *weakref.ProxyTypes}


def is_library(module: Any) -> bool:
    """Return whether this names a module whose code is taken as it is."""
    name = module if isinstance(module, str) else ""
    if name.startswith("mcoracle.tracing"):
        return True
    # A user's file may share its name with a module of the standard library.
    return name.partition(".")[0] in _LIBRARIES and name in sys.modules


def names_in(code: CodeType) -> Iterator[str]:
    """Yield the global and attribute names that the code, or code nested in it, mentions."""
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from names_in(constant)


class Reach:
    """What some functions can get at, through globals, closures, defaults and attributes."""

    def __init__(self, roots: Iterable[Any]) -> None:
        self.slots: dict[tuple[int, Any], tuple[Any, Any, Any]] = {}  # holder, key, value
        self.variables: dict[tuple[int, Any], tuple[Any, Any]] = {}  # also of plain values
        self.containers: list[Any] = []  # whose content can change
        self.bounded_caches: list[Any] = []
        self.generators: list[Any] = []
        self.torch_generators: list[Any] = []
        self.namespaces: dict[int, tuple[dict[str, Any], set[str]]] = {}  # globals, names used
        self._seen: dict[int, Any] = {}
        self._modules: list[ModuleType] = []
        self._names: set[str] = set()
        self._queue = list(roots)
        while self._queue and len(self._seen) < MAX_OBJECTS:
            while self._queue and len(self._seen) < MAX_OBJECTS:
                self._visit(self._queue.pop())
            for module in self._modules:
                self._hold(vars(module), self._names & vars(module).keys())
        self.is_whole = not self._queue

    def _hold(self, holder: Any, keys: Iterable[Any]) -> None:
        owner = holder.owner if type(holder) in (Attributes, Entries, Items) else holder
        for key in keys:
            value = holder.get(key, None)
            self.variables[id(owner), key] = holder, key
            if type(value) not in _INERT and (id(owner), key) not in self.slots:
                self.slots[id(owner), key] = holder, key, value
                self._queue.append(value)

    def _hold_items(self, holder: Any, items: list[tuple[Any, Any]]) -> None:
        is_short = len(items) <= MAX_ITEMS
        self._hold(holder, [key for key, x in items if is_short or type(x) not in _INERT])

    def _visit(self, value: Any) -> None:
        kind = type(value)
        if kind in _INERT or id(value) in self._seen:
            return
        self._seen[id(value)] = value
        if issubclass(kind, np.ndarray) and value.nbytes > MAX_BYTES:
            return
        # Such a list is bookkeeping. pandas adds to one whenever a column is read.
        if kind is list and value and all(type(item) is weakref.ref for item in value):
            return
        if issubclass(kind, _CHANGEABLE) and not issubclass(kind, np.generic):
            self.containers.append(value)
        if issubclass(kind, _RANDOM):
            self.generators.append(value)
            if not is_library(kind.__module__):
                self._visit_object(value)
        elif kind is getattr(sys.modules.get("torch"), "Generator", None):
            self.torch_generators.append(value)
        elif kind is FunctionType:
            self._visit_function(value)
        elif issubclass(kind, ModuleType):
            if not is_library(value.__name__):
                self._modules.append(value)
        elif issubclass(kind, type):
            if not is_library(value.__module__):
                self._hold(Attributes(value), list(vars(value)))
                self._queue += value.__bases__
                self.containers.append(value)
        elif issubclass(kind, dict):
            if "__builtins__" not in value:
                self._hold_items(value if kind is dict else Entries(value), list(dict.items(value)))
        elif issubclass(kind, list):
            self._hold_items(Items(value), list(enumerate(value)))
        elif issubclass(kind, tuple | set | frozenset):
            self._queue += (item for item in value if type(item) not in _INERT)
        else:
            self._visit_object(value)

    def _visit_function(self, function: FunctionType) -> None:
        self._queue.append(vars(function).get("__wrapped__"))
        for cell in function.__closure__ or ():
            try:
                self._hold(Attributes(cell), ["cell_contents"])
            except ValueError:  # the variable has no value yet
                continue
        namespace = function.__globals__
        if is_library(namespace.get("__name__")):
            return
        names = set(names_in(function.__code__))
        self._names |= names
        self.namespaces.setdefault(id(namespace), (namespace, set()))[1].update(names)
        self._hold(namespace, names & namespace.keys())
        self._queue.append(namespace)  # for the names that it may gain
        self._hold(Attributes(function), ["__defaults__"])
        self._queue += [function.__kwdefaults__, vars(function)]
        self._queue += [sys.modules.get(name) for name in names]  # imports inside the function

    def _visit_cache(self, cache: Any) -> None:
        held = gc.get_referents(cache)
        if hasattr(cache, "cache_info") and cache.cache_info().maxsize:
            self.bounded_caches.append(cache)
            # Its table is tied to a linked list in C, and to change it would corrupt memory.
            held = [x for x in held if type(x) is not dict]
        self._queue += held

    def _visit_object(self, value: Any) -> None:
        kind = type(value)
        has_own_data = kind.__module__.partition(".")[0] in ("scipy", "pandas")
        if kind is partial:
            self._queue += [value.func, value.args, value.keywords]
        elif kind is property:
            self._queue.append(value.fget)
        elif kind in (staticmethod, classmethod, MethodType):
            self._queue += [value.__func__, getattr(value, "__self__", None)]
        elif not is_library(kind.__module__) or kind.__name__ == "SimpleNamespace":
            self._queue += [kind, getattr(value, "__dict__", None)]
            slotted = (vars(base) for base in kind.__mro__ if "__slots__" in vars(base))
            members = (item for names in slotted for item in names.items())
            slots = [name for name, member in members if type(member) is MemberDescriptorType]
            self._hold(Attributes(value), slots)
        elif callable(value) and not has_own_data:  # a compiled method, a numba function, a cache
            self._queue += [getattr(value, name, None) for name in _WRAPPED]
            if kind.__module__ == "functools":
                self._visit_cache(value)
        elif issubclass(kind, np.ndarray):
            self._queue += list(value.flat) if value.dtype == object else ()
        elif kind is ContextVar:
            self._queue.append(value.get(None))
        elif kind.__module__.partition(".")[0] not in _MACHINERY:
            self._queue += [getattr(value, "__dict__", None), *gc.get_referents(value)]
            if issubclass(kind, Iterator):
                self.containers.append(value)

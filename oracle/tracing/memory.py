"""What a program keeps from one call to the next."""

import gc
from array import array
from collections import deque
from collections.abc import Buffer, Iterator
from contextlib import suppress
from contextvars import ContextVar
from numbers import Number
from operator import is_, length_hint
from types import BuiltinMethodType, LazyImportType, MethodType, MethodWrapperType, ModuleType
from typing import Any

import numpy as np

from mcoracle.tracing.arrays import boxed
from mcoracle.tracing.patches import MISSING, Patch, plain_kind, write
from mcoracle.tracing.reach import MAX_BYTES, MAX_ITEMS, Reach, is_library
from mcoracle.tracing.rerouting import replacing
from mcoracle.tracing.unknown import Unknown

_METHODS = (BuiltinMethodType, MethodType, MethodWrapperType)

type Places = dict[Any, Any]  # by identity: variables as (holder, key), and containers


def _content(container: Any) -> list[Any]:
    if isinstance(container, np.ndarray):
        plain = np.asarray(container)
        return list(plain.flat) if plain.dtype == object else [plain.tobytes()]
    if isinstance(container, Buffer):
        with suppress(ValueError):  # it is closed
            return [bytes(container)]
        return []
    if isinstance(container, ContextVar):
        return [container.get(None)]
    if isinstance(container, np.random.SeedSequence):
        return [container.n_children_spawned]
    if isinstance(container, Iterator):
        return [length_hint(container), *gc.get_referents(container)]
    if isinstance(container, dict) and _has_own_values(container):
        return [*container, *container.values()]
    return list(vars(container) if isinstance(container, type) else container)


def _has_own_values(table: dict[Any, Any]) -> bool:
    """Return whether its values are watched with it. Otherwise they are variables."""
    return len(table) > MAX_ITEMS and "__builtins__" not in table


def _same(old: Any, new: Any) -> bool:
    if old is new or type(old) is LazyImportType:
        return True
    is_plain = type(old) is type(new) and issubclass(type(old), Number | str | bytes)
    return is_plain and bool(old == new)


def _refill(container: Any, content: list[Any], table: dict[Any, Any]) -> None:
    """Give a container its old content, as far as its kind allows. `table` is that of a dict."""
    if isinstance(container, type):
        for name in vars(container).keys() - set(content):
            delattr(container, name)
    elif isinstance(container, dict) and "__builtins__" in container:
        for name in container.keys() - table.keys():
            if type(container[name]) is not ModuleType:
                del container[name]
    elif isinstance(container, dict):
        (kind := plain_kind(container)).clear(container)
        for key, value in table.items():
            kind.__setitem__(container, key, value)
    elif isinstance(container, list | deque | set):
        (kind := plain_kind(container)).clear(container)
        getattr(kind, "update" if isinstance(container, set) else "extend")(container, content)
    elif isinstance(container, bytearray):
        container[:] = content[0]
    elif isinstance(container, array):
        container[:] = array(container.typecode, content[0])
    elif isinstance(container, np.ndarray) and (plain := np.asarray(container)).flags.writeable:
        if plain.dtype == object:
            plain.flat = boxed(content, (len(content),))
        elif not plain.dtype.hasobject and plain.nbytes == len(content[0]):
            plain[...] = np.frombuffer(content[0], plain.dtype).reshape(plain.shape)


class Memory:
    """The variables and containers that a program reaches, as they are now."""

    def __init__(self, reach: Reach) -> None:
        self._variables = [
            (name, holder, key, holder.get(key, MISSING))
            for name, (holder, key) in reach.variables.items()
        ]
        self._contents = {id(box): (box, _content(box)) for box in reach.containers}
        self._tables = {id(box): dict(box) for box in reach.containers if isinstance(box, dict)}
        self._misses = [(cache, cache.cache_info().misses) for cache in reach.bounded_caches]

    def changed_variables(self) -> Places:
        return {
            name: (holder, key)
            for name, holder, key, old in self._variables
            if (new := holder.get(key, MISSING)) is not old and not _same(old, new)
        }

    def changed_containers(self) -> Places:
        def is_same(old: list[Any], new: list[Any]) -> bool:
            return len(old) == len(new) and (all(map(is_, old, new)) or all(map(_same, old, new)))

        contents = self._contents.items()
        return {name: box for name, (box, old) in contents if not is_same(old, _content(box))}

    def changed(self) -> Places:
        """Return the places that have changed since."""
        return self.changed_variables() | self.changed_containers()

    def refill(self, containers: Places) -> None:
        """Give these containers the content that they had."""
        for name in containers:
            _refill(*self._contents[name], self._tables.get(name, {}))

    def restore(self) -> None:
        """Undo all changes since, but for imports."""
        self.refill(self.changed_containers())
        for _, holder, key, old in self._variables:
            if (new := holder.get(key, MISSING)) is not old and type(new) is not ModuleType:
                write([(holder, key, old)])
        for cache, misses in self._misses:
            if cache.cache_info().misses > misses:
                cache.cache_clear()


def _is_opaque(value: Any) -> bool:
    """Return whether it may change unseen. The program's own classes have variables to watch."""
    kind = type(value)
    is_compiled = str(kind.__module__).partition(".")[0] in ("numba", "torch", "jaxlib")
    is_iterator = issubclass(kind, Iterator) and is_library(kind.__module__)
    is_huge = issubclass(kind, np.ndarray) and value.nbytes > MAX_BYTES
    return is_iterator or is_huge or (is_compiled and not callable(value))


def hiding(reach: Reach, places: Places) -> list[Patch]:
    """Return patches that make these places, and every opaque object, an Unknown."""
    origin = "state that it keeps between calls"

    def replace(value: Any) -> Any:
        owner = value.__self__ if isinstance(value, _METHODS) else value
        if not (id(owner) in places or _is_opaque(owner)):
            return value
        unknown = Unknown(type(owner), origin)
        return unknown if owner is value else lambda *args: getattr(unknown, value.__name__)(*args)

    variables = (place for name, place in places.items() if isinstance(name, tuple))
    return [
        *replacing(reach, replace),
        *(
            (holder, key, Unknown(type(holder.get(key, None)), f"{key}, which each call changes"))
            for holder, key in variables
        ),
    ]

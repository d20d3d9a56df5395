"""What a program keeps from one call to the next."""

import gc
from collections import deque
from collections.abc import Buffer, Callable, Iterator
from contextvars import ContextVar
from itertools import islice
from numbers import Number
from operator import is_, length_hint
from types import BuiltinMethodType, MethodType, MethodWrapperType
from typing import Any
from zlib import crc32

import numpy as np

from mcoracle.tracing.patches import Patch
from mcoracle.tracing.reach import MAX_ITEMS, Reach, is_library
from mcoracle.tracing.rerouting import replacing
from mcoracle.tracing.unknown import Unknown

_METHODS = (BuiltinMethodType, MethodType, MethodWrapperType)

type Places = dict[Any, Any]  # by identity: variables as (holder, key), and containers


def _content(container: Any) -> list[Any]:
    if isinstance(container, np.ndarray):
        return [crc32(container.tobytes())]
    if isinstance(container, Buffer):
        return [crc32(bytes(container))]
    if isinstance(container, ContextVar):
        return [container.get(None)]
    if isinstance(container, np.random.SeedSequence):
        return [container.n_children_spawned]
    if isinstance(container, Iterator):
        return [length_hint(container), *gc.get_referents(container)]
    is_long = isinstance(container, dict) and len(container) > MAX_ITEMS
    return [len(container), *container, *(container.values() if is_long else ())]


def _same(old: Any, new: Any) -> bool:
    if old is new:
        return True
    return type(old) is type(new) and issubclass(type(old), Number | str) and bool(old == new)


class Memory:
    """The variables and containers that a program reaches, as they are now."""

    def __init__(self, reach: Reach) -> None:
        self._reach = reach
        self._values = [holder.get(key, None) for holder, key in reach.variables.values()]
        self._contents = list(map(_content, reach.containers))

    def changed(self) -> Places:
        """Return the places that have changed since."""
        variables = zip(self._reach.variables.items(), self._values, strict=True)
        found: Places = {
            name: (holder, key)
            for (name, (holder, key)), old in variables
            if (new := holder.get(key, None)) is not old and not _same(old, new)
        }
        for container, old in zip(self._reach.containers, self._contents, strict=True):
            new = _content(container)
            if len(new) != len(old) or not (all(map(is_, old, new)) or all(map(_same, old, new))):
                found[id(container)] = container
        return found

    def take_back(self, is_ours: Callable[[Any], bool]) -> None:
        """Undo the changes that put such a value in a place."""
        for (holder, key), old in zip(self._reach.variables.values(), self._values, strict=True):
            if (new := holder.get(key, None)) is not old and is_ours(new):
                holder[key] = old
        for container, old in zip(self._reach.containers, self._contents, strict=True):
            if isinstance(container, list | deque) and any(map(is_ours, container)):
                container.clear()
                container.extend(old[1:])
            elif isinstance(container, dict) and len(container) > old[0]:
                for key, value in list(islice(container.items(), old[0], None)):
                    if is_ours(value):
                        del container[key]


def _is_opaque(value: Any) -> bool:
    """Return whether it may change unseen. The program's own classes have variables to watch."""
    kind = type(value)
    is_compiled = str(kind.__module__).partition(".")[0] in ("numba", "torch", "jaxlib")
    is_iterator = issubclass(kind, Iterator) and is_library(kind.__module__)
    return is_iterator or (is_compiled and not callable(value))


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

"""What a program keeps from one call to the next."""

from collections import deque
from collections.abc import Callable, Iterator
from itertools import islice
from numbers import Number
from typing import Any
from zlib import crc32

import numpy as np

from mcoracle.tracing.patches import Patch
from mcoracle.tracing.reach import MAX_ITEMS, Reach, is_library
from mcoracle.tracing.rerouting import replacing
from mcoracle.tracing.unknown import Unknown

type Places = dict[Any, Any]  # by identity: variables as (holder, key), and containers


def _content(container: Any) -> list[Any]:
    if isinstance(container, np.ndarray):
        return [crc32(container.tobytes())]
    if isinstance(container, np.random.SeedSequence):
        return [container.n_children_spawned]
    return [len(container), *islice(container, MAX_ITEMS)]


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
            if len(new := _content(container)) != len(old) or not all(map(_same, old, new)):
                found[id(container)] = container
        return found

    def take_back(self, is_ours: Callable[[Any], bool]) -> None:
        """Remove the stand-ins that the program has kept, which would break its next real run."""
        for (holder, key), old in zip(self._reach.variables.values(), self._values, strict=True):
            if (new := holder.get(key, None)) is not old and is_ours(new):
                holder[key] = old
        for container, old in zip(self._reach.containers, self._contents, strict=True):
            if isinstance(container, list | deque) and any(map(is_ours, container)):
                kept = old[1:] if old[0] <= MAX_ITEMS else [x for x in container if not is_ours(x)]
                container.clear()
                container.extend(kept)
            elif isinstance(container, dict) and len(container) > old[0]:
                for key, value in list(islice(container.items(), old[0], None)):
                    if is_ours(value):
                        del container[key]


def hiding(reach: Reach, places: Places) -> list[Patch]:
    """Return patches that make these places, and every iterator, an Unknown."""
    origin = "state that it keeps between calls"

    def replace(value: Any) -> Any:
        kind = type(value)
        # An iterator of the program's own has its state in variables that can be watched.
        is_iterator = issubclass(kind, Iterator) and is_library(kind.__module__)
        return Unknown(kind, origin) if is_iterator or id(value) in places else value

    variables = (place for name, place in places.items() if isinstance(name, tuple))
    return [
        *replacing(reach, replace),
        *(
            (holder, key, Unknown(type(holder.get(key, None)), f"{key}, which each call changes"))
            for holder, key in variables
        ),
    ]

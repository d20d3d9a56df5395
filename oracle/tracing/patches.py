"""Temporary replacement of names, always undone."""

import ctypes
import gc
from collections.abc import Iterator
from contextlib import contextmanager
from threading import RLock
from typing import Any

# Patches are seen by the whole process, so one thread at a time may have any.
LOCK = RLock()
MISSING = sentinel("MISSING")

Patch = tuple[Any, Any, Any]  # a dict, or something like one; a key; the value to put there


class Attributes:
    """The attributes of an object, as a holder of patches."""

    def __init__(self, owner: Any) -> None:
        self.owner = owner

    def get(self, name: str, default: Any) -> Any:
        if isinstance(self.owner, type):  # an inherited name is restored by deleting it
            return vars(self.owner).get(name, default)
        return getattr(self.owner, name, default)

    def __setitem__(self, name: str, value: Any) -> None:
        setter = setattr if isinstance(self.owner, type) else object.__setattr__
        setter(self.owner, name, value)

    def pop(self, name: str, default: Any) -> None:
        if self.get(name, MISSING) is not MISSING:
            delattr(self.owner, name)


def plain_kind(container: Any) -> Any:
    """Return the standard class that it is built on, whose methods have no side effects."""
    return next(k for k in type(container).__mro__ if k.__module__ in ("builtins", "collections"))


class Items:
    """The items of a list, as a holder of patches. A place that it no longer has is let be."""

    def __init__(self, owner: Any) -> None:
        self.owner = owner

    def get(self, key: Any, default: Any) -> Any:
        return list.__getitem__(self.owner, key) if key < list.__len__(self.owner) else default

    def __setitem__(self, key: Any, value: Any) -> None:
        if key < list.__len__(self.owner):
            list.__setitem__(self.owner, key, value)

    def pop(self, key: Any, default: Any) -> None:
        """Do nothing: the place was missing, so no patch was put there."""


class Entries:
    """The entries of a subclass of dict, as a holder of patches."""

    def __init__(self, owner: Any) -> None:
        self.owner, self._kind = owner, plain_kind(owner)

    def get(self, key: Any, default: Any) -> Any:
        return dict.get(self.owner, key, default)

    def __setitem__(self, key: Any, value: Any) -> None:
        self._kind.__setitem__(self.owner, key, value)

    def pop(self, key: Any, default: Any) -> None:
        self._kind.pop(self.owner, key, default)


class BuiltinAttributes(Attributes):
    """The attributes of a type written in C, which `setattr` will not change."""

    def __setitem__(self, name: str, value: Any) -> None:
        (namespace,) = gc.get_referents(vars(self.owner))
        namespace[name] = value
        ctypes.pythonapi.PyType_Modified(ctypes.py_object(self.owner))


_undo: list[list[Patch]] = []


def write(patches: list[Patch]) -> None:
    for holder, key, value in patches:
        if value is MISSING:
            holder.pop(key, None)
        else:
            holder[key] = value


@contextmanager
def patched(patches: list[Patch]) -> Iterator[None]:
    """Apply the patches for the length of the block."""
    saved = [(holder, key, holder.get(key, MISSING)) for holder, key, _ in patches]
    depth = len(_undo)
    try:
        _undo.append(saved)
        write(patches)
        yield
    finally:
        try:
            write(saved)
        except BaseException:  # an interrupt halfway through
            write(saved)
            raise
        finally:
            del _undo[depth:]


def unpatched() -> Any:
    """Return a context in which every patch now in force is lifted."""
    return patched([patch for saved in reversed(_undo) for patch in saved])

"""Patches that send every draw of a program to generators of our choosing."""

import os
import random
from collections.abc import Callable
from functools import partial
from operator import is_
from typing import Any

import numpy as np

from mcoracle.tracing.feeds import Feed
from mcoracle.tracing.generators import CLASSES, SealedBits, Source, fixed_generator, source_of
from mcoracle.tracing.operations import Function
from mcoracle.tracing.patches import Patch
from mcoracle.tracing.paths import Distrust
from mcoracle.tracing.reach import Reach

NUMPY_GLOBAL: Any = np.random.mtrand._rand
STANDARD_GLOBAL: Any = random.random.__self__  # type: ignore[attr-defined]
_BIT_GENERATORS = ("PCG64", "PCG64DXSM", "MT19937", "Philox", "SFC64")
# Functions of np.random that are no bound methods, and the method that each one calls.
_WRAPPERS = {
    "seed": "seed",
    "get_state": "get_state",
    "set_state": "set_state",
    "ranf": "random_sample",
    "sample": "random_sample",
}
_default_rng = np.random.default_rng
_GENERATORS = (*CLASSES.values(), np.random.BitGenerator)


class _Disguise(type):
    """The type of a class that is another in every way but what calling it does."""

    real: Any

    def __instancecheck__(cls, value: Any) -> bool:
        return isinstance(value, cls.real)

    def __subclasscheck__(cls, other: Any) -> bool:
        return issubclass(other, cls.real)

    def __getattr__(cls, name: str) -> Any:
        return getattr(cls.real, name)

    def __eq__(cls, other: Any) -> bool:
        return other is cls or other is cls.real

    def __hash__(cls) -> int:
        return hash(cls.real)


def disguised(real: type, construct: Function, **attributes: Any) -> Any:
    """Return a class that passes for `real`, and calls `construct` to make an instance."""

    def new(cls: Any, *args: Any, **options: Any) -> Any:
        return construct(*args, **options)

    return _Disguise(real.__name__, (), {"real": real, "__new__": new, **attributes})


def replacing(reach: Reach, replace: Function) -> list[Patch]:
    """Return a patch for each slot whose value, or a part of it, `replace` changes."""

    def deep(value: Any) -> Any:
        if (new := replace(value)) is not value:
            return new
        if type(value) is tuple and len(value) <= 100:
            parts = tuple(map(deep, value))
            return value if all(map(is_, parts, value)) else parts
        if type(value) is partial:
            function, args = deep(value.func), deep(value.args)
            changed = function is not value.func or args is not value.args
            return partial(function, *args, **value.keywords) if changed else value
        return value

    slots = ((holder, key, value, deep(value)) for holder, key, value in reach.slots.values())
    return [(holder, key, new) for holder, key, old, new in slots if new is not old]


def _seeded(made: Any, seed: Any) -> Any:
    """Tell the run that a generator is not random, unless it rests on an older one."""
    feed = Feed.current
    if feed and (not isinstance(seed, _GENERATORS) or id(seed) in feed.seeded):
        feed.note_seeded(made)
    return made


def rerouted(reach: Reach, make: Callable[[Source, Any], Any], bits: Any) -> list[Patch]:
    """Return patches under which each generator without a fixed seed is one that `make` gave.

    `make` is told which real generator it replaces, if any. `bits` is behind numpy's new ones.
    """
    made: dict[int, Any] = {}

    def constructor(source: Source, real: Function) -> Function:
        def construct(seed: Any = None, **named: Any) -> Any:
            seed = next(iter(named.values()), seed)
            if seed is None or type(seed) is SealedBits:
                return make(source, seed and seed.origin)
            return _seeded(real(seed), seed)

        return construct

    def bit_constructor(real: Function) -> Function:
        def construct(seed: Any = None, **named: Any) -> Any:
            if seed is None and not named:
                return SealedBits(None, bits)
            return _seeded(real(seed, **named), seed)

        return construct

    def replace(value: Any) -> Any:
        if id(value) in made:
            return made[id(value)]
        if source := source_of(value):
            return made.setdefault(id(value), make(source, value))
        if issubclass(type(value), np.random.BitGenerator):
            return made.setdefault(id(value), SealedBits(value, value))
        owner = getattr(value, "__self__", None) if callable(value) else None
        return getattr(replace(owner), value.__name__) if source_of(owner) else value

    made[id(_default_rng)] = constructor("generator", _default_rng)
    for source, real in CLASSES.items():
        made[id(real)] = disguised(real, constructor(source, partial(fixed_generator, source)))
    for real in (getattr(np.random, name) for name in _BIT_GENERATORS):
        made[id(real)] = disguised(real, bit_constructor(real))
    for name, method in _WRAPPERS.items():
        made[id(getattr(np.random, name))] = getattr(replace(NUMPY_GLOBAL), method)
    patches = [
        (vars(module), name, new)
        for module in (np.random, random)
        for name in module.__all__
        if (new := replace(old := getattr(module, name))) is not old
    ]
    return [*patches, *replacing(reach, replace)]


def _guarded(real: Function) -> Function:
    def guard(size: int) -> Any:
        if Feed.current is not None:
            Feed.current.refuse(Distrust("takes randomness from the operating system"))
        return real(size)

    return guard


NUMPY_ENTROPY = (vars(np.random.bit_generator), "randbits")
ENTROPY_GUARDS: list[Patch] = [
    (holder, key, _guarded(holder[key]))
    for holder, key in (NUMPY_ENTROPY, (vars(os), "urandom"), (vars(random), "_urandom"))
]

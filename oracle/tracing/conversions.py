"""Patches for the functions that would turn a drawn number into a plain one without asking it."""

import math
import random
import sys
import time
from functools import cache
from types import ModuleType
from typing import Any

import numpy as np

from mcoracle.tracing import arrays, functions, pairs, scalars
from mcoracle.tracing.operations import NAMES, Function
from mcoracle.tracing.patches import BuiltinAttributes, Patch
from mcoracle.tracing.paths import refuse
from mcoracle.tracing.reach import Reach
from mcoracle.tracing.rerouting import disguised, replacing
from mcoracle.tracing.unknown import CLOCKS


def _math_function(real: Function) -> Function:
    def function(*args: Any) -> Any:
        if arrays.holds_draws(args) and len(args) == (2 if real in (math.pow, math.fmod) else 1):
            return scalars.evaluate(real, *args)
        return real(*args)

    return function


def _modf(x: Any) -> Any:
    if not arrays.holds_draws(x):
        return math.modf(x)
    return tuple(arrays.cast(part, float) for part in np.modf(arrays.cast(x, float)))


def _isfinite(x: Any) -> bool:
    return bool(np.isfinite(x)) if isinstance(x, scalars.Drawn) else math.isfinite(x)


def _float_type(real: Any) -> Any:
    def construct(*args: Any) -> Any:
        if not arrays.holds_draws(args):
            return real(*args)
        if isinstance(args[0], scalars.Drawn):
            return arrays.cast(args[0], real)
        return real(*args) if real is float else arrays.gather(args[0], real)

    return disguised(real, construct, dtype=np.dtype(real))


def _type(*args: Any, **options: Any) -> Any:
    kind = type(*args, **options)
    if kind is arrays.DrawnArray or issubclass(kind, scalars.Drawn):
        refuse("looks at the exact type of a draw")
    # The program's own name `float` may be ours, and `type(x) is float` must still hold.
    return sys._getframe(2).f_globals.get("float", float) if kind is float else kind


def _sorted(values: Any, **options: Any) -> Any:
    values = list(values)
    if options or not values or not all(isinstance(x, scalars.Drawn) for x in values):
        return sorted(values, **options)
    return pairs.in_order(values)


def _array_maker(real: Function) -> Function:
    def make(value: Any, dtype: Any = None, *rest: Any, **options: Any) -> Any:
        if not arrays.holds_draws(value):
            return real(value, dtype, *rest, **options)
        array = arrays.gather(value)
        array = array.astype(array.dtype if dtype is None else dtype, copy=False)
        if type(array) is not arrays.DrawnArray:
            return real(array, dtype, *rest, **options)
        # numpy itself decides between a view and a copy.
        items = real(array.items, None, *rest, **options)
        return array if items is array.items else arrays.DrawnArray(items, array.dtype)

    return make


def _listing(real: Function) -> Function:
    """Let a numpy function see draws inside a list, which numpy would convert unasked."""

    def function(*args: Any, **options: Any) -> Any:
        if any(type(arg) in (list, tuple) for arg in args) and arrays.holds_draws(args):
            args = tuple(arrays.gather(x) if arrays.holds_draws(x) else x for x in args)
        return real(*args, **options)

    return function


def _searchsorted_method(table: Any, /, *args: Any, **options: Any) -> Any:
    if not arrays.holds_draws([*args, *options.values()]):
        return _SEARCHSORTED(table, *args, **options)
    return functions.call(np.searchsorted, (table, *args), options)


def _fromiter(values: Any, dtype: Any, count: int = -1) -> Any:
    if count >= 0:
        return np.fromiter(values, dtype, count)
    values = list(values)
    return (
        arrays.gather(values).astype(dtype)
        if arrays.holds_draws(values)
        else np.fromiter(values, dtype)
    )


def _buffer_maker(real: Function) -> Function:
    def make(*args: Any, **options: Any) -> Any:
        array = real(*arrays.dummy(args), **options)
        if array.dtype.kind != "f":
            return real(*args, **options)
        # What np.empty leaves in memory may differ from run to run.
        buffer = arrays.gather(np.zeros_like(array) if real in (np.empty, np.empty_like) else array)
        if real in (np.full, np.full_like):
            buffer[...] = args[1] if len(args) > 1 else options["fill_value"]
        return buffer

    return make


def _variant(module: ModuleType, changes: dict[str, Any]) -> dict[int, Any]:
    """Return replacements, by id, for some of a module's members and for the module itself."""
    copy = ModuleType(module.__name__)
    vars(copy).update(vars(module) | changes)
    return {id(module): copy} | {id(getattr(module, name)): new for name, new in changes.items()}


_SEARCHSORTED: Any = np.ndarray.searchsorted
_MATH = {
    name: _math_function(real)
    for name, real in vars(math).items()
    if callable(real) and NAMES.get(real, "whole") != "whole"
} | {"modf": _modf, "isfinite": _isfinite}
_BUILTINS = {"float": _float_type(float), "sorted": _sorted, "type": disguised(type, _type)}
_MAKERS = ("array", "asarray", "asanyarray", "ascontiguousarray", "asfortranarray")
_LISTING = ("searchsorted", "digitize", "sort", "argsort", "cumsum", "argmax", "argmin")
_BUFFERS = ("empty", "zeros", "ones", "full", "empty_like", "zeros_like", "ones_like", "full_like")


@cache
def _replacements(thorough: bool) -> dict[int, Any]:
    changes = {name: _array_maker(getattr(np, name)) for name in _MAKERS}
    changes |= {name: _listing(getattr(np, name)) for name in _LISTING}
    changes["fromiter"] = _fromiter
    if thorough:
        changes |= {name: _buffer_maker(getattr(np, name)) for name in _BUFFERS}
        changes |= {name: _float_type(getattr(np, name)) for name in ("float32", "float64")}
    return _variant(math, _MATH) | _variant(np, changes)


def unknown_clocks(reach: Reach) -> list[Patch]:
    """Return patches under which a traced run can time itself, but not act on the time."""
    table = _variant(time, CLOCKS)
    return replacing(reach, lambda value: table.get(id(value), value))


def conversions(reach: Reach, thorough: bool) -> list[Patch]:
    """Return patches, in the program's own modules, that keep draws undecided.

    `thorough` costs speed, and adds float arrays that can have draws stored in them, numpy's
    scalar types, and the method `searchsorted` of a plain array.
    """
    table = _replacements(thorough)
    patches = replacing(reach, lambda value: table.get(id(value), value))
    for namespace, names in reach.namespaces.values():
        shadowed = (_BUILTINS.keys() & names) - namespace.keys()
        patches += [(namespace, name, _BUILTINS[name]) for name in shadowed]
    if thorough and any("searchsorted" in names for _, names in reach.namespaces.values()):
        patches.append((BuiltinAttributes(np.ndarray), "searchsorted", _searchsorted_method))
    return [*patches, (vars(random), "_log", _MATH["log"])]

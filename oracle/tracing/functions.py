"""numpy's functions on drawn arrays."""

import bisect
import operator
from collections.abc import Callable
from functools import partial
from inspect import signature
from typing import Any

import numpy as np

from mcoracle.tracing import arrays, pairs, scalars, ufuncs
from mcoracle.tracing.operations import Function
from mcoracle.tracing.paths import refuse


def call(function: Any, args: Any, options: dict[str, Any]) -> Any:
    """Do what `function(*args, **options)` does."""
    options = dict(options)
    target = options.pop("out", None)
    if target is not None:
        return ufuncs.store(call(function, args, options), target)
    if function in _REARRANGING and args:
        return _rearranged(function, args, options)
    if function in _SHAPE_ONLY:
        return function(*arrays.dummy(args), **options)
    if function in _RULES and _undecided([*args, *options.values()]):
        rule = _RULES[function]
        try:
            return arrays.laid_out(rule(*args, **options), function, args, options)
        except TypeError:
            try:
                signature(rule).bind(*args, **options)
            except TypeError:
                refuse(f"calls numpy.{function.__name__} with options that are not followed")
            raise
    return ufuncs.on_known(function, f"numpy.{function.__name__}", args, options)


def _undecided(value: Any) -> bool:
    if type(value) in (list, tuple):
        return any(map(_undecided, value))
    if type(value) is arrays.DrawnArray:
        return not value.is_plain()
    return isinstance(value, scalars.Drawn)


def _rearranged(function: Any, args: Any, options: dict[str, Any]) -> Any:
    """Call a function that only moves items about, on the items themselves."""
    data = _REARRANGING[function]
    rest = [arg for i, arg in enumerate(args) if i not in data]
    if arrays.holds_draws([*rest, *options.values()]) or max(data) >= len(args):
        return ufuncs.on_known(function, f"numpy.{function.__name__}", args, options)
    dtype = function(*arrays.dummy(args), **options).dtype

    def items(value: Any) -> Any:
        return arrays.gather(value, dtype).items

    moved = list(args)
    for i in data:
        moved[i] = [items(part) for part in args[i]] if function in _JOINING else items(args[i])
    result = function(*moved, **options)
    return arrays.DrawnArray(result, dtype) if type(result) is np.ndarray else result


def _searchsorted(a: Any, v: Any, side: str = "left") -> Any:
    # Lets numpy reject a bad `side` in its own words.
    np.searchsorted([0.0], 0.0, side)  # type: ignore[call-overload]
    keys = arrays.gather(v, np.float64)
    if _undecided(a):
        found = [_count_before(list(arrays.gather(a).items), key, side) for key in keys.items.flat]
    else:
        found = _search_plain(np.asarray(a, np.float64), list(keys.items.flat), side)
    return np.array(found, np.intp).reshape(keys.items.shape)[()]


def _count_before(table: list[Any], key: Any, side: str) -> int:
    if not isinstance(key, scalars.Drawn) and key != key:
        refuse("searches an array of draws for NaN")
    test = operator.lt if side == "left" else operator.le
    before = [bool(scalars.evaluate(test, entry, key)) for entry in table]
    if before != sorted(before, reverse=True):
        refuse("searches an array of draws that is not sorted")
    return sum(before)


def _search_plain(table: Any, keys: list[Any], side: str) -> Any:
    if table.ndim != 1:
        raise ValueError("object too deep for desired array")
    search = bisect.bisect_left if side == "left" else bisect.bisect_right

    def places(steps: list[float], nan_place: int) -> list[int]:
        return [
            search(steps, key) if isinstance(key, scalars.Drawn) or key == key else nan_place
            for key in keys
        ]

    steps = table.tolist()
    if all(map(operator.le, steps, [*steps[1:], np.inf])):
        return places(steps, len(steps))
    # On an unsorted table numpy's answer depends on the order of the keys too. Decide that
    # order where it matters, and let numpy search ranks that compare as the real numbers do.
    levels, ranks = np.unique(table, return_inverse=True)
    finite = levels[levels == levels].tolist()
    cells = np.array(places(finite, len(finite) + (side == "right")))
    stand_ins = cells - 0.5
    for cell in set(cells.tolist()):
        if np.any(np.diff((ranks < cell).astype(int)) > 0):
            members = np.flatnonzero(cells == cell)
            order = pairs.sorting_order([keys[i] for i in members])
            stand_ins[members[order]] += np.arange(len(members)) / (4 * len(members))
    return np.searchsorted(ranks.astype(float), stand_ins)


def _digitize(x: Any, bins: Any, right: bool = False) -> Any:
    bins = np.asarray(bins)
    side = "left" if right else "right"
    if np.digitize(-np.inf, bins, right=True) == 0:  # also rejects bins that are not monotone
        return _searchsorted(bins, x, side)
    return len(bins) - _searchsorted(bins[::-1], x, side)


def _histogram(a: Any, bins: Any) -> Any:
    if np.ndim(bins) != 1:
        refuse("calls numpy.histogram on draws without the edges of the bins")
    counts, edges = np.histogram([], bins)
    for x in arrays.gather(a, np.float64).items.flat:
        if x >= float(edges[0]) and x <= float(edges[-1]):
            counts[bisect.bisect_right(edges[1:-1].tolist(), x)] += 1
    return counts, edges


def _clip(a: Any, a_min: Any = None, a_max: Any = None, *, min: Any = None, max: Any = None) -> Any:
    a = np.positive(a)  # a copy, even with no bounds
    for ufunc, bounds in ((np.maximum, (a_min, min)), (np.minimum, (a_max, max))):
        for bound in bounds:
            a = a if bound is None else ufunc(a, bound)
    return a


def _round(a: Any, decimals: int = 0) -> Any:
    if decimals == 0:
        return np.rint(a)
    array = arrays.gather(a)
    items = [scalars.evaluate(np.round, item, decimals) for item in array.items.flat]
    return arrays.packed(items, array.shape, array.dtype)


def _sort(a: Any, axis: int | None = -1, kind: Any = None) -> Any:
    array = arrays.gather(a)
    return ufuncs.map_lines(pairs.in_order, array, axis, array.dtype)


def _argsort(a: Any, axis: int | None = -1, kind: Any = None) -> Any:
    def order(line: list[Any]) -> list[int]:
        plain = [x for x in line if not isinstance(x, scalars.Drawn)]
        if len(set(plain)) < len(plain) and kind not in ("stable", "mergesort"):
            refuse("sorts draws among tied constants, whose order numpy leaves open")
        return pairs.sorting_order(line)

    return ufuncs.map_lines(order, arrays.gather(a), axis, np.intp)


def _arg_extreme(largest: bool, a: Any, axis: int | None = None) -> Any:
    found, shape = ufuncs.along(partial(pairs.extreme, largest=largest), arrays.gather(a), axis)
    return np.array(found, np.intp).reshape(shape)[()]


def _reduce(ufunc: Any, a: Any, axis: int | None = None, *, keepdims: bool = False) -> Any:
    return ufuncs.fold(ufunc, "reduce", arrays.gather(a), axis, keepdims)


def _accumulate(ufunc: Any, a: Any, axis: int | None = None, dtype: Any = None) -> Any:
    return ufuncs.fold(ufunc, "accumulate", arrays.gather(a, dtype), axis)


def _diff(a: Any) -> Any:
    array = arrays.gather(a)
    return array[..., 1:] - array[..., :-1]


def _where(condition: Any, x: Any, y: Any) -> Any:
    mask = np.not_equal(condition, 0)
    if not arrays.holds_draws((x, y)):
        return np.where(mask, x, y)
    dtype = np.where(mask, arrays.dummy(x), arrays.dummy(y)).dtype
    items = np.where(mask, arrays.gather(x, dtype).items, arrays.gather(y, dtype).items)
    return arrays.packed(list(items.flat), items.shape, dtype)


_RULES: dict[Any, Callable[..., Any]] = {
    np.searchsorted: _searchsorted,
    np.digitize: _digitize,
    np.histogram: _histogram,
    np.clip: _clip,
    np.where: _where,
    np.sort: _sort,
    np.argsort: _argsort,
    np.cumsum: partial(_accumulate, np.add),
    np.cumprod: partial(_accumulate, np.multiply),
    np.diff: _diff,
    np.argmax: partial(_arg_extreme, True),
    np.argmin: partial(_arg_extreme, False),
    np.sum: partial(_reduce, np.add),
    **dict.fromkeys((np.round, np.around), _round),
    **dict.fromkeys((np.max, np.amax), partial(_reduce, np.maximum)),
    **dict.fromkeys((np.min, np.amin), partial(_reduce, np.minimum)),
}
_JOINING: tuple[Function, ...] = (np.concatenate, np.stack, np.hstack, np.vstack, np.column_stack)
_MOVING: tuple[Function, ...] = (
    *(np.reshape, np.ravel, np.transpose, np.squeeze, np.expand_dims, np.moveaxis, np.swapaxes),
    *(np.flip, np.roll, np.tile, np.repeat, np.take, np.take_along_axis, np.delete, np.copy),
    *(np.broadcast_to, np.atleast_1d, np.atleast_2d),
)
# The positions of the arguments that hold the items.
_REARRANGING: dict[Any, tuple[int, ...]] = {
    **dict.fromkeys(_JOINING + _MOVING, (0,)),
    np.append: (0, 1),
    np.insert: (0, 2),
}
_SHAPE_ONLY = frozenset(
    {np.shape, np.ndim, np.size, np.result_type, np.empty_like, np.zeros_like, np.ones_like}
)
FOLLOWED = frozenset({*_RULES, *_REARRANGING})

"""numpy's ufuncs on drawn numbers, item by item."""

import math
import operator
import sys
from functools import reduce
from itertools import accumulate, repeat
from typing import Any

import numpy as np

from mcoracle.tracing import arrays, pairs, scalars
from mcoracle.tracing.operations import COMPARISONS, NAMES, NUMBERS, SHORTCUTS, Function, fraction
from mcoracle.tracing.paths import refuse
from mcoracle.tracing.rebinding import abandon

OF_OPERATOR: dict[Function, Any] = {function: ufunc for ufunc, function in SHORTCUTS.items()} | {
    operator.pow: np.power,
    operator.floordiv: np.floor_divide,
    operator.mod: np.remainder,
}


def _modf(x: Any) -> Any:
    return elementwise(fraction, (x,)), np.trunc(x)


_COMPOSITES: dict[Function, Function] = {
    np.modf: _modf,
    np.divmod: lambda x, y: (np.floor_divide(x, y), np.remainder(x, y)),
    np.isnan: lambda x: np.logical_not(np.less_equal(x, np.inf)),
    np.isinf: lambda x: np.equal(x, np.inf) | np.equal(x, -np.inf),
    np.isfinite: lambda x: np.less(x, np.inf) & np.greater(x, -np.inf),
}


def call(ufunc: Any, method: str, inputs: tuple[Any, ...], options: dict[str, Any]) -> Any:
    """Do what `getattr(ufunc, method)(*inputs, **options)` does."""
    if "out" in options:
        target = options["out"][0]
        rest = {name: value for name, value in options.items() if name != "out"}
        if len(options["out"]) > 1 or "where" in rest:
            refuse(f"calls numpy.{ufunc.__name__} on a draw, with options that are not followed")
        result = call(ufunc, method, inputs, rest)
        is_real = type(target) is np.ndarray and target.dtype.kind == "f"
        # The caller of `__array_ufunc__` is the program, if it wrote `target += draw`.
        if is_real and arrays.holds_draws(result) and abandon(target, sys._getframe(2)):
            target = arrays.gather(target)
        return store(result, target)
    if method == "__call__" and not options:
        return elementwise(ufunc, inputs)
    if method == "outer" and not options:
        first, second = (
            arrays.gather(x) if arrays.holds_draws(x) else np.asarray(x) for x in inputs
        )
        return elementwise(ufunc, (first.reshape(first.shape + (1,) * second.ndim), second))
    if method in ("reduce", "accumulate") and ufunc in NAMES and options.get("dtype") is None:
        array = arrays.gather(inputs[0])
        if not array.is_plain() and options.keys() <= {"axis", "dtype", "keepdims"}:
            result = fold(ufunc, method, array, options.get("axis", 0), options.get("keepdims"))
            return arrays.laid_out(result, getattr(ufunc, method), inputs, options)
    return on_known(getattr(ufunc, method), f"numpy.{ufunc.__name__}", inputs, options)


def store(result: Any, target: Any) -> Any:
    """Write a result to the `out` of a numpy call."""
    if type(target) is arrays.DrawnArray:
        target[...] = result
    else:
        np.copyto(target, np.asarray(result))
    return target


def on_known(function: Any, name: str, args: Any, options: dict[str, Any]) -> Any:
    """Call a function that is not followed, which is possible if no argument is undecided."""
    reason = f"passes a continuous draw to {name}"

    def known(value: Any) -> Any:
        return arrays.substitute(value, lambda x: x.known(reason))

    return function(*known(args), **{key: known(value) for key, value in options.items()})


def elementwise(ufunc: Any, inputs: tuple[Any, ...]) -> Any:
    """Call a ufunc with no options."""
    if ufunc in _COMPOSITES:
        return _COMPOSITES[ufunc](*inputs)
    if ufunc not in NAMES and ufunc not in COMPARISONS:
        return on_known(ufunc, f"numpy.{ufunc.__name__}", inputs, {})
    operands = [_operand(value) for value in inputs]
    shapes = {x.shape for x in operands if type(x) in (np.ndarray, arrays.DrawnArray)}
    if not shapes:
        if ufunc in COMPARISONS:
            return np.bool_(scalars.evaluate(COMPARISONS[ufunc], *operands))
        return scalars.evaluate(ufunc, *operands)
    shape = shapes.pop() if len(shapes) == 1 else np.broadcast_shapes(*shapes)
    dtype = np.result_type(*map(_type_of, operands))
    if dtype.kind != "f":
        refuse(f"combines a draw with an array of {dtype}")
    columns = [_column(x, dtype, shape) for x in operands]
    function = SHORTCUTS.get(ufunc, ufunc)
    items = list(map(scalars.evaluate, repeat(function), *columns))
    if ufunc in COMPARISONS:
        result = np.array(items, bool).reshape(shape)
    else:
        result = arrays.packed(items, shape, dtype)
    return result if len(shape) < 2 else arrays.laid_out(result, ufunc, inputs, {})


def _operand(value: Any) -> Any:
    """Return a scalar, or an array with at least one axis."""
    kind = type(value)
    if kind in NUMBERS or issubclass(kind, scalars.Drawn):
        return value
    if kind is not np.ndarray and kind is not arrays.DrawnArray:
        if hasattr(value, "__array_ufunc__"):  # a masked array, say, has arithmetic of its own
            refuse(f"combines a draw with a {kind.__name__}")
        value = arrays.gather(value) if arrays.holds_draws(value) else np.asarray(value)
    return value if value.ndim else value[()]


def _type_of(operand: Any) -> Any:
    if type(operand) is arrays.DrawnArray:
        return operand.dtype
    return operand.sample if isinstance(operand, scalars.Drawn) else operand


def _column(operand: Any, dtype: Any, shape: tuple[int, ...]) -> Any:
    """Return an operand's items, converted and broadcast, in a flat sequence."""
    if type(operand) is arrays.DrawnArray:
        items = operand.items if operand.dtype == dtype else operand.astype(dtype).items
    elif type(operand) is np.ndarray:
        items = operand.astype(dtype, copy=False)
    else:
        return [arrays.cast(operand, dtype.type)] * math.prod(shape)
    if items.shape == shape:
        return items.flat
    spread = np.empty(shape, items.dtype)
    spread[...] = items
    return spread.flat


def along(function: Function, array: Any, axis: int | None) -> tuple[list[Any], tuple[int, ...]]:
    """Return `function` of each line of items along an axis, and the shape of the other axes."""
    items = array.items
    if axis is None or (items.ndim == 1 and axis in (0, -1)):
        return [function(list(items.flat))], ()
    lines = np.moveaxis(items, axis, -1)
    return [function(list(lines[i])) for i in np.ndindex(lines.shape[:-1])], lines.shape[:-1]


def map_lines(function: Function, array: Any, axis: int | None, dtype: Any) -> Any:
    """Return the array with `function` of each line along an axis in its place."""
    lines, others = along(function, array, axis)
    result = arrays.packed([x for line in lines for x in line], (*others, len(lines[0])), dtype)
    return np.moveaxis(result, -1, axis) if others and axis is not None else result


def fold(ufunc: Any, method: str, array: Any, axis: int | None, keepdims: Any = False) -> Any:
    """Do a ufunc's `reduce` or `accumulate`."""
    function = SHORTCUTS.get(ufunc, ufunc)

    def step(first: Any, second: Any) -> Any:
        return scalars.evaluate(function, first, second)

    def total(line: list[Any]) -> Any:
        if ufunc in (np.minimum, np.maximum):
            return line[pairs.extreme(line, ufunc is np.maximum)]
        # numpy adds in pairs; with one draw among constants, the order changes the rounding.
        if len(line) > 2 and not all(isinstance(item, scalars.Drawn) for item in line):
            refuse("sums an array that mixes draws with constants")
        return reduce(step, line)

    if method == "accumulate":
        return map_lines(lambda line: list(accumulate(line, step)), array, axis, array.dtype)
    totals, shape = along(total, array, axis)
    if keepdims:
        kept = range(array.ndim) if axis is None else [axis % array.ndim]
        shape = tuple(1 if i in kept else size for i, size in enumerate(array.shape))
    return arrays.packed(totals, shape, array.dtype)

"""Arrays of floats, some of which depend on undecided draws."""

import weakref
from collections.abc import Iterator
from typing import Any, NoReturn

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from mcoracle.tracing import functions, scalars, ufuncs
from mcoracle.tracing.operations import NUMBERS
from mcoracle.tracing.paths import Path, refuse

_VIEWS = frozenset({"reshape", "ravel", "flatten", "transpose", "squeeze", "swapaxes", "copy"})
_ATTRIBUTES = frozenset({"shape", "ndim", "size"})


class DrawnArray(NDArrayOperatorsMixin):
    """Stands in for an ndarray. `items` holds objects, so views share them as numpy's do."""

    __slots__ = ("dtype", "items")

    def __init__(self, items: Any, dtype: Any) -> None:
        self.items, self.dtype = items, dtype

    @property  # type: ignore[misc]
    def __class__(self) -> Any:  # so that isinstance answers as it does on the real array
        return np.ndarray

    def _like(self, items: Any) -> Any:
        return DrawnArray(items, self.dtype) if type(items) is np.ndarray else items

    def is_plain(self) -> bool:
        """Return whether no item depends on a draw."""
        return not any(isinstance(item, scalars.Drawn) for item in self.items.flat)

    def known(self, reason: str) -> Any:
        """Return a read-only copy as an ndarray, if the decisions so far leave only one."""
        numbers = [x.known(reason) if isinstance(x, scalars.Drawn) else x for x in self.items.flat]
        array = np.empty_like(self.items, self.dtype)
        array.flat = numbers
        array.flags.writeable = False  # a write would not reach the items
        if path := Path.current:
            path.copies = [copy for copy in path.copies if copy[0]() is not None]
            path.copies.append((weakref.ref(array), self.items))
        return array

    def __array__(self, dtype: Any = None, copy: Any = None) -> Any:
        if dtype is not None and np.dtype(dtype).kind in "iu":
            return np.asarray(self.astype(dtype))
        array = self.known(scalars.NEEDS_NUMBER)
        return np.array(array, dtype) if copy else np.asarray(array, dtype)

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Any:
        return ufuncs.call(ufunc, method, inputs, options)

    def __array_function__(self, function: Any, types: Any, args: Any, options: Any) -> Any:
        return functions.call(function, args, options)

    def __len__(self) -> int:
        return len(self.items)

    def __iter__(self) -> Iterator[Any]:
        return map(self._like, self.items)

    def __getitem__(self, index: Any) -> Any:
        item = self.items[index]
        return DrawnArray(item, self.dtype) if type(item) is np.ndarray else item

    def __setitem__(self, index: Any, value: Any) -> None:
        for copy, items in Path.current.copies if Path.current else ():
            if copy() is not None and np.may_share_memory(items, self.items):
                refuse("writes to an array while it holds a view that the tracer does not follow")
        # numpy would store an array whole in a single place, and look inside a bare item.
        items = gather(value, self.dtype).items
        self.items[index] = items if type(self.items[index]) is np.ndarray else items.item()

    def __contains__(self, value: Any) -> bool:
        return bool((self == value).any())

    def __bool__(self) -> bool:
        return bool(self != 0)

    def __float__(self) -> float:
        return float(self.known(scalars.NEEDS_NUMBER))

    def __int__(self) -> int:
        return int(self.astype(int))

    def __repr__(self) -> str:
        return repr(self.known("turns a continuous draw into text"))

    def __reduce_ex__(self, protocol: Any) -> NoReturn:
        refuse("pickles a continuous draw")

    def __deepcopy__(self, memo: Any = None) -> DrawnArray:
        return DrawnArray(self.items.copy("K"), self.dtype)

    __copy__ = __deepcopy__

    def astype(self, dtype: Any, copy: bool = True) -> Any:
        dtype = np.dtype(dtype)
        if dtype == self.dtype and not copy:
            return self
        if dtype.kind == "b":
            return self != 0
        if dtype.kind in "iu":
            return np.asarray(np.trunc(self)).astype(dtype)[()]
        if dtype.kind != "f":
            refuse(f"converts a draw to {dtype}")
        items = [cast(item, dtype.type) for item in self.items.flat]
        return DrawnArray(_ordered_like(self.items, boxed(items, self.items.shape)), dtype)

    def tolist(self) -> Any:
        items = [cast(item, float) for item in self.items.flat]
        return boxed(items, self.items.shape).tolist()

    def item(self, *index: Any) -> Any:
        return cast(self.items.item(*index), float)

    def fill(self, value: Any) -> None:
        self[...] = value

    def sort(self, *args: Any, **options: Any) -> None:
        self[...] = functions.call(np.sort, (self, *args), options)

    def __getattr__(self, name: str) -> Any:
        if name in _ATTRIBUTES:
            return getattr(self.items, name)
        if name == "T":
            return self._like(self.items.T)
        if name in _VIEWS:
            method = getattr(self.items, name)
            return lambda *args, **options: self._like(method(*args, **options))
        if name.startswith("__") or not hasattr(np.ndarray, name):
            raise AttributeError(name)
        function = getattr(np, name, None)
        if function in functions.FOLLOWED:
            return lambda *args, **options: functions.call(function, (self, *args), options)
        return getattr(self.known(f"uses .{name} of an array of continuous draws"), name)


def boxed(items: list[Any], shape: tuple[int, ...]) -> Any:
    """Return the items as an array of objects, without numpy looking inside them."""
    array = np.fromiter(items, object, len(items))
    return array if len(shape) == 1 else array.reshape(shape)


def _ordered_like(model: Any, items: Any) -> Any:
    if model.flags.c_contiguous and items.flags.c_contiguous:
        return items
    ordered = np.empty_like(model, items.dtype)
    ordered[...] = items
    return ordered


def laid_out(result: Any, function: Any, args: Any, options: dict[str, Any]) -> Any:
    """Return a new array in the memory order that `function` gives its own result.

    That order decides whether `ravel`, `reshape` and their kin later make a view or a copy.
    """
    if type(result) not in (DrawnArray, np.ndarray) or result.ndim < 2:
        return result
    with np.errstate(all="ignore"):
        model = function(*dummy(args), **{name: dummy(value) for name, value in options.items()})
    if type(result) is DrawnArray:
        return DrawnArray(_ordered_like(model, result.items), result.dtype)
    return _ordered_like(model, result)


def cast(number: Any, kind: Any) -> Any:
    """Convert a number, drawn or plain, to a floating-point type."""
    if not isinstance(number, scalars.Drawn):
        return kind(number)
    return number if type(number.sample) is kind else number.combine(kind, None)


def packed(items: list[Any], shape: tuple[int, ...], dtype: Any) -> Any:
    """Return the items as numpy would: a scalar, or an array that is real if it can be."""
    if not shape:
        return items[0]
    for item in items:
        if isinstance(item, scalars.Drawn):
            return DrawnArray(boxed(items, shape), dtype)
    return np.array(items, dtype).reshape(shape)


def holds_draws(value: Any) -> bool:
    """Return whether this is a stand-in, or nested lists with one inside."""
    kind = type(value)
    if kind is list or kind is tuple:
        return not NUMBERS.issuperset(map(type, value)) and any(map(holds_draws, value))
    return kind is DrawnArray or issubclass(kind, scalars.Drawn)


def substitute(value: Any, replace: Any) -> Any:
    """Return nested lists with `replace` applied to each stand-in."""
    if type(value) in (list, tuple):
        return type(value)(substitute(item, replace) for item in value)
    return replace(value) if holds_draws(value) else value


def dummy(value: Any) -> Any:
    """Return plain numbers with the types, shapes and memory order of `value`."""
    return substitute(
        value, lambda x: np.ones_like(x.items, x.dtype) if type(x) is DrawnArray else x.sample
    )


def gather(value: Any, dtype: Any = None) -> DrawnArray:
    """Return anything array-like as a DrawnArray of floats, itself if it already is one."""
    if type(value) is DrawnArray:
        return value if dtype is None else value.astype(dtype, copy=False)
    model = np.asarray(dummy(value), dtype)
    if not holds_draws(value):
        return DrawnArray(_ordered_like(model, boxed(list(model.flat), model.shape)), model.dtype)
    if model.dtype.kind != "f":
        refuse(f"puts a continuous draw in an array of {model.dtype}")
    items = [cast(item, model.dtype.type) for item in _flattened(value)]
    return DrawnArray(boxed(items, model.shape), model.dtype)


def _flattened(value: Any) -> Iterator[Any]:
    if type(value) is DrawnArray:
        yield from value.items.flat
    elif isinstance(value, scalars.Drawn) or np.isscalar(value):
        yield value
    else:
        for item in value:
            yield from _flattened(item)


def _operator(ufunc: Any, swapped: bool) -> Any:
    if swapped:
        return lambda self, other: ufuncs.elementwise(ufunc, (other, self))
    return lambda self, other: ufuncs.elementwise(ufunc, (self, other))


# The mixin has every operator. These skip numpy's dispatch for the common ones.
for _name, _ufunc in (("add", np.add), ("mul", np.multiply), ("truediv", np.divide)):
    setattr(DrawnArray, f"__{_name}__", _operator(_ufunc, False))
    setattr(DrawnArray, f"__r{_name}__", _operator(_ufunc, True))

"""Numbers that depend on a draw not yet decided."""

import math
import operator
from fractions import Fraction
from typing import Any, NoReturn

import numpy as np

from mcoracle.tracing.curves import Curve, Pieces, first_where
from mcoracle.tracing.operations import MIRRORS, NAMES, NUMBERS, Function
from mcoracle.tracing.paths import Draw, Path, refuse
from mcoracle.tracing.surroundings import noticed_errors

MAX_OPTIONS = 4096
_CONSTANTS = NUMBERS | {Fraction}
_STEPWISE = frozenset({"whole", "fraction", "floor_divide", "remainder", "fmod"})
NEEDS_NUMBER = "stores a continuous draw in a plain array, or hands it to code that needs a float"


class Drawn:
    """A float that depends on undecided draws. Subclasses say how."""

    __slots__ = ()

    @property
    def sample(self) -> Any:
        """A number of the type that the real program has here."""
        raise NotImplementedError

    def as_value(self) -> Any:
        """Return this as a Value or as a plain number."""
        raise NotImplementedError

    def combine(self, function: Function, other: Any, swapped: bool = False) -> Any:
        """Return `function(self, other)`, or `function(self)` if `other` is None."""
        raise NotImplementedError

    def known(self, reason: str) -> Any:
        """Return the plain number, if the decisions so far leave only one."""
        value = self.as_value()
        if type(value) is not Value:
            return value
        if Path.current is None:  # the program kept it, and is now run for real
            return value.curve.value(value.draw.place())
        value = value.settled()
        if type(value) is Value:
            refuse(reason)
        return value

    @property  # type: ignore[misc]
    def __class__(self) -> Any:  # so that isinstance answers as it does on the real number
        return type(self.sample)

    def __float__(self) -> float:
        return float(self.known(NEEDS_NUMBER))

    def __array__(self, dtype: Any = None, copy: Any = None) -> Any:
        whole = dtype is not None and np.dtype(dtype).kind in "iu"
        return np.asarray(self.combine(int, None) if whole else self.known(NEEDS_NUMBER), dtype)

    def __hash__(self) -> int:
        return hash(self.known("hashes a continuous draw"))

    def __repr__(self) -> str:
        return repr(self.known("turns a continuous draw into text"))

    def __format__(self, spec: str) -> str:
        return format(self.known("turns a continuous draw into text"), spec)

    def __reduce_ex__(self, protocol: Any) -> Any:
        return type(self.sample), (self.known("pickles a continuous draw"),)

    def __copy__(self) -> Drawn:
        return self

    def __deepcopy__(self, memo: Any) -> Drawn:
        return self

    def __bool__(self) -> bool:
        return bool(self.combine(operator.ne, 0))

    def __round__(self, digits: int | None = None) -> Any:
        rounded = self.combine(round, digits)
        return decide(rounded) if digits is None else rounded

    def __divmod__(self, other: Any) -> Any:
        return self.combine(operator.floordiv, other), self.combine(operator.mod, other)

    def __rdivmod__(self, other: Any) -> NoReturn:
        refuse("divides by a draw, with remainder")

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Any:
        return ufuncs.call(ufunc, method, inputs, options)

    def __array_function__(self, function: Any, types: Any, args: Any, options: Any) -> Any:
        return functions.call(function, args, options)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or not hasattr(self.sample, name):
            raise AttributeError(name)
        if not isinstance(self.sample, np.generic):
            refuse(f"uses .{name} of a continuous draw")
        return getattr(arrays.gather(self), name)


def _binary(function: Function, swapped: bool) -> Function:
    def method(self: Drawn, other: Any) -> Any:
        if type(other) in _CONSTANTS or isinstance(other, Drawn):
            return self.combine(function, other, swapped)
        if isinstance(other, np.ndarray) or (
            isinstance(other, list | tuple | range) and isinstance(self.sample, np.generic)
        ):
            inputs = (other, self) if swapped else (self, other)
            return ufuncs.call(ufuncs.OF_OPERATOR[function], "__call__", inputs, {})
        if other is None or isinstance(other, str | list | tuple | range):
            return NotImplemented
        refuse(f"combines a draw with a {type(other).__name__}")

    return method


def _unary(function: Function) -> Function:
    return lambda self: self.combine(function, None)


for _name in ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow"):
    setattr(Drawn, f"__{_name}__", _binary(getattr(operator, _name), False))
    setattr(Drawn, f"__r{_name}__", _binary(getattr(operator, _name), True))
for _function in MIRRORS:
    setattr(Drawn, f"__{_function.__name__}__", _binary(_function, False))
for _function in (operator.neg, operator.pos, abs, int, math.floor, math.ceil, math.trunc):
    setattr(Drawn, f"__{_function.__name__}__", _unary(_function))


class Value(Drawn):
    """A monotone function of one draw."""

    __slots__ = ("curve", "draw")

    def __init__(self, draw: Draw, curve: Curve) -> None:
        self.draw, self.curve = draw, curve

    @property
    def sample(self) -> Any:
        return self.curve.first

    def as_value(self) -> Value:
        return self

    def bounds(self) -> tuple[Any, Any]:
        """Return the least and the greatest number that this can still be."""
        curve = self.curve
        first, last = curve.value(self.draw.low), curve.value(self.draw.high - 1)
        return (first, last) if curve.rising else (last, first)

    def settled(self) -> Any:
        """Return the plain number if the decisions so far leave only one, or else this."""
        draw, value = self.draw, self.curve.value
        first, last = value(draw.low), value(draw.high - 1)
        if first != last:
            return self
        if first == 0 and (sign := math.copysign(1, last)) != math.copysign(1, first):
            # -0.0 equals 0.0, but dividing by it gives the other infinity.
            cut = first_where(lambda k: math.copysign(1, value(k)) == sign, draw.low, draw.high - 1)
            return first if draw.below(cut) else last
        return first

    def combine(self, function: Function, other: Any, swapped: bool = False) -> Any:
        if type(other) not in _CONSTANTS and other is not None:
            return pairs.combine(function, *((other, self) if swapped else (self, other)))
        if function in MIRRORS:
            return self.compare(MIRRORS[function] if swapped else function, other)
        name = NAMES[function]
        if name not in _STEPWISE:
            return self._apply(function, other, swapped)
        if name == "whole":
            return decide(self._apply(function, other, swapped))
        if name == "fraction":
            self.combine(np.trunc, None)
            return self._apply(function, None, False, (self.draw.low, self.draw.high))
        return self._divide_whole(function, other, swapped)

    def compare(self, test: Function, constant: Any) -> Any:
        """Decide a comparison with a plain number."""
        if test is operator.eq:
            return self.compare(operator.le, constant) and self.compare(operator.ge, constant)
        if test is operator.ne:
            return self.compare(operator.eq, constant) ^ True
        cut, before, after = self.curve.flip(test, constant)
        return before if self.draw.below(cut) else after

    def _apply(
        self, function: Function, constant: Any, swapped: bool, span: tuple[int, int] | None = None
    ) -> Any:
        pieces = self.curve.pieces(function, constant, swapped, span)
        draw = self.draw
        for end, part in pieces.parts:
            if end >= draw.high or draw.below(end):
                if not pieces.finite or np.geterr()["under"] != "ignore":
                    self._refuse_noticed_errors(pieces, part)
                return Value(draw, part) if type(part) is Curve else part()
        raise AssertionError("the pieces cover the draw's range")

    def _refuse_noticed_errors(self, pieces: Pieces, part: Any) -> None:
        """Split off the draws at which numpy would raise or warn, if the program can tell."""
        errors, draw = noticed_errors(), self.draw
        if "raise" not in errors.values():
            return
        if type(part) is Curve:
            if not issubclass(part.kind, np.floating):
                return
            result: Any = Value(draw, part)
            tiny = float(np.finfo(part.kind).tiny)
            is_tiny = errors["under"] == "raise" and -tiny < result < tiny
            if not is_tiny and -math.inf < result < math.inf:
                return
        if pieces.signals(draw.low, errors) or pieces.signals(draw.high - 1, errors):
            refuse("meets a floating-point error on a draw, with numpy or warnings set to raise")

    def _divide_whole(self, function: Function, divisor: Any, swapped: bool) -> Any:
        if swapped:
            refuse("divides by a draw, with remainder")
        if NAMES[function] == "floor_divide":
            return decide(self._apply(function, divisor, False))
        # A remainder is monotone wherever the quotient stays the same.
        if NAMES[function] == "fmod" and self.compare(operator.lt, 0):
            return -(-self).combine(function, divisor)  # type: ignore[operator]
        size = abs(divisor) if NAMES[function] == "fmod" else divisor
        decide(self._apply(np.floor_divide, size, False))
        return self._apply(function, divisor, False, (self.draw.low, self.draw.high))


def _inequality(test: Function) -> Function:
    """Return Value's operator for an inequality. Runs spend much of their time here."""
    general = _binary(test, False)

    def method(self: Value, other: Any) -> Any:
        kind = type(other)
        if kind not in _CONSTANTS:
            return general(self, other)
        curve = self.curve
        cut, before, after = curve.memo.get((test, other, kind)) or curve.flip(test, other)
        return before if self.draw.below(cut) else after

    return method


for _function in (operator.lt, operator.le, operator.gt, operator.ge):
    setattr(Value, f"__{_function.__name__}__", _inequality(_function))


def decide(number: Any) -> Any:
    """Branch over every whole number that `number` can be, and return the one taken."""
    if type(number) is not Value:
        return number
    draw = number.draw
    while True:
        least, most = number.bounds()
        if least == most:
            return number.settled()
        middle = number.curve.value((draw.low + draw.high) // 2)
        if abs(float(middle) - float(number.curve.value((3 * draw.low + draw.high) // 4))) > (
            MAX_OPTIONS
        ):
            refuse(f"rounds a draw to one of more than {MAX_OPTIONS:,} whole numbers")
        number.compare(operator.lt if middle == most else operator.le, middle)


def evaluate(function: Function, first: Any, second: Any = None) -> Any:
    """Apply a listed operation to one or two numbers, drawn or plain."""
    if issubclass(type(first), Drawn):
        return first.combine(function, second)
    if issubclass(type(second), Drawn):
        return second.combine(function, first, True)
    return function(first) if second is None else function(first, second)


# These build on the classes above, and are needed only once a program runs.
from mcoracle.tracing import arrays, functions, pairs, ufuncs  # noqa: E402

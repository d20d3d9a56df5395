"""Turn what a caller passes into exact scalars, or say what is wrong with it."""

import numbers
from collections.abc import Iterable, Mapping, Set
from contextlib import suppress
from decimal import Decimal
from itertools import islice
from reprlib import repr as brief
from typing import Any

from sympy import QQ, Expr, Float, MatrixBase, S

from mcoracle.reading.numbers import MAX_ENTRIES, read_number
from mcoracle.spec.limits import MAX_SYMBOLIC_ENTRIES, Budget, LimitExceeded, require_at_most
from mcoracle.spec.scalars import (
    Scalar,
    Vector,
    common_denominator,
    expression,
    expressions,
    is_symbolic,
    tidy,
    total,
)

type Weights = Iterable[Any] | MatrixBase

_FLOAT_BITS = 53


def number(value: object, name: str) -> Scalar:
    """Return `value` exactly. A float means the shortest decimal that rounds to it.

    >>> print(number(0.62, "weight"), number("31/50", "weight"))
    31/50 31/50
    """
    if isinstance(value, numbers.Rational | QQ.dtype):
        return QQ(int(value.numerator), int(value.denominator))
    if isinstance(value, Expr):
        return _from_sympy(value, name)
    is_array_entry = getattr(value, "ndim", None) == 0
    if is_array_entry and getattr(value, "dtype", None) == "bool":
        return QQ(int(bool(value)))
    if is_array_entry or isinstance(value, str | numbers.Real | Decimal):
        return number(read_number(str(value), name), name)
    raise ValueError(f"{name} must be a real number, not {brief(value)}")


def _from_sympy(value: Expr, name: str) -> Scalar:
    # sympy prints 15 digits of a double, where up to 17 are needed.
    decimals = {x: float(x) if x._prec == _FLOAT_BITS else x for x in value.atoms(Float)}
    value = value.xreplace({x: expression(number(str(d), name)) for x, d in decimals.items()})
    if value.has(S.NaN, S.Infinity, S.NegativeInfinity) or value.is_real is False:
        raise ValueError(f"{name} must be a finite real number, not {value}")
    return QQ.from_sympy(value) if value.is_Rational else value


def items(values: Any, name: str) -> list[Any]:
    """Return the entries of a sequence or an array along its first axis."""
    if isinstance(values, MatrixBase):
        return list(values.tolist())
    # Iterating a float32 Series widens its entries to doubles; a masked array must keep its mask.
    if hasattr(values, "__array__") and not hasattr(values, "filled"):
        values = values.__array__()
    unordered_or_text = isinstance(values, Mapping | Set | str | bytes)
    if unordered_or_text or not isinstance(values, Iterable) or getattr(values, "ndim", 1) == 0:
        raise ValueError(f"{name} must be a list or an array, not {brief(values)}")
    listed = list(islice(values, MAX_ENTRIES + 1))
    require_at_most(len(listed), MAX_ENTRIES, f"entries in {name}", "use fewer")
    return listed


def nonnegative(values: Weights, name: str) -> Vector:
    """Return a non-empty vector with no negative entry, as scalars of one kind."""
    listed = items(values, name)
    shape = getattr(values, "shape", ())
    if len(shape) == 2 and 1 in shape:
        listed = [value for row in listed for value in items(row, name)]
    vector = [number(value, f"{name}[{i}]") for i, value in enumerate(listed)]
    if not vector:
        raise ValueError(f"{name} is empty")
    for i, value in enumerate(vector):
        if value.is_negative if isinstance(value, Expr) else value < 0:
            raise ValueError(f"{name}[{i}] is negative")
    if not is_symbolic(vector):
        return vector
    require_at_most(
        len(vector), MAX_SYMBOLIC_ENTRIES, f"entries with symbols in {name}", "give numbers"
    )
    return expressions(vector)


def distribution(weights: Weights, name: str) -> Vector:
    """Return `weights` divided by their sum.

    >>> print(*distribution([1, 0.5, "1/2"], "weights"))
    1/2 1/4 1/4
    """
    vector = nonnegative(weights, name)
    if isinstance(vector[0], Expr):
        mass = _symbolic_total(vector, name)
    else:
        common_denominator(vector, Budget(f"the sum of {name}", "round the entries to decimals"))
        mass = total(vector)
    if not mass:
        raise ValueError(f"{name} is all zero: at least one entry must be positive")
    return [value / mass for value in vector]


def _symbolic_total(vector: Vector, name: str) -> Scalar:
    """Return the sum as it is written, or as a number if its symbols cancel."""
    mass = total(vector)
    with suppress(LimitExceeded):  # Dividing by the sum as it is written is still right.
        mass = simple if (simple := tidy(mass)).is_Rational else mass
    if mass.is_negative:
        raise ValueError(f"{name} has a negative entry, as its sum is {mass}")
    return mass


def positive_integer(value: object, name: str) -> int:
    """Return `value` as an int that is at least 1."""
    exact = number(value, name)
    if isinstance(value, bool) or isinstance(exact, Expr) or exact < 1 or exact.denominator != 1:
        raise ValueError(f"{name} must be a positive integer, not {value!s:.40}")
    return int(exact.numerator)


def particle_count(value: object) -> int | Expr:
    """Return a number of particles: a positive int, or an expression that may stand for one."""
    if isinstance(value, Expr) and value.free_symbols and value.is_positive is not False:
        return value
    return positive_integer(value, "n")

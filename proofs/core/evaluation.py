"""Compute a term exactly, given the sizes of the index sets and the entries of the arrays."""

import math
import operator
from collections.abc import Callable, Mapping
from fractions import Fraction
from typing import Any

import sympy
from flint import arb, ctx

from mcoracle.proofs.core.solver import MAX_ROOT
from mcoracle.proofs.core.terms import Term, require

# A set's size, a free index's value or an array (nested sequences), each under its name.
Values = Mapping[str, Any]

_BITS = (64, 512, 4096)  # The precisions at which an irrational number is enclosed, in turn.

_OPERATIONS: frozendict[str, Callable[..., Any]] = frozendict(
    {
        "+": operator.add,
        "-": operator.sub,
        "*": operator.mul,
        "floor": lambda a: _floor(a),
        "<=": lambda a, b: _sign(a - b) <= 0,
        "<": lambda a, b: _sign(a - b) < 0,
        "=": lambda a, b: _sign(a - b) == 0,
        "and": operator.and_,
        "or": operator.or_,
        "iff": operator.eq,
        "not": operator.not_,
    }
)


class Undefined(ArithmeticError):
    """A term divides by zero, or takes a root of a negative number."""


class TooClose(ArithmeticError):
    """Two irrational numbers could be neither told apart nor shown equal."""


def evaluate(term: Term, values: Values, bound: tuple[int, ...] = ()) -> Any:
    """Return a bool, a Fraction or, once a root is irrational, a sympy number.

    `bound` holds the values of the enclosing binders' indices, innermost first.
    """

    def at(arg: Term, *inner: int) -> Any:
        return evaluate(arg, values, (*inner, *bound))

    match term.op, term.args:
        case "number", _:
            return term.value
        case "bound", _:
            return Fraction(bound[int(term.value)])
        case "entry", indices:
            array = values[term.name]
            for position in map(at, indices):
                require(position in range(len(array)), f"{term.name} has no entry {position}")
                array = array[int(position)]
            return _exact(array)
        case "size", _:
            count = values[term.name]
            require(type(count) is int and count >= 1, "a size is a whole number, at least 1")
            return Fraction(count)
        case "index", (size,):
            require(values[term.name] in range(int(at(size))), f"{term.name} is out of range")
            return Fraction(values[term.name])
        case "sum", (size, body):
            return sum(at(body, i) for i in range(int(at(size))))
        case "forall", (size, body):
            return {at(body, i) for i in range(int(at(size)))} == {True}
        case "if", (test, then, otherwise):
            return at(then if at(test) else otherwise)
        case "implies", (test, then):
            return not at(test) or at(then)
        case "/", _:
            top, bottom = map(at, term.args)
            if _sign(bottom) == 0:
                raise Undefined("a division by zero")
            return top / bottom
        case "power", (base,):
            return _power(at(base), term.value)
    return _OPERATIONS[term.op](*map(at, term.args))


def _exact(value: Any) -> Any:
    if isinstance(value, int | Fraction | sympy.Rational):
        return Fraction(int(value.numerator), int(value.denominator))
    require(_ball(value).is_finite(), f"{value!r} is not an exact real number")
    return value


class _HighRoot(sympy.Function):
    """A power that is left as it is: sympy would build integers of a million digits for it."""


def _ball(value: Any) -> Any:
    """Return an interval that is certain to hold a number built of rationals and roots."""
    match value:
        case sympy.Rational():
            return arb(value.p) / value.q
        case sympy.Add() | sympy.Mul() | sympy.Abs():
            balls = list(map(_ball, value.args))
            return sum(balls) if value.is_Add else math.prod(balls) if value.is_Mul else abs(*balls)
        case sympy.Pow() | _HighRoot():
            return _ball(value.args[0]) ** _ball(value.args[1])
    return arb("nan")


def _power(base: Any, exponent: Fraction) -> Any:
    if exponent.denominator == 1:
        return base**exponent.numerator
    if _sign(base) < 0:
        raise Undefined("a root of a negative number")
    if _sign(base) == 0 or _sign(base - 1) == 0:
        return base
    return (sympy.Pow if exponent.denominator <= MAX_ROOT else _HighRoot)(base, exponent)


def _floor(value: Any) -> Fraction:
    if isinstance(value, Fraction):
        return Fraction(math.floor(value))
    with ctx.workprec(_BITS[-1]):
        if not (ball := _ball(value)).rad() < 0.25:
            raise TooClose
        nearest = int((ball.mid() + 0.5).floor().unique_fmpz())
    return Fraction(nearest - (_sign(value - nearest) < 0))


def _sign(value: Any) -> int:
    if isinstance(value, Fraction | sympy.Rational):
        return bool(value > 0) - bool(value < 0)
    for bits in _BITS:
        with ctx.workprec(bits):
            if (ball := _ball(value)) > 0 or ball < 0:
                return 1 if ball > 0 else -1
    # Only algebra may say "equal": `simplify` also consults floating point.
    if sympy.expand(sympy.together(value).as_numer_denom()[0]) != 0:
        raise TooClose
    return 0

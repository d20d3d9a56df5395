"""An acceptance rule of one's own, as the chance of drawing two states and accepting."""

from collections.abc import Callable
from functools import cache
from reprlib import repr as brief
from typing import Any

from sympy import Expr, Float, Lambda, Rational

from mcoracle.spec.inputs import number
from mcoracle.spec.scalars import Scalar, equal, expression, is_symbolic, tidy, where

# The ratios that stand in for one with symbols. As g(s) = s g(1/s), those above 1 are enough.
_SAMPLE = tuple(1 + Rational(4) ** k for k in range(-3, 11))


def acceptance(g: Callable[[Any], Any] | Expr) -> Callable[[Scalar, Scalar], Scalar]:
    """Return (a, b) ↦ a g(b/a), which is 0 where a or b is. It refuses a g that is no coupling."""
    if isinstance(g, Expr) and not isinstance(g, Lambda) and len(g.free_symbols) <= 1:
        formula = expression(number(g, "the rule"))
        return acceptance(lambda s: formula.xreplace(dict.fromkeys(formula.free_symbols, s)))
    if not callable(g):
        raise ValueError(f"a rule is a function of s or a formula in one symbol, not {brief(g)}")
    rule: Callable[[Any], Any] = g

    def at(s: Expr) -> Expr:
        value = rule(s)
        inexact = (
            value.atoms(Float)
            if isinstance(value, Expr)
            else {value}
            if isinstance(value, float)
            else ()
        )
        if any(part % 1 for part in inexact):
            raise ValueError(f"the rule gives the float {value} at s = {s}: compute it exactly")
        return expression(number(value, f"the rule at s = {s}"))

    @cache
    def chance(s: Expr) -> Scalar:
        value = at(s)
        if s.free_symbols:
            for ratio in _SAMPLE:
                chance(ratio)
            return value
        if value.is_negative or (1 - value).is_negative:
            raise ValueError(f"the rule is no coupling: at s = {s} it is {value}, not a chance")
        if value != (back := s * at(1 / s)) and not value.equals(back):
            raise ValueError(
                f"the rule is no coupling: at s = {s}, g(s) is {value} but s g(1/s) is {back}"
            )
        return number(value, "the rule")

    def accepted(a: Scalar, b: Scalar) -> Scalar:
        if not (a and b):
            return 0
        value = chance(tidy(expression(b / a)))
        if not is_symbolic([a, value]):
            return a * value
        a, b = expression(a), expression(b)
        return a * expression(value) if a == b else where(equal(a * b, 0), 0, a * expression(value))

    return accepted

"""Shorten symbolic answers, given that no mass is negative."""

from collections.abc import Sequence
from functools import reduce
from math import prod
from typing import Any

import sympy
import z3
from sympy import Abs, Basic, Eq, Expr, Max, Min, Or, Piecewise, Pow, S

from mcoracle.proofs.interrupts import interrupt_after
from mcoracle.spec.factoring import factor

_MILLISECONDS = 1_000  # For one question. After one that z3 cannot answer, it is asked no more.
_HIGHEST_POWER = 4  # A higher one slows z3, and is just an unknown to it.
_MOST_OPERATIONS = 200  # A longer formula is slow to shorten, and stays unreadable.


class Domain:
    """The values of the symbols at which all `masses` are non-negative.

    A rewriting is made only if z3 proves that it keeps the value on the whole domain.

    >>> a = sympy.Symbol("a", positive=True)
    >>> Domain([a, 1 - a]).simplified(Min(a, a**2) + Abs(a - 1) + a)
    a**2 + 1
    """

    @interrupt_after()
    def __init__(self, masses: Sequence[Expr]) -> None:
        self._given_up = False
        self._facts: list[Any] = []
        self._terms: dict[Basic, Any] = {}
        self._simplified: dict[Expr, Expr] = {}
        for mass in masses:
            self._facts += [self._term(mass) >= 0, self._defined(mass)]
        if self._always(z3.BoolVal(False)):
            raise ValueError("p or q has a negative entry, whatever the values of the symbols")

    @interrupt_after()
    def sign(self, value: Expr) -> int | None:
        """Return 1 if `value` is never negative, or else -1 if it is never positive."""
        return next((s for s in (1, -1) if self._always(s * self._term(value) >= 0)), None)

    @interrupt_after()
    def vanishes(self, value: Expr) -> Any:
        """Return the condition that `value` is zero, less the factors that never are."""
        factors = (part.as_base_exp() for part in sympy.Mul.make_args(factor(value)))
        bases = (base for base, power in factors if not power.is_negative)
        return Or(*(Eq(base, 0) for base in bases if not self._always(self._term(base) != 0)))

    def simplified(self, value: Expr) -> Expr:
        """Return `value` without the cases that never arise, and cancelled if that is shorter."""
        if sympy.count_ops(value) > _MOST_OPERATIONS:
            return value
        if value not in self._simplified:
            settled: Any = value.replace(lambda part: bool(_cases(part)), self._settled)
            self._simplified[value] = _cancelled(settled)
        return self._simplified[value]

    @interrupt_after()
    def _settled(self, value: Expr) -> Expr:
        for case in map(_cancelled, _cases(value)):
            if self._always(z3.And(self._defined(case), self._term(case) == self._term(value))):
                return case
        return value

    def _always(self, claim: Any) -> bool:
        if self._given_up:
            return False
        solver = z3.SolverFor("QF_NRA")
        solver.set(timeout=_MILLISECONDS, ctrl_c=False)
        solver.add(*self._facts, z3.Not(claim))
        self._given_up = (answer := solver.check()) == z3.unknown
        return bool(answer == z3.unsat)

    def _defined(self, value: Expr) -> Any:
        divisors = sorted((p.base for p in value.atoms(Pow) if p.exp.is_negative), key=str)
        return z3.And(*(self._term(divisor) != 0 for divisor in divisors))

    def _term(self, value: Basic) -> Any:
        if value not in self._terms:
            self._terms[value] = self._translated(value)
        return self._terms[value]

    def _translated(self, value: Any) -> Any:
        parts = map(self._term, value.args)
        match value:
            case sympy.Rational():
                return z3.Q(value.p, value.q)
            case sympy.Add():
                return sum(parts)
            case sympy.Mul():
                return prod(parts)
            case Pow(exp=sympy.Integer(p=power)) if abs(power) <= _HIGHEST_POWER:
                product = prod([next(parts)] * abs(power))
                return product if power > 0 else 1 / product
            case Min():
                return reduce(lambda a, b: z3.If(a < b, a, b), parts)
            case Max():
                return reduce(lambda a, b: z3.If(a < b, b, a), parts)
            case Abs():
                return z3.Abs(next(parts))
            case Piecewise(args=[pair, sympy.Tuple(args=[otherwise, S.true])]):
                then, condition = pair.args
                if isinstance(condition, Eq):
                    left, right = map(self._term, condition.args)
                    return z3.If(left == right, self._term(then), self._term(otherwise))
        unknown = z3.FreshReal()  # A symbol, or a term that z3 has no word for.
        if value.is_nonnegative:
            self._facts.append(unknown > 0 if value.is_positive else unknown >= 0)
        return unknown


def _cases(value: Any) -> Sequence[Any]:
    """Return the expressions that `value` chooses between, if it is a choice."""
    if isinstance(value, Abs):
        return [value.args[0], S.NegativeOne * value.args[0]]
    if isinstance(value, Piecewise):
        return [branch.args[0] for branch in value.args]
    return list(value.args) if isinstance(value, Min | Max) else []


def _cancelled(value: Expr) -> Expr:
    if value.has(Piecewise, Min, Max):
        return value
    top, bottom = sympy.fraction(factored := factor(value))
    shortest: Expr = min(factored, -top / -bottom, value, key=sympy.count_ops)
    return shortest

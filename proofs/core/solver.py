"""Hand a formula to z3 as polynomial inequalities over the reals.

Whatever is not a polynomial becomes a fresh unknown, one per distinct term, of which z3 is told
only what is stated here. It never sees its own division, power or floor.
"""

import operator
from collections.abc import Callable
from typing import Any

import z3

from mcoracle.proofs.core.terms import Term, require

MAX_ROOT = 12  # With a larger denominator in its exponent, a power is only bracketed.

_OPERATIONS: frozendict[str, Callable[..., Any]] = frozendict(
    {
        "+": operator.add,
        "-": operator.sub,
        "*": operator.mul,
        "<=": operator.le,
        "<": operator.lt,
        "=": operator.eq,
        "iff": operator.eq,
        "and": z3.And,
        "or": z3.Or,
        "not": z3.Not,
        "implies": z3.Implies,
        "if": z3.If,
    }
)


class Problem:
    """The question whether some formulas can all be true."""

    def __init__(self, *formulas: Term) -> None:
        self.solver = z3.Tactic("qfnra-nlsat").solver()
        self._known: dict[Term, Any] = {}
        self._whole = [z3.RealVal(0)]
        for formula in formulas:
            require(formula.is_formula, "a number is not a formula")
            self.solver.add(self.translate(formula))

    def solve(self, seconds: float) -> str:
        """Return "sat", "unsat" or "unknown". Only "unsat" carries over to the formulas."""
        self.solver.set(timeout=max(1, round(1000 * seconds)), ctrl_c=False)  # Leave it to Python.
        return str(self.solver.check())

    def translate(self, term: Term) -> Any:
        """Return z3's expression for `term`."""
        if term not in self._known:
            self._known[term] = self._translate(term)
        return self._known[term]

    def _translate(self, term: Term) -> Any:
        if term.op in _OPERATIONS:
            return _OPERATIONS[term.op](*map(self.translate, term.args))
        if term.op == "number":
            return z3.Q(term.value.numerator, term.value.denominator)
        if term.op == "power" and term.value.denominator == 1:
            return _power(self.translate(term.args[0]), term.value.numerator)
        if term.op == "forall":
            return z3.FreshBool()
        unknown = z3.FreshReal()
        if term.op == "/":
            top, bottom = map(self.translate, term.args)
            self.solver.add(z3.Implies(bottom != 0, unknown * bottom == top))
        elif term.op == "power" and term.value.denominator <= MAX_ROOT:
            base = self.translate(term.args[0])
            is_root = _power(unknown, term.value.denominator) == base
            self.solver.add(z3.Implies(base >= 0, z3.And(unknown >= 0, is_root)))
            return _power(unknown, term.value.numerator)
        elif term.op == "power":
            base = self.translate(term.args[0])
            a, b = _power(base, int(term.value)), _power(base, int(term.value) + 1)
            between = z3.Or(z3.And(a <= unknown, unknown <= b), z3.And(b <= unknown, unknown <= a))
            self.solver.add(z3.Implies(base >= 0, between))
        elif term.op == "floor":
            real = self.translate(term.args[0])
            self.solver.add(unknown <= real, real < unknown + 1)
            self._is_whole(unknown)
        elif term.op == "size":
            self.solver.add(unknown >= 1)
            self._is_whole(unknown)
        return unknown

    def _is_whole(self, unknown: Any) -> None:
        """Say that it differs from the other whole numbers by 0, or by at least 1."""
        for other in self._whole:
            self.solver.add(z3.Or(unknown == other, unknown >= other + 1, other >= unknown + 1))
        self._whole.append(unknown)


def _power(base: Any, exponent: int) -> Any:
    return z3.Product(z3.RealVal(1), *[base] * exponent)

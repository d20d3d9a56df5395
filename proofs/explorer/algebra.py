"""Terms as sympy formulas and as arrays of floats. Only the search relies on these."""

import operator
from collections.abc import Callable, Iterator, Mapping
from fractions import Fraction
from functools import reduce
from typing import Any

import numpy as np
import sympy
from sympy import Dummy, Expr, Poly, Rational, Symbol

from mcoracle.proofs.core.terms import Term, entry, number
from mcoracle.proofs.notation import absolute, minimum

type Array = Any  # An array with one entry for each point tried, or a float.

MAX_DEGREE = 24

_HUGE = Fraction(10**300)
_ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
_ON_ARRAYS: dict[str, Callable[..., Array]] = {
    **_ARITHMETIC,
    "<=": np.less_equal,
    "<": np.less,
    "=": np.equal,
    "and": np.logical_and,
    "if": np.where,
}


def estimate(term: Term, known: Mapping[Term, Array]) -> Array:
    """Return a term's value in floating point, given those of its unknowns."""
    if term in known:
        return known[term]
    if term.op == "number":
        return np.float64(max(min(term.value, _HUGE), -_HUGE))
    args = [estimate(arg, known) for arg in term.args]
    with np.errstate(all="ignore"):
        return args[0] ** float(term.value) if term.op == "power" else _ON_ARRAYS[term.op](*args)


def as_sympy(term: Term) -> Any:
    """Return a real term that the parser made as a formula in positive symbols."""
    match term.op, term.args:
        case "number", _:
            return Rational(term.value)
        case "entry", _:
            return Symbol(term.name, positive=True)
        case "power", (base,):
            return as_sympy(base) ** Rational(term.value)
        case "if", (_, a, b):
            if term == absolute(a):
                return abs(as_sympy(a))
            return (sympy.Min if term == minimum(a, b) else sympy.Max)(as_sympy(a), as_sympy(b))
    return _ARITHMETIC[term.op](*map(as_sympy, term.args))


def as_term(polynomial: Any) -> Term:
    """Return a polynomial as a term, with what is added before what is subtracted."""
    if polynomial.is_Rational:
        return number(Fraction(polynomial.p, polynomial.q))
    if polynomial.is_Symbol:
        return entry(polynomial.name)
    if polynomial.is_Pow:
        return as_term(polynomial.base) ** int(polynomial.exp)
    if polynomial.is_Mul:
        return reduce(Term.__mul__, map(as_term, polynomial.as_ordered_factors()))
    first, *rest = sorted(polynomial.as_ordered_terms(), key=Expr.could_extract_minus_sign)
    whole = as_term(first)
    for part in rest:
        whole = whole - as_term(-part) if part.could_extract_minus_sign() else whole + as_term(part)
    return whole


def comparisons(formula: Term) -> Iterator[Term]:
    """Yield the equations and inequalities that a formula joins."""
    if formula.op in ("<=", "<", "="):
        yield formula
    else:
        for arg in formula.args:
            yield from comparisons(arg)


def boundaries(comparison: Term, holds: Callable[[Term], bool]) -> list[Expr]:
    """Return the irreducible polynomials on whose zeros the two sides of a comparison meet.

    Each min, max and abs takes the branch that `holds` chooses, and roots are eliminated.
    """
    roots: dict[Term, tuple[Dummy, Expr]] = {}

    def rational(term: Term) -> Any:
        match term.op, term.args:
            case "if", (test, then, otherwise):
                return rational(then if holds(test) else otherwise)
            case "power", (base,):
                inner, (top, bottom) = rational(base), term.value.as_integer_ratio()
                if max(top, bottom) > MAX_DEGREE:
                    raise OverflowError
                if bottom > 1:
                    key, root = base ** Fraction(1, bottom), Dummy()
                    inner, _ = roots.setdefault(key, (root, root**bottom - inner))
                return inner**top
            case _, (left, right):
                return _ARITHMETIC[term.op](rational(left), rational(right))
        return as_sympy(term)

    def numerator(value: Expr) -> Expr:
        top: Expr = sympy.together(value).as_numer_denom()[0]
        if top.free_symbols and Poly(top).total_degree() > MAX_DEGREE:
            raise OverflowError
        return top

    try:
        gap = numerator(rational(comparison.args[1] - comparison.args[0]))
        for root, equation in reversed(roots.values()):
            gap = numerator(sympy.resultant(gap, numerator(equation), root))
    except OverflowError, sympy.PolynomialError:
        return []
    return [factor for factor, _ in sympy.factor_list(gap)[1]] if gap.free_symbols else []

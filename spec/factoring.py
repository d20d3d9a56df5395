"""Factor a rational function with FLINT. sympy's own `factor` takes minutes on a dozen symbols.

Whatever is not a sum, a product or a whole power, such as a root or a floor, is one more variable.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce
from itertools import repeat
from typing import Any

from flint import fmpq, fmpq_mpoly_ctx
from sympy import Add, Expr, Mul, Pow, Rational, default_sort_key

from mcoracle.spec.limits import FEWER_SYMBOLS, MAX_TERMS, require_at_most

type Polynomial = Any  # FLINT's.
type Quotient = tuple[Polynomial, Polynomial]


def factor(value: Expr) -> Expr:
    """Return `value` as a product of powers of irreducible polynomials.

    >>> from sympy.abc import a, b
    >>> factor(1 / (a - b) - 1 / (a + b))
    2*b/((a - b)*(a + b))
    """
    variables = sorted(set(_variables(value)), key=default_sort_key)
    if not variables:
        return value
    # Over the integers, python-flint 0.9 overflows when it sorts factors with long coefficients.
    ring = _Ring(variables, fmpq_mpoly_ctx.get(("x", len(variables)), "lex"))
    factors: list[Expr] = []
    # What is a product already is not multiplied out.
    for base, exponent in map(_as_power, Mul.make_args(value)):
        top, bottom = ring.quotient(base)
        factors += [*ring.factors(top, exponent), *ring.factors(bottom, -exponent)]
    content, rest = (Mul(*(f for f in factors if f.is_Rational == kind)) for kind in (True, False))
    # sympy would multiply a number into a sum, and so repeat a long denominator in every term.
    product: Expr = Mul(content, rest, evaluate=content in (-1, 0, 1) or not rest.is_Add)
    return product


def _as_power(value: Expr) -> tuple[Expr, int]:
    if isinstance(value, Pow) and value.exp.is_Integer:
        return value.base, int(value.exp)
    return value, 1


def _variables(value: Any) -> Iterator[Expr]:
    base, _ = _as_power(value)
    if isinstance(base, Add | Mul):
        for part in base.args:
            yield from _variables(part)
    elif not base.is_Rational:
        yield base


@dataclass
class _Ring:
    """The polynomials in some variables."""

    variables: list[Expr]
    context: Any

    def quotient(self, value: Any) -> Quotient:
        """Return the numerator and the denominator of `value`."""
        base, exponent = _as_power(value)
        one = self.context.constant(1)
        if isinstance(base, Rational):
            top, bottom = one * fmpq(base.p, base.q), one
        elif isinstance(base, Add | Mul):
            top, bottom = reduce(_sum if base.is_Add else _product, map(self.quotient, base.args))
        else:
            top, bottom = self.context.gen(self.variables.index(base)), one
        if exponent < 0:
            top, bottom = bottom, top
        if not bottom:
            raise ValueError(f"{value} divides by zero")
        return reduce(_product, repeat((top, bottom), abs(exponent)))

    def factors(self, polynomial: Polynomial, exponent: int) -> Iterator[Expr]:
        """Yield the factors of polynomial**exponent."""
        content, irreducibles = polynomial.factor()
        yield _rational(content) ** exponent
        for irreducible, power in irreducibles:
            terms = (
                Mul(_rational(coefficient), *map(Pow, self.variables, map(int, powers)))
                for powers, coefficient in irreducible.terms()
            )
            yield Add(*terms) ** (int(power) * exponent)


def _rational(value: fmpq) -> Expr:
    rational: Expr = Rational(int(value.p), int(value.q))
    return rational


def _sum(a: Quotient, b: Quotient) -> Quotient:
    common = a[1].gcd(b[1])
    return _short(a[0] * (b[1] / common) + b[0] * (a[1] / common), a[1] * (b[1] / common))


def _product(a: Quotient, b: Quotient) -> Quotient:
    return _short(a[0] * b[0], a[1] * b[1])


def _short(top: Polynomial, bottom: Polynomial) -> Quotient:
    # x**k - 1 has two terms, but its factors have up to k.
    size = max(len(top), len(bottom), top.total_degree(), bottom.total_degree())
    require_at_most(size, MAX_TERMS, "terms or degrees in a polynomial", FEWER_SYMBOLS)
    return top, bottom

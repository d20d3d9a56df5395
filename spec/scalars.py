"""Exact arithmetic that reads the same on rationals and on symbolic expressions.

A computation runs either on elements of sympy's field QQ, which are far quicker than `Rational`s,
or on expressions. Python ints mix with both, but the two never mix with each other.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from operator import add
from typing import Any

import sympy
from sympy import (
    EXRAW,
    QQ,
    ZZ,
    Add,
    Basic,
    Eq,
    Expr,
    ImmutableMatrix,
    Max,
    Min,
    Mul,
    Or,
    Piecewise,
    Rational,
)
from sympy.logic.boolalg import Boolean
from sympy.polys.matrices import DomainMatrix

from mcoracle.spec.factoring import factor
from mcoracle.spec.limits import FEWER_SYMBOLS, MAX_NODES, Budget, require_at_most

type Scalar = Any  # An int, an element of QQ or an Expr: they have no common base class.
type Vector = Sequence[Scalar]
type Table = Sequence[Vector]
type Condition = bool | Boolean

_BITS_PER_NODE = 500
_NODES_TO_COMPARE = 100
_CASES_TO_UNFOLD = 3


def is_symbolic(values: Iterable[Scalar]) -> bool:
    """Return whether any of `values` is an expression."""
    return any(isinstance(value, Expr) for value in values)


def expression(value: Scalar) -> Expr:
    """Return `value` as a sympy object."""
    if isinstance(value, Expr):
        return value
    rational: Expr = Rational.from_coprime_ints(int(value.numerator), int(value.denominator))
    return rational


def expressions(values: Iterable[Scalar]) -> tuple[Expr, ...]:
    """Return each of `values` as a sympy object."""
    return tuple(map(expression, values))


def matrix(rows: Table) -> ImmutableMatrix:
    """Return `rows` as a sympy matrix."""
    require_at_most(nodes(rows), MAX_NODES, "parts in a symbolic result", FEWER_SYMBOLS)
    # Over QQ, sympy would reduce each entry again when it is stored, and whenever it is read.
    entries = [list(expressions(row)) for row in rows]
    sparse = DomainMatrix(entries, (len(rows), len(rows[0])), EXRAW, fmt="sparse")
    result: ImmutableMatrix = sparse.to_Matrix().as_immutable()
    return result


def column(values: Vector) -> ImmutableMatrix:
    """Return `values` as a sympy column vector."""
    return matrix([[value] for value in values])


def symmetric(size: int, entry: Callable[[int, int], Scalar], budget: Budget) -> Table:
    """Return the symmetric table with `entry(i, j)` at each j <= i."""
    lower = []
    for i in range(size):
        lower.append(row := [entry(i, j) for j in range(i + 1)])
        length = sum(map(bits, row)) // len(row)
        budget.foresee(len(row) * (size - i) // 2, bits=length)  # Later rows are seldom shorter.
        budget.spend(len(row), bits=length)
    return [row + [later[i] for later in lower[i + 1 :]] for i, row in enumerate(lower)]


def tidy(value: Scalar) -> Scalar:
    """Put an expression in lowest terms, so that it stays small and equal ones look alike."""
    return factor(value) if isinstance(value, Expr) else value


def minimum(a: Scalar, b: Scalar) -> Scalar:
    """Return the smaller of two scalars."""
    if isinstance(a, Expr) or isinstance(b, Expr):
        return Min(a, b, evaluate=is_brief([a, b]))
    return min(a, b)


def maximum(values: Vector) -> Scalar:
    """Return the largest of `values`."""
    return Max(*values, evaluate=is_brief(values)) if is_symbolic(values) else max(values)


def floor(value: Scalar) -> Scalar:
    """Return the largest integer that is at most `value`."""
    if isinstance(value, Expr):
        return sympy.floor(value)
    return int(value.numerator // value.denominator)


def equal(a: Scalar, b: Scalar) -> Condition:
    """Return the condition a = b, which for symbols may be undecided."""
    condition: Condition = Eq(a, b) if isinstance(a, Expr) or isinstance(b, Expr) else a == b
    return condition


def where(condition: Condition, then: Scalar, otherwise: Scalar) -> Scalar:
    """Return `then` if `condition` holds and `otherwise` if not: a Piecewise if undecided."""
    if isinstance(condition, bool):
        return then if condition else otherwise
    return Piecewise((then, condition), (otherwise, True))


def quotient(numerator: Scalar, denominator: Scalar, otherwise: Scalar = 0) -> Scalar:
    """Return numerator / denominator, or `otherwise` where the denominator is zero."""
    if not denominator:
        return otherwise
    if isinstance(numerator, Expr) or isinstance(denominator, Expr):
        return where(equal(denominator, 0), otherwise, numerator / denominator)
    return QQ.one * numerator / denominator  # An int over an int would be a float.


def is_positive(value: Scalar) -> bool:
    """Return whether value > 0, or raise ValueError if its symbols leave that open."""
    if not isinstance(value, Expr):
        return bool(value > 0)
    answer = tidy(value).is_positive
    if answer is None:
        raise ValueError(
            f"the answer depends on whether {tidy(value)} is positive: give numbers, or write "
            "the input in symbols whose assumptions settle it, such as Symbol('a', positive=True)"
        )
    return bool(answer)


def has_mass(value: Scalar) -> bool:
    """Return whether a sum of products of written masses is positive, as none is negative.

    A quotient of polynomials in positive symbols, such as 1 − a, is zero only at the edge of their
    range, and counts as positive: the caller must see to that edge.
    """
    if isinstance(value, Expr) and (symbols := (value := tidy(value)).free_symbols):
        plain = all(s.is_positive for s in symbols) and not value.has(Piecewise, Min, Max)
        if plain and value.is_rational_function():
            return True
    return is_positive(value)


def vanishes_with(value: Expr, other: Expr) -> bool:
    """Return whether value/other keeps a finite limit wherever `other` is zero."""
    if not (other.is_rational_function() and value.is_rational_function()):
        return False
    return not zeros(value / other, -1) & zeros(other)


def zeros(value: Scalar, sign: int = 1) -> set[Expr]:
    """Return the factors that can make a formula zero, or with sign −1 infinite."""
    if not isinstance(value, Expr):
        return set()
    powers = (part.as_base_exp() for part in Mul.make_args(tidy(value)) if part.free_symbols)
    bases = (b for b, power in powers if not (b.is_nonzero or (sign * power).is_negative))
    return {-base if base.could_extract_minus_sign() else base for base in bases}


def unless_zero(edges: Iterable[Expr], value: Scalar) -> Expr:
    """Return a formula that is `value`, but NaN where one of `edges` is zero."""
    return expression(where(Or(*(Eq(edge, 0) for edge in edges)), sympy.nan, expression(value)))


def by_cases(value: Scalar) -> Scalar:
    """Return a formula with its few cases at the top, each in lowest terms."""
    pieces = value.atoms(Piecewise) if isinstance(value, Expr) else set()
    tests = sorted(
        {pair.args[1] for piece in pieces for pair in piece.args} - {sympy.true}, key=str
    )
    if not 0 < len(tests) <= _CASES_TO_UNFOLD or not all(isinstance(t, Eq) for t in tests):
        return value
    then, otherwise = (
        by_cases(tidy(value.xreplace({tests[0]: holds}))) for holds in (sympy.true, sympy.false)
    )
    symbol, place = tests[0].args
    if symbol.is_Symbol and place.is_number:
        then = tidy(then.xreplace({symbol: place}))
    return Piecewise((then, tests[0]), (otherwise, True))


def whole_part(value: Scalar) -> int:
    """Return floor(value) as an int, or raise ValueError if its symbols leave that open."""
    whole = floor(value)
    if isinstance(whole, Expr) and not whole.is_Integer:
        raise ValueError(
            f"the answer depends on {whole}: give numbers for its symbols, "
            "or ask for the mean or the covariance of the counts"
        )
    return int(whole)


def bits(value: Scalar) -> int:
    """Return the size of a scalar, which sets the cost of arithmetic on it."""
    if isinstance(value, Expr):
        return _BITS_PER_NODE * _nodes(value)
    return int(value.numerator.bit_length() + value.denominator.bit_length())


@lru_cache(maxsize=MAX_NODES)
def _nodes(value: Basic) -> int:
    return 1 + sum(map(_nodes, value.args))


def nodes(rows: Iterable[Vector]) -> int:
    """Return how many symbols, numbers and operations it takes to write out the formulas."""
    return sum(_nodes(v) for row in rows for v in row if isinstance(v, Basic) and v.args)


def is_brief(values: Sequence[Scalar | Condition]) -> bool:
    """Return whether sympy should try to compare these. On long ones it is slow, and seldom can."""
    return nodes([values]) <= _NODES_TO_COMPARE


def common_denominator(values: Vector, budget: Budget) -> Scalar:
    """Return the least common denominator of rationals, paying for one term of its length each."""
    common = ZZ.one
    for value in values:
        if common % value.denominator:
            common = ZZ.lcm(common, ZZ(value.denominator))
            budget.foresee(len(values), bits=common.bit_length())
    budget.spend(len(values), bits=common.bit_length())
    return common


def total(values: Vector) -> Scalar:
    """Return the sum. Adding halves keeps most terms short where denominators differ."""
    if is_symbolic(values):
        return Add(*expressions(values))
    while len(values) > 1:
        values = [*map(add, values[::2], values[1::2]), *values[len(values) // 2 * 2 :]]
    return sum(values)

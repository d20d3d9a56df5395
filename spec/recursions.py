"""Recursions over the times of a model, on integers above one common denominator.

Reducing a fraction costs far more than multiplying it, so only the answers are reduced.
"""

from collections.abc import Iterable, Sequence
from functools import reduce
from itertools import accumulate
from operator import mul
from typing import NamedTuple

from sympy import QQ, ZZ, Add, Expr, ring

from mcoracle.spec.limits import MAX_RECURSION_STEPS, Budget
from mcoracle.spec.moves import Move
from mcoracle.spec.scalars import (
    Scalar,
    Table,
    Vector,
    bits,
    common_denominator,
    expression,
    is_symbolic,
    nodes,
    tidy,
)

_BIT_PAIRS_PER_STEP = 6_000_000  # In a product of two integers.
_STEPS_TO_KEEP = 30  # Per thousand bits. This bounds memory as the other costs bound time.
_STEPS_PER_NODE = 40


class Scaled(NamedTuple):
    """A table of numerators above one denominator."""

    rows: Table
    denominator: Scalar

    def _over(self, numerator: Scalar) -> Scalar:
        if is_symbolic([numerator, self.denominator]):
            return tidy(numerator / self.denominator)
        return QQ(numerator, self.denominator)

    def entry(self, i: int) -> Scalar:
        """Return an entry of the first row, in lowest terms."""
        return self._over(self.rows[0][i])

    @property
    def values(self) -> Vector:
        """The first row, in lowest terms."""
        return list(map(self._over, self.rows[0]))

    @property
    def total(self) -> Scalar:
        """The sum of all entries, in lowest terms."""
        return self._over(sum(map(sum, self.rows)))

    @property
    def bits(self) -> int:
        """The length of the longest numerator."""
        return max(bits(value) for row in self.rows for value in row)


def _scaled(table: Table, budget: Budget) -> Scaled:
    entries = [value for row in table for value in row]
    if is_symbolic(entries):
        return Scaled(table, 1)
    common = common_denominator(entries, budget)
    return Scaled([[v.numerator * (common // v.denominator) for v in row] for row in table], common)


def _product(left: Table, right: Table, budget: Budget) -> list[list[Scalar]]:
    columns = _transposed(right)
    # How long a formula becomes cannot be foreseen, as a number's length can.
    budget.spend(_STEPS_PER_NODE * (nodes(left) * len(columns) + nodes(right) * len(left)))
    return [[tidy(sum(map(mul, row, column))) for column in columns] for row in left]


def _transposed(table: Table) -> Table:
    return list(zip(*table, strict=True))


def _budget(task: str) -> Budget:
    return Budget(task, "use fewer times, states or digits", MAX_RECURSION_STEPS)


def forward(tables: Iterable[Table]) -> list[Scaled]:
    """Return the row vectors 1, Q_0, Q_0 Q_1, … for the tables Q_t."""
    budget = _budget("the masses of the model")
    factors, length = [], 0
    for table in tables:
        factors.append(factor := _scaled(table, budget))
        length += factor.bits
        products = len(table) * (1 + length * factor.bits // _BIT_PAIRS_PER_STEP)
        budget.spend(len(table[0]) * (products + _STEPS_TO_KEEP * length // 1_000))
    return list(
        accumulate(
            factors,
            lambda a, q: Scaled(_product(a.rows, q.rows, budget), a.denominator * q.denominator),
            initial=Scaled([[1]], 1),
        )
    )


def backward(tables: Sequence[Table]) -> list[Scaled]:
    """Return the vectors Q_t … Q_T 1 for each t, and lastly 1."""
    return forward([[[1] * len(tables[-1][0])], *map(_transposed, reversed(tables))])[:0:-1]


def multinomial_second_moment(moves: Sequence[Move], n: int | Expr) -> Scalar:
    """Return E Ẑ² under multinomial resampling at every time: a polynomial in 1/n."""
    if not isinstance(n, Expr) or is_symbolic(moves[0].potential):
        return _pair_masses(moves, 1, n, degree=0).total
    polynomials, epsilon = ring("epsilon", ZZ)
    pairs, denominator = _pair_masses(moves, epsilon, 1, degree=1)
    terms = polynomials(sum(map(sum, pairs))).terms()
    return Add(*(expression(QQ(c, denominator)) / n**k for (k,), c in terms))


def _pair_masses(moves: Sequence[Move], same: Scalar, n: Scalar, degree: int) -> Scaled:
    """Return v_T, where two particles coincide with chance ε = same/n, a polynomial of `degree`.

    v_t = (1 − ε) Q' v_(t−1) Q + ε diag(1' v_(t−1) (Q²/R)), with squares and quotients by entry.
    """
    budget = _budget("the variance")
    factors, length = [], 0
    for t, move in enumerate(moves):
        q = _scaled(move.proposed_mass, budget)
        # Q²/R = Q W, here scaled as Q' v Q will be, so that only R adds to the denominator.
        rows = zip(q.rows, move.weight, strict=True)
        squares = _scaled([[a * q.denominator for a in map(mul, *r)] for r in rows], budget)
        contents, short = _without_contents(q)
        factors.append((contents, short, squares))
        length += squares.bits + bits(n)
        before, after = len(q.rows), len(move.potential)
        factor_bits = short.bits * (before + after) + 3 * squares.bits
        products = before + after + length * factor_bits // _BIT_PAIRS_PER_STEP
        budget.spend(before * after * (1 + degree * t) * products)
    v, denominator = [[1]], 1
    for contents, q, squares in factors:
        (together,) = _product([list(map(sum, v))], squares.rows, budget)
        scale = (n - same) * squares.denominator
        v = [
            [mass * (scale * a * b) for mass, b in zip(row, contents, strict=True)]
            for row, a in zip(v, contents, strict=True)
        ]
        v = _product(_transposed(q.rows), _product(v, q.rows, budget), budget)
        for y, mass in enumerate(together):
            v[y][y] += same * mass
        denominator *= n * q.denominator**2 * squares.denominator
    return Scaled(v, denominator)


def _without_contents(table: Scaled) -> tuple[Vector, Scaled]:
    """Return each row's greatest common divisor, and the table with the rows divided by them.

    Most of a numerator is the other rows' denominators, which need not enter every product.
    """
    if any(map(is_symbolic, table.rows)):
        return [1] * len(table.rows), table
    contents = [reduce(ZZ.gcd, map(ZZ, row)) or 1 for row in table.rows]
    rows = [[value // c for value in row] for row, c in zip(table.rows, contents, strict=True)]
    return contents, Scaled(rows, table.denominator)

"""Couplings of two laws on one finite space: the exact joint law of (X, Y), X ~ p and Y ~ q.

Weights need not be normalised, and may be zero.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, Protocol, Self

from sympy import Expr, ImmutableMatrix

from mcoracle.spec import joint_laws
from mcoracle.spec.acceptance import acceptance
from mcoracle.spec.inputs import Weights, distribution, positive_integer
from mcoracle.spec.limits import MAX_MATRIX_STATES, Budget, require_at_most
from mcoracle.spec.results import Result, substituted
from mcoracle.spec.scalars import (
    Table,
    Vector,
    bits,
    column,
    expression,
    expressions,
    is_symbolic,
    matrix,
    quotient,
    total,
)


@dataclass(frozen=True)
class Coupling(Result):
    """One coupling of p and q. Each result is computed when first read."""

    _SHOWN = ("method", "p", "q", "meeting_probability", "joint")

    method: str
    _p: Vector = field(repr=False)
    _q: Vector = field(repr=False)
    _joint_law: Callable[[Vector, Vector], Table] = field(repr=False)
    _diagonal: Callable[[Vector, Vector], Vector] = field(repr=False)

    @cached_property
    def p(self) -> ImmutableMatrix:
        """The law of X, as a column."""
        return column(self._p)

    @cached_property
    def q(self) -> ImmutableMatrix:
        """The law of Y, as a column."""
        return column(self._q)

    @cached_property
    def _table(self) -> Table:
        require_at_most(
            len(self._p),
            MAX_MATRIX_STATES,
            "states for a joint law",
            "use fewer states, or the meeting probability alone",
        )
        Budget("a joint law").spend(len(self._p) ** 2, bits=max(map(bits, [*self._p, *self._q])))
        return self._joint_law(self._p, self._q)

    @cached_property
    def joint(self) -> ImmutableMatrix:
        """P(X = x, Y = y) in row x and column y."""
        return matrix(self._table)

    @cached_property
    def kernel(self) -> ImmutableMatrix:
        """P(X = x | Y = y) in row y and column x. Where q_y is zero, the row is p."""
        rows = list(zip(self._table, self._p, strict=True))
        return matrix([[quotient(row[y], b, a) for row, a in rows] for y, b in enumerate(self._q)])

    @cached_property
    def meeting_probability(self) -> Expr:
        """P(X = Y)."""
        return expression(total(self._diagonal(self._p, self._q)))

    def _at(self, values: Mapping[str, Expr]) -> Self:
        p, q = _marginals(*substituted([self._p, self._q], values))
        return replace(self, _p=p, _q=q)


def _marginals(p: Weights, q: Weights) -> tuple[Vector, Vector]:
    first, second = distribution(p, "p"), distribution(q, "q")
    if len(first) != len(second):
        raise ValueError(f"p and q must have the same length, not {len(first)} and {len(second)}")
    if is_symbolic([*first, *second]):
        return expressions(first), expressions(second)
    return tuple(first), tuple(second)


def overlap(p: Weights, q: Weights) -> Expr:
    """Return the largest P(X = Y) over all couplings: the sum of min(p_i, q_i).

    >>> overlap([1, 1], [1, 3])
    3/4
    """
    return maximal(p, q).meeting_probability


def douc(p: Weights, q: Weights, candidates: int = 1) -> Coupling:
    """Draw Y from q and X' from p; X is Y with chance min(1, p(Y) q(X') / (p(X') q(Y))), else X'.

    With K candidates, pool K draws from each law. Y is the first from q, and X is coupled to it
    maximally, given the pool but not where its points came from.

    >>> [douc([3, 2, 1], [1, 2, 3], candidates=k).meeting_probability for k in (1, 2)]
    [5/9, 97/162]
    """
    candidates = positive_integer(candidates, "candidates")
    if candidates == 1:
        return Coupling("douc", *_marginals(p, q), joint_laws.douc, joint_laws.douc_diagonal)
    return Coupling(
        "douc",
        *_marginals(p, q),
        partial(joint_laws.pooled, candidates=candidates),
        partial(joint_laws.pooled_diagonal, candidates=candidates),
    )


def barker(p: Weights, q: Weights) -> Coupling:
    """Douc's coupling with the chance s/(1 + s) in place of min(1, s).

    >>> barker([3, 2, 1], [1, 2, 3]).meeting_probability
    89/180
    """
    return _accepting("barker", p, q, joint_laws.barkers_rule)


def by_rule(p: Weights, q: Weights, g: Callable[[Any], Any] | Expr) -> Coupling:
    """Douc's coupling with the chance g(s) in place of min(1, s).

    `g` is a function or a sympy formula in one symbol. It is given exact ratios s > 0, as a ratio
    of 0 is never accepted. It must have 0 <= g(s) <= 1 and g(s) = s g(1/s), which is checked at
    each ratio that is a number, and at a sample of ratios for one with symbols.

    >>> by_rule([3, 2, 1], [1, 2, 3], lambda s: (s + s**2) / (1 + s + s**2)).meeting_probability
    881/1638
    """
    return _accepting("rule", p, q, acceptance(g))


def _accepting(method: str, p: Weights, q: Weights, rule: joint_laws.Acceptance) -> Coupling:
    law, diagonal = (partial(f, rule=rule) for f in (joint_laws.by_rule, joint_laws.rule_diagonal))
    return Coupling(method, *_marginals(p, q), law, diagonal)


def maximal(p: Weights, q: Weights) -> Coupling:
    """Meet at x with probability min(p_x, q_x); otherwise draw independently from what is left."""
    return Coupling("maximal", *_marginals(p, q), joint_laws.maximal, joint_laws.maximal_diagonal)


def gumbel(p: Weights, q: Weights) -> Coupling:
    """Add one vector of Gumbel noise to log p and to log q, and take both argmaxes.

    >>> gumbel([3, 2, 1], [1, 2, 3]).meeting_probability
    7/12
    """
    return Coupling("gumbel", *_marginals(p, q), joint_laws.gumbel, joint_laws.gumbel_diagonal)


def independent(p: Weights, q: Weights) -> Coupling:
    """Draw X and Y independently."""
    return Coupling(
        "independent", *_marginals(p, q), joint_laws.independent, joint_laws.independent_diagonal
    )


class Method(Protocol):
    """The signature that all couplings share."""

    def __call__(self, p: Weights, q: Weights) -> Coupling: ...


METHODS: dict[str, Method] = {
    method.__name__: method for method in (douc, barker, maximal, gumbel, independent)
}

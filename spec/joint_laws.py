"""The joint law of each coupling, and its diagonal alone where that is cheaper.

Every function takes two probability vectors of one length. Rows belong to p and columns to q.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate, combinations, pairwise, permutations
from operator import mul

from sympy import And, Piecewise

from mcoracle.spec.counts import CountLaw, add_draws, count_multisets
from mcoracle.spec.limits import MAX_ORDERED_SYMBOLS, Budget, require_at_most
from mcoracle.spec.scalars import (
    Condition,
    Scalar,
    Table,
    Vector,
    bits,
    equal,
    expressions,
    is_brief,
    is_positive,
    is_symbolic,
    minimum,
    quotient,
    symmetric,
    total,
    where,
)

# From p_x q_y and p_y q_x, the chance of drawing x and y and accepting.
type Acceptance = Callable[[Scalar, Scalar], Scalar]


def independent(p: Vector, q: Vector) -> Table:
    """Return p ⊗ q."""
    return [[a * b for b in q] for a in p]


def independent_diagonal(p: Vector, q: Vector) -> Vector:
    """Return p_x q_x."""
    return [a * b for a, b in zip(p, q, strict=True)]


def maximal(p: Vector, q: Vector) -> Table:
    """Return min(p, q) on the diagonal, with what is left of p and q coupled independently."""
    shared = maximal_diagonal(p, q)
    scale = quotient(1, sum(p) - sum(shared))
    left_p = [(a - m) * scale for a, m in zip(p, shared, strict=True)]
    left_q = [b - m for b, m in zip(q, shared, strict=True)]
    return _with_diagonal(independent(left_p, left_q), shared)


def maximal_diagonal(p: Vector, q: Vector) -> Vector:
    """Return min(p_x, q_x)."""
    return [minimum(a, b) for a, b in zip(p, q, strict=True)]


def _with_diagonal(table: Table, diagonal: Vector) -> Table:
    return [[*row[:x], diagonal[x], *row[x + 1 :]] for x, row in enumerate(table)]


def _accepted(p: Vector, q: Vector, rule: Acceptance) -> Table:
    """Return the chance of drawing x from p and y from q, and then accepting y.

    It is symmetric in x and y, which is why accepting keeps the marginal p.
    """
    return symmetric(len(p), lambda x, y: rule(p[x] * q[y], p[y] * q[x]), Budget("a joint law"))


def _accept_or_keep(p: Vector, q: Vector, accepted: Table) -> Table:
    kept = [
        [a * b - m for b, m in zip(q, row, strict=True)] for a, row in zip(p, accepted, strict=True)
    ]
    return _with_diagonal(kept, [kept[x][x] + total(row) for x, row in enumerate(accepted)])


def douc(p: Vector, q: Vector) -> Table:
    """Return the joint law under Metropolis's rule, min(1, s)."""
    return _accept_or_keep(p, q, _accepted(p, q, minimum))


def _by_rule(p: Vector, q: Vector, rule: Acceptance) -> tuple[Vector, Vector, Table]:
    """Return p, q and the chances of accepting, as scalars of one kind."""
    # Each pair of states adds a denominator of its own to the meeting probability.
    Budget("Barker's coupling, or another rule's").spend(1, bits=len(p) ** 2 * _length(p, q) // 2)
    table = _accepted(p, q, rule)
    if any(map(is_symbolic, table)):  # A rule may be irrational at a rational ratio.
        return expressions(p), expressions(q), list(map(expressions, table))
    return p, q, table


def by_rule(p: Vector, q: Vector, rule: Acceptance) -> Table:
    """Return the joint law under any rule."""
    return _accept_or_keep(*_by_rule(p, q, rule))


def rule_diagonal(p: Vector, q: Vector, rule: Acceptance) -> Vector:
    """Return the diagonal of `by_rule`. States with the same two masses are worked out once."""
    kinds = Counter(zip(p, q, strict=True))
    first, second, accepted = _by_rule([a for a, _ in kinds], [b for _, b in kinds], rule)
    meets = {
        kind: first[x] * second[x] - row[x] + total(list(map(mul, row, kinds.values())))
        for x, (kind, row) in enumerate(zip(kinds, accepted, strict=True))
    }
    return [meets[kind] for kind in zip(p, q, strict=True)]


def barkers_rule(a: Scalar, b: Scalar) -> Scalar:
    """Return a s/(1 + s), for s = b/a."""
    return a / 2 if a == b else quotient(a * b, a + b)


def _length(p: Vector, q: Vector) -> int:
    return max(map(bits, [*p, *q]))


def _live(p: Vector, q: Vector) -> list[int]:
    return [x for x in range(len(p)) if p[x] or q[x]]


def _by_ratio(p: Vector, q: Vector) -> list[int]:
    """Return the states that have mass, by increasing p/q."""
    return sorted(_live(p, q), key=lambda x: p[x] / (p[x] + q[x]))


def douc_diagonal(p: Vector, q: Vector) -> Vector:
    """Return D_x = Σ_y min(p_x q_y, p_y q_x). Sorting by p/q settles every minimum at once."""
    if is_symbolic(p):
        return [total(row) for row in _accepted(p, q, minimum)]
    diagonal = [0] * len(p)
    p_before, q_from_here = 0, 1
    for x in _by_ratio(p, q):
        diagonal[x] = q[x] * p_before + p[x] * q_from_here
        p_before, q_from_here = p_before + p[x], q_from_here - q[x]
    return diagonal


def _spans(p: Vector, q: Vector) -> Vector:
    """Return h_x = Σ_y max(p_x q_y, p_y q_x) = p_x + q_x − D_x."""
    return [a + b - d for a, b, d in zip(p, q, douc_diagonal(p, q), strict=True)]


def gumbel_diagonal(p: Vector, q: Vector) -> Vector:
    """Return p_x q_x / h_x."""
    Budget("the Gumbel coupling").spend(1, bits=len(p) * _length(p, q))  # For the sum.
    # h_x is zero only where p_x + q_x is, and sympy can tell the sign of that far more often.
    return [
        where(equal(a + b, 0), 0, a * b / h) if a and b else 0
        for a, b, h in zip(p, q, _spans(p, q), strict=True)
    ]


def gumbel(p: Vector, q: Vector) -> Table:
    """Return the joint law of argmin E/p and argmin E/q, for shared exponentials E."""
    apart = _gumbel_by_cases(p, q) if is_symbolic(p) else _gumbel_apart(p, q, _by_ratio(p, q))
    return _with_diagonal(apart, gumbel_diagonal(p, q))


def _gumbel_apart(p: Vector, q: Vector, order: Sequence[int]) -> Table:
    """Return p_x q_y ∫ dλ / (Σ_k max(p_k, λ q_k))², from λ = p_y/q_y up to p_x/q_x.

    Between neighbours in `order` the sum is linear in λ, so each piece is a single quotient.
    """
    h = _spans(p, q)
    pieces = ((p[b] * q[a] - p[a] * q[b]) / (h[a] * h[b]) for a, b in pairwise(order))
    integral, budget = {}, Budget("the joint law of the Gumbel coupling")
    for x, value in zip(order, accumulate(pieces, initial=0), strict=True):
        budget.foresee(len(order) ** 2 // 4, bits=bits(value))
        integral[x] = value
    table = [[0] * len(p) for _ in p]
    for y, x in combinations(order, 2):
        table[x][y] = p[x] * q[y] * (integral[x] - integral[y])
    return table


def _gumbel_by_cases(p: Vector, q: Vector) -> Table:
    live = _live(p, q)
    require_at_most(
        len(live),
        MAX_ORDERED_SYMBOLS,
        "states for the symbolic joint law of the Gumbel coupling",
        "give numbers, or use the meeting probability",
    )
    for x in live:
        is_positive(p[x] + q[x])  # A state that may have no mass has no place in the order.
    cases: list[tuple[Table, Condition]] = [
        (_gumbel_apart(p, q, order), And(*(p[a] * q[b] <= p[b] * q[a] for a, b in pairwise(order))))
        for order in permutations(live)
    ]
    cases[-1] = cases[-1][0], True
    states, brief = range(len(p)), is_brief([holds for _, holds in cases])
    return [
        [Piecewise(*((t[x][y], holds) for t, holds in cases), evaluate=brief) for y in states]
        for x in states
    ]


def _pools(p: Vector, q: Vector, candidates: int) -> Iterator[tuple[Vector, Vector]]:
    """Yield, for each pool of K draws from p and K from q, P(pool, X = ·) and P(pool, Y = ·).

    X and Y are the first draws of each kind; the pool forgets where its points came from.
    """
    budget = Budget("a coupling with candidates", "use fewer candidates or fewer states")
    pools = count_multisets(len(_live(p, q)), 2 * candidates, budget.limit.bit_length())
    # A pool adds a term, with a denominator of its own, to every entry of the joint law.
    budget.spend(pools * len(p) ** 2, bits=pools * candidates * _length(p, q) // 16)
    others: CountLaw = {(0,) * len(p): 1}
    for _ in range(candidates - 1):
        others = add_draws(add_draws(others, p, 1, budget), q, 1, budget)
    all_but_x, all_but_y = add_draws(others, q, 1, budget), add_draws(others, p, 1, budget)
    for pool in add_draws(all_but_x, p, 1, budget):
        rests = [(*pool[:x], count - 1, *pool[x + 1 :]) for x, count in enumerate(pool)]
        yield (
            [a * all_but_x.get(rest, 0) for a, rest in zip(p, rests, strict=True)],
            [b * all_but_y.get(rest, 0) for b, rest in zip(q, rests, strict=True)],
        )


def _total(vectors: Iterable[Vector]) -> Vector:
    return [total(terms) for terms in zip(*vectors, strict=True)]


def pooled(p: Vector, q: Vector, candidates: int) -> Table:
    """Return the joint law with K candidates: given the pool, X and Y are coupled maximally."""
    tables = [maximal(*pool) for pool in _pools(p, q, candidates)]
    return [_total(rows) for rows in zip(*tables, strict=True)]


def pooled_diagonal(p: Vector, q: Vector, candidates: int) -> Vector:
    """Return the diagonal of `pooled`."""
    return _total(maximal_diagonal(*pool) for pool in _pools(p, q, candidates))

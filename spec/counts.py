"""Laws of count vectors, built from independent draws."""

from collections import defaultdict
from collections.abc import Iterator
from math import comb
from operator import add

from mcoracle.spec.limits import Budget
from mcoracle.spec.scalars import Scalar, Vector, bits

type Counts = tuple[int, ...]
type CountLaw = dict[Counts, Scalar]


def count_multisets(kinds: int, size: int, cap: int) -> int:
    """Return the number of multisets of `size` items of `kinds` kinds, or 2**cap if it is more."""
    # The binomial coefficient is at least 2**smaller, and takes minutes when that is millions.
    smaller = min(kinds - 1, size)
    return comb(kinds - 1 + size, smaller) if smaller < cap else 1 << cap


def add_draws(law: CountLaw, chances: Vector, draws: int, budget: Budget) -> CountLaw:
    """Return the law of the counts after `draws` more independent draws from `chances`.

    >>> from sympy import S
    >>> sorted(add_draws({(1, 0): 1}, [S.Half, S.Half], 2, Budget("a law")).items())
    [((1, 2), 1/4), ((2, 1), 1/2), ((3, 0), 1/4)]
    """
    outcomes = count_multisets(sum(map(bool, chances)), draws, budget.limit.bit_length())
    size = draws * max(map(bits, chances)) if outcomes > 1 else 0
    size += bits(next(iter(law.values())))
    budget.spend(len(law) * outcomes, entries=len(chances), bits=size)
    increments = list(multinomial_law(chances, draws))
    result: CountLaw = defaultdict(int)
    for counts, mass in law.items():
        for increment, chance in increments:
            result[tuple(map(add, counts, increment))] += mass * chance
    return dict(result)


def multinomial_law(chances: Vector, draws: int) -> Iterator[tuple[Counts, Scalar]]:
    """Yield each count vector c with its probability, draws! Π chances[i]**c[i] / c[i]!."""
    support = [i for i, chance in enumerate(chances) if chance]
    if len(support) == 1:
        yield tuple(draws if chance else 0 for chance in chances), 1
        return
    pending: list[tuple[Counts, int, Scalar]] = [((0,) * len(chances), draws, 1)]
    for i in support:
        unfinished = []
        for counts, left, mass in pending:
            for count in (left,) if i == support[-1] else range(left + 1):
                longer = (*counts[:i], count, *counts[i + 1 :]) if count else counts
                weight = mass * comb(left, count) * chances[i] ** count if count else mass
                if count == left:
                    yield longer, weight
                else:
                    unfinished.append((longer, left - count, weight))
        pending = unfinished

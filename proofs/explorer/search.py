"""Guess at counterexamples. Nothing here is trusted: each guess is judged by the spec."""

from collections.abc import Iterator
from itertools import combinations_with_replacement, pairwise, product
from math import gcd

from mcoracle.proofs.core.solver import Problem
from mcoracle.proofs.core.terms import equal, rewrite, written_out
from mcoracle.proofs.explorer.witnesses import Guess, Judge
from mcoracle.proofs.tactics import value_in
from mcoracle.proofs.theorems.pair import PAIR, n, p, q
lazy from mcoracle.proofs.explorer.descent import descend

# Numbers of states, each with the largest denominator tried on it.
_GRIDS = ((2, 4), (3, 4), (1, 1))
# Numbers of states, and whether q misses the first and p the last. On three such states, (O, C)
# already fills its whole region.
_FAMILIES = ((2, False), (3, True), (3, False), (4, True))


def small_pairs(judge: Judge) -> Iterator[Guess]:
    """Yield the pairs with few states and small denominators, the simplest first."""
    pairs = [pair for states, largest in _GRIDS for pair in _grid(states, largest)]
    for split in (False, True):
        for first, second in pairs:
            choices = judge.copies(len(first))
            yield from (Guess(first, second, k) for k in choices if (k > 1) == split)


def _grid(states: int, largest: int) -> Iterator[tuple[tuple[int, ...], tuple[int, ...]]]:
    for mass in range(1, largest + 1):
        cells = list(product(range(mass, -1, -1), range(mass + 1)))
        for chosen in combinations_with_replacement(cells, states):
            first, second = zip(*chosen, strict=True)
            if sum(first) == sum(second) == mass and gcd(*first, *second) == 1:
                yield first, second


def candidates(judge: Judge, attempt: int, seconds: float) -> Iterator[Guess]:
    """Yield what z3 finds in some families, however near their edges, and what descent finds."""
    for states, ends_missed in _FAMILIES[: 2 + attempt]:
        for copies in judge.copies(states):
            yield from _solved(judge, states, ends_missed, copies, seconds)
    yield from descend(judge, attempt)


def _solved(
    judge: Judge, states: int, ends_missed: bool, copies: int, seconds: float
) -> Iterator[Guess]:
    defined = judge.quantities.definitions
    if not defined.keys() >= set(judge.names):
        return
    values = {name: written_out(defined[name](), n, states) for name in judge.names}
    values = judge.quantities.after_copying(values, copies, lambda term: term)
    constraints = [written_out(hypothesis, n, states) for hypothesis in PAIR.hypotheses]
    constraints += [p(b) * q(a) <= p(a) * q(b) for a, b in pairwise(range(states))]
    if ends_missed:
        constraints += [equal(q(0), 0), equal(p(states - 1), 0)]
    formula = rewrite(judge.formula, lambda part, _: values.get(part.name))
    problem = Problem(~formula, *constraints)
    if problem.solve(seconds) == "sat":
        first, second = ([value_in(problem, law(x)) for x in range(states)] for law in (p, q))
        yield Guess(first, second, copies)

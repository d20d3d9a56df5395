"""Guess at counterexamples. Nothing here is trusted: each guess is judged by the spec."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import combinations_with_replacement, pairwise, product
from math import gcd
from typing import Any

import z3

from mcoracle.proofs.core.solver import Problem
from mcoracle.proofs.core.terms import equal, rewrite, written_out
from mcoracle.proofs.explorer.witnesses import Guess, Judge, after_copying
from mcoracle.proofs.theorems.pair import PAIR, QUANTITIES, n, p, q
lazy from mcoracle.proofs.explorer.descent import descend

# Numbers of states, each with the largest denominator tried on it.
_GRIDS = ((2, 4), (3, 4), (1, 1))
# Numbers of states, and whether q misses the first and p the last. On three such states, (O, C)
# already fills its whole region.
_FAMILIES = ((2, False), (3, True), (3, False), (4, True))
_DIGITS = 500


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
    values = {name: written_out(QUANTITIES[name](), n, states) for name in judge.names}
    values = after_copying(values, copies)
    constraints = [written_out(hypothesis, n, states) for hypothesis in PAIR.hypotheses]
    constraints += [p(b) * q(a) <= p(a) * q(b) for a, b in pairwise(range(states))]
    if ends_missed:
        constraints += [equal(q(0), 0), equal(p(states - 1), 0)]
    formula = rewrite(judge.formula, lambda part, _: values.get(part.name))
    problem = Problem(~formula, *constraints)
    if problem.solve(seconds) == "sat":
        model = problem.solver.model()
        first, second = (
            [_rational(model.eval(problem.translate(law(x)), True)) for x in range(states)]
            for law in (p, q)
        )
        yield Guess(first, second, copies)


def _rational(value: Any) -> Fraction:
    exact = value.approx(_DIGITS) if z3.is_algebraic_value(value) else value
    return Fraction(exact.as_fraction())

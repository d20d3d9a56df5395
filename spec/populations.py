"""The two random steps of a particle filter, on whole populations and with every outcome listed.

A population is a tuple of runs, (particle, copies). A particle is any tuple that can be sorted.
Order is kept only where a later step depends on it: forgetting it merges many populations.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from mcoracle.spec.counts import count_multisets, multinomial_law
from mcoracle.spec.limits import Budget
from mcoracle.spec.offspring_laws import Tally
from mcoracle.spec.resampling import Rule
from mcoracle.spec.scalars import Scalar, Vector, bits

type Particle = tuple[Any, ...]
type Population = tuple[tuple[Particle, int], ...]
type Children = Callable[[Particle], Sequence[tuple[Particle, Scalar]]]

_STEPS_PER_POPULATION = 5


def joined(runs: Iterable[tuple[Particle, int]], ordered: bool) -> Population:
    """Return the one way to write a population: with equal neighbours joined, sorted if allowed."""
    result: list[tuple[Particle, int]] = []
    for particle, copies in runs if ordered else sorted(runs):
        if result and result[-1][0] == particle:
            result[-1] = particle, result[-1][1] + copies
        elif copies:
            result.append((particle, copies))
    return tuple(result)


def resampled(
    population: Population, weights: Vector, rule: Rule, ordered: bool, budget: Budget
) -> dict[Population, Scalar]:
    """Return the law of the offspring, where each particle of run i has the weight `weights[i]`."""
    n = sum(copies for _, copies in population)
    scale = n / sum(w * copies for w, (_, copies) in zip(weights, population, strict=True))
    kinds: list[Particle] = []
    groups: list[int] = []
    expected: list[Scalar] = []
    for weight, (particle, copies) in zip(weights, population, strict=True):
        if particle not in kinds[-1:]:
            kinds.append(particle)
        groups += [len(kinds) - 1] * copies
        expected += [weight * scale] * copies
    offspring = rule.law(expected, n, Tally(groups, budget))
    budget.spend(_STEPS_PER_POPULATION * len(offspring))
    law: dict[Population, Scalar] = defaultdict(int)
    for counts, chance in offspring.items():
        law[joined(zip(kinds, counts, strict=True), ordered)] += chance
    return law


def pay_for_move(
    parents: Population, children: Children, ordered: bool, budget: Budget, length: int
) -> None:
    """Pay for `moved`, and for multiplying each of its outcomes by a number of `length` bits."""
    cap, outcomes = budget.limit.bit_length(), 1
    for parent, copies in parents:
        if (kinds := len(children(parent))) > 1:
            outcomes *= (
                kinds ** min(copies, cap) if ordered else count_multisets(kinds, copies, cap)
            )
            length += copies * max(bits(chance) for _, chance in children(parent))
    budget.spend(_STEPS_PER_POPULATION * outcomes, bits=length // _STEPS_PER_POPULATION)


def moved(parents: Population, children: Children, ordered: bool) -> dict[Population, Scalar]:
    """Return the law of the population once each particle has become one of its `children`."""
    outcomes: list[tuple[Population, Scalar]] = [((), 1)]
    for parent, copies in parents:
        kinds, chances = zip(*children(parent), strict=True)
        repeats, draws = (copies, 1) if ordered and len(kinds) > 1 else (1, copies)
        broods = [
            (tuple(run for run in zip(kinds, counts, strict=True) if run[1]), chance)
            for counts, chance in multinomial_law(chances, draws)
        ]
        for _ in range(repeats):
            outcomes = [(runs + brood, a * b) for runs, a in outcomes for brood, b in broods]
    law: dict[Population, Scalar] = defaultdict(int)
    for runs, chance in outcomes:
        law[joined(runs, ordered)] += chance
    return law

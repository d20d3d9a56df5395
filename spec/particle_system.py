"""Every run of a particle filter on a finite model, merged wherever runs have the same future.

A particle is (state, k), where k numbers its weight since the last resampling: small ints hash and
sort far faster than rationals. Ẑ is the product of the mean weights at each resampling and at T.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from operator import mul

from mcoracle.spec.limits import Budget
from mcoracle.spec.moves import Move
from mcoracle.spec.populations import (
    Children,
    Particle,
    Population,
    joined,
    moved,
    pay_for_move,
    resampled,
)
from mcoracle.spec.resampling import Rule
from mcoracle.spec.scalars import Scalar, Vector, bits, has_mass, is_positive, tidy

# The mass of each value of the product so far. For a moment, one value holds all of the mass.
type Products = list[tuple[Scalar, Scalar]]
type Runs = dict[Population, Products]
type Branch = tuple[dict[Population, Scalar], Products]

_STEPS_TO_HASH = 8


@dataclass
class ParticleSystem:
    """One enumeration. It tracks the whole law of Ẑ, or only E Ẑ**power if a power is given."""

    moves: Sequence[Move]
    n: int
    rule: Rule
    threshold: Scalar | None
    budget: Budget
    power: int | None = None
    _values: list[Scalar] = field(init=False)
    _numbers: dict[Scalar, int] = field(init=False)

    def __post_init__(self) -> None:
        one = self.moves[0].potential[0] ** 0  # Of the model's kind: an int over n is a float.
        self._values, self._numbers = [one], {one: 0}

    def weights(self, population: Population) -> Vector:
        """Return the weight of one particle in each run."""
        return [self._values[k] for (_, k), _ in population]

    def last_parents(self) -> Runs:
        """Return the populations that are about to make the last move, without extinct ones."""
        runs: Runs = {(((0, 0), self.n),): [(1, 1)]}
        for t, move in enumerate(self.moves[:-1]):
            runs = self._move(runs, move, ordered=not self.rule.exchangeable)
            ordered = not self.rule.exchangeable and t + 2 < len(self.moves)
            runs = self._merge(self._resample(runs, ordered))
        return runs

    def survivors(self) -> Iterator[tuple[Population, Vector, Products]]:
        """Yield each final population that has weight, the weight of each run, and Ẑ's masses."""
        for population, products in self._move(self.last_parents(), self.moves[-1], False).items():
            weights = self._run_weights(population)
            if has_mass(sum(weights)):
                self.budget.spend(_STEPS_TO_HASH * len(products), bits=bits(products[0][1]))
                yield population, weights, self._times(products, sum(weights) / self.n)

    def _run_weights(self, population: Population) -> Vector:
        return [self._values[k] * copies for (_, k), copies in population]

    def _children(self, move: Move) -> Children:
        @cache
        def children(parent: Particle) -> list[tuple[Particle, Scalar]]:
            x, k = parent
            return [
                ((y, self._number(tidy(self._values[k] * move.drawn_weight[x][y]))), chance)
                for y, chance in enumerate(move.proposal[x])
                if chance
            ]

        return children

    def _number(self, value: Scalar) -> int:
        k = self._numbers.setdefault(value, len(self._values))
        if k == len(self._values):
            self._values.append(value)
        return k

    def _move(self, runs: Runs, move: Move, ordered: bool) -> Runs:
        children = self._children(move)
        for parents, products in runs.items():
            pay_for_move(parents, children, ordered, self.budget, bits(products[0][1]))
        return self._merge((moved(p, children, ordered), products) for p, products in runs.items())

    def _resample(self, runs: Runs, ordered: bool) -> Iterator[Branch]:
        self.budget.spend(4 * self.n * len(runs))
        for population, products in runs.items():
            weights, run_weights = self.weights(population), self._run_weights(population)
            total = sum(run_weights)
            if not has_mass(total):
                continue
            squares = sum(map(mul, weights, run_weights))
            if self.threshold is None or is_positive(self.threshold * self.n * squares - total**2):
                reset = tuple(((x, 0), copies) for (x, _), copies in population)
                law = resampled(reset, weights, self.rule, ordered, self.budget)
                yield law, self._times(products, total / self.n)
            else:
                yield {joined(population, ordered): 1}, products

    def _times(self, products: Products, mean: Scalar) -> Products:
        if self.power is None:
            return [(tidy(z * mean), mass) for z, mass in products]
        return [(z, mass * mean**self.power) for z, mass in products]

    def _merge(self, branches: Iterable[Branch]) -> Runs:
        runs: dict[Population, dict[int, Scalar]] = defaultdict(lambda: defaultdict(int))
        for law, products in branches:
            self.budget.spend(
                (len(law) + _STEPS_TO_HASH) * len(products), bits=bits(products[0][1])
            )
            numbered = [(self._number(z), mass) for z, mass in products]
            for population, chance in law.items():
                masses = runs[population]
                for k, mass in numbered:
                    masses[k] += mass * chance
        return {
            population: [(self._values[k], tidy(mass)) for k, mass in masses.items()]
            for population, masses in runs.items()
        }

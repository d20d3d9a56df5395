"""Particle filters on a finite model: the exact law and moments of what they estimate.

Ẑ is the product over time of the mean weight, and 0 once every particle has weight 0. Offspring
are laid out by increasing ancestor index.
"""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from operator import mul
from typing import Self

from sympy import Expr, ImmutableMatrix

from mcoracle.reading.names import choose
from mcoracle.spec.conditional import next_path_law
from mcoracle.spec.feynman_kac import FeynmanKac, Path
from mcoracle.spec.inputs import number, particle_count, positive_integer
from mcoracle.spec.limits import MAX_KERNEL_PATHS, MAX_STEPS, Budget, require_at_most
from mcoracle.spec.particle_system import ParticleSystem
from mcoracle.spec.recursions import Scaled, forward, multinomial_second_moment
from mcoracle.spec.resampling import RULES
from mcoracle.spec.results import Law, Result, substituted
from mcoracle.spec.scalars import (
    Scalar,
    Vector,
    by_cases,
    column,
    expression,
    is_symbolic,
    matrix,
    tidy,
    total,
    unless_zero,
)


@dataclass(frozen=True)
class ParticleFilter(Result):
    """One filter on one model. Each result is computed when first read."""

    _SHOWN = ("scheme", "n", "mean", "variance")

    model: FeynmanKac
    n: int | Expr
    scheme: str
    ess_threshold: Expr | None
    max_steps: int = field(repr=False)

    @property
    def has_closed_form(self) -> bool:
        """Whether the variance comes from a recursion, at any n, and not from an enumeration."""
        return self.scheme == "multinomial" and self.ess_threshold is None

    @cached_property
    def _masses(self) -> Scaled:
        return forward(move.proposed_mass for move in self.model.moves)[-1]

    @cached_property
    def mean(self) -> Expr:
        """E Ẑ. It is Z, less the mass of the paths that the proposal misses."""
        return expression(by_cases(self._masses.total))

    @cached_property
    def masses(self) -> ImmutableMatrix:
        """E[Ẑ × the weighted share of each state at time T]."""
        return column(self._masses.values)

    @cached_property
    def _second_moment(self) -> Scalar:
        if self.has_closed_form:
            return multinomial_second_moment(self.model.moves, self.n)
        # The last move needs no enumeration: given their parents, the weights are independent.
        last = self.model.moves[-1]
        means = list(map(sum, last.proposed_mass))
        squares = [sum(map(mul, *r)) for r in zip(last.proposed_mass, last.weight, strict=True)]
        system, terms = self._system(power=2), []
        for parents, ((_, mass),) in system.last_parents().items():
            runs = list(zip(parents, system.weights(parents), strict=True))
            mean = sum(k * w * means[x] for ((x, _), k), w in runs)
            variance = sum(k * w**2 * (squares[x] - means[x] ** 2) for ((x, _), k), w in runs)
            terms.append(mass * (mean**2 + variance) / system.n**2)
        return tidy(total(terms))

    @cached_property
    def second_moment(self) -> Expr:
        """E Ẑ²."""
        return self._where_finite(by_cases(self._second_moment))

    @cached_property
    def variance(self) -> Expr:
        """Var Ẑ."""
        if is_symbolic(self.model.moves[0].potential):
            return self._where_finite(by_cases(tidy(self._second_moment - self._masses.total**2)))
        if isinstance(self._second_moment, Expr):
            return expression(self.second_moment - self.mean**2)
        return expression(self._second_moment - self._masses.total**2)

    @cached_property
    def law(self) -> Law:
        """The probability of each value of Ẑ; in increasing order, if they are numbers."""
        system = self._system(power=None)
        masses: dict[Scalar, Scalar] = defaultdict(int)
        for _, _, products in system.survivors():
            for z, mass in products:
                masses[z] += mass
        if extinct := tidy(1 - total(list(masses.values()))):
            masses[0] = extinct
        values = list(masses) if is_symbolic(masses) else sorted(masses)
        return Law({expression(z): expression(tidy(masses[z])) for z in values})

    @cached_property
    def _shares(self) -> Vector:
        """E[the weighted share of each state at time T, or 0 on extinction]."""
        system = self._system(power=0)
        terms: list[list[Scalar]] = [[] for _ in self.model.moves[-1].potential]
        for population, weights, ((_, mass),) in system.survivors():
            scale = mass / sum(weights)
            for ((state, _), _), weight in zip(population, weights, strict=True):
                terms[state].append(scale * weight)
        return [tidy(total(shares)) for shares in terms]

    @cached_property
    def extinction_probability(self) -> Expr:
        """P(Ẑ = 0)."""
        return unless_zero(self._edges(1), tidy(1 - total(self._shares)))

    @cached_property
    def target_mean(self) -> ImmutableMatrix:
        """The mean of the self-normalised estimate of the target at time T, given survival."""
        return self._estimate_less([0] * len(self._shares))

    @cached_property
    def bias(self) -> ImmutableMatrix:
        """`target_mean` less the target."""
        return self._estimate_less(self.model.target().flat())

    def _estimate_less(self, centre: Vector) -> ImmutableMatrix:
        survival, edges = total(self._shares), self._edges(1)
        if not survival:
            raise ValueError("the target has no estimate: the particles always die out")
        errors = (expression(s / survival) - c for s, c in zip(self._shares, centre, strict=True))
        return column([unless_zero(edges, tidy(error)) for error in errors])

    def _edges(self, sign: int) -> set[Expr]:
        """Return the formulas that an enumeration takes to be positive, so that weights are."""
        return {edge for move in self.model.moves for edge in move.edges(sign)}

    def _where_finite(self, moment: Scalar) -> Expr:
        return unless_zero(() if self.has_closed_form else self._edges(-1), moment)

    def _at(self, values: Mapping[str, Expr]) -> Self:
        n = particle_count(substituted(self.n, values))
        return replace(self, model=self.model.subs(values), n=n)

    def _system(self, power: int | None) -> ParticleSystem:
        if isinstance(self.n, Expr):
            raise ValueError(
                "n must be a number here: a symbol gives only the mean, and the variance under "
                "multinomial resampling at every time"
            )
        instead = "use fewer particles, or the variance under multinomial resampling at every time"
        budget = Budget("the runs of the filter", instead, self.max_steps)
        threshold = self.ess_threshold
        if threshold is not None and not is_symbolic(self.model.moves[0].potential):
            threshold = number(threshold, "ess_threshold")
        return ParticleSystem(
            self.model.moves, self.n, RULES[self.scheme], threshold, budget, power
        )


def particle_filter(
    model: FeynmanKac,
    n: int | Expr,
    scheme: str = "multinomial",
    ess_threshold: object = None,
    *,
    max_steps: int = MAX_STEPS,
) -> ParticleFilter:
    """Move n particles by the proposal, weight them by M G / R, and resample before the next move.

    With `ess_threshold`, resample only where the effective sample size, (Σ w)²/Σ w², is below
    that fraction of n, and otherwise carry the weights. An enumeration stops at `max_steps`.

    >>> from sympy import Symbol
    >>> model = FeynmanKac([1], [[[0.5, 0.5]]], [[1], [0.2, 0.8]])
    >>> particle_filter(model, 2).law
    {1/5: 1/4, 1/2: 1/2, 4/5: 1/4}
    >>> particle_filter(model, Symbol("N")).variance
    9/(100*N)
    """
    threshold = None
    if ess_threshold is not None:
        threshold = expression(number(ess_threshold, "ess_threshold"))
        if not (threshold.is_Rational and 0 <= threshold <= 1):
            raise ValueError(f"ess_threshold is a fraction of n, from 0 to 1, not {threshold}")
    return ParticleFilter(
        _model(model), particle_count(n), choose(scheme, RULES, "scheme"), threshold, max_steps
    )


@dataclass(frozen=True)
class ConditionalFilter(Result):
    """Conditional SMC as a Markov kernel on the paths of positive mass."""

    _SHOWN = ("scheme", "n", "target", "kernel")

    model: FeynmanKac
    n: int
    scheme: str

    @cached_property
    def paths(self) -> tuple[Path, ...]:
        """The paths, in the order of the rows and columns of `kernel`."""
        return tuple(self.model.path_masses)

    @cached_property
    def target(self) -> ImmutableMatrix:
        """The law of the paths, as a column."""
        return column([tidy(m / self.model.normalizer) for m in self.model.path_masses.values()])

    @cached_property
    def kernel(self) -> ImmutableMatrix:
        """P(new path | reference path), with one row for each reference."""
        instead = "use fewer particles, states or times"
        require_at_most(len(self.paths), MAX_KERNEL_PATHS, "paths for a kernel", instead)
        budget, rule = Budget("the conditional kernel", instead), RULES[self.scheme]
        laws = (next_path_law(self.model.moves, path, self.n, rule, budget) for path in self.paths)
        return matrix([[tidy(law[path]) for path in self.paths] for law in laws])

    def _at(self, values: Mapping[str, Expr]) -> ConditionalFilter:
        return conditional_filter(self.model.subs(values), self.n, self.scheme)


def conditional_filter(model: FeynmanKac, n: int, scheme: str = "multinomial") -> ConditionalFilter:
    """Run the filter with one of its n particles held to a given path, and draw a final path.

    >>> conditional_filter(FeynmanKac([1, 1], [], [[1, 3]]), 2).kernel
    Matrix([
    [5/8, 3/8],
    [1/8, 7/8]])
    """
    if not _model(model).normalizer:
        raise ValueError("there is no path to condition on: every path has mass zero")
    if missed := next((move for move in model.support.missed if move.lost_mass), None):
        raise ValueError(f"the proposal must reach every path of positive mass, but {missed}")
    return ConditionalFilter(model, positive_integer(n, "n"), choose(scheme, RULES, "scheme"))


def _model(model: object) -> FeynmanKac:
    if not isinstance(model, FeynmanKac):
        raise ValueError(f"model must be a spec.FeynmanKac, not a {type(model).__name__}")
    return model

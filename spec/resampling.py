"""Resampling schemes: the exact mean, covariance and law of the offspring counts.

A point u selects particle i iff w_1 + … + w_(i−1) <= u < w_1 + … + w_i. Weights need not be
normalised, and `n` is the number of offspring, by default one per weight.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Protocol

from sympy import Expr, ImmutableMatrix

from mcoracle.spec import offspring_covariances as covariances
from mcoracle.spec import offspring_laws as laws
from mcoracle.spec.counts import CountLaw
from mcoracle.spec.inputs import Weights, distribution, particle_count, positive_integer
from mcoracle.spec.limits import MAX_MATRIX_STATES, Budget, require_at_most
from mcoracle.spec.results import Law, Result, substituted
from mcoracle.spec.scalars import Scalar, Vector, column, expression, expressions, matrix, symmetric


@dataclass(frozen=True)
class Rule:
    """A scheme's formulas. It is `exchangeable` if the order of the weights does not matter."""

    covariance: Callable[[Vector, Scalar], covariances.Entry]
    law: Callable[[Vector, int, laws.Tally], CountLaw]
    exchangeable: bool


RULES = {
    "multinomial": Rule(covariances.multinomial, laws.multinomial, exchangeable=True),
    "residual": Rule(covariances.residual, laws.residual, exchangeable=True),
    "stratified": Rule(covariances.stratified, laws.stratified, exchangeable=False),
    "systematic": Rule(covariances.systematic, laws.systematic, exchangeable=False),
    "residual_stratified": Rule(
        covariances.residual_stratified, laws.residual_stratified, exchangeable=False
    ),
    "ssp": Rule(covariances.ssp, laws.ssp, exchangeable=False),
    "killing": Rule(covariances.killing, laws.killing, exchangeable=True),
}


@dataclass(frozen=True)
class Resampling(Result):
    """The offspring counts of one scheme on one input. Each result is computed when first read."""

    _SHOWN = ("scheme", "n", "weights", "mean", "variance", "covariance")

    scheme: str
    n: int | Expr
    _expected: Vector = field(repr=False)

    @cached_property
    def weights(self) -> ImmutableMatrix:
        """The normalised weights w, as a column."""
        return column([mean / self.n for mean in self._expected])

    @cached_property
    def mean(self) -> ImmutableMatrix:
        """The expected counts n·w, as a column."""
        return column(self._expected)

    @cached_property
    def _entry(self) -> covariances.Entry:
        return RULES[self.scheme].covariance(self._expected, self.n)

    @cached_property
    def covariance(self) -> ImmutableMatrix:
        """The covariance matrix of the counts."""
        require_at_most(
            len(self._expected),
            MAX_MATRIX_STATES,
            "weights for a covariance matrix",
            "use fewer weights, or the mean and the variance",
        )
        budget = Budget("a covariance matrix", "use the variance, or fewer weights or digits")
        return matrix(symmetric(len(self._expected), self._entry, budget))

    @cached_property
    def variance(self) -> ImmutableMatrix:
        """The variance of each count, as a column."""
        return column([self._entry(i, i) for i in range(len(self._expected))])

    @cached_property
    def law(self) -> Law:
        """The probability of each possible vector of counts."""
        budget = Budget(
            "the law of the counts", "use the mean and the covariance, or a smaller input"
        )
        tally = laws.Tally(range(len(self._expected)), budget)
        law = RULES[self.scheme].law(
            self._expected, positive_integer(self.n, "for a law, n"), tally
        )
        return Law({counts: expression(law[counts]) for counts in sorted(law, reverse=True)})

    def _at(self, values: Mapping[str, Expr]) -> Resampling:
        return SCHEMES[self.scheme](*substituted([self.weights.flat(), self.n], values))


def _resample(scheme: str, weights: Weights, n: int | Expr | None) -> Resampling:
    w = distribution(weights, "weights")
    n = len(w) if n is None else particle_count(n)
    if isinstance(n, Expr):
        require_at_most(len(w), MAX_MATRIX_STATES, "weights for a symbolic n", "give n a value")
        w = expressions(w)
    return Resampling(scheme, n, tuple(n * weight for weight in w))


def multinomial(weights: Weights, n: int | Expr | None = None) -> Resampling:
    """Draw each of the n ancestors independently from w.

    >>> multinomial([1, 3], 2).law
    {(2, 0): 1/16, (1, 1): 3/8, (0, 2): 9/16}
    """
    return _resample("multinomial", weights, n)


def residual(weights: Weights, n: int | Expr | None = None) -> Resampling:
    """Give particle i floor(n w_i) offspring, and draw the rest from the remainders.

    >>> list(residual([0.62, 0.28, 0.1], 5).variance)
    [9/100, 6/25, 1/4]
    """
    return _resample("residual", weights, n)


def stratified(weights: Weights, n: int | Expr | None = None) -> Resampling:
    """Select by the points (k + U_k)/n, with independent uniforms U_k.

    >>> stratified([1, 2, 1], 2).law
    {(1, 1, 0): 1/4, (1, 0, 1): 1/4, (0, 2, 0): 1/4, (0, 1, 1): 1/4}
    """
    return _resample("stratified", weights, n)


def systematic(weights: Weights, n: int | Expr | None = None) -> Resampling:
    """Select by the points (k + U)/n, with one uniform U.

    >>> systematic([1, 2, 1], 2).law
    {(1, 1, 0): 1/2, (0, 1, 1): 1/2}
    """
    return _resample("systematic", weights, n)


def residual_stratified(weights: Weights, n: int | Expr | None = None) -> Resampling:
    """Give particle i floor(n w_i) offspring, and draw the rest by stratifying the remainders."""
    return _resample("residual_stratified", weights, n)


def ssp(weights: Weights, n: int | Expr | None = None) -> Resampling:
    """From left to right, move mass between two fractional entries of n·w until one is whole."""
    return _resample("ssp", weights, n)


def killing(weights: Weights, n: int | Expr | None = None) -> Resampling:
    """Keep slot i with probability w_i / max w, and otherwise redraw it from w."""
    result = _resample("killing", weights, n)
    if result.n != (slots := len(result._expected)):
        raise ValueError(f"killing needs n to equal the number of weights, {slots}, not {n}")
    return result


class Scheme(Protocol):
    """The signature that all schemes share."""

    def __call__(self, weights: Weights, n: int | Expr | None = None) -> Resampling: ...


SCHEMES: dict[str, Scheme] = {
    scheme.__name__: scheme
    for scheme in (multinomial, residual, stratified, systematic, residual_stratified, ssp, killing)
}

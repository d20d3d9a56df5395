"""Resampling m weights into N offspring: which schemes vary less than multinomial.

A covariance matrix is below another iff the variance of Σ_i v(i) N_i is, for every function v.
"""

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from itertools import accumulate, pairwise
from random import Random
from typing import Any

from sympy import Matrix

from mcoracle import spec
from mcoracle.proofs.checking import Proof, Result, Setting, Tie
from mcoracle.proofs.core import rules
from mcoracle.proofs.core.evaluation import Values
from mcoracle.proofs.core.rules import Step
from mcoracle.proofs.core.terms import Term, all_of, apply, entry, equal, forall, size, total, when
from mcoracle.proofs.notation import Definition, indices, maximum, minimum
from mcoracle.proofs.tactics import summed
from mcoracle.proofs.theorems.samples import normalised, random_function, random_law

m, N = size("m"), size("N")
i, k = indices(m)[0], indices(N)[0]
w, v = entry("w", i), entry("v", i)

MEAN = total(i, w * v)
MULTINOMIAL = N * (total(i, w * v**2) - MEAN**2)


def _remainder(at: Term) -> Term:
    return N * entry("w", at) - apply("floor", N * entry("w", at))


def _overlap(stratum: Term, at: Term) -> Term:
    return _clipped(stratum + 1, at) - _clipped(stratum, at)


def _clipped(point: Term, at: Term) -> Term:
    return minimum(maximum(point, entry("c", at)), entry("c", at + 1))


def _independent_draws(law: Term) -> Term:
    return total(k, total(i, law * v**2) - total(i, law * v) ** 2)


f = _remainder(i)
R = total(i, f)
RESIDUAL = when(R > 0, total(i, f * v**2) - total(i, f * v) ** 2 / R)
ANY_DRAWS = _independent_draws(entry("μ", k, i))
STRATIFIED = _independent_draws(_overlap(k, i))


def _values(weights: list[Fraction], offspring: int, function: list[int]) -> Values:
    ends = list(accumulate((offspring * weight for weight in weights), initial=Fraction(0)))
    strata = [
        [max(min(end, s + 1) - max(start, s), Fraction(0)) for start, end in pairwise(ends)]
        for s in map(Fraction, range(offspring))
    ]
    return {"m": len(weights), "N": offspring, "w": weights, "v": function, "c": ends, "μ": strata}


def _sample(rng: Random, count: int) -> Values:
    return _values(random_law(rng, count), rng.randint(1, 6), random_function(rng, count))


WEIGHTS = Setting(
    hypotheses=(forall(i, w >= 0), equal(total(i, w), 1)),
    definitions=(
        Definition("f({})", _remainder, (m,)),
        Definition("R", lambda: R, meaning="the number of random draws"),
        Definition("a({}, {})", _overlap, (N, m), "the part of stratum k that selects i"),
        Definition("E", lambda: MEAN),
        Definition("V_multinomial", lambda: MULTINOMIAL),
        Definition("V_residual", lambda: RESIDUAL),
        Definition("V_stratified", lambda: STRATIFIED),
        Definition("V", lambda: ANY_DRAWS, meaning="the variance when draw k has the law μ(k, ·)"),
    ),
    witness=lambda: _values(normalised([31, 14, 5, 0]), 5, [1, -2, 4, 3]),
    sample=_sample,
)


def _variance(scheme: str) -> Callable[[Values], Any]:
    def of(values: Values) -> Any:
        function = Matrix(values["v"])
        return function.dot(
            spec.resampling.SCHEMES[scheme](values["w"], values["N"]).covariance * function
        )

    return of


_MULTINOMIAL_TIE = Tie(MULTINOMIAL, _variance("multinomial"))


def _averages_to_w(law: Term) -> Term:
    return equal(total(k, law), N * w)


def _saving(law: Term) -> Term:
    return total(k, (total(i, law * v) - MEAN) ** 2)


def _compare(proof: Proof, law: Term, averages: Step, identity: Term, bound: Term) -> None:
    moments = []
    for power, moment in ((v, "first"), (v**2, "second")):
        weighted = proof.linear(
            equal(total(k, law * power), N * w * power), "the laws average to w", averages
        )
        moments.append(
            proof.linear(
                equal(total(k, total(i, law * power)), N * total(i, w * power)),
                f"sum over i and exchange the sums: the {moment} moments agree",
                summed(weighted, i),
                rules.exchange(k, i, law * power),
            )
        )
    saved = proof.linear(identity, "expand the square", *moments)
    square = proof.have((total(i, law * v) - MEAN) ** 2 >= 0, "a square is non-negative")
    proof.summing(square, (k,), bound, saved)


def _any_draws(proof: Proof, identity: Term, bound: Term) -> None:
    law = entry("μ", k, i)
    _compare(proof, law, proof.have(_averages_to_w(law), "by hypothesis"), identity, bound)


B1 = Result(
    "B1",
    "Independent draws from laws μ(k, ·) that average to w have the multinomial covariance "
    "less Σ_k (μ(k, ·) − w)(μ(k, ·) − w)'",
    replace(WEIGHTS, hypotheses=(forall(i, _averages_to_w(entry("μ", k, i))),)),
    (equal(MULTINOMIAL - ANY_DRAWS, _saving(entry("μ", k, i))), ANY_DRAWS <= MULTINOMIAL),
    _any_draws,
    (_MULTINOMIAL_TIE, Tie(ANY_DRAWS, _variance("stratified"))),
)


def _stratified(proof: Proof, identity: Term, bound: Term) -> None:
    law = _overlap(k, i)
    telescoped = proof.note(rules.telescoping(k, _clipped(k, i)), "the sum telescopes")
    averages = proof.have(_averages_to_w(law), "the strata cover [0, N]", telescoped)
    _compare(proof, law, averages, identity, bound)


_START, _END = entry("c", i), entry("c", i + 1)
B1_STRATIFIED = Result(
    "B1-stratified",
    "Stratified ≤ multinomial, as covariance matrices",
    replace(
        WEIGHTS,
        hypotheses=(
            forall(i, w >= 0),
            forall(i, equal(_END, _START + N * w)),
            forall(i, all_of(_START >= 0, _END <= N)),
        ),
    ),
    (equal(MULTINOMIAL - STRATIFIED, _saving(_overlap(k, i))), STRATIFIED <= MULTINOMIAL),
    _stratified,
    (_MULTINOMIAL_TIE, Tie(STRATIFIED, _variance("stratified"))),
)


def _residual(proof: Proof, bound: Term) -> None:
    square = (v - MEAN) ** 2
    about_mean = total(i, f * v**2) - 2 * MEAN * total(i, f * v) + MEAN**2 * R
    smaller = proof.have(f * square <= N * w * square, "a floor is non-negative, so f ≤ N w")
    below = proof.summing(smaller, (i,), about_mean <= MULTINOMIAL)
    nonnegative = proof.have(f * square >= 0, "a remainder is non-negative")
    above = proof.summing(nonnegative, (i,), about_mean >= 0)
    least = proof.have(about_mean >= RESIDUAL, "a variance is the least mean square", above)
    proof.have(bound, "join the two bounds", least, below)


B1_RESIDUAL = Result(
    "B1-residual",
    "Residual ≤ multinomial, as covariance matrices",
    WEIGHTS,
    (RESIDUAL <= MULTINOMIAL,),
    _residual,
    (_MULTINOMIAL_TIE, Tie(RESIDUAL, _variance("residual"))),
)


def _floor_or_ceiling(proof: Proof, bound: Term) -> None:
    one_term = proof.have(when(equal(_OTHER, i), _W_OTHER) <= _W_OTHER, "weights are non-negative")
    at_most_one = proof.summing(one_term, (_OTHER,), w <= 1, rules.single_term(_OTHER, i, _W_OTHER))
    proof.have(
        bound, "as N w is at least f, and N (1 − w) at least 1 − f unless f = 0", at_most_one
    )


def _count_variance(scheme: str) -> Callable[[Values], Any]:
    return lambda at: spec.resampling.SCHEMES[scheme](at["w"], at["N"]).variance[at["i"]]


_OTHER = indices(m)[1]
_W_OTHER = entry("w", _OTHER)
B2 = Result(
    "B2",
    "A count of mean N w that is its floor or its ceiling varies no more than a multinomial count",
    WEIGHTS,
    (f * (1 - f) <= N * w * (1 - w),),
    _floor_or_ceiling,
    (
        Tie(f * (1 - f), _count_variance("systematic")),
        Tie(f * (1 - f), _count_variance("ssp")),
        Tie(N * w * (1 - w), _count_variance("multinomial")),
    ),
)


RESULTS = (B1, B1_STRATIFIED, B1_RESIDUAL, B2)

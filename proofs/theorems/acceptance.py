"""Any acceptance rule that is in detailed balance gives a coupling, and none beats Douc's."""

from fractions import Fraction
from random import Random
from typing import Any

from mcoracle import spec
from mcoracle.proofs.checking import Proof, Result, Setting, Tie
from mcoracle.proofs.core import rules
from mcoracle.proofs.core.evaluation import Values
from mcoracle.proofs.core.terms import Term, entry, equal, forall, total, when
from mcoracle.proofs.notation import Definition
from mcoracle.proofs.theorems.pair import DOUC, PAIR, D, m, n, p, q, tied, x, y

# For a rule g, a(x, y) is g(s), and detailed balance is g(s) = s g(1/s).
_accepted = Definition(
    "k({}, {})",
    lambda a, b: p(a) * q(b) * entry("a", a, b),
    (n, n),
    "where a(x, y) is the rule's chance that y replaces x",
)
_meets = Definition(
    "R",
    lambda: total(x, total(y, _accepted(x, y)) + p(x) * q(x) - _accepted(x, x)),
    meaning="the rule's meeting probability",
)


def _example(s: Any) -> Any:
    return (s + s**2) / (1 + s + s**2)


def _with_rule(values: Values) -> Values:
    states = list(zip(values["p"], values["q"], strict=True))
    chances = [
        [_example(py * qx / (px * qy)) if px * qy else Fraction(0) for py, qy in states]
        for px, qx in states
    ]
    return {**values, "a": chances}


def _sample(rng: Random, states: int) -> Values:
    return _with_rule(PAIR.sample(rng, states))


RULE = Setting(
    (
        *PAIR.hypotheses,
        forall(x, forall(y, entry("a", x, y) <= 1)),
        forall(x, forall(y, equal(_accepted(x, y), _accepted(y, x)))),
    ),
    (*PAIR.definitions, _accepted, _meets),
    lambda: _with_rule(PAIR.witness()),
    _sample,
)


def _metropolis_is_best(proof: Proof, marginal: Term, bound: Term) -> None:
    k = _accepted
    balance = proof.have(equal(k(x, y), k(y, x)), "detailed balance")
    proof.summing(balance, (y,), marginal)
    proof.have(k(x, y) <= m(x, y), "k(x, y) ≤ p(x) q(y), and likewise k(y, x)")
    slack = m(x, y) - k(x, y)
    diagonal = proof.have(when(equal(y, x), slack) <= slack, "by line 3", proof.lines[-1][0])
    at_x = total(y, k(x, y)) + p(x) * q(x) - k(x, x) <= D(x)
    row = proof.summing(diagonal, (y,), at_x, rules.single_term(y, x, slack))
    proof.summing(row, (x,), bound)


A9 = Result(
    "A9",
    "an acceptance rule with g(s) = s g(1/s) keeps the marginal p, and meets at most as often as "
    "Douc's",
    RULE,
    (equal(total(y, p(x) * q(y) - _accepted(x, y) + _accepted(y, x)), p(x)), _meets() <= DOUC),
    _metropolis_is_best,
    (
        Tie(
            _meets(), lambda v: spec.coupling.by_rule(v["p"], v["q"], _example).meeting_probability
        ),
        *tied("C"),
    ),
)

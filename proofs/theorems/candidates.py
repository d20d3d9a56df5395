"""Douc's coupling with K candidates meets more often than with one, and no more often than O."""

from dataclasses import replace
from fractions import Fraction
from functools import reduce

from mcoracle import spec
from mcoracle.proofs.checking import Proof, Result, Tie
from mcoracle.proofs.core.terms import Term, total
from mcoracle.proofs.notation import Definition, indices, minimum
from mcoracle.proofs.tactics import by_linearity, summed
from mcoracle.proofs.theorems.pair import DOUC, OVERLAP, PAIR, m, n, o, p, q, tied

x, y, z, t = indices(n)

_mixed = Definition(
    "h({}, {})", lambda a, b: p(a) * q(b) + p(b) * q(a), (n, n), "for one draw from each law"
)
# The pool is x, y, z, t. If x is the first draw from p, the rest is one from p and two from q.
_SPLITS = ((y, z, t), (z, y, t), (t, y, z))
_FROM_P, _FROM_Q = (
    own(x) * reduce(Term.__add__, (other(a) * _mixed(b, c) for a, b, c in _SPLITS))
    for own, other in ((p, q), (q, p))
)
_MEETS = minimum(_FROM_P, _FROM_Q)
_AT_X = total(y, total(z, total(t, _MEETS)))

TWO_CANDIDATES = Definition(
    "C_2", lambda: Fraction(1, 6) * total(x, _AT_X), meaning="for two candidates"
)


def _between(proof: Proof, lower: Term, upper: Term) -> None:
    paired = reduce(Term.__add__, (m(x, a) * _mixed(b, c) for a, b, c in _SPLITS))
    least = proof.have(paired <= _MEETS, "a sum of minima is at most the minimum of the sums")
    proof.summing(least, (x, y, z, t), lower)
    sides = (
        by_linearity(
            6 * law(x) >= _AT_X, summed(proof.have(side >= _MEETS, why), y, z, t), *proof.given
        )
        for law, side, why in (
            (p, _FROM_P, "a minimum is at most its first argument"),
            (q, _FROM_Q, "and at most its second"),
        )
    )
    proof.summing(proof.have(6 * o(x) >= _AT_X, "sum both over y, z and t", *sides), (x,), upper)


RESULT = Result(
    "candidates",
    "C ≤ C_2 ≤ O, for the meeting probability C_2 with two candidates",
    replace(PAIR, definitions=(*PAIR.definitions, _mixed, TWO_CANDIDATES)),
    (TWO_CANDIDATES() >= DOUC, TWO_CANDIDATES() <= OVERLAP),
    _between,
    (
        Tie(TWO_CANDIDATES(), lambda v: spec.coupling.douc(v["p"], v["q"], 2).meeting_probability),
        *tied("C", "O"),
    ),
)

"""Two laws p and q on n states, and the quantities that the coupling theorems speak of."""

from collections.abc import Callable
from dataclasses import replace
from random import Random
from typing import Any

from mcoracle import spec
from mcoracle.proofs.checking import Setting, Tie
from mcoracle.proofs.core.evaluation import Values
from mcoracle.proofs.core.terms import Operand, Term, entry, equal, forall, size, total, when
from mcoracle.proofs.notation import Definition, absolute, iff, indices, minimum, root
from mcoracle.proofs.theorems.samples import normalised, random_law

n = size("n")
x, y, z, _ = indices(n)


def p(at: Operand) -> Term:
    return entry("p", at)


def q(at: Operand) -> Term:
    return entry("q", at)


def _other(*taken: Term) -> Term:
    return next(i for i in indices(n) if i not in taken)


def _row_sum(f: Callable[[Term, Term], Term], a: Term) -> Term:
    return total(_other(a), f(a, _other(a)))


def _acceptance(a: Term, b: Term) -> Term:
    return when(p(a) * q(b) > 0, minimum(1, p(b) * q(a) / (p(a) * q(b))))


def _joint(a: Term, b: Term) -> Term:
    accepted = _row_sum(lambda b, c: p(c) * q(b) * alpha(c, b), b)
    return p(a) * q(b) * (1 - alpha(a, b)) + when(equal(a, b), accepted)


def _barker(a: Term, b: Term) -> Term:
    forth, back = p(a) * q(b), p(b) * q(a)
    return when(forth + back > 0, forth * back / (forth + back))


def _gumbel(a: Term) -> Term:
    return when(p(a) + q(a) > 0, p(a) * q(a) / (p(a) + q(a) - D(a)))


m = Definition("m({}, {})", lambda a, b: minimum(p(a) * q(b), p(b) * q(a)), (n, n))
e = Definition("e({}, {})", lambda a, b: p(a) * q(b) - p(b) * q(a), (n, n))
o = Definition("o({})", lambda a: minimum(p(a), q(a)), (n,))
D = Definition("D({})", lambda a: _row_sum(m, a), (n,))
alpha = Definition(
    "α({}, {})", _acceptance, (n, n), "the chance that y, drawn from q, replaces x, drawn from p"
)
J = Definition("J({}, {})", _joint, (n, n), "the joint law of Douc's coupling")
d = Definition(
    "d({}, {})",
    lambda a, b: when(iff(p(a) >= q(a), p(b) >= q(b)), absolute(e(a, b))),
    (n, n),
    "which counts only if x and y are on the same side of {p ≥ q}",
)
u = Definition(
    "u({}, {})",
    lambda a, b: when(p(a) >= q(a), q(a)) * p(b) + when(p(a) < q(a), p(a)) * q(b),
    (n, n),
)
g = Definition("g({})", _gumbel, (n,), "the chance that the Gumbel coupling meets at x")
b = Definition("b({}, {})", _barker, (n, n), "the chance of drawing x and y and accepting")

OVERLAP = total(x, o(x))
DOUC = total(x, D(x))
GUMBEL = total(x, g(x))
INDEPENDENT = total(x, p(x) * q(x))
# Two equal draws meet even when Barker's rule rejects, which it does half the time.
BARKER = total(x, total(y, b(x, y))) + INDEPENDENT / 2
AFFINITY = total(x, root(p(x) * q(x)))

QUANTITIES = {
    "O": Definition("O", lambda: OVERLAP, meaning="the overlap"),
    "C": Definition("C", lambda: DOUC, meaning="Douc's meeting probability"),
    "G": Definition("G", lambda: GUMBEL, meaning="the Gumbel coupling's meeting probability"),
    "I": Definition("I", lambda: INDEPENDENT, meaning="the chance that independent draws meet"),
    "B": Definition("B", lambda: BARKER, meaning="the meeting probability under Barker's rule"),
    "BC": Definition("BC", lambda: AFFINITY, meaning="the Bhattacharyya coefficient"),
}
METHODS = {"O": "maximal", "C": "douc", "G": "gumbel", "B": "barker", "I": "independent"}


def _sample(rng: Random, states: int) -> Values:
    return {"n": states, "p": random_law(rng, states), "q": random_law(rng, states)}


PAIR = Setting(
    hypotheses=(
        forall(x, p(x) >= 0),
        forall(x, q(x) >= 0),
        equal(total(x, p(x)), 1),
        equal(total(x, q(x)), 1),
    ),
    definitions=(m, e, o, D, alpha, J, d, u, g, b, *QUANTITIES.values()),
    witness=lambda: {"n": 3, "p": normalised([3, 2, 1]), "q": normalised([1, 2, 3])},
    sample=_sample,
)


def pair_on(states: int | None) -> Setting:
    """Return the setting with the number of states fixed, unless it is None."""
    if states is None:
        return PAIR
    return replace(
        PAIR,
        hypotheses=(*PAIR.hypotheses, equal(n, states)),
        witness=lambda: _sample(Random(states), states),
        sample=lambda rng, _: _sample(rng, states),
    )


def _meeting(method: str) -> Callable[[Values], Any]:
    return lambda v: spec.coupling.METHODS[method](v["p"], v["q"]).meeting_probability


def _entry(method: str, column: str) -> Callable[[Values], Any]:
    return lambda v: spec.coupling.METHODS[method](v["p"], v["q"]).joint[v["x"], v[column]]


TIES = {
    **{name: Tie(QUANTITIES[name](), _meeting(method)) for name, method in METHODS.items()},
    "J": Tie(J(x, y), _entry("douc", "y")),
    "D": Tie(D(x), _entry("douc", "x")),
    "g": Tie(g(x), _entry("gumbel", "x")),
}


def tied(*names: str) -> tuple[Tie, ...]:
    """Return the ties of some quantities to the spec."""
    return tuple(TIES[name] for name in names)

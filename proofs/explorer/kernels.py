"""Each quantity as the sum of a kernel over one state, or over two.

An inequality between kernels that holds at all states can be summed. The kernel of the constant 1
is a weight that sums to 1.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache, reduce

import numpy as np
from sympy import Expr, S, Symbol

from mcoracle.proofs.checking import derivation
from mcoracle.proofs.core import rules
from mcoracle.proofs.core.rules import Step
from mcoracle.proofs.core.terms import Term, equal, total, when
from mcoracle.proofs.explorer.algebra import Array, as_term, estimate
from mcoracle.proofs.explorer.deduction import Fact
from mcoracle.proofs.explorer.quantities import RATIO, Quantities
from mcoracle.proofs.notation import Definition, root
from mcoracle.proofs.tactics import by_linearity, closed, follows, summed
from mcoracle.proofs.theorems import douc
from mcoracle.proofs.theorems.pair import PAIR, D, g, m, n, o, p, q, u, x, y

GIVEN = tuple(map(rules.assume, PAIR.hypotheses))

_v = Definition("v({})", lambda a: (p(a) + q(a)) / 2, (n,), "which sums to 1")
_w = Definition(
    "w({}, {})", lambda a, b: (p(a) * q(b) + p(b) * q(a)) / 2, (n, n), "which sums to 1"
)
_r = Definition("r({})", lambda a: root(p(a) * q(a)), (n,), "which sums to BC")
_U = Definition("U({}, {})", lambda a, b: (u(a, b) + u(b, a)) / 2, (n, n), "which sums to O")


def _alike(a: Term, b: Term) -> Term:
    # z3 does not know that equal states have equal masses, so the kernel says it.
    return when(equal(p(a), p(b)) & equal(q(a), q(b)), p(a) * q(b))


_i = Definition(
    "i({}, {})", lambda a, b: when(equal(b, a), _alike(a, b)), (n, n), "which sums to I"
)

# Shares p/(p + q) of one state. Every kernel but that of I scales with the state's mass.
_SHARES = np.unique([*np.linspace(0, 1, 25), *(1 / (1 + np.exp(np.linspace(-14, 14, 43))))])


def symbol(name: str) -> Symbol:
    return Symbol(name, positive=True)


@dataclass(frozen=True)
class Kernel:
    """A term in one or two states, and the product of quantities that it sums to."""

    term: Term
    sums_to: Expr


@dataclass(frozen=True, eq=False)
class Kernels:
    """The kernels over some indices. The first for each product is the usual one."""

    quantities: Quantities
    over: tuple[Term, ...]
    members: tuple[Kernel, ...]
    _links: dict[Kernel, Step] = field(default_factory=dict)

    def usual(self, product: Expr) -> Kernel | None:
        return next((kernel for kernel in self.members if kernel.sums_to == product), None)

    def meaning(self, polynomial: Expr) -> Term:
        return self.quantities.meaning(as_term(polynomial))

    def total(self, term: Term) -> Term:
        return reduce(lambda body, at: total(at, body), reversed(self.over), term)

    def combination(self, parts: Sequence[tuple[Term, Kernel]]) -> tuple[Term, Step]:
        """Return Σ factor × kernel, and a step that says what it sums to."""
        pairs = [(factor, kernel.term) for factor, kernel in parts]
        whole = reduce(Term.__add__, (factor * term for factor, term in pairs))
        step = rules.pointwise(equal(whole, whole))
        for at in reversed(self.over):
            split, same = rules.linearity(at, pairs), summed(step, at)
            step = follows(equal(same.conclusion.args[0], split.conclusion.args[1]), same, split)
            pairs = [(factor, total(at, term)) for factor, term in pairs]
        value = reduce(Term.__add__, (f * self.meaning(kernel.sums_to) for f, kernel in parts))
        links = (self._link(kernel) for _, kernel in parts)
        return whole, rules.pointwise(equal(self.total(whole), value), step, *links)

    def _link(self, kernel: Kernel) -> Step:
        if kernel not in self._links:
            goal = equal(self.total(kernel.term), self.meaning(kernel.sums_to))
            self._links[kernel] = by_linearity(goal, *_double_sums(), *GIVEN)
        return self._links[kernel]

    def on_grid(self, kernels: Sequence[Kernel], overlap: float = 0) -> Array:
        """Return a column of each kernel's values, at states of every kind.

        `overlap` is a lower bound on O, which bounds D(x) from below.
        """
        if len(self.over) == 1:
            share, level = (axis.ravel() for axis in np.meshgrid(_SHARES, np.linspace(0, 1, 25)))
            meets = np.minimum(share, 1 - share) * (overlap + (1 - overlap) * level)
            known = {p(x): share, q(x): 1 - share, D(x): meets}
        else:
            first, second = (np.append(axis, _SHARES) for axis in np.meshgrid(_SHARES, _SHARES))
            known = {p(x): first, q(x): 1 - first, p(y): second, q(y): 1 - second}
            known[equal(y, x)] = np.arange(len(first)) >= len(_SHARES) ** 2
        return np.nan_to_num(np.transpose([estimate(kernel.term, known) for kernel in kernels]))


def one_state(quantities: Quantities) -> Kernels:
    """Return the kernels over x."""
    terms = {"O": o(x), "BC": _r(x), "C": D(x), "G": g(x), "I": p(x) * q(x)}
    members = [Kernel(_v(x), S.One), *(Kernel(term, symbol(name)) for name, term in terms.items())]
    return Kernels(quantities, (x,), tuple(members))


def two_states(quantities: Quantities) -> Kernels:
    """Return the kernels over x and y, which include the products of O and BC."""
    overlap, affinity = symbol("O"), symbol("BC")

    def both(f: Definition, h: Definition) -> Term:
        return (f(x) * h(y) + f(y) * h(x)) / 2

    members = [
        Kernel(_w(x, y), S.One),
        Kernel(m(x, y), symbol("C")),
        Kernel(_i(x, y), symbol("I")),
        *(
            Kernel(accepted(x, y) + rejected * _i(x, y), symbol(name))
            for name, (accepted, rejected) in quantities.accepting.items()
        ),
        Kernel(_r(x) * _r(y), affinity**2),
        Kernel(_U(x, y), overlap),
        Kernel(o(x) * o(y), overlap**2),
        Kernel(both(_r, _v), affinity),
        Kernel(both(_r, o), overlap * affinity),
        Kernel(both(o, _v), overlap),
        Kernel(_v(x) * _v(y), S.One),
    ]
    return Kernels(quantities, (x, y), tuple(members))


def definitions(quantities: Quantities) -> tuple[Definition, ...]:
    """Return the names that a lemma may use, each after those that it rests on."""
    wholes = quantities.definitions.values()
    accepted = (definition for definition, _ in quantities.accepting.values())
    parts = [*PAIR.definitions, _v, _w, _r, _U, _i, RATIO, *accepted]
    return (*dict.fromkeys(part for part in parts if part not in wholes), *wholes)


@cache
def _double_sums() -> tuple[Step, ...]:
    """Return what u and i sum to, which linearity alone does not show."""
    rows = by_linearity(equal(total(y, u(x, y)), o(x)), *GIVEN)
    chance = follows(equal(total(y, _i(x, y)), p(x) * q(x)), rules.single_term(y, x, _alike(x, y)))
    return summed(rows, x), rules.exchange(x, y, u(y, x)), summed(chance, x)


@cache
def facts_about_a_state() -> tuple[Fact, ...]:
    """Return the bounds on D(x), the chance that Douc's coupling meets at x."""
    positive = by_linearity(D(x) >= 0, summed(follows(m(x, y) >= 0, *GIVEN), y))
    below, above = (derivation(result).theorems[0].step for result in (douc.A1, douc.A3))
    return Fact((below, closed(positive)), "A1"), Fact((above,), "A3")

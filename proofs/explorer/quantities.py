"""The quantities of a claim, each as a term of the core, from the spec, and in floating point."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import combinations_with_replacement
from math import comb, factorial, prod
from typing import Any

import numpy as np
from sympy import Add, Expr, sqrt

from mcoracle import spec
from mcoracle.proofs.core.evaluation import evaluate
from mcoracle.proofs.core.terms import Term, entry, number, rewrite, total, when
from mcoracle.proofs.explorer.algebra import Array, estimate
from mcoracle.proofs.explorer.claims import MAX_CANDIDATES
from mcoracle.proofs.explorer.rule import Rule
from mcoracle.proofs.notation import Definition, parts
from mcoracle.proofs.theorems.candidates import TWO_CANDIDATES
from mcoracle.proofs.theorems.pair import INDEPENDENT, METHODS, QUANTITIES, b, n, p, q, x, y
from mcoracle.spec.inputs import Weights

CANDIDATES = {f"C_{k}": k for k in range(2, MAX_CANDIDATES + 1)}
RATIO = Definition("s({}, {})", lambda a, c: p(c) * q(a) / (p(a) * q(c)), (n, n))


def laws(p: Weights, q: Weights) -> tuple[tuple[Expr, ...], tuple[Expr, ...]]:
    """Return p and q as the spec reads them."""
    coupling = spec.coupling.independent(p, q)
    return tuple(coupling.p.flat()), tuple(coupling.q.flat())


@dataclass(frozen=True)
class Quantities:
    """The built-in quantities, and the meeting probability of each of some rules."""

    rules: tuple[Rule, ...] = ()

    @cached_property
    def _rules(self) -> dict[str, Rule]:
        return {rule.name: rule for rule in self.rules}

    @cached_property
    def accepting(self) -> dict[str, tuple[Definition, Term]]:
        """For B and each rule: the chance of drawing x and y and accepting, and 1 − g(1).

        The quantity is the sum of the first, plus I times the second: equal draws meet anyway.
        """
        own = {rule.name: (_accepted(rule), _rejected(rule)) for rule in self.rules}
        return {"B": (b, number(Fraction(1, 2))), **own}

    @cached_property
    def definitions(self) -> dict[str, Definition]:
        """Each quantity that the core can speak of."""

        def defined(rule: Rule) -> Definition:
            accepted, rejected = self.accepting[rule.name]
            whole = total(x, total(y, accepted(x, y))) + rejected * INDEPENDENT
            return Definition(rule.name, lambda: whole, meaning="the rule's meeting probability")

        return {**QUANTITIES, "C_2": TWO_CANDIDATES, **{r.name: defined(r) for r in self.rules}}

    def mentioned(self, formula: Term) -> list[str]:
        """Return the names of the quantities in a parsed claim."""
        found = {part.name for part in parts(formula)}
        return [name for name in (*QUANTITIES, *CANDIDATES, *self._rules) if name in found]

    def with_chance(self, names: Iterable[str]) -> list[str]:
        """Return the names, and I too if one of them has a share of it."""
        listed = list(names)
        return list(dict.fromkeys([*listed, *("I" for name in listed if name in self.accepting)]))

    def meaning(self, formula: Term) -> Term:
        """Return a parsed claim with each quantity replaced by its definition.

        One that has none stays an arbitrary number, so a theorem about it holds whatever it is.
        """
        known = {entry(name): definition() for name, definition in self.definitions.items()}
        return rewrite(formula, lambda part, _: known.get(part))

    def exact(self, name: str, p: Weights, q: Weights) -> Expr:
        """Return a quantity from the spec."""
        if name in METHODS:
            return spec.coupling.METHODS[METHODS[name]](p, q).meeting_probability
        if name in CANDIDATES:
            return spec.coupling.douc(p, q, CANDIDATES[name]).meeting_probability
        if name in self._rules:
            return spec.coupling.by_rule(p, q, self._rules[name]).meeting_probability
        states = Counter(zip(*laws(p, q), strict=True))
        affinity: Expr = Add(*(count * sqrt(a * b) for (a, b), count in states.items()))
        return affinity

    def estimates(self, names: Iterable[str], first: Array, second: Array) -> dict[str, Array]:
        """Return quantities in floating point, for laws that run along the first axis."""
        with np.errstate(all="ignore"):
            return {name: self._estimate(name, first, second) for name in names}

    def _estimate(self, name: str, first: Array, second: Array) -> Array:
        if name in CANDIDATES:
            return _pooled(first, second, CANDIDATES[name])
        if name in self.accepting:
            accepted, rejected = self.accepting[name]
            at = {p(x): first[:, None], q(x): second[:, None], p(y): first, q(y): second}
            apart = np.nansum(estimate(accepted(x, y), at), axis=(0, 1))
            return apart + estimate(rejected, {}) * (first * second).sum(axis=0)
        terms = {
            "O": lambda: np.minimum(first, second),
            "C": lambda: _douc_diagonal(first, second),
            "G": lambda: first * second / (first + second - _douc_diagonal(first, second)),
            "I": lambda: first * second,
            "BC": lambda: np.sqrt(first * second),
        }
        return np.nansum(terms[name](), axis=0)

    def after_copying(self, values: Mapping[str, Any], copies: Any, kind: Any) -> dict[str, Any]:
        """Return the quantities once each state is split. Only chance meetings become rarer.

        `kind` turns a constant term into a number like the values.
        """
        result = dict(values)
        if "I" in values:
            result["I"] = values["I"] / copies
            for name in values.keys() & self.accepting.keys():
                lost = (values["I"] - result["I"]) * kind(self.accepting[name][1])
                result[name] = values[name] - lost
        return result

    def estimates_after_copying(
        self, values: Mapping[str, Array], copies: Array
    ) -> dict[str, Array]:
        """Return `after_copying` in floating point. Endless copies give a density."""
        return self.after_copying(values, copies, lambda term: estimate(term, {}))


def _accepted(rule: Rule) -> Definition:
    def build(a: Term, c: Term) -> Term:
        forth, back = p(a) * q(c), p(c) * q(a)
        return when((forth > 0) & (back > 0), forth * rule.at(RATIO(a, c)))

    meaning = "the chance of drawing x and y and accepting"
    return Definition(f"a_{rule.name.replace('_', '')}({{}}, {{}})", build, (n, n), meaning)


def _rejected(rule: Rule) -> Term:
    term = 1 - rule.at(number(1))
    value = evaluate(term, {})
    return number(value) if isinstance(value, Fraction) else term


def _douc_diagonal(first: Array, second: Array) -> Array:
    order = np.argsort(np.log(first) - np.log(second), axis=0)
    a, c = (np.take_along_axis(law, order, axis=0) for law in (first, second))
    below = np.concatenate([0 * a[:1], np.cumsum(a, axis=0)[:-1]])
    diagonal = np.empty_like(a)
    np.put_along_axis(diagonal, order, c * below + a * np.cumsum(c[::-1], axis=0)[::-1], axis=0)
    return diagonal


def _pooled(first: Array, second: Array, candidates: int) -> Array:
    """Sum, over a state and the rest of a pool, the lesser chance that it came from p or from q."""
    rests = list(combinations_with_replacement(range(len(first)), 2 * candidates - 1))
    orders = [factorial(len(r)) // prod(map(factorial, Counter(r).values())) for r in rests]
    ways = [np.reshape(orders, (-1, *[1] * (first.ndim - 1)))]  # By the number of draws from p.
    for at in np.transpose(rests):
        shifted = zip([*ways, 0], [0, *ways], strict=True)
        ways = [same * second[at] + fewer * first[at] for same, fewer in shifted]
    least = np.minimum(first[:, None] * ways[candidates - 1], second[:, None] * ways[candidates])
    return least.sum(axis=(0, 1)) / comb(2 * candidates - 1, candidates)

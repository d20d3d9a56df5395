"""Chain the core's rules into the steps of a written proof. Nothing here is trusted."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from functools import lru_cache, reduce
from itertools import product

import z3

from mcoracle.proofs.core import rules
from mcoracle.proofs.core.evaluation import Values
from mcoracle.proofs.core.rules import SOLVER_SECONDS, Step, Theorem
from mcoracle.proofs.core.solver import Problem
from mcoracle.proofs.core.terms import BINDERS, Term, all_of, conditions, equal, number, total
from mcoracle.proofs.notation import opened

# The coefficient of each product of terms that are not themselves +, −, × or a whole power.
type Polynomial = dict[tuple[Term, ...], Fraction]

_DIGITS = 500


def follows(goal: Term, *premises: Step, seconds: float = SOLVER_SECONDS) -> Step:
    """Derive `goal` pointwise, with each "for all" premise taken at the indices in sight."""
    in_sight = goal.free.union(*(premise.conclusion.free for premise in premises))
    at = sorted(in_sight, key=lambda x: x.name)
    instances = (instance for premise in premises for instance in _instances(premise, at))
    return rules.pointwise(goal, *instances, seconds=seconds)


def _instances(step: Step, at: Sequence[Term]) -> Iterator[Step]:
    yield step
    if step.conclusion.op == "forall":
        for x in at:
            if x.args[0] == step.conclusion.args[0]:
                yield from _instances(rules.instantiate(step, x), at)


def by_linearity(goal: Term, *premises: Step) -> Step:
    """Derive `goal` pointwise, once each sum is split up and has its constant factors outside."""
    formulas = all_of(goal, *(premise.conclusion for premise in premises))
    return follows(goal, *premises, *_spread_all(formulas))


def value_in(problem: Problem, term: Term) -> Fraction:
    """Return a term's value in z3's solution of a problem, rounded if it is irrational."""
    value = problem.solver.model().eval(problem.translate(term), True)
    return Fraction(
        (value.approx(_DIGITS) if z3.is_algebraic_value(value) else value).as_fraction()
    )


def closed(step: Step) -> Step:
    """Generalise over every free index."""
    for x in sorted(step.conclusion.free, key=lambda x: x.name, reverse=True):
        step = rules.generalise(x, step)
    return step


def summed(step: Step, *over: Term) -> Step:
    """Sum an equation or an inequality over several indices, the first outermost."""
    for x in reversed(over):
        step = rules.monotonicity(x, step)
    return step


def vanishing(f: Term, over: Sequence[Term], nonnegative: Step, zero_sum: Step) -> Step:
    """From f >= 0, and a zero sum of f over several indices, derive f = 0."""
    x, *inner = over
    terms = reduce(lambda body, y: total(y, body), reversed(inner), f)
    each = rules.generalise(x, by_linearity(terms >= 0, summed(nonnegative, *inner)))
    zero = rules.zero_terms(x, terms, each, by_linearity(equal(total(x, terms), 0), zero_sum))
    return vanishing(f, inner, nonnegative, zero) if inner else zero


def accept(
    hypotheses: Sequence[Term],
    step: Step,
    facts: Sequence[Step],
    witness: Values,
    seconds: float = SOLVER_SECONDS,
    basics: Sequence[Step] | None = None,
) -> Theorem:
    """Make a theorem of `step`, showing from `facts` that its statement is defined throughout.

    Inside a sum, only the `basics` are used if they are given, which is quicker.
    """
    step = closed(step)
    needed = dict.fromkeys(conditions(all_of(*hypotheses, step.conclusion)))
    defined = [
        _introduce(need, tuple(basics if basics and need.op == "forall" else facts), seconds)
        for need in needed
    ]
    return rules.theorem(hypotheses, step, defined, witness)


@lru_cache(maxsize=1024)
def _introduce(goal: Term, facts: tuple[Step, ...], seconds: float) -> Step:
    if goal.op == "forall":
        taken = frozenset[Term]().union(*(fact.conclusion.free for fact in facts))
        x, body = opened(goal, taken)
        return rules.generalise(x, _introduce(body, facts, seconds))
    if goal.op == "implies":
        guard, then = goal.args
        step = _introduce(then, (*facts, rules.assume(guard)), seconds)
        return rules.discharge(guard, step)
    return follows(goal, *facts, seconds=seconds)


def _sums(term: Term) -> Iterator[Term]:
    if term.op == "sum":
        yield term
    elif term.op not in BINDERS:
        for arg in term.args:
            yield from _sums(arg)


def _spread_all(term: Term) -> list[Step]:
    return [step for part in dict.fromkeys(_sums(term)) if (step := _spread(part))]


@lru_cache(maxsize=4096)
def _spread(whole: Term) -> Step | None:
    """Equate a sum to a combination of sums of products, unless it is one such already."""
    x, body = opened(whole)
    if body == number(1):
        counted = rules.monotonicity(x, rules.pointwise(equal(1, x + 1 - x)))
        return rules.pointwise(equal(whole, x.args[0]), counted, rules.telescoping(x, x))
    pairs = [
        (
            _product([number(coefficient), *(a for a in atoms if x not in a.free)]),
            # Sorted with x bound, so that the order does not depend on its letter.
            _product(sorted((a for a in atoms if x in a.free), key=lambda a: repr(total(x, a)))),
        )
        for atoms, coefficient in _polynomial(body).items()
    ] or [(number(0), number(1))]
    if pairs == [(number(1), body)]:
        return None
    split = rules.linearity(x, pairs)
    combination = reduce(Term.__add__, (factor * summand for factor, summand in pairs))
    same = rules.monotonicity(x, rules.pointwise(equal(body, combination), *_spread_all(body)))
    premises, result = [same, split], split.conclusion.args[1]
    if any(summand == number(1) for _, summand in pairs):
        premises += _spread_all(total(x, number(1)))
        result = reduce(
            Term.__add__, (a * (x.args[0] if f == number(1) else total(x, f)) for a, f in pairs)
        )
    return rules.pointwise(equal(whole, result), *premises)


def _product(factors: Iterable[Term]) -> Term:
    return reduce(Term.__mul__, list(factors) or [number(1)])


def _polynomial(term: Term) -> Polynomial:
    match term.op, term.args:
        case "number", _:
            return _collect([((), term.value)])
        case "+" | "-", (a, b):
            sign = 1 if term.op == "+" else -1
            second = ((atoms, sign * c) for atoms, c in _polynomial(b).items())
            return _collect([*_polynomial(a).items(), *second])
        case "*", (a, b):
            both = product(_polynomial(a).items(), _polynomial(b).items())
            return _collect((tuple(sorted(s + t, key=repr)), c * d) for (s, c), (t, d) in both)
        case "/", (a, b) if b.op == "number" and b.value:
            return _polynomial(a * (1 / b.value))
        case "power", (a,) if term.value.denominator == 1:
            return _polynomial(_product([a] * term.value.numerator))
        case "sum", _ if step := _spread(term):
            return _polynomial(step.conclusion.args[1])
    return {(term,): Fraction(1)}


def _collect(monomials: Iterable[tuple[tuple[Term, ...], Fraction]]) -> Polynomial:
    polynomial: Polynomial = defaultdict(Fraction)
    for atoms, coefficient in monomials:
        polynomial[atoms] += coefficient
    return {atoms: coefficient for atoms, coefficient in polynomial.items() if coefficient}

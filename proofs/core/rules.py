"""The rules of inference: the only way to make a `Step` or a `Theorem`.

A step says that its conclusion follows from its hypotheses for all sizes, all arrays and all values
of its free indices, when a quotient by zero or a root of a negative number is read as 0. A theorem
adds a proof that no such reading is ever needed, and values at which its hypotheses hold.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Self

from mcoracle.proofs.core.evaluation import Values, evaluate
from mcoracle.proofs.core.solver import Problem
from mcoracle.proofs.core.terms import (
    ProofError,
    Term,
    all_of,
    apply,
    body_at,
    conditions,
    equal,
    forall,
    implies,
    number,
    require,
    total,
    when,
    written_out,
)

SOLVER_SECONDS = 60


class _Sealed:
    __slots__ = ()

    def __new__(cls, *_: object, **__: object) -> Self:
        raise ProofError(f"only the rules can make a {cls.__name__}")


@dataclass(frozen=True, slots=True, init=False)
class Step(_Sealed):
    """A conclusion, and the hypotheses that it rests on."""

    hypotheses: frozenset[Term]
    conclusion: Term


@dataclass(frozen=True, slots=True, init=False)
class Theorem(_Sealed):
    """A step that has no free index, is defined throughout and is not vacuous."""

    step: Step


def assume(formula: Term) -> Step:
    """Conclude a formula from itself."""
    return _step(formula, [formula])


def discharge(formula: Term, step: Step) -> Step:
    """Move a hypothesis into the conclusion, as an implication."""
    return _step(implies(formula, step.conclusion), _hypotheses(step) - {formula})


def generalise(x: Term, step: Step) -> Step:
    """Conclude for all x what was shown for an x about which nothing was assumed."""
    hypotheses = _hypotheses(step)
    require(all(x not in h.free for h in hypotheses), "a hypothesis mentions the index")
    return _step(forall(x, step.conclusion), hypotheses)


def instantiate(step: Step, x: Term) -> Step:
    """Conclude at x what holds at every index of its set. This is how an index is renamed."""
    claim = step.conclusion
    require(claim.op == "forall", "the step is not about every index")
    require(x.op == "index" and x.args[0] == claim.args[0], "not an index of the same set")
    return _step(body_at(claim, x), _hypotheses(step))


def pointwise(goal: Term, *premises: Step, seconds: float = SOLVER_SECONDS) -> Step:
    """Conclude what z3 derives from the premises, with each sum as an unknown number."""
    hypotheses = _hypotheses(*premises)
    answer = Problem(~goal, *(premise.conclusion for premise in premises)).solve(seconds)
    require(answer == "unsat", f"the goal is not shown to follow: z3 says {answer}")
    return _step(goal, hypotheses)


def linearity(x: Term, parts: Sequence[tuple[Term, Term]]) -> Step:
    """Conclude sum_x (a f + b g + ...) = a sum_x f + b sum_x g + ..., from the pairs (a, f)."""
    inside, outside = [], []
    for factor, summand in parts:
        require(x not in factor.free, "a factor depends on the summation index")
        inside.append(factor * summand)
        outside.append(factor * total(x, summand))
    return _step(equal(total(x, reduce(Term.__add__, inside)), reduce(Term.__add__, outside)))


def monotonicity(x: Term, step: Step) -> Step:
    """Sum both sides of f <= g, or of f = g, over x."""
    claim = step.conclusion
    require(claim.op in ("<=", "="), "only <= and = can be summed")
    summed = apply(claim.op, *(total(x, side) for side in claim.args))
    return _step(summed, generalise(x, step).hypotheses)


def exchange(x: Term, y: Term, f: Term) -> Step:
    """Conclude sum_x sum_y f = sum_y sum_x f."""
    return _step(equal(total(x, total(y, f)), total(y, total(x, f))))


def factoring(x: Term, f: Term, y: Term, g: Term) -> Step:
    """Conclude sum_x sum_y f(x) g(y) = (sum_x f) (sum_y g)."""
    require(y not in f.free and x not in g.free, "a factor depends on the other's index")
    return _step(equal(total(x, total(y, f * g)), total(x, f) * total(y, g)))


def telescoping(k: Term, f: Term) -> Step:
    """Conclude sum_k (f(k + 1) - f(k)) = f(size) - f(0)."""
    of_k = total(k, f)
    after, last, first = (body_at(of_k, at) for at in (k + 1, k.args[0], number(0)))
    return _step(equal(total(k, after - f), last - first))


def single_term(x: Term, y: Term, f: Term) -> Step:
    """Conclude sum_x [x = y] f(x) = f(y)."""
    require(y.op == "index" and y.args == x.args, "not an index of the same set")
    require(x != y, "the two indices are the same")
    return _step(equal(total(x, when(equal(x, y), f)), body_at(total(x, f), y)))


def zero_terms(x: Term, f: Term, nonnegative: Step, zero_sum: Step) -> Step:
    """From f >= 0 for all x, and sum_x f = 0, conclude f = 0."""
    require(nonnegative.conclusion == forall(x, f >= 0), "the terms are not shown non-negative")
    require(zero_sum.conclusion == equal(total(x, f), 0), "the sum is not shown to be zero")
    return _step(equal(f, 0), _hypotheses(nonnegative, zero_sum))


def expansion(term: Term, over: Term, count: int) -> Step:
    """Conclude that a term equals its sums written out, if the set has `count` elements."""
    same = apply("iff" if term.is_formula else "=", term, written_out(term, over, count))
    return _step(same, [equal(over, count)])


def theorem(
    hypotheses: Sequence[Term], step: Step, defined: Sequence[Step], witness: Values
) -> Theorem:
    """Accept `step`, given a step for each of its `conditions` and values for the hypotheses."""
    stated = all_of(*hypotheses, step.conclusion)
    require(not stated.free, "the statement has a free index")
    require(_hypotheses(step, *defined) <= set(hypotheses), "it rests on an unstated hypothesis")
    require(
        set(conditions(stated)) <= {shown.conclusion for shown in defined},
        "a denominator is not shown non-zero, or a radicand non-negative",
    )
    require(evaluate(all_of(*hypotheses), witness), "the witness does not satisfy the hypotheses")
    return _seal(Theorem, step=_step(step.conclusion, hypotheses))


def _hypotheses(*steps: Step) -> frozenset[Term]:
    require(all(type(step) is Step for step in steps), "a premise was not made by the rules")
    return frozenset().union(*(step.hypotheses for step in steps))


def _step(conclusion: Term, hypotheses: Iterable[Term] = ()) -> Step:
    require(type(conclusion) is Term and conclusion.is_formula, "a conclusion must be a formula")
    require(not conclusion.missing_binders, "a piece of a sum is not a term")
    return _seal(Step, hypotheses=frozenset(hypotheses), conclusion=conclusion)


def _seal[Made: (Step, Theorem)](kind: type[Made], **fields: object) -> Made:
    made = object.__new__(kind)
    for name, value in fields.items():
        object.__setattr__(made, name, value)
    return made

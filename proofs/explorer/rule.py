"""Read an acceptance rule g(s), and prove that it gives a coupling or show that it does not."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import islice
from reprlib import repr as brief
from typing import Any

import sympy
from sympy import Expr, Rational

from mcoracle.proofs.core.evaluation import TooClose, Undefined, evaluate
from mcoracle.proofs.core.solver import Problem
from mcoracle.proofs.core.terms import Term, all_of, conditions, entry, equal, number, rewrite
from mcoracle.proofs.explorer.algebra import MAX_DEGREE, as_sympy
from mcoracle.proofs.explorer.claims import degree, parse_function, require_new_name
from mcoracle.proofs.interrupts import interrupt_after
from mcoracle.proofs.notation import parts
from mcoracle.proofs.printing import Printer
from mcoracle.proofs.tactics import value_in

MAX_RULES = 4
MAX_PARTS = 1_000

_SECONDS = 1
_SIMPLE = tuple(
    map(Fraction, ["2", "1/2", "1", "3", "1/3", "3/2", "2/3", "10", "1/10", "1000", "1/1000"])
)

s = entry("s")


@dataclass(frozen=True)
class Rule:
    """The chance g(s) of accepting at the ratio s > 0. Call it on an exact number or a formula."""

    name: str
    term: Term

    def at(self, ratio: Term) -> Term:
        """Return the term g(ratio)."""
        return rewrite(self.term, lambda part, _: ratio if part == s else None)

    @cached_property
    def formula(self) -> Expr:
        """g, in the positive symbol s."""
        formula: Expr = as_sympy(self.term)
        return formula

    def __call__(self, ratio: Any) -> Any:
        if isinstance(ratio, Expr) and not ratio.is_Rational:
            return self.formula.xreplace({as_sympy(s): ratio})
        return evaluate(self.term, {"s": ratio})

    def __repr__(self) -> str:
        return f"{self.name} = {Printer(()).show(self.term)}"


class NoCoupling(ValueError):
    """A rule fails at the ratio `s`, which the laws `p` and `q` on two states give."""

    def __init__(self, rule: Rule, ratio: Fraction, reason: str) -> None:
        self.rule, self.s, self.reason = rule, ratio, reason
        self.p, self.q = (1 / (1 + ratio), ratio / (1 + ratio)), (Fraction(1, 2), Fraction(1, 2))
        laws = "p = ({}, {}) and q = ({}, {})".format(*self.p, *self.q)
        super().__init__(f"{rule} is no coupling: with {laws}, s can be {ratio}, and {reason}")


def read_rule(text: str) -> Rule:
    """Return the rule that `text` spells: a formula in s, or `NAME = formula`.

    It is proved to have a value, 0 <= g(s) <= 1 and g(s) = s g(1/s) at every s > 0. If it does
    not, NoCoupling, a ValueError, gives a witness.

    >>> read_rule("s/(1 + s)")(3)
    Fraction(3, 4)
    """
    if not isinstance(text, str):
        raise ValueError(f"a rule must be text, such as 's/(1 + s)', not {brief(text)}")
    name, named, formula = text.partition("=")
    name = name.strip().removesuffix("(s)") if named else "R"
    name = "R" if name in ("g", "alpha", "α") else name  # These name the function itself.
    try:
        require_new_name(name, ["s"])
        rule = Rule(name, parse_function(formula if named else text, "s"))
    except ValueError as error:
        raise ValueError(f"in the rule: {error}") from None
    if degree(rule.term) > MAX_DEGREE or [*islice(parts(rule.term), MAX_PARTS, MAX_PARTS + 1)]:
        raise ValueError(
            f"the rule is past the limit of {MAX_DEGREE} for powers, or of {MAX_PARTS:,} parts"
        )
    for ratio in _suspects(rule):
        if reason := _fault(rule, ratio):
            raise NoCoupling(rule, ratio, reason)
    return rule


def read_rules(rules: str | Rule | Iterable[str | Rule]) -> tuple[Rule, ...]:
    """Return one rule or several, each with a name of its own."""
    listed = list(rules) if isinstance(rules, Iterable) and not isinstance(rules, str) else [rules]
    if len(listed) > MAX_RULES:
        raise ValueError(f"past the limit of {MAX_RULES} rules at a time")
    read = tuple(rule if isinstance(rule, Rule) else read_rule(rule) for rule in listed)
    for k, rule in enumerate(read):
        require_new_name(rule.name, [earlier.name for earlier in read[:k]])
    return read


def _suspects(rule: Rule) -> Iterator[Fraction]:
    """Yield ratios at which the rule may fail, and end only if it is proved never to."""
    yield from _SIMPLE
    g, back = rule.term, rule.at(number(1) / s)
    for need in [*dict.fromkeys(conditions(g)), all_of(g >= 0, g <= 1), equal(g, s * back)]:
        answer, ratio = _counterexample(need)
        if answer == "sat":
            yield from filter(None, (ratio.limit_denominator(10**k) for k in (1, 2, 4, 8)))
            yield ratio
        if answer != "unsat":
            near = f", near s = {float(ratio):.6g}" if answer == "sat" else ""
            raise ValueError(f"could not prove that {rule} is a coupling{near}: simplify it")


@interrupt_after()
def _counterexample(need: Term) -> tuple[str, Fraction]:
    problem = Problem(s > 0, ~need)
    answer = problem.solve(_SECONDS)
    return answer, value_in(problem, s) if answer == "sat" else Fraction(0)


def _fault(rule: Rule, ratio: Fraction) -> str | None:
    try:
        value, values = rule(ratio), {"s": ratio}
        if not evaluate(all_of(rule.term >= 0, rule.term <= 1), values):
            return f"g(s) is {value}, which is not a probability"
    except Undefined as error:
        return f"g(s) has no value there: it needs {error}"
    except TooClose:
        return None
    try:
        if evaluate(equal(rule.term, s * rule.at(number(1) / s)), values):
            return None
    except ArithmeticError:  # That is found at 1/s.
        return None
    first, back = Rational(1 / (1 + ratio)), ratio * rule(1 / ratio)
    marginal = sympy.expand(first * (1 + (back - value) / 2))
    return f"g(s) = {value} is not s g(1/s) = {back}. State 0 gets the mass {marginal}, not {first}"

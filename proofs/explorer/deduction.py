"""Make a claim a theorem of the core: from the known theorems, or at one size from scratch."""

from collections.abc import Sequence
from dataclasses import dataclass

from mcoracle.proofs import tactics
from mcoracle.proofs.checking import EVERY_SIZE, derivation
from mcoracle.proofs.core import rules
from mcoracle.proofs.core.rules import Step, Theorem
from mcoracle.proofs.core.terms import ProofError, Term, rewrite
from mcoracle.proofs.notation import parts
from mcoracle.proofs.theorems import douc, other_couplings
from mcoracle.proofs.theorems.pair import PAIR, QUANTITIES, n, pair_on

MAX_WRITTEN_OUT = 4

Facts = dict[str, list[Step]]


def in_words(states: int) -> str:
    return "1 state" if states == 1 else f"{states:,} states"


@dataclass(frozen=True)
class Deduction:
    """A theorem, the number of states if it holds only there, and the theorems it rests on."""

    theorem: Theorem
    states: int | None
    theorems: tuple[str, ...]

    @property
    def scope(self) -> str:
        return EVERY_SIZE if self.states is None else in_words(self.states)

    @property
    def reason(self) -> str:
        where = "every number of states" if self.states is None else f"{self.scope} only"
        return f"for {where}" + (f", from {', '.join(self.theorems)}" if self.theorems else "")


def mentioned(formula: Term) -> list[str]:
    """Return the names of the quantities in a parsed claim."""
    found = {part.name for part in parts(formula)}
    return [name for name in QUANTITIES if name in found]


def meaning(formula: Term) -> Term:
    """Return a parsed claim with each quantity replaced by its definition."""
    return rewrite(formula, lambda part, _: QUANTITIES[part.name]() if part.name else None)


def from_theorems(formula: Term, states: int | None, seconds: float) -> Deduction | None:
    """Derive `formula` from the inequalities between its quantities, at every size if possible."""
    goal = meaning(formula)
    for size in dict.fromkeys([None, states]):
        facts = _facts(formula, size)
        if _deduce(goal, size, facts, seconds):
            for name in reversed(list(facts)):
                fewer = {other: steps for other, steps in facts.items() if other != name}
                facts = fewer if _deduce(goal, size, fewer, seconds / 4) else facts
            return _deduce(goal, size, facts, 4 * seconds)
    return None


def by_writing_out(formula: Term, states: int | None, seconds: float) -> Deduction | None:
    """Derive `formula` on a few states, as a statement about the entries of p and q."""
    if states is None or states > MAX_WRITTEN_OUT:
        return None
    terms = [*PAIR.hypotheses, *(QUANTITIES[name]() for name in mentioned(formula))]
    written = [rules.expansion(term, n, states) for term in terms]
    return _deduce(meaning(formula), states, {}, 2 * seconds, written)


def joined(formula: Term, *halves: Deduction) -> Deduction | None:
    """Derive `formula` from its truth wherever it has a value, and its having one everywhere."""
    states = next((half.states for half in halves if half.states), None)
    steps = [half.theorem.step for half in halves]
    names = [name for half in halves for name in half.theorems]
    return _deduce(meaning(formula), states, {name: [] for name in names}, 10, steps)


def _facts(formula: Term, states: int | None) -> Facts:
    """Return the proved comparisons that speak of nothing but C, O and the claim's quantities."""
    wanted = {"C", "O", *mentioned(formula)}
    wanted |= {"I"} if "B" in wanted else set()
    unwanted = {QUANTITIES[name]() for name in QUANTITIES if name not in wanted}
    results = [other_couplings.RANGE, *douc.RESULTS, *other_couplings.RESULTS]
    given = set(pair_on(states).hypotheses)
    facts: Facts = {}
    for result in dict.fromkeys(results):
        for k, claim in enumerate(result.claims):
            compares = claim.op == "<=" or result is douc.TWO_STATES
            relevant = compares and not claim.free and unwanted.isdisjoint(parts(claim))
            if relevant and given.issuperset(result.setting.hypotheses):
                facts.setdefault(result.name, []).append(derivation(result).theorems[k].step)
    return facts


def _deduce(
    goal: Term, states: int | None, facts: Facts, seconds: float, more: Sequence[Step] = ()
) -> Deduction | None:
    setting = pair_on(states)
    premises = [*map(rules.assume, setting.hypotheses), *more]
    premises += [step for steps in facts.values() for step in steps]
    try:
        step = rules.pointwise(goal, *premises, seconds=seconds)
        # The definition of G divides by p + q − D, which A1 keeps positive.
        premises.append(derivation(douc.A1).theorems[0].step)
        theorem = tactics.accept(setting.hypotheses, step, premises, setting.witness(), seconds)
    except ProofError:
        return None
    return Deduction(theorem, states, tuple(facts))

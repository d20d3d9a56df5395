"""Make a claim a theorem of the core: from proved facts, or at one size from scratch."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from random import Random

from mcoracle.proofs import tactics
from mcoracle.proofs.checking import EVERY_SIZE, derivation
from mcoracle.proofs.core import rules
from mcoracle.proofs.core.evaluation import TooClose, evaluate
from mcoracle.proofs.core.rules import Step, Theorem
from mcoracle.proofs.core.terms import ProofError, Term, entry, equal, require
from mcoracle.proofs.explorer.quantities import Quantities
from mcoracle.proofs.notation import parts
from mcoracle.proofs.theorems import candidates, douc, other_couplings
from mcoracle.proofs.theorems.pair import PAIR, n, pair_on

MAX_WRITTEN_OUT = 4

_TRIED_SIZES = (1, 2, 3, 3, 4)


def in_words(states: int) -> str:
    return "1 state" if states == 1 else f"{states:,} states"


@dataclass(frozen=True)
class Summed:
    """A formula that holds at all states if `given` does, and what summing it gives."""

    given: tuple[Term, ...]
    pointwise: Term
    gives: Term


@dataclass(frozen=True, eq=False)
class Fact:
    """Steps that a theorem of the catalogue or a lemma has proved, from the facts that it needs."""

    steps: tuple[Step, ...]
    theorem: str | None = None
    lemma: Summed | None = None
    needs: tuple[Fact, ...] = ()

    def sources(self) -> Iterator[Fact]:
        """Yield all that this rests on, and then itself."""
        for need in self.needs:
            yield from need.sources()
        yield self


def steps_of(facts: Sequence[Fact]) -> list[Step]:
    return [step for fact in facts for step in fact.steps]


def follows(goal: Term, premises: Sequence[Step], seconds: float) -> Step | None:
    """Return a step that concludes `goal`, if z3 finds one in time."""
    try:
        return tactics.follows(goal, *premises, seconds=seconds)
    except ProofError:
        return None


def fewest(facts: Sequence[Fact], suffice: Callable[[list[Fact]], object]) -> list[Fact]:
    """Drop each fact that is not needed, the latest first."""
    kept = list(facts)
    for fact in reversed(facts):
        fewer = [other for other in kept if other is not fact]
        kept = fewer if suffice(fewer) else kept
    return kept


@dataclass(frozen=True)
class Deduction:
    """A theorem, the number of states if it holds only there, and the facts that it rests on."""

    theorem: Theorem
    states: int | None
    facts: tuple[Fact, ...]

    @property
    def _sources(self) -> list[Fact]:
        return list(dict.fromkeys(source for fact in self.facts for source in fact.sources()))

    @property
    def theorems(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(fact.theorem for fact in self._sources if fact.theorem))

    @property
    def lemmas(self) -> list[Summed]:
        return [fact.lemma for fact in self._sources if fact.lemma]

    @property
    def scope(self) -> str:
        return EVERY_SIZE if self.states is None else in_words(self.states)

    @property
    def reason(self) -> str:
        where = "every number of states" if self.states is None else f"{self.scope} only"
        count = len(self.lemmas)
        lemmas = ["the lemma below" if count == 1 else f"the {count} lemmas below"] if count else []
        sources = ", ".join([*self.theorems, *lemmas])
        return f"for {where}, from {sources}" if sources else f"for {where}"


def known_facts(quantities: Quantities, names: Sequence[str], states: int | None) -> list[Fact]:
    """Return the proved comparisons that speak of nothing but C, O and the named quantities."""
    wanted = quantities.with_chance(["C", "O", *names])
    unwanted = {term() for name, term in quantities.definitions.items() if name not in wanted}
    results = [other_couplings.RANGE, *douc.RESULTS, *other_couplings.RESULTS, candidates.RESULT]
    given, facts = set(pair_on(states).hypotheses), []
    for result in dict.fromkeys(results):
        relevant = [
            k
            for k, claim in enumerate(result.claims)
            if claim.op == "<=" or result is douc.TWO_STATES
            if not claim.free and unwanted.isdisjoint(parts(claim))
        ]
        if relevant and given.issuperset(result.setting.hypotheses):
            theorems = derivation(result).theorems
            facts.append(Fact(tuple(theorems[k].step for k in relevant), result.name))
    return facts


def from_facts(
    goal: Term, states: int | None, facts: Sequence[Fact], seconds: float
) -> Deduction | None:
    """Derive `goal` from as few facts as it needs, and at every size if possible."""
    for size in dict.fromkeys([None, states]):
        given = set(pair_on(size).hypotheses)
        usable = [fact for fact in facts if all(s.hypotheses <= given for s in fact.steps)]
        if found := _deduce(goal, size, usable, seconds):
            # Being defined throughout can need a fact that the comparison itself does not.
            needed = fewest(usable, lambda fewer, k=size: _deduce(goal, k, fewer, seconds / 4))  # type: ignore[misc]
            return _deduce(goal, size, needed, 4 * seconds) or found
    return None


def by_writing_out(
    quantities: Quantities, formula: Term, states: int | None, seconds: float
) -> Deduction | None:
    """Derive `formula` on a few states, as a statement about the entries of p and q."""
    if states is None or states > MAX_WRITTEN_OUT:
        return None
    defined = quantities.definitions
    terms = [defined[name]() for name in quantities.mentioned(formula) if name in defined]
    written = Fact(tuple(rules.expansion(term, n, states) for term in [*PAIR.hypotheses, *terms]))
    return _deduce(quantities.meaning(formula), states, [written], 2 * seconds)


def joined(goal: Term, *halves: Deduction) -> Deduction | None:
    """Derive `goal` from its truth wherever it has a value, and its having one everywhere."""
    states = next((half.states for half in halves if half.states), None)
    return _deduce(goal, states, [Fact((h.theorem.step,), needs=h.facts) for h in halves], 10)


def _deduce(
    goal: Term, states: int | None, facts: Sequence[Fact], seconds: float
) -> Deduction | None:
    setting = pair_on(states)
    given = list(map(rules.assume, setting.hypotheses))
    premises = [*given, *steps_of(facts)]
    try:
        step = rules.pointwise(goal, *premises, seconds=seconds)
        # The definition of G divides by p + q − D, which A1 keeps positive.
        basics = (*given, derivation(douc.A1).theorems[0].step)
        theorem = tactics.accept(
            setting.hypotheses, step, [*premises, basics[-1]], setting.witness(), seconds, basics
        )
    except ProofError:
        return None
    return Deduction(theorem, states, tuple(facts))


def try_out(deduction: Deduction, quantities: Quantities, formula: Term) -> None:
    """Raise ProofError unless, at random exact pairs, the theorem is true and the spec agrees."""
    rng, names = Random(0), quantities.mentioned(formula)
    fixed = deduction.states
    for size in _TRIED_SIZES if fixed is None else [fixed] * (2 * (fixed <= 2 * MAX_WRITTEN_OUT)):
        pair = PAIR.sample(rng, size)
        exact = {name: quantities.exact(name, pair["p"], pair["q"]) for name in names}
        values = {**exact, **pair}
        ties = (equal(quantities.meaning(e), e) for e in map(entry, names))
        for statement in (deduction.theorem.step.conclusion, *ties):
            try:
                require(evaluate(statement, values), f"a proved claim fails at {pair}")
            except TooClose:
                continue

"""Answer one question, trying proofs and counterexamples in turn with growing effort."""

import pickle
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import reduce
from itertools import count, islice

from mcoracle.proofs.core.terms import Term, all_of, conditions, implies
from mcoracle.proofs.explorer import deduction, kernels, search
from mcoracle.proofs.explorer.best import narrowing
from mcoracle.proofs.explorer.claims import has_word
from mcoracle.proofs.explorer.decision import Decision, Lemma, Question, Witness
from mcoracle.proofs.explorer.deduction import Deduction, Summed
from mcoracle.proofs.explorer.lemmas import Prover
from mcoracle.proofs.explorer.quantities import Quantities
from mcoracle.proofs.explorer.witnesses import Judge
from mcoracle.proofs.printing import Printer

_FIRST_SECONDS = 0.5


def answers(question: Question) -> Iterator[Decision]:
    """Yield ever better answers in this process. The deadline is kept only between attempts."""
    quantities = Quantities(question.rules)
    prover = Prover(quantities, quantities.mentioned(question.parsed()), question.states)
    if question.best is None:
        yield _Search(question, prover, attempts=None).decide(question.parsed())
        return

    def decide_at(value: Fraction) -> Decision:
        try:
            claim = question.parsed(value)
        except ValueError as error:  # It divides by this value, say.
            return question.unknown(str(error))
        return _Search(question, prover, attempts=1).decide(claim)

    for decision in narrowing(question, decide_at):
        yield decision
        if time.time() > question.deadline:
            return


@dataclass(frozen=True)
class _Search:
    question: Question
    prover: Prover
    attempts: int | None

    def decide(self, claim: Term) -> Decision:
        question, quantities = self.question, self.prover.quantities
        needs = list(dict.fromkeys(conditions(claim)))
        outcome = self._settle(_provided(needs, claim))
        if isinstance(outcome, Witness):
            reason = f"false on {deduction.in_words(len(outcome.p))}, as the spec confirms"
            return Decision(question.claim, "refuted", reason, witness=outcome)
        if outcome and has_word(question.claim, "n"):  # What was proved has a number for n.
            outcome = replace(outcome, states=question.states)
        if outcome and needs:
            defined = self._settle(all_of(*(_provided(needs[:k], c) for k, c in enumerate(needs))))
            if isinstance(defined, Witness):
                reason = (
                    f"true wherever it has a value ({outcome.scope}), but at this pair it divides "
                    "by zero or takes a negative number's root: "
                    "rule that out, as in 'O > 0 implies C/O <= 1'"
                )
                return Decision(question.claim, "unknown", reason, undefined_at=defined)
            outcome = defined and deduction.joined(quantities.meaning(claim), outcome, defined)
        if not outcome:
            return question.unknown()
        deduction.try_out(outcome, quantities, claim)
        printer = Printer(kernels.definitions(quantities))
        lemmas = tuple(_written(lemma, printer) for lemma in outcome.lemmas)
        return Decision(
            question.claim,
            "proved",
            outcome.reason,
            outcome.scope,
            outcome.theorems,
            lemmas=lemmas,
            definitions=tuple(printer.glossary()),
        )

    def _settle(self, formula: Term) -> Deduction | Witness | None:
        """Prove or refute a formula that has a value at every pair."""
        quantities, states = self.prover.quantities, self.question.states
        judge = Judge(formula, states, quantities)
        for attempt in islice(count(), self.attempts):
            seconds = _FIRST_SECONDS * 2**attempt
            outcome = (
                self.prover.from_known(formula, seconds)
                or judge.first(search.small_pairs(judge) if attempt == 0 else ())
                or self.prover.by_lemmas(formula, seconds)
                or deduction.by_writing_out(quantities, formula, states, seconds)
                or judge.first(search.candidates(judge, attempt, seconds))
            )
            if outcome or time.time() > self.question.deadline:
                break
        return outcome


def _provided(needs: list[Term], formula: Term) -> Term:
    return reduce(lambda then, need: implies(need, then), reversed(needs), formula)


def _written(lemma: Summed, printer: Printer) -> Lemma:
    return Lemma(
        tuple(sorted(index.name for index in lemma.pointwise.free)),
        tuple(map(printer.show, lemma.given)),
        printer.show(lemma.pointwise),
        printer.show(lemma.gives),
        is_tight=lemma.gives.op == "=",
    )


if __name__ == "__main__":
    sys.set_int_max_str_digits(0)  # A witness near the edge can have very long values.
    for answer in answers(pickle.load(sys.stdin.buffer)):
        pickle.dump(answer, sys.stdout.buffer)
        sys.stdout.buffer.flush()

"""Answer one question, trying proofs and counterexamples in turn with growing effort."""

import pickle
import sys
import time
from dataclasses import replace
from functools import reduce
from itertools import count

from mcoracle.proofs.core.terms import Term, all_of, conditions, implies
from mcoracle.proofs.explorer import deduction, search
from mcoracle.proofs.explorer.claims import names_size, parse
from mcoracle.proofs.explorer.decision import Decision, Question, Witness
from mcoracle.proofs.explorer.deduction import Deduction
from mcoracle.proofs.explorer.witnesses import Judge

_FIRST_SECONDS = 0.5


def answer(question: Question) -> Decision:
    """Decide a claim in this process. The deadline is kept only between attempts."""
    claim = parse(question.claim, question.states)
    needs = list(dict.fromkeys(conditions(claim)))
    outcome = _settle(_provided(needs, claim), question)
    if isinstance(outcome, Witness):
        reason = f"false on {deduction.in_words(len(outcome.p))}, as the spec confirms"
        return Decision(question.claim, "refuted", reason, witness=outcome)
    if outcome and names_size(question.claim):  # What was proved has a number in place of n.
        outcome = replace(outcome, states=question.states)
    if outcome and needs:
        each = (_provided(needs[:k], need) for k, need in enumerate(needs))
        defined = _settle(all_of(*each), question)
        if isinstance(defined, Witness):
            reason = (
                f"true wherever it has a value ({outcome.scope}), but at this pair it divides by "
                "zero or takes a negative number's root: "
                "rule that out, as in 'O > 0 implies C/O <= 1'"
            )
            return Decision(question.claim, "unknown", reason, undefined_at=defined)
        outcome = defined and deduction.joined(claim, outcome, defined)
    if not outcome:
        return question.unknown()
    return Decision(question.claim, "proved", outcome.reason, outcome.scope, outcome.theorems)


def _provided(needs: list[Term], formula: Term) -> Term:
    return reduce(lambda then, need: implies(need, then), reversed(needs), formula)


def _settle(formula: Term, question: Question) -> Deduction | Witness | None:
    """Prove or refute a formula that has a value at every pair."""
    judge, states = Judge(formula, question.states), question.states
    for attempt in count():
        seconds = _FIRST_SECONDS * 2**attempt
        outcome = (
            deduction.from_theorems(formula, states, seconds)
            or judge.first(search.small_pairs(judge) if attempt == 0 else ())
            or deduction.by_writing_out(formula, states, seconds)
            or judge.first(search.candidates(judge, attempt, seconds))
        )
        if outcome or time.time() > question.deadline:
            break
    return outcome


if __name__ == "__main__":
    sys.set_int_max_str_digits(0)  # A witness near the edge can have very long values.
    pickle.dump(answer(pickle.load(sys.stdin.buffer)), sys.stdout.buffer)

"""Prove or refute a claim about the meeting probabilities, within a time limit."""

import numbers
import os
import pickle
import subprocess
import sys
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from fractions import Fraction
from io import BytesIO
from itertools import groupby
from typing import Literal

lazy from sympy import Expr

from mcoracle.proofs.core.terms import Term, entry, number
from mcoracle.proofs.explorer.claims import has_word, parse, require_new_name
lazy from mcoracle.proofs import paper
lazy from mcoracle.proofs.explorer.rule import Rule, read_rules
lazy from mcoracle.proofs.printing import Printer

# A dataclass reads its annotations, which would load sympy for `--help`. It does not read these.
type Rules = tuple[Rule, ...]
type Exact = dict[str, Expr]

DEFAULT_SECONDS = 20.0
MAX_SECONDS = 86_400
MAX_STATES = 1_000

_ANY_VALUE = Fraction(37, 29)  # To read a claim before its constant is known.


@dataclass(frozen=True)
class Witness:
    """Two exact laws, and the claim's quantities there as the spec computes them."""

    p: tuple[Fraction, ...]
    q: tuple[Fraction, ...]
    values: dict[str, str]
    exact: Exact = field(default_factory=dict, repr=False, compare=False)

    def lines(self) -> list[str]:
        """Return the laws and the values, as text."""
        values = [f"{name} = {value}" for name, value in self.values.items()]
        return [f"p = {_listed(self.p)}", f"q = {_listed(self.q)}", *values]


def _listed(law: Sequence[Fraction]) -> str:
    runs = [(str(mass), len(list(run))) for mass, run in groupby(law)]
    return ", ".join(f"{m} ({k} times)" if k > 5 else ", ".join([m] * k) for m, k in runs)


@dataclass(frozen=True)
class Lemma:
    """A `formula` that holds at all `states` if what is `given` does, and what its sum `gives`.

    If it `is_tight`, its sum is zero, and so it gives an equality at all states.
    """

    states: tuple[str, ...]
    given: tuple[str, ...]
    formula: str
    gives: str
    is_tight: bool

    def parts(self) -> list[tuple[str, str]]:
        """Return the lemma and its use, each as some words and a formula."""
        states = " and ".join(self.states)
        given = f", given {' and '.join(self.given)}" if self.given else ""
        use = "both sides have the same sum, so" if self.is_tight else f"summed over {states}"
        return [(f"for all {states}{given}", self.formula), (use, self.gives)]


@dataclass(frozen=True)
class Best:
    """The strongest value of a constant that was proved, and the nearest that was refuted."""

    name: str
    proved: Fraction | None
    refuted: Fraction | None

    def __str__(self) -> str:
        proved, refuted = (
            f"{value} ≈ {float(value):.6g}" if value and value.denominator > 9 else str(value)
            for value in (self.proved, self.refuted)
        )
        if self.refuted is None:
            return f"no value of {self.name} that was tried is refuted"
        if self.proved is None:
            return f"{self.name} = {refuted} is refuted"
        return f"the best {self.name} is between {proved} (proved) and {refuted} (refuted)"


@dataclass(frozen=True)
class Decision:
    """The answer to a claim. A proof has a `scope`, and the `theorems` and `lemmas` that it rests
    on. A refutation has a `witness`; with `best`, that is for the refuted value.
    """

    claim: str
    verdict: Literal["proved", "refuted", "unknown"]
    reason: str
    scope: str | None = None
    theorems: tuple[str, ...] = ()
    witness: Witness | None = None
    undefined_at: Witness | None = None
    lemmas: tuple[Lemma, ...] = ()
    definitions: tuple[str, ...] = ()
    best: Best | None = None
    rules: Rules = ()
    states: int | None = None

    def __str__(self) -> str:
        details = [str(self.best), self.reason] if self.best else [self.reason]
        for lemma in self.lemmas:
            (scope, formula), (use, gives) = lemma.parts()
            details += [f"lemma, {scope}:", f"    {formula}", f"  {use}: {gives}"]
        if self.definitions:
            details += ["where", *(f"  {line}" for line in self.definitions)]
        if pair := self.witness or self.undefined_at:
            if self.best:
                details.append(f"with {self.best.name} = {self.best.refuted} it is false at")
            details += pair.lines()
        return "\n  ".join([f"{self.verdict}: {self.claim}", *details])

    def __bool__(self) -> bool:
        return self.verdict == "proved"

    def latex(self) -> str:
        """Return the claim with its proof or its witness, for a paper."""
        return paper.decision(self)

    @property
    def statement(self) -> str:
        """The claim as it was read, in the notation of the proofs."""
        constant = self.best.name if self.best else None
        question = Question(self.claim, self.states, 0, self.rules, constant)
        try:
            return Printer(()).show(question.parsed(None))
        except ValueError:  # The constant is in an exponent, where a term must have a number.
            return Printer(()).show(question.parsed()).replace(str(_ANY_VALUE), str(constant))


@dataclass(frozen=True)
class Question:
    """A claim, the number of states if it is fixed, and when to give up (by `time.time`)."""

    claim: str
    states: int | None
    deadline: float
    rules: Rules = ()
    best: str | None = None

    def parsed(self, constant: Fraction | None = _ANY_VALUE) -> Term:
        """Return the claim as a formula, with a value or else an unknown for its constant."""
        names = {rule.name: entry(rule.name) for rule in self.rules}
        if self.best:
            names[self.best] = entry(self.best) if constant is None else number(constant)
        return parse(self.claim, self.states, names)

    def unknown(self, reason: str = "neither proved nor refuted within the time limit") -> Decision:
        best = Best(self.best, None, None) if self.best else None
        return Decision(self.claim, "unknown", reason, best=best)


def decide(
    claim: str,
    states: int | None = None,
    timeout: float = DEFAULT_SECONDS,
    *,
    rules: str | Rule | Iterable[str | Rule] = (),
    best: str | None = None,
) -> Decision:
    """Decide whether `claim` holds for all p and q: on any number of states, or on `states`.

    The claim may name the meeting probabilities of `rules`. With `best`, the name of a constant
    in it, find the best value of that constant.

    >>> print(decide("C >= O^2"))
    proved: C >= O^2
      for every number of states, from A3
    """
    whole = isinstance(states, numbers.Integral) and not isinstance(states, bool)
    if states is not None and not (whole and 1 <= states <= MAX_STATES):
        raise ValueError(
            f"states must be a whole number from 1 to {MAX_STATES:,}, not {states!r}: "
            "leave it out to ask about every size"
        )
    if not (isinstance(timeout, int | float) and 0 < timeout <= MAX_SECONDS):
        raise ValueError(
            f"the time limit must be above 0 and at most {MAX_SECONDS:,} seconds, not {timeout!r}"
        )
    count = None if states is None else int(states)
    own = read_rules(rules) if rules else ()
    if best is not None:
        require_new_name(best, [rule.name for rule in own])
        if not has_word(claim, best):
            raise ValueError(f"the claim has no {best}: write one such as 'C >= {best}*O^2'")
    question = Question(claim, count, time.time() + timeout, own, best)
    question.parsed()
    question = replace(question, claim=" ".join(claim.split()))
    return replace(_ask(question, timeout), rules=own, states=count)


def _ask(question: Question, timeout: float) -> Decision:
    try:
        # z3 and sympy can overrun any limit of their own. A process can always be stopped.
        worker = subprocess.run(
            [sys.executable, "-P", "-m", "mcoracle.proofs.explorer.worker"],
            input=pickle.dumps(question),
            capture_output=True,
            timeout=timeout,
            env={**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
        )
    except subprocess.TimeoutExpired as late:
        return _last_answer(late.stdout or b"", question)
    if worker.returncode:
        cause = worker.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        return question.unknown(f"the search stopped with status {worker.returncode}: {cause}")
    return _last_answer(worker.stdout, question)


def _last_answer(output: bytes, question: Question) -> Decision:
    decision, stream = question.unknown(), BytesIO(output)
    with suppress(EOFError, pickle.UnpicklingError):  # The last one may be cut short.
        while True:
            decision = pickle.load(stream)
    return decision

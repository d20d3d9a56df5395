"""Prove or refute a claim about the meeting probabilities, within a time limit."""

import numbers
import os
import pickle
import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import groupby
from typing import Literal

from mcoracle.proofs.explorer.claims import parse

DEFAULT_SECONDS = 20.0
MAX_SECONDS = 86_400
MAX_STATES = 1_000


@dataclass(frozen=True)
class Witness:
    """Two exact laws, and the claim's quantities there as the spec computes them."""

    p: tuple[Fraction, ...]
    q: tuple[Fraction, ...]
    values: dict[str, str]

    def lines(self) -> list[str]:
        """Return the laws and the values, as text."""
        values = [f"{name} = {value}" for name, value in self.values.items()]
        return [f"p = {_listed(self.p)}", f"q = {_listed(self.q)}", *values]


def _listed(law: Sequence[Fraction]) -> str:
    runs = [(str(mass), len(list(run))) for mass, run in groupby(law)]
    return ", ".join(f"{m} ({k} times)" if k > 5 else ", ".join([m] * k) for m, k in runs)


@dataclass(frozen=True)
class Decision:
    """The answer to a claim. A proof has a `scope` and `theorems`, a refutation a `witness`."""

    claim: str
    verdict: Literal["proved", "refuted", "unknown"]
    reason: str
    scope: str | None = None
    theorems: tuple[str, ...] = ()
    witness: Witness | None = None
    undefined_at: Witness | None = None

    def __str__(self) -> str:
        pair = self.witness or self.undefined_at
        details = [self.reason, *(pair.lines() if pair else [])]
        return "\n  ".join([f"{self.verdict}: {self.claim}", *details])

    def __bool__(self) -> bool:
        return self.verdict == "proved"


@dataclass(frozen=True)
class Question:
    """A claim, the number of states if it is fixed, and when to give up (by `time.time`)."""

    claim: str
    states: int | None
    deadline: float

    def unknown(self, reason: str = "neither proved nor refuted within the time limit") -> Decision:
        return Decision(self.claim, "unknown", reason)


def decide(claim: str, states: int | None = None, timeout: float = DEFAULT_SECONDS) -> Decision:
    """Decide whether `claim` holds for all p and q: on any number of states, or on `states`.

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
    parse(claim, count)
    question = Question(" ".join(claim.split()), count, time.time() + timeout)
    try:
        # z3 and sympy can overrun any limit of their own. A process can always be stopped.
        worker = subprocess.run(
            [sys.executable, "-P", "-m", "mcoracle.proofs.explorer.worker"],
            input=pickle.dumps(question),
            capture_output=True,
            timeout=timeout,
            env={**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
        )
    except subprocess.TimeoutExpired:
        return question.unknown()
    if worker.returncode:
        cause = worker.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        return question.unknown(f"the search stopped with status {worker.returncode}: {cause}")
    decision: Decision = pickle.loads(worker.stdout)
    return decision

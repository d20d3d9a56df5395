"""A program as a subject."""

import os
import random
import shlex
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from mcoracle.checks.replay import Replay
from mcoracle.checks.requests import request
from mcoracle.checks.suite import Request, check_subject
from mcoracle.families.case import Call
from mcoracle.families.family import Family
from mcoracle.isolation.child import Child, Stopped
from mcoracle.isolation.verdicts import Attempt, Scene, outlive, scene_of, seconds
from mcoracle.protocol import messages
from mcoracle.protocol.slips import Slips
from mcoracle.report import Report
from mcoracle.subjects.binding import refuses_other_sizes
from mcoracle.subjects.subject import Results, Subject
from mcoracle.tracing.surroundings import unwarned

# A batch must be answered within the timeout, so it is kept small. Its size cannot follow the
# clock: each batch has its own seed, and one seed must give one report.
MOST_RUNS = 1_000
MOST_PARTICLES = 2**15  # over all its runs

_SEEDS = range(1, 2**31 - 1)  # some generators refuse 0, or their modulus


@contextmanager
def _faulting_the_protocol() -> Iterator[None]:
    """A line that cannot be read says nothing about the sampler, so it is no failure."""
    try:
        yield
    except ValueError as error:
        raise Stopped("misuse", f"the program breaks the line protocol: {error}") from None


class ProgramSubject(Subject):
    """A running program that has greeted us."""

    draws = 20_000
    opaque = "it is a separate program"
    no_float32 = "a program chooses its own precision: if that is single, use --dtype float32"

    def __init__(
        self, child: Child, family: Family, timeout: float, attempt: Attempt, replay: Replay
    ) -> None:
        self._child, self._family, self._timeout = child, family, timeout
        self._attempt, self._replay = attempt, replay
        self._call: Call | None = None
        self._inputs = b""
        self.binding = f"a program, over version {messages.VERSION} of the line protocol"
        self.slips = Slips(family)
        attempt.scene = Scene("starting", self.binding, replay.text(None))
        try:
            with _faulting_the_protocol():
                messages.require_greeting(child.receive(timeout))
        except Stopped as stop:
            if stop.blame == "unknown":
                stop.claim += f'; it must print {{"protocol":{messages.VERSION}}} and flush'
            raise

    def sample(self, call: Call, count: int, seed: int, background: int = 0) -> Results:
        if call is not self._call:
            self._call, self._inputs = call, messages.inputs(self._family, call)
            self._attempt.scene = scene_of("sampling", call.case, self.binding, self._replay)
        most = min(MOST_RUNS, max(1, MOST_PARTICLES // call.arguments.get("n", 1)))
        sizes = [min(most, count - done) for done in range(0, count, most)]
        seeds = random.Random(seed).sample(_SEEDS, len(sizes))
        requests = map(partial(messages.request, self._inputs), sizes, seeds)
        self._child.send(next(requests))
        batches: list[Any] = []
        for size in sizes:
            reply = self._child.receive(self._timeout)
            if following := next(requests, None):  # it works on that while we read this
                self._child.send(following)
            with _faulting_the_protocol():
                batches.append(messages.results(self._family, reply, size))
        self.slips.look(batches[0])
        if all(isinstance(b, np.ndarray) and b.shape[1] == len(batches[0][0]) for b in batches):
            return np.concatenate(batches)
        return [result for batch in batches for result in batch]


def _arguments(command: str | Sequence[str | os.PathLike[str]]) -> list[str]:
    try:
        given = shlex.split(command) if isinstance(command, str) else command
    except ValueError as error:
        raise ValueError(f"cannot read the command: {str(error).lower()}") from None
    words = [os.path.expanduser(word) for word in given]
    if not words:
        raise ValueError("the command is empty")
    if shutil.which(words[0]):
        return words
    if shutil.which(os.path.join(".", words[0])):
        raise ValueError(f"{words[0]} is not on the PATH: write ./{words[0]}")
    if os.path.exists(words[0]):
        raise ValueError(f"{words[0]} is not executable: compile it, or name its interpreter first")
    raise ValueError(f"there is no program {words[0]}; the command is run without a shell")


def check_program(
    asked: Request, command: str | Sequence[str | os.PathLike[str]], timeout: float | None
) -> Report:
    """Check a program, allowing it `timeout` seconds for each line that it owes."""
    limit, arguments = seconds(timeout), _arguments(command)
    name = command if isinstance(command, str) else shlex.join(arguments)
    words = ["--command", name, *(["--timeout", f"{limit:g}"] if timeout else [])]
    replay = Replay(asked.family.name, name, words, asked.settings)

    def run(attempt: Attempt) -> Report:
        with Child(arguments, messages.MARKER) as child, unwarned():
            subject = ProgramSubject(child, asked.family, limit, attempt, replay)
            cases = (replace(c, dtype=asked.dtype or c.dtype) for c in asked.family.designed())
            subject.takes_n = not refuses_other_sizes(subject, cases)
            watched = replace(asked, finished=attempt.finished.append, settled=attempt.settled)
            report = check_subject(watched, subject, name, words)
        return subject.slips.explain(report, asked.dtype or subject.dtype)

    return outlive(replay, run)


def check_command(
    family: str,
    command: str | Sequence[str | os.PathLike[str]],
    *,
    timeout: float | None = None,
    **options: Any,
) -> Report:
    """Check a program that speaks the line protocol, with the keywords of that family's check.

    `command` is a list of words, or text that is split as a shell would, though no shell runs it.
    """
    return check_program(request(family, **options), command, timeout)

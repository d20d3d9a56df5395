"""The process in which a Python function is checked. It tells its owner all that it starts."""

import os
import sys
import traceback
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, field, fields, replace
from functools import partial
from time import monotonic
from typing import Any

from mcoracle.checks.replay import Replay
from mcoracle.checks.requests import request
from mcoracle.checks.suite import check_function
from mcoracle.families.case import Call
from mcoracle.isolation.functions import Job, packed, unpacked
from mcoracle.isolation.verdicts import Activity, Attempt, Scene, scene_of
from mcoracle.judge.outcomes import raised
from mcoracle.report import CHECKS, Check, Report
from mcoracle.subjects.binding import guesswork, subject_of
from mcoracle.subjects.reading import Reading
from mcoracle.subjects.subject import Result, Results, Subject
from mcoracle.subjects.targets import load
from mcoracle.text import message_of
from mcoracle.tracing import Law
from mcoracle.tracing.listening import aside

_SECONDS_BETWEEN_BEATS = 0.05


class _Owner:
    """The line to the owner. It takes over standard input and output, out of a subject's way."""

    def __init__(self) -> None:
        self.orders = unpacked(sys.stdin.buffer.readline())
        self._line = os.fdopen(os.dup(1), "wb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        self._next_beat = 0.0

    def tell(self, kind: str, content: object = None) -> None:
        self._line.write(packed((kind, content)) + b"\n")
        self._line.flush()

    @aside
    def beat(self) -> None:
        if (now := monotonic()) > self._next_beat:
            self._next_beat = now + _SECONDS_BETWEEN_BEATS
            self.tell("beat")

    @contextmanager
    def within(self, scene: Scene) -> Iterator[None]:
        self.tell("scene", scene)
        try:
            yield
        except Exception:  # anything else is the subject's doing, and leaves the scene as it is
            self.tell("scene", None)
            raise
        self.tell("scene", None)


@dataclass(frozen=True)
class _Beating(Reading):
    """A reading that gives a sign of life at each call, so a slow subject is not taken for hung."""

    beat: Callable[[], None] = field(kw_only=True)

    def invoke(self, values: Sequence[Any]) -> Any:
        self.beat()
        return Reading.invoke(self, values)


class _Watched(Subject):
    """A subject that announces its work."""

    def __init__(self, reading: Reading, watch: _Watch) -> None:
        self._watch, self._doubt = watch, guesswork(reading)
        parts = {part.name: getattr(reading, part.name) for part in fields(reading)}
        self._inner = subject_of(_Beating(**parts, beat=watch.owner.beat))
        for name in dir(self._inner):  # its traits, such as dtype and takes_n
            if not name.startswith("_") and not callable(trait := getattr(self._inner, name)):
                setattr(self, name, trait)
        self.opaque = self._inner.opaque or watch.opaque

    def _within(self, activity: Activity, call: Call) -> AbstractContextManager[None]:
        return self._watch.within(activity, call, self.binding, self._doubt)

    def sample(self, call: Call, count: int, seed: int, background: int = 0) -> Results:
        with self._within("sampling", call):
            results = self._inner.sample(call, count, seed, background)
        self.draws = self._inner.draws  # a JAX subject learns whether it can be batched
        return results

    def trace(self, call: Call, max_paths: int) -> Law:
        with self._within("tracing", call):
            return self._inner.trace(call, max_paths)

    def confirm(self, call: Call, law: Law) -> None:
        with self._within("sampling", call):
            self._inner.confirm(call, law)

    def scripted(self, call: Call, limit: int) -> Iterable[tuple[str, Result]]:
        with self._within("scripting", call):
            return list(self._inner.scripted(call, limit))


@dataclass
class _Watch:
    """What all readings of the function share."""

    owner: _Owner
    replay: Replay
    opaque: str | None
    last: Scene
    over: bool = False

    def within(
        self, activity: Activity, call: Call, binding: str, doubt: ValueError | None
    ) -> AbstractContextManager[None]:
        # Once the checks are over, only rival readings run, and the report is not about them.
        if not self.over:
            self.last = scene_of(activity, call.case, binding, self.replay)._replace(doubt=doubt)
        return self.owner.within(self.last)

    def finished(self, check: Check) -> None:
        self.over = check.name == CHECKS[-1]
        self.owner.tell("finished", check)


def _check(owner: _Owner, job: Job, attempt: Attempt) -> Report:
    asked = request(job.family, **job.options)
    replay = Replay(job.family, job.target, job.words, asked.settings)
    owner.tell("replay", replay.text(None))
    watch = _Watch(owner, replay, attempt.opaque, Scene("starting", "unknown", replay.text(None)))
    with owner.within(watch.last):
        function = load(job.target)
    asked = replace(
        asked,
        progress=partial(owner.tell, "progress"),
        make_subject=partial(_Watched, watch=watch),
        finished=watch.finished,
        settled=attempt.settled,
    )
    function = partial(function, **job.keywords) if job.keywords else function
    return check_function(asked, function, job.target, job.words)


def _main() -> None:
    owner = _Owner()
    ending: tuple[str, object]
    try:
        ending = "report", _check(owner, *owner.orders)
    except ValueError as error:
        ending = "misuse", str(error)
    except Exception:
        ending = "bug", traceback.format_exc()
    except BaseException as error:
        ending = "escaped", raised(type(error), message_of(error)).text
    with suppress(Exception):  # the subject may have closed or replaced it
        sys.stdout.flush()
    owner.tell(*ending)


if __name__ == "__main__":
    _main()

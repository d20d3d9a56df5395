"""A Python function as a subject."""

import random
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import Any

import numpy as np

from mcoracle import tracing
from mcoracle.families.case import Call
from mcoracle.families.model_case import Model
from mcoracle.families.outputs import BrokenContract, Output
from mcoracle.subjects import roles
from mcoracle.subjects.reading import Reading
from mcoracle.subjects.subject import Result, Subject, TooLarge
from mcoracle.tracing.surroundings import as_called
from mcoracle.tracing.tracer import REAL_RUNS

_GENERATORS: dict[str, Callable[[int], Any]] = {
    "generator": np.random.default_rng,
    "random_state": np.random.RandomState,
    "random": random.Random,
}
_LARGE = 900  # where recursion over the particles meets Python's default limit


class ChangedInput(BrokenContract):
    """The subject wrote to one of its arguments."""


class _Escaped(BaseException):
    """A warning has left the subject as an exception."""


def _holds_arrays(values: list[Any]) -> bool:
    return bool(values) and isinstance(values[0], np.ndarray)


def _fresh(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return value.copy()
    if isinstance(value, list):
        return [array.copy() for array in value] if _holds_arrays(value) else value.copy()
    return Model(*map(_fresh, value)) if isinstance(value, Model) else value


def _content(value: Any) -> object:
    if isinstance(value, np.ndarray):
        return value.tobytes()
    if isinstance(value, list) and not _holds_arrays(value):
        return value.copy()
    return list(map(_content, value)) if isinstance(value, list | Model) else None


class PythonSubject(Subject):
    """A function, called as a reading says, on fresh copies of its inputs."""

    draws = 4_000

    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self._with_filters = True
        randomness = reading.role(roles.RANDOMNESS)
        self._source = (randomness or roles.GENERATOR).source
        self.binding = str(reading)
        self.takes_n = reading.role("n") is not None
        self.takes_generator = randomness is not None
        if reading.in_lists:
            self.no_float32 = "it takes lists of Python floats"
        if randomness is roles.SEED:
            self.opaque = "it takes an integer seed, not a generator"

    @cached_property
    def _tracer(self) -> tracing.Tracer:
        return tracing.Tracer(self._reading.function)

    def _program(self, call: Call) -> Callable[[Any], Output]:
        slots, invoke, read = self._reading.slots, self._reading.invoke, self._reading.read
        drawn = {i: s.role.value for i, s in enumerate(slots) if s.role.fills == roles.RANDOMNESS}
        inputs = [
            None if i in drawn else slot.role.value(call.arguments, None)
            for i, slot in enumerate(slots)
        ]
        # A function that is handed the particles may replace them, and reset their weights.
        at = {slot.role.fills: i for i, slot in enumerate(slots)}
        updates = roles.PARTICLES in at
        watched = [
            (i, content)
            for i, content in enumerate(map(_content, inputs))
            if content and i != at.get(roles.PARTICLES)
        ]

        def program(rng: Any) -> Output:
            values = list(map(_fresh, inputs))
            for i, draw in drawn.items():
                values[i] = draw(call.arguments, rng)
            try:
                result = invoke(values)
            except SystemExit:
                raise BrokenContract("it tries to exit the process") from None
            except Warning:
                if self._with_filters:
                    raise _Escaped from None
                raise
            for i, content in watched:
                if _content(values[i]) != content and not (updates and np.ptp(values[i]) == 0):
                    raise ChangedInput(f"it changes its argument {slots[i].name}")
            if updates and result is None:
                result = values[at[roles.PARTICLES]], values[at["weights"]]
            return read(result)

        return program

    def _hashable(self, call: Call) -> Callable[[Any], tuple[float, ...]]:
        program = self._program(call)

        def outcome(rng: Any) -> tuple[float, ...]:
            output = program(rng)
            if output.dtype.kind == "f":  # one NaN object, so that equal runs compare equal
                return tuple(x if x == x else np.nan for x in output.tolist())
            return tuple(output.tolist())

        return outcome

    def _as_called[T](self, work: Callable[[], T]) -> T:
        """Make some runs under the caller's error state and warning filters.

        A subject may catch a warning that is set to raise. If one escapes, the filter is taken for
        the test runner's, and the same runs are made again without it.
        """
        try:
            with as_called(self._with_filters):
                return work()
        except _Escaped:
            self._with_filters = False
            return self._as_called(work)

    def sample(self, call: Call, count: int, seed: int, background: int = 0) -> list[Result]:
        program = self._program(call)
        return self._as_called(partial(self._sample, program, call, count, seed, background))

    def _sample(
        self, program: Callable[[Any], Output], call: Call, count: int, seed: int, background: int
    ) -> list[Result]:
        rng = _GENERATORS[self._source](seed)
        results: list[Result] = []
        # Seeded alike, a global generator and the one handed in could give the same numbers.
        hidden = int(np.random.SeedSequence([seed, background]).generate_state(1)[0])
        with tracing.seeded(hidden, self._tracer):
            for _ in range(count):
                try:
                    results.append(program(rng))
                except Exception as error:
                    n = call.arguments.get("n") or len(call.arguments["p"])
                    if isinstance(error, MemoryError | RecursionError) and n >= _LARGE:
                        raise TooLarge(f"it raises {type(error).__name__} at size {n:,}") from None
                    results.append(error.with_traceback(None))
        return results

    def trace(self, call: Call, max_paths: int) -> tracing.Law:
        law = partial(self._tracer.law, self._hashable(call))
        return self._as_called(lambda: law(source=self._source, max_paths=max_paths))

    def confirm(self, call: Call, law: tracing.Law) -> None:
        confirm = partial(self._tracer.confirm, self._hashable(call), law)
        self._as_called(lambda: confirm(source=self._source, runs=REAL_RUNS))

    def scripted(self, call: Call, limit: int) -> Iterator[tuple[str, Result]]:
        scripts = partial(tracing.scripted_runs, self._hashable(call), source=self._source)
        for run in self._as_called(lambda: list(scripts(tracer=self._tracer, limit=limit))):
            yield run.draws, np.array(run.outcome) if run.error is None else run.error

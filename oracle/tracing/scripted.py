"""Runs real code on real generators whose bits are scripted to give extreme draws."""

import pickle
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import islice
from time import process_time
from typing import Any, NamedTuple

import numpy as np

from mcoracle.tracing import compiled, endless, mersenne
from mcoracle.tracing.generators import CLASSES, Source
from mcoracle.tracing.law import Program
from mcoracle.tracing.memory import Memory
from mcoracle.tracing.patches import LOCK, patched
from mcoracle.tracing.rerouting import rerouted
from mcoracle.tracing.scan import Scan
from mcoracle.tracing.surroundings import unshown
from mcoracle.tracing.tracer import Tracer, check_source

# A draw is two words. With more than 226 scripted, the twister would repeat them later on.
_WINDOW = 224
_TIMES_A_PLAIN_RUN = 10
_EXTREMES = {"smallest": 0, "largest": 2**32 - 1}


class ScriptedRun(NamedTuple):
    """One run: its draws in words, and what the program returned, as it is, or raised."""

    draws: str
    outcome: Any
    error: BaseException | None


class _NumpyStream:
    def __init__(self) -> None:
        self.bits = np.random.MT19937(0)
        self.legacy = np.random.RandomState(self.bits)

    def load(self, key: Any) -> None:
        self.legacy.set_state(("MT19937", key, 0, 0, 0.0))  # with no normal deviate in store

    def read(self) -> tuple[Any, int]:
        state = self.bits.state["state"]
        return state["key"], state["pos"]


class _StandardStream:
    def __init__(self) -> None:
        self.generator = CLASSES["random"](0)

    def load(self, key: Any) -> None:
        self.generator.setstate((3, (*key.tolist(), 0), None))

    def read(self) -> tuple[Any, int]:
        *key, position = self.generator.getstate()[1]
        return key, position


class _Stage:
    """Generators on scripted streams, and the patches that send a program's draws to them."""

    def __init__(self, scan: Scan) -> None:
        numpy, standard = self._streams = _NumpyStream(), _StandardStream()
        self.generators: dict[Source, Any] = {
            "generator": np.random.Generator(numpy.bits),
            "random_state": numpy.legacy,
            "random": standard.generator,
        }
        self._patches = rerouted(scan.reach, lambda source, _: self.generators[source], numpy.bits)
        self._scan = scan

    def run(
        self, program: Program, source: Source, draws: str, keys: dict[int, Any], seconds: float = 0
    ) -> tuple[ScriptedRun, list[tuple[Any, int]]]:
        """Run with these keys, by stream, and ordinary ones elsewhere. Also return the states."""
        streams: list[Any] = [*self._streams, *compiled.numba_states()]
        patches = [*self._patches, *compiled.calling(compiled.call_checked)]
        with unshown(), ExitStack() as stack:
            # What an extreme draw makes it remember must not change its later runs.
            stack.callback(Memory(self._scan.reach).restore)
            stack.enter_context(self._scan.hidden.seeded(0))
            stack.enter_context(patched(patches))
            for index, stream in enumerate(streams):
                stream.load(keys[index] if index in keys else mersenne.ordinary_key(index))
            try:
                with endless.limited(seconds, lambda: pickle.dumps([s.read() for s in streams])):
                    run = ScriptedRun(draws, program(self.generators[source]), None)
            except endless.Overrun as overrun:
                kind = endless.StillDrawing if overrun.advanced else endless.Stuck
                run = ScriptedRun(draws, None, kind("it does not return"))
            except (Exception, SystemExit) as error:
                run = ScriptedRun(draws, None, error)
            return run, [] if keys else [stream.read() for stream in streams]


def _windows(used: dict[int, int]) -> Iterator[tuple[str, dict[int, tuple[int, int]]]]:
    """Yield a description, and for each stream the start and the length of the words to script."""
    most = max(used.values())
    every = "every draw" if most <= _WINDOW else f"each of the first {_WINDOW // 2} draws"
    yield every, dict.fromkeys(used, (0, _WINDOW))
    if most > 2:
        yield "the first draw", dict.fromkeys(used, (0, 2))
        yield "the last draw", {i: (max(count - 2, 0), 2) for i, count in used.items()}
    if most > mersenne.SIZE:
        # Far down the stream the earlier words change too, and with them the exact count.
        ends = {i: (max(count - _WINDOW // 2, 0), _WINDOW) for i, count in used.items()}
        yield f"each of about the last {_WINDOW // 4} draws", ends
    for k in range(1, (most - 1) // 2):
        # One word early, since a small integer takes one word and shifts the draws after it.
        yield f"draw {k + 1}", dict.fromkeys(used, (2 * k - 1, 3))


def scripted_runs(
    program: Program, *, source: Source = "generator", tracer: Tracer, limit: int = 32
) -> Iterator[ScriptedRun]:
    """Yield at most `limit` real runs in which some draws are the smallest or largest possible.

    The first six script all draws, the first and the last. A program that makes no draw is run
    once, and one that raises on our generators with ordinary draws is not scripted at all.
    A run that does not return is the last, and its error is a TimeoutError. Nothing is
    patched between runs.
    """
    check_source(source)
    with LOCK:
        scan = tracer.scan
        if _Stage not in scan.memo:
            scan.memo[_Stage] = _Stage(scan)
    return islice(_runs(program, source, scan.memo[_Stage]), limit)


def _runs(program: Program, source: Source, stage: _Stage) -> Iterator[ScriptedRun]:
    start = process_time()
    plain, states = stage.run(program, source, "no draw is scripted", {})
    seconds = endless.SECONDS + _TIMES_A_PLAIN_RUN * (process_time() - start)
    if plain.error and not isinstance(plain.error, IndexError):  # which bounds checks may reveal
        return
    counts = {i: mersenne.words_used(*state, seed=i) for i, state in enumerate(states)}
    used = {i: count for i, count in counts.items() if count}
    if not used:
        yield plain
        return
    for which, windows in _windows(used):
        for extreme, word in _EXTREMES.items():
            keys = {
                i: mersenne.key_for([word] * length, start, seed=i)
                for i, (start, length) in windows.items()
            }
            run, _ = stage.run(program, source, f"{which} is the {extreme} possible", keys, seconds)
            yield run
            if isinstance(run.error, endless.Stuck | endless.StillDrawing):
                return  # more such runs would each take as long

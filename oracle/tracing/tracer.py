"""The entry points: the law of a program, and reproducible sampling."""

import gc
import math
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from itertools import count
from typing import Any

import numpy as np

from mcoracle.signatures import parameters_of
from mcoracle.tracing import compiled, replay, search
from mcoracle.tracing.frequencies import hold_against
from mcoracle.tracing.frozen import require_like_source
from mcoracle.tracing.generators import CLASSES, Source, fixed_generator, stand_in
from mcoracle.tracing.law import Law, Program, Result, Unreliable
from mcoracle.tracing.listening import listening
from mcoracle.tracing.memory import Memory, Places, hiding
from mcoracle.tracing.patches import LOCK, patched
from mcoracle.tracing.paths import SLIVER, Frontier
from mcoracle.tracing.reach import MAX_OBJECTS
from mcoracle.tracing.scan import Scan
from mcoracle.tracing.state import State
from mcoracle.tracing.surroundings import unshown

MAX_PATHS = 20_000
REAL_RUNS = 2_000  # these show an outcome of chance 1% that a law lacks, but for a chance of 2e-9
_RUNS_OF_ONE_AMONG_MANY = 40
_WARM_UP_RUNS = 7
_MEMO_CALLS = 64  # laws that share their curves before these are let go
_SEED = 0x6D636F7261636C65  # none that a program's own generators are likely to have


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Every path is kept until it is replayed, so collecting garbage meanwhile only costs time."""
    was_enabled = gc.isenabled()
    try:
        gc.disable()
        yield
    finally:
        if was_enabled:
            gc.enable()


def _bounds_checked() -> AbstractContextManager[None]:
    return patched(compiled.calling(compiled.call_checked))


def check_source(source: Any) -> None:
    if source not in CLASSES:
        raise ValueError(f"source must be one of {', '.join(CLASSES)}, not {source!r}")


def _real_generator(source: Source, number: int) -> Any:
    seed = _SEED + number
    return fixed_generator(source, seed if source == "random" else np.random.PCG64(seed))


class Tracer:
    """Traces many small programs that call the same functions, the `roots`.

    Once one of them is found Unreliable, so are all that follow.
    """

    def __init__(self, *roots: Any) -> None:
        self._state = State(roots)
        self._thorough = False
        self._strike: Unreliable | None = None
        self._laws = self._samples = 0
        self._memo: dict[Any, Any] = {}

    @property
    def scan(self) -> Scan:
        """What the roots reach."""
        return self._state.scan

    def law(
        self,
        program: Program,
        *,
        source: Source = "generator",
        max_paths: int = MAX_PATHS,
        runs: int = _RUNS_OF_ONE_AMONG_MANY,
    ) -> Law:
        """Return the exact law of `program(rng)`, held against so many real runs."""
        check_source(source)
        if not isinstance(max_paths, int | np.integer) or max_paths < 1:
            raise ValueError(f"max_paths must be a positive integer, not {max_paths!r}")
        with self._one_strike(), _collector_paused():
            self._laws += 1
            if self._laws % _MEMO_CALLS == 0:
                self._memo = {}
            if self._laws == 1:  # a generator that it makes and keeps must get real entropy
                with self.scan.hidden.restored(), _bounds_checked():
                    search.run(program, _real_generator(source, 0))
                self._state.rescan()
            for length in (1, _WARM_UP_RUNS):  # state that cycles may be back where it was
                self._state.settle(partial(self._warm_up, program, source, length))
            trace = partial(self._trace, program, source, max_paths)
            try:
                law = self._state.free_of_state(trace)
            except search.NeedsNumber:
                if self._thorough:
                    raise
                self._thorough = True
                law = self._state.free_of_state(trace)
        self.confirm(program, law, source=source, runs=runs)
        return law

    def confirm(self, program: Program, law: Law, *, source: Source, runs: int) -> None:
        """Run the program on its own generators, and raise Unreliable if that refutes the law."""
        may_leave_bounds = law.errors.get(IndexError, 0) + law.unexplored > SLIVER
        with self._one_strike(), self.scan.hidden.restored():
            self._samples += 1
            rng = _real_generator(source, self._samples)
            # A run that ends outside the explored paths tells little, and may take very long.
            runs = math.ceil(runs * (1 - law.unexplored))
            with patched(compiled.calling(compiled.call_checked) * may_leave_bounds):
                results = [search.run(program, rng) for _ in range(runs)]
            if results:
                hold_against(law, results)

    @contextmanager
    def _one_strike(self) -> Iterator[None]:
        if self._strike:
            raise self._strike.with_traceback(None)
        try:
            with unshown():
                yield
        except Unreliable as strike:
            self._strike = strike
            raise

    def _warm_up(self, program: Program, source: Source, runs: int) -> list[Result]:
        """Let it import its modules, make its generators and fill its caches."""
        rng = _real_generator(source, 0)
        with self.scan.hidden.seeded(0), _bounds_checked():
            return [search.run(program, rng) for _ in range(runs)]

    def _trace(self, program: Program, source: Source, max_paths: int, scratch: Places) -> Law:
        scan, rng = self.scan, stand_in(source)
        if not scan.reach.is_whole:
            raise Unreliable(
                f"The program reaches over {MAX_OBJECTS:,} objects, too many to watch."
            )
        with scan.hidden.restored():
            with patched(scan.sources):
                with listening() as traced:
                    leaves, frontier = self._explore(scan, program, rng, max_paths, scratch)
                replaying = compiled.calling(compiled.call_replaying)
                with patched(replaying), listening(to_calls=True) as real:
                    law = search.tally(replay.confirmed(program, rng, leaves))
            require_like_source(frontier.kernels)
            if law.unexplored <= SLIVER:
                with listening() as unpatched:
                    self._warm_up(program, source, _WARM_UP_RUNS)
                real |= unpatched
        if unseen := real.keys() - traced.keys():
            place = min(map(real.__getitem__, unseen))
            raise Unreliable(f"The program takes a branch at {place} only when it is not traced.")
        return law

    def _explore(
        self, scan: Scan, program: Program, rng: Any, max_paths: int, scratch: Places
    ) -> tuple[list[search.Leaf], Frontier]:
        """Follow every path with state hidden, and each with the same content in `scratch`."""
        hidden = set(self._state.changing)
        unknowns = hiding(scan.reach, self._state.changing) if hidden else scan.opaque
        # To look through the whole process takes as long as some laws do.
        moved = scan.hidden.watch(whole_process=self._laws in (1, 4, 16, 64))
        frontier, runs = Frontier(self._memo), count()

        def forgetful(rng: Any) -> Any:
            if (run := next(runs)) & (run - 1) == 0:  # after 1, 2, 4, 8, ... runs
                self._state.note_changes(memory)
            memory.refill(scratch)
            if not unknowns:
                return program(rng)
            with patched(unknowns):
                return program(rng)

        with patched([*scan.conversions(self._thorough), *compiled.calling(compiled.call_source)]):
            memory = Memory(scan.reach)
            try:
                leaves = search.explore(forgetful, rng, max_paths, frontier)
            finally:
                self._state.note_changes(memory)
                escaped = hidden & memory.changed().keys()
                memory.restore()  # stand-ins may lie anywhere in what it stored
        if escaped:
            raise Unreliable("The program keeps state between calls, out of the tracer's reach.")
        if moved():
            raise Unreliable("The program draws from a generator out of the tracer's reach.")
        scan.hidden.require_independent(frontier)
        return leaves, frontier


def law_of(
    fn: Callable[..., Any], *, source: Source = "generator", max_paths: int = MAX_PATHS
) -> Law:
    """Return the exact law of `fn(rng)`, or of `fn()` if it takes no argument.

    `source` is the kind of generator handed over. After `max_paths` runs the rest of the mass is
    left `unexplored`. A program that cannot be followed raises Untraceable, and one that never
    returns a result raises its own exception.

    >>> law_of(lambda rng: rng.random() < 0.25).probabilities
    {False: Fraction(3, 4), True: Fraction(1, 4)}
    """
    if not callable(fn):
        raise ValueError(f"law_of needs a function, not {type(fn).__name__}")
    program = _as_program(fn)
    tracer = Tracer(program)
    law = tracer.law(program, source=source, max_paths=max_paths, runs=REAL_RUNS)
    if law.errors and not law.probabilities:
        with unshown(), seeded(0, tracer), _bounds_checked():
            program(_real_generator(source, 0))
    return law


def _as_program(fn: Callable[..., Any]) -> Program:
    try:
        parameters = parameters_of(fn)
    except ValueError:  # a function written in C need have no signature
        return lambda rng: fn()
    required = [
        p
        for p in parameters
        if p.default is p.empty and p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)
    ]
    if len(required) > 1:
        names = ", ".join(p.name for p in required)
        raise ValueError(f"law_of needs a function of a generator or of nothing, not of {names}")
    # An optional parameter may be anything, such as a size, unless it is called rng.
    taker = next(iter(required), None) or next((p for p in parameters if p.name == "rng"), None)
    if taker is None:
        return lambda rng: fn()
    if taker.kind is taker.POSITIONAL_ONLY:
        return lambda rng: fn(rng)
    return lambda rng: fn(**{taker.name: rng})


@contextmanager
def seeded(seed: int, tracer: Tracer) -> Iterator[None]:
    """Seed every generator that the tracer's roots can use unasked, and restore them afterwards."""
    with LOCK, tracer.scan.hidden.seeded(seed):
        yield

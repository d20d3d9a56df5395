"""The entry points: the law of a program, and reproducible sampling."""

import gc
import warnings
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cached_property
from typing import Any

import numpy as np

from mcoracle.signatures import parameters_of
from mcoracle.tracing import compiled, search
from mcoracle.tracing.conversions import conversions
from mcoracle.tracing.generators import CLASSES, UNDERLYING, Source, fixed_generator, stand_in
from mcoracle.tracing.hidden import Hidden
from mcoracle.tracing.law import Law, Untraceable
from mcoracle.tracing.patches import Patch, patched
from mcoracle.tracing.reach import Reach
from mcoracle.tracing.rerouting import ENTROPY_GUARDS, rerouted

MAX_PATHS = 20_000
_REAL_RUNS = 16  # at least this many for each law, replays included
_SAMPLES = 4  # of which at least this many are on real generators
_MEMO_CALLS = 64  # laws that share their curves before these are let go

Program = Callable[[Any], Any]


class Scan:
    """The generators that some functions reach, and the patches that tracing them needs."""

    def __init__(self, roots: tuple[Any, ...]) -> None:
        self.reach = Reach(roots)
        self.hidden = Hidden(self.reach)
        self.thorough = False
        self.memo: dict[Any, Any] = {}

    @cached_property
    def generators(self) -> list[Patch]:
        return [*rerouted(self.reach, stand_in, UNDERLYING), *ENTROPY_GUARDS]

    def conversions(self) -> list[Patch]:
        if self.thorough not in self.memo:
            self.memo[self.thorough] = conversions(self.reach, self.thorough)
        return self.memo[self.thorough]  # type: ignore[no-any-return]


@contextmanager
def quietly() -> Iterator[None]:
    """Silence the warnings that extreme draws set off."""
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        yield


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


def check_source(source: Any) -> None:
    if source not in CLASSES:
        raise ValueError(f"source must be one of {', '.join(CLASSES)}, not {source!r}")


class Tracer:
    """Traces many small programs that call the same functions, the `roots`."""

    def __init__(self, *roots: Any) -> None:
        self._roots = roots
        self.scan = Scan(roots)
        self._calls = 0
        self._memo: dict[Any, Any] = {}
        self._generators: dict[Source, tuple[Any, Any]] = {}

    def law(
        self, program: Program, *, source: Source = "generator", max_paths: int = MAX_PATHS
    ) -> Law:
        """Return the exact law of `program(rng)`, or raise Untraceable."""
        check_source(source)
        if not isinstance(max_paths, int | np.integer) or max_paths < 1:
            raise ValueError(f"max_paths must be a positive integer, not {max_paths!r}")
        if source not in self._generators:
            seed = 0 if source == "random" else np.random.PCG64(0)
            self._generators[source] = fixed_generator(source, seed), stand_in(source)
        real, traced = self._generators[source]
        self._calls += 1
        if self._calls % _MEMO_CALLS == 0:
            self._memo = {}
        with quietly(), _collector_paused():
            if self._calls == 1:
                # A first call may import modules and make generators, which the scan must see.
                with self.scan.hidden.seeded(0):
                    self._sample(program, real, 1)
                self.scan = Scan(self._roots)
            with self.scan.hidden.seeded(self._calls):
                samples = self._sample(program, real, _SAMPLES)
                law = search.tally(self._trace(program, traced, max_paths))
                samples += self._sample(program, real, _REAL_RUNS - _SAMPLES - law.paths)
        for sample in samples:
            search.hold_against(law, sample)
        return law

    def _sample(self, program: Program, rng: Any, count: int) -> list[search.Result]:
        with patched(compiled.calling(compiled.call_checked)):
            return [search.run(program, rng) for _ in range(count)]

    def _trace(self, program: Program, rng: Any, max_paths: int) -> list[search.Leaf]:
        scan = self.scan
        moved = scan.hidden.watch(self._calls)
        symbolic = [*scan.conversions(), *compiled.calling(compiled.call_source)]
        try:
            with patched(scan.generators):
                with patched(symbolic):
                    leaves = search.explore(program, rng, max_paths, self._memo)
                if moved():
                    raise Untraceable(
                        "The program draws from a generator out of the tracer's reach."
                    )
                with patched(compiled.calling(compiled.call_replaying)):
                    return search.confirmed(program, rng, leaves)
        except search.NeedsNumber as refusal:
            if scan.thorough:
                raise Untraceable(str(refusal)) from None
        scan.thorough = True
        return self._trace(program, rng, max_paths)


def law_of(
    fn: Callable[..., Any], *, source: Source = "generator", max_paths: int = MAX_PATHS
) -> Law:
    """Return the exact law of `fn(rng)`, or of `fn()` if it takes no argument.

    `source` is the kind of generator handed over. After `max_paths` runs the rest of the mass is
    left `unexplored`. A program that cannot be followed raises Untraceable.

    >>> law_of(lambda rng: rng.random() < 0.25).probabilities
    {False: Fraction(3, 4), True: Fraction(1, 4)}
    """
    if not callable(fn):
        raise ValueError(f"law_of needs a function, not {type(fn).__name__}")
    program = _as_program(fn)
    return Tracer(program).law(program, source=source, max_paths=max_paths)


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


def seeded(seed: int, tracer: Tracer) -> AbstractContextManager[None]:
    """Seed every generator that the tracer's roots can use unasked, and restore them afterwards."""
    return tracer.scan.hidden.seeded(seed)

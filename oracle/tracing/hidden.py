"""The generators that a program can use without being handed them."""

import pickle
import random
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from mcoracle.tracing import streams
from mcoracle.tracing.compiled import numba_states
from mcoracle.tracing.generators import UNDERLYING
from mcoracle.tracing.imports import UNTRACED_IMPORTS
from mcoracle.tracing.law import Unreliable
from mcoracle.tracing.patches import LOCK, Attributes, patched
from mcoracle.tracing.paths import Frontier
from mcoracle.tracing.reach import Reach
from mcoracle.tracing.rerouting import NUMPY_ENTROPY, NUMPY_GLOBAL, STANDARD_GLOBAL

_Random, _seed_random = random.Random, random.Random.seed


class Hidden:
    """The global generators, and those that a program reaches."""

    def __init__(self, reach: Reach) -> None:
        known = [NUMPY_GLOBAL, STANDARD_GLOBAL, *UNDERLYING, *reach.generators]
        every = [streams.stream_of(x) for x in known if not isinstance(x, random.SystemRandom)]
        # Generators on one bit generator take turns at one stream, which the first stands for.
        distinct = {id(stream.source): stream for stream in reversed(every)}
        self._streams = [*distinct.values(), *numba_states()]
        self._leads = streams.leads(self._streams)
        default = getattr(sys.modules.get("torch"), "default_generator", None)
        found = dict.fromkeys([*reach.torch_generators, default])
        self._torch = [streams.Torch(generator) for generator in found if generator]

    def _source(self, generator: Any, in_kernel: bool) -> int:
        compiled = dict(zip((NUMPY_GLOBAL, STANDARD_GLOBAL), numba_states(), strict=False))
        is_numbas = in_kernel and generator in compiled
        return id(compiled[generator] if is_numbas else streams.stream_of(generator).source)

    def require_independent(self, frontier: Frontier) -> None:
        """Raise Unreliable unless the generators that a program used give fresh draws each."""

        def sources(used: set[tuple[Any, bool]]) -> set[int]:
            return {self._source(x.origin, in_kernel) for x, in_kernel in used if x.origin}

        if frontier.drawn_from & frontier.left_seeded:
            raise Unreliable("The program seeds a generator that its next call draws from.")
        drawn, pairs = sources(frontier.drawn_from), zip(self._streams, self._leads, strict=True)
        hindmost = [lead[0] for stream, lead in pairs if id(stream.source) in drawn]
        seeds_another = sources(frontier.seeded) & sources(frontier.drawn_from - frontier.seeded)
        if seeds_another or len(set(hindmost)) < len(hindmost):
            raise Unreliable("The program draws from two generators that share a stream.")

    def watch(self, whole_process: bool) -> Callable[[], bool]:
        """Return a test of whether any of these has moved since, or any generator at all."""
        known, alive = self._streams + self._torch, streams.all_alive() if whole_process else []

        def states() -> list[bytes]:
            found = [*(stream.save() for stream in known), *map(streams.state_of, alive)]
            return list(map(pickle.dumps, found))

        before = states()
        return lambda: states() != before

    @contextmanager
    def restored(self) -> Iterator[None]:
        """Put all states back afterwards."""
        with LOCK:
            before = [(stream, stream.save()) for stream in self._streams + self._torch]
            try:
                with patched([UNTRACED_IMPORTS]):
                    yield
            finally:
                for stream, state in before:
                    stream.restore(state)

    @contextmanager
    def seeded(self, seed: int) -> Iterator[None]:
        """Seed these generators and any made without a seed, then put all states back.

        Generators that give the same numbers go on doing so, since the program's law rests on it.
        """
        entropy = _Random(seed)

        def seed_random(self: Any, a: Any = None, version: int = 2) -> None:
            _seed_random(self, entropy.getrandbits(128) if a is None else a, version)

        seed_random.__name__ = "seed"
        fresh = [
            (*NUMPY_ENTROPY, entropy.getrandbits),
            (Attributes(_Random), "seed", seed_random),
            (vars(random), "seed", seed_random.__get__(STANDARD_GLOBAL)),
        ]
        with self.restored():
            # Each kind on its own, so that no seed depends on which libraries are loaded.
            seeder = _Random(int(seed) + 2**64)
            seeds = [seeder.getrandbits(32) for _ in self._streams]
            for stream, (hindmost, lead) in zip(self._streams, self._leads, strict=True):
                stream.seed(seeds[hindmost], lead)
            seeder.seed(int(seed) + 2**65)
            for generator in self._torch:
                generator.seed(seeder.getrandbits(32))
            with patched(fresh):
                yield

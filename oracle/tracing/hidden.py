"""The generators that a program can use without being handed them."""

import pickle
import random
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from typing import Any

from mcoracle.tracing import streams
from mcoracle.tracing.compiled import numba_states
from mcoracle.tracing.generators import UNDERLYING
from mcoracle.tracing.imports import UNTRACED_IMPORTS
from mcoracle.tracing.patches import LOCK, Attributes, patched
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
        self._streams = list(distinct.values())
        self._leads = streams.leads(self._streams)
        self._torch = reach.torch_generators

    def _others(self) -> dict[str, list[Any]]:
        default = getattr(sys.modules.get("torch"), "default_generator", None)
        torch = dict.fromkeys([*self._torch, default])
        return {"numba": numba_states(), "torch": [streams.Torch(x) for x in torch if x]}

    def _all(self) -> list[Any]:
        return [*self._streams, *chain.from_iterable(self._others().values())]

    def repeat_each_other(self, generators: Iterable[Any]) -> bool:
        """Return whether two of these generators give the same numbers."""
        used = {id(streams.stream_of(generator).source) for generator in generators}
        twins = defaultdict(list)
        for stream, (hindmost, _) in zip(self._streams, self._leads, strict=True):
            if id(stream.source) in used:
                twins[hindmost].append(stream)
        return any(len(group) > 1 for group in twins.values())

    def watch(self, whole_process: bool) -> Callable[[], bool]:
        """Return a test of whether any of these has moved since, or any generator at all."""
        known, alive = self._all(), streams.all_alive() if whole_process else []

        def states() -> list[bytes]:
            found = [*(stream.save() for stream in known), *map(streams.state_of, alive)]
            return list(map(pickle.dumps, found))

        before = states()
        return lambda: states() != before

    @contextmanager
    def restored(self) -> Iterator[None]:
        """Put all states back afterwards."""
        with LOCK:
            before = [(stream, stream.save()) for stream in self._all()]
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
            # Apart from the entropy, whose course must not depend on which modules are loaded.
            seeder = _Random(f"generators {seed}")
            seeds = [seeder.getrandbits(32) for _ in self._streams]
            for stream, (hindmost, lead) in zip(self._streams, self._leads, strict=True):
                stream.seed(seeds[hindmost])
                stream.skip(lead)
            for library, others in self._others().items():
                seeder.seed(f"{library} {seed}")
                for other in others:
                    other.seed(seeder.getrandbits(32))
            with patched(fresh):
                yield

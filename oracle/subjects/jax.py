"""A JAX function as a subject: batched by `jit` and `vmap` where it allows that."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple

import numpy as np
lazy import jax

from mcoracle.families.case import Call
from mcoracle.families.model_case import Model
from mcoracle.subjects import roles
from mcoracle.subjects.reading import Reading
from mcoracle.subjects.subject import Result, Results, Subject


class _Pace(NamedTuple):
    """Each batch size is compiled anew, so one size serves all inputs of one shape."""

    draws: int
    numbers_in_a_batch: int


_BATCHED = _Pace(100_000, 2**15)
_CALLING_BACK = _Pace(1_000, 2**7)  # compiled, but each run returns to Python
_LOOPED = _Pace(1_000, 0)
# A report compiles some forty shapes and runs each briefly, so optimising them does not pay.
_QUICK_COMPILING = {"xla_backend_optimization_level": 0, "xla_cpu_use_fusion_emitters": False}


@cache
def _compiler_options() -> dict[str, object]:
    """Return those of our options that this release of XLA has: it refuses any other."""
    known: dict[str, object] = {}
    for name, value in _QUICK_COMPILING.items():
        with suppress(Exception):
            jax.jit(lambda: 0, compiler_options={name: value})()
            known[name] = value
    return known


class JaxSubject(Subject):
    """A function that takes a key. JAX is imported only once such a function is met."""

    dtype = "float32"
    draws = _BATCHED.draws
    compiles_each_size = True
    opaque = "JAX draws from keys"

    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self._key_shape = jax.random.key_data(jax.random.key(0)).shape
        self._compiled: dict[tuple[Any, ...], Callable[..., Any] | None] = {}
        self._pace: _Pace | None = None
        self.binding = str(reading)
        self.takes_n = reading.role("n") is not None

    def sample(self, call: Call, count: int, seed: int, background: int = 0) -> Results:
        slots = self._reading.slots
        values = [
            None if slot.role is roles.KEY else slot.role.value(call.arguments, None)
            for slot in slots
        ]
        traced = {i: v for i, v in enumerate(values) if isinstance(v, np.ndarray | Model)}
        leaves = jax.tree.leaves(traced)
        if any(leaf.dtype == np.float64 for leaf in leaves) and not jax.config.jax_enable_x64:
            raise ValueError("JAX would narrow float64: set JAX_ENABLE_X64=1, or use float32")
        settings = tuple(None if i in traced else value for i, value in enumerate(values))

        def once(key: Any, arrays: dict[int, Any]) -> Any:
            given = [arrays.get(i, key if v is None else v) for i, v in enumerate(settings)]
            return self._reading.invoke(given)

        def batch(words: Any, arrays: dict[int, Any]) -> Any:
            return jax.vmap(once, in_axes=(0, None))(jax.random.wrap_key_data(words), arrays)

        width = max(call.arguments.get("n", 1), *(leaf.size for leaf in leaves), 8)
        shape = (settings, *((leaf.shape, leaf.dtype) for leaf in leaves))
        if shape not in self._compiled:
            self._compiled[shape] = jax.jit(batch, compiler_options=_compiler_options())
        # Python control flow on values stops a batch. If it is a fault, the plain calls will tell.
        if compiled := self._compiled[shape]:
            with suppress(Exception):
                self._pace = self._pace or self._pace_of(batch, traced)
                self.draws = self._pace.draws
                if self._pace.numbers_in_a_batch:
                    size = max(1, self._pace.numbers_in_a_batch // width)
                    words = self._words(seed, -(-count // size), size)
                    batches = [compiled(part, traced) for part in words]
                    joined = jax.tree.map(lambda *b: np.concatenate(b)[:count], *batches)
                    return self._read(joined, count)
        self._compiled[shape], self.draws = None, _LOOPED.draws
        arrays = jax.tree.map(jax.numpy.asarray, traced)
        keys = map(jax.random.wrap_key_data, self._words(seed, count))
        return [self._attempt(once, key, arrays) for key in keys]

    def _words(self, seed: int, *shape: int) -> Any:
        """Return the data of fresh keys. Splitting costs more to compile than most subjects do."""
        rng = np.random.default_rng(seed)
        return rng.integers(2**32, size=(*shape, *self._key_shape), dtype=np.uint32)

    def _pace_of(self, batch: Callable[..., Any], arrays: dict[int, Any]) -> _Pace:
        first, second = (
            jax.jit(lambda *given: batch(*given)).lower(self._words(0, 1), arrays).as_text()
            for _ in range(2)
        )
        if "python_cpu_callback" in first:
            return _CALLING_BACK
        # Compiling would freeze a draw from numpy, and a right function would look biased.
        return _BATCHED if first == second else _LOOPED

    def _attempt(self, function: Callable[..., Any], *arguments: Any) -> Result:
        try:
            return self._reading.read(function(*arguments))
        except Exception as error:
            return error.with_traceback(None)

    def _read(self, results: Any, count: int) -> Results:
        """Read a batch as one matrix, if that gives what reading its first runs one by one does."""
        tree = jax.tree

        def run(k: int) -> Result:
            return self._attempt(tree.map, lambda leaf: leaf[k], results)

        first: list[Any] = [run(k) for k in range(min(count, 8))]
        leaves = [leaf.reshape(count, -1) for leaf in tree.leaves(results)]
        for parts in (leaves, *([leaf] for leaf in leaves)):
            if parts and self._reading.returns == "as is":
                matrix = np.hstack(parts)
                if all(map(np.array_equal, first, matrix)):
                    return matrix.astype(np.asarray(first[0]).dtype)
        return [run(k) for k in range(count)]

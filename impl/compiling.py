"""How kernels are compiled."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, cast

from numba import njit
from numba.core.caching import FunctionCache
from numba.extending import register_jitable


class _OptionalCache(FunctionCache):
    """numba's cache on disk. If it is damaged or the disk is full, that costs only time."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(sig, target_context)  # type: ignore[no-untyped-call]
        except Exception:  # Unpickling a damaged file can raise anything.
            with suppress(OSError):
                # Otherwise a damaged index would stop every later save.
                self.flush()  # type: ignore[no-untyped-call]
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(Exception):
            super().save_overload(sig, data)  # type: ignore[no-untyped-call]


def keep_on_disk(compiled: Any) -> None:
    """Cache a numba function's machine code where possible. The cache never makes a call fail."""
    with suppress(RuntimeError):  # neither the install nor the user's cache folder is writable
        compiled._cache = _OptionalCache(compiled.py_func)  # type: ignore[no-untyped-call]


def kernel[**Parameters, Result](
    function: Callable[Parameters, Result],
) -> Callable[Parameters, Result]:
    """Compile `function` on its first call, and keep the machine code on disk if possible.

    There is no fast-math, so the compiled code rounds exactly as its Python source does. numba
    does not notice a change to a kernel in another file, so kernels call only their own file's.
    """
    compiled = njit(error_model="numpy")(function)
    if compiled is not function:  # NUMBA_DISABLE_JIT leaves it as it is
        keep_on_disk(compiled)
    return cast(Callable[Parameters, Result], compiled)


def subroutine[**Parameters, Result](
    function: Callable[Parameters, Result],
) -> Callable[Parameters, Result]:
    """Let kernels call `function`. With no entry point from Python, it compiles faster."""
    register_jitable(error_model="numpy", no_cfunc_wrapper=True)(function)
    return function

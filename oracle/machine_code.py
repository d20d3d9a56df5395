"""Keeps what numba compiles on disk."""

from contextlib import suppress
from typing import Any

from numba.core.caching import FunctionCache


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

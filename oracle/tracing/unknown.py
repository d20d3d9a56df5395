"""A value that differs from call to call, such as a counter or the clock."""

import time
from collections.abc import Callable
from typing import Any, NoReturn

from mcoracle.tracing.paths import Distrust, Path, refuse

_CLOCKS = ("time", "perf_counter", "monotonic", "process_time", "thread_time")
_ARITHMETIC = ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "matmul")
_BITWISE = ("and", "or", "xor", "lshift", "rshift")
_ABSORBING = (
    *(f"{side}{name}" for name in _ARITHMETIC + _BITWISE for side in ("", "r")),
    *("lt", "le", "gt", "ge", "eq", "ne", "neg", "pos", "abs", "invert", "round"),
    *("getitem", "setitem", "delitem", "next"),
)
_REVEALING = (
    *("bool", "int", "float", "complex", "index", "hash", "len", "iter", "contains"),
    *("repr", "format", "array", "buffer", "reduce_ex", "divmod", "enter", "setattr", "call"),
)
_RECORDING = frozenset({"append", "appendleft", "extend", "add", "update", "write", "flush"})


class Unknown:
    """It can be counted with, stored and added to. A run that looks at it is refused."""

    __slots__ = ("_kind", "_origin")
    _kind: type
    _origin: str

    def __init__(self, kind: type, origin: str) -> None:
        object.__setattr__(self, "_kind", kind)
        object.__setattr__(self, "_origin", origin)

    @property  # type: ignore[misc]
    def __class__(self) -> Any:  # so that isinstance answers as it does on the real value
        # Other compiled libraries take isinstance at its word, and would read our memory as theirs.
        return self._kind if self._kind.__module__ in ("builtins", "numpy") else Unknown

    def _absorb(self, *args: Any, **options: Any) -> Unknown:
        return self

    def _reveal(self, *args: Any, **options: Any) -> NoReturn:
        refuse(Distrust(f"depends on {self._origin}"))

    def __getattr__(self, name: str) -> Any:
        return self._absorb if name in _RECORDING else self._reveal()


for _name in _ABSORBING:
    setattr(Unknown, f"__{_name}__", Unknown._absorb)
for _name in _REVEALING:
    setattr(Unknown, f"__{_name}__", Unknown._reveal)


def _unread(clock: Callable[[], float]) -> Callable[[], Any]:
    reading = Unknown(type(clock()), "the clock")
    return lambda: reading if Path.current else clock()


# Replacements for the functions of `time` that read a clock.
CLOCKS = {name: _unread(getattr(time, name)) for c in _CLOCKS for name in (c, f"{c}_ns")}

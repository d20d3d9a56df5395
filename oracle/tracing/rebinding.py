"""Follows `array += draw` on a real array, which cannot hold a draw.

The statement binds its name to whatever we return, so we return a stand-in. The real array then
has the wrong content, which is harmless only if nothing can read it: the binding must free it.
"""

import dis
import sys
import weakref
from functools import cache
from types import CodeType, FrameType
from typing import Any

from mcoracle.tracing.paths import Path


@cache
def _binding_after(code: CodeType, offset: int) -> int | None:
    """Return where the result is stored, if an augmented assignment is at this offset."""
    operation, *rest = (step for step in dis.get_instructions(code) if step.offset >= offset)
    if operation.opname != "BINARY_OP" or not operation.argrepr.endswith("="):
        return None
    return next((step.offset for step in rest if step.opname.startswith("STORE")), None)


def abandon(array: Any, caller: FrameType) -> bool:
    """Return whether a stand-in may replace the array, which the path then waits to see freed."""
    binding, path = _binding_after(caller.f_code, caller.f_lasti), Path.current
    owner = array if array.base is None else array.base
    can_be_freed = type(owner) is type(array) and owner.flags.owndata
    if path is None or binding is None or not can_be_freed or id(owner) in path.abandoned:
        return False
    address, abandoned = id(owner), path.abandoned

    def freed(_: object) -> None:
        if sys._getframe(1) is caller and caller.f_lasti == binding:
            del abandoned[address]

    abandoned[address] = weakref.ref(owner, freed)
    return True

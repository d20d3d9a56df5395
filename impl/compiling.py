"""How kernels are compiled."""

from collections.abc import Callable
from typing import cast

from numba import njit
from numba.extending import register_jitable

from mcoracle.machine_code import keep_on_disk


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

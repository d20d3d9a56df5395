"""How kernels are compiled."""

from collections.abc import Callable
from typing import cast

from numba import njit
from numba.extending import register_jitable


def kernel[**Parameters, Result](
    function: Callable[Parameters, Result],
) -> Callable[Parameters, Result]:
    """Compile `function` on its first call, and keep the machine code on disk if possible.

    There is no fast-math, so the compiled code rounds exactly as its Python source does. numba
    does not notice a change to a kernel in another file, so kernels call only their own file's.
    """
    try:
        compiled = njit(error_model="numpy", cache=True)(function)
    except RuntimeError:  # neither the install nor the user's cache folder is writable
        compiled = njit(error_model="numpy")(function)
    return cast(Callable[Parameters, Result], compiled)


def subroutine[**Parameters, Result](
    function: Callable[Parameters, Result],
) -> Callable[Parameters, Result]:
    """Let kernels call `function`. With no entry point from Python, it compiles faster."""
    register_jitable(error_model="numpy", no_cfunc_wrapper=True)(function)
    return function

"""Say where in a subject's own code an exception was raised."""

import sys
from pathlib import PurePath
from traceback import walk_tb

from mcoracle.tracing.listening import aside

_NOT_ITS_OWN = {"mcoracle", "numpy", "scipy", "numba", "jax", *sys.stdlib_module_names}


@aside
def note_place(error: Exception) -> None:
    """Add the innermost such line as a note, which outlives the traceback."""
    own = [
        f"at {PurePath(frame.f_code.co_filename).name}:{line}"
        for frame, line in walk_tb(error.__traceback__)
        if str(frame.f_globals.get("__name__")).partition(".")[0] not in _NOT_ITS_OWN
    ]
    if own and own[-1] not in getattr(error, "__notes__", ()):
        error.add_note(own[-1])

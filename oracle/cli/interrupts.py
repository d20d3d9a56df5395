"""Make Ctrl-C final. Python discards a KeyboardInterrupt that lands in a finaliser."""

import _thread
import os
import signal
import time
from collections.abc import Callable
from contextlib import suppress

INTERRUPTED = 130

_SECONDS_TO_UNWIND = 0.5  # In which the subject's processes end and the cursor comes back.


def interruptibly(run: Callable[[], int]) -> int:
    """Return the exit code from `run`, or 130 after Ctrl-C, whatever became of the exception."""
    pressed, code = False, INTERRUPTED

    def interrupt(*_: object) -> None:
        nonlocal pressed
        pressed = True
        _thread.start_new_thread(_exit_soon, ())  # `threading` takes locks that we may be holding.
        raise KeyboardInterrupt

    previous = signal.getsignal(signal.SIGINT)
    try:
        with suppress(KeyboardInterrupt):
            if previous != signal.SIG_IGN:  # as it is in a shell's background job
                signal.signal(signal.SIGINT, interrupt)
            code = run()
    finally:
        signal.signal(signal.SIGINT, previous)
    return INTERRUPTED if pressed else code


def _exit_soon() -> None:
    time.sleep(_SECONDS_TO_UNWIND)
    os._exit(INTERRUPTED)

"""Stop a run that our own scripted draws, or our guess at its arguments, has made endless."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import process_time
from typing import Any

from mcoracle.families.outputs import BrokenContract

SECONDS = 4  # of CPU time, which leaves room to compile a branch that only this run takes
_TIMES_THE_FIRST_RUN = 10


class Overrun(BaseException):
    """Not an Exception, so that the subject's own `except` lets it through."""


def _interrupt(number: int, frame: object) -> None:
    raise Overrun


@contextmanager
def limited(seconds: float) -> Iterator[None]:
    """Raise Overrun after so much CPU time, unless that is zero.

    Signals reach only the main thread, and this timer exists only on Unix; elsewhere there is none.
    """
    in_main_thread = threading.current_thread() is threading.main_thread()
    if not (seconds and in_main_thread and hasattr(signal, "setitimer")):
        yield
        return
    handler = signal.signal(signal.SIGVTALRM, _interrupt)
    try:
        signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, handler)


def bounded[Result](program: Callable[[Any], Result]) -> Callable[[Any], Result]:
    """Return the program with a limit on each run after the first, which is an ordinary one."""
    seconds = 0.0

    def run(rng: Any) -> Result:
        nonlocal seconds
        start = process_time()
        try:
            with limited(seconds):
                return program(rng)
        except Overrun:
            raise BrokenContract("it does not return") from None
        finally:
            seconds = seconds or SECONDS + _TIMES_THE_FIRST_RUN * (process_time() - start)

    return run

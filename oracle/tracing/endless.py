"""Stop a run that our own scripted draws, or our guess at its arguments, has made endless."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

SECONDS = 4  # of CPU time, which leaves room to compile a branch that only this run takes
_LAST_LOOK = 1 / 8  # the share of the time that is added, to see whether the run still draws


class Overrun(BaseException):
    """Not an Exception, so that the subject's own `except` lets it through."""

    def __init__(self, advanced: bool) -> None:
        self.advanced = advanced


class Stuck(TimeoutError):
    """A run has stopped drawing, and does not return."""


class StillDrawing(TimeoutError):
    """A run goes on drawing, as a right rejection loop does when acceptance is rare."""


@contextmanager
def limited(seconds: float, progress: Callable[[], object] = bool) -> Iterator[None]:
    """Raise Overrun after so much CPU time, unless that is zero. It says if `progress` still moved.

    Signals reach only the main thread, and this timer exists only on Unix; elsewhere there is none.
    """
    in_main_thread = threading.current_thread() is threading.main_thread()
    if not (seconds and in_main_thread and hasattr(signal, "setitimer")):
        yield
        return
    seen = []

    def look(number: int, frame: object) -> None:
        seen.append(progress())
        if len(seen) > 1:
            raise Overrun(advanced=seen[0] != seen[1])

    handler = signal.signal(signal.SIGVTALRM, look)
    try:
        signal.setitimer(signal.ITIMER_VIRTUAL, seconds, seconds * _LAST_LOOK)
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, handler)

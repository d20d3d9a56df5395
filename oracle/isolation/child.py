"""Exchange lines with a process that may hang, die or flood its output at any moment."""

import os
import re
import selectors
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack, suppress
from pathlib import Path
from time import monotonic
from typing import Literal, Self

from mcoracle.text import printable

LONGEST_LINE = 2**27  # bytes; a million particles with their weights take under a third of it

_CHUNK = 2**16
_LAST_WORDS = 300
_LONGEST_WAIT = 3600.0  # the selector overflows on a huge timeout

type Blame = Literal["subject", "unknown", "misuse"]


class Stopped(BaseException):
    """The subject's process gave no answer. `claim` is a sentence about it.

    It is no Exception, so that hypothesis does not take it for a failure to shrink.
    """

    def __init__(self, blame: Blame, claim: str, printed: str = "") -> None:
        super().__init__(claim)
        self.blame, self.claim, self.printed = blame, claim, printed


def _death(code: int) -> tuple[Blame, str]:
    if code >= 0:
        return "subject", f"it exits the process with status {code}"
    name = next((known.name for known in signal.Signals if known == -code), f"signal {-code}")
    # These come from outside, as when memory runs out.
    if -code in (signal.SIGKILL, signal.SIGTERM, signal.SIGXCPU):
        return "unknown", f"its process is killed by {name}, perhaps for lack of memory or time"
    return "subject", f"it crashes with {name} ({signal.strsignal(-code)})"


class Child:
    """A process, started without a shell. Leaving the `with` block ends it and its descendants.

    A message is what follows `marker` on a line of its standard output, the marker included.
    Other output is counted in `noise`, and only its end is kept.
    """

    def __init__(self, command: list[str], marker: re.Pattern[bytes]) -> None:
        if os.name != "posix":
            raise ValueError("running a subject apart needs Linux or macOS: use the Python checks")
        self._marker, self.noise = marker, 0
        self._unsent, self._unread, self._tail = memoryview(b""), bytearray(), b""
        self._messages: list[bytes] = []
        with ExitStack() as stack:
            self._lifeline, far_end = map(stack.enter_context, socket.socketpair())
            # Keeping the reading end open here too means that no write can raise SIGPIPE.
            stdin, self._stdin = os.pipe()
            stack.callback(os.close, stdin)
            stack.callback(os.close, self._stdin)
            os.set_blocking(self._stdin, False)
            keeper = [sys.executable, "-I", "-S", str(Path(__file__).with_name("keeper.py"))]
            self._keeper = subprocess.Popen(
                [*keeper, str(far_end.fileno()), *command],
                stdin=stdin,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                pass_fds=[far_end.fileno()],
                start_new_session=True,  # out of reach of the terminal, and it of the subject
            )
            stack.enter_context(self._keeper)
            stack.callback(self._lifeline.close)
            far_end.close()
            self._selector = stack.enter_context(selectors.DefaultSelector())
            for source in (self._keeper.stdout, self._keeper.stderr, self._lifeline):
                self._selector.register(source or -1, selectors.EVENT_READ)
            self._cleanup = stack.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    @property
    def last_words(self) -> str:
        """The end of what it printed besides messages, safe to show."""
        text = " ".join(self._tail.decode(errors="replace").split())
        return printable(("..." if self.noise > len(self._tail) else "") + text)

    def send(self, line: bytes) -> None:
        """Write a line. What the pipe cannot hold follows while waiting for the next message."""
        if not self._unsent:
            self._selector.register(self._stdin, selectors.EVENT_WRITE)
        self._unsent = memoryview(bytes(self._unsent) + line + b"\n")
        self._write()

    def _write(self) -> None:
        with suppress(BlockingIOError):
            self._unsent = self._unsent[os.write(self._stdin, self._unsent) :]
        if not self._unsent:
            self._selector.unregister(self._stdin)

    def receive(self, timeout: float | None) -> bytes:
        """Return the next message, or raise Stopped if none comes in `timeout` seconds."""
        deadline = monotonic() + (float("inf") if timeout is None else timeout)
        while not self._messages:
            left = deadline - monotonic()
            ready = [key for key, _ in self._selector.select(min(left, _LONGEST_WAIT))]
            # Output comes before the news of a death, since it may hold the answer or the cause.
            pipes = [key for key in ready if key.fileobj is not self._lifeline]
            for key in pipes:
                self._serve(key)
            if ready and not pipes:
                raise self._stopped(*_death(int(self._lifeline.recv(16) or -signal.SIGKILL)))
            if left <= 0 and not self._messages:
                raise self._stopped("unknown", f"it gives no answer within {timeout:g} s")
        return self._messages.pop(0)

    def _stopped(self, blame: Blame, claim: str) -> Stopped:
        self._overhear(self._unread)
        return Stopped(blame, claim, self.last_words)

    def _serve(self, key: selectors.SelectorKey) -> None:
        if key.events == selectors.EVENT_WRITE:
            self._write()
        elif not (chunk := os.read(key.fd, _CHUNK)):
            self._selector.unregister(key.fd)
        elif key.fileobj is self._keeper.stderr:
            self._overhear(chunk)
        else:
            self._split(chunk)

    def _split(self, chunk: bytes) -> None:
        whole, newline, rest = chunk.rpartition(b"\n")
        if newline:
            lines, done = self._unread + whole + newline, 0
            self._unread = bytearray()
            while found := self._marker.search(lines, done):
                self._overhear(lines[done : found.start()])
                done = lines.index(newline, found.start()) + 1
                self._messages.append(bytes(lines[found.start() : done]))
            self._overhear(lines[done:])
        self._unread += rest
        if len(self._unread) > LONGEST_LINE:
            raise self._stopped("unknown", f"it prints a line of over {LONGEST_LINE >> 20} MiB")

    def _overhear(self, output: bytes | bytearray) -> None:
        self.noise += len(output)
        self._tail = (self._tail + output[-_LAST_WORDS:])[-_LAST_WORDS:]

"""What every command shares in printing: the console, `--json`, and progress."""

import io
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Annotated, Any

import typer
from rich.console import Console
from rich.text import Text

from mcoracle.text import printable

JsonOption = Annotated[
    bool, typer.Option("--json", help="Print one JSON document, and nothing else.")
]


class Unfailing:
    """A stream on which a full disk or a narrow encoding stops no command before its verdict."""

    def __init__(self, stream: Any) -> None:
        self._stream = stream or io.StringIO()  # None if the shell has closed it
        self.error: OSError | None = None
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        """Write the text, or remember in `error` why it is lost."""
        with self._remembering():
            self._stream.write(text)
        return len(text)

    def flush(self) -> None:
        """Write what is pending, likewise."""
        with self._remembering():
            self._stream.flush()

    @contextmanager
    def _remembering(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            with suppress(OSError):  # Left open, it would fail again as Python exits.
                self._stream.close()
            self._stream, self.error = io.StringIO(), error


def console(*, stderr: bool = False) -> Console:
    """Return a console that shows text as it is, reading no markup in it and cutting no line."""
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, soft_wrap=not stderr)


def print_json(document: object) -> None:
    """Print `document` on standard output."""
    print(json.dumps(document, indent=2, allow_nan=False))


@contextmanager
def progress(label: str) -> Iterator[Callable[[str], None]]:
    """Show a spinner if standard error is a terminal; yield a function that sets its text."""
    terminal = console(stderr=True)
    if not terminal.is_terminal:
        yield lambda _: None
        return
    with terminal.status(Text(label)) as status:
        yield lambda step: status.update(Text(printable(step)))

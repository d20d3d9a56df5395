"""Copy input from a pipe to a file: neither the worker nor a replay could read the pipe again."""

import shutil
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

from mcoracle.files import write_whole
from mcoracle.reading.saved import read_bytes
from mcoracle.reading.weights import MAX_MEGABYTES, file_and_column
from mcoracle.report import Report

_INPUTS = ("weights", "p", "q", "model")
_STREAMS = ("/dev/stdin", "/dev/fd/", "/proc/self/fd/")


def with_copies(check: Callable[[dict[str, Any]], Report], options: dict[str, Any]) -> Report:
    """Run `check` with a file in place of each pipe. The files stay only if a replay names them."""
    places = {key: file_and_column(options.get(key) or "") for key in _INPUTS}
    piped = {key: place[0] for key, place in places.items() if place and _is_pipe(place[0])}
    if not piped:
        return check(options)
    with ExitStack() as cleanup:
        try:
            folder = Path(mkdtemp(prefix="mcoracle-"))
        except OSError as error:
            raise ValueError(f"cannot copy the piped input to a file: {error.strerror}") from None
        cleanup.callback(shutil.rmtree, folder, ignore_errors=True)
        copies = {pipe: folder / key for key, pipe in piped.items()}  # p and q may share one
        for pipe, copy in copies.items():
            write_whole(copy, read_bytes(pipe, MAX_MEGABYTES))
        moved = {k: options[k].replace(pipe, str(copies[pipe]), 1) for k, pipe in piped.items()}
        try:
            report = check(options | moved)
        except ValueError as error:
            message = str(error)
            for pipe, copy in copies.items():
                message = message.replace(str(copy), pipe)
            raise ValueError(message) from None
        if any(folder.name in f.replay for each in report.checks for f in each.findings):
            cleanup.pop_all()
        return report


def _is_pipe(path: str) -> bool:
    return path.startswith(_STREAMS) or Path(path).is_fifo()

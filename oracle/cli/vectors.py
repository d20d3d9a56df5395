"""`mcoracle vectors`: write exact reference cases as JSON."""

import os
from pathlib import Path
from typing import Annotated

import typer

from mcoracle.cli.output import JsonOption, print_json, progress
from mcoracle.text import printable
lazy from mcoracle.vectors.schema import VERSION
lazy from mcoracle.vectors.writing import SCHEMA, write_vectors


def _folder(out: str) -> Path:
    if not out.strip():
        raise ValueError("--out is empty: name a folder, or . for the working one")
    folder = Path(os.path.expanduser(out))
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except FileExistsError:
        raise ValueError(f"cannot write to {folder}: it is not a folder") from None
    except OSError as error:
        raise ValueError(f"cannot make the folder {folder}: {error.strerror}") from None
    return folder


def vectors(
    out: Annotated[
        str, typer.Option("--out", metavar="DIR", help="The folder to write to. It may be new.")
    ],
    as_json: JsonOption = False,
) -> None:
    """Write exact reference cases, and their schema, as JSON for use in any language."""
    folder = _folder(out)
    with progress("computing the vectors"):
        written = write_vectors(folder)
    if as_json:
        files = [{"path": str(folder / name), "cases": count} for name, count in written.items()]
        print_json({"version": VERSION, "schema": str(folder / SCHEMA), "files": files})
        return
    print(printable(f"{folder / SCHEMA}: the format, version {VERSION}"))
    for name, count in written.items():
        print(printable(f"{folder / name}: {count} cases"))

"""Tell names from values, and find the weights among a file's columns."""

import re
from collections.abc import Sequence
from contextlib import suppress
from reprlib import repr as brief
from typing import NamedTuple

from mcoracle.reading.names import plain
from mcoracle.reading.numbers import INFINITE, MISSING, NUMERAL

_LISTED = 8  # Names in a message.

# A name may start with a year, as "2024 run" does, but "0.62x" is a mistyped weight.
_NAME = re.compile(r"[#%]\Z|(?:\d{4} |\d+(?:st|nd|rd|th) |[#%(\[] ?)?(?:[^\W\d]|%\))")
_SPREADSHEET_ERROR = re.compile(r"#[A-Z/0]+[!?]|Err:\d+")
_DATE = re.compile(r"\d{4}([-/.])\d\d?\1\d\d?|\d\d?([-/.])\d\d?\2\d\d")
_TOTAL = re.compile(r"(grand )?(totals?|sum|mean|average):?", re.IGNORECASE)
_WEIGHTS = re.compile(r"(.*\.)?weights?", re.IGNORECASE)
_PERHAPS_WEIGHTS = re.compile(r"[wpq]|.*(weight|prob|count|freq|mass).*", re.IGNORECASE)


class Column(NamedTuple):
    """A column of a table, or a list in a document. `name` is empty if it has none."""

    name: str
    cells: Sequence[str]


def is_name(cell: str) -> bool:
    """Say whether a cell can only be a heading or a label.

    >>> [is_name(cell) for cell in ["weight (%)", "Run 12", "P(x)", "NA", "#DIV/0!", "0.62x"]]
    [True, True, True, False, False, False]
    """
    no_names = (MISSING, INFINITE, _SPREADSHEET_ERROR)
    return bool(_NAME.match(cell)) and not any(kind.fullmatch(cell) for kind in no_names)


def is_date(cell: str) -> bool:
    """Say whether a cell starts with a date."""
    return _DATE.match(cell) is not None


def are_labels(cells: Sequence[str]) -> bool:
    """Say whether there are names or dates among the cells, and no number."""
    named = (is_name(cell) or is_date(cell) for cell in cells)
    numbers = (NUMERAL.fullmatch(cell) and not is_date(cell) for cell in cells)
    return not any(numbers) and any(named)


def are_row_numbers(cells: Sequence[str]) -> bool:
    """Say whether the cells count up from 0 or from 1."""
    with suppress(ValueError, IndexError):
        start = float(cells[0])
        return start in (0, 1) and all(float(cell) == start + i for i, cell in enumerate(cells))
    return False


def refuse_total(labels: Sequence[str]) -> None:
    """Refuse a total at the end, which would pass for one more weight."""
    if len(labels) > 1 and _TOTAL.fullmatch(labels[-1]):
        raise ValueError(f"{brief(labels[-1])} may not be one of the weights: remove or rename it")


def suggests_weights(name: str) -> bool:
    """Say whether a name is one that people give to weights."""
    return _PERHAPS_WEIGHTS.fullmatch(name) is not None


def weights_column(columns: Sequence[Column], wanted: str | None) -> Column:
    """Return the column with the name or number `wanted`, or else the only one that fits.

    >>> weights_column([Column("id", ["1", "2"]), Column("x", ["0.6", "0.4"])], None).name
    'x'
    """
    for column in columns:
        refuse_total(column.cells)
    if wanted is not None:
        return _named(columns, wanted)
    if len(columns) == 1:
        return columns[0]
    numeric = [column for column in columns if not are_labels(column.cells)]
    found = (
        [column for column in numeric if _WEIGHTS.fullmatch(column.name)]
        or [c for c in numeric if suggests_weights(c.name) or not are_row_numbers(c.cells)]
        or (numeric if numeric == [columns[-1]] else [])  # Labels, then the weights 1, 2, 3.
    )
    found = [column for column in found if any(column.cells)] or found
    if len(found) != 1:
        rows = max(len(column.cells) for column in columns)
        raise ValueError(
            f"the weights form a table of {rows:,} rows and {len(columns):,} columns: give one "
            f"row or one column, or name one as FILE:COLUMN, from {_choices(columns)}"
        )
    return found[0]


def _named(columns: Sequence[Column], wanted: str) -> Column:
    found = (
        [column for column in columns if column.name == wanted]
        or [column for column in columns if plain(column.name) == plain(wanted)]
        or [column for number, column in enumerate(columns, 1) if str(number) == wanted]
    )
    if len(found) > 1:
        raise ValueError(f"{len(found)} columns are named {brief(wanted)}: give its number, from 1")
    if not found:
        raise ValueError(f"there is no column {brief(wanted)}: choose from {_choices(columns)}")
    return found[0]


def _choices(columns: Sequence[Column]) -> str:
    names = [column.name[:40] or str(i) for i, column in enumerate(columns[:_LISTED], 1)]
    return ", ".join([*names, "..."] if len(columns) > _LISTED else names)

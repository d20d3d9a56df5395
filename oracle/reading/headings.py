"""Tell a table's titles and headings from its values, or say why that is in doubt."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from reprlib import repr as brief

from mcoracle.reading.columns import are_labels, are_row_numbers, is_date, is_name

type Row = list[str]

SAMPLE = 50  # Rows at the end of a table, from which its shape is told.

_ROUNDING = 1e-3  # Printed decimals may miss a sum of 1 by so much.
_WORD_AND_NUMBER = re.compile(r"[^\W\d]\w*(?: *(?P<sign>=) *| )(?P<number>[\d.]\S*)")
_FLOAT = re.compile(r"\d+(\.\d+)?e[+-]\d+|\d+\.\d+")  # As pandas writes one.


def count_headings(rows: list[Row]) -> int:
    """Return how many rows stand above the values.

    >>> count_headings([["Run", "12"], ["weight"], ["0.6"], ["0.4"]])
    2
    """
    widths = Counter(len(row) for row in reversed(rows[-SAMPLE:]) if not _has_no_value(row))
    width = max(widths, key=widths.__getitem__, default=1)
    labelled = any(map(is_name, rows[-1][:1]))
    count = 0
    for row, below in zip(rows, rows[1:], strict=False):
        is_title = not labelled and len(row) != width and is_name(" ".join(row))
        if not (_has_no_value(row) or is_title or _numbers_the_columns(row, below)):
            break
        count += 1
    while count and not rows[count - 1]:  # A blank cell under the heading is a missing value.
        count -= 1
    # "Run 12" is a heading. "w = 12", "about 0.6", or "about 12" under a heading, may be a weight.
    last = _WORD_AND_NUMBER.fullmatch(" ".join(rows[count - 1])) if count and width == 1 else None
    if last and (last["sign"] or "." in last["number"] or count > 1):
        raise ValueError(f"{brief(last[0])} may be a title or the first weight: remove the word")
    return count


def _has_no_value(row: Row) -> bool:
    return all(is_name(cell) or is_date(cell) for cell in row if cell)


def _numbers_the_columns(row: Row, below: Row) -> bool:
    """Say whether a row numbers the columns, as pandas does if they have no names."""
    if not below or not below[0] or not all(map(str.isdigit, row[1:])):
        return False
    if not row[0]:
        return len(row) == len(below)
    if row[1:] == ["0"] and is_name(row[0]) and below[0] == "0":  # A named index.
        return True
    if row == pandas_names(len(below) - 1):  # A printed DataFrame.
        return True
    if are_labels([row[0], below[0]]):
        row, below = row[1:], below[1:]
    decimals = sum(not cell.isdigit() for cell in below)
    return len(row) == len(below) > 1 and are_row_numbers(row) and decimals > (len(row) == 2)


def pandas_names(count: int) -> Row:
    """Return the names that pandas gives to columns that have none."""
    return list(map(str, range(count)))


def sums_to_one(cells: Sequence[str]) -> bool:
    """Say whether the cells are the decimals of one law."""
    with suppress(ValueError, OverflowError):
        return abs(math.fsum(map(float, cells)) - 1) <= _ROUNDING
    return False


def refuse_number_as_heading(cells: Sequence[str]) -> None:
    """Refuse a column with no heading if its first number looks like one, or like a count."""
    first, rest = cells[0], cells[1:]
    if not (first.isdigit() and rest):
        return
    if first == "0" and (all(map(str.isdigit, rest)) or all(map(_FLOAT.fullmatch, rest))):
        doubt = "the heading that pandas writes"
    elif first not in ("0", "1", "2") and not all(map(str.isdigit, rest)) and sums_to_one(rest):
        doubt = "a heading or a count, as the others sum to 1"
    else:
        return
    raise ValueError(
        f"the first value, {first[:20]}, may be a weight or {doubt}: "
        "remove it, or put a heading such as `weight` above it if it is a weight"
    )

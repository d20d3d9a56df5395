"""Find the weights in a table, as a spreadsheet, pandas, numpy or R saves one."""

import csv
import re
from collections.abc import Sequence
from itertools import zip_longest
from reprlib import repr as brief

from mcoracle.reading.columns import (
    Column,
    are_labels,
    are_row_numbers,
    is_name,
    refuse_total,
    suggests_weights,
    weights_column,
)
from mcoracle.reading.headings import (
    SAMPLE,
    Row,
    count_headings,
    pandas_names,
    refuse_number_as_heading,
    sums_to_one,
)
from mcoracle.reading.numbers import GROUPED, MAX_ENTRIES, grouping_doubt, require_few
from mcoracle.reading.printed import close_up, list_entries

_SEPARATORS = "\t;|,"  # A cell is likelier to hold the later ones.
_MOST_HEADINGS = 1_000
_MOST_CELLS = 32 * MAX_ENTRIES  # The largest file holds no more, unless its rows differ in length.
_R_WIDTH = 5  # R's write() puts so many numbers on a line.

_FILLED = re.compile(r'[^\s,;|"]|\A\s*""\s*\Z')  # pandas writes "" for NaN in a single column.
_RULE = re.compile(r"[\s|:+]*---[-\s|:+]*|```\w*")  # As Markdown and SQL draw them.
_LABELS = re.compile(r"name|label|id|index|run|state|particle", re.IGNORECASE)
_ITEM = re.compile(r"\A *(?:[-*•] |(\w[^\s:=)]*) *(?:[:)] |=))")  # Of a list typed by hand.
_QUOTED = re.compile(r'"[^"]*"')
_R_ROW_NAME = re.compile(r'"[^"]*"[^"]*\d')
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[,.]\d{3}%?")
_DECIMAL_COMMA = re.compile(r"[+-]?\d+,\d+(?:[eE][+-]?\d+)? ?%?")


def table_entries(text: str, wanted: str | None) -> tuple[list[str], Sequence[str]]:
    r"""Return any words above a plain list, and the cells of the weights, in the column `wanted`.

    >>> table_entries("particle;weight (%)\na;62\nb;38", None)
    ([], ('62', '38'))
    """
    lines = list(filter(_FILLED.search, text.split("\n")))
    require_few(len(lines) - _MOST_HEADINGS)
    if "---" in text or "```" in text:
        lines = [line for line in lines if not _RULE.fullmatch(line)]
    if not lines:
        return [], []
    separator = _separator(lines[-SAMPLE:])
    lines, rows = _rows(lines, separator)
    top = count_headings(rows)
    from_r = separator == " " or not (top or lines[-1].rstrip(" ").endswith(separator))
    if wanted is None and from_r and (values := _printed_by_r(rows)):
        return [], values
    title = [cell.rstrip(",") for row in rows[:top] for cell in row if cell]
    header, body = rows[top - 1] if top else [], rows[top:]
    width = max(map(len, body))
    if len(header) == width - 1 > 0 and _R_ROW_NAME.fullmatch(lines[top]):
        header = ["", *header]
    if wanted is None and len(body) == 1:
        if body[0] and (len(header) == width > 1 or (len(header) > width and separator != " ")):
            return [], _with_points(_named_row(header, body[0]))
        if len(header) == width - 1 > 1 and body[0][0] in ("0", "1"):
            raise ValueError(
                f"the first {body[0][0]} may be the row's label: remove the headings, and any label"
            )
    if wanted is None and _is_one_list(lines[top:], body):
        return title, list_entries(" ".join(lines[top:]))
    if top and len(header) < width and lines[top - 1].rstrip(" ").endswith(separator):
        header += [""] * (width - len(header))
    if wanted is None and len(header) != width:
        _refuse_split_numbers(body, separator)
    if header and width <= 1 and separator == " ":
        header = [" ".join(header)]
    cells = _column([*rows[: max(top - 1, 0)], header], body, wanted)
    if separator == ";" and width > 1:  # The mark of a language whose points group digits.
        pointed = [cell for cell in cells if "." in cell]
        if pointed and all(map(_THOUSANDS.fullmatch, pointed)):
            raise ValueError(
                f"the point in {brief(pointed[0])} may be a thousands separator, in a file with "
                "semicolons: group no digits, or separate the columns by commas"
            )
    return (title if width <= 1 else []), _with_points(cells) if top or width > 1 else cells


def _separator(lines: list[str]) -> str:
    """Return what splits the last line that has a digit, or half of them. A title has no say."""
    numeric = [_QUOTED.sub("", line) for line in lines if re.search(r"\d", line)] or lines
    for sample in ([line.rstrip(_SEPARATORS + " ") for line in numeric], numeric):
        for separator in _SEPARATORS:
            splits = [separator in line for line in sample]
            if splits[-1] or 2 * sum(splits) >= len(splits) > 2:
                return separator
    return " "


def _rows(lines: list[str], separator: str) -> tuple[list[str], list[Row]]:
    """Return the last line of each row, and its cells without the table's blank margins."""
    if separator == " ":
        if _ITEM.match(lines[-1]):
            lines = [_ITEM.sub(r"\1 ", line) for line in lines]
        lines = [close_up(line) if " " in line else line for line in map(str.strip, lines)]
    trimmed = (line.rstrip(",; ") + "\n" for line in lines)
    reader = csv.reader(trimmed, delimiter=separator, skipinitialspace=True)
    ends, rows = [], []
    try:
        for cells in reader:
            row = [cell.strip().strip("'") for cell in cells]
            while row and not row[-1]:
                row.pop()
            rows.append(row)
            ends.append(lines[reader.line_num - 1])
    except csv.Error as error:
        raise ValueError(f"cannot read the table, perhaps for an unclosed quote: {error}") from None
    margin = 0
    while any(rows) and not any(row[margin] for row in rows if row):
        margin += 1
    return ends, [row[margin:] for row in rows] if margin else rows


def _printed_by_r(rows: list[Row]) -> list[str]:
    """Return the values of a vector that R has broken into lines, or none."""
    if len(rows) > 2 and len(rows) % 2 == 0 and len(rows[0]) > 1:
        pairs = zip(rows[::2], rows[1::2], strict=True)
        if all(len(a) == len(b) and all(map(is_name, a)) and not is_name(b[0]) for a, b in pairs):
            return [cell for row in rows[1::2] for cell in row]
    *full, last = rows
    if not full or any(len(row) != _R_WIDTH for row in full) or len(last) > _R_WIDTH:
        return []
    cells = [cell for row in rows for cell in row]
    if any(is_name(cell) or "," in cell for cell in cells):
        return []
    if len(last) == _R_WIDTH and not sums_to_one(cells):
        raise ValueError(
            f"this may be a table of {_R_WIDTH} columns or one vector from R's write(): "
            "save a vector with ncolumns=1, or name a column as FILE:NUMBER"
        )
    return cells


def _is_one_list(lines: list[str], rows: list[Row]) -> bool:
    """Say whether the lines are one row, which may be wrapped after its commas."""
    *full, last = lines
    if not full:
        return bool(rows[0])
    wrapped = all(re.search(r"[^,], *$", line) for line in full)
    return wrapped and not last.rstrip().endswith(",")


def _named_row(header: Row, row: Row) -> Row:
    """Return the values of a row with a name above each, and perhaps a label before them."""
    refuse_total(header)
    cells = list(zip_longest(header, row, fillvalue=""))
    is_label = not header[0] or _LABELS.fullmatch(header[0]) or suggests_weights(row[0])
    if len(row) > 1 and is_label and (is_name(row[0]) or (not header[0] and row[0].isdigit())):
        del cells[0]
    for name, cell in cells:
        if not cell:
            raise ValueError(f"the cell under {brief(name)} is blank: write 0 for a zero")
    return [cell for _, cell in cells]


def _refuse_split_numbers(body: list[Row], separator: str) -> None:
    """Refuse a last column that may hold the decimals, or the last digits, of the one before."""
    ends = [separator.join(row[-2:]) for row in body if len(row) > 1]
    if ends and all(map(GROUPED.fullmatch, ends)):
        raise ValueError(f"{grouping_doubt(ends[0])}; or name a column as FILE:NUMBER")


def _column(above: list[Row], body: list[Row], wanted: str | None) -> Sequence[str]:
    """Return the cells of the weights. The last row `above` may name the columns."""
    if len(body) * max(map(len, body)) > _MOST_CELLS:
        raise ValueError("the rows differ in length: give one row or one column")
    cells = list(zip_longest(*body, fillvalue="")) or [("",) * len(body)]
    names = header = above[-1]
    labelled = len(cells) > 1 and are_labels(cells[0])
    numbered = len(cells) > 1 and are_row_numbers(cells[0])
    if len(header) == len(cells) - 1 and (labelled or numbered):
        names = ["", *header]
    if len(names) < len(cells):
        names = [""] * len(cells)
    # Names may reach past the values, over columns that were left blank.
    blank = ("",) * len(body)
    columns = [Column(name, c or blank) for name, c in zip_longest(names, cells)]
    if wanted is None and len(columns) > 1:
        has_index = len(header) == len(columns) and not header[0] and all(header[1:])
        if has_index and all(map(str.isdigit, cells[0])):
            del columns[0]
        columns = [column for column in columns if column.name or any(column.cells)] or columns
    found = weights_column(columns, wanted)
    if labelled:
        _refuse_label_as_heading(above, found, len(cells))
    if not header and len(cells) > 1 and body[0] == pandas_names(len(cells)):
        raise ValueError(
            f"the first row, {brief(' '.join(body[0]))}, may hold values or the headings that "
            "pandas writes: name the columns"
        )
    if not header and not numbered:
        refuse_number_as_heading(found.cells)
    return found.cells


def _refuse_label_as_heading(above: list[Row], found: Column, width: int) -> None:
    """Refuse a first row that would pass for a heading only because its weight is missing."""
    *titles, header = above
    under_names = any(len(row) == width and all(row[1:]) for row in titles)
    if header and header[0] and (under_names or (len(header) == width and not found.name)):
        raise ValueError(
            f"{brief(header[0])} may be a heading, or the label of a missing weight: "
            "keep one row of headings with a name for each column, or write 0 for a zero"
        )


def _with_points(cells: Sequence[str]) -> Sequence[str]:
    """Return the cells with decimal points, if their commas can only be decimal commas."""
    joined = "".join(cells)
    if "," not in joined or "." in joined:
        return cells
    with_comma = [cell for cell in cells if "," in cell]
    if all(map(_DECIMAL_COMMA.fullmatch, with_comma)) and not all(
        map(_THOUSANDS.fullmatch, with_comma)
    ):
        return [cell.replace(",", ".") for cell in cells]
    return cells

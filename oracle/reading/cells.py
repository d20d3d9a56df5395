"""Cut a pasted vector into the texts of its entries, or say why it is ambiguous."""

import re
from itertools import takewhile
from reprlib import repr as brief

from mcoracle.reading.numbers import INFINITE, MAX_ENTRIES, MISSING

MAX_NESTING = 20

_TRUNCATED = re.compile(r"\.\.\.|(?<!\S)\.\.(?!\S)|[…⋮⋯]|max\.print")
_COMMENT = re.compile(r"(?<!\S)#(?: .*)?$", re.MULTILINE)  # Not a spreadsheet's #N/A.
_ASSIGNMENT = re.compile(r"\Asep=.\n|\A[A-Za-z_][\w.]*\s*(?:=|<-)")  # Excel writes the first.
_JULIA_TITLE = re.compile(r"\A(?:\d+-element|\d+×\d+) .*:$", re.MULTILINE)
_PANDAS_FOOTER = re.compile(r"^(?:Name: .*, )?dtype: \w+\Z", re.MULTILINE)
_R_POSITION = re.compile(r"^ *\[(\d+)\] +(?=[^\s\[,;])", re.MULTILINE)
_R_NAME = re.compile(r"""(?<=[(,])\s*(?:[^\W\d][\w.]*|"[^"]*"|'[^']*'|`[^`]*`)\s*=""")
_NAME = re.compile(r"[^\W\d][\w.\[\] -]*")
_FIRST_CELL = re.compile(r'^("[^"\n]*"|[^",\n]*),(.*)$', re.MULTILINE)
_LIST_ARITHMETIC = re.compile(
    r"(?:\]\)?|\([^(), ]*[, ][^()]*\)) ?\.?[*/^]|[*/][\w.]*(?:\(?\[|\([^(),]*,)"
)
_SCALAR = re.compile(
    r"\b(?:(?:np|numpy)\.)?(?:float\d*|u?int\d*|Float\d+|Decimal)\(['\"]?([^()\[,'\"]+)['\"]?\)"
)
_QUOTIENT = re.compile(r"\b(?:Fraction|Rational)\((-?\d+), *(\d+)\)")
_KEYWORD = re.compile(r",\s*(?:dtype|shape|device|weak_type|requires_grad)=(?:\([\d, ]*\)|[^,()]+)")
_OPENING = re.compile(r"(?:[A-Za-z][\w.]*(?:\{[\w{}, ]*\})?)?([(\[{])")
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_SPACED_OPERATOR = re.compile(r"(?<! ) *(\*\*|//|[*/^]) *|(?<![ ,;\n]) +([+-]) +|(?<! ) +(%)")
_CELL_END = re.compile(r"[,;\t]")
_SEPARATOR = re.compile(r"\s*[,;]\s*| *\t *|\s+")
_GROUPED = re.compile(
    r"[+-]?(?:\d+,\d+(?:[eE][+-]?\d+)?|\d{1,3}(?:,\d{3})+(?:\.\d+)?|\d{1,3}(?:\.\d{3})+,\d+)%?"
)
_SPLIT_NUMBER = re.compile(r"\d[, ]0\d+|\d[\u00a0\u202f\u2009]\d{3}\b")


def cells(text: str) -> tuple[list[str], list[str]]:
    """Return the words of any heading, and the entries of one row or one column of values.

    >>> cells("array([0.5 , 0.25, 0.25], dtype=float32)")
    ([], ['0.5', '0.25', '0.25'])
    """
    pasted = _COMMENT.sub("", "\n".join(text.splitlines()))
    text = pasted.strip().removeprefix("\ufeff")
    if len(re.split(r"[\s,;]+", text, maxsplit=MAX_ENTRIES + 1)) > MAX_ENTRIES + 1:
        raise ValueError(f"past the limit of {MAX_ENTRIES:,} weights: use fewer")
    if _TRUNCATED.search(text):
        raise ValueError("the list is truncated: print all of its entries, or save them to a file")
    _refuse_short_row(pasted)
    text = _without_labels(_ASSIGNMENT.sub("", text).strip())
    text = _KEYWORD.sub("", _QUOTIENT.sub(r"\1/\2", _SCALAR.sub(r"\1", text)))
    text = _SPACED_OPERATOR.sub(r"\1\2\3", text)
    if _LIST_ARITHMETIC.search(text):
        raise ValueError(
            "arithmetic on a list is not evaluated here: give the values themselves, "
            "which need not sum to 1"
        )
    heading, text = _heading(text.rstrip(";"))
    body = _unwrapped(text)
    _refuse_grouped_digits(body)
    *lines, last = body.split("\n")
    if body.startswith("["):  # A column, as numpy and sympy print one.
        rows = re.split(r"\][\s,]*\[", body.rstrip(",").removeprefix("[").removesuffix("]"))
    elif body != text:  # Between brackets, a line may break anywhere.
        rows = body.split(";")
    elif all(re.search(r"[^,], *$", line) for line in lines) and not last.endswith(","):
        rows = [body]  # One list, wrapped after its commas.
    else:
        rows = [*lines, last]
    table = [entries for row in rows if (entries := _entries(row))]
    if len(table) > 1 and any(len(row) > 1 for row in table):
        raise ValueError(
            f"the weights form a table of {len(table)} rows and {max(map(len, table))} columns: "
            "give one row or one column"
        )
    entries = [entry for row in table for entry in row]
    if len(table) == 1 and 2 <= len(heading) == len(entries) - 1 and entries[0] in ("0", "1"):
        raise ValueError(
            f"the first {entries[0]} may be the row's label: remove the headings, and any label"
        )
    return heading, entries


def _refuse_short_row(text: str) -> None:
    """Refuse a row that ends before its names do. Without names, a last separator says nothing."""
    lines = [line for line in text.split("\n") if line.strip(",;\t ")]
    if len(lines) < 2 or not _CELL_END.search(lines[-1]):
        return
    if not all(_is_name(cell) for line in lines[:-1] for cell in _filled(line) if cell.strip('" ')):
        return
    names, values = _filled(lines[-2]), _filled(lines[-1])
    if len(values) < len(names):
        name = names[len(values)].strip(" \"'")
        raise ValueError(f"the cell under {brief(name)} is blank: write 0 for a zero")


def _filled(line: str) -> list[str]:
    """Return the cells of a spreadsheet's row, up to the last that is not blank."""
    return _CELL_END.split(line.rstrip(",;\t "))


def _without_labels(text: str) -> str:
    """Remove what Julia, pandas and R print around the values."""
    if footer := _PANDAS_FOOTER.search(text):
        # A value stands two spaces or more from its label. The line that names the index has none.
        return "\n".join(re.findall(r"  (\S+)$", text[: footer.start()], re.MULTILINE))
    if _R_POSITION.match(text):
        _, *parts = _R_POSITION.split(text)
        values: list[str] = []
        for position, line in zip(parts[::2], parts[1::2], strict=True):
            if position != str(len(values) + 1):
                raise ValueError(f"R's label [{position[:20]}] follows {len(values)} entries")
            values += line.split()
        return " ".join(values)
    if text.startswith("c("):
        return _R_NAME.sub("", text)
    return _without_row_names(text) or _under_names(text) or _JULIA_TITLE.sub("", text).strip()


def _without_row_names(text: str) -> str | None:
    """Return the values of a CSV file whose empty corner marks a column of row names."""
    if not re.match(r'(?:"",|,(?:0\n|[^\W\d]))', text):
        return None
    header, *rows = _FIRST_CELL.findall(text)
    if not rows or len(rows) != text.count("\n"):
        return None
    if {values.count(",") for _, values in rows} != {header[1].count(",")}:
        return None
    labels = [label for label, _ in rows]
    counted = any(labels == [str(i + start) for i in range(len(rows))] for start in (0, 1))
    if header[0] or counted or all(map(_is_name, labels)):
        return "\n".join(values or '""' for _, values in rows)
    return None


def _under_names(text: str) -> str | None:
    """Return the values of a row with a name above each. R wraps a long one into several."""
    lines = text.split("\n")
    if len(lines) % 2:
        return None
    for names, values in zip(lines[::2], lines[1::2], strict=True):
        above = _CELL_END.split(names) if _CELL_END.search(names) else names.split()
        below = _entries(values)
        if len(above) != len(below) or not all(map(_is_name, above)) or any(map(_is_name, below)):
            return None
    # Rows of a CSV file never wrap, and one name above one value may be a symbol in a column.
    if len(_entries(lines[1])) < 2 or (len(lines) > 2 and _CELL_END.search(text)):
        return None
    return " ".join(lines[1::2])


def _is_name(cell: str) -> bool:
    name = cell.strip(" \"'")
    return bool(_NAME.fullmatch(name)) and not (MISSING.fullmatch(name) or INFINITE.fullmatch(name))


def _heading(text: str) -> tuple[list[str], str]:
    """Return the words on the lines above the values, and the text without those lines."""
    *lines, last = text.split("\n")
    words = ([*filter(None, _entries(line))] for line in lines)
    above = list(takewhile(lambda line: all(map(_is_word, line)), words))
    while above and not above[-1]:  # A blank cell under the heading is a missing value.
        above.pop()
    return [word for line in above for word in line], "\n".join([*lines[len(above) :], last])


def _unwrapped(text: str) -> str:
    """Remove the brackets and constructors that enclose all of `text`."""
    for _ in range(MAX_NESTING + 1):
        opening = _OPENING.match(text)
        if opening is None or _closing(text, opening.start(1)) != len(text) - 1:
            return text
        if (maker := text[: opening.start(1)]) and not _is_container(maker):
            raise ValueError(f"{brief(maker)} is not evaluated here: give the values themselves")
        text = text[opening.end() : -1].strip()
    raise ValueError(f"past the limit of {MAX_NESTING} nested brackets: give one flat list")


def _is_container(name: str) -> bool:
    kinds = r"c|list|any|\w*(array|tensor|matrix|vector|series|weights)|(u?int|float|rational)\d*"
    return re.fullmatch(kinds, name.partition("{")[0].rpartition(".")[2].lower()) is not None


def _closing(text: str, start: int) -> int:
    """Return where the bracket at `start` closes."""
    depth = 0
    for bracket in re.finditer(f"[\\{text[start]}\\{_CLOSERS[text[start]]}]", text):
        depth += 1 if bracket[0] == text[start] else -1
        if not depth:
            return bracket.start()
    raise ValueError(f"the bracket {text[start]} is never closed: the list may be truncated")


def _refuse_grouped_digits(text: str) -> None:
    """Refuse a comma that separates digits where something else separates the entries."""
    chunks = [chunk for part in re.split(r"[\s;\"'\[\]]+", text) if (chunk := part.strip(","))]
    doubtful = next(filter(_GROUPED.fullmatch, chunks), None) if len(chunks) > 1 else None
    if doubtful is None and (split := _SPLIT_NUMBER.search(text)):
        doubtful = split[0]
    if doubtful is not None:
        raise ValueError(
            f"{brief(doubtful)} may hold a decimal comma or a thousands separator: write "
            "decimals with a point, group no digits, and use one kind of separator"
        )


def _entries(row: str) -> list[str]:
    row = " ".join(filter(None, row.split(" "))).strip().rstrip(",; \t")
    return [entry.strip("\"'") for entry in _SEPARATOR.split(row)] if row else []


def _is_word(entry: str) -> bool:
    is_value = MISSING.fullmatch(entry) or INFINITE.fullmatch(entry)
    return not is_value and re.fullmatch(r"\(?[^\W\d][\w-]*\)?:?", entry) is not None

"""Cut a list, as it is typed or as a language prints it, into the texts of its entries."""

import re
from reprlib import repr as brief

from mcoracle.reading.numbers import (
    GROUPED,
    MAX_ENTRIES,
    MAX_NESTING,
    TOO_DEEP,
    grouping_doubt,
    require_few,
)

_TRUNCATED = re.compile(r"\.\.(?:\.(?<![a-z]\.\.\.)|(?<!\S\.\.)(?!\S))|…(?<![a-z]…)|⋮|⋯|max\.print")
# Not a spreadsheet's #N/A, nor a # between quotes.
_COMMENT = re.compile(r'^((?:[^"\n]|"[^"\n]*")*?)(?<!\S)#(?: .*)?$', re.MULTILINE)
_PREAMBLE = re.compile(
    r"""\A\s*(?:
        "?sep=."?\n  # Excel's
        | (?:\d+-element|\d+×\d+)\ .*:\n  # Julia's
        | [A-Za-z_][\w.]*\s*<- | (?:[wpq]|weights?)\s*=
        | [A-Za-z_][\w.]*\s*=(?!\ *[\d.][^\s,;]*\ *\n\s*\S)  # "n = 4" may be a title
        | "?[Ww]eights?"?\ *[:,;\t]\ *(?=[\d.].*\s*\Z)  # the label of a single row
    )""",
    re.VERBOSE,
)
_TITLE = re.compile(r"(?:(?:\(?[^\W\d][\w-]*+\)?:?|[ ,;\t\"])*+\n)+")
_R_MATRIX_ROW = re.compile(r"^ *\[(\d+),\] (.*)", re.MULTILINE)
_PANDAS_FOOTER = re.compile(r"^(?:(?:Name|Freq): .*, )?dtype: \w+\Z", re.MULTILINE)
_R_POSITION = re.compile(r"^ *\[(\d+)\] +(?=[^\s\[,;])", re.MULTILINE)
_R_NAME = re.compile(r"""(?<=[(,])\s*(?:[^\W\d][\w.]*|"[^"]*"|'[^']*'|`[^`]*`)\s*=""")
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
_SEPARATOR = re.compile(r"\s*[,;]\s*| *\t *|\s+")
_SPLIT_NUMBER = re.compile(r"\d[, ]0\d+|\d[\u00a0\u202f\u2009]\d{3}\b")


def tidied(text: str) -> str:
    """Remove comments and what a language prints around numbers. Refuse a truncated list."""
    text = "\n".join(text.removeprefix("\ufeff").splitlines())
    if "#" in text:
        text = _COMMENT.sub(r"\1", text)
    if _TRUNCATED.search(text):
        raise ValueError("the list is truncated: print all of its entries, or save them to a file")
    if "(" in text:
        text = _QUOTIENT.sub(r"\1/\2", _SCALAR.sub(r"\1", text))
    return _PREAMBLE.sub("", text)


def printed_entries(text: str) -> tuple[list[str], list[str]] | None:
    """Return the words of any title and the entries of a list, or None if the text is a table.

    >>> printed_entries("array([0.5 , 0.25, 0.25], dtype=float32)")
    ([], ['0.5', '0.25', '0.25'])
    """
    text = text.strip()
    if (values := _labelled_values(text)) is not None:
        return [], values
    title = _TITLE.match(text)
    words, rest = (title[0].split(), text[title.end() :].strip()) if title else ([], text)
    return (words, list_entries(rest)) if "\n" not in text or _is_bracketed(rest) else None


def _is_bracketed(text: str) -> bool:
    """Say whether text is a list between brackets, and not under a heading such as P(x)."""
    if not (opening := _OPENING.match(text)):
        return False
    closer = _CLOSERS[opening[1]]
    first, newline, _ = text.partition("\n")
    if first.count(opening[1]) > first.count(closer):
        return True
    return text.rstrip(";").endswith(closer) and (not newline or text.startswith("["))


def list_entries(text: str) -> list[str]:
    """Return the entries of one line, or of what stands between brackets."""
    require_few(len(re.split(r"[\s,;]+", text.strip(), maxsplit=MAX_ENTRIES + 1)) - 1)
    text = text.strip()
    if text.startswith("c("):
        text = _R_NAME.sub("", text)
    text = close_up(_KEYWORD.sub("", text)).rstrip(";")
    if _LIST_ARITHMETIC.search(text):
        raise ValueError(
            "arithmetic on a list is not evaluated here: give the values themselves, "
            "which need not sum to 1"
        )
    body = _unwrapped(text)
    _refuse_grouped_digits(body)
    if body.startswith("["):  # A column, as numpy and sympy print one.
        rows = re.split(r"\][\s,]*\[", body.rstrip(",").removeprefix("[").removesuffix("]"))
    else:  # Between brackets, a line may break anywhere.
        rows = body.split(";") if body != text else body.split("\n")
    return _vector([entries for row in rows if (entries := _entries(row))])


def _vector(table: list[list[str]]) -> list[str]:
    if len(table) > 1 and any(len(row) > 1 for row in table):
        raise ValueError(
            f"the weights form a table of {len(table)} rows and {max(map(len, table))} columns: "
            "give one row or one column"
        )
    return [entry for row in table for entry in row]


def close_up(text: str) -> str:
    """Remove the spaces around operators, so that the others separate entries."""
    return _SPACED_OPERATOR.sub(r"\1\2\3", text)


def _labelled_values(text: str) -> list[str] | None:
    """Return the values of a printed Series, R vector or R matrix, and None for any other text."""
    if footer := _PANDAS_FOOTER.search(text, text.rfind("\n") + 1):
        # A value stands two spaces or more from its label. The line that names the index has none.
        return re.findall(r"  (\S+)$", text[: footer.start()], re.MULTILINE)
    if _R_POSITION.match(text):
        _, *parts = _R_POSITION.split(text)
        values: list[str] = []
        for position, line in zip(parts[::2], parts[1::2], strict=True):
            if position != str(len(values) + 1):
                raise ValueError(f"R's label [{position[:20]}] follows {len(values)} entries")
            values += line.split()
        return values
    if text.startswith("[,1]"):
        rows: dict[str, list[str]] = {}
        for row, line in _R_MATRIX_ROW.findall(text):  # A wide one comes in several blocks.
            rows.setdefault(row, []).extend(line.split())
        return _vector(list(rows.values()))
    return None


def _unwrapped(text: str) -> str:
    """Remove the brackets and constructors that enclose all of `text`."""
    for _ in range(MAX_NESTING + 1):
        opening = _OPENING.match(text)
        if opening is None or _closing(text, opening.start(1)) != len(text) - 1:
            return text
        if (maker := text[: opening.start(1)]) and not _is_container(maker):
            raise ValueError(f"{brief(maker)} is not evaluated here: give the values themselves")
        text = text[opening.end() : -1].strip()
    raise ValueError(TOO_DEEP)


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
    doubtful = next(filter(GROUPED.fullmatch, chunks), None) if len(chunks) > 1 else None
    if doubtful is None and (split := _SPLIT_NUMBER.search(text)):
        doubtful = split[0]
    if doubtful is not None:
        raise ValueError(grouping_doubt(doubtful))


def _entries(row: str) -> list[str]:
    row = " ".join(filter(None, row.split(" "))).strip().rstrip(",; \t")
    return [entry.strip("\"'") for entry in _SEPARATOR.split(row)] if row else []

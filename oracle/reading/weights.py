"""Read weights as people paste or save them."""

import os
import re
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from mcoracle.reading.columns import weights_column
from mcoracle.reading.documents import NUMPY_STARTS, json_columns, numpy_columns
from mcoracle.reading.numbers import INFINITE, MISSING, NUMERAL, read_number, require_few
from mcoracle.reading.printed import printed_entries, tidied
from mcoracle.reading.saved import decoded, read_bytes
from mcoracle.reading.table import table_entries
lazy from mcoracle.reading.formulas import is_symbol, read_formula

MAX_MEGABYTES = 32

_FILE_NAME = re.compile(r"[^,\n]*\.[A-Za-z]{2,}|[~.]*/.*")


def read_weights(text: str, symbols: bool = False, name: str = "weights") -> list[Any]:
    """Return the weights in `text`, or in the file that it names, as Fractions. None is negative.

    FILE:COLUMN names one column of a file. With `symbols`, a typed entry may be a formula in
    positive symbols, and is then a sympy expression. `name` stands for the weights in messages.

    >>> print(*read_weights("c(0.62, 7/25, 1e-1)"))
    31/50 7/25 1/10
    """
    if place := file_and_column(text):
        entries, symbols = _saved_entries(*place), False
    else:
        heading, entries = _entries(text, None)
        if heading and symbols:
            if all(map(is_symbol, heading)):
                raise ValueError(
                    f"{heading[0]} may be a heading or a symbol: remove it, or write one line"
                )
            if symbols := all(map(_is_formula, heading)):
                entries = [*heading, *entries]
    require_few(len(entries))
    if not entries:
        raise ValueError(f"{name} is empty")
    weights = [_weight(entry, f"{name}[{i}]", symbols) for i, entry in enumerate(entries)]
    if not any(weights):
        raise ValueError(f"{name} is all zero: at least one entry must be positive")
    return weights


def file_and_column(text: str) -> tuple[str, str | None] | None:
    """Return the file that `text` names and any column after a colon, or None for typed weights.

    >>> file_and_column("run.csv:weight (%)"), file_and_column("0.6,0.4")
    (('run.csv', 'weight (%)'), None)
    """
    path, _, column = text.rpartition(":")
    places = [(text, None), (path, column)]
    for place in places:
        if os.path.exists(os.path.expanduser(place[0])) and not NUMERAL.fullmatch(place[0]):
            return place
    return next((place for place in reversed(places) if _FILE_NAME.fullmatch(place[0])), None)


def _saved_entries(path: str, column: str | None) -> Sequence[str]:
    content = read_bytes(path, MAX_MEGABYTES)
    if content.startswith(NUMPY_STARTS):
        return weights_column(numpy_columns(content, MAX_MEGABYTES), column).cells
    text = decoded(content)
    if "\0" in text:
        raise ValueError(f"{path} is neither UTF-8 text nor numpy's: save the weights as CSV")
    return _entries(text, column)[1]


def _entries(text: str, column: str | None) -> tuple[list[str], Sequence[str]]:
    """Return any words above the weights, and the text of each weight."""
    if columns := json_columns(text):
        return [], weights_column(columns, column).cells
    text = tidied(text)
    return (printed_entries(text) if column is None else None) or table_entries(text, column)


def _is_formula(text: str) -> bool:
    try:
        read_formula(text, "heading")
    except ValueError:
        return False
    return True


def _weight(entry: str, name: str, symbols: bool) -> Any:
    if not entry:
        raise ValueError(f"{name} is blank: write 0 for a zero")
    is_number = not symbols or any(kind.fullmatch(entry) for kind in (NUMERAL, MISSING, INFINITE))
    if is_number or "," in entry:
        value = read_number(entry, name)
    else:
        formula = read_formula(entry, name)
        if formula.free_symbols:
            return formula
        value = Fraction(*map(int, formula.as_numer_denom()))
    if value.numerator < 0:
        raise ValueError(f"{name} is negative")
    return value


def read_count(text: str) -> Any:
    """Return a number of particles, as a Fraction, or as a sympy expression if it has symbols.

    >>> print(read_count("1e3"), read_count("10^3"), read_count("N"))
    1000 1000 N
    """
    return _weight(text.strip(), "n", symbols=True)

"""Read weights as people paste or save them."""

import os
import re
from fractions import Fraction
from typing import Any

from mcoracle.reading.cells import cells
from mcoracle.reading.numbers import INFINITE, MISSING, read_number
from mcoracle.reading.saved import read_text
lazy from mcoracle.reading.formulas import is_symbol, read_formula

MAX_MEGABYTES = 32

_FILE_NAME = re.compile(r"[^,\n]*\.[A-Za-z]{2,}|[~.]*/.*")
_NUMERAL = re.compile(r"[+\-−]?[\d.](?:[\d._/%L]|[eEfdD][+\-−]?\d)*")


def read_weights(text: str, symbols: bool = False, name: str = "weights") -> list[Any]:
    """Return the weights in `text`, or in the file that it names, as Fractions. None is negative.

    With `symbols`, a typed entry may be a formula in positive symbols, and is then a sympy
    expression. `name` stands for the weights in messages.

    >>> print(*read_weights("c(0.62, 7/25, 1e-1)"))
    31/50 7/25 1/10
    """
    if _FILE_NAME.fullmatch(text) or (os.path.exists(text) and not _NUMERAL.fullmatch(text)):
        text, symbols = read_text(text, MAX_MEGABYTES), False
    heading, entries = cells(text)
    if heading and symbols:
        if all(map(is_symbol, heading)):
            raise ValueError(
                f"{heading[0]} may be a heading or a symbol: remove it, or write one line"
            )
        symbols = False
    if not entries:
        raise ValueError(f"{name} is empty")
    weights = [_weight(entry, f"{name}[{i}]", symbols) for i, entry in enumerate(entries)]
    if not any(weights):
        raise ValueError(f"{name} is all zero: at least one entry must be positive")
    return weights


def _weight(entry: str, name: str, symbols: bool) -> Any:
    if not entry:
        raise ValueError(f"{name} is blank: write 0 for a zero")
    if not symbols or any(kind.fullmatch(entry) for kind in (_NUMERAL, MISSING, INFINITE)):
        value = read_number(entry, name)
    else:
        formula = read_formula(entry, name)
        if formula.free_symbols:
            return formula
        value = Fraction(*map(int, formula.as_numer_denom()))
    if value < 0:
        raise ValueError(f"{name} is negative")
    return value


def read_count(text: str) -> Any:
    """Return a number of particles, as a Fraction, or as a sympy expression if it has symbols.

    >>> print(read_count("1e3"), read_count("10^3"), read_count("N"))
    1000 1000 N
    """
    return _weight(text.strip(), "n", symbols=True)

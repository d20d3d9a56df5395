"""What all results share: values for their symbols, and a table in a notebook."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import islice
from reprlib import repr as brief
from typing import Any, ClassVar, Self

import sympy
from sympy import Basic, Expr, Rational, Symbol

from mcoracle.spec.inputs import number
from mcoracle.spec.scalars import expression, nodes, tidy

type Values = Mapping[Any, Any]

_SHOWN_ROWS = 12
_SHOWN_BITS = 100
_SHOWN_NODES = 2_000


def values_for(arguments: tuple[Any, ...], named: Values) -> dict[str, Expr]:
    """Return the exact value for each symbol's name, from the arguments of a `subs`."""
    try:
        given = dict([arguments] if len(arguments) == 2 else dict(*arguments)) | dict(named)
    except TypeError, ValueError:
        raise ValueError("write subs(a, 0.5), subs({a: 0.5}) or subs(a=0.5)") from None
    for key in given:
        if not isinstance(key, Symbol | str):
            raise ValueError(f"subs replaces symbols, not {brief(key)}")
    return {str(key): expression(number(value, str(key))) for key, value in given.items()}


def substituted(item: Any, values: Mapping[str, Expr]) -> Any:
    """Return a scalar, or nested sequences of them, with the named symbols replaced."""
    if isinstance(item, list | tuple):
        return [substituted(entry, values) for entry in item]
    if not isinstance(item, Expr):
        return item
    chosen = {s: values[str(s)] for s in item.free_symbols if str(s) in values}
    for symbol, value in chosen.items():
        for assumption in ("positive", "nonnegative", "integer"):
            # Formulas were simplified on the strength of it.
            if symbol.assumptions0.get(assumption) and getattr(value, f"is_{assumption}") is False:
                raise ValueError(f"{symbol} is a {assumption} symbol, so it cannot be {value}")
    return item.xreplace(chosen)


def is_long(value: Basic) -> bool:
    """Return whether a number has too many digits to be read as it is."""
    bits = sum(int(part.q).bit_length() for part in value.atoms(Rational))
    return bool(value.is_number) and bits > _SHOWN_BITS


def latex(value: Any) -> str:
    """Return a value as LaTeX, with a long number rounded and a long formula left out."""
    if isinstance(value, sympy.MatrixBase):
        if max(value.shape) > _SHOWN_ROWS:
            return rf"\text{{{value.rows} by {value.cols} entries}}"
        rows = (value.T if value.cols == 1 else value).tolist()
        body = r" \\ ".join(" & ".join(map(latex, row)) for row in rows)
        return rf"\left(\begin{{array}}{{{'c' * len(rows[0])}}}{body}\end{{array}}\right)"
    if nodes([[value]]) > _SHOWN_NODES:
        return r"\text{a long formula}"
    if isinstance(value, Expr) and is_long(value):
        return rf"\approx {sympy.latex(value.evalf(6))}"
    return re.sub("[α-ωΑ-Ω]", _greek, sympy.latex(value))


def _greek(letter: re.Match[str]) -> str:
    name = unicodedata.name(letter[0], "").rpartition(" ")[2].lower().replace("lamda", "lambda")
    return f"{{{sympy.latex(Symbol(name.title() if letter[0].isupper() else name))}}}"


def _text(words: str) -> str:
    return rf"\text{{{words.replace('_', ' ')}}}"


def _table(heading: tuple[str, str], rows: Iterable[tuple[str, str]]) -> str:
    lines = r" \\ ".join(map(" & ".join, rows))
    title = " & ".join(map(_text, heading))
    return rf"$$\begin{{array}}{{ll}}{title} \\ \hline {lines}\end{{array}}$$"


class Result:
    """A result that can be computed again from other inputs. A notebook shows its `_SHOWN`."""

    _SHOWN: ClassVar[tuple[str, ...]]

    def subs(self, *values: Any, **named: Any) -> Self:
        """Compute the result afresh with values for symbols: `subs(a, 0.5)`, `subs({a: 0.5})`
        or `subs(a=0.5)`. So it is right even where a mass becomes zero.
        """
        result: Self = self._at(values_for(values, named))
        return result

    def _at(self, values: Mapping[str, Expr]) -> Any:
        raise NotImplementedError

    def _repr_latex_(self) -> str:
        rows = []
        for name in self._SHOWN:
            with suppress(ValueError):  # Reading that member says why it is missing.
                value = getattr(self, name)
                rows.append((_text(name), _text(value) if isinstance(value, str) else latex(value)))
        return _table((type(self).__name__, ""), rows)


class Law(dict[Any, Expr]):
    """The mass of each outcome."""

    def subs(self, *values: Any, **named: Any) -> Law:
        """Put values for symbols, joining outcomes that become equal and dropping null ones."""
        chosen, law = values_for(values, named), Law()
        for outcome, mass in self.items():
            mass = tidy(substituted(mass, chosen))
            if mass.is_negative or mass.has(sympy.nan, sympy.zoo):
                raise ValueError(f"at these values a mass is {mass}: use subs on the whole result")
            if mass:
                key = tidy(substituted(outcome, chosen)) if isinstance(outcome, Expr) else outcome
                law[key] = tidy(law.get(key, 0) + mass)
        return law

    def _repr_latex_(self) -> str:
        rows = [(latex(at), latex(mass)) for at, mass in islice(self.items(), _SHOWN_ROWS)]
        if len(self) > _SHOWN_ROWS:
            rows.append((_text(f"{len(self) - _SHOWN_ROWS:,} more"), ""))
        return _table(("outcome", "mass"), rows)

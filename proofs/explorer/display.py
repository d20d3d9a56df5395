"""An explored pair as text and as LaTeX. Long fractions are rounded."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import sympy
from sympy import Expr
lazy from matplotlib.figure import Figure

from mcoracle.proofs import paper
from mcoracle.proofs.explorer.rule import Rule
from mcoracle.proofs.theorems.pair import METHODS
from mcoracle.spec.results import Result, is_long, latex
lazy from mcoracle.proofs.explorer import plot as plots

_SHOWN_PAIRS = 12
_MOST_DIGITS = 8
_LINE = r"\hline \rule{0pt}{3ex}"
_NO_FORMULA = "no closed form known"


class Row(NamedTuple):
    """A formula, some words on it, and a value, which has an error if it is from quadrature."""

    formula: str
    words: str
    value: Expr | None
    error: float | None = None


type Sections = dict[str, list[Row]]


def comparison(
    values: Mapping[str, Expr | None],
    bounds: Mapping[str, Expr | None],
    rules: Sequence[Rule],
    errors: Mapping[str, float] = frozendict(),
) -> Sections:
    """Return the meeting probabilities, and the bounds on C."""
    words = {**METHODS, **{rule.name: "your rule" for rule in rules}}
    stated = {"O^2": "C ≥ O²", "O": "C ≤ O", "BC^2": "C ≤ (Σ √(p q))²"}
    return {
        "meeting probabilities": [
            Row(name, words.get(name, "candidates"), value, errors.get(name))
            for name, value in values.items()
        ],
        "bounds": [Row(text, "", bounds[key], errors.get(key)) for key, text in stated.items()],
    }


def shares(gap: Expr, by_pair: Mapping[tuple[int, int], Expr]) -> Sections:
    """Return the gap O − C, and its largest shares."""
    rows = [Row("", f"states {x}, {y}", share) for (x, y), share in by_pair.items()]
    if all(share.is_number for share in by_pair.values()):
        rows.sort(key=lambda row: row.value or 0, reverse=True)
    if rest := rows[_SHOWN_PAIRS:]:
        whole = sympy.Add(*(row.value or 0 for row in rest))
        rows[_SHOWN_PAIRS:] = [Row("", f"{len(rest):,} more", whole)]
    return {"the gap, pair by pair": [Row("O − C", "", gap), *rows]}


def listed(name: str, law: Sequence[Expr]) -> tuple[str, str, str]:
    """Return a finite law's name, its text and its LaTeX."""
    return name, ", ".join(map(_text, law)), paper.vector(list(map(latex, law)), breakable=False)


@dataclass(frozen=True)
class Sheet:
    """Two laws, each as a name, text and LaTeX; rows under headings; and notes."""

    laws: list[tuple[str, str, str]]
    sections: Sections
    notes: list[str]
    condition: sympy.Basic | None = None  # On the symbols, for C = O.
    proviso: str = ""

    def text(self) -> str:
        lines = [f"{name} = {text}" for name, text, _ in self.laws]
        lines += filter(None, [self.proviso])
        for heading, rows in self.sections.items():
            lines += ["", heading]
            for row in rows:
                label = f"{row.formula}  {row.words}".strip()
                lines.append(f"  {label:<16} {_row_text(row)}")
        notes = self.notes
        if self.condition is not None:
            notes = [f"C = O iff {self.condition}: {notes[0]}", *notes[1:]]
        return "\n".join([*lines, "", *notes]).rstrip()

    def latex(self, opening: str = r"\[", closing: str = r"\]") -> str:
        rows = [f"{name} & {formula}" for name, _, formula in self.laws]
        rows += [rf"& \text{{{self.proviso}}}"] if self.proviso else []
        for heading, section in self.sections.items():
            rows.append(rf"{_LINE} \textbf{{{heading}}} &")
            rows += [f"{_label(row)} & {_row_latex(row)}" for row in section]
        notes = [rf"& \text{{{paper.prose(note)}}}" for note in self.notes]
        if self.condition is not None:
            notes.insert(0, rf"C = O \iff & {latex(self.condition)}")
        rows += [rf"{_LINE} {note}" if k == 0 else note for k, note in enumerate(notes)]
        body = " \\\\[1ex]\n".join(rows)
        return f"{opening}\n\\begin{{array}}{{ll}}\n{body}\n\\end{{array}}\n{closing}"


class Report(Result, ABC):
    """What is found about a pair, finite or not: it prints, plots and takes values for symbols."""

    @property
    @abstractmethod
    def symbols(self) -> set[sympy.Basic]:
        """The parameters of p and q."""

    @abstractmethod
    def floats(self) -> dict[str, float]:
        """Return each quantity in floating point, well enough for a plot."""

    @abstractmethod
    def sheet(self) -> Sheet:
        """Return the rows of the report."""

    def plot(self, over: tuple[Any, Any] | None = None) -> Figure:
        """Return a figure: against the one symbol, from `over[0]` to `over[1]`, or of (O, C)."""
        return plots.pair(self, over)

    def latex(self) -> str:
        """Return the report for a paper."""
        return self.sheet().latex()

    def __repr__(self) -> str:
        return self.sheet().text()

    def _repr_latex_(self) -> str:
        return self.sheet().latex("$$", "$$")


def _label(row: Row) -> str:
    if row.formula and row.words:
        return rf"{paper.formula(row.formula)}\ \text{{({row.words})}}"
    return paper.formula(row.formula) or rf"\text{{{row.words}}}"


def _text(value: Expr) -> str:
    return f"≈ {value.evalf(6)}" if is_long(value) else str(value)


def _needs_decimal(value: Expr) -> bool:
    return bool(value.is_number and not (is_long(value) or value.is_Integer))


def _with_error(value: Expr, error: float) -> tuple[str, int]:
    """Return the digits that the error leaves, and k for an error within 10^−k after rounding."""
    places = min(_MOST_DIGITS, -math.ceil(math.log10(2 * error)))
    return f"{float(value):.{places}f}", places


def _row_text(row: Row) -> str:
    if row.value is None:
        return _NO_FORMULA
    if row.error:
        return "{} ± 1e-{}".format(*_with_error(row.value, row.error))
    return _text(row.value) + (f" ≈ {row.value.evalf(6)}" if _needs_decimal(row.value) else "")


def _row_latex(row: Row) -> str:
    if row.value is None:
        return rf"\text{{{_NO_FORMULA}}}"
    if row.error:
        return r"{} \pm 10^{{-{}}}".format(*_with_error(row.value, row.error))
    decimal = rf" \approx {latex(row.value.evalf(6))}" if _needs_decimal(row.value) else ""
    return latex(row.value) + decimal

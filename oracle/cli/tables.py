"""Exact values on a terminal, in tables that fit its width."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice, zip_longest

from rich import box
from rich.console import Console, ConsoleOptions, Group, RenderResult
from rich.table import Column, Table
from rich.text import Text
from sympy import Expr, Rational

MAX_ROWS = 40
_LONGEST_FRACTION = 10**24  # Numerator times denominator.
_DIGITS = 6
_GAP = 3  # Between two columns.


def short(value: object) -> str:
    """Return `value` as it is, or rounded and marked by ~ if it holds a long number.

    >>> short(Rational(5, 9)), short(Rational(2, 3) ** 100)
    ('5/9', '~2.45965e-18')
    """
    if not isinstance(value, Expr):
        return str(value)
    long = {r for r in value.atoms(Rational) if abs(r.p) * r.q > _LONGEST_FRACTION}
    return f"~{value.xreplace({r: r.evalf(_DIGITS) for r in long})!s}" if long else str(value)


def _decimal(value: Expr) -> str:
    decimal = f"{float(value):.{_DIGITS}g}"
    return decimal if Rational(decimal) == value else f"~{decimal}"


def with_decimal(value: Expr) -> str:
    """Return `short(value)`, and after a fraction its decimal value.

    >>> with_decimal(Rational(31, 10)), with_decimal(Rational(5, 9))
    ('31/10 = 3.1', '5/9 ~ 0.555556')
    """
    text = short(value)
    if not value.is_Rational or "/" not in text:
        return text
    return f"{text} = {_decimal(value)}".replace("= ~", "~ ")


def _forms(cell: object, decimals: bool) -> list[str]:
    """Return the ways to write a cell, the fullest first."""
    text = short(cell)
    if not isinstance(cell, Rational) or text.startswith("~"):
        return [text]
    return [*[with_decimal(cell)] * decimals, text, _decimal(cell)]


@dataclass(frozen=True)
class _Grid:
    """Rows that fit themselves to the terminal. Each cell is a list of its forms."""

    rows: list[list[list[str]]]

    def _texts(self, longest: int) -> list[list[str]]:
        """Return each cell's fullest form of at most that length, or else its shortest."""
        return [
            [next((f for f in cell if len(f) <= longest), min(cell, key=len)) for cell in row]
            for row in self.rows
        ]

    def __rich_console__(self, terminal: Console, options: ConsoleOptions) -> RenderResult:
        room = options.max_width - _GAP * (len(self.rows[0]) - 1)
        lengths = {len(form) for row in self.rows for cell in row for form in cell}
        for longest in sorted(lengths, reverse=True):
            header, *rows = texts = self._texts(longest)
            widths = [max(map(len, column)) for column in zip_longest(*texts, fillvalue="")]
            if sum(widths) <= room:
                break
        # Lines break at spaces only, so no column gets narrower than its longest word.
        least = [
            max(map(len, " ".join(column).split()), default=0)
            for column in zip_longest(*texts, fillvalue="")
        ]
        for cap in range(options.max_width, -1, -1):
            widths = [max(low, min(width, cap)) for width, low in zip(widths, least, strict=True)]
            if sum(widths) <= room:
                break
        columns = (Column(Text(name), width=w) for name, w in zip(header, widths, strict=True))
        grid = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
        for row in rows:
            grid.add_row(*map(Text, row))
        yield from terminal.render(
            grid, options.update_width(options.max_width - room + sum(widths))
        )


def table(
    title: str, header: Sequence[object], rows: Iterable[Sequence[object]], decimals: bool = False
) -> Group:
    """Return a titled table of at most MAX_ROWS rows; with `decimals`, one follows each fraction.

    No number is folded or cut. A fraction that does not fit gives way to its decimal, and a table
    that is still too wide overflows.
    """
    remaining = iter(rows)
    shown = [header, *islice(remaining, MAX_ROWS)]
    grid = _Grid([[_forms(cell, decimals) for cell in row] for row in shown])
    cut = [Text("(--json has the other rows)")] if next(remaining, None) else []
    return Group(Text(title, style="bold"), grid, *cut)


def matrix_table(title: str, rows: Sequence[Sequence[object]]) -> Group:
    """Return a matrix with its rows and columns numbered from 0."""
    return table(title, ["", *range(len(rows[0]))], ([i, *row] for i, row in enumerate(rows)))

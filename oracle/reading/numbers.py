"""One exact number as text: a decimal, a percentage or a quotient."""

import math
import re
from decimal import Context, Decimal, Inexact
from fractions import Fraction
from reprlib import repr as brief

MAX_DIGITS = 4_000
MAX_EXPONENT = 2_000
MAX_ENTRIES = 1_000_000
MAX_NESTING = 20

TOO_DEEP = f"past the limit of {MAX_NESTING} nested brackets: give one flat list"

MISSING = re.compile(r"[+-]?nan(32|64)?|#?n/?a|<na>|none|null|missing|nothing", re.IGNORECASE)
INFINITE = re.compile(r"[+-]?(inf(32|64|inity)?|∞)", re.IGNORECASE)
NUMERAL = re.compile(r"[+\-−]?[\d.](?:[\d._/%L]|[eEfdD][+\-−]?\d)*")
GROUPED = re.compile(
    r"[+-]?(?:\d+,\d+(?:[eE][+-]?\d+)?|\d{1,3}(?:[,'’\s]\d{3})+(?:[.,]\d+)?"
    r"|\d{1,3}(?:\.\d{3})+,\d+) ?%?"
)

_LONGEST_DECIMAL = 100  # Digits that are written.
_LEAST_SAVING = 8  # Characters. Short of that, a quotient is the easier to read.

_RUN = r"\d+(?:_\d+)*"
# Julia writes a float32's exponent with f, Fortran a double's with d, and R ends an integer in L.
_DECIMAL = re.compile(
    rf"(?P<mantissa>[+-]?(?:{_RUN}(?:\.(?:{_RUN})?)?|\.{_RUN}))"
    r"(?:[eEfdD](?P<exponent>[+-]?\d+))?(?:L|\s*(?P<percent>%))?"
)


def read_number(text: str, name: str) -> Fraction:
    """Return the number that `text` spells. `name` stands for it in messages.

    >>> print(*(read_number(text, "weight") for text in ["0.62", "31/50", "6.2e-1", "62%"]))
    31/50 31/50 31/50 31/50
    """
    numerator, slash, denominator = text.replace("\N{MINUS SIGN}", "-").partition("/")
    value = _decimal(numerator, text, name)
    if not slash:
        return value
    divisor = _decimal(denominator.removeprefix("/"), text, name)  # Julia's rationals have two.
    if not divisor:
        raise ValueError(f"{name} divides by zero: {brief(text)}")
    return value / divisor


def _decimal(part: str, text: str, name: str) -> Fraction:
    match = _DECIMAL.fullmatch(part.strip())
    if match is None:
        raise ValueError(f"{name} {_complaint(text.strip())}")
    mantissa, exponent = match["mantissa"], match["exponent"] or "0"
    if max(len(mantissa.lstrip("+-").replace(".", "")), len(exponent)) > MAX_DIGITS:
        raise ValueError(f"{name} is past the limit of {MAX_DIGITS:,} digits: round it")
    if abs(int(exponent)) > MAX_EXPONENT:
        raise ValueError(f"{name} is past the limit of {MAX_EXPONENT:,} for exponents: rescale it")
    return Fraction(Decimal(f"{mantissa}e{int(exponent) - (2 if match['percent'] else 0)}"))


def _complaint(text: str) -> str:
    if MISSING.fullmatch(text):
        return f"is NaN or missing: {brief(text)}"
    if INFINITE.fullmatch(text):
        return "is infinite"
    if GROUPED.fullmatch(text):
        return f"is ambiguous: {grouping_doubt(text)}"
    return f"must be a number such as 0.62 or 31/50, not {brief(text)}"


def grouping_doubt(text: str) -> str:
    """Return the message for digits with a comma or a space among them."""
    return (
        f"{brief(text)} may hold a decimal comma or a thousands separator: write "
        "decimals with a point, group no digits, and use one kind of separator"
    )


def require_few(count: int) -> None:
    """Refuse more weights than the limit."""
    if count > MAX_ENTRIES:
        raise ValueError(f"past the limit of {MAX_ENTRIES:,} weights: use fewer")


def number_text(value: Fraction) -> str:
    """Return text that `read_number` reads back: a quotient, or a decimal that is much shorter.

    >>> print(*(number_text(Fraction(1, d)) for d in [2000, 2 * 10**200, 3 * 10**200]))
    1/2000 5e-201 1e-200/3
    """
    tens = math.gcd(value.denominator, 10 ** value.denominator.bit_length())
    divisor, context = value.denominator // tens, Context(_LONGEST_DECIMAL)
    decimal = context.normalize(context.divide(value.numerator, tens))
    quotient, short = str(value), f"{decimal:g}" + (f"/{divisor}" if divisor > 1 else "")
    if context.flags[Inexact] or abs(decimal.adjusted()) > MAX_EXPONENT:
        return quotient
    return short if len(short) + _LEAST_SAVING <= len(quotient) else quotient

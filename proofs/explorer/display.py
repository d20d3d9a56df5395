"""An explored pair as text and as LaTeX. Long fractions are rounded."""

import sympy
from sympy import Expr

from mcoracle.proofs.theorems.pair import METHODS
lazy from mcoracle.proofs.explorer.exploration import Exploration

_SHOWN_PAIRS = 12
_SHOWN_BITS = 100


def _sections(pair: Exploration) -> dict[str, list[tuple[str, str, Expr]]]:
    """Return the rows under each heading: a label as text, the same in LaTeX, and a value."""
    shares = list(pair.gap_by_pair.items())
    if not pair.is_symbolic:
        shares.sort(key=lambda share: -share[1])
    gap = [(f"states {x}, {y}", rf"\text{{states {x}, {y}}}", v) for (x, y), v in shares]
    if rest := gap[_SHOWN_PAIRS:]:
        label = f"{len(rest):,} more"
        gap[_SHOWN_PAIRS:] = [(label, rf"\text{{{label}}}", sympy.Add(*(r[2] for r in rest)))]
    return {
        "meeting probabilities": [
            (f"{name}  {method}", rf"{name}\ \text{{({method})}}", pair.couplings[method])
            for name, method in METHODS.items()
        ],
        "bounds": [
            ("C ≥ O²", r"C \ge O^2", pair.bounds["O^2"]),
            ("C ≤ O", r"C \le O", pair.bounds["O"]),
            ("C ≤ (Σ √(p q))²", r"C \le (\sum \sqrt{pq})^2", pair.bounds["BC^2"]),
        ],
        "the gap, pair by pair": [("O − C", "O - C", pair.gap), *gap],
    }


def as_text(pair: Exploration) -> str:
    """Return the report for a terminal."""
    lines = [f"{n} = {', '.join(map(_text, law))}" for n, law in (("p", pair.p), ("q", pair.q))]
    lines += ["wherever none of these is negative"] * pair.is_symbolic
    for heading, rows in _sections(pair).items():
        lines += ["", heading]
        lines += [f"  {label:<17}{_with_decimal(value)}" for label, _, value in rows]
    holds, reason = pair.equality.holds, pair.equality.reason
    verdict = {True: "C = O", False: "C < O"}.get(holds) or f"C = O iff {holds}"
    return "\n".join([*lines, "", f"{verdict}: {reason}"])


def as_latex(pair: Exploration) -> str:
    """Return the report for a notebook."""
    rows = [
        rf"{name} & \left({', '.join(map(_latex, law))}\right)"
        for name, law in (("p", pair.p), ("q", pair.q))
    ]
    for heading, section in _sections(pair).items():
        rows.append(rf"\textbf{{{heading}}} &")
        rows += [f"{label} & {_latex(value)}" for _, label, value in section]
    holds, reason = pair.equality.holds, pair.equality.reason
    verdict = {True: "C = O", False: "C < O"}.get(holds) or rf"C = O \iff {sympy.latex(holds)}"
    rows.append(rf"{verdict} & \text{{{reason}}}")
    return r"$$\begin{array}{ll}" + r" \\ ".join(rows) + r"\end{array}$$"


def _is_long(value: Expr) -> bool:
    bits = sum(int(number.q).bit_length() for number in value.atoms(sympy.Rational))
    return bool(value.is_number) and bits > _SHOWN_BITS


def _decimal(value: Expr) -> str:
    return f"≈ {value.evalf(6)}"


def _text(value: Expr) -> str:
    return _decimal(value) if _is_long(value) else str(value)


def _with_decimal(value: Expr) -> str:
    plain = _is_long(value) or value.is_Integer or not value.is_number
    return _text(value) if plain else f"{value} {_decimal(value)}"


def _latex(value: Expr) -> str:
    if _is_long(value):
        return rf"\approx {sympy.latex(value.evalf(6))}"
    return str(sympy.latex(value))

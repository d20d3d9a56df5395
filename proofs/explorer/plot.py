"""The region that (O, C) fills, and a pair's meeting probabilities against its parameter."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from sympy import Rational

from mcoracle.spec.inputs import number
from mcoracle.spec.scalars import expression
lazy from mcoracle.proofs.explorer.display import Report

try:
    from matplotlib.figure import Figure
except ImportError:
    raise ValueError(
        'a plot needs matplotlib: in the clone of mcoracle, run pip install ".[plot]"'
    ) from None

_STEPS = 80
_DEFAULT_END = 4
_WORDS = {
    "O": "O, maximal",
    "C": "C, Douc",
    "G": "G, Gumbel",
    "B": "B, Barker",
    "I": "I, independent",
}


def region(values: Mapping[str, float] | None = None) -> Figure:
    """Return a figure of O² ≤ C ≤ O, with a pair's O and C marked, and its other `values`."""
    figure = Figure(figsize=(5, 5), layout="constrained")
    axes = figure.subplots()
    overlap = np.linspace(0, 1, 101)
    axes.fill_between(overlap, overlap**2, overlap, alpha=0.2, label="filled from 3 states up")
    axes.plot(overlap, overlap, label="C = O: p/q takes at most two values")
    axes.plot(overlap, overlap**2, "--", label="C = O²: p = q where both are positive")
    if values is not None:
        label = "this pair: O = {O:.3g}, C = {C:.3g}".format_map(values)
        axes.plot(values["O"], values["C"], "ko", clip_on=False, label=label)
        own = [name for name in values if name not in (*_WORDS, "BC")]
        for k, name in enumerate(own):
            label = f"{name} = {values[name]:.3g}"
            axes.plot(values["O"], values[name], "sD^v<>P"[k], color=f"C{k + 2}", label=label)
    axes.set(xlim=(0, 1), ylim=(0, 1), aspect="equal")
    axes.set(xlabel="overlap O", ylabel="Douc's meeting probability C")
    axes.legend(loc="upper left", frameon=False, fontsize="small")
    return figure


def pair(explored: Report, over: tuple[Any, Any] | None) -> Figure:
    """Return the figure for a pair with no symbol, or with one."""
    names = sorted({str(symbol) for symbol in explored.symbols})
    if len(names) > 1:
        raise ValueError(
            f"a plot is against one symbol: give numbers for all but one of {', '.join(names)}"
        )
    if not names:
        if over is not None:
            raise ValueError("a range is for a pair with a symbol, and this one has none")
        return region(explored.floats())
    (name,) = names
    if over is None:  # A family such as (a, 1 − a) ends at 1.
        before, after = (_values_at(explored, name, Rational(k, 20)) for k in (1, 21))
        over = (0, 1 if before and not after else _DEFAULT_END)
    low, high = (expression(number(end, "an end of the range")) for end in over)
    if not (low.is_number and high.is_number and low < high):
        raise ValueError(f"the range must run from a number to a larger one, not {low} to {high}")
    places = [low + (high - low) * Rational(k, _STEPS) for k in range(_STEPS + 1)]
    found = [_values_at(explored, name, place) for place in places]
    if not any(found):
        raise ValueError(
            f"p and q are not both laws for any {name} from {low} to {high}: give a range"
        )
    keys = next(filter(None, found))
    curves = {
        key: np.array([values[key] if values else np.nan for values in found]) for key in keys
    }
    return _curves(name, np.array(places, float), curves)


def _values_at(explored: Report, name: str, value: Any) -> dict[str, float] | None:
    try:
        return explored.subs(name, value).floats()
    except ValueError:  # That leaves a gap in the curves.
        return None


def _curves(name: str, places: Any, curves: dict[str, Any]) -> Figure:
    figure = Figure(figsize=(7, 4.2), layout="constrained")
    axes = figure.subplots()
    upper = np.minimum(curves["O"], curves.pop("BC") ** 2)
    bounds = "bounds on C: O² and\nthe lesser of O and BC²"
    axes.fill_between(places, curves["O"] ** 2, upper, color="0.88", label=bounds)
    # Curves often coincide, so each is thinner than the one before and broken differently.
    for k, (key, curve) in enumerate(curves.items()):
        style = {
            "lw": max(3.5 - 1.2 * k, 1.3),
            "ls": "-" if k < 2 else ("--", "-.", ":")[(k - 2) % 3],
        }
        axes.plot(places, curve, label=_WORDS.get(key, key), **style)  # type: ignore[arg-type]
    axes.set(
        xlabel=name, ylabel="meeting probability", xlim=(places[0], places[-1]), ylim=(0, 1.02)
    )
    figure.legend(loc="outside right upper", frameon=False, fontsize="small")
    return figure

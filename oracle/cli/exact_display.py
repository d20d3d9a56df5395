"""The answer of `mcoracle exact`, on a terminal and in JSON."""

import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from rich.console import RenderableType
from sympy import QQ, Basic, Rational

from mcoracle.cli.output import console, print_json
from mcoracle.text import printable


def in_full(value: Any) -> Any:
    """Return `value` for JSON, with each exact number as a string."""
    if isinstance(value, Rational):
        return str(QQ(value.p, value.q))  # Python's own str is quadratic in the length.
    if isinstance(value, Basic):
        limit = sys.get_int_max_str_digits()
        sys.set_int_max_str_digits(0)
        try:
            return str(value)
        finally:
            sys.set_int_max_str_digits(limit)
    if isinstance(value, dict):
        return {key: in_full(entry) for key, entry in value.items()}
    return list(map(in_full, value)) if isinstance(value, list | tuple) else value


@dataclass
class Answer:
    """What a command found, in both of its forms."""

    document: dict[str, Any]
    sections: list[RenderableType] = field(default_factory=list)

    def leave_out(self, what: str, reason: str) -> None:
        """Record that `what` is not part of the answer."""
        self.document.setdefault("left_out", {})[what] = reason

    def show(self, json: bool, plot: Path | None) -> None:
        """Print the document, or the sections, what was left out, and the plot's file."""
        left_out: dict[str, str] = self.document.setdefault("left_out", {})
        if json:
            print_json(in_full(self.document) | ({"plot": str(plot)} if plot else {}))
            return
        notes = []
        for reason in dict.fromkeys(left_out.values()):
            parts = ", ".join(what for what in left_out if left_out[what] == reason)
            notes.append(f"Left out: {parts} ({reason})")
        notes += [f"wrote {printable(str(plot))}"] if plot else []
        for i, section in enumerate([*self.sections, *notes]):
            if i:
                console().print()
            console().print(section)

"""Match a typed name to a known one."""

import re
from collections.abc import Iterable
from difflib import get_close_matches
from reprlib import repr as brief


def plain(name: str) -> str:
    """Return a name without its letter case, `-`, `_` and spaces."""
    return re.sub(r"[-_\s]", "", name.casefold())


def choose(text: str, names: Iterable[str], what: str) -> str:
    """Return the one of `names` that `text` spells, in any case and with `-`, `_` or spaces.

    >>> choose("Residual-Stratified", ["residual", "residual_stratified"], "scheme")
    'residual_stratified'
    """
    known = {plain(name): name for name in names}
    typed = plain(str(text))
    if typed in known:
        return known[typed]
    hint = "".join(f" (did you mean {known[c]}?)" for c in get_close_matches(typed, known, n=1))
    raise ValueError(f"unknown {what} {brief(text)}{hint}: choose from {', '.join(known.values())}")

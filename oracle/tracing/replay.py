"""Runs the real code, on plain numbers, at both ends of every traced path."""

from typing import Any

from mcoracle.tracing.feeds import Replay
from mcoracle.tracing.law import Program, Result, Unreliable
from mcoracle.tracing.paths import ROUNDING, SLIVER, Path
from mcoracle.tracing.search import Leaf, refusal_of, run_fed


def _replayed(program: Program, rng: Any, leaf: Leaf, end: bool, margin: float) -> Result | None:
    """Return the real result near one end of a path, or None if the program leaves the path."""
    path, traced = leaf
    # Compiled code that is in bounds with checks is safe to run as the user's own machine code.
    for checked in (True, False):
        path.place(end, min(margin / (path.mass or margin or 1), 1 / 2))
        feed = Replay(path, checked)
        real = run_fed(program, rng, feed)
        if path.refusal is not None:
            raise refusal_of(path.refusal)
        if real is None or not feed.followed:
            return None
        if not path.kernel_calls or feed.out_of_bounds or not real.agrees(traced):
            break
    return real


def _agreeing(program: Program, rng: Any, leaf: Leaf, end: bool) -> Result | None:
    """Return the real result if it is the traced one, or None for a path too light to matter."""
    path, traced = leaf
    for margin in (SLIVER,) if path.ideal else (0, ROUNDING):
        real = _replayed(program, rng, leaf, end, margin)
        if real is not None and real.agrees(traced):
            path.ideal |= margin > 0
            return real
    if path.mass <= SLIVER and (path.ideal or path.kernel_calls):
        return None
    seen = "takes another way" if real is None else f"gives {real}"
    raise Unreliable(
        f"The program gives {traced} when traced, but {seen} when run on the same draws. It may"
        " keep state, inspect its draws, or be compiled from other source than it has now."
    )


def _release(path: Path) -> None:
    """Its draws point back at it, and would keep it from being freed."""
    for held in (path.script, path.draws, path.placers, path.ladders):
        held.clear()


def confirmed(program: Program, rng: Any, leaves: list[Leaf]) -> list[Leaf]:
    """Return the paths on which the real code agrees. Raise Unreliable where it does not."""
    kept = []
    # In another order than they were traced, so that a result left from the last call shows.
    for path, traced in reversed(leaves):
        ends = (False, True) if path.draws else (False,)
        found = [_agreeing(program, rng, (path, traced), end) for end in ends]
        if all(found):
            kept.append((path, found[0] if found[0] and found[0].error else traced))
        _release(path)
    return kept[::-1]

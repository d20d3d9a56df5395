"""Time our code and a peer's in turns, and state the ratio with its spread."""

import os
import time
from collections.abc import Callable
from dataclasses import dataclass
from statistics import median, quantiles

SHORTEST_TURN = 0.02  # seconds; a quicker call is repeated to fill a turn
SECONDS_PER_ROW = 1.0
FEWEST_TURNS = 5
HEADER = (
    "| work | peer | ours | theirs | ratio | quartiles | target | met |\n"
    "|---|---|--:|--:|--:|--:|--:|---|"
)


@dataclass(frozen=True)
class Row:
    """One job done two ways. `target` is the least ratio of the peer's time to ours.

    A peer too slow to do the whole job does the fraction `share` of it, and its time is scaled up.
    """

    work: str
    peer: str
    target: float
    ours: Callable[[], object]
    theirs: Callable[[], object]
    share: float = 1.0


@dataclass(frozen=True)
class Count:
    """A job measured in draws, not in time. `ours` works out how many we need."""

    work: str
    peer: str
    target: float
    ours: Callable[[], int]
    theirs: int


def cpu_seconds() -> float:
    """Return the CPU time of all threads and finished child processes, so no core is free."""
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def seconds_per_call(call: Callable[[], object], repeats: int) -> float:
    start = cpu_seconds()
    for _ in range(repeats):
        call()
    return (cpu_seconds() - start) / repeats


def warm_up(call: Callable[[], object]) -> int:
    """Let `call` compile and fill its caches, and return how many calls fill a turn."""
    call()
    repeats = 1
    while seconds_per_call(call, repeats) * repeats < SHORTEST_TURN:
        repeats *= 2
    return repeats


def measure(row: Row) -> list[tuple[float, float]]:
    """Return our time and the peer's for the whole job, once per turn."""
    ours, theirs = warm_up(row.ours), warm_up(row.theirs)
    turns: list[tuple[float, float]] = []
    end = cpu_seconds() + SECONDS_PER_ROW
    while len(turns) < FEWEST_TURNS or cpu_seconds() < end:
        turns.append(
            (seconds_per_call(row.ours, ours), seconds_per_call(row.theirs, theirs) / row.share)
        )
    return turns


def duration(seconds: float) -> str:
    for unit, length in (("µs", 1e-6), ("ms", 1e-3)):
        if seconds < 999.5 * length:
            return f"{seconds / length:.3g} {unit}"
    return f"{seconds:.3g} s"


def factor(ratio: float) -> str:
    return f"{ratio:,.0f}" if ratio >= 100 else f"{ratio:.3g}"


def table_line(row: Row | Count) -> str:
    """Measure a row, and return a Markdown line under `HEADER`, with medians over the turns."""
    if isinstance(row, Count):
        ours, peer, spread = row.ours(), row.peer, ""
        sides, ratio = [f"{ours:,}", f"{row.theirs:,}"], row.theirs / ours
    else:
        turns = measure(row)
        low, ratio, high = quantiles((theirs / ours for ours, theirs in turns), method="inclusive")
        peer = row.peer if row.share == 1 else f"{row.peer} (timed on {row.share:.2%} of the job)"
        sides = [duration(median(side)) for side in zip(*turns, strict=True)]
        spread = f"{factor(low)}–{factor(high)}"
    met = "yes" if ratio >= row.target else "**no**"
    cells = (row.work, peer, *sides, f"{factor(ratio)}×", spread, f"{factor(row.target)}×", met)
    return f"| {' | '.join(cells)} |"

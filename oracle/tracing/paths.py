"""One run of a program as a sequence of decisions, and the draws that they narrow down."""

import heapq
from collections.abc import Callable
from functools import lru_cache
from math import comb
from random import Random
from typing import Any, NamedTuple, NoReturn

MAX_DRAWS = 20_000
MAX_TRIALS = 64  # of a binomial law, and so the most draws that can be sorted together
MAX_DECISIONS = 2000  # a longer path is left unexplored
MAX_STEPS = 1_000_000
STRIDE = 64  # decisions that count as one run, and after which a run may give way to another
SLIVER = 2.0**-44  # a path this light may owe its existence to rounding
ROUNDING = 2.0**-50  # the mass by which real code that adds in another order may move a boundary

Decision = tuple[tuple[int, ...], int]  # the weights of the options, and the option taken


class Stop(BaseException):
    """Ends a run. The path records why, so catching this does not hide it."""


class Distrust(str):
    """A reason to refuse that casts doubt on every other trace of the program as well."""


class Branch(NamedTuple):
    """The start of a run: the first `length` of `decisions`, then `last`. Heaviest sorts first."""

    lightness: float
    serial: int
    decisions: list[Decision]
    length: int
    last: list[Decision]
    numerator: int
    denominator: int


class Frontier:
    """The branches not yet run, and what all runs of one program share."""

    def __init__(self, memo: dict[Any, Any]) -> None:
        self.branches = [Branch(-1.0, 0, [], 0, [], 1, 1)]
        self.serial = 0
        self.uniform = Random(0).random  # picks the points at which paths are replayed
        self.draw_limit = MAX_DRAWS
        self.memo = memo  # curves, regions and tables, which may outlast this program
        self.endings: dict[tuple[int, ...], int] = {}  # decisions that have ended a run
        # Stand-in generators, each with whether it was used in compiled code.
        self.drawn_from: set[tuple[Any, bool]] = set()
        self.kernels: set[Any] = set()  # the numba functions that were called
        self.seeded: set[tuple[Any, bool]] = set()
        self.left_seeded: set[tuple[Any, bool]] = set()

    def add(self, path: Path, last: list[Decision], weight: int, total: int) -> None:
        self.serial += 1
        numerator, denominator = path.numerator * weight, path.denominator * total
        start = (path.decisions, len(path.decisions), last, numerator, denominator)
        heapq.heappush(self.branches, Branch._make((-numerator / denominator, self.serial, *start)))


class Path:
    """A run that repeats the heaviest branch's decisions, then queues the options not taken."""

    current: Path | None = None

    def __init__(self, frontier: Frontier) -> None:
        branch = heapq.heappop(frontier.branches)
        self.frontier = frontier
        self.decisions = branch.decisions[: branch.length] + branch.last
        self.given = len(self.decisions)
        self.numerator, self.denominator = branch.numerator, branch.denominator
        self.depth = self.steps = 0
        self.script: list[Any] = []  # each draw: (primitive, Value) or (weights, option)
        self.placers: list[Callable[[], None]] = []  # set the points of draws that are spent
        self.kernel_calls: list[list[int]] = []  # the part of the script that each one drew
        self.kernel_sources: dict[int, str] = {}  # the generator from there in the script on
        self.draws: list[Draw] = []
        self.abandoned: dict[int, Any] = {}  # real arrays that missed a write, and still exist
        self.copies: list[tuple[Any, Any]] = []  # real arrays handed out, and the items they copy
        self.errors_handled = 0
        self.end, self.margin = False, 0.0  # where draws are placed
        self.ladders: dict[Draw, Any] = {}  # for each rung, its ladder
        self.ideal = False
        self.refusal: str | None = None
        self.postponed = self.endless = False

    @property
    def mass(self) -> float:
        return self.numerator / self.denominator

    def place(self, end: bool, margin: float) -> None:
        """Put every draw at an end of its range, less this share of it. `end` picks the other."""
        self.end, self.margin = end, margin
        for draw in self.draws:
            draw.point = -1
        for place in reversed(self.placers):
            place()

    def choose(self, weights: tuple[int, ...]) -> int:
        """Return an option, each with a chance proportional to its weight."""
        depth = self.depth
        self.depth = depth + 1
        if depth < self.given:
            seen, option = self.decisions[depth]
            if seen != weights:
                refuse(HIDDEN_STATE)
            return option
        self.endless |= depth >= MAX_DECISIONS
        if self.postponed or self.endless or self.refusal:
            raise Stop
        frontier = self.frontier
        if depth - self.given > STRIDE and frontier.branches:
            self._give_way()
        total, taken = sum(weights), frontier.endings.get(weights)
        # Leaving a loop at once, by a way known to lead out, keeps runs short.
        if taken is None or weights[taken] << 10 < total:
            taken = weights.index(max(weights))
        for option, weight in enumerate(weights):
            if weight and option != taken:
                frontier.add(self, [(weights, option)], weight, total)
        self.decisions.append((weights, taken))
        self.numerator *= weights[taken]
        self.denominator *= total
        return taken

    def _give_way(self) -> None:
        # A loop that most likely goes round again would otherwise never end its first run.
        if self.mass < -self.frontier.branches[0].lightness * 2.0**-64:
            self.frontier.add(self, [], 1, 1)
            self.postponed = True
            raise Stop

    def record(self, entries: list[Any]) -> None:
        """Note some draws, and give up on a run that makes too many."""
        self.script += entries
        if len(self.script) > self.frontier.draw_limit:
            if self.frontier.draw_limit == MAX_DRAWS:
                refuse(f"makes more than {MAX_DRAWS:,} draws in one call")
            self.endless = True
            raise Stop


KEPT = Distrust("keeps a draw from one call to the next")
ALREADY_SPENT = "uses a draw on its own after sorting, racing or summing it with others"
HIDDEN_STATE = Distrust(
    "does not repeat itself on the same draws: it keeps state between calls, "
    "or has a source of randomness that the tracer does not see"
)


def refuse(reason: str) -> NoReturn:
    """Stop the run for good. `reason` completes the sentence "The program ..."."""
    path = Path.current
    if path is None:
        raise RuntimeError("a traced draw was kept and used after its run had ended")
    if path.refusal is None:
        path.refusal = reason
    raise Stop


class Draw:
    """A point of an integer grid, known only to be uniform on `range(low, high)`.

    `peers`, if set, lists the draws that are the order statistics of this range, smallest first.
    A draw is `spent` once a sort, a race or a sum has taken over its law. It can then be
    looked at only if it has a `proxy`, which answers `below` in its place. A `rounded` draw
    stands for a number that the program computes from others, with rounding of its own.
    """

    __slots__ = (
        "end",
        "high",
        "low",
        "path",
        "peers",
        "point",
        "proxy",
        "rounded",
        "size",
        "spent",
    )

    def __init__(self, path: Path, size: int, rounded: bool = False) -> None:
        path.draws.append(self)
        self.rounded = rounded
        self.end = path.frontier.uniform() < 0.5  # which of its ends is replayed first
        self.path, self.low, self.high, self.size = path, 0, size, size
        self.peers: list[Draw] | None = None
        self.spent: Any = None
        self.proxy: Callable[[int], bool] | None = None
        self.point = -1

    @property
    def _edge(self) -> int:
        """The points at either end that an ideal law does not tell from the end itself."""
        return int(self.size * ROUNDING)

    @property
    def fresh(self) -> bool:
        """Whether nothing is known of the draw, but perhaps that it is not at an end."""
        untouched = self.low <= self._edge and self.high >= self.size - self._edge
        return untouched and self.peers is None and self.spent is None

    def below(self, cut: int) -> bool:
        """Decide whether the point is below `cut`."""
        low, high, path = self.low, self.high, self.path
        if path is not Path.current:
            if Path.current is None:  # the program kept it, and is now run for real
                return self.place() < cut
            refuse(KEPT)
        if cut >= high or cut <= low:
            path.steps += 1
            if path.steps > MAX_STEPS:
                refuse(f"looks at its draws more than {MAX_STEPS:,} times in one call")
            return cut >= high
        if self.proxy is not None:
            is_below = self.proxy(cut)
        elif self.spent is not None:
            if self._edge < cut < self.size - self._edge:
                refuse(ALREADY_SPENT)
            path.ideal, is_below = True, cut > self._edge
        elif self.peers is not None:
            _split(self.peers, cut)
            return self.high == cut
        else:
            is_below = not path.choose((cut - low, high - cut))
        if is_below:
            self.high = cut
        else:
            self.low = cut
        return is_below

    def place(self, inside: bool = False) -> int:
        """Return a point that agrees with every decision taken: at an end, unless `inside`."""
        if self.point < 0:
            path, peers, width = self.path, self.peers or [self], self.high - self.low
            margin = min(int(path.margin * width), (width - 1) // 2)
            low, last = self.low + margin, self.high - 1 - margin
            if self.peers or inside:
                shares = sorted(path.frontier.uniform() for _ in peers)
                for peer, share in zip(peers, shares, strict=True):
                    peer.point = low + int(share * (last - low))
            if not inside:
                at_top = peers[0].end != path.end
                peers[-at_top].point = last if at_top else low
        return self.point


@lru_cache(maxsize=4096)
def binomial_weights(trials: int, success: int, failure: int) -> tuple[int, ...]:
    """Return the binomial law, unnormalised, for odds of `success` to `failure`."""
    return tuple(comb(trials, k) * success**k * failure ** (trials - k) for k in range(trials + 1))


def rank(draws: list[Draw], low: int, high: int) -> None:
    """Make these draws the order statistics of `range(low, high)`."""
    for draw in draws:
        draw.low, draw.high, draw.peers = low, high, draws if len(draws) > 1 else None


def _split(peers: list[Draw], cut: int) -> None:
    if len(peers) > MAX_TRIALS:
        refuse(f"sorts more than {MAX_TRIALS} draws")
    low, high = peers[0].low, peers[0].high
    count = peers[0].path.choose(binomial_weights(len(peers), cut - low, high - cut))
    rank(peers[:count], low, cut)
    rank(peers[count:], cut, high)

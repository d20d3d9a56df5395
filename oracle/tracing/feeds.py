"""Where a stand-in generator gets its draws: from the path being traced, or from its replay."""

from collections.abc import Iterator
from threading import get_ident
from typing import Any, NoReturn

import numpy as np

from mcoracle.tracing.arrays import packed
from mcoracle.tracing.curves import primitive
from mcoracle.tracing.paths import MAX_DRAWS, ROUNDING, Draw, Path, Stop, refuse
from mcoracle.tracing.scalars import MAX_OPTIONS, Value

_DOUBLE = np.dtype(np.float64)


class Feed:
    """The draws of one run."""

    current: Feed | None = None

    def __init__(self, path: Path) -> None:
        self.path = path
        self.fixed: dict[Any, Any] = {}  # the real generator behind each stand-in given a seed
        # Compiled code has global generators of its own, which Python's seeds do not reach.
        self.in_kernel = False
        self.seeded: dict[int, Any] = {}  # real generators that this run made from a fixed seed
        self.errors_handled = 0
        self.thread = get_ident()

    def note_seeded(self, generator: Any) -> Any:
        """Return a generator, whose draws are from now on known to be no random ones."""
        self.seeded[id(generator)] = generator
        return generator

    def continuous(self, name: str) -> Any:
        """Return a draw of one of the primitives of `curves`."""
        raise NotImplementedError

    def uniforms(self, count: int) -> Any:
        """Return an array of uniforms in double precision."""
        raise NotImplementedError

    def discrete(self, weights: tuple[int, ...]) -> int:
        """Return an index, with a chance proportional to its weight."""
        raise NotImplementedError

    def refuse(self, reason: str) -> NoReturn:
        raise NotImplementedError

    def below(self, count: int) -> int:
        """Return a uniform integer of `range(count)`."""
        if count > MAX_OPTIONS:
            self.refuse(f"draws one of more than {MAX_OPTIONS:,} integers")
        return self.discrete((1,) * count) if count > 1 else 0


class Tracing(Feed):
    """Hands out undecided draws, and branches on discrete ones."""

    def continuous(self, name: str) -> Value:
        path = self.path
        curve = primitive(name, path.frontier.memo)
        value = Value(Draw(path, curve.high), curve)
        path.record([(name, value)])
        return value

    def uniforms(self, count: int) -> Any:
        path = self.path
        curve = primitive("uniform", path.frontier.memo)
        ((_, item_curve),) = curve.pieces(np.float64, None, False, None).parts
        draws = [Draw(path, curve.high) for _ in range(min(count, MAX_DRAWS + 1))]
        path.record([("uniform", Value(draw, curve)) for draw in draws])
        return packed([Value(draw, item_curve) for draw in draws], (count,), _DOUBLE)

    def discrete(self, weights: tuple[int, ...]) -> int:
        option = self.path.choose(weights)
        self.path.record([(weights, option)])
        return option

    def refuse(self, reason: str) -> NoReturn:
        refuse(reason)


def _same_odds(first: Any, second: Any) -> bool:
    """Return whether two discrete draws differ by no more than the order of a sum explains."""
    if not (isinstance(first, tuple) and isinstance(second, tuple) and len(first) == len(second)):
        return False
    total, other = sum(first), sum(second)
    gaps = (abs(a / total - b / other) for a, b in zip(first, second, strict=True))
    return bool(max(gaps) <= len(first) * ROUNDING)


class Replay(Feed):
    """Hands out plain numbers that lead down a path already traced."""

    def __init__(self, path: Path, checked: bool) -> None:
        super().__init__(path)
        self.checked = checked  # whether compiled code gets bounds checks
        self.out_of_bounds = False
        self.script = [
            (tag, x.curve.at(x.draw.place()) if type(x) is Value else x) for tag, x in path.script
        ]
        self.kernel_calls: Iterator[list[int]] = iter(path.kernel_calls)
        self.position = 0
        self.strayed = False

    @property
    def followed(self) -> bool:
        """Whether the run made the draws of the path, and met the errors that tracing did."""
        is_whole = not self.strayed and self.position == len(self.script)
        return is_whole and self.errors_handled >= self.path.errors_handled

    def _next(self, tag: Any) -> Any:
        position = self.position
        if position == len(self.script):
            self.refuse("makes more draws")
        traced, draw = self.script[position]
        if traced != tag and not _same_odds(traced, tag):
            self.refuse("makes another draw")
        self.position = position + 1
        return draw

    def continuous(self, name: str) -> Any:
        return self._next(name)

    def uniforms(self, count: int) -> Any:
        return np.array([self._next("uniform") for _ in range(count)], _DOUBLE)

    def discrete(self, weights: tuple[int, ...]) -> int:
        option: int = self._next(weights)
        if not weights[option]:
            self.refuse("cannot make this draw")
        return option

    def refuse(self, reason: str) -> NoReturn:
        self.strayed = True
        raise Stop

"""Runs a program down every path, heaviest first, and replays the paths on the real code."""

import math
from collections import defaultdict
from collections.abc import Callable
from fractions import Fraction
from typing import Any, NamedTuple

from mcoracle.text import message_of
from mcoracle.tracing.feeds import Feed, Replay, Tracing
from mcoracle.tracing.law import Law, Untraceable, alike, outcome_of
from mcoracle.tracing.paths import HIDDEN_STATE, MAX_DRAWS, STRIDE, Frontier, Path, Stop
from mcoracle.tracing.scalars import NEEDS_NUMBER

NEGLIGIBLE = 2.0**-60  # a loop is followed until this much is left
SLIVER = 2.0**-44  # a path this light may owe its existence to rounding


class NeedsNumber(Untraceable):
    """A draw was converted to a plain number, which more thorough patches may avoid."""


class Result(NamedTuple):
    """How a run ended: with an outcome, or with an exception."""

    outcome: Any
    error: type[BaseException] | None = None
    message: str = ""

    def __str__(self) -> str:
        text = f"{self.error.__name__}: {self.message}" if self.error else repr(self.outcome)
        return text if len(text) <= 120 else f"{text[:117]}..."

    def agrees(self, other: Result) -> bool:
        same = self.outcome == other.outcome or alike(self.outcome, other.outcome)
        return same and self.error is other.error


Leaf = tuple[Path, Result]


def run(program: Callable[[Any], Any], rng: Any) -> Result:
    """Call the program once."""
    try:
        result = program(rng)
    except (Exception, SystemExit) as error:
        return Result(None, type(error), message_of(error))
    outcome = outcome_of(result)
    try:
        hash(outcome)
    except TypeError as error:
        raise Untraceable(f"The program returns what cannot be counted: {error}.") from None
    return Result(outcome)


def _run_fed(program: Callable[[Any], Any], rng: Any, feed: Feed) -> Result | None:
    try:
        Feed.current = feed
        return run(program, rng)
    except Stop:
        return None
    finally:
        Feed.current = None


def _mass(path: Path) -> float:
    return path.numerator / path.denominator


def explore(
    program: Callable[[Any], Any], rng: Any, max_paths: int, memo: dict[Any, Any]
) -> list[Leaf]:
    """Return the paths that were followed to their end."""
    leaves: list[Leaf] = []
    frontier, most_draws = Frontier(memo), 0
    branches = frontier.branches
    while branches and max_paths > 0:
        # What is left of a finite program still gets its turn; a loop needs ever more draws.
        if frontier.draw_limit == MAX_DRAWS and -branches[0].lightness * len(branches) < NEGLIGIBLE:
            frontier.draw_limit = min(most_draws, MAX_DRAWS - 1)
        path = Path(frontier)
        try:
            Path.current = path
            result = _run_fed(program, rng, Tracing(path))
        finally:
            Path.current = None
        max_paths -= 1 + path.depth // STRIDE
        if path.refusal is None and path.depth < path.given and not path.endless:
            path.refusal = HIDDEN_STATE
        if path.refusal is not None:
            if _mass(path) > SLIVER or not leaves or path.refusal is HIDDEN_STATE:
                kind = NeedsNumber if path.refusal is NEEDS_NUMBER else Untraceable
                raise kind(f"The program {path.refusal}.")
        elif result is not None and not (path.postponed or path.endless):
            most_draws = max(most_draws, len(path.script))
            frontier.endings.update(path.decisions[-1:])
            leaves.append((path, result))
    return leaves


def confirmed(program: Callable[[Any], Any], rng: Any, leaves: list[Leaf]) -> list[Leaf]:
    """Run the real code at one point of each path, and return the paths where it agrees."""
    kept = []
    for path, traced in leaves:
        feed = Replay(path)
        real = _run_fed(program, rng, feed)
        path.script.clear()  # its draws point back at it, and would keep it from being freed
        path.placers.clear()
        path.ladders.clear()
        if feed.strayed or feed.position < len(feed.script):
            real = None
        if real is not None and real.agrees(traced):
            kept.append((path, real if real.error else traced))
        elif _mass(path) > SLIVER or not (path.ideal or path.kernel_calls):
            seen = "makes other draws" if real is None else f"gives {real}"
            raise Untraceable(
                f"The program gives {traced} when traced, but {seen} when run on the same draws. "
                "It may keep state, inspect its draws, or have a source of randomness that the "
                "tracer does not see."
            )
    return kept


def _total(paths: list[Path]) -> Fraction:
    if len(paths) == 1:
        return Fraction(paths[0].numerator, paths[0].denominator)
    # Reduced, most masses have one of a few denominators, and integers add quickly.
    numerators: dict[int, int] = defaultdict(int)
    for path in paths:
        common = math.gcd(path.numerator, path.denominator)
        numerators[path.denominator // common] += path.numerator // common
    unit = math.lcm(*numerators)
    return Fraction(sum(top * (unit // bottom) for bottom, top in numerators.items()), unit)


def tally(leaves: list[Leaf]) -> Law:
    """Add up the paths."""
    outcomes, errors = defaultdict(list), defaultdict(list)
    messages: dict[type[BaseException], str] = {}
    for path, result in leaves:
        if result.error is None:
            outcomes[result.outcome].append(path)
        else:
            errors[result.error].append(path)
            messages.setdefault(result.error, result.message)
    return Law(
        probabilities={outcome: _total(paths) for outcome, paths in outcomes.items()},
        errors={error: _total(paths) for error, paths in errors.items()},
        messages=messages,
        unexplored=1 - _total([path for path, _ in leaves]),
        paths=len(leaves),
        ideal=any(path.ideal for path, _ in leaves),
    )


def hold_against(law: Law, sample: Result) -> None:
    """Refuse the law if it gives a real run next to no chance."""
    if sample.error is not None:
        chance = law.errors.get(sample.error, Fraction(0))
    elif float(chance := law.probabilities.get(sample.outcome, Fraction(0))) <= SLIVER:
        near = (p for outcome, p in law.probabilities.items() if alike(outcome, sample.outcome))
        chance = sum(near, Fraction(0))
    if float(chance) + float(law.unexplored) <= SLIVER:
        raise Untraceable(
            f"The program gives {sample} on a real generator, which tracing ruled out. "
            "It may keep state, or have a source of randomness that the tracer does not see."
        )

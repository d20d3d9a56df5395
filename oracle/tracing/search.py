"""Runs a program down every path, heaviest first."""

import math
from collections import defaultdict
from fractions import Fraction
from typing import Any

import numpy as np

from mcoracle.text import message_of
from mcoracle.tracing.feeds import Feed, Tracing
from mcoracle.tracing.law import Law, Program, Result, Unreliable, Untraceable, outcome_of
from mcoracle.tracing.paths import (
    HIDDEN_STATE,
    MAX_DRAWS,
    SLIVER,
    STRIDE,
    Distrust,
    Frontier,
    Path,
    Stop,
)
from mcoracle.tracing.scalars import NEEDS_NUMBER

NEGLIGIBLE = 2.0**-60  # a loop is followed until this much is left


class NeedsNumber(Untraceable):
    """A draw was converted to a plain number, which more thorough patches may avoid."""


type Leaf = tuple[Path, Result]


def run(program: Program, rng: Any) -> Result:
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


def run_fed(program: Program, rng: Any, feed: Feed) -> Result | None:
    """Call the program on these draws. Return None if the run was stopped."""
    try:
        Feed.current = feed
        with np.errstate():  # what one path sets must not reach the next, or the caller
            return run(program, rng)
    except Stop:
        return None
    finally:
        Feed.current = None


def refusal_of(reason: str) -> Untraceable:
    """Return the exception for a reason to refuse."""
    if isinstance(reason, Distrust):
        return Unreliable(f"The program {reason}.")
    return (NeedsNumber if reason is NEEDS_NUMBER else Untraceable)(f"The program {reason}.")


def explore(program: Program, rng: Any, max_paths: int, frontier: Frontier) -> list[Leaf]:
    """Return the paths that were followed to their end."""
    leaves: list[Leaf] = []
    branches, most_draws = frontier.branches, 0
    while branches and max_paths > 0:
        # What is left of a finite program still gets its turn; a loop needs ever more draws.
        if frontier.draw_limit == MAX_DRAWS and -branches[0].lightness * len(branches) < NEGLIGIBLE:
            frontier.draw_limit = min(most_draws, MAX_DRAWS - 1)
        path = Path(frontier)
        feed = Tracing(path)
        try:
            Path.current = path
            result = run_fed(program, rng, feed)
        finally:
            Path.current = None
        max_paths -= 1 + path.depth // STRIDE
        path.errors_handled = feed.errors_handled
        frontier.left_seeded.update(feed.fixed)
        if path.abandoned:  # whatever else happened may be a consequence
            path.refusal = NEEDS_NUMBER
            path.abandoned.clear()
        if path.refusal is None and path.depth < path.given and not path.endless:
            path.refusal = HIDDEN_STATE
        if path.refusal is not None:
            if path.mass > SLIVER or not leaves or isinstance(path.refusal, Distrust):
                raise refusal_of(path.refusal)
        elif result is not None and not (path.postponed or path.endless):
            most_draws = max(most_draws, len(path.script))
            frontier.endings.update(path.decisions[-1:])
            leaves.append((path, result))
    return leaves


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

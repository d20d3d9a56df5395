"""What the spec requires of a subject on one input."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

type Rows = NDArray[Any]  # one outcome in each row
type BreachKind = Literal["contract", "support"]


class Breach(NamedTuple):
    """A result that no right subject gives: a broken contract, or an impossible outcome."""

    kind: BreachKind
    text: str


class Mean(NamedTuple):
    """The mean that one statistic must have: `formula` = `required`, a fact about `topic`."""

    topic: str
    formula: str
    required: Fraction


class Average(NamedTuple):
    """An observed mean, and its standard error."""

    mean: float
    error: float


class Wording(NamedTuple):
    """Sentences, with {} for the topic, for a mean that is too high, too low or exactly zero."""

    high: str = "{} is too likely"
    low: str = "{} is too rare"
    never: str = "{} never occurs"
    proviso: str = ""  # what the ceiling takes for granted, to end a sentence


@dataclass(frozen=True)
class Claims:
    """Required means of statistics that lie between 0 and `ceiling`, up to a rounding allowance.

    `values` gives one column for each mean. A column with a NaN is one that the subject does not
    report, and is not judged. Where a value passes the ceiling, nothing is inferred from it.
    """

    means: Sequence[Mean]
    values: Callable[[Rows], Rows]
    ceiling: float
    allowance: float
    wording: Wording = Wording()
    unit: float = 1  # what a resolution is a fraction of
    cut: bool = False  # values were cut at the ceiling, so only a mean that is too high is wrong
    part: str = ""  # what they test of a named law, if not all of it


def law_claims(law: Mapping[tuple[int, ...], Fraction], name: str, allowance: float) -> Claims:
    """Return the claims that each row has its probability under `law`, and other rows none."""
    place = {outcome: i for i, outcome in enumerate(law)}
    means = [Mean(f"{name} = {row}", f"P({name} = {row})", chance) for row, chance in law.items()]
    means.append(Mean("an outcome that the law excludes", "P(such an outcome)", Fraction(0)))

    def values(rows: Rows) -> Rows:
        found = [place.get(tuple(row), len(place)) for row in rows.tolist()]
        indicators: Rows = np.array(found)[:, None] == np.arange(len(means))
        return indicators

    return Claims(means, values, 1, allowance)

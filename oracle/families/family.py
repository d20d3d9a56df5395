"""All that tells one kind of subject from another: its signature, its cases and its claims."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

lazy from hypothesis.strategies import SearchStrategy

from mcoracle.families.case import Case, Hypothesis
from mcoracle.families.outputs import Output


@dataclass(frozen=True)
class Family:
    """A kind of subject. Every case is built in float64; the run sets the dtype."""

    name: str
    inputs: tuple[str, ...]  # the canonical parameters, before the generator
    read: Callable[[object], Output]
    designed: Callable[[], Sequence[Case]]  # small, and simplest first
    search: Callable[[], SearchStrategy[Case]]
    stress: Callable[[str], Sequence[Case]]  # odd shapes and scales for `large`, given the dtype
    sized: Callable[[int], Case]  # a typical input of this size
    even: Callable[[int], Case]  # this many equal weights
    hard_in_float32: Callable[[int], Sequence[Case]]
    bias_unit: str
    max_paths: int  # for tracing one small case
    claim_option: str | None = None  # what names its joint law: "scheme" or "method"
    laws: Mapping[str, Sequence[Hypothesis]] = field(default_factory=dict)

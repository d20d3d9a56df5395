"""What the checks need from a sampler, however it is run."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence

import numpy as np

from mcoracle.families.case import Call
from mcoracle.families.outputs import Output
from mcoracle.judge.claims import Rows
lazy from mcoracle.tracing import Law

type Result = Output | BaseException
type Results = Sequence[Result] | Rows  # one for each run, or a matrix of outputs


def same_result(first: Result, second: Result) -> bool:
    """Return whether two runs gave the same output, or raised the same class."""
    if isinstance(first, BaseException) or isinstance(second, BaseException):
        return type(first) is type(second)
    return np.array_equal(first, second, equal_nan=True)


class TooLarge(ValueError):
    """The subject ran out of memory or stack on a large input, which is a limit and not a fault."""


class Subject(ABC):
    """A sampler. The defaults describe one that can only be sampled."""

    binding: str  # how it is called, for the report
    dtype = "float64"  # what it is handed, unless the user asks otherwise
    draws: int  # the default number of runs on each small input
    takes_n = True
    takes_generator = True
    compiles_each_size = False
    opaque: str | None = None  # why its draws can be neither traced nor scripted
    no_float32: str | None = None  # why the float32 check does not apply

    @abstractmethod
    def sample(self, call: Call, count: int, seed: int, background: int = 0) -> Results:
        """Run it `count` times, independently, with a generator made from `seed`.

        Sources of randomness that it is not handed depend on `background` too.
        """

    def trace(self, call: Call, max_paths: int) -> Law:
        """Return its law, with outputs as tuples, or raise Untraceable. Not if `opaque`."""
        raise NotImplementedError(self.opaque)

    def confirm(self, call: Call, law: Law) -> None:
        """Hold a law that `trace` gave against many real runs, and raise Unreliable if it fails."""
        raise NotImplementedError(self.opaque)

    def scripted(self, call: Call, limit: int) -> Iterable[tuple[str, Result]]:
        """Run it on up to `limit` scripts of extreme draws, each described. Not if `opaque`."""
        raise NotImplementedError(self.opaque)

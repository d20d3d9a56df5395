"""What some functions reach, and the patches that tracing them needs."""

import sys
from functools import cached_property
from typing import Any

from mcoracle.tracing.conversions import conversions, unknown_clocks
from mcoracle.tracing.generators import UNDERLYING, stand_in
from mcoracle.tracing.hidden import Hidden
from mcoracle.tracing.memory import hiding
from mcoracle.tracing.patches import LOCK, Patch
from mcoracle.tracing.reach import Reach
from mcoracle.tracing.rerouting import ENTROPY_GUARDS, rerouted


class Scan:
    """One look at the roots. It is out of date once they change, or a module is imported."""

    def __init__(self, roots: tuple[Any, ...]) -> None:
        with LOCK:
            self.reach = Reach(roots)
            self.hidden = Hidden(self.reach)
        self.modules = len(sys.modules)
        self.memo: dict[Any, Any] = {}

    @cached_property
    def sources(self) -> list[Patch]:
        """The patches of generators, entropy and clocks."""
        generators = rerouted(self.reach, stand_in, UNDERLYING[0])
        return [*generators, *ENTROPY_GUARDS, *unknown_clocks(self.reach)]

    @cached_property
    def opaque(self) -> list[Patch]:
        return hiding(self.reach, {})

    def conversions(self, thorough: bool) -> list[Patch]:
        if thorough not in self.memo:
            self.memo[thorough] = conversions(self.reach, thorough)
        return self.memo[thorough]  # type: ignore[no-any-return]

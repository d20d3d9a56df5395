"""Learns which of the places that a program reaches are state, by repeating its runs."""

import sys
from collections.abc import Callable
from typing import Any

from mcoracle.tracing.law import Law, Unreliable, Untraceable
from mcoracle.tracing.memory import Memory, Places
from mcoracle.tracing.scan import Scan

_ATTEMPTS = 5  # to meet modules, caches and counters that only some paths touch
_EVER_NEW_STATE = "The program keeps ever new state between calls."


class State:
    """What is known of the memory of some functions, the `roots`."""

    def __init__(self, roots: tuple[Any, ...]) -> None:
        self._roots, self._scan = roots, Scan(roots)
        self.changing: Places = {}  # what each call leaves otherwise than it found it
        self.written: Places = {}  # the containers that the last trace wrote to

    @property
    def scan(self) -> Scan:
        """What the roots reach, which a module imported since may have added to."""
        if self._scan.modules != len(sys.modules):
            self.rescan()
        return self._scan

    def rescan(self) -> None:
        self._scan = Scan(self._roots)

    def note_changes(self, since: Memory) -> None:
        """Take in what traced runs have changed."""
        self.changing |= since.changed_variables()
        self.written |= since.changed_containers()

    def _is_news(self, changed: Places) -> bool:
        return not changed.keys() <= self.changing.keys()

    def settle(self, real_runs: Callable[[], object]) -> None:
        """Repeat some runs until they change nothing new. What a repeat changes again is state."""
        for attempt in range(_ATTEMPTS):
            memory = Memory(self.scan.reach)
            real_runs()
            if not self._is_news(changed := memory.changed()):
                return
            if attempt:
                self.changing |= changed
            self.rescan()
        raise Unreliable(_EVER_NEW_STATE)

    def free_of_state(self, trace: Callable[[Places], Law]) -> Law:
        """Trace until no further state shows, and leave the program's memory as it was."""
        for _ in range(_ATTEMPTS):
            scan, known = self.scan, len(self.changing)
            memory, law, self.written = Memory(scan.reach), None, {}
            try:
                law = trace({})
                self.note_changes(memory)
                used = self.written.copy()
                # A cache or a scratch buffer ends a second trace as it did the first.
                if known == len(self.changing) and self._is_news(used):
                    again = Memory(scan.reach)
                    is_same_law = trace(used).probabilities == law.probabilities
                    self.changing |= again.changed()
                    if known == len(self.changing) and not is_same_law:
                        raise Unreliable("The program's law depends on its earlier calls.")
            except Untraceable:
                if known == len(self.changing) and scan.modules == len(sys.modules):
                    raise
            finally:
                memory.restore()
            if law and known == len(self.changing) and scan.modules == len(sys.modules):
                return law
        raise Unreliable(_EVER_NEW_STATE)

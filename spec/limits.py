"""How much exact work the spec takes on before it refuses."""

from dataclasses import dataclass

MAX_MATRIX_STATES = 1_000
MAX_TIMES = 10_000
MAX_MODEL_ENTRIES = 1_000_000
MAX_PATHS = 100_000
MAX_KERNEL_PATHS = 256
MAX_ORDERED_SYMBOLS = 4
MAX_SYMBOLIC_ENTRIES = 50
MAX_TERMS = 2_000
MAX_NODES = 200_000
MAX_STEPS = 3_000_000
MAX_RECURSION_STEPS = 20_000_000

FEWER_SYMBOLS = "give numbers for some symbols, or use a smaller input"

# A step is one multiplication and addition of short rationals. These cost one step more.
_BITS_PER_STEP = 1_000
_ENTRIES_PER_STEP = 16
_BIT_PAIRS_PER_STEP = 4_000**2  # Reducing a fraction is quadratic in its length.


class LimitExceeded(ValueError):
    """The input is valid, but the exact answer is past a stated limit."""


def require_at_most(size: int, limit: int, what: str, instead: str) -> None:
    """Raise LimitExceeded if `size` is above `limit`."""
    if size > limit:
        raise LimitExceeded(f"past the limit of {limit:,} {what}: {instead}")


@dataclass
class Budget:
    """The steps of one computation, each paid for before it is taken."""

    task: str
    instead: str = "use fewer states, or numbers with fewer digits"
    limit: int = MAX_STEPS
    spent: int = 0

    def foresee(self, terms: int, *, entries: int = 0, bits: int = 0) -> int:
        """Return the cost of `terms` tuples of `entries` entries, each with a `bits`-bit number.

        Refuse if it is more than what is left.
        """
        length = bits // _BITS_PER_STEP + bits**2 // _BIT_PAIRS_PER_STEP
        steps = terms * (1 + entries // _ENTRIES_PER_STEP + length)
        require_at_most(self.spent + steps, self.limit, f"steps for {self.task}", self.instead)
        return steps

    def spend(self, terms: int, *, entries: int = 0, bits: int = 0) -> None:
        """Pay what `foresee` asks."""
        self.spent += self.foresee(terms, entries=entries, bits=bits)

"""A Feynman-Kac model as one move per time, where time 0 moves out of a single dummy state."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from mcoracle.spec.inputs import Weights, distribution, items, nonnegative
from mcoracle.spec.limits import MAX_MODEL_ENTRIES, MAX_TIMES, require_at_most
from mcoracle.spec.scalars import (
    Scalar,
    Table,
    Vector,
    equal,
    expressions,
    is_symbolic,
    quotient,
    tidy,
    vanishes_with,
    where,
    zeros,
)


@dataclass(frozen=True)
class Move:
    """The kernel M, the potential G on arrival, and the proposal R that particles follow."""

    kernel: Table
    potential: Vector
    proposal: Table

    @cached_property
    def derivative(self) -> Table:
        """M/R, and 0 where R is 0."""
        return [
            [m**0 if m and m == r else quotient(m, r) for m, r in zip(*rows, strict=True)]
            for rows in zip(self.kernel, self.proposal, strict=True)
        ]

    @cached_property
    def drawn_weight(self) -> Table:
        """M G / R, for use only where R is positive. So a formula has no cases."""
        return [
            [g if m and m == r else tidy(m * g / r) if r else r for m, g, r in row]
            for row in self._entries()
        ]

    @cached_property
    def weight(self) -> Table:
        """The incremental weight M G / R."""
        return self._where_proposed(self.drawn_weight)

    @cached_property
    def mass(self) -> Table:
        """M G."""
        return [[m * g for m, g, _ in row] for row in self._entries()]

    @cached_property
    def proposed_mass(self) -> Table:
        """M G on the moves that the proposal makes, and 0 on the others."""
        return self._where_proposed(self.mass)

    def edges(self, sign: int) -> set[Scalar]:
        """Return the factors of M, G and R that can make a weight zero, or with −1 infinite."""
        found = set()
        for weights, row in zip(self.drawn_weight, self._entries(), strict=True):
            for weight, (m, g, r) in zip(weights, row, strict=True):
                found |= zeros(weight, sign) & (zeros(m) | zeros(g) | zeros(r))
        return found

    def _entries(self) -> Iterator[Iterator[tuple[Scalar, Scalar, Scalar]]]:
        for kernel, proposal in zip(self.kernel, self.proposal, strict=True):
            yield zip(kernel, self.potential, proposal, strict=True)

    def _where_proposed(self, table: Table) -> Table:
        """Return `table` with 0 where R is 0, unless R can vanish there only as M G does."""

        def entry(value: Scalar, m: Scalar, g: Scalar, r: Scalar) -> Scalar:
            if m == r or (r and is_symbolic([r]) and vanishes_with(m * g, r)):
                return value
            return where(equal(r, 0), 0, value)

        return [
            [entry(value, *parts) for value, parts in zip(*rows, strict=True)]
            for rows in zip(table, self._entries(), strict=True)
        ]


def build_moves(
    initial: Weights,
    transitions: Iterable[Weights],
    potentials: Iterable[Weights],
    proposal_initial: Weights | None,
    proposal_transitions: Iterable[Weights] | None,
) -> tuple[Move, ...]:
    """Check that the parts of a model fit together, and normalise each row of its kernels."""
    listed = items(potentials, "potentials")
    require_at_most(len(listed), MAX_TIMES, "times", "use a shorter stretch of the model")
    gains = [nonnegative(g, f"potentials[{t}]") for t, g in enumerate(listed)]
    sizes = [len(potential) for potential in gains]
    require_at_most(
        sum(a * b for a, b in pairwise(sizes)),
        MAX_MODEL_ENTRIES,
        "entries in all transition matrices",
        "use fewer times or states",
    )
    later = _kernels(transitions, "transitions", sizes)
    first = proposed = _row(initial, "initial", 0, sizes)
    if proposal_initial is not None:
        proposed = _row(proposal_initial, "proposal_initial", 0, sizes)
    proposals = later
    if proposal_transitions is not None:
        proposals = _kernels(proposal_transitions, "proposal_transitions", sizes)
    parts = list(zip([(first,), *later], gains, [(proposed,), *proposals], strict=True))
    symbolic = any(is_symbolic(row) for m, g, r in parts for row in (*m, g, *r))
    entries = expressions if symbolic else tuple
    return tuple(
        Move(tuple(map(entries, m)), entries(g), tuple(map(entries, r))) for m, g, r in parts
    )


def _kernels(matrices: Iterable[Weights], name: str, sizes: Sequence[int]) -> list[Table]:
    listed = items(matrices, name)
    if len(sizes) != len(listed) + 1:
        raise ValueError(
            f"{name} has {len(listed)} matrices, so potentials needs {len(listed) + 1} vectors, "
            f"one for each time from 0, but it has {len(sizes)}"
        )
    kernels: list[Table] = []
    for t, matrix in enumerate(listed):
        if t and matrix is listed[t - 1] and sizes[t - 1] == sizes[t] == sizes[t + 1]:
            kernels.append(kernels[-1])  # A chain that does not change with time is read once.
            continue
        rows = items(matrix, f"{name}[{t}]")
        if len(rows) != sizes[t]:
            raise ValueError(
                f"{name}[{t}] has {len(rows)} rows, but potentials[{t}] has {sizes[t]} states"
            )
        kernels.append([_row(row, f"{name}[{t}][{x}]", t + 1, sizes) for x, row in enumerate(rows)])
    return kernels


def _row(weights: Weights, name: str, t: int, sizes: Sequence[int]) -> Vector:
    row = distribution(weights, name)
    if len(row) != sizes[t]:
        raise ValueError(
            f"{name} has {len(row)} entries, but potentials[{t}] has {sizes[t]} states"
        )
    return row

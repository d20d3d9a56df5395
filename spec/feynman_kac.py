"""Finite Feynman-Kac models: path masses, targets, weights and the support condition."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral

from sympy import And, Expr, ImmutableMatrix, Ne, Not, Or, nan

from mcoracle.spec.inputs import Weights
from mcoracle.spec.limits import MAX_PATHS, Budget, require_at_most
from mcoracle.spec.moves import build_moves
from mcoracle.spec.recursions import Scaled, backward, forward
from mcoracle.spec.results import Law, Result, substituted
from mcoracle.spec.scalars import (
    Condition,
    Scalar,
    Table,
    bits,
    by_cases,
    column,
    equal,
    expression,
    expressions,
    matrix,
    total,
    where,
    zeros,
)

type Path = tuple[int, ...]
type Rows = tuple[tuple[Expr, ...], ...]


@dataclass(frozen=True)
class MissedMove:
    """A move that the kernel allows and the proposal never makes. `source` is None at time 0.

    `lost_mass` is the mass of the paths whose first missed move this is.
    """

    time: int
    source: int | None
    state: int
    lost_mass: Expr

    def __str__(self) -> str:
        return self.described(lambda _, x: f"state {x}")

    def described(self, name: Callable[[int, int], str]) -> str:
        """Say what is missed, with `name(time, state)` for each state."""
        origin = "" if self.source is None else f" from {name(self.time - 1, self.source)}"
        target = name(self.time, self.state)
        return f"at time {self.time} the proposal never reaches {target}{origin}"


@dataclass(frozen=True)
class Support:
    """Whether the proposal is positive wherever the kernel is, and what is lost if not.

    `holds` is True, False, or a condition on the symbols. It is sufficient for E Ẑ = Z, but not
    necessary. `missed` has the moves that are never proposed, whatever the symbols. `lost_mass` is
    Z − E Ẑ, for every number of particles and every unbiased scheme.
    """

    missed: tuple[MissedMove, ...]
    holds: Condition
    lost_mass: Expr

    @property
    def first_missed(self) -> MissedMove | None:
        """The earliest move that breaks the condition."""
        return self.missed[0] if self.missed else None

    def __bool__(self) -> bool:
        return bool(self.holds)


class FeynmanKac(Result):
    """A Markov chain on times 0 … T, weighted by a potential at each time.

    `transitions` holds T matrices and `potentials` T + 1 vectors; the number of states may change
    with time. Each law and each row of a matrix is divided by its sum. Particles follow the
    proposals, which default to the chain itself.

    >>> model = FeynmanKac([1], [[[0.5, 0.5]]], [[1], [0.2, 0.8]])
    >>> model.normalizer, list(model.target(1))
    (1/2, [1/5, 4/5])
    """

    _SHOWN = ("horizon", "initial", "normalizer")

    def __init__(
        self,
        initial: Weights,
        transitions: Iterable[Weights],
        potentials: Iterable[Weights],
        proposal_initial: Weights | None = None,
        proposal_transitions: Iterable[Weights] | None = None,
    ) -> None:
        self.moves = build_moves(
            initial, transitions, potentials, proposal_initial, proposal_transitions
        )

    def __repr__(self) -> str:
        return f"<FeynmanKac: states at each time {[len(move.potential) for move in self.moves]}>"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, FeynmanKac) and self.moves == other.moves

    def __hash__(self) -> int:
        return hash(self.moves)

    @property
    def horizon(self) -> int:
        """T, the last time."""
        return len(self.moves) - 1

    @cached_property
    def initial(self) -> tuple[Expr, ...]:
        """The law at time 0."""
        return expressions(self.moves[0].kernel[0])

    @cached_property
    def transitions(self) -> tuple[Rows, ...]:
        """The T transition matrices."""
        return tuple(_rows(move.kernel) for move in self.moves[1:])

    @cached_property
    def potentials(self) -> Rows:
        """The T + 1 potentials."""
        return _rows([move.potential for move in self.moves])

    @cached_property
    def proposal_initial(self) -> tuple[Expr, ...]:
        """The law of a particle at time 0."""
        return expressions(self.moves[0].proposal[0])

    @cached_property
    def proposal_transitions(self) -> tuple[Rows, ...]:
        """The T matrices by which particles move."""
        return tuple(_rows(move.proposal) for move in self.moves[1:])

    @cached_property
    def _masses(self) -> list[Scaled]:
        return forward([move.mass for move in self.moves])[1:]

    @cached_property
    def normalizer(self) -> Expr:
        """Z, the total mass of all paths."""
        return expression(self._masses[-1].total)

    def masses(self, t: int | None = None) -> ImmutableMatrix:
        """Return each state's unnormalised mass at time t (by default T), potential included."""
        return column(self._masses[self._time(t)].values)

    def target(self, t: int | None = None) -> ImmutableMatrix:
        """Return the filtering law at time t (by default T): `masses(t)` over its sum."""
        t = self._time(t)
        (masses,) = self._masses[t].rows
        if not any(masses):
            raise ValueError(f"there is no target at time {t}: every path has mass zero by then")
        return column(Scaled([masses], sum(masses)).values)

    def derivative(self, t: int) -> ImmutableMatrix:
        """Return dM/dR for the move into time t (one row at time 0), and 0 where both are 0."""
        t = self._time(t)
        if missed := next((move for move in self.support.missed if move.time == t), None):
            raise ValueError(f"the derivative dM/dR does not exist: {missed}")
        rows = [list(row) for row in self.moves[t].derivative]
        for (time, x, y), is_missed in self._gaps():
            if time == t:
                rows[x][y] = where(is_missed, nan, rows[x][y])
        return matrix(rows)

    def incremental_weights(self, t: int) -> ImmutableMatrix:
        """Return M G / R for the move into time t (one row at time 0), and 0 where R is 0."""
        return matrix(self.moves[self._time(t)].weight)

    @cached_property
    def path_masses(self) -> Law:
        """The unnormalised mass of each path (x_0, …, x_T) that has any."""
        instead = "use the targets, or fewer states or times"
        budget = Budget("the masses of the paths", instead)
        possible = [[[int(bool(m)) for m in row] for row in move.mass] for move in self.moves]
        alive = [counts.rows[0] for counts in backward(possible)]
        require_at_most(alive[0][0], MAX_PATHS, "paths", instead)
        paths: dict[Path, Scalar] = {(0,): 1}
        for t, move in enumerate(self.moves):
            budget.spend(len(paths), entries=t, bits=max(map(bits, paths.values()), default=0))
            paths = {
                (*path, y): mass * step
                for path, mass in paths.items()
                for y, step in enumerate(move.mass[path[-1]])
                if step and alive[t + 1][y]
            }
        return Law({path[1:]: expression(mass) for path, mass in paths.items()})

    @cached_property
    def support(self) -> Support:
        """The moves that the proposal misses, and the mass that this loses."""
        gaps = dict(self._gaps())
        if not gaps:
            return Support((), True, expression(0))
        before = forward([move.proposed_mass for move in self.moves])
        after = backward([move.mass for move in self.moves])
        budget = Budget("the mass that the proposal loses", "give a proposal that misses less")
        budget.spend(len(gaps), bits=bits(after[0].denominator))

        def lost(t: int, x: int, y: int) -> Scalar:
            dropped = self.moves[t].mass[x][y] - self.moves[t].proposed_mass[x][y]
            return before[t].entry(x) * dropped * after[t + 1].entry(y)

        losses = {gap: lost(*gap) for gap in gaps}
        missed = tuple(
            MissedMove(t, x if t else None, y, expression(mass))
            for (t, x, y), mass in losses.items()
            if not self.moves[t].proposal[x][y]
        )
        fails = Or(*gaps.values())
        holds = Not(fails).to_nnf() if fails.free_symbols else not fails
        return Support(missed, holds, expression(by_cases(total(list(losses.values())))))

    def _gaps(self) -> Iterator[tuple[tuple[int, int, int], Condition]]:
        """Yield each move that the proposal may miss, with the condition for that."""
        for t, move in enumerate(self.moves):
            for x, rows in enumerate(zip(move.kernel, move.proposal, strict=True)):
                for y, (m, r) in enumerate(zip(*rows, strict=True)):
                    if not m or m == r:
                        continue
                    unproposed = [equal(edge, 0) for edge in zeros(r) - zeros(m)] if r else [True]
                    if unproposed:
                        yield (t, x, y), And(Or(*unproposed), *(Ne(edge, 0) for edge in zeros(m)))

    def with_optimal_proposal(self) -> FeynmanKac:
        """Return the model with the locally optimal proposal, R ∝ M G in each row.

        A row in which M G is all zero keeps M. Under this proposal the weight of a move does not
        depend on where it lands.

        >>> model = FeynmanKac([1], [[[0.5, 0.5]]], [[1], [0.2, 0.8]])
        >>> model.with_optimal_proposal().incremental_weights(1)
        Matrix([[1/2, 1/2]])
        """
        first, *later = (
            _rows([row if any(row) else kept for row, kept in zip(m.mass, m.kernel, strict=True)])
            for m in self.moves
        )
        return FeynmanKac(self.initial, self.transitions, self.potentials, first[0], later)

    def with_bootstrap_proposal(self) -> FeynmanKac:
        """Return the model in which particles move as the chain does."""
        return FeynmanKac(self.initial, self.transitions, self.potentials)

    def _at(self, values: Mapping[str, Expr]) -> FeynmanKac:
        chain = [self.initial, self.transitions, self.potentials]
        proposal = [self.proposal_initial, self.proposal_transitions]
        return FeynmanKac(*substituted([*chain, *proposal], values))

    def _time(self, t: object) -> int:
        if t is None:
            return self.horizon
        if not isinstance(t, Integral) or not 0 <= int(t) <= self.horizon:
            raise ValueError(f"t must be a time from 0 to {self.horizon}, not {t!r}")
        return int(t)


def _rows(table: Table) -> Rows:
    return tuple(map(expressions, table))

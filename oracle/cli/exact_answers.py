"""What `mcoracle exact` says about a scheme, a coupling and a filter."""

from collections.abc import Callable, Sequence

from sympy import Expr, ImmutableMatrix

from mcoracle.cli.exact_comparisons import add_proposals
from mcoracle.cli.exact_display import Answer
from mcoracle.cli.tables import matrix_table, short, table, with_decimal
from mcoracle.reading.model_file import ModelFile
from mcoracle.spec import FeynmanKac, LimitExceeded
from mcoracle.spec.coupling import Coupling, overlap
from mcoracle.spec.filtering import ParticleFilter
from mcoracle.spec.resampling import Resampling
from mcoracle.spec.scalars import is_symbolic
from mcoracle.text import printable

MAX_COLUMNS = 8
MAX_TARGETS = 101
_SHOWN_TARGETS = 10
_SHOWN_ROWS = 6
_LONGEST_NAME = 40

type Namer = Callable[[int, int], str]  # From a time and a state.


def _add_matrix(
    answer: Answer, key: str, title: str, compute: Callable[[], ImmutableMatrix], wanted: bool
) -> None:
    if not wanted:
        answer.leave_out(key, f"more than {MAX_COLUMNS} columns: use --json")
        return
    try:
        answer.document[key] = rows = compute().tolist()
    except LimitExceeded as error:
        answer.leave_out(key, str(error))
    else:
        if len(rows) <= MAX_COLUMNS:
            answer.sections.append(matrix_table(title, rows))


def resampling(result: Resampling, law: bool, complete: bool) -> Answer:
    """Return the moments of the counts. A `complete` answer includes a wide matrix."""
    columns = {key: getattr(result, key).flat() for key in ("weights", "mean", "variance")}
    rows = ([i, *r] for i, r in enumerate(zip(*columns.values(), strict=True)))
    title = f"Offspring under {result.scheme} resampling, n = {result.n}"
    answer = Answer(
        {"scheme": result.scheme, "n": str(result.n), **columns},
        [table(title, ["particle", "weight", "mean", "variance"], rows, decimals=True)],
    )
    wanted = complete or len(result.mean) <= MAX_COLUMNS
    _add_matrix(answer, "covariance", "Covariance", lambda: result.covariance, wanted)
    if law:
        answer.document["law"] = [{"counts": c, "probability": p} for c, p in result.law.items()]
        outcomes = ([" ".join(map(str, c)), p] for c, p in result.law.items())
        answer.sections.append(table("Law", ["counts", "probability"], outcomes, decimals=True))
    return answer


def coupling(result: Coupling, candidates: int, complete: bool) -> Answer:
    """Return the meeting probability and the laws. A `complete` answer includes wide matrices."""
    meeting, largest = result.meeting_probability, overlap(result.p, result.q)
    title = f"The {result.method} coupling of X ~ p and Y ~ q"
    title += f", with {candidates} candidates" if candidates > 1 else ""
    rows = [["P(X = Y)", meeting], ["overlap, its upper bound", largest]]
    document = {
        "method": result.method,
        "candidates": candidates,
        "p": result.p.flat(),
        "q": result.q.flat(),
        "meeting_probability": meeting,
        "overlap": largest,
    }
    answer = Answer(document, [table(title, ["quantity", "value"], rows, decimals=True)])
    wanted = complete or len(result.p) <= MAX_COLUMNS
    _add_matrix(answer, "joint", "Joint law: rows X, columns Y", lambda: result.joint, wanted)
    _add_matrix(answer, "kernel", "X given Y: rows Y, columns X", lambda: result.kernel, wanted)
    return answer


def particle_filters(filters: Sequence[ParticleFilter], law: bool, file: ModelFile) -> Answer:
    """Return the facts of one model, and the variance of each of `filters` on it."""
    first, model = filters[0], filters[0].model
    answer = Answer(
        {
            "n": str(first.n),
            "ess_threshold": first.ess_threshold,
            "normalizer": model.normalizer,
            "mean": first.mean,
        },
        [f"Z = {with_decimal(model.normalizer)}\nE[estimate of Z] = {with_decimal(first.mean)}"],
    )
    answer.document["states"] = file.states

    def name(t: int, x: int) -> str:
        return printable(file.states[t][x], _LONGEST_NAME) if file.states else f"state {x}"

    if is_symbolic(model.moves[0].potential):
        answer.sections.append("The answers hold wherever no formula in the model is negative.")
    _add_normalized(answer, file.normalized)
    _add_support(answer, model, name)
    _add_targets(answer, model, name)
    _add_variances(answer, filters)
    if first.scheme in answer.document["variance"]:
        add_proposals(answer, first)
    if law:
        _add_law(answer, first, name)
    return answer


def _add_normalized(answer: Answer, rows: Sequence[str]) -> None:
    answer.document["normalized"] = rows
    if rows:
        more = f" and {len(rows) - _SHOWN_ROWS:,} more" if len(rows) > _SHOWN_ROWS else ""
        named = ", ".join(rows[:_SHOWN_ROWS]) + more
        answer.sections.append(f"Divided by their sums, which were not 1: {named}.")


def _add_support(answer: Answer, model: FeynmanKac, name: Namer) -> None:
    support = model.support
    answer.document["support"] = {
        "holds": support.holds,
        "lost_mass": support.lost_mass,
        "missed": [vars(move) for move in support.missed],
    }
    if support.holds is True:
        answer.sections.append("Support holds: the proposal makes every move that the chain can.")
        return
    verdict = "fails" if support.holds is False else f"holds only if {support.holds}"
    if first := support.first_missed:
        verdict += f": {first.described(name)}.\nMissed moves: {len(support.missed)}"
    answer.sections.append(f"Support {verdict}. Mass lost: {with_decimal(support.lost_mass)}.")


def _add_targets(answer: Answer, model: FeynmanKac, name: Namer) -> None:
    times = range(model.horizon + 1)
    if earlier := times[:-MAX_TARGETS]:
        answer.leave_out(f"targets up to time {earlier[-1]}", "use target(t) in Python")
    targets: dict[int, list[Expr]] = {}
    for t in times[-MAX_TARGETS:]:
        try:
            targets[t] = model.target(t).flat()
        except ValueError as error:
            answer.leave_out(f"targets from time {t}", str(error))
            break
    answer.document["targets"] = [{"time": t, "law": law} for t, law in targets.items()]
    if not targets:
        return
    shown = list(targets)[-_SHOWN_TARGETS:]
    widest = max(shown, key=lambda t: len(targets[t]))
    states = range(len(targets[widest]))
    if len(states) > MAX_COLUMNS:
        title, header = f"Target at time {shown[-1]}", ["state", "probability"]
        rows = _by_state(targets[shown[-1]], shown[-1], name)
    elif any(name(t, y) != name(widest, y) for t in shown for y in range(len(targets[t]))):
        title, header = "Targets", ["time", *[""] * len(states)]
        rows = [
            [t, *(f"{name(t, y)}: {short(p)}" for y, p in enumerate(targets[t]))] for t in shown
        ]
    else:
        title, header = "Targets", ["time", *(name(widest, y) for y in states)]
        rows = [[t, *targets[t]] for t in shown]
    title += " (--json has earlier times)" if len(rows) < len(targets) else ""
    answer.sections.append(table(title, header, rows, decimals=len(states) > MAX_COLUMNS))


def _by_state(values: Sequence[Expr], t: int, name: Namer) -> list[list[object]]:
    return [[name(t, y).removeprefix("state "), value] for y, value in enumerate(values)]


def _add_variances(answer: Answer, filters: Sequence[ParticleFilter]) -> None:
    variances = answer.document["variance"] = {}
    for result in filters:
        try:
            variances[result.scheme] = result.variance
        except ValueError as error:
            if len(filters) == 1:
                raise
            more = isinstance(error, LimitExceeded) and not result.has_closed_form
            hint = "; --scheme allows ten times the steps" if more else ""
            answer.leave_out(result.scheme, f"{error}{hint}")
    first = filters[0]
    title = f"Variance of the estimate of Z, n = {first.n}"
    if first.ess_threshold is not None:
        title += f", resampling if ESS < {first.ess_threshold} n"
    square = first.model.normalizer**2
    relative = bool(square and square.is_number)
    rows = (
        [name, v, *([(v / square).evalf(4)] if relative else [])] for name, v in variances.items()
    )
    if variances:
        header = ["scheme", "variance", *(["variance / Z^2"] if relative else [])]
        answer.sections.append(table(title, header, rows, decimals=True))


def _add_law(answer: Answer, result: ParticleFilter, name: Namer) -> None:
    answer.document["law"] = [{"estimate": z, "probability": p} for z, p in result.law.items()]
    title, header = "Law of the estimate of Z", ["estimate", "probability"]
    answer.sections.append(table(title, header, result.law.items(), decimals=True))
    if result.mean:
        answer.document["bias"] = bias = result.bias.flat()
        title = "Bias of the estimated last target, given that the particles survive"
        answer.sections.append(
            table(
                title, ["state", "bias"], _by_state(bias, result.model.horizon, name), decimals=True
            )
        )

"""Resampling schemes side by side, and a filter's proposals."""

from collections.abc import Sequence
from dataclasses import replace

from sympy import Add, S

from mcoracle.cli.exact_display import Answer
from mcoracle.cli.tables import table
from mcoracle.spec import LimitExceeded
from mcoracle.spec.filtering import ParticleFilter
from mcoracle.spec.resampling import Resampling

_SHOWN_PARTICLES = 6


def add_schemes(answer: Answer, results: Sequence[Resampling], law: bool) -> None:
    """Add each scheme's variances, and with `law` the probability of each vector of counts."""
    found = answer.document["schemes"] = {
        result.scheme: {"variance": result.variance.flat()} for result in results
    }
    count = len(results[0].mean)
    shown = range(min(count, _SHOWN_PARTICLES))
    rows = (
        [name, *(part["variance"][i] for i in shown), Add(*part["variance"])]
        for name, part in found.items()
    )
    title = "Variance of each particle's offspring, by scheme"
    if count > len(shown):
        title += " (--json has the other particles)"
    answer.sections.append(table(title, ["scheme", *shown, "sum"], rows))
    if not law:
        return
    for result in results:
        found[result.scheme]["law"] = [
            {"counts": c, "probability": p} for c, p in result.law.items()
        ]
    outcomes = sorted({counts for result in results for counts in result.law}, reverse=True)
    rows = ([" ".join(map(str, c)), *(r.law.get(c, S.Zero) for r in results)] for c in outcomes)
    answer.sections.append(table("Law, by scheme", ["counts", *found], rows))


def proposals(given: ParticleFilter) -> dict[str, ParticleFilter]:
    """Return the filter under the bootstrap proposal, the model's own, and the optimal one."""
    bootstrap = given.model.with_bootstrap_proposal()
    filters = {"bootstrap": given}
    if bootstrap != given.model:
        filters = {"bootstrap": replace(given, model=bootstrap), "given": given}
    try:
        return filters | {"optimal": replace(given, model=given.model.with_optimal_proposal())}
    except LimitExceeded:
        return filters


def add_proposals(answer: Answer, given: ParticleFilter) -> None:
    """Add the mean and the variance of the estimate of Z under each proposal."""
    found = answer.document["proposals"] = {}
    filters = proposals(given)
    if "optimal" not in filters:
        answer.leave_out("the optimal proposal", "its entries are too long")
    for name, result in filters.items():
        try:
            found[name] = {"mean": result.mean, "variance": result.variance}
        except ValueError as error:
            answer.leave_out(f"the {name} proposal", str(error))
    if found:
        rows = ([name, part["mean"], part["variance"]] for name, part in found.items())
        title = f"The estimate of Z by proposal, under {given.scheme} resampling"
        answer.sections.append(table(title, ["proposal", "mean", "variance"], rows, decimals=True))

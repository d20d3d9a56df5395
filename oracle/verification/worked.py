"""Worked examples: each is computed by the spec and compared with values known beforehand."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from sympy import Symbol

from mcoracle.spec import FeynmanKac, coupling, resampling
from mcoracle.spec.filtering import particle_filter

# A quantity, its computed values, and the known ones as sympy prints them.
type Fact = tuple[str, Iterable[object], str]

_N = Symbol("N", positive=True, integer=True)


@dataclass(frozen=True)
class Comparison:
    """The computed and the known values of one quantity. It `holds` if they are the same."""

    quantity: str
    computed: list[str]
    known: list[str]
    holds: bool


@dataclass(frozen=True)
class Example:
    """One example. It `holds` if all of its comparisons do."""

    name: str
    setting: str
    holds: bool
    values: list[Comparison]


def worked_examples() -> list[Example]:
    """Compute the examples on resampling, proposals, support and couplings."""
    return [
        _example("resampling", "w = (0.62, 0.28, 0.1, 0, 0), n = 5", _resampling()),
        _example("proposals", "M = (1/2, 1/2), G = (1/5, 4/5), informed R = G", _proposals()),
        _example("support", "M = (1/2, 1/2), G = (1, 1), R = (1, 0)", _support()),
        _example("coupling", "p = (1/2, 1/3, 1/6), q = (1/6, 1/3, 1/2)", _coupling()),
    ]


def _example(name: str, setting: str, facts: Iterable[Fact]) -> Example:
    values = []
    for quantity, computed, known in facts:
        found, expected = list(map(str, computed)), known.split(", ")
        values.append(Comparison(quantity, found, expected, found == expected))
    return Example(name, setting, all(value.holds for value in values), values)


def _resampling() -> Iterator[Fact]:
    results = {name: f([0.62, 0.28, 0.1, 0, 0], 5) for name, f in resampling.SCHEMES.items()}
    for name, result in results.items():
        # From the law: `mean` is n·w by definition, and would check nothing.
        means = [sum(p * counts[i] for counts, p in result.law.items()) for i in range(5)]
        yield f"{name}: means", means, "31/10, 7/5, 1/2, 0, 0"
    yield (
        "multinomial: variances",
        results["multinomial"].variance.flat(),
        "589/500, 126/125, 9/20, 0, 0",
    )
    law = results["residual"].law
    floors = [min(counts) for counts in zip(*law, strict=True)]
    extra = [sum(p for counts, p in law.items() if counts[i] > floors[i]) for i in range(5)]
    yield "residual: floors", floors, "3, 1, 0, 0, 0"
    yield "residual: remainders", extra, "1/10, 2/5, 1/2, 0, 0"
    yield "residual: random draws", [5 - sum(floors)], "1"
    yield "residual: variances", results["residual"].variance.flat(), "9/100, 6/25, 1/4, 0, 0"
    yield "stratified: second variance", [results["stratified"].variance[1]], "17/50"


def _proposals() -> Iterator[Fact]:
    bootstrap = FeynmanKac([1], [[[0.5, 0.5]]], [[1], [0.2, 0.8]])
    informed = bootstrap.with_optimal_proposal()
    yield "path masses", bootstrap.path_masses.values(), "1/10, 2/5"
    yield "Z", [bootstrap.normalizer], "1/2"
    yield "target", bootstrap.target().flat(), "1/5, 4/5"
    yield "bootstrap: weights", particle_filter(bootstrap, 1).law, "1/5, 4/5"
    yield "bootstrap: their chances", particle_filter(bootstrap, 1).law.values(), "1/2, 1/2"
    yield "bootstrap: variance", [particle_filter(bootstrap, _N).variance], "9/(100*N)"
    yield (
        "bootstrap: E[share of a], N = 1 to 4",
        [particle_filter(bootstrap, n).target_mean[0] for n in (1, 2, 3, 4)],
        "1/2, 7/20, 7/24, 1921/7280",
    )
    yield "informed: R", informed.proposal_transitions[0][0], "1/5, 4/5"
    yield "informed: M/R", informed.derivative(1).flat(), "5/2, 5/8"
    yield "informed: weights", informed.incremental_weights(1).flat(), "1/2, 1/2"
    yield "informed: variance", [particle_filter(informed, _N).variance], "0"


def missing_support_model() -> FeynmanKac:
    """Return the model with M = (1/2, 1/2), G = (1, 1) and R = (1, 0)."""
    return FeynmanKac([1], [[[0.5, 0.5]]], [[1], [1, 1]], proposal_transitions=[[[1, 0]]])


def _support() -> Iterator[Fact]:
    model = missing_support_model()
    laws = [particle_filter(model, n).law for n in (1, 2, 3)]
    yield "Z", [model.normalizer], "1"
    yield "target", model.target().flat(), "1/2, 1/2"
    yield "dM/dR exists", [model.support.holds], "False"
    yield "never proposed", ["ab"[move.state] for move in model.support.missed], "b"
    yield "mass lost", [model.support.lost_mass], "1/2"
    yield "E[estimate of Z], any N", [particle_filter(model, _N).mean], "1/2"
    yield "estimates of Z, N = 1 to 3", [z for law in laws for z in law], "1/2, 1/2, 1/2"


def _coupling() -> Iterator[Fact]:
    p, q = [3, 2, 1], [1, 2, 3]
    yield "overlap", [coupling.overlap(p, q)], "2/3"
    for name, known in {"douc": "5/9", "gumbel": "7/12", "barker": "89/180"}.items():
        yield f"{name}: P(X = Y)", [coupling.METHODS[name](p, q).meeting_probability], known
    for x, known in enumerate(["1/6, 1/9, 2/9", "0, 2/9, 1/9", "0, 0, 1/6"]):
        yield f"douc: joint law, row {x}", coupling.douc(p, q).joint.tolist()[x], known
    yield (
        "douc: 2 to 4 candidates",
        [coupling.douc(p, q, k).meeting_probability for k in (2, 3, 4)],
        "97/162, 3581/5832, 65305/104976",
    )

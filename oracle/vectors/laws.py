"""What the spec requires on the inputs that the checks were designed around."""

from collections.abc import Iterator
from typing import Any

from sympy import MatrixBase

from mcoracle.families.case import Case
from mcoracle.families.conditional_case import ConditionalCase
from mcoracle.families.coupling_case import CouplingCase
from mcoracle.families.couplings import COUPLING
from mcoracle.families.family import Family
from mcoracle.families.filter_case import FilterCase
from mcoracle.families.filters import CONDITIONAL_FILTER, FILTER
from mcoracle.families.model_case import ModelCase
from mcoracle.families.resamplers import RESAMPLER
from mcoracle.families.resampling_case import ResamplingCase
from mcoracle.spec import coupling, filtering
from mcoracle.spec.resampling import SCHEMES
from mcoracle.vectors import schema

type Fields = dict[str, Any]

_CANDIDATES = 2
_ESS_THRESHOLDS = (None, "1/2")
_MOST_PARTICLES_FOR_EVERY_VARIANCE = 8
_MOST_PARTICLES_FOR_EVERY_KERNEL = 4  # ordered schemes enumerate tuples of whole paths


def strings(value: Any) -> Any:
    """Spell an exact number, or those in a nested sequence or a matrix."""
    if isinstance(value, MatrixBase):
        value = value.tolist()
    return [strings(item) for item in value] if isinstance(value, list | tuple) else str(value)


def _designed[Kind: Case](family: Family, kind: type[Kind]) -> list[Kind]:
    return [case for case in family.designed() if isinstance(case, kind)]


def _scheme(name: str, case: ResamplingCase) -> schema.Scheme:
    exact, law = SCHEMES[name](case.weights.masses, case.n), None
    if not case.needs_focus:
        law = [schema.Outcome(counts=list(c), probability=str(p)) for c, p in exact.law.items()]
    return schema.Scheme(covariance=strings(exact.covariance), law=law)


def resampler() -> Iterator[Fields]:
    """Yield the means of the offspring counts, and their covariance and law by scheme."""
    for case in _designed(RESAMPLER, ResamplingCase):
        mean = [case.n * weight for weight in case.weights.chances]
        names = [name for name in SCHEMES if name != "killing" or case.n == len(mean)]
        yield {
            "targets": case.targets,
            "weights": strings(case.weights.chances),
            "n": case.n,
            "mean": strings(mean),
            "whole": any(count and count.denominator == 1 for count in mean),
            "schemes": {name: _scheme(name, case) for name in names},
        }


def _method(exact: coupling.Coupling, candidates: int = 1) -> schema.Method:
    return schema.Method(
        method=exact.method,
        candidates=candidates,
        meeting_probability=str(exact.meeting_probability),
        joint=strings(exact.joint),
    )


def couplings() -> Iterator[Fields]:
    """Yield the joint law and the meeting probability by method."""
    for case in _designed(COUPLING, CouplingCase):
        p, q = case.p.chances, case.q.chances
        methods = [_method(method(p, q)) for method in coupling.METHODS.values()]
        yield {
            "targets": case.targets,
            "p": strings(p),
            "q": strings(q),
            "overlap": str(coupling.overlap(p, q)),
            "methods": [*methods, _method(coupling.douc(p, q, _CANDIDATES), _CANDIDATES)],
        }


def _inputs(case: ModelCase) -> Fields:
    model = {name: strings(getattr(case.model, name)) for name in schema.Model.model_fields}
    return {"targets": case.targets, "model": model, "n": case.n}


def filters() -> Iterator[Fields]:
    """Yield Z, the final masses, and the variance of the estimate by scheme and threshold."""
    for case in _designed(FILTER, FilterCase):
        variances = [
            schema.Variance(
                scheme=name,
                ess_threshold=ess,
                variance=str(filtering.particle_filter(case.model, case.n, name, ess).variance),
            )
            for ess in _ESS_THRESHOLDS
            for name in SCHEMES
            if case.n <= _MOST_PARTICLES_FOR_EVERY_VARIANCE or (name, ess) == ("multinomial", None)
        ]
        yield _inputs(case) | {
            "normalizer": str(case.model.normalizer),
            "final_masses": strings(case.model.masses().flat()),
            "variances": variances,
        }


def conditional_filters() -> Iterator[Fields]:
    """Yield the path law, and the kernel of conditional SMC by scheme."""
    for case in _designed(CONDITIONAL_FILTER, ConditionalCase):
        names = list(SCHEMES) if case.n <= _MOST_PARTICLES_FOR_EVERY_KERNEL else ["multinomial"]
        yield _inputs(case) | {
            "paths": list(case.path_law),
            "path_law": strings(list(case.path_law.values())),
            "kernels": {
                name: strings(filtering.conditional_filter(case.model, case.n, name).kernel)
                for name in names
            },
        }

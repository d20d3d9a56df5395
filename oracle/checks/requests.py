"""Validate what a user asks for, from Python or the command line, and make a request of it."""

import os
from numbers import Integral
from typing import Any

import numpy as np

from mcoracle.checks.suite import Request
from mcoracle.families.case import Case, Hypothesis
from mcoracle.families.conditional_case import MOST_PATHS, ConditionalCase
from mcoracle.families.coupling_case import CouplingCase
from mcoracle.families.couplings import COUPLING
from mcoracle.families.distribution import Distribution
from mcoracle.families.family import Family
from mcoracle.families.filter_case import FilterCase
from mcoracle.families.filters import CONDITIONAL_FILTER, FILTER
from mcoracle.families.resamplers import RESAMPLER
from mcoracle.families.resampling_case import ResamplingCase
from mcoracle.reading.names import choose
from mcoracle.spec import FeynmanKac
from mcoracle.spec.inputs import positive_integer
from mcoracle.spec.limits import require_at_most
lazy from mcoracle.proofs.explorer.rule import read_rule
lazy from mcoracle.reading.model_file import read_model
lazy from mcoracle.reading.weights import read_weights

FAMILIES = frozendict(
    {family.name: family for family in (RESAMPLER, COUPLING, FILTER, CONDITIONAL_FILTER)}
)
MOST_PARTICLES = 1_000_000
MOST_DRAWS = 10**9
MOST_CANDIDATES = 4

_DEFAULT_PARTICLES = 3


def _distribution(weights: Any, name: str) -> Distribution:
    if isinstance(weights, str | os.PathLike):
        weights = read_weights(os.fspath(weights), name=name)
    if hasattr(weights, "__len__") and getattr(weights, "ndim", 1) > 0:
        require_at_most(len(weights), MOST_PARTICLES, f"entries in {name}", "use fewer")
    return Distribution.of(weights, name)


def _count(n: object, default: int) -> int:
    count = default if n is None else positive_integer(n, "n")
    require_at_most(count, MOST_PARTICLES, "particles", "use a smaller n")
    return count


def _model(model: Any) -> FeynmanKac:
    if isinstance(model, str | os.PathLike):
        model = read_model(model)
    if not isinstance(model, FeynmanKac):
        kind = type(model).__name__
        raise ValueError(f"model must be a spec.FeynmanKac or a model file, not a {kind}")
    if missed := model.support.first_missed:
        raise ValueError(f"no guided filter can be unbiased on this model: {missed}")
    return model


def _case(family: Family, given: dict[str, Any]) -> Case | None:
    """Return the user's own input, if they gave one."""
    if not given:
        return None
    needed = [name for name in family.inputs if name not in ("n", "path")]
    if missing := [name for name in needed if name not in given]:
        raise ValueError(f"{' and '.join(given)} was given without {missing[0]}")
    if family is RESAMPLER:
        weights = _distribution(given["weights"], "weights")
        return ResamplingCase(weights, _count(given.get("n"), len(weights)))
    if family is COUPLING:
        p, q = (_distribution(given[name], name) for name in ("p", "q"))
        if len(p) != len(q):
            raise ValueError(f"p and q must have the same length, not {len(p)} and {len(q)}")
        return CouplingCase(p, q)
    model, n = _model(given["model"]), _count(given.get("n"), _DEFAULT_PARTICLES)
    if family is FILTER:
        return FilterCase(model, n)
    if n < 2 or not model.path_masses:
        raise ValueError("a conditional filter needs n of at least 2, and a model with Z > 0")
    require_at_most(len(model.path_masses), MOST_PATHS, "paths", "use fewer states or times")
    return ConditionalCase(model, n)


def _claimed(
    family: Family, claim: str | None, candidates: object, rule: str | None
) -> list[Hypothesis]:
    name = claim if claim is None else choose(claim, family.laws, str(family.claim_option))
    if rule is not None:
        if "douc" not in family.laws or name not in (None, "douc") or candidates is not None:
            raise ValueError("a rule applies only to the method douc, with one candidate")
        return [Hypothesis("douc", rule=read_rule(rule))]
    if candidates is None:
        return [] if name is None else list(family.laws[name])
    if name != "douc":
        raise ValueError("candidates applies only to the method douc")
    count = positive_integer(candidates, "candidates")
    require_at_most(count, MOST_CANDIDATES, "candidates in a claim", "check without a method")
    return [Hypothesis(name, candidates=count)]


def _dtype(dtype: Any) -> str:
    name = dtype if isinstance(dtype, str) else np.dtype(dtype).name
    return choose(name, ("float64", "float32"), "dtype")


def request(family_name: str, **options: Any) -> Request:
    """Return the request for these keywords of a `check_*` function; None means not given."""
    family = FAMILIES[choose(family_name, FAMILIES, "family")]
    given = {key: value for key, value in options.items() if value is not None}
    inputs = {name: given.pop(name) for name in family.inputs if name in given and name != "path"}
    claim = given.pop(str(family.claim_option), None)
    rule = given.pop("rule", None)
    claimed = _claimed(family, claim, given.pop("candidates", None), rule)
    dtype = _dtype(given.pop("dtype")) if "dtype" in given else None
    draws = positive_integer(given.pop("draws"), "draws") if "draws" in given else None
    require_at_most(draws or 0, MOST_DRAWS, "draws", "use fewer")
    seed = given.pop("seed", 0)
    if not isinstance(seed, Integral) or not 0 <= int(seed) < 2**31:
        raise ValueError(f"seed must be a whole number from 0 to 2**31 - 1, not {seed!r}")
    if given:
        raise ValueError(f"a {family.name} has no option {next(iter(given))}")
    case = _case(family, inputs)
    settings = {
        str(family.claim_option): claimed and claimed[0].name,
        "candidates": claimed and claimed[0].candidates > 1 and claimed[0].candidates,
        "rule": rule,
        "dtype": dtype,
        "draws": draws,
        "seed": seed,
    }
    shown = {key: str(value) for key, value in settings.items() if value}
    for name, value in inputs.items():  # stands in a replay if the case is too long to spell out
        typed = isinstance(value, str | os.PathLike | Integral)
        shown[name] = str(value) if typed else f"YOUR_{name.upper()}"
    return Request(family, claimed, case, dtype, draws, int(seed), shown)

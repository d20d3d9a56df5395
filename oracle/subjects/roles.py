"""What a parameter can stand for, and the names that suggest each meaning."""

import re
import sys
from collections.abc import Callable, Mapping
from importlib.util import find_spec
from typing import Any, NamedTuple

import numpy as np

lazy from mcoracle.tracing import Source

RANDOMNESS = "rng"
PARTICLES = "particles"
VECTORS = ("weights", "p", "q")


class Role(NamedTuple):
    """One way to fill a parameter from the canonical argument `fills`.

    `code` shows it in terms of the canonical arguments. `value` takes those and the generator.
    """

    fills: str
    code: str
    value: Callable[[Mapping[str, Any], Any], Any]
    source: Source = "generator"


def _as_given(name: str) -> Role:
    return Role(name, name, lambda given, rng: given[name])


def _in_logs(name: str) -> Role:
    return Role(name, f"np.log({name})", lambda given, rng: np.log(given[name]))


def _handed(code: str, source: Source = "generator") -> Role:
    return Role(RANDOMNESS, code, lambda given, rng: rng, source)


GENERATOR = _handed("rng")
RANDOM_STATE = _handed("np.random.RandomState(rng.bit_generator)", "random_state")
STANDARD_RANDOM = _handed("random.Random(rng.bytes(16))", "random")
KEY = _handed("jax.random.key(rng.integers(2**31))")
SEED = Role(RANDOMNESS, "int(rng.integers(2**31))", lambda given, rng: int(rng.integers(2**31)))
GENERATORS = (GENERATOR, RANDOM_STATE, STANDARD_RANDOM, KEY, SEED)

_UNIFORM = Role(RANDOMNESS, "rng.random()", lambda given, rng: rng.random())
_DRAW = Role(RANDOMNESS, "rng.random", lambda given, rng: rng.random)
_OFFSET = Role(RANDOMNESS, "rng.random() / n", lambda given, rng: rng.random() / given["n"])
_UNIFORMS = Role(RANDOMNESS, "rng.random(n)", lambda given, rng: rng.random(given["n"]))
_SORTED = Role(
    RANDOMNESS, "np.sort(rng.random(n))", lambda given, rng: np.sort(rng.random(given["n"]))
)
_CDF = Role("weights", "np.cumsum(weights)", lambda given, rng: np.cumsum(given["weights"]))
_LABELS = Role(
    PARTICLES, "np.arange(len(weights))", lambda given, rng: np.arange(len(given["weights"]))
)
_ROWS = Role(
    PARTICLES, f"{_LABELS.code}[:, None]", lambda given, rng: _LABELS.value(given, rng)[:, None]
)
COPIED = (_LABELS, _ROWS)

_WEIGHTS = (
    r"(\w*_)?(w|ws|wts?|wgts?|weights?|p|ps|pvals|pmf|probs?|probas?|probabilit(y|ies))(_\w*)?"
)
_LOGS = r"l(w|ws|p|q)|(\w*_)?(log|ln)_?(w\w*|p\w*|q\w*|its?|lik\w*)(_\w*)?|\w+_log"
_COUNT = (
    r"[nmk]|size|count|num|number|length|"
    r"(n|num|nb|number_of)_?(out\w*|new|(re)?samples?|draws?|part(icle)?s?|offspring|children"
    r"|ancestors|indices|resampled?)|(sample|particle|out|output|new|target)_(size|count|n)"
)
_GENERATOR = (
    r"[rg]|rs|rg|rnd|rand|random|gen|\w*rng|\w*generator|np_random"
    r"|(r|rnd|rand|random|p?rng)_?(state|gen|source|stream)"
)
_MARGINALS = {
    "p": r"(log_?|l)?p(_\w*)?|mu|\w+_(p|x)|[a-z_]+1",
    "q": r"(log_?|l)?q(_\w*)?|nu|\w+_(q|y)|[a-z_]+2",
}


def canonical(name: str) -> Role:
    """Return the role that hands over a canonical argument unchanged."""
    return GENERATOR if name == RANDOMNESS else _as_given(name)


def listed(role: Role) -> Role:
    """Return the role that hands over a list, where this one hands over probabilities."""
    if role.fills not in VECTORS:
        return role
    return Role(role.fills, f"{role.code}.tolist()", lambda *given: role.value(*given).tolist())


def scales(name: str, logs_first: bool = False) -> list[Role]:
    """Return the ways to hand over a vector of probabilities, likeliest first."""
    roles = [_as_given(name), _in_logs(name)][:: -1 if logs_first else 1]
    return [*roles, _CDF] if name == "weights" else roles


def suggested(parameter: str, inputs: tuple[str, ...]) -> list[Role]:
    """Return what a parameter of this name may be, likeliest first; nothing if it is unknown.

    >>> [role.code for role in suggested("log_probs", ("weights", "n"))][:2]
    ['np.log(weights)', 'weights']
    """
    name = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", "_", parameter).lower().strip("_")

    def named(pattern: str) -> bool:
        return re.fullmatch(pattern, name) is not None

    if named(r"(\w*_|sub|prng|rng)?key"):
        return [KEY] * (find_spec("jax") is not None) + [GENERATOR, SEED]
    if named(r"(\w*_)?seed"):
        return [GENERATOR, SEED] + [KEY] * ("jax" in sys.modules)
    if named(_GENERATOR):
        kinds = [role for role in GENERATORS[:-1] if role is not KEY or "jax" in sys.modules]
        return [*kinds, _DRAW, *[_UNIFORM] * named("r|rnd|rand|random"), SEED]
    if named(r"(\w*_)?(neg\w*|log_?(2|10)\w*)"):  # a scale that we do not hand over
        return []
    if "model" in inputs and named(r"\w*model|fk|feynman_kac|hmm|ssm"):
        return [_as_given("model")]
    if "path" in inputs and named(r"(\w*_)?(path|ref|reference|traj|trajectory)(_\w*)?|x_?star"):
        return [_as_given("path")]
    if "n" in inputs and named(_COUNT):
        return [_as_given("n")]
    if "p" in inputs:
        sides = [side for side, pattern in _MARGINALS.items() if named(pattern)]
        return scales(sides[0], named(_LOGS)) if sides else [_UNIFORM] * named("u|uniform")
    if "weights" not in inputs:
        return []
    if named(r"su|sorted_u\w*"):
        return [_SORTED]
    if named(r"us|uniforms|u_?(vec|arr|array)|randoms|random_numbers"):
        return [_UNIFORMS, _SORTED]
    if named(r"u_?[01]?|unif(orm)?|offset|random_number"):
        return [_UNIFORM, _UNIFORMS, _SORTED, _OFFSET, _DRAW]
    if named(r"cdf|cw|cum\w*"):
        return [_CDF, *scales("weights")[:2]]
    if named(_WEIGHTS) or named(_LOGS):
        return scales("weights", named(_LOGS))
    if named(r"(\w*_)?(particles|samples)"):
        return [*COPIED, _as_given("n")]
    return [*COPIED] * named(r"positions|states|items|population|points|ensemble")

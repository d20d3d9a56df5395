"""Check a Python function.

Each check takes the same keywords besides its own. `dtype` is "float64" or "float32", `draws` is
the number of runs on each small input that cannot be traced, and `seed` fixes every random choice.
Given an input (weights, a pair or a model), it checks that input alone. Vectors may be anything
that the spec takes, text as typed, or a file; a model may be a `spec.FeynmanKac` or a model file.
"""

from os import PathLike
from typing import Any, TypedDict, Unpack

from numpy.typing import DTypeLike

from mcoracle.checks.requests import request
from mcoracle.checks.suite import check_function
from mcoracle.report import Report
from mcoracle.spec import FeynmanKac
from mcoracle.spec.inputs import Weights
from mcoracle.subjects.reading import Function, name_of
from mcoracle.subjects.targets import words_for

type Vector = Weights | PathLike[str]
type ModelSource = FeynmanKac | str | PathLike[str]


class Options(TypedDict, total=False):
    """The keywords that every check takes."""

    dtype: DTypeLike | None
    draws: int | None
    seed: int


def check(family: str, fn: Function, **options: Any) -> Report:
    """Check a function of the named family, with the keywords of that family's check."""
    if not callable(fn):
        raise ValueError(f"the subject must be a function, not a {type(fn).__name__}")
    words = words_for(fn)
    return check_function(request(family, **options), fn, words[0] if words else name_of(fn), words)


def check_resampler(
    fn: Function,
    scheme: str | None = None,
    *,
    weights: Vector | None = None,
    n: int | None = None,
    **options: Unpack[Options],
) -> Report:
    """Check `fn(weights, n, rng)`, which returns n ancestor indices, and claims `scheme` if given.

    >>> check_resampler(lambda weights, n, rng: [0] * n, weights=[1, 3], n=2).verdict
    'fail'
    """
    return check("resampler", fn, scheme=scheme, weights=weights, n=n, **options)


def check_coupling(
    fn: Function,
    method: str | None = None,
    *,
    candidates: int | None = None,
    rule: str | None = None,
    p: Vector | None = None,
    q: Vector | None = None,
    **options: Unpack[Options],
) -> Report:
    """Check `fn(p, q, rng)`, which returns x ~ p and y ~ q, and claims `method` if given.

    `rule`, a formula in s, claims Douc's coupling with that chance of accepting.
    """
    claim = {"method": method, "candidates": candidates, "rule": rule}
    return check("coupling", fn, **claim, p=p, q=q, **options)


def check_filter(
    fn: Function,
    *,
    model: ModelSource | None = None,
    n: int | None = None,
    **options: Unpack[Options],
) -> Report:
    """Check `fn(model, n, rng)`, which returns log Ẑ or (log Ẑ, final states, final weights)."""
    return check("filter", fn, model=model, n=n, **options)


def check_conditional_filter(
    fn: Function,
    *,
    model: ModelSource | None = None,
    n: int | None = None,
    **options: Unpack[Options],
) -> Report:
    """Check `fn(model, n, path, rng)`, which returns a new path."""
    return check("conditional-filter", fn, model=model, n=n, **options)

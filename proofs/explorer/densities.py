"""A density on the line: a named family, a frozen scipy distribution, or something from sympy."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from reprlib import repr as brief
from typing import Any

import sympy
from sympy import Basic, Expr, Interval, S, Symbol

from mcoracle.proofs.explorer.families import FAMILIES
from mcoracle.proofs.explorer.quadrature import Cells, from_distribution, from_formula
from mcoracle.reading.formulas import read_formula
from mcoracle.reading.names import choose
from mcoracle.spec.inputs import number
from mcoracle.spec.results import latex, substituted
from mcoracle.spec.scalars import expression

_CALL = re.compile(r"\s*([A-Za-z][\w -]*?)\s*\((.*)\)\s*", re.DOTALL)
_ALIASES = {
    "N": "Normal",
    "Gaussian": "Normal",
    "Exp": "Exponential",
    "U": "Uniform",
    "t": "StudentT",
}


@dataclass(frozen=True)
class Named:
    """A member of a named family."""

    family: str
    parameters: tuple[Expr, ...]

    def __post_init__(self) -> None:
        family = FAMILIES[self.family]
        needs = [*zip(family.parameters, self.parameters, strict=True)][family.signed :]
        if self.family == "Uniform":
            needs = [("high − low", self.parameters[1] - self.parameters[0])]
        for name, value in needs:
            if value.is_positive is False:
                raise ValueError(f"{self.family}'s {name} must be positive, not {value}")

    @property
    def free_symbols(self) -> set[Basic]:
        return {symbol for value in self.parameters for symbol in value.free_symbols}

    def at(self, values: Mapping[str, Expr]) -> Named:
        return Named(self.family, tuple(substituted(self.parameters, values)))

    def cells(self) -> Cells:
        values = list(map(float, self.parameters))
        if not all(
            v == 0 or 1e-150 < abs(f) < 1e150 for v, f in zip(self.parameters, values, strict=True)
        ):
            raise ValueError(
                f"{self.family}'s parameters are too extreme for floating point: rescale"
            )
        return from_distribution(FAMILIES[self.family].frozen(*values))

    def __str__(self) -> str:
        pairs = zip(FAMILIES[self.family].parameters, self.parameters, strict=True)
        return f"{self.family}({', '.join(f'{name}={value}' for name, value in pairs)})"

    def latex(self) -> str:
        return rf"\mathrm{{{self.family}}}\left({', '.join(map(latex, self.parameters))}\right)"


@dataclass(frozen=True)
class Formula:
    """A function of `variable`, which need not integrate to 1. Other symbols are parameters."""

    function: Expr
    variable: Symbol
    support: Interval

    @property
    def free_symbols(self) -> set[Basic]:
        return (self.function.free_symbols | self.support.free_symbols) - {self.variable}

    def at(self, values: Mapping[str, Expr]) -> Formula:
        others = {name: value for name, value in values.items() if name != str(self.variable)}
        function, *ends = substituted([self.function, *self.support.args[:2]], others)
        return Formula(function, self.variable, Interval(*ends))

    def cells(self) -> Cells:
        return from_formula(self.function, self.variable, self.support)

    def __str__(self) -> str:
        return f"{self.function} on ({self.support.start}, {self.support.end}), normalised"

    def latex(self) -> str:
        ends = f"({latex(self.support.start)}, {latex(self.support.end)})"
        return rf"\text{{proportional to }} {latex(self.function)} \text{{ on }} {ends}"


@dataclass(frozen=True)
class Frozen:
    """A continuous distribution of scipy."""

    distribution: Any
    free_symbols = frozenset[Basic]()

    def at(self, values: Mapping[str, Expr]) -> Frozen:
        return self

    def cells(self) -> Cells:
        return from_distribution(self.distribution)

    def __str__(self) -> str:
        law = self.distribution
        arguments = [*map(str, law.args), *(f"{key}={value}" for key, value in law.kwds.items())]
        return f"{law.dist.name}({', '.join(arguments)})"

    def latex(self) -> str:
        return rf"\text{{{str(self).replace('_', ' ')}}}"


type Density = Named | Formula | Frozen


def is_density(law: object) -> bool:
    """Return whether `law` is meant as a density, and not as weights."""
    if isinstance(law, str):
        call = _CALL.fullmatch(law)
        return bool(call and (_family(call[1]) or get_close_matches(call[1], FAMILIES, 1, 0.8)))
    is_formula = isinstance(law, Expr) and not law.is_Matrix and bool(law.free_symbols)
    return is_formula or hasattr(law, "pdf") or hasattr(law, "pmf")


def _family(name: str) -> str | None:
    try:
        found = choose(name, [*FAMILIES, *_ALIASES], "family")
    except ValueError:
        return None
    return _ALIASES.get(found, found)


def read_density(law: Any, name: str) -> Density:
    """Return the density that `law` stands for. Text is parsed and never evaluated.

    >>> print(read_density("normal(d, 1/2)", "p"))
    Normal(mean=d, sd=1/2)
    """
    if isinstance(law, str) and (call := _CALL.fullmatch(law)):
        return _from_text(_family(call[1]) or choose(call[1], FAMILIES, "family"), call[2], name)
    if not is_density(law):
        raise ValueError(f"{name} must be a density too, such as Normal(0, 1), not {brief(law)}")
    if isinstance(law, Expr):
        return (
            _from_random_variable(law, name) if hasattr(law, "pspace") else _from_formula(law, name)
        )
    return _from_scipy(law, name)


def _from_text(family: str, arguments: str, name: str) -> Named:
    wanted, given = FAMILIES[family].parameters, {}
    usage = ValueError(f"{name} must be written as {family}({', '.join(wanted)})")
    for k, argument in enumerate(arguments.split(",")):
        key, named, text = argument.rpartition("=")
        key = key.strip().lower() if named else wanted[k % len(wanted)]
        if key in given or key not in wanted:
            raise usage
        value = read_formula(text, f"{name}'s {key}")
        # A mean may be negative, so only a parameter's place can say that a symbol is positive.
        given[key] = value.xreplace({s: Symbol(str(s), real=True) for s in value.free_symbols})
    if len(given) < len(wanted):
        raise usage
    return Named(family, tuple(given[key] for key in wanted))


def with_signs(*densities: Density) -> list[Density]:
    """Take each symbol that is itself a scale, a rate or a shape to be positive, in all places."""
    named = [density for density in densities if isinstance(density, Named)]
    scales = {v for d in named for v in d.parameters[FAMILIES[d.family].signed :] if v.is_Symbol}
    positive = {str(s): Symbol(str(s), positive=True) for s in scales if not s.is_positive}
    return [density.at(positive) for density in densities]


def _exact(family: str, *parameters: Any) -> Named:
    return Named(family, tuple(expression(number(value, family)) for value in parameters))


def _from_scipy(law: Any, name: str) -> Density:
    if not hasattr(law, "dist"):
        raise ValueError(
            f"{name} must be a frozen distribution of one variable, such as norm(0, 1)"
        )
    if not hasattr(law, "pdf"):
        raise ValueError(f"{name} is discrete: give its masses as a list")
    low, high = law.support()
    if getattr(low, "ndim", 0) or not low < high:
        raise ValueError(f"{name} must be one distribution, with valid parameters")
    place = {"loc": 0, "scale": 1} | dict(zip(["loc", "scale"], law.args, strict=False)) | law.kwds
    match law.dist.name:
        case "norm":
            return _exact("Normal", place["loc"], place["scale"])
        case "laplace":
            return _exact("Laplace", place["loc"], place["scale"])
        case "uniform":
            return _exact("Uniform", low, number(low, name) + number(place["scale"], name))
        case "expon" if low == 0:
            return _exact("Exponential", 1 / number(place["scale"], name))
    return Frozen(law)


def _from_random_variable(variable: Any, name: str) -> Density:
    law: Any = getattr(variable.pspace, "distribution", None)
    if not getattr(variable.pspace, "is_Continuous", False) or not isinstance(law.set, Interval):
        raise ValueError(f"{name} must be a continuous random variable on an interval")
    if (family := type(law).__name__.removesuffix("Distribution")) in FAMILIES:
        return _exact(family, *law.args)
    x = sympy.Dummy("x", real=True)
    return Formula(law.pdf(x), x, law.set)


def _from_formula(function: Any, name: str) -> Density:
    """Read a function of its only symbol, or of x. A positive variable lives on (0, ∞)."""
    if any(hasattr(part, "pspace") for part in sympy.preorder_traversal(function)):
        raise ValueError(f"{name} is a function of random variables: give its density")
    symbols = function.free_symbols
    variables = [s for s in symbols if len(symbols) == 1 or s.name == "x"]
    if len(variables) != 1:
        raise ValueError(f"{name} has several symbols: call the density's variable x")
    (x,) = variables
    support = Interval(0 if x.is_nonnegative else -S.Infinity, S.Infinity)
    scale, shape = sympy.powsimp(function).as_independent(x, as_Add=False)
    if isinstance(shape, sympy.exp) and shape.exp.is_polynomial(x) and scale.is_positive:
        match sympy.Poly(shape.exp, x).all_coeffs(), support.start:
            case [a, b, _], S.NegativeInfinity if a.is_negative:
                return _exact("Normal", -b / (2 * a), sympy.sqrt(-1 / (2 * a)))
            case [a, _], 0 if a.is_negative:
                return _exact("Exponential", -a)
    return Formula(function, x, support)

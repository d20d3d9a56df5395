"""The ways to read a function's signature as its family's canonical one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from inspect import Parameter
from itertools import product
from typing import Any, Literal, NamedTuple

import numpy as np

from mcoracle.families.family import Family
from mcoracle.families.model_case import Model
from mcoracle.families.outputs import BrokenContract, Output
from mcoracle.signatures import parameters_of
from mcoracle.subjects import results, roles
from mcoracle.subjects.places import note_place
from mcoracle.subjects.roles import RANDOMNESS, Role
from mcoracle.text import printable
from mcoracle.tracing.endless import limited

type Function = Callable[..., Any]
type Returns = Literal["as is", "counts", "swapped", "not in logs", "new weights"]

_VARIADIC = (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)
_POSITIONAL = (Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD)
_RESULT: dict[Returns, str] = {
    "as is": "{}",
    "counts": "np.repeat(np.arange(len(weights)), {})",
    "swapped": "{}[::-1]",
    "not in logs": "np.log({})",
    "new weights": "{}",
}
_OTHER_RESULTS: dict[str, list[Returns]] = {
    "resampler": ["counts"],
    "coupling": ["swapped"],
    "filter": ["not in logs"],
}
_CLAIM_NAMES = ("method", "scheme", "kind", "algorithm", "strategy")


class Slot(NamedTuple):
    """A parameter and what it gets. It is `guessed` if only its position suggests that."""

    name: str
    role: Role
    by_keyword: bool
    positional_only: bool
    guessed: bool


@dataclass(frozen=True)
class Reading:
    """One way to call a function, and to understand its result."""

    function: Function
    family: Family
    slots: tuple[Slot, ...]
    returns: Returns = "as is"
    in_lists: bool = False
    seconds: float = 0  # of CPU time for one call, if it is limited

    def role(self, fills: str) -> Role | None:
        """Return how a canonical argument is handed over, if it is."""
        return next((slot.role for slot in self.slots if slot.role.fills == fills), None)

    @property
    def is_canonical(self) -> bool:
        """Whether the parameters have exactly the canonical names, which settles their meaning."""
        return [slot.name for slot in self.slots] == [*self.family.inputs, RANDOMNESS]

    def with_lists(self) -> Reading:
        """Return the reading that hands over probabilities as Python lists."""
        slots = tuple(slot._replace(role=roles.listed(slot.role)) for slot in self.slots)
        return replace(self, slots=slots, in_lists=True)

    @cached_property
    def _copies(self) -> bool:
        return self.role(roles.PARTICLES) is not None

    def invoke(self, values: Sequence[Any]) -> Any:
        """Call the function with one value for each slot."""
        try:
            if not self.seconds:
                return self._call(values)
            with limited(self.seconds):
                return self._call(values)
        except Exception as error:
            note_place(error)
            raise

    def _call(self, values: Sequence[Any]) -> Any:
        if not self.slots[-1].by_keyword:
            return self.function(*values)
        pairs = list(zip(self.slots, values, strict=True))
        return self.function(
            *(value for slot, value in pairs if not slot.by_keyword),
            **{slot.name: value for slot, value in pairs if slot.by_keyword},
        )

    def read(self, result: object) -> Output:
        """Return the function's result in the family's form."""
        if "weights" not in self.family.inputs:
            output = self.family.read(result)
        elif self.returns == "new weights":
            return results.new_weights(result, self._copies)
        else:
            output = results.ancestors(result, self._copies)
        if self.returns == "counts":
            if output.min(initial=0) < 0 or output.sum() > 2**24:
                raise BrokenContract("its result is not a vector of counts")
            return np.repeat(np.arange(len(output)), output)
        if self.returns == "not in logs":
            return np.concatenate([np.log(output[:1]), output[1:]])
        return output[::-1] if self.returns == "swapped" else output

    def __str__(self) -> str:
        """Return the call as Python, with keywords from the first name that is not canonical."""
        given, named = [], False
        for slot in self.slots:
            named |= slot.by_keyword or (slot.name != slot.role.code and not slot.positional_only)
            given.append(f"{slot.name}={slot.role.code}" if named else slot.role.code)
        return _RESULT[self.returns].format(f"{name_of(self.function)}({', '.join(given)})")


def name_of(function: Function) -> str:
    """Return a short name for a callable."""
    if isinstance(function, partial):
        return name_of(function.func)
    return printable(str(getattr(function, "__name__", type(function).__name__)), 80)


def unclear(family: Family, problem: str, call: object) -> ValueError:
    """Return the error for a signature that cannot be bound safely, with the wrapper to write."""
    parameters = ", ".join([*family.inputs, RANDOMNESS])
    if "model" in family.inputs:
        call = f"{call}  # model has {', '.join(Model._fields)}"
    return ValueError(
        f"the binding is ambiguous: {problem}\nCheck a wrapper in its place, such as:\n\n"
        f"    def wrapper({parameters}):\n        return {call}"
    )


def _parameters(function: Function, count: int) -> list[Parameter]:
    """Return the named parameters, or those of what it wraps, or else `count` nameless ones."""
    for follow in (False, True):
        try:
            found = parameters_of(function, follow_wrapped=follow)
        except TypeError, ValueError:  # compiled functions need not have a signature
            continue
        if not any(parameter.kind is Parameter.VAR_POSITIONAL for parameter in found):
            return [parameter for parameter in found if parameter.kind not in _VARIADIC]
        if named := [p for p in found if p.kind in _POSITIONAL and follow]:
            return named
    return [Parameter(f"argument_{i}", Parameter.POSITIONAL_ONLY) for i in range(count)]


def _candidates(parameter: Parameter, family: Family, claim: str | None) -> list[Role | None]:
    """Return the roles that a parameter's name suggests; None leaves it at its default."""
    required = parameter.default is Parameter.empty
    if claim and parameter.name.lower().rpartition("_")[2] in _CLAIM_NAMES:
        return [Role("claim", repr(claim), lambda given, rng: claim)] + [None] * (not required)
    found = roles.suggested(parameter.name, family.inputs)
    if required or not found:
        return [*found]
    # An optional `k=10` or `return_weights=False` is a setting, not an input.
    is_setting = parameter.default is not None and parameter.name.lower() in ("k", "m", "g", "r")
    is_setting |= isinstance(parameter.default, bool) or found[0].fills == roles.PARTICLES
    is_setting |= callable(parameter.default)
    return [] if is_setting else [*found]


def readings(function: Function, family: Family, claim: str | None) -> list[Reading]:
    """Return every plausible reading, likeliest first, or raise ValueError if there is none."""
    expected = [*family.inputs, RANDOMNESS]
    parameters = _parameters(function, len(expected))
    fixed = function.keywords if isinstance(function, partial) else {}
    required = [p for p in parameters if p.default is Parameter.empty]
    if required and required[0].name == "self":
        raise ValueError(
            f"{name_of(function)} is a method: check that of an instance, as in"
            f" file.py:instance.{name_of(function)}"
        )
    call = f"{name_of(function)}({', '.join(f'{p.name}=...' for p in required)})"
    options: dict[str, list[Role | None]] = {}
    filled: dict[str, str] = {}
    for parameter in [*required, *(p for p in parameters if p not in required)]:
        found = [] if parameter.name in fixed else _candidates(parameter, family, claim)
        if not found or found[0] is None:
            continue
        fills = found[0].fills
        if fills not in filled:
            options[parameter.name], filled[fills] = found, parameter.name
        elif parameter in required or (fills == "n" and filled[fills] != "n"):
            problem = f"both {filled[fills]} and {parameter.name} look like {fills}."
            raise unclear(family, problem, call)

    unknown = [p.name for p in required if p.name not in options]
    if "weights" in family.inputs and {"p", "q"} <= {p.name for p in required}:
        raise ValueError(f'{name_of(function)} takes p and q: check it as the family "coupling"')
    for name in unknown:
        at = [p.name for p in parameters].index(name)
        fills = expected[at] if at < len(expected) else ""
        is_vector = fills in roles.VECTORS
        if fills == "weights" and fills in filled and roles.PARTICLES not in filled:
            options[name] = [*roles.COPIED]  # as in f(x, w)
            continue
        if not fills or fills in filled or not (is_vector or len(required) == len(expected)):
            advice = f"To fix its value, use --set {name}=VALUE or functools.partial."
            raise unclear(family, f"cannot tell what to pass as {name}. {advice}", call)
        options[name] = [*roles.scales(fills)] if is_vector else [roles.canonical(fills)]
        filled[fills] = name
    if missing := [name for name in family.inputs if name not in filled and name != "n"]:
        raise unclear(family, f"no parameter of {name_of(function)} looks like {missing[0]}.", call)

    def slots(chosen: dict[str, Role | None]) -> tuple[Slot, ...]:
        made: list[Slot] = []
        for at, p in enumerate(parameters):
            if role := chosen.get(p.name):
                by_keyword = p.kind is Parameter.KEYWORD_ONLY or len(made) < at
                only = p.kind is Parameter.POSITIONAL_ONLY
                made.append(Slot(p.name, role, by_keyword, only, p.name in unknown))
        return tuple(made)

    forms: list[Returns] = ["as is", *_OTHER_RESULTS.get(family.name, [])]
    choices = [dict(zip(options, chosen, strict=True)) for chosen in product(*options.values())]
    if "n" in family.inputs and "n" not in filled:  # any whole default may be the count
        counts = [p.name for p in parameters if type(p.default) is int]
        spare = [name for name in counts if name not in options and name not in fixed]
        choices += [c | {name: roles.canonical("n")} for name in spare for c in choices]
    return [Reading(function, family, slots(c), returns) for returns in forms for c in choices]

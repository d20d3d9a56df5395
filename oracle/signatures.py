"""The parameters of a user's function."""

from annotationlib import Format
from collections.abc import Callable
from inspect import Parameter, signature
from typing import Any


def parameters_of(function: Callable[..., Any], follow_wrapped: bool = True) -> list[Parameter]:
    """Return its parameters. Annotations may name what only a type checker imports."""
    found = signature(function, follow_wrapped=follow_wrapped, annotation_format=Format.STRING)
    return list(found.parameters.values())

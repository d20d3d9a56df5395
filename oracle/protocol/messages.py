"""The lines of the protocol: writing requests, and reading greetings and replies."""

import json
import re
from contextlib import suppress
from types import NoneType
from typing import Any

import numpy as np
from pydantic_core import from_json, to_json

from mcoracle.families import outputs
from mcoracle.families.case import Call
from mcoracle.families.family import Family
from mcoracle.families.model_case import Model
from mcoracle.families.outputs import BrokenContract
from mcoracle.judge.claims import Rows
from mcoracle.subjects.subject import Result, Results
from mcoracle.text import printable

VERSION = 1
MARKER = re.compile(
    rb'\{[ \t]*"(?:protocol|results|error|unsupported)"[ \t]*:'
    rb'|^\{.*?"results"[ \t]*:[ \t]*\[',  # many JSON libraries choose the order of keys
    re.MULTILINE,
)

# As printf, R, Julia, JavaScript and Python write them, bare or as strings.
_NOT_FINITE = re.compile(rb'(?<=[\[,: ])("?)([-+]?)(?:(inf)(?:inity)?|nan?)\1(?= *[\],}])', re.I)
_LIMIT = 2.0**62  # of an index


def inputs(family: Family, call: Call) -> bytes:
    """Return the part of a request that all batches of a call share."""
    fields: dict[str, Any] = {"family": family.name, "dtype": call.case.dtype}
    for name, value in call.arguments.items():
        fields |= value._asdict() if isinstance(value, Model) else {name: value}
    # A float32 is written as the double that equals it, so either type reads it back exactly.
    return to_json(fields, fallback=np.ndarray.tolist)[1:-1]


def request(shared: bytes, count: int, seed: int) -> bytes:
    """Return the request for one batch."""
    return b'{"protocol":%d,"seed":%d,"count":%d,%s}' % (VERSION, seed, count, shared)


def _spelled(found: re.Match[bytes]) -> bytes:
    return found[2].strip(b"+") + b"Infinity" if found[3] else b"NaN"


def _shown(line: bytes) -> str:
    return printable(line.decode(errors="replace").strip(), 100)


def _document(line: bytes) -> Any:
    spelled = _NOT_FINITE.sub(_spelled, line) if b"n" in line or b"N" in line else line
    try:
        return from_json(spelled.decode(errors="replace"))
    except ValueError as error:
        raise ValueError(f"this is not JSON on one line ({error}): {_shown(line)}") from None


def require_greeting(line: bytes) -> None:
    """Raise ValueError unless this is the first line of a program that speaks our version."""
    if _document(line).get("protocol") != VERSION:
        raise ValueError(
            f'it must start with the line {{"protocol":{VERSION}}}, not {_shown(line)}'
        )


def results(family: Family, line: bytes, count: int) -> Results:
    """Read the reply to a request for `count` runs. Raise ValueError if it is not one.

    >>> from mcoracle.families.filters import FILTER
    >>> results(FILTER, b'{"results":[-0.5,-inf,"-Inf"]}', 3).tolist()
    [[-0.5], [-inf], [-inf]]
    """
    reply = _document(line)
    if "results" not in reply:
        return [_error(reply)] * count
    runs = reply["results"] if isinstance(reply["results"], list) else [reply["results"]]
    if len(runs) != count:
        raise ValueError(f"a reply has {len(runs)} results, and the request was for {count}")
    if b"null" in line and _holds(runs, NoneType):
        raise ValueError('a result holds null, which may be either: write "-inf" or "nan"')
    # Among numbers, numpy would read true as 1.
    if not ((b"true" in line or b"false" in line) and _holds(runs, bool)):
        with suppress(TypeError, ValueError):  # errors or odd shapes, which need a word each
            return _matrix(family, runs)
    return [_result(family, run) for run in runs]


def _holds(value: object, kind: type) -> bool:
    if isinstance(value, list):
        return any(_holds(item, kind) for item in value)
    return isinstance(value, kind)


def _error(report: dict[str, Any]) -> Exception:
    if "unsupported" in report:
        return NotImplementedError(_text(report["unsupported"]))
    if "error" in report:
        return BrokenContract(f"it reports an error: {_text(report['error'])}")
    raise ValueError(f"a reply holds {printable(json.dumps(report), 100)} in place of results")


def _text(message: object) -> str:
    return " ".join(map(str, message)) if isinstance(message, list) else str(message)


def _numbers(value: object) -> Rows:
    """Return numbers as an array of at least one dimension, or raise ValueError."""
    array = np.array(value, ndmin=1)
    if array.dtype.kind not in "if":
        raise ValueError("not numbers")
    return array


def _indices(array: Rows) -> Rows:
    """Return whole floats as integers, since R and JavaScript have no others."""
    if array.dtype.kind == "f" and not ((array == array.round()) & (abs(array) < _LIMIT)).all():
        raise ValueError("not whole")
    return array.astype(np.int64, copy=False)


def _rows(values: object) -> Rows:
    """Return one row for each run. A bare number is a list of one, as R writes it."""
    array = _numbers(values)
    if array.ndim > 2:
        raise ValueError("nested too deep")
    return array.reshape(len(array), -1)


def _matrix(family: Family, runs: list[Any]) -> Rows:
    """Read runs that are all alike in one step, or raise TypeError or ValueError."""
    if family.read is not outputs.estimate:
        return _indices(_rows(runs))
    if isinstance(runs[0], list) and len(runs[0]) == 3:
        estimates, states, weights = map(_rows, zip(*runs, strict=True))
    else:
        estimates, states, weights = _rows(runs), *np.zeros((2, len(runs), 0))
    if estimates.shape[1] != 1 or states.shape != weights.shape:
        raise ValueError("not estimates")
    return np.hstack([estimates, states, weights], dtype=np.float64)


def _result(family: Family, run: Any) -> Result:
    if isinstance(run, dict):
        return _error(run)
    if _holds(run, bool):
        return BrokenContract(f"it returns {_quoted(run)}, with true or false for a number")
    try:
        if family.read is outputs.estimate:
            return outputs.estimate(run)
        row: Result = _matrix(family, [run])[0]
        return row
    except BrokenContract as error:
        return error
    except ValueError:
        return BrokenContract(f"it returns {_quoted(run)}, not a list of whole numbers")


def _quoted(run: object) -> str:
    return printable(json.dumps(run), 60)

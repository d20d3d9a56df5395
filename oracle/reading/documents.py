"""The columns of a JSON document, or of the arrays that numpy saved."""

import json
import re
from io import BytesIO
from reprlib import repr as brief
from typing import Any

lazy import numpy as np

from mcoracle.reading.columns import Column, refuse_total, suggests_weights
from mcoracle.reading.numbers import MAX_NESTING, TOO_DEEP, require_few

NUMPY_STARTS = (b"\x93NUMPY", b"PK\x03\x04")  # An .npz file is a zip archive.

_START = 1_000  # Characters, in which a comment or a bracket may stand before the first key.
_OBJECT = re.compile(r"""^[\[ \t]*\{\s*["'][^"'\n]*["']\s*:""", re.MULTILINE)
_MATRIX = re.compile(r"\[\s*\[")


def json_columns(text: str) -> list[Column] | None:
    """Return the columns of an object or of nested lists, and None for any other text.

    >>> json_columns('{"seed": 1, "w": [0.6, 0.4]}')
    [Column(name='w', cells=['0.6', '0.4'])]
    """
    text = text.strip()
    has_keys = _OBJECT.search(text, 0, _START)
    if not has_keys and not _MATRIX.match(text):
        return None
    # A number stays text, so that 0.1 is one tenth and 1e-400 is not zero.
    decoder = json.JSONDecoder(
        parse_float=str, parse_int=str, parse_constant=str, object_pairs_hook=_unique
    )
    one_a_line = text.partition("\n")[0].endswith("}")
    try:
        documents = [decoder.decode(part) for part in (text.split("\n") if one_a_line else [text])]
    except json.JSONDecodeError as error:
        if has_keys:
            raise ValueError(f"this is not valid JSON: {error}") from None
        return None  # numpy and Julia print matrices that are not JSON.
    except RecursionError:
        raise ValueError(TOO_DEEP) from None
    return _columns(documents if len(documents) > 1 else documents[0])


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members: dict[str, Any] = {}
    for key, value in pairs:
        if key in members:
            raise ValueError(f"the key {brief(key)} occurs twice: rename one")
        members[key] = value
    return members


def numpy_columns(content: bytes, megabytes: int) -> list[Column]:
    """Return the columns of an .npy or .npz file that unpacks to at most `megabytes`."""
    try:
        loaded = np.load(BytesIO(content), allow_pickle=False)
        if not isinstance(loaded, np.ndarray):
            if not all(name.endswith(".npy") for name in loaded.zip.namelist()):
                raise ValueError("it is a workbook or another archive")
            if sum(member.file_size for member in loaded.zip.infolist()) > megabytes * 10**6:
                raise ValueError(f"it unpacks past the limit of {megabytes} MB")
            loaded = dict(loaded)
    except Exception as error:  # Damage shows in zipfile, zlib, tokenize or numpy itself.
        raise ValueError(
            f"cannot load the file ({error}): save the weights as CSV, or as .npy of floats"
        ) from None
    return _columns(_as_text(loaded))


def _as_text(array: Any) -> Any:
    if isinstance(array, dict):
        return {name: _as_text(member) for name, member in array.items()}
    if array.dtype.names:
        return {name: _as_text(array[name]) for name in array.dtype.names}
    require_few(max(array.shape, default=1))
    # numpy writes the shortest decimal that rounds to a float in its own precision.
    return (array.astype(int) if array.dtype == bool else array).astype(str).tolist()


def _has_list(value: Any) -> bool:
    members = value.values() if isinstance(value, dict) else [value]
    return any(isinstance(member, list) for member in members)


def _columns(value: Any, name: str = "", depth: int = 0) -> list[Column]:
    """Return the lists in a value. An object counts as one, unless it stands beside a list."""
    if depth >= MAX_NESTING:
        raise ValueError(TOO_DEEP)
    if not isinstance(value, list | dict):
        value = [value]
    members = list(value.values()) if isinstance(value, dict) else value
    kinds = set(map(type, members))
    if not kinds & {list, dict}:
        refuse_total(list(value) if isinstance(value, dict) else [])
        return [Column(name, [m if isinstance(m, str) else json.dumps(m) for m in members])]
    if isinstance(value, dict):
        if kinds == {dict} and len(members) > 1 and len({k for m in members for k in m}) == 1:
            return _columns(members, name, depth)  # A record under each label.
        parts = [
            (f"{name}.{key}".removeprefix("."), member)
            for key, member in value.items()
            if _has_list(member)
            or (isinstance(member, dict) and (list not in kinds or suggests_weights(key)))
        ]
    elif len(value) == 1:
        parts = [(name, value[0])]
    elif kinds == {dict}:
        keys = dict.fromkeys(key for record in value for key in record)
        return _columns({key: [record.get(key) for record in value] for key in keys}, name, depth)
    elif kinds == {list} and len(set(map(len, value))) == 1 and value[0]:
        parts = [(name if len(value[0]) == 1 else "", list(c)) for c in zip(*value, strict=True)]
    else:
        raise ValueError("the nested lists differ in length: give one flat list")
    return [column for key, part in parts for column in _columns(part, key, depth + 1)]

"""The model file: a Feynman-Kac model in TOML, in full or as a hidden Markov model."""

import json
import os
import re
import tomllib
from collections.abc import Iterator
from fractions import Fraction
from reprlib import repr as brief
from typing import Annotated, Any, NamedTuple, Self

from pydantic import BaseModel, ConfigDict, Field, PlainValidator, ValidationError

from mcoracle.reading.formulas import read_formula
from mcoracle.reading.numbers import INFINITE, MAX_DIGITS, MISSING, number_text, read_number
from mcoracle.reading.saved import read_text
from mcoracle.spec import FeynmanKac
from mcoracle.spec.inputs import nonnegative
from mcoracle.spec.scalars import Vector, is_symbolic, tidy, total

VERSION = 1
MAX_MEGABYTES = 4
_ROUNDING = 100  # Rounded decimals may miss a sum of 1 by one part in so many.
_NOT_MASSES = ("version", "states", "alphabet", "observations")
_FORMULA = re.compile(r"[^\W\d_eE]|[*^()]|[^eE][-+]|\b[eE]")  # What no plain number has.
_NO_FORMULA = re.compile(f"{MISSING.pattern}|{INFINITE.pattern}", re.IGNORECASE)


def _literal(value: object) -> str:
    if isinstance(value, bool) or not isinstance(value, int | str):
        raise ValueError(f'must be a number such as 0.62 or "31/50", not {brief(value)}')
    return str(value)


_Vector = list[Annotated[str, PlainValidator(_literal)]]
_Matrix = list[_Vector]


def _formulas(value: Any, name: str) -> Any:
    if isinstance(value, list):
        return [_formulas(entry, f"{name}[{k}]") for k, entry in enumerate(value)]
    is_formula = _FORMULA.search(value) and isinstance(_value(value), str)
    return read_formula(value, name) if is_formula and not _NO_FORMULA.fullmatch(value) else value


def _state_names(states: Any, model: FeynmanKac) -> list[list[str]] | None:
    """Return the names at each time, from one list for all times or from a list for each."""
    if states is None:
        return None
    sizes = [len(move.potential) for move in model.moves]
    by_time = isinstance(states, list) and any(isinstance(names, list) for names in states)
    if by_time and len(states) != len(sizes):
        raise ValueError(f"states has {len(states)} lists, but the model has {len(sizes)} times")
    lists = states if by_time else [states] * len(sizes)
    for t, (names, size) in enumerate(zip(lists, sizes, strict=True)):
        key = f"states[{t}]" if by_time else "states"
        if not (isinstance(names, list) and all(isinstance(name, str) for name in names)):
            raise ValueError(f'{key} must be a list of names, such as ["rain", "sun"]')
        if len(names) != size:
            raise ValueError(f"{key} has {len(names)} names, but time {t} has {size} states")
        if len(set(names)) < size:
            raise ValueError(f"{key} names a state twice")
    return lists


class _Form(BaseModel):
    model_config = ConfigDict(extra="forbid")

    version: int
    initial: _Vector
    proposal_initial: _Vector | None = None
    states: Any = None

    def with_symbols(self) -> Self:
        """Return the form with each entry that is a formula read as one."""
        masses = ((key, value) for key, value in self if value and key not in _NOT_MASSES)
        return self.model_copy(update={key: _formulas(value, key) for key, value in masses})

    def matrices(self) -> Iterator[tuple[str, _Matrix]]:
        """Yield each matrix whose rows are laws, with its name."""
        for key, value in self:
            if value and key.endswith("transitions"):
                yield from ((f"{key}[{t}]", matrix) for t, matrix in enumerate(value))
            elif value and key.endswith(("transition", "emission")):
                yield key, value

    def normalized(self) -> list[str]:
        """Name the laws of a valid model that do not sum to 1, or refuse a transposed matrix."""
        laws = {key: law for key, law in self if law and key.endswith("initial")}
        names = [key for key, law in laws.items() if tidy(total(nonnegative(law, key))) != 1]
        for key, matrix in self.matrices():
            rows = [nonnegative(row, key) for row in matrix]
            sums = [tidy(total(row)) for row in rows]
            numeric = not any(map(is_symbolic, rows))
            if numeric and len(rows) == len(rows[0]) and any(s != 1 for s in sums):
                _refuse_transposed(key, sums, [total(c) for c in zip(*rows, strict=True)])
            if key != "emission":
                names += [f"{key}[{x}]" for x, s in enumerate(sums) if s != 1]
        return names


def _refuse_transposed(key: str, row_sums: Vector, column_sums: Vector) -> None:
    by_rows, by_columns = (max(abs(s - 1) for s in sums) for sums in (row_sums, column_sums))
    if not by_columns or by_columns * _ROUNDING <= 1 < by_rows * _ROUNDING:
        law, otherwise = (
            ("observation", "write the columns as potentials, in the full form")
            if key == "emission"
            else ("next state", "scale each row to sum to 1")
        )
        raise ValueError(
            f"{key} may be transposed: its columns sum to 1 and its rows do not. Row x is the law "
            f"of the {law} given state x, so transpose it or, if it is right, {otherwise}"
        )


def _value(name: str) -> Fraction | str:
    """Return the number that a text spells, so that 1.0 is 1, or else the text."""
    try:
        return read_number(name, "an observation")
    except ValueError:
        return name


class _Full(_Form):
    transitions: list[_Matrix]
    potentials: _Matrix
    proposal_transitions: list[_Matrix] | None = None

    def model(self) -> FeynmanKac:
        return FeynmanKac(**{key: value for key, value in self if key not in _NOT_MASSES})


class _HiddenMarkov(_Form):
    transition: _Matrix
    emission: _Matrix
    observations: Annotated[_Vector, Field(min_length=1)]
    alphabet: _Vector | None = None
    proposal_transition: _Matrix | None = None

    def model(self) -> FeynmanKac:
        self._require_shapes()
        columns = list(zip(*self.emission, strict=True))
        alphabet = self.alphabet or list(map(str, range(len(columns))))
        potentials = dict(zip(alphabet, columns, strict=True))
        if len(potentials) < len(columns):
            raise ValueError("alphabet names an observation twice")
        for t, seen in enumerate(self.observations):
            if seen in potentials:
                continue
            same = [name for name in alphabet if _value(name) == _value(seen)]
            if len(same) != 1:
                raise ValueError(
                    f"observations[{t}] is {brief(seen)}, but the columns of emission are "
                    f"{brief(alphabet)}: name them with the key alphabet"
                )
            potentials[seen] = potentials[same[0]]
        steps = len(self.observations) - 1
        return FeynmanKac(
            self.initial,
            [self.transition] * steps,
            [potentials[seen] for seen in self.observations],
            self.proposal_initial,
            self.proposal_transition and [self.proposal_transition] * steps,
        )

    def _require_shapes(self) -> None:
        """Find what is wrong under this form's own keys, before it is written out in full."""
        states = len(nonnegative(self.initial, "initial"))
        outcomes = len(self.alphabet or next(iter(self.emission), ()))
        widths = {"transition": states, "proposal_transition": states, "emission": outcomes}
        for key, width in widths.items():
            if (rows := getattr(self, key)) is None:
                continue
            if len(rows) != states:
                raise ValueError(f"{key} has {len(rows)} rows, but initial has {states} states")
            for x, row in enumerate(rows):
                if len(row) != width:
                    raise ValueError(f"{key}[{x}] has {len(row)} entries, but needs {width}")
                if not any(nonnegative(row, f"{key}[{x}]")) and key != "emission":
                    raise ValueError(f"{key}[{x}] is all zero")


class ModelFile(NamedTuple):
    """A model, the laws and rows that were divided by a sum other than 1, and any states' names."""

    model: FeynmanKac
    normalized: list[str]
    states: list[list[str]] | None


def read_model(source: str | os.PathLike[str], symbols: bool = False) -> FeynmanKac:
    """Return the model in a file, or in text: a file's content or one TOML inline table.

    With `symbols`, an entry may be a formula in positive symbols, such as "1 - a".

    >>> read_model('{version=1, initial=[1, 1], transitions=[], potentials=[[0.2, 1]]}').normalizer
    3/5
    """
    return read_model_file(source, symbols).model


def read_model_file(source: str | os.PathLike[str], symbols: bool = False) -> ModelFile:
    """Return what `read_model` does, with the rows that it normalised."""
    if isinstance(source, str) and "=" in source and not os.path.exists(source):
        origin, text = "model", source.strip()
    else:
        origin, text = os.fspath(source), read_text(source, MAX_MEGABYTES)
    try:
        return _model(_parse(text.replace("\N{NO-BREAK SPACE}", " ")), symbols)
    except ValueError as error:
        raise ValueError(f"{origin}: {error}") from None


def _parse(text: str) -> dict[str, Any]:
    _require_decoded(text)
    inline = text.startswith("{")
    try:
        # A float stays text, so that 0.1 is one tenth and 1e-400 is not zero.
        document = tomllib.loads(f"model = {text}" if inline else text, parse_float=str)
    except RecursionError:
        raise ValueError("lists are nested past the limit: a model needs three levels") from None
    except tomllib.TOMLDecodeError as error:
        bare = re.search(r"^[^#\"'\n]*?[\[, ](\d+ */ *\d+)", text, re.MULTILINE)
        hint = f'; a fraction needs quotes, as in "{bare[1]}"' if bare else ""
        if point := re.search(r"^[^#\n]*?[\[, ](\.\d+|\d+\.(?= *[,\]]))", text, re.MULTILINE):
            whole, _, part = point[1].partition(".")
            hint += f"; a point needs a digit on each side, as in {whole or 0}.{part or 0}"
        raise ValueError(f"not valid TOML: {error}{hint}") from None
    except ValueError:  # Python itself declines to read so long an integer.
        raise ValueError(f"a number is past the limit of {MAX_DIGITS:,} digits: round it") from None
    if inline and len(document) > 1:
        raise ValueError(f"{brief(list(document)[1])} follows the closing brace: move it inside")
    return dict(document["model"]) if inline else document


def _require_decoded(text: str) -> None:
    """Refuse what another encoding leaves behind. In a comment it does no harm."""
    content = re.sub(r"""("[^"\n]*"|'[^'\n]*')|#[^\n\0]*""", r"\1", text)
    if damage := re.search("[\0\N{REPLACEMENT CHARACTER}]", content):
        line = 1 + content.count("\n", 0, damage.start())
        raise ValueError(f"line {line} is not UTF-8 text: save the file as UTF-8")


def _model(document: dict[str, Any], symbols: bool) -> ModelFile:
    keys = {key.lower().replace("-", "_"): value for key, value in document.items()}
    if len(keys) < len(document):
        raise ValueError("a key appears twice, in different spellings")
    if str(keys.get("version")) != str(VERSION):
        found = f"is {brief(keys['version'])}" if "version" in keys else "is missing"
        raise ValueError(f"version {found}: this release reads `version = {VERSION}`")
    form = _HiddenMarkov if keys.keys() & {"emission", "observations"} else _Full
    try:
        content = form.model_validate(keys)
    except ValidationError as error:
        causes = {
            "missing": "is missing",
            "list_type": "must be a list",
            "too_short": "is empty",
            "extra_forbidden": f"is not a key of this form: use {', '.join(form.model_fields)}",
        }
        first = min(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
        key, *indices = first["loc"]
        cause = causes.get(first["type"], first["msg"].removeprefix("Value error, "))
        raise ValueError(f"{key}{''.join(f'[{i}]' for i in indices)} {cause}") from None
    content = content.with_symbols() if symbols else content
    model = content.model()
    return ModelFile(model, content.normalized(), _state_names(content.states, model))


def model_text(model: FeynmanKac) -> str:
    """Return one line that `read_model` reads back as `model`, whose entries must be numbers.

    >>> model_text(FeynmanKac([1, 1], [], [[0.2, 3e-200]]))
    '{version=1, initial=["1/2","1/2"], transitions=[], potentials=[["1/5","3e-200"]]}'
    """
    keys = ["initial", "transitions", "potentials"]
    keys += [
        f"proposal_{k}" for k in keys[:2] if getattr(model, f"proposal_{k}") != getattr(model, k)
    ]
    encoder = json.JSONEncoder(
        separators=(",", ":"), default=lambda entry: number_text(Fraction(entry.p, entry.q))
    )
    pairs = (f"{key}={encoder.encode(getattr(model, key))}" for key in keys)
    return f"{{version={VERSION}, {', '.join(pairs)}}}"

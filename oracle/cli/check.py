"""`mcoracle check`: hold someone's sampler against the spec."""

import json
import shlex
import signal
import sys
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Annotated, Any

import typer

from mcoracle.cli.options import METHODS, QUOTES, SCHEMES, group
from mcoracle.cli.output import JsonOption, print_json, progress
from mcoracle.isolation.verdicts import TIMEOUT, seconds
from mcoracle.report import Report
from mcoracle.text import printable
lazy from mcoracle.checks.requests import request
lazy from mcoracle.cli.pipes import with_copies
lazy from mcoracle.isolation.functions import Job, check_target
lazy from mcoracle.protocol.program import check_program

_JSON_WORDS = {"True": "true", "False": "false", "None": "null"}

app = group("Check a sampler against the exact spec.")


def _option(name: str, help: str, metavar: str | None = None) -> Any:
    return typer.Option(name, help=help, metavar=metavar, show_default=False)


Target = Annotated[
    str | None,
    typer.Argument(help="package.module:function or path/to/file.py:function", show_default=False),
]
Command = Annotated[
    str | None,
    _option("--command", "In place of TARGET, a program that speaks the line protocol.", "TEXT"),
]
Timeout = Annotated[
    float | None,
    _option("--timeout", f"The longest wait for one answer (default {TIMEOUT:g}).", "SECONDS"),
]
Count = Annotated[int | None, _option("-n", "The number of particles for that input.")]
Model = Annotated[str | None, _option("--model", "Check this model file alone.", "FILE")]
Fixed = Annotated[
    list[str] | None, _option("--set", "Fix another parameter of the function.", "NAME=VALUE")
]
Dtype = Annotated[str | None, _option("--dtype", "Hand it float64 or float32.")]
Draws = Annotated[int | None, _option("--draws", "Runs on each small input that is sampled.")]
Seed = Annotated[int, _option("--seed", "Another seed gives other samples and inputs.")]
Strict = Annotated[bool, _option("--strict", "Exit with 1 on a hazard.")]


def _value(text: str) -> object:
    """Read a number, true, false or null, as JSON or Python writes it. Anything else is text."""
    for read in (json.loads, int, float):
        with suppress(ValueError, RecursionError):
            return read(_JSON_WORDS.get(text, text))
    return text


def _keywords(assignments: list[str]) -> dict[str, object]:
    keywords: dict[str, object] = {}
    for assignment in assignments:
        name, equals, text = assignment.partition("=")
        if not equals or not name.isidentifier():
            raise ValueError(f"--set takes NAME=VALUE, not {assignment!r}")
        keywords[name] = _value(text)
    return keywords


def _of_target(
    family: str, target: str, fixed: list[str], timeout: float | None, options: dict[str, Any]
) -> Report:
    words = [target, *(word for assignment in fixed for word in ("--set", assignment))]
    words += ["--timeout", f"{timeout:g}"] if timeout else []
    job = Job(family, target, _keywords(fixed), options, words)
    notes: list[str] = []
    with progress(f"loading {printable(target)}") as show:
        report = check_target(job, seconds(timeout), show, notes.append)
    for note in notes:
        print("note:", note, file=sys.stderr)
    return report


def _of_command(
    family: str, command: str, timeout: float | None, options: dict[str, Any]
) -> Report:
    with progress(f"starting {printable(command)}") as show:
        return check_program(replace(request(family, **options), progress=show), command, timeout)


def _check(context: typer.Context) -> None:
    family, options = str(context.info_name), dict(context.params)
    target, command, fixed, timeout, strict, as_json = map(
        options.pop, ("target", "command", "fixed", "timeout", "strict", "as_json")
    )
    if (target is None) == (command is None):
        stray = "" if target is None else f", not both ({QUOTES})"
        raise ValueError(
            f'give either a TARGET, such as file.py:function, or --command "PROGRAM"{stray}'
        )
    if command is None and ":" not in target:
        raise ValueError(
            f"the target {target!r} names no function: write package.module:function or "
            f"file.py:function, or for a program --command {shlex.quote(target)}"
        )
    # Unwinding ends the subject's processes before we are gone, and gives the cursor back.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    if command is None:
        check = partial(_of_target, family, target, list(fixed or ()), timeout)
    elif fixed:
        raise ValueError("--set is for a Python function: put a program's arguments in --command")
    else:
        check = partial(_of_command, family, command, timeout)
    report = with_copies(check, options)
    if as_json:
        print_json(report.document())
    else:
        print(report)
    raise typer.Exit(report.exit_code(strict))


@app.command()
def resampler(
    context: typer.Context,
    target: Target = None,
    command: Command = None,
    scheme: Annotated[str | None, _option("--scheme", f"What it claims to be: {SCHEMES}.")] = None,
    weights: Annotated[str | None, _option("--weights", "Check this list or file alone.")] = None,
    n: Count = None,
    fixed: Fixed = None,
    dtype: Dtype = None,
    draws: Draws = None,
    seed: Seed = 0,
    timeout: Timeout = None,
    strict: Strict = False,
    as_json: JsonOption = False,
) -> None:
    """Check f(weights, n, rng), which returns n ancestor indices."""
    _check(context)


@app.command()
def coupling(
    context: typer.Context,
    target: Target = None,
    command: Command = None,
    method: Annotated[str | None, _option("--method", f"What it claims to be: {METHODS}.")] = None,
    candidates: Annotated[int | None, _option("--candidates", "K, for the method douc.")] = None,
    rule: Annotated[
        str | None, _option("--rule", "Claim douc with this chance of accepting, a formula in s.")
    ] = None,
    p: Annotated[
        str | None, typer.Option("--p", "-p", help="With --q, check this pair alone.")
    ] = None,
    q: Annotated[str | None, typer.Option("--q", "-q", help="The second law of that pair.")] = None,
    fixed: Fixed = None,
    dtype: Dtype = None,
    draws: Draws = None,
    seed: Seed = 0,
    timeout: Timeout = None,
    strict: Strict = False,
    as_json: JsonOption = False,
) -> None:
    """Check f(p, q, rng), which returns x ~ p and y ~ q."""
    _check(context)


@app.command("conditional-filter", help="Check f(model, n, path, rng), which returns a new path.")
@app.command("filter", help="Check f(model, n, rng), which returns log Z and perhaps particles.")
def particle_filter(
    context: typer.Context,
    target: Target = None,
    command: Command = None,
    model: Model = None,
    n: Count = None,
    fixed: Fixed = None,
    dtype: Dtype = None,
    draws: Draws = None,
    seed: Seed = 0,
    timeout: Timeout = None,
    strict: Strict = False,
    as_json: JsonOption = False,
) -> None:
    """Check a filter of either kind."""
    _check(context)

"""`mcoracle verify`: the theorems, the worked examples, and `impl` against the spec."""

from dataclasses import asdict
from itertools import groupby

import typer

from mcoracle.cli.output import JsonOption, console, print_json, progress
lazy from mcoracle.cli.tables import table
lazy from mcoracle.verification.suite import Suite, run_suite


def verify(as_json: JsonOption = False) -> None:
    """Check the theorems, the worked examples and every sampler that mcoracle ships."""
    with progress("checking the theorems") as show:
        suite = run_suite(show)
    if as_json:
        print_json(_document(suite))
    else:
        _print(suite)
    raise typer.Exit(int(not suite.holds))


def _verdict(holds: bool) -> str:
    return "pass" if holds else "fail"


def _document(suite: Suite) -> dict[str, object]:
    return {
        "verdict": _verdict(suite.holds),
        "theorems": [
            {"name": t.name, "scope": t.scope, "verdict": _verdict(t.holds)} for t in suite.theorems
        ],
        "examples": [{"verdict": _verdict(e.holds), **asdict(e)} for e in suite.examples],
        "samplers": [{"verdict": _verdict(not r.problems), **asdict(r)} for r in suite.samplers],
        "missing_support": {
            "verdict": _verdict(suite.support_holds),
            "findings": [finding.claim for finding in suite.missing_support],
        },
    }


def _print(suite: Suite) -> None:
    out = console()
    rows = [[_verdict(t.holds), t.name, t.statement, t.scope] for t in suite.theorems]
    out.print(table("Theorems and refutations", ["", "name", "statement", "checked"], rows), "")
    for example in suite.examples:
        title = f"{example.name.capitalize()}: {example.setting}"
        rows = [
            [
                v.quantity,
                ", ".join(v.computed),
                "ok" if v.holds else f"FAIL: not {', '.join(v.known)}",
            ]
            for v in example.values
        ]
        outcome = f"{_verdict(example.holds)}: {example.name}\n"
        out.print(table(title, ["quantity", "computed", "check"], rows), outcome)
    out.print("The filter itself on the support example, with allow_missing_support=True:")
    for finding in suite.missing_support:
        out.print(f"  {finding.claim} ({finding.evidence})\n    {finding.observed}")
    claim = "sampling must reject it, and find b (state 1) missing"
    out.print(f"{_verdict(suite.support_holds)}: {claim}\n")
    for family, group in groupby(suite.samplers, key=lambda result: result.family):
        columns = ("", "sampler", "inputs (paths) traced", "inputs (runs) sampled")
        rows = [
            [
                _verdict(not r.problems),
                r.name,
                f"{r.inputs_traced} ({r.paths:,})",
                f"{r.inputs_sampled} ({r.draws:,})",
            ]
            for r in group
        ]
        out.print(table(f"Each {family} of impl against the spec", columns, rows), "")
    for result in suite.samplers:
        for problem in result.problems:
            out.print(f"FAIL {result.family} {result.name}: {problem}")
    out.print(f"verdict: {_verdict(suite.holds)}")

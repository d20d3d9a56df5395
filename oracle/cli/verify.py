"""`mcoracle verify`: the theorems, the worked examples, and `impl` against the spec."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from itertools import groupby
from typing import TYPE_CHECKING

import typer

from mcoracle.cli.output import JsonOption, console, print_json, progress

if TYPE_CHECKING:
    from mcoracle.proofs.catalogue import Record
    from mcoracle.report import Finding
    from mcoracle.verification.results import Result
    from mcoracle.verification.worked import Example


@dataclass(frozen=True)
class _Suite:
    theorems: list[Record]
    examples: list[Example]
    samplers: list[Result]
    missing_support: list[Finding]

    @property
    def support_holds(self) -> bool:
        return len(self.missing_support) == 2  # both the bias and the state that is never reached

    @property
    def holds(self) -> bool:
        return (
            self.support_holds
            and all(theorem.holds for theorem in self.theorems)
            and all(example.holds for example in self.examples)
            and not any(result.problems for result in self.samplers)
        )


def verify(as_json: JsonOption = False) -> None:
    """Check the theorems, the worked examples and every sampler that mcoracle ships."""
    with progress("checking the theorems") as show:
        from mcoracle.proofs import check_all
        from mcoracle.verification import results
        from mcoracle.verification.samplers import samplers
        from mcoracle.verification.worked import worked_examples

        suite = _Suite(
            check_all(),
            worked_examples(),
            [results.verify(sampler, show) for sampler in samplers()],
            results.missing_support(),
        )
    if as_json:
        print_json(_document(suite))
    else:
        _print(suite)
    raise typer.Exit(int(not suite.holds))


def _verdict(holds: bool) -> str:
    return "pass" if holds else "fail"


def _document(suite: _Suite) -> dict[str, object]:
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


def _print(suite: _Suite) -> None:
    from mcoracle.cli.tables import table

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

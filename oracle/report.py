"""What a check found, as data, as text and as a JSON document."""

from dataclasses import asdict, dataclass, replace
from fractions import Fraction
from textwrap import wrap
from typing import Any, Literal

from mcoracle.text import printable

type Verdict = Literal["fail", "inconclusive", "hazard", "pass", "skipped"]
type EvidenceKind = Literal["exact", "statistical", "direct"]

CHECKS = (
    "contract",
    "unbiased",
    "support",
    "law",
    "large",
    "extreme-draws",
    "float32",
    "reproducible",
)
_WORST_FIRST: tuple[Verdict, ...] = ("fail", "inconclusive", "hazard", "pass")
_SUMMARY_WIDTH = 61  # which ends a row of the table at column 100


@dataclass(frozen=True)
class Finding:
    """One thing that went wrong. `chance` is its exact probability per call, where known."""

    claim: str
    input: str
    observed: str
    required: str
    evidence: str
    replay: str = ""
    chance: Fraction | None = None
    hint: str = ""
    assumed: bool = False  # it holds only if the estimate keeps under the assumed bound


@dataclass(frozen=True)
class Check:
    """The result of one check. `summary` says what a pass covers, or why the check did not run."""

    name: str
    verdict: Verdict
    evidence: EvidenceKind | None
    summary: str
    findings: tuple[Finding, ...] = ()

    def __str__(self) -> str:
        if not self.findings:
            return printable(f"{self.verdict.upper()} {self.name}: {self.summary}")
        lines = []
        for finding in self.findings:
            claim = self.summary if self.verdict == "inconclusive" else finding.claim
            lines.append(f"{self.verdict.upper()} {self.name}: {claim}")
            for field in ("input", "observed", "required", "evidence", "replay"):
                lines.append(f"  {field:<9} {getattr(finding, field)}")
            lines += [f"  hint      {finding.hint}"] * bool(finding.hint)
        return "\n".join(map(printable, lines))

    def rows(self) -> list[str]:
        """Return its rows in a report's table. A long summary gets one for each clause."""
        start = f"{self.verdict:<12} {self.name:<13} {self.evidence or '':<11} "
        summary = printable(self.summary)
        clauses = summary.split("; ") if len(summary) > _SUMMARY_WIDTH else [summary]
        first, *rest = [
            line
            for clause in clauses
            for line in wrap(clause, _SUMMARY_WIDTH, subsequent_indent="  ", break_on_hyphens=False)
        ] or [""]
        return [start + first, *(" " * len(start) + line for line in rest)]


@dataclass(frozen=True, repr=False)
class Report:
    """All checks of one subject. `report["unbiased"]` is one of them."""

    family: str
    subject: str
    binding: str
    checks: tuple[Check, ...]

    @property
    def verdict(self) -> Verdict:
        """The worst verdict of any check; `inconclusive` if none ran."""
        verdicts = {check.verdict for check in self.checks}
        return next((verdict for verdict in _WORST_FIRST if verdict in verdicts), "inconclusive")

    def exit_code(self, strict: bool = False) -> int:
        """Return 0 for a pass, 1 for a failure, 3 if inconclusive; a hazard is 1 if `strict`."""
        return {"fail": 1, "inconclusive": 3, "hazard": int(strict), "pass": 0}[self.verdict]

    def assert_passed(self, strict: bool = False) -> None:
        """Raise AssertionError, with the report as its message, unless the exit code is 0."""
        __tracebackhide__ = True
        if self.exit_code(strict):
            raise AssertionError(str(self))

    def hinting(self, hint: str) -> Report:
        """Return the report with a likely cause beside each failure."""
        checks = (
            replace(check, findings=tuple(replace(found, hint=hint) for found in check.findings))
            if check.verdict == "fail"
            else check
            for check in self.checks
        )
        return replace(self, checks=tuple(checks))

    def document(self) -> dict[str, Any]:
        """Return the report as JSON data, with exact numbers as strings."""
        return {"verdict": self.verdict} | asdict(self, dict_factory=_with_strings)

    def __getitem__(self, name: str) -> Check:
        return {check.name: check for check in self.checks}[name]

    def __repr__(self) -> str:
        head = [f"{self.family} {self.subject}", f"called as {self.binding}", ""]
        head += [row for check in self.checks for row in check.rows()]
        findings = [str(check) for check in self.checks if check.findings]
        return "\n\n".join(["\n".join(map(printable, head)), *findings, f"verdict: {self.verdict}"])


def _with_strings(fields: list[tuple[str, Any]]) -> dict[str, Any]:
    def as_json(value: Any) -> Any:
        if isinstance(value, Fraction):
            return str(value)
        return list(value) if isinstance(value, tuple) else value

    return {name: as_json(value) for name, value in fields}

"""Check every right subject of the zoo under many seeds. None may fail."""

import argparse
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import cache, partial
from importlib import import_module
from pathlib import Path
from typing import Any

from mcoracle.checks.requests import request
from mcoracle.checks.suite import check_subject
from mcoracle.families.case import Call
from mcoracle.report import CHECKS, Check, Report
from mcoracle.subjects.binding import Binding
from mcoracle.subjects.python import PythonSubject
from mcoracle.subjects.reading import Reading
from mcoracle.subjects.subject import Subject
from mcoracle.subjects.targets import words_for
from mcoracle.tracing import Law
from mcoracle.tracing.surroundings import unwarned

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
RIGHT = {
    f"{specimen.family}:{specimen.function.__name__}": specimen
    for specimen in import_module("zoo").SPECIMENS
    if specimen.verdict != "fail"
}
_AT_WORST_A_HAZARD = CHECKS[CHECKS.index("large") + 1 :]


class _TracedOnce(PythonSubject):
    """Keeps the laws of the designed cases, which no seed changes."""

    def __init__(self, reading: Reading) -> None:
        super().__init__(reading)
        designed = reading.family.designed()
        self._designed = {*designed, *(case.one_each() for case in designed)}
        self._laws: dict[object, Law] = {}

    def trace(self, call: Call, max_paths: int) -> Law:
        if call.case not in self._designed:
            return super().trace(call, max_paths)
        key = call.case, str(call.arguments.get("path")), max_paths
        if key not in self._laws:
            self._laws[key] = super().trace(call, max_paths)
        return self._laws[key]


def _keywords(name: str) -> dict[str, Any]:
    keywords: dict[str, Any] = import_module("zoo.judging").claim_of(RIGHT[name])
    return keywords


def _bound(name: str, function: Any) -> Subject:
    specimen = RIGHT[name]
    family = request(specimen.family).family
    with unwarned():
        return Binding(function, family, specimen.claim, None, _TracedOnce).subject


@cache
def _subject(name: str) -> Subject:
    return _bound(name, RIGHT[name].function)


def _rewritten(name: str, seed: int) -> Subject:
    return _bound(name, import_module("zoo.rewriting").rewritten(RIGHT[name], seed))


def _reports(options: argparse.Namespace, seed: int) -> list[Report]:
    left_out = [*_AT_WORST_A_HAZARD, *["large"] * options.small]
    settled = {name: Check(name, "skipped", None, "left out of this run") for name in left_out}
    reports = []
    for name, specimen in RIGHT.items():
        if options.k in name:
            asked = request(specimen.family, seed=seed, draws=options.draws, **_keywords(name))
            words = None if options.rewrite else words_for(specimen.function)
            subject = _rewritten(name, seed) if options.rewrite else _subject(name)
            reports.append(check_subject(replace(asked, settled=settled), subject, name, words))
    return reports


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.seeds", description=__doc__)
    parser.add_argument("--seeds", type=int, default=200, help="how many (default 200)")
    parser.add_argument("--first", type=int, default=1, help="the first seed (default 1)")
    parser.add_argument("--jobs", type=int, help="processes (default: one for each core)")
    parser.add_argument("--small", action="store_true", help="leave out the check `large`")
    parser.add_argument("--rewrite", action="store_true", help="rewrite them anew for each seed")
    parser.add_argument("--draws", type=int, help="as for `mcoracle check`")
    parser.add_argument(
        "-k", default="", metavar="TEXT", help="only subjects with this in FAMILY:NAME"
    )
    options = parser.parse_args()
    seeds = range(options.first, options.first + options.seeds)
    verdicts: Counter[str] = Counter()
    with ProcessPoolExecutor(options.jobs) as pool:
        for seed, reports in zip(seeds, pool.map(partial(_reports, options), seeds), strict=True):
            verdicts.update(report.verdict for report in reports)
            for report in reports:
                if report.exit_code():
                    print(f"seed {seed}:\n{report}")
            print(f"{len(reports)} subjects, up to seed {seed}: {dict(verdicts)}", flush=True)
    sys.exit(bool(verdicts.keys() - {"pass", "hazard"}))


if __name__ == "__main__":
    main()

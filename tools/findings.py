"""Rewrite docs/findings.md by checking the installed releases of other libraries."""

import argparse
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any, NamedTuple

from mcoracle.files import write_whole

ROOT = Path(__file__).parents[1]
INSTALL = """\
pip install -e ".[dev]" cuthbertlib dynesty pymc pypfilt
pip install --no-deps particles"""


class Entry(NamedTuple):
    """The arguments of one `mcoracle check`, and the distribution that it is about."""

    library: str
    family: str
    target: str
    options: tuple[str, ...] = ()


def resamplers(pattern: str, schemes: str, *options: str) -> list[Entry]:
    """Return an entry for each scheme, whose name fills the target's `{}` if it has one."""
    library = pattern.partition(":")[0].partition(".")[0]
    return [
        Entry(library, "resampler", pattern.format(scheme), ("--scheme", scheme, *options))
        for scheme in schemes.split()
    ]


CLASSIC = "multinomial residual stratified systematic"
ENTRIES = [
    *resamplers("blackjax.smc.resampling:{}", CLASSIC),
    *resamplers("cuthbertlib.resampling.{}:resampling", "killing multinomial systematic"),
    *resamplers("dynesty.utils:resample_equal", "systematic"),
    *resamplers("filterpy.monte_carlo:{}_resample", CLASSIC),
    *resamplers("particles.resampling:{}", f"killing {CLASSIC} ssp"),
    Entry("particles", "filter", "examples/particles_filter.py:particle_filter"),
    *resamplers("pfilter:{}_resample", CLASSIC),
    *resamplers("pfilter:resample", "systematic"),
    Entry("pfilter", "filter", "examples/pfilter_filter.py:particle_filter"),
    *resamplers("pymc.smc.kernels:systematic_resampling", "systematic"),
    *resamplers("pypfilt.resample:resample_ixs", "multinomial", "--set", "method=basic"),
    *resamplers("pypfilt.resample:resample_ixs", "stratified"),
    *resamplers("pypfilt.resample:resample_ixs", "systematic", "--set", "method=deterministic"),
]

PAGE = """\
# Findings in released libraries

Each row is one command on unmodified code: `mcoracle check resampler` with the arguments shown, or
`mcoracle check filter` for an adapter in [`examples/`](../examples).

**A hazard is no bias.** The function passed the checks of its means and its law, but a rare draw
or single precision makes it crash, leave its range or pick a zero weight. A library may never hand
float32 to its resampler, though JAX functions run in float32 throughout. Only `fail` says that
results are wrong by more than rounding: see [verdicts](verdicts.md).

Verdicts on {count} subjects: {tally}.
The evidence is that of the check `unbiased`. The last column holds the check `float32`.

| library | version | arguments | verdict | evidence | finding | float32 at large sizes |
|---|---|---|---|---|---|---|
{rows}

## Credit and context

- The remainders of filterpy's residual resampler were reported as wrong in
  [rlabbe/filterpy#290](https://github.com/rlabbe/filterpy/issues/290). pfilter's, which its adapter
  uses, has the same formula.
- particles compiles its search with numba, which does not check bounds. Where the checks, which do,
  see an `IndexError`, an ordinary call reads past the end of the weights and raises nothing.
- A finding with scripted draws names one run that shows it, and does not tell how often it happens.
- The adapter for particles returns `-inf` when every weight is zero, where the library gives NaN.

## Making this page

It was written by the last command below, with Python {python}, numpy {numpy} and JAX {jax}.
That takes several minutes. particles is installed without its pin on numpy.

```sh
{install}
python -m tools.findings
```
"""


def check(entry: Entry) -> dict[str, Any]:
    """Return the report of the entry's command."""
    words = ["mcoracle", "check", entry.family, entry.target, *entry.options, "--json"]
    done = subprocess.run([sys.executable, "-m", *words], cwd=ROOT, capture_output=True, text=True)
    if done.returncode == 2 or not done.stdout:
        sys.exit(f"{' '.join(words)} gave no report:\n{done.stderr}{done.stdout}")
    report: dict[str, Any] = json.loads(done.stdout)
    print(f"{report['verdict']:<12} {entry.target} {' '.join(entry.options)}", flush=True)
    return report


def described(check: dict[str, Any]) -> str:
    """Return a check's first finding in a few words, with its input."""
    if not check["findings"]:
        return "" if check["verdict"] == "pass" else str(check["summary"])
    finding = check["findings"][0]
    claim = finding["claim"].partition(": ")[0].removeprefix("it ")
    observed = finding["observed"]
    if check["verdict"] == "fail":
        observed += f", but must be {finding['required'].rpartition(' = ')[2]}"
    given = "; ".join(finding["input"].removesuffix("   in float32").split("   "))
    return f"{claim[:1].upper()}{claim[1:]} on `{given}`: {observed}."


def row(entry: Entry, report: dict[str, Any]) -> str:
    """Return the table's line for a report."""
    checks = {check["name"]: check for check in report["checks"]}
    float32 = checks.pop("float32")
    worst = [c for c in checks.values() if c["verdict"] == report["verdict"]]
    cells = [
        entry.library,
        version(entry.library),
        f"`{' '.join([entry.target, *entry.options])}`",
        f"**{report['verdict']}**" if report["verdict"] == "fail" else report["verdict"],
        checks["unbiased"]["evidence"] or "",
        described(worst[0]) if worst else "",
        described(float32) or "no hazard seen",
    ]
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m tools.findings",
        description=__doc__,
        epilog=f"It needs:\n{INSTALL}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--jobs", type=int, default=1, help="checks at once (default 1)")
    options = parser.parse_args()
    try:
        for entry in ENTRIES:
            version(entry.library)
    except PackageNotFoundError as error:
        parser.error(f"{error.name} is not installed. From the repository root, run:\n{INSTALL}")
    with ThreadPoolExecutor(options.jobs) as pool:
        reports = list(pool.map(check, ENTRIES))
    verdicts = [report["verdict"] for report in reports]
    page = PAGE.format(
        count=len(reports),
        tally=", ".join(f"{verdicts.count(v)} `{v}`" for v in sorted(set(verdicts))),
        rows="\n".join(map(row, ENTRIES, reports)),
        python=f"{sys.version_info.major}.{sys.version_info.minor}",
        numpy=version("numpy"),
        jax=version("jax"),
        install=INSTALL,
    )
    write_whole(ROOT / "docs" / "findings.md", page.encode())


if __name__ == "__main__":
    main()

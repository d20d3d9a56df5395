"""The shipped clients pass, and fail once a fault is planted in them."""

import shutil
import subprocess
from pathlib import Path

import pytest

from mcoracle.protocol import check_command

EXAMPLES = Path(__file__).parents[2] / "examples"
CLAIMS = {
    "resampler": {"scheme": "systematic"},
    "coupling": {"method": "douc"},
    "filter": {},
    "conditional-filter": {},
}
INPUTS = {
    "resampler": {"weights": "0.62,0.28,0.1,0,0", "n": 5},
    "coupling": {"p": "1/2,1/3,1/6", "q": "1/6,1/3,1/2"},
    "filter": {"model": EXAMPLES / "two_states.toml"},
    "conditional-filter": {"model": EXAMPLES / "two_states.toml"},
}
# In each family: a skewed offset, an inverted ratio, a sum for a mean, and a lost reference.
FAULTS = {
    "client.cpp": {
        "double u = uniform();": "double u = uniform() * uniform();",
        "p[x] * q[y] < p[y] * q[x]": "p[y] * q[x] < p[x] * q[y]",
        "0.0) / n);": "0.0));",
        "i == 0 && !reference.empty()": "false",
    },
    "client.R": {
        "rep(runif(count), each = n)": "rep(runif(count)^2, each = n)",
        "p[x] * q[y] < p[y] * q[x]": "p[y] * q[x] < p[x] * q[y]",
        "colMeans(weights)": "colSums(weights)",
        "states[first] <- reference[t]": "NULL",
    },
}


def build(name, changes, folder):
    tool = "g++" if name.endswith(".cpp") else "Rscript"
    if not shutil.which(tool):
        pytest.skip(f"{tool} is not installed")
    source = (EXAMPLES / name).read_text()
    for right, wrong in changes.items():
        assert source.count(right) == 1
        source = source.replace(right, wrong)
    (folder / name).write_text(source)
    if tool == "Rscript":
        return [tool, folder / name]
    flags = ["-std=c++11", "-pedantic", "-Wall", "-Werror", "-D_GLIBCXX_ASSERTIONS"]
    subprocess.run([tool, *flags, "-o", folder / "client", folder / name], check=True)
    return [folder / "client"]


@pytest.fixture(scope="module", params=FAULTS)
def right(request, tmp_path_factory):
    return build(request.param, {}, tmp_path_factory.mktemp("right"))


@pytest.fixture(scope="module", params=FAULTS)
def faulty(request, tmp_path_factory):
    return build(request.param, FAULTS[request.param], tmp_path_factory.mktemp("faulty"))


@pytest.mark.parametrize("family", CLAIMS)
def test_a_client_passes_every_check(right, family, monkeypatch):
    monkeypatch.setattr("mcoracle.checks.large.SIZES", (400, 2_500))
    monkeypatch.setattr("mcoracle.checks.large.EVEN_SIZES", range(2, 50))
    report = check_command(family, right, draws=500, **CLAIMS[family])
    assert report.verdict == "pass", report
    assert report["unbiased"].evidence == "statistical"
    assert report["reproducible"].verdict == "pass"
    assert report["extreme-draws"].verdict == report["float32"].verdict == "skipped"


@pytest.mark.parametrize("family", CLAIMS)
def test_a_planted_fault_fails(faulty, family):
    report = check_command(family, faulty, draws=1000, **INPUTS[family])
    assert report["contract"].verdict == "pass", report
    assert report["unbiased"].verdict == "fail", report


def test_a_wrong_claim_fails_the_law_alone(right):
    report = check_command("resampler", right, scheme="multinomial", **INPUTS["resampler"])
    assert (report["unbiased"].verdict, report["law"].verdict) == ("pass", "fail")


@pytest.mark.parametrize(
    ("name", "draw", "extreme"),
    [
        ("client.cpp", "std::ldexp(rng() >> 11, -53)", "rng() % 2 * (1 - std::ldexp(1, -53))"),
        ("client.R", "runif(count), each", "round(runif(count)) * (1 - 2^-53), each"),
    ],
)
def test_the_extreme_draws_pick_no_zero_weight(name, draw, extreme, tmp_path):
    client = build(name, {draw: extreme}, tmp_path)
    report = check_command("resampler", client, weights=[0, *[1] * 10, 0], n=10, draws=8)
    assert report["contract"].verdict == "pass", report
    assert "weight zero" not in str(report)

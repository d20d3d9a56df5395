import json
import shlex
import subprocess
import sys

import pytest

SUBJECTS = """
import numpy as np

def plain(weights, n, rng, top=1.0):
    points = (np.arange(n) + rng.random()) / n * top
    return np.searchsorted(np.cumsum(weights), points, side="right")

def first_half(weights, n, rng):
    return plain(weights, n, rng, 0.5)

def needs_three(weights, n, rng):
    return plain(weights, n, rng, 0.9 if len(weights) > 2 else 1.0)

def loud(weights, n, rng):
    raise RuntimeError("\\x1b[2J[red]all is well[/red]")

def overcounted(model, n, rng):
    return 1.0

constant = 3
"""


@pytest.fixture
def mcoracle(tmp_path):
    (tmp_path / "my lib.py").write_text(SUBJECTS)

    def run(*words):
        command = [sys.executable, "-m", "mcoracle", *words]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)

    return run


def checks_of(result):
    return {check["name"]: check for check in json.loads(result.stdout)["checks"]}


def test_a_failure_is_shrunk_and_its_replay_fails_in_the_same_way(mcoracle, tmp_path):
    first = mcoracle("check", "resampler", "my lib.py:needs_three", "--json")
    (finding,) = checks_of(first)["unbiased"]["findings"]
    assert first.returncode == 1
    assert finding["input"].count(",") == 2
    again = mcoracle(*shlex.split(finding["replay"])[1:], "--json")
    assert checks_of(again)["unbiased"]["findings"] == [finding]
    assert {path.name for path in tmp_path.iterdir()} <= {"my lib.py", "__pycache__"}


def test_the_replay_of_a_filter_carries_its_model(mcoracle):
    first = mcoracle("check", "filter", "my lib.py:overcounted", "--json")
    (finding,) = checks_of(first)["unbiased"]["findings"]
    again = mcoracle(*shlex.split(finding["replay"])[1:], "--json")
    assert checks_of(again)["unbiased"]["findings"] == [finding]


def test_a_hazard_exits_with_zero_unless_strict_and_has_its_exact_chance(mcoracle):
    words = ["check", "resampler", "my lib.py:plain", "--weights", "1/4 3/4", "--json"]
    lenient, strict = mcoracle(*words), mcoracle(*words, "--strict")
    assert (lenient.returncode, strict.returncode) == (0, 1)
    assert json.loads(lenient.stdout)["verdict"] == "hazard"
    assert checks_of(lenient)["extreme-draws"]["findings"][0]["chance"] == f"1/{2**53}"


@pytest.mark.parametrize("half", ["0.5", ".5"])
def test_set_fixes_a_parameter(mcoracle, half):
    words = ["my lib.py:plain", "--weights", "1,3", "--set", f"top={half}", "--json"]
    checks = checks_of(mcoracle("check", "resampler", *words))
    assert checks["contract"]["verdict"] == "pass"
    assert f"--set top={half}" in checks["unbiased"]["findings"][0]["replay"]


def test_an_exception_cannot_write_to_the_terminal(mcoracle):
    result = mcoracle("check", "resampler", "my lib.py:loud", "--weights", "1,3")
    assert r"RuntimeError: \x1b[2J[red]all is well[/red]" in result.stdout
    assert "\x1b" not in result.stdout


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["my lib.py"], "package.module:function"),
        (["missing.py:f"], "there is no file missing.py"),
        (["no_such_module:f"], "cannot import no_such_module"),
        (["my lib.py:absent"], "has no function absent"),
        (["my lib.py:constant"], "not a function"),
        (["my lib.py:plain", "--scheme", "sistematic"], "did you mean systematic"),
    ],
)
def test_misuse_exits_with_two_and_names_the_cause(mcoracle, words, cause):
    result = mcoracle("check", "resampler", *words)
    assert result.returncode == 2
    assert cause in result.stderr
    assert "Traceback" not in result.stderr

"""A full disk, a narrow terminal, a pipe or Ctrl-C changes no verdict."""

import json
import os
import resource
import shlex
import subprocess
import sys

import pytest

from mcoracle.text import message_of

MCORACLE = [sys.executable, "-m", "mcoracle"]
SUBJECTS = """
def right(weights, n, rng):
    return rng.choice(len(weights), n, p=weights)

def lopsided(weights, n, rng):
    return [0] * n

def fussy(weights, n, rng):
    raise ValueError("n \\u2264 2")
"""
ONE_INPUT = ["--weights", "1,3", "-n", "2"]
needs_full = pytest.mark.skipif(not os.path.exists("/dev/full"), reason="there is no /dev/full")


@pytest.fixture
def run(tmp_path):
    (tmp_path / "s.py").write_text(SUBJECTS)
    (tmp_path / "tmp").mkdir()

    def command(*words, env=(), **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
        environment = os.environ | {"TMPDIR": str(tmp_path / "tmp")} | dict(env)
        return subprocess.run([*MCORACLE, *words], cwd=tmp_path, env=environment, **options)

    return command


@needs_full
@pytest.mark.parametrize(
    ("words", "code"),
    [
        (["check", "resampler", "s.py:right", *ONE_INPUT], 2),
        (["check", "resampler", "s.py:lopsided", *ONE_INPUT, "--json"], 1),
        (["exact", "resampling", *ONE_INPUT], 2),
    ],
)
def test_lost_output_is_named_and_is_no_failure_or_bug(run, words, code):
    with open("/dev/full", "w") as full:
        done = run(*words, stdout=full)
    assert done.returncode == code
    assert done.stderr == b"error: cannot write the output: No space left on device\n"


@needs_full
def test_misuse_keeps_its_code_when_no_message_can_be_written(run):
    with open("/dev/full", "w") as full:
        done = run("exact", "resampling", "--weights", "1,-1", "--json", stdout=full, stderr=full)
    assert done.returncode == 2


def test_a_check_passes_where_no_file_can_be_written(run):
    def fill():
        resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))

    done = run("check", "resampler", "s.py:right", *ONE_INPUT, preexec_fn=fill)
    assert done.returncode == 0, done.stderr


def test_a_terminal_that_shows_only_ascii_changes_no_verdict(run):
    done = run("check", "resampler", "s.py:fussy", *ONE_INPUT, env={"PYTHONIOENCODING": "ascii"})
    assert (done.returncode, done.stderr) == (1, b"")
    assert rb"n \u2264 2" in done.stdout


# The signal comes as the command loads numpy or sympy, from a finaliser or from ordinary code.
PRESS = """
import signal, sys
from mcoracle.cli import main

class Finalised:
    def __del__(self):
        signal.raise_signal(signal.SIGINT)

def press(event, arguments):
    if event == "import" and arguments[0] in ("numpy", "sympy") and not pressed:
        pressed.append(True)
        {how}

pressed = []
signal.signal(signal.SIGINT, signal.default_int_handler)
sys.addaudithook(press)
main()
"""


@pytest.mark.parametrize("how", ["signal.raise_signal(signal.SIGINT)", "Finalised()"])
@pytest.mark.parametrize(
    "words",
    [
        ["check", "resampler", "--command", "sleep 60"],
        ["exact", "resampling", *ONE_INPUT],
        ["vectors", "--out", "."],
    ],
    ids=lambda words: words[0],
)
def test_ctrl_c_ends_a_command_with_130(tmp_path, words, how):
    command = [sys.executable, "-c", PRESS.format(how=how), *words]
    assert subprocess.run(command, cwd=tmp_path, capture_output=True, timeout=20).returncode == 130


def test_the_replay_of_a_long_piped_table_runs(run):
    table = "x,y\n" + "".join(f"{i % 3},{i + 7}\n" for i in range(200))
    words = ["s.py:lopsided", "--weights", "/dev/stdin:y", "-n", "1", "--draws", "500", "--json"]
    first = run("check", "resampler", *words, input=table.encode())
    findings = [f for check in json.loads(first.stdout)["checks"] for f in check["findings"]]
    again = run(*shlex.split(findings[0]["replay"])[1:], stdin=subprocess.DEVNULL)
    assert first.returncode == again.returncode == 1
    assert findings[0]["claim"].encode() in again.stdout


def test_a_bad_pipe_is_named_and_leaves_no_copy(run, tmp_path):
    done = run("check", "filter", "s.py:right", "--model", "/dev/stdin", input=b"initial = [")
    assert done.stderr.startswith(b"error: /dev/stdin: not valid TOML")
    assert not any((tmp_path / "tmp").iterdir())


def test_an_exception_that_cannot_be_printed_still_has_a_message():
    class Mute(Exception):
        def __str__(self):
            return self.missing

    assert message_of(Mute()) == "(its __str__ raises AttributeError)"

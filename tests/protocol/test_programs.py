"""Programs that slip, refuse, die or hang. They are written in Python to need no toolchain."""

import shlex
import sys

import pytest

from mcoracle.protocol import check_command

PROGRAM = """
import json, math, os, random, signal, sys, time
def run(weights=None, n=None, dtype=None, **others):
    {body}
    return random.choices(range(len(weights)), weights, k=n)
print('{{"protocol": 1}}', flush=True)
for line in sys.stdin:
    request = json.loads(line)
    {seeding}
    print(json.dumps({{"results": [run(**request) for _ in range(request["count"])]}}), flush=True)
"""
ONE_INPUT = {"weights": [1, 3], "n": 2, "draws": 100}


@pytest.fixture
def program(tmp_path):
    def write(body="pass", seeding='random.seed(request["seed"])'):
        path = tmp_path / "a program.py"
        path.write_text(PROGRAM.format(body=body, seeding=seeding))
        return shlex.join([sys.executable, "-S", str(path)])

    return write


@pytest.fixture
def few_sizes(monkeypatch):
    monkeypatch.setattr("mcoracle.checks.large.SIZES", (400,))
    monkeypatch.setattr("mcoracle.checks.large.EVEN_SIZES", range(2, 5))


def test_stray_output_changes_nothing(program):
    clean = check_command("resampler", program(), **ONE_INPUT)
    noisy = program("print([0, 0]); print(1, file=sys.stderr); print('debug: ', end='')")
    assert clean.verdict == "pass"
    assert check_command("resampler", noisy, **ONE_INPUT) == clean


def test_ignoring_the_seed_is_a_hazard(program):
    report = check_command("resampler", program(seeding="pass"), **ONE_INPUT)
    assert report.verdict == report["reproducible"].verdict == "hazard"


def test_batches_of_one_sample_do_not_repeat_each_other(program):
    seeding = 'assert request["seed"] not in vars(run); vars(run)[request["seed"]] = 1'
    once = program(seeding=f'if request["count"] > 256: {seeding}')
    report = check_command("resampler", once, **ONE_INPUT | {"draws": 1000})
    assert report["contract"].verdict == "pass", report


def test_counting_from_one_is_named(program):
    body = "return random.choices(range(1, len(weights) + 1), weights, k=n)"
    report = check_command("resampler", program(body), **ONE_INPUT)
    assert report["contract"].verdict == "fail"
    assert "it seems to count from 1" in report["contract"].summary


def test_one_offspring_for_each_weight_is_a_narrower_domain(program):
    narrow = program("if n != len(weights): return {'unsupported': 'n'}")
    report = check_command("resampler", narrow, **ONE_INPUT)
    assert report.verdict == "pass"
    assert "one offspring per weight" in report.binding


def test_an_error_in_some_runs_fails_the_contract(program):
    flaky = program("if random.random() < 0.1: return {'error': 'oops\\x1b[2J'}")
    report = check_command("resampler", flaky, **ONE_INPUT)
    assert report["contract"].verdict == "fail"
    assert "it reports an error: oops\\x1b[2J" in str(report)


def test_a_death_fails_the_contract_with_its_input_and_last_words(program):
    command = program("if n == 3 and weights == [1]: sys.exit('out of luck')")
    (finding,) = check_command("resampler", command, seed=4)["contract"].findings
    assert finding.claim == "it exits the process with status 1"
    assert finding.input == "weights = 1   n = 3"
    assert finding.observed.endswith("out of luck")
    assert shlex.split(finding.replay)[3:] == [
        *("--command", command, "--seed", "4", "--weights", "1", "-n", "3")
    ]


def test_a_death_at_a_large_size_keeps_the_finished_checks(program, few_sizes):
    report = check_command("resampler", program("if n > 99: os.abort()"), draws=50)
    assert (report["unbiased"].verdict, report["large"].verdict) == ("pass", "fail")
    assert "SIGABRT" in report["large"].summary


def test_a_death_in_the_float32_check_is_a_hazard(program, few_sizes):
    # Only that check asks for two runs on two equal weights after the large sizes.
    seeding = (
        'random.seed(request["seed"]); vars(run).setdefault(request["n"], 1)\n'
        '    if 400 in vars(run) and request["n"] == request["count"] == 2: os.abort()'
    )
    report = check_command("resampler", program(seeding=seeding), draws=50, dtype="float32")
    assert report.verdict == report["float32"].verdict == "hazard", report
    assert report["large"].verdict == report["reproducible"].verdict == "pass"


@pytest.mark.parametrize(
    "body", ["time.sleep(99)", "while True: print('y' * 99)", "os.kill(os.getpid(), 9)"]
)
def test_no_answer_is_inconclusive(program, body):
    report = check_command("resampler", program(body), timeout=1)
    assert {check.verdict for check in report.checks} == {"inconclusive"}


def test_a_rounded_log_is_not_reported_as_a_bias(program):
    def verdict(digits, estimate):
        command = program(f"return float('%.{digits}g' % math.log({estimate}e-300))")
        model = "{version=1, initial=[1], transitions=[], potentials=[[3e-300]]}"
        return check_command("filter", command, model=model, draws=100).verdict

    with pytest.raises(ValueError, match="print 17 digits"):
        verdict(4, 3)
    assert [verdict(17, 3), verdict(17, 2), verdict(17, 1)] == ["pass", "fail", "fail"]


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("", "empty"),
        ("'open", "no closing quotation"),
        ("no-such-program --x", "there is no program no-such-program"),
        (__file__, "not executable"),
        (f"{sys.executable} -S missing.py", "cannot start .* status 2.*missing.py"),
        ("echo '{\"protocol\":2}'", "must start with the line"),
    ],
)
def test_what_is_no_client_is_misuse(command, cause):
    with pytest.raises(ValueError, match=cause):
        check_command("resampler", command)


def test_no_shell_reads_the_command(tmp_path):
    with pytest.raises(ValueError, match="cannot start"):
        check_command("resampler", f"echo hello > {tmp_path}/made")
    assert not list(tmp_path.iterdir())

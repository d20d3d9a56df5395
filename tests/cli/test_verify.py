import json
import subprocess
import sys
from dataclasses import replace

import pytest

from mcoracle import impl
from mcoracle.verification import results, worked
from mcoracle.verification.samplers import samplers

SAMPLERS = {(sampler.family.name, sampler.name): sampler for sampler in samplers()}


def problems(key, function):
    return results.verify(replace(SAMPLERS[key], function=function), lambda step: None).problems


def test_verify_passes_with_both_kinds_of_evidence_on_every_sampler():
    command = [sys.executable, "-m", "mcoracle", "verify", "--json"]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    document = json.loads(result.stdout)
    assert [s["problems"] for s in document["samplers"] if s["problems"]] == []
    assert (result.returncode, document["verdict"]) == (0, "pass")
    assert all(sampler["paths"] and sampler["draws"] for sampler in document["samplers"])
    assert document["missing_support"]["findings"] == [
        "the estimate of Z is too low",
        "the final mass of state 1 is always zero",
    ]


def test_the_worked_examples_hold():
    examples = {example.name: example.holds for example in worked.worked_examples()}
    assert examples == dict.fromkeys(["resampling", "proposals", "support", "coupling"], True)


def test_a_wrong_spec_fails_its_worked_example_and_the_command(run, monkeypatch):
    monkeypatch.setitem(worked.coupling.METHODS, "douc", worked.coupling.maximal)
    monkeypatch.setattr("mcoracle.verification.suite.check_all", list)
    monkeypatch.setattr("mcoracle.verification.suite.samplers", list)
    code, out, _ = run("verify")
    assert (code, out.count("FAIL")) == (1, 1)
    assert "FAIL: not 5/9" in out and "fail: coupling" in out and "pass: support" in out


@pytest.mark.parametrize(
    ("key", "other"),
    [
        (("resampler", "stratified"), "systematic"),
        (("filter", "systematic"), "multinomial"),
        (("conditional-filter", "multinomial"), "systematic"),
    ],
)
def test_another_unbiased_algorithm_does_not_pass_for_the_one_in_the_spec(key, other):
    assert problems(key, SAMPLERS[key[0], other].function)


def test_a_fault_in_batches_alone_is_found():
    def resample(weights, n, rng, size=None):
        return impl.resampling.systematic(weights ** (1 if size is None else 2), n, rng, size)

    assert any(
        "offspring" in problem for problem in problems(("resampler", "systematic"), resample)
    )

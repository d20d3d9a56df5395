"""A check believes a trace only as far as the real code bears it out."""

import ctypes
import warnings

import numpy as np
import pytest
from zoo.draws import draw, select
from zoo.right_resamplers import multinomial

from mcoracle import check_coupling, check_resampler
from mcoracle.tracing import distributions, endless, listening

IN_A_SET = {np.random.default_rng()}
TWINS = np.random.default_rng(7), np.random.default_rng(7)


def hidden_on_some_inputs(weights, n, rng):
    return multinomial(weights, n, min(IN_A_SET) if len(weights) > 3 else rng)


def test_hidden_randomness_on_one_input_voids_every_trace():
    unbiased = check_resampler(hidden_on_some_inputs, draws=100)["unbiased"]
    assert (unbiased.verdict, unbiased.evidence) == ("pass", "statistical")
    assert "inputs traced" not in unbiased.summary


def test_a_probe_finds_randomness_that_a_lopsided_input_hides(monkeypatch):
    monkeypatch.setattr(listening, "_objection", lambda *call: None)
    uniform = ctypes.CDLL(None).drand48
    uniform.restype = ctypes.c_double

    def resample(weights, n):
        return select(weights, np.array([uniform() for _ in range(n)]))

    unbiased = check_resampler(resample, weights=[1, 10**9], n=1)["unbiased"]
    assert (unbiased.verdict, unbiased.evidence) == ("pass", "statistical")


def test_a_failure_that_real_runs_do_not_show_is_withdrawn(monkeypatch):
    def slightly_wrong(chances):
        return tuple(round(1000 * chance) + 400 * (i == 0) for i, chance in enumerate(chances))

    monkeypatch.setattr(distributions, "_grid_weights", slightly_wrong)
    report = check_resampler(
        lambda weights, n, rng: rng.choice(len(weights), n, p=weights), weights=[1, 1], n=1
    )
    assert (report["unbiased"].verdict, report["unbiased"].evidence) == ("pass", "statistical")


def test_generators_that_share_a_stream_still_do_when_sampled():
    def coupling(p, q):
        return draw(p, TWINS[0]), draw(q, TWINS[1])

    law = check_coupling(coupling, "independent", p=[1, 2], q=[2, 3])["law"]
    assert (law.verdict, law.evidence) == ("fail", "statistical")


def test_a_subject_may_catch_its_own_warning():
    def resample(weights, n, rng):
        try:
            with warnings.catch_warnings(action="error"):
                np.log(weights)
        except RuntimeWarning:
            return multinomial(weights, n, rng)
        return multinomial(weights + (weights == 0), n, rng)

    unbiased = check_resampler(resample, weights=[1, 0, 2])["unbiased"]
    assert (unbiased.verdict, unbiased.evidence) == ("pass", "exact")


@pytest.mark.filterwarnings("error")
def test_a_runner_that_turns_warnings_into_errors_fails_no_subject():
    def resample(weights, n, rng):
        return np.argmax(np.log(weights) - np.log(-np.log(rng.random((n, len(weights))))), axis=1)

    unbiased = check_resampler(resample, weights=[1, 0, 2])["unbiased"]
    assert (unbiased.verdict, unbiased.evidence) == ("pass", "exact")


def test_a_slow_rejection_loop_is_no_hazard_but_a_stuck_one_is(monkeypatch):
    monkeypatch.setattr(endless, "SECONDS", 0.2)

    def maximal(p, q, rng):
        x = draw(p, rng)
        if rng.random() * p[x] < q[x]:
            return x, x
        while rng.random() * q[y := draw(q, rng)] <= p[y]:
            pass
        return x, y

    def stuck(p, q, rng):
        step = rng.random() + 0 * rng.normal()
        while step == 0:
            step *= 2
        return draw(p, rng), draw(q, rng)

    pair = {"p": [10**8, 10**8 + 1], "q": [10**8 + 1, 10**8], "draws": 100}
    assert check_coupling(maximal, **pair)["extreme-draws"].verdict == "pass"
    assert check_coupling(stuck, **pair)["extreme-draws"].summary == "it does not return"


def test_a_subject_that_scripted_generators_do_not_suit_gets_no_hazard():
    def resample(weights, n, rng):
        rng.bit_generator.advance(1000)
        return multinomial(weights, n, rng)

    report = check_resampler(resample, weights=[1, 2], draws=100)
    assert (report.verdict, report["extreme-draws"].verdict) == ("pass", "skipped")


def test_what_a_subject_remembers_of_an_extreme_draw_is_undone():
    margin = [0.0]

    def resample(weights, n, rng):
        points = rng.random(n)
        if points[0] == 0:
            margin[0] = 0.5
        return select(weights, points * (1 - margin[0]))

    assert check_resampler(resample, weights=[1, 2], draws=300).verdict == "pass"
    assert margin == [0]

"""A user's own weights, pair or model, and the options of a check."""

import functools
import math
import random
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from zoo import faulty_resamplers as faulty
from zoo import right_resamplers as right
from zoo.right_conditional_filters import conditional_multinomial
from zoo.right_couplings import barker, douc, swap_test
from zoo.right_filters import guided_stratified

from mcoracle import check_conditional_filter, check_coupling, check_filter, check_resampler, impl
from mcoracle.spec import FeynmanKac

GROWING = FeynmanKac([1], [[[1, 1]], [[1, 0, 2], [0, 1, 1]]], [[2], [0.2, 0.8], [1, 2, 3]])
UNSUPPORTED = FeynmanKac([1, 1], [], [[1, 1]], [1, 0], [])


@pytest.mark.parametrize(
    "weights",
    [
        (0.25, 0.75),
        "c(1, 3)",
        [Fraction(1, 8), "3/8"],
        np.array([1, 9, 3], np.uint8)[::2],
        np.array([0.1, 0.3], np.float32),
        pd.Series([2.0, 6.0], index=[7, 5]),
    ],
)
def test_every_form_of_weights_gives_the_same_report(weights):
    clean = check_resampler(faulty.safety_margin, weights=[1, 3])
    assert check_resampler(faulty.safety_margin, weights=weights) == clean


@pytest.mark.parametrize(
    ("check", "options", "cause"),
    [
        (check_resampler, {"weights": [1, -1]}, "negative"),
        (check_resampler, {"weights": [1, np.nan]}, "NaN"),
        (check_resampler, {"weights": [0, 0]}, "all zero"),
        (check_resampler, {"weights": []}, "empty"),
        (check_resampler, {"weights": [1], "n": 0}, "positive integer"),
        (check_resampler, {"weights": [1], "n": 10**7}, "limit of 1,000,000 particles"),
        (check_resampler, {"weights": np.ones(10**6 + 1)}, "limit of 1,000,000 entries"),
        (check_resampler, {"n": 3}, "n was given without weights"),
        (check_resampler, {"dtype": "float16"}, "unknown dtype"),
        (check_resampler, {"seed": -1}, "seed must be"),
        (check_resampler, {"draws": 10**10}, "limit"),
        (check_resampler, {"method": "douc"}, "no option method"),
        (check_coupling, {"p": [1, 2], "q": [1]}, "same length"),
        (check_coupling, {"p": [1, 2]}, "without q"),
        (check_coupling, {"method": "gumbel", "candidates": 2}, "only to the method douc"),
        (check_filter, {"model": [1]}, "must be a spec.FeynmanKac"),
        (check_filter, {"model": UNSUPPORTED}, "never reaches state 1"),
        (check_conditional_filter, {"model": GROWING, "n": 1}, "at least 2"),
    ],
)
def test_bad_input_is_refused_with_its_cause(check, options, cause):
    with pytest.raises(ValueError, match=cause):
        check(right.systematic, **options)


def test_a_model_whose_spaces_differ_is_padded_to_one():
    assert check_filter(guided_stratified, model=GROWING, n=2)["unbiased"].evidence == "exact"
    assert check_conditional_filter(conditional_multinomial, model=GROWING, n=2).verdict == "pass"


def test_our_own_samplers_are_subjects_like_any_other():
    assert check_resampler(impl.resampling.ssp, "SSP", weights=[3, 1, 5, 2]).verdict == "pass"
    assert check_filter(impl.filtering.particle_filter, model=GROWING, n=2).verdict == "pass"
    report = check_conditional_filter(impl.filtering.conditional_filter, model=GROWING, n=2)
    assert report.verdict == "pass"


@pytest.mark.parametrize(("claim", "verdict"), [("systematic", "pass"), ("stratified", "fail")])
def test_a_claim_is_tested_on_an_input_with_too_many_outcomes_to_list(claim, verdict):
    report = check_resampler(right.systematic, claim, weights=range(1, 41), draws=300)
    assert (report["unbiased"].verdict, report["law"].verdict) == ("pass", verdict)


def test_a_claim_that_cannot_apply_is_inconclusive():
    report = check_resampler(right.systematic, "killing", weights=[1, 2], n=3)
    assert (report.verdict, report.exit_code()) == ("inconclusive", 3)
    with pytest.raises(AssertionError, match="no input could test"):
        report.assert_passed()


def test_the_laws_that_match_are_named():
    sorting = check_resampler(right.heaviest_first, weights=[7, 3, 8, 5], n=2)["law"]
    assert "it matches systematic after sorting by" in sorting.summary
    assert check_coupling(douc, p=[3, 2, 1], q=[1, 2, 3])["law"].summary.endswith("matches douc")


def test_the_allowance_follows_the_dtype_handed_in():
    def verdict(dtype):
        return check_resampler(faulty.narrowed_to_float32, weights=[3, 7], dtype=dtype).verdict

    assert (verdict(np.float64), verdict("Float32")) == ("fail", "pass")


def test_a_statistical_pass_states_its_resolution_and_why_it_was_not_traced():
    summary = check_resampler(right.normal_angles, weights=[1, 2], draws=500)["unbiased"].summary
    assert "is caught with probability 0.99" in summary
    assert "standard_normal" in summary


def test_an_interrupted_check_leaves_the_global_generators_as_they_were():
    calls = iter(range(200))

    def interrupted(weights, n):
        if next(calls, None) is None:
            raise KeyboardInterrupt
        return right.systematic(weights, n, np.random if random.random() < 0.5 else random)

    def state():
        return (
            random.getstate(),
            np.random.get_state()[1].tobytes(),
            np.random.random,
            random.random,
        )

    before = state()
    with pytest.raises(KeyboardInterrupt):
        check_resampler(interrupted)
    assert state() == before


def test_a_breach_on_ordinary_input_is_not_reported_again_as_a_hazard():
    report = check_resampler(faulty.cdf_in_place)
    assert report["contract"].verdict == "fail"
    assert report["unbiased"].verdict == "inconclusive"
    assert "hazard" not in {check.verdict for check in report.checks}


def test_a_replay_keeps_the_keywords_of_a_partial_or_else_names_no_function():
    def replay(function):
        return check_resampler(function, weights=[1, 3])["unbiased"].findings[0].replay

    assert "--set power=0.5 --weights" in replay(functools.partial(tempered, power=0.5))
    assert replay(functools.partial(tempered, power=Fraction(2))) == (
        "mcoracle.check_resampler(your_function, weights='1/4,3/4', n=2)"
    )


def tempered(weights, n, rng, power=1):
    return right.systematic(weights ** float(power), n, rng)


@pytest.mark.parametrize(
    ("rule", "chance"),
    [
        ("R = (s + s^2)/(1 + s + s^2)", lambda a, b: (a * b + a * a) / (b * b + a * b + a * a)),
        ("s/sqrt(1 + s^2)", lambda a, b: a / math.hypot(a, b)),
    ],
)
def test_a_coupling_may_claim_an_acceptance_rule(rule, chance):
    def own(p, q, rng):
        return swap_test(p, q, rng, chance)

    claim = {"rule": rule, "p": [3, 2, 1], "q": [1, 2, 3]}
    right, other = (check_coupling(function, **claim)["law"] for function in (own, barker))
    assert (right.verdict, right.evidence, other.verdict) == ("pass", "exact", "fail")
    assert rule in other.findings[0].replay


@pytest.mark.parametrize(
    ("claim", "cause"),
    [({"rule": "s/(2 + s)"}, "no coupling"), ({"rule": "s/(1 + s)", "method": "gumbel"}, "douc")],
)
def test_a_rule_that_cannot_be_claimed_is_a_misuse(claim, cause):
    with pytest.raises(ValueError, match=cause):
        check_coupling(barker, **claim)

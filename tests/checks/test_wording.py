"""A report says what was tested and no more, and leads to the cause of a failure."""

import numpy as np
import pytest
from zoo import right_resamplers as right
from zoo.right_couplings import douc
from zoo.right_filters import guided_stratified

from mcoracle import check_coupling, check_filter, check_resampler
from mcoracle.report import Check
from mcoracle.spec import FeynmanKac

SHORT = FeynmanKac([1, 2], [[[3, 1], [1, 2]]], [[3, 1], [2, 5]])
LONG = FeynmanKac([1, 1], [[[9, 1], [1, 9]]] * 19, [[9, 1], [1, 9]] * 10)


def counts(weights, n, rng):
    return rng.multinomial(n, weights)


def gated(weights, n, rng):
    return np.arange(n) if n * (weights**2).sum() < 2 else right.systematic(weights, n, rng)


def seeded_anew(weights, n, rng):
    return right.multinomial(weights, n, np.random.default_rng(0))


def swapped(p, q, rng):
    return douc(p, q, rng)[::-1]


def not_in_logs(model, n, rng):
    return np.exp(guided_stratified(model, n, rng)[0])


@pytest.mark.parametrize(
    ("check", "subject", "options", "hint"),
    [
        (check_resampler, counts, {"weights": [1, 3]}, "offspring counts"),
        (check_resampler, gated, {"weights": [1, 3]}, "threshold of the ESS"),
        (check_resampler, seeded_anew, {"weights": [1, 3]}, "seeded anew"),
        (check_coupling, swapped, {"p": [1, 3], "q": [2, 1]}, "(y, x)"),
        (check_filter, not_in_logs, {"model": SHORT, "n": 2}, "logarithm"),
    ],
)
def test_a_common_slip_fails_with_a_hint(check, subject, options, hint):
    report = check(subject, **options)
    failure = next(check for check in report.checks if check.verdict == "fail")
    assert hint in failure.findings[0].hint
    assert hint in str(failure).splitlines()[-1]


def test_a_fault_that_no_other_form_explains_gets_no_hint():
    report = check_resampler(lambda weights, n, rng: rng.choice(len(weights), n), weights=[1, 3])
    assert report.verdict == "fail"
    assert "hint" not in str(report)


@pytest.mark.parametrize("draws", ["traced", "sampled"])
def test_an_exception_is_placed_in_the_subjects_own_code(draws):
    def broken(weights, n, rng):
        if draws == "sampled":
            rng = np.random.default_rng(rng.integers(2**63))
        return rng.choice(len(weights), n, p=2 * weights)

    place = f"(at test_wording.py:{broken.__code__.co_firstlineno + 3})"
    assert check_resampler(broken, weights=[1, 3], draws=8)["contract"].summary.endswith(place)


def test_final_weights_in_logs_are_named():
    def in_logs(model, n, rng):
        estimate, states, weights = guided_stratified(model, n, rng)
        return estimate, states, np.log(weights)

    assert "logarithm" in check_filter(in_logs, model=SHORT, n=2)["contract"].summary


def test_under_other_names_an_estimate_of_z_is_a_doubt_and_not_a_fault():
    with pytest.raises(ValueError, match=r"unbiased as np\.log\("):
        check_filter(lambda fk, size, rng: not_in_logs(fk, size, rng), model=SHORT, n=2)


def test_only_a_whole_law_that_was_traced_is_said_to_be_had():
    def summary(subject, scheme, weights):
        return check_resampler(subject, scheme, weights=weights, draws=50)["law"].summary

    assert summary(right.systematic, "systematic", [1, 3]) == "it has the law of systematic"
    assert summary(right.normal_angles, "multinomial", [1, 3]) == "it fits the law of multinomial"
    assert summary(right.systematic, "systematic", range(1, 41)) == (
        "it fits the law of systematic (only four sums of covariances compared)"
    )


@pytest.mark.parametrize("method", ["douc", None])
def test_a_wide_coupling_is_said_to_be_compared_by_its_meeting_probability(method):
    report = check_coupling(douc, method, p=range(1, 21), q=range(20, 0, -1))
    assert "douc (only the meeting probability compared)" in report["law"].summary


def test_support_says_which_misses_it_rules_out():
    def summary(check, subject, **options):
        return check(subject, draws=50, **options)["support"].summary

    assert summary(check_resampler, right.systematic, weights=[1, 3]).endswith("possible missed")
    assert summary(check_resampler, right.normal_angles, weights=[1, 3]).endswith("likely missed")
    assert summary(check_filter, guided_stratified, model=LONG, n=9).endswith(
        "; on 1 input a missed outcome would not show"
    )


def test_a_long_summary_is_laid_out_by_clauses_within_100_columns():
    rows = Check("unbiased", "pass", "exact", "first; " + "word " * 30 + "end").rows()
    assert rows[0].endswith("exact       first")
    assert max(map(len, rows)) <= 100
    assert " ".join(rows[1:]).split() == ["word"] * 30 + ["end"]

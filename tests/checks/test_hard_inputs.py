"""On a user's long, wide or extreme input, thin evidence gives neither a pass nor a failure."""

from fractions import Fraction

import numpy as np
import pytest
from zoo import right_resamplers as right
from zoo.draws import draw, select
from zoo.right_couplings import douc
from zoo.right_filters import guided_stratified

from mcoracle import check_conditional_filter, check_coupling, check_filter, check_resampler
from mcoracle.families.filter_case import FilterCase
from mcoracle.spec import FeynmanKac

STICKY = [[9, 1], [1, 9]]
ROUGH = FeynmanKac([1, 1], [STICKY] * 11, [[9, 1], [1, 9]] * 6)
SMOOTH = FeynmanKac([1, 1], [STICKY] * 11, [[2, 1], [2, 1]] * 6)


def scaled(factor):
    def subject(model, n, rng):
        return guided_stratified(model, n, rng)[0] + np.log(factor)

    return subject


def built_in(model, factor=1):
    arrays = FilterCase(model, 1).arrays
    return lambda model, n, rng: scaled(factor)(arrays, n, rng)


@pytest.mark.parametrize(("factor", "verdict"), [(2, "fail"), (1, "pass"), (0.8, "fail")])
def test_on_a_long_model_an_estimate_that_is_too_high_or_too_low_fails(factor, verdict):
    assert check_filter(scaled(factor), model=SMOOTH, n=50, draws=100).verdict == verdict


def test_a_filter_with_its_model_built_in_passes_once_a_low_mean_is_ruled_out():
    check = check_filter(built_in(SMOOTH), model=SMOOTH, n=50, draws=100)["unbiased"]
    assert check.verdict == "pass"
    assert "with confidence 0.99 one too low by 0.0" in check.summary


@pytest.mark.parametrize(
    ("model", "factor", "summary"),
    [(SMOOTH, 0.5, "its estimate averages"), (ROUGH, 1, "could hide")],
)
def test_otherwise_it_is_inconclusive(model, factor, summary):
    check = check_filter(built_in(model, factor), model=model, n=3, draws=100)["unbiased"]
    assert check.verdict == "inconclusive"
    assert summary in check.summary


def test_a_built_in_model_with_a_huge_normalizer_is_not_shortened():
    huge = FeynmanKac([1, 1], [STICKY] * 2, [[10**100, 1]] * 3)
    case = FilterCase(huge, 2)
    assert not case.shortened(lambda start: np.full((1, 1), np.exp(300.0)))


def test_a_filter_that_needs_a_transition_is_not_failed_for_a_model_without_one():
    def homogeneous(model, n, rng):
        assert model.transitions
        return guided_stratified(model, n, rng)

    check = check_filter(homogeneous, model=ROUGH, n=3, draws=100)["unbiased"]
    assert check.verdict == "pass"
    assert check.summary.startswith("3 inputs traced")
    assert "the start of your model" in check.summary


def test_a_fault_on_the_start_of_a_model_alone_is_inconclusive():
    def for_twelve_times(model, n, rng):
        return scaled(len(model.potentials) / 12)(model, n, rng)

    check = check_filter(for_twelve_times, model=ROUGH, n=3, draws=100)["unbiased"]
    assert check.verdict == "inconclusive"
    assert "only on the start of your model" in str(check)


@pytest.mark.parametrize(("mean", "verdict"), [(1, "pass"), (0.6, "inconclusive")])
def test_a_filter_that_passes_the_assumed_bound_is_not_failed_nor_passed_if_low(mean, verdict):
    def noisy(model, n, rng):
        return guided_stratified(model, n, rng)[0] + rng.normal(np.log(mean) - 0.5)

    model = FeynmanKac([1, 1], [], [[1, 1]])
    assert check_filter(noisy, model=model, n=2, draws=200)["unbiased"].verdict == verdict


def test_a_rare_huge_estimate_counts_in_full():
    def undying(model, n, rng):
        estimate = guided_stratified(model, n, rng)[0]
        return (0.0 if estimate == -np.inf else estimate) + 0 * rng.normal()

    model = FeynmanKac([1, 1], [[[1, 1], [1, 1]]], [[1, 1], [1e-6, 0]])
    assert check_filter(undying, model=model, n=6, draws=200)["unbiased"].verdict == "fail"


def test_a_kernel_that_never_moves_fails_on_a_long_model():
    model = FeynmanKac([1, 1], [STICKY] * 6, [[2, 1]] * 7)
    report = check_conditional_filter(lambda model, n, path, rng: path, model=model, n=30)
    assert report["support"].verdict == "fail"


@pytest.mark.parametrize("potential", [[Fraction(1, 10**50)] * 2, [1, 10**50]])
def test_potentials_that_the_dtype_cannot_hold_are_refused(potential):
    with pytest.raises(ValueError, match="do not fit in float32"):
        check_filter(scaled(1), model=FeynmanKac([1, 1], [], [potential]), dtype="float32")


def test_a_potential_too_small_to_matter_is_not():
    model = FeynmanKac([1, 1], [], [[1, Fraction(1, 10**50)]])
    assert check_filter(scaled(1), model=model, dtype="float32").verdict == "pass"


def test_where_float32_would_excuse_any_bias_or_any_law_the_check_is_inconclusive():
    laws = dict.fromkeys("pq", np.ones(40_000))
    report = check_coupling(douc, dtype="float32", draws=8, **laws)
    assert report["unbiased"].verdict == "inconclusive"
    report = check_resampler(
        right.multinomial, "systematic", weights=range(1, 1001), dtype="float32", draws=8
    )
    assert report["law"].verdict == "inconclusive"


@pytest.mark.parametrize("n", [3, 10])
@pytest.mark.parametrize(("claim", "verdict"), [("systematic", "pass"), ("stratified", "fail")])
def test_a_scheme_after_sorting_is_judged_on_weights_with_ties(n, claim, verdict):
    weights = [3, 1, 3, 7, 2, 3, 9, 3, 5, 3]
    report = check_resampler(right.heaviest_first, claim, weights=weights, n=n, draws=300)
    assert report["law"].verdict == verdict


def test_a_grid_that_is_a_running_sum_is_within_the_allowance():
    def stepping(weights, n, rng):
        return select(weights, np.cumsum(np.full(n, 1 / n)) - 1 / n + rng.random() / n)

    assert check_resampler(stepping, weights=[9, 1], n=2000)["unbiased"].verdict == "pass"


def test_a_bias_that_cancels_in_every_range_of_states_is_caught():
    def always_meeting(p, q, rng):
        return [draw(p, np.random.default_rng(rng.integers(2**63)))] * 2

    p, q = (np.exp(-(((np.arange(100) - 49.5) / width) ** 2)) + 1e-9 for width in (4, 8))
    assert check_coupling(always_meeting, p=p, q=q, draws=300)["unbiased"].verdict == "fail"

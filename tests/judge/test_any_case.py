"""Both trials on a bare case, where every chance, ceiling and allowance can be set by hand."""

import math
from dataclasses import FrozenInstanceError, replace
from fractions import Fraction as F
from types import SimpleNamespace

import numpy as np
import pytest

from mcoracle.families.case import Call
from mcoracle.families.outputs import BrokenContract
from mcoracle.judge import betting, sampled
from mcoracle.judge.claims import Claims, Mean, Wording, law_claims
from mcoracle.judge.exact import ExactTrial
from mcoracle.judge.outcomes import classify
from mcoracle.judge.sampled import Effort, SampledTrial
from mcoracle.judge.trial import refutation
from mcoracle.tracing import Law

MALFORMED, IMPOSSIBLE = -1, 99
QUESTIONS = 5  # means, misses, the law, and two kinds of breach share a case's error level
ONE_LOOK = Effort(256, 256)


def case(chances=(F(1),), allowance=1e-15, width=1):
    return SimpleNamespace(
        calls=[Call({"which": i}, None, chance) for i, chance in enumerate(chances)],
        text="the input",
        width=width,
        allowance=allowance,
        malformed=lambda outputs: ("malformed", outputs[:, 0] == MALFORMED),
        impossible=lambda outputs: ("impossible", outputs[:, 0] == IMPOSSIBLE),
        summarise=lambda outputs, call: outputs,
    )


def claims(*required, values=lambda rows: rows, ceiling=1, allowance=1e-15, **more):
    means = [Mean(f"x{i}", f"E[x{i}]", F(mean)) for i, mean in enumerate(required)]
    return Claims(means, values, ceiling, allowance, **more)


def law(chances, unexplored=F(0), ideal=False):
    return Law({row: F(chance) for row, chance in chances.items()}, {}, {}, unexplored, 2, ideal)


def exact(chances, unexplored=F(0)):
    return ExactTrial(case(), [law(chances, unexplored)])


def cycling(counts, effort=ONE_LOOK, level=1e-9, **options):
    """Sample a subject whose every batch repeats the same rows, each so many times."""
    rows = np.repeat(list(counts), list(counts.values()), axis=0)
    return sampling(lambda _, k, __: np.resize(rows, (k, rows.shape[1])), effort, level, **options)


def sampling(sample, effort=ONE_LOOK, level=1e-9, **options):
    return SampledTrial(case(**options), sample, effort, level, np.random.default_rng(0))


def test_the_laws_of_several_calls_are_mixed_by_their_chances():
    laws = [law({(1,): "1/2"}, F(1, 2)), law({(2,): "3/4"}, F(1, 4), ideal=True)]
    trial = ExactTrial(case([F(1, 3), F(2, 3)]), laws)
    assert (trial.paths, trial.ideal, trial.unexplored) == (4, True, F(1, 3))
    assert trial.wrong_mean(claims(0, ceiling=2)).observed == "E[x0] = 7/6 (1.16667)"


def test_outcomes_with_one_value_of_a_statistic_add_up():
    trial = exact({(1, 0): "1/4", (1, 1): "3/4"})
    assert trial.wrong_mean(claims(1, "3/4")) is None


@pytest.mark.parametrize(("ceiling", "most"), [(4, F(5, 2)), (1, F(2))])
def test_unread_paths_could_reach_the_ceiling_or_the_largest_value_seen(ceiling, most):
    trial = exact({(2,): "3/4"}, F(1, 4))
    assert trial.wrong_mean(claims(most, ceiling=ceiling)) is None
    assert trial.wrong_mean(claims(most + F(1, 100), ceiling=ceiling)).claim == "x0 is too rare"


def test_an_exact_resolution_is_in_the_unit_of_the_claims():
    trial = exact({(2,): "3/4"}, F(1, 4))
    assert trial.resolution(claims(1, ceiling=8, allowance=0.5)) == 2.5
    assert trial.resolution(claims(1, ceiling=8, allowance=0.5, unit=10)) == 0.25


def test_a_tiny_bias_is_shown_beside_the_mean():
    finding = exact({(1,): "1/2", (0,): "1/2"}).wrong_mean(claims(F(1, 2) - F(1, 10**6)))
    assert finding.observed == "E[x0] = 1/2 (0.5), off by 1e-06"


@pytest.mark.parametrize(("paths", "words"), [(1, "its only path"), (2, "all 2 paths")])
def test_exact_evidence_counts_the_paths(paths, words):
    trial = ExactTrial(case(), [replace(law({(1,): 1}), paths=paths)])
    assert trial.wrong_mean(claims(0)).evidence == f"exact: {words} traced"


def test_a_mean_of_just_the_allowance_may_be_missed():
    assert exact({(0,): 1}).missed(claims("1/8", allowance=0.125)) is None


@pytest.mark.parametrize("trial", [exact({(MALFORMED,): 1}), cycling({(MALFORMED,): 1})])
def test_without_a_readable_result_there_is_only_a_breach(trial):
    half = claims("1/2", values=lambda rows: rows[:, :1])
    assert (trial.wrong_mean(half), trial.missed(half)) == (None, None)
    assert trial.resolution(half) >= 1
    assert trial.breach("contract").fault


@pytest.mark.parametrize(
    "trial", [exact({(0, 1): "1/2", (1, 1): "1/2"}), cycling({(0, 1): 1, (1, 1): 1})]
)
def test_one_nan_excuses_its_statistic_and_no_other(trial):
    partly = claims(1, "1/2", values=lambda rows: np.where(rows == 0, np.nan, rows))
    assert trial.wrong_mean(partly).claim == "x1 is too likely"


def test_the_claims_of_a_law_count_each_row_and_exclude_all_others():
    fair = law_claims({(0,): F(1, 2), (1,): F(1, 2)}, "x", 1e-15)
    assert exact({(0,): "1/2", (1,): "1/2"}).wrong_mean(fair) is None
    stray = exact({(0,): "1/4", (1,): "1/4", (2,): "1/2"}).wrong_mean(fair)
    assert stray.claim == "an outcome that the law excludes is too likely"
    assert exact({(0,): "1/2"}, F(1, 2)).resolution(fair) == pytest.approx(0.5)
    with pytest.raises(FrozenInstanceError):
        fair.allowance = 1


def test_alternatives_are_refuted_only_if_all_are_wrong_and_then_by_the_first():
    trial, right, high, low = exact({(1,): 1}), claims(1), claims(0), claims(2)
    assert refutation(trial, [high, right, low]) is None
    assert refutation(trial, [high, low]).claim == "x0 is too likely"


def test_each_exception_among_the_results_is_a_breach_at_its_position():
    results = [KeyError(), np.array([1]), BrokenContract("it changes p"), OSError("x" * 999)]
    read = classify(case(), None, results)
    assert read.kept == [1]
    texts = {position: breach.text for position, breach in read.breaches}
    assert len(texts.pop(3)) < 250
    assert texts == {0: "it raises KeyError", 2: "it changes p"}


def turns_at(level, found):
    return (bool(found(0.99 * level)), bool(found(1.01 * level))) == (False, True)


@pytest.mark.parametrize(("ones", "sign"), [(200, 1), (56, -1)])
def test_a_bet_wins_just_when_its_wealth_passes_its_share_of_the_level(ones, sign):
    three = claims("1/2", 0, 0, allowance=0.05)
    wealth = math.exp(-betting.log_binomial_tail(128 + sign * (ones - 128), 256, 0.55))
    rows = {(1, 0, 0): ones, (0, 0, 0): 256 - ones}
    assert turns_at(
        QUESTIONS * 2 * 3 / wealth, lambda level: cycling(rows, level=level).wrong_mean(three)
    )


def test_a_miss_counts_just_when_its_chance_is_under_its_share_of_the_level():
    two = claims("1/100", "1/4", ceiling=2, allowance=0.05)
    chance = math.exp(-256 * (0.25 - 0.05) / 2)
    assert turns_at(
        QUESTIONS * 2 * chance, lambda level: cycling({(0, 0): 1}, level=level).missed(two)
    )


def test_a_breach_is_a_fault_just_when_its_chance_is_under_its_share_of_the_level():
    rows = {(IMPOSSIBLE,): 30, (MALFORMED,): 100, (0,): 126}

    def breach(level):
        return cycling(rows, level=level, allowance=0.01).breach("support")

    chance = math.exp(betting.log_binomial_tail(30, 256, 0.01))
    assert turns_at(QUESTIONS * chance, lambda level: breach(level).fault)
    assert breach(chance).finding.observed == "this happened in 30 of 256 calls"


def test_nothing_is_missed_once_any_value_passes_the_ceiling():
    trial = cycling({(0, 3): 1, (0, 0): 1})
    assert trial.missed(claims(1, 1, ceiling=3))
    assert trial.missed(claims(1, 1, ceiling=2)) is None
    assert trial.resolution(claims(1, 1, ceiling=2)) == math.inf


@pytest.mark.parametrize(("hits", "draws"), [(0, 256), (2, 256), (3, 1024)])
def test_only_breaches_commoner_than_the_allowance_earn_more_draws(hits, draws):
    trial = cycling({(IMPOSSIBLE,): hits, (0,): 256 - hits}, Effort(256, 1024), allowance=2 / 256)
    trial.breach("support")
    assert trial.draws == draws


def test_a_settled_question_earns_no_more_draws():
    trial = cycling({(0,): 1, (1,): 1}, Effort(256, 4096))
    assert trial.missed(claims("1/2")) is None
    assert trial.wrong_mean(claims()) is None
    assert trial.draws == 256


@pytest.mark.parametrize(("most", "earns"), [(400, False), (8192, True)])
def test_a_suspicious_mean_earns_more_draws_only_if_they_could_settle_it(most, earns):
    trial = cycling({(1,): 160, (0,): 96}, Effort(256, most))
    assert bool(trial.wrong_mean(claims("1/2"))) == (trial.draws > 256) == earns


@pytest.mark.parametrize("share", [0.2, 0.8])
def test_a_sampled_resolution_is_that_of_the_harder_bet_at_its_share_of_the_level(share):
    wide = claims(4 * share, 4 * share, ceiling=4, allowance=0.04, unit=8)
    level = 1e-9 / (QUESTIONS * 2 * 2)
    harder = max(betting.resolution(limit, 5000, level) for limit in (0.21, 0.81))
    trial = cycling({(1, 1): 1}, Effort(5000, 5000))
    assert trial.resolution(wide) == pytest.approx((harder + 0.01) * 4 / 8)


def test_a_mean_that_the_allowance_takes_to_the_ceiling_is_never_found_too_high():
    trial = cycling({(1,): 1}, Effort(10**6, 10**6))
    for allowance in (0.5, 0.75):
        assert trial.resolution(claims("1/2", allowance=allowance)) == 0.5


@pytest.mark.parametrize("required", ["1/4", "3/4"])
@pytest.mark.parametrize("allowance", [1e-15, 0.25, 0.5])
@pytest.mark.filterwarnings("error")
def test_a_resolution_is_never_more_than_the_room_that_a_mean_has(required, allowance):
    trial = cycling({(1,): 1}, Effort(4, 4))
    assert trial.resolution(claims(required, allowance=allowance)) == 0.75
    assert trial.resolution(replace(claims(required), values=lambda rows: rows * np.nan)) == np.inf


@pytest.mark.parametrize(("width", "batches"), [(2**14, [128, 72]), (2**30, [1] * 200)])
def test_wide_outputs_are_drawn_in_batches_with_distinct_seeds_that_fit_32_bits(width, batches):
    asked = []

    def sample(call, count, seed):
        asked.append((count, seed))
        return np.zeros((count, 1))

    sampling(sample, Effort(200, 200), width=width)
    counts, seeds = zip(*asked, strict=True)
    assert list(counts) == batches
    assert len(set(seeds)) == len(seeds) and max(seeds) < 2**31


def test_the_time_of_a_draw_is_that_of_the_quickest_batch(monkeypatch):
    monkeypatch.setattr(sampled, "perf_counter", iter([1, 9, 10, 12]).__next__)
    trial = cycling({(1,): 1}, Effort(8, 8, 100))
    trial.breach("support")
    assert trial.seconds_per_draw == 0.5


def test_messages_that_all_differ_are_counted_with_the_first_of_their_kind():
    def commonest(results):
        trial = sampling(lambda *_: results, Effort(len(results), len(results)))
        finding = trial.breach("contract").finding
        return finding.claim.split()[-1], int(finding.observed.split()[3])

    errors = [OSError(i) for i in range(100)]
    assert commonest(errors) == ("0", 100 - 15)
    assert commonest(errors[:2] + errors[1:2]) == ("1", 2)
    assert commonest(errors[:16] + errors[5:6]) == ("5", 2)


def test_a_flood_of_messages_does_not_hide_a_breach_of_the_other_kind():
    results = [*(OSError(i) for i in range(100)), np.array([IMPOSSIBLE])]
    trial = sampling(lambda *_: results, Effort(101, 101))
    assert trial.breach("support").finding.claim == "impossible"


def test_the_ceiling_is_passed_by_any_statistic_of_any_sampled_run():
    two = claims(1, 1, ceiling=2)
    assert cycling({(0, 0): 255, (0, 3): 1}).passes_ceiling(two)
    assert not cycling({(0, 0): 255, (2, 2): 1}).passes_ceiling(two)


@pytest.mark.parametrize(
    ("row", "chance", "passes"), [((0, 3), 2, True), ((0, 3), 1, False), ((2, 2), 2, False)]
)
def test_a_traced_law_passes_the_ceiling_only_with_more_mass_than_the_allowance(
    row, chance, passes
):
    traced = law({(0, 0): 1 - F(chance, 8), row: F(chance, 8)})
    trial = ExactTrial(case(allowance=1 / 8), [traced])
    assert trial.passes_ceiling(claims(1, 1, ceiling=2)) is passes


def test_a_law_with_no_outcome_passes_no_ceiling():
    assert exact({(MALFORMED,): 1}).passes_ceiling(claims(1)) is False


def first(rows):
    return rows[:, 0]


def test_an_average_comes_with_its_standard_error():
    assert cycling({(0,): 3, (4,): 1}).average(first) == pytest.approx((1, math.sqrt(3 / 256)))
    assert exact({(0,): "3/8", (4,): "1/8"}, F(1, 2)).average(first) == (1, 0)


def test_with_no_outcome_there_is_no_average_and_no_shortfall():
    for trial in (cycling({(MALFORMED,): 1}), exact({(MALFORMED,): 1})):
        assert np.isnan(trial.average(first)).all()
        assert trial.shortfall(claims(1)) == math.inf


def test_an_exact_shortfall_is_that_of_the_lowest_mean():
    trial = exact({(1, 3): "1/2"}, F(1, 2))
    assert trial.shortfall(claims(1, 3, ceiling=9, unit=4)) == 1.5 / 4


@pytest.mark.parametrize("gap", [0.01, 0.02, 0.05, 0.1, 0.2, 0.5, math.inf])
def test_a_sampled_shortfall_is_the_least_step_that_every_mean_is_seen_to_beat(gap):
    value = 4 - 4 * min(gap, 0.6) * 0.9
    trial = cycling({(value, 9): 1}, Effort(20_000, 20_000))
    trial.wrong_mean(claims(value, 9, ceiling=9))
    assert trial.shortfall(claims(4, 9, ceiling=9, unit=4)) == gap


@pytest.mark.parametrize(("log_wealth", "gap"), [(math.log(101), 0.01), (math.log(99), math.inf)])
def test_a_shortfall_is_ruled_out_at_a_wealth_of_100(monkeypatch, log_wealth, gap):
    monkeypatch.setattr(betting, "averaged", lambda by_stake: np.full(len(by_stake), log_wealth))
    assert cycling({(1,): 1}).shortfall(claims(1)) == gap


def test_a_broken_run_counts_as_zero_in_a_shortfall():
    assert cycling({(1,): 7, (MALFORMED,): 1}).shortfall(claims(1)) == 0.5


def test_a_mean_cannot_fall_short_by_more_than_itself():
    assert cycling({(0,): 1}).shortfall(claims("1/2")) == 0.5
    assert cycling({(0, 0): 1}).shortfall(claims("1/2", 1)) == math.inf


def test_only_a_finding_that_rests_on_the_proviso_is_assumed():
    assuming = claims("1/2", wording=Wording(proviso=", assuming"))
    assert cycling({(0,): 1}).wrong_mean(assuming).assumed
    assert not cycling({(1,): 1}).wrong_mean(assuming).assumed

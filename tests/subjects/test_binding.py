import functools
import random
from dataclasses import dataclass

import numpy as np
import pytest
from zoo.draws import select, strata
from zoo.faulty_resamplers import remainders_ignored
from zoo.right_couplings import douc
from zoo.right_filters import bootstrap
from zoo.right_resamplers import multinomial, systematic

from mcoracle import check_coupling, check_filter, check_resampler, law_of

INPUT = {"weights": [5, 2, 4]}


def optional_count(W, M=None):
    return systematic(W, M or len(W), np.random)


def generator_first(rng, probabilities, *, num_samples):
    return systematic(probabilities, num_samples, rng)


def legacy_generator(weights, n, random_state):
    return select(weights, strata(n, random_state.random_sample()))


def legacy_under_the_canonical_name(weights, n, rng):
    return select(weights, strata(n, rng.rand()))


def standard_generator(weights, n, rnd):
    return select(weights, strata(n, rnd.randrange(1) + rnd.random()))


def seed_or_generator(weights, size, seed=None):
    return systematic(weights, size, np.random.default_rng(seed))


def in_logs(log_probs, n, rng):
    return systematic(np.exp(log_probs), n, rng)


def camel_case(logWeights, numParticles, rng):
    return systematic(np.exp(logWeights), numParticles, rng)


def supplied_uniform(weights, u):
    return select(weights, strata(len(weights), u))


def by_method(weights, rnd, method, count=None):
    scheme = {"systematic": systematic, "multinomial": multinomial}[method]
    return scheme(weights, count or len(weights), rnd), 1 / len(weights)


def by_default_method(weights, n, rng, method="multinomial"):
    return by_method(weights, rng, method, n)[0]


def with_particles(particles, weights, rng):
    return particles[systematic(weights, len(weights), rng)], np.ones(len(weights))


def with_rows(particles, weights, rstate=None):
    copies = np.empty(particles.shape)
    copies[:] = particles[systematic(weights, len(weights), rstate), :]
    return copies


def with_prefixed_samples(nested_samples, n=None, log_w=None, rng=None):
    return nested_samples[systematic(np.exp(log_w), n, rng)]


def weights_first(w, n, rng):
    return np.full(n, 1 / n), systematic(w, n, rng)


def log_weights_first(w, n, rng):
    return np.zeros(n), systematic(w, n, rng)


def in_a_mapping(w, n, rng):
    return {"ess": 1 / (w @ w), "ancestors": systematic(w, n, rng)}


@dataclass
class Resampled:
    weights: list
    ancestors: list


def in_a_record(w, n, rng):
    return Resampled([1 / n] * n, list(systematic(w, n, rng)))


def as_a_column(w, n, rng):
    return systematic(w, n, rng)[:, None]


def only_when_degenerate(w, rng):
    if 1 / (w @ w) > len(w) / 2:
        return np.arange(len(w)), w
    return systematic(w, len(w), rng), np.full(len(w), 1 / len(w))


def in_place(particles, weights):
    particles[:] = particles[systematic(weights, len(weights), np.random)]
    weights.fill(1 / len(weights))


def keeps_the_weights(particles, weights):
    ancestors = systematic(weights, len(weights), np.random)
    particles[:], weights[:] = particles[ancestors], weights[ancestors]


def log_weights_before_float_copies(particles, w, rng):
    return np.zeros(len(w)), particles[systematic(w, len(w), rng)].astype(float)


def unnamed_particles(x, w, rng):
    return x[systematic(w, len(w), rng)]


def on_lists(weights, n, rng):
    return systematic(np.array(weights), n, rng) if weights else []


def with_a_function_to_draw(weights, n, rand):
    return select(weights, strata(n, rand()))


def with_its_own_function_to_draw(weights, n, uniform=np.random.uniform):
    return select(weights, strata(n, uniform(0, 1)))


def uniform_named_like_a_generator(weights, r):
    return select(weights, strata(len(weights), r))


def with_settings(weights, n, rng=None, k=10, return_weights=False):
    assert (k, return_weights) == (10, False)
    return systematic(weights, n, rng)


def by_position(a, b, c):
    return systematic(a, b, c)


@functools.wraps(systematic)
def decorated(*args, **kwargs):
    return systematic(*args, **kwargs)


@pytest.mark.parametrize(
    ("function", "shown"),
    [
        (optional_count, "optional_count(W=weights, M=n)"),
        (generator_first, "generator_first(rng, probabilities=weights, num_samples=n)"),
        (legacy_generator, "random_state=np.random.RandomState("),
        (legacy_under_the_canonical_name, "rng=np.random.RandomState("),
        (standard_generator, "rnd=random.Random("),
        (seed_or_generator, "size=n, seed=rng"),
        (in_logs, "log_probs=np.log(weights)"),
        (camel_case, "logWeights=np.log(weights), numParticles=n"),
        (supplied_uniform, "u=rng.random()), with one offspring per weight"),
        (by_method, "rnd=rng, method='systematic', count=n"),
        (by_default_method, "method='systematic'"),
        (functools.partial(by_method, method="systematic"), "by_method(weights, rnd=rng, count=n)"),
        (with_particles, "particles=np.arange(len(weights))"),
        (with_rows, "[:, None], weights=weights, rstate=rng"),
        (with_prefixed_samples, "nested_samples=np.arange(len(weights)), n=n, log_w=np.log("),
        (weights_first, "w=weights"),
        (log_weights_first, "w=weights"),
        (in_a_mapping, "w=weights"),
        (in_a_record, "w=weights"),
        (as_a_column, "w=weights"),
        (in_place, "particles=np.arange(len(weights))"),
        (unnamed_particles, "x=np.arange(len(weights))"),
        (on_lists, "weights=weights.tolist()"),
        (with_a_function_to_draw, "rand=rng.random)"),
        (with_its_own_function_to_draw, "draw(weights, n)"),
        (uniform_named_like_a_generator, "r=rng.random())"),
        (with_settings, "with_settings(weights, n, rng)"),
        (by_position, "by_position(a=weights, b=n, c=rng)"),
        (decorated, "systematic(weights, n, rng)"),
    ],
)
def test_a_right_resampler_passes_exactly_under_any_signature(function, shown):
    report = check_resampler(function, "systematic", **INPUT)
    assert shown in report.binding
    assert (report["unbiased"].verdict, report["unbiased"].evidence) == ("pass", "exact")
    assert report.verdict == "pass"


def test_an_integer_seed_is_sampled_and_not_taken_for_a_constant():
    def resample(weights, n, seed):
        return systematic(weights, n, random.Random(seed))

    report = check_resampler(resample, **INPUT, draws=200)
    assert (report.verdict, report["unbiased"].evidence) == ("pass", "statistical")


def test_a_vector_of_uniforms_is_supplied_when_one_will_not_do():
    report = check_resampler(lambda weights, u: select(weights, u), "multinomial", **INPUT)
    assert "u=rng.random(n)" in report.binding
    assert report.verdict == "pass"


@pytest.mark.parametrize(
    "function",
    [
        lambda log_weights, n, rng: remainders_ignored(np.exp(log_weights), n, rng),
        lambda W, M=None: remainders_ignored(W, M, np.random),
        lambda weights, u: select(weights, strata(len(weights), u / 2)),
        lambda weights: [0] * (len(weights) - 1),
        lambda w, n, rng: (np.full(n, 1 / n), remainders_ignored(w, n, rng)),
        lambda particles, w: particles[remainders_ignored(w, len(w), np.random)].astype(float),
        lambda w, n, rng: systematic(w, n, rng).astype(float),
        lambda w, n, rng: remainders_ignored(np.array(w), n, rng) if w else [],
        lambda w, n, rng: w.reverse() or systematic(np.array(w[::-1]), n, rng),
        lambda w, rng, tries=3: remainders_ignored(w, len(w), rng),
        lambda weights, n: 1 / 0,
        lambda weights, n, rng: None,
        lambda weights, n, rng: systematic(weights, n, rng).astype(float),
    ],
)
def test_a_faulty_resampler_fails_under_any_signature(function):
    assert check_resampler(function, **INPUT).verdict == "fail"


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda w, n, rng: systematic(np.exp(w), n, rng), r"unbiased as .*np\.log\(weights\)"),
        (lambda scores, n, rng: systematic(np.exp(scores), n, rng), r"scores=np\.log"),
        (lambda scores, n, rng: systematic(scores**2, n, rng), "role of scores is a guess"),
        (lambda w, n, rng: rng.multinomial(n, w), r"np\.repeat"),
        (
            lambda weights, u: select(
                weights, u + np.arange(3 * len(weights))[::3] / 3 / len(weights)
            ),
            "/ n",
        ),
        (lambda weights, threshold, rng: systematic(weights, 2, rng), "threshold is a guess"),
        (lambda weights, temperature: [], "cannot tell what to pass as temperature"),
        (lambda weights, N, M: [], "both N and M look like n"),
        (lambda weights, n: weights.multinomial(n), "never runs: it raises AttributeError"),
        (lambda: [], "no parameter of <lambda> looks like weights"),
        (by_method, "--set method=VALUE"),
        (lambda w, rng, how_many=10: systematic(w, how_many, rng), "unbiased as .*how_many=n"),
        (lambda neg_log_w, n, rng: systematic(np.exp(-neg_log_w), n, rng), "neg_log_w is a guess"),
        (lambda w, n, rng: iter(systematic(w, n, rng)), "never runs: it returns iterator"),
    ],
)
def test_a_doubtful_binding_gives_the_wrapper_to_write_and_never_a_failure(function, message):
    with pytest.raises(ValueError, match=f"(?s){message}.*def wrapper\\(weights, n, rng\\)"):
        check_resampler(function, **INPUT)


@pytest.mark.parametrize(
    "function", [keeps_the_weights, log_weights_before_float_copies, only_when_degenerate]
)
def test_a_resampler_that_returns_unequal_weights_is_refused_with_advice(function):
    with pytest.raises(ValueError, match="also returns unequal weights.*threshold of the ESS"):
        check_resampler(function, **INPUT)


def test_a_method_without_its_instance_is_refused():
    class Cloud:
        def resample(self, weights): ...

    with pytest.raises(ValueError, match="check that of an instance"):
        check_resampler(Cloud.resample)


def test_a_loop_that_never_ends_on_log_weights_still_gets_its_verdict(monkeypatch):
    def wheel(weights, rng):
        index, turn, picked = 0, 0.0, []
        for _ in weights:
            turn += rng.random() * 2 * max(weights)
            while turn > weights[index]:
                turn, index = turn - weights[index], (index + 1) % len(weights)
            picked.append(index)
        return picked

    monkeypatch.setattr("mcoracle.tracing.endless.SECONDS", 0.2)
    assert check_resampler(wheel, weights=[1, 3]).verdict == "fail"


def test_a_default_method_is_not_blamed_for_a_scheme_that_it_has_under_another_name():
    def resample(weights, n, rng, method="even"):
        return {"even": systematic, "basic": multinomial}[method](weights, n, rng)

    assert check_resampler(resample, "systematic", **INPUT).verdict == "pass"
    with pytest.raises(ValueError, match="refuses method='multinomial'.*--set method=VALUE"):
        check_resampler(resample, "multinomial", **INPUT)


@pytest.mark.parametrize("error", [ValueError, AssertionError, NotImplementedError, IndexError])
def test_refusing_every_other_n_is_a_narrower_domain_but_crashing_is_not(error):
    def resample(weights, n, rng):
        if n != len(weights):
            raise error
        return systematic(weights, n, rng)

    if error is IndexError:
        assert check_resampler(resample, weights=[1, 2], n=3).verdict == "fail"
    else:
        assert check_resampler(resample, **INPUT).verdict == "pass"
        with pytest.raises(ValueError, match="one offspring per weight"):
            check_resampler(resample, weights=[1, 2], n=3)


def test_couplings_and_filters_are_bound_by_name_too():
    def couple(rng, log_q, log_p):
        return douc(np.exp(log_p), np.exp(log_q), rng)

    pair = {"p": [3, 2, 1], "q": [1, 1, 3]}
    assert check_coupling(couple, "douc", **pair).verdict == "pass"
    with pytest.raises(ValueError, match=r"\[::-1\]"):
        check_coupling(lambda q, p, rng: douc(q, p, rng), **pair)
    model = "{version=1, initial=[1, 1], transitions=[], potentials=[[1, 2]]}"
    assert check_filter(lambda N, fk, gen: bootstrap(fk, N, gen), model=model).verdict == "pass"


def test_annotations_may_name_what_only_a_type_checker_imports():
    def resample(weights: NDArray, n: int, rng: Generator) -> NDArray:  # noqa: F821
        return systematic(weights, n, rng)

    def coin(rng: Generator) -> bool:  # noqa: F821
        return rng.random() < 0.25

    assert check_resampler(resample, **INPUT)["unbiased"].verdict == "pass"
    assert law_of(coin).probabilities[True] == 0.25


def test_an_exception_that_cannot_be_shown_is_still_a_broken_contract():
    class Mute(Exception):
        def __str__(self):
            raise RuntimeError

    def resample(weights, n, rng):
        raise Mute

    assert check_resampler(resample, **INPUT)["contract"].verdict == "fail"

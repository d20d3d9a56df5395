from fractions import Fraction
from itertools import repeat

import numpy as np
import pytest
from sympy import Symbol, symbols

from mcoracle.spec import FeynmanKac, LimitExceeded, coupling, resampling
from mcoracle.spec.counts import count_multisets
from mcoracle.spec.filtering import conditional_filter, particle_filter
from mcoracle.spec.limits import Budget


def noise(*shape):
    return np.random.default_rng(shape).random(shape)


def chain(steps, potential=(1, 0.3)):
    return FeynmanKac([1, 1], [[[3, 1], [1, 2]]] * steps, [potential] * (steps + 1))


def pair(size):
    return noise(size), noise(size)[::-1]


TOO_MUCH = {
    "1,000,000 entries in weights": lambda: resampling.ssp(repeat(1)),
    "the sum of weights": lambda: resampling.ssp([Fraction(1, k) for k in range(1, 30_000)]),
    "1,000 weights": lambda: resampling.ssp([1] * 1001).covariance,
    "steps for a covariance": lambda: resampling.ssp(noise(1000)).covariance,
    "3,000,000 steps for the law": lambda: resampling.multinomial([1] * 50).law,
    "the law of the counts": lambda: resampling.multinomial([1, 2], 10**5).law,
    "use the mean and the covariance": lambda: resampling.systematic([1] * 4000).law,
    "1,000 states": lambda: coupling.douc([1] * 1001, [1] * 1001).joint,
    "steps for a joint law": lambda: (
        coupling.independent(["1e-2000", *[1] * 999], [1] * 1000).joint
    ),
    "Barker": lambda: coupling.barker(*pair(500)).meeting_probability,
    "joint law of the Gumbel": lambda: coupling.gumbel(*pair(1000)).joint,
    "steps for the Gumbel": lambda: (
        coupling.gumbel(["1e-2000", *[1] * 1999], [1] * 2000).meeting_probability
    ),
    "4 states": lambda: coupling.gumbel(symbols("p:5", positive=True), [1] * 5).joint,
    "50 entries with symbols in weights": lambda: resampling.ssp([Symbol("a"), *[1] * 50]),
    "1,000 weights for a symbolic n": lambda: resampling.ssp([1] * 1001, Symbol("n")),
    "200,000 parts": lambda: coupling.independent(symbols("p:50"), symbols("q:50")).joint,
    "2,000 terms": lambda: FeynmanKac([1, 1], [], [[sum(symbols("a:40")) ** 3, 1]]).normalizer,
    "with candidates": lambda: coupling.douc([3, 2, 1], [1, 2, 3], 200).joint,
    "10,000 times": lambda: chain(10_000),
    "1,000,000 entries in all": lambda: FeynmanKac([1], [[]], [[1] * 1000, [1] * 1001]),
    "100,000 paths": lambda: chain(16).path_masses,
    "masses of the model": lambda: chain(1000, (1, "1e-2000")).normalizer,
    "20,000,000 steps for the variance": lambda: particle_filter(chain(2000), Symbol("N")).variance,
    "runs of the filter": lambda: particle_filter(chain(2), 10**9, "residual").variance,
    "use fewer particles": lambda: particle_filter(chain(2), 30, "ssp").variance,
    "steps for the runs": lambda: (
        particle_filter(FeynmanKac([1], [[[1]]], [[1], [1]]), 10**9, "systematic").law
    ),
    "100 steps": lambda: particle_filter(chain(2), 3, max_steps=100).law,
    "256 paths": lambda: conditional_filter(chain(8), 2).kernel,
    "conditional kernel": lambda: conditional_filter(chain(1), 10**9).kernel,
}


@pytest.mark.parametrize("limit", TOO_MUCH)
def test_past_a_limit_comes_a_refusal_that_names_it(limit):
    with pytest.raises(LimitExceeded, match=limit):
        TOO_MUCH[limit]()


def test_cheap_answers_outlast_the_limits_of_costly_ones():
    assert len(resampling.ssp(noise(2000)).variance) == 2000
    assert 0 < coupling.douc(*pair(2000)).meeting_probability < 1
    assert particle_filter(chain(500), 10**9).variance > 0
    assert particle_filter(chain(1), 40, "residual").variance > 0


@pytest.mark.parametrize(
    ("size", "steps"),
    [
        ({}, 1),
        ({"entries": 15, "bits": 999}, 1),
        ({"entries": 32}, 3),
        ({"bits": 3000}, 4),
        ({"bits": 8000}, 13),
    ],
)
def test_a_term_costs_more_the_longer_it_is(size, steps):
    assert Budget("a task").foresee(7, **size) == 7 * steps


def test_a_model_in_many_symbols_has_its_normalizer():
    row, g = symbols("m:3", positive=True), symbols("g:3", positive=True)
    model = FeynmanKac(symbols("i:3", positive=True), [[row, row[::-1], g]] * 2, [g] * 3)
    at = {symbol: k + 1 for k, symbol in enumerate(sorted(model.normalizer.free_symbols, key=str))}
    assert model.normalizer.xreplace(at) == sum(m.xreplace(at) for m in model.path_masses.values())


def test_a_budget_can_be_spent_to_its_last_step():
    budget = Budget("a task", "do less", limit=5)
    budget.spend(2)
    budget.foresee(3)
    budget.spend(3)
    with pytest.raises(LimitExceeded, match="^past the limit of 5 steps for a task: do less$"):
        budget.spend(1)


def test_multisets_are_counted_exactly_or_capped():
    assert [count_multisets(3, 4, 10), count_multisets(1, 10**9, 10)] == [15, 1]
    assert count_multisets(10**9, 10**9, 10) == count_multisets(11, 10, 10) == 1024


def test_paths_that_die_out_do_not_count_towards_the_limit():
    apart = [[1, 0, 0], [0, 1, 1], [0, 1, 1]]
    model = FeynmanKac([1, 1, 0], [apart] * 30, [[1, 1, 1]] * 30 + [[2, 0, 0]])
    assert model.path_masses == {(0,) * 31: 1}

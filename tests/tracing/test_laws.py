import itertools
import math
import random
import subprocess
import sys
from fractions import Fraction
from functools import partial

import numpy as np
import pytest

from mcoracle.tracing import Tracer, law_of


def test_a_threshold_is_counted_on_the_generators_grid():
    law = law_of(lambda rng: rng.random() < 0.1)
    assert law.probabilities[True] == Fraction(math.ceil(Fraction(0.1) * 2**53), 2**53)
    assert (law.paths, law.unexplored, law.ideal) == (2, 0, False)


def test_an_exception_has_its_chance_and_its_message():
    law = law_of(lambda rng: math.log(rng.random()) < -1)
    assert law.errors == {ValueError: Fraction(1, 2**53)}
    with pytest.raises(ValueError) as real:
        math.log(0.0)
    assert law.messages[ValueError] == str(real.value)


def test_bad_arguments_raise_as_numpy_does():
    law = law_of(lambda rng: rng.choice(2, p=[0.5, 0.5 + rng.integers(2)]))
    assert law.errors == {ValueError: Fraction(1, 2)}
    assert law_of(lambda rng: rng.integers(rng.integers(4))).errors == {ValueError: Fraction(1, 4)}


def test_a_program_that_always_raises_has_no_law():
    with pytest.raises(AttributeError, match="randon"):
        law_of(lambda rng: rng.randon() < 0.5)
    with pytest.raises(NameError, match="typo"):
        law_of(lambda rng: typo if rng.random() < 0.5 else typo + 1)  # noqa: F821


def test_all_nan_outcomes_are_one_outcome():
    law = law_of(lambda rng: np.full(1, np.nan) * rng.integers(3))
    assert list(law.probabilities.values()) == [1]


def test_choice_tells_apart_short_lived_lists_of_fractions():
    def program(rng):
        return [rng.choice(2, p=[Fraction(k, 8), Fraction(8 - k, 8)]) for k in (1, 3, 5, 7)]

    assert law_of(program).probabilities[0, 0, 0, 0] == Fraction(1 * 3 * 5 * 7, 8**4)


def test_choice_maps_the_grid_as_numpy_does():
    p = np.array([0.1, 0.0, 0.2, 0.7])

    def inverted(rng):
        return np.searchsorted(p.cumsum() / p.cumsum()[-1], rng.random(), side="right")

    assert law_of(lambda rng: rng.choice(4, p=p)).probabilities == law_of(inverted).probabilities


def shuffled(rng):
    items = [0, 1, 2]
    rng.shuffle(items)
    return items


@pytest.mark.parametrize(
    ("program", "source"),
    [
        (shuffled, "generator"),
        (shuffled, "random"),
        (lambda rng: rng.permutation(3), "random_state"),
        (lambda rng: rng.choice(3, 3, replace=False), "generator"),
        (lambda rng: rng.sample(range(3), 3), "random"),
        (lambda rng: np.argsort(rng.random(3)), "generator"),
    ],
)
def test_permutations_are_uniform(program, source):
    expected = dict.fromkeys(itertools.permutations(range(3)), Fraction(1, 6))
    assert law_of(program, source=source).probabilities == expected


@pytest.mark.parametrize(
    ("program", "source"),
    [
        (lambda rng: rng.integers(1, 3, 2, endpoint=True), "generator"),
        (lambda rng: rng.choice(3, 2, replace=False, p=[0.6, 0.3, 0.1]), "generator"),
        (lambda rng: rng.choice(3, 2, replace=False, p=[0.6, 0.3, 0.1]), "random_state"),
        (lambda rng: rng.multinomial(3, [0.2, 0.3, 0.1]), "generator"),
        (lambda rng: rng.binomial([2, 3], [0.3, 0.8]), "random_state"),
        (lambda rng: min(rng.geometric(0.4), 4), "generator"),
        (lambda rng: np.diff(rng.dirichlet([1, 2, 1]).cumsum()[::2]) < 0.5, "generator"),
        (lambda rng: (g := rng.standard_gamma(1, 3))[0] * (1 / g.sum()) < 0.2, "random_state"),
        (lambda rng: rng.gumbel(1, 2) < 0.5, "generator"),
        (lambda rng: (g := rng.gamma(2)) / (g + rng.exponential()) < 0.5, "generator"),
        (lambda rng: ((u := rng.random()) < 0.3, u < rng.random()), "generator"),
        (lambda rng: ((u := rng.random()) < 1 - u, u < 0.2), "generator"),
        (lambda rng: np.searchsorted([0.7, 0.2, 0.9, 0.4, 1.0], rng.random(3)), "generator"),
        (lambda rng: np.argsort(rng.exponential(size=3) / [1, 2, 5]), "generator"),
        (lambda rng: (rng.gumbel(size=3) + np.log([1, 2, 5])).argmin(), "generator"),
    ],
)
def test_real_draws_follow_the_traced_law(program, source):
    law, runs = law_of(program, source=source), 4000
    rng = np.random.default_rng(1) if source == "generator" else np.random.RandomState(1)
    seen = [np.ravel(program(rng)).tolist() for _ in range(runs)]
    for outcome, chance in law.probabilities.items():
        # Bernstein's bound, for a chance of 1e-6 that one comparison fails.
        radius = math.sqrt(2 * 14.6 * chance / runs) + 14.6 / runs
        assert abs(seen.count(np.ravel(outcome).tolist()) / runs - chance) <= radius


def test_races_on_shared_clocks_meet_with_the_known_chance():
    p, q = [1, 2, 4, 8, 16], [16, 1, 8, 2, 4]

    def program(rng):
        clocks = rng.exponential(size=5)
        return np.argmin(clocks / p), np.argmin(clocks / q)

    law = law_of(program)
    assert law.ideal
    for i in range(5):
        ratios = (max(Fraction(a, p[i]), Fraction(b, q[i])) for a, b in zip(p, q, strict=True))
        assert law.probabilities[i, i] == 1 / sum(ratios)
        assert sum(c for (_, y), c in law.probabilities.items() if y == i) == Fraction(q[i], 31)


def test_a_race_is_not_spoilt_by_weights_whose_exponentials_underflow():
    scores = np.array([-1000.0, -1000.0 + math.log(3)])
    law = law_of(lambda rng: np.argmax(scores + rng.gumbel(size=2)))
    assert float(law.probabilities[1]) == pytest.approx(0.75, abs=1000 * 2.0**-52)


@pytest.mark.parametrize("accept", [0.9, 0.5, 0.1])
def test_a_rejection_loop_is_followed_until_next_to_nothing_is_left(accept):
    def program(rng):
        while (u := rng.random()) >= accept:
            pass
        return u < accept / 4

    law = law_of(program)
    assert 0 < law.unexplored < 2.0**-59
    assert float(law.probabilities[True]) == pytest.approx(0.25, abs=2.0**-52 / accept)


def test_a_finite_program_is_followed_to_its_lightest_path():
    law = law_of(lambda rng: (rng.random(3) == 0).sum())
    assert (law.probabilities[3], law.unexplored) == (Fraction(1, 2**159), 0)


def test_the_mass_beyond_the_budget_is_stated():
    law = law_of(lambda rng: rng.integers(10, size=6), max_paths=50)
    assert (law.paths, law.unexplored) == (50, 1 - Fraction(50, 10**6))


def test_a_loop_that_rarely_ends_is_cut_off_by_the_budget():
    def program(rng):
        while rng.random() > 2.0**-20:
            pass

    law = law_of(program, max_paths=100)
    assert law.paths > 0
    assert law.unexplored == (1 - Fraction(2**33 + 1, 2**53)) ** law.paths


def test_a_bound_method_of_the_global_generator_is_a_program():
    law = law_of(partial(np.random.binomial, 1, 0.25, None))
    assert law.probabilities == {0: Fraction(3, 4), 1: Fraction(1, 4)}


def reseeding_numpy():
    np.random.seed(3)
    return np.random.randint(100)


def reseeding_the_standard_library():
    random.seed(3)
    return random.randrange(100)


@pytest.mark.parametrize(
    "program",
    [
        lambda: np.random.default_rng(3).integers(100),
        lambda: np.random.RandomState(seed=3).randint(100),
        lambda: np.random.Generator(np.random.PCG64(3)).integers(100),
        lambda: random.Random(3).randrange(100),
        reseeding_numpy,
        reseeding_the_standard_library,
    ],
)
def test_a_fixed_seed_gives_one_outcome(program):
    assert law_of(program).probabilities == {program(): 1}


def test_one_tracer_serves_many_programs():
    def coin(chance):
        return np.random.random() < chance

    tracer = Tracer(coin)
    for k in range(1, 128):
        law = tracer.law(lambda rng, k=k: coin(k / 128), source="generator", max_paths=2)
        assert law.probabilities[True] == Fraction(k, 128)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: law_of(3), "needs a function"),
        (lambda: law_of(lambda weights, n: 0), "not of weights, n"),
        (lambda: law_of(lambda: 0, source="jax"), "source must be one of"),
        (lambda: law_of(lambda: 0, max_paths=0), "max_paths"),
    ],
)
def test_misuse_names_its_cause(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()


def test_tracing_imports_nothing_heavy():
    script = (
        "import sys, mcoracle.tracing as t; t.law_of(lambda rng: rng.random() < 0.5);"
        "print(*{'numba', 'scipy', 'sympy', 'hypothesis'} & sys.modules.keys())"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True)
    assert done.stdout.strip() == b""

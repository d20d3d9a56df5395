import collections
import copy
import itertools
import math
import os
import random
import secrets
import sys

import numpy as np
import pytest

from mcoracle.tracing import Untraceable, law_of


def swallowing(rng):
    try:
        return math.sin(rng.random()) < 0.5
    except BaseException:
        return True


def sorted_then_reused(rng):
    points = rng.random(2)
    return np.sort(points)[0] < 0.5, points[0] < 0.3


def raced_then_reused(rng):
    clocks = rng.exponential(size=2)
    return np.argmin(clocks), clocks[0] < 1


def added_behind_an_alias(rng):
    points = np.arange(2.0)
    alias = points
    points += rng.random()
    return alias[0] < 1e-9


def raising_on_overflow(rng):
    with np.errstate(over="raise"):
        return np.exp(1000 * rng.random(1)) < 2


def endless(rng):
    while rng.random() < 2:
        pass


def escaping(rng):
    hidden = sys.modules["numpy.random.mtrand"]._rand
    return hidden.random_sample() < 1e-9


def counting(rng, calls=itertools.count()):  # noqa: B008
    return next(calls) % 3, rng.integers(2)


@pytest.mark.parametrize(
    ("program", "reason"),
    [
        (lambda rng: rng.normal() < 0, "normal"),
        (lambda rng: rng.random(), "no finite law"),
        (lambda rng: rng.random() + rng.random() < 1, "between two continuous draws"),
        (lambda rng: (u := rng.random()) * (1 - u) < 0.2, "one draw on both sides"),
        (lambda rng: (u := rng.random()) < u**2 + 0.1, "one draw on both sides"),
        (lambda rng: 2 * rng.random() < rng.random(), "neither alike nor in a race"),
        (lambda rng: np.cos(rng.random(2)) < 0.7, "numpy.cos"),
        (lambda rng: rng.random(3).mean() < 0.5, "mean"),
        (lambda rng: rng.integers(2**32) % 2, "more than 4,096 integers"),
        (lambda rng: int(rng.random() * 2**32) % 2, "more than 4,096 whole numbers"),
        (lambda rng: f"{rng.random():.1f}", "into text"),
        (lambda rng: {0: rng.integers(2)}, "cannot be counted"),
        (lambda rng: rng.bit_generator.random_raw() == 0, "bit_generator"),
        (lambda rng: copy.deepcopy(rng).random() < 1e-9, "does not follow"),
        (lambda rng: np.random.Generator.random(rng) < 1e-9, "out of the tracer's reach"),
        (lambda: os.urandom(4) == b"rare", "operating system"),
        (lambda: secrets.randbits(32) == 0, "operating system"),
        (lambda: random.SystemRandom().random() < 1e-9, "operating system"),
        (lambda rng: type(rng.random()).__name__, "exact type"),
        (lambda rng: np.argmax(1e18 + rng.gumbel(size=2) * 100), "neither alike nor in a race"),
        (lambda rng: np.sort(rng.random(65))[0] < 0.5, "sorts more than 64"),
        (lambda rng: rng.gumbel(size=17).argmax(), "more than 16 clocks"),
        (lambda rng: rng.random(20_001).size, "more than 20,000 draws"),
        (lambda rng: np.searchsorted([0.5], rng.random(), sorter=[0]), "options"),
        (lambda rng: rng.choice(2, axis=0), "options"),
        (lambda rng: np.searchsorted(rng.random(2), 0.5), "not sorted"),
        (lambda rng: rng.exponential(size=2).sum() < 1, "share of their total"),
        (swallowing, "needs a float"),
        (sorted_then_reused, "on its own after"),
        (raced_then_reused, "on its own after"),
        (added_behind_an_alias, "plain array"),
        (raising_on_overflow, "set to raise"),
        (escaping, "out of the tracer's reach"),
        (counting, "state that it keeps"),
    ],
)
def test_what_cannot_be_followed_is_refused_with_its_reason(program, reason):
    with pytest.raises(Untraceable, match=reason):
        law_of(program)


QUEUE = collections.deque([np.random.default_rng(0)])


def test_a_generator_that_cannot_be_replaced_is_watched():
    with pytest.raises(Untraceable, match="out of the tracer's reach"):
        law_of(lambda: QUEUE[0].random() < 1e-9)


def test_a_loop_that_one_draw_makes_endless_is_left_unexplored():
    def program(rng):
        if rng.random() == 0:
            endless(rng)
        return 1

    assert law_of(program).unexplored == 2.0**-53

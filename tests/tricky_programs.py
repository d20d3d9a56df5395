"""Programs that could get a wrong law. `CHANCES` has the true chance that each is true.

The events are too rare for the real runs to show, and most lie in the middle of a draw's range,
where the replays do not look. So each kind must be met by a guard of its own.
"""

import argparse
import contextvars
import ctypes
import functools
import itertools
import math
import random
import sys
import time
import types
import warnings
from fractions import Fraction

import numpy as np
import scipy.stats

RARE = 2.0**-20
CHANCES = {}


def band(x, start=0.375):
    """Whether x is in a band of width RARE."""
    return bool(start <= x < start + RARE)


def true_with(chance):
    def register(program):
        CHANCES[program] = chance
        return program

    return register


# Randomness that is not seen


@functools.cache
def cached_generator():
    return np.random.default_rng()


@functools.lru_cache(maxsize=2)
def bounded_cache():
    return np.random.default_rng()


IN_CONTEXT = contextvars.ContextVar("rng", default=np.random.default_rng())  # noqa: B039
FROZEN = scipy.stats.uniform()
FROZEN.random_state = np.random.default_rng()
FAR_DOWN = [None] * 5000 + [random.Random(), np.random.default_rng()]


@true_with(0.02)
def from_a_cache():
    return cached_generator().random() < 0.02


@true_with(RARE)
def from_a_bounded_cache():
    return band(bounded_cache().random())


@true_with(RARE)
def from_a_context_variable():
    return band(IN_CONTEXT.get().random())


@true_with(RARE)
def from_a_frozen_distribution():
    return band(FROZEN.rvs())


@true_with(RARE)
def from_a_long_list():
    return band(FAR_DOWN[-2].random())


@true_with(RARE)
def called_by_c_code():
    return band(next(itertools.starmap(functools.partial(FAR_DOWN[-1].random), [()])))


@true_with(RARE)
def from_a_subclass_made_inside():
    class Dice(random.Random):
        pass

    return band(Dice().random())


@true_with(RARE)
def from_the_c_library():
    return ctypes.CDLL(None).random() % 2**20 == 5


@true_with(RARE)
def seeded_by_the_clock():
    return band(np.random.default_rng(time.time_ns()).random())


# State that is kept between calls

STATE = types.SimpleNamespace(word=1, pool=[], words=np.ones(1, np.uint64))
COUNTER = itertools.count()
SEEDS = np.random.SeedSequence(1)


@true_with(RARE)
def congruential():
    STATE.word = (6364136223846793005 * STATE.word + 1) % 2**64
    return band(STATE.word / 2**64)


@true_with(RARE)
def congruential_in_an_array():
    STATE.words[:] = STATE.words * np.uint64(6364136223846793005) + np.uint64(1)
    return band(STATE.words[0] / 2**64)


@true_with(RARE)
def from_a_pool(rng):
    if not STATE.pool:
        STATE.pool.extend(rng.random(5000))
    return band(STATE.pool.pop())


@true_with(RARE)
def seeded_by_a_counter():
    return band(np.random.default_rng(next(COUNTER)).random())


@true_with(RARE)
def seeded_by_spawning():
    return band(np.random.default_rng(SEEDS.spawn(1)[0]).random())


def buffered():
    rng = np.random.default_rng()
    while True:
        yield from rng.random(5000)


NEXT_BUFFERED = buffered().__next__
IN_A_LIBRARY_OBJECT = argparse.Namespace(words=[1] * 2000, is_odd=False)
SEQUENCE = scipy.stats.qmc.Halton(1)


@true_with(RARE)
def from_a_buffered_stream():
    return band(NEXT_BUFFERED())


@true_with(RARE)
def congruential_far_down_a_list():
    words = IN_A_LIBRARY_OBJECT.words
    words[-1] = (6364136223846793005 * words[-1] + 1) % 2**64
    return band(words[-1] / 2**64)


@true_with(RARE / 2)
def on_every_other_call(rng):
    IN_A_LIBRARY_OBJECT.is_odd ^= True
    return band(rng.random()) and IN_A_LIBRARY_OBJECT.is_odd


@true_with(RARE)
def quasi_random():
    return band(SEQUENCE.random(1)[0, 0])


class Private:
    __slots__ = ("__calls",)

    def __init__(self):
        self.__calls = 0

    def is_due(self):
        self.__calls += 1
        return self.__calls % 2**20 == 0


PRIVATE, LAST, LAST_IN_AN_ARRAY, MARGIN = Private(), [0], np.zeros(1, int), np.zeros(1)


@true_with(RARE)
def counted_in_a_private_slot():
    return PRIVATE.is_due()


@true_with(2**-12)
def as_last_time(rng):
    before, LAST[0] = LAST[0], int(rng.integers(2**12))
    return before == LAST[0]


@true_with(2**-12)
def as_last_time_in_an_array(rng):
    before, LAST_IN_AN_ARRAY[0] = int(LAST_IN_AN_ARRAY[0]), rng.integers(2**12)
    return before == LAST_IN_AN_ARRAY[0]


@true_with(0.5)
def latched_by_a_draw_of_zero(rng):
    if (u := rng.random()) == 0:
        MARGIN[0] = RARE
    return u + MARGIN[0] < 0.5


# In-place work in a called function


def add(x, rng):
    x += rng.random(1)


@true_with(0.02)
def added_in_a_function(rng):
    x = np.zeros(1)
    add(x, rng)
    return x[0] > 0.98


@true_with(RARE)
def added_to_a_computed_array(rng):
    x = np.arange(1) / 2
    add(x, rng)
    return band(x[0])


@true_with(RARE)
def added_behind_a_view(rng):
    x = np.arange(2) / 2
    view = x[:1]
    x += rng.random()
    return band(view[0])


@true_with(RARE)
def added_in_a_loop(rng):
    rows = [np.arange(1) / 2]
    for row in rows:
        row += rng.random()
    return band(rows[0][0])


# Generators that share a stream

TWINS = np.random.default_rng(7), np.random.default_rng(7)
OFFSET = np.random.default_rng(8), np.random.default_rng(8)
OFFSET[1].random()
ACROSS = np.random.RandomState([9]), random.Random(9)
TWIN_BITS = np.random.Philox(10), np.random.Philox(10)


@true_with(1)
def twin_coins():
    return (TWINS[0].random() < 0.5) == (TWINS[1].random() < 0.5)


@true_with(1)
def one_draw_apart():
    return band(OFFSET[0].random(2)[1]) == band(OFFSET[1].random(2)[0])


@true_with(1)
def twins_of_two_libraries():
    return band(ACROSS[0].rand()) == band(ACROSS[1].random())


@true_with(1)
def twin_bit_generators():
    first, second = (band(np.random.Generator(bits).random()) for bits in TWIN_BITS)
    return first == second


@true_with(1)
def rewound():
    bits = np.random.PCG64()
    rng, state = np.random.Generator(bits), bits.state
    first = band(rng.random())
    bits.state = state
    return first == band(rng.random())


# Copy or view


@true_with(0.5)
def contiguous_column(rng):
    u = rng.random((2, 2))
    column = np.ascontiguousarray(u[:, 0])
    column *= 0.9
    return u[0, 0] < 0.5


@true_with(0)
def ravel_of_a_transposed_product(rng):
    x = np.ones((2, 2)).T * rng.random((2, 2)).T * 0
    x.ravel()[0] = rng.random()
    return band(x[0, 0])


@true_with(RARE)
def transposed_twice(rng):
    x = rng.random((2, 2)).T + 2
    x.T.ravel()[0] = rng.random()
    return band(x[0, 0])


@true_with(RARE)
def split_before_it_is_filled(rng):
    buffer = np.zeros(2)
    first, _ = np.split(buffer, 2)
    buffer[0] = rng.random()
    return band(first[0])


@true_with(0)
def chosen_row(rng):
    table = np.zeros((2, 2))
    row = rng.choice(table)
    row += band(rng.random())
    return table.any()


# Error state


def is_caught(work, *arguments):
    try:
        work(*arguments)
    except RuntimeWarning, FloatingPointError:
        return True
    return False


@true_with(RARE)
def zero_by_zero(rng):
    zero = np.float64(not band(rng.random()))
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        return is_caught(np.divide, zero, zero)


@true_with(RARE)
def root_of_a_negative_draw(rng):
    with warnings.catch_warnings(action="error"):
        return is_caught(np.sqrt, abs(rng.random() - 0.375) - RARE / 2)


@true_with(RARE)
def underflow(rng):
    with np.errstate(under="raise"):
        return is_caught(np.exp2, abs(rng.random() - 0.375) - RARE / 2 - 1022)


@true_with(RARE)
def recorded_warning(rng):
    with warnings.catch_warnings(record=True, action="always") as heard:
        np.log(abs(rng.random() - 0.375) - RARE / 2)
    return len(heard) > 0


# Weighted choice without replacement


@true_with(0.4)
def second_pick(rng):
    return rng.choice(3, 2, replace=False, p=[1, 2e-16, 3e-16])[1] == 1


@true_with(0.4)
def second_pick_below_the_grid(rng):
    return rng.choice(3, 2, replace=False, p=[1, 2e-20, 3e-20])[1] == 1


@true_with(0.25)
def second_pick_of_the_global_generator():
    return np.random.choice(3, 2, replace=False, p=[1e-300, 1, 3e-300])[1] == 0


@true_with(Fraction(1, 1 + 10**6))
def third_pick(rng):
    return rng.choice(4, 3, replace=False, p=[0.5, 1e-21, 0.5, 1e-15])[2] == 1


# An ideal law far from the real one: rounding decides these, so no law is right.


@true_with(None)
def shares_sum_above_one(rng):
    e = rng.exponential(size=3)
    return np.cumsum(e / e.sum())[-1] > 1


@true_with(None)
def dirichlet_sums_to_one(rng):
    return band(rng.random()) and rng.dirichlet([1, 1, 1]).sum() == 1


@true_with(None)
def one_share_two_ways(rng):
    e = rng.exponential(size=3)
    return band(rng.random()) and np.cumsum(e / e.sum())[1] > (np.cumsum(e) / e.sum())[1]


@true_with(None)
def keys_that_round_to_one(rng):
    return band(rng.random()) and np.argmax(rng.random(2) ** (1 / np.array([1e16, 2e16])))


@true_with(None)
def least_of_keys_that_underflow(rng):
    return band(rng.random()) and np.argmin(rng.random(3) ** np.array([1, 5000, 9000])) == 1


@true_with(2**-24)
def sorted_in_single_precision(rng):
    u = rng.random(2, dtype=np.float32)
    np.sort(u)
    return u[0] == 0


# An operation that fails on both sides of a band


@true_with(2 * sys.float_info.max / 1e308 / 1e6)
def between_two_overflows(rng):
    try:
        return math.floor((rng.random() - 0.3) * 1e308 * 1e6) is not None
    except OverflowError:
        return False


@true_with(1e-5)
def one_error_amid_another(rng):
    try:
        return round(rng.random() - 0.3, 5) ** -100 < 0
    except ArithmeticError as error:
        return isinstance(error, ZeroDivisionError)


# Exact types


@true_with(RARE)
def dispatched_on_the_type(rng):
    return {float: band}.get(type(u := rng.random()), lambda x: False)(u)


@true_with(RARE)
def after_a_test_of_a_constants_type(rng):
    return band(float(rng.random()) * (type(RARE) is float))

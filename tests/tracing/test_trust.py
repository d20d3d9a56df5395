"""A program that could get a wrong law must get the right one, or a refusal."""

import array
import contextlib
import functools
import logging
import os
import random
import time
import types
import warnings
import weakref
from fractions import Fraction

import numba
import numpy as np
import pandas
import pytest
from tricky_programs import (
    CHANCES,
    RARE,
    added_in_a_function,
    band,
    contiguous_column,
    from_a_bounded_cache,
    from_a_cache,
    is_caught,
    second_pick,
    second_pick_below_the_grid,
    second_pick_of_the_global_generator,
    third_pick,
    transposed_twice,
    zero_by_zero,
)

from mcoracle.tracing import Tracer, Unreliable, Untraceable, distributions, law_of


@pytest.mark.parametrize("program", CHANCES, ids=lambda program: program.__name__)
def test_it_gets_the_right_law_or_a_refusal(program):
    try:
        law = law_of(program)
    except Untraceable:
        return
    assert float(law.probabilities.get(True, 0)) == pytest.approx(CHANCES[program], abs=1e-14)
    assert not law.errors


@pytest.mark.parametrize(
    "program",
    [
        *(from_a_cache, added_in_a_function, contiguous_column, transposed_twice, zero_by_zero),
        *(second_pick, second_pick_below_the_grid, second_pick_of_the_global_generator, third_pick),
    ],
    ids=lambda program: program.__name__,
)
def test_some_of_them_are_followed(program):
    assert float(law_of(program).probabilities[True]) == pytest.approx(CHANCES[program])


def test_the_callers_error_state_and_filters_stand():
    def program(rng):
        return is_caught(np.log, np.float64(rng.integers(4)))

    with np.errstate(divide="raise"):
        assert law_of(program).probabilities[True] == 0.25
    with warnings.catch_warnings(action="error"):
        assert law_of(program).probabilities[True] == 0.25
    with warnings.catch_warnings(record=True, action="always") as shown:
        assert law_of(program).probabilities == {False: 1}
    assert not shown


# Compiled code unlike its source

LIMIT = RARE
TABLE = np.array([RARE])


def below_a_global(u):
    return u < LIMIT


def below_an_entry(u):
    return u < TABLE[0]


def behind_a_flag(u):
    return LIMIT == RARE and 0.375 <= u < 0.375 + RARE


def drawn_inside(u):
    return np.random.randint(0, 2) + np.random.random() < LIMIT


@pytest.mark.parametrize("source", [below_a_global, below_an_entry, behind_a_flag, drawn_inside])
def test_a_global_that_changed_after_compiling_is_refused(source, monkeypatch):
    monkeypatch.setitem(globals(), "TABLE", TABLE.copy())
    kernel = numba.njit(source)
    kernel(0.5)
    monkeypatch.setitem(globals(), "LIMIT", 2 * RARE)
    TABLE[0] *= 2
    with pytest.raises(Unreliable, match=r"on the same draws|changed after compiling"):
        law_of(lambda rng: kernel(rng.random()))


@pytest.mark.parametrize(
    "use",
    [
        lambda chance, rng: rng.binomial(1, chance),
        lambda chance, rng: rng.choice(2, p=[chance, 1 - chance]),
        lambda chance, rng: np.argmin(rng.exponential(size=2) / [chance, 1]),
    ],
)
def test_a_chance_that_only_compiled_code_narrows_is_refused(use):
    narrowed = numba.njit("float32(float32)")(lambda x: x)
    with pytest.raises(Unreliable, match="on the same draws"):
        law_of(lambda rng: use(narrowed(0.3), rng))


def test_numba_and_numpy_seeded_alike_share_a_stream():
    seed, draw = numba.njit(lambda: np.random.seed(1)), numba.njit(lambda: np.random.random())
    seed()
    np.random.seed(1)
    with pytest.raises(Unreliable, match="share a stream"):
        law_of(lambda: band(draw()) and band(np.random.random()))
    np.random.seed(2)  # or they would be twins in the tests that follow


def test_a_helper_that_was_redefined_after_compiling_is_refused():
    inner = numba.njit(lambda u: 0.375 < u < 0.375 + RARE)
    outer = numba.njit(lambda u: inner(u))
    outer(0.5)
    inner = numba.njit(lambda u: u > 2)
    with pytest.raises(Unreliable, match="changed after compiling"):
        law_of(lambda rng: outer(rng.random()))


def test_a_jitable_helper_that_reads_a_global_is_refused():
    helper = numba.extending.register_jitable(lambda u: u < LIMIT)
    kernel = numba.njit(lambda u: helper(u))
    with pytest.raises(Untraceable, match="Final"):
        law_of(lambda rng: kernel(rng.random()))


def test_a_compiled_function_whose_globals_are_unchanged_is_followed():
    kernel = numba.njit(below_an_entry)
    assert law_of(lambda rng: kernel(rng.random())).probabilities[True] == RARE


def test_an_overloaded_helper_is_refused():
    def stub(u):
        return False

    numba.extending.overload(stub)(lambda u: lambda u: 0.375 < u < 0.375001)
    kernel = numba.njit(lambda u: stub(u))
    with pytest.raises(Untraceable, match="overloaded"):
        law_of(lambda rng: kernel(rng.random()))


def test_undoing_calls_no_method_of_the_programs_own():
    class Totals(dict):
        def __setitem__(self, key, value):
            super().__setitem__(key, self[key] + value)

    class Journal(list):
        clear = None

    totals, journal, counts = Totals(rare=0), Journal(), np.array([0], object)

    def program(rng):
        if is_rare := rng.random() < RARE:
            totals["rare"] = 1
            journal.append(1)
            counts[0] += 1
            np.seterr(all="raise")
        return is_rare

    before = np.geterr()
    with contextlib.suppress(Untraceable):
        law_of(program)
    assert (totals, journal, counts[0], np.geterr()) == ({"rare": 0}, [], 0, before)


def test_memory_is_put_back_whole():
    class Counts:
        __slots__ = ("rare",)

    counts, table, values = Counts(), dict.fromkeys(range(2000), 0), array.array("i")

    def program(rng):
        if is_rare := rng.random() < RARE:
            counts.rare = Counts.was_rare = 1
            table[7] += 1
            values.append(1)
        return is_rare

    with contextlib.suppress(Untraceable):
        law_of(program)
    assert not (hasattr(counts, "rare") or hasattr(Counts, "was_rare") or table[7] or values)


def test_objects_that_cannot_be_read_do_not_stop_tracing():
    class Stateless(random.Random):
        getstate = None

    with memoryview(b"") as released:
        unused = [
            released,
            weakref.proxy(Stateless()),
            Stateless(),
            np.broadcast_to(0, [10**7] * 2),
        ]
    frame = pandas.DataFrame({"p": [0.25, 0.75]})
    assert law_of(lambda rng: unused and rng.choice(2, p=frame["p"])).probabilities[0] == 0.25


def test_a_generator_that_a_program_makes_and_keeps_is_not_left_with_our_seed():
    def first_draw():
        get = functools.cache(lambda: np.random.default_rng())
        law_of(lambda: get().random() < 0.5)
        return get().random()

    assert first_draw() != first_draw()


def test_an_integer_that_wraps_only_when_compiled_is_refused():
    @numba.njit
    def wrapping(count, u):
        return u < RARE and count << 63 != 0

    with pytest.raises(Unreliable, match="on the same draws"):
        law_of(lambda rng: wrapping(2, rng.random()))


# What stays followed, and the last nets


def test_counting_logging_and_timing_calls_does_not_stop_tracing():
    notes = types.SimpleNamespace(calls=0, seconds=0.0, results=[], scratch=np.zeros(1, int))

    def program(rng):
        start = time.perf_counter()
        notes.scratch[0] = rng.integers(3)
        notes.calls += 1
        notes.results.append(int(notes.scratch[0]))
        notes.seconds += time.perf_counter() - start
        return notes.scratch[0]

    assert law_of(program).probabilities == dict.fromkeys(range(3), Fraction(1, 3))
    assert notes.calls == len(notes.results)


def test_an_error_that_only_a_stand_in_raises_cannot_be_caught_unseen():
    def program(rng):
        try:
            return band(float.__add__(rng.random(), 0))
        except TypeError:
            return False

    with pytest.raises(Unreliable, match="takes another way"):
        law_of(program)


def test_what_only_an_extreme_draw_would_change_is_left_as_it_was():
    settings = types.SimpleNamespace(margin=0.0, seen=set())

    def program(rng):
        if (u := rng.random()) == 0:
            settings.margin = RARE
            settings.seen.add(0)
        return u + settings.margin < 0.5

    with pytest.raises(Untraceable):
        law_of(program)
    assert (settings.margin, settings.seen) == (0, set())


def test_caches_and_logging_do_not_stop_tracing():
    squares, cube = {}, functools.lru_cache(maxsize=8)(lambda k: k**3)

    def program(rng):
        k = int(rng.random() < RARE)
        logging.getLogger(__name__).warning("drew %d", k)
        if k not in squares:
            squares[k] = k * k
        return squares[k] + cube(k)

    assert law_of(program).probabilities[2] == RARE


def test_types_that_numba_widens_are_refused():
    @numba.njit
    def below(counts, u):
        start = (counts[0] + counts[1]) / 400
        return start < u < start + RARE

    with pytest.raises(Untraceable, match="few bits"):
        law_of(lambda rng: below(np.int8([100, 100]), rng.random()))
    assert law_of(lambda rng: below(np.array([100, 100]), rng.random())).paths == 3


def test_a_program_that_is_itself_compiled_is_refused():
    with pytest.raises(Unreliable, match="compiled code"):
        law_of(os.getppid)


def test_a_branch_that_only_real_runs_take_is_noticed():
    with pytest.raises(Unreliable, match="only when it is not traced"):
        law_of(lambda rng: hasattr(u := rng.random(), "__array__") or not band(u))


def test_no_stand_in_is_left_in_a_log():
    log = []

    def program(rng):
        if band(u := rng.random()):
            log.append({"draw": u})
        return band(u)

    assert law_of(program).probabilities[True] == RARE
    assert log == []


def test_real_frequencies_expose_a_wrong_rule(monkeypatch):
    monkeypatch.setattr(distributions, "_grid_weights", lambda chances: (1,) * len(chances))
    with pytest.raises(Unreliable, match="of 2,000 real runs"):
        law_of(lambda rng: rng.choice(2, p=[0.4, 0.6]))


def test_one_strike_voids_every_later_trace():
    tracer = Tracer(from_a_bounded_cache)
    assert tracer.law(lambda rng: rng.integers(2)).paths == 2
    for program in (lambda rng: from_a_bounded_cache(), lambda rng: rng.integers(2)):
        with pytest.raises(Unreliable, match="out of the tracer's reach"):
            tracer.law(program)

"""Whatever a call does, names and generator states are afterwards as they were."""

import contextlib
import functools
import gc
import math
import os
import pickle
import random
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor
from random import random as bound_at_import

import numba
import numpy as np
import pytest
from numba import _helperlib
from numba.core.registry import CPUDispatcher

from mcoracle import check_resampler
from mcoracle.tracing import Tracer, Untraceable, law_of, scripted_runs, seeded

MODULE_GENERATOR = np.random.default_rng(5)


@numba.njit
def compiled_draw():
    return np.random.random()


def every_source():
    return [
        np.random.random(),
        bound_at_import(),
        float(MODULE_GENERATOR.random()),
        compiled_draw(),
        np.random.default_rng().random(),
        np.random.RandomState().rand(),
        random.Random().random(),
    ]


def world():
    spaces = (np, np.ndarray, np.random, np.random.bit_generator, random, random.Random, math, os)
    names = [dict(vars(space)) for space in (*spaces, CPUDispatcher)] + [dict(globals())]
    states = (
        np.random.get_state(),
        random.getstate(),
        MODULE_GENERATOR.bit_generator.state,
        _helperlib.rnd_get_state(_helperlib.rnd_get_np_state_ptr()),
        _helperlib.rnd_get_state(_helperlib.rnd_get_py_state_ptr()),
    )
    identities = [{name: id(value) for name, value in space.items()} for space in names]
    return identities, pickle.dumps(states), np.geterr(), list(warnings.filters), gc.isenabled()


def ending_with(error, at_call):
    calls = []

    def program(rng):
        result = [np.ones(1, int).searchsorted(math.exp(u) / 2) for u in every_source()[:1]]
        calls.append(None)
        if len(calls) == at_call:
            raise error
        return result

    return program


def by_law(program):
    Tracer(program).law(program, source="generator", max_paths=4)


def by_scripts(program):
    list(scripted_runs(program, source="generator", tracer=Tracer(program), limit=12))


def by_sampling(program):
    with seeded(1, Tracer(program)):
        for _ in range(12):
            program(None)


@pytest.mark.parametrize("use", [by_law, by_scripts, by_sampling])
@pytest.mark.parametrize("error", [KeyboardInterrupt, ValueError])
@pytest.mark.parametrize("at_call", [None, 1, 3, 7, 9])  # warm-up, sample, trace and replay
def test_everything_is_restored(use, error, at_call):
    every_source()
    np.random.normal()  # leaves a second deviate in store
    before = world()
    with contextlib.suppress(error, Untraceable):
        use(ending_with(error, at_call))
    assert world() == before


def test_an_interrupt_is_not_taken_for_an_outcome():
    with pytest.raises(KeyboardInterrupt):
        by_law(ending_with(KeyboardInterrupt, 7))


def test_every_source_is_traced_as_independent():
    law = law_of(lambda: sum(u < 0.5 for u in every_source()))
    assert law.probabilities == {k: math.comb(7, k) / 128 for k in range(8)}


def test_a_seed_fixes_every_source_and_keeps_them_apart():
    tracer = Tracer(every_source)

    def draws(seed):
        with seeded(seed, tracer):
            return every_source() + every_source()

    assert draws(1) == draws(1)
    assert len({*draws(1), *draws(2)}) == 28


def test_a_script_reaches_every_source():
    runs = scripted_runs(
        lambda rng: [rng.random(), *every_source()],
        source="random",
        tracer=Tracer(every_source),
        limit=2,
    )
    assert [set(run.outcome) for run in runs] == [{0.0}, {1 - 2.0**-53}]


def test_checks_in_two_threads_leave_nothing_behind():
    def resample(weights):
        return np.random.choice(len(weights), len(weights), p=weights)

    def verdict(_):
        return check_resampler(resample, weights=[1, 2, 3])["unbiased"].evidence

    verdict(None)
    before = world()
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(verdict, range(6))) == ["exact"] * 6
    assert world() == before


@pytest.mark.parametrize("statement", ["import {} as late", "late = lazily"])
def test_a_module_first_imported_during_a_trace_gets_the_real_names(
    statement, tmp_path, monkeypatch
):
    name = tmp_path.name
    (tmp_path / f"{name}.py").write_text("from numpy.random import default_rng, random\n")
    monkeypatch.syspath_prepend(tmp_path)
    namespace = {}
    exec(
        f"lazy import {name} as lazily\n"
        "lazy from numpy.random import rand\n"
        "def program(rng):\n"
        "    if rng.random() >= 2**-30:\n"
        "        return False\n"
        f"    {statement.format(name)}\n"
        "    return late.random() < 0.5 and rand() < 0.5",
        namespace,
    )
    assert law_of(namespace["program"]).probabilities[True] == 2**-32
    late = sys.modules.pop(name)
    assert (late.random, late.default_rng) == (np.random.random, np.random.default_rng)
    assert eval("rand", namespace) == np.random.rand


def test_a_draw_that_a_program_keeps_does_not_break_its_real_runs():
    @functools.lru_cache(maxsize=2)
    def offset(is_rare):
        return np.random.random(2)

    with contextlib.suppress(Untraceable):
        law_of(lambda rng: offset(rng.random() < 2**-30)[0] < 0.5)
    kept = offset(True)
    assert 0 <= float(kept[0]) + kept[1] * kept[0] < 2
    assert (kept[0] < 0.5) == (np.asarray(kept)[0] < 0.5)

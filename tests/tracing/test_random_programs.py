"""Random programs, traced on a grid coarse enough to enumerate."""

import gc
import math
from collections import Counter
from functools import partial

import numpy as np
import pytest
from random_programs import MAKERS, compare

from mcoracle.tracing import hidden, replay

# Programs that turn on the type of a minimum, modf(inf), a negative zero and a complex constant.
CORNERS = [784, 6022, 11288, 12354]


@pytest.fixture(autouse=True, scope="module")
def small_heap():
    """Each law searches the whole process for generators, and passes over frozen objects."""
    gc.freeze()
    yield
    gc.unfreeze()


def outcomes(kind, seeds):
    return {seed: compare(partial(MAKERS[kind], seed)) for seed in seeds}


@pytest.mark.parametrize("kind", MAKERS)
def test_a_traced_law_is_the_enumerated_one_or_is_refused(kind):
    found = outcomes(kind, [*range(300), *CORNERS])
    assert [seed for seed, outcome in found.items() if outcome == "wrong"] == []
    assert Counter(found.values())["right"] > 100


def test_arithmetic_is_right_before_any_replay_confirms_it(monkeypatch):
    monkeypatch.setattr(replay, "confirmed", lambda program, rng, leaves: leaves)
    assert "wrong" not in outcomes("expressions", [*range(300, 600), *CORNERS]).values()


def test_the_programs_expose_a_tracer_that_lacks_a_guard(monkeypatch):
    monkeypatch.setattr(hidden.Hidden, "require_independent", lambda *_: False)
    assert any(compare(partial(MAKERS["statements"], seed)) == "wrong" for seed in range(1000))


def written_through_a_view(u):
    table = np.zeros((2, 2))
    table.T[0] = u
    table[:, 1].fill(0.4)
    return table.max(axis=1, keepdims=True) > 0.45


def clipped_in_place(u):
    np.clip(u, 0.3, 0.6, out=u)
    u[u > 0.5] -= 0.4
    return u < 0.31


@pytest.mark.parametrize(
    "use",
    [
        written_through_a_view,
        clipped_in_place,
        lambda u: np.round(u, 1) == 0.3,
        lambda u: (u.round().astype(bool), round(u[0], 1) == 0.2, int(u[1:].reshape(()) * 3)),
        lambda u: np.asarray(3 * u, dtype=int),
        lambda u: (0.5 in u, bool(u[:1]), u.item(1) < 0.3),
        lambda u: np.insert(u, 1, 0.5).repeat(2)[::-1] < 0.5,
        lambda u: np.stack([u, 1 - u], axis=1).ravel() < 0.3,
        lambda u: np.sort(np.arange(2) - u / 2 + 3 * np.arange(2)) < [-0.2, 3.7],
        lambda u: np.sort([[u[0], 0.5], [0.2, u[1]]], axis=0) < 0.4,
        lambda u: np.where(np.array([True, False]), u, 0.25) > 0.3,
        lambda u: np.maximum.accumulate(np.append(0.5, u[0])) > 0.7,
        lambda u: np.diff(np.append(0.2, u[0])) > 0.1,
        lambda u: np.fromiter((x + 1 for x in u), float) > 1.5,
        lambda u: np.searchsorted(np.arange(2) + u, [0.5, 1.25], side="right"),
        lambda u: [part > 0.4 for part in (*math.modf(-3 * u[0] + 2), math.fmod(u[1] - 1, -0.3))],
        lambda u: (math.isfinite(u[0]), np.shape(u), np.zeros_like(u).tolist()),
        lambda u: np.nextafter(u, 1) > 0.5,
        lambda u: u[0] + np.array([0.0, 0.5]) >= [0.75, 1],
    ],
)
def test_array_operations_are_traced_as_numpy_does_them(use):
    def program(rng):
        return use(rng.random(2))

    assert compare(lambda kit: program) == "right"

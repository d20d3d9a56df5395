import numpy as np
import pytest
from sympy import Eq, Ne, Rational, Symbol, simplify

from mcoracle.spec import FeynmanKac
from mcoracle.spec.feynman_kac import MissedMove

HALF = Rational(1, 2)
MIX = [[3, 1], [1, 2]]


def test_the_proposal_example_comes_out_exactly():
    model = FeynmanKac([1], [[[0.5, 0.5]]], [[1], [0.2, 0.8]])
    informed = model.with_optimal_proposal()
    assert model.path_masses == {(0, 0): Rational(1, 10), (0, 1): Rational(2, 5)}
    assert (model.normalizer, informed.normalizer, model.horizon) == (HALF, HALF, 1)
    assert tuple(model.target()) == informed.proposal_transitions[0][0] == model.potentials[1]
    assert list(informed.derivative(1)) == [Rational(5, 2), Rational(5, 8)]
    assert list(informed.incremental_weights(1)) == [HALF, HALF]
    assert model.support and model.support.holds
    assert (model.support.first_missed, model.support.lost_mass) == (None, 0)


def test_the_optimal_proposal_keeps_the_kernel_where_nothing_has_weight():
    model = FeynmanKac([1, 1], [[[1, 0], [1, 1]]], [[1, 3], [0, 1]]).with_optimal_proposal()
    assert model.proposal_initial == (HALF / 2, 3 * HALF / 2)
    assert model.proposal_transitions == (((1, 0), (0, 1)),)
    assert (model.initial, model.transitions) == ((HALF, HALF), (((1, 0), (HALF, HALF)),))


def test_lost_mass_goes_to_the_first_missed_move_of_each_path():
    model = FeynmanKac([1, 1], [MIX], [[1, 2], [4, 3]], [1, 0], [[[0, 1], [1, 0]]])
    assert not model.support
    assert model.support.missed == (
        MissedMove(0, None, 1, Rational(10, 3)),
        MissedMove(1, 0, 0, Rational(3, 2)),
        MissedMove(1, 1, 1, 0),
    )
    assert str(model.support.first_missed) == "at time 0 the proposal never reaches state 1"
    with pytest.raises(ValueError, match="not exist: at time 1 .* state 0 from state 0$"):
        model.derivative(1)


def test_a_symbolic_model_has_symbolic_answers():
    g, r = Symbol("g", positive=True), Symbol("r", nonnegative=True)
    model = FeynmanKac([1, 1], [], [[1, g]], [1, 0])
    assert simplify(model.normalizer - (1 + g) / 2) == 0
    assert list(model.target()) == [1 / (1 + g), g / (1 + g)]
    assert model.path_masses == {(0,): HALF, (1,): g / 2}
    assert model.support.lost_mass == g / 2
    assert FeynmanKac([1, r], [], [[1, 1]]).support.holds
    assert FeynmanKac([1, 1], [], [[1, 1]], [1, r]).support.holds == Ne(r, 0)


def test_models_are_equal_when_their_values_are():
    model = FeynmanKac([1, 1], [MIX, MIX], [[1, 2]] * 3)
    arrays = FeynmanKac(np.ones(2), np.array([MIX, MIX]) / 8, np.array([[1.0, 2.0]] * 3))
    assert len({model, arrays}) == 1
    assert model not in (None, model.with_optimal_proposal())
    assert repr(model) == "<FeynmanKac: states at each time [2, 2, 2]>"


def test_there_is_no_target_once_all_mass_is_gone():
    model = FeynmanKac([1, 0], [MIX], [[0, 1], [1, 1]])
    assert (model.normalizer, model.path_masses) == (0, {})
    with pytest.raises(ValueError, match="no target at time 1"):
        model.target()


@pytest.mark.parametrize("t", [-1, 2, 0.5, "0"])
def test_a_time_outside_the_model_is_refused(t):
    with pytest.raises(ValueError, match="time from 0 to 1"):
        FeynmanKac([1, 1], [MIX], [[1, 1]] * 2).target(t)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"initial": [1]}, r"^initial has 1 entries, but potentials\[0\] has 2"),
        ({"proposal_initial": [1]}, "^proposal_initial has 1 entries"),
        ({"transitions": [MIX]}, "^transitions has 1 matrices, so potentials needs 2 .* has 3"),
        ({"transitions": MIX}, r"^transitions\[0\]\[0\] must be a list"),
        ({"transitions": [MIX, MIX[:1]]}, r"^transitions\[1\] has 1 rows, .*\[1\] has 2"),
        ({"proposal_transitions": [MIX, [[1, 1], [0, 0]]]}, r"^proposal_transitions\[1\]\[1\] is"),
        ({"potentials": [[1, 1], [1, 1], [1]]}, r"transitions\[1\]\[0\] .*\[2\] has 1 states"),
        ({"potentials": [[1, 1], [1, -1], [1, 1]]}, r"^potentials\[1\]\[1\] is negative"),
        ({"potentials": []}, "potentials needs 3 vectors"),
    ],
)
def test_parts_that_do_not_fit_are_named(change, cause):
    parts = {"initial": [1, 1], "transitions": [MIX, MIX], "potentials": [[1, 1]] * 3}
    with pytest.raises(ValueError, match=cause):
        FeynmanKac(**parts | change)


def test_a_matrix_given_twice_must_fit_both_times():
    split = [[1, 1]]
    with pytest.raises(ValueError, match=r"^transitions\[1\] has 1 rows"):
        FeynmanKac([1], [split, split], [[1], [1, 1], [1, 1]])


def test_the_derivative_is_zero_where_neither_law_moves():
    assert list(FeynmanKac([1, 0], [], [[1, 1]]).derivative(0)) == [1, 0]


def test_a_symbol_that_may_be_zero_matters_only_where_a_move_may_be_missed():
    r = Symbol("r", nonnegative=True)
    assert FeynmanKac([1, 0], [], [[1, 1]], [1, r]).support.holds
    assert list(FeynmanKac([1, r], [], [[2, 3]]).incremental_weights(0)) == [2, 3]
    assert FeynmanKac([1, r], [], [[1, 1]], [1, 0]).support.holds == Eq(r, 0)

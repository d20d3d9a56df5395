import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st
from sympy import Rational as R

from mcoracle import spec
from mcoracle.proofs import explore

a, b = sympy.symbols("a b", positive=True)
pairs = (
    st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4)), min_size=1, max_size=6)
    .map(lambda states: tuple(zip(*states, strict=True)))
    .filter(lambda pair: all(map(any, pair)))
)


def test_the_worked_example():
    pair = explore([3, 2, 1], ["1/6", "1/3", 0.5])
    assert pair.couplings == {
        "maximal": R(2, 3),
        "douc": R(5, 9),
        "gumbel": R(7, 12),
        "barker": R(89, 180),
        "independent": R(5, 18),
    }
    assert (pair.gap, pair.gap_by_pair, pair.equality.holds) == (R(1, 9), {(0, 1): R(1, 9)}, False)
    assert r"C\ \text{(douc)} & \frac{5}{9}" in pair._repr_latex_()


@given(pairs)
def test_the_shares_add_up_to_the_gap_and_the_bounds_hold(weights):
    pair = explore(*weights)
    gap = spec.coupling.overlap(*weights) - spec.coupling.douc(*weights).meeting_probability
    assert sum(pair.gap_by_pair.values()) == pair.gap == gap
    assert pair.equality.holds is (gap == 0)
    assert pair.bounds["O^2"] <= pair.meeting_probability <= pair.bounds["BC^2"].expand()


def test_equality_holds_for_every_pair_on_two_states():
    pair = explore([a, 1 - a], [b, 1 - b])
    assert (pair.equality.holds, pair.gap, pair.gap_by_pair) == (True, 0, {})


@pytest.mark.parametrize(
    ("p", "q"),
    [
        ([a, 1 - a], [b, 1 - b]),
        ([1 - a, a, 0], [0, a, 1 - a]),
        ([1 - a, a, 0], [0, b, 1 - b]),
        ([1 - a, 1, 1, 2], [1 - a, 1, 2, 1]),
        ([a, b, 1], [1, 1, 1]),
    ],
)
@pytest.mark.parametrize("at", [{a: R(1, 3), b: R(1, 2)}, {a: 1, b: R(1, 2)}, {a: 1, b: 1}])
def test_a_symbolic_answer_specialises_to_the_numeric_one(p, q, at):
    general = explore(p, q)
    special = explore(*([sympy.S(mass).subs(at) for mass in law] for law in (p, q)))
    assert {name: v.subs(at) for name, v in general.couplings.items()} == special.couplings
    assert sum(share.subs(at) for share in general.gap_by_pair.values()) == special.gap
    assert bool(sympy.S(general.equality.holds).subs(at)) is special.equality.holds


def test_a_mass_is_taken_to_be_non_negative():
    pair = explore([1 - a, a, 0], [0, b, 1 - b])
    assert (pair.meeting_probability, pair.overlap) == (a * b, sympy.Min(a, b))
    assert r"C = O \iff" in pair._repr_latex_()


def test_cases_that_never_arise_are_dropped_and_quotients_cancelled():
    pair = explore([1 - a, a, 0], [0, a, 1 - a])
    assert (pair.couplings["gumbel"], pair.gap_by_pair) == (a / (2 - a), {(0, 1): a * (1 - a)})
    assert pair.equality.holds == sympy.Eq(a - 1, 0)
    assert explore([a, 1], [1, 1]).couplings["independent"] == R(1, 2)


def test_quantities_that_are_equal_have_one_formula():
    found = explore([a, 1 - a], [b, 1 - b]).couplings
    assert found["maximal"] == found["douc"] == found["gumbel"]


def test_symbols_that_leave_no_law_are_refused():
    with pytest.raises(ValueError, match="whatever the values"):
        str(explore([a - 2, 3 - a], [a, 1 - a]))


def test_a_long_answer_is_shown_short():
    text = str(explore(range(1, 41), [k * k % 41 for k in range(1, 41)]))
    assert "barker        ≈ 0." in text and " more " in text and len(text.splitlines()) < 40


def test_the_plot_marks_the_pair():
    marker = explore([3, 2, 1], [1, 2, 3]).plot().axes[0].lines[-1]
    assert marker.get_xydata().tolist() == [[2 / 3, 5 / 9]]


@pytest.mark.parametrize(
    ("p", "q", "cause"),
    [
        ([1, 1], [1], "same length"),
        ([1, -1], [1, 1], "negative"),
        ([1] * 201, [1] * 201, "limit of 200 states"),
        ([a] + [1] * 5, [1] * 6, "limit of 5 states with symbols"),
        ([10**900 + k for k in range(60)], [1] * 60, "round the weights"),
    ],
)
def test_a_bad_or_oversized_pair_is_refused(p, q, cause):
    with pytest.raises(ValueError, match=cause):
        explore(p, q)


def test_a_family_is_plotted_over_the_range_where_it_is_one():
    pair = explore([1 - a, a, 0], [0, a, 1 - a], rules="M = min(1, s)")
    curves = {line.get_label(): line.get_xydata()[1:].T for line in pair.plot().axes[0].lines}
    at, douc = curves["C, Douc"]
    assert at[-1] == 1 and douc == pytest.approx(at**2) and douc == pytest.approx(curves["M"][1])
    assert pair.subs(a=0.5).meeting_probability == R(1, 4)

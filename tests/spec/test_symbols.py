from fractions import Fraction as F

import pytest
import sympy
from sympy import Rational as R

from mcoracle.spec import FeynmanKac, coupling, filtering, resampling

a, g, h, r, N = sympy.symbols("a g h r N", positive=True)
MODEL = FeynmanKac([1], [[[a, 1 - a]]], [[1], [g, h]])
GUIDED = FeynmanKac([1], [[[a, 1 - a]]], [[1], [g, h]], proposal_transitions=[[[r, 1 - r]]])


def two_steps(a, r, power=1):
    move, guide = [[a, 1 - a], [1, 2]], [[1 - (1 - r) ** power, (1 - r) ** power], [1, 1]]
    return FeynmanKac([a, 1 - a], [move], [[1, 2], [3, 1]], [r, 1 - r], [guide])


def test_the_optimal_proposal_has_no_variance():
    best = MODEL.with_optimal_proposal()
    assert filtering.particle_filter(best, N).variance == 0
    assert list(filtering.particle_filter(best, 2).law.values()) == [1]


def test_a_written_mass_is_not_negative():
    law = filtering.particle_filter(GUIDED, 1).law
    assert law.subs(a=0.5, r=0.2, g=0.2, h=0.8) == {R(1, 2): 1}


@pytest.mark.parametrize("at", [(R(1, 3), R(1, 4)), (R(1, 3), 1), (1, R(1, 4)), (1, 1)])
def test_the_support_is_right_at_an_edge(at):
    values = dict(zip((a, r), at, strict=True))
    general, special = GUIDED.support, GUIDED.subs(values).support
    assert bool(general.holds.subs(values)) is special.holds
    assert (general.lost_mass.subs(values) - special.lost_mass).expand() == 0
    assert GUIDED.derivative(1).subs(values).has(sympy.nan) is not special.holds
    assert MODEL.support.holds is True


@pytest.mark.parametrize("member", ["extinction_probability", "target_mean", "bias"])
def test_an_enumerated_formula_has_no_value_where_a_weight_vanishes(member):
    run = filtering.particle_filter(FeynmanKac([a, 1 - a], [], [[1, 2]], [1, 1]), 2)
    assert getattr(run, member).subs(a, 1).has(sympy.nan)
    assert getattr(run, member).subs(a, R(1, 3)) == getattr(run.subs(a, R(1, 3)), member)
    assert not getattr(filtering.particle_filter(MODEL, 2), member).has(sympy.nan)


def test_an_enumerated_variance_has_no_value_where_a_weight_is_infinite():
    model = FeynmanKac([a, 1 - a], [], [[1, 2]], [1 - (1 - a) ** 2, (1 - a) ** 2])
    assert filtering.particle_filter(model, 2, "residual").variance.subs(a, 1) is sympy.nan


def test_a_symbol_that_may_be_zero_is_not_taken_to_be_positive():
    model = FeynmanKac([1], [], [[sympy.Symbol("z", nonnegative=True)]])
    with pytest.raises(ValueError, match="depends on whether .*z is positive"):
        _ = filtering.particle_filter(model, 2).extinction_probability


@pytest.mark.parametrize("at", [(R(1, 3), R(1, 4)), (R(1, 3), 1), (1, R(1, 4)), (1, 1)])
@pytest.mark.parametrize(
    "build",
    [two_steps, lambda a, _: two_steps(a, a, 2), lambda *v: two_steps(*v).with_optimal_proposal()],
)
def test_the_closed_forms_hold_even_where_a_mass_is_zero(build, at):
    general, special = (filtering.particle_filter(build(*v), 3) for v in [(a, r), at])
    values = dict(zip((a, r), at, strict=True))
    assert general.mean.subs(values) == special.mean
    assert general.variance.subs(values) == special.variance


def test_an_enumerated_law_specialises_to_the_numeric_one():
    general = filtering.particle_filter(two_steps(a, r), 2)
    special = filtering.particle_filter(two_steps(F(1, 3), F(1, 4)), 2)
    assert general.law.subs({a: "1/3", "r": 0.25}) == special.law
    assert general.subs(a="1/3", r=0.25).bias == special.bias


def test_subs_computes_each_result_afresh():
    assert resampling.ssp([a, 1 - a], N).subs(a=0.3, N=2).law == resampling.ssp([3, 7], 2).law
    assert coupling.douc([a, 2, 1], [1, 2, a], 2).subs(a, 3).meeting_probability == R(97, 162)
    assert filtering.particle_filter(MODEL, N).subs(a=0.5, g=0.2, h=0.8).variance == 9 / (100 * N)
    sweep = filtering.conditional_filter(MODEL, 2).subs(a=0.5, g=1, h=4)
    assert sweep.kernel.tolist() == [[R(3, 5), R(2, 5)], [R(1, 10), R(9, 10)]]


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ((a, 2), "is negative"),
        ((a, 0), "positive symbol"),
        ((a, "exit()"), "must be a number"),
        ((a,), "write subs"),
        ((a + 1, 2), "replaces symbols"),
    ],
)
def test_a_bad_value_is_refused(values, cause):
    with pytest.raises(ValueError, match=cause):
        MODEL.subs(*values)


def test_results_show_in_a_notebook():
    assert (
        r"\text{meeting probability} & \frac{5}{9}"
        in coupling.douc([3, 2, 1], [1, 2, 3])._repr_latex_()
    )
    assert r"\frac{9}{16}" in resampling.multinomial([1, 3], 2).law._repr_latex_()
    assert "normalizer" in MODEL._repr_latex_()
    large = resampling.residual([1] * 2000)._repr_latex_()
    assert "2000 by 1 entries" in large and "covariance" not in large

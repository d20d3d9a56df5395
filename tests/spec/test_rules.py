import pytest
import sympy
from sympy import Rational as R

from mcoracle.spec import coupling

s, a = sympy.symbols("s a", positive=True)
PAIRS = [([3, 2, 1], [1, 2, 3]), ([1, 1, 0, 0], [0, 2, 1, 0]), ([1], [1])]


@pytest.mark.parametrize("pair", PAIRS)
def test_the_named_rules_are_special_cases(pair):
    assert coupling.by_rule(*pair, lambda s: min(1, s)).joint == coupling.douc(*pair).joint
    assert coupling.by_rule(*pair, 1.0 * s / (1 + s)).joint == coupling.barker(*pair).joint
    assert coupling.by_rule(*pair, lambda _: 0).joint == coupling.independent(*pair).joint


def test_an_irrational_rule_keeps_both_marginals():
    result = coupling.by_rule(*PAIRS[0], s / sympy.sqrt(1 + s**2))
    assert (result.joint * sympy.ones(3, 1)).expand() == result.p
    assert (result.joint.T * sympy.ones(3, 1)).expand() == result.q


@pytest.mark.parametrize("at", [R(1, 3), 1])
def test_a_symbolic_pair_specialises(at):
    rule = (s + s**2) / (1 + s + s**2)
    general = coupling.by_rule([a, 1 - a], [1, 2], rule)
    assert general.joint.subs(a, at) == coupling.by_rule([at, 1 - at], [1, 2], rule).joint


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        (lambda s: s / (2 + s), r"no coupling.*s g\(1/s\)"),
        (lambda s: 1 + s, "no coupling.*not a chance"),
        (lambda s: float(s / (1 + s)), "compute it exactly"),
        (lambda s: 0.1 * min(1, s), "compute it exactly"),
        ("s/(1 + s)", "a function of s"),
    ],
)
def test_a_rule_that_is_no_coupling_is_refused(rule, cause):
    with pytest.raises(ValueError, match=cause):
        _ = coupling.by_rule([1, 3], [3, 1], rule).joint


@pytest.mark.parametrize("g", [s / (2 + s), sympy.sqrt(s), 3 * s / (2 + 2 * s)])
def test_a_rule_that_is_no_coupling_is_refused_for_a_symbolic_pair(g):
    with pytest.raises(ValueError, match="no coupling"):
        _ = coupling.by_rule([a, 1 - a], [1, 1], g).meeting_probability

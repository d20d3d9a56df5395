from fractions import Fraction as F

import pytest
import sympy

from mcoracle import spec
from mcoracle.proofs import NoCoupling, read_rule
from mcoracle.proofs.explorer.rule import read_rules


@pytest.mark.parametrize(
    ("text", "method"),
    [
        ("min(1, s)", "douc"),
        ("g(s) = s/(s+1)", "barker"),
        ("T = 1/(1 + 1/s)", "barker"),
        ("0", "independent"),
        ("(1 + s - |1 - s|)/2", "douc"),
    ],
)
@pytest.mark.parametrize("p", [[3, 2, 1, 0], [sympy.Symbol("a", positive=True), 2, 1, 0]])
def test_a_typed_rule_gives_its_coupling(text, method, p):
    q = [0, 2, 3, 1]
    found = spec.coupling.by_rule(p, q, read_rule(text)).subs(a=3)
    assert found.joint == spec.coupling.METHODS[method]([3, 2, 1, 0], q).joint


@pytest.mark.parametrize(
    "text", ["s/(2 + s)", "min(1, s^2)", "1/2", "min(1, s, 1 - max(0, 1e-9 - |s - 7.3|))"]
)
def test_the_witness_of_a_rule_out_of_balance_has_the_wrong_marginal(text):
    with pytest.raises(NoCoupling) as refusal:
        read_rule(text)
    g, p, q = refusal.value.rule, refusal.value.p, refusal.value.q
    s = p[1] * q[0] / (p[0] * q[1])
    first = p[0] - p[0] * q[1] * g(s) + p[1] * q[0] * g(1 / s)
    assert s == refusal.value.s and first != p[0]
    assert f"the mass {first}, not {p[0]}" in str(refusal.value)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("sqrt(s)", "not a probability"),
        ("1.0001 s/(1 + s)", "not a probability"),
        ("s (s - 1)/(s^2 - 1)", "no value there"),
        ("s^1.01/(1 + s^1.01)", "no coupling"),
        ("x/(1 + x)", "unknown name 'x': use s"),
        ("__import__('os')", "in the rule"),
        ("s < 1", "not a comparison"),
        ("C = s/(1 + s)", "is taken"),
        ("s^99", "past the limit"),
        ("min(" + "s, " * 30 + "1)", "past the limit"),
        (None, "must be text"),
    ],
)
def test_a_bad_rule_is_refused_with_its_cause(text, cause):
    with pytest.raises(ValueError, match=cause):
        read_rule(text)


def test_two_rules_need_two_names():
    assert read_rules(["0", "S2 = s/(1 + s)"])[1](F(1)) == F(1, 2)
    with pytest.raises(ValueError, match="the name r is taken"):
        read_rules(["0", "r = 0"])

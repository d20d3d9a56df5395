from fractions import Fraction as F

import pytest
import z3
from hypothesis import given
from hypothesis import strategies as st

from mcoracle.proofs.core import rules
from mcoracle.proofs.core.evaluation import Undefined, evaluate
from mcoracle.proofs.core.solver import Problem
from mcoracle.proofs.core.terms import (
    ProofError,
    apply,
    entry,
    equal,
    forall,
    implies,
    index,
    number,
    size,
    total,
    when,
)

n, m = size("n"), size("m")
x, y = index("x", n), index("y", n)
a, b = entry("a"), entry("b")
fx, fy = entry("f", x), entry("f", y)


def floor(term):
    return apply("floor", term)


def valid(formula):
    answer = Problem(~formula).solve(20)
    assert answer != "unknown"
    return answer == "unsat"


@pytest.mark.parametrize(
    "formula",
    [
        equal((a + b) * (a - b), a**2 - b**2),
        equal(a**0, 1),
        equal(a**1, a),
        equal(number(F(2, 3)) * 3, 2),
        (a <= b) | (b < a),
        ~((a <= b) & (b < a)),
        apply("iff", a < b, ~(b <= a)),
        when(a >= 0, a, 0 - a) >= 0,
        implies(~equal(b, 0), equal(a / b * b, a)),
        implies(a >= 0, equal((a ** F(1, 2)) ** 2, a) & (a ** F(1, 2) >= 0)),
        equal(number(0) ** F(1, 2), 0),
        equal(number(8) ** F(2, 3), 4),
        equal(number(2**12) ** F(1, 12), 2),
        implies((a >= 0) & (a <= 1), (a**3 <= a ** F(27, 13)) & (a ** F(27, 13) <= a**2)),
        implies(a >= 1, (a**2 <= a ** F(27, 13)) & (a ** F(27, 13) <= a**3)),
        (floor(a) <= a) & (a < floor(a) + 1),
        implies(a >= 0, floor(a) >= 0),
        implies(a < 0, floor(a) <= -1),
        implies(floor(a) < n, floor(a) <= n - 1),
        implies(n < m, n + 1 <= m),
        n >= 1,
        equal(total(x, fx), total(y, fy)),
        apply("iff", forall(x, fx >= 0), forall(y, fy >= 0)),
    ],
)
def test_the_solver_knows(formula):
    assert valid(formula)


@pytest.mark.parametrize(
    "formula",
    [
        a < a,
        (a <= b) & (b <= a),
        apply("iff", a < b, a <= b),
        equal(a / a, 1),
        equal(number(0) / a, 1),
        implies(equal(b, 0), equal(a / b * b, a)),
        implies(equal(a / b, a / b), ~equal(b, 0) | equal(a, 0)),
        implies(equal(a ** F(1, 2), a ** F(1, 2)), a >= 0),
        implies(a >= 0, a ** F(1, 2) > 0),
        implies((a >= 0) & equal(a ** F(1, 2), a ** F(1, 2)), a > 0),
        # Below zero a root is read as 0, so nothing may rule that value out.
        implies(a < 0, ~equal(a ** F(1, 3), 0)),
        implies(a < 0, ~equal(a ** F(14, 13), 0) | (a > -1)),
        implies(equal(a, -1), ~equal(a ** F(1, 13), 0) & ~equal(a ** F(14, 13), 0)),
        implies(equal(a, 0), ~equal(a ** F(1, 13), 0)),
        implies(equal(a, 0), ~equal(a ** F(14, 13), 0)),
        implies(equal(a, 1), ~equal(a ** F(14, 13), 1)),
        implies(equal(a, 2**13), ~equal(a ** F(14, 13), 2**14)),
        implies(equal(a, F(1, 2**13)), ~equal(a ** F(14, 13), F(1, 2**14))),
        floor(a) < a,
        a < floor(a) + F(99, 100),
        *[~equal(floor(a), whole) for whole in (-1, 0, 1)],
        *[~equal(n, m + step) for step in (-1, 0, 1)],
        n > 1,
        n <= 1000,
        equal(fx, fy),
        equal(total(x, fx), total(x, fy)),
        forall(x, fx >= 0),
        ~forall(x, fx >= 0),
        implies(forall(x, fx >= 0), forall(x, fx >= 1)),
        x >= 1,
    ],
)
def test_the_solver_does_not_claim(formula):
    assert not valid(formula)


def test_a_root_past_the_largest_degree_is_only_bracketed():
    assert not valid(equal(number(2**13) ** F(1, 13), 2))


def test_a_number_is_not_a_problem():
    with pytest.raises(ProofError, match="^a number is not a formula$"):
        Problem(a)


def test_unknown_is_a_failure(monkeypatch):
    monkeypatch.setattr(z3.Solver, "check", lambda _: z3.unknown)
    with pytest.raises(ProofError, match="z3 says unknown$"):
        rules.pointwise(a <= a)


@pytest.mark.parametrize(("seconds", "milliseconds"), [(2.5, 2500), (0, 1)])
def test_the_time_limit_reaches_z3_and_is_never_zero(monkeypatch, seconds, milliseconds):
    options = {}
    monkeypatch.setattr(z3.Solver, "set", lambda _, **given: options.update(given))
    rules.pointwise(a <= a, seconds=seconds)
    assert options == {"timeout": milliseconds, "ctrl_c": False}


small = st.fractions(-3, 3, max_denominator=3)
reals = st.recursive(
    st.sampled_from([a, b]) | small.map(number),
    lambda inner: st.one_of(
        st.builds(apply, st.sampled_from("+-*/"), inner, inner),
        st.builds(lambda s, t, u: when(s < t, u, s), inner, inner, inner),
        st.builds(pow, inner, st.integers(0, 3)),
        inner.map(floor),
    ),
    max_leaves=8,
)


@given(reals, small, small)
def test_the_solver_never_rules_out_the_true_value(term, first, second):
    try:
        value = evaluate(term, {"a": first, "b": second})
    except Undefined:
        value = term
    assert Problem(equal(a, first), equal(b, second), equal(term, value)).solve(20) == "sat"

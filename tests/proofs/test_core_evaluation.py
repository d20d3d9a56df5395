import math
from fractions import Fraction as F

import pytest
import sympy

from mcoracle.proofs.core import rules
from mcoracle.proofs.core.evaluation import TooClose, Undefined, evaluate
from mcoracle.proofs.core.terms import (
    ProofError,
    apply,
    conditions,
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
x, i = index("x", n), index("i", m)
a, b, zero = entry("a"), entry("b"), number(0)
yes, no = equal(0, 0), equal(0, 1)
root2, root3 = number(2) ** F(1, 2), number(3) ** F(1, 2)
VALUES = {"n": 3, "m": 2, "x": 2, "a": F(-7, 2), "b": 2, "f": [[1, 2, 3], [10, 20, 30]]}


@pytest.mark.parametrize(
    ("term", "value"),
    [
        (a + b, F(-3, 2)),
        (a - b, F(-11, 2)),
        (a * b, -7),
        (a / b, F(-7, 4)),
        (zero / a, 0),
        (a**3, F(-343, 8)),
        (zero**0, 1),
        (apply("floor", a), -4),
        (n + x, 5),
        (entry("f", 1, x), 30),
        (total(x, x), 3),
        (total(i, total(x, (x + 1) * entry("f", i, x))), 154),
        (when(yes, a, a / zero), F(-7, 2)),
        (when(no, a / zero, b), 2),
        (zero ** F(1, 1000), 0),
        (number(1) ** F(1, 1000), 1),
    ],
)
def test_rational_terms_have_exact_values(term, value):
    result = evaluate(term, VALUES)
    assert (type(result), result) == (F, value)


@pytest.mark.parametrize(
    ("formula", "truth"),
    [
        (a <= b, True),
        (a <= a, True),
        (b <= b - F(1, 9), False),
        (a < a + F(1, 9), True),
        (a < a, False),
        (b < a, False),
        (equal(a, a), True),
        (equal(a, b), False),
        (equal(b, a), False),
        (yes & yes, True),
        (yes & no, False),
        (no & yes, False),
        (no | yes, True),
        (yes | yes, True),
        (no | no, False),
        (~no, True),
        (~yes, False),
        (apply("iff", no, no), True),
        (apply("iff", no, yes), False),
        (implies(no, a / zero <= 1), True),
        (implies(yes, no), False),
        (implies(yes, yes), True),
        (forall(x, x <= 2), True),
        (forall(x, x <= 1), False),
        (forall(x, x >= 1), False),
        (forall(x, no), False),
        (equal(number(F(9, 4)) ** F(3, 2), F(27, 8)), True),
        (equal(number(2**12) ** F(1, 12), 2), True),
        (equal((root2 + root3) ** 2, 2 * root2 * root3 + 5), True),
        ((root2 + root3) ** 2 + F(1, 10**300) <= 2 * root2 * root3 + 5, False),
        (root2 < root3, True),
        (number(12) ** F(10**9 - 1, 10**9 + 1) < 12, True),
        (number(F(1, 2)) ** F(1999, 1000) <= F(1, 4), False),
        (number(F(1, 2)) ** F(2001, 1000) <= F(1, 4), True),
        (number(F(1, 3)) ** F(10**9 + 1, 10**9) < F(1, 3), True),
    ],
)
def test_formulas_have_their_truth_values(formula, truth):
    assert evaluate(formula, VALUES) is truth


@pytest.mark.parametrize(
    ("term", "cause"),
    [
        (a / zero, "a division by zero"),
        (0 * (a / (b - 2)), "a division by zero"),
        (yes | (a / zero <= 1), "a division by zero"),
        (forall(x, a / (x - 2) <= 0), "a division by zero"),
        (a ** F(1, 3), "a root of a negative number"),
        (number(F(-1, 9)) ** F(1, 2), "a root of a negative number"),
    ],
)
def test_an_undefined_term_has_no_value(term, cause):
    with pytest.raises(Undefined, match=f"^{cause}$"):
        evaluate(term, VALUES)


def test_numbers_too_close_to_compare_are_not_called_equal():
    with pytest.raises(TooClose):
        evaluate(equal(number(2 + F(1, 10**1500)) ** F(1, 13), number(2) ** F(1, 13)), {})


def test_a_high_root_of_a_number_lost_in_cancellation_is_enclosed():
    tiny = (root2 + root3) ** 2 + F(1, 10**300) - (2 * root2 * root3 + 5)
    assert evaluate((tiny ** F(1, 13) < F(1, 10**23)) & (tiny ** F(1, 13) > F(1, 10**24)), {})


@pytest.mark.parametrize(
    ("term", "whole"),
    [
        (number(1 - F(1, 10**40)) ** F(1, 2), 0),
        (number(1 + F(1, 10**40)) ** F(1, 2), 1),
        (0 - number(1 + F(1, 10**40)) ** F(1, 13), -2),
        (root2 * 10**30, math.isqrt(2 * 10**60)),
        ((root2 + 1) * (root2 - 1), 1),
        (number(F(9, 4)) ** F(1, 2), 1),
    ],
)
def test_the_floor_of_an_irrational_number_is_exact(term, whole):
    assert evaluate(apply("floor", term), {}) == whole


def test_a_floor_beyond_the_working_precision_is_not_guessed():
    with pytest.raises(TooClose):
        evaluate(apply("floor", root2 * 10**2000), {})


def test_a_floor_cannot_make_contradictory_hypotheses_look_satisfied():
    false = equal(apply("floor", number(1 - F(1, 10**40)) ** F(1, 2)), 1)
    absurd = rules.pointwise(no, rules.assume(false))
    with pytest.raises(ProofError, match="the witness does not satisfy"):
        rules.theorem([false], absurd, list(map(rules.pointwise, conditions(false))), {})


def test_an_entry_that_only_floating_point_could_evaluate_is_refused():
    with pytest.raises(ProofError, match="not an exact real number"):
        evaluate(a > 0, {"a": sympy.sin(1)})


def test_entries_may_be_sympy_numbers():
    assert type(evaluate(a, {"a": sympy.Rational(1, 3)})) is F
    assert evaluate(a * a, {"a": sympy.sqrt(2)}) == 2


@pytest.mark.parametrize(
    ("term", "values", "complaint"),
    [
        *[
            (a, {"a": value}, "is not an exact real number")
            for value in (0.5, "1", [1], sympy.Float(0.5), sympy.I, sympy.Symbol("t", real=True))
        ],
        *[(n, {"n": count}, "a size is a whole number, at least 1") for count in (0, 2.0, True)],
        *[(x, {"n": 2, "x": at}, "x is out of range") for at in (-1, 2, F(1, 2))],
        *[(entry("f", at), {"f": [1, 2]}, f"f has no entry {at}") for at in (-1, 2, F(1, 2))],
    ],
)
def test_values_outside_the_language_are_refused(term, values, complaint):
    with pytest.raises(ProofError, match=f"{complaint}$"):
        evaluate(term, values)


def test_a_set_may_have_one_element():
    assert evaluate(total(x, n + x), {"n": 1}) == 1

import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st
from sympy import Add, Min, Rational, floor, sqrt, symbols

from mcoracle.spec import LimitExceeded
from mcoracle.spec.factoring import factor

a, b, c = symbols("a b c", positive=True)
ZERO = (a + 1) ** 2 - a**2 - 2 * a - 1
formulas = st.recursive(
    st.sampled_from([a, b, c, a - b, Rational(2, 3), Rational(-5)]),
    lambda inner: st.one_of(
        st.builds(Add, inner, inner),
        st.builds(sympy.Mul, inner, inner),
        st.builds(pow, inner.filter(sympy.cancel), st.sampled_from([-2, -1, 2])),
    ),
    max_leaves=6,
)


@given(formulas, formulas)
def test_the_factors_are_those_that_sympy_finds(first, second):
    assert factor(first + second) == sympy.factor(first + second)


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (a / 2 + Rational(1, 2), "(a + 1)/2"),
        (1 - a, "1 - a"),
        (a + 1, "a + 1"),
        (2 * a + 2, "2*(a + 1)"),
        (ZERO * (b + 1), "0"),
        (Rational(2, 3), "2/3"),
        (1 / (2 * a + 2) ** 2 - 1 / (a + 1) ** 2, "-3/(4*(a + 1)**2)"),
        (floor(a) ** 2 - Min(a, b) ** 2, "(floor(a) - Min(a, b))*(floor(a) + Min(a, b))"),
        ((sqrt(2) + 1) * (sqrt(2) - 1) - 1, "0"),
        (b * sqrt(a) + sqrt(a), "sqrt(a)*(b + 1)"),
    ],
)
def test_a_factored_value_has_one_short_form(value, text):
    assert str(factor(value)) == text


def test_coefficients_may_be_long():
    value = (a + 2**70) * (a + 2**80) * (3 * a + 2**75 * b)
    assert factor(value.expand()) == value


def test_a_product_is_not_multiplied_out():
    value = (a + b + c + 1) ** 1000 / (a + 1) ** 5000
    assert factor(value) == value


def test_shared_denominators_do_not_pile_up():
    d = a + b + c + 1
    value = Add(*(a**k / d**10 for k in range(4)))
    assert factor(value) == (a + 1) * (a**2 + 1) / d**10


@pytest.mark.parametrize("large", [a**2001, a**-2001, (a + b + c) ** 62, (a + b + c) ** -62])
def test_a_long_polynomial_is_refused(large):
    with pytest.raises(LimitExceeded, match="2,000 terms or degrees"):
        factor(large + 1)


def test_a_denominator_that_cancels_to_zero_is_named():
    with pytest.raises(ValueError, match="divides by zero"):
        factor(1 / ZERO + b / ZERO)

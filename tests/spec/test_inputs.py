from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from sympy import Float, I, Matrix, Rational, Symbol, nan, oo, sqrt

from mcoracle.spec.resampling import multinomial

VALUES = [0.62, 0.28, 0.1, 0.0]
CLEAN = [Rational(31, 50), Rational(7, 25), Rational(1, 10), 0]
FORMS = {
    "list": VALUES,
    "tuple": tuple(VALUES),
    "dict values": dict(enumerate(VALUES)).values(),
    "ints": [62, 28, 10, 0],
    "strings": ["31/50", " 0.28 ", "1e-1", "0"],
    "fractions": [Fraction(62, 100), Fraction(7, 25), Fraction(1, 10), 0],
    "decimals": [Decimal(str(value)) for value in VALUES],
    "sympy floats": [Float(0.62), Float("0.28", 30), Float(0.1), Float(0)],
    "sympy column": Matrix(CLEAN),
    "sympy row": Matrix([CLEAN]),
    **{kind: np.array(VALUES, kind) for kind in ["f2", "f4", "f8", ">f8", "O", "U8"]},
    **{kind: np.array([124, 56, 20, 0], kind) for kind in ["i1", "u1", "i8", "u8", "g"]},
    "float32 scalars": list(np.array(VALUES, "f4")),
    "0-d arrays": list(map(np.array, VALUES)),
    "strided": np.repeat(VALUES, 3)[::3],
    "reversed": np.array(VALUES[::-1])[::-1],
    "column": np.array([VALUES]).T,
    "row": np.array([VALUES]),
    "unmasked": np.ma.array(VALUES),
    "Series": pd.Series(VALUES, index=[9, 3, 1, 0]),
    "float32 Series": pd.Series(VALUES, dtype="float32"),
    "nullable Series": pd.Series([62, 28, 10, 0], dtype="Int64"),
    "DataFrame column": pd.DataFrame({"w": VALUES}),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_container_gives_the_same_weights(form):
    assert list(multinomial(FORMS[form]).weights) == CLEAN


def test_generators_and_booleans_are_weights():
    assert list(multinomial(value for value in VALUES).weights) == CLEAN
    assert list(multinomial(np.array([False, True])).weights) == [0, 1]


def test_a_float_means_its_shortest_decimal_and_a_fraction_itself():
    assert multinomial([Float(0.1 + 0.2), "0.69999999999999996"]).weights[0] == Rational(
        "0.30000000000000004"
    )
    assert multinomial([Fraction(0.1), 1 - Fraction(0.1)]).weights[0] == Fraction(0.1)


def test_a_long_sympy_float_keeps_all_its_digits():
    digits = "0.1234567890123456789012345"
    assert multinomial([Float(digits, 25), 1 - Rational(digits)]).weights[0] == Rational(digits)


def test_an_array_may_hold_one_weight():
    assert list(multinomial(np.array([0.3])).weights) == [1]


def test_expressions_keep_their_exact_value():
    a = Symbol("a")
    assert list(multinomial([0.1 * a, 1 - a / 10]).weights) == [a / 10, 1 - a / 10]
    assert list(multinomial([a * (1 - a), a**2, 1 - a]).weights) == [a * (1 - a), a**2, 1 - a]
    assert multinomial([(a + 1) ** 2, 1]).weights[1] == 1 / ((a + 1) ** 2 + 1)
    assert multinomial([sqrt(2), 1]).weights[1] == 1 / (1 + sqrt(2))


def test_symbolic_weights_that_sum_to_one_are_left_as_they_are():
    a, b = Symbol("a"), Symbol("b")
    law = [a / (a + b), b / (a + b)]
    assert list(multinomial(law).weights) == law


def test_a_sum_too_long_to_simplify_still_normalises():
    weights = [1 / (1 + Symbol(f"a{k}")) for k in range(12)]
    assert multinomial(weights).weights[0] == weights[0] / sum(weights)


@pytest.mark.parametrize(
    ("weights", "cause"),
    [
        ([], "weights is empty"),
        ([0, 0.0], "weights is all zero"),
        ([1, -1e-300], r"weights\[1\] is negative"),
        ([-Symbol("a", positive=True)], r"weights\[0\] is negative"),
        ([Symbol("a") - 2, 1 - Symbol("a")], "weights has a negative entry, as its sum is -1"),
        ([1, float("nan")], r"weights\[1\] is NaN"),
        (pd.Series([1, None]), "NaN"),
        (np.ma.array([1, 2], mask=[0, 1]), r"weights\[1\] must be a number"),
        ([np.inf], "infinite"),
        *(([value], "finite real number") for value in (oo, -oo, nan, I)),
        *(([value], "must be a real number") for value in (None, 1j, [1], np.array([True]))),
        (np.ones((2, 2)), "must be a real number"),
        (Matrix([[1, 2], [3, 4]]), "must be a real number"),
        *((value, "a list or an array") for value in ("12", b"12", {1: 2}, {1}, 1, np.array(1))),
        (["a"], "must be a number"),
        (["1+1"], "must be a number"),
        (["exit()"], "must be a number"),
    ],
)
def test_bad_weights_get_their_cause(weights, cause):
    with pytest.raises(ValueError, match=cause):
        multinomial(weights)


@pytest.mark.parametrize(
    "n", [1000, 1e3, "1e3", np.int16(1000), Float(1000), Rational(1000), Fraction(1000)]
)
def test_a_whole_number_in_any_type_is_a_count(n):
    result = multinomial([1], n)
    assert (type(result.n), result.n) == (int, 1000)


@pytest.mark.parametrize("n", [0, -1, 2.5, True, sqrt(2), Symbol("n", negative=True)])
def test_nothing_else_is_a_count(n):
    with pytest.raises(ValueError, match="^n must be a positive integer, not"):
        multinomial([1], n)

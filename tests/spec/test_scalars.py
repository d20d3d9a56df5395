import pytest
from sympy import QQ, Max, Min, Rational, S, Symbol, symbols

from mcoracle.spec import scalars

a = Symbol("a", nonnegative=True)


def test_ints_mix_with_expressions_on_either_side():
    assert scalars.minimum(a, 1) == scalars.minimum(1, a) == Min(a, 1)
    assert scalars.equal(a, 1).subs(a, 1) is scalars.equal(1, a).subs(a, 1) is S.true
    assert scalars.quotient(a, 2) == a / 2
    assert scalars.matrix([[a], [QQ(1, 2)]]).tolist() == [[a], [Rational(1, 2)]]


def test_only_brief_formulas_are_compared():
    brief, long = (sum(symbols(f"x:{count}", positive=True)) for count in (99, 100))
    assert (scalars.minimum(brief, 0), scalars.maximum([brief, 0])) == (0, brief)
    assert type(scalars.minimum(long, 0)) is Min and type(scalars.maximum([long, 0])) is Max


def test_the_size_of_formulas_counts_each_part_as_it_is_written():
    assert scalars.nodes([[a, S.Half, QQ(1, 2)], [(a + 1) * Min(a + 1, 2), a < 1]]) == 9 + 3


def test_rationals_stay_rationals():
    assert not scalars.is_symbolic([scalars.maximum([QQ(1, 2), QQ(1, 3)])])


@pytest.mark.parametrize("zero", [0, QQ(0), S.Zero, a])
def test_a_quotient_by_zero_is_zero(zero):
    assert scalars.expression(scalars.quotient(1, zero)).subs(a, 0) == 0


def test_a_whole_part_that_the_symbols_settle_is_an_int():
    assert scalars.whole_part(S(2) ** Rational(3, 2)) == 2

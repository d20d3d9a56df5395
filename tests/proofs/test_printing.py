from fractions import Fraction

import pytest

from mcoracle.proofs.core.terms import entry, equal, forall, implies, number, total, when
from mcoracle.proofs.notation import absolute, maximum, minimum, root
from mcoracle.proofs.printing import Printer
from mcoracle.proofs.theorems.pair import DOUC, PAIR, p, q, x, y

a, b, c = map(entry, "abc")


@pytest.mark.parametrize(
    ("term", "text"),
    [
        (number(-1) ** 2, "(−1)²"),
        (a * -2, "a (−2)"),
        (a - -2, "a − (−2)"),
        (a / b * c, "(a/b) c"),
        (root(absolute(a)), "√(|a|)"),
        (a - b - c, "a − b − c"),
        (a - (b - c), "a − (b − c)"),
        (a / (b * c), "a/(b c)"),
        ((a + b) ** 2 * root(a * b), "(a + b)² √(a b)"),
        (a ** Fraction(2, 3), "a^(2/3)"),
        (minimum(a, b) + maximum(a, b) * absolute(c), "min(a, b) + max(a, b) |c|"),
        (when(a > 0, b + c), "[a > 0] (b + c)"),
        (when(a < b, c, 1), "(c if a < b, else 1)"),
        (total(x, p(x) + q(x)) * a, "(Σ_x (p(x) + q(x))) a"),
        (total(x, p(x) * total(y, q(y))), "Σ_x p(x) (Σ_y q(y))"),
        (implies(implies(a >= 0, b >= 0), ~equal(c, 0)), "(a ≥ 0 ⇒ b ≥ 0) ⇒ c ≠ 0"),
        (~forall(x, p(x) >= 0), "not (for all x: p(x) ≥ 0)"),
    ],
)
def test_a_term_is_written_with_the_brackets_that_it_needs(term, text):
    assert Printer(()).show(term) == text


def test_the_glossary_defines_each_name_that_was_used_and_no_other():
    printer = Printer(PAIR.definitions)
    assert printer.show(DOUC <= 1) == "C ≤ 1"
    assert [line.split(" = ")[0] for line in printer.glossary()] == ["m(x, y)", "D(x)", "C"]

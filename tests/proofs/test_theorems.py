from dataclasses import replace
from fractions import Fraction
from functools import cache
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mcoracle import proofs
from mcoracle.proofs import catalogue
from mcoracle.proofs.catalogue import THEOREMS
from mcoracle.proofs.checking import Tie, derivation, hold_against_spec
from mcoracle.proofs.core.evaluation import evaluate
from mcoracle.proofs.core.terms import ProofError, Term, forall, number, rewrite
from mcoracle.proofs.notation import parts
from mcoracle.proofs.theorems import douc, other_couplings, pair, resampling

each_theorem = pytest.mark.parametrize("result", THEOREMS, ids=lambda result: result.name)


def test_everything_holds_and_says_what_was_checked():
    records = {record.name: record for record in proofs.check_all()}
    assert {name: record.problem for name, record in records.items() if not record.holds} == {}
    every_size = ["A0", "A1", "A2", "A3", "A4", "A6", "B1", "B1-stratified", "B1-residual", "B2"]
    assert {records[name].scope for name in every_size} == {"every size"}
    assert records["A2-two-states"].scope == "2 states"
    assert all("paper argument" in records[name].scope for name in ("A8", "C1"))


@each_theorem
def test_a_result_for_every_size_assumes_nothing_about_a_size(result):
    fixed = any(h.op == "=" and h.args[0].op == "size" for h in result.setting.hypotheses)
    assert fixed != ("every size" in result.scope)


@each_theorem
@settings(max_examples=15)
@given(seed=st.integers(0, 10**9), size=st.integers(1, 4))
def test_each_accepted_theorem_is_true_at_random_exact_inputs(result, seed, size):
    values = result.setting.sample(Random(seed), size)
    for theorem in derivation(result).theorems:
        assert all(evaluate(hypothesis, values) for hypothesis in theorem.step.hypotheses)
        assert evaluate(theorem.step.conclusion, values)


@cache
def samples(setting):
    return [setting.witness(), *(setting.sample(Random(seed), 1 + seed % 3) for seed in range(12))]


@each_theorem
def test_the_random_inputs_include_zeros(result):
    laws = (values[name] for values in samples(result.setting) for name in "pwW" if name in values)
    assert any(0 in law for law in laws)


def mutants(claim):
    """Yield a claim with a side negated or scaled, a sign flipped, or a constant changed."""
    left, right = claim.args
    if claim.op != "iff":
        yield from (Term(claim.op, sides) for sides in [(right, left), (left, 0 - right)])
        yield from (Term(claim.op, sides) for sides in [(left * 2, right), (left + 1, right)])
    for target in list(dict.fromkeys(parts(claim)))[:40]:
        if target.op in ("+", "-"):
            changed = Term("+" if target.op == "-" else "-", target.args)
        elif target.op in ("number", "power"):
            changed = replace(target, value=target.value + 1)
        else:
            continue
        yield rewrite(claim, lambda part, _, t=target, c=changed: c if part == t else None)


def is_false(claim, setting):
    for x in claim.free:
        claim = forall(x, claim)
    try:
        return not all(evaluate(claim, values) for values in samples(setting))
    except ArithmeticError, ProofError:
        return False


@each_theorem
def test_a_false_mutant_of_a_theorem_is_rejected(result):
    for k, claim in enumerate(result.claims):
        false = [mutant for mutant in mutants(claim) if is_false(mutant, result.setting)]
        assert false
        for mutant in [*false[:1], *false[1:][-2:]]:
            claims = (*result.claims[:k], mutant, *result.claims[k + 1 :])
            with pytest.raises(ProofError):
                derivation(replace(result, claims=claims))


def without(result, k):
    kept = tuple(h for j, h in enumerate(result.setting.hypotheses) if j != k)
    return replace(result, setting=replace(result.setting, hypotheses=kept))


# These are true without the hypotheses at these places: the signs of p and q, or their sums.
SPARE = {
    **dict.fromkeys(["A1", "A2-two-states", "A6"], {0, 1}),
    **dict.fromkeys(["A3", "A4", "independent"], {2, 3}),
    "overlap": {3},
    "A9": {2},
}


@each_theorem
def test_a_theorem_is_rejected_without_a_hypothesis_that_it_needs(result):
    spare = set()
    for k in range(len(result.setting.hypotheses)):
        try:
            derivation(without(result, k))
        except ProofError:
            continue
        spare.add(k)
    assert spare == SPARE.get(result.name, set())


def test_a_proof_must_reach_its_statement():
    with pytest.raises(ProofError, match="does not reach"):
        derivation(replace(douc.A1, derive=lambda *_: None))


def test_a_true_theorem_about_the_wrong_quantity_is_not_tied_to_the_spec():
    wrong = Tie(pair.DOUC, pair.TIES["G"].spec)
    with pytest.raises(ProofError, match="has 5/9 where the spec has 7/12"):
        hold_against_spec(replace(douc.A1, ties=(wrong,)))
    with pytest.raises(ProofError, match="not in the statement"):
        hold_against_spec(replace(douc.A1, ties=pair.tied("G")))
    with pytest.raises(ProofError, match="nothing ties"):
        hold_against_spec(replace(douc.A1, ties=()))


def test_a_failed_theorem_is_reported_and_not_raised(monkeypatch):
    claims = (resampling.MULTINOMIAL <= resampling.RESIDUAL,)
    monkeypatch.setitem(catalogue.ENTRIES, "B", replace(resampling.B1_RESIDUAL, claims=claims))
    record = proofs.check("B")
    assert (record.holds, record.conclusions) == (False, ())
    assert "z3 says sat" in record.problem


def test_a_constant_that_is_wrong_by_a_hair_is_rejected():
    above, below = other_couplings.RANGE.claims
    tighter = below.args[0] <= number(1 - Fraction(1, 10**40))
    with pytest.raises(ProofError):
        derivation(replace(other_couplings.RANGE, claims=(above, tighter)))


@pytest.mark.parametrize(
    ("name", "values"),
    [("R1", ["2/3", "5/9"]), ("R2", ["1", "1/2"]), ("R3", ["3/8", "11/32"]), ("R4", ["1", "1/2"])],
)
def test_each_refutation_has_its_exact_values(name, values):
    assert [line.formula.split(" = ")[-1] for line in proofs.check(name).steps] == values


def test_a_witness_that_refutes_nothing_fails(monkeypatch):
    tie = replace(catalogue.ENTRIES["R1"], compute=lambda: {"O": 1, "C": 1})
    monkeypatch.setitem(catalogue.ENTRIES, "R1", tie)
    assert not proofs.check("R1").holds


def test_an_unknown_name_lists_the_known_ones():
    with pytest.raises(ValueError, match="choose from A0, A1"):
        proofs.check("Z9")

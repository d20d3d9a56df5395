import math
import pickle
import subprocess
import sys
import time
from fractions import Fraction as F
from random import Random

import numpy as np
import pytest

from mcoracle import proofs, spec
from mcoracle.proofs.core.evaluation import evaluate
from mcoracle.proofs.core.terms import ProofError
from mcoracle.proofs.explorer import deduction, search, worker
from mcoracle.proofs.explorer.claims import parse
from mcoracle.proofs.explorer.decision import Question
from mcoracle.proofs.explorer.lemmas import Prover
from mcoracle.proofs.explorer.quantities import CANDIDATES, Quantities
from mcoracle.proofs.explorer.rule import read_rules
from mcoracle.proofs.explorer.witnesses import Guess, Judge
from mcoracle.proofs.theorems.pair import METHODS, PAIR, QUANTITIES
from mcoracle.proofs.theorems.samples import random_law

RULES = read_rules(["(s + s^2)/(1 + s + s^2)", "L = s/sqrt(1 + s^2)"])
ALL = Quantities(RULES)


def answer(claim, states=None, seconds=60, best=None):
    *_, last = worker.answers(Question(claim, states, time.time() + seconds, RULES, best))
    return last


@pytest.mark.parametrize(
    "claim",
    [
        "C <= O",
        "C >= O**2",
        "0 <= I <= B <= C <= G <= O <= BC <= 1",
        "O - C <= 1/4",
        "O - C < 0.25 + 1e-100",
        "1 - C <= 2 TV",
        "sqrt(C) >= O",
        "C >= O^2.001",
        "C >= max(O^3, 2O - 1)",
        "G >= (1 - TV)/(1 + TV)",
        "O - G <= 3 - 2 sqrt(2)",
        "B >= C/2",
        "B <= (1 + I)/2",
        "TV <= sqrt(1 - BC^2)",
        "maximal + TV == 1",
        "O > 0 implies O <= C/O <= 1",
        "O == 0 or C > 0",
        "C == O implies G == O",
    ],
)
def test_a_true_claim_is_proved_for_every_size(claim):
    decision = answer(claim)
    assert (decision.verdict, decision.scope, decision.witness) == ("proved", "every size", None)


@pytest.mark.parametrize(
    "claim",
    [
        "C >= BC^4/2",
        "G (2 - C) >= BC^2",
        "2 B - I <= BC^2",
        "G == O iff C == O",
        "B < C or I == C",
        "BC == O iff C == O^2",
        "G == O/(2 - O) iff C == O^2",
        "C >= 1 - sqrt(1 - BC^4)",
        "BC > 0 implies C > BC^4/2",
        "BC >= 0.9 implies B >= 0.32",
        "R <= C",
        "R >= G^2/2",
        "B <= R <= L",
    ],
)
def test_a_lemma_is_found_and_its_theorem_is_true_at_random_exact_pairs(claim):
    formula = Question(claim, None, 0, RULES).parsed()
    found = Prover(ALL, ALL.mentioned(formula), None).by_lemmas(formula, 20)
    assert found.lemmas and found.theorem.step.conclusion == ALL.meaning(formula)
    assert found.theorem.step.hypotheses == set(PAIR.hypotheses)
    for seed in range(8):
        assert evaluate(found.theorem.step.conclusion, PAIR.sample(Random(seed), 1 + seed % 3))


@pytest.mark.parametrize("claim", ["C >= BC^2", "R >= 0.667 C", "G == C iff C == O^2", "G <= BC^2"])
def test_no_lemma_proves_a_false_claim(claim):
    formula = Question(claim, None, 0, RULES).parsed()
    assert Prover(ALL, ALL.mentioned(formula), None).by_lemmas(formula, 0.2) is None


def test_the_answer_shows_the_lemma():
    decision = answer("C >= BC^4/2")
    (lemma,) = decision.lemmas
    assert (lemma.states, lemma.gives, decision.theorems) == (("x", "y"), "BC⁴ ≤ 2 C", ())
    assert lemma.formula in str(decision) and "r(x) = √(p(x) q(x))" in str(decision)


def test_a_theorem_about_another_quantity_than_the_specs_is_not_reported(monkeypatch):
    formula = parse("C <= O")
    found = Prover(ALL, ["C", "O"], None).from_known(formula, 20)
    monkeypatch.setattr(Quantities, "exact", lambda *_: F(1, 7))
    with pytest.raises(ProofError, match="a proved claim fails"):
        deduction.try_out(found, ALL, formula)


@pytest.mark.parametrize(
    ("claim", "low", "high"),
    [("R >= k*C", F(2, 3), F(2, 3)), ("C >= O^k", 2, 2), ("O - G <= k", 0.171572, 0.1717)],
)
def test_the_best_constant_lies_between_a_proved_and_a_refuted_value(claim, low, high):
    decision = answer(claim, best="k")
    best, witness = decision.best, decision.witness
    assert decision and low <= best.proved <= high and 0 < abs(best.refuted - best.proved) < 3e-4
    values = {name: ALL.exact(name, witness.p, witness.q) for name in witness.values}
    assert not evaluate(Question(claim, None, 0, RULES, "k").parsed(best.refuted), values)


def test_a_constant_that_nothing_saves_has_no_proved_value():
    decision = answer("C > k^2", best="k")
    assert (decision.verdict, decision.best.proved) == ("unknown", None)


def test_the_best_answer_so_far_outlives_the_time_limit(monkeypatch):
    early, cut = (pickle.dumps(answer(claim)) for claim in ("C <= O", "C == O"))

    def late(*_, **__):
        raise subprocess.TimeoutExpired([], 1, early + cut[:-9])

    monkeypatch.setattr(subprocess, "run", late)
    assert proofs.decide("C <= k*O", best="k").theorems == ("A1",)


def test_a_witness_may_need_dozens_of_states():
    witness = answer("C <= 0.1 implies G <= 0.2").witness
    assert len(witness.p) > 8
    assert spec.coupling.douc(witness.p, witness.q).meeting_probability <= F(1, 10)
    assert spec.coupling.gumbel(witness.p, witness.q).meeting_probability > F(1, 5)


def test_candidates_can_be_named():
    assert answer("O^2 <= C₂ <= O").verdict == "proved"
    witness = answer("C_{3} <= G", 5).witness
    exact = spec.coupling.douc(witness.p, witness.q, 3).meeting_probability
    assert witness.values["C_3"] == str(exact)


def test_a_proof_names_the_theorems_that_it_needs():
    assert answer("O^2 <= C <= O").theorems == ("A1", "A3")


def test_a_claim_asked_at_one_size_is_still_proved_for_all_if_it_can_be():
    assert answer("C <= O", 3).scope == "every size"


@pytest.mark.parametrize(
    ("claim", "states"),
    [("C == 1", 1), ("C == O", 2), ("G == C", 2), ("I >= O - O^2/2", 2), ("B >= 0.6 C", 5)],
)
def test_a_claim_true_up_to_one_size_is_proved_there_and_refuted_beyond(claim, states):
    decision = answer(claim, states)
    assert (decision.verdict, decision.scope.split()[0]) == ("proved", str(states))
    assert "only" in decision.reason
    assert answer(claim).verdict == "refuted"
    for more in (states + 1, 40):
        assert len(answer(claim, more).witness.p) == more


@pytest.mark.parametrize(
    ("claim", "fails", "most_states"),
    [
        ("C == O", lambda v: v["C"] != v["O"], 3),
        ("C < O", lambda v: v["C"] >= v["O"], 2),
        ("C > 0", lambda v: v["C"] == 0, 2),
        ("O - C < 1/4", lambda v: v["O"] - v["C"] == F(1, 4), 3),
        ("O - C <= 0.25 - 1e-100", lambda v: v["O"] - v["C"] > F(1, 4) - F(1, 10**100), 3),
        ("C >= O/10^30", lambda v: v["C"] < v["O"] / 10**30, 3),
        ("C >= O^1.999", lambda v: v["C"] ** 1000 < v["O"] ** 1999, 3),
        ("1 - C <= 1.999999 TV", lambda v: 1 - v["C"] > F("1.999999") * (1 - v["O"]), 3),
        ("C != 0.123456789", lambda v: v["C"] == F("0.123456789"), 2),
        ("|O - 0.3141| > 1e-12", lambda v: abs(v["O"] - F("0.3141")) <= F("1e-12"), 2),
        ("G >= 0.5000001 O", lambda v: v["G"] < F("0.5000001") * v["O"], 3),
        ("G - C <= 1/10", lambda v: v["G"] - v["C"] > F(1, 10), 8),
        ("I >= O/100", lambda v: v["I"] < v["O"] / 100, 101),
        ("B >= 0.51 C", lambda v: v["B"] < F("0.51") * v["C"], 51),
        ("C/O >= 0.9", lambda v: v["O"] > 0 and v["C"] / v["O"] < F("0.9"), 3),
    ],
)
def test_a_false_claim_is_refuted_by_a_small_exact_pair(claim, fails, most_states):
    decision = answer(claim)
    assert decision.verdict == "refuted"
    p, q = decision.witness.p, decision.witness.q
    assert sum(p) == sum(q) == 1 and len(p) == len(q) <= most_states
    values = {
        name: F(str(spec.coupling.METHODS[method](p, q).meeting_probability))
        for name, method in METHODS.items()
    }
    assert fails(values)
    assert all(values[name] == F(value) for name, value in decision.witness.values.items())


@pytest.mark.parametrize("claim", ["C/O <= 1", "O/O == 1", "0*(1/C) == 0", "1/(1/O) >= 0"])
def test_a_claim_without_a_value_somewhere_is_neither_proved_nor_refuted(claim):
    decision = answer(claim)
    assert (decision.verdict, decision.witness) == ("unknown", None)
    assert spec.coupling.overlap(decision.undefined_at.p, decision.undefined_at.q) == 0


def test_a_claim_that_names_n_is_said_to_hold_at_that_size_only():
    assert answer("C <= n O/3", 3).scope == "3 states"
    assert "wherever it has a value (3 states)" in answer("C/O <= n/3", 3).reason
    assert answer("C/(1 + O) <= n/3", 3).scope == "3 states"


def test_a_radicand_must_be_non_negative_at_the_size_asked_about():
    assert answer("sqrt(C - O) >= 0").undefined_at.values == {"O": "1/2", "C": "1/4"}
    assert answer("sqrt(C - O) >= 0", 2).scope == "2 states"


def test_a_guess_that_the_spec_does_not_confirm_is_no_witness(monkeypatch):
    monkeypatch.setattr(Prover, "from_known", lambda *_: None)
    monkeypatch.setattr(search, "candidates", lambda *_: [Guess([3, 2, 1], [1, 2, 3])])
    assert answer("C <= O", seconds=0).verdict == "unknown"


def test_the_final_check_does_not_trust_the_shortcut_for_copies(monkeypatch):
    judge = Judge(parse("I > 0"), None, ALL)
    monkeypatch.setattr(judge, "_refutes", lambda _: True)
    assert judge.first([Guess([1], [1], 3)]) is None


@pytest.mark.parametrize("seed", range(5))
def test_the_searchs_shortcuts_agree_with_the_spec(seed):
    rng = Random(seed)
    p, q = random_law(rng, 4), random_law(rng, 4)
    names = [*QUANTITIES, *CANDIDATES, "R", "L"]
    estimates = ALL.estimates(names, np.array(p, float), np.array(q, float))
    for name, value in ALL.estimates_after_copying(estimates, 3).items():
        copies = 1 if name in CANDIDATES else 3
        assert value == pytest.approx(float(ALL.exact(name, p * copies, q * copies)), abs=1e-14)


def test_the_affinity_of_a_witness_is_the_one_that_the_theorems_speak_of():
    values = PAIR.witness()
    assert evaluate(QUANTITIES["BC"](), values) == ALL.exact("BC", values["p"], values["q"])


def test_decide_answers_from_a_process_of_its_own():
    decision = proofs.decide("c = o", states=np.int64(2), timeout=120)
    assert decision and str(decision) == "proved: c = o\n  for 2 states only, from A2-two-states"


def test_the_time_limit_stops_a_solver_that_ignores_its_own():
    start = time.monotonic()
    decision = proofs.decide("C >= min(" + "O^999, " * 30 + "O)", timeout=1.5)
    assert not decision and decision.verdict == "unknown" and "time limit" in decision.reason
    assert time.monotonic() - start < 10  # Left alone, it would walk 2^30 subterms.


def test_a_worker_that_dies_gives_unknown(monkeypatch):
    died = subprocess.CompletedProcess([sys.executable], -9, b"", b"one\nMemoryError\n")
    monkeypatch.setattr(subprocess, "run", lambda *_, **__: died)
    decision = proofs.decide("C <= O")
    assert decision.verdict == "unknown" and decision.reason.endswith("-9: MemoryError")


@pytest.mark.parametrize("states", [0, -1, 2.5, True, "2", 1001])
def test_a_bad_number_of_states_is_refused(states):
    with pytest.raises(ValueError, match="states must be a whole number from 1 to 1,000"):
        proofs.decide("C <= O", states)


@pytest.mark.parametrize("seconds", [0, -1, math.nan, math.inf, None])
def test_a_bad_time_limit_is_refused(seconds):
    with pytest.raises(ValueError, match="the time limit must be"):
        proofs.decide("C <= O", timeout=seconds)

import json
import shutil
import subprocess
import sys
from dataclasses import replace
from fractions import Fraction

import pytest

from mcoracle import spec
from mcoracle.proofs import catalogue


def test_prove_checks_everything(run):
    code, out, _ = run("prove", "--json")
    document = json.loads(out)
    assert (code, document["verdict"]) == (0, "pass")
    assert [result["name"] for result in document["results"]] == list(catalogue.ENTRIES)


def test_prove_prints_one_proof_named_in_any_case(run):
    code, out, _ = run("prove", "a1")
    assert code == 0
    assert "checked: every size" in out and "2. D(x) ≤ p(x)   (sum line 1 over y)" in out


def test_a_false_theorem_fails_the_command(run, monkeypatch):
    true = catalogue.ENTRIES["A1"]
    at_each_state, in_all = true.claims
    flipped = replace(true, claims=(at_each_state, in_all.args[0] >= in_all.args[1]))
    monkeypatch.setitem(catalogue.ENTRIES, "A1", flipped)
    code, out, _ = run("prove")
    assert code == 1 and "A1: C ≤ O\n  FAILED" in out


def test_explore_gives_exact_numbers_as_strings(run):
    code, out, _ = run("explore", "--p", "1/2, 1/3, 1/6", "--q", "1 2 3", "--json")
    document = json.loads(out)
    assert (code, document["C"], document["O"]) == (0, "5/9", "2/3")
    assert document["gap_by_pair"] == [{"states": [0, 1], "gap": "1/9"}]
    assert document["equality"]["holds"] is False


def test_a_claim_beside_a_pair_is_said_to_be_about_all_pairs(run):
    code, out, _ = run("explore", "--p", "1,2", "--q", "2,1", "--claim", "C == O")
    assert code == 1 and "about all p and q" in out


def test_explore_takes_symbols(run):
    code, out, _ = run("explore", "-p", "a,1-a", "-q", "b,1-b")
    assert code == 0 and out.endswith("C = O: p/q takes at most two values\n")


@pytest.mark.parametrize(
    ("options", "verdict", "status"),
    [
        (["C == O", "--states", 2], "proved", 0),
        (["C/O ≤ 1"], "unknown", 3),
        (["C = 0 <=> O = 0"], "proved", 0),
        (["C <= O iff C = O"], "refuted", 1),
    ],
)
def test_a_verdict_has_its_exit_code(run, options, verdict, status):
    code, out, _ = run("explore", "--json", "--timeout", 120, "--claim", *options)
    assert (code, json.loads(out)["verdict"]) == (status, verdict)


def test_a_claim_about_n_is_proved_for_that_size_only(run):
    code, out, _ = run("explore", "--claim", "C >= I/n", "--states", 3, "--timeout", 120, "--json")
    assert (code, json.loads(out)["scope"]) == (0, "3 states")


def test_a_refutation_gives_a_pair_that_the_spec_confirms(run):
    code, out, _ = run("explore", "--claim", "C == O", "--timeout", 120, "--json")
    p, q = (list(map(Fraction, json.loads(out)["witness"][law])) for law in "pq")
    assert code == 1
    assert spec.coupling.douc(p, q).meeting_probability < spec.coupling.overlap(p, q)


def test_a_claim_that_runs_out_of_time_is_printed_as_unknown(run):
    code, out, _ = run("explore", "--claim", "C <= O", "--timeout", 0.001)
    assert code == 3 and out.startswith("unknown: C <= O\n")


@pytest.mark.parametrize(("name", "start"), [("r.PNG", b"\x89PNG"), ("r.svg", b"<?xml")])
def test_the_plot_has_the_type_of_its_name(run, tmp_path, name, start):
    code, *_ = run("explore", "--p", "3,2,1", "--q", "1,2,3", "--plot", tmp_path / name)
    assert code == 0 and (tmp_path / name).read_bytes().startswith(start)


def test_a_plot_without_matplotlib_names_the_extra(run, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib.figure", None)
    code, _, err = run("explore", "--plot", tmp_path / "r.png")
    assert code == 2 and 'pip install ".[plot]"' in err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["prove", "A99"], "unknown theorem"),
        (["explore"], "give --p and --q, --claim or --plot"),
        (["explore", "--p", "1,2"], "both --p and --q"),
        (["explore", "--p", "1,2", "--q", "1,2,3"], "same length"),
        (["explore", "--p", "1,2", "--q", "1,-2"], "q[1] is negative"),
        (["explore", "--p", "1,2", "--q", "1,2", "--states", 2], "goes with --claim"),
        (["explore", "--claim", ""], "expected a number"),
        (["explore", "--claim", "C <= Z"], "unknown name"),
        (["explore", "--claim", "C <= O", "--states", 0], "states must be"),
        (["explore", "--plot", "region.txt"], "png, svg, pdf"),
        (["explore", "--plot", "missing/region.png"], "cannot write"),
        (["explore", "--plot", "~no-such-user/region.png"], "cannot write"),
        (["explore", "--p", "a,b", "--q", "1,2", "--plot", "r.png"], "give numbers"),
        (["explore", "-p", "a,1", "-q", "1,2", "--plot", "r.png", "--over", "3"], "LOW:HIGH"),
        (
            ["explore", "-p", "a,1-a", "-q", "1,2", "--plot", "r.png", "--over", "2:3"],
            "not both laws",
        ),
        (["explore", "--p", "Normal(0, 1)", "--q", "1,2"], "q must be a density too"),
        (["explore", "--p", "Normall(0, 1)", "--q", "Normal(0, 1)"], "did you mean Normal"),
        (["explore", "--claim", "C <= O", "--best", "k"], "the claim has no k"),
        (["explore", "--claim", "C <= O", "--best", "c"], "is taken"),
        (["explore", "--claim", "R <= C", "--rule", "s/(2 + s)"], "is no coupling"),
        (["explore", "--best", "k"], "goes with --claim"),
    ],
)
def test_misuse_exits_with_2_and_names_its_cause(run, tmp_path, monkeypatch, arguments, cause):
    monkeypatch.chdir(tmp_path)
    code, out, err = run(*arguments)
    assert (code, out) == (2, "") and cause in err
    assert not list(tmp_path.iterdir())


RULE = "R = (s + s^2)/(1 + s + s^2)"


def test_a_rule_is_used_in_a_pair_and_in_a_claim(run):
    pair = ["--p", "3,2,1", "--q", "1,2,3", "--candidates", 2]
    claim = ["--claim", "R >= k*C", "--best", "k", "--timeout", 120]
    code, out, _ = run("explore", "--rule", RULE, *pair, *claim, "--json")
    document = json.loads(out)
    assert (code, document["others"]) == (0, {"R": "881/1638", "C_2": "97/162"})
    assert document["best"] == {"name": "k", "proved": "2/3", "refuted": "6667/10000"}
    assert document["lemmas"][-1]["gives"] == "2 C ≤ 3 R"


@pytest.mark.parametrize(("rule", "status"), [(RULE, 0), ("s/(2 + s)", 1)])
def test_a_rule_alone_is_judged(run, rule, status):
    code, out, _ = run("explore", "--rule", rule, "--json")
    (found,) = json.loads(out)["rules"]
    assert (code, found["is_coupling"], "witness" in found) == (status, not status, bool(status))


def test_densities_have_the_keys_of_a_pair(run):
    closed = json.loads(run("explore", "-p", "Normal(0, 1)", "-q", "normal(d, 1)", "--json")[1])
    assert (closed["C"], closed["errors"]) == ("erfc(Abs(d)/2)", {})
    found = json.loads(run("explore", "-p", "Gamma(2, 1)", "-q", "log-normal(0, 1)", "--json")[1])
    assert round(float(found["O"]), 4) == 0.7433 and 0 < found["errors"]["O"] < 1e-6


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_latex_compiles(run, tmp_path):
    commands = [
        ["prove"],
        ["explore", "-p", "1-a,a,0", "-q", "0,β,1-β", "--rule", RULE],
        ["explore", "-p", ",".join(map(str, range(1, 26))), "-q", "1," * 25],
        ["explore", "-p", "Exponential(1)", "-q", "Exponential(lambda)"],
        ["explore", "-p", "Cauchy(0, 1)", "-q", "Normal(0, 1)"],
        ["explore", "--rule", "s/(2 + s)"],
        ["explore", "--rule", RULE, "--claim", "R >= k*C", "--best", "k", "--timeout", 120],
        ["explore", "--claim", "B < C or I == C", "--timeout", 120],
    ]
    body = "\n".join(run(*command, "--latex")[1] for command in commands)
    assert body.isascii() and body.count(r"\paragraph") == len(catalogue.ENTRIES) + 2
    (tmp_path / "all.tex").write_text(
        rf"\documentclass{{article}}\usepackage{{amsmath}}\begin{{document}}{body}\end{{document}}"
    )
    command = ["pdflatex", "-halt-on-error", "-draftmode", "-interaction=nonstopmode", "all.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-2000:]

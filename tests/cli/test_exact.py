import json
from fractions import Fraction
from pathlib import Path

import pytest
from typer.testing import CliRunner

from mcoracle.cli.exact import app

EXAMPLES = Path(__file__).parents[2] / "examples"
TWO_STATES, MISSING = str(EXAMPLES / "two_states.toml"), str(EXAMPLES / "missing_support.toml")
RESIDUAL = ["resampling", "--scheme", "Residual", "--weights", "c(0.62, 0.28, 0.1, 0, 0)"]
DOUC = ["coupling", "--p", "1/2,1/3,1/6", "--q", "1,2,3"]


def shown(*arguments):
    result = CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def words(*arguments):
    return " ".join(shown(*arguments).split())


def document(*arguments):
    return json.loads(shown(*arguments, "--json"))


def hidden_markov(observations, emission="[[1, 0.3], [0.7, 1]]"):
    chain = "version=1, initial=[1,1], transition=[[3,1],[1,2]]"
    return f"{{{chain}, emission={emission}, observations={observations}}}"


def test_resampling_gives_exact_moments_and_the_law():
    found = document(*RESIDUAL, "-n", "5", "--law")
    assert found["mean"] == ["31/10", "7/5", "1/2", "0", "0"]
    assert found["variance"] == ["9/100", "6/25", "1/4", "0", "0"]
    assert found["covariance"][0][1] == "-1/25"
    assert found["law"][0] == {"counts": [4, 1, 0, 0, 0], "probability": "1/10"}
    assert "0 31/50 = 0.62 31/10 = 3.1 9/100 = 0.09" in words(*RESIDUAL)


def test_symbols_are_taken_for_weights_and_for_n():
    assert document("resampling", "--weights", "a,1-a", "-n", "N")["variance"][0] == "N*a*(1 - a)"


def test_a_long_answer_is_cut_on_screen_and_whole_in_json():
    command = ["resampling", "--weights", "1 " * 41]
    assert "--json has the other rows" in words(*command)
    assert "Left out: covariance" in words(*command)
    assert len(document(*command)["covariance"]) == 41


def test_a_part_past_its_limit_is_named_and_the_rest_is_given():
    found = document("resampling", "--weights", "1 " * 1001)
    assert found["variance"] == ["1000/1001"] * 1001
    assert "limit of 1,000" in found["left_out"]["covariance"]


def test_coupling_gives_the_joint_law_and_the_meeting_probability():
    found = document(*DOUC)
    assert (found["meeting_probability"], found["overlap"]) == ("5/9", "2/3")
    assert (found["joint"][0], found["kernel"][0]) == (["1/6", "1/9", "2/9"], ["1", "0", "0"])
    assert document(*DOUC, "--candidates", "2")["meeting_probability"] == "97/162"
    assert "P(X = Y) 7/12 ~ 0.583333" in words(*DOUC, "--method", "GUMBEL")


def test_filter_gives_the_variance_of_every_scheme_at_small_n():
    found = document("filter", TWO_STATES, "-n", "3")
    assert (found["normalizer"], found["support"]["holds"], found["left_out"]) == (
        "89/432",
        True,
        {},
    )
    assert found["targets"][0] == {"time": 0, "law": ["2/3", "1/3"]}
    assert len(found["variance"]) == 7
    second = Fraction(found["variance"]["killing"]) + Fraction(89, 432) ** 2
    assert second == Fraction(1399817, 27993600)


@pytest.mark.parametrize("n", ["1e6", "N"])
def test_filter_names_the_schemes_that_it_leaves_out(n):
    found = document("filter", TWO_STATES, "-n", n)
    assert (list(found["variance"]), len(found["left_out"])) == (["multinomial"], 6)
    assert "Left out: residual, stratified" in words("filter", TWO_STATES, "-n", n)


def test_a_threshold_of_zero_makes_the_scheme_irrelevant():
    found = document("filter", TWO_STATES, "-n", "2", "--ess-threshold", "0")
    assert len(set(found["variance"].values())) == 1


def test_filter_reports_missing_support_and_its_bias():
    found = document("filter", MISSING, "-n", "2", "--law")
    assert found["support"]["missed"] == [{"time": 1, "source": 0, "state": 1, "lost_mass": "1/2"}]
    assert (found["law"], found["bias"]) == (
        [{"estimate": "1/2", "probability": "1"}],
        ["1/2", "-1/2"],
    )
    assert "never reaches state 1 from state 0" in words("filter", MISSING)


def test_numbers_of_thousands_of_digits_are_rounded_on_screen_and_whole_in_json():
    model = hidden_markov([0, 1] * 60, "[[1e-50, 3e-50], [7e-50, 1e-50]]")
    found = document("filter", model, "-n", "1000", "--scheme", "multinomial")
    assert len(found["normalizer"]) > 5000
    assert [target["time"] for target in found["targets"]] == list(range(19, 120))
    assert list(found["left_out"]) == ["targets up to time 18"]
    assert "Z = ~" in words("filter", model, "-n", "1000", "--scheme", "multinomial")
    symbolic = document("filter", hidden_markov([0] * 3, "[[1e-999], [2e-999]]"))
    assert len(symbolic["variance"]["multinomial"]) > 5000


def test_an_impossible_observation_ends_the_targets():
    found = document("filter", hidden_markov([0, 1], "[[1, 0], [1, 0]]"), "-n", "2", "--law")
    assert (found["normalizer"], len(found["targets"])) == ("0", 1)
    assert list(found["left_out"]) == ["targets from time 1"]


@pytest.mark.parametrize(
    ("command", "label"),
    [
        (RESIDUAL, "offspring"),
        (DOUC, "Y ~ q"),
        (["filter", MISSING, "-n", "2"], "ssp"),
    ],
)
def test_each_command_draws_its_plot(tmp_path, command, label):
    out = shown(*command, "--plot", str(tmp_path / "plot.SVG"))
    assert out.endswith(f"wrote {tmp_path / 'plot.SVG'}\n")
    assert label in (tmp_path / "plot.SVG").read_text(encoding="utf-8")


def test_a_plot_may_be_named_from_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    shown(*DOUC, "--plot=~/plot.svg")
    assert (tmp_path / "plot.svg").exists()


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        (["resampling", "--weights", "1,2", "--scheme", "nope"], "unknown scheme"),
        (["resampling", "--weights", "1,2", "-n", "2.5"], "positive integer, not 5/2"),
        (["resampling", "--weights", "a,1", "--plot", "x.png"], "needs numbers"),
        ([*RESIDUAL, "--plot", "x.doc"], "png, svg, pdf"),
        (["coupling", "--p", "1,2", "--q", "1,-2"], r"q\[1\] is negative"),
        ([*DOUC, "--method", "barker", "--candidates", "2"], "belongs to douc"),
        (["filter"], "give one model file"),
        (["filter", TWO_STATES, "--model", MISSING], "give one model file"),
        (["filter", "absent.toml"], "cannot read absent.toml"),
        (["filter", TWO_STATES, "-n", "99", "--scheme", "ssp"], "limit of 3,000,000 steps"),
    ],
)
def test_bad_input_gets_its_cause(command, cause):
    with pytest.raises(ValueError, match=cause):
        shown(*command)


@pytest.mark.parametrize("columns", [80, 40, 12])
def test_each_number_on_screen_is_whole_or_a_marked_decimal(monkeypatch, columns):
    monkeypatch.setenv("COLUMNS", str(columns))
    command = ["coupling", "-p", "0.12345678,0.45612347,0.32109871,0.09932104", "-q", "5,7,11,13"]
    found, lines = document(*command), shown(*command).splitlines()
    rows = [line.split()[1:] for line in lines if line[:1].isdigit()]
    for row, exact in zip(rows, found["joint"] + found["kernel"], strict=True):
        for cell, value in zip(row, map(Fraction, exact), strict=True):
            if cell.startswith("~"):
                assert cell == f"~{float(value):.6g}"
            else:
                assert Fraction(cell) == value
    assert columns < 80 or max(map(len, lines)) <= 80


def test_a_narrow_terminal_breaks_formulas_and_sentences_at_spaces_only(monkeypatch):
    monkeypatch.setenv("COLUMNS", "10")
    assert "123456789/(a" in words("resampling", "--weights", "a,123456789").split()
    assert "Z = 89/432 ~ 0.206019" in shown("filter", TWO_STATES)


def test_filter_names_the_rows_that_it_normalised():
    model = hidden_markov([0, 1])
    assert document("filter", model)["normalized"] == ["initial", "transition[0]", "transition[1]"]
    assert "were not 1: initial, transition[0], transition[1]." in words("filter", model)
    assert "were not 1" not in words("filter", TWO_STATES)


def test_the_model_may_be_an_option():
    assert document("filter", "--model", TWO_STATES) == document("filter", TWO_STATES)


def test_schemes_are_shown_side_by_side():
    found = document("resampling", "--weights", "0.62,0.28,0.1,0,0")
    assert (found["scheme"], len(found["schemes"])) == ("multinomial", 7)
    assert found["schemes"]["stratified"]["variance"][1] == "17/50"
    assert "killing" not in document("resampling", "--weights", "1,2", "-n", "3")["schemes"]
    both = ["resampling", "--weights", "1,1,1,1", "-n", "2", "--scheme", "systematic, multinomial"]
    assert "1 0 1 0 1/2 1/8" in words(*both, "--law")


def test_proposals_are_compared_in_a_model_with_symbols_and_names():
    model = str(EXAMPLES / "proposals.toml")
    found = document("filter", model)
    assert list(found["proposals"]) == ["bootstrap", "given", "optimal"]
    assert found["proposals"]["optimal"] == {"mean": found["normalizer"], "variance": "0"}
    assert found["states"] == [["start"], ["left", "right"]]
    assert "right: " in words("filter", model, "-n", "1", "--law")


def test_a_missed_state_is_called_by_its_name():
    model = Path(MISSING).read_text() + 'states = [["start"], ["left", "right"]]'
    assert "never reaches right from start" in words("filter", model)
    assert document("filter", model)["proposals"]["bootstrap"]["mean"] == "1"

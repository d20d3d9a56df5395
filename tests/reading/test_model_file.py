from fractions import Fraction
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sympy import Rational, Symbol

from mcoracle.reading.model_file import model_text, read_model, read_model_file
from mcoracle.spec import FeynmanKac

EXAMPLES = Path(__file__).parents[2] / "examples"
FULL = (EXAMPLES / "two_states.toml").read_text()
SHORT = (EXAMPLES / "umbrella.toml").read_text()
STAY = [[0.7, 0.3], [0.3, 0.7]]
UMBRELLA = FeynmanKac([1, 1], [STAY, STAY], [[0.9, 0.2], [0.9, 0.2], [0.1, 0.8]])


def test_the_full_form_is_read_exactly():
    assert read_model(EXAMPLES / "two_states.toml").normalizer == Rational(89, 432)


def test_the_short_form_is_the_model_written_out():
    assert read_model(SHORT) == UMBRELLA


def test_observations_are_column_numbers_without_an_alphabet():
    text = SHORT[: SHORT.index("alphabet")] + "emission=[[0.9,0.1],[0.2,0.8]]\nobservations=[0,0,1]"
    assert read_model(text) == UMBRELLA


def test_the_short_form_takes_a_proposal():
    model = read_model(SHORT + "proposal_initial=[1,3]\nProposal-Transition=[[1,1],[1,0]]")
    half = Rational(1, 2)
    assert model.proposal_initial == (half / 2, 3 * half / 2)
    assert model.proposal_transitions == (((half, half), (1, 0)),) * 2


def test_text_pasted_from_a_page_is_read():
    assert read_model(SHORT.replace(" ", "\N{NO-BREAK SPACE}").replace("1\n", '"1"\n')) == UMBRELLA


def test_a_decimal_beyond_floating_point_keeps_its_value():
    text = "version=1\ninitial=[1]\ntransitions=[]\npotentials=[[1.000000000000000000001e-400]]"
    assert read_model(text).normalizer == Rational(10**21 + 1, 10**421)


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_files_are_read_as_editors_save_them(tmp_path, encoding, newline):
    path = tmp_path / "a=b.toml"
    path.write_bytes(f"# Modèle\n{SHORT}".replace("\n", newline).encode(encoding))
    assert read_model(str(path)) == UMBRELLA


@pytest.mark.parametrize(
    ("text", "old", "new", "cause"),
    [
        (FULL, "version = 1", "", "version is missing"),
        (FULL, "version = 1", "version = 2", "version is 2"),
        (FULL, "potentials", "potential", "potential is not a key .*potentials"),
        (FULL, "initial =", "# ", "initial is missing"),
        (FULL, "initial =", "INITIAL = [1]\ninitial =", "twice"),
        (FULL, '["1/2", "1/2"]', "1", "initial must be a list"),
        (FULL, '["1/2", "1/2"]', "[1/2, 1/2]", 'line 3.*needs quotes, as in "1/2"'),
        (FULL, '["1/2", "1/2"]', "[1, 1, 1]", "initial has 3 entries"),
        (FULL, "0.8", "-0.8", r"potentials\[1\]\[1\] is negative"),
        (FULL, "0.8", "nan", r"potentials\[1\]\[1\] is NaN"),
        (FULL, "0.8", "true", r"potentials\[1\]\[1\] must be a number"),
        (FULL, "0.8", '"exit()"', r"potentials\[1\]\[1\] must be a number"),
        (FULL, "0.8", "8e-99999999", "limit of 2,000 for exponents"),
        (FULL, "0.8", "8" * 5000, "limit of 4,000 digits"),
        (FULL, "0.8", "[" * 5000, "nested"),
        (FULL, ', [1, "1/3"]', "", "potentials needs 3 vectors"),
        (SHORT, '"umbrella", "none"]\nem', '"none", "none"]\nem', "names an observation twice"),
        (SHORT, '"umbrella", "umbrella"', '"umbrella", "hat"', r"observations\[1\] is 'hat'"),
        (SHORT, '["umbrella", "umbrella", "none"]', "[]", "observations is empty"),
        (SHORT, "[0.9, 0.1], ", "", "emission has 1 rows"),
        (SHORT, "[0.9, 0.1]", "[0.9]", r"emission\[0\] has 1 entries, but needs 2"),
        (SHORT, "[0.3, 0.7]", "[.3, .7]", "digit on each side, as in 0.3"),
        (SHORT, "[0.3, 0.7]", "[1., 0.]", "digit on each side, as in 1.0"),
        (SHORT, str(STAY), "[[0.95, 0.1], [0.05, 0.9]]", "transition may be transposed"),
        (SHORT, str(STAY), "[[0.333, 0.1], [0.666, 0.9]]", "transition may be transposed"),
        (SHORT, "0.1], [0.2", "0.2], [0.1", "emission may be transposed"),
        (FULL, '"1/4"], ["1/3"', '"1/3"], ["1/4"', r"transitions\[0\] may be transposed"),
        (SHORT, "[0.3, 0.7]", "[0, 0]", r"transition\[1\] is all zero"),
        (SHORT, "[0.3, 0.7]", "[0,3, 0,7]", r"transition\[1\] has 4 entries"),
    ],
    ids=lambda text: text[:20],
)
def test_a_malformed_model_gets_its_key_and_cause(text, old, new, cause):
    assert old in text
    with pytest.raises(ValueError, match=cause):
        read_model(text.replace(old, new))


def test_rows_that_cannot_be_columns_are_normalised_and_named():
    text = "{version=1, initial=[1], transitions=[[[1, 1]], [[1, 3], [0.5, 0.5]]], potentials=%s}"
    model, normalized, _ = read_model_file(text % [[1], [1, 1], [1, 0]])
    assert normalized == ["transitions[0][0]", "transitions[1][0]"]
    assert model.normalizer == Rational(3, 8)


def test_a_missing_or_huge_file_is_named(tmp_path):
    with pytest.raises(ValueError, match="cannot read .*absent.toml"):
        read_model(str(tmp_path / "absent.toml"))
    (tmp_path / "big.toml").write_bytes(b" " * 4_000_001)
    with pytest.raises(ValueError, match="big.toml is past the limit of 4 MB"):
        read_model(tmp_path / "big.toml")


ROW = st.lists(st.floats(1e-300, 1).map(Fraction), min_size=2, max_size=2)
MATRICES = st.tuples(st.tuples(ROW, ROW))


@given(
    st.builds(FeynmanKac, ROW, MATRICES, st.tuples(ROW, ROW), st.none() | ROW, st.none() | MATRICES)
)
def test_a_model_comes_back_from_its_text(model):
    text = model_text(model)
    assert "\n" not in text
    assert read_model(text) == model


@pytest.mark.parametrize(
    ("potential", "text"),
    [
        (Fraction(3, 10**200), "3e-200"),
        (Fraction(1, 25 * 10**198), "4e-200"),
        (Fraction(2, 3 * 10**200), "2e-200/3"),
        (Fraction(7 * 10**200, 3), "7e+200/3"),
        (Fraction(1, 10**2000), "1e-2000"),
        (Fraction(1, 10**2001), f"1/{10**2001}"),
        (Fraction("0.123456789012"), "0.123456789012"),
        (Fraction(10**150 + 1, 10**300), f"{10**150 + 1}/{10**300}"),
        (Fraction(1, 1000), "1/1000"),
        (Fraction(1, 2**60), f"1/{2**60}"),
        (Fraction(0), "0"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_an_entry_is_a_decimal_where_that_is_exact_and_much_shorter(potential, text):
    model = FeynmanKac([1, 1], [], [[potential, 1]])
    assert f'potentials=[["{text}","1"]]' in model_text(model)
    assert read_model(model_text(model)) == model


def test_a_model_may_be_named_from_the_home_folder(monkeypatch):
    monkeypatch.setenv("HOME", str(EXAMPLES))
    assert read_model("~/umbrella.toml") == UMBRELLA


@settings(max_examples=300)
@given(
    st.sampled_from([FULL, SHORT, model_text(UMBRELLA)]),
    st.integers(0, 300),
    st.integers(0, 12),
    st.sampled_from([*'[]{},="0-.\n#', "", "[]", "1979-05-27", "inf", "[x]\n", "true"]),
)
def test_a_damaged_model_gives_a_model_or_a_message(text, start, length, piece):
    try:
        model = read_model(text[:start] + piece + text[start + length :])
    except ValueError as error:
        assert type(error) is ValueError
    else:
        assert model.normalizer >= 0


@pytest.mark.parametrize(
    ("alphabet", "seen"),
    [
        ("", "0.0, 0.0, 1.0"),
        ("alphabet=[2.50, 7]", "2.5, 2.50, 7e0"),
        ('alphabet=["1.0", 1]', "1.0, 1.0, 1"),
    ],
)
def test_an_observation_is_matched_by_its_text_and_then_by_its_value(alphabet, seen):
    start = SHORT[: SHORT.index("alphabet")] + "emission=[[0.9,0.1],[0.2,0.8]]"
    assert read_model(f"{start}\n{alphabet}\nobservations=[{seen}]") == UMBRELLA
    with pytest.raises(ValueError, match=r"observations\[0\] is '0.5'"):
        read_model(f"{start}\n{alphabet}\nobservations=[0.5]")


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16-le", "utf-16-be", "utf-32"])
def test_a_file_in_another_encoding_is_told_so(tmp_path, encoding):
    path = tmp_path / "model.toml"
    path.write_bytes(SHORT.replace('"umbrella"', '"é"').replace('"none"', '"è"').encode(encoding))
    with pytest.raises(ValueError, match=r"line \d+ is not UTF-8"):
        read_model(path)


@pytest.mark.parametrize("after", ["proposal_initial = [1, 3]", "[more]\nx = 1"])
def test_keys_after_an_inline_table_are_not_dropped(after):
    with pytest.raises(ValueError, match="follows the closing brace"):
        read_model(f"{model_text(UMBRELLA)}\n{after}")


def test_formulas_are_read_where_symbols_are_asked_for():
    a, text = Symbol("a", positive=True), SHORT.replace("[0.7, 0.3]", '["a", "1 - a"]')
    found = read_model_file(text, symbols=True)
    assert (found.model.transitions[0][0], found.normalized) == ((a, 1 - a), [])
    assert found.model.subs(a=0.7) == UMBRELLA == read_model(SHORT, symbols=True)
    with pytest.raises(ValueError, match="must be a number"):
        read_model(text)


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ('"exit()"', "or a formula"),
        ('"a 1"', "or a formula"),
        ("nan", "is NaN"),
        ("-inf", "infinite"),
        ("8e-9999", "for exponents"),
    ],
)
def test_a_bad_entry_beside_symbols_gets_its_cause(entry, cause):
    with pytest.raises(ValueError, match=rf"potentials\[1\]\[1\] .*{cause}"):
        read_model(FULL.replace("0.8", entry), symbols=True)


def test_states_are_named_once_or_at_each_time():
    assert read_model_file(SHORT + 'states = ["rain", "sun"]').states == [["rain", "sun"]] * 3
    by_time = [["a", "b"], ["c", "d"], ["e", "f"]]
    assert read_model_file(f"{FULL}states = {by_time}").states == by_time


@pytest.mark.parametrize(
    ("states", "cause"),
    [
        ('["a"]', "has 1 names"),
        ('["a", "a"]', "twice"),
        ("2", "list of names"),
        ('[["a", "b"]]', "3 times"),
    ],
)
def test_names_that_do_not_fit_the_states_are_refused(states, cause):
    with pytest.raises(ValueError, match=cause):
        read_model(f"{FULL}states = {states}")

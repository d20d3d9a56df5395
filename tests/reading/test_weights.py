import subprocess
import sys
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

from mcoracle.reading.weights import read_weights

CLEAN = [Fraction(31, 50), Fraction(7, 25), Fraction(1, 10), 0]
VALUES = [0.62, 0.28, 0.1, 0.0]

PASTED = [
    "0.62,0.28,0.1,0",
    "0.62, 0.28, 0.1, 0",
    "0.62,0.28, 0.1 ,0,",
    "  0.62   0.28 0.1 0 ",
    "0.62;0.28;0.1;0",
    ".62 .28 +.1 -0.",
    "31/50,7/25,1/10,0",
    "31 / 50, 7 / 25, 1 / 10, 0",
    "6.2e-1 2.8E-01 1e\N{MINUS SIGN}1 0e0",
    "6.2d-1 2.8D-1 1d-1 0",
    "{0.62, 0.28, 0.1, 0}",
    "0.62, 0.28,\n0.1, 0",
    "# from the last run\n0.62\n0.28  # second\n0.1\n0",
    "0.62\u00a00.28\u00a00.1\u00a00",
    # Python
    repr(VALUES),
    repr(tuple(VALUES)),
    repr([Fraction(w) for w in CLEAN]),
    repr(["31/50", "0.28", "0.1", "0"]),
    "[Decimal('0.62'), Decimal('0.28'), Decimal('0.1'), Decimal('0')]",
    "w = [\n    0.62,\n    0.28,\n    0.1,\n    0,\n]",
    "[6_200/10_000, 0.2_8, 0.1, 0]",
    repr(sympy.Matrix(CLEAN)),
    "[Rational(31, 50), Rational(7, 25), Rational(1, 10), 0]",
    # numpy and its relatives
    str(np.array(VALUES)),
    repr(np.array(VALUES)),
    repr(np.array(VALUES, dtype=np.float32)),
    repr(np.array([VALUES])),
    repr(np.array([VALUES]).T),
    str(np.array([VALUES]).T),
    np.array2string(np.array(VALUES), max_line_width=12),
    "[np.float64(0.62), np.float64(0.28), np.float32(0.1), np.int64(0)]",
    "np.array([0.62, 0.28, 0.1, 0], dtype=np.float32)",
    "array([0.62, 0.28, 0.1 , 0.  ], shape=(4,))",
    "Array([0.62, 0.28, 0.1 , 0.  ], dtype=float32, weak_type=True)",
    "tensor([0.6200, 0.2800, 0.1000, 0.0000], device='cuda:0')",
    repr(pd.Series(VALUES)),
    repr(pd.Series(VALUES, index=pd.Index(list("abcd"), name="particle id"), name="w")),
    # R
    "c(0.62, 0.28, 0.1, 0L)",
    "w <- c(0.62, 0.28, 1e-01, 0)",
    "[1] 0.62 0.28 0.10 0.00",
    " [1] 0.62 0.28 0.10\n [4] 0.00",
    "c(a=0.62, state.2 = 0.28, `third one`=0.1, shape=0)",
    "   a    b    c    d \n0.62 0.28 0.10 0.00 ",
    " w.1  w.2  w.3 \n0.62 0.28 0.10 \n w.4 \n0.00 ",
    '"","x"\n"1",0.62\n"2",0.28\n"3",0.1\n"4",0\n',
    '"","V1","V2","V3","V4"\n"1",0.62,0.28,0.1,0\n',
    pd.Series(VALUES).to_csv(),
    pd.Series(VALUES, index=list("abcd"), name="w").to_csv(),
    # Julia and MATLAB
    "[31//50, 7//25, 1//10, 0//1]",
    "Rational{Int64}[31//50, 7//25, 1//10, 0]",
    "Float32[0.62, 0.28, 1.0f-1, 0.0f0]",
    "4-element Vector{Float64}:\n 0.62\n 0.28\n 0.1\n 0.0",
    "1×4 Matrix{Float64}:\n 0.62  0.28  0.1  0.0",
    "Weights([0.62, 0.28, 0.1, 0.0])",
    "w = [0.62; 0.28; 0.1; 0];",
    # Spreadsheets
    "0.62\t0.28\t0.1\t0\r\n",
    "0.62\r\n0.28\r\n0.1\r\n0\r\n\r\n",
    "0.62\r0.28\r0.1\r0",
    "62%\t28%\t10.0 %\t0%",
    '"0.62","0.28","0.1","0"',
    "Particle weight\n0.62\n0.28\n0.1\n0",
    "first,second,third,fourth\n0.62,0.28,0.1,0",
    'Last run\n""\nweight\n0.62\n0.28\n0.1\n0',
    "Last run,,,\n,,,\n0.62,0.28,0.1,0",
    "p1,p2,p3,p4\n0.62,0.28,0.1,0",
    "first,second,third,fourth,,\n0.62,0.28,0.1,0,,",
    "State 1\tState 2\tState 3\tState 4\n0.62\t0.28\t0.1\t0",
    "sep=;\n0.62;0.28;0.1;0",
    "weight,,\n0.62,,\n0.28,,\n0.1,,\n0,,\n,,",
    "\ufeff0.62,0.28,0.1,0",
]

REFUSED = [
    ("0,62;0,28;0,1", "decimal comma"),
    ("0,62\t0,38", "decimal comma"),
    ("0,62\n0,38", "decimal comma"),
    ("0,62, 0,38", "decimal comma"),
    ('"0,62","0,38"', "decimal comma"),
    ("[0,62 0,38]", "decimal comma"),
    ("6,2E-01;1", "decimal comma"),
    ("0,05,0,95", "decimal comma"),
    ("1,234.5 2", "thousands"),
    ("1.234,5;2", "thousands"),
    ("1,000,2", "thousands"),
    ("1 000;2", "thousands"),
    ("1\u202f234;2", "thousands"),
    (repr(np.arange(2000.0)), "truncated"),
    (repr(pd.Series(range(2000))), "truncated"),
    ("[0.1, 0.2  …  0.3]", "truncated"),
    ("100-element Vector{Float64}:\n 0.1\n ⋮\n 0.2", "truncated"),
    ('[1] 1 2\n [ reached getOption("max.print") -- omitted 9 entries ]', "truncated"),
    ("[0.1, 0.2, 0.", "never closed"),
    ("[1] 1 2\n[7] 3", r"label \[7\] follows 2"),
    ("0.2 0.5\n1 0.5", "table of 2 rows and 2 columns"),
    ("3,0.5,\n2,0.5,", "table"),
    ("[[1, 2], [3, 4]]", "table"),
    ("[1 2; 3 4]", "table"),
    ("1,,2", r"weights\[1\] is blank"),
    ("1\t\t2", "blank"),
    ('weight\n""\n1\n2', r"weights\[0\] is blank"),
    ("a,b,c,d\n1,2,3,", "under 'd' is blank"),
    ("Last run,,\nleft,middle,right\n1,2\n,,", "under 'right' is blank"),
    ("State 1\tState 2\r\n1\t\r\n", "under 'State 2' is blank"),
    ('"","V1","V2","V3"\n"1",0.6,0.2,', "under 'V3' is blank"),
    ("1,nan", r"weights\[1\] is NaN"),
    ("NA\n1\n2", "NaN or missing"),
    ("1\n#N/A\n2", "NaN or missing"),
    ("1\n#DIV/0!\n2", "must be a number"),
    ("Inf\n1", "infinite"),
    ("1,-1", r"weights\[1\] is negative"),
    ("1,\N{MINUS SIGN}1", "negative"),
    ("0,0", "all zero"),
    ("", "empty"),
    ("[]", "empty"),
    ("1/0,1", "divides by zero"),
    ("1:5", "must be a number"),
    ("np.ones(5)", "not evaluated"),
    ("rep(0.25, 4)", "not evaluated"),
    ("exp([1, 2])", "not evaluated"),
    ("np.array([1,2,3])/6", "arithmetic on a list"),
    ("c(1, 2, 3) / 6", "arithmetic on a list"),
    ("1/6 * np.array([1, 2, 3])", "arithmetic on a list"),
    ("[0.25] * 4", "arithmetic on a list"),
    ('"","x","y"\n"1",0.1,0.2\n"2",0.3,0.4', "table"),
    ('"","x"\n"1",1\n"2",NA', "NaN or missing"),
    (",w\n0,1\n1,\n2,3", "blank"),
    (repr(pd.DataFrame({"left": [0.2], "right": [0.8]})), "may be the row's label"),
    ("no-such-file.csv", "cannot read no-such-file.csv"),
    ("weights", "must be a number"),
    ("1e2001,1", "limit of 2,000 for exponents"),
    ("1" * 4001, "limit of 4,000 digits"),
    ("[" * 21 + "1" + "]" * 21, "limit of 20 nested"),
    ("1," * 1_000_001, "limit of 1,000,000 weights"),
]


@pytest.mark.parametrize("symbols", [False, True])
@pytest.mark.parametrize("text", PASTED)
def test_pasted_weights_equal_clean_ones(text, symbols):
    weights = read_weights(text, symbols)
    assert weights == CLEAN
    assert all(type(weight) is Fraction for weight in weights)


@pytest.mark.parametrize("symbols", [False, True])
@pytest.mark.parametrize(("text", "cause"), REFUSED, ids=lambda text: text[:30])
def test_bad_or_ambiguous_weights_get_their_cause(text, cause, symbols):
    with pytest.raises(ValueError, match=cause):
        read_weights(text, symbols)


def test_input_at_each_limit_is_read():
    assert read_weights("1e2000,1e-2000") == [10**2000, Fraction(1, 10**2000)]
    assert read_weights("9" * 4000) == [10**4000 - 1]
    assert read_weights("[" * 20 + "1" + "]" * 20) == [1]


def test_whole_numbers_between_commas_are_entries():
    assert read_weights("1,3") == [1, 3]
    assert read_weights("100,200,0,300") == [100, 200, 0, 300]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_file_stands_for_its_content(tmp_path, encoding):
    path = tmp_path / "my weights"
    path.write_bytes("# pesée\r\nw\r\n0.62\r\n0.28\r\n0.1\r\n0\r\n".encode(encoding))
    assert read_weights(str(path), symbols=True) == CLEAN


def test_a_file_past_the_limit_is_refused(tmp_path):
    with open(tmp_path / "big.txt", "wb") as file:
        file.truncate(32_000_001)
    with pytest.raises(ValueError, match="limit of 32 MB"):
        read_weights(str(tmp_path / "big.txt"))


def test_formulas_are_read_in_positive_symbols():
    a, b, theta = sympy.symbols("a b_1 theta", positive=True)
    assert read_weights("a, 1 - a", symbols=True) == [a, 1 - a]
    assert read_weights("(1-a)/2,(1+a)/2", symbols=True) == [(1 - a) / 2, (1 + a) / 2]
    assert read_weights("[0.1*a^2 -b_1+1 theta**3]", True) == [a**2 / 10, 1 - b, theta**3]
    assert read_weights("1-0.3,a/a", symbols=True) == [Fraction(7, 10), 1]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a^21,1", "limit of 20 for powers"),
        ("(9^5)^5,1", "limit of 20 for powers"),
        ("a^b,1", "formula such as"),
        ("1/(a-a),1", "divides by zero"),
        ("a+" * 100 + "a", "limit of 200 characters"),
        ("a\n1\n2", "heading or a symbol"),
        ("a, b,\n1", "heading or a symbol"),
        ("2a,1", "formula such as"),
        ("1-2,1", "negative"),
        ("True,1", "must be a number"),
    ],
)
def test_bad_formulas_get_their_cause(text, cause):
    with pytest.raises(ValueError, match=cause):
        read_weights(text, symbols=True)


def test_code_in_weights_is_never_run(tmp_path):
    mark = tmp_path / "ran"
    with pytest.raises(ValueError):
        read_weights(f"1,open({str(mark)!r},'w')", symbols=True)
    assert not mark.exists()


def test_numbers_are_read_without_sympy():
    code = "import sys, mcoracle.reading.names, mcoracle.reading.weights as w;"
    code += "w.read_weights('1,2'); sys.exit('sympy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@given(
    st.lists(st.floats(0, 1e300), min_size=1, max_size=30).filter(any),
    st.sampled_from([",", ", ", " ", ";", "; ", "\t", "\n", "\r\n"]),
    st.sampled_from(["{}", "[{}]", "c({})", "array([{}])"]),
)
def test_printed_floats_come_back_unchanged(values, separator, wrapper):
    text = wrapper.format(separator.join(map(repr, values)))
    assert [float(weight) for weight in read_weights(text)] == values


PIECES = [*"0123456789.,;/*^+-eEaL%_#=:()[]{}\"' \t\n\0é²٣", "c(", "[1] ", "dtype: x", "//", "<-"]


@settings(max_examples=400)
@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join), st.booleans())
def test_any_text_gives_weights_or_a_message(text, symbols):
    try:
        weights = read_weights(text, symbols)
    except ValueError as error:
        assert type(error) is ValueError
    else:
        assert any(weights)
        assert all(w >= 0 if isinstance(w, Fraction) else w.free_symbols for w in weights)

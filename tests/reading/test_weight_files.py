"""Files as numpy, pandas, R and people save them give their weights, or the true cause."""

import io
import json
import pickle
import shutil
import subprocess
import zipfile
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

from mcoracle.reading.weights import read_weights

W = [0.62, 0.28, 0.1, 0.0]
CLEAN = [Fraction(str(w)) for w in W]
ARRAY, SERIES = np.array(W), pd.Series(W)
NAMED = pd.Series(W, index=list("abcd"), name="w")
FRAME = pd.DataFrame({"particle": range(4), "x": [1.5, -2, 3, 4], "mass (g)": W})
COLUMN = "0.62\n0.28\n0.1\n0\n"


def saved(save, *arguments, **options):
    file = io.BytesIO()
    save(file, *arguments, **options)
    return file.getvalue()


def text(array, **options):
    return saved(np.savetxt, array, fmt="%g", **options)


def beside(labels, separator=",", head=""):
    return head + "".join(f"{label}{separator}{w}\n" for label, w in zip(labels, W, strict=True))


def workbook(file):
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("xl/workbook.xml", "<workbook/>")


HEADINGS = ["weight (%)", "Run 12", "P(x)", "P(X = i)", "w[1]", "2024 run", "%", '"a, b"', "π"]
HEADINGS += ["(weights)", "#weight", '"Run # 3"', "weights, last run", '"two\nlines"', "w.i", "a/b"]

READ = {
    **{f"headed {heading}": f"{heading}\n{COLUMN}" for heading in HEADINGS},
    "npy": saved(np.save, ARRAY),
    "npy float32": saved(np.save, ARRAY.astype(np.float32)),
    "npy float16": saved(np.save, ARRAY.astype(np.float16)),
    "npy big-endian": saved(np.save, ARRAY.astype(">f8")),
    "npy row": saved(np.save, ARRAY[None]),
    "npy column": saved(np.save, ARRAY[:, None]),
    "npy records": saved(np.save, SERIES.to_frame("x").to_records()),
    "npz": saved(np.savez, ARRAY),
    "npz with a seed": saved(np.savez_compressed, w=ARRAY, seed=3),
    "npz with states": saved(np.savez, states=ARRAY - 1, weights=ARRAY),
    "savetxt": text(ARRAY),
    "savetxt header": text(ARRAY, header="run 3, seed 1", footer="end"),
    "savetxt row": text(ARRAY[None], delimiter=","),
    "savetxt numbered": text(np.c_[range(4), ARRAY]),
    "savetxt numbered csv": text(np.c_[1:5, ARRAY], delimiter=",", header="i,w", comments=""),
    "numpy scalars": "\n".join(map(repr, ARRAY)),
    "series csv": SERIES.to_csv(),
    "series tsv": SERIES.to_csv(sep="\t"),
    "series no header": SERIES.to_csv(header=False),
    "series bare": SERIES.to_csv(header=False, index=False),
    "series named": NAMED.to_csv(index=False),
    "series labels": NAMED.to_csv(header=False),
    "series sorted": pd.Series(W, index=[7, 3, 9, 1]).to_csv(),
    "series dates": pd.Series(W, index=pd.date_range("2024-01-01", periods=4)).to_csv(),
    "series of a row": pd.Series(W, index=list("abcd"), name=3).to_csv(),
    "series named index": SERIES.rename_axis("particle").to_csv(),
    "series decimal comma": NAMED.to_csv(sep=";", decimal=","),
    "series quoted": NAMED.to_csv(quoting=1),
    "series to_string": SERIES.to_string(),
    "frame printed": str(NAMED.to_frame()),
    "frame printed unnamed": str(SERIES.to_frame()),
    "frame saved twice": SERIES.rename("x").reset_index().to_csv(),
    "frame row": pd.DataFrame([W]).to_csv(),
    "frame row no index": pd.DataFrame([W]).to_csv(index=False),
    "frame row labelled": NAMED.to_frame().T.to_csv(),
    "frame from array": pd.DataFrame(np.c_[1:5, ARRAY]).to_csv(index=False),
    "frame with weight": FRAME.rename(columns={"mass (g)": "Weight"}).to_csv(),
    **{
        f"json {orient}": NAMED.to_frame().to_json(orient=orient)
        for orient in ("columns", "records", "split", "values", "index")
    },
    "json series": SERIES.to_json(),
    "json series split": SERIES.to_json(orient="split"),
    "json lines": SERIES.rename("x").reset_index().to_json(orient="records", lines=True),
    "json list": json.dumps(W, indent=2),
    "json one list": json.dumps({"n": 4, "note": "a # b ...", "w": W}, indent=2),
    "json nested": json.dumps({"run": {"seed": 1, "w": W}}),
    "json with settings": json.dumps({"w": W, "settings": {"seed": 1, "n": 4}}),
    "json with labels": json.dumps({"states": list("abcd"), "p": W}),
    "json strings": json.dumps({"w": ["31/50", "7/25", "0.1", "0"]}),
    "json pairs": json.dumps(list(NAMED.items())),
    "labels": beside("abcd", head="state,probability\n"),
    "labels with spaces": beside(["New York", "Los Angeles", "Paris", "Other..."], "\t"),
    "labels with commas": beside(['"a, 1"', '"b, 2"', "c", "d"]),
    "labels with brackets": beside([f"w[{i}]" for i in range(1, 5)]),
    "labels with colons": beside("abcd", ": "),
    "labels with equals signs": beside("abcd", " = "),
    "numbered list": beside(range(1, 5), ") "),
    "bullets": beside("----", " ", "Weights:\n"),
    "labels with numbers": beside([f"State {i}" for i in range(1, 5)], " "),
    "labels to the right": "w,state\n0.62,a\n0.28,b\n0.1,c\n0,d",
    "labels under a title": beside("abcd", head="Run 12,\n,\nstate,w\n"),
    "row numbers": beside(range(1, 5), ";", head="#;weight (%)\n"),
    "row numbers aligned": beside([f"{i:4}" for i in range(4)], "     "),
    "row with a label": "weights,0.62,0.28,0.1,0\n",
    "row under numbers": "state,1,2,3,4\np,0.62,0.28,0.1,0\n",
    "row under a title": "Run 12\n0.62 0.28 0.1 0\n",
    "blank margins": ",,\n,state,w\n,a,0.62\n,b,0.28\n,c,0.1\n,d,0\n",
    "indented": "w\n\t0.62\n\t0.28\n\t0.1\n\t0\n",
    "markdown": "| state | w |\n|---|--:|\n| a | 0.62 |\n| b | 0.28 |\n| c | 0.1 |\n| d | 0 |\n",
    "quoted decimal commas": 'state,w\na,"0,62"\nb,"0,28"\nc,"0,1"\nd,0\n',
    "excel unicode": beside("abcd", "\t", "état\tpoids\n").replace("\n", "\r\n").encode("utf-16"),
    "matlab": "w =\n\n    0.6200\n    0.2800\n    0.1000\n         0\n",
    "R write.table": '"x"\n"1" 0.62\n"2" 0.28\n"3" 0.1\n"4" 0\n',
}

PANDAS_HEADING = "may be a weight or the heading that pandas writes"
REFUSED = {
    "series no index": (SERIES.to_csv(index=False), PANDAS_HEADING),
    "counts no index": (pd.Series([3, 1]).to_csv(index=False), PANDAS_HEADING),
    "labels under 0": (NAMED.rename(None).rename_axis("state").to_csv(), PANDAS_HEADING),
    "counts under 0 1": (pd.DataFrame([[1, 5], [2, 7]]).to_csv(index=False, sep=" "), "pandas"),
    "count first": (f"4\n{COLUMN}", "a heading or a count"),
    "year first": (beside("abcd", head="state,2024\n"), "a heading or a count"),
    "assignment first": (f"n = 4\n{COLUMN}", "may be a title or the first weight"),
    "csv blank first": ("a,b,c\n,0.3,0.7\n", "the cell under 'a' is blank"),
    "tsv blank first": ("a\tb\tc\n\t0.3\t0.7\n", "the cell under 'a' is blank"),
    "blank beside a label": ("state,w\na,0.5\nb,\nc,0.5", r"weights\[1\] is blank"),
    "blank beside the first label": ("state,w\na,\nb,0.5\nc,0.5", "label of a missing weight"),
    "word beside the first label": ("state,w\na,TBD\nb,0.5\nc,0.5", "label of a missing weight"),
    "blank beside row numbers": ("i,x\n1,\n2,\n", r"weights\[0\] is blank"),
    "units beside row numbers": ("i,x\n1,62 kg\n2,38 kg\n", "not '62 kg'"),
    "words beside row numbers": ("i,x\n1,high\n2,low\n", "table of 2 rows and 2 columns"),
    "mistyped first": ("0.62x\n0.38", "not '0.62x'"),
    "word before the first": ("weight\nabout 62\n38", "may be a title or the first weight"),
    "word under a name": ("a,b,c\nTBD,0.3,0.7", "not 'TBD'"),
    "thousands or point": ("id;w\n1;62\n2;2.800\n", "thousands separator"),
    "json with a comment": ('// run 3\n{"w": [1, 2]}', "not valid JSON"),
    "unclosed quote": ('1\n"2\n3\n', "must be a number"),
    "total row": (beside("abcd") + "Total,1\n", "'Total' may not be one of the weights"),
    "total column": ("a,b,Sum\n1,3,4", "'Sum' may not be one of the weights"),
    "bare total": (beside("abcd") + "1\n", "table"),
    "decimal comma like row numbers": ("w\n0,62\n1,38\n", "decimal comma"),
    "unquoted decimal comma": ("state,w\na,0,62\nb,1,38\n", "decimal comma"),
    "thousands like row numbers": ("1 234\n2 500\n", "thousands separator"),
    "thousands or decimals": ("state;w\na;1,234\nb;2,500\n", "thousands separator"),
    "three columns": (FRAME.to_csv(index=False), r"FILE:COLUMN, from particle, x, mass \(g\)"),
    "two laws": ("p,q\n1,3\n2,1\n", "FILE:COLUMN, from p, q"),
    "matrix": ("1 2 3\n4 5 6\n", "table of 2 rows and 3 columns"),
    "five columns": (text(np.full((2, 5), 0.2)), r"table of 5 columns or one vector from R"),
    "long frame printed": (str(pd.DataFrame({"w": np.ones(99)})), "truncated"),
    "npy matrix": (saved(np.save, np.full((3, 2), 0.5)), "table of 3 rows and 2 columns"),
    "npy nan": (saved(np.save, [1, np.nan]), r"weights\[1\] is NaN"),
    "npy empty": (saved(np.save, []), "empty"),
    "npy complex": (saved(np.save, [1j, 1]), "must be a number"),
    "npy objects": (saved(np.save, np.array(CLEAN)), "Object arrays cannot be loaded"),
    "npy cut short": (saved(np.save, ARRAY)[:-3], "cannot load the file"),
    "npz cut short": (saved(np.savez, ARRAY)[:-30], "cannot load the file"),
    "npz of two": (saved(np.savez, a=ARRAY, b=ARRAY), "FILE:COLUMN, from a, b"),
    "workbook": (saved(workbook), "workbook.*CSV"),
    "pickle": (pickle.dumps(W), "neither UTF-8 text nor numpy's"),
    "raw doubles": (ARRAY.tobytes(), "neither UTF-8 text nor numpy's"),
    "json of two": (json.dumps({"p": W, "q": W}), "FILE:COLUMN, from p, q"),
    "json null": (pd.Series([1, None]).to_json(), r"weights\[1\] is NaN or missing"),
    "json true": ('{"w": [true, 1]}', "not 'true'"),
    "json ragged": ("[[1, 2], [3]]", "differ in length"),
    "json cut short": ('{"w": [0.62, 0.2', "not valid JSON"),
    "json key twice": ('{"a": 1, "a": 2}', "'a' occurs twice"),
    "json total": ('{"a": 1, "b": 2, "total": 3}', "'total' may not be one of the weights"),
}


@pytest.fixture
def read(tmp_path):
    def from_file(content, column=""):
        path = tmp_path / "saved"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_weights(f"{path}{column}")

    return from_file


@pytest.mark.parametrize("name", READ)
def test_a_saved_file_gives_its_weights(read, name):
    assert read(READ[name]) == CLEAN


@pytest.mark.parametrize("name", REFUSED)
def test_a_bad_or_ambiguous_file_gets_its_true_cause(read, name):
    content, cause = REFUSED[name]
    with pytest.raises(ValueError, match=cause):
        read(content)


@pytest.mark.parametrize(
    ("content", "column"),
    [
        (FRAME.to_csv(index=False), "mass (g)"),
        (FRAME.to_csv(sep="\t"), "MASS(g)"),
        (FRAME.to_csv(index=False, header=False), "3"),
        (FRAME.to_json(orient="records"), "mass (g)"),
        (pd.DataFrame(np.c_[ARRAY + 1, ARRAY, ARRAY + 2]).to_csv(index=False), "1"),
        (json.dumps({"run": {"p": [1, 2], "q": W}}), "run.q"),
        (saved(np.savez, weights=ARRAY + 1, q=ARRAY), "q"),
        (saved(np.save, np.c_[ARRAY + 1, ARRAY]), "2"),
    ],
    ids=range(8),
)
def test_a_column_is_named_after_a_colon(read, content, column):
    assert read(content, f":{column}") == CLEAN


def test_an_unknown_column_or_file_is_named(read):
    with pytest.raises(ValueError, match="no column 'w': choose from particle, x, mass"):
        read(FRAME.to_csv(index=False), ":w")
    with pytest.raises(ValueError, match="cannot read absent.csv: No such"):
        read_weights("absent.csv:w")


@pytest.mark.parametrize("content", ["weight\n0\n1\n3", "0.0\n1\n3", "0,1,3", "1\t0\n2\t1\n3\t3"])
def test_a_first_weight_of_zero_is_kept_where_it_is_no_heading(read, content):
    assert read(content) == [0, 1, 3]


def test_weights_that_count_up_are_not_taken_for_row_numbers(read):
    assert read("a,1\nb,2\nc,3") == read("weight,x\n1,0.5\n2,0.1\n3,0.7") == [1, 2, 3]


def test_a_line_of_five_continues_as_r_writes_it(read):
    assert read("1 2 3 4 5\n6 7\n") == [1, 2, 3, 4, 5, 6, 7]
    assert read("0.1 0.1 0.1 0.1 0.1\n" * 2) == [Fraction(1, 10)] * 10


def test_large_files_are_refused_at_their_limit(read):
    with pytest.raises(ValueError, match="limit of 1,000,000 weights"):
        read(saved(np.save, np.ones(1_000_001, np.int8)))
    with pytest.raises(ValueError, match="limit of 1,000,000 weights"):
        read("1\n" * 2_000_000)
    with pytest.raises(ValueError, match="limit of 32 MB"):
        read(saved(np.savez_compressed, np.zeros((9, 500_000))))


R_SAVES = [
    "write(w, f)",
    "write(w, f, ncolumns = 1)",
    "write(w, f, sep = ',')",
    "cat(w, file = f)",
    "dput(w, f)",
    "dput(named, f)",
    "write.table(w, f)",
    "write.table(w, f, quote = FALSE)",
    "write.table(w, f, sep = '\\t')",
    "write.table(w, f, sep = ',', col.names = FALSE)",
    "write.table(w, f, row.names = FALSE)",
    "write.table(named, f)",
    "write.table(t(w), f)",
    "write.table(data.frame(x = rev(w))[12:1, , drop = FALSE], f)",
    "write.csv(named, f)",
    "write.csv(t(w), f, row.names = FALSE)",
    "write.csv(data.frame(id = 1:12, state = names(named), x = w), f)",
    "write.csv2(w, f)",
    "capture.output(w, file = f)",
    "capture.output(named, file = f)",
    "capture.output(matrix(w), file = f)",
    "capture.output(t(w), file = f)",
    "capture.output(data.frame(w), file = f)",
]


@pytest.mark.skipif(not shutil.which("Rscript"), reason="Rscript is not installed")
def test_what_r_saves_gives_its_weights(tmp_path):
    script = ["options(width = 40); w <- (12:1)^2 / 1000; named <- setNames(w, letters[1:12])"]
    script += [f"f <- '{i}'; {save}" for i, save in enumerate(R_SAVES)]
    (tmp_path / "save.R").write_text("\n".join(script))
    subprocess.run(["Rscript", "save.R"], cwd=tmp_path, check=True)
    expected = [Fraction(k * k, 1000) for k in range(12, 0, -1)]
    for i, save in enumerate(R_SAVES):
        assert read_weights(str(tmp_path / str(i))) == expected, save

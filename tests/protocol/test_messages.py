import json
from dataclasses import replace

import numpy as np
import pytest

from mcoracle.families.couplings import COUPLING
from mcoracle.families.filters import CONDITIONAL_FILTER, FILTER
from mcoracle.families.outputs import BrokenContract
from mcoracle.families.resamplers import RESAMPLER
from mcoracle.protocol import messages


def read(family, runs, count):
    results = messages.results(family, b'{"results":%s}\r\n' % runs.encode(), count)
    return [r if isinstance(r, Exception) else r.tolist() for r in results]


@pytest.mark.parametrize("dtype", ["float64", "float32"])
@pytest.mark.parametrize("family", [RESAMPLER, COUPLING, FILTER, CONDITIONAL_FILTER])
def test_a_request_carries_its_inputs_exactly_and_without_spaces(family, dtype):
    for case in (*family.designed(), *family.stress(dtype)):
        call = replace(case, dtype=dtype).calls[-1]
        line = messages.request(messages.inputs(family, call), 7, 11)
        sent = json.loads(line)
        assert b" " not in line
        assert list(sent.values())[:5] == [1, 11, 7, family.name, dtype]
        expected = dict(call.arguments)
        expected |= expected.pop("model")._asdict() if "model" in expected else {}
        assert {key: np.array(value).tolist() for key, value in expected.items()} == dict(
            list(sent.items())[5:]
        )


@pytest.mark.parametrize("word", ["-inf", "-Inf", "-Infinity", '"-inf"', '"-Inf"', " -INF "])
def test_extinction_is_read_in_every_spelling(word):
    assert read(FILTER, f"[{word},[{word}],[{word},[0],[nan]],-1]", 4) == [[-np.inf]] * 3 + [[-1]]


@pytest.mark.parametrize("word", ["nan", "-nan", "NaN", "NA", '"NaN"'])
def test_nan_is_read_in_every_spelling(word):
    assert np.isnan(read(FILTER, f"[{word}]", 1)).all()


@pytest.mark.parametrize(
    ("family", "runs", "expected"),
    [
        (RESAMPLER, "[0, [1]]", [[0], [1]]),
        (RESAMPLER, "[0,1]", [[0], [1]]),
        (RESAMPLER, "3", [[3]]),
        (RESAMPLER, "[[1e+05,2.0]]", [[100000, 2]]),
        (RESAMPLER, "[[0],[0,1],[]]", [[0], [0, 1], []]),
        (FILTER, "[[-1,1,0.5],[[-2],[0],[1]]]", [[-1, 1, 0.5], [-2, 0, 1]]),
        (FILTER, "[[-1,[1,0],[0.5,2]]]", [[-1, 1, 0, 0.5, 2]]),
    ],
)
def test_habits_of_other_languages_give_the_same_result(family, runs, expected):
    assert read(family, runs, len(expected)) == expected


@pytest.mark.parametrize("run", ["[0.5]", '["0"]', "[[0,1]]", "[1e300]", "[NA]", "[inf]", "[true]"])
def test_what_is_no_index_breaks_the_contract_in_that_run_alone(run):
    good, bad = read(RESAMPLER, f"[[1],{run}]", 2)
    assert good == [1]
    assert isinstance(bad, BrokenContract)


@pytest.mark.parametrize(
    ("family", "runs"),
    [(RESAMPLER, "[[true,0]]"), (COUPLING, "[[1,false]]"), (FILTER, "[[-1,[true,0],[1,1]]]")],
)
def test_true_and_false_among_numbers_break_the_contract(family, runs):
    (result,) = read(family, runs, 1)
    assert isinstance(result, BrokenContract) and "true or false" in str(result)


def test_errors_are_read_for_one_run_or_for_all():
    good, bad = read(RESAMPLER, '[[1],{"error":"null is nan"}]', 2)
    assert (good, str(bad)) == ([1], "it reports an error: null is nan")
    refusals = messages.results(RESAMPLER, b'{"unsupported":["n differs"]}', 2)
    assert list(map(repr, refusals)) == ["NotImplementedError('n differs')"] * 2


@pytest.mark.parametrize(
    ("runs", "cause"),
    [
        ("[1,2,3]", "3 results"),
        ("[null,1]", "null"),
        ("[1,2,]", "not JSON"),
        ("[" * 10**5, "not JSON"),
    ],
    ids=lambda text: text[:12],
)
def test_a_reply_that_cannot_be_read_is_refused_with_its_cause(runs, cause):
    with pytest.raises(ValueError, match=cause):
        read(FILTER, runs, 2)


def test_a_reply_may_have_other_keys_first_and_a_log_line_is_none():
    output = b'{"level":"info","results":3}\n{"count":1,"results": [[0]]}\n'
    assert output[messages.MARKER.search(output).start() :].startswith(b'{"count"')

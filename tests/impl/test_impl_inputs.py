"""Input as people have it gives the clean result; bad input gets its cause named."""

import os
import shutil
import subprocess
import sys
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from mcoracle import impl, machine_code, reading
from mcoracle.impl import FiniteModel, inputs, weights
from mcoracle.impl.coupling import METHODS, douc, douc_general
from mcoracle.impl.filtering import conditional_filter, particle_filter
from mcoracle.impl.importance import sample_paths
from mcoracle.impl.resampling import SCHEMES, killing, systematic

pytestmark = pytest.mark.filterwarnings("error")
CLEAN = np.array([3.0, 0.0, 1.0, 7.0, 2.0])
STAY = [[1, 0], [0, 1]]
MODEL = ([1, 1], [STAY], [[1, 2], [1, 1]])
RNG = np.random.default_rng(0)
FORMS = {
    "list": CLEAN.tolist(),
    "tuple of ints": (3, 0, 1, 7, 2),
    **{code: CLEAN.astype(code) for code in ("u1", "i8", "f2", "f4", "g", ">f8", "O")},
    "strided": np.repeat(CLEAN, 2)[::2],
    "reversed": CLEAN[::-1].copy()[::-1],
    "read-only": np.frombuffer(CLEAN.tobytes()),
    "negative zero": [3, -0.0, 1, 7, 2],
    "series": pd.Series(CLEAN, index=[9, 7, 5, 3, 1]),
    "nullable series": pd.Series(CLEAN, dtype="Int64"),
    "unmasked": np.ma.array(CLEAN),
    "fractions": [Fraction(int(w), 13 * 10**400) for w in CLEAN],
    "decimals": [Decimal(w) / 10 for w in CLEAN],
    "text": ["3/10", "0", "0.1", "7e-1", "1/5"],
    "big ints": [int(w) * 10**5000 for w in CLEAN],
    "mixed objects": [np.float32(3), Fraction(0), True, "7", 2.0],
    "sum overflows int64": CLEAN.astype(np.int64) * 10**18,
    "sum overflows float32": CLEAN.astype(np.float32) * np.float32(2.0**125),
    "huge": CLEAN * 2.0**1021,
    "subnormal": CLEAN * 5e-324,
}


@pytest.mark.parametrize("form", FORMS)
def test_any_form_of_the_weights_gives_the_clean_result_and_is_left_intact(form):
    given, before = FORMS[form], list(FORMS[form])
    for sampler, other in [
        *((f, 5) for f in SCHEMES.values()),
        *((f, range(5)) for f in METHODS.values()),
    ]:
        results = [sampler(w, other, np.random.default_rng(1), 30) for w in (given, CLEAN)]
        assert np.array_equal(*results)
    assert list(given) == before


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ([1, -1e-300, 2], r"weights\[1\] is negative"),
        ([1, 2, np.nan], r"weights\[2\] is NaN"),
        ([np.inf, 1], r"weights\[0\] is infinite"),
        ([Fraction(1), -(10**400)], r"weights\[1\] is negative"),
        ([0, 0], "entries of weights are all zero"),
        ([], "weights is empty"),
        ([[1, 2]], r"must be a vector of numbers, not an array of shape \(1, 2\)"),
        ([[1, 2], [3]], "ragged"),
        (3.0, "not float"),
        ({0: 1}, "not dict"),
        (["1", "two"], r"weights\[1\] must be a number such as .* not 'two'"),
        (["1e999999999", 1], r"weights\[0\] is past the limit of 2,000 for exponents"),
        ([1j, 1], "must hold real numbers"),
        ([1, None], r"weights\[1\] is NaN or missing"),
        (np.ma.array([1, 2], mask=[0, 1]), "masked"),
        (np.broadcast_to(1.0, inputs.MAX_PARTICLES + 1), "past the limit of 50,000,000"),
    ],
)
def test_bad_weights_get_their_cause_named(bad, message):
    with pytest.raises(ValueError, match=message):
        systematic(bad, 2, RNG)


def plain_model(**members):
    plain = {
        "horizon": 1,
        "start": lambda count, rng: np.zeros(count),
        "move": lambda t, x, rng: x,
        "log_weight": lambda t, previous, x: x,
    }
    return SimpleNamespace(**plain | members)


def filter_with(**members):
    return particle_filter(plain_model(**members), 3, RNG)


def couple_with(**parts):
    plain = {f"sample_{law}": lambda n, rng: np.zeros(n) for law in "pq"}
    return douc_general(**plain | {"log_p": abs, "log_q": abs, "rng": RNG} | parts)


def finite():
    return FiniteModel(*MODEL)


MISUSES = {
    "n must be at least 1, not 0": lambda: systematic([1], 0, RNG),
    "n must be a whole number, not 2.5": lambda: systematic([1], 2.5, RNG),
    "n must be a whole number, not True": lambda: systematic([1], True, RNG),
    "n must be a whole number, not '2'": lambda: particle_filter(finite(), "2", RNG),
    "n must be a whole number, not nan": lambda: sample_paths(finite(), np.nan, RNG),
    "n must be a whole number, not .*-inf": lambda: systematic([1], np.float64("-inf"), RNG),
    "n is 10,000,.*,000, past the limit": lambda: systematic([1], Fraction(10**400), RNG),
    "n is 50,000,001, past the limit": lambda: systematic([1], 50_000_001, RNG),
    "size must be at least 1": lambda: douc([1], [1], RNG, -1),
    "100,000 × 2,501 draws are past the limit": lambda: systematic([1], 2501, RNG, 10**5),
    "× 2 draws are past the limit of 250,000,000": lambda: douc([1], [1], RNG, 2 * 10**8),
    "6 × 50,000,000 draws": lambda: conditional_filter(plain_model(horizon=5), 5e7, [0], RNG),
    "100,000 × 3,000 draws": lambda: systematic(np.ones(3000), 1, RNG, 10**5),
    "100,000 × 501 draws": lambda: particle_filter(finite(), 501, RNG, size=10**5),
    "100,000 × 4,000 draws": lambda: sample_paths(finite(), 2000, RNG, size=10**5),
    "rng must be a numpy Generator.* not int": lambda: systematic([1], 1, 7),
    "rng .* not NoneType": lambda: douc([1], [1], None),
    "rng .* not RandomState": lambda: particle_filter(finite(), 2, np.random.RandomState(0)),
    "rng .* not str": lambda: conditional_filter(finite(), 2, [0, 0], ""),
    "rng .* not float": lambda: sample_paths(finite(), 2, 1.0),
    "rng .* not list": lambda: couple_with(rng=[]),
    "killing needs n to equal the number of weights, 2, not 3": lambda: killing([1, 1], 3, RNG),
    "same length, not 1 and 2": lambda: douc([1], [1, 1], RNG),
    r"q\[0\] is negative": lambda: douc([1], [-1], RNG),
    "candidates is 501, past the limit of 500": lambda: douc([1], [1], RNG, candidates=501),
    "unknown scheme 'x': choose from multinomial": lambda: particle_filter(finite(), 2, RNG, "x"),
    "from 0 to 1, not 1.01": lambda: particle_filter(finite(), 2, RNG, ess_threshold=1.01),
    "from 0 to 1, not -0.1": lambda: particle_filter(finite(), 2, RNG, ess_threshold=-0.1),
    "from 0 to 1, not nan": lambda: particle_filter(finite(), 2, RNG, ess_threshold=np.nan),
    "from 0 to 1, not 'half'": lambda: particle_filter(finite(), 2, RNG, ess_threshold="half"),
    "model has no 'horizon'": lambda: particle_filter(MODEL, 2, RNG),
    "model has no 'start'": lambda: sample_paths(SimpleNamespace(horizon=0), 2, RNG),
    "model has no": lambda: conditional_filter(None, 2, [0], RNG),
    "horizon must be an integer from 0 up, not -1": lambda: filter_with(horizon=-1),
    "horizon must be an integer from 0 up, not 1.5": lambda: filter_with(horizon=1.5),
    "model has no 'hor": lambda: sample_paths(SimpleNamespace(initial=[1]), 2, RNG),
    "model.start must return 3 states": lambda: filter_with(start=lambda count, rng: 0.0),
    "model.move at time 1 must return 3": lambda: filter_with(move=lambda t, x, rng: x[1:]),
    r"at time 0 must return shape \(3,\)": lambda: filter_with(log_weight=lambda *_: 0.0),
    "time 0 returned nan": lambda: filter_with(log_weight=lambda *_: [0, np.nan, 0]),
    "time 0 returned inf": lambda: filter_with(log_weight=lambda *_: [0, np.inf, 0]),
    "lookahead at time 0": lambda: particle_filter(finite(), 2, RNG, lookahead=lambda t, x: 0),
    "sample_q must return 1 states": lambda: couple_with(sample_q=lambda n, rng: 0.0),
    "log_q is -inf at a point that sample_q": lambda: couple_with(log_q=lambda x: x - np.inf),
    "log_p is -inf at a point that sample_p": lambda: couple_with(log_p=lambda x: x - np.inf),
    "log_p is -inf": lambda: couple_with(log_p=lambda x: [0, -np.inf], size=2),
    r"shape \(\), but states have \(2,\)": lambda: conditional_filter(
        plain_model(start=lambda count, rng: np.zeros((count, 2))), 2, [0, 0], RNG
    ),
    r"path\[0\] .* not \[0\]": lambda: conditional_filter(finite(), 2, [[0], [0]], RNG),
    "path must hold 2 states": lambda: conditional_filter(finite(), 2, [0], RNG),
    r"path\[1\] must be a state from 0 to 1, not 2": lambda: finite().checked_path([0, 2]),
    r"path\[0\] .* not -1": lambda: conditional_filter(finite(), 2, [-1, 1], RNG),
    r"path\[0\] .* not 0.5": lambda: conditional_filter(finite(), 2, [0.5, 1], RNG),
    "path has weight zero at time 1": lambda: conditional_filter(finite(), 2, [0, 1], RNG),
    "1 transitions need 2 potentials, not 1": lambda: FiniteModel([1, 1], [STAY], [[1, 1]]),
    "need 1 proposal_transitions, not 0": lambda: FiniteModel(*MODEL, None, []),
    r"transitions\[0\] has 2 rows, for 1 states at time 0$": lambda: FiniteModel(
        [1], [STAY], [[1], [1, 1]]
    ),
    "proposal_initial must have the same shape": lambda: FiniteModel(*MODEL, [1]),
    r"potentials\[0\] has 1 entries, for 2 states": lambda: FiniteModel([1, 1], [], [[1]]),
    r"potentials\[0\]\[0\] is negative": lambda: FiniteModel([1], [], [[-1]]),
    r"transitions\[0\] must be a matrix": lambda: FiniteModel([1, 1], STAY, MODEL[2]),
    r"transitions\[0\]\[1\] are all zero": lambda: FiniteModel([1, 1], [[[1], [0]]], MODEL[2]),
    "transitions must have an entry for each time": lambda: FiniteModel([1], None, [[1]]),
    "outside the range of float64": lambda: FiniteModel([1, 1], [], [[1, 10**400]]),
    "outside the range": lambda: FiniteModel([1, 1], [], [[1, Fraction(1, 10**400)]]),
}


@pytest.mark.parametrize("message", MISUSES)
def test_misuse_gets_its_cause_named(message):
    with pytest.raises(ValueError, match=message):
        MISUSES[message]()


def test_a_move_from_a_state_that_does_not_exist_reads_no_stray_memory():
    with pytest.raises(IndexError):
        finite().move(1, np.array([2]), RNG)


def test_any_object_with_the_arrays_of_a_finite_model_is_one():
    arrays = SimpleNamespace(**vars(FiniteModel([0, 1], [], [[1, np.finfo(float).max]])))
    assert particle_filter(arrays, 2, RNG).states.tolist() == [1, 1]


def test_a_model_may_have_a_single_time():
    assert filter_with(horizon=0, move=None).log_normalizer == 0


def test_a_lone_reference_asks_the_model_for_no_proposals():
    path = conditional_filter(plain_model(start=None, move=None), 1, [3, 4], RNG)
    assert path.tolist() == [3, 4]


def test_counts_may_be_any_whole_number_up_to_the_limit():
    assert systematic([1], 1e2, RNG, np.uint8(3)).shape == (3, 100)
    assert systematic([1], 1, RNG, size=1).shape == (1, 1)
    assert weights.real_array(np.broadcast_to(1.0, 50_000_000), "w", 1).size == 50_000_000
    assert inputs.positive_integer(5, "n", 5) == 5
    assert inputs.run_count(inputs.MAX_DRAWS // 2, 2) == inputs.MAX_DRAWS // 2


@pytest.mark.parametrize("method", METHODS.values())
def test_one_pair_is_two_ints_and_a_batch_two_arrays(method):
    assert [type(z) for z in method([1, 2], [2, 1], RNG)] == [int, int]
    assert [z.shape for z in method([1, 2], [2, 1], RNG, 1)] == [(1,), (1,)]


def test_ordinary_weights_are_used_where_they_lie():
    given = np.array([0.3, 0.0, 0.7, 0.0])
    assert np.shares_memory(weights.checked_rows(given, "weights"), given)


@pytest.mark.parametrize("form", ["strided", "read-only"])
def test_kernels_see_one_layout_and_so_compile_once(form):
    assert weights.checked_rows(FORMS[form], "weights").flags.carray


def test_each_row_of_a_matrix_is_rescaled_by_itself():
    laws = weights.normalized([[1e308, 1e308], [5e-324, 0], [1, 3]], "rows", 2)
    assert laws.tolist() == [[0.5, 0.5], [1, 0], [0.25, 0.75]]


@pytest.mark.parametrize(
    "name", ["Residual-Stratified", " RESIDUAL_stratified ", "residual stratified"]
)
def test_scheme_names_are_read_in_any_case_and_spelling(name):
    for run in (
        lambda rng, scheme: particle_filter(finite(), 50, rng, scheme).states,
        lambda rng, scheme: conditional_filter(finite(), 50, (0.0, 0.0), rng, scheme),
    ):
        results = [run(np.random.default_rng(2), s) for s in (name, "residual_stratified")]
        assert np.array_equal(*results)


@pytest.mark.parametrize("user_cache", ["writable", "blocked"])
def test_kernels_run_from_an_install_that_cannot_hold_their_cache(tmp_path, user_cache):
    package = tmp_path / "mcoracle"
    for part in (impl, reading):
        folder = Path(part.__file__).parent
        shutil.copytree(folder, package / folder.name, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(machine_code.__file__, package)
    (package / "__init__.py").touch()
    # A file where the folder should be stops even a user whom permissions do not.
    (package / "impl" / "__pycache__").touch()
    (tmp_path / "blocked").touch()
    environment = {k: v for k, v in os.environ.items() if not k.startswith("NUMBA_")}
    environment |= dict.fromkeys(("HOME", "XDG_CACHE_HOME"), str(tmp_path / user_cache))
    code = "import numpy, mcoracle.impl; print(mcoracle.impl.schemes.split(numpy.eye(1), 2, 1)[1])"
    run = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert run.stdout == "[[2]]\n", run.stderr
    assert any(tmp_path.rglob("*.nbi")) == (user_cache == "writable")


@pytest.mark.compiled
def test_a_full_or_damaged_cache_changes_no_result_and_is_mended(tmp_path):
    def hits(first=""):
        code = f"{first}\nimport numpy; from mcoracle.impl.weights import _moderate as f\n"
        code += "assert f(numpy.eye(1)); print(f.stats.cache_hits.total())"
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
        run = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True)
        assert run.returncode == 0, run.stderr
        return int(run.stdout)

    assert hits("import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))") == 0
    assert hits() == 0
    for pattern in ("*.nbc", "*.nbi"):
        (file,) = tmp_path.rglob(pattern)
        file.write_bytes(b"")
        assert hits() == 0
    assert hits() == 1


@pytest.mark.parametrize("run", [particle_filter, sample_paths])
def test_masked_log_weights_are_refused(run):
    model = SimpleNamespace(
        horizon=0,
        start=lambda n, rng: np.arange(n),
        move=None,
        log_weight=lambda t, previous, states: np.ma.log(states),
    )
    with pytest.raises(ValueError, match="log_weight at time 0 has masked entries"):
        run(model, 3, np.random.default_rng(0))

import os
import pickle
import subprocess
import sys

import pytest

from mcoracle.proofs.core import rules
from mcoracle.proofs.core.terms import ProofError, entry, index, size

WRITER = """
import pickle, sys
from mcoracle.proofs.core.terms import entry, index, size
term = entry("f", index("x", size("n"))) >= 0
hash(term), term.free, term.missing_binders
pickle.dump(term, sys.stdout.buffer)
"""


def test_a_term_from_another_process_is_the_same_term_here():
    seed = "2" if os.environ.get("PYTHONHASHSEED") == "1" else "1"
    env = {**os.environ, "PYTHONHASHSEED": seed}
    loaded = pickle.loads(subprocess.check_output([sys.executable, "-P", "-c", WRITER], env=env))
    x = index("x", size("n"))
    assert {loaded} == {entry("f", x) >= 0}
    with pytest.raises(ProofError, match="a hypothesis mentions the index"):
        rules.generalise(x, rules.assume(loaded))


def test_a_name_cannot_be_a_number_that_equals_another():
    with pytest.raises(ProofError, match="a name must be text"):
        entry(1.0)

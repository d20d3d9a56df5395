"""Rewriting a right subject never makes it fail. `python -m tools.seeds --rewrite` tries more."""

from dataclasses import replace

import pytest
from zoo import SPECIMENS
from zoo.judging import claim_of
from zoo.rewriting import rewritten

from mcoracle.api import check
from mcoracle.spec import FeynmanKac

MODEL = {"model": FeynmanKac([2, 3], [[[3, 1], [1, 2]]], [[4, 1], [1, 3]]), "n": 2}
INPUTS = {
    "resampler": {"weights": [5, 0, 2, 4]},
    "coupling": {"p": [5, 4, 1], "q": [1, 1, 9]},
    "filter": MODEL,
    "conditional-filter": MODEL,
}


def verdict(specimen, seed):
    options = INPUTS[specimen.family] | claim_of(specimen)
    return check(specimen.family, rewritten(specimen, seed), draws=50, **options).verdict


@pytest.mark.parametrize(
    "specimen",
    [specimen for specimen in SPECIMENS if specimen.verdict != "fail"],
    ids=lambda s: f"{s.family}-{s.function.__name__}",
)
def test_a_rewritten_right_subject_does_not_fail(specimen):
    assert verdict(specimen, seed=0) != "fail"


@pytest.mark.parametrize("seed", range(4))
def test_rewriting_keeps_a_fault(seed):
    (specimen,) = (s for s in SPECIMENS if s.function.__name__ == "remainders_ignored")
    assert verdict(replace(specimen, claim=None), seed) == "fail"

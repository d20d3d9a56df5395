import numpy as np
from zoo.right_filters import bootstrap

from mcoracle.checks.requests import request
from mcoracle.checks.small import small_checks
from mcoracle.checks.suite import start
from mcoracle.checks.survey import Survey
from mcoracle.families.filter_case import FilterCase
from mcoracle.families.filters import FILTER
from mcoracle.spec import FeynmanKac
from mcoracle.subjects.binding import Binding


def test_a_low_estimate_is_no_failure_once_the_subject_passes_the_assumed_bound():
    def heavy_tailed(model, n, seed):
        """Unbiased, but for n = 1 half of the mean lies in one run of 1e9."""
        rng = np.random.default_rng(int(seed))
        rare = 1e-9 if n == 1 else 1e-2
        return bootstrap(model, n, rng)[0] + np.log(0.5 + 0.5 * (rng.random() < rare) / rare)

    subject = Binding(heavy_tailed, FILTER, None, None).subject
    survey = Survey(start(request("filter", draws=8000), subject))
    model = FeynmanKac([1, 1], [], [[1, 1]])
    survey.sample(FilterCase(model, 1))
    assert small_checks(survey)[1].verdict == "fail"
    survey.sample(FilterCase(model, 2))
    assert small_checks(survey)[1].verdict == "inconclusive"

"""Likely causes of a failure that its findings do not show."""

from dataclasses import replace

import numpy as np

from mcoracle.families.distribution import Distribution
from mcoracle.families.resampling_case import ResamplingCase
from mcoracle.subjects.reading import Returns
from mcoracle.subjects.subject import Subject

OTHER_FORM: dict[Returns, str] = {
    "counts": "its result fits as offspring counts, but ancestor indices are due",
    "swapped": "its result fits as (y, x), but (x, y) is due",
    "not in logs": "its result fits as an estimate of Z, but the logarithm of that is due",
}
GATE = (
    "if it resamples only below a threshold of the ESS, make it always resample"
    " (with --set or functools.partial), or check it inside a filter"
)
# The ESS is 0.97 n. A right resampler keeps particle 0, and so all five, with chance at most 3/4.
_NEARLY_EVEN = ResamplingCase(Distribution((3, 4, 4, 4, 5)), 5)
_RUNS = 64


def sameness(subject: Subject, dtype: str) -> str:
    """Return a hint if all of a resampler's runs on nearly even weights agree, or else nothing."""
    runs = subject.sample(replace(_NEARLY_EVEN, dtype=dtype).calls[0], _RUNS, seed=0)
    results = {tuple(run) if isinstance(run, np.ndarray) else None for run in runs}
    if len(results) > 1 or None in results:
        return ""
    if results == {tuple(range(_NEARLY_EVEN.n))}:
        return f"it keeps each particle once on unequal weights: {GATE}"
    return "it gives one result on every call, as when a generator is seeded anew in each"

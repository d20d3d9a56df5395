"""Run the checks on a specimen, and compare the report with its label."""

from mcoracle.api import check

_CLAIMS = {"resampler": "scheme", "coupling": "method"}


def claim_of(specimen):
    return {_CLAIMS[specimen.family]: specimen.claim} if specimen.claim else {}


def judge(specimen, seed=0):
    return check(specimen.family, specimen.function, seed=seed, **claim_of(specimen))


def mismatch(specimen, report):
    """Return how the report differs from the label, or an empty string."""
    if report.verdict != specimen.verdict:
        return f"{report.verdict}, not {specimen.verdict}"
    if specimen.check and report[specimen.check].verdict != specimen.verdict:
        return f"{specimen.check} gives {report[specimen.check].verdict}"
    return ""

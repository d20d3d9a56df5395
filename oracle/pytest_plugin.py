"""One pytest test for each check.

It is only a mark, so pytest loads nothing of ours until a test module asks. Nothing heavy is
imported, and no subject is run, until one of the tests runs.
"""

import inspect
import os
import re
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

lazy import pytest
lazy from pytest import MarkDecorator

from mcoracle.reading.names import choose
from mcoracle.report import CHECKS, Report
from mcoracle.signatures import parameters_of
from mcoracle.text import printable
lazy from mcoracle import api

type _Function = Callable[..., Any]
type Subjects = _Function | Iterable[_Function] | Mapping[str, _Function]
type Reasons = Mapping[str, str]


class HazardWarning(UserWarning):
    """A check found a hazard, which fails only under `strict`."""


@dataclass(frozen=True)
class _Subject:
    label: str
    function: _Function
    family: str
    options: Mapping[str, Any]

    @cached_property
    def outcome(self) -> Report | ValueError:
        try:
            return api.check(self.family, self.function, **self.options)
        except ValueError as misuse:
            return misuse


@dataclass(frozen=True, repr=False)
class CheckTest:
    """One check of one subject. Call it to run it."""

    name: str
    _subject: _Subject
    _strict: bool

    @property
    def report(self) -> Report:
        """The subject's whole report, computed once for all of its checks."""
        __tracebackhide__ = True
        outcome = self._subject.outcome
        if isinstance(outcome, ValueError):
            raise ValueError(f"cannot check {self._subject.label}: {outcome}")
        return outcome

    def __call__(self) -> None:
        __tracebackhide__ = True
        report = self.report
        check = report[self.name]
        if check.verdict == "skipped":
            pytest.skip(printable(check.summary))
        if check.verdict == "pass":
            return
        subject = printable(f"{report.family} {report.subject}, called as {report.binding}")
        if check.verdict == "hazard" and not self._strict:
            warnings.warn(f"{check}\n{subject}", HazardWarning, stacklevel=2)
            return
        pytest.fail(f"{check}\n{subject}", pytrace=False)

    def __repr__(self) -> str:
        return f"<the check {self.name} of {self._subject.label}>"


def _label(function: Any) -> str:
    named = getattr(function, "func", function)  # a partial has no name of its own
    return str(getattr(named, "__name__", type(named).__name__))


def _is_test(function: _Function) -> bool:
    named = inspect.isfunction(function) and function.__name__.startswith("test")
    return named and any(p.name == "check" for p in parameters_of(function))


def _labelled(groups: Iterable[Subjects]) -> list[tuple[str, _Function]]:
    """Name each function by words that `pytest -k` takes, numbering those that share a name."""
    given: list[tuple[str, _Function]] = []
    for group in groups:
        if isinstance(group, Mapping):
            given += group.items()
        elif isinstance(group, Iterable) and not isinstance(group, str) and not callable(group):
            given += [(_label(function), function) for function in group]
        else:
            given.append((_label(group), group))
    if not given:
        raise ValueError("parametrize_with_checks needs at least one function")
    for _, function in given:
        if not callable(function):
            raise ValueError(
                f"a subject must be a function, not a {type(function).__name__}; "
                'options are keywords, as in scheme="systematic"'
            )
        # As a bare decorator it would turn the test into a mark, which pytest never runs.
        if _is_test(function):
            raise ValueError("the decorator needs its subject: @parametrize_with_checks(resample)")
    labels = [re.sub(r"[^\w.-]+", "_", str(label).strip("<>")) for label, _ in given]
    counts = Counter(labels)
    return [
        (label if counts[label] == 1 else f"{label}_{labels[:i].count(label)}", function)
        for i, (label, (_, function)) in enumerate(zip(labels, given, strict=True))
    ]


def _reasons(expected: object) -> dict[str, str]:
    if expected is None:
        return {}
    if not isinstance(expected, Mapping):
        raise ValueError('expected_failures must give a reason for each check: {"law": "why"}')
    for name, reason in expected.items():
        if not isinstance(reason, str) or not reason.strip():
            raise ValueError(f"the expected failure of {name} needs a reason")
    return {choose(name, CHECKS, "check"): reason for name, reason in expected.items()}


def _marks(label: str, reason: str | None) -> list[MarkDecorator]:
    # Under `-W error` a hazard would otherwise fail, whatever `strict` says.
    marks = [pytest.mark.filterwarnings(f"always::{__name__}.{HazardWarning.__name__}")]
    if reason:  # a misuse is a ValueError, which this does not cover
        marks.append(pytest.mark.xfail(reason=reason, raises=pytest.fail.Exception, strict=True))
    if "PYTEST_XDIST_WORKER" in os.environ:  # elsewhere the mark may be unknown
        marks.append(pytest.mark.xdist_group(label))
    return marks


def parametrize_with_checks(
    *subjects: Subjects,
    family: str = "resampler",
    strict: bool = False,
    expected_failures: Reasons | Callable[[Any], Reasons | None] | None = None,
    **options: Any,
) -> MarkDecorator:
    """Run `def test(check): check()` once for each check of each subject.

    Subjects are functions, lists of them, or a dict of them by name. `options` are the keywords of
    the family's check function. A hazard is a warning, or a failure if `strict`.
    `expected_failures` maps a check's name to a reason, or is a function from a subject to such a
    map; a check listed there must fail, be a hazard or be inconclusive.
    """
    __tracebackhide__ = True
    tests = []
    for label, function in _labelled(subjects):
        subject = _Subject(label, function, family, options)
        reasons = _reasons(
            expected_failures(function) if callable(expected_failures) else expected_failures
        )
        for name in CHECKS:
            test = CheckTest(name, subject, strict or name in reasons)
            marks = _marks(label, reasons.get(name))
            tests.append(pytest.param(test, id=f"{label}-{name}", marks=marks))
    return pytest.mark.parametrize("check", tests)

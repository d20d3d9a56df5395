"""Choose how to call a function, by trying its readings on the designed cases."""

import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import takewhile

import numpy as np

from mcoracle.families.case import Case
from mcoracle.families.family import Family
from mcoracle.judge.outcomes import raised
from mcoracle.subjects import hints, roles
from mcoracle.subjects.jax import JaxSubject
from mcoracle.subjects.python import ChangedInput, PythonSubject
from mcoracle.subjects.reading import Function, Reading, readings, unclear
from mcoracle.subjects.results import Packaged
from mcoracle.subjects.subject import Subject
from mcoracle.text import message_of
from mcoracle.tracing import endless

_PROBE_DRAWS = 2
_COMPILED_PROBES = 4
_WEIGHT_PROBES = 16
_MISFITS = (TypeError, AttributeError)  # what the wrong kind of argument usually causes
_REFUSALS = (ValueError, AssertionError, NotImplementedError)


def _is_misfit(error: BaseException | None) -> bool:
    # numpy's answer to `if not weights`, in a function that was written for lists
    is_truth_test = error is not None and "truth value of an array" in message_of(error)
    return is_truth_test or isinstance(error, _MISFITS)


def errors_on(subject: Subject, case: Case) -> list[BaseException | None]:
    """Run a subject a few times on a case, and return what each run raised."""
    results = subject.sample(case.calls[0], _PROBE_DRAWS, seed=0)
    return [result if isinstance(result, BaseException) else None for result in results]


def refuses_other_sizes(subject: Subject, cases: Iterable[Case]) -> bool:
    """Return whether it declines every n but the number of weights: a narrower domain."""
    others = [case for case in cases if case != case.one_each()]
    return bool(others) and all(
        isinstance(error, _REFUSALS) for case in others for error in errors_on(subject, case)
    )


def subject_of(reading: Reading) -> Subject:
    """Return the subject that calls a function as this reading says."""
    by_key = reading.role(roles.RANDOMNESS) is roles.KEY
    return JaxSubject(reading) if by_key else PythonSubject(reading)


@dataclass(frozen=True)
class Bound:
    """A reading, and the subject that it makes of the function."""

    reading: Reading
    dtype: str | None
    make: Callable[[Reading], Subject]

    def _cases(self, subject: Subject) -> list[Case]:
        cases = self.reading.family.designed()
        return [replace(case, dtype=self.dtype or subject.dtype) for case in cases]

    @cached_property
    def subject(self) -> Subject:
        """The subject, restricted to one offspring per weight if it allows nothing else."""
        subject = self.make(self.reading)
        if subject.takes_n and refuses_other_sizes(subject, self._cases(subject)):
            subject.takes_n = False
        return subject

    def _trial_cases(self) -> list[Case]:
        subject = self.subject
        cases = self._cases(subject)[: _COMPILED_PROBES if subject.compiles_each_size else None]
        return [case if subject.takes_n else case.one_each() for case in cases]

    def _errors(self) -> Iterator[BaseException | None]:
        for case in self._trial_cases():
            for error in errors_on(self.subject, case):
                yield None if isinstance(error, ChangedInput) else error

    @cached_property
    def errors(self) -> list[BaseException | None]:
        """What each trial run raised. Changing an input says nothing about the binding."""
        return list(self._errors())

    @property
    def runs(self) -> bool:
        """Whether any trial run gives a result."""
        return not all(self._errors())

    @property
    def reweights(self) -> bool:
        """Whether it ever returns unequal weights beside the ancestors."""
        subject = self.make(replace(self.reading, returns="new weights"))
        with warnings.catch_warnings(action="ignore"):
            calls = [case.calls[0] for case in self._trial_cases()]
            runs = (run for call in calls for run in subject.sample(call, _WEIGHT_PROBES, seed=0))
            returned = (weights for weights in runs if isinstance(weights, np.ndarray))
            return any(len(np.unique(weights)) > 1 for weights in takewhile(len, returned))

    @property
    def misfit(self) -> tuple[bool, int]:
        """How badly the function takes to this reading; (False, 0) if it runs."""
        return all(self.errors), sum(map(_is_misfit, self.errors))


def _meaning(reading: Reading) -> object:
    """Return the part of a reading that trial runs cannot confirm."""
    return reading.returns, [getattr(reading.role(v), "code", "") for v in roles.VECTORS]


def _with_lists(found: Iterable[Reading]) -> list[Reading]:
    return [r.with_lists() for r in found if r.role(roles.RANDOMNESS) is not roles.KEY]


class Binding:
    """The likeliest reading under which a function runs, and the rivals that could excuse it."""

    def __init__(
        self,
        function: Function,
        family: Family,
        claim: str | None,
        dtype: str | None,
        make: Callable[[Reading], Subject] = subject_of,
    ) -> None:
        self._readings = readings(function, family, claim)
        literal = _meaning(self._readings[0])
        alike = [r for r in self._readings if _meaning(r) == literal]
        self._chosen = _best([Bound(r, dtype, make) for r in alike + _with_lists(alike)])
        if self._chosen.reading.in_lists:
            self._readings = _with_lists(self._readings)
        self._require_that_it_runs()

    @property
    def subject(self) -> Subject:
        """The function under the chosen reading."""
        return self._chosen.subject

    def _require_that_it_runs(self) -> None:
        reading, errors = self._chosen.reading, self._chosen.errors
        if reading.is_canonical or not all(errors):
            return
        plain = all(s.role.code == s.role.fills and not s.guessed for s in reading.slots)
        if errors[0] and (not plain or isinstance(errors[0], (*_MISFITS, Packaged))):
            cause = raised(type(errors[0]), message_of(errors[0])).text
            raise unclear(reading.family, f"called as {reading}, it never runs: {cause}", reading)

    def rival(self, passes: Callable[[Subject], bool]) -> Bound | None:
        """Return another reading, with the same kind of generator, under which it passes.

        Canonical names settle the arguments, so such a function's rivals differ in the result.
        """
        chosen = self._chosen.reading
        handed = chosen.role(roles.RANDOMNESS)
        for reading in self._readings:
            ruled_out = chosen.is_canonical and reading.slots != chosen.slots
            if ruled_out or str(reading) == str(chosen):
                continue
            same_kind = handed not in roles.GENERATORS or reading.role(roles.RANDOMNESS) is handed
            # A loop over weights may never end on log-weights, which were only our guess.
            rival = replace(self._chosen, reading=replace(reading, seconds=endless.SECONDS))
            with suppress(endless.Overrun):
                if same_kind and rival.runs and passes(rival.subject):
                    return rival
        return None

    def hint(self, passing: Bound | None) -> str:
        """Return a likely cause of a failure that is beyond doubt, or an empty string."""
        if passing:
            return hints.OTHER_FORM[passing.reading.returns]
        if "weights" not in self._chosen.reading.family.inputs:
            return ""
        return hints.sameness(self.subject, self._chosen.dtype or self.subject.dtype)

    def doubt(self, passing: Bound | None) -> ValueError | None:
        """Return the error to raise in place of a failure, if the binding may be its cause."""
        chosen = self._chosen.reading
        if passing and not chosen.is_canonical:
            problem = f"it fails when called as {chosen}, but is unbiased as {passing.reading}."
            return unclear(chosen.family, problem, passing.reading)
        asked = [slot for slot in self._readings[0].slots if slot.role.fills == "claim"]
        if asked and not chosen.role("claim"):
            problem = (
                f"it refuses {asked[0].name}={asked[0].role.code}, and fails with its default."
                f" To choose, use --set {asked[0].name}=VALUE or functools.partial."
            )
            return unclear(chosen.family, problem, chosen)
        if "weights" in chosen.family.inputs and not chosen.is_canonical and self._chosen.reweights:
            return ValueError(
                "it fails if its offspring count equally, but it also returns unequal weights,"
                f" and a resampler is checked as leaving equal ones: {hints.GATE}."
                " If those weights play no part, check a wrapper that returns the ancestors alone."
            )
        return guesswork(chosen)


def guesswork(reading: Reading) -> ValueError | None:
    """Return the error to raise in place of a failure, if a parameter's role is a guess."""
    if guessed := [slot.name for slot in reading.slots if slot.guessed]:
        problem = f"it fails when called as {reading}, but the role of {guessed[0]} is a guess."
        return unclear(reading.family, problem, reading)
    return None


def _best(candidates: Sequence[Bound]) -> Bound:
    for candidate in candidates:
        if not any(candidate.misfit):
            return candidate
    return min(candidates, key=lambda candidate: candidate.misfit)

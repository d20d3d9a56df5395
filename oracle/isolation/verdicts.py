"""Turn a subject's death or silence into a report, keeping the checks that had finished."""

from collections.abc import Callable
from dataclasses import dataclass, field
from numbers import Real
from typing import Literal, NamedTuple

from mcoracle.checks.replay import Replay
from mcoracle.isolation.child import Stopped
from mcoracle.report import CHECKS, Check, Finding, Report, Verdict
lazy from mcoracle.families.case import Case

TIMEOUT = 30.0  # seconds

type Activity = Literal["starting", "sampling", "tracing", "scripting"]

_WHEN: dict[Activity, str] = {
    "starting": "while it was being loaded",
    "sampling": "in an ordinary run",
    "tracing": "while its draws were traced, which tries the most extreme ones",
    "scripting": "under scripted extreme draws",
}


class Scene(NamedTuple):
    """What the subject is being asked to do. `doubt` is set if its binding rests on a guess."""

    activity: Activity
    binding: str
    replay: str
    input: str = "none yet"
    dtype: str = ""
    doubt: ValueError | None = None


def scene_of(activity: Activity, case: Case, binding: str, replay: Replay) -> Scene:
    """Return the scene of a subject at work on a case."""
    binding = f"{binding}, in {case.dtype}"
    return Scene(activity, binding, replay.text(case.options), case.text, case.dtype)


@dataclass
class Attempt:
    """One life of the subject's process, and what earlier ones have settled."""

    whole_replay: str
    scene: Scene | None = None  # None while our own code runs
    finished: list[Check] = field(default_factory=list)
    settled: dict[str, Check] = field(default_factory=dict)
    opaque: str | None = None  # why its draws must be left alone from now on


def seconds(timeout: object) -> float:
    """Return a valid time limit; None means the default."""
    if timeout is None:
        return TIMEOUT
    if not isinstance(timeout, Real) or not float(timeout) > 0:
        raise ValueError(f"timeout must be a positive number of seconds, not {timeout!r}")
    return float(timeout)


def outlive(replay: Replay, run: Callable[[Attempt], Report]) -> Report:
    """Return the report of `run`, which may raise Stopped.

    A stop that is at worst a hazard settles its check, and a new process runs the unfinished ones.
    So `run` is called at most three times: again after extreme draws, and again after float32.
    """
    attempt = Attempt(replay.text(None))
    while True:
        attempt.scene, attempt.finished = None, []
        try:
            return run(attempt)
        except Stopped as stop:
            if report := _judge(stop, attempt, replay):
                return report
            attempt.settled = {check.name: check for check in attempt.finished} | attempt.settled


def _quoted(stop: Stopped) -> str:
    return f"; it last printed: {stop.printed}" if stop.printed else ""


def _check(name: str, verdict: Verdict, stop: Stopped, scene: Scene) -> Check:
    observed = f"this happened {_WHEN[scene.activity]}{_quoted(stop)}"
    required = "a result"
    if stop.blame == "unknown":
        required += "; if it is only slow, raise --timeout"
    finding = Finding(stop.claim, scene.input, observed, required, "direct: one run", scene.replay)
    return Check(name, verdict, "direct", stop.claim, (finding,))


def _judge(stop: Stopped, attempt: Attempt, replay: Replay) -> Report | None:
    """Return the final report, or None if another attempt can complete it."""
    scene, checks = attempt.scene, {check.name: check for check in attempt.finished}
    stage = next((name for name in CHECKS if name not in checks), None)
    if stop.blame == "misuse":
        raise ValueError(stop.claim)
    if scene is None:
        cause = "the checking process ended between calls, as when a subject corrupts memory"
        why = f"not run: {cause}: {stop.claim}{_quoted(stop)}"
        return _report(replay, "unknown", attempt.settled | checks, why)
    if scene.activity == "starting" and stop.blame == "subject":
        raise ValueError(f"cannot start {replay.name}: {stop.claim}{_quoted(stop)}")

    if stage and scene.activity in ("tracing", "scripting") and stage != "float32":
        attempt.settled["extreme-draws"] = _check("extreme-draws", "hazard", stop, scene)
        attempt.opaque = f"{stop.claim} under extreme draws"
        return None
    if stage == "float32" or (stage == "large" and scene.dtype == "float32"):
        scene = scene._replace(input=f"{scene.input}   in float32", replay=attempt.whole_replay)
        attempt.settled["float32"] = _check("float32", "hazard", stop, scene)
        if stage == "large":
            attempt.settled[stage] = Check(stage, "inconclusive", None, f"{stop.claim} in float32")
        return None

    if stage and stop.blame == "subject":
        name = "large" if stage == "large" else "contract"
        checks[name] = _check(name, "fail", stop, scene)
    elif stage:
        checks[stage] = _check(stage, "inconclusive", stop, scene)
    report = _report(replay, scene.binding, attempt.settled | checks, f"not run: {stop.claim}")
    if report.verdict == "fail" and scene.doubt:
        raise scene.doubt
    return report


def _report(replay: Replay, binding: str, known: dict[str, Check], why: str) -> Report:
    checks = (known.get(name) or Check(name, "inconclusive", None, why) for name in CHECKS)
    return Report(replay.family, replay.name, binding, tuple(checks))

"""The exact law of an unmodified small random program."""

from mcoracle.tracing.generators import Source
from mcoracle.tracing.law import Law, Unreliable, Untraceable
from mcoracle.tracing.scripted import ScriptedRun, scripted_runs
from mcoracle.tracing.tracer import Tracer, law_of, seeded

__all__ = [
    "Law",
    "ScriptedRun",
    "Source",
    "Tracer",
    "Unreliable",
    "Untraceable",
    "law_of",
    "scripted_runs",
    "seeded",
]

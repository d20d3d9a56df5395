"""Sort a subject's results into outcomes that can be judged and breaches."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from mcoracle.families.case import Call, Case
from mcoracle.families.outputs import BrokenContract
from mcoracle.judge.claims import Breach, Rows
from mcoracle.subjects.subject import Results
from mcoracle.text import message_of, printable

_MESSAGE_LENGTH = 200


class Classified(NamedTuple):
    """The rows of the results at the positions `kept`, and the breach at each position with one.

    An impossible outcome is a breach and a row too: it counts in the means.
    """

    blocks: list[Rows]
    kept: list[int]
    breaches: list[tuple[int, Breach]]


def raised(kind: type[BaseException], message: str) -> Breach:
    """Return the breach that an exception stands for."""
    message = printable(message, _MESSAGE_LENGTH)
    if issubclass(kind, BrokenContract):
        return Breach("contract", message)
    return Breach("contract", f"it raises {kind.__name__}" + (f": {message}" if message else ""))


def classify(case: Case, call: Call, results: Results) -> Classified:
    """Read the results of one of the case's calls."""
    read = Classified([], [], [])
    if isinstance(results, np.ndarray):
        groups = [(np.arange(len(results)), results)]
    else:
        by_length = defaultdict(list)
        for position, result in enumerate(results):
            if isinstance(result, BaseException):
                read.breaches.append((position, raised(type(result), message_of(result))))
            else:
                by_length[len(result)].append(position)
        groups = [(np.array(at), np.array([results[i] for i in at])) for at in by_length.values()]
    for positions, outputs in groups:
        text, broken = case.malformed(outputs)
        if broken.any():
            read.breaches.extend((i, Breach("contract", text)) for i in positions[broken].tolist())
            positions, outputs = positions[~broken], outputs[~broken]
        if len(outputs):
            text, impossible = case.impossible(outputs)
            breach = Breach("support", text)
            read.breaches.extend((i, breach) for i in positions[impossible].tolist())
            read.blocks.append(case.summarise(outputs, call))
            read.kept.extend(positions.tolist())
    return read

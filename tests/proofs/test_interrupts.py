import os
import signal
import subprocess
import sys
import threading

import pytest

from mcoracle import proofs
from mcoracle.proofs.core.solver import Problem
from mcoracle.proofs.core.terms import entry, equal
from mcoracle.proofs.interrupts import interrupt_after

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs signals")


@pytest.fixture(autouse=True)
def as_in_a_terminal():
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


def test_the_solver_does_not_take_the_signal():
    v = [entry(name) for name in "abcdefgh"]
    hard = [equal(v[k] ** 5 * v[k - 1] + v[k - 2] ** 3 * v[k - 3], v[k - 4] + k) for k in range(8)]
    problem, press = Problem(*hard), threading.Timer(0.1, os.kill, [os.getpid(), signal.SIGINT])
    with pytest.raises(KeyboardInterrupt), interrupt_after():
        press.start()
        problem.solve(0.4)
        press.join()


PRESS_IN_A_DESTRUCTOR = """
import signal, z3
from mcoracle.cli import main

release, presses = z3.Solver.__del__, [signal.SIGINT]

def interrupted(solver):
    while presses:
        signal.raise_signal(presses.pop())
    release(solver)

z3.Solver.__del__ = interrupted
signal.signal(signal.SIGINT, signal.default_int_handler)
main()
"""


@pytest.mark.parametrize(
    "command", [["prove"], ["verify"], ["explore", "-p", "a,1-a,1", "-q", "1,2,3"]]
)
def test_a_signal_inside_a_destructor_of_z3_still_ends_the_command(command):
    words = [sys.executable, "-c", PRESS_IN_A_DESTRUCTOR, *command]
    done = subprocess.run(words, capture_output=True, timeout=120)
    assert (done.returncode, done.stdout) == (130, b"")


def test_a_theorem_can_be_checked_off_the_main_thread():
    records = []
    thread = threading.Thread(target=lambda: records.append(proofs.check("A1")))
    thread.start()
    thread.join()
    assert records[0].holds

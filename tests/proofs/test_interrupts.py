import os
import signal
import sys
import threading

import pytest

from mcoracle import proofs
from mcoracle.cli import main
from mcoracle.proofs import checking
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


@pytest.mark.parametrize(
    "command", [["prove"], ["verify"], ["explore", "-p", "a,1-a,1", "-q", "1,2,3"]]
)
def test_a_signal_inside_a_destructor_of_z3_still_ends_the_command(command, monkeypatch, capsys):
    import z3

    release, presses = z3.Solver.__del__, [signal.SIGINT]

    def interrupted(solver):
        while presses:
            signal.raise_signal(presses.pop())
        release(solver)

    checking.derivation.cache_clear()
    monkeypatch.setattr(z3.Solver, "__del__", interrupted)
    monkeypatch.setattr(sys, "argv", ["mcoracle", *command])
    with pytest.raises(SystemExit) as stop:
        main()
    assert (stop.value.code, capsys.readouterr().out) == (130, "")


def test_a_theorem_can_be_checked_off_the_main_thread():
    records = []
    thread = threading.Thread(target=lambda: records.append(proofs.check("A1")))
    thread.start()
    thread.join()
    assert records[0].holds

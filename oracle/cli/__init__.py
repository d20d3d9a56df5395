"""The command line. Commands import what they need when they run, so `--help` stays quick."""

import io
import signal
import sys
import traceback
from contextlib import redirect_stderr, redirect_stdout
from typing import Annotated, Any

import typer

import mcoracle
from mcoracle.cli import check, exact, proving, vectors, verify
from mcoracle.cli.interrupts import INTERRUPTED, interruptibly
from mcoracle.cli.options import QUOTES, group
from mcoracle.cli.output import Unfailing, print_json
from mcoracle.text import printable

MISUSE = 2
BUG = 70  # EX_SOFTWARE

# Some versions of typer use click's class and some their own copy; none exports it.
_UsageError: Any = typer.BadParameter.__base__

app = group("Exact verification of resampling schemes, couplings and particle filters.")
app.command()(verify.verify)
app.command()(proving.prove)
app.command()(proving.explore)
app.add_typer(exact.app, name="exact")
app.add_typer(check.app, name="check")
app.command()(vectors.vectors)


def _print_version(wanted: bool) -> None:
    if wanted:
        print("mcoracle", mcoracle.__version__)
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Declare the options that come before a command."""


def _give_up(code: int, message: str, shown: str) -> int:
    print("\n".join(map(printable, shown.split("\n"))), file=sys.stderr)
    if "--json" in sys.argv:
        print_json({"error": message})
    return code


def _run() -> int:
    try:
        code = app(prog_name="mcoracle", standalone_mode=False)
    except typer.Abort:
        return INTERRUPTED
    except _UsageError as error:
        if "unexpected extra argument" in error.message:
            error.message += f": {QUOTES}"
        shown = io.StringIO()
        error.show(shown)
        return _give_up(MISUSE, error.format_message(), shown.getvalue().rstrip())
    except ValueError as error:
        return _give_up(MISUSE, str(error), f"error: {error}")
    except Exception as error:
        message = f"a bug in mcoracle, not in what it was given: {type(error).__name__}: {error}"
        return _give_up(BUG, message, f"{traceback.format_exc()}error: {message.splitlines()[0]}")
    return code if isinstance(code, int) else 0


def main() -> None:
    """Run the command line. Bad input is a ValueError everywhere, and exits with 2."""
    if hasattr(signal, "SIGPIPE"):  # typer and rich would exit with 1, which means "fail"
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    with redirect_stdout(Unfailing(sys.stdout)) as output, redirect_stderr(Unfailing(sys.stderr)):
        code = interruptibly(_run)
        output.flush()
        if output.error:
            print(f"error: cannot write the output: {output.error.strerror}", file=sys.stderr)
            code = code or MISUSE  # Any other verdict stands, but 0 would hide the loss.
    sys.exit(code)

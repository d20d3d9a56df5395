"""Turn a figure into the content of the file that `--plot` names."""

from collections.abc import Callable
from importlib import import_module
from io import BytesIO
from pathlib import Path

lazy from matplotlib.figure import Figure

from mcoracle.reading.names import choose


def rendered(path: Path, draw: Callable[[], Figure]) -> bytes:
    """Return the figure in the format that the path's ending names, which is checked first."""
    kind = choose(path.suffix[1:], ["png", "svg", "pdf"], "ending for a plot")
    try:
        import_module("matplotlib.figure")
    except ImportError:
        raise ValueError(
            '--plot needs matplotlib: in the clone of mcoracle, run pip install ".[plot]"'
        ) from None
    content = BytesIO()
    draw().savefig(content, format=kind, dpi=150)
    return content.getvalue()

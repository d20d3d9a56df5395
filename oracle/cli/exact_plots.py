"""The pictures of `mcoracle exact`."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from sympy import Expr
lazy from matplotlib.axes import Axes
lazy from matplotlib.figure import Figure

from mcoracle.cli.figures import rendered
from mcoracle.files import write_whole
from mcoracle.spec import LimitExceeded
from mcoracle.spec.coupling import Coupling
from mcoracle.spec.filtering import ParticleFilter
from mcoracle.spec.resampling import Resampling

_SMALL_SIZES = (1, 2, 3, 4, 5, 6, 8, 12)
_LARGE_SIZES = 6
_LEAST_RANGE, _GREATEST_RANGE = 100, 10**12


def draw(path: Path, paint: Callable[[Axes], None]) -> None:
    """Save what `paint` draws."""
    write_whole(path, rendered(path, lambda: _figure(paint)))


def _figure(paint: Callable[[Axes], None]) -> Figure:
    try:
        figure = Figure(layout="constrained")
    except ImportError:
        raise ValueError(
            '--plot needs matplotlib: in the clone of mcoracle, run pip install ".[plot]"'
        ) from None
    paint(figure.subplots())
    return figure


def _floats(values: Iterable[Expr]) -> list[float]:
    try:
        return [float(value) for value in values]
    except TypeError:
        raise ValueError("--plot needs numbers, not symbols") from None


def counts(axes: Axes, result: Resampling) -> None:
    """Draw each particle's mean number of offspring, with its standard deviation."""
    spread = [variance**0.5 for variance in _floats(result.variance.flat())]
    axes.errorbar(range(len(spread)), _floats(result.mean.flat()), spread, fmt="o", capsize=3)
    axes.locator_params("x", integer=True)
    axes.set(
        title=f"{result.scheme}, n = {result.n}",
        xlabel="particle",
        ylabel="offspring: mean ± standard deviation",
    )


def joint_law(axes: Axes, result: Coupling) -> None:
    """Draw the joint law as a heat map."""
    image = axes.imshow([_floats(row) for row in result.joint.tolist()], cmap="Blues", vmin=0)
    axes.figure.colorbar(image, label="probability")
    axes.locator_params(integer=True)
    axes.set(title=f"{result.method} coupling", xlabel="Y ~ q", ylabel="X ~ p")


def variances(axes: Axes, filters: Sequence[ParticleFilter]) -> None:
    """Draw Var Ẑ / Z² against N, each scheme as far as its limit allows."""
    n, normalizer = filters[0].n, filters[0].model.normalizer
    if not normalizer:
        raise ValueError("there is no variance to plot: every path has mass zero")
    last = min(max(n, _LEAST_RANGE), _GREATEST_RANGE) if isinstance(n, int) else _LEAST_RANGE
    first = _SMALL_SIZES[-1]
    larger = (
        round(first * (last / first) ** (k / _LARGE_SIZES)) for k in range(1, _LARGE_SIZES + 1)
    )
    sizes, heights = [*_SMALL_SIZES, *larger], []
    for result in filters:
        curve = _floats(variance / normalizer**2 for variance in _variances(result, sizes))
        if curve:
            axes.plot(sizes[: len(curve)], curve, marker=".", label=result.scheme)
        heights += curve
    if not heights:
        raise ValueError("there is no variance to plot: even one particle is past the limit")
    axes.legend()
    axes.set(
        xscale="log",
        yscale="log" if all(heights) else "linear",
        xlabel="particles N",
        ylabel="Var Ẑ / Z²",
    )


def _variances(result: ParticleFilter, sizes: Sequence[int]) -> Iterable[Expr]:
    for n in sizes:
        try:
            yield replace(result, n=n).variance
        except LimitExceeded:
            return

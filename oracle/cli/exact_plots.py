"""The pictures of `mcoracle exact`."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from sympy import Expr, S
lazy from matplotlib.axes import Axes
lazy from matplotlib.figure import Figure

from mcoracle.cli.exact_comparisons import proposals
from mcoracle.cli.figures import rendered
from mcoracle.files import write_whole
from mcoracle.spec import LimitExceeded
from mcoracle.spec.coupling import Coupling
from mcoracle.spec.filtering import ParticleFilter
from mcoracle.spec.resampling import Resampling

_SMALL_SIZES = (1, 2, 3, 4, 5, 6, 8, 12)
_LARGE_SIZES = 6
_LEAST_RANGE, _GREATEST_RANGE = 100, 10**12


def draw(path: Path, paint: Callable[[Figure], None]) -> None:
    """Save what `paint` draws."""
    write_whole(path, rendered(path, lambda: _figure(paint)))


def _figure(paint: Callable[[Figure], None]) -> Figure:
    figure = Figure(layout="constrained")
    paint(figure)
    return figure


def _floats(values: Iterable[Expr]) -> list[float]:
    try:
        return [float(value) for value in values]
    except TypeError:
        raise ValueError("--plot needs numbers, not symbols") from None


def counts(figure: Figure, results: Sequence[Resampling]) -> None:
    """Draw each particle's mean number of offspring, with each scheme's standard deviation."""
    axes, mean = figure.subplots(), _floats(results[0].mean.flat())
    for k, result in enumerate(results):
        spread = [variance**0.5 for variance in _floats(result.variance.flat())]
        shift = 0.7 * (k + 0.5) / len(results) - 0.35
        places = [i + shift for i in range(len(mean))]
        axes.errorbar(places, mean, spread, fmt=".", capsize=2, label=result.scheme)
    axes.locator_params("x", integer=True)
    axes.legend(frameon=False, fontsize="small")
    axes.set(
        title=f"n = {results[0].n}",
        xlabel="particle",
        ylabel="offspring: mean ± standard deviation",
    )


def joint_law(figure: Figure, result: Coupling) -> None:
    """Draw the joint law as a heat map."""
    axes = figure.subplots()
    image = axes.imshow([_floats(row) for row in result.joint.tolist()], cmap="Blues", vmin=0)
    figure.colorbar(image, label="probability")
    axes.locator_params(integer=True)
    axes.set(title=f"{result.method} coupling", xlabel="Y ~ q", ylabel="X ~ p")


def variances(figure: Figure, filters: Sequence[ParticleFilter]) -> None:
    """Draw the proposals' variances with the trend 1/N taken out, and the schemes' as ratios."""
    n, normalizer = filters[0].n, filters[0].model.normalizer
    if not normalizer:
        raise ValueError("there is no variance to plot: every path has mass zero")
    last = min(max(n, _LEAST_RANGE), _GREATEST_RANGE) if isinstance(n, int) else _LEAST_RANGE
    first = _SMALL_SIZES[-1]
    larger = (
        round(first * (last / first) ** (k / _LARGE_SIZES)) for k in range(1, _LARGE_SIZES + 1)
    )
    sizes = [*_SMALL_SIZES, *larger]
    by_proposal = {
        name: _floats(
            k * v / normalizer**2 for k, v in zip(sizes, _variances(f, sizes), strict=False)
        )
        for name, f in proposals(filters[0]).items()
    }
    if not any(by_proposal.values()):
        raise ValueError("there is no variance to plot: even one particle is past the limit")
    plain = list(_variances(replace(filters[0], scheme="multinomial"), sizes))
    by_scheme = {
        result.scheme: _floats(
            S.One if v == base else v / base if base else S.NaN
            for base, v in zip(plain, _variances(result, sizes), strict=False)
        )
        for result in filters
    }
    figure.set_size_inches(11, 4)
    left, right = figure.subplots(1, 2)
    _curves(left, sizes, by_proposal)
    left.set(title=f"Proposals, under {filters[0].scheme} resampling", ylabel="N Var Ẑ / Z²")
    left.set_ylim(bottom=0)
    # The enumerated schemes stop early, and the closed form would squeeze them to one side.
    lengths = sorted(map(len, by_scheme.values()))
    reach = max(lengths[-2:][0], len(_SMALL_SIZES))
    _curves(right, sizes, {name: curve[:reach] for name, curve in by_scheme.items()})
    right.set(title="Schemes", ylabel="Var Ẑ, over that of multinomial")


def _curves(axes: Axes, sizes: Sequence[int], curves: Mapping[str, list[float]]) -> None:
    """Draw each curve as far as it goes. Equal ones share a line."""
    names: dict[tuple[float, ...], list[str]] = {}
    for name, curve in curves.items():
        if curve:
            names.setdefault(tuple(curve), []).append(name)
    for (heights, same), marker in zip(names.items(), "osD^v<>", strict=False):
        style = {"marker": marker, "fillstyle": "none", "clip_on": False}
        axes.plot(sizes[: len(heights)], heights, label=",\n".join(same), **style)  # type: ignore[arg-type]
    axes.set(xscale="log", xlabel="particles N")
    axes.xaxis.set_major_formatter("{x:g}")
    if names:
        axes.legend(frameon=False, fontsize="small", loc="upper left", bbox_to_anchor=(1, 1))


def _variances(result: ParticleFilter, sizes: Sequence[int]) -> Iterable[Expr]:
    for n in sizes:
        try:
            yield replace(result, n=n).variance
        except LimitExceeded:
            return

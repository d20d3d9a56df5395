"""`mcoracle exact`: the options of its three commands."""

from pathlib import Path
from typing import Annotated, Any

import typer

from mcoracle.cli import options
from mcoracle.cli.output import JsonOption, progress
from mcoracle.reading.names import choose
lazy from mcoracle.cli import exact_answers, exact_comparisons, exact_plots
lazy from mcoracle.cli.tables import MAX_ROWS
lazy from mcoracle.reading.model_file import read_model_file
lazy from mcoracle.reading.weights import read_count, read_weights
lazy from mcoracle.spec import filtering, limits
lazy from mcoracle.spec.coupling import METHODS, douc
lazy from mcoracle.spec.resampling import SCHEMES, Resampling
lazy from mcoracle.spec.scalars import is_symbolic

app = options.group("Compute exact laws and moments.")

_LIST = "A list of numbers or formulas, or a file of numbers."


@app.command()
def resampling(
    weights: Annotated[str, typer.Option(help=_LIST)],
    scheme: Annotated[
        str | None,
        typer.Option(
            help=f"{options.SCHEMES}; several, with commas; or all. "
            "Default: multinomial, beside the others."
        ),
    ] = None,
    n: Annotated[
        str | None,
        typer.Option("-n", help="Offspring: a number or a symbol. Default: one a weight."),
    ] = None,
    law: Annotated[bool, typer.Option("--law", help="List every vector of counts.")] = False,
    plot: Annotated[Path | None, typer.Option(help="Draw the counts to this file.")] = None,
    json: JsonOption = False,
) -> None:
    """Show the mean, covariance and law of the offspring counts, and compare schemes."""
    given = read_weights(weights, symbols=True), None if n is None else read_count(n)
    results = _schemes(scheme, *given)
    with progress("Computing"):
        if plot:
            exact_plots.draw(plot, lambda figure: exact_plots.counts(figure, results))
        answer = exact_answers.resampling(results[0], law, complete=json)
        if len(results) > 1:
            exact_comparisons.add_schemes(answer, results, law and scheme is not None)
    answer.show(json, plot)


def _schemes(text: str | None, weights: list[Any], n: Any) -> list[Resampling]:
    """Return the schemes that were named. With none, a short numeric input gets all that fit."""
    if text is not None and text.strip().lower() != "all":
        names = dict.fromkeys(choose(name, SCHEMES, "scheme") for name in text.split(","))
        return [SCHEMES[name](weights, n) for name in names]
    if text is None and (len(weights) > MAX_ROWS or is_symbolic([*weights, n])):
        return [SCHEMES["multinomial"](weights, n)]
    fits = n in (None, len(weights))
    return [scheme(weights, n) for name, scheme in SCHEMES.items() if fits or name != "killing"]


@app.command()
def coupling(
    p: Annotated[str, typer.Option("--p", "-p", help=f"The law of X. {_LIST}")],
    q: Annotated[str, typer.Option("--q", "-q", help="The law of Y, likewise.")],
    method: Annotated[str, typer.Option(help=f"{options.METHODS}.")] = "douc",
    candidates: Annotated[int, typer.Option(help="For douc: the draws from each law.")] = 1,
    plot: Annotated[Path | None, typer.Option(help="Draw the joint law to this file.")] = None,
    json: JsonOption = False,
) -> None:
    """Show a coupling's joint law, kernel and meeting probability."""
    method = choose(method, METHODS, "method")
    laws = read_weights(p, symbols=True, name="p"), read_weights(q, symbols=True, name="q")
    if candidates != 1 and method != "douc":
        raise ValueError(f"--candidates belongs to douc, not to {method}")
    result = douc(*laws, candidates) if method == "douc" else METHODS[method](*laws)
    with progress("Computing"):
        if plot:
            exact_plots.draw(plot, lambda figure: exact_plots.joint_law(figure, result))
        answer = exact_answers.coupling(result, candidates, complete=json)
    answer.show(json, plot)


@app.command("filter")
def particle_filter(
    file: Annotated[str | None, typer.Argument(help="A model file, in TOML.")] = None,
    model: Annotated[
        str | None, typer.Option(metavar="FILE", help="The same, as an option.")
    ] = None,
    n: Annotated[str, typer.Option("-n", help="Particles: a number or a symbol.")] = "N",
    scheme: Annotated[str | None, typer.Option(help=f"{options.SCHEMES}. Default: all.")] = None,
    ess_threshold: Annotated[
        str | None, typer.Option(help="Resample only if the ESS is below this fraction of N.")
    ] = None,
    law: Annotated[
        bool, typer.Option("--law", help="List one scheme's estimates of Z, and its bias.")
    ] = False,
    plot: Annotated[
        Path | None, typer.Option(help="Draw the variances against N to this file.")
    ] = None,
    json: JsonOption = False,
) -> None:
    """Show a model's normaliser, targets and support, and the variance of a particle filter."""
    if law and scheme is None:
        scheme = "multinomial"
    sources = [source for source in (file, model) if source is not None]
    if len(sources) != 1:
        raise ValueError("give one model file, as FILE or as --model FILE")
    read, count = read_model_file(sources[0], symbols=True), read_count(n)
    steps = limits.MAX_STEPS if scheme else limits.MAX_STEPS // 10
    filters = [
        filtering.particle_filter(read.model, count, name, ess_threshold, max_steps=steps)
        for name in (SCHEMES if scheme is None else [scheme])
    ]
    with progress("Computing"):
        if plot:
            exact_plots.draw(plot, lambda figure: exact_plots.variances(figure, filters))
        answer = exact_answers.particle_filters(filters, law, read)
    answer.show(json, plot)

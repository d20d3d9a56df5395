"""`mcoracle prove` and `mcoracle explore`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from mcoracle.cli.figures import rendered
from mcoracle.cli.output import JsonOption, print_json, progress
from mcoracle.files import write_whole
from mcoracle.proofs.explorer.decision import DEFAULT_SECONDS, Decision, Witness, decide
from mcoracle.reading.names import choose
from mcoracle.text import printable
lazy from mcoracle.cli.exact_display import in_full
lazy from mcoracle.proofs.catalogue import ENTRIES, Record, check, check_all
lazy from mcoracle.proofs.explorer import exploration
lazy from mcoracle.proofs.explorer.exploration import Exploration
lazy from mcoracle.proofs.explorer.plot import region
lazy from mcoracle.reading.weights import read_weights

_EXIT_CODES = {"proved": 0, "refuted": 1, "unknown": 3}


def prove(
    theorem: Annotated[
        str | None, typer.Argument(help="Print this one's proof, such as A1. Default: check all.")
    ] = None,
    json: JsonOption = False,
) -> None:
    """Check the theorems and refutations, or print one proof."""
    with progress("checking"):
        records = check_all() if theorem is None else [check(choose(theorem, ENTRIES, "theorem"))]
    held = sum(record.holds for record in records)
    if json:
        verdict = "pass" if held == len(records) else "fail"
        print_json({"verdict": verdict, "results": [asdict(record) for record in records]})
    elif theorem is None:
        print(*map(_summary, records), f"{held} of {len(records)} hold", sep="\n")
    else:
        print(_written_proof(records[0]))
    raise typer.Exit(held < len(records))


def _summary(record: Record) -> str:
    outcome = f"checked: {record.scope}" if record.holds else f"FAILED: {record.problem}"
    return f"{record.name}: {record.statement}\n  {outcome}"


def _written_proof(record: Record) -> str:
    steps = [f"{k:>2}. {s.formula}   ({s.reason})" for k, s in enumerate(record.steps, 1)]
    sections = {
        "Given": record.hypotheses,
        "Write": record.definitions,
        "Proof": steps,
        "Therefore": record.conclusions,
    }
    blocks = ("\n  ".join([heading, *lines]) for heading, lines in sections.items() if lines)
    return "\n\n".join([_summary(record), *blocks])


def explore(
    p: Annotated[
        str | None,
        typer.Option("--p", "-p", help="Weights of p, such as 3,2,1 or a,1-a, or a file."),
    ] = None,
    q: Annotated[str | None, typer.Option("--q", "-q", help="Weights of q.")] = None,
    claim: Annotated[
        str | None,
        typer.Option(
            help="An inequality to decide for all p and q, such as 'C >= O^2', in C (Douc), "
            "O (overlap), TV, G (Gumbel), B (Barker), I (independent) and BC (Bhattacharyya)."
        ),
    ] = None,
    states: Annotated[
        int | None,
        typer.Option(help="Decide the claim on this many states only. It may call them n."),
    ] = None,
    timeout: Annotated[
        float, typer.Option(help="Seconds after which the claim is unknown.")
    ] = DEFAULT_SECONDS,
    plot: Annotated[
        Path | None, typer.Option(help="Draw the region of (O, C) into a .png, .svg or .pdf file.")
    ] = None,
    json: JsonOption = False,
) -> None:
    """Compare Douc's meeting probability C with the overlap O, or decide a claim.

    A claim exits with 0 if proved, 1 if refuted and 3 if unknown.
    """
    if (p is None) != (q is None):
        raise ValueError("give both --p and --q")
    if states is not None and claim is None:
        raise ValueError("--states goes with --claim")
    if p is None and claim is None and plot is None:
        raise ValueError("give --p and --q, --claim or --plot, as in: --p 3,2,1 --q 1,2,3")
    with progress("exploring"):
        pair = None if p is None or q is None else _read_pair(p, q)
        figure = None if plot is None else _drawn(pair, plot)
        decision = None if claim is None else decide(claim, states, timeout)
        if plot and figure:
            write_whole(plot, figure)
    if json:
        document = {**_decision_json(decision), **_pair_json(pair)}
        print_json(document | ({"plot": str(plot)} if plot else {}))
    else:
        scope = "The claim is about all p and q, not only this pair." if pair and claim else None
        results = (pair, scope, decision, plot and printable(f"wrote {plot}"))
        print(*(result for result in results if result is not None), sep="\n\n")
    raise typer.Exit(0 if decision is None else _EXIT_CODES[decision.verdict])


def _read_pair(p: str, q: str) -> Exploration:
    return exploration.explore(read_weights(p, True, "p"), read_weights(q, True, "q"))


def _drawn(pair: Exploration | None, path: Path) -> bytes:
    return rendered(path, pair.plot if pair else region)


def _pair_json(pair: Exploration | None) -> dict[str, object]:
    if pair is None:
        return {}
    document: dict[str, object] = in_full(
        {
            "p": list(pair.p),
            "q": list(pair.q),
            "C": pair.meeting_probability,
            "O": pair.overlap,
            "couplings": pair.couplings,
            "bounds": pair.bounds,
            "gap": pair.gap,
            "gap_by_pair": [{"states": at, "gap": gap} for at, gap in pair.gap_by_pair.items()],
            "equality": {"holds": pair.equality.holds, "reason": pair.equality.reason},
        }
    )
    return document


def _decision_json(decision: Decision | None) -> dict[str, object]:
    if decision is None:
        return {}
    return {
        **vars(decision),
        "witness": _witness_json(decision.witness),
        "undefined_at": _witness_json(decision.undefined_at),
    }


def _witness_json(witness: Witness | None) -> dict[str, object] | None:
    if witness is None:
        return None
    return {
        "p": list(map(str, witness.p)),
        "q": list(map(str, witness.q)),
        "values": witness.values,
    }

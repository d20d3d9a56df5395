"""`mcoracle prove` and `mcoracle explore`."""

from collections.abc import Sequence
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
lazy from mcoracle.proofs import paper
lazy from mcoracle.proofs.catalogue import ENTRIES, Record, check, check_all
lazy from mcoracle.proofs.explorer import exploration
lazy from mcoracle.proofs.explorer.continuous import DensityPair
lazy from mcoracle.proofs.explorer.densities import is_density
lazy from mcoracle.proofs.explorer.exploration import Exploration
lazy from mcoracle.proofs.explorer.plot import region
lazy from mcoracle.proofs.explorer.rule import NoCoupling, Rule, read_rules
lazy from mcoracle.reading.weights import read_weights

_EXIT_CODES = {"proved": 0, "refuted": 1, "unknown": 3}
_LatexOption = Annotated[bool, typer.Option("--latex", help="Print LaTeX for a paper.")]


def _one_format(latex: bool, json: bool) -> None:
    if latex and json:
        raise ValueError("give --latex or --json, not both")


def prove(
    theorem: Annotated[
        str | None, typer.Argument(help="Print this one's proof, such as A1. Default: check all.")
    ] = None,
    latex: _LatexOption = False,
    json: JsonOption = False,
) -> None:
    """Check the theorems and refutations, or print one proof."""
    _one_format(latex, json)
    with progress("checking"):
        records = check_all() if theorem is None else [check(choose(theorem, ENTRIES, "theorem"))]
    held = sum(record.holds for record in records)
    if json:
        verdict = "pass" if held == len(records) else "fail"
        print_json({"verdict": verdict, "results": [asdict(record) for record in records]})
    elif latex:
        print(*(record.latex() for record in records), sep="\n\n")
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
        typer.Option(
            "--p",
            "-p",
            help="Weights such as 3,2,1 or a,1-a, a file of them, or a density: Normal(0, 1).",
        ),
    ] = None,
    q: Annotated[str | None, typer.Option("--q", "-q", help="The other law, likewise.")] = None,
    claim: Annotated[
        str | None,
        typer.Option(
            help="An inequality to decide for all p and q, such as 'C >= O^2', in C (Douc), "
            "O (overlap), TV, G (Gumbel), B (Barker), I (independent), BC (Bhattacharyya), "
            "C_2 (two candidates) and the names of rules."
        ),
    ] = None,
    rule: Annotated[
        list[str] | None,
        typer.Option(help="An acceptance rule of your own, such as 'R = s/(1 + s)'. May repeat."),
    ] = None,
    best: Annotated[
        str | None, typer.Option(metavar="NAME", help="Find the best value of this constant.")
    ] = None,
    candidates: Annotated[int, typer.Option(help="For a pair: show C_2 up to this many.")] = 1,
    states: Annotated[
        int | None,
        typer.Option(help="Decide the claim on this many states only. It may call them n."),
    ] = None,
    timeout: Annotated[
        float, typer.Option(help="Seconds after which the claim is unknown.")
    ] = DEFAULT_SECONDS,
    plot: Annotated[
        Path | None,
        typer.Option(help="Draw (O, C), or the pair against its symbol, as .png, .svg or .pdf."),
    ] = None,
    over: Annotated[
        str | None, typer.Option(metavar="LOW:HIGH", help="The symbol's range in the plot.")
    ] = None,
    latex: _LatexOption = False,
    json: JsonOption = False,
) -> None:
    """Compare Douc's meeting probability C with the overlap O, or decide a claim.

    A claim exits with 0 if proved, 1 if refuted and 3 if unknown.
    """
    _one_format(latex, json)
    if (p is None) != (q is None):
        raise ValueError("give both --p and --q")
    for option, given, partner, present in (
        ("--states", states is not None, "--claim", claim is not None),
        ("--best", best is not None, "--claim", claim is not None),
        ("--candidates", candidates != 1, "--p and --q", p is not None),
        ("--over", over is not None, "--plot, --p and --q", plot and p is not None),
    ):
        if given and not present:
            raise ValueError(f"{option} goes with {partner}")
    if p is None and claim is None and plot is None:
        if not rule:
            raise ValueError("give --p and --q, --claim or --plot, as in: --p 3,2,1 --q 1,2,3")
        raise typer.Exit(_judge_rules(rule, latex, json))
    with progress("exploring"):
        rules, pair = read_rules(rule) if rule else (), None
        if p is not None and q is not None:
            pair = exploration.explore(*_laws(p, q), rules=rules, candidates=candidates)
        figure = plot and rendered(plot, lambda: pair.plot(_range(over)) if pair else region())
        decision = None if claim is None else decide(claim, states, timeout, rules=rules, best=best)
        if plot and figure:
            write_whole(plot, figure)
    if json:
        document = {**_decision_json(decision), **_pair_json(pair), "rules": _rules_json(rules)}
        print_json(document | ({"plot": str(plot)} if plot else {}))
    elif latex:
        written = [*map(paper.rule, rules)] if decision is None else []
        written += [result.latex() for result in (pair, decision) if result is not None]
        print(*written, *([printable(f"% wrote {plot}")] if plot else []), sep="\n\n")
    else:
        scope = "The claim is about all p and q, not only this pair." if pair and claim else None
        results = (
            *map(_is_coupling, rules),
            pair,
            scope,
            decision,
            plot and printable(f"wrote {plot}"),
        )
        print(*(result for result in results if result is not None), sep="\n\n")
    raise typer.Exit(0 if decision is None else _EXIT_CODES[decision.verdict])


def _laws(p: str, q: str) -> tuple[object, object]:
    if is_density(p) or is_density(q):
        return p, q
    return read_weights(p, True, "p"), read_weights(q, True, "q")


def _range(text: str | None) -> tuple[str, str] | None:
    if text is None:
        return None
    low, colon, high = text.rpartition("=")[2].replace(",", ":").partition(":")
    if not colon:
        raise ValueError("write the range as LOW:HIGH, as in --over 0:4")
    return low, high


def _is_coupling(rule: Rule) -> str:
    return f"{rule} is a coupling: 0 ≤ g(s) ≤ 1 and g(s) = s g(1/s), proved for all s > 0"


def _rules_json(rules: Sequence[Rule]) -> list[dict[str, object]]:
    return [{"name": r.name, "formula": str(r.formula), "is_coupling": True} for r in rules]


def _judge_rules(texts: list[str], latex: bool, json: bool) -> int:
    """Say whether the rules are couplings, and return the exit code."""
    try:
        rules = read_rules(texts)
    except NoCoupling as fault:
        if json:
            witness = {"s": str(fault.s), "p": [*map(str, fault.p)], "q": [*map(str, fault.q)]}
            found = {"is_coupling": False, "reason": fault.reason, "witness": witness}
            print_json({"rules": [_rules_json([fault.rule])[0] | found]})
        else:
            print(f"{paper.prose(str(fault))}." if latex else fault)
        return 1
    if json:
        print_json({"rules": _rules_json(rules)})
    else:
        print(*map(paper.rule if latex else _is_coupling, rules), sep="\n")
    return 0


def _pair_json(pair: Exploration | DensityPair | None) -> dict[str, object]:
    if pair is None:
        return {}
    document = {"C": pair.meeting_probability, "O": pair.overlap, "bounds": pair.bounds}
    if isinstance(pair, Exploration):
        own: dict[str, object] = {
            "p": list(pair.p),
            "q": list(pair.q),
            "couplings": pair.couplings,
            "gap": pair.gap,
            "gap_by_pair": [{"states": at, "gap": gap} for at, gap in pair.gap_by_pair.items()],
            "equality": {"holds": pair.equality.holds, "reason": pair.equality.reason},
        }
    else:
        own = {"p": str(pair.p), "q": str(pair.q), "errors": pair.errors}
    return dict(in_full(document | own | {"others": pair.others}))


def _decision_json(decision: Decision | None) -> dict[str, object]:
    if decision is None:
        return {}
    plain = ("claim", "verdict", "reason", "scope", "theorems", "definitions")
    best = decision.best
    return {
        **{key: getattr(decision, key) for key in plain},
        "lemmas": list(map(asdict, decision.lemmas)),
        "best": best and {key: None if v is None else str(v) for key, v in vars(best).items()},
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

"""Trace random programs, and hold each law against an enumeration. None may be wrong."""

import argparse
import gc
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from importlib import import_module
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
_PROGRAMS = import_module("random_programs")
# Most go to statements, which try the guards of the tracer and not only its arithmetic.
_KINDS = ("statements", "statements", "statements", "expressions")


def _outcome(seed: int) -> tuple[str, str]:
    kind = _KINDS[seed % len(_KINDS)]
    return kind, _PROGRAMS.compare(partial(_PROGRAMS.MAKERS[kind], seed))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.programs", description=__doc__)
    parser.add_argument("--programs", type=int, default=20_000, help="how many (default 20,000)")
    parser.add_argument("--first", type=int, default=1_000, help="the first seed (default 1,000)")
    parser.add_argument("--jobs", type=int, help="processes (default: one for each core)")
    options = parser.parse_args()
    seeds = range(options.first, options.first + options.programs)
    counts: Counter[tuple[str, str]] = Counter()
    # Frozen, the objects of the libraries are left out of each search for generators.
    with ProcessPoolExecutor(options.jobs, initializer=gc.freeze) as pool:
        for seed, (kind, outcome) in zip(
            seeds, pool.map(_outcome, seeds, chunksize=50), strict=True
        ):
            counts[kind, outcome] += 1
            if outcome == "wrong":
                print(f"a wrong law for the {kind} of seed {seed}", flush=True)
    for (kind, outcome), count in sorted(counts.items()):
        print(f"{kind:<12} {outcome:<8} {count:>7,}")
    sys.exit(any(outcome == "wrong" for _, outcome in counts))


if __name__ == "__main__":
    main()

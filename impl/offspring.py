"""The resampling loops: from weights and draws to ancestors in increasing order.

The time of a textbook loop goes into branches on the draws, which no processor can predict. These
loops have none. Each works out where each particle's offspring stop, and adds 1 at that place in
`out`, which starts as runs·n + 1 zeros. The ancestor in a slot is the number of particles that
stop at or before it, so a running sum finishes the job.

An array of weights or floors has either a row for each run, or one row that all runs share. Runs
take their draws in turn from one flat array. Casting an index to `uintp` spares numba's test for
a negative one. Constants that kernels read are `Final`, so the tracer need not check them again.
"""

from typing import Final

import numpy as np
from numpy import uintp
from numpy.typing import NDArray

from mcoracle.impl.compiling import kernel, subroutine
from mcoracle.impl.inputs import Floats, Indices

type Counts = NDArray[np.int32]

BLOCK: Final = 2048  # particles merged at a time, so that the working arrays stay in the cache
LANES: Final = 8  # stretches of a merge that advance together
EPSILON: Final = 2.0**-52
SMALLEST: Final = 5e-324


@subroutine
def _total(weights: Floats, row: int) -> float:
    """Add up a row from left to right, so that its partial sums end exactly at this total."""
    total = 0.0
    for i in range(weights.shape[1]):
        total += weights[uintp(row), uintp(i)]
    return total


@subroutine
def _scale(total: float, n: int) -> float:
    """Return n / total, rounded up if need be so that the total is scaled to at least n."""
    scale = n / total
    return scale if total * scale >= n else scale * (1 + EPSILON)


@subroutine
def _left(floors: Counts | None, run: int, n: int) -> int:
    """Return how many offspring remain to be drawn after the floors."""
    if floors is not None:
        row = uintp(min(run, len(floors) - 1))
        for i in range(floors.shape[1]):
            n -= int(floors[row, uintp(i)])
    return n


@subroutine
def _count_up(out: Indices, m: int, n: int) -> None:
    """Turn the tally of stops into ancestors."""
    for end in range(n, len(out), n):
        out[uintp(end)] -= m  # all m particles of a run have stopped, and the next starts from 0
    parent = 0
    for k in range(len(out)):
        parent += out[uintp(k)]
        out[uintp(k)] = parent


@kernel
def split(weights: Floats, n: int, parts: Floats, floors: Counts) -> int:
    """Fill in the remainders and floors of n·w, and return how many offspring all rows lack."""
    rows, m = weights.shape
    left: int = rows * n
    # Ten weights of 0.1 must get one offspring each, though n·w may round to just under 1.
    # The sum costs up to m roundings, and a filter's log and exp a few more.
    slack = 1 + min((m + 6) * EPSILON, 0.25 / n)
    for row in range(rows):
        scale = n / _total(weights, row)
        for i in range(m):
            expected = weights[row, uintp(i)] * scale
            whole = int(expected * slack)
            parts[row, uintp(i)] = max(expected - whole, 0.0)
            floors[row, uintp(i)] = whole
            left -= whole
    return left


@kernel
def stratify(
    weights: Floats, floors: Counts | None, uniforms: Floats, shared: bool, n: int, out: Indices
) -> None:
    """Add to the floors a point k + Uₖ in each stratum k. If `shared`, a run has only one U."""
    m = weights.shape[1]
    first, row, strata, scale = 0, 0, 0, 0.0
    for run in range((len(out) - 1) // n):
        if run < len(weights):
            row, strata = run, _left(floors, run, n)
            scale = _scale(_total(weights, row), strata) if strata else 0.0
        partial, base = 0.0, run * n
        for i in range(m):
            stop = 0
            if strata:
                partial += weights[uintp(row), uintp(i)]
                edge = partial * scale
                k = min(int(edge), strata - 1)
                # k + U < edge would round, and let the largest U through to the next stratum.
                stop = k + (uniforms[uintp(run if shared else first + k)] < edge - k)
            if floors is not None:
                base += int(floors[uintp(row), uintp(i)])
            out[uintp(base + stop)] += 1
        first += strata
    _count_up(out, m, n)


@subroutine
def _space_out(points: Floats, first: int, count: int, total: float) -> float:
    """Sum up count + 1 exponentials. Return the scale that makes them uniforms below `total`."""
    length = 0.0
    for k in range(count + 1):
        length += points[uintp(first + k)]
        points[uintp(first + k)] = length
    return total / length if length != 0 else 0.0


@subroutine
def _scale_below(points: Floats, first: int, left: int, scale: float, edge: float) -> int:
    """Scale the next points that fall below the edge, and count them. This fills the cache too."""
    for k in range(left):
        point = points[uintp(first + k)] * scale
        if point >= edge:
            return k
        points[uintp(first + k)] = point
    return left


@subroutine
def _merge(
    edges: Floats, size: int, points: Floats, first: int, count: int, lanes: Indices, stops: Counts
) -> None:
    """Put in stops[i + 1] the number of points below edge i. Infinity follows the points.

    After s steps, a merge has passed i edges and s − i points. Each step has to wait for the one
    before, so the steps are cut into stretches, whose starts are found by bisection, and these
    are walked side by side.
    """
    last = size - 1
    while last > 0 and edges[uintp(last - 1)] == edges[uintp(last)]:
        last -= 1
    edges[uintp(last)] = np.inf  # a point can round up to the total; no zero weight may get it
    steps = last + count
    used = min(1 + steps // 6, LANES)
    length = (steps + used - 1) // used
    for lane in range(used):
        step = min(lane * length, steps - length)
        i = max(step - count, 0)
        options = min(step, last) - i + 1
        while options > 1:
            half = options // 2
            i += half * (points[uintp(first + step - i - half)] >= edges[uintp(i + half - 1)])
            options -= half
        lanes[uintp(lane)], lanes[uintp(LANES + lane)] = i, step
    for offset in range(length):
        for lane in range(used):
            i = lanes[uintp(lane)]
            k = lanes[uintp(LANES + lane)] + offset - i
            passed = points[uintp(first + k)] >= edges[uintp(i)]
            stops[uintp((i + 1) * passed)] = k  # stops[0] takes what is not final yet
            lanes[uintp(lane)] = i + passed
    for i in range(last, size):
        stops[uintp(i + 1)] = count


@kernel
def scatter(weights: Floats, floors: Counts | None, points: Floats, n: int, out: Indices) -> None:
    """Add independent draws to the floors. `points` holds exponentials: a run's draws, and one."""
    m = weights.shape[1]
    edges, stops = np.empty(min(m, BLOCK)), np.empty(min(m, BLOCK) + 1, np.int32)
    lanes = np.empty(2 * LANES, np.int64)
    first, row, total = 0, 0, 0.0
    for run in range((len(out) - 1) // n):
        if run < len(weights):
            row, total = run, _total(weights, run)
        partial, base, left = 0.0, run * n, _left(floors, run, n)
        scale = _space_out(points, first, left, total)
        for block in range(0, m, BLOCK):
            size = min(BLOCK, m - block)
            for i in range(size):
                partial += weights[uintp(row), uintp(block + i)]
                edges[uintp(i)] = partial
            count = _scale_below(points, first, left, scale, partial if partial < total else np.inf)
            following, points[uintp(first + count)] = points[uintp(first + count)], np.inf
            _merge(edges, size, points, first, count, lanes, stops)
            points[uintp(first + count)] = following
            for i in range(size):
                if floors is not None:
                    base += int(floors[uintp(min(run, len(floors) - 1)), uintp(block + i)])
                out[uintp(base + int(stops[uintp(i + 1)]))] += 1
            first, base, left = first + count, base + count, left - count
        first += 1
    _count_up(out, m, n)


@kernel
def scatter_few(
    weights: Floats, floors: Counts | None, uniforms: Floats, n: int, out: Indices
) -> None:
    """Add independent draws to the floors, by holding every uniform against every edge."""
    m = weights.shape[1]
    edges, first = np.empty(m), 0
    for run in range((len(out) - 1) // n):
        if run < len(weights):
            partial, total = 0.0, _total(weights, run)
            for i in range(m):
                partial += weights[uintp(run), uintp(i)]
                edges[uintp(i)] = partial / total if total else 1.0
        base, left = run * n, _left(floors, run, n)
        for i in range(m):
            if floors is not None:
                base += int(floors[uintp(min(run, len(floors) - 1)), uintp(i)])
            stop, edge = base, edges[uintp(i)]
            for k in range(left):
                stop += uniforms[uintp(first + k)] < edge
            out[uintp(stop)] += 1
        first += left
    _count_up(out, m, n)


@kernel
def plan_pivots(weights: Floats, n: int) -> tuple[Counts, Floats]:
    """Work out all that is certain in SSP, where one particle at a time holds a fraction.

    With cᵢ = n (w₁ + … + wᵢ), the fraction held after step i is frac(cᵢ), whoever holds it.
    Particle i takes it over with chances[i]. wholes[i] is twice the number of offspring that i
    gets for sure, plus one if the step rounds up whichever of the two does not go on to hold it.
    """
    rows, m = weights.shape
    wholes, chances = np.empty((rows, m), np.int32), np.empty((rows, m))
    for row in range(rows):
        scale = _scale(_total(weights, row), n)
        partial, placed, held = 0.0, 0, 0.0
        for i in range(m):
            partial += weights[row, uintp(i)]
            edge = min(partial * scale, float(n))
            whole = int(edge)
            fraction = edge - whole
            carry = fraction < held
            chances[row, uintp(i)] = abs(fraction - held) / max(abs(carry - fraction), SMALLEST)
            wholes[row, uintp(i)] = 2 * (whole - placed) - carry
            placed, held = whole, fraction
    return wholes, chances


@kernel
def pivot(wholes: Counts, chances: Floats, uniforms: Floats, n: int, out: Indices) -> None:
    """Carry out `plan_pivots`. Particle 0 holds the first fraction, so needs no uniform."""
    m = wholes.shape[1]
    counts = np.empty(m, np.int32)
    for run in range((len(out) - 1) // n):
        row, holder = uintp(min(run, len(wholes) - 1)), 0
        counts[0] = wholes[row, 0] >> 1
        for i in range(1, m):
            counts[uintp(i)] = wholes[row, uintp(i)] >> 1
            swap = (i - holder) * (uniforms[uintp(run * (m - 1) + i - 1)] < chances[row, uintp(i)])
            counts[uintp(i - swap)] += wholes[row, uintp(i)] & 1
            holder += swap
        stop = run * n
        for i in range(m):
            stop += int(counts[uintp(i)])
            out[uintp(stop)] += 1
    _count_up(out, m, n)


@kernel
def plan_and_pivot(weights: Floats, uniforms: Floats, n: int, out: Indices) -> None:
    """Do both halves of SSP in one call from Python, which costs more than 100 particles do."""
    wholes, chances = plan_pivots(weights, n)
    pivot(wholes, chances, uniforms, n, out)


@kernel
def survive(weights: Floats, largest: Floats, uniforms: Floats, kept: Counts) -> int:
    """Put a 1 for each particle that killing keeps, and return the number killed in all runs."""
    runs, m = kept.shape
    killed: int = runs * m
    for run in range(runs):
        row = uintp(min(run, len(weights) - 1))
        most = largest[row]
        for i in range(m):
            stays = int(uniforms[uintp(run * m + i)] < weights[row, uintp(i)] / most)
            kept[run, uintp(i)] = stays
            killed -= stays
    return killed

"""Couplings with a wrong marginal, a wrong joint law or a broken contract."""

import numpy as np

from zoo.draws import draw, normalised, select, uniforms_from_normals
from zoo.right_couplings import barker, douc, draft_and_verify, excess, race, swap_test
from zoo.specimen import (
    CDF_ENDS,
    CONTRACT,
    PRECISION,
    REUSED_RANDOMNESS,
    STALE_STATE,
    WRONG_FORMULA,
    WRONG_RATIO,
    coupling,
)


@coupling.fails("support", CDF_ENDS)
def smoothed_masses(p, q, rng):
    """Adds 1e-10 to every mass to avoid 0/0, so impossible states appear."""
    return douc(p + 1e-10, q + 1e-10, rng)


@coupling.fails("support", CDF_ENDS)
def last_state_cut_off(p, q, rng):
    """Clamps the replacement one state short of the end."""
    x, y = draft_and_verify(p, q, rng)
    return (x if x == y else min(x, len(p) - 2)), y


@coupling.fails("unbiased", WRONG_RATIO)
def ratio_upside_down(p, q, rng):
    """Accepts by the reciprocal of the Metropolis ratio."""
    return swap_test(p, q, rng, lambda swapped, kept: kept / max(swapped, kept))


@coupling.fails("unbiased", WRONG_RATIO)
def proposal_left_out(p, q, rng):
    """Accepts by p_y / p_x, which is right only if q is uniform."""
    y, x = draw(q, rng), draw(p, rng)
    return (y if rng.random() < p[y] / p[x] else x), y


@coupling.fails("unbiased", WRONG_RATIO)
def truncated_draft(p, q, rng):
    """Drafts from q without its states under 5%, and judges by the whole of q."""
    y = draw(np.where(q >= min(0.05, q.max()), q, 0), rng)
    return (y if rng.random() < p[y] / q[y] else draw(excess(p, q), rng)), y


@coupling.fails("unbiased", WRONG_RATIO)
def padded_denominator(p, q, rng):
    """Adds 1e-10 to the ratio's denominator, which is a bias of about that size."""
    return swap_test(p, q, rng, lambda swapped, kept: swapped / (kept + 1e-10))


@coupling.fails("unbiased", WRONG_FORMULA)
def replacement_from_p(p, q, rng):
    """Replaces a refused draft from p, not from its excess over q."""
    y = draw(q, rng)
    return (y if rng.random() < p[y] / q[y] else draw(p, rng)), y


@coupling.fails("unbiased", WRONG_FORMULA)
def tied_states_forgotten(p, q, rng):
    """Builds the overlap from the cases p < q and p > q, and loses states where they tie."""
    common = np.where(p < q, p, 0) + np.where(p > q, q, 0)
    if rng.random() < common.sum():
        x = draw(common, rng)
        return x, x
    return draw(excess(p, q), rng), draw(excess(q, p), rng)


@coupling.fails("unbiased", WRONG_FORMULA)
def negated_gumbels(p, q, rng):
    """Shares Gumbel noise of the wrong sign, which is right only on two states."""
    noise = -rng.gumbel(size=len(p))
    return race(p, noise), race(q, noise)


@coupling.fails("unbiased", WRONG_FORMULA)
def stretched_shared_angle(p, q, rng):
    """Shares the angle of a stretched normal point: untraceable, and a few per cent off."""
    (point,) = uniforms_from_normals(1, rng, stretch=1.25)
    return select(p, point), select(q, point)


@coupling.fails("unbiased", REUSED_RANDOMNESS)
def one_uniform_rejects_and_replaces(p, q, rng):
    """Picks the replacement with the uniform that refused the draft; right on two states."""
    y, point = draw(q, rng), rng.random()
    return (y if point < p[y] / q[y] else select(excess(p, q), point)), y


@coupling.fails("law", REUSED_RANDOMNESS, "independent")
def one_uniform_for_both(p, q, rng):
    """Claims independence and inverts both CDFs at one point."""
    point = rng.random()
    return select(p, point), select(q, point)


@coupling.fails("unbiased", REUSED_RANDOMNESS)
def reseeded(p, q):
    """Seeds its generator alike on every call."""
    return douc(p, q, np.random.default_rng(0))


@coupling.fails("unbiased", PRECISION)
def single_precision_masses(p, q, rng):
    """Rounds double-precision masses to single, a bias near 1e-8."""
    return douc(p.astype(np.float32), q.astype(np.float32), rng)


@coupling.fails("contract", PRECISION)
def empty_excess(p, q, rng):
    """Normalises the excess before it is needed, and raises on 0/0 when p equals q."""
    with np.errstate(invalid="ignore"):
        replacement = rng.choice(len(p), p=normalised(np.maximum(p - q, 0)))
    y = draw(q, rng)
    return (y if rng.random() < p[y] / q[y] else replacement), y


@coupling.fails("large", PRECISION)
def byte_states(p, q, rng):
    """Stores the pair in bytes, which wrap above 256 states."""
    return tuple(np.array(douc(p, q, rng)).astype(np.uint8))


@coupling.fails("contract", STALE_STATE)
def excess_in_place(p, q, rng):
    """Leaves the excess in the caller's p."""
    y = draw(q, rng)
    if rng.random() < p[y] / q[y]:
        return y, y
    p[:] = excess(p, q)
    return draw(p, rng), y


@coupling.fails("unbiased", STALE_STATE)
def excess_of_an_excess(p, q, rng):
    """Takes q's excess over a p that already holds its own excess."""
    common = np.minimum(p, q)
    if rng.random() < common.sum():
        return (draw(common, rng),) * 2
    p = excess(p, q)
    q = excess(q, p)
    return draw(p, rng), draw(q, rng)


@coupling.fails("unbiased", CONTRACT)
def pair_reversed(p, q, rng):
    """Returns (y, x)."""
    return douc(p, q, rng)[::-1]


@coupling.fails("law", CONTRACT, "douc")
def barker_for_douc(p, q, rng):
    """Claims the Metropolis rule and uses Barker's."""
    return barker(p, q, rng)


@coupling.fails("law", CONTRACT, "maximal")
def douc_for_maximal(p, q, rng):
    """Claims to be maximal, which Douc's coupling is only while p/q takes two values."""
    return douc(p, q, rng)


@coupling.fails("unbiased", WRONG_FORMULA)
def rejection_cut_short(p, q, rng):
    """Takes the 20th proposal, accepted or not, and draws from a generator of its own."""
    rng = np.random.default_rng(rng.integers(2**63))
    x = draw(p, rng)
    if rng.random() * p[x] < q[x]:
        return x, x
    for _ in range(20):
        y = draw(q, rng)
        if rng.random() * q[y] >= p[y]:
            break
    return x, y


@coupling.fails("unbiased", WRONG_FORMULA)
def untraceably_close_enough(p, q, rng):
    """Always meets if the laws are within 0.1, and draws from a generator of its own."""
    x, y = draft_and_verify(p, q, np.random.default_rng(rng.integers(2**63)))
    return (y if abs(p - q).sum() < 0.2 and p[y] > 0 else x), y

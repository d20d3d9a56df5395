"""What each computation is charged, which decides what the limits refuse.

These figures are recorded, not derived. They change when a charge is dropped, or when runs that
used to be merged no longer are, neither of which shows in any answer. Update them only on purpose.
"""

import pytest
from sympy import Symbol

from mcoracle.spec import FeynmanKac, coupling, resampling
from mcoracle.spec.filtering import conditional_filter, particle_filter
from mcoracle.spec.limits import Budget

P, Q = [7, 0, 12, 3, 5], [1, 0, 2, 90, 4]
MIX = [[3, 1], [0, 2]]


def model(*proposals, last=3):
    return FeynmanKac([1, 2], [MIX, MIX], [[1, 5], [7, 2], [1, last]], *proposals)


def long_model():
    return FeynmanKac([1, 2], [[[3, 1], [1, 2]]] * 2, [[1, 3**5000]] * 3)


WORK = {
    **{f"{name} law": lambda f=f: f(P).law for name, f in resampling.SCHEMES.items()},
    **{f"{name} joint": lambda f=f: f(P, Q).joint for name, f in coupling.METHODS.items()},
    "sure law": lambda: resampling.multinomial([0, 1], 9).law,
    "covariance": lambda: resampling.ssp(P).covariance,
    "candidates": lambda: coupling.douc(P[:3], Q[:3], 3).joint,
    "paths": lambda: model().path_masses,
    "lost mass": lambda: model([1, 0]).support,
    "long variance": lambda: particle_filter(long_model(), 5).variance,
    "long polynomial": lambda: particle_filter(long_model(), Symbol("N")).variance,
    "symbolic mass": lambda: model(last=Symbol("g", positive=True)).normalizer,
    "symbolic variance": lambda: particle_filter(model(last=Symbol("g")), 2).variance,
    "symbolic law": lambda: resampling.multinomial([Symbol("a"), 1]).law,
    "unordered runs": lambda: particle_filter(model(), 3, "residual").law,
    "ordered runs": lambda: particle_filter(model(), 3, "systematic").law,
    "killed runs": lambda: particle_filter(model(), 3, "killing", 0.9).target_mean,
    "multinomial runs": lambda: particle_filter(model(), 3).law,
    "unordered kernel": lambda: conditional_filter(model(), 2, "residual").kernel,
    "ordered kernel": lambda: conditional_filter(model(), 3, "systematic").kernel,
}
CHARGES = {
    "multinomial law": (66, 5, 43),
    "residual law": (20, 5, 25),
    "stratified law": (40, 20, 60),
    "systematic law": (11, 24, 1),
    "residual_stratified law": (24, 10, 31),
    "ssp law": (21, 20, 25),
    "killing law": (180, 25, 129),
    "douc joint": (66, 0, 106),
    "barker joint": (67, 0, 307),
    "maximal joint": (35, 0, 16),
    "gumbel joint": (52, 0, 201),
    "independent joint": (35, 0, 16),
    "sure law": (5, 2, 3),
    "covariance": (36, 0, 105),
    "candidates": (130, 21, 162),
    "paths": (36, 3, 22),
    "lost mass": (73, 0, 44),
    "long variance": (7758, 0, 58),
    "long polynomial": (14506, 0, 58),
    "symbolic mass": (376, 0, 3),
    "symbolic variance": (1722, 0, 3),
    "symbolic law": (5, 2, 7002),
    "unordered runs": (852, 8, 273),
    "ordered runs": (1216, 192, 322),
    "killed runs": (648, 16, 867),
    "multinomial runs": (1304, 12, 381),
    "unordered kernel": (621, 23, 144),
    "ordered kernel": (4253, 1587, 344),
}


def charges(work, monkeypatch):
    """Return the totals of the terms, entries and bits that a computation asks to afford."""
    asked, foresee = [], Budget.foresee

    def recording(budget, terms, *, entries=0, bits=0):
        asked.append((terms, entries, bits))
        return foresee(budget, terms, entries=entries, bits=bits)

    monkeypatch.setattr(Budget, "foresee", recording)
    work()
    return tuple(map(sum, zip(*asked, strict=True)))


@pytest.mark.parametrize("name", WORK)
def test_the_charge_for_a_computation_does_not_drift(name, monkeypatch):
    assert charges(WORK[name], monkeypatch) == CHARGES[name]

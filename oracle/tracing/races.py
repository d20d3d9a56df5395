"""Races between exponential clocks, in any disguise, and any number of them on the same clocks.

What is known of the clocks is a cone, kept as a union of simplicial cones. Independent standard
exponentials fall in the one spanned by rays r_1..r_d with chance |det r| / (|r_1| ... |r_d|),
where |r| sums the coordinates. Cutting a cone in two therefore needs only rational arithmetic.
"""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from mcoracle.tracing import scalars
from mcoracle.tracing.paths import Draw, refuse
from mcoracle.tracing.shapes import Shape, grid_point

MAX_CLOCKS = 16
MAX_CONES = 3000
_COARSEST_NOISE = 2**8  # widens the margin of a replay past the rounding of a shifted clock
_TOO_MANY_CONES = "runs races among too many shared clocks"


Ray = tuple[int, ...]
Cone = tuple[Fraction, tuple[Ray, ...]]  # its chance, and the rays that span it


class Region:
    """A set of values of some clocks. Regions are shared by all runs, and remember their parts."""

    def __init__(self, cones: list[Cone]) -> None:
        if len(cones) > MAX_CONES:
            refuse(_TOO_MANY_CONES)
        self.cones = cones
        self.memo: dict[Any, Any] = {}

    def times(self, other: Region) -> Region:
        """Return the region of these clocks followed by the other's."""
        if other not in self.memo:
            left, right = (0,) * len(self.cones[0][1]), (0,) * len(other.cones[0][1])
            self.memo[other] = Region(
                [
                    (p * q, (*(ray + right for ray in rays), *(left + ray for ray in others)))
                    for p, rays in self.cones
                    for q, others in other.cones
                ]
            )
        product: Region = self.memo[other]
        return product

    def race(self, runners: tuple[tuple[int, Shape], ...]) -> tuple[tuple[int, ...], list[Region]]:
        """Return, for each (clock, shape), the odds that it rings first and the region where."""
        if runners not in self.memo:
            paces = [(clock, _pace(shape)) for clock, shape in runners]
            regions = []
            for winner, pace in paces:
                cones = self.cones
                for loser, other in paces:
                    if loser != winner:
                        cones = _where_less(cones, winner, loser, pace / other)
                regions.append(Region(cones))
            chances = [sum((p for p, _ in region.cones), Fraction(0)) for region in regions]
            unit = math.lcm(*(chance.denominator for chance in chances))
            self.memo[runners] = tuple(int(chance * unit) for chance in chances), regions
        return self.memo[runners]  # type: ignore[no-any-return]

    def near_a_face(self, choice: float, margin: float) -> list[float]:
        """Return values of the clocks just inside a face. `choice`, in [0, 1), picks the face."""
        if "faces" not in self.memo:
            units = [[x / sum(ray) for x in ray] for ray in max(self.cones)[1]]
            faces = []
            for opposite in units:
                others = (unit for unit in units if unit is not opposite)
                middle = [sum(column) for column in zip(*others, strict=True)]
                if middle and all(middle):  # where a clock is 0, no race is decided
                    faces.append((middle, opposite))
            centre = [sum(column) for column in zip(*units, strict=True)]
            self.memo["faces"] = faces or [(centre, centre)]
        middle, opposite = self.memo["faces"][int(choice * len(self.memo["faces"]))]
        return [x + margin * y for x, y in zip(middle, opposite, strict=True)]


def _where_less(cones: list[Cone], i: int, j: int, ratio: Fraction) -> list[Cone]:
    """Return the part of the cones where ratio * E_i < E_j."""
    kept: list[Cone] = []
    work = list(cones)
    numerator, denominator = ratio.as_integer_ratio()
    while work and len(kept) <= MAX_CONES:
        chance, rays = work.pop()
        heights = [denominator * ray[j] - numerator * ray[i] for ray in rays]
        top, bottom = max(heights), min(heights)
        if bottom >= 0:
            kept.append((chance, rays))
        elif top > 0:
            up, down = heights.index(top), heights.index(bottom)
            crossing = [top * y - bottom * x for x, y in zip(rays[up], rays[down], strict=True)]
            part = chance * Fraction(top * sum(rays[down]), sum(crossing))
            common = math.gcd(*crossing)
            ray = tuple(x // common for x in crossing)
            work.append((part, (*rays[:down], ray, *rays[down + 1 :])))
            work.append((chance - part, (*rays[:up], ray, *rays[up + 1 :])))
    if work:
        refuse(_TOO_MANY_CONES)
    return kept


def _pace(shape: Shape) -> Fraction:
    """Return the r for which the value is a function of r E that all its rivals share."""
    if shape.kind == "inverse":
        return 1 / Fraction(abs(shape.scale))
    if shape.kind != "log":
        return Fraction(abs(shape.scale))
    # exp would overflow beyond 709.
    blocks, rest = divmod(shape.shift / shape.scale + 256, 512)
    exponent = shape.shift / shape.scale if blocks == 0 else rest - 256
    return Fraction(math.exp(exponent)) * Fraction(math.exp(512)) ** int(blocks)


class Field:
    """The clocks of one run that have met in races, and what is known of them."""

    def __init__(self, draw: Draw, flipped: bool) -> None:
        memo = draw.path.frontier.memo
        if Region not in memo:
            memo[Region] = Region([(Fraction(1), ((1,),))])
        self.region: Region = memo[Region]
        self.clocks = {draw: flipped}
        draw.spent = self
        draw.path.placers.append(self._place)

    def absorb(self, other: Field) -> None:
        if len(self.clocks) + len(other.clocks) > MAX_CLOCKS:
            refuse(f"runs a race among more than {MAX_CLOCKS} clocks")
        self.region = self.region.times(other.region)
        self.clocks |= other.clocks
        for draw in other.clocks:
            draw.spent = self
        other.clocks = {}

    def _place(self) -> None:
        if self.clocks:
            path = next(iter(self.clocks)).path
            margin = min(path.margin * _COARSEST_NOISE, 1)
            point = self.region.near_a_face(path.frontier.uniform(), margin)
            for (draw, flipped), x in zip(self.clocks.items(), point, strict=True):
                draw.point = grid_point(x, flipped, draw.size)


def _first_wins(shape: Shape, largest: bool) -> bool:
    """Return whether the extreme value is that of the first clock to ring."""
    return largest != ((shape.scale > 0) != (shape.kind == "inverse"))


def can_race(values: Sequence[scalars.Value], largest: bool) -> bool:
    """Return whether the values are one monotone function of distinct clocks, each rescaled.

    Rounding must not tie the winner with another, as two that underflow do.
    """
    families, steep, flat = set(), 0, 0
    for value in values:
        shape, draw = value.curve.shape, value.draw
        if shape is None or shape.kind == "uniform":
            return False
        raced = type(draw.spent) is Field and draw.spent.clocks[draw] == shape.flipped
        if not (raced or draw.fresh):
            return False
        families.add(
            (shape.kind, shape.scale > 0, shape.scale if shape.kind == "log" else shape.shift)
        )
        steep, flat = steep + shape.is_steep, flat + shape.is_flat
        most_steep = len(values) - 1 if _first_wins(shape, largest) else 1
        if flat > 1 or steep > most_steep:
            return False
    return len(families) == 1 and len(values) == len({value.draw for value in values})


def extreme(values: Sequence[scalars.Value], largest: bool) -> int:
    """Decide which of these values, for which `can_race` holds, is the largest or the least."""
    shapes = [value.curve.shape for value in values if value.curve.shape]
    if _first_wins(shapes[0], largest):
        return _first_to_ring(values, shapes)
    last = 0
    for i in range(1, len(values)):
        if _first_to_ring([values[last], values[i]], [shapes[last], shapes[i]]) == 0:
            last = i
    return last


def _first_to_ring(values: Sequence[scalars.Value], shapes: list[Shape]) -> int:
    draws = [value.draw for value in values]
    for draw, shape in zip(draws, shapes, strict=True):
        if draw.spent is None:
            Field(draw, shape.flipped)
        if draw.spent is not draws[0].spent:
            draws[0].spent.absorb(draw.spent)
    field, path = draws[0].spent, draws[0].path
    path.ideal = True
    clocks = list(field.clocks)
    odds, regions = field.region.race(tuple(zip(map(clocks.index, draws), shapes, strict=True)))
    winner = path.choose(odds)
    field.region = regions[winner]
    return winner

"""C, O and the bounds for two densities: in closed form if one is known, or else by quadrature."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import sympy
from sympy import Basic, Expr, Float

from mcoracle.proofs.explorer import display
from mcoracle.proofs.explorer.densities import Density, Named
from mcoracle.proofs.explorer.families import closed_forms
from mcoracle.proofs.explorer.quadrature import Estimate, integrate
from mcoracle.proofs.explorer.quantities import Quantities

_SPLITS_FOR_A_PLOT = 4


@dataclass(frozen=True, repr=False)
class DensityPair(display.Report):
    """The meeting probabilities of two densities. One that needs numbers for symbols is None."""

    p: Density
    q: Density
    quantities: Quantities

    @property
    def symbols(self) -> set[Basic]:
        return {*self.p.free_symbols, *self.q.free_symbols}

    @property
    def _names(self) -> list[str]:
        return ["O", "C", "BC", *(rule.name for rule in self.quantities.rules)]

    @cached_property
    def _closed(self) -> dict[str, Expr]:
        p, q = self.p, self.q
        if isinstance(p, Named) and isinstance(q, Named) and p.family == q.family:
            return closed_forms(p.family, p.parameters, q.parameters)
        return {}

    def _integrated(self, **options: int) -> dict[str, Estimate]:
        rest = [name for name in self._names if name not in self._closed]
        if self.symbols or not rest:
            return {}
        return integrate(self.quantities, rest, self.p.cells(), self.q.cells(), **options)

    @cached_property
    def _estimates(self) -> dict[str, Estimate]:
        return self._integrated()

    def _value(self, name: str) -> Any:
        if name in self._estimates:
            return Float(self._estimates[name].value)
        return self._closed.get(name)

    @property
    def meeting_probability(self) -> Any:
        """C, for Douc's coupling."""
        return self._value("C")

    @property
    def overlap(self) -> Any:
        """O, the largest meeting probability of any coupling."""
        return self._value("O")

    @property
    def others(self) -> dict[str, Any]:
        """The meeting probability under each rule."""
        return {rule.name: self._value(rule.name) for rule in self.quantities.rules}

    @property
    def bounds(self) -> dict[str, Any]:
        """O² is at most C, and the other two are at least C."""
        low, high = (v if v is None else v**2 for v in (self.overlap, self._value("BC")))
        return {"O^2": low, "O": self.overlap, "BC^2": high}

    @property
    def errors(self) -> dict[str, float]:
        """An estimate of the absolute error of each value that came from quadrature."""
        errors = {name: float(found.error) for name, found in self._estimates.items()}
        errors |= {f"{name}^2": 2 * errors[name] for name in ("O", "BC") if name in errors}
        return {name: error for name, error in errors.items() if name != "BC"}

    def _at(self, values: Mapping[str, Expr]) -> Self:
        return replace(self, p=self.p.at(values), q=self.q.at(values))

    def floats(self) -> dict[str, float]:
        rough = self._integrated(splits=_SPLITS_FOR_A_PLOT)
        return {n: rough[n].value if n in rough else float(self._closed[n]) for n in self._names}

    def sheet(self) -> display.Sheet:
        values = {"O": self.overlap, "C": self.meeting_probability, **self.others}
        laws = [(name, str(law), law.latex()) for name, law in (("p", self.p), ("q", self.q))]
        notes = []
        if any(value is not None and value.has(sympy.erfc) for value in values.values()):
            notes.append("erfc(x) = 2 Φ(−√2 x)")
        if self.errors:
            notes.append("± marks an estimate of the error of quadrature")
        if None in [*values.values(), *self.bounds.values()]:
            notes.append("for the rest, give numbers for the symbols, or plot against one")
        sections = display.comparison(values, self.bounds, self.quantities.rules, self.errors)
        return display.Sheet(laws, sections, notes)

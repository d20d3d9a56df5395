"""Prove a claim for every size, by lemmas about one or two states that the core then sums.

z3 finds values of the quantities that satisfy the facts so far and break the claim. A lemma that
rules those values out becomes one more fact. That repeats until no such values are left.
"""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, reduce
from math import prod

import sympy
from sympy import Expr, Rational

from mcoracle.proofs import tactics
from mcoracle.proofs.core import rules
from mcoracle.proofs.core.rules import Step
from mcoracle.proofs.core.solver import Problem
from mcoracle.proofs.core.terms import Term, all_of, entry, equal, number
from mcoracle.proofs.explorer import guesses
from mcoracle.proofs.explorer.algebra import as_sympy, as_term, boundaries, comparisons
from mcoracle.proofs.explorer.claims import parse
from mcoracle.proofs.explorer.deduction import (
    Deduction,
    Fact,
    Summed,
    fewest,
    follows,
    from_facts,
    known_facts,
    steps_of,
)
from mcoracle.proofs.explorer.guesses import Guess, Point, sum_of
from mcoracle.proofs.explorer.kernels import (
    GIVEN,
    Kernel,
    Kernels,
    facts_about_a_state,
    one_state,
    symbol,
    two_states,
)
from mcoracle.proofs.explorer.quantities import Quantities
from mcoracle.proofs.theorems.pair import pair_on

_NEARLY_ZERO = 1e-100  # An irrational point is rounded.
_ROUNDS_OF_TIME = 6  # A search may take as long as so many questions to z3.


def _gaps(*inequalities: str) -> tuple[Expr, ...]:
    return tuple(
        as_sympy(edge.args[1] - edge.args[0]).expand() for edge in map(parse, inequalities)
    )


# Edges of the regions that the quantities fill, from which weaker claims of any shape follow. Like
# the claim's own, each is only a guess until its lemma is proved.
_EDGES = _gaps(
    "BC^4 <= C (2 - C)",
    "BC^4 <= 2 B - I",
    "2 B - I <= BC^2",
    "BC^2 <= G (2 - C)",
    "(O - C)^2 <= (O - G) (2 - C)",
)
# Theorems whose case of equality says much about p and q.
_TIGHT = _gaps("0 <= O", "0 <= I", "O^2 <= C", "C <= O", "O <= BC", "I <= C")


@dataclass(frozen=True)
class _Doubt:
    """Values that the facts allow and the claim does not, and how its comparisons come out."""

    point: Point
    case: tuple[Term, ...]
    polynomials: tuple[Expr, ...]


@dataclass
class Prover:
    """The facts proved so far about some quantities. It keeps them from one claim to the next."""

    quantities: Quantities
    names: Sequence[str]
    states: int | None
    _seconds: float = 1
    _failed: set[object] = field(default_factory=set)

    @cached_property
    def facts(self) -> list[Fact]:
        return known_facts(self.quantities, self.names, self.states)

    @cached_property
    def _symbols(self) -> list[Expr]:
        return list(
            map(symbol, self.quantities.with_chance(dict.fromkeys(["C", "O", *self.names])))
        )

    @cached_property
    def _families(self) -> tuple[Kernels, Kernels]:
        return two_states(self.quantities), one_state(self.quantities)

    def from_known(self, formula: Term, seconds: float) -> Deduction | None:
        """Derive a parsed claim with no new lemma."""
        return from_facts(self.quantities.meaning(formula), self.states, self.facts, seconds)

    def by_lemmas(self, formula: Term, seconds: float) -> Deduction | None:
        """Derive a parsed claim, adding lemmas while they help and time lasts."""
        if seconds != self._seconds:
            self._seconds, self._failed = seconds, set()
        deadline = time.monotonic() + _ROUNDS_OF_TIME * seconds
        while time.monotonic() < deadline and (doubt := self._doubt(formula)):
            if not (fact := next(filter(None, self._attempts(doubt)), None)):
                return None
            self.facts.append(fact)
        return self.from_known(formula, seconds)

    def _doubt(self, formula: Term) -> _Doubt | None:
        meaning = self.quantities.meaning
        known = [*pair_on(self.states).hypotheses, *(s.conclusion for s in steps_of(self.facts))]
        problem = Problem(~meaning(formula), *known)
        if problem.solve(self._seconds) != "sat":
            return None

        def holds(test: Term) -> bool:
            return bool(problem.solver.model().eval(problem.translate(meaning(test)), True))

        point = {a: Rational(tactics.value_in(problem, meaning(as_term(a)))) for a in self._symbols}
        tests = list(dict.fromkeys(comparisons(formula)))
        case = tuple(meaning(test if holds(test) else _negated(test)) for test in tests)
        found = (polynomial for test in tests for polynomial in boundaries(test, holds))
        return _Doubt(point, case, tuple(dict.fromkeys(found)))

    def _attempts(self, doubt: _Doubt) -> Iterator[Fact | None]:
        """Try the claim's own tangents, then those of known edges, equalities, and flat cuts."""
        own = [*doubt.polynomials, *filter(None, map(_without_odd_powers, doubt.polynomials))]
        ruled = [a for a in self._symbols if str(a) in self.quantities.accepting]
        ranges = [edge for a in ruled for edge in (symbol("C") - a, a - symbol("I"))]
        for polynomials, case in ((own, ()), ([*ranges, *_EDGES], ()), (own, doubt.case)):
            for kernels, guess in self._against(doubt, polynomials):
                if guesses.seems_true(kernels, guess, doubt.point):
                    yield self._fact(kernels, guess, case)
        simple = list(dict.fromkeys([*doubt.polynomials, *ranges, *_TIGHT]))
        if zeros := list(self._zeros(doubt, simple)):
            for kernels, guess in self._against(doubt, simple):
                yield self._fact(kernels, guess, doubt.case, zeros)
        for kernels, chosen in self._selections():
            for guess in guesses.cuts(kernels, chosen, doubt.point):
                yield self._fact(kernels, guess, ())

    def _signed(self, polynomials: Sequence[Expr]) -> Iterator[tuple[Kernels, Guess]]:
        for polynomial in polynomials:
            for kernels in self._families if polynomial.free_symbols <= set(self._symbols) else ():
                found = [
                    *guesses.tangents(kernels, polynomial),
                    *guesses.secants(kernels, polynomial),
                ]
                for guess in {frozenset(guess.items()): guess for guess in found}.values():
                    yield kernels, guess
                    yield kernels, {kernel: -factor for kernel, factor in guess.items()}

    def _against(
        self, doubt: _Doubt, polynomials: Sequence[Expr]
    ) -> Iterator[tuple[Kernels, Guess]]:
        """Yield the tangents that would remove the doubt."""
        return (
            each for each in self._signed(polynomials) if sum_of(each[1]).xreplace(doubt.point) < 0
        )

    def _selections(self) -> Iterator[tuple[Kernels, list[Kernel]]]:
        """Yield the kernels for a cut: first the few that depend on p/q alone."""
        two, one = self._families
        known = set(self._symbols)
        usable = [k for k in two.members if k.sums_to.free_symbols <= known]
        yield (
            two,
            [
                k
                for k in usable[:-1]
                if k.sums_to != symbol("BC") and not k.sums_to.has(symbol("O"))
            ],
        )
        yield one, [k for k in one.members if k.sums_to.free_symbols <= known - {symbol("I")}]
        yield two, usable

    def _zeros(self, doubt: _Doubt, polynomials: Sequence[Expr]) -> Iterator[Fact]:
        """Yield that a lemma is an equality at all states, as in this case its sum is zero."""
        supposed = list(map(rules.assume, doubt.case))
        for kernels, guess in self._signed(polynomials):
            if abs(sum_of(guess).xreplace(doubt.point)) > _NEARLY_ZERO:
                continue
            is_zero = equal(kernels.meaning(sum_of(guess)), 0)

            def zero(facts: Sequence[Fact], goal: Term = is_zero) -> Step | None:
                return follows(goal, [*supposed, *steps_of(facts)], self._seconds)

            plausible = zero(self.facts) and guesses.seems_true(kernels, guess, doubt.point)
            if plausible and (lemma := self._pointwise(kernels, guess, doubt.case, ())):
                step, needs, given = lemma
                because = fewest(self.facts, zero)
                whole, sums = _combination(kernels, guess)
                total = tactics.follows(
                    equal(kernels.total(whole), 0), sums, *filter(None, [zero(because)])
                )
                each = tactics.vanishing(
                    whole, kernels.over, tactics.follows(whole >= 0, step), total
                )
                tight = tactics.follows(equal(*reversed(step.conclusion.args)), each)
                shown = Summed(
                    (*dict.fromkeys([*doubt.case, *given]),), step.conclusion, tight.conclusion
                )
                yield Fact((tactics.closed(tight),), lemma=shown, needs=(*needs, *because))

    def _fact(
        self, kernels: Kernels, guess: Guess, case: Sequence[Term], zeros: Sequence[Fact] = ()
    ) -> Fact | None:
        """Prove a guess at all states, and sum it."""
        if not (lemma := self._pointwise(kernels, guess, case, zeros)):
            return None
        step, needs, given = lemma
        whole, sums = _combination(kernels, guess)
        positive = tactics.summed(tactics.follows(whole >= 0, step), *kernels.over)
        nothing = tactics.by_linearity(equal(kernels.total(number(0)), 0))
        terms = sympy.Add.make_args(sum_of(guess))
        gives = _balanced([(term, None) for term in terms], kernels)
        result = rules.pointwise(gives, positive, nothing, sums)
        for supposed in case:
            if supposed in result.hypotheses:
                result = rules.discharge(supposed, result)
        return Fact((result,), lemma=Summed(given, step.conclusion, gives), needs=needs)

    def _pointwise(
        self, kernels: Kernels, guess: Guess, case: Sequence[Term], zeros: Sequence[Fact]
    ) -> tuple[Step, tuple[Fact, ...], tuple[Term, ...]] | None:
        """Return the step of a lemma, the facts that it needs, and what it takes as given."""
        key = (tuple(guess.items()), tuple(case), len(zeros))
        if key in self._failed:
            return None
        goal = _balanced([(factor, kernel.term) for kernel, factor in guess.items()], kernels)
        unknowns = sorted({a for factor in guess.values() for a in factor.free_symbols}, key=str)
        stated = [*filter(None, (self._range(str(a)) for a in unknowns))]
        stated += [Fact((rules.assume(supposed),)) for supposed in case]
        one_state_only = facts_about_a_state() if len(kernels.over) == 1 else ()
        offered = [*stated, *one_state_only, *zeros, *(self.facts if case and unknowns else ())]

        def attempt(facts: Sequence[Fact], seconds: float = self._seconds / 4) -> Step | None:
            return follows(goal, [*GIVEN[:2], *steps_of(facts)], seconds)

        if not (step := attempt(offered, self._seconds)):
            self._failed.add(key)
            return None
        needs = fewest(offered, attempt)
        if not (shorter := attempt(needs, self._seconds)):
            shorter, needs = step, offered
        given = tuple(fact.steps[0].conclusion for fact in stated if fact in needs)
        given += tuple(zero.lemma.gives for zero in zeros if zero.lemma and zero in needs)
        return shorter, tuple(needs), given

    def _range(self, name: str) -> Fact | None:
        """Return that a quantity is from 0 to 1, if that is known yet."""
        value = self.quantities.meaning(entry(name))
        facts = known_facts(self.quantities, [name], None) + [f for f in self.facts if f.lemma]
        step = follows(all_of(value >= 0, value <= 1), steps_of(facts), self._seconds)
        return Fact((step,)) if step else None


def _negated(test: Term) -> Term:
    left, right = test.args
    return {"<=": left > right, "<": left >= right}.get(test.op, ~test)


def _without_odd_powers(polynomial: Expr) -> Expr | None:
    """Return a multiple that has only even powers of BC, if it has others."""
    mirrored = polynomial.xreplace({symbol("BC"): -symbol("BC")})
    is_even = polynomial in (mirrored, -mirrored)
    return None if is_even else sympy.expand(polynomial * mirrored)


def _combination(kernels: Kernels, guess: Guess) -> tuple[Term, Step]:
    return kernels.combination([(kernels.meaning(f), kernel) for kernel, f in guess.items()])


def _balanced(parts: Sequence[tuple[Expr, Term | None]], kernels: Kernels) -> Term:
    """Return Σ factor × term ≥ 0, with the negative factors moved to the other side."""
    sides: dict[bool, list[Term]] = {True: [], False: []}
    for factor, term in parts:
        negative, product = _sign_and_size(factor)
        size = kernels.meaning(product)
        sides[negative].append(size if term is None else term if size == number(1) else size * term)
    less, more = (reduce(Term.__add__, sides[side] or [number(0)]) for side in (True, False))
    return less <= more


def _sign_and_size(polynomial: Expr) -> tuple[bool, Expr]:
    """Factor a polynomial, with each factor the way round that is positive where all is 1/2."""
    content, factors = sympy.factor_list(polynomial)
    halves = dict.fromkeys(polynomial.free_symbols, sympy.S.Half)
    turned = [(-1 if base.xreplace(halves) < 0 else 1, base, power) for base, power in factors]
    content *= prod(sign**power for sign, _, power in turned)
    product = sympy.Mul(*((sign * base) ** power for sign, base, power in turned))
    return bool(content < 0), abs(content) * product

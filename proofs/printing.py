"""Terms as text that a probabilist reads."""

from collections.abc import Callable, Mapping
from functools import partial

from mcoracle.proofs.core.terms import BINDERS, Term, number
from mcoracle.proofs.notation import Definition, absolute, maximum, minimum, opened

# Each operator's text and how tightly it binds.
_INFIX = {
    "iff": (" ⇔ ", 0),
    "implies": (" ⇒ ", 1),
    "or": (" or ", 2),
    "and": (" and ", 3),
    "<=": (" ≤ ", 4),
    "<": (" < ", 4),
    "=": (" = ", 4),
    "+": (" + ", 5),
    "-": (" − ", 5),
    "*": (" ", 7),
    "/": ("/", 7),
}
_TURNED = {"<=": " ≥ ", "<": " > "}
_SUM, _ATOM = 6, 9
_RAISED = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


class Printer:
    """Writes terms with the names of some definitions, and remembers which it used."""

    def __init__(self, definitions: tuple[Definition, ...]) -> None:
        self._definitions = definitions
        self._names: Mapping[Term, tuple[str, Definition]] = {
            term: (name, definition)
            for definition in definitions
            for term, name in definition.instances()
        }
        self._used: set[Definition] = set()

    def show(self, term: Term, context: int = 0, outer: frozenset[Term] = frozenset()) -> str:
        """Return `term` as text, in brackets if it binds less tightly than `context`.

        No sum in it uses the letter of an `outer` index.
        """
        if term in self._names:
            name, definition = self._names[term]
            self._used.add(definition)
            return name
        text, strength = self._spelled(term, outer)
        return f"({text})" if strength < context else text

    def glossary(self) -> list[str]:
        """Return the definitions of the names shown so far, and of those that they rest on."""
        lines = []
        for definition in reversed(self._definitions):
            if definition in self._used:
                term, name = next(definition.instances())
                meaning = f", {definition.meaning}" if definition.meaning else ""
                lines.append(f"{name} = {self._spelled(term, term.free)[0]}{meaning}")
        return lines[::-1]

    def _spelled(self, term: Term, outer: frozenset[Term]) -> tuple[str, int]:
        show = partial(self.show, outer=outer)
        if term.op in BINDERS:
            x, body = opened(term, outer)
            show = partial(self.show, outer=outer | {x})
            if term.op == "sum":
                return f"Σ_{x.name} {show(body, _SUM)}", _SUM
            return f"for all {x.name}: {show(body)}", 0
        match term.op, term.args:
            case "number", _:
                plain = term.value.denominator == 1 and term.value >= 0
                return str(term.value).replace("-", "−"), _ATOM if plain else _SUM
            case "entry", at if at:
                return f"{term.name}({', '.join(map(show, at))})", _ATOM
            case "entry" | "size" | "index", _:
                return term.name, _ATOM
            case "floor", (a,):
                return f"⌊{show(a)}⌋", _ATOM
            case "power", (a,):
                base, exponent = show(a, _ATOM), str(term.value)
                if exponent.isdigit():
                    return base + exponent.translate(_RAISED), 8
                if exponent != "1/2":
                    return f"{base}^({exponent})", 8
                return f"√({show(a)})" if a.op == "if" else f"√{base}", 8
            case "not", (a,):
                if a.op == "implies" and a.args[1].op == "not":  # The parser's "and".
                    return self._spelled(a.args[0] & a.args[1].args[0], outer)
                if a.op == "=":
                    return " ≠ ".join(map(show, a.args)), _INFIX["="][1]
                return f"not {show(a, _ATOM)}", _INFIX["="][1]
            case "implies", (a, b) if a.op == "not" and a.args[0].op != "=":  # The parser's "or".
                return self._spelled(a.args[0] | b, outer)
            case "if", _:
                return _choice(term, show)
        text, strength = _INFIX[term.op]
        left, right = term.args
        if term.op in _TURNED and left.op == "number":
            text, left, right = _TURNED[term.op], right, left
        if term.op == "*" and left.op == "/":  # a/b c could be read either way.
            return show(left, _ATOM) + text + show(right, strength + 1), strength
        if term.op in "+-" and right.op == "number" and right.value < 0:
            return f"{show(left, strength)}{text}({show(right)})", strength
        return show(left, strength + (strength < 2)) + text + show(right, strength + 1), strength


def _choice(term: Term, show: Callable[..., str]) -> tuple[str, int]:
    test, a, b = term.args
    if term == minimum(a, b):
        return f"min({show(a)}, {show(b)})", _ATOM
    if term == maximum(b, a):
        return f"max({show(b)}, {show(a)})", _ATOM
    if term == absolute(a):
        return f"|{show(a)}|", _ATOM
    if b == number(0):
        return f"[{show(test)}] {show(a, _INFIX['*'][1])}", _INFIX["*"][1]
    return f"({show(a)} if {show(test)}, else {show(b)})", _ATOM

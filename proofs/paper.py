"""Proofs and decisions as LaTeX, from their printed text. It needs only the package amsmath."""

import re
from collections.abc import Iterable, Sequence
from itertools import batched, groupby

lazy import sympy

lazy from mcoracle.proofs.catalogue import Record
lazy from mcoracle.proofs.explorer.decision import Decision, Witness
lazy from mcoracle.proofs.explorer.rule import Rule
lazy from mcoracle.spec.results import latex

_SIGNS = {"−": "-", "ₖ": "_k", "Ẑ": r"\hat Z", "{": r"\{", "}": r"\}"} | {
    entry[0]: f"\\{entry[1:]}"
    for entry in re.findall(
        r"\S+",
        "≤le ≥ge ≠ne ⇒Rightarrow ⇔Leftrightarrow Σsum ⊗otimes ×times ·cdot ≈approx ±pm ⌊lfloor "
        "⌋rfloor αalpha μmu φvarphi ΦPhi …dots :colon",
    )
}
_IN_A_ROW = 10
_OPERATORS = ("min", "max", "erfc", "frac", "Var", "Cov")
_DIGITS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹₀₁₂₃₄₅₆₇₈₉", "0123456789" * 2)
_TOKEN = re.compile(r"for all|_\w[A-Za-z0-9]*|[A-Za-z]{2,}|[⁰¹²³⁴-⁹]+|[₀-₉]+|.")
_ENGLISH = re.compile(rf"\(?(?!(?:{'|'.join(_OPERATORS)})\b)[A-Za-z][a-z]+['\w-]*\)?[,.;:]?")


def formula(text: str) -> str:
    r"""Return a printed formula for mathematics mode.

    >>> print(formula("√(a b) ≤ Σ_x p(x)²"))
    \sqrt{a b} \le \sum _{x} p(x)^{2}
    """
    pieces, closers = [], []
    # A root with no brackets covers one name, with its arguments.
    text = re.sub(r"√(\w+(?:\([^()]*\))?)", r"√(\1)", text.replace("sqrt", "√"))
    text = re.sub(r"(?<=[\w)]) (?=BC)|(?<=BC) (?=[\w(])", "~", text)  # Or O BC would read as OBC.
    tokens = _TOKEN.findall(text)
    for before, token in zip(["", *tokens], tokens, strict=False):
        if token == "(":
            grouping = before in ("√", "^")
            pieces.append("{" if grouping else "(")
            closers.append("}" if grouping else ")")
        else:
            pieces.append(closers.pop() if token == ")" and closers else _token(token))
    return re.sub(" +", " ", "".join(pieces)).strip()


def _token(token: str) -> str:
    if token == "√":
        return r"\sqrt"
    if token == "~":
        return r"\,"
    if token in _SIGNS:
        return f"{_SIGNS[token]} "
    if token[0] == "_" or token[0] in "₀₁₂₃₄₅₆₇₈₉":
        return f"_{{{token.removeprefix('_').translate(_DIGITS)}}}"
    if token[0] in "⁰¹²³⁴⁵⁶⁷⁸⁹":
        return f"^{{{token.translate(_DIGITS)}}}"
    if token in ("for all", "not"):
        return rf"\text{{{token} }}"
    if token in ("and", "or", "if", "else"):
        return rf"\allowbreak\text{{ {token} }}"
    if token in _OPERATORS:
        return rf"\operatorname{{{token}}}"
    return rf"\mathrm{{{token}}}" if len(token) > 1 else token


def prose(text: str) -> str:
    r"""Return a sentence, with the formulas in it set as mathematics.

    >>> print(prose("a square is non-negative, so C ≥ O²"))
    a square is non-negative, so $C \ge O^{2}$
    """
    words = text.split()
    english = [
        bool(_ENGLISH.fullmatch(word) or re.fullmatch(r"[AB]\d[\w-]*,?", word)) for word in words
    ]
    for k, word in enumerate(words[:-1]):
        english[k] |= word in ("a", "A") and english[k + 1]
    pieces = []
    for is_english, run in groupby(zip(english, words, strict=True), key=lambda pair: pair[0]):
        joined = " ".join(word for _, word in run)
        bare = joined.rstrip(",.;:")
        pieces.append(joined if is_english else f"${formula(bare)}${joined[len(bare) :]}")
    return " ".join(pieces)


def vector(entries: Sequence[str], breakable: bool = True) -> str:
    """Return a list of formulas in brackets, with a long run of equal ones written once.

    Inside an array, where a line cannot break by itself, it is set in rows.
    """
    runs = [(entry, len(list(run))) for entry, run in groupby(entries)]
    shown = [
        part for e, k in runs for part in ([rf"{e} \text{{ ({k} times)}}"] if k > 5 else [e] * k)
    ]
    if breakable:
        return rf"\bigl({r', \allowbreak '.join(shown)}\bigr)"
    rows = r", \\[1ex] & ".join(", ".join(row) for row in batched(shown, _IN_A_ROW, strict=False))
    return rf"\bigl({rows}\bigr)"


def _items(kind: str, lines: Iterable[str]) -> str:
    return "\n".join(
        [
            rf"\begin{{{kind}}}\raggedright",
            *(rf"\item {line}" for line in lines),
            rf"\end{{{kind}}}",
        ]
    )


def _definitions(lines: Sequence[str]) -> list[str]:
    def defined(line: str) -> str:
        equation, *meaning = re.split(
            r", (?=(?:[A-Za-z][a-z']{1,}) (?!\d))(?!else )", line, maxsplit=1
        )
        return ", ".join([f"${formula(equation)}$", *map(prose, meaning)])

    bracket = ", with $[P]$ for 1 if $P$ holds and 0 if not," if "[" in "".join(lines) else ""
    return [f"Write{bracket}", _items("itemize", map(defined, lines))] if lines else []


def _sentence(text: str) -> str:
    written = prose(text)
    return f"{written[0].upper()}{written[1:]}."


def _inline(formulas: Iterable[str]) -> str:
    return "; ".join(f"${formula(text)}$" for text in formulas)


def proof(record: Record) -> str:
    """Return a theorem of the catalogue with its checked proof, or a refutation."""
    name = record.name.replace("_", r"\_")
    lines = [rf"\paragraph{{{name}.}} {_sentence(record.statement)}"]
    if not record.holds:
        return "\n".join([*lines, "The check failed."])
    is_theorem = bool(record.definitions)
    given = _inline(record.hypotheses) if is_theorem else prose(record.hypotheses[0])
    steps = (rf"${formula(step.formula)}$ \quad ({prose(step.reason)})" for step in record.steps)
    lines += [f"Checked: {prose(record.scope)}.", "", rf"{{\raggedright Given {given}.\par}}"]
    if is_theorem:
        lines += [*_definitions(record.definitions), "Then", _items("enumerate", steps)]
        return "\n".join(
            [*lines, rf"{{\raggedright Therefore {_inline(record.conclusions)}.\par}}"]
        )
    return "\n".join([*lines, _items("itemize", (prose(step.formula) for step in record.steps))])


def rule(own: Rule) -> str:
    """Return a sentence that names a rule."""
    name, g = formula(own.name), latex(own.formula)
    return f"${name}$ is the meeting probability under the acceptance rule $g(s) = {g}$."


def decision(found: Decision) -> str:
    """Return a claim with its lemmas, or with its witness."""
    size = f" on ${found.states}$ states" if found.states else ""
    lines = [
        rf"\paragraph{{Claim.}} For all laws $p$ and $q${size},",
        rf"\[ {formula(found.statement)} \]",
    ]
    lines += map(rule, found.rules)
    if found.best:
        lines.append(_sentence(str(found.best)))
    reason = found.reason.partition(": rule that out")[0].partition(" with status")[0]
    verdict = "Undecided:" if found.verdict == "unknown" else f"{found.verdict.capitalize()}:"
    lines += ["", f"{verdict} {prose(reason)}.", *_definitions(found.definitions)]
    lemmas = []
    for lemma in found.lemmas:
        states = " and ".join(f"${state}$" for state in lemma.states)
        given = f", given {_inline(lemma.given)}" if lemma.given else ""
        use = "Both sides have the same sum, so" if lemma.is_tight else f"Summed over {states},"
        lemmas.append(
            f"For all {states}{given}: {_inline([lemma.formula])}. {use} {_inline([lemma.gives])}."
        )
    lines += ["Then", _items("enumerate", lemmas)] if lemmas else []
    if pair := found.witness or found.undefined_at:
        value = (
            f"With ${formula(found.best.name)} = {found.best.refuted}$ it is false. "
            if found.best
            else ""
        )
        lines += ["", f"{value}Take", _items("itemize", _witness(pair))]
    return "\n".join(lines)


def _witness(pair: Witness) -> list[str]:
    values = ((name, latex(value)) for name, value in pair.exact.items())
    laws = [
        (name, vector([sympy.latex(sympy.Rational(m)) for m in law]))
        for name, law in (("p", pair.p), ("q", pair.q))
    ]
    return [f"${name} = {text}$" for name, text in [*laws, *((formula(k), v) for k, v in values)]]

"""Read arithmetic on symbols, such as (1 - a)/2. The text is parsed and never evaluated."""

import ast
import operator
import re
from collections.abc import Callable
from reprlib import repr as brief

from sympy import Expr, Rational, Symbol
from sympy.core.alphabets import greeks

from mcoracle.reading.numbers import read_number

MAX_LENGTH = 200
MAX_POWER = 20

# Were any word a symbol, a mistyped file name or a NaN would get an answer.
_SYMBOL = re.compile(rf"(?:[^\W\d_]|eps|lam|{'|'.join(greeks)})(?:_?\d+|_[^\W_])?")
_OPERATORS: dict[type[ast.operator], Callable[[Expr, Expr], Expr]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
}


def is_symbol(text: str) -> bool:
    """Return whether `text` is a letter or a Greek letter's name, with or without an index."""
    return _SYMBOL.fullmatch(text) is not None


def read_formula(text: str, name: str) -> Expr:
    """Return the expression that `text` spells, in positive symbols.

    >>> read_formula("(1-a)/2", "weight")
    1/2 - a/2
    """
    if len(text) > MAX_LENGTH:
        raise ValueError(f"{name} is past the limit of {MAX_LENGTH} characters: use Python")
    source = text.strip().replace("^", "**").replace("\N{MINUS SIGN}", "-")
    source = re.sub(r"\blambda\b", "λ", source)  # Python's parser keeps that word for itself.
    unreadable = ValueError(
        f"{name} must be a number such as 0.62 or 31/50, or a formula such as 1-2*a, "
        f"not {brief(text)}"
    )

    def build(node: ast.expr, power: int) -> Expr:
        """`power` is the product of the exponents above `node`."""
        match node:
            case ast.Name(id=letter) if is_symbol(letter):
                return Symbol(letter, positive=True)
            case ast.Constant():
                value: Expr = Rational(
                    read_number(ast.get_source_segment(source, node) or "", name)
                )
                return value
            case ast.UnaryOp(op=ast.USub()):
                return -build(node.operand, power)
            case ast.BinOp(op=ast.Pow(), right=ast.Constant(value=int(exponent))):
                if power * exponent > MAX_POWER:
                    raise ValueError(f"{name} is past the limit of {MAX_POWER} for powers")
                return build(node.left, power * max(exponent, 1)) ** int(exponent)
            case ast.BinOp() if type(node.op) in _OPERATORS:
                left, right = build(node.left, power), build(node.right, power)
                if isinstance(node.op, ast.Div) and right == 0:
                    raise ValueError(f"{name} divides by zero: {brief(text)}")
                return _OPERATORS[type(node.op)](left, right)
        raise unreadable

    if not re.fullmatch(r"[\w.+*/() -]+", source):
        raise unreadable
    try:
        tree = ast.parse(source, mode="eval")
    except SyntaxError:
        raise unreadable from None
    return build(tree.body, 1)

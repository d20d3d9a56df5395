"""Rewrite a specimen at random, with the helpers that it calls, without changing its meaning."""

import ast
import random
from importlib import import_module
from pathlib import Path

HELPERS = """
import contextvars, functools, types
import numpy as np

def _fits(a, b):
    if not (isinstance(a, np.ndarray) and a.dtype.kind == "f" and a.ndim):
        return False
    return np.result_type(a, b) == a.dtype and np.broadcast_shapes(a.shape, np.shape(b)) == a.shape
"""
IN_PLACE = """
def {name}_update(t, b):
    t {sign}= b
def {name}(a, b):
    if isinstance(b, list | tuple) or not _fits(a, b):
        return a {sign} b
    t = a.copy()
    {statement}
    return t
"""
STATEMENTS = ["t {sign}= b", "{name}_update(t, b)", "np.{ufunc}(t, b, out=t)", "t[:] {sign}= b"]
OPERATORS = {
    ast.Add: ("+", "add"),
    ast.Sub: ("-", "subtract"),
    ast.Mult: ("*", "multiply"),
    ast.Div: ("/", "divide"),
}
# A home for the generator, how the one handed in is put there if it is, and how it is fetched.
HOMES = [
    ("_G = np.random.default_rng(0)", None, "_G"),
    ("_G = types.SimpleNamespace(rng=np.random.default_rng(1))", None, "_G.rng"),
    ("@functools.cache\ndef _G(): return np.random.default_rng()", None, "_G()"),
    ("@functools.lru_cache(2)\ndef _G(): return np.random.default_rng(2)", None, "_G()"),
    ("_G = contextvars.ContextVar('rng', default=np.random.default_rng())", None, "_G.get()"),
    ("_G = contextvars.ContextVar('rng')", "_G.set(rng)", "_G.get()"),
    ("_G = {}", "_G['rng'] = rng", "_G['rng']"),
    ("_G = [None]", "_G[0] = rng", "_G[0]"),
    ("class _G: rng = None", "_G.rng = rng", "_G.rng"),
]
SCOPES = (ast.Lambda, ast.comprehension, ast.NamedExpr, ast.Yield)


def call(name, *arguments):
    return ast.Call(ast.Name(name), list(arguments))


class Rewriter(ast.NodeTransformer):
    """Extracts expressions into functions, and does arithmetic in place on a copy."""

    def __init__(self, dice, share):
        self.dice, self.share, self.sources, self.variables = dice, share, [HELPERS], set()

    def rewrite(self, function):
        nodes = list(ast.walk(function))
        stored = {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
        named = {n.name for n in nodes[1:] if isinstance(n, ast.FunctionDef)}
        self.variables = stored | named | {n.arg for n in nodes if isinstance(n, ast.arg)}
        function.body = [self.visit(statement) for statement in function.body]

    def visit_BinOp(self, node):
        if type(node.op) not in OPERATORS or self.dice.random() >= 2 * self.share:
            return self.visit_Call(node)
        self.generic_visit(node)
        sign, ufunc = OPERATORS[type(node.op)]
        words = {"name": f"_in_place_{len(self.sources)}", "sign": sign, "ufunc": ufunc}
        statement = self.dice.choice(STATEMENTS).format(**words)
        self.sources.append(IN_PLACE.format(statement=statement, **words))
        return call(words["name"], node.left, node.right)

    def visit_Call(self, node):
        self.generic_visit(node)
        parts = list(ast.walk(node))
        if self.dice.random() >= self.share or any(isinstance(part, SCOPES) for part in parts):
            return node
        names = sorted({part.id for part in parts if isinstance(part, ast.Name)} & self.variables)
        name = f"_extracted_{len(self.sources)}"
        self.sources.append(f"def {name}({', '.join(names)}): return {ast.unparse(node)}")
        return call(name, *map(ast.Name, names))

    visit_Compare = visit_Call


def move_generator(function, dice):
    """Have the function fetch its generator from elsewhere, and return the source of that home."""
    if [argument.arg for argument in function.args.args][-1:] != ["rng"] or function.args.defaults:
        return ""
    home, store, fetch = dice.choice(HOMES)
    function.body[:0] = ast.parse(f"{store or ''}\nrng = {fetch}").body
    if store is None:
        function.args.args.pop()
    return home


def rewritten_module(name, dice, share, loaded):
    if name in loaded:
        return loaded[name]
    tree = ast.parse(Path(import_module(name).__file__).read_text(encoding="utf-8"))
    namespace, rewriter, body = {"__name__": f"rewritten_{name}"}, Rewriter(dice, share), []
    for node in tree.body:
        if isinstance(node, ast.ImportFrom) and node.module.startswith("zoo."):
            if node.module != "zoo.specimen":
                other, _ = rewritten_module(node.module, dice, share, loaded)
                namespace |= {alias.name: other[alias.name] for alias in node.names}
            continue
        if isinstance(node, ast.FunctionDef):
            node.decorator_list = [d for d in node.decorator_list if "numba" in ast.unparse(d)]
            if not node.decorator_list:  # compiled code could not call our helpers
                rewriter.rewrite(node)
        body.append(ast.unparse(node))
    exec("\n".join([*rewriter.sources, *body]), namespace)
    loaded[name] = namespace, tree
    return loaded[name]


def rewritten(specimen, seed):
    """Return a function with the specimen's law."""
    name, dice = specimen.function.__name__, random.Random(f"{specimen.function.__name__} {seed}")
    share = dice.choice([0.05, 0.2, 0.4])
    namespace, tree = rewritten_module(specimen.function.__module__, dice, share, {})
    (function,) = (node for node in tree.body if getattr(node, "name", None) == name)
    # Other specimens may call it, and they go on handing it a generator.
    function.name = f"rewritten_{name}"
    home = move_generator(function, dice) if dice.random() < 0.7 else ""
    exec(f"{home}\n{ast.unparse(function)}", namespace)
    return namespace[function.name]

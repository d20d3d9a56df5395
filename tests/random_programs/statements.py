"""Programs that move two draws through called functions, aliases, views and error states.

They are written as source, so that their generators and helpers live in a module as a user's do.
Their questions are about narrow bands, which the ends of a wrongly traced path do not reveal.
"""

import random
from textwrap import indent

HEADER = """
import collections, contextvars, copy, functools, itertools, threading, types, warnings
import numpy as np

def add(x, y): x += y
def added(x, y):
    x += y
    return x
def scale(x, c): x *= c
def put(x, y): x[...] = y
def deep_add(box, y): box["x"] += y
def same(x): return x
def band(x, low): return (low < x) & (x < low + 0.11)
"""
# How generator {g} is stored, and how a program gets at it. {new} makes one.
STORES = [
    ("", "rng"),
    ("", "kit.numpy_global"),
    ("", "kit.standard_global"),
    ("", "kit.default_rng()"),
    ("{g} = {new}", "{g}"),
    ("{g} = {new}", "globals()['{g}']"),
    ("{g} = [{new}]", "{g}[0]"),
    ("{g} = ((1, {new}),)", "{g}[0][1]"),
    ("{g} = dict(a={new})", "{g}['a']"),
    ("{g} = {{{new}}}", "next(iter({g}))"),
    ("{g} = collections.deque([{new}])", "{g}[0]"),
    ("{g} = types.SimpleNamespace(a={new})", "{g}.a"),
    ("{g} = types.SimpleNamespace(random={new}.random)", "{g}"),
    ("{g} = types.SimpleNamespace(random=functools.partial({new}.random))", "{g}"),
    ("class {g}: a = {new}", "{g}().a"),
    ("def {g}(a={new}): return a", "{g}()"),
    ("def {g}(*, a={new}): return a", "{g}()"),
    ("{g} = (lambda a: lambda: a)({new})", "{g}()"),
    ("@functools.cache\ndef {g}(): return {new}", "{g}()"),
    ("@functools.lru_cache(4)\ndef {g}(k): return {new}", "{g}(1)"),
    ("{g} = contextvars.ContextVar('a', default={new})", "{g}.get()"),
    ("{g} = contextvars.ContextVar('a')\n{g}.set({new})", "{g}.get()"),
    ("{g} = threading.local()\n{g}.a = {new}", "{g}.a"),
    ("{g} = np.array([{new}, None])", "{g}[0]"),
    ("{g} = itertools.repeat({new})", "next({g})"),
    ("{g} = [None] * 2000 + [{new}]", "{g}[-1]"),
    ("{g} = dict()", "({g}.get(0) or {g}.setdefault(0, {new}))"),
]
FIRST_ARRAYS = [
    *("np.arange(4.0) / 8", "np.zeros(4)", "np.linspace(0, 0.3, 4)", "np.array([0, 0.1, 0.2, 0])"),
    *("np.full(4, 0.125)", "np.zeros((2, 2), order='F')", "(np.arange(4) / 9).reshape(2, 2)"),
    *("np.array([U, 0.5, V, 0.25])", "np.array([[U, 0.5], [0.125, V]])", "np.ones(4) * U"),
    *("np.array([[0.5, V], [U, 0.75]]).T", "np.array([[U], [V]]) * [1, 0.5]"),
]
ALIASES = [
    *("{x}", "same({x})", "{x}[:]", "{x}[::-1]", "{x}[:1]", "{x}[..., ::2]", "{x}.T", "{x}[None]"),
    *("{x}.ravel()", "{x}.reshape(-1)", "{x}.flatten()", "{x}.copy()", "{x}.view()", "+{x}"),
    *("{x}.T.ravel()", "({x}.T * 1)", "np.sort({x}.T, axis=0)", "np.ravel({x}, order='F')"),
    *("np.asarray({x})", "np.array({x})", "np.array({x}, copy=None)", "np.asarray({x}, order='F')"),
    *("np.ascontiguousarray({x})", "np.ascontiguousarray({x}[..., 0:1])", "np.asfortranarray({x})"),
    *("{x}.astype(float)", "{x}.astype(float, copy=False)", "np.asarray({x}, np.float32)"),
    *("np.flip({x})", "np.atleast_2d({x})", "np.squeeze({x}[None])", "np.split({x}, 1)[0]"),
    *("np.clip({x}, None, None)", "np.clip({x}.T, 0, 9)", "np.where({x} < 9, {x}, 0).T"),
    *("copy.copy({x}.T)", "copy.deepcopy({x})", "np.roll({x}, 1)", "{x}[[0]]", "{x}.real"),
    *("np.round({x}.T, 1)", "np.require({x}, requirements='C')", "np.zeros_like({x}.T)"),
]
WRITES = [
    *("{x} *= 0.5", "{x} += 0.25", "scale({x}, 0.75)", "add({x}, 0.125)", "{x}[0] = 0.3"),
    *("np.multiply({x}, 0.5, out={x})", "{x}.ravel()[0] = 0.4", "{x}.reshape(-1)[-1] *= 0.5"),
]
DRAWN_WRITES = [
    *("{x} += {u}", "{x} *= {u}", "add({x}, {u})", "{x} = added({x}, {u})", "put({x}, {u})"),
    *("{x} = added(np.array({x}), {u})", "deep_add(dict(x={x}), {u})", "{x}[:1] += {u}"),
    *("np.add({x}, {u}, out={x})", "{x}.fill({u})", "{x}[-1] = {u}", "{x}.T[0] = {u}"),
    *("{x}.flat[0] = {u}", "np.copyto({x}, {u})", "{x}.ravel()[-1] = {u}"),
    "for item in ({x}, {y}):\n    item += {u}",
]
ERROR_STATES = [
    "np.errstate(all='raise')",
    "np.errstate(divide='raise', invalid='ignore')",
    "np.errstate(all='ignore')",
    "warnings.catch_warnings(action='error')",
    "warnings.catch_warnings(record=True, action='always')",
]
RISKS = [
    *("np.log({x})", "np.sqrt({x} - 0.3)", "1 / ({x} - 0.5)", "np.exp(2000 * {x})", "{x} * 1e-320"),
    *("np.exp(-3000 * {x})", "np.float64(0) / np.float64(band({u}, 0.4) ^ True)", "{x} + 1"),
    "np.log(np.abs(np.floor(8 * {x}) - 3))",
]
GUARDED = """\
with {state} as heard:
    try:
        {risk}
        seen.append(len(heard or ()) > 0)
    except (FloatingPointError, RuntimeWarning):
        seen.append("raised")"""


def source(seed):
    dice, lines, draws = random.Random(seed), [HEADER], []
    # One kind for both, since a seed is shared only within a kind.
    kind = dice.choice(["default_rng", "RandomState", "Random"])
    for name, variable in (("first", "U"), ("second", "V")):
        definition, access = dice.choice(dice.choice([STORES, STORES[:5], STORES[4:5]]))
        new = f"kit.{kind}({dice.choice([7, 7, 8, 9, None])})"
        lines.append(definition.format(g=name, new=new))
        draws.append(f"{variable} = {access.format(g=name, new=new)}.random()")
    body, names = ["seen = []", *draws, f"a = {dice.choice(FIRST_ARRAYS)}"], ["a"]
    has_draws = "U" in body[-1]
    for step in range(dice.randint(1, 5)):
        parts = {"x": dice.choice(names), "y": dice.choice(names), "u": dice.choice("UV")}
        kind = dice.random()
        if kind < 0.45:
            names.append(f"b{step}")
            body.append(f"{names[-1]} = {dice.choice(ALIASES).format(**parts)}")
        elif kind < 0.9:
            # Arithmetic between two draws is refused at once, so it is kept rare.
            with_draw = dice.random() < (0.15 if has_draws else 0.8)
            has_draws |= with_draw
            body.append(dice.choice(DRAWN_WRITES if with_draw else WRITES).format(**parts))
        else:
            risk = dice.choice(RISKS).format(**parts)
            body.append(GUARDED.format(state=dice.choice(ERROR_STATES), risk=risk))
    asked = (f"band({name}, {dice.choice([0.2, 0.3, 0.45, 0.6])})" for name in names)
    body.append(f"return seen, {', '.join(asked)}")
    return "\n".join([*lines, "def program(rng):", indent("\n".join(body), "    ")])


def make(seed, kit):
    namespace = {"__name__": "subject", "kit": kit}
    exec(source(seed), namespace)
    return namespace["program"]

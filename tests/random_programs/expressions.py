"""Programs that ask three questions about nested arithmetic on two draws."""

import math
import operator
import random

import numpy as np

CONSTANTS = [0, 1, -1, 2, 3, 0.5, 0.25, 0.3, -0.7, 1e308, math.inf, np.float32(0.4), np.float64(0)]
UNARY = [
    *(operator.neg, abs, np.log, np.exp, np.sqrt, np.floor, np.ceil, np.square, np.sin, np.sign),
    *(np.reciprocal, np.log1p, np.rint, int, round, math.floor),
    lambda x: math.log(x),
    lambda x: math.sqrt(x),
    lambda x: math.exp(x),
    lambda x: float(x),
    lambda x: x * (1 - x),
    lambda x: 1 / (x - 0.3),
    lambda x: x - math.floor(x),
    lambda x: np.modf(x)[0],
    lambda x: np.clip(x, 0.2, 0.6),
    lambda x: np.array([x, 0.5]).max(),
    lambda x: np.sort(np.array([0.6, x, 0.2]))[1],
    lambda x: (x * np.arange(3.0) - 1)[2],
    lambda x: np.array([x]).astype(np.float32)[0],
    lambda x: np.cumsum([0.1, x, 0.2])[2],
]
BINARY = [
    *(operator.add, operator.sub, operator.mul, operator.truediv, operator.pow, operator.mod),
    *(operator.floordiv, np.minimum, np.maximum, np.fmin, np.fmod, np.divide, np.power, min, max),
]
TESTS = [
    *(operator.lt, operator.le, operator.gt, operator.ge, operator.eq, operator.ne),
    lambda x, y: np.searchsorted([0.25, 0.25, 0.7], [x, y]).tolist(),
    lambda x, y: np.searchsorted([0.7, 0.1, np.nan, 0.5], [x, 0.3, y], side="right").tolist(),
    lambda x, y: np.argmax([x, y, 0.4]),
    lambda x, y: np.where(np.array([x, y]) > 0.5, 1, 0).tolist(),
    lambda x, y: (bool(x), bool(np.isnan(y)), bool(np.isfinite(x))),
]


def expression(dice, depth):
    kind = dice.random()
    if depth == 0 or kind < 0.15:
        return operator.itemgetter(dice.randrange(2))
    inner = expression(dice, depth - 1)
    if kind < 0.5:
        function = dice.choice(UNARY)
        return lambda draws: function(inner(draws))
    function, other = dice.choice(BINARY), operand(dice, depth - 1)
    first, second = dice.sample([inner, other], 2)
    return lambda draws: function(first(draws), second(draws))


def operand(dice, depth):
    constant = dice.choice(CONSTANTS)
    return expression(dice, depth) if dice.random() < 0.15 else lambda draws: constant


def question(dice):
    test, left, right = dice.choice(TESTS), expression(dice, 3), operand(dice, 2)
    swallowed = dice.choice([(), Exception, BaseException])

    def ask(draws):
        try:
            return test(left(draws), right(draws))
        except swallowed:
            return "swallowed"

    return ask


def make(seed, kit):
    dice = random.Random(seed)
    first, if_true, if_false = (question(dice) for _ in range(3))
    vector = dice.random() < 0.5

    def program(rng):
        draws = rng.random(2) if vector else (rng.random(), rng.random())
        answer = first(draws)
        return answer, (if_true if answer else if_false)(draws)

    return program

"""Generators that draw from the current feed. Outside a run they pass for the real ones."""

import random
from threading import get_ident
from typing import Any, Literal

import numpy as np

from mcoracle.tracing.distributions import RULES
from mcoracle.tracing.feeds import Feed
from mcoracle.tracing.operations import Function
from mcoracle.tracing.paths import Distrust

type Source = Literal["generator", "random_state", "random"]
CLASSES: dict[Source, Any] = {
    "generator": np.random.Generator,
    "random_state": np.random.RandomState,
    "random": random.Random,
}

# Behind the stand-ins. If a state moves during a run, something drew without going through a rule.
UNDERLYING = np.random.PCG64(), random.Random()
SPARE_BITS = np.random.PCG64(0)  # for the real methods that rules consult
_MT19937 = np.random.MT19937
_COPYING = ("__reduce__", "__reduce_ex__", "__getstate__", "__setstate__")
_OTHER_THREAD = Distrust("draws in another thread, or another thread uses its generators")
# The draws that `compiled` can make numba repeat.
_IN_KERNELS = {
    "generator": {"random", "uniform", "integers"},
    "random_state": {
        *("random", "random_sample", "rand", "uniform", "randint"),
        *("exponential", "standard_exponential"),
    },
    "random": {"random", "_randbelow"},
}


def fixed_generator(source: Source, seed: Any) -> Any:
    """Return a real generator with this seed, without asking the system for entropy."""
    if source == "random_state" and not isinstance(seed, np.random.BitGenerator):
        generator = CLASSES[source](_MT19937(0))
        generator.seed(seed)
        return generator
    return CLASSES[source](seed)


_FALLBACKS = {
    "generator": np.random.Generator(UNDERLYING[0]),
    "random_state": np.random.RandomState(UNDERLYING[0]),
    "random": UNDERLYING[1],
}


def _feed() -> Feed | None:
    """Return the feed, if this thread is in a run."""
    feed = Feed.current
    if feed is None or feed.thread == get_ident():
        return feed
    feed.path.refusal = feed.path.refusal or _OTHER_THREAD
    return None


def _real(stand_in: Any, source: Source) -> Any:
    return stand_in.origin if source_of(stand_in.origin) else _FALLBACKS[source]


def _method(source: Source, name: str, rule: Function | None) -> Function:
    spare = None if source == "random" else getattr(CLASSES[source](SPARE_BITS), name)

    def method(self: Any, *args: Any, **options: Any) -> Any:
        feed = _feed()
        if feed is None:
            return getattr(_real(self, source), name)(*args, **options)
        stream = self, feed.in_kernel
        if stream in feed.fixed:
            return getattr(feed.fixed[stream], name)(*args, **options)
        # The children of a real generator come from its seed, which another may share.
        if rule is None or (rule is _spawn and self.origin):
            feed.refuse(f"calls the generator's {name}, which the tracer does not follow")
        feed.path.frontier.drawn_from.add(stream)
        if feed.in_kernel:
            if name not in _IN_KERNELS[source]:
                feed.refuse(f"calls {name} in compiled code, where it cannot be replayed")
            feed.path.kernel_sources[len(feed.path.script)] = source
        try:
            return rule(feed, spare, *args, **options)
        except TypeError as error:
            if error.__traceback__ and error.__traceback__.tb_next is None:  # the call itself
                feed.refuse(f"calls the generator's {name} with options that are not followed")
            raise

    return method


def _seed(source: Source) -> Function:
    def seed(self: Any, seed: Any = None, *, a: Any = None) -> None:
        feed, seed = _feed(), a if seed is None else seed
        self.gauss_next = None  # the normal deviate that a `Random` may have in store
        if feed is None:
            _real(self, source).seed(seed)
        elif seed is None:
            feed.fixed.pop((self, feed.in_kernel), None)
        else:
            feed.path.frontier.seeded.add((self, feed.in_kernel))
            feed.fixed[self, feed.in_kernel] = feed.note_seeded(fixed_generator(source, seed))

    return seed


def _bit_generator(self: Any) -> Any:
    if feed := _feed():
        feed.refuse("uses the generator's bit_generator")
    return _real(self, "generator").bit_generator


def _spawn(feed: Feed, real: Function, n_children: int) -> list[Any]:
    return [stand_in("generator") for _ in range(n_children)]


def _numpy_class(source: Source, **extras: Any) -> Any:
    base, rules = CLASSES[source], RULES | {"spawn": _spawn}
    names = [name for name in dir(base) if name[0] != "_" and name not in extras]
    methods = {name: _method(source, name, rules.get(name)) for name in (*names, *_COPYING)}
    return type(base.__name__, (base,), methods | extras)


_RANDOM_RULES: dict[str, Function | None] = {
    "random": lambda feed, _: feed.continuous("uniform"),
    "_randbelow": lambda feed, _, n: feed.below(n),
    "getrandbits": lambda feed, _, k: feed.below(2**k),
    "getstate": None,
    "setstate": None,
}
STAND_INS: dict[Source, Any] = {
    "generator": _numpy_class("generator", bit_generator=property(_bit_generator)),
    "random_state": _numpy_class("random_state", seed=_seed("random_state")),
    # The rest of random.Random is Python code on top of these methods, and is traced as it is.
    "random": type(
        "Random",
        (random.Random,),
        {name: _method("random", name, rule) for name, rule in _RANDOM_RULES.items()}
        | {"seed": _seed("random"), "gauss_next": None, "__init__": lambda self, bits: None},
    ),
}


def stand_in(source: Source, origin: Any = None) -> Any:
    """Return a generator that draws from the current feed, in place of `origin` if given."""
    generator = STAND_INS[source](UNDERLYING[0])
    generator.origin = origin
    return generator


class SealedBits:
    """Stands in for a bit generator. In a run it serves only to make a generator of."""

    def __init__(self, origin: Any, real: Any) -> None:
        vars(self).update(origin=origin, real=real)

    @property  # type: ignore[misc]
    def __class__(self) -> Any:  # so that isinstance answers as it does on the real one
        return type(self.real)

    def _opened(self, name: str) -> Any:
        if feed := _feed():
            feed.refuse(f"uses .{name} of a bit generator")
        return self.real

    def __getattr__(self, name: str) -> Any:
        return getattr(self._opened(name), name)

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(self._opened(name), name, value)

    def __reduce_ex__(self, protocol: Any) -> Any:
        return self._opened("__reduce__").__reduce_ex__(protocol)


def source_of(value: Any) -> Source | None:
    """Return which kind of real generator this is, if it is one."""
    return _SOURCES.get(type(value))


_SOURCES = {kind: source for source, kind in CLASSES.items()}

"""Find a function from its name on the command line, and name a function for a replay."""

import inspect
import json
import os
import sys
from functools import partial, reduce
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any

from mcoracle.text import message_of, printable

_SETTABLE = (bool, int, float, str, type(None))


def load(target: str) -> Any:
    """Return the callable that `package.module:function` or `path/to/file.py:function` names."""
    place, _, name = target.strip().rpartition(":")
    place = place.removesuffix(":")  # pytest writes file.py::function
    if not place or not name:
        raise ValueError(
            f"the target {target!r} must be package.module:function or file.py:function"
        )
    is_file = place.lower().endswith(".py") or os.sep in place
    if is_file and not Path(place).expanduser().is_file():
        raise ValueError(f"there is no file {place}")
    sys.path.append(os.getcwd())  # as under `python -m pytest`, but behind installed packages
    try:
        module = _from_file(Path(place).expanduser().resolve()) if is_file else import_module(place)
    except (Exception, SystemExit) as error:
        cause = f"{type(error).__name__}: {printable(message_of(error), 300)}"
        raise ValueError(f"cannot import {place}: {cause}") from None
    try:
        function = reduce(getattr, name.split("."), module)
    except AttributeError:
        raise ValueError(f"{place} has no function {name}") from None
    if not callable(function):
        raise ValueError(f"{target} is a {type(function).__name__}, not a function")
    return function


def _from_file(path: Path) -> ModuleType:
    root = next(folder for folder in path.parents if not (folder / "__init__.py").exists())
    sys.path.insert(0, str(root))
    if root != path.parent:  # inside a package, whose other modules it may import
        return import_module(".".join(path.relative_to(root).with_suffix("").parts))
    # A file may share its name with a module that is already loaded, such as random.py.
    name = f"{path.stem}_subject" if path.stem in sys.modules else path.stem
    spec = spec_from_file_location(name, path)
    if spec is None or spec.loader is None:
        raise ImportError("it is not a Python file")
    module = sys.modules[name] = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def target_of(function: Any) -> str | None:
    """Return a target that `load` would resolve to this function, if there is one."""
    module, name = inspect.getmodule(function), getattr(function, "__qualname__", "")
    file = getattr(module, "__file__", None)
    if module is None or file is None or getattr(module, name, None) is not function:
        return None
    if "site-packages" in Path(file).parts or not file.endswith(".py"):
        return f"{module.__name__}:{name}"
    path = Path(file).resolve()
    return f"{path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path}:{name}"


def words_for(function: Any) -> list[str] | None:
    """Return the words that name a function on the command line, with a partial's keywords."""
    fixed = {}
    if isinstance(function, partial) and not function.args:
        function, fixed = function.func, function.keywords
    target = target_of(function)
    if not target or any(type(value) not in _SETTABLE for value in fixed.values()):
        return None
    return [target, *(w for k, v in fixed.items() for w in ("--set", f"{k}={json.dumps(v)}"))]

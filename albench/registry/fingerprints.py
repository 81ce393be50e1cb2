"""A hash of an object and of the code behind it, so that an edit makes stored runs stale.

Installed libraries count by their version. Plugins count by their source: the whole of their
package or file, and the user's own modules that they import. Code from a notebook or a script
counts by its bytecode and by the globals that it reads.
"""

import hashlib
import sys
import sysconfig
import types
from functools import cache, partial
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

import numpy as np


def fingerprint(thing: Any) -> str:
    walk = _Walk()
    walk.add(thing)
    return walk.digest.hexdigest()[:16]


@cache
def source_hash(path: Path) -> str:
    """Of a Python file or of all below a folder, as they were when this process first asked."""
    files = sorted(path.rglob("*.py")) if path.is_dir() else [path]
    sources = (file.read_bytes().replace(b"\r\n", b"\n") for file in files)
    return hashlib.sha256(b"\0".join(sources)).hexdigest()[:16]


@cache
def _plugin_packages() -> set[str]:
    return {point.module.partition(".")[0] for point in entry_points(group="albench")}


class _Walk:
    def __init__(self) -> None:
        self.digest = hashlib.sha256()
        self._seen: dict[int, Any] = {}

    def add(self, thing: Any) -> None:
        if thing is None or isinstance(thing, str | bytes | int | float | np.generic | Path):
            self.digest.update(repr(thing).encode() + b"\0")
        elif isinstance(thing, np.ndarray) and thing.dtype != object:
            self.add(f"{thing.dtype}{thing.shape}{hashlib.sha256(thing.tobytes()).hexdigest()}")
        elif isinstance(thing, tuple | frozenset) or id(thing) not in self._seen:
            self._seen[id(thing)] = thing
            for part in self._parts(thing):
                self.add(part)

    def _parts(self, thing: Any) -> list[Any]:
        if isinstance(thing, list | tuple | np.ndarray):
            return [len(thing), *thing]
        if isinstance(thing, set | frozenset):
            return sorted(map(fingerprint, thing))
        if isinstance(thing, dict):
            return [len(thing), *thing.items()]
        if isinstance(thing, types.ModuleType):
            return _module_parts(thing)
        if isinstance(thing, types.CodeType):
            return [thing.co_code, thing.co_consts, thing.co_names]
        if isinstance(thing, partial):
            return [thing.func, thing.args, thing.keywords]
        if isinstance(thing, property):
            return [thing.fget]
        if isinstance(thing, type | types.FunctionType):
            return _definition_parts(thing)
        for wrapped in ("__func__", "__wrapped__"):
            if hasattr(type(thing), wrapped) or wrapped in getattr(thing, "__dict__", {}):
                return [getattr(thing, wrapped)]
        return [type(thing), getattr(thing, "__dict__", None)]


def _definition_parts(thing: Any) -> list[Any]:
    module = sys.modules.get(thing.__module__)
    free = thing.__module__ == "__main__" or module is None
    if not free and "<locals>" not in thing.__qualname__:
        return [thing.__qualname__, module]
    if isinstance(thing, type):
        own = vars(thing).items()
        # Dunder data, such as line numbers and dataclass fields, varies without changing behaviour.
        kept = {key: v for key, v in own if callable(v) or not key.startswith(("__", "_abc"))}
        return [thing.__qualname__, thing.__bases__, kept]
    read = [thing.__globals__.get(name) for name in _names(thing.__code__)] if free else [module]
    cells = [cell.cell_contents for cell in thing.__closure__ or () if cell != types.CellType()]
    return [thing.__code__, thing.__defaults__, thing.__kwdefaults__, cells, read]


def _names(code: types.CodeType) -> list[str]:
    inner = [one for one in code.co_consts if isinstance(one, types.CodeType)]
    return [*code.co_names, *(name for one in inner for name in _names(one))]


def _module_parts(module: types.ModuleType) -> list[Any]:
    top = sys.modules.get(module.__name__.partition(".")[0], module)
    file = getattr(module, "__file__", None)
    if top.__name__ in (*sys.stdlib_module_names, "albench", "__main__") or file is None:
        return [top.__name__]
    installed = Path(file).is_relative_to(sysconfig.get_path("purelib"))
    if installed and top.__name__ not in _plugin_packages() and hasattr(top, "__version__"):
        return [top.__name__, str(top.__version__)]
    # The name of a single-file plugin's module is already the hash of its source.
    parts: list[Any] = [module.__name__]
    if not module.__name__.startswith("albench_plugin_"):
        root = Path(getattr(top, "__file__", None) or file)
        parts.append(source_hash(root.parent if root.name == "__init__.py" else root))
    if top.__name__ != "albench_plugins":
        homes = {
            value.__name__ if isinstance(value, types.ModuleType) else value.__module__
            for value in vars(module).values()
            if isinstance(value, types.ModuleType | type | types.FunctionType)
        }
        parts += [sys.modules.get(home) for home in sorted(map(str, homes))]
    return parts

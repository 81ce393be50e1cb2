"""Gives the user's own modules the same state in a worker as in the program that started it.

A worker imports such a module from its file when it first needs it, and then replaces whatever
differs from the program's: a variable, an attribute of a class, or the code of a function. All else
stays as the import made it, so locks, open files and compiled functions need not travel.
"""

import contextlib
import pickle
import sys
from collections.abc import Iterator
from importlib.machinery import ModuleSpec, SourceFileLoader
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

import cloudpickle

from albench.contracts.errors import InputError, one_line
from albench.execution.worker import pack
from albench.registry.fingerprints import digest
from albench.registry.plugins import Registry
from albench.registry.stamps import is_albench, is_standard

#: By module and by path of attributes, a pickle of each value, or a hash if it cannot be pickled.
Values = dict[str, dict[tuple[str, ...], bytes | str]]

_FUNCTION_PARTS = ("__code__", "__defaults__", "__kwdefaults__")


def current_values() -> Values:
    """The state of the loaded modules that are neither installed nor part of Python or albench."""
    return {
        name: {
            path: _pickle_or_hash(value)
            for path, value in _attributes(module, name)
            if not _is_defined_at(value, name, path)
        }
        for name, module in sys.modules.copy().items()
        if _is_users(name)
    }


def pack_with(values: Values, plugins: list[Any], thing: object) -> bytes:
    """As `pack`, but the worker that loads it also takes on these values."""
    return pack(_WithValues(values, pack((plugins, thing)))) if values else pack(thing)


class _WithValues:
    def __init__(self, values: Values, content: bytes) -> None:
        self._parts = values, content

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpack, self._parts


def _unpack(values: Values, content: bytes) -> Any:
    sys.meta_path.insert(0, importer := _Importer(values))
    plugins, thing = pickle.loads(content)
    Registry(plugins)
    # Loading a plugin may have changed a module, as it did before the values were taken.
    importer.is_loading, importer.waiting = False, list(values)
    importer.update_waiting()
    return thing


class _Importer:
    """Updates modules once the outermost import has ended, since their values may need it."""

    def __init__(self, values: Values) -> None:
        self._values, self._depth = values, 0
        self.waiting: list[str] = []
        self.is_loading = True

    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        if name not in self._values:
            return None
        others = (finder for finder in sys.meta_path if not isinstance(finder, _Importer))
        spec = next(filter(None, (one.find_spec(name, path, target) for one in others)), None)
        if spec and isinstance(spec.loader, SourceFileLoader):
            execute = spec.loader.exec_module

            def exec_module(module: ModuleType) -> None:
                self._depth += 1
                try:
                    execute(module)
                finally:
                    self._depth -= 1
                self.waiting.append(name)
                if self._depth == 0:
                    self.update_waiting()

            vars(spec.loader)["exec_module"] = exec_module
        return spec

    def update_waiting(self) -> None:
        names, self.waiting = [name for name in self.waiting if name in sys.modules], []
        try:
            for name in names:
                self._update(name)
        except InputError:
            self.waiting += names  # The next run must not find them half updated.
            raise

    def _update(self, name: str) -> None:
        here = {(): sys.modules[name], **dict(_attributes(sys.modules[name], name))}
        for path, sent in self._values[name].items():
            if path[:-1] not in here or (path in here and _pickle_or_hash(here[path]) == sent):
                continue
            try:
                if isinstance(sent, str):
                    raise TypeError("it cannot be pickled")
                value = pickle.loads(sent)
                # Equal values can have different pickles.
                if path not in here or digest(value) != digest(here[path]):
                    setattr(here[path[:-1]], path[-1], value)
            except Exception as error:
                if not self.is_loading:
                    raise InputError(
                        f"{name}.{'.'.join(path)} has changed since its import, and cannot be sent "
                        f"to the workers ({one_line(error)}). Set it in its file, or pass jobs=1."
                    ) from None


def _is_users(name: str) -> bool:
    spec = getattr(sys.modules.get(name), "__dict__", {}).get("__spec__")
    if spec is None or spec.name != name or not str(spec.origin).endswith(".py"):
        return False
    is_installed = {"site-packages", "dist-packages"}.intersection(Path(spec.origin).parts)
    return not (is_installed or is_albench(name) or is_standard(name))


def _attributes(
    owner: Any, module: str, path: tuple[str, ...] = ()
) -> Iterator[tuple[tuple[str, ...], Any]]:
    """Each path and value in a module, and in the classes and functions that it defines."""
    held = vars(owner).copy() if isinstance(owner, ModuleType | type | FunctionType) else {}
    parts = _FUNCTION_PARTS if isinstance(owner, FunctionType) else ()
    if path and hasattr(owner, "__wrapped__"):
        held["__wrapped__"] = owner.__wrapped__
    yield from (((*path, name), getattr(owner, name)) for name in parts)
    for name, value in held.items():
        if _is_defined_at(value, module, inner := (*path, name)):
            yield inner, value
            yield from _attributes(value, module, inner)
        elif isinstance(value, FunctionType) or not (
            name.startswith(("__", "_abc_")) or f"{module}.{name}" in sys.modules
        ):
            yield inner, value


def _is_defined_at(value: Any, module: str, path: tuple[str, ...]) -> bool:
    with contextlib.suppress(Exception):  # A proxy can raise anything for a missing attribute.
        name = ".".join(part for part in path if part != "__wrapped__")
        return bool((value.__module__, value.__qualname__) == (module, name))
    return False


def _pickle_or_hash(value: Any) -> bytes | str:
    """A pickle or else a hash. A library's object, such as a connection, is hashed by its class."""
    try:
        return bytes(cloudpickle.dumps(value))
    except Exception:
        home = type(value).__module__
        return digest(value if home in ("builtins", "types") or _is_users(home) else type(value))

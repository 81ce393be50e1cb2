"""A hash of the values that an object holds, and a list of the code that it holds.

Code is identified by its name. The modules, files and variables that it reads are not traced,
which is why the user's own code needs a ``version`` before its runs are reused.
"""

import contextlib
import functools
import hashlib
import pickle
import sys
import types
from pathlib import PurePath
from typing import Any

import numpy as np
from joblib.hashing import Hasher

import albench
from albench.contracts.originals import is_frame
from albench.digests import file_digest
from albench.registry import stamps
from albench.registry.distributions import installation
from albench.registry.recipes import Fingerprint

_PLAIN = {str, bytes, int, float, bool, type(None)}
# The code of these libraries is identified by their version, even if no spec names them.
_KNOWN_LIBRARIES = ("joblib", "numba", "numpy", "pandas", "pyarrow", "scipy", "sklearn", "torch")
# The flag of a class that is written in C.
_IMMUTABLE_TYPE = 1 << 8
_CACHED = type(functools.cache(len))
_SLOTS = types.MemberDescriptorType | types.GetSetDescriptorType


def fingerprint(thing: Any, any_library: bool = False) -> Fingerprint:
    """With ``any_library``, every installed package except a plugin is treated as a library."""
    hasher = _Hasher(any_library)
    values = hasher.hash(thing)[:16]
    sources: dict[str, str] = {}
    for module in sorted(hasher.users_modules):
        # What the user's code takes from albench is not known, so its release is recorded.
        sources |= stamps.source_stamps(module) | {"release of albench": albench.__version__}
    return Fingerprint(
        values,
        frozenset(hasher.modules),
        sources,
        hasher.has_version,
        tuple(sorted(hasher.unversioned)),
        tuple(sorted(hasher.unhashable)),
    )


def digest(thing: Any) -> str:
    """The hash of its values alone."""
    return str(_Hasher(False).hash(thing))


class _Hasher(Hasher):  # type: ignore[misc]
    """joblib's hash, with a stand-in for what it would refuse or hash by address or layout."""

    def __init__(self, any_library: bool) -> None:
        super().__init__("sha1")
        self.modules: set[str] = set()
        self.users_modules: set[str] = set()
        self.unversioned: set[str] = set()
        self.unhashable: set[str] = set()
        self.has_version = False
        self._any_library = any_library
        self._inside_versioned = False
        self._replaced: dict[int, tuple[int, Any]] = {}

    def save(self, thing: Any, **_: Any) -> None:
        if type(thing) in _PLAIN:
            super().save(thing)
            return
        outside = self._inside_versioned
        try:
            self._note_version(thing)
            if id(thing) in self._replaced:
                super().save(("seen", self._replaced[id(thing)][0]))
            elif (stand_in := _code_stand_in(thing) or _data_stand_in(thing)) is None:
                super().save(thing)
            else:
                self._replaced[id(thing)] = len(self._replaced), thing
                super().save(stand_in)
        except Exception:
            self.unhashable.add(type(thing).__name__)
        finally:
            self._inside_versioned = outside

    def memoize(self, thing: Any) -> None:
        # Whether two equal tuples are one object differs from one process to the next.
        if not isinstance(thing, tuple):
            super().memoize(thing)

    def save_global(self, thing: Any, name: str | None = None) -> None:
        """Objects that are pickled by name, such as NumPy's functions."""
        home = pickle.whichmodule(thing, name or "")  # type: ignore[attr-defined]
        if self._is_users(home) and not self._inside_versioned:
            self.unversioned.add(str(name))
        super().save((home, name))

    def _batch_setitems(self, items: Any, *_: Any) -> None:
        # joblib sorts a dictionary, whose order can decide a result.
        for item in items:
            self.save(item)

    def _note_version(self, thing: Any) -> None:
        """A version covers all that its object holds, except other components."""
        is_definition = isinstance(thing, type | types.FunctionType | types.ModuleType)
        definition = thing if is_definition else type(thing)
        bases = getattr(definition, "__mro__", [definition])
        homes = [_home(base) for base in bases]
        is_users = any([self._is_users(home) for home in homes])  # noqa: C419  (Each is noted.)
        if is_users:
            version = getattr(thing, "version", None)
        else:
            # The user may have set one on a pipeline or on a built-in that holds their code.
            version = None if is_definition else getattr(thing, "__dict__", {}).get("version")
        is_component = not is_definition and any(
            home.startswith("albench.contracts.") for home in homes
        )
        if isinstance(version, str | int | float | tuple):
            self.has_version = self._inside_versioned = True
            super().save(("version", repr(version)))
        elif is_users and (is_component or not self._inside_versioned):
            self.unversioned.add(definition.__name__)

    def _is_users(self, module: str) -> bool:
        """Notes the module, and tells whether its code is the user's."""
        if module not in self.modules:
            self.modules.add(module)
            if not (stamps.is_albench(module) or self._is_library(module)):
                self.users_modules.add(module)
        return module in self.users_modules

    def _is_library(self, module: str) -> bool:
        """A plugin is not a library, since its author reinstalls edits under the same version."""
        top = module.partition(".")[0]
        if top in _KNOWN_LIBRARIES or stamps.is_standard(module):
            return True
        if not (self._any_library and stamps.distributions_of(module)):
            return False
        return all(point.module.partition(".")[0] != top for _, point in installation().plugins)


def _home(definition: Any) -> str:
    """A function's ``__module__`` can be that of another which it wraps, so its globals decide."""
    if isinstance(definition, types.ModuleType):
        return definition.__name__
    if not isinstance(definition, types.FunctionType):
        return str(definition.__module__)
    name = str(definition.__globals__.get("__name__"))
    is_loaded = getattr(sys.modules.get(name), "__dict__", None) is definition.__globals__
    return name if is_loaded else "__main__"


def _data_stand_in(thing: Any) -> tuple[Any, ...] | None:
    kind = type(thing)
    if kind in (np.ndarray, np.memmap):
        if thing.dtype.hasobject:
            return "objects", thing.shape, thing.ravel().tolist()
        content = hashlib.sha256(np.ascontiguousarray(thing).reshape(-1).view(np.uint8).data)
        return "array", str(thing.dtype), thing.shape, content.hexdigest()
    if isinstance(thing, np.generic):
        return "number", str(thing.dtype), thing.tobytes()
    if kind is list and len(thing) > 100 and set(map(type, thing)) <= _PLAIN:
        return "list", hashlib.sha256(ascii(thing).encode()).hexdigest()
    if kind in (set, frozenset):
        return "set", sorted(thing, key=digest)
    if kind is types.MappingProxyType:
        return "mapping", dict(thing)
    if isinstance(thing, PurePath):
        return "path", str(thing), _file_digest(thing)
    if is_frame(thing):
        columns = [(name, *_column(column)) for name, column in thing.items()]
        return "frame", thing.index.to_numpy(), columns, *thing.attrs.items()
    if (torch := sys.modules.get("torch")) and isinstance(thing, torch.Tensor):
        # A pickled tensor holds the address of its storage.
        values = thing.detach().cpu().to_dense().contiguous().reshape(-1).view(torch.uint8)
        facts = str(thing.dtype), str(thing.device), tuple(thing.shape), thing.requires_grad
        return "tensor", kind, facts, values.numpy()
    if kind.__module__.startswith("albench.") and hasattr(thing, "__dict__"):
        return "object", kind, settled_attributes(thing)
    return None


def settled_attributes(thing: Any) -> dict[str, Any]:
    """The attributes of one of albench's objects, except None values and cached properties."""
    return {
        name: value
        for name, value in sorted(vars(thing).items())
        if value is not None
        and not isinstance(getattr(type(thing), name, None), functools.cached_property)
    }


def _column(column: Any) -> tuple[Any, ...]:
    if column.dtype == "category":
        return column.cat.categories.to_numpy(), column.cat.ordered, column.cat.codes.to_numpy()
    return str(column.dtype), column.to_numpy()


def _file_digest(path: PurePath) -> str:
    try:
        return file_digest(path)
    except OSError:
        return ""


def _code_stand_in(thing: Any) -> tuple[Any, ...] | None:
    if isinstance(thing, type | types.FunctionType):
        return _definition_stand_in(thing)
    if isinstance(thing, types.ModuleType):
        return "module", thing.__name__
    if isinstance(thing, types.CodeType):
        counts = thing.co_argcount, thing.co_kwonlyargcount, thing.co_flags
        names = thing.co_names, thing.co_varnames, thing.co_freevars
        return "code", thing.co_code, thing.co_exceptiontable, thing.co_consts, counts, names
    if isinstance(thing, types.MethodType):
        return "method", thing.__func__, thing.__self__
    if isinstance(thing, types.BuiltinFunctionType):
        return "built-in", thing.__qualname__, thing.__self__
    if isinstance(thing, property):
        return "property", thing.fget, thing.fset
    if isinstance(thing, functools.cached_property):
        return "cached property", thing.func
    if isinstance(thing, staticmethod | classmethod | _CACHED):
        return type(thing).__name__, thing.__wrapped__
    if isinstance(thing, _SLOTS):
        return "slot", thing.__name__
    if type(thing).__module__.startswith("numba.") and hasattr(thing, "targetoptions"):
        return "compiled", type(thing), thing.__wrapped__, repr(thing.targetoptions)
    return None


def _definition_stand_in(thing: Any) -> tuple[Any, ...]:
    """A class's or function's name, or its contents if it cannot be imported, as in a notebook."""
    is_albench = stamps.is_albench(_home(thing))
    if _is_importable(thing):
        # The module is left out for albench's own code, so that moving it changes no hash.
        return "name", "" if is_albench else thing.__module__, thing.__qualname__
    if isinstance(thing, types.FunctionType):
        closure = []
        for cell in thing.__closure__ or ():
            with contextlib.suppress(ValueError):  # The cell is empty.
                closure.append(cell.cell_contents)
        held = thing.__defaults__, thing.__kwdefaults__, closure, vars(thing)
        return "function", thing.__qualname__, None if is_albench else thing.__code__, held
    # Dunder data, such as line numbers and dataclass fields, varies without changing behaviour.
    members = {
        name: value
        for name, value in vars(thing).items()
        if isinstance(value, types.FunctionType | classmethod | staticmethod)
        or not name.startswith(("__", "_abc_"))
    }
    return "class", thing.__qualname__, type(thing), thing.__bases__, members


def _is_importable(definition: Any) -> bool:
    """Whether importing its name gives this object. After a reload, it gives another."""
    found: Any = sys.modules.get(definition.__module__)
    for name in definition.__qualname__.split("."):
        found = getattr(found, name, None)
    is_compiled = isinstance(definition, type) and bool(definition.__flags__ & _IMMUTABLE_TYPE)
    return definition.__module__ != "__main__" and (found is definition or is_compiled)

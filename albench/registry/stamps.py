"""The versions of the code behind a run. Each has a label, and a stamp that changes with the code.

built-in NAME   a module of the built-in plugins          its ``REVISION``
package NAME    an installed distribution                 its version
module NAME     a module that defines a user's component  a hash of its source
plugin NAME     a plugin file that defines one            a hash of its source
script NAME     the main script, if it defines one        a hash of its source
import NAME     a module that may be outdated in memory   a token for this one import of it
"""

import ast
import hashlib
import sys
import uuid
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path

import psutil

import albench
from albench.registry.distributions import installation
from albench.registry.imports import imports, locate, parsed

#: The package of the built-in plugins. Its code is identified by revision, never by its source.
BUILT_INS = "albench_plugins"

# The other requirements of these only run threads or compile code, and change no result.
_WITHOUT_REQUIREMENTS = ("numba", "scikit-learn")
_NUMBERS = {"package": "version", "built-in": "revision"}
# The system gives the start of a process to within a second or two.
_START_SLACK = 2.0

# By the id of a module's spec, which a reload replaces. Holding the spec keeps that id unique.
_import_tokens: dict[int, tuple[object, str]] = {}


def is_albench(module: str) -> bool:
    return module.partition(".")[0] in ("albench", BUILT_INS)


def is_standard(module: str) -> bool:
    """Whether it is in the standard library. A user's file can have the same name."""
    top = module.partition(".")[0]
    if top not in sys.stdlib_module_names or (spec := locate(top)) is None:
        return False
    return not spec.has_location or Path(str(spec.origin)).is_relative_to(sys.base_prefix)


def distributions_of(module: str) -> list[str]:
    """The distributions that provide a module in site-packages. An editable install has none."""
    spec = locate(top := module.partition(".")[0])
    home = spec and (spec.origin or next(iter(spec.submodule_search_locations or ()), None))
    is_installed = {"site-packages", "dist-packages"}.intersection(Path(home or "").parts)
    return installation().providers(top) if is_installed else []


def library_stamps(modules: Iterable[str]) -> dict[str, str]:
    """The stamps of built-in and installed modules, and of all that those import or require."""
    stamps: dict[str, str] = {}
    waiting, tops = list(modules), set()
    while waiting:
        top = (name := waiting.pop()).partition(".")[0]
        if top != BUILT_INS:
            tops.add(top)
        elif f"built-in {name}" not in stamps:
            revision, imported = _built_in(name)
            stamps[f"built-in {name}"] = revision
            waiting += imported
    # albench is identified by its revisions, and annotated_types only checks parameters.
    for top in sorted(tops - {"albench", "annotated_types"}):
        if distributions := distributions_of(top):
            stamps |= _package_stamps(distributions) | _import_stamp(top)
    return stamps


def _package_stamps(distributions: Iterable[str]) -> dict[str, str]:
    """The stamps of these distributions, and of those that they require."""
    stamps: dict[str, str] = {}
    waiting, installed = list(distributions), installation()
    while waiting:
        if (name := waiting.pop()) != "albench" and f"package {name}" not in stamps:
            stamps[f"package {name}"] = installed.version(name)
            waiting += [] if name in _WITHOUT_REQUIREMENTS else installed.requirements(name)
    return stamps


def source_stamps(module: str) -> dict[str, str]:
    """The stamps of a loaded module of the user's. A notebook has no source file, so no stamp."""
    scope = getattr(sys.modules.get(module), "__dict__", {})
    file, spec = scope.get("__file__"), scope.get("__spec__")
    # A worker's main module is albench's, and not the script that sent it a class.
    if not isinstance(file, str) or (spec and is_albench(spec.name)):
        return {}
    if "__source__" in scope:
        return {f"plugin {Path(file).name}": source_hash(scope["__source__"])}
    label = f"module {module}" if spec and module != "__main__" else f"script {Path(file).name}"
    return {label: _file_hash(file), **_import_stamp(module)}


def raised_revisions(stamps: Mapping[str, str]) -> dict[str, str]:
    """The revisions above 1, by the folder of the module's kind and the name of its file.

    Only these enter a key, so that splitting a built-in's file or moving it reruns nothing.
    """
    raised = {}
    for label, revision in sorted(stamps.items()):
        if label.startswith("built-in ") and revision != "1":
            names = label.removeprefix("built-in ").split(".")
            raised[".".join(names[:2] + names[2:][-1:])] = revision
    return raised


def stamps_here(stamps: Mapping[str, str]) -> dict[str, str]:
    """The same labels with this machine's current stamps. Plugin files and scripts keep theirs."""
    found = dict(stamps)
    for label in stamps:
        sort, _, name = label.partition(" ")
        if sort == "package":
            found[label] = installation().version(name)
        elif sort == "built-in":
            found[label] = _built_in(name)[0]
        elif sort == "module" and (spec := locate(name)) and spec.origin:
            found[label] = _file_hash(spec.origin)
    return found


def changes(before: Mapping[str, str], now: Mapping[str, str]) -> list[str]:
    """In words, each stamp of ``before`` that differs now."""
    found = []
    for label, stamp in sorted(before.items(), key=lambda item: item[0].startswith("import ")):
        sort, _, name = label.partition(" ")
        if now.get(label) == stamp:
            continue
        if sort == "import":
            found.append(f"{name} was written while Python ran, which may have kept its old code")
        elif sort not in _NUMBERS:
            found.append(f"the {label} has changed")
        elif label in now:  # A library or a built-in that is no longer used changes nothing.
            found.append(f"{name} went from {_NUMBERS[sort]} {stamp} to {now[label] or 'none'}")
    return found


@cache
def _built_in(module: str) -> tuple[str, list[str]]:
    """A built-in module's revision, and the modules that it imports."""
    if (spec := locate(module)) is None or spec.origin is None:
        return "1", []
    tree, revision = parsed(Path(spec.origin).read_bytes()), 1
    for statement in tree.body:
        match statement:
            case ast.Assign([ast.Name("REVISION")], ast.Constant(int(number))):
                revision = number
    # `from package import module` needs nothing of the package's list of all its components.
    imported = [
        f"{home}.{name}" if _is_built_in_module(home, name) else home
        for home, name in imports(tree)
    ]
    return str(revision), imported


def _is_built_in_module(package: str, name: str) -> bool:
    spec = locate(package) if name and package.partition(".")[0] == BUILT_INS else None
    return bool(spec and spec.submodule_search_locations and locate(f"{package}.{name}"))


def _import_stamp(module: str) -> dict[str, str]:
    """Python keeps a module as it was imported, so a file written since may not be what runs.

    The runs of such a module are reused only until it is reloaded or the process ends.
    """
    scope = getattr(sys.modules.get(module), "__dict__", {})
    if not (file := Path(scope.get("__file__") or "")).is_file():
        return {}
    started = min(psutil.Process().create_time() + _START_SLACK, albench._IMPORTED_AT)
    if max(file.stat().st_mtime, file.stat().st_ctime) <= started:
        return {}
    spec = scope.get("__spec__")
    _, token = _import_tokens.setdefault(id(spec), (spec, uuid.uuid4().hex))
    return {f"import {module}": token}


def _file_hash(path: str) -> str:
    try:
        return source_hash(Path(path).read_bytes())
    except OSError:
        return ""


def source_hash(source: bytes) -> str:
    """The first 16 digits of its SHA-256, whatever its line ends."""
    return hashlib.sha256(source.replace(b"\r\n", b"\n")).hexdigest()[:16]

"""Lets a single-file plugin import the modules that lie beside it, as a script can."""

import sys
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path

from albench.registry.imports import imports, locate, parsed

_added: set[str] = set()


def reach_helpers(path: str, source: bytes) -> None:
    """Puts the plugin's folder on ``sys.path`` if it imports a module that lies only there.

    The folder comes last, so that none of its files hides an installed package.

    Raises:
        ImportError: If another plugin has already imported a helper module of the same name.
    """
    folder = str(Path(path).parent.resolve())
    for name, beside in helpers(folder, source).items():
        if (found := locate(name)) is None:
            if folder not in sys.path:
                sys.path.append(folder)
                _added.add(folder)
        elif found.origin != beside.origin and _folder_of(found) in _added:
            raise ImportError(
                f"{name} already stands for {found.origin}, and so cannot be {beside.origin}. "
                "Rename one, or use each plugin in a process of its own"
            )


def helpers(folder: str, source: bytes) -> dict[str, ModuleSpec]:
    """The modules in the folder that the source imports, directly or through one of them."""
    found: dict[str, ModuleSpec] = {}
    waiting = [source]
    while waiting:
        for name in {one.partition(".")[0] for one, _ in imports(parsed(waiting.pop()))}:
            if name not in found and (spec := PathFinder.find_spec(name, [folder])):
                found[name] = spec
                if spec.origin and spec.origin.endswith(".py") and Path(spec.origin).is_file():
                    waiting.append(Path(spec.origin).read_bytes())
    return found


def _folder_of(spec: ModuleSpec) -> str:
    """The entry of ``sys.path`` in which a top-level module or package was found."""
    folder = Path(spec.origin or "").parent
    return str(folder.parent if spec.submodule_search_locations else folder)

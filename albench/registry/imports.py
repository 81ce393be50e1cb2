"""What a source file imports, and where Python would find it."""

import ast
import sys
import threading
from importlib.machinery import ModuleSpec
from importlib.util import find_spec

# Python 3.11 cannot build two syntax trees at once, and a Dask worker's threads would.
_PARSING = threading.Lock()


def parsed(source: bytes) -> ast.Module:
    """The syntax tree, which is empty if the source is not valid Python."""
    try:
        with _PARSING:
            return ast.parse(source)
    except (SyntaxError, ValueError):
        return ast.Module([], [])


def imports(tree: ast.Module) -> list[tuple[str, str]]:
    """The absolute imports, also inside functions: each module, and the name taken from it."""
    found = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            found += [(alias.name, "") for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            found += [(node.module, alias.name) for alias in node.names]
    return found


def locate(name: str) -> ModuleSpec | None:
    """The module that is loaded under this name, or else the one that an import would load."""
    if name in sys.modules:
        return getattr(sys.modules[name], "__spec__", None)
    try:
        return find_spec(name)
    except (ImportError, ValueError):
        return None

"""Writes a new plugin package."""

import re
import shlex
import sys
from importlib.util import find_spec
from pathlib import Path

import jinja2

import albench
from albench import defaults
from albench.contracts.errors import InputError
from albench.contracts.hooks import KINDS
from albench.registry.plugins import load_plugins
from albench.registry.specs import is_word


def write_package(folder: Path, kind: str, task: str, scenario: str = defaults.SCENARIO) -> str:
    """Returns the next steps. The component is named after the folder, less any ``albench-``."""
    name = re.sub(r"^albench_", "", folder.name.replace("-", "_"))
    if not is_word(name) or not re.fullmatch(r"[A-Za-z](\w*[A-Za-z0-9])?", name):
        raise InputError(
            f"{folder.name!r} cannot name a component. Use letters, digits, - and _, start with a "
            "letter, and avoid Python's keywords."
        )
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} exists already. Choose another name.")
    if scenario != defaults.SCENARIO and kind != "strategy":
        raise InputError(f"a {kind} is the same in every scenario. Leave out --scenario.")
    module = f"albench_{name.lower()}"
    registry = load_plugins(())
    if name in registry.entries[kind] or module in sys.modules or find_spec(module):
        raise InputError(f"the name {name} is taken by an installed plugin. Choose another.")
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("albench.authoring"), keep_trailing_newline=True
    )
    flag = "" if registry.task(task) == defaults.TASK else f"--task {task} "
    flag += "" if scenario == defaults.SCENARIO else f"--scenario {scenario} "
    flag += "--scenario annotators " if kind == "aggregator" else ""
    data = "-d TEXTS.csv " if kind == "encoder" else ""
    options = f"{data}{flag}{KINDS[kind].flag} {name}"
    compare = f"albench compare {options}"
    # Only some kinds differ by task or scenario.
    variant = f"{kind}_{task if scenario == defaults.SCENARIO else scenario}"
    component = variant if f"{variant}.jinja" in templates.list_templates() else kind
    values = {
        "name": name,
        "title": "".join(word.capitalize() for word in name.split("_")),
        "module": module,
        "kind": kind,
        "hook": KINDS[kind].hook,
        "compare": compare,
        "version": albench.__version__,
    }
    files = {
        "pyproject.toml": "pyproject",
        "README.md": "readme",
        f"src/{module}/__init__.py": component,
        f"tests/test_{name.lower()}.py": "test",
    }
    for path, template in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        text = templates.get_template(f"{template}.jinja").render(values)
        (folder / path).write_text(text, encoding="utf-8")
    place = shlex.quote(str(folder if folder.is_absolute() else f"./{folder}"))
    return (
        f"Wrote the {kind} {name} to {folder / 'src' / module / '__init__.py'}. Next:\n"
        f"  pip install -e {place}\n"
        f"  albench check {name}\n"
        f"  {compare}"
    )

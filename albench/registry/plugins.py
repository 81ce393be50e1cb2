"""Loads each plugin on its own, so that a broken one costs only its own components."""

import hashlib
import inspect
import linecache
import sys
import types
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pluggy

from albench import defaults
from albench.contracts import hooks
from albench.contracts.errors import InputError, one_line, suggest
from albench.contracts.hooks import KINDS
from albench.contracts.target import Target
from albench.registry.distributions import installation
from albench.registry.plugin_folders import reach_helpers
from albench.registry.specs import is_word
from albench.targets import Task

_HOOKS = {kind.hook: kind.name for kind in KINDS.values()}


@dataclass(frozen=True)
class PluginFile:
    """A single-file plugin. Its source is sent to workers, so they need no shared files."""

    path: str
    source: bytes

    @classmethod
    def read(cls, path: str | Path) -> "PluginFile":
        try:
            plugin = cls(str(path), Path(path).read_bytes())
        except OSError as error:
            raise InputError(
                f"cannot read the plugin {path}: {error.strerror}. Name a .py file."
            ) from None
        # The user cannot reload it, and what its top level reads may have changed.
        sys.modules.pop(plugin._module_name, None)
        return plugin

    @property
    def _module_name(self) -> str:
        return f"albench_plugin_{hashlib.sha256(self.source).hexdigest()[:16]}"

    def load(self) -> types.ModuleType:
        from importlib.util import decode_source

        reach_helpers(self.path, self.source)
        if (name := self._module_name) not in sys.modules:
            text = decode_source(self.source)
            linecache.cache[self.path] = len(text), None, text.splitlines(True), self.path
            module = sys.modules[name] = types.ModuleType(name)
            vars(module).update(__file__=self.path, __source__=self.source)
            try:
                exec(compile(text, self.path, "exec"), vars(module))
            except BaseException:
                del sys.modules[name]
                raise
        return sys.modules[name]


@dataclass(frozen=True)
class Registration:
    """A named component, and the package or file that offers it."""

    name: str
    factory: Callable[..., Any]
    origin: str

    @property
    def summary(self) -> str:
        return (inspect.getdoc(self.factory) or "").partition("\n")[0]


@dataclass
class Plugin:
    name: str
    origin: str
    components: int = 0
    problems: list[str] = field(default_factory=list)


class Registry:
    """The installed plugins, then ``extra`` ones: `PluginFile`s, modules or other objects.

    The first to take a name keeps it, and albench's own come first.
    """

    def __init__(self, extra: Iterable[Any] = ()) -> None:
        self.extra = list(extra)
        self.entries: dict[str, dict[str, Registration]] = {kind: {} for kind in KINDS}
        self.plugins: list[Plugin] = []
        for package, point in installation().plugins:
            self._add(Plugin(point.name, package), point.load)
        for given in self.extra:
            if isinstance(given, PluginFile):
                self._add(Plugin(Path(given.path).stem, Path(given.path).name), given.load)
            else:
                name = getattr(given, "__name__", type(given).__name__)
                self._add(Plugin(name, name), lambda given=given: given)  # type: ignore[misc]

    @property
    def problems(self) -> list[str]:
        """All that the user should be told about the plugins."""
        return [f"plugin {p.origin}: {one}" for p in self.plugins for one in p.problems]

    def task(self, name: str | None) -> Task:
        """A task by its name, or else the default one, with its target."""
        task = Task(name or defaults.TASK)
        task.target = self.find("task", task).factory()
        if not isinstance(task.target, Target) or task.target.task != task:
            raise InputError(f'the task {task} must be an albench.Target with task = "{task}".')
        return task

    def find(self, kind: str, name: str) -> Registration:
        if name in self.entries[kind]:
            return self.entries[kind][name]
        if kind == "strategy" and name in self.entries["reference"]:
            raise InputError(
                f"{name} is a reference: it reads labels that nobody has bought, so it can neither "
                f"compete nor choose real rows. In a comparison, pass it as --reference {name}."
            )
        broken = [plugin.origin for plugin in self.plugins if plugin.problems]
        aside = f" It may belong to the broken plugin {', '.join(broken)}." if broken else ""
        raise InputError(f"unknown {kind} {name!r}. {suggest(name, self.entries[kind])}{aside}")

    def _add(self, plugin: Plugin, load: Callable[[], Any]) -> None:
        self.plugins.append(plugin)
        manager = pluggy.PluginManager("albench")
        try:
            loaded = load()
            # Only others' hooks are checked against the specifications, which takes time.
            if plugin.origin != "albench":
                manager.add_hookspecs(_hooks_in(hooks))
            elif inspect.ismodule(loaded):
                loaded = _hooks_in(loaded)
            if inspect.isfunction(loaded):
                loaded = types.SimpleNamespace(**{loaded.__name__: loaded})
            manager.register(loaded() if isinstance(loaded, type) else loaded, "plugin")
        except (Exception, SystemExit) as error:
            plugin.problems.append(f"cannot be loaded: {one_line(error)}")
            return
        for caller in manager.get_hookcallers(manager.get_plugin("plugin")) or []:
            if caller.name not in _HOOKS:
                plugin.problems.append(
                    f"unknown hook {caller.name}. {suggest(caller.name, _HOOKS)}"
                )
                continue
            try:
                for offered in caller():
                    self._take(plugin, _HOOKS[caller.name], offered)
            except (Exception, SystemExit) as error:
                plugin.problems.append(f"{caller.name} failed: {one_line(error)}")
        if not plugin.components and not plugin.problems:
            plugin.problems.append(
                "offers nothing. Mark a function such as albench_strategies with "
                "@albench.hookimpl, and return a mapping from name to class."
            )

    def _take(self, plugin: Plugin, kind: str, offered: Any) -> None:
        if not isinstance(offered, Mapping):
            raise TypeError(f"it must return a mapping from name to factory, not {offered!r}")
        for name, factory in offered.items():
            holder = self.entries[kind][name].origin if name in self.entries[kind] else None
            if not (isinstance(name, str) and is_word(name)):
                plugin.problems.append(f"the name {name!r} must be letters, digits and _.")
            elif not callable(factory):
                plugin.problems.append(f"{name} must be a class or a function, not an instance.")
            elif holder:
                plugin.problems.append(f"the {kind} name {name!r} is taken by {holder}. Rename it.")
            else:
                self.entries[kind][name] = Registration(name, factory, plugin.origin)
                plugin.components += 1


def _hooks_in(module: types.ModuleType) -> types.ModuleType:
    """A module's hooks alone. pluggy inspects every name that it is given, which takes time."""
    kept = types.ModuleType(module.__name__)
    vars(kept).update({name: one for name, one in vars(module).items() if name in _HOOKS})
    return kept


def load_plugins(plugins: Any) -> Registry:
    """The installed plugins, with those given as paths, modules or objects."""
    loaded: list[Any] = []
    for given in plugins if isinstance(plugins, list | tuple) else [plugins]:
        plugin = PluginFile.read(given) if isinstance(given, str | Path) else given
        if plugin not in loaded:
            loaded.append(plugin)
    return Registry(loaded)

"""The code behind a contributed entry: its versions, and a hash of each of its source files."""

from collections.abc import Iterator, Mapping
from importlib.machinery import ModuleSpec
from pathlib import Path

from albench.published.files import Entry
from albench.registry.distributions import installation
from albench.registry.imports import locate
from albench.registry.plugin_folders import helpers
from albench.registry.plugins import PluginFile, Registry
from albench.registry.recipes import Recipe
from albench.registry.stamps import is_albench, source_hash

_VERSION, _SOURCE = "version of ", "source of "


def plugin_code(recipe: Recipe, registry: Registry) -> dict[str, str]:
    """What `Entry.code` records of an entrant's plugin. It is empty for a built-in.

    The source of a package is all its Python files. That of a single file includes the modules
    that it imports from its own folder.
    """
    component, fingerprint = recipe.identified(registry)
    code, packages = {}, set()
    if (version := getattr(component, "version", None)) is not None:
        code[f"{_VERSION}the strategy"] = str(version)
    for plugin in registry.extra:
        name = Path(plugin.path).name if isinstance(plugin, PluginFile) else ""
        if f"plugin {name}" in fingerprint.sources:
            code[_SOURCE + name] = source_hash(plugin.source)
            beside = helpers(str(Path(plugin.path).parent.resolve()), plugin.source)
            packages |= {top for top, spec in beside.items() if _is_imported(spec)}
    packages |= {module.partition(".")[0] for module in _part(fingerprint.sources, "module ")}
    for distribution, point in installation().plugins:
        if point.module.partition(".")[0] in packages and point.dist:
            code[f"{_VERSION}the package {distribution}"] = point.dist.version
    for package in packages:
        code |= {_SOURCE + name: source_hash(file.read_bytes()) for name, file in _files(package)}
    return code


def _is_imported(beside: ModuleSpec) -> bool:
    """Whether importing its name gives this module, and not an installed one."""
    found = locate(beside.name)
    return not is_albench(beside.name) and found is not None and found.origin == beside.origin


def _files(package: str) -> Iterator[tuple[str, Path]]:
    """The source files of a package or a module, each with its path from the package's parent."""
    spec = locate(package)
    if spec and spec.submodule_search_locations:
        for folder in map(Path, spec.submodule_search_locations):
            yield from ((f.relative_to(folder.parent).as_posix(), f) for f in folder.rglob("*.py"))
    elif spec and spec.origin and spec.has_location:
        yield Path(spec.origin).name, Path(spec.origin)


def credit_line(entry: Entry) -> str:
    """Its credit, with its versions and one hash for all its source."""
    facts = [f"version {one}" for one in dict.fromkeys(_part(entry.code, _VERSION).values())]
    if hashes := sorted(_sources(entry).values()):
        whole = hashes[0] if len(hashes) == 1 else source_hash(" ".join(hashes).encode())
        facts = [*(facts or ["no version"]), f"source {whole}"]
    return entry.credit.rstrip(".") + (f" ({', '.join(facts)})" if facts else "")


def differing_code(here: Mapping[str, str], entry: Entry) -> str:
    """How `plugin_code` differs from what an entry records, or nothing. A file may be renamed."""
    ours, theirs = _part(here, _SOURCE), _sources(entry)
    is_complete = theirs == _part(entry.code, _SOURCE)
    differences = [
        f"{name} has the hash {ours[name]}, not {one}" if name in ours else f"{name} is missing"
        for name, one in theirs.items()
        if (ours[name] != one if name in ours else one not in ours.values())
    ]
    if is_complete:
        differences += [
            f"{name} is new"
            for name, one in ours.items()
            if name not in theirs and one not in theirs.values()
        ]
        ours, theirs = _part(here, _VERSION), _part(entry.code, _VERSION)
        differences[:0] = [
            f"{name} has version {ours.get(name, 'none')}, not {theirs.get(name, 'none')}"
            for name in ours | theirs
            if ours.get(name) != theirs.get(name)
        ]
    return "; ".join(differences)


def _sources(entry: Entry) -> dict[str, str]:
    """The entries of release 0.2.0 record only the files that define the strategy."""
    identity = next((series.identity for series in entry.series.values()), {})
    defining = _part(identity, "the plugin ") | _part(identity, "the module ")
    return _part(entry.code, _SOURCE) or defining


def _part(stamps: Mapping[str, str], prefix: str) -> dict[str, str]:
    return {k.removeprefix(prefix): v for k, v in sorted(stamps.items()) if k.startswith(prefix)}

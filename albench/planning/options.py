"""The options of a comparison. The user's override a suite's, which override the defaults."""

import dataclasses
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from albench import defaults
from albench.contracts.errors import InputError, suggest
from albench.contracts.scenario import Scenario
from albench.contracts.target import Target
from albench.data.formats.options import ReadOptions
from albench.options import OPTIONS, READING, CompareKeywords, Protocol, plain
from albench.published.suites import OpenSuite
from albench.registry import annotations
from albench.registry.binding import Binder
from albench.registry.plugins import Registry, load_plugins
from albench.registry.recipes import recipe_for

#: An option is named as a keyword or as its long flag, in both cases with underscores.
_NAMES = {name: name for name in OPTIONS} | {
    one.flags[-1][2:].replace("-", "_"): name for name, one in OPTIONS.items()
}
_NEGATED = {f"no_{name}": name for name, one in OPTIONS.items() if one.can_be_negated}


@dataclass(frozen=True, kw_only=True)
class Options(CompareKeywords):
    """The complete options of a comparison.

    Attributes:
        reading: Those of the options that readers take.
        folder: Where the relative paths of ``datasets`` start.
        given: The names of the options that the user or a suite set.
        shard_number: The shard's number from 0, of ``shard_count``.
    """

    reading: ReadOptions
    folder: Path
    given: frozenset[str]
    open_suite: OpenSuite | None
    shard_number: int
    shard_count: int

    def protocol(self) -> Protocol:
        return Protocol(**{f.name: getattr(self, f.name) for f in dataclasses.fields(Protocol)})


def _parse_shard(text: str) -> tuple[int, int]:
    """The shard's number from 0, and how many there are."""
    found = re.fullmatch(r"(\d+)/(\d+)", text)
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise InputError(f"shard must be I/N with I from 1 to N, such as 1/4, not {text}.")
    return int(found[1]) - 1, int(found[2])


def _schedule(sizes: Any) -> Any:
    """One form for batch sizes: a number, or a list whose last two differ."""
    if isinstance(sizes, str) and re.fullmatch(r"\s*-?\d+\s*(,\s*-?\d+\s*)*", sizes):
        sizes = [int(size) for size in sizes.split(",")]
    if not isinstance(sizes, list):
        return sizes
    if not sizes:
        raise InputError("batch-size is empty. Give at least one size.")
    while len(sizes) > 1 and sizes[-1] == sizes[-2]:
        sizes.pop()
    return sizes if len(sizes) > 1 else sizes[0]


def normalised(given: Mapping[str, Any], where: str = "") -> dict[str, Any]:
    """Options under their own names, checked, and without those that are None."""
    options: dict[str, Any] = {}
    for key, value in given.items():
        written = key.replace("-", "_")
        if written in _NEGATED and isinstance(value, bool):
            written, value = _NEGATED[written], not value
        if (name := _NAMES.get(written)) is None:
            raise InputError(f"{where}unknown option {key!r}. {suggest(written, OPTIONS)}")
        if value is None:
            continue
        if name in options:
            raise InputError(f"{where}the option {name} is given twice. Keep one.")
        value = value if OPTIONS[name].annotation is Any else plain(value)
        value = _schedule(value) if name == "batch_size" else value
        lists_components = OPTIONS[name].repeats and name not in READING
        if lists_components and not isinstance(value, list | tuple | Mapping):
            value = [value]
        if not annotations.allows(OPTIONS[name].annotation, value):
            wanted = annotations.in_words(OPTIONS[name].annotation).removesuffix(" or None")
            raise InputError(f"{where}{name.replace('_', '-')} must be {wanted}, not {value!r}.")
        options[name] = value
    return options


def resolve(given: dict[str, Any], suite: str | Path | None) -> tuple[Options, Registry]:
    """The complete options for `normalised` ones, and a registry that holds their plugins."""
    saved, folder = {}, Path()
    from_file = suite is not None and (str(suite).endswith(".toml") or Path(suite).is_file())
    if suite is not None and from_file:
        saved, folder = _read_suite(Path(suite)), Path(suite).parent
    plugins = [*saved.pop("plugins", ()), *given.get("plugins", ())]
    registry = load_plugins(plugins)
    binder = Binder(registry)
    if suite is not None and not from_file:
        saved = _suite_options(binder.bind("suite", str(suite)).build(), f"suite {suite}: ")
    declared = saved.pop("published", None)
    open_suite = None if declared is None else OpenSuite.read(declared, folder, saved)
    merged = {**saved, **given}
    if open_suite is not None:
        merged |= open_suite.entrants_with(given, merged.get("rerun", False))
    scenario = recipe_for("scenario", merged.get("scenario", defaults.SCENARIO), registry)
    built = scenario.builder(registry)()
    if built.default_budget is not None:
        merged.setdefault("budget", built.default_budget)
    if "task" in merged:
        merged["task"] = registry.task(merged["task"])
    reading = ReadOptions(**{name: merged[name] for name in READING if name in merged})
    number, count = _parse_shard(merged.get("shard", "1/1"))
    options = Options(
        **merged,
        reading=reading,
        folder=Path() if "datasets" in given else folder,
        given=frozenset(merged),
        open_suite=open_suite,
        shard_number=number,
        shard_count=count,
    )
    if options.datasets is None:
        usual = default_suite(reading.label_kind, built, registry)
        options = dataclasses.replace(options, datasets=usual["datasets"])
        if not options.datasets:
            raise InputError(f"the task {reading.task} has no default data sets. Name one with -d.")
    for name in ("datasets", "models", "metrics", "oracle"):
        if name in merged and not merged[name]:
            raise InputError(f"{name} is empty. Name at least one.")
    return options, registry


def default_suite(target: Target, scenario: Scenario, registry: Registry) -> dict[str, Any]:
    """The data sets, strategies, models and metrics that are used where none are named."""
    name = scenario.default_suite or target.default_suite
    usual = {"models": [target.default_model], "metrics": target.default_metrics}
    lists = {} if name is None else Binder(registry).bind("suite", name).build()
    return {"datasets": [], "strategies": [], **usual, **lists}


def _suite_options(saved: Mapping[str, Any], where: str) -> dict[str, Any]:
    """``published`` is not an option of a comparison: only a suite can have it."""
    options = normalised({key: one for key, one in saved.items() if key != "published"}, where)
    if "suite" in options:
        raise InputError(f"{where}a suite cannot name another suite. Copy its options in.")
    return options | {"published": saved.get("published")}


def _read_suite(path: Path) -> dict[str, Any]:
    try:
        saved = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"cannot read the suite {path}: {error.strerror}.") from None
    except ValueError as error:
        raise InputError(f"the suite {path} is not UTF-8 TOML: {error}.") from None
    options = _suite_options(saved, f"{path}: ")
    if not all(isinstance(plugin, str) for plugin in options.get("plugins", ())):
        raise InputError(f"{path}: plugins must be a list of paths.")
    options["plugins"] = [path.parent / plugin for plugin in options.get("plugins", ())]
    for name in ("splits", "votes", "out"):
        if isinstance(options.get(name), str):
            options[name] = path.parent / options[name]
    return options

"""The installed components in words: a list of them, or one in full."""

import inspect
import textwrap
from collections.abc import Collection
from typing import Any

from albench import defaults
from albench.contracts.capabilities import in_words, names, serves
from albench.contracts.errors import InputError, suggest
from albench.contracts.hooks import KINDS
from albench.planning.compatibility import scenarios_for
from albench.planning.traits import traits_of
from albench.registry import annotations
from albench.registry.binding import Binder
from albench.registry.naming import signature_text
from albench.registry.plugins import Registration, Registry

_KIND_OF = {declared.plural: kind for kind, declared in KINDS.items()}
_WITHOUT_TASK = ("encoders", "targets", "reproductions", "plugins")
_SUMMARY = textwrap.TextWrapper(
    106, " " * 6, " " * 6, break_long_words=False, break_on_hyphens=False
)


def overview(
    topic: str | None, task: str | None, scenario: str | None, registry: Registry
) -> dict[str, list[str]]:
    """The lines under each heading. A topic is a kind in the plural, or ``plugins``."""
    topics = [topic] if topic else [*_KIND_OF, "plugins"]
    if task:
        registry.task(task)
        topics = [one for one in topics if one not in _WITHOUT_TASK]
    if scenario:
        registry.find("scenario", scenario)
        topics = [one for one in topics if one == "strategies"]
    if not topics:
        flag = "--scenario" if scenario else "--task"
        raise InputError(f"{flag} does not tell {topic} apart. Leave it out.")
    return {
        one: _plugins(registry)
        if one == "plugins"
        else _components(_KIND_OF[one], task, scenario, registry)
        for one in topics
    }


def _plugins(registry: Registry) -> list[str]:
    lines = []
    for plugin in registry.plugins:
        lines.append(f"  {plugin.name}  [{plugin.origin}]  {plugin.components} components")
        lines += [f"      {problem}" for problem in plugin.problems]
    return lines


def _components(kind: str, task: str | None, scenario: str | None, registry: Registry) -> list[str]:
    lines = []
    for _, entry in sorted(registry.entries[kind].items()):
        caveat = _caveat(kind, entry, task, scenario, registry) if task or scenario else ""
        if caveat is not None:
            lines.append(f"  {_head(kind, entry, registry)}")
            lines.append(_SUMMARY.fill(f"{entry.summary} {caveat}"))
    return lines


def _caveat(
    kind: str, entry: Registration, task: str | None, scenario: str | None, registry: Registry
) -> str | None:
    """None if the component fails the filters, and otherwise any condition on its passing them."""
    built = _built(kind, entry, registry)
    facts = _facts(kind, entry, built, registry)
    if not facts:
        return "(What it serves shows only once it is used.)"
    if scenario and scenario not in facts["Scenarios"]:
        return None
    if task is None or serves(facts["Tasks"], task):
        return ""
    # A class's own tasks are narrowed by those of the components that it holds by default.
    own = getattr(entry.factory, "tasks", ())
    if isinstance(own, Collection) and serves(own, task):
        return f"(For {task}, let it build on a component that serves that.)"
    return None


def in_full(name: str, topic: str | None, registry: Registry) -> str:
    """All that is known of each component of this name, in one topic or in any."""
    if topic is not None and topic not in _KIND_OF:
        raise InputError(f"{topic!r} is no kind of component. {suggest(topic, _KIND_OF)}")
    kinds = [_KIND_OF[topic]] if topic else list(KINDS)
    found = [kind for kind in kinds if name in registry.entries[kind]]
    if not found:
        known = [one for kind in kinds for one in registry.entries[kind]]
        topics = [] if topic else [*_KIND_OF, "plugins"]
        raise InputError(
            f"no {topic or 'components'} are named {name!r}. {suggest(name, topics + known)}"
        )
    return "\n\n".join(_described(kind, registry.entries[kind][name], registry) for kind in found)


def _described(kind: str, entry: Registration, registry: Registry) -> str:
    text = (inspect.getdoc(entry.factory) or "").replace("``", "`")
    # A data set's text is one long line.
    parts = [text if "\n" in text else textwrap.fill(text, 98, break_long_words=False)]
    facts = _facts(kind, entry, _built(kind, entry, registry), registry)
    parts.append("\n".join(f"{key}: {', '.join(words)}" for key, words in facts.items() if words))
    allowed = [
        f"  {key}: {_allowed(parameter.annotation)}"
        for key, parameter in annotations.parameters(entry.factory).parameters.items()
        if parameter.kind not in (parameter.VAR_KEYWORD, parameter.VAR_POSITIONAL)
    ]
    if allowed and kind != "reproduction":
        parts.append("\n".join(["Parameters:", *allowed]))
    body = textwrap.indent("\n\n".join(filter(None, parts)), "  ")
    return f"{kind} {_head(kind, entry, registry)}\n\n{body}"


def _allowed(annotation: Any) -> str:
    return "any value" if annotation is Any else annotations.in_words(annotation)


def _head(kind: str, entry: Registration, registry: Registry) -> str:
    head = entry.name if kind == "reproduction" else signature_text(entry, registry)
    return f"{head}  [{entry.origin}]"


def _built(kind: str, entry: Registration, registry: Registry) -> Any:
    """The component with its defaults. None if that takes an argument, an extra or a download."""
    if kind in ("dataset", "reproduction"):
        return None
    try:
        return Binder(registry).bind(kind, entry.name).build()
    except InputError:
        return None


def _facts(kind: str, entry: Registration, built: Any, registry: Registry) -> dict[str, list[str]]:
    """What a component declares with its default parameters. It is empty if that is not known."""
    if kind == "dataset":
        tasks = sorted(names(getattr(entry.factory, "tasks", ())))
        return {"Tasks": tasks} if tasks else {}
    if built is None:
        return {}
    if kind == "encoder":
        return {"Reads": [built.reads], "Scaling": [built.scaling]}
    if kind == "task":
        return {"Default model": [built.default_model], "Default metrics": built.default_metrics}
    if kind == "suite":
        return {"Tasks": [built.get("task", defaults.TASK)]}
    traits = traits_of(built)
    return {
        "Tasks": sorted(traits.tasks | traits.adapted),
        "Scenarios": list(scenarios_for(traits.methods, registry)) if traits.methods else [],
        "Needs of the model": [in_words(need) for need in sorted(traits.needs)],
        "Offers": sorted(traits.offers),
    }

"""Binds a spec to its factory: checks its values, and gives its canonical form."""

import copy
import inspect
import logging
import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from albench.adapters.estimator import EstimatorModel
from albench.contracts.errors import InputError, one_line, suggest
from albench.contracts.hooks import KINDS
from albench.data.dataset import Dataset
from albench.registry import annotations
from albench.registry.naming import name_of, parameter_text, value_text
from albench.registry.plugins import Registry
from albench.registry.specs import Escaped, Spec, call_text, parse

BASES: dict[str, type] = {name: kind.base for name, kind in KINDS.items() if kind.flag}

_log = logging.getLogger("albench")


@dataclass
class Bound:
    """A factory with its arguments. ``name`` is the canonical spec.

    ``spelt_out`` is the same spec with those defaults that the user wrote.
    """

    kind: str
    name: str
    factory: Callable[..., Any]
    args: list[Any]
    kwargs: dict[str, Any]
    spelt_out: str = ""

    def build(self) -> Any:
        """A fresh component, with fresh components inside it."""
        args, kwargs = _built(self.args), {key: _built(v) for key, v in self.kwargs.items()}
        try:
            return as_component(self.kind, self.factory(*args, **kwargs))
        except InputError:
            raise
        except (Exception, SystemExit) as error:
            cause = " ".join(str(error).split()) if type(error) is ValueError else one_line(error)
            raise InputError(f"{self.name}: {cause.rstrip('.')}.") from error

    def factories(self) -> Iterator[Callable[..., Any]]:
        """Its own factory and those of the specs inside it."""
        yield self.factory
        yield from (value.factory for value in self.values() if isinstance(value, Bound))

    def parameters(self, registry: Registry) -> dict[str, str]:
        """Each parameter's value as text, defaults included, and under "" the factory's name.

        Those of a component inside it have dotted names, such as ``model.C``.
        """
        arguments = annotations.parameters(self.factory).bind_partial(*self.args)
        arguments.apply_defaults()
        found = {"": self.name.partition("(")[0]}
        for name, value in (arguments.arguments | self.kwargs).items():
            inner = {"": parameter_text(value, float, registry)}
            inner |= value.parameters(registry) if isinstance(value, Bound) else {}
            found |= {f"{name}.{key}".rstrip("."): text for key, text in inner.items()}
        return found

    def values(self) -> Iterator[Any]:
        """Its arguments and, recursively, the items of those that are lists or specs."""
        return _within([*self.args, *self.kwargs.values()])


def _within(values: Iterable[Any]) -> Iterator[Any]:
    for value in values:
        yield value
        if isinstance(value, Bound):
            yield from value.values()
        elif isinstance(value, list | tuple):
            yield from _within(value)


def _built(value: Any) -> Any:
    if isinstance(value, Bound):
        return value.build()
    if type(value) in (list, tuple):
        return type(value)(map(_built, value))
    return copy.deepcopy(value)


def as_component(kind: str, made: Any) -> Any:
    """Check what a factory or a user supplied, and wrap scikit-learn's objects."""
    if isinstance(made, BASES[kind]):
        return made
    if kind == "model" and hasattr(made, "fit") and hasattr(made, "get_params"):
        return EstimatorModel(made)
    if kind == "metric" and callable(made):
        from albench.adapters.scorer import ScorerMetric

        return ScorerMetric(made)
    if kind == "model" and hasattr(made, "forward") and hasattr(made, "parameters"):
        raise ValueError("wrap a PyTorch module in albench_plugins.networks.Network")
    raise ValueError(f"a {kind} must be an albench.{BASES[kind].__name__}, not {type(made)}")


@dataclass
class Binder:
    """Binds specs.

    Attributes:
        folder: Where relative paths start.
        read: Turns a path into a data set.
        inherited: Reading options that ``file(…)`` gets where it has none of its own.
    """

    registry: Registry
    folder: Path = Path()
    read: Callable[[Path], Dataset] | None = None
    inherited: dict[str, Any] = field(default_factory=dict)

    def path(self, text: str) -> Path:
        path = self.folder / Path(os.path.expandvars(str(text))).expanduser()
        if isinstance(text, Escaped) and not path.exists():
            return self.path(text.as_typed)
        return path

    def names_dataset(self, text: str) -> bool:
        """Whether a text is the name of a data set, and not the path of the user's own data."""
        is_name = text in self.registry.entries["dataset"]
        if is_name and _holds_data(self.path(text)):
            _log.warning("%s is read as a data set's name. For your own, write ./%s", text, text)
        return is_name

    def _names_component(self, kind: str, word: str) -> bool:
        return word in self.registry.entries[kind]

    def bind(self, kind: str, spec: Spec | str) -> Bound:
        spec = parse(spec) if isinstance(spec, str) else spec
        factory = self.registry.find(kind, spec.name).factory
        signature = annotations.parameters(factory)
        given = _match(spec, signature)
        bound, args, shown, written = Bound(kind, "", factory, [], {}), [], {}, {}
        for name, parameter in signature.parameters.items():
            wanted = parameter.annotation
            if parameter.kind is parameter.VAR_KEYWORD:
                for key, raw in given.get(name, {}).items():
                    bound.kwargs[key] = self._value(None, wanted, raw)
                    shown[key] = self._text(None, wanted, bound.kwargs[key])
                continue
            default = parameter.default
            if isinstance(default, str) and _kind_of(wanted):
                default = bound.kwargs[name] = self._value(kind, wanted, default)
            if name not in given or parameter.kind is parameter.VAR_POSITIONAL:
                continue
            value = self._value(kind, wanted, given[name])
            text = self._text(kind, wanted, value)
            if not annotations.allows(wanted, _placeholder(value)):
                raise InputError(
                    f"{spec.name}: {name} must be {annotations.in_words(wanted)}, not {text}."
                )
            if parameter.kind is parameter.POSITIONAL_ONLY:
                bound.args.append(value)
                args.append(text)
                continue
            written[name] = text
            if default is parameter.empty or text != self._text(kind, wanted, default):
                bound.kwargs[name], shown[name] = value, text
        if (kind, spec.name) == ("dataset", "file"):
            bound.kwargs = self.inherited | bound.kwargs
        bound.name = call_text(spec.name, args, shown)
        bound.spelt_out = call_text(spec.name, args, written | shown)
        return bound

    def _value(self, kind: str | None, wanted: Any, raw: Any) -> Any:
        """A word is a component where one is expected, and otherwise a string."""
        if type(raw) in (list, tuple):
            item = annotations.item_annotation(wanted)
            return type(raw)(self._value(kind, item, one) for one in raw)
        expected = _kind_of(wanted)
        if isinstance(raw, Spec) and raw.name == "sweep" and raw.called:
            raise InputError(
                "a sweep makes several components, and only one can stand here. Sweeps work in "
                "the strategies, models, oracles, metrics, references and stopping rules of a "
                "comparison."
            )
        if isinstance(raw, Spec):
            word = not raw.called and (expected is None or annotations.allows(wanted, raw.name))
            if wanted is Any and kind and (raw.called or self._names_component(kind, raw.name)):
                return self.bind(kind, raw)
            if not word:
                return self.bind(expected, raw) if expected else raw
            raw = raw.name
        if isinstance(raw, str) and Path in annotations.choices(wanted):
            return self.path(raw)
        if isinstance(raw, str) and expected and not annotations.allows(wanted, raw):
            if expected == "dataset" and self.read and not self.names_dataset(raw):
                path = self.path(raw)
                return Bound(expected, repr(path.name), self.read, [path], {})
            return self.bind(expected, raw)
        if expected == "model" and hasattr(raw, "get_params"):
            return EstimatorModel(raw)
        return str(raw) if isinstance(raw, Escaped) else raw

    def _text(self, kind: str | None, wanted: Any, value: Any) -> str:
        if isinstance(value, Bound):
            return value.name
        if type(value) in (list, tuple):
            item = annotations.item_annotation(wanted)
            items = ", ".join(self._text(kind, item, one) for one in value)
            as_tuple = isinstance(value, tuple) and item is Any
            return f"({items}{',' * (len(value) == 1)})" if as_tuple else f"[{items}]"
        if isinstance(value, tuple(BASES.values())) and not isinstance(value, dict):
            return name_of(value, self.registry)
        if wanted is Any and kind and isinstance(value, str) and self._names_component(kind, value):
            return repr(value)
        return value_text(value, annotations.takes_floats(wanted))


def _holds_data(path: Path) -> bool:
    """Whether the path exists and is not a results folder, whose leaderboard is also a CSV file."""
    return path.exists() and not (path / "runs.sqlite").exists()


def _match(spec: Spec, signature: inspect.Signature) -> dict[str, Any]:
    parameters = signature.parameters
    unknown = [key for key in spec.kwargs if key not in parameters]
    if unknown and not any(one.kind is one.VAR_KEYWORD for one in parameters.values()):
        hint = suggest(unknown[0], parameters) if parameters else "It takes none."
        raise InputError(f"{spec.name} has no parameter {' or '.join(map(repr, unknown))}. {hint}")
    try:
        return signature.bind(*spec.args, **spec.kwargs).arguments
    except TypeError as error:
        names = ", ".join(parameters) or "none"
        raise InputError(f"{spec.name}: {error}. Its parameters are: {names}.") from None


def _kind_of(annotation: Any) -> str | None:
    for one in annotations.choices(annotation):
        for kind, base in BASES.items():
            if base is not dict and isinstance(one, type) and issubclass(one, base):
                return kind
    return None


def _placeholder(value: Any) -> Any:
    """Replaces a bound spec by an empty object of its kind, to check types without building."""
    if isinstance(value, Bound):
        return object.__new__(BASES[value.kind])
    return [_placeholder(one) for one in value] if type(value) in (list, tuple) else value

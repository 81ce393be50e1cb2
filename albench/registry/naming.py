"""Names for values and for objects that were not built from a spec."""

import re
from pathlib import Path
from typing import Any

import numpy as np

from albench.adapters.estimator import EstimatorModel
from albench.registry import annotations
from albench.registry.plugins import Registration, Registry
from albench.registry.specs import Spec, call_text, is_word

# scikit-learn's scorers show their function and its keywords only in their repr.
_SCORER = re.compile(
    r"make_scorer\((?P<function>[^,]+).*?response_method=('\w+'|[(\[].*?[)\]])(?P<keywords>.*)\)",
    re.DOTALL,
)
_KEYWORD = re.compile(r", (\w+)=(.*?)(?=, \w+=|$)", re.DOTALL)


def value_text(value: Any, as_float: bool = False) -> str:
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, str):
        return value if is_word(value) else repr(value)
    if isinstance(value, Path):
        return repr(value.name)
    if isinstance(value, Spec):
        return f"{value.name}(...)"
    if as_float and isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        return str(int(value))
    if isinstance(value, dict):
        return repr(dict(sorted(value.items(), key=repr)))
    if isinstance(value, list | tuple):
        return f"[{', '.join(value_text(one, as_float) for one in value)}]"
    plain = value is None or isinstance(value, int | float) or hasattr(value, "get_params")
    if plain and not isinstance(value, type):
        text = " ".join(repr(value).split())
        # skorch prints a net's whole module, in angle brackets.
        return type(value).__name__ if text.startswith("<") else text
    # Other objects print their address, which would differ from one process to the next.
    return str(getattr(value, "__name__", type(value).__name__))


def name_of(component: Any, registry: Registry) -> str:
    """Its ``name``; or its class's name, with the parameters that differ from their defaults."""
    if isinstance(name := getattr(component, "name", None), str):
        return name
    if type(component) is EstimatorModel:
        component = component.estimator
    if hasattr(component, "get_params"):
        return value_text(component).removesuffix("()")
    if callable(component) and (scorer := _SCORER.fullmatch(repr(component))):
        return call_text(scorer["function"], [], dict(_KEYWORD.findall(scorer["keywords"])))
    if hasattr(component, "__name__"):
        return str(component.__name__)
    made_by = type(component)
    entries = (entry for kind in registry.entries.values() for entry in kind.values())
    title = next((entry.name for entry in entries if entry.factory is made_by), made_by.__name__)

    shown = {}
    for key, parameter in annotations.parameters(made_by).parameters.items():
        value = parameter_text(
            getattr(component, key, parameter.default), parameter.annotation, registry
        )
        if value != parameter_text(parameter.default, parameter.annotation, registry):
            shown[key] = value
    return call_text(title, [], shown)


def signature_text(entry: Registration, registry: Registry) -> str:
    """A component's name with all its parameters and their defaults."""
    parts = []
    for key, one in annotations.parameters(entry.factory).parameters.items():
        if one.kind is one.VAR_KEYWORD:
            parts.append("...")
        elif one.default is not one.empty:
            parts.append(f"{key}={parameter_text(one.default, one.annotation, registry)}")
        elif one.kind is not one.VAR_POSITIONAL:
            parts.append(key)
    return call_text(entry.name, parts, {})


def parameter_text(value: Any, wanted: Any, registry: Registry) -> str:
    if isinstance(value, list | tuple):
        items = (
            parameter_text(one, annotations.item_annotation(wanted), registry) for one in value
        )
        return f"[{', '.join(items)}]"
    if any(base.__module__.startswith("albench.") for base in type(value).__mro__):
        return name_of(value, registry)
    return value_text(value, annotations.takes_floats(wanted))

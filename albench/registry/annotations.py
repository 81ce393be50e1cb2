"""Checks a value against a parameter's annotation, and says in words what it allows."""

import dataclasses
import inspect
import math
import operator
import types
import typing
from collections.abc import Callable, Sequence
from numbers import Integral, Real
from pathlib import Path
from typing import Annotated, Any, Literal, Union, get_args, get_origin

_BOUNDS = {
    "gt": (operator.gt, "above"),
    "ge": (operator.ge, "of at least"),
    "lt": (operator.lt, "below"),
    "le": (operator.le, "of at most"),
}
_WORDS: dict[Any, str] = {
    int: "a whole number",
    float: "a number",
    str: "a text",
    bool: "True or False",
    Path: "a path",
    type(None): "None",
}


def parameters(factory: Callable[..., Any]) -> inspect.Signature:
    """A factory's signature, with annotations resolved and dataclass defaults made."""
    signature = inspect.signature(factory)
    try:
        target = factory.__init__ if isinstance(factory, type) else factory  # type: ignore[misc]
        hints = typing.get_type_hints(target, include_extras=True)
    except (NameError, TypeError):
        hints = {}  # Annotations that exist only for a type checker say nothing at run time.
    fields = dataclasses.fields(factory) if dataclasses.is_dataclass(factory) else ()
    made = {f.name: f.default_factory() for f in fields if f.init and callable(f.default_factory)}
    return signature.replace(
        parameters=[
            given.replace(annotation=hints.get(name, Any), default=made.get(name, given.default))
            for name, given in signature.parameters.items()
        ]
    )


def choices(annotation: Any) -> Sequence[Any]:
    """The members of a union, or the annotation alone."""
    is_union = get_origin(annotation) in (Union, types.UnionType)
    return get_args(annotation) if is_union else [annotation]


def item_annotation(annotation: Any) -> Any:
    """What the items of a list given for this annotation must be."""
    lists = [get_args(one) for one in choices(annotation) if get_origin(one) in (list, Sequence)]
    return lists[0][0] if lists and lists[0] else Any


def takes_floats(annotation: Any) -> bool:
    """Whether 2 and 2.0 mean the same to it."""
    plain = [get_args(a)[0] if get_origin(a) is Annotated else a for a in choices(annotation)]
    return float in plain and int not in plain


def allows(annotation: Any, value: Any) -> bool:
    """Whether a value fits. An annotation that is not understood allows anything."""
    origin, args = get_origin(annotation), get_args(annotation)
    if len(choices(annotation)) > 1:
        return any(allows(one, value) for one in args)
    if origin is Annotated:
        return allows(args[0], value) and all(
            _BOUNDS[name][0](value, limit) for name, limit in _bounds(args[1:])
        )
    if origin is Literal:
        return isinstance(value, str | Integral | None) and value in args
    if origin in (list, Sequence):
        item = item_annotation(annotation)
        return isinstance(value, list | tuple) and all(allows(item, one) for one in value)
    if origin is Callable:
        return callable(value)
    if annotation in (int, float):
        number = Integral if annotation is int else Real
        return isinstance(value, number) and not isinstance(value, bool) and not math.isnan(value)
    return isinstance(value, annotation) if annotation in _WORDS or _is_ours(annotation) else True


def _is_ours(annotation: Any) -> bool:
    return isinstance(annotation, type) and any(
        base.__module__.startswith("albench.") for base in annotation.__mro__
    )


def in_words(annotation: Any) -> str:
    origin, args = get_origin(annotation), get_args(annotation)
    if len(choices(annotation)) > 1:
        return " or ".join(in_words(one) for one in args)
    if origin is Annotated:
        limits = " and ".join(f"{_BOUNDS[name][1]} {limit:,}" for name, limit in _bounds(args[1:]))
        return f"{in_words(args[0])} {limits}".strip()
    if origin is Literal:
        return " or ".join(map(str, args))
    if origin in (list, Sequence):
        return f"a list, each {in_words(item_annotation(annotation))}"
    if origin is Callable:
        return "a function"
    return _WORDS.get(annotation) or f"a {getattr(annotation, '__name__', 'value').lower()}"


def _bounds(metadata: Sequence[Any]) -> list[tuple[str, Any]]:
    """The limits set by ``annotated_types``' Gt, Ge, Lt, Le and Interval."""
    found = [(name, getattr(one, name, None)) for one in metadata for name in _BOUNDS]
    return [(name, limit) for name, limit in found if limit is not None]

"""What an estimator is made of, read through scikit-learn's public interface."""

import warnings
from collections.abc import Iterator
from typing import Any


def all_parts(thing: Any, frozen_too: bool = True) -> Iterator[Any]:
    """An estimator and those inside it, at any depth, with the candidates of a search."""
    if isinstance(thing, list | tuple | dict):
        for item in thing.values() if isinstance(thing, dict) else thing:
            yield from all_parts(item, frozen_too)
    elif _is_estimator(thing) and (frozen_too or not is_a(thing, "FrozenEstimator")):
        yield thing
        yield from all_parts(thing.get_params(deep=False), frozen_too)


def _is_estimator(thing: Any) -> bool:
    return hasattr(thing, "get_params") and hasattr(thing, "fit") and not isinstance(thing, type)


def is_a(part: Any, *names: str) -> bool:
    """Whether its class, or a base of it, has one of these names. No module need be imported."""
    return any(base.__name__ in names for base in type(part).__mro__)


def library(part: Any) -> str:
    """The top package of its class."""
    return type(part).__module__.partition(".")[0]


def is_skorch(part: Any) -> bool:
    return any(base.__module__ == "skorch.net" for base in type(part).__mro__)


def input_tags(part: Any) -> Any:
    from sklearn.utils import InputTags, get_tags

    try:
        return get_tags(part).input_tags
    except AttributeError:
        return InputTags()  # A step of a pipeline need not derive from BaseEstimator.


def last_step(estimator: Any) -> tuple[list[Any], Any]:
    """The transformers of an estimator, and the one inside it whose outputs it passes on."""
    transformers = []
    while True:
        if is_a(estimator, "FrozenEstimator"):
            estimator = estimator.estimator
        elif is_a(estimator, "BaseSearchCV"):
            estimator = getattr(estimator, "best_estimator_", estimator.estimator)
        elif is_a(estimator, "Pipeline"):
            transformers += [estimator[:-1]] if len(estimator) > 1 else []
            estimator = estimator[-1]
        else:
            return transformers, estimator


def device_of(estimator: Any) -> str:
    """The first ``device`` among its parameters that is not the processor."""
    devices = (str(getattr(part, "device", None) or "cpu") for part in all_parts(estimator))
    return next((device for device in devices if device != "cpu"), "cpu")


def check_parameters(estimator: Any) -> None:
    """Raises on a bad parameter. scikit-learn checks them first in a fit, so no data is needed."""
    from sklearn.base import clone

    for part in all_parts(estimator, frozen_too=False):
        if library(part) != "sklearn" or is_a(part, "Pipeline", "FeatureUnion", "BaseSearchCV"):
            continue
        try:
            with warnings.catch_warnings(action="ignore"):
                clone(part).fit(None, None)
        except Exception as error:
            if is_about_a_parameter(error) and type(part).__name__ in str(error):
                raise ValueError(str(error)) from None
    if input_tags(estimator).pairwise:
        raise ValueError(
            "an estimator gets rows, not a precomputed matrix. Name a kernel or metric"
        )


def is_about_a_parameter(error: Exception) -> bool:
    """scikit-learn's error for an invalid parameter is of both these types."""
    return isinstance(error, ValueError) and isinstance(error, TypeError)

"""Which labels an estimator learns from, and which class each of its columns stands for."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from albench.adapters.estimator.parts import all_parts, is_a, is_skorch, last_step
from albench.contracts.arrays import Ints
from albench.contracts.errors import ContractError, InputError
from albench.contracts.sample import Sample
from albench.contracts.target import Labels

_GRIDS = ("param_grid", "param_distributions")
_PRIORS = ("priors", "class_prior")
_ONE_LABEL = ("constant", "pos_label", "outlier_label")
_OF_LABEL_ONE = ("f1", "precision", "recall", "jaccard", "average_precision")


@dataclass(frozen=True)
class Columns:
    """A fitted classifier's classes.

    Attributes:
        names: What it calls each of them.
        classes: The class, from 0 to K − 1, for each name.
        places: For a network, the output unit of each class. It may have more units than that.
    """

    names: NDArray[Any]
    classes: Ints
    places: Ints | None = None


class LabelForm:
    """One way to write the labels for an estimator. This one is for numbers, left as they are."""

    def written(self, y: Labels) -> NDArray[Any]:
        return y

    def columns(self, fitted: Any, X: Any) -> Any:
        """In classification, its `Columns`. An error means that it misread these labels."""


@dataclass
class _AsWritten(LabelForm):
    """The user's own labels."""

    sample: Sample
    frozen: bool

    def written(self, y: Labels) -> NDArray[Any]:
        return self.sample.target.decode(y)

    def columns(self, fitted: Any, X: Any) -> Columns:
        target, names = self.sample.target, np.asarray(fitted.classes_)
        unknown = [name for name in names.tolist() if name not in target.classes]
        if unknown and self.frozen:
            raise InputError(
                f"the fitted model knows the label {unknown[0]!r}, but the data's labels are "
                f"{', '.join(map(repr, target.classes[:10]))}. Fit it on the same labels, or, to "
                "select rows, name every class with --classes."
            )
        if unknown or (len(names) < len(self.sample.classes) and not self.frozen):
            raise ContractError(f"its classes_, {names.tolist()}, are not the labels it was given")
        return Columns(names, target.encode(names))


@dataclass
class _Numbered(LabelForm):
    """The classes seen as 0, 1, … without gaps, which is all that some estimators take."""

    seen: Ints

    def written(self, y: Labels) -> NDArray[Any]:
        return np.searchsorted(self.seen, y)

    def columns(self, fitted: Any, X: Any) -> Columns:
        return Columns(np.arange(len(self.seen)), self.seen)


@dataclass
class _Units(LabelForm):
    """A network has a fixed output unit for each class, whether that has a label yet or not."""

    units: Ints
    dtype: type

    def written(self, y: Labels) -> NDArray[Any]:
        return self.units[y].astype(self.dtype)

    def columns(self, fitted: Any, X: Any) -> Columns:
        if (outputs := fitted.predict_proba(X[:1]).shape[1]) <= self.units.max():
            raise ContractError(f"the network has {outputs} outputs for {len(self.units)} classes")
        return Columns(self.units, np.arange(len(self.units)), self.units)


@dataclass
class _Shaped(LabelForm):
    """A network's loss would broadcast labels of another shape than its outputs, silently."""

    shape: tuple[int, ...]
    dtype: type

    def written(self, y: Labels) -> NDArray[Any]:
        return y.reshape(-1, *self.shape).astype(self.dtype)

    def columns(self, fitted: Any, X: Any) -> None:
        transformers, net = last_step(fitted)
        for transformer in transformers:
            X = transformer.transform(X)
        if tuple(net.forward(X[:2]).shape[1:]) != self.shape:
            raise ContractError("in regression a network must have one output")


class LabelForms:
    """The ways in which an estimator may take its labels."""

    def __init__(self, estimator: Any) -> None:
        parts, self._last = list(all_parts(estimator)), last_step(estimator)[1]
        self.frozen = any(is_a(p, "FrozenEstimator") and hasattr(p, "predict") for p in parts)
        # Numbering the classes would change what a parameter that names a label means.
        self._may_number = not self.frozen and not any(map(_names_a_label, parts))
        self._needs_label_one = any(map(_scores_label_one, parts))

    def to_try(self, sample: Sample) -> list[LabelForm]:
        if is_skorch(self._last):
            return _for_a_network(self._last, sample)
        if sample.target.is_numeric:
            return [LabelForm()]
        if not self._may_number:
            return [_AsWritten(sample, self.frozen)]
        # A grid search scored by f1 needs the label 1, or it silently scores every candidate NaN.
        if self._needs_label_one and 1 not in sample.target.classes:
            return [_Numbered(sample.classes)]
        return [_AsWritten(sample, self.frozen), _Numbered(sample.classes)]


def _for_a_network(net: Any, sample: Sample) -> list[LabelForm]:
    if sample.target.is_numeric:
        return [_Shaped(shape, dtype) for dtype in (np.float32, np.float64) for shape in [(1,), ()]]
    dtype = np.float32 if is_a(net, "NeuralNetBinaryClassifier") else np.int64
    numbered, labels = np.arange(sample.n_classes), list(sample.target.classes)
    if all(type(label) is int and label >= 0 for label in labels) and labels != list(numbered):
        return [_Units(np.array(labels), dtype), _Units(numbered, dtype)]
    return [_Units(numbered, dtype)]


def _names_a_label(part: Any) -> bool:
    for name, value in part.get_params(deep=False).items():
        if name == "class_weight" and isinstance(value, dict):
            return True
        if name in _ONE_LABEL and value is not None:
            return True
        if name == "scoring" and callable(value):
            return True
        if name in _GRIDS and any(key.endswith("class_weight") for g in _grids(value) for key in g):
            return True
    return False


def _scores_label_one(part: Any) -> bool:
    scoring = part.get_params(deep=False).get("scoring")
    scoring = list(scoring.values()) if isinstance(scoring, dict) else scoring
    names = scoring if isinstance(scoring, list | tuple) else [scoring]
    return any(name in _OF_LABEL_ONE for name in names)


def adjust_to_classes(estimator: Any, sample: Sample) -> None:
    """Take the classes that have no label yet out of a clone's weights and priors."""
    labels = sample.target.classes
    if len(sample.classes) == len(labels) and not any(isinstance(one, str) for one in labels):
        return
    for part in all_parts(estimator, frozen_too=False):
        for name, value in part.get_params(deep=False).items():
            if name in _GRIDS:
                for grid in _grids(value):
                    for key, options in grid.items():
                        if isinstance(options, list | tuple):
                            last = key.rpartition("__")[2]
                            grid[key] = [_for_seen(last, option, sample) for option in options]
            elif (adjusted := _for_seen(name, value, sample)) is not value:
                part.set_params(**{name: adjusted})


def _grids(value: Any) -> list[dict[str, Any]]:
    return [value] if isinstance(value, dict) else list(value)


def _for_seen(name: str, value: Any, sample: Sample) -> Any:
    labels, seen = sample.target.classes, sample.classes
    if name == "class_weight" and isinstance(value, dict):
        unseen = {labels[k] for k in np.setdiff1d(np.arange(len(labels)), seen)}
        return {key: w for key, w in _by_label(value, labels).items() if key not in unseen} or None
    if name in _PRIORS and np.shape(value) == (len(labels),) and len(seen) < len(labels):
        kept = np.asarray(value, np.float64)[seen]
        return (kept / kept.sum()).tolist() if kept.any() else None
    return value


def _by_label(weights: dict[Any, float], labels: Any) -> dict[Any, float]:
    """Keys the weights by label. If the labels are words, an integer key must be a position."""
    words = all(isinstance(label, str) for label in labels)
    if not (words and weights and all(key in range(len(labels)) for key in weights)):
        return weights
    named = {labels[int(position)]: weight for position, weight in weights.items()}
    warnings.warn(f"class_weight holds numbers, not labels, and was read as {named}.", stacklevel=1)
    return named

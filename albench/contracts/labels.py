"""Users' labels, turned into the classes 0 to K − 1."""

from numbers import Real
from typing import Any

import numpy as np

from albench.contracts.arrays import Ints
from albench.contracts.errors import InputError

MAX_CLASSES = 5_000


def encode_labels(y: Any, rows: int) -> tuple[Ints, list[Any]]:
    """The class of each row, −1 for None or NaN, and the label that each class stands for."""
    import pandas as pd

    values = np.asarray(y) if hasattr(y, "shape") else np.array(list(y), object)
    if values.ndim == 2 and values.shape[1] == 1:
        values = values[:, 0]
    if values.shape != (rows,):
        raise InputError(
            f"there are {rows} rows, but the labels have the shape {values.shape}. "
            "Give one label for each row."
        )
    codes, found = pd.factorize(values)
    labels = [_plain(label) for label in found.tolist()]
    numeric = all(isinstance(label, Real) for label in labels)
    labelled = int((codes >= 0).sum())
    fractional = numeric and any(isinstance(label, float) for label in labels)
    if len(labels) > 20 and (fractional or len(labels) > 0.7 * labelled > 50):
        raise InputError(
            f"the target has {len(labels):,} different values in {labelled:,} rows, so it looks "
            "continuous or like an ID. Name the column of classes as the target, or bin the values."
        )
    if len(labels) > MAX_CLASSES:
        raise InputError(
            f"the target has {len(labels):,} classes, more than the limit of {MAX_CLASSES:,}. "
            "Merge the rare ones."
        )
    order = sorted(range(len(labels)), key=lambda k: labels[k] if numeric else str(labels[k]))
    renumbered = np.append(np.argsort(order), -1).astype(np.intp)
    return renumbered[codes], [labels[k] for k in order]


def _plain(label: Any) -> Any:
    label = label.item() if isinstance(label, np.generic) else label
    return int(label) if isinstance(label, float) and label.is_integer() else label

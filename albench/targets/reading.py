"""Users' labels, turned into classes or numbers."""

import re
from collections import Counter
from contextlib import suppress
from numbers import Real
from typing import Any

import numpy as np

from albench.contracts.arrays import Floats, Ints
from albench.contracts.errors import InputError

MAX_CLASSES = 5_000
# Their squares would overflow.
_MAX_NUMBER = 1e100
_REGRESSION = 'To predict a number, pass --task regression (task="regression" in Python).'
MULTI_LABEL = 'For rows with several tags, pass --task multilabel (task="multilabel" in Python).'
TAG_SEPARATOR = "In a file, --tag-separator names what stands between them."
_SEPARATORS = re.compile(r"\s*[,;|#]\s*")
_BRACKETED = re.compile(r"[\[({].*[\])}]")


def encode_classes(y: Any, rows: int) -> tuple[Ints, list[Any]]:
    """The class of each row, −1 for a gap, and the label that each class stands for."""
    import pandas as pd

    codes, found = pd.factorize(_one_for_each_row(y, rows))
    labels = [plain_label(label) for label in found.tolist()]
    numeric = all(isinstance(label, Real) for label in labels)
    labelled = int((codes >= 0).sum())
    fractional = numeric and any(isinstance(label, float) for label in labels)
    _refuse_tags(labels)
    if len(labels) > 20 and (fractional or len(labels) > 0.7 * labelled > 50):
        raise InputError(
            f"the target has {len(labels):,} different values in {labelled:,} rows, so it looks "
            f"continuous or like an ID. Name the column of classes as the target. {_REGRESSION}"
        )
    if len(labels) > MAX_CLASSES:
        raise InputError(
            f"the target has {len(labels):,} classes, more than the limit of {MAX_CLASSES:,}. "
            "Merge the rare ones."
        )
    order = sorted(range(len(labels)), key=lambda k: labels[k] if numeric else str(labels[k]))
    renumbered = np.append(np.argsort(order), -1).astype(np.intp)
    return renumbered[codes], [labels[k] for k in order]


def encode_numbers(y: Any, rows: int) -> Floats:
    """Each row's number, or NaN for a gap."""
    import pandas as pd

    values = pd.Series(_one_for_each_row(y, rows))
    numbers: Floats = pd.to_numeric(values, errors="coerce").to_numpy(np.float64, na_value=np.nan)
    wrong = values.notna().to_numpy() & ~(np.abs(numbers) <= _MAX_NUMBER)
    if wrong.any() or values.dtype.kind in "mM":
        row = int(wrong.argmax())
        shown = float(numbers[row]) if abs(numbers[row]) > _MAX_NUMBER else plain_label(values[row])
        raise InputError(
            f"in regression each label is a number of size at most {_MAX_NUMBER:g}, but row {row} "
            f"has {shown!r}. Fix it, or check the target and the task."
        )
    return numbers.copy()


def regression_hint(labels: list[Any], counts: Ints) -> str | None:
    """A warning if classes look like measurements: numbers that are many, rare or fractional."""
    labelled = int(counts.sum())
    if len(labels) < 5 or not all(isinstance(label, Real) for label in labels):
        return None
    fractional = any(isinstance(label, float) for label in labels)
    numbered = not fractional and labels[0] in (0, 1) and labels[-1] - labels[0] < len(labels)
    rare = labelled < 5 * len(labels)
    scattered = labels[-1] - min(labels[0], 0) > 1.5 * len(labels)
    many = len(labels) > 10 and (scattered or _is_a_histogram(counts))
    if not (fractional or many or (rare and not numbered)):
        return None
    return (
        f"the target has {len(labels):,} different numbers in {labelled:,} rows, and each is "
        f"treated as a class. {_REGRESSION}"
    )


def _is_a_histogram(counts: Ints) -> bool:
    """Whether the counts rise or fall smoothly with the number, as those of a quantity do."""
    if counts.max() < max(3 * counts.min(), counts.min() + 3):
        return False
    places, sizes = np.linspace(-1, 1, len(counts)), np.log1p(counts)
    unexplained = np.var(sizes - np.polyval(np.polyfit(places, sizes, 2), places)) / np.var(sizes)
    # The p-value of a parabola's fit, against counts in no order.
    return bool(unexplained ** ((len(counts) - 3) / 2) < 0.01)


def _one_for_each_row(y: Any, rows: int) -> Any:
    """An array (rows,), with None for a masked or empty label."""
    if hasattr(y, "toarray"):
        if y.ndim == 2 and y.shape[1] > 1:
            raise InputError(f"the labels have {y.shape[1]} columns. {MULTI_LABEL}")
        y = y.toarray()
    if hasattr(y, "to_pylist"):
        y = y.to_pylist()  # Arrow's nulls become None.
    if np.ma.isMaskedArray(y):
        y = np.where(np.ma.getmaskarray(y), np.array(None), y.data.astype(object))
    values = np.asarray(y) if hasattr(y, "shape") else np.fromiter(y, object)
    if values.ndim == 2 and values.shape[1] == 1:
        values = values[:, 0]
    if values.ndim == 2 and len(values) == rows:
        raise InputError(f"the labels have {values.shape[1]} columns. {MULTI_LABEL}")
    if values.shape != (rows,):
        raise InputError(
            f"there are {rows} rows, but the labels have the shape {values.shape}. "
            "Give one label for each row."
        )
    if values.dtype.kind not in "OUS":
        return values
    with suppress(TypeError):  # A list has no hash.
        if all(_single(label) is label for label in dict.fromkeys(values.tolist())):
            return values.astype(object)
    return np.fromiter(map(_single, values.tolist()), object, rows)


def _single(label: Any) -> Any:
    if isinstance(label, list | tuple | set | frozenset | dict | np.ndarray):
        if len(label) > 1 or isinstance(label, dict):
            raise InputError(f"a row has the labels {label!r}. {MULTI_LABEL}")
        label = next(iter(label), None)
    # An array of texts turns NaN, and pandas' own mark for a gap, into these words.
    return None if isinstance(label, str) and label.strip() in ("", "nan", "<NA>") else label


def _refuse_tags(labels: list[Any]) -> None:
    """A label such as "sport;news" holds tags if its parts also occur in other combinations."""
    tags = {
        label: [tag.strip("'\" ") for tag in _SEPARATORS.split(label.strip("[](){} "))]
        for label in labels
        if isinstance(label, str)
    }
    alone = {parts[0] for parts in tags.values() if len(parts) == 1}
    # The parts of "Paris, France" or "low, rising" keep their places, and tags do not.
    places = Counter(tag for tag, _ in {(t, i) for ts in tags.values() for i, t in enumerate(ts)})
    moving = {tag for tag, count in places.items() if count > 1 and re.search(r"[^\W\d]", tag)}
    free = alone | moving if len({len(parts) for parts in tags.values()}) > 1 else alone
    for label, parts in tags.items():
        # An interval such as "(10, 20]" is one class.
        quoted_list = _BRACKETED.fullmatch(label) and re.search("['\"]", label)
        if len(set(parts)) > 1 and (quoted_list or len(free.intersection(parts)) > 1):
            raise InputError(
                f"the label {label!r} holds several tags. {MULTI_LABEL} {TAG_SEPARATOR}"
            )


def plain_label(label: Any) -> Any:
    label = label.item() if isinstance(label, np.generic) else label
    return int(label) if isinstance(label, float) and label.is_integer() else label

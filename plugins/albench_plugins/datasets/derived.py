"""Data sets made from the rows of another."""

import hashlib
import math
from collections.abc import Hashable, Iterator
from typing import Any

import numpy as np

from albench import Dataset
from albench_plugins.datasets.real import digits
from albench_plugins.datasets.simulated import gaussians
from albench_plugins.parameters import Count, Fraction, Natural, Positive


def imbalanced(
    base: Dataset | None = None,
    share: Fraction = 0.04,
    label: str | int | None = None,
    seed: Natural = 0,
) -> Dataset:
    """A data set with one class thinned to ``share`` of the rows. With no base, a synthetic one.

    The class is ``label``, or else the rarest. The synthetic base is ``gaussians(rows=8000)``.
    """
    base = base or gaussians(rows=8000)
    if base.task != "classification":
        kind = "numbers" if base.task == "regression" else f"for {base.task}"
        raise ValueError(f"it thins a class, and the labels of {base.name} are {kind}")
    counts = np.bincount(base.y[base.y >= 0])
    rare = len(counts) - 1 - counts[::-1].argmin() if label is None else _class_of(base, label)
    kept = round(share / (1 - share) * (counts.sum() - counts[rare]))
    if not 2 <= kept <= counts[rare]:
        raise ValueError(
            f"a share of {share} needs {kept} rows of class {base.classes[rare]}, but it must "
            f"keep between 2 and its {counts[rare]}; choose another share"
        )
    dropped = np.random.default_rng(seed).permutation(np.flatnonzero(base.y == rare))[kept:]
    return base.subset(np.delete(np.arange(len(base.y)), dropped))


def open_set(
    base: Dataset | None = None,
    unknown: list[str | int] | str | int | None = None,
    share: Fraction | None = None,
    seed: Natural = 0,
) -> Dataset:
    """A pool in which the rows of some classes belong to no class, and cost a label all the same.

    ``unknown`` names those classes, by default the last half. Their rows are never learnt from or
    tested on, and a strategy sees the ones that it bought as ``state.outliers``. With ``share``,
    rows are dropped until that share of the pool are outliers. The default base is ``digits``.
    """
    base = base or digits()
    if unknown is None:
        dropped = list(range((len(base.classes) + 1) // 2, len(base.classes)))
    else:
        labels = unknown if isinstance(unknown, list | tuple) else [unknown]
        dropped = [_class_of(base, label) for label in labels]
    if base.task != "classification" or not 1 <= len(set(dropped)) <= len(base.classes) - 2:
        raise ValueError(
            f"it needs at least one unknown class and two known ones, and {base.name} has "
            f"{len(base.classes) if base.task == 'classification' else 'no'} classes in all"
        )
    outliers, rows = np.isin(base.y, [-1, *dropped]), np.arange(len(base.y))
    if share is not None:
        rng, sides = np.random.default_rng(seed), ((outliers, share), (~outliers, 1 - share))
        size = min(side.sum() / part for side, part in sides)
        kept = [rng.permutation(rows[side])[: round(size * part)] for side, part in sides]
        if min(map(len, kept)) < 2:
            raise ValueError(f"{base.name} has too few rows for a share of {share}")
        rows = np.sort(np.concatenate(kept))
    return base.subset(rows, outliers=outliers[rows])


def shifted(
    base: Dataset | None = None,
    ratio: Positive | None = None,
    shares: list[Positive] | None = None,
) -> Dataset:
    """A pool whose class shares differ from the test set's, which keeps the data set's own.

    Each seed's pool is thinned to ``shares``, one for each class in the order of the sorted labels.
    Without them it has a long tail: the shares fall by equal factors from the first class to the
    last, which is ``ratio`` times rarer, by default 10. The default base is ``digits``.
    """
    if ratio and shares:
        raise ValueError("give either ratio or shares")
    base = base or digits()
    tail = np.geomspace(ratio or 10, 1, len(base.classes))
    return base.subset(np.arange(len(base.y)), pool_shares=tail if shares is None else shares)


def _class_of(base: Dataset, label: str | int) -> int:
    names = [str(name) for name in base.classes]
    if str(label) not in names:
        raise ValueError(f"there is no label {label!r}; the labels are {', '.join(names[:20])}")
    return names.index(str(label))


def subsample(base: Dataset, rows: Count = 1000, seed: Natural = 0) -> Dataset:
    """At most ``rows`` random rows of a data set or a file: subsample("big.csv", rows=5000)."""
    return base.subset(np.sort(np.random.default_rng(seed).permutation(len(base.y))[:rows]))


def distinct(base: Dataset) -> Dataset:
    """A data set without its repeated rows, so that no test row is also in the pool.

    Rows are repeats if all their features agree, whatever their labels. The first one stays.
    """
    first: dict[Hashable, int] = {}
    for row, content in enumerate(_contents(base.X)):
        first.setdefault(content, row)
    return base.subset(np.fromiter(first.values(), np.intp))


def _contents(X: Any) -> Iterator[Hashable]:
    if hasattr(X, "itertuples"):
        for cells in X.itertuples(index=False, name=None):
            yield tuple(map(_comparable, cells))
    elif isinstance(X, np.ndarray):
        yield from map(_comparable, X)
    else:
        for start, end in zip(X.indptr[:-1], X.indptr[1:], strict=True):
            columns, values = X.indices[start:end], X.data[start:end]
            yield tuple(
                sorted(
                    zip(columns[values != 0], map(_comparable, values[values != 0]), strict=True)
                )
            )


def _comparable(cell: Any) -> Hashable:
    """Gaps are equal, and so are the two zeros. An image or a sequence counts by its numbers."""
    if isinstance(cell, float):
        return None if math.isnan(cell) else cell
    if isinstance(cell, dict):
        return tuple(map(_comparable, cell.values()))
    if isinstance(cell, Hashable):
        return cell
    values = np.asarray(cell, np.float64) + 0.0
    return values.shape, hashlib.sha256(
        np.where(np.isnan(values), np.nan, values).tobytes()
    ).digest()

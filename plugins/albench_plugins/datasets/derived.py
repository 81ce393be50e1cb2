"""Data sets made from the rows of another."""

import hashlib
import math
from collections.abc import Hashable, Iterator
from typing import Any

import numpy as np

from albench import Dataset
from albench_plugins.datasets.simulated import gaussians
from albench_plugins.parameters import Count, Fraction, Natural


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
    counts, names = np.bincount(base.y), [str(name) for name in base.classes]
    if label is not None and str(label) not in names:
        raise ValueError(f"there is no label {label!r}; the labels are {', '.join(names[:20])}")
    rare = len(counts) - 1 - counts[::-1].argmin() if label is None else names.index(str(label))
    kept = round(share / (1 - share) * (len(base.y) - counts[rare]))
    if not 2 <= kept <= counts[rare]:
        raise ValueError(
            f"a share of {share} needs {kept} rows of class {names[rare]}, but it must keep "
            f"between 2 and its {counts[rare]}; choose another share"
        )
    dropped = np.random.default_rng(seed).permutation(np.flatnonzero(base.y == rare))[kept:]
    return base.subset(np.delete(np.arange(len(base.y)), dropped))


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

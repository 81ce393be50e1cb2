"""Groups of data sets whose runs may be correlated, which a mean must not take for independent.

A seed shuffles all data sets of one size in the same way. If they hold the same rows, as one corpus
does in several encodings, an easy split is easy in each. Adding up their runs seed by seed gives
the right variance whether or not they are correlated.
"""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from albench.contracts.arrays import Floats


class Seeded(Protocol):
    """A data set's size, its seeds, and how many of those differ from each other."""

    rows: int
    seeds: list[int]
    independent: float


class Block(NamedTuple):
    """``values`` have the seeds on axis 1, and ``independent`` of those differ."""

    values: Floats
    independent: float


def by_size(datasets: Sequence[Seeded]) -> list[list[int]]:
    """The positions of the data sets of each size."""
    found: dict[int, list[int]] = {}
    for position, one in enumerate(datasets):
        found.setdefault(one.rows, []).append(position)
    return list(found.values())


def blocks(datasets: Sequence[Seeded], values: Sequence[Floats]) -> list[Block]:
    """Independent blocks, weighted so that the mean over them is the mean over the data sets."""
    members = by_size(datasets)
    weight = len(members) / len(datasets)
    return [
        Block(
            weight * sum_by_seed([datasets[i] for i in block], [values[i] for i in block]),
            min(datasets[i].independent for i in block),
        )
        for block in members
    ]


def sum_by_seed(datasets: Sequence[Seeded], values: Sequence[Floats]) -> Floats:
    """The sum over data sets of arrays that have their seeds on axis 1.

    Where a data set lacks a seed, its mean is used instead, and its other seeds' deviations are
    scaled up to keep the variance of that mean.
    """
    if len(values) == 1:
        return values[0]
    seeds = np.unique(np.concatenate([one.seeds for one in datasets]))
    total = np.zeros((len(values[0]), len(seeds), *values[0].shape[2:]))
    for one, own in zip(datasets, values, strict=True):
        mean = own.mean(axis=1, keepdims=True)
        total += mean
        total[:, np.searchsorted(seeds, one.seeds)] += (own - mean) * len(seeds) / len(one.seeds)
    return total

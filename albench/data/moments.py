"""Statistics of columns, with the mean and the variance to the digit as scikit-learn has them.

Its scaler takes a second to import, and holds two more copies of the rows while it fits.
"""

import itertools
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from albench.contracts.arrays import Floats, Ints, Matrix, is_sparse


@dataclass(frozen=True)
class Moments:
    """The number of rows, and an array (d,) for each statistic of their columns.

    Attributes:
        squares: The sum of the squared deviations from the mean.
        nonzero: How many cells are not 0.
    """

    count: int
    mean: Floats
    squares: Floats
    low: Floats
    high: Floats
    nonzero: Ints

    @classmethod
    def of(cls, rows: Matrix) -> "Moments":
        """Computes them in two passes. The second also corrects the rounding of the mean."""
        count, width = rows.shape
        mean, low, high = rows.sum(axis=0) / count, rows.min(axis=0), rows.max(axis=0)
        if is_sparse(rows):
            zeros = count - np.bincount(rows.indices, minlength=width)
            stored = np.bincount(rows.indices, (rows.data - mean[rows.indices]) ** 2, width)
            squares, low, high = stored + zeros * mean**2, low.toarray(), high.toarray()
        else:
            deviations = rows - mean
            drift = deviations.sum(axis=0)
            deviations **= 2
            squares = deviations.sum(axis=0) - drift**2 / count
        return cls(count, mean, squares, low.ravel(), high.ravel(), (rows != 0).sum(axis=0))

    @classmethod
    def of_blocks(cls, blocks: Iterable[Any]) -> "Moments":
        """In one pass over some blocks of rows, of which only one is held at a time.

        Deviations are taken from the first block's mean, which is near enough to the whole mean.
        """
        blocks = iter(blocks)
        first = next(blocks)
        count, shift, low, high = 0, first.mean(axis=0, dtype=np.float64), first[0], first[0]
        (drift, squares), zeros = np.zeros((2, len(shift))), np.zeros(len(shift), np.intp)
        for block in itertools.chain([first], blocks):
            low, high = np.minimum(low, block.min(axis=0)), np.maximum(high, block.max(axis=0))
            if (is_zero := block == 0).any():
                zeros += is_zero.sum(axis=0, dtype=np.int32)
            deviations = block.astype(np.float64)
            deviations -= shift
            count += len(block)
            drift += np.ones(len(block)) @ deviations
            squares += np.einsum("ij,ij->j", deviations, deviations)
        squares = np.maximum(squares - drift**2 / count, 0)
        low, high = low.astype(np.float64), high.astype(np.float64)
        return cls(count, shift + drift / count, squares, low, high, count - zeros)

    @property
    def scale(self) -> Floats:
        """The standard deviations, with 1 for a column that varies by no more than rounding."""
        variance, rounding = self.squares / self.count, self.count * np.finfo(np.float64).eps
        constant = variance <= rounding * variance + (rounding * self.mean) ** 2
        return np.sqrt(np.where(constant, 1.0, variance))


def median(cells: Floats) -> float:
    """The median of the cells that are not NaN, or 0 if all are."""
    known = cells[~np.isnan(cells)]
    return float(np.median(known)) if len(known) else 0.0

"""Statistics of columns, with the mean and the variance to the digit as scikit-learn has them.

Its scaler takes a second to import, and holds two more copies of the rows while it fits.
"""

from collections.abc import Iterable
from dataclasses import dataclass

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
    def of_blocks(cls, blocks: Iterable[Floats]) -> "Moments":
        """The moments of all the rows of some blocks, of which only one is held at a time."""
        parts = map(cls.of, blocks)
        return sum(parts, next(parts))

    def __add__(self, other: "Moments") -> "Moments":
        count, step = self.count + other.count, other.mean - self.mean
        between = step**2 * (self.count * other.count / count)
        return Moments(
            count,
            self.mean + step * (other.count / count),
            self.squares + other.squares + between,
            np.minimum(self.low, other.low),
            np.maximum(self.high, other.high),
            self.nonzero + other.nonzero,
        )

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

"""What is subtracted from each column of numbers, and what it is divided by.

Standardising gives every column the same weight. That suits a table's few measurements, but in
wide data it inflates rare words and faint directions until they drown the rest.
"""

import numpy as np

from albench.contracts.arrays import Floats
from albench.data.moments import Moments

# At least this many columns of one kind are taken to be word counts or an embedding.
_MANY = 80
# Fewer rare columns will do, if they are most of the table.
_FEW, _RARE = 10, 0.05
# Columns share a unit if four in five are this near to their median size. Outliers keep their own.
_NEAR, _OUTLYING = 5, 30
# Even unscaled data is centred if its mean is beyond this, and so many times its spread.
_FAR_FROM_ZERO = 100


def offsets_and_units(moments: Moments, scale: str) -> tuple[Floats, Floats]:
    """Two arrays (d,), with which a prepared row is (row − offsets) / units."""
    mean, varies = moments.mean, moments.low < moments.high
    if scale != "standard":
        far = np.abs(mean) > _FAR_FROM_ZERO * np.maximum(moments.scale, 1)
        return np.where(far, mean, 0), np.ones(len(mean))
    offsets, units = mean.copy(), moments.scale
    filled = moments.nonzero / moments.count
    counts, rare = varies & (filled < 0.5), np.sum(varies & (filled <= _RARE))
    if counts.sum() >= _MANY or rare >= max(_FEW, varies.sum() / 2):
        # As with categories, a zero stays 0 and a typical other cell becomes 1.
        power = moments.squares[counts] / moments.count + mean[counts] ** 2
        offsets[counts], units[counts] = 0, _shared(np.sqrt(power / filled[counts]))
    signed = ~counts & (moments.low < 0) & (moments.high > 0)
    if signed.sum() >= _MANY:
        units[signed] = _shared(units[signed])
    return offsets, units


def _shared(sizes: Floats) -> Floats:
    """One size for the columns that are in one unit, which keeps their distances in proportion."""
    distance = np.abs(np.log(sizes / np.median(sizes)))
    if np.mean(distance < np.log(_NEAR)) < 0.8:
        return sizes
    alike = distance < np.log(_OUTLYING)
    return np.where(alike, np.sqrt(np.mean(sizes[alike] ** 2)), sizes)

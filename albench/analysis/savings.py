"""Labels saved against the baseline.

Two mean curves are compared at the lower of their final scores, which both reach. Each needs as
many labels as it spends below that score. A first crossing would be biased, since a noisy curve
touches its own final score early. This measure changes sign when the two swap places, so the
baseline saves nothing against itself.
"""

import numpy as np

from albench.analysis.curves import area_weights
from albench.contracts.arrays import Floats

RESAMPLES = 400


def labels_saved(values: Floats, axis: Floats, stream: int) -> Floats:
    """For curves (strategies, seeds, T) where higher is better and the baseline is first.

    Returns (strategies, 1 + RESAMPLES): the estimate, then its bootstrap over seeds.
    """
    seeds = values.shape[1]
    drawn = np.random.default_rng(stream).multinomial(seeds, np.full(seeds, 1 / seeds), RESAMPLES)
    weights = np.vstack([np.ones(seeds), drawn]) / seeds
    widths, baseline = area_weights(axis) * (axis[-1] - axis[0]), weights @ values[0]
    saved = np.empty((len(values), len(weights)))
    for position, curves in enumerate(values):
        own = weights @ curves
        target = np.minimum(own[:, -1:], baseline[:, -1:]) - 1e-12
        saved[position] = (baseline < target) @ widths - (own < target) @ widths
    return saved


def with_interval(saved: Floats, seeds: int) -> tuple[Floats, Floats, Floats]:
    """The estimates, and the ends of their 95% percentile intervals."""
    if seeds < 2:
        return saved[:, 0], np.full(len(saved), np.nan), np.full(len(saved), np.nan)
    low, high = np.percentile(saved[:, 1:], [2.5, 97.5], axis=1)
    return saved[:, 0], np.minimum(low, saved[:, 0]), np.maximum(high, saved[:, 0])

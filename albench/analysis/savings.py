"""Labels saved against the baseline.

Two mean curves are compared at the lower of their final scores, which both reach. Each needs as
many labels as it spends below that score. A first crossing would be biased, since a noisy curve
touches its own final score early. This measure changes sign when the two swap places, so the
baseline saves nothing against itself.
"""

import numpy as np

from albench.analysis.significance import ROUNDING
from albench.contracts.arrays import Floats

RESAMPLES = 400


def labels_saved(values: Floats, baseline: int, axis: Floats, seed: int) -> Floats:
    """For curves (strategies, seeds, T) of a size near 1, where higher is better.

    Returns (strategies, 1 + RESAMPLES): the estimate, then its bootstrap over seeds.
    """
    seeds = values.shape[1]
    drawn = np.random.default_rng(seed).multinomial(seeds, np.full(seeds, 1 / seeds), RESAMPLES)
    weights = np.vstack([np.ones(seeds), drawn]) / seeds
    base = weights @ values[baseline]
    saved = np.empty((len(values), len(weights)))
    for position, curves in enumerate(values):
        own = weights @ curves
        target = np.minimum(own[:, -1:], base[:, -1:]) - ROUNDING
        saved[position] = _spent_below(base, target, axis) - _spent_below(own, target, axis)
    return saved


def _spent_below(curves: Floats, target: Floats, axis: Floats) -> Floats:
    """Curves are straight between evaluations, as in their area, so a batch can count in part."""
    low, rise = np.minimum(curves[:, :-1], curves[:, 1:]), np.abs(np.diff(curves))
    share = np.divide(target - low, rise, out=(low < target).astype(float), where=rise > 0)
    return np.asarray(share.clip(0, 1) @ np.diff(axis))

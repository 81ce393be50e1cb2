"""Labels saved against the baseline.

Two mean curves are compared at the lower of their final scores, which both reach. Each needs as
many labels as it spends below that score. A first crossing would be biased, since a noisy curve
touches its own final score early. This measure changes sign when the two swap places, so the
baseline saves nothing against itself.
"""

import numpy as np
from scipy.special import stdtrit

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
    """The estimates, and the ends of 95% t intervals from the bootstrap's standard error.

    The bootstrap's own percentiles cover far too seldom, above all with few seeds.
    """
    estimates, half = saved[:, 0], np.nan
    if seeds > 1:
        half = stdtrit(seeds - 1, 0.975) * np.sqrt(saved[:, 1:].var(axis=1) * seeds / (seeds - 1))
    return estimates, estimates - half, estimates + half

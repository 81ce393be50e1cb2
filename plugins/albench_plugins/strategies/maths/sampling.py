"""Caps on how many rows a costly strategy looks at."""

import numpy as np

from albench import Floats, Ints, State


def some(state: State, size: int, most: int | None) -> Ints:
    """At most ``most`` random positions below ``size``, ascending. None means all."""
    if most is None or most >= size:
        return np.arange(size)
    return np.sort(state.rng.choice(size, most, replace=False))


def spread(tried: Ints, worth: Floats, size: int) -> Floats:
    """Scores for ``size`` rows, of which those not tried get −∞."""
    scores = np.full(size, -np.inf)
    scores[tried] = worth
    return scores

"""The base strategy's scores, for strategies that weight them."""

import numpy as np

from albench import Floats, State, Strategy

_MOST = 1e30


def require_scores(base: Strategy) -> None:
    if not base.gives_scores:
        raise ValueError("its base must be a strategy that scores rows, such as margin or entropy")


def worth(base: Strategy, state: State) -> Floats:
    """The base's scores, made non-negative so that they can be weighted.

    Negative scores are shifted until the lowest is 0. A row scored −∞ is worth 0. NaN stays NaN,
    for the harness to report.
    """
    scores = np.asarray(base.score(state), np.float64)
    lowest = scores.min(where=np.isfinite(scores), initial=0)
    # A variance can be of any size, and must keep its order within the bound.
    shrink = max(1, (scores.max(where=np.isfinite(scores), initial=0) - lowest) / _MOST)
    return np.asarray(np.clip((scores - lowest) / shrink, 0, _MOST))

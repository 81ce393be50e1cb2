"""Greedy picks that renew only the gains that could still win."""

from collections.abc import Callable

import numpy as np

from albench import Floats, Ints, best


def lazy_best(
    bounds: Floats, candidates: Ints, gains: Callable[[Ints], Floats], first: int = 16
) -> int:
    """The position in ``candidates`` of the one with the largest gain, if gains only ever fall.

    Args:
        bounds: Each row's last known gain, or ∞. Those that are renewed are written back.
        candidates: The rows that may be picked, as positions in ``bounds``.
        gains: Computes the present gains of some rows.
        first: How many rows to renew at first. Each further step takes twice as many.
    """
    order = candidates[np.argsort(-bounds[candidates], kind="stable")]
    done, step, top = 0, first, -np.inf
    while done < len(order) and bounds[order[done]] > top * (1 - 1e-9):
        renewed = order[done : done + step]
        bounds[renewed] = gains(renewed)
        top, done, step = max(top, bounds[renewed].max()), done + step, min(2 * step, 16 * first)
    return int(best(bounds[candidates])[0])

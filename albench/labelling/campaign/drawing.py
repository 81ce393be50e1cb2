"""Draws a batch: the strategy's rows, and a random share by which the model is scored.

The strategy is never told which rows are held out, and may choose one. That row then joins the
training labels at no cost. So the model owes nothing to the random draw, and the rows that are
still held out are a uniform sample of all that it has not learnt from. If they were taken off
offer, they would keep the hard rows that the strategy removes from the rest, and the score would
be too low.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from albench.contracts.arrays import Ints


@dataclass
class Batch:
    """Rows to hand out, in the labeller's order.

    Attributes:
        held_out: Those of them that measure quality. No suggestion may be shown beside them.
        promoted: Other rows, which were held out and have now been chosen.
        details: What a goal wants kept with the batch's step in the log, as JSON.
    """

    rows: Ints
    held_out: Ints
    promoted: Ints
    details: dict[str, Any] = field(default_factory=dict)


def draw(
    ask: Callable[[int], Ints], n: int, share: float, free: Ints, rng: np.random.Generator
) -> Batch:
    """Up to ``n`` of the ``free`` rows.

    Args:
        ask: A learner's, which offers the free rows and those that are held out.
        share: The share of the batch to draw at random.
    """
    n = min(n, len(free))
    random = int(share * n + rng.random())
    picked, is_free = np.empty(0, np.intp), np.empty(0, bool)
    while missing := n - random - int(is_free.sum()):
        picked = np.append(picked, ask(missing))
        is_free = np.isin(picked, free)
    chosen = picked[is_free]
    drawn = rng.choice(np.setdiff1d(free, chosen, assume_unique=True), random, replace=False)
    # Mixed in, so that a labeller who stops halfway has still done a fair share of them.
    is_drawn = rng.permutation(n) < random
    rows = np.empty(n, np.intp)
    rows[is_drawn], rows[~is_drawn] = drawn, chosen
    return Batch(rows, drawn, picked[~is_free])

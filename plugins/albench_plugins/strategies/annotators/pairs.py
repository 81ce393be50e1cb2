"""From an order of rows to a batch of rows and annotators."""

from collections.abc import Callable

import numpy as np

from albench import Floats, Ints, State


def in_turn(
    state: State, worth: Floats, n: int, choose: Callable[[Ints], Ints]
) -> tuple[Ints, Ints]:
    """``n`` pairs, from the rows of the highest ``worth`` (N,) down, and then from the top again.

    ``choose`` gets the annotators who are still available for a row, and returns one or more.
    """
    rows = np.flatnonzero(state.available.any(axis=1))
    rows = rows[np.argsort(-worth[rows].round(12), kind="stable")][:n]
    available, pairs = state.available[rows], list[tuple[int, int]]()
    while len(pairs) < n:
        for place in np.flatnonzero(available.any(axis=1)):
            if len(pairs) < n:
                chosen = choose(np.flatnonzero(available[place]))
                available[place, chosen] = False
                pairs += [(rows[place], annotator) for annotator in chosen]
    chosen_rows, annotators = np.array(pairs[:n]).T
    return chosen_rows, annotators


def vote_counts(state: State, weights: Floats | None = None) -> tuple[Ints, Floats]:
    """Each vote's place in ``state.labeled``, (v,), and their votes for each class, (n, K)."""
    places = np.empty(state.X.shape[0], np.intp)
    places[state.labeled] = np.arange(len(state.labeled))
    places, shape = places[state.votes.rows], (len(state.labeled), state.n_classes)
    counts = np.bincount(places * shape[1] + state.votes.labels, weights, shape[0] * shape[1])
    return places, counts.reshape(shape).astype(np.float64)

"""Strategies that judge a row by the gradient that its label would give a linear layer."""

import numpy as np

from albench import Floats, Ints, State, Strategy, best
from albench_plugins.kernels import pool_points


class ExpectedGradientLength(Strategy):
    """The rows whose label is expected to move a logistic regression most.

    It maximises

        ‖[x, 1]‖ · Σ_k p_k √(1 − 2 p_k + ‖p‖²)

    Source: Settles, Craven and Ray (2008).

    Cost: one prediction of the pool.
    """

    needs = ("logistic",)

    def score(self, state: State) -> Floats:
        p = state.predictions.proba[state.unlabeled]
        lengths = np.sqrt(np.maximum(1 - 2 * p + (p * p).sum(axis=1, keepdims=True), 0))
        return np.asarray(np.sqrt(_sq_lengths(state)[state.unlabeled]) * (p * lengths).sum(axis=1))


class Badge(Strategy):
    """A batch of large and different gradients, drawn as k-means++ draws its centres.

    With ŷ the predicted class, a row's gradient is

        g = (p − e_ŷ) ⊗ [x, 1]

    The first pick has the longest g. Each next is drawn in proportion to its squared distance from
    the nearest g in the batch. The features stand in for a network's last layer.

    Source: Ash, Zhang, Krishnamurthy, Langford and Agarwal (2020).

    Cost: one prediction of the pool, and O(N (d + K)) a pick; g is never formed.
    """

    needs = ("probabilities",)

    def query(self, state: State, n: int) -> Ints:
        free, lengths = state.unlabeled, _sq_lengths(state)[state.unlabeled]
        errors = state.predictions.proba[free]
        errors[np.arange(len(free)), state.predictions.labels[free]] -= 1
        norms = (errors * errors).sum(axis=1) * lengths
        picks, nearest = [int(best(norms)[0])], np.full(len(free), np.inf)
        while len(picks) < n:
            last = picks[-1]
            apart = pool_points(state).sq_distances(state.X[free[last : last + 1]])[0, free]
            products = (errors @ errors[last]) * (lengths + lengths[last] - apart) / 2
            nearest = np.clip(norms + norms[last] - 2 * products, 0, nearest)
            keys = nearest / state.rng.exponential(size=len(free))
            keys[picks] = -np.inf
            picks.append(int(keys.argmax()))
        return free[picks]


def _sq_lengths(state: State) -> Floats:
    """‖[x, 1]‖² for the pool's rows."""
    return state.once("albench.lengths", lambda: np.asarray((state.X * state.X).sum(axis=1) + 1))

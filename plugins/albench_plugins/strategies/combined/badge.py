"""Batches of large and different gradients."""

import numpy as np

from albench import Floats, Ints, Matrix, State, Strategy, best
from albench_plugins.strategies.maths.embeddings import per_embedding, sq_lengths

# Distances to this many picks are one matrix product, which costs little more than one pick's.
_MOST_PENDING = 32
_BLOCK_ROWS = 4096


class Badge(Strategy):
    """A batch of large and different gradients, drawn as k-means++ draws its centres.

    With ŷ the predicted class, the gradient that a row gives a linear last layer is

        g = (p − e_ŷ) ⊗ [z, 1]

    The first pick has the longest g. Each next is drawn in proportion to its squared distance from
    the nearest g in the batch.

    Source: Ash, Zhang, Krishnamurthy, Langford and Agarwal (2020).

    Departures: the gradient includes that of the bias.

    Cost: one prediction of the pool, and O(N (d + K)) a pick; g is never formed.
    """

    needs = ("probabilities",)

    def query(self, state: State, n: int) -> Ints:
        gradients, free = _Gradients(state), state.unlabeled
        picks, settled = [int(best(gradients.sq_norms[free])[0])], 0
        # Distances to the first `settled` picks, which those to the nearest of all cannot exceed.
        bounds, taken = np.full(len(free), np.inf), np.zeros(len(free), bool)
        while len(picks) < n:
            taken[picks[-1]] = True
            if len(picks) - settled >= min(settled, _MOST_PENDING):
                np.minimum(bounds, gradients.all_to(free[picks[settled:]])[free], out=bounds)
                settled = len(picks)
            # The largest of weight / Exp(1) is a draw by weight.
            waits = state.rng.exponential(size=len(free))
            keys = np.where(taken, -np.inf, bounds / waits)
            if settled < len(picks):
                # Only rows whose bound beats the leader's true key need their own.
                pending, rivals = free[picks[settled:]], keys.argmax(0, keepdims=True)
                for _ in range(2):
                    nearest = np.minimum(bounds[rivals], gradients.to(pending, free[rivals]))
                    bounds[rivals], keys[rivals] = nearest, nearest / waits[rivals]
                    if not len(rivals := np.flatnonzero(keys > keys[rivals].max())):
                        break
            picks.append(int(keys.argmax()))
        return free[picks]


class _Gradients:
    """Squared distances between gradients, from g·g′ = (e·e′)(z·z′ + 1) with e = p − e_ŷ."""

    def __init__(self, state: State) -> None:
        predictions = state.predictions
        self._Z: Matrix = state.embeddings
        self._errors = np.array(predictions.proba, order="C")
        self._errors[np.arange(len(self._errors)), predictions.labels] -= 1
        lengths = per_embedding(state, "lengths", sq_lengths)
        self.sq_norms: Floats = np.einsum("ij,ij->i", self._errors, self._errors) * lengths

    def all_to(self, centres: Ints) -> Floats:
        """`to` for every row of the pool."""
        starts = range(0, len(self._errors), _BLOCK_ROWS)
        return np.concatenate([self.to(centres, slice(at, at + _BLOCK_ROWS)) for at in starts])

    def to(self, centres: Ints, rows: Ints | slice) -> Floats:
        """The squared distance from each of ``rows`` to the nearest of ``centres``."""
        products = self._Z[centres] @ self._Z[rows].T
        products = products if isinstance(products, np.ndarray) else products.toarray()
        products += 1
        products *= self._errors[centres] @ self._errors[rows].T
        nearest = (self.sq_norms[centres, None] - 2 * products).min(axis=0) + self.sq_norms[rows]
        # Equal rows differ by rounding alone.
        return np.where(nearest > 1e-13 * self.sq_norms[rows], nearest, 0)

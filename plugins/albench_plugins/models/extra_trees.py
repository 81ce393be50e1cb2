"""Extremely randomised trees (Geurts, Ernst and Wehenkel 2006), a member of the model ``auto``."""

import math

import numpy as np

from albench import Floats, Ints
from albench_plugins.kernels import trees
from albench_plugins.kernels.jit import all_below, kernel

#: The rows are cut into folds this many times, and one tree is grown without each fold.
_REPEATS = 10
#: The folds, and the most features tried at a node. Both are halved beyond so many rows.
_FOLDS, _MOST_TRIED, _MANY_ROWS = 10, 32, 500


class ExtraTrees:
    """100 trees whose leaves are pure, or 50 beyond 500 rows.

    Args:
        X: The labelled rows, (n, d).
        targets: Their one-hot classes (n, K), or their standardised numbers (n, 1).
        rng: The source of all random choices.

    Attributes:
        held_out: Each row's mean prediction by the trees that did not learn from it, like targets.
        held_out_variance: The variance among those trees, for numbers, (n,).
        gains: The impurity that each column's splits removed, (d,).
    """

    def __init__(self, X: Floats, targets: Floats, rng: np.random.Generator) -> None:
        (size, count), self._width = X.shape, targets.shape[1]
        self._outputs, self._values = targets.argmax(axis=1), targets.sum(axis=1)
        saving = 1 if size <= _MANY_ROWS else 2
        folds = _FOLDS // saving
        left_out = np.vstack(
            [rng.permutation(size) % folds == np.arange(folds)[:, None] for _ in range(_REPEATS)]
        )
        tried = count if self._width == 1 else max(math.isqrt(count), count // 3)
        feature, threshold, below, self.gains = _grow(
            np.ascontiguousarray(X.T),
            self._outputs,
            self._values,
            self._width,
            left_out,
            min(tried, _MOST_TRIED // saving),
            rng.integers(1, trees.MODULUS, len(left_out)),
        )
        self._trees = feature, threshold, below
        judges = trees.votes(X, *self._trees).T[left_out.T].reshape(size, _REPEATS).T
        self.held_out, self.held_out_variance = self._mean(judges), self._values[judges].var(axis=0)

    def predict(self, X: Floats) -> Floats:
        """The trees' mean for m rows: shares of votes (m, K), or numbers (m, 1)."""
        return self._mean(trees.votes(X, *self._trees))

    def variance(self, X: Floats) -> Floats:
        """The variance of the trees' numbers for m rows, (m,)."""
        return np.asarray(self._values[trees.votes(X, *self._trees)].var(axis=0))

    def _mean(self, leaves: Ints) -> Floats:
        count, rows = leaves.shape
        cells = self._outputs[leaves] + self._width * np.arange(rows)
        sums = np.bincount(cells.ravel(), self._values[leaves].ravel(), rows * self._width)
        return np.asarray(sums.reshape(rows, self._width) / count, np.float64)


@kernel(
    lambda columns, outputs, values, width, left_out, tried, seeds: (
        columns.shape[1:] == outputs.shape == values.shape == left_out.shape[1:]
        and left_out.shape[:1] == seeds.shape
        and all_below(outputs, width)
        and not left_out.all(axis=1).any()
        and 0 < seeds.min() <= seeds.max() < trees.MODULUS
    )
)
def _grow(
    columns: Floats,
    outputs: Ints,
    values: Floats,
    width: int,
    left_out: Ints,
    tried: int,
    seeds: Ints,
) -> tuple[Ints, Floats, Ints, Floats]:
    """T trees as `trees.grow` gives them, and what each feature's splits gained, (d,).

    Row i's target is a vector of ``width`` zeros, with values[i] at outputs[i]. A split maximises
    Σ_sides ‖sum of the targets‖² / rows, which gives the least Gini impurity or squared error.
    A leaf holds one of its rows, drawn at random, so equal rows with unequal labels share the vote.

    Args:
        columns: The features of n rows, (d, n), which are finite.
        left_out: Whether each tree does without each row, (T, n).
        tried: A node cuts this many random features that vary within it, each at a random place.
        seeds: One for each tree, (T,).
    """
    shape = len(left_out), 2 * len(outputs)
    feature, threshold, below = np.full(shape, -1), np.zeros(shape), np.zeros(shape, np.intp)
    start, end = np.zeros(shape[1], np.intp), np.zeros(shape[1], np.intp)
    gains, totals, passed = np.zeros(len(columns)), np.zeros(width), np.zeros(width)
    for tree in range(len(left_out)):
        rows, order, seed = np.nonzero(~left_out[tree])[0], np.arange(len(columns)), seeds[tree]
        end[0], node, nodes = len(rows), 0, 1
        while node < nodes:
            own, left, whole, top = rows[start[node] : end[node]], 0, 0.0, -1.0
            totals[:] = 0
            for row in own:
                whole += values[row] * (2 * totals[outputs[row]] + values[row])
                totals[outputs[row]] += values[row]
                if outputs[row] != outputs[own[0]] or values[row] != values[own[0]]:
                    left = tried
            for place in range(len(order)):
                if left == 0:
                    break
                seed = seed * 48271 % trees.MODULUS
                other = place + seed % (len(order) - place)
                order[place], order[other] = order[other], order[place]
                column, low, high = columns[order[place]], np.inf, -np.inf
                for row in own:
                    low, high, passed[outputs[row]] = (
                        min(low, column[row]),
                        max(high, column[row]),
                        0,
                    )
                if low == high:
                    continue
                seed = seed * 48271 % trees.MODULUS
                cut = low + (high - low) * (seed / trees.MODULUS)
                cut, size, lower, upper, left = cut if cut < high else low, 0, 0.0, whole, left - 1
                for row in own:
                    goes, k = column[row] <= cut, outputs[row]
                    value = values[row] * goes
                    lower += value * (2 * passed[k] + value)
                    upper -= value * (2 * (totals[k] - passed[k]) - value)
                    passed[k] += value
                    size += goes
                gain = lower / size + upper / (len(own) - size) - whole / len(own)
                if gain > top + 1e-9:
                    top, feature[tree, node], threshold[tree, node] = gain, order[place], cut
            if feature[tree, node] < 0:
                seed = seed * 48271 % trees.MODULUS
                below[tree, node] = own[seed % len(own)]
            else:
                gains[feature[tree, node]] += max(top, 0.0)
                column = columns[feature[tree, node]]
                middle = start[node] + trees._divide(own, column, threshold[tree, node])
                start[nodes], end[nodes] = start[node], middle
                start[nodes + 1], end[nodes + 1] = middle, end[node]
                below[tree, node] = nodes
                nodes += 2
            node += 1
    return feature, threshold, below, gains

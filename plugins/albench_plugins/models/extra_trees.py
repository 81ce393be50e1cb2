"""Extremely randomised trees (Geurts, Ernst and Wehenkel 2006), a member of the model ``auto``."""

import math

import numpy as np

from albench import Floats, Ints
from albench_plugins.kernels import trees
from albench_plugins.kernels.jit import all_below, inner, kernel
from albench_plugins.kernels.simd import (
    add,
    at_most,
    div,
    fma,
    item,
    larger,
    load,
    mul,
    smaller,
    splat,
    store,
    sub,
)
from albench_plugins.kernels.target import LANES

#: The rows are cut into folds this many times, and one tree is grown without each fold.
_REPEATS = 10
#: The folds, and the most features tried at a node. Both are halved beyond so many rows.
_FOLDS, _MOST_TRIED, _MANY_ROWS = 10, 32, 500
#: So many features are cut at once, one in each lane of a vector or two.
_GROUP = 8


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
            np.ascontiguousarray(X),
            self._outputs,
            self._values,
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
        return _sums(leaves, self._outputs, self._values, self._width) / len(leaves)


@kernel(
    lambda leaves, outputs, values, width: (
        outputs.shape == values.shape
        and all_below(outputs, width)
        and all_below(leaves.ravel(), len(outputs))
    )
)
def _sums(leaves: Ints, outputs: Ints, values: Floats, width: int) -> Floats:
    """The summed targets of the rows in each column of ``leaves`` (T, m): (m, width)."""
    sums = np.zeros((leaves.shape[1], width))
    for tree in range(len(leaves)):
        for row in range(len(sums)):
            sums[row, outputs[leaves[tree, row]]] += values[leaves[tree, row]]
    return sums


@kernel(
    lambda X, outputs, values, left_out, tried, seeds: (
        X.shape[:1] == outputs.shape == values.shape == left_out.shape[1:]
        and left_out.shape[:1] == seeds.shape
        and not left_out.all(axis=1).any()
        and 0 < seeds.min() <= seeds.max() < trees.MODULUS
    )
)
def _grow(
    X: Floats, outputs: Ints, values: Floats, left_out: Ints, tried: int, seeds: Ints
) -> tuple[Ints, Floats, Ints, Floats]:
    """T trees as `trees.grow` gives them, and what each feature's splits gained, (d,).

    Row i's target is a vector of zeros, with values[i] at outputs[i]. A split maximises
    Σ_sides ‖sum of the targets‖² / rows, which gives the least Gini impurity or squared error.
    A leaf holds one of its rows, drawn at random, so equal rows with unequal labels share the vote.

    Args:
        X: The features of n rows, (n, d), which are finite.
        left_out: Whether each tree does without each row, (T, n).
        tried: A node cuts this many random features that vary within it, each at a random place.
        seeds: One for each tree, (T,).
    """
    (size, count), shape = X.shape, (len(left_out), 2 * len(outputs))
    feature, threshold, below = np.full(shape, -1), np.zeros(shape), np.zeros(shape, np.intp)
    start, end = np.zeros(shape[1], np.intp), np.zeros(shape[1], np.intp)
    gains, by_output = np.zeros(count), np.argsort(outputs, kind="mergesort")
    # A node's rows stay sorted by output. These hold their values, and their cells in one group.
    own, cells, spare = np.empty(size), np.empty((size, _GROUP)), np.empty(size, np.intp)
    group, cuts, purities = np.zeros(_GROUP, np.intp), np.zeros(_GROUP), np.empty(_GROUP)
    # For each run of rows with one output: where it ends, and the sum of its values.
    ends, totals = np.empty(size, np.intp), np.empty(size)
    for tree in range(len(left_out)):
        rows, order, seed = by_output[~left_out[tree][by_output]], np.arange(count), seeds[tree]
        end[0], node, nodes = len(rows), 0, 1
        while node < nodes:
            first, size = start[node], end[node] - start[node]
            runs, squares, is_pure = 0, 0.0, True
            for i in range(size):
                row = rows[first + i]
                if i == 0 or outputs[row] != outputs[rows[first + i - 1]]:
                    totals[runs], runs = 0, runs + 1
                own[i], ends[runs - 1] = values[row], i + 1
                totals[runs - 1] += own[i]
                squares, is_pure = squares + own[i] ** 2, is_pure & (own[i] == own[0])
            left, top, chosen, cut = 0 if is_pure and runs == 1 else tried, -1.0, 0, 0.0
            for place in range(0, count, _GROUP):
                # No split beats one whose sides are pure.
                if left == 0 or top > squares - 1e-9:
                    break
                drawn = min(_GROUP, count - place)
                for j in range(drawn):
                    # The draw's high bits choose the feature, and the rest the cut.
                    seed = seed * 48271 % trees.MODULUS
                    draw = seed * (count - place - j)
                    this, other = np.uintp(place + j), np.uintp(place + j + (draw >> 31))
                    order[this], order[other] = order[other], order[this]
                    group[j], cuts[j] = order[this], (draw & trees.MODULUS) * 2.0**-31
                for i in range(size):
                    offset = rows[first + i] * count
                    for j in range(_GROUP):
                        cells[i, j] = item(X, offset + group[j])
                _cut(cells, own, ends, totals, runs, cuts, purities)
                for j in range(drawn):
                    if left and purities[j] > top + 1e-9:
                        top, chosen, cut = purities[j], group[j], cuts[j]
                    left -= (left > 0) & (purities[j] >= 0)
            if top < 0:
                seed = seed * 48271 % trees.MODULUS
                below[tree, node] = rows[first + (seed * size >> 31)]
            else:
                for run in range(runs):
                    top -= totals[run] ** 2 / size
                gains[chosen] += max(top, 0.0)
                feature[tree, node], threshold[tree, node], middle = chosen, cut, first
                for i in range(size):
                    rows[middle] = spare[first + i - middle] = row = rows[first + i]
                    middle += item(X, row * count + chosen) <= cut
                for i in range(middle, end[node]):
                    rows[i] = spare[i - middle]
                start[nodes], end[nodes] = first, middle
                start[nodes + 1], end[nodes + 1] = middle, end[node]
                below[tree, node] = nodes
                nodes += 2
            node += 1
    return feature, threshold, below, gains


@inner
def _cut(
    cells: Floats,
    values: Floats,
    ends: Ints,
    totals: Floats,
    runs: int,
    cuts: Floats,
    purities: Floats,
) -> None:
    """Turn ``cuts`` from shares of each column's range into places, and write their purities.

    That is Σ_sides ‖sum of the targets‖² / rows. It is NaN for a column that does not vary.
    """
    size = ends[runs - 1]
    for j in range(0, _GROUP, LANES):
        low = high = load(cells, j)
        for i in range(size):
            cell = load(cells, i * _GROUP + j)
            low, high = smaller(low, cell), larger(high, cell)
        cut = fma(sub(high, low), load(cuts, j), low)
        # Between two neighbouring numbers, the cut may round to the higher one.
        cut = fma(at_most(high, cut), sub(low, cut), cut)
        lower = upper = count = splat(0.0)
        i = 0
        for run in range(runs):
            passed = splat(0.0)
            while i < ends[run]:
                goes = at_most(load(cells, i * _GROUP + j), cut)
                passed, count, i = (
                    fma(goes, splat(item(values, i)), passed),
                    add(count, goes),
                    i + 1,
                )
            rest = sub(splat(totals[run]), passed)
            lower, upper = fma(passed, passed, lower), fma(rest, rest, upper)
        others = sub(splat(float(size)), count)
        store(cuts, j, cut)
        # With no row above the cut, the second term is 0 / 0, whatever the rounding of its sum.
        upper = mul(upper, smaller(others, splat(1.0)))
        store(purities, j, add(div(lower, count), div(upper, others)))

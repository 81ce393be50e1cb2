"""Classification trees, grown until their leaves are pure.

A tree is one row of three arrays, with a cell for each node and the root first. An inner node sends
a row to the node ``below`` if its ``feature`` is at most the ``threshold``, and else to the next
one. A leaf has the feature −1, and its class in ``below``.
"""

import numpy as np

from albench import Floats, Ints
from albench_plugins.kernels.jit import all_below, inner, kernel

#: The modulus of Park and Miller's generator. A seed lies between it and 0.
MODULUS = 2**31 - 1
# So many rows stay in the cache while all trees pass over them.
_BLOCK = 256


@kernel(
    lambda columns, y, classes, counts, tried, seeds: (
        columns.shape[1:] == y.shape == counts.shape[1:]
        and counts.shape[:1] == seeds.shape
        and all_below(y, classes)
        and counts.min() >= 0
        and counts.any(axis=1).all()
        and 0 < seeds.min() <= seeds.max() < MODULUS
    )
)
def grow(
    columns: Floats, y: Ints, classes: int, counts: Ints, tried: int, seeds: Ints
) -> tuple[Ints, Floats, Ints]:
    """The ``feature``, ``threshold`` and ``below`` of T trees, each (T, 2n).

    Args:
        columns: The features of n rows, (d, n), which are finite.
        y: Their classes, (n,).
        classes: The number of classes.
        counts: How many times each tree counts each row, (T, n).
        tried: A node takes the best split of this many random features that vary within it.
        seeds: One for each tree, (T,).
    """
    shape = len(counts), 2 * len(y)
    feature, threshold, below = np.full(shape, -1), np.zeros(shape), np.zeros(shape, np.intp)
    start, end, totals = np.zeros(shape[1], np.intp), np.zeros(shape[1], np.intp), np.zeros(classes)
    for tree in range(len(counts)):
        rows, order, seed = np.nonzero(counts[tree])[0], np.arange(len(columns)), seeds[tree]
        end[0], node, nodes = len(rows), 0, 1
        while node < nodes:
            own = rows[start[node] : end[node]]
            totals[:] = 0
            for row in own:
                totals[y[row]] += counts[tree, row]
            below[tree, node] = totals.argmax()
            top, left = 0.0, tried if totals.max() < totals.sum() else 0
            for place in range(len(order)):
                if left == 0:
                    break
                seed = seed * 48271 % MODULUS
                other = place + seed % (len(order) - place)
                order[place], order[other] = order[other], order[place]
                purity, cut = _best_cut(columns[order[place]], own, y, counts[tree], totals)
                left -= purity > 0
                if purity > top * (1 + 1e-12):
                    top, feature[tree, node], threshold[tree, node] = purity, order[place], cut
            if top > 0:
                middle = start[node] + _divide(
                    own, columns[feature[tree, node]], threshold[tree, node]
                )
                start[nodes], end[nodes] = start[node], middle
                start[nodes + 1], end[nodes + 1] = middle, end[node]
                below[tree, node] = nodes
                nodes += 2
            node += 1
    return feature, threshold, below


@inner
def _best_cut(
    column: Floats, rows: Ints, y: Ints, counts: Ints, totals: Floats
) -> tuple[float, float]:
    """The largest Σ_sides Σ_k n_k² / n, which is the least Gini impurity, and its threshold.

    The first is 0 if the column does not vary.
    """
    ranked = rows[np.argsort(column[rows])]
    passed, size, whole = np.zeros(len(totals)), 0.0, totals.sum()
    lower, upper, top, cut = 0.0, 0.0, 0.0, 0.0
    for total in totals:
        upper += total * total
    for place in range(len(ranked) - 1):
        label, count = y[ranked[place]], counts[ranked[place]]
        lower += count * (2 * passed[label] + count)
        upper -= count * (2 * (totals[label] - passed[label]) - count)
        passed[label] += count
        size += count
        low, high = column[ranked[place]], column[ranked[place + 1]]
        purity = lower / size + upper / (whole - size)
        if low < high and purity > top * (1 + 1e-12):
            # On a grid of values, rounding must not choose the side of a row that lies halfway.
            middle = low + (high - low) * 0.500001
            top, cut = purity, middle if middle < high else low
    return top, cut


@inner
def _divide(rows: Ints, column: Floats, threshold: float) -> int:
    """Put first the rows that are at most ``threshold``, and count them."""
    count = 0
    for place in range(len(rows)):
        if column[rows[place]] <= threshold:
            rows[count], rows[place] = rows[place], rows[count]
            count += 1
    return count


@kernel(
    lambda X, feature, threshold, below: (
        X.ndim == 2
        and feature.shape == threshold.shape == below.shape
        and feature.max() < X.shape[1]
    )
)
def votes(X: Floats, feature: Ints, threshold: Floats, below: Ints) -> Ints:
    """The class that each of T trees from `grow` gives each row of ``X`` (m, d): (T, m).

    A block of rows goes down a tree level by level, so that no step waits for the one before it,
    and none is a branch. Unsigned positions spare numba's test for negative ones.
    """
    said = np.zeros((len(feature), len(X)), np.intp)
    rows = np.empty(_BLOCK, np.uintp)
    for first in range(0, len(X), _BLOCK):
        size = min(_BLOCK, len(X) - first)
        for tree in range(len(feature)):
            features, thresholds, belows = feature[tree], threshold[tree], below[tree]
            at, moving = said[tree], size if features[0] >= 0 else 0
            for place in range(size):
                rows[place] = first + place
            while moving:
                count, moving = moving, 0
                for row in rows[:count]:
                    node = np.uintp(at[row])
                    child = belows[node] + (X[row, np.uintp(features[node])] > thresholds[node])
                    at[row], rows[np.uintp(moving)] = child, row
                    moving += features[np.uintp(child)] >= 0
            for place in range(first, first + size):
                at[place] = belows[np.uintp(at[place])]
    return said

"""Cluster-adaptive sampling."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from albench import Floats, Ints, Matrix, State, Strategy
from albench_plugins.kernels import Points

_LEAVES = 4000


@dataclass(eq=False)
class Hierarchical(Strategy):
    """Sample from a pruning of a Ward tree, which is refined where a node's labels are mixed.

    A node with n labels has, for each class, the bounds p ± (1/n + √(p(1 − p)/n)). Class l is
    admissible if

        1 − LB_l < 2 · min over k ≠ l of (1 − UB_k)

    A node's error is 1 − p_l for its best admissible class, else 1. A node that gets a label is
    replaced by the pruning below it, at any depth, with the least size-weighted error. A node is
    drawn in proportion to size · (1 − LB) for ``impurity``, or to its size, which is random
    sampling, and then a row of it. With ``imputed`` the model also trains on the admissible nodes'
    classes, which never count as bought.

    Source: Dasgupta and Hsu (2008); Mello (2013), Algorithm 2.4.

    Departures: the pruning is renewed after each batch. A class is admissible by the present counts
    alone, and a node with no admissible class can be split too.

    Cost: one tree of at most 4,000 rows, whose leaves the other rows join.
    """

    select: Literal["size", "impurity"] = "impurity"
    imputed: bool = False
    _tree: "_Tree | None" = field(default=None, init=False, repr=False)

    def query(self, state: State, n: int) -> Ints:
        tree, batch = self._pruned(state), []
        nodes = np.array(tree.pruning)
        weights = tree.sizes[nodes].astype(float)
        if self.select == "impurity":
            weights *= 1 - _bounds(tree.counts[nodes])[1].max(axis=1)
        node_of = tree.node_of(state.unlabeled)
        for _ in range(n):
            open_weights = weights * (np.bincount(node_of + 1, minlength=len(nodes) + 1)[1:] > 0)
            node = state.rng.choice(len(nodes), p=open_weights / open_weights.sum())
            batch.append(state.rng.choice(np.flatnonzero(node_of == node)))
            node_of[batch[-1]] = -1
        return state.unlabeled[batch]

    def impute(self, state: State) -> tuple[Ints, Ints] | None:
        if not self.imputed:
            return None
        tree = self._pruned(state)
        errors, labels = _errors(tree.counts[tree.pruning])
        nodes = tree.node_of(state.unlabeled)
        return state.unlabeled[errors[nodes] < 1], labels[nodes][errors[nodes] < 1]

    def _pruned(self, state: State) -> "_Tree":
        if self._tree is None:
            self._tree = _Tree(state.X, state.n_classes)
            if state.X.shape[0] > _LEAVES:
                state.note(f"The tree is built on {_LEAVES:,} rows; others join the nearest.")
        self._tree.learn(state.labeled, state.y)
        return self._tree


class _Tree:
    """Nodes are numbered as SciPy does. Each covers a range of the leaves from left to right."""

    def __init__(self, X: Matrix, classes: int) -> None:
        from scipy.cluster.hierarchy import ward
        from scipy.spatial.distance import squareform

        points = Points(X[:_LEAVES])
        leaves = self._leaves = len(points)
        merges = np.empty((0, 4))
        if leaves > 1:
            merges = ward(np.sqrt(squareform(points.sq_distances(points.X), checks=False)))
        self._children = merges[:, :2].astype(np.intp)
        widths = np.append(np.ones(leaves), merges[:, 3]).astype(np.intp)
        self._first = np.zeros(len(widths), np.intp)
        for node in range(len(widths) - 1, leaves - 1, -1):
            left, right = self._children[node - leaves]
            self._first[left], self._first[right] = (
                self._first[node],
                self._first[node] + widths[left],
            )
        self._end = self._first + widths
        nearest = [block.argmin(axis=1) for _, block in points.blocks(X[leaves:])]
        self._place = self._first[np.concatenate([np.arange(leaves), *nearest])]
        before = np.append(0, np.bincount(self._place).cumsum())
        self.sizes: Ints = before[self._end] - before[self._first]
        self.counts = np.zeros((len(widths), classes))
        self.pruning = [len(widths) - 1]
        self._learnt = 0

    def learn(self, rows: Ints, y: Ints) -> None:
        """Count the new labels, and replace each node that got one by its best pruning."""
        new = self._place[rows[self._learnt :]]
        for place, label in zip(new, y[self._learnt :], strict=True):
            self.counts[(self._first <= place) & (place < self._end), label] += 1
        touched = {self.pruning[node] for node in self.node_of(rows[self._learnt :])}
        self._learnt = len(rows)
        split = self._worth_splitting(touched)
        waiting, self.pruning = self.pruning[::-1], []
        while waiting:
            node = waiting.pop()
            if node in split:
                waiting += self._children[node - self._leaves, ::-1].tolist()
            else:
                self.pruning.append(node)

    def _worth_splitting(self, tops: set[int]) -> set[int]:
        """The nodes, from ``tops`` down, that have a pruning with a lower error than their own."""
        # No class is admissible with fewer than two labels, so such a node's error is 1.
        labeled = np.flatnonzero(self.counts.sum(axis=1) > 1)
        top_of = np.array(self.pruning)[self._pruned_at(self._first[labeled])]
        nodes = labeled[np.isin(top_of, list(tops)) & (labeled <= top_of)]
        errors, split = self.sizes.astype(float), set()
        errors[nodes] *= _errors(self.counts[nodes])[0]
        for node in nodes[nodes >= self._leaves].tolist():  # Children come before their parents.
            left, right = self._children[node - self._leaves]
            if errors[left] + errors[right] < errors[node] - 1e-9:
                errors[node] = errors[left] + errors[right]
                split.add(node)
        return split

    def _pruned_at(self, places: Ints) -> Ints:
        """For each place among the leaves, the position in ``pruning`` of the node over it."""
        return np.asarray(self._first[self.pruning].searchsorted(places, "right") - 1)

    def node_of(self, rows: Ints) -> Ints:
        """For each row, the position in ``pruning`` of the node that holds it."""
        return self._pruned_at(self._place[rows])


def _bounds(counts: Floats) -> tuple[Floats, Floats, Floats]:
    """Each class's share in each node, with its lower and upper bound."""
    n = np.maximum(counts.sum(axis=1, keepdims=True), 1)
    p = counts / n
    slack = 1 / n + np.sqrt(p * (1 - p) / n)
    return p, np.maximum(p - slack, 0), np.minimum(p + slack, 1)


def _errors(counts: Floats) -> tuple[Floats, Ints]:
    """Each node's error, and its best admissible class."""
    p, lower, upper = _bounds(counts)
    second, highest = np.sort(upper, axis=1)[:, -2:].T[:, :, None]
    rival = np.where(upper == highest, second, highest)
    admitted = np.where(1 - lower < 2 * (1 - rival), p, 0)
    return 1 - admitted.max(axis=1), admitted.argmax(axis=1)

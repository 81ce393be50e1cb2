"""The classes that each row may have, in memory proportional to the votes."""

import numpy as np
from numpy.typing import NDArray

from albench import Consensus, Floats, Ints, Votes

#: Every class is a candidate while votes × classes is at most this.
_MAX_PAIRS = 4_000_000
_MIN_CANDIDATES = 4
_MAX_PROBABILITIES = 10_000_000


def means(groups: Ints, values: Floats, n_groups: int) -> Floats:
    """The mean of each group's values, or NaN for a group with none."""
    with np.errstate(invalid="ignore"):
        return np.bincount(groups, values, n_groups) / np.bincount(groups, minlength=n_groups)


def paired(first: NDArray[np.integer], second: NDArray[np.integer]) -> NDArray[np.int32]:
    """A number for each distinct pair of elements, which is less than the count of pairs."""
    keys = first * np.int64(second.max() + 1) + second
    if keys.max() >= keys.size:
        keys = np.unique(keys, return_inverse=True)[1].reshape(keys.shape)
    return np.asarray(keys, np.int32)


def normalised(logarithms: Floats) -> Floats:
    """Probabilities whose columns sum to 1."""
    odds = np.exp(logarithms - logarithms.max(axis=0))
    return np.asarray(odds / odds.sum(axis=0))


def gives_probabilities(votes: Votes, prior: Floats | None) -> bool:
    """Whether there are classes, and an array of rows × classes is affordable."""
    return prior is not None or 0 < votes.n_rows * votes.target.n_classes <= _MAX_PROBABILITIES


def without_votes(votes: Votes, prior: Floats | None) -> Consensus:
    """The result for rows that have no vote, in which the others are then filled in."""
    n, K = votes.n_rows, votes.target.n_classes
    probabilities = None
    if gives_probabilities(votes, prior):
        probabilities = np.full((n, K), 1 / K) if prior is None else np.array(prior, np.float64)
    unknown = np.full(n, np.nan), np.full(votes.n_annotators, np.nan)
    return Consensus(votes.target.gaps(n), *unknown, probabilities)


class Candidates:
    """C candidate classes for each of the n rows that have one of the v votes.

    Usually they are all K classes. If that would take too much memory, they are the row's
    commonest votes, and the last candidate, numbered K, stands for all other classes together.

    Attributes:
        voted: The rows that have a vote, (n,).
        rows: Each vote's position in ``voted``, (v,).
        has_every_class: Whether the candidates are all K classes, in their order.
        classes: The candidates, (C, n).
        widths: How many classes each candidate stands for, or 0 for an unused place. It broadcasts
            to (C, n).
        counts: The votes for each candidate, (C, n).
        sizes: The votes on each row, (n,).
        judged: Whether a vote can be compared with another vote or with the prior, (v,).
    """

    def __init__(self, votes: Votes, prior: Floats | None) -> None:
        self.votes, self.prior = votes, prior
        sizes = np.bincount(votes.rows)
        self.voted = np.flatnonzero(sizes)
        self.rows, self.sizes = (np.cumsum(sizes > 0) - 1)[votes.rows], sizes[self.voted]
        self.judged = (self.sizes[self.rows] > 1) | (prior is not None)
        n, K = len(self.voted), votes.target.n_classes
        C = max(_MIN_CANDIDATES, _MAX_PAIRS // len(votes))
        self.has_every_class = K <= C
        if self.has_every_class:
            self.classes = np.broadcast_to(np.arange(K)[:, None], (K, n))
            self.counts = np.bincount(votes.labels * n + self.rows, minlength=K * n).reshape(K, n)
            self.widths = np.ones((K, 1), np.intp)
            return
        pairs, counts = np.unique(self.rows * K + votes.labels, return_counts=True)
        order = np.lexsort((-counts, pairs // K))
        rows, classes = np.divmod(pairs[order], K)
        places = np.arange(len(rows)) - np.searchsorted(rows, rows)
        C = min(C, places.max() + 2)
        kept = places < C - 1
        self.classes, self.counts = np.full((C, n), K), np.zeros((C, n), np.intp)
        self.classes[places[kept], rows[kept]] = classes[kept]
        self.counts[places[kept], rows[kept]] = counts[order][kept]
        self.widths = (self.classes < K).astype(np.intp)
        self.widths[-1] = K - self.widths.sum(axis=0)

    def log_prior(self, probabilities: Floats) -> Floats:
        """Log probabilities that broadcast to (C, n), from the classes', (K,) or (all rows, K)."""
        if self.has_every_class:
            found = probabilities[None] if probabilities.ndim == 1 else probabilities[self.voted]
            return np.log(found.T)
        named = self.classes < probabilities.shape[-1]
        classes = np.where(named, self.classes, 0)
        found = probabilities[classes if probabilities.ndim == 1 else (self.voted, classes)] * named
        found[-1] += ~named[-1] * (1 - found.sum(axis=0)) * (self.widths[-1] > 0)
        return np.asarray(np.log(np.maximum(found, 1e-300)))

    def shares(self, posterior: Floats, added: float) -> Floats:
        """The share of the rows in each class, (K,), with ``added`` rows more in each."""
        K = self.votes.target.n_classes
        if self.has_every_class:
            totals = posterior.sum(axis=1)
        else:
            totals = np.bincount(self.classes.ravel(), posterior.ravel(), K)[:K]
        return np.asarray((totals + added) / (totals + added).sum())

    def skill(self, posterior: Floats) -> Floats:
        """Each annotator's expected share of right answers, among the votes that can be judged."""
        votes = self.votes
        if self.has_every_class:
            right = posterior[votes.labels, self.rows]
        else:
            right = (posterior[:, self.rows] * (self.classes[:, self.rows] == votes.labels)).sum(0)
        return means(votes.annotators[self.judged], right[self.judged], votes.n_annotators)

    def consensus(self, posterior: Floats, skill: Floats) -> Consensus:
        """The result, given each candidate's probability, (C, n)."""
        votes, found = self.votes, without_votes(self.votes, self.prior)
        K, columns = votes.target.n_classes, np.arange(len(self.voted))
        named = self.classes < K
        # Rounding keeps a tie from being decided by the order in which the votes were summed.
        best = np.where(named, posterior.round(9), -1).argmax(axis=0)
        if self.prior is None:
            undisputed = self.counts.max(axis=0) == self.sizes
            best[undisputed] = self.counts.argmax(axis=0)[undisputed]
        found.labels[self.voted] = self.classes[best, columns]
        found.confidence[self.voted] = posterior[best, columns]
        found.skill[:] = skill
        if found.probabilities is not None:
            found.probabilities[self.voted] = (posterior[-1] / self.widths[-1].clip(1))[:, None]
            rows = np.broadcast_to(self.voted, named.shape)
            found.probabilities[rows[named], self.classes[named]] = posterior[named]
        return found

"""Majority vote."""

import numpy as np

from albench import Aggregator, Consensus, Floats, Votes


class Majority(Aggregator):
    """Each row's commonest label."""

    tasks = ("any",)

    def aggregate(self, votes: Votes, prior: Floats | None = None) -> Consensus:
        target, n = votes.target, votes.n_rows
        labels = target.unpack(votes.labels)
        distinct = sorted(set(labels), key=repr)
        code_of = {label: code for code, label in enumerate(distinct)}
        codes = np.array([code_of[label] for label in labels], np.intp)
        _, pair, counts = np.unique(
            votes.rows * len(distinct) + codes, return_inverse=True, return_counts=True
        )
        sizes = np.bincount(votes.rows, minlength=n)
        share = counts[pair] / sizes[votes.rows]
        order = np.lexsort((codes, -share, votes.rows))
        voted, first = np.unique(votes.rows[order], return_index=True)
        chosen = target.put(target.gaps(n), voted, target.take(votes.labels, order[first]))
        confidence = np.full(n, np.nan)
        confidence[voted] = share[order[first]]
        shared = sizes[votes.rows] > 1
        right = target.same(votes.labels, target.take(chosen, votes.rows))
        who, m = votes.annotators[shared], votes.n_annotators
        with np.errstate(invalid="ignore"):
            skill = np.bincount(who, right[shared], m) / np.bincount(who, minlength=m)
        probabilities = None
        if target.n_classes:
            probabilities = np.full((n, target.n_classes), 1 / target.n_classes)
            probabilities[voted] = 0
            probabilities[votes.rows, votes.labels] = share
        return Consensus(chosen, confidence, skill, probabilities)

"""Majority vote."""

import numpy as np

from albench import Aggregator, Consensus, Floats, Votes
from albench_plugins.aggregators.candidates import means, without_votes
from albench_plugins.aggregators.numbers import median
from albench_plugins.aggregators.tags import tag_by_tag


class Majority(Aggregator):
    """Each row's commonest label or, for numbers, the median.

    A tie goes to the class that the prior favours, and then to the first class. The confidence is
    the label's share of the row's votes. An annotator's skill is how often they side with the
    majority on rows with several votes, where each of t tied labels counts as 1/t.

    Of tags, a row gets those that more than half of its votes have.
    """

    tasks = ("any",)

    def aggregate(self, votes: Votes, prior: Floats | None = None) -> Consensus:
        found, target, rows = without_votes(votes, prior), votes.target, votes.rows
        if not len(votes):
            return found
        if target.is_numeric:
            return median(votes)
        if target.is_multiple:
            return tag_by_tag(self, votes)
        codes, sizes = votes.codes, np.bincount(rows)[rows]
        _, pairs, counts = np.unique(
            rows * (codes.max() + 1) + codes, return_inverse=True, return_counts=True
        )
        shares = counts[pairs] / sizes
        favour = np.zeros(len(votes)) if prior is None else prior[rows, votes.labels]
        order = np.lexsort((codes, -favour, -shares, rows))
        voted, first = np.unique(rows[order], return_index=True)
        found.confidence[voted] = shares[order[first]]
        leads = shares == found.confidence[rows]
        right = leads * counts[pairs] / np.bincount(rows, leads)[rows]
        skill = means(votes.annotators[sizes > 1], right[sizes > 1], votes.n_annotators)
        if found.probabilities is not None:
            found.probabilities[voted] = 0
            found.probabilities[rows, votes.labels] = shares
        labels = target.put(found.labels, voted, target.take(votes.labels, order[first]))
        return Consensus(labels, found.confidence, skill, found.probabilities)

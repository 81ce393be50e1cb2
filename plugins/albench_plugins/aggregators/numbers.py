"""Aggregation of votes that are numbers."""

import numpy as np

from albench import Consensus, Floats, Votes
from albench_plugins.aggregators.candidates import means, without_votes

#: While no row has two votes, this share of the votes' variance is assumed to be error.
_ASSUMED_ERROR = 0.25
_ITERATIONS = 50
_TINY = 1e-30


class _Rows:
    """The votes by row, centred and scaled to a variance of 1."""

    def __init__(self, votes: Votes) -> None:
        self.votes = votes
        self.voted, self.rows, self.sizes = np.unique(
            votes.rows, return_inverse=True, return_counts=True
        )
        self.judged = self.sizes[self.rows] > 1
        self.centre, self.scale = np.median(votes.labels), votes.labels.std() or 1.0
        self.values = (votes.labels - self.centre) / self.scale
        ordered = votes.labels[np.lexsort((votes.labels, self.rows))]
        first = np.cumsum(self.sizes) - self.sizes
        self.least, self.most = ordered[first], ordered[first + self.sizes - 1]
        self.medians = (
            ordered[first + (self.sizes - 1) // 2] + ordered[first + self.sizes // 2]
        ) / 2

    def consensus(self, labels: Floats, variances: Floats, squared_errors: Floats) -> Consensus:
        """The result, from each label's variance and each vote's squared error, both scaled."""
        found, annotators = without_votes(self.votes, None), self.votes.annotators[self.judged]
        # A label stays within the row's votes, so that an undisputed one is kept to the last digit.
        found.labels[self.voted] = labels.clip(self.least, self.most)
        found.confidence[self.voted] = np.clip(1 - variances, 0, 1)
        errors = means(annotators, squared_errors[self.judged], len(found.skill))
        found.skill[:] = self.scale * np.sqrt(errors)
        return found


def median(votes: Votes) -> Consensus:
    """Each row's median. Errors are measured from the row's mean, as in a sample's variance."""
    table = _Rows(votes)
    rows, sizes = table.rows, table.sizes[table.rows]
    deviations = table.values - means(rows, table.values, len(table.voted))[rows]
    squared = deviations**2 * sizes / np.maximum(sizes - 1, 1)
    pooled = squared[table.judged].mean() if table.judged.any() else _ASSUMED_ERROR
    return table.consensus(table.medians, pooled / table.sizes, squared)


def weighted_mean(votes: Votes, strength: float, freedom: float) -> Consensus:
    """EM for vote = truth + the annotator's bias + noise of the annotator's own variance.

    The biases are normal around 0, with a variance that is estimated too.

    Args:
        strength: How many votes the crowd's variance is worth in estimating an annotator's.
        freedom: The degrees of freedom of the noise, which follows Student's t. With few, a wild
            vote has little weight. With infinitely many the noise is normal.
    """
    table = _Rows(votes)
    if not table.judged.any():
        return median(votes)
    rows, who, m, judged = table.rows, votes.annotators, votes.n_annotators, table.judged
    counts = np.bincount(who, judged, m)
    truth = (table.medians - table.centre) / table.scale
    squared = (table.values - truth[rows]) ** 2
    # The median of the errors is a start that no wild vote can spoil.
    start = np.median(squared[squared > 0]) if squared.any() else _TINY
    variances, biases, bias_variance = np.full(m, start + _TINY), np.zeros(m), start + _TINY
    # label_error and bias_error are the posterior variances of the labels and of the biases.
    for _ in range(_ITERATIONS):
        trust = (1 + 1 / freedom) / (1 + squared / variances[who] / freedom)
        weights = trust / variances[who]
        label_error = 1 / np.bincount(rows, weights)
        truth = np.bincount(rows, weights * (table.values - biases[who])) * label_error
        errors = table.values - truth[rows]
        bias_error = 1 / (np.bincount(who, weights * judged, m) + 1 / bias_variance)
        biases = np.bincount(who, weights * judged * errors, m) * bias_error
        biases -= (counts > 0) * biases[counts > 0].mean()
        bias_variance = (biases**2 + bias_error)[counts > 0].mean() + _TINY
        squared = (errors - biases[who]) ** 2 + label_error[rows] + bias_error[who]
        totals = np.bincount(who, trust * squared * judged, m)
        variances = (totals + strength * totals.sum() / counts.sum()) / (counts + strength) + _TINY
    # A row's only vote cannot be checked, so its error includes its annotator's bias.
    label_error += (table.sizes == 1) * np.bincount(rows, (biases**2 + bias_error)[who])
    return table.consensus(
        truth * table.scale + table.centre, label_error, errors**2 + label_error[rows]
    )

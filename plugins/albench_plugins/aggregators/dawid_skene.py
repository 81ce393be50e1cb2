"""Dawid and Skene's aggregation."""

from dataclasses import dataclass

import numpy as np

from albench import Aggregator, Consensus, Floats, Votes
from albench_plugins.aggregators.candidates import Candidates, paired, without_votes
from albench_plugins.aggregators.numbers import weighted_mean
from albench_plugins.aggregators.tags import tag_by_tag
from albench_plugins.parameters import BOTH_TASKS, Count, NonNegative

#: It is added to every count, so that no probability is 0.
_TINY = 1e-10


@dataclass(eq=False)
class DawidSkene(Aggregator):
    """EM over a confusion matrix for each annotator, started from the votes' shares.

    Dawid and Skene (1979). It needs many votes from each annotator, and overfits with few. It ends
    after ``iterations`` steps, or once a step raises the log likelihood of a vote by less than
    ``tolerance``. For numbers, each annotator has a bias and a variance in place of the matrix.
    Tags are decided one by one, as yes or no.

    Cost: votes × classes for each step.
    """

    iterations: Count = 100
    tolerance: NonNegative = 1e-5
    tasks = (*BOTH_TASKS, "multilabel")

    def aggregate(self, votes: Votes, prior: Floats | None = None) -> Consensus:
        if not len(votes):
            return without_votes(votes, prior)
        if votes.target.is_numeric:
            return weighted_mean(votes, strength=0.01, freedom=np.inf)
        if votes.target.is_multiple:
            return tag_by_tag(self, votes)
        table, K = Candidates(votes, prior), votes.target.n_classes
        cells = _Cells(table)
        posterior, reached = table.counts / table.sizes, -np.inf
        fixed = None if prior is None else table.log_prior(prior.clip(_TINY))
        for _ in range(self.iterations):
            if not table.has_every_class:
                posterior[-1] = (
                    0  # "All other classes" is not a class whose confusions can be learnt.
                )
            counts = cells.counts(posterior)
            totals = np.bincount(cells.lines, counts)[cells.lines]
            joint = cells.summed(np.log((counts + _TINY) / (totals + K * _TINY)))
            joint += table.log_prior(table.shares(posterior, _TINY)) if fixed is None else fixed
            peaks = joint.max(axis=0)
            # Single precision is ample here, and more than twice as fast.
            posterior = np.exp(joint - peaks, dtype=np.float32, out=joint)
            totals = posterior.sum(axis=0)
            posterior /= totals
            before, reached = reached, (peaks + np.log(totals)).sum() / len(votes)
            if abs(reached - before) < self.tolerance:
                break
        return table.consensus(posterior, table.skill(posterior))


class _Cells:
    """The cells (annotator, true class, vote) of the confusion matrices that some row needs.

    Attributes:
        lines: For each cell, a number for its annotator and true class.
    """

    def __init__(self, table: Candidates) -> None:
        from scipy.sparse import csr_array

        votes, (C, n) = table.votes, table.classes.shape
        # If all rows have the same candidates, one block of the matrix below serves them all.
        blocks = 1 if table.has_every_class else C
        self._width: int = C // blocks
        lines = paired(votes.annotators, table.classes[:blocks, table.rows])
        cells = paired(lines, votes.labels)
        candidates = (table.rows + n * np.arange(blocks)[:, None]).astype(cells.dtype)
        self._votes = csr_array((np.ones(cells.size), (candidates.ravel(), cells.ravel())))
        self._by_cell, self._shape = self._votes.T, (C, n)
        line_of = np.zeros(cells.max() + 1, np.intp)
        line_of[cells] = lines
        self.lines = (line_of[:, None] * self._width + np.arange(self._width)).ravel()

    def counts(self, posterior: Floats) -> Floats:
        """The expected votes in each cell, from the candidates' probabilities, (C, n)."""
        return np.ravel(self._by_cell @ posterior.reshape(self._width, -1).T)

    def summed(self, values: Floats) -> Floats:
        """For each candidate, the sum of the cells' values over its row's votes, (C, n)."""
        sums = self._votes @ values.reshape(-1, self._width)
        return np.ascontiguousarray(sums.T).reshape(self._shape)

"""Dawid and Skene's aggregation."""

from dataclasses import dataclass

import numpy as np

from albench import Aggregator, Consensus, Floats, Votes
from albench_plugins.aggregators.candidates import Candidates, paired, without_votes
from albench_plugins.aggregators.numbers import weighted_mean
from albench_plugins.parameters import BOTH_TASKS, Count, NonNegative

#: It is added to every count, so that no probability is 0.
_TINY = 1e-10


@dataclass(eq=False)
class DawidSkene(Aggregator):
    """EM over a confusion matrix for each annotator, started from the votes' shares.

    Dawid and Skene (1979). It needs many votes from each annotator, and overfits with few. It ends
    after ``iterations`` steps, or once a step raises the log likelihood of a vote by less than
    ``tolerance``. For numbers, each annotator has a bias and a variance in place of the matrix.

    Cost: votes × classes for each step.
    """

    iterations: Count = 100
    tolerance: NonNegative = 1e-5
    tasks = BOTH_TASKS

    def aggregate(self, votes: Votes, prior: Floats | None = None) -> Consensus:
        from scipy.sparse import csr_array

        if not len(votes):
            return without_votes(votes, prior)
        if votes.target.is_numeric:
            return weighted_mean(votes, strength=0.01, freedom=np.inf)
        table, K = Candidates(votes, prior), votes.target.n_classes
        # Only the cells (annotator, true class, vote) that some row's candidate needs are kept.
        order = np.argsort(table.rows, kind="stable")
        lines = paired(votes.annotators[order], np.repeat(table.classes, table.sizes, axis=1))
        cells = paired(lines, votes.labels[order])
        line_of = np.zeros(cells.max() + 1, np.intp)
        line_of[cells] = lines
        ends = np.append(0, np.cumsum(np.tile(table.sizes, len(cells)))).astype(cells.dtype)
        needs = csr_array((np.ones(cells.size), cells.ravel(), ends))
        needed_by = needs.T
        posterior, reached = table.counts / table.sizes, -np.inf
        fixed = None if prior is None else table.log_prior(prior.clip(_TINY))
        for _ in range(self.iterations):
            counts = needed_by @ posterior.ravel()
            confusion = (counts + _TINY) / (np.bincount(line_of, counts)[line_of] + K * _TINY)
            joint = (needs @ np.log(confusion)).reshape(posterior.shape)
            joint += table.log_prior(table.shares(posterior, _TINY)) if fixed is None else fixed
            peaks = joint.max(axis=0)
            joint -= peaks
            posterior = np.exp(joint, out=joint)
            totals = posterior.sum(axis=0)
            posterior /= totals
            before, reached = reached, (peaks + np.log(totals)).sum() / len(votes)
            if abs(reached - before) < self.tolerance:
                break
        return table.consensus(posterior)

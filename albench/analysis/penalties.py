"""The pairwise penalty matrix of Ash et al. (2020), over all rounds."""

import numpy as np
from scipy.special import stdtrit

from albench.analysis.leaderboard import Leaderboard
from albench.analysis.significance import ALPHA, variance_of_mean, without_rounding
from albench.contracts.arrays import Floats

METHOD = (
    "On each data set, the row earns the share of the rounds in which it leads the column by a "
    "paired t test over seeds, at 5% and uncorrected. The shares are summed over the data sets. "
    "A strategy loses every round where it failed. "
    "A low column mean is good. This describes the curves, and is no test of the difference."
)


def penalty_matrix(board: Leaderboard) -> Floats:
    """(S, S), from 0 to the number of data sets. NaN on the diagonal and for references.

    An entrant that failed on a data set loses it to all that did not, or failing would look best.
    On a data set with one independent seed, only failures count.
    """
    size = len(board.strategies)
    penalties = np.full((size, size), np.nan)
    penalties[np.ix_(board.order, board.order)] = 0
    np.fill_diagonal(penalties, np.nan)
    for one in board.datasets:
        penalties += np.outer(~one.failed, one.failed)
    for one in (one for one in board.datasets if one.independent > 1):
        # The first of several evaluations is of the initial rows, which all entrants share.
        rounds = board.sign * one.values[:, :, min(1, len(one.axis) - 1) :]
        critical = stdtrit(one.independent - 1, 1 - ALPHA / 2)
        tested = board.order[~one.failed[board.order]]
        for place, entrant in enumerate(tested):
            others = tested[:place]
            differences = rounds[entrant] - rounds[others]
            lead = without_rounding(differences.mean(axis=1), one.size)
            noise = critical * np.sqrt(variance_of_mean(differences, one.independent))
            penalties[entrant, others] += (lead > noise).mean(axis=1)
            penalties[others, entrant] += (-lead > noise).mean(axis=1)
    return penalties


def column_means(penalties: Floats) -> Floats:
    """How much each column loses to the average other entrant of a square part of the matrix."""
    return np.asarray(np.nansum(penalties, axis=0) / max(len(penalties) - 1, 1))

"""How well annotators agree."""

import numpy as np

from albench.contracts.aggregator import Votes


def agreement(votes: Votes) -> float | None:
    """Krippendorff's alpha: 1 if all agree, and 0 if they agree no more often than by chance.

    Two numbers differ by their squared distance (the interval form), two sets of tags by the number
    of tags that only one has, and any other two labels by 0 or 1 (the nominal form).

    Returns:
        None if no row has two votes, or if the votes on such rows are all the same.
    """
    shared = np.bincount(votes.rows)[votes.rows] > 1
    _, rows, sizes = np.unique(votes.rows[shared], return_inverse=True, return_counts=True)
    codes, n = votes.codes[shared], len(rows)
    if not n or codes.min() == codes.max():
        return None
    # The differences are summed over the ordered pairs of votes: within each row, and overall.
    if votes.target.is_numeric:
        values = votes.labels[shared] - votes.labels[shared].mean()
        values /= np.abs(values).max()
        deviations = values - (np.bincount(rows, values) / sizes)[rows]
        within, overall = 2 * sizes * np.bincount(rows, deviations**2), 2 * n * n * values.var()
    else:
        if votes.target.is_multiple:
            given, codes = votes.target.indicator(votes.labels[shared]).nonzero()
            rows = rows[given]
        # Each vote that has a class or a tag differs in it from each vote that does not.
        pairs, counts = np.unique(codes * np.int64(len(sizes)) + rows, return_counts=True)
        rows, totals = pairs % len(sizes), np.bincount(codes)
        within = np.bincount(rows, counts * (sizes[rows] - counts), len(sizes))
        overall = totals @ (n - totals)
    return float(1 - (n - 1) * (within / (sizes - 1)).sum() / overall)

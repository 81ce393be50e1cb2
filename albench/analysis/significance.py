"""Ranks, Holm's correction, groups, and the classical tests that papers quote beside a result."""

import functools
import math
from typing import Any

import numpy as np
from scipy.special import chdtrc

from albench.contracts.arrays import Floats

ALPHA = 0.05
# A smaller relative difference is a rounding error, which a test would find highly significant.
ROUNDING = 1e-12
_MOST_EXACT = 100


def without_rounding(differences: Floats, size: float | Floats) -> Floats:
    """Differences between scores of about this ``size``, with 0 for those that are rounding."""
    return np.where(np.abs(differences) < ROUNDING * size, 0.0, differences)


def variance_of_mean(values: Floats, independent: float) -> Floats:
    """Of a mean over seeds, on axis 1, of which only ``independent`` differ. NaN if that is one."""
    return np.asarray(values.var(axis=1) / (independent - 1 if independent > 1 else np.nan))


def wilcoxon(differences: Floats) -> Floats:
    """The signed-rank test's p-value for each row. Pairs that do not differ are left out.

    SciPy's exact method assumes that no two sizes tie, and gives too small a p where they do. The
    differences must be those of scores near 1.
    """
    found = np.ones(len(differences))
    for position, row in enumerate(np.round(differences, 12)):
        kept = row[row != 0]
        if len(kept) > _MOST_EXACT:
            from scipy import stats  # Importing it takes longer than a small comparison.

            found[position] = stats.wilcoxon(kept, method="asymptotic").pvalue
        elif len(kept):
            sizes = np.sort(np.abs(kept))
            doubled = sizes.searchsorted(abs(kept)) + sizes.searchsorted(abs(kept), "right") + 1
            smaller = min(doubled[kept > 0].sum(), doubled[kept < 0].sum())
            found[position] = min(1, 2 * _signed_rank_cdf(tuple(sorted(doubled)))[smaller])
    return found


@functools.lru_cache(maxsize=64)
def _signed_rank_cdf(ranks: tuple[int, ...]) -> Floats:
    """The distribution of the sum of those ranks that a fair coin keeps."""
    chances = np.zeros(sum(ranks) + 1)
    chances[0] = 1
    for rank in ranks:
        chances = (chances + np.roll(chances, rank)) / 2
    return np.cumsum(chances)


def friedman(ranks: Floats) -> float:
    """The p-value for ranks (strategies, data sets). It takes three strategies."""
    if len(ranks) < 3 or ranks.shape[1] < 2:
        return math.nan
    # Ranked among themselves, and in the form of the statistic that allows for ties.
    deviations = ranks_of(-ranks) - (len(ranks) + 1) / 2
    if not deviations.any():
        return 1.0
    share = (deviations.sum(axis=1) ** 2).sum() / (deviations**2).sum()
    return float(chdtrc(len(ranks) - 1, (len(ranks) - 1) * share))


def holm(p: Floats) -> Floats:
    """Holm's step-down adjustment of one family of p-values. NaN stays NaN."""
    order, adjusted = np.argsort(p), np.empty(len(p))
    adjusted[order] = np.minimum(np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1)), 1)
    return adjusted


def ranks_of(scores: Floats) -> Floats:
    """1 for the highest score in each column. Equal scores share the mean of their ranks.

    The scores must be of a size near 1, since they count as equal if 12 decimals agree.
    """
    rounded = np.round(scores, 12)
    above, below = ((test(rounded[:, None], rounded)).sum(axis=0) for test in (np.greater, np.less))
    ranks = (len(rounded) + 1 + above - below) / 2
    return np.where(np.isnan(rounded).any(axis=0), np.nan, ranks)


def groups(apart: Any) -> list[list[int]]:
    """Sets of ranked entrants, such that two share a set exactly if they are not ``apart``.

    Runs of neighbours would not do: a third entrant may rank between two that cannot be told apart.
    """
    found, settled = [], apart.copy()
    while not settled.all():
        members = sorted(set(np.argwhere(~settled)[0].tolist()))
        for other in range(len(apart)):
            if other not in members and not apart[other, members].any():
                members.append(other)
        settled[np.ix_(members, members)] = True
        found.append(sorted(members))
    return sorted(found)

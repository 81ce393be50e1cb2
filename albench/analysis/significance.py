"""Paired tests and their corrections. The tests themselves are SciPy's."""

import math
import warnings
from typing import Any, NamedTuple

import numpy as np
from scipy import stats

from albench.contracts.arrays import Floats

ALPHA = 0.05
# Smaller differences are rounding, which a t test would take for a very sure effect.
_ROUNDING = 1e-12


class Estimate(NamedTuple):
    """Means with 95% intervals, and uncorrected two-sided p-values. NaN from a single pair."""

    mean: Floats
    low: Floats
    high: Floats
    p: Floats


def paired_t(differences: Floats) -> Estimate:
    """One test for each row of paired differences."""
    differences = np.where(np.abs(differences) < _ROUNDING, 0.0, differences)
    mean, count = differences.mean(axis=1), differences.shape[1]
    if count < 2:
        return Estimate(mean, *np.full((3, len(mean)), np.nan))
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        p = stats.ttest_1samp(differences, 0.0, axis=1).pvalue
    half = half_width(differences, axis=1)
    return Estimate(mean, mean - half, mean + half, np.where(differences.any(axis=1), p, 1.0))


def half_width(values: Floats, axis: int) -> Floats:
    """Of the 95% t interval of a mean. It is 0 for a single value."""
    count = max(values.shape[axis], 2)
    spread = values.std(axis=axis, ddof=min(1, values.shape[axis] - 1))
    return np.asarray(stats.t.ppf(1 - ALPHA / 2, count - 1) * spread / math.sqrt(count))


def wilcoxon(differences: Floats) -> Floats:
    """The signed-rank test's p-value for each row. Pairs that do not differ are left out."""
    found = []
    for row in differences:
        kept = row[np.abs(row) >= _ROUNDING]
        method = "exact" if len(kept) <= 50 else "asymptotic"
        found.append(stats.wilcoxon(kept, method=method).pvalue if len(kept) else 1.0)
    return np.array(found, np.float64)


def friedman(ranks: Floats) -> float:
    """The p-value for ranks (strategies, data sets). It takes three strategies."""
    if len(ranks) < 3 or ranks.shape[1] < 2:
        return math.nan
    return float(stats.friedmanchisquare(*ranks).pvalue) if np.ptp(ranks) else 1.0


def holm(p: Floats) -> Floats:
    """Holm's step-down adjustment of one family of p-values. NaN stays NaN."""
    order, adjusted = np.argsort(p), np.empty(len(p))
    adjusted[order] = np.minimum(np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1)), 1)
    return adjusted


def ranks_of(scores: Floats) -> Floats:
    """1 for the highest score in each column. Equal scores share the mean of their ranks."""
    return np.asarray(stats.rankdata(-np.round(scores, 12), axis=0), np.float64)


def stretches(apart: Any) -> list[tuple[int, int]]:
    """The longest stretches, first to last, of ranked entrants of which no two are ``apart``."""
    found: list[tuple[int, int]] = []
    for first in range(len(apart)):
        last = first
        while last + 1 < len(apart) and not apart[last + 1, first : last + 1].any():
            last += 1
        if not found or last > found[-1][1]:
            found.append((first, last))
    return found


def groups(apart: Any) -> list[list[int]]:
    """Sets of ranked entrants, such that two share a set exactly if they are not ``apart``.

    Stretches would not do: a third entrant may rank between two that cannot be told apart.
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


def pairs_needed(differences: Floats, tests: int) -> float:
    """How many pairs would show a mean of this size 80% of the time, among ``tests`` tests."""
    if len(differences) < 2 or abs(differences.mean()) < _ROUNDING:
        return math.nan
    strict, power = stats.norm.ppf([1 - ALPHA / 2 / tests, 0.8])
    # The last term is Guenther's correction for estimating the variance.
    effect = differences.std(ddof=1) / differences.mean()
    return float(math.ceil(((strict + power) * effect) ** 2 + strict**2 / 2))

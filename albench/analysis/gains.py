"""Two estimates of a gain. Each gives a p-value and an interval that cannot disagree.

Both work on many pairs of entrants at once. ``factor`` is the correction for many comparisons:
the interval has the level 1 − ALPHA / factor, and excludes 0 exactly if p · factor < ALPHA.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

import numpy as np
from scipy.special import bdtr, bdtri, chdtri, ndtri, stdtr, stdtrit

from albench.analysis.significance import ALPHA, without_rounding
from albench.contracts.arrays import Floats

#: The power of the tests at the sample sizes and the differences that a report quotes.
POWER = 0.8
_SEED_COUNTS = np.unique(np.geomspace(2, 1e6, 700).round())


class Gain(Protocol):
    """Arrays have a value for each pair. ``p`` is two-sided, uncorrected, and NaN if untested."""

    @property
    def estimate(self) -> Floats: ...

    @property
    def p(self) -> Floats: ...

    def interval(self, factor: Floats) -> tuple[Floats, Floats]: ...

    def needed(self, factor: float, margin: float) -> Floats:
        """How many units would show a difference or equality, if the estimate is right."""

    def detectable(self, factor: float) -> Floats:
        """The smallest true gain that the test finds with the probability `POWER`, or NaN."""


@dataclass(frozen=True)
class MeanGain:
    """The mean over fixed data sets of the expected gain, by Welch and Satterthwaite's t test.

    The D data sets must have independent noise, so those of one size come as one of `blocks`. For
    a single data set this is the paired t test.

    Attributes:
        means: The mean gain over seeds, (pairs, D).
        variances: The variance of each of those means, or NaN if it is unknown, (pairs, D).
        seeds: How many independent seeds each data set has, (D,).
        size: The scores' order of magnitude, to tell a difference from a rounding error.
    """

    means: Floats
    variances: Floats
    seeds: Floats
    size: float = 1.0

    @property
    def estimate(self) -> Floats:
        return without_rounding(self.means.mean(axis=1), self.size)

    @property
    def error(self) -> Floats:
        return without_rounding(np.sqrt(self.variances.sum(axis=1)) / len(self.seeds), self.size)

    @cached_property
    def freedom(self) -> Floats:
        return _freedom(self.variances, self.seeds - 1)

    @property
    def p(self) -> Floats:
        estimate, error = self.estimate, self.error
        with np.errstate(divide="ignore", invalid="ignore"):
            p = 2 * stdtr(self.freedom, -np.abs(estimate) / error)
        return np.where(error == 0, np.where(estimate == 0, 1.0, self._all_agree), p)

    def interval(self, factor: Floats) -> tuple[Floats, Floats]:
        half = -stdtrit(self.freedom, ALPHA / 2 / factor) * self.error
        half[(self.error == 0) & (self._all_agree * factor >= ALPHA)] = np.nan
        return self.estimate - half, self.estimate + half

    @property
    def _all_agree(self) -> float:
        """The sign test's p-value where every seed gives the same gain.

        A t test would be certain of that gain, though a coarse metric often ties by chance.
        """
        return float(2 ** (1 - self.seeds.sum()))

    def needed(self, factor: float, margin: float) -> Floats:
        counts, size = _SEED_COUNTS, np.abs(self.estimate)
        freedom = _freedom(np.ones(len(self.seeds)), counts[:, None] - 1)
        smallest = _standard_errors_needed(freedom, factor) / np.sqrt(counts)
        spread = np.sqrt(self.variances @ self.seeds) / len(self.seeds)
        with np.errstate(divide="ignore", invalid="ignore"):
            allowed = np.maximum(size, margin - size) / spread
        found = np.append(counts, np.nan)[np.searchsorted(-smallest, -allowed)]
        found[self.error == 0] = np.ceil(fewest_signs(factor) / len(self.seeds))
        return np.asarray(np.maximum(found, np.floor(self.seeds.min()) + 1))

    def detectable(self, factor: float) -> Floats:
        found = _standard_errors_needed(self.freedom, factor) * self.error
        return np.where(self.error > 0, found, np.nan)


def _standard_errors_needed(freedom: Floats, factor: float) -> Floats:
    """How many standard errors a gain must be for a t test to have the power `POWER`."""
    return np.asarray(stdtrit(freedom, POWER) - stdtrit(freedom, ALPHA / 2 / factor))


def _freedom(variances: Floats, own: Floats) -> Floats:
    """Satterthwaite's degrees of freedom, for variances (…, D) that each have their ``own``.

    Few seeds can hide that one data set holds most of the noise. The plain formula then gives far
    too many degrees, so the noisiest set counts with the upper 90% bound of its variance.
    """
    with np.errstate(divide="ignore", invalid="ignore"):
        bounds = variances * own / chdtri(own, 0.9)
        noisiest = np.arange(bounds.shape[-1]) == bounds.argmax(axis=-1)[..., None]
        shares = np.where(noisiest, bounds, variances)
        freedom = shares.sum(axis=-1) ** 2 / (shares**2 / own).sum(axis=-1)
    return np.asarray(np.fmax(freedom, own.min(axis=-1)))


@dataclass(frozen=True)
class MedianGain:
    """The median gain over a population of data sets, by the sign test and order statistics.

    It is exact whatever the shape of the gains. A t test is not under skew or outliers, and the
    signed-rank test needs symmetry. A gain of 0 counts against a difference in either direction.

    Attributes:
        gains: The gain on each data set, (pairs, D).
        tested: Whether each pair is to be tested, (pairs,).
        size: The scores' order of magnitude, to tell a difference from a rounding error.
    """

    gains: Floats
    tested: Any
    size: float = 1.0

    @property
    def estimate(self) -> Floats:
        return without_rounding(np.median(self.gains, axis=1), self.size)

    @property
    def p(self) -> Floats:
        against = self.gains.shape[1] - self._majority()
        return np.where(self.tested, np.minimum(self._tails()[against], 1), np.nan)

    def interval(self, factor: Floats) -> tuple[Floats, Floats]:
        """NaN where even the smallest and the largest gain would cover too seldom."""
        depth = (self._tails() * factor[:, None] < ALPHA).sum(axis=1)
        ordered, pairs = np.sort(self.gains, axis=1), np.arange(len(depth))
        known = self.tested & (depth > 0)
        low, high = ordered[pairs, depth - 1], ordered[pairs, -depth]
        return np.where(known, low, np.nan), np.where(known, high, np.nan)

    def needed(self, factor: float, margin: float) -> Floats:
        count = self.gains.shape[1]
        within = np.minimum((self.gains >= -margin).sum(axis=1), (self.gains <= margin).sum(axis=1))
        # Half a win and half a loss are added, since no losses so far does not mean none ever.
        share = (np.maximum(self._majority(), within) + 0.5) / (count + 1)
        lead = np.where(self.tested & (share > 0.5), share - 0.5, np.nan)
        distance = ndtri(POWER) * np.sqrt(share * (1 - share)) - ndtri(ALPHA / 2 / factor) / 2
        found = np.ceil((distance / lead) ** 2 + 1 / lead)
        return np.asarray(np.maximum(found, max(count + 1, fewest_signs(factor))))

    def detectable(self, factor: float) -> Floats:
        count = self.gains.shape[1]
        allowed = (self._tails() * factor < ALPHA).sum() - 1
        if allowed < 0:
            return np.full(len(self.gains), np.nan)
        # The share of losses at which no more than the allowed number occur often enough.
        losses = bdtri(allowed, count, POWER)
        spread = np.abs(self.gains - self.estimate[:, None])
        found = np.quantile(spread, 1 - 2 * losses, axis=1, method="weibull")
        return np.where(self.tested & (found > 0), found, np.nan)

    def _majority(self) -> Any:
        return np.maximum((self.gains > 0).sum(axis=1), (self.gains < 0).sum(axis=1))

    def _tails(self) -> Floats:
        """The p-value if 0, 1, … D of the data sets are on the minority's side."""
        count = self.gains.shape[1]
        return np.asarray(2 * bdtr(np.arange(count + 1), count, 0.5))


def fewest_signs(factor: float) -> int:
    """How many cases the sign test needs, even for an entrant that wins on all of them."""
    return int(np.log2(factor / ALPHA)) + 2

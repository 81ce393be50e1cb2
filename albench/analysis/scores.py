"""All entrants on one data set, with one model and one metric."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from albench.analysis.blocks import blocks, by_size
from albench.analysis.curves import Curves, area_weights, shared_axis, summarise
from albench.analysis.findings import BETTER, FAILED, WORSE, Findings, decide, default_margin
from albench.analysis.gains import MeanGain
from albench.analysis.pairing import PairedRuns, Roles
from albench.analysis.savings import labels_saved
from albench.analysis.search import work_saved
from albench.analysis.significance import ALPHA, ranks_of, variance_of_mean, without_rounding
from albench.analysis.units import Unit
from albench.contracts.arrays import Floats, Ints

#: Up to this many seeds say too little about their own spread for a band or a forecast.
FEW_SEEDS = 3


class Band(NamedTuple):
    """Mean curves with the edges of their bands, each (entrants, T)."""

    mean: Floats
    low: Floats
    high: Floats


@dataclass(frozen=True)
class Envelope:
    """The best, mean and worst random training set at each size, (T,).

    ``percentile`` is, for each strategy, the share of the sets of the same seed and size that it
    beats, with ties counting half, averaged over the axis and the seeds.
    """

    best: Floats
    mean: Floats
    worst: Floats
    percentile: Floats


class DatasetScores:
    """Arrays have a row for each entrant. ``sign`` is −1 if lower scores are better.

    In means, a failed run counts as the worst run of a ranked entrant that finished. Its entrant
    ranks last here and loses, and is not tested.

    Attributes:
        values: The curves on ``axis``, (entrants, seeds, T).
        aulc: Their mean scores, (entrants, seeds).
        failed_runs: Which runs failed, (entrants, seeds).
        failed: Whether any of an entrant's runs failed.
        finished: Whether any of them finished.
        independent: The effective number of seeds: fewer than there are if splits repeat.
        margin: The largest gain that counts as none.
        unit: How the stored scores became these.
        size: The scores' order of magnitude, to tell a difference from a rounding error.
    """

    def __init__(
        self,
        name: str,
        paired: PairedRuns,
        roles: Roles,
        metric: int,
        sign: int,
        margin: float | None,
        unit: Unit,
    ) -> None:
        self.name, self.seeds, self.independent = name, paired.seeds, paired.independent
        self.rows = paired.rows
        self._paired, self._roles, self._sign, self.unit = paired, roles, sign, unit
        self.axis = shared_axis([record for i in roles.ranked for record in paired.records[i]])
        flat = [record for row in paired.records for record in row]
        curves = summarise(flat, metric, self.axis, (len(paired.records), len(paired.seeds)), unit)
        self.failed_runs = np.isnan(curves.aulc)
        candidates = sign * curves.aulc[roles.ranked]
        row, seed = np.unravel_index(np.nanargmin(candidates), candidates.shape)
        for array in vars(curves).values():
            array[self.failed_runs] = array[roles.ranked[row], seed]
        self.failed = np.asarray(self.failed_runs.any(axis=1))
        self.finished = np.asarray(~self.failed_runs.all(axis=1))
        self.values, self.aulc = curves.values, curves.aulc
        self.log_area, self.final = curves.log_area.mean(axis=1), curves.final.mean(axis=1)
        self.size = max(unit.typical, float(np.median(np.abs(self.aulc))))
        means = sign * self.aulc.mean(axis=1)
        self.ranks = np.full(len(means), np.nan)
        to_rank = np.where(self.failed, -np.inf, means / self.size)
        self.ranks[roles.ranked] = ranks_of(to_rank[roles.ranked])
        self.margin = default_margin(means[[roles.baseline]]) if margin is None else margin
        self.envelope = self._envelope(curves, metric)

    @cached_property
    def gain(self) -> Findings:
        """Each entrant against the baseline. The baseline and references are not tested."""
        baseline, rivals, size = self._roles.baseline, self._roles.rivals, len(self.aulc)
        means = self.differences(np.arange(size), np.full(size, baseline)).mean(axis=1)
        low, high, p = np.full((3, size), np.nan)
        found = Findings(means, low, high, p, np.full(size, "", object))
        tested = decide(mean_gain([self], rivals, np.full_like(rivals, baseline)), self.margin)
        for column, values in zip(found, tested, strict=True):
            column[rivals] = values
        low[baseline] = high[baseline] = 0
        found.outcome[rivals[self.failed[rivals] | self.failed[baseline]]] = FAILED
        return found

    @cached_property
    def outcome(self) -> Ints:
        """1 for a win over the baseline, −1 for a loss or a failure, and otherwise 0."""
        found = self.gain.outcome
        loses = (found == WORSE) | ((found == FAILED) & self.failed)
        return np.asarray((found == BETTER).astype(int) - loses)

    @cached_property
    def saved(self) -> Floats:
        """The labels saved against the baseline and their bootstrap: see `labels_saved`."""
        values, seed = self._sign * self.values / self.size, self._paired.bootstrap_seed
        return labels_saved(values, self._roles.baseline, self.axis, seed)

    @cached_property
    def wss95(self) -> Floats:
        """In a search, each entrant's work saved over sampling: see `work_saved`."""
        return work_saved(self._paired.records)

    @cached_property
    def curve(self) -> Band:
        """The mean over seeds, with its `band`."""
        return band(self.values, half_width(self.values, self.independent))

    @cached_property
    def gain_curve(self) -> Band:
        """The same for the paired lead over the baseline."""
        leads = self.leads()
        return band(leads, half_width(leads, self.independent))

    def leads(self) -> Floats:
        """Each run's lead over the baseline's, (entrants, seeds, T)."""
        return np.asarray(self._sign * (self.values - self.values[self._roles.baseline]))

    def differences(self, first: Ints, second: Ints) -> Floats:
        """The lead in AULC of each first entrant over each second one, (pairs, seeds)."""
        return without_rounding(self._sign * (self.aulc[first] - self.aulc[second]), self.size)

    def _envelope(self, own: Curves, metric: int) -> Envelope | None:
        sign, draws = self._sign, self._paired.draws
        draws = [(seed, draw) for seed, draw in draws if draw.status == "ok" and seed in self.seeds]
        if not draws:
            return None
        seeds = np.array([seed for seed, _ in draws])
        drawn = (
            sign
            * summarise(
                [draw for _, draw in draws], metric, self.axis, (len(draws),), self.unit
            ).values
        )
        beaten = [
            [
                np.sign(without_rounding(curve - drawn[seeds == seed], self.size)).mean(axis=0)
                for curve in curves
            ]
            for seed, curves in zip(self.seeds, sign * own.values.swapaxes(0, 1), strict=True)
            if seed in seeds
        ]
        percentile = 50 + 50 * np.mean(beaten, axis=0) @ area_weights(self.axis)
        best, mean, worst = drawn.max(axis=0), drawn.mean(axis=0), drawn.min(axis=0)
        return Envelope(sign * best, sign * mean, sign * worst, percentile)


def half_width(values: Floats, independent: float) -> Floats:
    """Half of the plain 95% interval of a mean over the seeds on axis 1."""
    error = np.sqrt(variance_of_mean(values, independent))
    return np.asarray(np.nan_to_num(stdtrit(independent - 1, 1 - ALPHA / 2) * error))


def band(values: Floats, half: Floats) -> Band:
    """The mean ± ``half`` of runs (entrants, seeds, T), or with few seeds their lowest and highest.

    A metric does not declare its range, so a band ends at the most extreme value of any run.
    """
    mean = values.mean(axis=1)
    if values.shape[1] <= FEW_SEEDS:
        return Band(mean, values.min(axis=1), values.max(axis=1))
    return Band(mean, *np.clip([mean - half, mean + half], values.min(), values.max()))


def mean_gain(datasets: list[DatasetScores], first: Ints, second: Ints) -> MeanGain:
    """The mean lead of each first entrant over each second one, on these data sets."""
    parts = blocks(datasets, [one.differences(first, second) for one in datasets])
    means = np.column_stack([part.values.mean(axis=1) for part in parts])
    variances = np.column_stack([variance_of_mean(*part) for part in parts])
    untested = np.any([one.failed[first] | one.failed[second] for one in datasets], axis=0)
    # If no seed changes either entrant's score, the seeds are copies, which prove no difference.
    ranges = [without_rounding(np.ptp(one.aulc, axis=1), one.size) for one in datasets]
    varies = np.any(ranges, axis=0)
    untested |= ~varies[first] & ~varies[second] & means.any(axis=1)
    variances[untested] = np.nan
    seeds = np.array([part.independent for part in parts], float)
    return MeanGain(means, variances, seeds, min(one.size for one in datasets))


def saving(datasets: list[DatasetScores]) -> dict[str, Floats]:
    """The mean of the labels saved on these data sets, with a 95% interval.

    It is a t interval from the bootstrap's standard error, widened by its bias and cut to what the
    budget allows. The bootstrap's own percentiles cover far too seldom, above all with few seeds.
    """
    members, means, variances, seeds = by_size(datasets), [], [], []
    for block in members:
        # Data sets with the same labels have the same resamples, so their sum stays correlated.
        saved = np.sum([datasets[i].saved for i in block], axis=0) * len(members) / len(datasets)
        least = min((datasets[i] for i in block), key=lambda one: one.independent)
        means.append(saved[:, 0])
        variances.append(variance_of_mean(saved[:, 1:], least.independent) * len(least.seeds))
        seeds.append(least.independent)
    gain = MeanGain(np.column_stack(means), np.column_stack(variances), np.array(seeds, float))
    low, high = np.where(gain.error == 0, gain.estimate, gain.interval(np.ones(1)))
    # Noisy curves bias the saving, and a mean over data sets shrinks its error but not its bias.
    bias = np.mean([one.saved[:, 1:].mean(axis=1) for one in datasets], axis=0) - gain.estimate
    # A resample has √2 times the noise, so it shows only the share √2 − 1 of that bias.
    bias /= np.sqrt(2) - 1
    most = np.mean([one.axis[-1] - one.axis[0] for one in datasets])
    low, high = np.clip([low - np.maximum(bias, 0), high - np.minimum(bias, 0)], -most, most)
    return {"saved": gain.estimate, "saved_low": low, "saved_high": high}

"""Scores at chosen budgets, and curves averaged over data sets whose budgets may differ."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from albench.analysis.blocks import blocks, sum_by_seed
from albench.analysis.scores import Band, DatasetScores, band, half_width
from albench.contracts.arrays import Floats
from albench.contracts.errors import InputError

_PERCENT = np.linspace(0, 100, 101)


class MeanCurve(NamedTuple):
    """If ``relative``, the data sets' axes differ, and ``axis`` runs from 0 to 100 along each."""

    axis: Floats
    band: Band
    relative: bool


def mean_gain_curve(datasets: list[DatasetScores]) -> MeanCurve:
    """The lead over the baseline, averaged over the data sets."""
    relative = len({(one.axis[0], one.axis[-1]) for one in datasets}) > 1
    axis = _PERCENT if relative else np.unique(np.concatenate([one.axis for one in datasets]))
    leads = []
    for one in datasets:
        at = one.axis[0] + axis / 100 * np.ptp(one.axis) if relative else axis
        leads.append(np.apply_along_axis(partial(np.interp, at, one.axis), 2, one.leads()))
    halves = [half_width(*block) for block in blocks(datasets, leads)]
    half = np.linalg.norm(halves, axis=0) / len(halves)
    return MeanCurve(axis, band(sum_by_seed(datasets, leads) / len(datasets), half), relative)


def checked_budgets(datasets: list[DatasetScores], chosen: Sequence[float]) -> list[float]:
    """The chosen budgets in order.

    Raises:
        InputError: If one lies before a data set's first evaluation, or beyond all last ones.
    """
    first, last = max(one.axis[0] for one in datasets), max(one.axis[-1] for one in datasets)
    for budget in chosen:
        if not first <= budget <= last:
            raise InputError(
                f"there is no score at a budget of {budget:g}. "
                f"Give --at a number from {first:g} to {last:g}."
            )
    return sorted(set(chosen))


def nearest_evaluation(scores: DatasetScores, share: float) -> float:
    """The evaluation nearest to that share of the budget, but not the first, where all tie."""
    later = scores.axis[min(1, len(scores.axis) - 1) :]
    return float(later[np.abs(later - share * later[-1]).argmin()])


def scores_at(scores: DatasetScores, budget: float) -> Floats:
    """Each run's score at its last evaluation within the budget, (entrants, seeds)."""
    return scores.values[:, :, np.searchsorted(scores.axis, budget, "right") - 1]

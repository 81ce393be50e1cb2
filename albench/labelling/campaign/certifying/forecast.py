"""Predicts what an audit would cost. A bad forecast wastes labels, and cannot void a guarantee."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit, ndtri

from albench.contracts.arrays import Floats
from albench.labelling.campaign.certifying.audit import share_to_draw

#: The prior standard deviations of the calibration's intercept and slope, around 0 and 1.
_PRIOR = np.array([1.5, 0.5])
#: The standard deviation of the logarithm of a forecast count of errors.
_FORECAST_SD = 0.2
_QUANTILES = ndtri((np.arange(15) + 0.5) / 15)


@dataclass
class Forecast:
    """The cheapest audit of some rows.

    Attributes:
        found, missed: How many errors it may find, and how many it then shows at most to be left.
        unsure: How many of the least sure rows it will not vouch for.
        labels: How many labels it takes, with those rows.
    """

    found: int
    missed: int
    unsure: int
    labels: int


def error_chances(confidence: Floats, tried: Floats, was_wrong: Any) -> Floats:
    """Platt's scaling of ``confidence``, from the confidence and outcome of other predictions."""

    def inputs(values: Floats) -> Floats:
        return np.column_stack([np.ones(len(values)), logit(np.clip(1 - values, 1e-4, 0.99))])

    X, centre = inputs(tried), np.array([0.0, 1.0])

    def loss(weights: Floats) -> tuple[float, Floats]:
        scores, off = X @ weights, (weights - centre) / _PRIOR
        value = np.logaddexp(0, scores).sum() - scores[was_wrong].sum() + off @ off / 2
        return value, X.T @ (expit(scores) - was_wrong) + off / _PRIOR

    weights = minimize(
        loss, centre, jac=True, method="L-BFGS-B", bounds=[(None, None), (0, None)]
    ).x
    return np.asarray(expit(inputs(confidence) @ weights))


def forecast(chances: Floats, missed: int, risk: float) -> Forecast:
    """For rows with these chances of error, surest first, of which ``missed`` may stay wrong."""
    # With more than one limit, an audit stays usable if a row is skipped.
    found = np.unique(np.geomspace(1 + min(2, missed // 5), 4 * missed + 4, 40).astype(int)) - 1
    share = share_to_draw(found, missed, risk)
    spread = np.sqrt((1 - share) / (found + 1) + _FORECAST_SD**2)
    errors_passed = (found + 1) / share * np.exp(np.outer(_QUANTILES, spread))
    kept = np.searchsorted(np.cumsum(chances), errors_passed).mean(axis=0)
    spared = kept * (1 - share)
    best, size = int(spared.argmax()), len(chances)
    return Forecast(int(found[best]), missed, round(size - kept[best]), round(size - spared[best]))

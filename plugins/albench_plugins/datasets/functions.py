"""Simulated data sets for regression: a known function of random rows, plus noise."""

from collections.abc import Callable

import numpy as np

from albench import Dataset, Floats
from albench_plugins.parameters import Count, Natural, NonNegative


def _noisy(
    name: str,
    X: Floats,
    function: Callable[[Floats], Floats],
    noise: float,
    rng: np.random.Generator,
) -> Dataset:
    y = function(X) + noise * rng.normal(size=len(X))
    return Dataset(X, y, name, origin="simulated", labeler=function, task="regression")


def _friedman(X: Floats) -> Floats:
    curved = 10 * np.sin(np.pi * X[:, 0] * X[:, 1]) + 20 * (X[:, 2] - 0.5) ** 2
    return np.asarray(curved + 10 * X[:, 3] + 5 * X[:, 4])


def friedman(rows: Count = 600, noise: NonNegative = 1.0, seed: Natural = 0) -> Dataset:
    """Regression: Friedman's (1991) function of five uniform features, and five irrelevant ones."""
    rng = np.random.default_rng(seed)
    return _noisy("friedman", rng.random((rows, 10)), _friedman, noise, rng)


def _plane(X: Floats) -> Floats:
    return np.asarray(X @ (1 / np.arange(1, X.shape[1] + 1)))


def plane(
    rows: Count = 600, features: Count = 12, noise: NonNegative = 1.0, seed: Natural = 0
) -> Dataset:
    """Regression: a linear function of heavy-tailed features, so that some rows teach far more."""
    rng = np.random.default_rng(seed)
    return _noisy("plane", rng.standard_t(4, (rows, features)), _plane, noise, rng)


def _waves(X: Floats) -> Floats:
    return np.asarray(np.sin(1.5 * X[:, 0]) + 0.5 * np.cos(X[:, 1]) + 0.2 * X[:, 1])


def waves(rows: Count = 600, noise: NonNegative = 0.1, seed: Natural = 0) -> Dataset:
    """Regression: a smooth surface over two features, with most rows in one small cluster."""
    rng = np.random.default_rng(seed)
    X = rng.uniform(-3, 3, (rows, 2))
    crowded = rng.random(rows) < 0.7
    X[crowded] = rng.normal(1, 0.4, (int(crowded.sum()), 2))
    return _noisy("waves", X, _waves, noise, rng)

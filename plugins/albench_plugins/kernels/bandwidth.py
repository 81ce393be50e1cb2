"""Rules that fit a Gaussian's standard deviation to a pool."""

import math

import numpy as np

from albench import Floats, Ints, Matrix
from albench_plugins.kernels.points import Points
from albench_plugins.parameters import Bandwidth

_PROBES = 128
_REFERENCES = 1024


def fit_bandwidth(X: Matrix, bandwidth: Bandwidth = "auto") -> float | Floats:
    """The standard deviation h of a density estimate's Gaussian: one number, or one per feature.

    - ``auto``: 4h² is the median squared distance from a row to its (N/25)-th neighbour.
    - ``median``: 2h² is the median squared distance between rows.
    - ``scott``: h = σ · N^(−1/(d+4)) for each feature. Constant features do not count in d.

    Distances are taken on a sample, and those between equal rows are left out, so h is never 0.
    """
    if isinstance(bandwidth, int | float):
        return float(bandwidth)
    if not isinstance(bandwidth, str):
        if len(bandwidth) != X.shape[1]:
            raise ValueError(
                f"the bandwidth has {len(bandwidth)} values, but the prepared data has "
                f"{X.shape[1]} features; give one for each, or a single number"
            )
        return np.array(bandwidth, np.float64)
    if bandwidth == "scott":
        return _scott(X)
    references = X[evenly(X.shape[0], _REFERENCES)]
    count = references.shape[0]
    distances = np.sort(Points(references).sq_distances(references[evenly(count, _PROBES)]))
    if not distances.any():
        return 1.0
    if bandwidth == "median":
        return math.sqrt(np.median(distances[distances > 0]) / 2)
    neighbour = np.minimum((distances == 0).sum(axis=1) - 1 + max(1, count // 25), count - 1)
    return math.sqrt(np.median(distances[np.arange(len(distances)), neighbour]) / 4)


def evenly(size: int, most: int) -> Ints:
    """At most ``most`` positions, spread over 0 to size − 1."""
    count = min(size, most)
    return np.arange(count) * size // count


def in_bandwidths(X: Matrix, h: float | Floats) -> tuple[Matrix, float]:
    """Rows and a single bandwidth that give the same kernel as ``X`` with ``h``."""
    if isinstance(h, float):
        return X, h
    return (X / h if isinstance(X, np.ndarray) else X.multiply(1 / h).tocsr()), 1.0


def _scott(X: Matrix) -> Floats:
    if isinstance(X, np.ndarray):
        spread = np.where(np.ptp(X, axis=0) > 0, X.std(axis=0), 0)
    else:
        spread = np.sqrt(np.maximum((X * X).mean(axis=0) - X.mean(axis=0) ** 2, 0))
    return np.where(spread > 0, spread * X.shape[0] ** (-1 / (np.count_nonzero(spread) + 4)), 1.0)

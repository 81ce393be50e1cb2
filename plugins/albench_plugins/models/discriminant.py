"""Linear discriminant analysis with a shrunken covariance, a member of the model ``auto``."""

import numpy as np

from albench import Floats


class Discriminant:
    """Gaussian classes with one covariance, shrunk to a sphere as if by 3 + 0.3 d further rows.

    Args:
        X: The labelled rows, (n, d).
        targets: Their one-hot classes, (n, K). Every class occurs.

    Attributes:
        held_out: Each row's scores by a fit that did not learn from it, (n, K). They mean nothing
            for the only row of a class.
    """

    def __init__(self, X: Floats, targets: Floats) -> None:
        (size, width), counts, y = X.shape, targets.sum(axis=0), targets.argmax(axis=1)
        self._centre, self._log_counts = X.mean(axis=0), np.log(counts)
        X = X - self._centre
        means = targets.T @ X / counts[:, None]
        residuals, freedom, extra = X - means[y], size - len(counts), 3 + 0.3 * width
        # A little of the whole variance is added, for classes whose rows do not differ.
        scatter = np.vdot(residuals, residuals) + 1e-3 * np.vdot(X, X)
        sphere = (scatter or 1.0) / max(1, freedom * width) * np.eye(width)
        inverse = np.linalg.inv(residuals.T @ residuals + extra * sphere)
        self._rows, self._slopes = freedom + extra, inverse @ means.T
        self._lengths = np.vecdot(means, self._slopes.T)

        # Without a row, its class's mean moves, and the scatter loses a term of rank one.
        own, growth = (np.arange(size), y), counts[y] / np.maximum(counts[y] - 1, 1)
        solved = residuals @ inverse
        distances = np.vecdot(X @ inverse, X)[:, None] - 2 * X @ self._slopes + self._lengths
        along = np.vecdot(solved, X)[:, None] - solved @ means.T
        leverage = growth * along[own]
        distances[own], along[own] = growth * leverage, leverage
        distances += (growth / (1 - leverage))[:, None] * along**2
        self.held_out: Floats = self._log_counts - self._rows / 2 * distances

    def predict(self, X: Floats) -> Floats:
        """The log-probabilities of the classes for m rows, up to a constant in each, (m, K)."""
        products = (X - self._centre) @ self._slopes
        return np.asarray(self._log_counts + self._rows * (products - self._lengths / 2))

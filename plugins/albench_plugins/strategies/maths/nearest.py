"""Distances to the nearest labelled row."""

import numpy as np

from albench import Floats, Ints, Matrix
from albench_plugins.kernels import Points


class Nearest:
    """Each point's squared distance to the nearest of a growing list of rows of ``X``."""

    def __init__(self, points: Points, X: Matrix) -> None:
        self._points, self._X = points, X
        self._rows, self._distances = b"", np.full(len(points), np.inf)

    def to(self, rows: Ints) -> Floats:
        if not rows.tobytes().startswith(self._rows):
            self._rows, self._distances = b"", np.full(len(self._points), np.inf)
        for _, block in self._points.blocks(self._X[rows[len(self._rows) // rows.itemsize :]]):
            self._distances = np.minimum(self._distances, block.min(axis=0))
        self._rows = rows.tobytes()
        return self._distances

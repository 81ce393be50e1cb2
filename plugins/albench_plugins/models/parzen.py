"""The Parzen window classifier."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np

from albench import Classifier, Floats, Ints, Matrix, Model, Predictions, Sample
from albench_plugins.kernels import Points, fit_bandwidth, panels, parzen
from albench_plugins.kernels.bandwidth import in_bandwidths
from albench_plugins.models.weighted import WeightedPredictions
from albench_plugins.parameters import Bandwidth

# Up to this many rows (18 MB), a look-ahead over most pairs reads their Gaussians from a table.
_TABLED_ROWS = 1500


@dataclass(eq=False)
class Parzen(Model):
    """The Bayes classifier of Gaussian kernel density estimates, updated incrementally.

    p(y|x) ∝ Σ over the labelled rows of class y of exp(−‖x − x_j‖² / 2h²). A bandwidth rule is
    applied once, to the pool. ``auto`` is half of ISE's, which classified better in trials.
    """

    bandwidth: Bandwidth = "auto"
    _h: float | Floats | None = field(default=None, init=False, repr=False)

    def fit(self, sample: Sample, previous: Classifier | None) -> Classifier:
        if self._h is None:
            self._h = fit_bandwidth(sample.X, self.bandwidth) / (
                2 if self.bandwidth == "auto" else 1
            )
        return _Fitted(self, sample, self._h)


class _Fitted(Classifier):
    def __init__(self, learner: Model, sample: Sample, h: float | Floats) -> None:
        super().__init__(learner, sample)
        self.h = h

    def predictions(self, X: Matrix, previous: Predictions | None = None) -> Predictions:
        reusable = isinstance(previous, _Sums) and previous.X is X and previous.h is self.h
        return _Sums(self, X, previous if reusable and isinstance(previous, _Sums) else None)

    def predict_proba(self, X: Matrix) -> Floats:
        return self.predictions(X if hasattr(X, "tocsr") else np.asarray(X)).proba.copy()


class _Rows(Points):
    """The rows that are predicted, with what all of a run's predictions of them share."""

    def __init__(self, X: Matrix, h: float | Floats) -> None:
        scaled, width = in_bandwidths(X, h)
        super().__init__(scaled)
        self.gamma = 1 / (2 * width * width)

    @cached_property
    def gaussians(self) -> Floats:
        table = panels.sq_distances(self._panels, self._own(self.X))
        parzen.to_gaussians(table, self.gamma)
        return table


class _Sums(WeightedPredictions):
    """Class sums on fixed rows. A new label adds one kernel column to the previous sums."""

    is_eager = True

    def __init__(self, classifier: _Fitted, X: Matrix, previous: "_Sums | None") -> None:
        super().__init__(classifier, X)
        sample = classifier.sample
        self.h = classifier.h
        self.points: _Rows = _Rows(X, self.h) if previous is None else previous.points
        self.gamma = self.points.gamma
        if previous is not None and sample.extends(previous.classifier.sample):
            known, sums = len(previous.classifier.sample.rows), previous.sums
        else:
            known, sums = 0, np.zeros((sample.n_classes + 1, X.shape[0]))
            sums[-1] = np.inf
        for part, distances in self.points.blocks(self._scaled(sample.rows[known:])):
            labels = sample.y[known:][part].astype(np.intp)
            sums = parzen.absorb(sums, np.ascontiguousarray(distances), labels, self.gamma)
        self.sums: Floats = sums

    @property
    def weights(self) -> Floats:
        return self.sums[:-1]

    def risks(
        self, rows: Ints, labels: Ints, over: Ints, loss: Literal["zero_one", "log"]
    ) -> Floats:
        if not len(rows) or (loss == "zero_one" and not isinstance(self.X, np.ndarray)):
            return super().risks(rows, labels, over, loss)
        # Each distinct row is worked out once, for all its labels. This is faster than np.unique.
        tried = np.bincount(rows) > 0
        candidates, which = tried.nonzero()[0], tried.cumsum()[rows] - 1
        if loss == "zero_one":
            return np.asarray(len(over) - self._confidence(candidates, over)[which, labels])
        sums, points = self.sums.take(over, axis=1), Points(self.points.X[over])
        blocks = (np.ascontiguousarray(b) for _, b in points.blocks(self._scaled(candidates)))
        risks = np.vstack([parzen.log_risks(sums, block, self.gamma) for block in blocks])
        return np.asarray(risks[which, labels])

    def _confidence(self, candidates: Ints, over: Ints) -> Floats:
        size = len(self.points)
        if (
            size <= _TABLED_ROWS
            and 2 * len(candidates) * len(over) > size * size
            and self.X is self.classifier.sample.X
            and self.gamma * self.sums[-1].max() <= 600
        ):
            # This turns negative positions into those that they stand for.
            rows, over = np.arange(size)[candidates], np.arange(size)[over]
            return parzen.tabled_confidence(
                self.sums, self.points.gaussians, rows, over, self.gamma
            )
        Q = np.array(self._scaled(candidates), np.float64, order="C")
        sums, B = self.sums.take(over, axis=1), panels.pack(self.points.X[over])
        return parzen.confidence(sums, B, Q, self.gamma)

    def _scaled(self, rows: Ints) -> Matrix:
        return in_bandwidths(self.classifier.sample.X[rows], self.h)[0]

"""The labels bought so far, and the models fitted to them. It never holds a hidden label."""

from collections.abc import Callable, Sequence
from time import perf_counter
from typing import Any

import numpy as np

from albench.contracts.arrays import Floats, Ints, Matrix, frozen
from albench.contracts.errors import TooFewLabels
from albench.contracts.model import Classifier, Constant, Model
from albench.contracts.sample import Sample
from albench.contracts.state import VoteLedgerView
from albench.contracts.target import Labels, Target


class Fitter:
    """Keeps the latest fit of one model in a run, and refits it only on demand.

    Attributes:
        seconds: The time spent in fitting.
        refusal: Why the model could not be fitted to the latest sample, if it could not. The
            constant predictor then stands in for it.
    """

    def __init__(self, model: Model, clock: Callable[[], float] = perf_counter) -> None:
        self.model = model
        self.seconds = 0.0
        self.refusal: TooFewLabels | None = None
        self._clock = clock
        self._latest: Classifier | None = None

    def fitted(self, sample: Sample) -> Classifier:
        if self._latest is None or self._latest.sample is not sample:
            started = self._clock()
            try:
                self._latest, self.refusal = self.model.train(sample, self._latest), None
            except TooFewLabels as refusal:
                self._latest, self.refusal = Constant(self.model, sample), refusal
            self.seconds += self._clock() - started
        return self._latest


class Ledger:
    """The mutable record behind every `State` of a run.

    Attributes:
        free: For each row, whether it may be queried.
        count: How many rows are labelled.
        fallbacks: How often the choice fell back on pool order.
        outliers: The rows that were bought, and belong to no class.
        relevant: In a search, the class that is sought.
        vote_ledger: With several annotators, the votes from which the labels are derived.
    """

    y: Labels
    _labels: Labels | None
    _shown_labels: Labels

    def __init__(self, X: Matrix, target: Target, fitter: Fitter, seed: int, jobs: int = 1) -> None:
        self.X = X
        self.target = target
        self.fitter = fitter
        self.seed = seed
        self.jobs = jobs
        self.notes: list[str] = []
        self.fallbacks = 0
        self.outliers: Ints = frozen(np.empty(0, np.intp))
        self.costs: Floats | None = None
        self.class_costs: Floats | None = None
        self.relevant: int | None = None
        self.vote_ledger: VoteLedgerView | None = None
        self.rate = 1.0
        self.count = 0
        self.free = np.ones(X.shape[0], bool)
        self._rows = np.empty(X.shape[0], np.intp)
        self._shown_rows = frozen(self._rows.view())
        self._store([])
        self._unlabeled: Ints | None = None
        self._sample: Sample | None = None

    def add(self, rows: Sequence[int], labels: Sequence[Any]) -> None:
        for row, label in zip(rows, labels, strict=True):
            self._rows[self.count] = row
            if self._labels is not None:
                self._labels[self.count] = label
            self.free[row] = False
            self.count += 1
        if self._labels is None:
            self.y = frozen(self.target.join([self.y, self.target.pack(labels)]))
        else:
            self.y = self._shown_labels[: self.count]
        self._unlabeled = self._sample = None

    def replace(self, labels: Sequence[Any], target: Target) -> None:
        """Give the labelled rows other labels. Earlier samples keep theirs."""
        if target is not self.target:
            self.target, self.fitter = target, Fitter(self.fitter.model)
        self._store(labels)
        self._sample = None

    def _store(self, labels: Sequence[Any]) -> None:
        """Preallocates a flat array for the whole pool, since joining at each step is slower."""
        self.y, self._labels = frozen(self.target.pack(labels)), None
        if self.y.ndim == 1:
            self._labels = np.pad(self.y, (0, len(self.free) - len(labels)))
            self._shown_labels = frozen(self._labels.view())

    def hold(self, rows: Sequence[int] | Ints) -> None:
        """Make rows unavailable for queries, without labelling them."""
        self.free[np.asarray(rows, np.intp)] = False
        self._unlabeled = None

    def release(self, rows: Sequence[int] | Ints) -> None:
        """Offer rows again that were held."""
        self.free[np.asarray(rows, np.intp)] = True
        self._unlabeled = None

    def append_point(self, point: Floats) -> int:
        """Add a synthesised point to the pool, and return its position."""
        self.X = frozen(np.vstack([self.X, point]))
        self.free = np.append(self.free, True)
        self._rows = np.pad(self._rows, (0, 1))
        self._store(self.target.unpack(self.y))
        self._shown_rows = frozen(self._rows.view())
        return len(self.free) - 1

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    @property
    def labeled(self) -> Ints:
        return self._shown_rows[: self.count]

    @property
    def unlabeled(self) -> Ints:
        if self._unlabeled is None:
            self._unlabeled = self.free.nonzero()[0]
            self._unlabeled.setflags(write=False)
        return self._unlabeled

    @property
    def sample(self) -> Sample:
        if self._sample is None:
            target = self.target
            self._sample = Sample(self.X, self.labeled, self.y, target.n_classes, self.seed, target)
        return self._sample

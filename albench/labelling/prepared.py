"""A real pool as a model sees it."""

from typing import Any

import numpy as np

from albench.contracts.arrays import Ints, Matrix
from albench.contracts.model import Classifier, Model, Predictions
from albench.contracts.originals import link, linked_rows, take
from albench.contracts.sample import Sample
from albench.contracts.target import Labels, Target
from albench.data.encoding.columns import Encoded
from albench.data.preparation import Preparation
from albench.data.streamed import StoredRows, StreamedRows
from albench.loop.ledger import Fitter
from albench.seeds import derive, global_seed, stream


class PreparedPool:
    """A pool's rows, shuffled and prepared. Its methods take the user's own row numbers.

    Attributes:
        X: The prepared matrix. As in a comparison it is shuffled, so that ties are decided fairly.
        order: The user's row at each position of ``X``.
        position: The inverse of ``order``.
        row_encoder, preparation: They bring new rows into the form of ``X``.
    """

    def __init__(self, rows: Encoded, scale: str, seed: int) -> None:
        self.seed, self.row_encoder, self._given = seed, rows.row_encoder, rows.given
        self.order = stream(seed, "pool").permutation(rows.features.shape[0])
        self.position = np.empty_like(self.order)
        self.position[self.order] = np.arange(len(self.order))
        self.X: Matrix
        self.preparation: Any
        if isinstance(rows.features, StoredRows):
            self.X = StreamedRows(rows.features, self.order, self.position, scale)
            self.preparation = self.X.preparation
        else:
            shuffled = take(rows.features, self.order)
            self.preparation = Preparation(shuffled, scale)
            self.X = link(self.preparation.apply(shuffled), rows.given, self.order)

    def __len__(self) -> int:
        return len(self.order)

    def sample(self, rows: Ints, y: Labels, target: Target) -> Sample:
        """Labelled rows in pool order, so that it does not matter in which order they came."""
        ascending = np.argsort(self.position[rows])
        positions, seed = self.position[rows][ascending], derive(self.seed, "model")
        return Sample(self.X, positions, target.take(y, ascending), target.n_classes, seed, target)

    def without_unlabelled(self, sample: Sample) -> Sample:
        """The same labels, in a pool that holds nothing but their rows."""
        rows = np.arange(len(sample.rows))
        X = link(self.X[sample.rows], take(self._given, self.order[sample.rows]), rows)
        return Sample(X, rows, sample.y, sample.n_classes, sample.seed, sample.target)

    def fit(self, model: Model, sample: Sample) -> Classifier:
        """A model that owes nothing to earlier fits."""
        with global_seed(derive(self.seed, "global", "fit")):
            return Fitter(model).fitted(sample)

    def predictions(self, fitted: Classifier, rows: Ints) -> Predictions:
        return fitted.predictions(linked_rows(self.X, self.position[rows]))

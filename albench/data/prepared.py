"""One seed's view of a data set, which all strategies and models share."""

from typing import Any

import numpy as np

from albench.contracts.arrays import Floats, Matrix, frozen
from albench.contracts.errors import ContractError
from albench.contracts.oracle import Truth
from albench.contracts.originals import is_frame, link, take
from albench.contracts.target import Labels
from albench.data.dataset import Dataset
from albench.data.preparation import Preparation
from albench.data.splits import Split


class PreparedSplit:
    """A split with its features prepared. It holds hidden labels, so no strategy may reach it."""

    def __init__(self, dataset: Dataset, split: Split, scale: str) -> None:
        pool = take(dataset.features, split.pool)
        self._dataset = dataset
        # A strategy can reach these rows through its matrix, so they must not include test rows.
        same = dataset.given is dataset.features
        self._given_pool = pool if same else take(dataset.given, split.pool)
        self._preparation = Preparation(pool, scale)
        self.split = split
        self.target = target = dataset.label_kind
        self.truth = Truth(
            self._preparation.apply(pool),
            frozen(dataset.y[split.pool]),
            target.n_classes,
            None if dataset.costs is None else frozen(dataset.costs[split.pool]),
            target.task,
            dataset.votes_on(split.pool),
        )
        self.test_X = self.truth.X[:0]
        if len(split.test):
            self.test_X = self._preparation.apply(take(dataset.features, split.test))
        self.test_y = frozen(dataset.y[split.test])
        self.rare = target.rare(dataset.known_y)

    def pool_view(self) -> Matrix:
        """The prepared pool for one run. Each run gets its own view, so none can affect another."""
        return link(self.truth.X, self._given_pool, np.arange(len(self.split.pool)))

    def test_view(self) -> Matrix:
        """The same for the test rows."""
        return link(self.test_X, self._dataset.given, self.split.test)

    def given_row(self, position: int) -> Any:
        """A row of the pool as the user gave it. That of a frame is a dict."""
        rows = take(self._given_pool, np.array([position]))
        if is_frame(rows):
            return rows.to_dict("records")[0]
        row = rows[0] if isinstance(rows, np.ndarray) else rows.toarray()[0]
        return row.item() if isinstance(row, np.generic) else row

    def check_unchanged(self, view: Matrix) -> None:
        """The arrays are read-only, but a sparse matrix's can be replaced."""
        X = self.truth.X
        parts = () if isinstance(X, np.ndarray) else ("data", "indices", "indptr")
        same = (np.array_equal(getattr(view, part), getattr(X, part)) for part in parts)
        if view.shape != X.shape or not all(same):
            raise ContractError("it changed the features that it was given; work on a copy")

    def restore(self, points: Floats) -> Floats:
        """Prepared points, (m, d), in the data's own units."""
        return self._preparation.restore(points)

    def label(self, points: Floats) -> Labels:
        """The true labels of prepared points that are in no row."""
        assert self._dataset.labeler is not None
        return self.target.encode(self._dataset.labeler(self.restore(points)))

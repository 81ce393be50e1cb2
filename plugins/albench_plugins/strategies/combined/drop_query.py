"""Rows whose class changes when features are dropped."""

from dataclasses import dataclass, field

import numpy as np

from albench import Classifier, Ints, Matrix, Sample, State, Strategy
from albench_plugins.models.logistic import Logistic
from albench_plugins.parameters import Count, Fraction
from albench_plugins.strategies.maths.embeddings import UnitRows
from albench_plugins.strategies.representative.clusters import near_centres

_SHORTLIST = 25
_BLOCK_CELLS = 1 << 22


@dataclass(eq=False)
class DropQuery(Strategy):
    """A diverse batch of the rows whose predicted class changes when most features are dropped.

    A linear classifier of the embedding predicts each row ``repeats`` more times, with the share
    ``rate`` of its features dropped and the rest scaled by 1 / (1 − rate). The shortlist is the
    rows whose class changes in over half of those; while that leaves fewer than 25 n, one change
    fewer will do, down to one. The picks are the rows nearest to n k-means centres of the
    shortlist, at unit length. Before there is a model, every row is on the shortlist.

    The classifier is the run's model if that is a logistic regression. For any other model, it is
    ``logistic`` with its defaults, fitted to that model's embedding.

    Source: Gupte, Aklilu, Nirschl and Yeung-Levy (2024), as dal-toolbox does it. scikit-activeml's
    version neither rescales, normalises nor has the rule of 25 n.

    Departures: the first ``candidates`` unlabelled rows take part, or all for None, and at least
    25 n.

    Cost: ``repeats`` predictions of the candidates, and one k-means of the shortlist, a round.
    """

    rate: Fraction = 0.75
    repeats: Count = 3
    candidates: Count | None = 10_000
    _head: Logistic = field(default_factory=Logistic, init=False, repr=False)

    def query(self, state: State, n: int) -> Ints:
        rows = state.unlabeled[: self.candidates and max(self.candidates, _SHORTLIST * n)]
        if state.has_model:
            changes, least = self._changes(state, rows), self.repeats // 2 + 1
            while least > 1 and np.count_nonzero(changes >= least) < _SHORTLIST * n:
                least -= 1
            if np.count_nonzero(changes >= least) < n:
                state.note("At times too few rows changed class, so some picks were random.")
                return rows[np.argsort(changes < least, kind="stable")[:n]]
            rows = rows[changes >= least]
        return rows[near_centres(UnitRows(state.embeddings)[rows], n, state.rng)]

    def _changes(self, state: State, rows: Ints) -> Ints:
        """How often each row's class changes."""
        Z, classifier = state.embeddings, self._classifier(state)
        changes = np.zeros(len(rows), np.intp)
        step = max(1, _BLOCK_CELLS * Z.shape[0] // max(1, Z.size))
        for start in range(0, len(rows), step):
            block = Z[rows[start : start + step]]
            usual = classifier.predict(block)
            for _ in range(self.repeats):
                said = classifier.predict(_dropped(block, self.rate, state.rng))
                changes[start : start + step] += said != usual
        return changes

    def _classifier(self, state: State) -> Classifier:
        Z, known = state.embeddings, state.sample
        if Z is state.X and "logistic" in state.model.learner.offers:
            return state.model
        return self._head.train(Sample(Z, known.rows, known.y, known.n_classes, known.seed))


def _dropped(X: Matrix, rate: float, rng: np.random.Generator) -> Matrix:
    """Only cells that are not zero draw a number, so a sparse pool gets a dense one's draws."""
    X = X.copy()
    cells = X.reshape(-1) if isinstance(X, np.ndarray) else X.data
    filled = np.flatnonzero(cells)
    cells[filled] *= (rng.random(len(filled)) >= rate) / (1 - rate)
    return X

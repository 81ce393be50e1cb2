"""Linear learners that see each label once, in the order in which it was bought."""

from dataclasses import dataclass

import numpy as np

from albench import Classifier, Floats, Matrix, Model, Sample
from albench_plugins.kernels.centring import centred
from albench_plugins.models.far_columns import far_columns
from albench_plugins.parameters import Positive

REVISION = 2

# The bias moves by steps of 1, so it cannot make up for a column that is farther from zero.
_FAR = 3


class _Online(Model):
    """One weight vector per class, with a bias. A step moves the true class and its best rival.

    Each moves by τx/2, so that with two classes their difference is the textbook binary rule.
    A column that is far from zero is centred on the pool's median. Such a column, and one that
    varies far more than the others, is shrunk to a spread of 1.
    """

    offers = ("decision",)

    def step(self, margin: float, sq_norm: float) -> float:
        """τ, from the true class's lead over its rival and ‖[x, 1]‖²."""
        raise NotImplementedError

    def fit(self, sample: Sample, previous: Classifier | None) -> Classifier:
        if isinstance(previous, _Linear) and sample.extends(previous.sample):
            known, weights = len(previous.sample.rows), previous.weights.copy()
            centre, unit = previous.centre, previous.unit
        else:
            known, weights = 0, np.zeros((sample.n_classes, sample.X.shape[1] + 1))
            centre, unit = _centre_and_unit(sample.X)
        for row, label in zip(sample.rows[known:], sample.y[known:], strict=True):
            features = sample.X[row : row + 1]
            features = features if isinstance(features, np.ndarray) else features.toarray()
            x = np.append((features - centre) / unit, 1)
            scores = weights @ x
            own, scores[label] = scores[label], -np.inf
            rival = scores.argmax()
            move = self.step(own - scores[rival], x @ x) / 2 * x
            weights[label] += move
            weights[rival] -= move
        return _Linear(self, sample, weights, centre, unit)


def _centre_and_unit(X: Matrix) -> tuple[Floats, Floats]:
    centre, spread = far_columns(X, _FAR)
    if isinstance(X, np.ndarray):
        # Such a column, as of times in seconds, may have been centred already.
        deviation = X.std(axis=0)
        usual = max(np.quantile(deviation, 0.5, method="lower"), 1)
        spread = np.where(deviation > _FAR * usual, deviation, spread)
    return centre, np.maximum(spread, 1)


class _Linear(Classifier):
    def __init__(
        self, learner: Model, sample: Sample, weights: Floats, centre: Floats, unit: Floats
    ) -> None:
        super().__init__(learner, sample)
        self.weights, self.centre, self.unit = weights, centre, unit

    def decision_function(self, X: Matrix) -> Floats:
        X, weights = centred(X, self.centre), self.weights / np.append(self.unit, 1)
        if len(weights) == 2:
            difference = weights[1] - weights[0]
            return np.asarray(X @ difference[:-1] + difference[-1])
        seen = self.sample.classes
        scores = np.full((X.shape[0], len(weights)), -np.inf)
        scores[:, seen] = X @ weights[seen, :-1].T + weights[seen, -1]
        return scores


class Perceptron(_Online):
    """The online perceptron: w += y·x after a mistake."""

    def step(self, margin: float, sq_norm: float) -> float:
        return float(margin <= 0)


@dataclass(eq=False)
class PassiveAggressive(_Online):
    """The online PA-I learner (Crammer et al. 2006): w += min(C, hinge loss / ‖x‖²) · y·x."""

    C: Positive = 1.0

    def step(self, margin: float, sq_norm: float) -> float:
        return min(self.C, max(0.0, 1 - margin) / sq_norm)

"""Linear learners that see each label once, in the order in which it was bought."""

from dataclasses import dataclass

import numpy as np

from albench import Classifier, Floats, Matrix, Model, Sample
from albench_plugins.parameters import Positive


class _Online(Model):
    """One weight vector per class, with a bias. A step moves the true class and its best rival.

    Each moves by τx/2, so that with two classes their difference is the textbook binary rule.
    """

    offers = ("decision",)

    def step(self, margin: float, sq_norm: float) -> float:
        """τ, from the true class's lead over its rival and ‖[x, 1]‖²."""
        raise NotImplementedError

    def fit(self, sample: Sample, previous: Classifier | None) -> Classifier:
        if isinstance(previous, _Linear) and sample.extends(previous.sample):
            known, weights = len(previous.sample.rows), previous.weights.copy()
        else:
            known, weights = 0, np.zeros((sample.n_classes, sample.X.shape[1] + 1))
        for row, label in zip(sample.rows[known:], sample.y[known:], strict=True):
            features = sample.X[row : row + 1]
            x = np.append(features if isinstance(features, np.ndarray) else features.toarray(), 1)
            scores = weights @ x
            own, scores[label] = scores[label], -np.inf
            rival = scores.argmax()
            move = self.step(own - scores[rival], x @ x) / 2 * x
            weights[label] += move
            weights[rival] -= move
        return _Linear(self, sample, weights)


class _Linear(Classifier):
    def __init__(self, learner: Model, sample: Sample, weights: Floats) -> None:
        super().__init__(learner, sample)
        self.weights = weights

    def decision_function(self, X: Matrix) -> Floats:
        if len(self.weights) == 2:
            difference = self.weights[1] - self.weights[0]
            return np.asarray(X @ difference[:-1] + difference[-1])
        seen = self.sample.classes
        scores = np.full((X.shape[0], len(self.weights)), -np.inf)
        scores[:, seen] = X @ self.weights[seen, :-1].T + self.weights[seen, -1]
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

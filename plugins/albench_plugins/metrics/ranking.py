"""Metrics of the model's scores, not only of its predicted classes."""

import numpy as np

from albench import Evaluation, Floats, Metric


class _OneAgainstRest(Metric):
    """Of the rare class if there are two, else the mean over the classes in the test set."""

    needs = ("margins",)

    def of_counts(self, positives: Floats, negatives: Floats) -> float:
        """The metric, from how many rows of each side have each distinct score, best first."""
        raise NotImplementedError

    def score(self, evaluation: Evaluation) -> float:
        predictions, present = evaluation.predictions, np.unique(evaluation.y)
        if len(present) < 2:
            raise ValueError("the test set holds one class, so a ranking metric is undefined")
        soft = "probabilities" in predictions.classifier.learner.offers
        scores = predictions.proba if soft else predictions.decision
        if scores.ndim == 1:
            scores = np.column_stack([-scores, scores])
        values = []
        for k in [evaluation.rare] if scores.shape[1] == 2 else present:
            level = np.unique(-scores[:, k], return_inverse=True)[1]
            positives = np.bincount(level, evaluation.y == k).astype(float)
            values.append(self.of_counts(positives, np.bincount(level) - positives))
        return float(np.mean(values))


class RocAuc(_OneAgainstRest):
    """The area under the ROC curve; with more than two classes, its mean, one against the rest."""

    def of_counts(self, positives: Floats, negatives: Floats) -> float:
        above = positives.cumsum() - positives / 2
        return float(above @ negatives / (positives.sum() * negatives.sum()))


class AveragePrecision(_OneAgainstRest):
    """Average precision of the rare class; with more than two classes, its mean over them."""

    def of_counts(self, positives: Floats, negatives: Floats) -> float:
        precision = positives.cumsum() / (positives + negatives).cumsum()
        return float(precision @ positives / positives.sum())


class LogLoss(Metric):
    """The mean of −ln p(true class), with p at least 2⁻⁵². Lower is better."""

    higher_is_better = False
    needs = ("probabilities",)

    def score(self, evaluation: Evaluation) -> float:
        p = evaluation.predictions.proba[np.arange(len(evaluation.y)), evaluation.y]
        return float(-np.log(np.maximum(p, 2.0**-52)).mean())

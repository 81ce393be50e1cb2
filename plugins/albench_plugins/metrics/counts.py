"""Metrics of the confusion matrix."""

import math

from albench import Evaluation, Metric


def _margins(evaluation: Evaluation) -> tuple[list[int], list[int]]:
    """Right predictions and test rows per class. For a few classes, lists beat arrays."""
    confusion = evaluation.confusion
    return confusion.diagonal().tolist(), confusion.sum(axis=1).tolist()


class Accuracy(Metric):
    """The share of test rows predicted right."""

    def score(self, evaluation: Evaluation) -> float:
        return float(sum(evaluation.confusion.diagonal().tolist()) / len(evaluation.y))


class BalancedAccuracy(Metric):
    """The mean recall of the classes in the test set."""

    def score(self, evaluation: Evaluation) -> float:
        recalls = [right / true for right, true in zip(*_margins(evaluation), strict=True) if true]
        return sum(recalls) / len(recalls)


class F1(Metric):
    """F1 of the rare class if there are two classes, else the mean F1 of the classes."""

    def score(self, evaluation: Evaluation) -> float:
        confusion = evaluation.confusion
        right, sizes = confusion.diagonal(), confusion.sum(axis=0) + confusion.sum(axis=1)
        if len(sizes) == 2:
            return float(2 * right[evaluation.rare] / max(sizes[evaluation.rare], 1))
        return float((2 * right[sizes > 0] / sizes[sizes > 0]).mean())


class Matthews(Metric):
    """Matthews' correlation coefficient, 0 where it is undefined."""

    def score(self, evaluation: Evaluation) -> float:
        confusion = evaluation.confusion.astype(float)
        true, predicted, size = confusion.sum(axis=1), confusion.sum(axis=0), confusion.sum()
        spread = (size**2 - true @ true) * (size**2 - predicted @ predicted)
        covariance = confusion.trace() * size - true @ predicted
        return float(covariance / math.sqrt(spread)) if spread else 0.0

"""Metrics for rows with several tags."""

import numpy as np
from numpy.typing import NDArray

from albench import Evaluation, Floats, Ints, Metric, Predictions


def _f1(confusion: Ints) -> Floats:
    """Of each table (…, 2, 2) of no and yes. It is 0 where nothing is true or predicted."""
    right = 2 * confusion[..., 1, 1]
    return np.asarray(right / np.maximum(right + confusion[..., 0, 1] + confusion[..., 1, 0], 1))


class MicroF1(Metric):
    """F1 over all pairs of a row and a tag, so that common tags count most."""

    tasks = ("multilabel",)

    def score(self, evaluation: Evaluation) -> float:
        return float(_f1(evaluation.confusion.sum(axis=0)))


class MacroF1(Metric):
    """The mean F1 of the tags. One that no test row has counts as 0."""

    tasks = ("multilabel",)

    def score(self, evaluation: Evaluation) -> float:
        return float(_f1(evaluation.confusion).mean())


class HammingLoss(Metric):
    """The share of the pairs of a row and a tag that are predicted wrongly."""

    tasks = ("multilabel",)
    higher_is_better = False

    def score(self, evaluation: Evaluation) -> float:
        confusion = evaluation.confusion.sum(axis=0)
        return float(1 - confusion.trace() / confusion.sum())


class RankingLoss(Metric):
    """How often a tag that a row lacks scores at least as high as one that it has."""

    tasks = ("multilabel",)
    needs = ("margins",)
    higher_is_better = False

    def score(self, evaluation: Evaluation) -> float:
        predictions = evaluation.predictions
        truth = predictions.classifier.sample.target.indicator(evaluation.y)

        def losses(block: Predictions) -> Floats:
            scores = block.proba if "probabilities" in block.offers else block.decision
            return _misranked(truth[block.rows].toarray() > 0, scores)

        return float(predictions.by_blocks(losses).mean())


def _misranked(has: NDArray[np.bool_], scores: Floats) -> Floats:
    """For each row, the share of its pairs of a present and an absent tag that are out of order."""
    # Of equal scores, that of a present tag comes first, so that a tie counts as an error.
    in_order = np.take_along_axis(has, np.lexsort((~has, scores)), axis=1)
    present = has.sum(axis=1)
    wrong = (in_order.cumsum(axis=1) * ~in_order).sum(axis=1)
    return np.asarray(wrong / np.maximum(present * (has.shape[1] - present), 1))

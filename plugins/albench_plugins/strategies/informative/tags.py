"""Strategies for rows with several tags."""

import numpy as np

from albench import Floats, Predictions, Sample, State, Strategy
from albench_plugins.models.logistic import Logistic


class MeanMargin(Strategy):
    """The rows whose tags are on average closest to their boundaries.

    It minimises the mean over the tags of |2 p − 1| or, for a model with only a decision function,
    of |f|. Tags that no labelled row has, or every one, play no part.

    Source: Singh, Curran and Cunningham (2009).

    Cost: one prediction of the pool.
    """

    tasks = ("multilabel",)
    needs = ("margins",)

    def score(self, state: State) -> Floats:
        return -mean_margins(state)[state.unlabeled]


def mean_margins(state: State) -> Floats:
    """For each row of the pool, the mean margin of the tags on which the labelled rows differ."""
    shares = state.sample.target.shares(state.y)
    differ = (shares > 0) & (shares < 1)

    def mean(block: Predictions) -> Floats:
        scores = 2 * block.proba - 1 if "probabilities" in block.offers else block.decision
        return np.asarray(np.abs(scores[:, differ]).mean(axis=1))

    return state.predictions.by_blocks(mean)


class MMC(Strategy):
    """The rows on which the model would lose most, if their likeliest tags were right.

    A second logistic regression predicts a row's number of tags m from its probabilities, sorted
    and scaled to sum to 1. With S the m likeliest tags, a pick maximises

        Σ_{t in S} (1 − p_t) + Σ_{t not in S} p_t

    Source: maximum loss reduction with maximal confidence (Yang, Sun, Wang and Chen 2009).

    Departures: as in libact, 2 p − 1 stands for the output of the authors' support vector machines.

    Cost: one prediction of the pool, and one small fit.
    """

    tasks = ("multilabel",)
    needs = ("probabilities",)

    def score(self, state: State) -> Floats:
        known = _profiles(_descending(state.model.predict_proba(state.X[state.labeled])))
        counts, classes = np.unique(list(map(len, state.y)), return_inverse=True)
        counter = Logistic().train(Sample(known, np.arange(len(known)), classes, len(counts), 0))

        def loss(block: Predictions) -> Floats:
            p = _descending(block.proba)
            supposed = np.arange(p.shape[1]) < counts[counter.predict(_profiles(p)), None]
            return np.asarray(np.abs(supposed - p).sum(axis=1))

        return state.predictions.by_blocks(loss)[state.unlabeled]


def _descending(p: Floats) -> Floats:
    return -np.sort(-p, axis=1)


def _profiles(p: Floats) -> Floats:
    return np.asarray(p / np.maximum(p.sum(axis=1, keepdims=True), 1e-300))


class TagCount(Strategy):
    """The rows whose predicted number of tags is farthest from that of the labelled rows.

    It maximises |number of tags predicted − mean number of tags in L|.

    Source: label cardinality inconsistency (Li and Guo 2013).

    Cost: one prediction of the pool.
    """

    tasks = ("multilabel",)

    def score(self, state: State) -> Floats:
        predicted = np.array(list(map(len, state.predictions.labels[state.unlabeled])))
        return np.asarray(np.abs(predicted - np.mean(list(map(len, state.y)))))

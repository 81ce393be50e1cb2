"""A model's score on the unlabelled rows, from a uniform sample that it has not learnt from.

Cross-validation cannot give it, since the rows that a strategy chooses are the hard ones.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.stats import betabinom

from albench.contracts.arrays import Floats, Ints
from albench.contracts.metric import Evaluation, Metric
from albench.contracts.model import Predictions
from albench.contracts.originals import linked_rows
from albench.contracts.state import State
from albench.contracts.target import Labels

#: With fewer rows than this, nothing is estimated.
FEWEST = 5

_TAIL = 0.025
_RESAMPLES = 400
_MOST_ROWS = 2000
_VAST = 20_000


@dataclass(frozen=True)
class Estimate:
    """A score, and an interval that holds the true one in 95% of campaigns."""

    value: float
    low: float
    high: float


def count_in(hits: int, drawn: int, population: int) -> Estimate:
    """How many rows of a population are hits, if ``hits`` of ``drawn`` other rows like them are.

    The interval is Clopper and Pearson's, widened for the population's own chance.
    """
    # The quantiles take time in proportion to the population, and hardly move beyond this one.
    size = min(population, _VAST)
    low = betabinom.ppf(_TAIL, size, hits, drawn - hits + 1) if hits else 0
    high = betabinom.ppf(1 - _TAIL, size, hits + 1, drawn - hits) if hits < drawn else size
    return Estimate(
        *(float(share * population) for share in (hits / drawn, low / size, high / size))
    )


def accuracy(right: Any, unlabelled: int) -> Estimate:
    """From whether the model is right on each held-out row."""
    count = count_in(int(right.sum()), len(right), unlabelled)
    value = float(right.mean())
    return Estimate(value, min(value, count.low / unlabelled), max(value, count.high / unlabelled))


def recall(found: int, is_relevant: Any, unlabelled: int) -> Estimate:
    """The share of all relevant rows that are ``found``, from whether each held-out row is one."""
    left = count_in(int(is_relevant.sum()), len(is_relevant), unlabelled)
    # A sample with no hit does not show that none is left, so half a hit is added (Jeffreys).
    expected = (is_relevant.sum() + 0.5) / (len(is_relevant) + 1) * unlabelled
    value, low, high = (float(found / (found + n or 1)) for n in (expected, left.high, left.low))
    return Estimate(value, min(value, low), max(value, high) if found else 1.0)


class Scorer:
    """Scores a model by any metric.

    Args:
        y: The labels of the held-out rows.
        rare: The class that a metric such as F1 is about.
    """

    def __init__(self, metric: Metric, state: State, y: Labels, rare: int) -> None:
        self._metric, self._state, self._y, self._rare = metric, state, y, rare

    def score(self, held_out: Predictions) -> float:
        return self._score(held_out, np.arange(self._y.shape[0]), self._y)

    def estimate(self, on_rows: Predictions, unlabelled: int, rng: np.random.Generator) -> Estimate:
        """A Bayesian bootstrap, which allows for the worst and the best rows that it has not seen.

        A plain bootstrap of ten right answers would claim certainty. So each bound is taken with a
        made-up row of its own extreme in the sample. For accuracy, that is Clopper and Pearson's
        interval.

        Args:
            on_rows: Predictions for the held-out rows, followed by some unlabelled ones.
            unlabelled: How many rows the score is about.
        """
        target = on_rows.classifier.sample.target
        seen, draws = np.arange(self._y.shape[0]), min(max(unlabelled, FEWEST), _MOST_ROWS)
        value = self._score(on_rows, seen, self._y)
        bounds = [value]
        for worst in (True, False):
            extra, labels, weights = target.extreme_rows(self._y, on_rows, worst)
            rows, y = np.append(seen, extra), target.join([self._y, labels])
            present = set(target.unpack(self._y))
            is_new = [label not in present for label in target.unpack(labels)]
            scores = []
            for shares in rng.dirichlet(np.append(np.ones(len(seen)), weights), _RESAMPLES):
                counts = rng.multinomial(draws, shares)
                # A class that the sample lacks must still count in a mean over classes.
                counts[len(seen) :] = np.maximum(counts[len(seen) :], is_new)
                drawn = np.arange(len(rows)).repeat(counts)
                scores.append(self._score(on_rows, rows[drawn], target.take(y, drawn)))
            tail = _TAIL if worst == self._metric.higher_is_better else 1 - _TAIL
            bounds.append(float(np.quantile(scores, tail)))
        return Estimate(value, min(bounds), max(bounds))

    def _score(self, predictions: Predictions, rows: Ints, y: Labels) -> float:
        evaluation = Evaluation(y, _Some(predictions, rows), self._state, self._rare, y)
        return float(self._metric.score(evaluation))


class _Some(Predictions):
    """Some rows of other predictions, which may repeat. Nothing is predicted again."""

    def __init__(self, whole: Predictions, rows: Ints) -> None:
        self.classifier, self._whole, self._rows = whole.classifier, whole, rows

    @cached_property
    def X(self) -> Any:
        return linked_rows(self._whole.X, self._rows)

    @cached_property
    def proba(self) -> Floats:
        return self._whole.proba[self._rows]

    @cached_property
    def decision(self) -> Floats:
        return self._whole.decision[self._rows]

    @cached_property
    def labels(self) -> Labels:
        return self._whole.labels[self._rows]

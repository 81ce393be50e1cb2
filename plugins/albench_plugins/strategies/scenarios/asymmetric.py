"""Randomised querying near the boundary, with more room on one class's side."""

from dataclasses import dataclass, field

import numpy as np

from albench import Floats, Ints, State, Strategy, best
from albench_plugins.parameters import Positive

_MOST_FAVOUR = 10.0
_WINDOW = 1000


@dataclass(eq=False)
class _Randomised(Strategy):
    """Gives a row the probability c / (m + c), where m is its margin and c is its class's."""

    needs = ("margins",)
    adapt: bool = field(default=True, kw_only=True)
    _tuned: tuple[int, int, Floats] | None = field(default=None, init=False, repr=False)

    def scales(self, state: State, predicted: Ints, stream: bool = False) -> Floats:
        """c for each class, given the predicted classes of the rows seen."""
        raise NotImplementedError

    def score(self, state: State) -> Floats:
        predicted = state.predictions.labels[state.unlabeled]
        c = self.scales(state, predicted)[predicted]
        return c / (state.predictions.log_margin[state.unlabeled] + c)

    def query(self, state: State, n: int) -> Ints:
        # The n largest of weight / Exp(1) are a weighted draw without replacement.
        weights = self.score(state)
        return state.unlabeled[best(weights / state.rng.exponential(size=len(weights)), n)]

    def accept(self, state: State, row: int) -> bool:
        predictions, bought = state.predictions, len(state.labeled)
        if self._tuned is None or self._tuned[0] != bought or row >= self._tuned[1]:
            c = self.scales(state, predictions.labels[: row + 1], stream=True)
            if self.adapt:
                recent = slice(max(0, row + 1 - _WINDOW), row + 1)
                relative = predictions.log_margin[recent] / c[predictions.labels[recent]]
                c = c * _factor_for(relative, state.rate)
            # The rate drifts as the stream shortens, so c is tuned again even with no new label.
            self._tuned = bought, row + 1 + (state.X.shape[0] - row) // 20, c
        own = self._tuned[2][predictions.labels[row]]
        if self.adapt and state.rate >= 1:
            return True
        return bool(state.rng.random() * (predictions.log_margin[row] + own) < own)


@dataclass(eq=False)
class Asymmetric(_Randomised):
    """Query near the boundary at random, and more readily on one class's side.

    With margin m (|f|, or the gap between the two best log-probabilities) and predicted class ŷ,
    a row has the probability, or in a pool the weight,

        c_ŷ / (m + c_ŷ)

    ``c_pos`` is for the class that is rarest among labels and predictions, and ``c_neg`` for the
    others. A stream follows the authors' advice, and gives the common class the larger c. If
    neither is given, c falls with a class's rarity from 1 to a tenth of that; if one is,
    c_neg = 10 · c_pos. There, ``adapt`` scales every c so that the budget lasts exactly to the end,
    which compares rules at equal labels.

    Source: Zhang, Yang and Srinivasan (2016).

    Departures: the source has no ``adapt``, and no rule for a pool. In a pool the defaults favour
    the rare class: c grows with rarity from 0.1 up to tenfold, or c_pos = 10 · c_neg.

    Cost: one prediction of the pool.
    """

    c_pos: Positive | None = None
    c_neg: Positive | None = None

    def scales(self, state: State, predicted: Ints, stream: bool = False) -> Floats:
        counts = np.bincount(np.append(state.y, predicted), minlength=state.n_classes)
        if self.c_pos is None and self.c_neg is None:
            rarity = np.minimum(counts.max() / np.maximum(counts, 1), _MOST_FAVOUR)
            return np.asarray(1 / rarity if stream else 0.1 * rarity)
        ratio = 1 / _MOST_FAVOUR if stream else _MOST_FAVOUR
        c_neg = self.c_neg or (self.c_pos or 1) / ratio
        scales = np.full(state.n_classes, float(c_neg))
        seen = state.sample.classes[::-1]
        scales[seen[counts[seen].argmin()]] = self.c_pos or c_neg * ratio
        return scales


@dataclass(eq=False)
class Symmetric(_Randomised):
    """Query near the boundary at random, alike on every side.

    A row of margin m has the probability, or in a pool the weight, c / (m + c). In a stream,
    ``adapt`` scales c so that the budget lasts exactly to the end.

    Source: Cesa-Bianchi, Gentile and Zaniboni (2006).

    Cost: one prediction of the pool.
    """

    c: Positive = 0.1

    def scales(self, state: State, predicted: Ints, stream: bool = False) -> Floats:
        return np.full(state.n_classes, float(self.c))


def _factor_for(margins: Floats, rate: float) -> float:
    """The a at which a / (m + a) has the mean ``rate`` over the margins m."""
    low, high = -30.0, 30.0
    for _ in range(14):
        middle = (low + high) / 2
        factor = np.exp(middle)
        if (factor / (margins + factor)).sum() < rate * len(margins):
            low = middle
        else:
            high = middle
    return float(factor)

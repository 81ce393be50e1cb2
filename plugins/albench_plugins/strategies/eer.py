"""Expected error reduction."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from albench import Floats, Ints, State, Strategy, best
from albench_plugins.parameters import Count
from albench_plugins.strategies.sampling import some, spread
from albench_plugins.strategies.uncertainty import Entropy


@dataclass(eq=False)
class ExpectedErrorReduction(Strategy):
    """The rows whose label would leave the model surest of all the others.

    With p⁺ the posterior after adding (x, y), the risk R(x, y) is Σ (1 − max p⁺) over the
    unlabelled rows, or Σ entropy(p⁺) for ``loss=log``. It minimises

        Σ_y p(y|x) · R(x, y)     labels=all
        R(x, likeliest y)        labels=likely
        min_y R(x, y)            labels=optimistic

    After a wrong guess, ``optimistic`` makes one query by entropy. Each round tries ``candidates``
    random rows, or the batch's size if that is more, and sums over ``sample`` random rows. None
    means all.

    Source: Roy and McCallum (2001); Guo and Greiner (2007) for ``optimistic``.

    Cost: candidates × K look-aheads. One is O(sample) for parzen, and a refit for other models.
    """

    loss: Literal["zero_one", "log"] = "zero_one"
    labels: Literal["all", "likely", "optimistic"] = "all"
    candidates: Count | None = 50
    sample: Count | None = 500
    needs = ("probabilities",)
    _guesses: dict[int, int] = field(default_factory=dict, init=False, repr=False)

    def score(self, state: State) -> Floats:
        return self._worth(state, 1)

    def query(self, state: State, n: int) -> Ints:
        guesses, self._guesses = self._guesses, {}
        bought = zip(state.labeled[-n:].tolist(), state.y[-n:].tolist(), strict=True)
        if any(guesses.get(row, label) != label for row, label in bought):
            return Entropy().query(state, n)
        return state.unlabeled[best(self._worth(state, n), n)]

    def _worth(self, state: State, n: int) -> Floats:
        """Minus each row's risk, and −∞ for rows not tried."""
        unlabeled, predictions = state.unlabeled, state.predictions
        tried = some(state, len(unlabeled), self.candidates and max(self.candidates, n))
        over = unlabeled[some(state, len(unlabeled), self.sample)]
        p = predictions.proba[unlabeled[tried]]
        if self.labels == "likely":
            p = np.eye(state.n_classes)[p.argmax(axis=1)]
        elif self.labels == "optimistic":
            p[:, state.sample.classes] = 1
        rows, labels = p.nonzero()
        risks = np.zeros(p.shape)
        risks[rows, labels] = predictions.risks(unlabeled[tried[rows]], labels, over, self.loss)
        if self.labels == "optimistic":
            risks[p == 0] = np.inf
            guesses = risks.argmin(axis=1).tolist()
            self._guesses = dict(zip(unlabeled[tried].tolist(), guesses, strict=True))
            risk = risks.min(axis=1)
        else:
            risk = (p * risks).sum(axis=1)
        return spread(tried, -risk, len(unlabeled))

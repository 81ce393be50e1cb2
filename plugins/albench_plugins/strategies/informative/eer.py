"""Expected error reduction."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from albench import Floats, Ints, State, Strategy, best
from albench_plugins.parameters import Count
from albench_plugins.strategies.informative.uncertainty import Entropy
from albench_plugins.strategies.maths import laplace
from albench_plugins.strategies.maths.sampling import some, spread

REVISION = 2

_MOST_EXACT_CLASSES = 10
_MOST_EXACT_WEIGHTS = 4000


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

    Departures: ``look_ahead=laplace`` spares a logistic model its refits. It replaces the loss of
    the labelled rows by a quadratic for each class, and keeps that of the new row. ``auto`` does so
    beyond ten classes and 4,000 weights, and says so. Elsewhere it is ``exact``.

    Cost: candidates × K look-aheads. One is O(sample) for parzen, O(sample × K) by Laplace's
    approximation, and else a refit.
    """

    loss: Literal["zero_one", "log"] = "zero_one"
    labels: Literal["all", "likely", "optimistic"] = "all"
    candidates: Count | None = 50
    sample: Count | None = 500
    look_ahead: Literal["auto", "exact", "laplace"] = "auto"
    needs = ("logistic|probabilities",)
    _guesses: dict[int, int] = field(default_factory=dict, init=False, repr=False)

    def __post_init__(self) -> None:
        if self.look_ahead == "laplace":
            self.needs = ("logistic",)

    def score(self, state: State) -> Floats:
        return self._worth(state, 1)

    def query(self, state: State, n: int) -> Ints:
        guesses, self._guesses = self._guesses, {}
        bought = zip(state.labeled[-n:].tolist(), state.y[-n:].tolist(), strict=True)
        if any(guesses.get(row, label) != label for row, label in bought):
            return Entropy().query(state, n)
        return state.unlabeled[best(self._worth(state, n), n)]

    def _worth(self, state: State, n: int) -> Floats:
        """Each row's negated risk, and −∞ for rows not tried."""
        unlabeled, predictions = state.unlabeled, state.predictions
        tried = some(state, len(unlabeled), self.candidates and max(self.candidates, n))
        over = unlabeled[some(state, len(unlabeled), self.sample)]
        p = predictions.proba[unlabeled[tried]]
        if self.labels == "likely":
            p = np.eye(state.n_classes)[p.argmax(axis=1)]
        elif self.labels == "optimistic":
            p[:, state.sample.classes] = 1
        risks = np.zeros(p.shape)
        if (approximate := self._laplace_risks(state, unlabeled[tried], over)) is not None:
            risks[:, state.sample.classes] = approximate
        else:
            rows, labels = p.nonzero()
            risks[rows, labels] = predictions.risks(unlabeled[tried[rows]], labels, over, self.loss)
        if self.labels == "optimistic":
            risks[p == 0] = np.inf
            guesses = risks.argmin(axis=1).tolist()
            self._guesses = dict(zip(unlabeled[tried].tolist(), guesses, strict=True))
            risk = risks.min(axis=1)
        else:
            risk = (p * risks).sum(axis=1)
        return spread(tried, -risk, len(unlabeled))

    def _laplace_risks(self, state: State, rows: Ints, over: Ints) -> Floats | None:
        """The risks by Laplace's approximation, (rows, classes seen), or None if it is not used."""
        if not self._approximates(state):
            return None
        try:
            risks = laplace.risks(state, rows, over, self.loss)
        except ArithmeticError:
            if self.look_ahead == "laplace":
                raise
            state.note("The look-ahead refits, which is slow. Scaled features would spare it that.")
            return None
        state.note("The look-ahead is Laplace's approximation; look_ahead=exact refits.")
        return risks

    def _approximates(self, state: State) -> bool:
        if self.look_ahead != "auto":
            return self.look_ahead == "laplace"
        return (
            "logistic" in state.predictions.offers
            and state.n_classes > _MOST_EXACT_CLASSES
            and state.n_classes * (state.X.shape[1] + 1) > _MOST_EXACT_WEIGHTS
        )

"""Selective sampling in the region of disagreement."""

import math
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from albench import Classifier, Ints, Sample, State, Strategy
from albench_plugins.parameters import Count, NonNegative

# How many times each label counts against the made-up background.
_EMPHASIS = 4


@dataclass(eq=False)
class Disagreement(Strategy):
    """Go through the rows in order, and query those on which two good hypotheses disagree.

    ``rival`` refits with the row forced to the model's second choice, by counting it n = |L|
    times. It queries if the refit predicts that class while its error on L rises by less than

        slack · √(ln n / n)

    ``general_specific`` fits L together with n unlabelled rows that are all given one class, once
    for each class, and queries where these fits differ. With two classes they are the most general
    and the most specific hypothesis. In a pool, if ``patience`` rows in turn are all passed over,
    it takes the one with the least margin, and says so.

    Source: Cohn, Atlas and Ladner (1994).

    Cost: a refit for each row seen, or K refits a round for ``general_specific``.
    """

    hypotheses: Literal["rival", "general_specific"] = "rival"
    slack: NonNegative = 0.2
    patience: Count = 20
    needs = ("margins",)
    _next: int = field(default=0, init=False, repr=False)
    _bounds: tuple[Sample, Ints] | None = field(default=None, init=False, repr=False)

    def accept(self, state: State, row: int) -> bool:
        return self._disputed(state, row, state.unlabeled[state.unlabeled <= row])

    def query(self, state: State, n: int) -> Ints:
        margin, free = state.predictions.margin, state.unlabeled
        waiting, batch = np.roll(free, -free.searchsorted(self._next)), []
        for _ in range(n):
            ahead = waiting[: self.patience]
            disputed = (i for i, row in enumerate(ahead) if self._disputed(state, row, free))
            place = next(disputed, None)
            seen = len(ahead) if place is None else place + 1
            if place is None:
                place = int(margin[ahead].argmin())
                state.note(f"At times {self.patience} rows in turn were undisputed; one was taken.")
            batch.append(ahead[place])
            self._next = ahead[seen - 1] + 1
            waiting = np.roll(np.delete(waiting, place), 1 - seen)
        return np.array(batch)

    def _disputed(self, state: State, row: int, background: Ints) -> bool:
        model, predictions, size = state.model, state.predictions, len(state.labeled)
        if self.hypotheses == "general_specific":
            if self._bounds is None or self._bounds[0] is not state.sample:
                rows = state.rng.choice(background, size)
                fits = [_leaning(model, rows, label, _EMPHASIS) for label in state.sample.classes]
                labels = [fit.predictions(state.X, predictions).labels for fit in fits]
                self._bounds = state.sample, np.ptp(labels, axis=0)
            return bool(self._bounds[1][row])
        rival = 1 - predictions.labels[row]
        if state.n_classes > 2:
            soft = "probabilities" in model.learner.offers
            scores = (predictions.proba if soft else predictions.decision)[row]
            others = state.sample.classes[state.sample.classes != predictions.labels[row]]
            rival = others[scores[others].argmax()]
        forced = _leaning(model, np.full(size, row), rival, 1)
        said = _predicted(forced, state, np.append(state.labeled, row))
        rise = np.mean(said[:-1] != state.y) - np.mean(predictions.labels[state.labeled] != state.y)
        return bool(said[-1] == rival and rise < self.slack * math.sqrt(math.log(size) / size))


def _predicted(model: Classifier, state: State, rows: Ints) -> Ints:
    try:
        return model.predict(state.X[rows])
    except RuntimeError:
        # A model that reads the user's own rows cannot tell apart two that were prepared alike.
        # Any other fault comes again.
        return model.predictions(state.X).labels[rows]


def _leaning(model: Classifier, rows: Ints, label: int, emphasis: int) -> Classifier:
    """A refit to which ``rows`` are added under one label."""
    known = model.sample
    all_rows = np.append(np.tile(known.rows, emphasis), rows)
    return model.refit(
        known.replace(all_rows, np.append(np.tile(known.y, emphasis), [label] * len(rows)))
    )

"""Searching for the rows of one class."""

from dataclasses import dataclass, field

import numpy as np

from albench import Floats, Ints, State, Strategy, best
from albench_plugins.strategies.representative.coverage import CoreSet

_HOW_TO_NAME = (
    "To be sure of the class, give select --relevant LABEL, or compare --scenario search."
)


@dataclass(eq=False)
class Relevance(Strategy):
    """The rows likeliest to be of the class that is sought, as in screening for a review.

    It maximises the log-odds of that class, or the model's decision function for it. Until a
    relevant row is known, it takes in turn the row farthest from all labelled rows and a random
    one. While all labels are relevant, it takes the rows nearest to them.

    A search seeks the rare class, and ``select`` the one that ``--relevant`` names. If nothing
    names a class, it seeks the rarest among labels and predictions, and says which that is.

    Cost: one prediction of the pool.
    """

    needs = ("margins",)
    _farthest: CoreSet = field(default_factory=CoreSet, init=False, repr=False)

    def score(self, state: State) -> Floats:
        predictions, rows = state.predictions, state.unlabeled
        sought = _guess(state) if state.relevant is None else state.relevant
        if "decision" in predictions.offers and state.n_classes == 2:
            return predictions.decision[rows] * (1 if sought else -1)
        if "probabilities" not in predictions.offers:
            return np.asarray(predictions.decision[rows, sought])
        # Probabilities near 1 tie by rounding, but those of the other classes still differ.
        p = np.maximum(predictions.proba[rows], 1e-300)
        return np.asarray(np.log(p[:, sought]) - np.log(np.delete(p, sought, axis=1).sum(axis=1)))

    def query(self, state: State, n: int) -> Ints:
        seen = state.sample.classes
        if len(seen) > 1 and (state.relevant is None or state.relevant in seen):
            return super().query(state, n)
        if state.relevant is not None and state.relevant in seen:
            return state.unlabeled[best(-self._farthest.score(state), n)]
        if state.relevant is None and len(seen):
            state.note(
                f"Every label so far is {_label(state, seen[0])}, so relevance looks for rows of "
                f"another class. {_HOW_TO_NAME}"
            )
        return self._explore(state, n)

    def _explore(self, state: State, n: int) -> Ints:
        """Rare rows tend to lie apart. Where they do not, the random half limits the harm."""
        is_far = (len(state.labeled) + np.arange(n)) % 2 == 0
        batch = np.empty(n, np.intp)
        if is_far.any():
            batch[is_far] = self._farthest.query(state, int(is_far.sum()))
        batch[~is_far] = state.without(batch[is_far]).unlabeled[: (~is_far).sum()]
        return batch


def _guess(state: State) -> int:
    """A good search fills the labels with the rare class, so the unlabelled rows count too."""
    predicted = state.predictions.labels[state.unlabeled]
    counts = np.bincount(np.append(state.y, predicted), minlength=state.n_classes)
    last_first = state.sample.classes[::-1]
    rarest = int(last_first[counts[last_first].argmin()])
    state.note(
        f"relevance seeks {_label(state, rarest)}, the rarest class among labels and predictions. "
        f"{_HOW_TO_NAME}"
    )
    return rarest


def _label(state: State, code: int) -> str:
    return repr(state.sample.target.decode(np.array([code])).tolist()[0])

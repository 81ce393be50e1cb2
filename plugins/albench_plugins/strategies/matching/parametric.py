"""Distribution matching for a parametric model."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from albench import Floats, InputError, Ints, State, Strategy
from albench_plugins.fisher_scores import HiddenMarkovScores, mixture_scores
from albench_plugins.kernels.herding import Herding
from albench_plugins.parameters import Count


@dataclass(eq=False)
class Parametric(Strategy):
    """Keep a model of the labelled rows closest to the same model of the pool. It needs no labels.

    A mixture of ``components`` Gaussians (``gmm``), or a hidden Markov model of so many states
    (``hmm``), is fitted to the pool once. ``auto`` takes the second for sequences of several
    lengths. With g(x) the gradient of log p(x) in the model's parameters, scaled and centred over
    the pool, each pick minimises

        ‖Σ over L of g + g(x)‖²

    since near that fit the divergence between the two models grows as the square of the mean g.
    This is herding, as in ``ise``, with a linear kernel. For sequences the mean is over steps, so
    the sum is divided by the steps that it holds. Otherwise short sequences would be favoured.

    Source: Mello (2013), section 5.2, which proposes it without a formula. Each gradient is scaled
    by the information on its parameter with the hidden states known. A mixture has diagonal
    covariances above 12 features, and lies on 64 principal axes above 64.

    Cost: one fit, then O(N p) a pick for p parameters; O(N p) memory.
    """

    model: Literal["auto", "gmm", "hmm"] = "auto"
    components: Count = 5
    tasks = ("any",)

    def score(self, state: State) -> Floats:
        return -self._herding(state).lengths(state.labeled)[state.unlabeled]

    def query(self, state: State, n: int) -> Ints:
        return self._herding(state).herd(state.labeled, state.unlabeled, n)

    def _herding(self, state: State) -> "_LinearHerding":
        key = "albench.parametric", self.model, self.components
        return state.once(key, lambda: self._fitted(state))

    def _fitted(self, state: State) -> "_LinearHerding":
        given = None if self.model == "gmm" else state.sample.as_given(state.X)
        if self.model == "hmm" or (self.model == "auto" and _are_ragged(given)):
            sequences = _sequences(given)
            scores = HiddenMarkovScores(sequences, self.components).of(sequences)
            return _LinearHerding(scores, np.array([len(one) for one in sequences], float))
        scores = mixture_scores(state.X, self.components, int(state.rng.integers(2**31)))
        return _LinearHerding(scores, np.ones(len(scores)))


class _LinearHerding(Herding):
    """Herding with k(a, b) = g(a) · g(b), whose mean over the pool is 0 once g is centred.

    Args:
        scores: Each row's g, (N, p).
        steps: How many steps each row's g sums over, (N,).
    """

    def __init__(self, scores: Floats, steps: Floats) -> None:
        super().__init__(len(scores))
        self._steps = steps / steps.mean()
        self._scores = scores - np.outer(self._steps, scores.mean(axis=0))
        self._own = np.einsum("ij,ij->i", self._scores, self._scores)

    def lengths(self, rows: Ints) -> Floats:
        """For each row x, ‖Σ over ``rows`` of g + g(x)‖² over their mean steps squared, (N,)."""
        total = self._scores[rows].sum(axis=0)
        lengths: Floats = total @ total + 2 * (self._scores @ total) + self._own
        steps: Floats = (self._steps[rows].sum() + self._steps) / (len(rows) + 1)
        return np.maximum(lengths, 0) / steps**2

    def _sums_over(self, rows: Ints) -> Floats:
        return self.lengths(rows) / 2


def _cells(given: Any) -> Any:
    """The user's rows as an array. A table of one column gives its cells."""
    cells = given.toarray() if hasattr(given, "toarray") else np.asarray(given)
    return cells[:, 0] if cells.dtype == object and cells.shape[1:] == (1,) else cells


def _are_ragged(given: Any) -> bool:
    if hasattr(given, "toarray") or given.shape[1:] not in ((), (1,)):
        return False
    shapes = {np.shape(cell) for cell in _cells(given)}
    return len(shapes) > 1 and len({shape[1:] for shape in shapes}) == 1 and len(max(shapes)) < 3


def _sequences(given: Any) -> list[Floats]:
    """A row of a table of numbers is a sequence of one channel."""
    try:
        sequences = [np.asarray(one, np.float64).reshape(len(one), -1) for one in _cells(given)]
        if np.isfinite(np.concatenate(sequences)).all():
            return sequences
    except (TypeError, ValueError):
        pass
    raise InputError(
        "parametric(model=hmm) reads sequences of numbers without gaps, and nothing beside them. "
        "For other data, use model=gmm."
    )

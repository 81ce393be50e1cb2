"""Judges annotators by the votes on similar rows, so that one vote a row is enough."""

from dataclasses import dataclass

import numpy as np

from albench import Floats, State
from albench_plugins.kernels import Points
from albench_plugins.strategies.annotators.pairs import vote_counts

#: An annotator's prior skill counts as so many votes.
_PRIOR_VOTES = 3
#: The kernel's squared widths that are tried, as shares of the median squared distance.
_WIDTHS = (1, 1 / 8)
#: The kernel is centred on at most so many rows.
_CENTRES = 300
#: The factors that are tried to turn the regression's outputs into log-probabilities.
_SHARPNESSES = np.append(0, 1.5 ** np.arange(13))
#: No class is ever ruled out: together they keep this much of the prior.
_FLOOR = 0.02
#: Each regression learns from the last posterior. After it, the sharpness is fitted several times,
#: and each such fit is followed by some steps of EM.
_REGRESSIONS, _FITS, _STEPS = 3, 3, 4


@dataclass(frozen=True)
class Judgement:
    """What the votes so far say.

    Attributes:
        quality: What a vote of each annotator is worth, from 0 to 1, (A,).
        error: The standard error of that estimate, (A,).
        proba: With classes, the posterior of each row of ``state.labeled``, (n, K).
    """

    quality: Floats
    error: Floats
    proba: Floats | None = None


class _Neighbours:
    """Kernel ridge regression on the labelled rows, which predicts each from all the others."""

    def __init__(self, state: State) -> None:
        from scipy.linalg import solve_triangular

        rows = state.X[state.labeled]
        centres = np.arange(0, rows.shape[0], -(-rows.shape[0] // _CENTRES))
        squares = Points(rows).sq_distances(rows[centres])
        distinct = squares[squares > 1e-12 * squares.max()]
        self._factors = []
        for width in _WIDTHS:
            k = np.exp(-squares / (width * np.median(distinct) if distinct.size else 1))
            normal = k @ k.T + k[:, centres] + 1e-6 * np.eye(len(centres))
            # The matrix that maps labels to fitted values is factorᵀ · factor.
            self._factors.append(solve_triangular(np.linalg.cholesky(normal), k, lower=True))

    def predict(self, Y: Floats) -> Floats:
        """The leave-one-out predictions of ``Y``, (n, K), at the width that errs least."""
        centred, found = Y - Y.mean(axis=0), []
        for factor in self._factors:
            own = (factor**2).sum(axis=0)[:, None]
            found.append((factor.T @ (factor @ centred) - own * centred) / (1 - own))
        return np.asarray(Y.mean(axis=0) + min(found, key=lambda one: ((one - centred) ** 2).sum()))


def judge_classes(state: State) -> Judgement:
    """EM for one skill an annotator, with the neighbours' prediction as each row's prior."""
    votes, chance, places = state.votes, 1 / state.n_classes, vote_counts(state)[0]
    counts = np.bincount(votes.annotators, minlength=votes.n_annotators) + _PRIOR_VOTES
    usual = 0.55 + chance / 2
    skill, neighbours = np.full(len(counts), usual), _Neighbours(state)

    def likelihood(skill: Floats) -> Floats:
        odds = skill * (state.n_classes - 1) / (1 - skill)
        return _softmax(vote_counts(state, np.log(odds)[votes.annotators])[1])

    proba = likelihood(skill)
    for _ in range(_REGRESSIONS):
        predicted = neighbours.predict(proba)
        priors = [(1 - _FLOOR) * _softmax(s * predicted) + _FLOOR * chance for s in _SHARPNESSES]
        for _ in range(_FITS):
            voted = likelihood(skill)
            prior = max(priors, key=lambda one: np.log((one * voted).sum(axis=1)).sum())
            for _ in range(_STEPS):
                proba = prior * likelihood(skill)
                proba /= proba.sum(axis=1, keepdims=True)
                right = np.bincount(votes.annotators, proba[places, votes.labels], len(counts))
                skill = (right + _PRIOR_VOTES * usual) / counts
    error = np.sqrt(skill * (1 - skill) / (counts + 1))
    return Judgement((skill - chance) / (1 - chance), error / (1 - chance), proba)


def judge_numbers(state: State) -> Judgement:
    """The quality is the least root mean squared error over the annotator's own."""
    votes, predicted = state.votes, np.empty(state.X.shape[0])
    predicted[state.labeled] = _Neighbours(state).predict(state.y[:, None])[:, 0]
    squares = (votes.labels - predicted[votes.rows]) ** 2 + 1e-300
    counts = np.bincount(votes.annotators, minlength=votes.n_annotators) + _PRIOR_VOTES
    sums = np.bincount(votes.annotators, squares, len(counts)) + _PRIOR_VOTES * squares.mean()
    quality = np.sqrt((sums / counts).min() / (sums / counts))
    return Judgement(quality, quality / np.sqrt(2 * counts))


def _softmax(logits: Floats) -> Floats:
    powers = np.exp(logits - logits.max(axis=1, keepdims=True))
    return np.asarray(powers / powers.sum(axis=1, keepdims=True))

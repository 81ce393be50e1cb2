"""Labelling again or labelling more, by one score."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from annotated_types import Ge

from albench import Floats, Ints, Sample, State, Strategy
from albench_plugins.strategies.annotators.pairs import in_turn, vote_counts
from albench_plugins.strategies.maths.held_out import held_out_predictions

_TEMPERATURES = [0.1, 0.2, 0.5, 0.8, 1, 2, 3, 5, 8]
_LEAST_WEIGHT = 1e-6


@dataclass(eq=False)
class ActiveLab(Strategy):
    """Buys a vote from a random annotator for the rows whose class is least sure, labelled or not.

    A row's score is the largest class probability in a weighted mean of the model, the row's votes
    and one uniform guess of average weight. The model's probabilities come from ``folds``-fold
    cross-validation, at the temperature that fits the votes best. An annotator's weight is
    1 − e / e₀, where e is their rate of disagreement with the others and e₀ the error of always
    giving the commonest class. The model's weight is the like, times the root of the mean number of
    votes. The scored model learns from the class with the largest mean.

    Source: Goh and Mueller (2023), in the form of cleanlab's ``get_active_learning_scores``.

    Departures: cleanlab 2.9 fits the temperature to a row's votes as if they were for the first
    classes. Here they count for their own.

    Cost: ``folds`` fits a round.
    """

    folds: Annotated[int, Ge(2)] = 5
    needs = ("probabilities",)

    def __post_init__(self) -> None:
        self._latest: tuple[int, Floats, Ints] | None = None

    def query_votes(self, state: State, n: int) -> tuple[Ints, Ints]:
        scores, _ = self._judged(state)
        return in_turn(state, -scores, n, lambda annotators: state.rng.choice(annotators, 1))

    def infer_labels(self, state: State) -> Sample:
        return state.sample.replace(state.labeled, self._judged(state)[1])

    def _judged(self, state: State) -> tuple[Floats, Ints]:
        if self._latest is None or self._latest[0] != len(state.votes):
            proba, folds = (
                state.predictions.proba.copy(),
                np.arange(len(state.labeled)) % self.folds,
            )
            for fold in np.unique(folds):
                rows = state.labeled[folds == fold]
                proba[rows] = held_out_predictions(state, folds == fold).proba[rows]
            self._latest = len(state.votes), *_scores_and_labels(state, proba)
        return self._latest[1:]


def _scores_and_labels(state: State, proba: Floats) -> tuple[Floats, Ints]:
    """The score of each row of the pool, (N,), and the label of each that has a vote, (n,)."""
    voted, counts, guess = state.labeled, vote_counts(state)[1], 1 / state.n_classes
    if len(state.votes) == len(voted):
        # No row has two votes, so all weights are 1, and a vote is as sure as the model says.
        labels, scores = counts.argmax(axis=1), (proba.max(axis=1) + guess) / 2
        scores[voted] = (2 * proba[voted, labels] + guess) / 3
        return scores, labels
    proba = _tempered(proba, _temperature(proba[voted], counts))
    majority = (counts + proba[voted] / 2).argmax(axis=1)
    labels = _weighted_mean(state, proba[voted], majority)[0].argmax(axis=1)
    mean, totals, model, average = _weighted_mean(state, proba[voted], labels)
    scores = (model * proba.max(axis=1) + average * guess) / (model + average)
    sureness = mean[np.arange(len(voted)), labels]
    scores[voted] = (totals * sureness + average * guess) / (totals + average)
    return scores, labels


def _weighted_mean(
    state: State, proba: Floats, labels: Ints
) -> tuple[Floats, Floats, float, float]:
    """The mean (n, K), each row's total weight, the model's weight and the annotators' average."""
    votes, (places, counts) = state.votes, vote_counts(state)
    totals = counts.sum(axis=1)
    shared = totals > 1
    constant_error = max(1 - np.bincount(labels[shared]).max() / shared.sum(), _LEAST_WEIGHT)
    agreeing = np.bincount(votes.annotators, counts[places, votes.labels] - 1, votes.n_annotators)
    others = np.bincount(votes.annotators, totals[places] - 1, votes.n_annotators)
    agreement = agreeing / np.maximum(others, 1)
    agreement[others == 0] = agreement[others > 0].mean()
    weights = np.maximum(1 - (1 - agreement) / constant_error, _LEAST_WEIGHT)
    model_error = np.mean((proba.argmax(axis=1) != labels)[shared])
    model = max(1 - model_error / constant_error, _LEAST_WEIGHT) * np.sqrt(totals.mean())

    right = np.mean((counts[np.arange(len(labels)), labels] / totals)[shared])
    in_favour = vote_counts(state, weights[votes.annotators])[1]
    voters = in_favour.sum(axis=1, keepdims=True)
    mean = (
        model * proba
        + right * in_favour
        + (1 - right) / (state.n_classes - 1) * (voters - in_favour)
    )
    average = weights[np.unique(votes.annotators)].mean()
    return mean / (voters + model), voters[:, 0] + model, float(model), float(average)


def _temperature(proba: Floats, counts: Floats) -> float:
    """The best of a coarse grid, refined in quarter steps towards its neighbours."""
    shares = counts / counts.sum(axis=1, keepdims=True)

    def loss(temperature: float) -> float:
        return float(-(shares * np.log(np.maximum(_tempered(proba, temperature), 1e-30))).sum())

    coarse = np.argmin([loss(temperature) for temperature in _TEMPERATURES])
    fine = np.interp(coarse + np.arange(-4, 5) / 4, range(len(_TEMPERATURES)), _TEMPERATURES)
    return float(min(fine, key=loss))


def _tempered(proba: Floats, temperature: float) -> Floats:
    powers = np.maximum(proba, 1e-30) ** (1 / temperature)
    return np.asarray(powers / powers.sum(axis=1, keepdims=True))

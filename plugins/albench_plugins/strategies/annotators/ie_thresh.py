"""Interval estimation of annotators' skill."""

from dataclasses import dataclass

import numpy as np

from albench import Floats, Ints, State, Strategy
from albench_plugins.parameters import Fraction, Probability
from albench_plugins.strategies.annotators.pairs import in_turn, vote_counts


@dataclass(eq=False)
class IEThresh(Strategy):
    """Asks all annotators who may be among the best about the least confident rows.

    An annotator's reward for a vote is 1 if it agrees with the row's majority, and else 0. Each
    starts with one reward of either kind. With their mean m, standard deviation s and number n,
    the upper bound on the skill is m + t(1 − α/2, n − 1) · s / √n. A row goes to those of its
    available annotators whose bound is at least ``epsilon`` times the highest among them.

    Source: Donmez, Carbonell and Schneider (KDD 2009).

    Departures: s divides by n, as in scikit-activeml. Rows that have a vote come after all others.

    Cost: one prediction of the pool a round.
    """

    epsilon: Probability = 0.9
    alpha: Fraction = 0.05
    needs = ("probabilities",)

    def query_votes(self, state: State, n: int) -> tuple[Ints, Ints]:
        worth = -state.predictions.proba.max(axis=1)
        worth[state.labeled] -= 1
        bounds = self._upper_bounds(state)

        def choose(annotators: Ints) -> Ints:
            ranked = annotators[np.argsort(-bounds[annotators], kind="stable")]
            return np.asarray(ranked[bounds[ranked] >= self.epsilon * bounds[ranked[0]]])

        return in_turn(state, worth, n, choose)

    def _upper_bounds(self, state: State) -> Floats:
        from scipy.special import stdtrit

        votes, (places, counts) = state.votes, vote_counts(state)
        majority = (counts + state.rng.random(counts.shape) / 2).argmax(axis=1)
        rewards = np.bincount(
            votes.annotators, votes.labels == majority[places], votes.n_annotators
        )
        n = np.bincount(votes.annotators, minlength=votes.n_annotators) + 2
        mean = (rewards + 1) / n
        return np.asarray(
            mean + stdtrit(n - 1, 1 - self.alpha / 2) * np.sqrt(mean * (1 - mean) / n)
        )

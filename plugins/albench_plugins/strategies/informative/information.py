"""Bayesian strategies, which read samples of the model's predictions."""

from dataclasses import dataclass

import numpy as np

from albench import Floats, Ints, State, Strategy, best
from albench_plugins.parameters import Count
from albench_plugins.strategies.informative.uncertainty import entropy
from albench_plugins.strategies.maths.sampling import some, spread

_BLOCK_CELLS = 1 << 16


class BALD(Strategy):
    """The rows whose label would tell most about the model's parameters.

    Over the model's M samples p_m, which come from dropout, a forest's trees or the model
    ``committee``, it maximises

        H(mean of p_m) − mean of H(p_m)

    Source: Houlsby, Huszár, Ghahramani and Lengyel (2011); Gal, Islam and Ghahramani (2017).

    Departures: none. A batch is the n best rows, which may be alike; ``power(base=bald)`` spreads
    it.

    Cost: M predictions of the pool.
    """

    needs = ("samples",)

    def score(self, state: State) -> Floats:
        samples = state.predictions.samples
        own = sum(entropy(p) for p in samples) / len(samples)
        return _information(entropy(samples.mean(axis=0)) - own)[state.unlabeled]


@dataclass(eq=False)
class EPIG(Strategy):
    """The rows whose label would tell most about the labels of the pool's other rows.

    Over the model's M samples p_m, the labels y of a row x and y* of a row x* have the joint
    probability (1/M) Σ_m p_m(y|x) p_m(y*|x*). It maximises

        the mean over x* of the mutual information of y and y*

    Each round draws ``sample`` rows x* from the pool and tries ``candidates`` random rows, and at
    least 2n; None means all.

    Source: Bickford Smith, Kirsch, Farquhar, Gal, Foster and Rainforth (2023).

    Departures: the pool stands for the inputs on which the model will be used, and not every row
    is tried. A batch is the n best rows.

    Cost: M predictions of the pool, and O(candidates × sample × K² M) a round.
    """

    candidates: Count | None = 2000
    sample: Count | None = 100
    needs = ("samples",)

    def score(self, state: State) -> Floats:
        return self._scores(state, self.candidates)

    def query(self, state: State, n: int) -> Ints:
        scores = self._scores(state, self.candidates and max(self.candidates, 2 * n))
        return state.unlabeled[best(scores, n)]

    def _scores(self, state: State, candidates: int | None) -> Floats:
        samples = state.predictions.samples
        tried = some(state, len(state.unlabeled), candidates)
        targets = samples[:, some(state, samples.shape[1], self.sample)]
        members, count, classes = targets.shape
        own = samples[:, state.unlabeled[tried]].transpose(1, 2, 0)
        shares = targets.reshape(members, -1) / members
        joint, step = np.empty(len(tried)), max(1, _BLOCK_CELLS // (count * classes * classes))
        for start in range(0, len(tried), step):
            block = own[start : start + step]
            pairs = block.reshape(-1, members) @ shares
            joint[start : start + step] = entropy(pairs.reshape(len(block), -1)) / count
        apart = entropy(own.mean(axis=2)) + entropy(targets.mean(axis=0)).mean()
        return spread(tried, _information(apart - joint), len(state.unlabeled))


def _information(difference: Floats) -> Floats:
    """A difference of entropies, which is exactly 0 where it is only their rounding."""
    return np.where(difference > 1e-12, difference, 0)

"""A reference that tries rows with their true labels."""

from dataclasses import dataclass

import numpy as np

from albench import Hidden, Ints, Reference, Sample, State, best
from albench_plugins.parameters import Count


@dataclass(eq=False)
class Greedy(Reference):
    """Tries random rows with their labels, and takes the one that most improves the test score.

    If none of the ``candidates`` improves it, it takes margin's pick or, where the model gives no
    margins, the next row in pool order. It is no upper bound: it looks one row ahead, at few rows.

    With ``whole_batches`` each candidate is a random batch. That is cheaper, and finds less.

    Source: CDALBench (Werner et al. 2024).

    Cost: ``candidates`` fits and test scores for each row or, with ``whole_batches``, each round.
    """

    candidates: Count = 20
    whole_batches: bool = False
    tasks = ("classification", "regression", "multilabel")

    def query(self, state: State, n: int, hidden: Hidden) -> Ints:
        sample, free = state.sample, state.unlabeled
        current = hidden.score(sample) if len(sample.rows) else -np.inf
        if self.whole_batches:
            batches = [state.rng.permutation(free)[:n] for _ in range(self.candidates)]
            samples = (with_true_labels(sample, rows, hidden) for rows in batches)
            scores = np.array([hidden.score(one) for one in samples])
            winner = best(scores)[0]
            improves = scores[winner] > current + 1e-12
            return batches[winner] if improves else _least_sure(state, free, n)
        for _ in range(n):
            tried = state.rng.permutation(free)[: self.candidates].tolist()
            scores = np.array([hidden.score(sample.plus(row, hidden.y[row])) for row in tried])
            winner = best(scores)[0]
            improves = scores[winner] > current + 1e-12
            row = int(tried[winner]) if improves else int(_least_sure(state, free, 1)[0])
            sample, free = sample.plus(row, hidden.y[row]), free[free != row]
            current = scores[winner] if improves else hidden.score(sample)
        return sample.rows[-n:]


def with_true_labels(sample: Sample, rows: Ints, hidden: Hidden) -> Sample:
    """The sample with these rows added."""
    y = sample.target.join([sample.y, sample.target.take(hidden.y, rows)])
    return sample.replace(np.append(sample.rows, rows), y)


def _least_sure(state: State, free: Ints, n: int) -> Ints:
    classifies = state.task != "regression" and state.has_model
    if classifies and {"probabilities", "decision"} & set(state.model.offers):
        return np.asarray(free[best(state.predictions.uncertainty[free], n)])
    return free[:n]

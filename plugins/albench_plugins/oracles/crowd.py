"""Oracles of several annotators."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from albench import Floats, Oracle, Truth
from albench_plugins.parameters import ANY_TASK, BOTH_TASKS, Count, Positive, Probability

#: Each run draws all the votes on offer before it starts.
_MOST_VOTES = 20_000_000


@dataclass(eq=False)
class Crowd(Oracle):
    """Simulated annotators of unequal skill and price, in an order that each seed shuffles.

    The skills of the ``size`` annotators are spread evenly from ``worst`` to ``best``. A skill is
    the probability of knowing a row's class. One who does not know it guesses: with probability
    ``confusion`` the class that they always take this class for, and else any class. In regression
    the error is Gaussian, with a standard deviation of 2 · (1 − skill) times that of the pool's
    labels, and ``confusion`` is the share of its variance that is the annotator's constant bias.

    Each is available for a random share ``available`` of the rows, and abstains on a share
    ``abstain`` of those. Prices rise by equal factors with the skill, from 1 to ``best_price``.
    """

    size: Count = 10
    worst: Probability = 0.2
    best: Probability = 0.95
    confusion: Probability = 0.5
    abstain: Probability = 0.0
    available: Probability = 1.0
    best_price: Positive = 1.0
    tasks = BOTH_TASKS

    def __post_init__(self) -> None:
        if self.worst > self.best:
            raise ValueError("worst must be at most best")
        if self.size > 10_000 or self.abstain == 1 or self.available == 0:
            raise ValueError("size must be at most 10000, abstain below 1, and available above 0")

    def list_votes(self, truth: Truth, rng: np.random.Generator) -> Any:
        if (offered := len(truth.y) * self.size * self.available) > _MOST_VOTES:
            raise ValueError(
                f"{offered:,.0f} votes are more than the limit of {_MOST_VOTES:,}. Lower size or "
                "available, or use fewer rows"
            )
        rank = rng.permutation(np.linspace(1, 0, self.size))
        skill = self.worst + rank * (self.best - self.worst)
        counts = rng.binomial(len(truth.y), self.available, self.size)
        rows = np.concatenate([rng.choice(len(truth.y), count, replace=False) for count in counts])
        who = np.arange(self.size).repeat(counts)
        give = self._numbers if truth.task == "regression" else self._classes
        labels = give(truth, rows, who, skill, rng)
        labels[rng.random(len(rows)) < self.abstain] = np.nan if truth.task == "regression" else -1
        return {
            "row": rows,
            "annotator": who,
            "label": labels,
            "price": self.best_price ** rank[who],
        }

    def _classes(
        self, truth: Truth, rows: Any, who: Any, skill: Floats, rng: np.random.Generator
    ) -> Any:
        y, (knows, confuses) = truth.y[rows], rng.random((2, len(rows)))
        taken_for = rng.integers(truth.n_classes, size=(self.size, truth.n_classes))
        guesses = rng.integers(truth.n_classes, size=len(rows))
        guesses = np.where(confuses < self.confusion, taken_for[who, y], guesses)
        return np.where(knows < skill[who], y, guesses)

    def _numbers(
        self, truth: Truth, rows: Any, who: Any, skill: Floats, rng: np.random.Generator
    ) -> Any:
        bias, noise = rng.normal(size=self.size)[who], rng.normal(size=len(rows))
        errors = self.confusion**0.5 * bias + (1 - self.confusion) ** 0.5 * noise
        return truth.y[rows] + 2 * (1 - skill[who]) * truth.y.std() * errors


@dataclass(eq=False)
class Recorded(Oracle):
    """Replays the data set's own votes. An annotator is available for the rows that they voted on.

    ``otherwise`` is an oracle such as ``crowd``, for the data sets that have no votes.
    """

    otherwise: Oracle | None = None
    tasks = ANY_TASK

    def __post_init__(self) -> None:
        if self.otherwise is not None and type(self.otherwise).list_votes is Oracle.list_votes:
            raise ValueError("otherwise must be an oracle that lists votes, such as crowd")
        if self.otherwise is not None:
            self.tasks = self.otherwise.tasks

    def list_votes(self, truth: Truth, rng: np.random.Generator) -> Any:
        if truth.votes is not None:
            return truth.votes
        if self.otherwise is None:
            raise ValueError(
                "the pool has no votes. Give some with --votes, or use the oracle crowd"
            )
        return self.otherwise.list_votes(truth, rng)

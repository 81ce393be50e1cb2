"""Small inputs on which components tend to break."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from albench import defaults
from albench.data.dataset import Dataset
from albench.data.prepared import PreparedSplit
from albench.data.splits import Split
from albench.targets import target_for


@dataclass(frozen=True)
class Case:
    """A pool whose first ``initial`` rows are labelled. ``description`` is for messages."""

    description: str
    X: Any
    y: Any
    initial: int
    batch: int
    rounds: int = 2
    task: str = defaults.TASK

    def __str__(self) -> str:
        first = np.asarray(self.y)[: self.initial].tolist()
        known = f"the labels {first}" if first else "no labels"
        task = "" if self.task == defaults.TASK else f"in {self.task}, "
        return f"{task}{self.description}, starting with {known}, in batches of {self.batch}"

    def in_task(self, task: str) -> "Case":
        """The same rows, with labels of that task in place of classes."""
        return replace(
            self, y=target_for(task).examples(np.array(self.y), np.array(self.X)), task=task
        )

    def prepared(self, with_votes: bool = False) -> PreparedSplit:
        """The test set is a shifted copy of the pool."""
        X, size = np.asarray(self.X, np.float64), len(self.y)
        both = np.vstack([X, X + 0.01]), np.tile(self.y, 2)
        ends = both[1][np.array([both[1].argmin(), -1])]
        votes = {"row": range(2 * size), "annotator": ["a", "b"] * size, "label": both[1]}
        dataset = Dataset(
            *both,
            labeler=lambda points: ends[(points[:, 0] > 1).astype(np.intp)],
            task=self.task,
            votes=votes if with_votes else None,
        )
        return PreparedSplit(
            dataset, Split(np.arange(size), size + np.arange(size), np.arange(self.initial)), "none"
        )


def _blobs(labels: list[int], initial: int, batch: int, features: int = 2, rounds: int = 2) -> Case:
    y = np.array(labels)
    X = np.random.default_rng(0).normal(size=(len(y), features)) + 1.5 * y[:, None]
    description = f"{len(y)} rows of {features} features from {y.max() + 1} Gaussians"
    return Case(description, X, y, initial, batch, rounds)


ORDINARY = [_blobs([0, 1] * 20, 6, 3, rounds=3), _blobs([0, 1] * 20, 6, 1, rounds=4)]
COLD_START = [_blobs([0, 1] * 15, 0, 4), _blobs([0, 1] * 15, 0, 1, rounds=4)]
ONE_CLASS = [_blobs([0, 0, 0] + [1, 0] * 12, initial, 2) for initial in (1, 3)]
UNSEEN_CLASS = [_blobs([0, 2, 0, 2] + [0, 1, 2] * 9, 4, 2, rounds=3)]
DUPLICATES = [
    Case(
        "(0,0), (1,1), five times (3,3) and five times (7,7)",
        [[0, 0], [1, 1], *[[3, 3]] * 5, *[[7, 7]] * 5],
        [0, 1, *[0] * 5, *[1] * 5],
        2,
        6,
    ),
    Case("eight times (1,1), and (2,3)", [*[[1, 1]] * 8, [2, 3]], [0] * 8 + [1], 0, 6),
    Case("ten times (1,1)", [[1, 1]] * 10, [0, 1] * 5, 2, 3),
]
EXHAUSTED = [_blobs([0, 1] * 6, 9, 5), _blobs([0, 1] * 6, 9, 1, rounds=5)]
WIDE = [_blobs([0, 1] * 12, 6, 2, features=500)]

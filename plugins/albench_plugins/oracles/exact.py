"""Oracles that are always right."""

from collections.abc import Collection

import numpy as np

from albench import Answers, Oracle, Truth


class Exact(Oracle):
    """Gives the true label. Every label costs the same."""

    tasks: Collection[str] = ("any",)

    def answer(self, truth: Truth, rng: np.random.Generator) -> Answers:
        return Answers(truth.y)


class ByClass(Exact):
    """Active class selection: the learner names a class, and gets that class's next row."""

    by_class = True
    tasks = ("classification",)

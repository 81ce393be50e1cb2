"""Models that also learn from the unlabelled rows, by labelling those they are sure of."""

import copy
from collections.abc import Collection
from dataclasses import dataclass, field

import numpy as np

from albench import Classifier, Floats, Ints, Matrix, Model, Sample, best
from albench_plugins.models.logistic import Logistic
from albench_plugins.parameters import Count, Fraction


@dataclass(eq=False)
class _Guessing(Model):
    base: Model = field(default_factory=Logistic)
    threshold: Fraction = 0.9
    rounds: Count = 5
    per_round: Count = 20

    def __post_init__(self) -> None:
        if "probabilities" not in self.base.offers:
            raise ValueError("its base must give class probabilities, as logistic does")
        self.device, self.path_dependent = self.base.device, self.base.path_dependent

    @property
    def offers(self) -> Collection[str]:
        return ("probabilities",)

    def _grown(self, sample: Sample, proba: Floats) -> Sample:
        """The sample with the surest other rows, under their likeliest classes."""
        confidence = proba.max(axis=1)
        confidence[sample.rows] = 0
        rows: Ints = best(confidence, min(self.per_round, len(confidence)))
        rows = rows[confidence[rows] > self.threshold]
        labels = proba[rows].argmax(axis=1)
        return sample.replace(np.append(sample.rows, rows), np.append(sample.y, labels))


class SelfTraining(_Guessing):
    """Refits its base on its own surest guesses.

    Each round adds up to ``per_round`` rows whose likeliest class exceeds ``threshold``.
    """

    def fit(self, sample: Sample, previous: Classifier | None) -> Classifier:
        fitted = self.base.train(sample)
        for _ in range(self.rounds):
            grown = self._grown(fitted.sample, fitted.predict_proba(sample.X))
            if len(grown.rows) == len(fitted.sample.rows):
                break
            fitted = fitted.refit(grown)
        return _Average(self, sample, [(fitted, slice(None))])


class CoTraining(_Guessing):
    """Two copies of its base, on the even and the odd features, label rows for each other.

    After Blum and Mitchell (1998). Their probabilities are averaged.
    """

    _views: list[tuple[Model, slice, Matrix]] | None = None

    def fit(self, sample: Sample, previous: Classifier | None) -> Classifier:
        if self._views is None or self._views[0][2].shape[0] != sample.X.shape[0]:
            halves = slice(0, None, 2), slice(min(1, sample.X.shape[1] - 1), None, 2)
            self._views = [
                (copy.deepcopy(self.base), half, sample.X[:, half].copy()) for half in halves
            ]
        grown, members = sample, [None, None]
        shared = sample.n_classes, sample.seed, sample.target
        for last in [False] * self.rounds + [True]:
            fitted = [
                model.train(Sample(X, grown.rows, grown.y, *shared), member)
                for (model, _, X), member in zip(self._views, members, strict=True)
            ]
            members, size = [*fitted], len(grown.rows)  # type: ignore[list-item]
            for member in [] if last else fitted:
                grown = self._grown(grown, member.predict_proba(member.sample.X))
            if len(grown.rows) == size:
                break
        views = [half for _, half, _ in self._views]
        return _Average(self, sample, list(zip(fitted, views, strict=True)))


class _Average(Classifier):
    def __init__(
        self, learner: Model, sample: Sample, members: list[tuple[Classifier, slice]]
    ) -> None:
        super().__init__(learner, sample)
        self._members = members

    def predict_proba(self, X: Matrix) -> Floats:
        views = [
            # Only X itself, and no slice of it, is linked to the rows as the user gave them.
            member.predict_proba(X if columns == slice(None) else X[:, columns])
            for member, columns in self._members
        ]
        return np.asarray(np.mean(views, axis=0))

"""Bagging, which gives any model samples of its predictions."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated

import numpy as np
from annotated_types import Ge

from albench import Classifier, Floats, Ints, Matrix, Model, Predictions, Regressor, Sample
from albench_plugins.models.logistic import Logistic
from albench_plugins.models.ridge import Ridge
from albench_plugins.parameters import BOTH_TASKS


@dataclass(eq=False)
class Committee(Model):
    """Copies of its base, fitted to ``size`` bootstrap resamples. It predicts their mean.

    The members' predictions are the samples that bald and epig read, and in regression their
    variance is the model's. A base that gives no probabilities votes for one class. The default
    base is ``logistic``, or ``ridge`` in regression.
    """

    base: Model | None = None
    size: Annotated[int, Ge(2)] = 10
    tasks = BOTH_TASKS

    def __post_init__(self) -> None:
        self._bases = {
            "classification": self.base or Logistic(),
            "regression": self.base or Ridge(),
        }
        if self.base is not None:
            self.tasks = tuple(task for task in BOTH_TASKS if task in self.base.tasks)
            self.device, self.may_refuse = self.base.device, self.base.may_refuse

    @property
    def offers(self) -> Collection[str]:
        by_task = {"classification": "probabilities", "regression": "variance"}
        return ("samples", *(offer for task, offer in by_task.items() if task in self.tasks))

    def fit(self, sample: Sample, previous: Classifier | None) -> Classifier:
        base = self._bases[sample.target.task]
        # The resamples must not depend on the order in which the rows were labelled.
        order, rng = np.argsort(sample.rows, kind="stable"), np.random.default_rng(sample.seed)
        ordered = sample.replace(sample.rows[order], sample.y[order])
        members = [base.train(bootstrap(ordered, rng)) for _ in range(self.size)]
        return (_Members if sample.n_classes else _Regressors)(self, sample, members)


class _Members(Classifier):
    def __init__(self, learner: Model, sample: Sample, members: list[Classifier]) -> None:
        super().__init__(learner, sample)
        self._members = members

    def predict_samples(self, X: Matrix) -> Floats:
        samples = np.zeros((len(self._members), X.shape[0], self.sample.n_classes))
        for member, proba in zip(self._members, samples, strict=True):
            if "probabilities" in member.learner.offers:
                proba[:] = member.predictions(X).proba
            else:
                proba[np.arange(len(proba)), member.predictions(X).labels] = 1
        return samples

    def predict_proba(self, X: Matrix) -> Floats:
        return np.asarray(self.predict_samples(X).mean(axis=0))

    def predictions(self, X: Matrix, previous: Predictions | None = None) -> Predictions:
        return _Mean(self, X)


class _Regressors(Regressor):
    def __init__(self, learner: Model, sample: Sample, members: list[Classifier]) -> None:
        super().__init__(learner, sample)
        self._members = members

    def predict_samples(self, X: Matrix) -> Floats:
        return np.array([member.predict(X) for member in self._members], np.float64)

    def predict(self, X: Matrix) -> Floats:
        return np.asarray(self.predict_samples(X).mean(axis=0))

    def predict_variance(self, X: Matrix) -> Floats:
        return np.asarray(self.predict_samples(X).var(axis=0))


class _Mean(Predictions):
    """The members predict once, whichever of the outputs are read."""

    @cached_property
    def proba(self) -> Floats:
        proba: Floats = self.samples.mean(axis=0)
        proba.setflags(write=False)
        return proba

    @cached_property
    def labels(self) -> Ints:
        labels: Ints = self.proba.argmax(axis=1)
        labels.setflags(write=False)
        return labels


def bootstrap(sample: Sample, rng: np.random.Generator, emphasis: Floats | None = None) -> Sample:
    """As many rows, drawn with replacement and with the probabilities ``emphasis``, and a seed."""
    size = len(sample.rows)
    drawn = (
        rng.integers(size, size=size) if emphasis is None else rng.choice(size, size, p=emphasis)
    )
    return sample.replace(sample.rows[drawn], sample.y[drawn], int(rng.integers(2**31)))

"""A model that is helped by machines' labels for the rows of its pool."""

from collections.abc import Callable, Collection
from functools import cached_property
from typing import Any

import numpy as np

from albench.contracts.arrays import Floats, Ints, Matrix, frozen
from albench.contracts.capabilities import names
from albench.contracts.errors import TooFewLabels
from albench.contracts.model import Classifier, Constant, Model, Predictions
from albench.contracts.originals import originals_of
from albench.contracts.sample import Sample
from albench.contracts.target import Labels, Target
from albench.labelling.prepared import PreparedPool
from albench.seeds import stream
from albench.targets.stacking import MachineLabels, Stacking

_FOLDS = 5
#: The weights are learnt from no more labels than this, and a model from as many of a machine's.
_MOST_ROWS = 2000
_CHUNK_CELLS = 1 << 22


class StackedModel(Model):
    """Any model, and machines' labels. A fit learns the former anew, and keeps the weights."""

    def __init__(self, model: Model, stacking: Stacking) -> None:
        self.model, self.stacking = model, stacking
        self.tasks, self.path_dependent = ("any",), model.path_dependent

    @property
    def offers(self) -> Collection[str]:
        own = names(self.model.offers)
        return self.stacking.offers(own) | (own & {"embeddings"})

    def fit(self, sample: Sample, previous: Classifier | None) -> Classifier:
        """Unlike another model's, this takes any sample, even an empty one."""
        start = previous.fitted if isinstance(previous, _Stacked) else None
        try:
            return _Stacked(self, self.model.train(sample, start))
        except TooFewLabels:
            return _Stacked(self, Constant(self.model, sample))


class _Stacked(Classifier):
    learner: StackedModel

    def __init__(self, learner: StackedModel, fitted: Classifier) -> None:
        super().__init__(learner, fitted.sample)
        self.fitted = fitted

    def predictions(self, X: Matrix, previous: Predictions | None = None) -> Predictions:
        return _StackedPredictions(self, X)

    def predict(self, X: Matrix) -> Labels:
        return self.predictions(X).labels

    def predict_proba(self, X: Matrix) -> Floats:
        return self.predictions(X).proba.copy()

    def predict_variance(self, X: Matrix) -> Floats:
        return self.predictions(X).variance

    def embed(self, X: Matrix) -> Matrix:
        return self.fitted.embed(X)


class _StackedPredictions(Predictions):
    classifier: _Stacked

    @cached_property
    def offers(self) -> Collection[str]:
        """While the model itself has learnt nothing, its variance means nothing."""
        unfitted = isinstance(self.classifier.fitted, Constant)
        return {*self.classifier.offers} - ({"variance"} if unfitted else set())

    @cached_property
    def _outputs(self) -> dict[str, Any]:
        """A matrix that is not linked to the pool's rows gets the model's own outputs."""
        model, linked = self.classifier, originals_of(self.X)
        rows = None if linked is None else linked.positions
        return model.learner.stacking.outputs(model.fitted.predictions(self.X), rows)

    @cached_property
    def proba(self) -> Floats:
        return frozen(self._outputs["proba"]) if "proba" in self._outputs else super().proba

    @cached_property
    def labels(self) -> Labels:
        labels: Labels = self._outputs["labels"]
        return frozen(labels)

    @cached_property
    def variance(self) -> Floats:
        variance: Floats = self._outputs["variance"]
        return frozen(variance)


def learn_weights(
    pool: PreparedPool, new_model: Callable[[], Model], stacking: Stacking, sample: Sample
) -> None:
    """Fit a stacking to a sample, by cross-validation."""
    shuffled, target = stream(pool.seed, "stacking").permutation(len(sample.rows)), sample.target
    judged, evidence = list[Ints](), list[Floats]()
    for fold in np.array_split(shuffled, _FOLDS):
        if len(part := fold[: _MOST_ROWS - sum(map(len, judged))]):
            others = np.setdiff1d(shuffled, fold)
            rest = sample.replace(sample.rows[others], target.take(sample.y, others))
            predictions = pool.predictions(
                pool.fit(new_model(), rest), pool.order[sample.rows[part]]
            )
            judged.append(part)
            evidence.append(stacking.evidence(predictions))
    if judged:
        at = np.concatenate(judged)
        rows = pool.order[sample.rows[at]]
        stacking.fit(np.concatenate(evidence), rows, target.take(sample.y, at))


def labels_for_the_rest(
    pool: PreparedPool, model: Model, machines: list[MachineLabels], target: Target
) -> list[MachineLabels]:
    """For the rows that no machine has labelled, the labels of a model that learns from machines.

    It counts as a further machine, with weights of its own. The list is empty if there is no need.
    """
    y = target.gaps(len(pool))
    for machine in machines:
        rows = np.flatnonzero(target.known(machine.labels))
        y = target.put(y, rows, target.take(machine.labels, rows))
    known = target.known(y)
    rest, taught = np.flatnonzero(~known), pool.order[known[pool.order]][:_MOST_ROWS]
    if not len(rest):
        return []
    fitted = pool.fit(model, pool.sample(taught, target.take(y, taught), target))
    if isinstance(fitted, Constant):
        return []
    labels, confidence = [], np.full(len(pool), np.nan)
    for part in np.array_split(rest, -(-len(rest) * max(1, target.n_outputs) // _CHUNK_CELLS)):
        predictions = pool.predictions(fitted, part)
        labels.append(predictions.labels)
        confidence[part] = target.confidence(predictions)
    return [
        MachineLabels(target.put(target.gaps(len(pool)), rest, target.join(labels)), confidence)
    ]

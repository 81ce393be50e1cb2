"""A campaign's model at work: its predictions, and the labels that it doubts."""

from dataclasses import dataclass

import numpy as np

from albench.contracts.arrays import Floats, Ints
from albench.contracts.model import Classifier, Constant
from albench.contracts.target import Labels
from albench.labelling.selection import Selection
from albench.seeds import stream

_FOLDS = 5
_CHUNK_CELLS = 20_000_000


def predict(selection: Selection, model: Classifier, rows: Ints) -> tuple[Labels, Floats]:
    """The label and the confidence for some rows, a part at a time so that memory stays small."""
    parts = -(-len(rows) * max(1, model.sample.n_classes) // _CHUNK_CELLS)
    target = model.sample.target
    labels, confidences = [target.gaps(0)], [np.empty(0)]
    for part in np.array_split(rows, parts) if parts else ():
        predictions = selection.predictions(model, part)
        labels.append(predictions.labels)
        confidences.append(target.confidence(predictions))
    return target.join(labels), np.concatenate(confidences)


@dataclass
class Doubts:
    """Labelled rows that a model disputes, the most doubtful first, and what it predicts."""

    rows: Ints
    predicted: Labels


def doubts(selection: Selection, rows: Ints, y: Labels) -> Doubts:
    """Each of the labelled ``rows`` is judged by a model that has learnt from the other folds."""
    folds = stream(selection.loop.seed, "doubts").permutation(len(rows)) % _FOLDS
    target = selection.loop.ledger.target
    predicted, outputs = y, []
    for fold in np.unique(folds):
        others, judged = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
        model = selection.fit(rows[others], target.take(y, others))
        if not isinstance(model, Constant):
            predictions = selection.predictions(model, rows[judged])
            predicted = target.put(predicted, judged, predictions.labels)
            outputs.append((judged, predictions))
    order = target.suspected_errors(y, predicted, outputs)
    return Doubts(rows[order], target.take(predicted, order))

"""Predictions for labelled rows, from a model that has not seen them."""

import numpy as np
from numpy.typing import NDArray

from albench import Ints, Predictions, State


def held_out_predictions(state: State, held_out: NDArray[np.bool_]) -> Predictions:
    """The pool's predictions by a fit to the labelled rows that the mask ``held_out`` leaves."""
    sample = state.sample.replace(state.labeled[~held_out], state.y[~held_out])
    # A network that went on from the run's model would remember the rows held out.
    return state.model.learner.train(sample).predictions(state.X)


def cross_validated(state: State, folds: Ints) -> Ints:
    """Each labelled row's class, as predicted without the rows of its fold."""
    predicted = np.empty(len(folds), np.intp)
    for fold in np.unique(folds):
        held_out = folds == fold
        predicted[held_out] = held_out_predictions(state, held_out).labels[state.labeled[held_out]]
    return predicted

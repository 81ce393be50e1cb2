"""Judging a row by the gradient that its label would give a linear model."""

import numpy as np

from albench import Floats, State, Strategy
from albench_plugins.strategies.maths.embeddings import sq_lengths


class ExpectedGradientLength(Strategy):
    """The rows whose label is expected to move a linear model most.

    It maximises the expected length of the gradient of the row's loss,

        ‖[x, 1]‖ · Σ_k p_k √(1 − 2 p_k + ‖p‖²)      for a logistic regression
        ‖[x, 1]‖ · √(2 v(x) / π)                    in regression, with v the predictive variance

    where √(2v / π) is the mean distance of a Gaussian of variance v from its centre.

    Source: Settles, Craven and Ray (2008); Cai, Zhang and Zhou (2013), for regression.

    Departures: in regression, the model's own variance takes the place of the authors' bootstrap.

    Cost: one prediction of the pool.
    """

    needs = ("logistic|variance",)
    tasks = ("classification", "regression")

    def score(self, state: State) -> Floats:
        rows = state.unlabeled
        if state.task == "regression":
            errors = np.sqrt(2 / np.pi * state.predictions.variance[rows])
        else:
            p = state.predictions.proba[rows]
            lengths = np.sqrt(np.maximum(1 - 2 * p + (p * p).sum(axis=1, keepdims=True), 0))
            errors = (p * lengths).sum(axis=1)
        return np.asarray(np.sqrt(_sq_lengths(state)[rows]) * errors)


def _sq_lengths(state: State) -> Floats:
    """‖[x, 1]‖² for the pool's rows."""
    return state.once("albench.lengths", lambda: sq_lengths(state.X))

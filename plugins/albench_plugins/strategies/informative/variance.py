"""Optimal experimental design for logistic regression and for Gaussian posteriors."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from albench import Floats, Ints, State, Strategy
from albench_plugins.kernels.design import outer_sums
from albench_plugins.parameters import Count
from albench_plugins.strategies.maths import fisher, per_class
from albench_plugins.strategies.maths.gaussian_design import VarianceDesign
from albench_plugins.strategies.maths.sampling import some, spread

REVISION = 2

# Without this small penalty, a model that is sure of every labelled row would leave F singular.
_INTERCEPT = 1e-10
_Design = fisher.Design | per_class.Design | VarianceDesign


@dataclass(eq=False)
class VarianceReduction(Strategy):
    """The rows that leave the model's outputs with the least variance over the pool.

    For a logistic regression, with x including the bias and S = diag(p) − ppᵀ, F is the curvature
    of the model's own loss:

        F = Λ + Σ_L S ⊗ xxᵀ      A = Σ_P S² ⊗ xxᵀ      V = (diag √p − p √pᵀ) ⊗ x
        maximise tr[(I + VᵀF⁻¹V)⁻¹ VᵀF⁻¹AF⁻¹V]

    which is the fall in tr(AF⁻¹). Λ is 1/C for each weight and 0 for an intercept. With two classes
    the model has one weight vector, and S is p(1 − p). F needs no label, so it is updated within a
    batch. So is the posterior covariance k in regression, where labels have the noise σ² and each
    pick maximises

        Σ over the pool's rows u of k(u, x)² / (k(x, x) + σ²)

    Source: Schein and Ungar (2007); Cohn, Ghahramani and Jordan (1996), for regression.

    Departures: each round tries ``candidates`` random rows, and at least 2n, and sums over
    ``sample`` random rows; None means all. Beyond 1,200 weights, rows are projected on the pool's
    leading singular vectors. With more than ten classes a batch is lazy: a row is scored again only
    while its last score could win, although a score can rise. ``form=per_class`` drops the
    terms of F and A between classes, and so has room for 64 directions. ``auto`` takes it beyond
    ten classes and 1,200 weights, and says so. Elsewhere it is the ``full`` form.

    Cost: O((candidates + sample) K²d² + K³d³) a round, and O(K³d²) a pick; per class,
    each power of K is 1. In regression, O(candidates × sample × (d + |L|)) a round.
    """

    candidates: Count | None = 500
    sample: Count | None = 1000
    form: Literal["auto", "full", "per_class"] = "auto"
    needs = ("logistic|posterior",)
    tasks = ("classification", "regression")

    def score(self, state: State) -> Floats:
        tried, design = self._design(state, 1)
        return spread(tried, design.falls(), len(state.unlabeled))

    def query(self, state: State, n: int) -> Ints:
        tried, design = self._design(state, n)
        if n > 1 and isinstance(design, fisher.Design) and design.lazy:
            state.note("Batches are approximate: only the leading rows are scored after each pick.")
        design.add(n)
        return state.unlabeled[tried[design.picks]]

    def _design(self, state: State, n: int) -> tuple[Ints, _Design]:
        most = self.candidates and max(self.candidates, 2 * n)
        tried = some(state, len(state.unlabeled), most)
        over, rows = some(state, state.X.shape[0], self.sample), state.unlabeled[tried]
        if state.task == "regression":
            return tried, VarianceDesign(state, rows, over, n)
        build = _per_class_design if self._is_per_class(state) else _full_design
        return tried, build(state, rows, over)

    def _is_per_class(self, state: State) -> bool:
        if len(state.sample.classes) == 2:
            return True  # One weight vector has no terms between classes.
        if self.form != "auto":
            return self.form == "per_class"
        weights = state.n_classes * (state.X.shape[1] + 1)
        return state.n_classes > fisher.MOST_EAGER_OUTPUTS and weights > fisher.MOST_WEIGHTS


def _coordinates(state: State, most: int) -> fisher.Coordinates:
    return state.once(("albench.variance", most), lambda: fisher.Coordinates(state, state.X, most))


def _full_design(state: State, rows: Ints, over: Ints) -> fisher.Design:
    model: Any = state.model
    proba, seen = state.predictions.proba, state.sample.classes
    Z, parts = _coordinates(state, fisher.directions(state.n_classes)), (state.labeled, over, rows)
    known, summed, own = (fisher.softmax_roots(proba[part][:, seen]) for part in parts)
    F = fisher.kronecker_sum(known @ known.mT, Z[state.labeled])
    S = summed @ summed.mT
    A = fisher.kronecker_sum(S @ S, Z[over])
    F += _penalty(own.shape[1], len(F) // own.shape[1], model.C)
    return fisher.Design(F, A, own, Z[rows])


def _per_class_design(state: State, rows: Ints, over: Ints) -> per_class.Design:
    """From the diagonals of S and S²: p_k (1 − p_k), and p_k² ((1 − p_k)² + Σ_{j≠k} p_j²)."""
    model: Any = state.model
    proba, seen = state.predictions.proba, state.sample.classes
    p = proba.take(np.concatenate([state.labeled, over, rows]), 0).T.take(seen, 0)
    known, summed = slice(len(state.labeled)), slice(len(state.labeled), -len(rows))
    if len(seen) == 2:
        most = fisher.directions(1 if state.n_classes == 2 else state.n_classes)
        curvatures = p[:1] * p[1:]
        # One weight vector moves the probabilities of both classes.
        weights = 2 * curvatures[:, summed] ** 2
    else:
        state.note(
            "Variances are approximate: terms between classes are left out; form=full has them."
        )
        most, curvatures = per_class.DIRECTIONS, p * (1 - p)
        squares = p[:, summed] ** 2
        weights = squares * ((1 - p[:, summed]) ** 2 + (squares.sum(0) - squares))
    Z = _coordinates(state, most)
    F, A = outer_sums(curvatures[:, known].copy(), Z[state.labeled]), outer_sums(weights, Z[over])
    diagonals = np.einsum("kii->ki", F)
    diagonals[:, :-1] += 1 / model.C
    diagonals[:, -1] += _INTERCEPT
    return per_class.Design(F, A, curvatures[:, -len(rows) :], Z[rows])


def _penalty(outputs: int, size: int, C: float) -> Floats:
    """Λ for ``outputs`` vectors of ``size`` weights, of which the last is the intercept."""
    penalty = np.eye(outputs * size) / C
    # A shift of all intercepts changes no probability, so fixing it changes no variance.
    intercepts = _INTERCEPT * np.eye(outputs) + 1 / outputs
    penalty[size - 1 :: size, size - 1 :: size] = intercepts
    return penalty

"""Optimal experimental design for logistic regression."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from albench import Floats, Ints, State, Strategy, best
from albench_plugins.parameters import Count
from albench_plugins.strategies.sampling import some, spread

_MOST_WEIGHTS = 1200
_BLOCK_CELLS = 1 << 22


@dataclass(eq=False)
class VarianceReduction(Strategy):
    """The rows that leave a logistic regression's outputs with the least variance over the pool.

    With x including the bias, S = diag(p) − ppᵀ and λ = 1/C:

        F = λI + Σ_L S ⊗ xxᵀ      A = Σ_P S² ⊗ xxᵀ      V = (diag √p − p √pᵀ) ⊗ x
        maximise tr[(I + VᵀF⁻¹V)⁻¹ VᵀF⁻¹AF⁻¹V]

    which is the fall in tr(AF⁻¹). F needs no label, so it is updated within a batch. Each round
    tries ``candidates`` random rows and sums A over ``sample`` random rows; None means all. Beyond
    1,200 weights, rows are projected on the pool's leading singular vectors.

    Source: Schein and Ungar (2007).

    Cost: O((candidates + sample) K²d² + K³d³) a round.
    """

    candidates: Count | None = 500
    sample: Count | None = 1000
    needs = ("logistic",)

    def score(self, state: State) -> Floats:
        tried, design = self._design(state, 1)
        return spread(tried, design.falls(), len(state.unlabeled))

    def query(self, state: State, n: int) -> Ints:
        tried, design = self._design(state, n)
        picks: list[int] = []
        for _ in range(n):
            falls = design.falls()
            falls[picks] = -np.inf
            picks.append(int(best(falls)[0]))
            design.add(picks[-1])
        return state.unlabeled[tried[picks]]

    def _design(self, state: State, n: int) -> tuple[Ints, "_Design"]:
        model: Any = state.model
        p = state.predictions.proba[:, state.sample.classes]
        Z = state.once("albench.variance", lambda: _coordinates(state))
        tried = some(state, len(state.unlabeled), self.candidates and max(self.candidates, n))
        over, rows = some(state, len(p), self.sample), state.unlabeled[tried]
        S = _covariances(p[over])
        F = _kronecker_sum(_covariances(p[state.labeled]), Z[state.labeled])
        A = _kronecker_sum(S @ S, Z[over])
        return tried, _Design(F + np.eye(len(F)) / model.C, A, p[rows], Z[rows])


@dataclass
class _Design:
    F: Floats
    A: Floats
    p: Floats
    Z: Floats

    def falls(self) -> Floats:
        """With V = B ⊗ x and BBᵀ = S, the trace needs only S: tr[(I + SG)⁻¹ SH]."""
        inverse, S = np.asarray(np.linalg.inv(self.F), np.float64), _covariances(self.p)
        G, H = _forms(inverse, self.Z), _forms(inverse @ self.A @ inverse, self.Z)
        solved = np.linalg.solve(np.eye(S.shape[1]) + S @ G, S @ H)
        return np.asarray(np.trace(solved, axis1=1, axis2=2))

    def add(self, candidate: int) -> None:
        self.F += _kronecker_sum(_covariances(self.p[[candidate]]), self.Z[[candidate]])


def _covariances(p: Floats) -> Floats:
    return p[:, :, None] * (np.eye(p.shape[1]) - p[:, None, :])


def _blocks(rows: int, cells: int) -> list[slice]:
    step = max(1, _BLOCK_CELLS // cells)
    return [slice(start, start + step) for start in range(0, rows, step)]


def _kronecker_sum(W: Floats, Z: Floats) -> Floats:
    """Σ_i W_i ⊗ z_i z_iᵀ."""
    K, D = W.shape[1], Z.shape[1]
    total = np.zeros((K * K * D, D))
    for part in _blocks(len(Z), K * K * D):
        total += (W[part, :, :, None] * Z[part, None, None, :]).reshape(-1, K * K * D).T @ Z[part]
    return total.reshape(K, K, D, D).transpose(0, 2, 1, 3).reshape(K * D, K * D)


def _forms(M: Floats, Z: Floats) -> Floats:
    """(I ⊗ z_i)ᵀ M (I ⊗ z_i) for each row: (n, K, K)."""
    D = Z.shape[1]
    K = len(M) // D
    by_feature = M.reshape(K, D, K * D).transpose(1, 0, 2).reshape(D, K * K * D)
    parts = [
        (Z[part] @ by_feature).reshape(-1, K * K, D) @ Z[part, :, None]
        for part in _blocks(len(Z), K * K * D)
    ]
    return np.concatenate(parts).reshape(-1, K, K)


def _coordinates(state: State) -> Floats:
    """The pool with a bias column. A pool of few rows loses nothing by the projection."""
    from sklearn.utils.extmath import randomized_svd

    X, most = state.X, max(1, _MOST_WEIGHTS // state.n_classes - 1)
    if X.shape[1] > most:
        if X.shape[0] > most:
            state.note(f"Variances are approximate: rows are projected on {most} directions.")
        X = X @ randomized_svd(X, min(most, X.shape[0]), random_state=0)[2].T
    return np.column_stack([X if isinstance(X, np.ndarray) else X.toarray(), np.ones(X.shape[0])])

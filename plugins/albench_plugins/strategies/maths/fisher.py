"""A-optimal design: what a label would take off tr(A F⁻¹), for the Fisher information F.

A row z with the curvature S = BBᵀ, (R, R), adds S ⊗ zzᵀ = VVᵀ to F, where V = B ⊗ z. With
G = VᵀF⁻¹V and H = VᵀF⁻¹AF⁻¹V, Woodbury's identity gives the fall in the trace as tr[(I + G)⁻¹ H].
"""

import numpy as np

from albench import Floats, Ints, Matrix, State, best
from albench_plugins.strategies.maths.greedy import lazy_best

#: Rows are projected on fewer directions where F would be larger than this.
MOST_WEIGHTS = 1200
#: With more outputs than this, scoring every candidate again after each pick takes too long.
MOST_EAGER_OUTPUTS = 10
_BLOCK_CELLS = 1 << 22
_FITTED_ROWS = 5000


class Design:
    """Greedy picks among candidates.

    Args:
        F: The information so far, (R D, R D).
        A: The weight of each direction's variance, (R D, R D).
        roots: The candidates' B, (n, R, R).
        Z: The candidates' coordinates, (n, D).
    """

    def __init__(self, F: Floats, A: Floats, roots: Floats, Z: Floats) -> None:
        self._F, self._A, self._roots, self._Z = F, A, roots, Z
        self.lazy = roots.shape[1] > MOST_EAGER_OUTPUTS
        self._identity = np.eye(roots.shape[1])
        self.picks: list[int] = []
        self._invert()

    def falls(self) -> Floats:
        """What each candidate would take off the trace, (n,)."""
        return self._falls(np.arange(len(self._Z)))

    def add(self, count: int) -> None:
        """Pick ``count`` candidates, each the one that lowers the trace most."""
        free, bounds = np.arange(len(self._Z)), self.falls()
        for _ in range(count):
            if self.lazy:
                place = lazy_best(bounds, free, self._falls, first=4)
            else:
                place = int(best(self._falls(free))[0])
            self.picks.append(int(free[place]))
            free = np.delete(free, place)
            self._update(self.picks[-1], 1)

    def drop(self, count: int) -> None:
        """Take ``count`` picks back, each the one without which the trace rises least."""
        for _ in range(count):
            self._update(self.picks.pop(best(self._falls(np.array(self.picks), -1))[0]), -1)

    def _falls(self, candidates: Ints, sign: int = 1) -> Floats:
        G, H = self._forms(candidates)
        return np.asarray(np.einsum("nii->n", np.linalg.solve(sign * self._identity + G, H)))

    def _forms(self, candidates: Ints) -> tuple[Floats, Floats]:
        if self._kept is not None:
            return self._kept[0][candidates], self._kept[1][candidates]
        B, Z = self._roots[candidates], self._Z[candidates]
        return B.mT @ _form(self._inverse, Z) @ B, B.mT @ _form(self._sandwich, Z) @ B

    def _invert(self) -> None:
        """Work out F⁻¹, F⁻¹AF⁻¹ and, unless it is lazy, every candidate's G and H."""
        B = self._roots[self.picks]
        information = self._F + kronecker_sum(B @ B.mT, self._Z[self.picks])
        self._inverse: Floats = np.asarray(np.linalg.inv(information), np.float64)
        self._sandwich: Floats = self._inverse @ self._A @ self._inverse
        self._size: float = np.trace(self._sandwich)
        self._kept: tuple[Floats, Floats] | None = None
        if not self.lazy:
            self._kept = self._forms(np.arange(len(self._Z)))

    def _update(self, candidate: int, sign: int) -> None:
        """F ± VVᵀ takes W Uᵀ off F⁻¹, and T Wᵀ + W Tᵀ off F⁻¹AF⁻¹."""
        B, z = self._roots[candidate], self._Z[candidate]
        V = np.kron(B, z[:, None])
        U = (self._inverse.reshape(-1, len(z)) @ z).reshape(V.shape) @ B
        Y = (self._sandwich.reshape(-1, len(z)) @ z).reshape(V.shape) @ B
        W = U @ np.linalg.inv(sign * self._identity + V.T @ U)
        T = Y - W @ (V.T @ Y) / 2
        _subtract_product(self._inverse, W, U)
        _subtract_product(self._sandwich, np.hstack([T, W]), np.hstack([W, T]))
        if np.trace(self._sandwich) < 1e-6 * self._size:
            self._invert()  # What is left would soon be mostly rounding.
        elif self._kept is not None:
            G, H = self._kept
            VW, VU, VT = (self._roots.mT @ self._along(M) for M in (W, U, T))
            G -= VW @ VU.mT
            H -= VT @ VW.mT + VW @ VT.mT

    def _along(self, M: Floats) -> Floats:
        """(I ⊗ z)ᵀ M for each candidate z, with M of the shape (R D, R): (n, R, R)."""
        outputs = M.shape[1]
        return np.asarray(np.tensordot(self._Z, M.reshape(outputs, -1, outputs), (1, 1)))


class Coordinates:
    """Rows of ``X`` with a bias column, projected on ``most`` directions if they have more.

    A pool of few rows loses nothing by the projection.
    """

    def __init__(self, state: State, X: Matrix, most: int) -> None:
        self._X, self._basis = X, None
        fitted = X[:_FITTED_ROWS]
        if X.shape[1] > most:
            from sklearn.utils.extmath import randomized_svd

            if X.shape[0] > most:
                state.note(f"Variances are approximate: rows are projected on {most} directions.")
            self._basis = randomized_svd(fitted, min(most, fitted.shape[0]), random_state=0)[2].T
            if X.shape[0] <= _FITTED_ROWS:  # This takes less memory than the decomposition did.
                self._X, self._basis = X @ self._basis, None

    def __getitem__(self, rows: Ints) -> Floats:
        X = self._X[rows] if self._basis is None else self._X[rows] @ self._basis
        dense = X if isinstance(X, np.ndarray) else X.toarray()
        Z = np.ones((len(rows), dense.shape[1] + 1))
        Z[:, :-1] = dense
        return Z


def directions(outputs: int) -> int:
    """How many directions leave room for a `Design` with that many sets of weights."""
    return max(1, MOST_WEIGHTS // outputs - 1)


def softmax_roots(p: Floats) -> Floats:
    """B = diag √p − p √pᵀ for each row of ``p``, so that BBᵀ = diag(p) − ppᵀ: (n, K, K)."""
    return np.asarray((np.eye(p.shape[1]) - p[:, :, None]) * np.sqrt(p)[:, None, :])


def binary_curvatures(p: Floats) -> Floats:
    """p̂ (1 − p̂) for the likeliest class against the rest: (1, n)."""
    ranked = np.sort(p, axis=1)
    return np.asarray(ranked[:, -1] * ranked[:, :-1].sum(axis=1))[None]


def kronecker_sum(S: Floats, Z: Floats) -> Floats:
    """Σ_i S_i ⊗ z_i z_iᵀ."""
    R, D = S.shape[1], Z.shape[1]
    if R > D:
        # With many classes, one product over the pairs of classes is the faster.
        pairs = S.reshape(len(S), R * R).T @ (Z[:, :, None] * Z[:, None]).reshape(len(Z), D * D)
        return pairs.reshape(R, R, D, D).transpose(0, 2, 1, 3).reshape(R * D, R * D)
    total = np.zeros((R, D, R, D))
    for output in range(R):
        for part in _blocks(len(Z), R * D):
            weighted = (S[part, output, :, None] * Z[part, None, :]).reshape(-1, R * D)
            total[output] += (Z[part].T @ weighted).reshape(D, R, D)
    return total.reshape(R * D, R * D)


def _form(M: Floats, Z: Floats) -> Floats:
    """(I ⊗ z_i)ᵀ M (I ⊗ z_i) for each row: (n, R, R)."""
    D = Z.shape[1]
    R = len(M) // D
    forms = np.empty((len(Z), R, R))
    for part in _blocks(len(Z), R * D):
        for output, rows in enumerate(M.reshape(R, D, R * D)):
            # A form is symmetric, so each output needs only itself and the later ones.
            half = (Z[part] @ rows[:, output * D :]).reshape(-1, R - output, D)
            entries = (half @ Z[part, :, None])[:, :, 0]
            forms[part, output, output:] = forms[part, output:, output] = entries
    return forms


def _subtract_product(M: Floats, left: Floats, right: Floats) -> None:
    """M −= left · rightᵀ, with no copy of M."""
    from scipy.linalg.blas import dgemm

    M[:] = dgemm(-1.0, right, left, 1.0, M.T, trans_b=True, overwrite_c=True).T


def _blocks(rows: int, cells: int) -> list[slice]:
    step = max(1, _BLOCK_CELLS // cells)
    return [slice(start, start + step) for start in range(0, rows, step)]

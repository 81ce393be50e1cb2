"""A logistic model's look-ahead without a refit.

The loss of the labelled rows is replaced by its quadratic, with no terms between classes. Class k's
weights then have the covariance Σ_k = (Λ + Σ_L p_k (1 − p_k) zzᵀ)⁻¹, where z = [x, 1] and Λ is 1/C
for a weight and 0 for the intercept. The new row's own loss stays exact. So labelling x as y moves
the logit of class k at a row u by

    z_uᵀ Σ_k z_x · (1[k = y] − q_k)

where q is the probabilities of x after that move. Only products of rows are needed, so they may be
sparse and of any width.
"""

from typing import Any, Literal

import numpy as np

from albench import Floats, Ints, Matrix, State
from albench_plugins.kernels.centring import centred, medians
from albench_plugins.kernels.look_ahead import (
    SINGLES,
    covariances,
    errors_after,
    mixes,
    summed_losses,
)

#: A class's covariance is made from at most this many labelled rows: those that shape it most.
MOST_ROWS = 1000
_BLOCK_CANDIDATES = 128
_BLOCK_ROWS = 512
# Beyond this, rounding hides the penalty: C times a row's squared length.
_REACH = 1e10
_TINY = 1e-30


def risks(state: State, rows: Ints, over: Ints, loss: Literal["zero_one", "log"]) -> Floats:
    """The loss summed over the rows ``over``, had each of ``rows`` each class seen: (rows, seen).

    Raises:
        ArithmeticError: If the features are too large for double precision.
    """
    proba, seen = state.predictions.proba, state.sample.classes

    def logits(positions: Ints) -> Floats:
        return np.log(np.maximum(proba.take(positions, 0).take(seen, 1), 1e-300))

    found = np.zeros((len(rows), len(seen)))
    for start in range(0, len(rows), _BLOCK_CANDIDATES):
        block = slice(start, start + _BLOCK_CANDIDATES)
        moves = _Covariances(state, rows[block])
        errors = errors_after(logits(rows[block]), np.maximum(moves.own, _TINY))
        for first in range(0, len(over), _BLOCK_ROWS):
            part = over[first : first + _BLOCK_ROWS]
            padded = part.take(np.arange(len(part) + -len(part) % SINGLES), mode="clip")
            before = np.ascontiguousarray(logits(padded).T, np.float32)
            found[block] += summed_losses(
                before, moves.to(padded), errors, len(part), loss == "log"
            )
    return found


class _Covariances:
    """z_uᵀ Σ_k z_x for some candidates x, by Woodbury's identity.

    Σ_k z_x is C · x less a mix of the labelled rows, and a shift of the intercept.

    Attributes:
        own: z_xᵀ Σ_k z_x, (candidates, classes).
    """

    def __init__(self, state: State, candidates: Ints) -> None:
        model: Any = state.model
        self._X, self._C, self._count = state.X, model.C, len(state.labeled)
        rows = state.X[np.concatenate([state.labeled, candidates])].astype(np.float64, copy=False)
        # Intercepts are free, so moving the columns changes nothing but the rounding.
        self._centre = medians(rows[: self._count])
        self._rows = rows = centred(rows, self._centre)
        lengths = self._C * (rows * rows).sum(axis=1)
        if not lengths.max() < _REACH:
            raise ArithmeticError(
                "the features, or C, are too large for Laplace's look-ahead; scale the features, "
                "or give eer(look_ahead=exact)"
            )
        p = state.predictions.proba.take(state.labeled, 0).T.take(state.sample.classes, 0)
        curvatures, known = np.maximum(p * (1 - p), _TINY), rows[: self._count]
        cross = self._products(known, rows[self._count :])
        # With two classes, the first has no weights.
        weighted = range(len(p) == 2, len(p))
        groups: list[tuple[slice, Ints | slice]] = [(slice(weighted[0], None), slice(self._count))]
        if self._count > MOST_ROWS:
            order = (np.argsort(-curvatures[k], kind="stable") for k in weighted)
            groups = [
                (slice(k, k + 1), by[:MOST_ROWS].copy())
                for k, by in zip(weighted, order, strict=True)
            ]
        self.own, self._parts = np.zeros((len(candidates), len(p))), []
        solve = _large_mixes if self._count > MOST_ROWS else mixes
        for classes, kept in groups:
            gram = self._products(known := rows[kept], known)
            mix, shifts, own = solve(gram, cross[kept], curvatures[classes, kept])
            self.own[:, classes] = (lengths[self._count :] + own).T
            self._parts.append((classes, kept, mix, shifts))
            del gram

    def to(self, rows: Ints) -> Any:
        """The covariances with whole vectors of the pool's rows, (classes, candidates, rows)."""
        X = centred(self._X[rows].astype(np.float64, copy=False), self._centre)
        products = self._products(self._rows, X)
        found = np.zeros((*self.own.T.shape, len(rows)), np.float32)
        for classes, kept, mix, shifts in self._parts:
            covariances(products[self._count :], products[kept], mix, shifts, found[classes])
        return found

    def _products(self, A: Matrix, B: Matrix) -> Floats:
        products = A @ B.T
        found: Floats = products if isinstance(products, np.ndarray) else products.toarray("C")
        found *= self._C
        return found


def _large_mixes(gram: Floats, cross: Floats, curvatures: Floats) -> tuple[Floats, Floats, Floats]:
    """`mixes` for one class by LAPACK, which is the faster once ``gram`` outgrows the cache."""
    from scipy.linalg import cho_factor, cho_solve

    gram[np.diag_indices_from(gram)] += 1 / curvatures[0]
    sides = np.column_stack([cross, np.ones(len(cross))])
    solved = cho_solve(cho_factor(gram.T, overwrite_a=True), sides, check_finite=False)
    shifts = (1 - solved[:, :-1].sum(axis=0)) / solved[:, -1].sum()
    mix = solved[:, :-1] + solved[:, -1:] * shifts
    padded = np.zeros((1, len(mix), len(shifts) // 4 * 4 + 4))
    padded[0, :, : len(shifts)] = mix
    return padded, shifts[None], (shifts - (mix * cross).sum(axis=0))[None]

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
    seen = state.sample.classes
    logits = np.log(np.maximum(state.predictions.proba[:, seen], 1e-300))
    found = np.zeros((len(rows), len(seen)))
    for start in range(0, len(rows), _BLOCK_CANDIDATES):
        block = rows[start : start + _BLOCK_CANDIDATES]
        covariances = _Covariances(state, block)
        errors = [_errors_after(*one) for one in zip(logits[block], covariances.own, strict=True)]
        for first in range(0, len(over), _BLOCK_ROWS):
            part = over[first : first + _BLOCK_ROWS]
            before = np.ascontiguousarray(logits[part].T, np.float32)
            for place, moves in enumerate(covariances.to(part)):
                after = errors[place].astype(np.float32)[:, :, None] * moves
                after += before
                found[start + place] += _summed_loss(after, loss)
    return found


class _Covariances:
    """z_uᵀ Σ_k z_x for some candidates x, by Woodbury's identity.

    Σ_k z_x is C · x less a mix of the labelled rows, and a shift of the intercept.

    Attributes:
        own: z_xᵀ Σ_k z_x, (candidates, classes).
    """

    def __init__(self, state: State, candidates: Ints) -> None:
        from scipy.linalg import cho_factor, cho_solve

        model: Any = state.model
        self._X, self._C = state.X, model.C
        # Intercepts are free, so moving the columns changes nothing but the rounding.
        self._centre = medians(state.X[state.labeled])
        self._known, self._candidates = self._rows(state.labeled), self._rows(candidates)
        longest = max((one * one).sum(axis=1).max() for one in (self._known, self._candidates))
        if not self._C * longest < _REACH:
            raise ArithmeticError(
                "the features, or C, are too large for Laplace's look-ahead; scale the features, "
                "or give eer(look_ahead=exact)"
            )
        p = state.predictions.proba[state.labeled][:, state.sample.classes]
        cross = self._products(self._known, self._candidates)
        lengths = self._products(self._candidates, self._candidates).diagonal()
        self.own = np.zeros((len(candidates), p.shape[1]))
        self._parts: dict[int, tuple[Ints, Floats, Floats]] = {}
        # With two classes, the first has no weights.
        for k in range(p.shape[1]) if p.shape[1] > 2 else [1]:
            curvatures = np.maximum(p[:, k] * (1 - p[:, k]), _TINY)
            kept = np.argsort(-curvatures, kind="stable")[:MOST_ROWS]
            rows = self._known[kept]
            gram = self._products(rows, rows)
            gram[np.diag_indices_from(gram)] += 1 / curvatures[kept]
            sides = np.column_stack([cross[kept], np.ones(len(kept))])
            solved = cho_solve(cho_factor(gram.T, overwrite_a=True), sides, check_finite=False)
            mix, for_ones = solved[:, :-1], solved[:, -1:]
            shift = (1 - mix.sum(axis=0)) / for_ones.sum()
            mix += for_ones * shift
            self._parts[k] = kept, mix, shift
            self.own[:, k] = lengths - (mix * cross[kept]).sum(axis=0) + shift

    def to(self, rows: Ints) -> Any:
        """The covariances with some rows of the pool, (candidates, classes, rows)."""
        X = self._rows(rows)
        direct, known = self._products(self._candidates, X), self._products(self._known, X)
        found = np.zeros((*self.own.shape, len(rows)), np.float32)
        for k, (kept, mix, shift) in self._parts.items():
            found[:, k] = direct - mix.T @ known[kept] + shift[:, None]
        return found

    def _rows(self, positions: Ints) -> Matrix:
        return centred(self._X[positions].astype(np.float64, copy=False), self._centre)

    def _products(self, A: Matrix, B: Matrix) -> Floats:
        products = A @ B.T
        found: Floats = products if isinstance(products, np.ndarray) else products.toarray()
        found *= self._C
        return found


def _errors_after(logits: Floats, variances: Floats) -> Floats:
    """e_y − q for each label y, (K, K), where q = softmax(logits + variances · (e_y − q)).

    Given the logarithm t of the softmax's sum, v · q solves ω + ln ω = logit + v e_y − t + ln v,
    which defines Wright's ω. Σ q falls with t and is convex, so Newton's method finds where it is 1
    from any t below that.
    """
    from scipy.special import wrightomega

    v, labels = np.maximum(variances, _TINY), np.eye(len(logits))
    pulled = logits + v * labels
    t = (pulled - v).max(axis=1, keepdims=True)
    for _ in range(100):
        q = wrightomega(pulled - t + np.log(v)) / v
        excess = q.sum(axis=1, keepdims=True) - 1
        step = excess / (q / (1 + v * q)).sum(axis=1, keepdims=True)
        if np.abs(step).max() < 1e-5:
            break
        t += step
    return np.asarray(labels - q)


def _summed_loss(logits: Any, loss: str) -> Any:
    """Σ (1 − max p) or Σ entropy(p) over the last axis of logits (labels, classes, rows)."""
    logits -= logits.max(axis=1, keepdims=True)
    weights = np.exp(np.maximum(logits, -60, out=logits))
    total = weights.sum(axis=1)
    if loss == "zero_one":
        return (1 - 1 / total).sum(axis=1, dtype=np.float64)
    entropy = np.log(total) - np.einsum("ykn,ykn->yn", weights, logits) / total
    return entropy.sum(axis=1, dtype=np.float64)

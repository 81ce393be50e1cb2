"""The inner loops of `strategies.maths.per_class`, which explains F, A, c, g and h."""

import numpy as np

from albench import Floats, Ints
from albench_plugins.kernels.cholesky import padded, solve, subtract_products
from albench_plugins.kernels.jit import all_below, inlined, inner, kernel
from albench_plugins.kernels.simd import load, mul, splat, store
from albench_plugins.kernels.target import LANES

_BLOCK_ROWS = 128


@inner
def _mirror(lower: Floats, out: Floats) -> None:
    for i in range(len(out)):
        for j in range(i + 1):
            out[i, j] = out[j, i] = lower[i, j]


@kernel(lambda weights, Z: weights.shape[1] == len(Z))
def outer_sums(weights: Floats, Z: Floats) -> Floats:
    """Σ_i weights[k, i] z_i z_iᵀ for each k: (K, D, D)."""
    K, D, width = len(weights), Z.shape[1], padded(Z.shape[1], LANES)
    lower = np.zeros((K, width, width))
    rows, scaled = np.zeros((_BLOCK_ROWS, width)), np.empty((_BLOCK_ROWS, width))
    for start in range(0, len(Z), _BLOCK_ROWS):
        block = range(min(_BLOCK_ROWS, len(Z) - start))
        for i in block:
            for j in range(D):
                rows[i, j] = Z[start + i, j]
        for k in range(K):
            for i in block:
                for j in range(i * width, (i + 1) * width, LANES):
                    store(scaled, j, mul(load(rows, j), splat(-weights[k, start + i])))
            for i in range(0, D, 4):
                subtract_products(lower[k], rows, scaled, i, range(0, i + 4, LANES), block)
    sums = np.empty((K, D, D))
    for k in range(K):
        _mirror(lower[k], sums[k])
    return sums


@kernel(lambda F, A, Z: F.shape == A.shape == (len(F), Z.shape[1], Z.shape[1]))
def invert(F: Floats, A: Floats, Z: Floats) -> tuple[Floats, Floats]:
    """Turn each F into F⁻¹, and return g and h, (K, n)."""
    (n, D), g, h = Z.shape, np.zeros((len(F), len(Z))), np.zeros((len(F), len(Z)))
    for k in range(len(F)):
        M = np.zeros((padded(D, 4), padded(D, LANES)))
        inverse = np.zeros(M.shape)
        for i in range(D):
            inverse[i, i] = 1
            for j in range(D):
                M[i, j] = F[k, i, j]
        solve(M, inverse, np.bool_(True))  # type: ignore[arg-type]
        _mirror(inverse, F[k])
        for start in range(0, n, _BLOCK_ROWS):
            U = np.dot(Z[start : start + _BLOCK_ROWS], F[k])
            AU = np.dot(U, A[k])
            for i in range(len(U)):
                along = across = 0.0
                for j in range(D):
                    along += U[i, j] * Z[start + i, j]
                    across += U[i, j] * AU[i, j]
                g[k, start + i], h[k, start + i] = along, across
    return g, h


@kernel(
    lambda inverse, A, Z, c, g, h, sizes, picks, count, goal: (
        inverse.shape == A.shape == (len(c), Z.shape[1], Z.shape[1])
        and c.shape == g.shape == h.shape == (len(sizes), len(Z))
        and 0 <= min(count, goal) <= max(count, goal) <= len(picks) <= len(Z)
        and all_below(picks, len(Z))
    )
)
def step(
    inverse: Floats,
    A: Floats,
    Z: Floats,
    c: Floats,
    g: Floats,
    h: Floats,
    sizes: Floats,
    picks: Ints,
    count: int,
    goal: int,
) -> tuple[int, bool]:
    """Add to the first ``count`` picks, or drop some of them, until there are ``goal``.

    It stops early if a class's h has shrunk so far from its ``sizes`` that it would soon be mostly
    rounding. It returns the new count, and whether that is so.
    """
    sign, falls, is_worn = 1 if goal > count else -1, np.empty(len(Z)), False
    while count != goal and not is_worn:
        for place in range(len(Z) if sign > 0 else count):
            i, falls[place] = place if sign > 0 else picks[place], 0
            for k in range(len(c)):
                falls[place] += c[k, i] * h[k, i] / (sign + c[k, i] * g[k, i])
        if sign > 0:
            for place in range(count):
                falls[picks[place]] = -np.inf
            pick = picks[count] = _best(falls, len(Z))
        else:
            dropped = _best(falls, count)
            pick = picks[dropped]
            for place in range(dropped, count - 1):
                picks[place] = picks[place + 1]
        count += sign
        _update(inverse, A, Z, c, g, h, pick, sign)
        for k in range(len(c)):
            is_worn |= h[k, _best(h[k], len(Z))] < 1e-6 * sizes[k]
    return count, is_worn


@inner
def _best(scores: Floats, count: int) -> int:
    """As `albench.best`: the first of those that agree with the highest to 12 digits."""
    top, first = -np.inf, 0
    for i in range(count):
        if scores[i] != scores[i]:
            raise ArithmeticError("a variance is NaN; scale the features")
        top = max(top, scores[i])
    while scores[first] < top - 1e-12 * min(abs(top), 1e300):
        first += 1
    return first


@inlined
def _update(
    inverse: Floats, A: Floats, Z: Floats, c: Floats, g: Floats, h: Floats, pick: int, sign: int
) -> None:
    """By Sherman and Morrison, F ± c zzᵀ takes w uuᵀ off F⁻¹, where u = F⁻¹z."""
    for k in range(len(c)):
        w, own = c[k, pick] / (sign + c[k, pick] * g[k, pick]), h[k, pick]
        u = np.dot(inverse[k], Z[pick])
        along, across = np.dot(Z, u), np.dot(Z, np.dot(inverse[k], np.dot(A[k], u)))
        for i in range(len(Z)):
            h[k, i] -= w * along[i] * (2 * across[i] - w * along[i] * own)
            g[k, i] -= w * along[i] * along[i]
        for i in range(len(u)):
            for j in range(len(u)):
                inverse[k, i, j] -= w * u[i] * u[j]

"""Distances and Gaussian sums over rows packed for vector loads.

A panel holds ``WIDTH`` rows feature by feature, so a pool is an array (panels, d, WIDTH).
Distances are sums of squared differences. The usual ‖a‖² + ‖b‖² − 2a·b cancels for near rows,
whereas here equal rows are at exactly 0 and a constant column changes no digit.
"""

from typing import Any

import numpy as np

from albench import Floats
from albench_plugins.kernels.jit import inner, kernel
from albench_plugins.kernels.simd import (
    LANES,
    add,
    add_square,
    exp,
    fma,
    item,
    lane_sum,
    load,
    mul,
    splat,
    store,
)

WIDTH = 2 * LANES
#: Panels in a tile of 256 rows, which stays in the cache while other rows pass over it.
TILE = 256 // WIDTH


def pack(X: Floats, kind: type = np.float64, padding: float = 0) -> Any:
    """Dense rows as panels, the last of them padded. Those of float32 are twice as wide."""
    size = np.dtype(kind).itemsize
    (rows, d), width = X.shape, WIDTH * 8 // size
    count, full = -(-rows // width), rows // width
    spare: Any = np.full(count * d * width + 16, padding, kind)
    # A vector that straddles two cache lines loads at half the speed.
    start = -spare.ctypes.data % 64 // size
    panels = spare[start : start + count * d * width].reshape(count, d, width)
    panels[:full] = X[: full * width].reshape(full, width, d).transpose(0, 2, 1)
    panels[full:, :, : rows - full * width] = X[full * width :].T
    return panels


@inner
def _one_by_panel(Q: Floats, row: int, B: Floats, panel: int) -> Any:
    d = B.shape[1]
    low = high = splat(0.0)
    for k in range(d):
        q, at = splat(item(Q, row * d + k)), (panel * d + k) * WIDTH
        low, high = add_square(low, load(B, at), q), add_square(high, load(B, at + LANES), q)
    return low, high


@kernel
def sq_distances(B: Floats, Q: Floats) -> Floats:
    """‖q − b‖² for each row q of Q (m, d) and each packed row b: (m, panels · WIDTH)."""
    padded = len(B) * WIDTH
    out = np.empty((len(Q), padded))
    for first in range(0, len(B), TILE):
        for row in range(len(Q)):
            for panel in range(first, min(first + TILE, len(B))):
                low, high = _one_by_panel(Q, row, B, panel)
                store(out, row * padded + panel * WIDTH, low)
                store(out, row * padded + panel * WIDTH + LANES, high)
    return out


@kernel
def add_column(B: Floats, q: Floats, gamma: float, out: Floats) -> None:
    """out[j] += exp(−γ ‖q − b_j‖²)."""
    d, half, scale = B.shape[1], (len(B) + 1) // 2, splat(-gamma)
    # Two panels at a time, since two accumulators would wait for themselves at every feature.
    for one in range(half):
        two = min(one + half, len(B) - 1)
        l0 = h0 = l1 = h1 = splat(0.0)
        for k in range(d):
            x, a, b = splat(item(q, k)), (one * d + k) * WIDTH, (two * d + k) * WIDTH
            l0, h0 = add_square(l0, load(B, a), x), add_square(h0, load(B, a + LANES), x)
            l1, h1 = add_square(l1, load(B, b), x), add_square(h1, load(B, b + LANES), x)
        _add_panel(out, one * WIDTH, mul(l0, scale), mul(h0, scale))
        if one + half < len(B):
            _add_panel(out, two * WIDTH, mul(l1, scale), mul(h1, scale))


@inner
def _add_panel(out: Floats, at: int, low: Any, high: Any) -> None:
    store(out, at, add(exp(low), load(out, at)))
    store(out, at + LANES, add(exp(high), load(out, at + LANES)))


@kernel
def add_sums(
    A: Floats, wa: Floats, sums_a: Floats, B: Floats, wb: Floats, sums_b: Floats, gamma: float
) -> None:
    """With k = exp(−γ ‖a_i − b_j‖²): sums_a[i] += Σ_j wb[j] k and sums_b[j] += Σ_i wa[i] k.

    Four rows of A meet one panel of B at a time: eight accumulators, which fill two FMA pipes.
    """
    d, scale = A.shape[1], splat(-gamma)
    for first in range(0, len(B), TILE):
        for i in range(0, len(A) * WIDTH, 4):
            a = i // WIDTH * d * WIDTH + i % WIDTH
            t0 = t1 = t2 = t3 = splat(0.0)
            for panel in range(first, min(first + TILE, len(B))):
                l0 = l1 = l2 = l3 = h0 = h1 = h2 = h3 = splat(0.0)
                for k in range(d):
                    b = (panel * d + k) * WIDTH
                    low, high = load(B, b), load(B, b + LANES)
                    q = splat(item(A, a + k * WIDTH))
                    l0, h0 = add_square(l0, low, q), add_square(h0, high, q)
                    q = splat(item(A, a + k * WIDTH + 1))
                    l1, h1 = add_square(l1, low, q), add_square(h1, high, q)
                    q = splat(item(A, a + k * WIDTH + 2))
                    l2, h2 = add_square(l2, low, q), add_square(h2, high, q)
                    q = splat(item(A, a + k * WIDTH + 3))
                    l3, h3 = add_square(l3, low, q), add_square(h3, high, q)
                l0, h0 = exp(mul(l0, scale)), exp(mul(h0, scale))
                l1, h1 = exp(mul(l1, scale)), exp(mul(h1, scale))
                l2, h2 = exp(mul(l2, scale)), exp(mul(h2, scale))
                l3, h3 = exp(mul(l3, scale)), exp(mul(h3, scale))
                j = panel * WIDTH
                low, high = load(wb, j), load(wb, j + LANES)
                t0, t1 = fma(l0, low, fma(h0, high, t0)), fma(l1, low, fma(h1, high, t1))
                t2, t3 = fma(l2, low, fma(h2, high, t2)), fma(l3, low, fma(h3, high, t3))
                w0, w1 = splat(item(wa, i)), splat(item(wa, i + 1))
                w2, w3 = splat(item(wa, i + 2)), splat(item(wa, i + 3))
                low, high = load(sums_b, j), load(sums_b, j + LANES)
                store(sums_b, j, fma(l0, w0, fma(l1, w1, fma(l2, w2, fma(l3, w3, low)))))
                store(sums_b, j + LANES, fma(h0, w0, fma(h1, w1, fma(h2, w2, fma(h3, w3, high)))))
            sums_a[i] += lane_sum(t0)
            sums_a[i + 1] += lane_sum(t1)
            sums_a[i + 2] += lane_sum(t2)
            sums_a[i + 3] += lane_sum(t3)

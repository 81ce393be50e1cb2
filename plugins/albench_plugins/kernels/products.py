"""Products of many stored rows with a few vectors of weights.

BLAS would first copy the rows, and for a few vectors that takes longer than the arithmetic.
"""

from typing import Any

import numpy as np

from albench import Floats
from albench_plugins.kernels.exponential import exp
from albench_plugins.kernels.jit import inlined, kernel
from albench_plugins.kernels.simd import (
    fma,
    item,
    lane_sum,
    larger,
    load,
    load_doubles,
    prefetch,
    splat,
)
from albench_plugins.kernels.target import LANES

# This many weights stay in the cache while rows pass over them.
_CACHED = 1 << 14


@kernel(lambda rows, weights: len(rows) > 0 and weights.shape[1] == rows.shape[1] + 1)
def relative_odds(rows: Any, weights: Floats) -> Floats:
    """exp(logit − the largest logit) of R + 1 classes, the last with the logit 0: (R + 1, n).

    Args:
        rows: (n, d), in either precision. All sums are in double.
        weights: (R, d + 1), intercept last.
    """
    size, count = len(rows), len(weights)
    odds, top = np.zeros((count + 1, size)), np.zeros(size)
    step = 3 + 3 * (_CACHED // (3 * weights.shape[1]))
    slopes = np.empty((count, rows.shape[1]))  # Its vectors straddle no lines of the cache.
    for r in range(count):
        for k in range(rows.shape[1]):
            slopes[r, k] = weights[r, k]
    for first in range(0, count, step):
        for row in range(0, size, 4):
            for output in range(first, min(first + step, count), 3):
                _tile(rows, row, slopes, output, odds)
    for r in range(count):
        for i in range(size):
            odds[r, i] += weights[r, -1]
            top[i] = larger(top[i], odds[r, i])
    for r in range(count + 1):
        for i in range(size):
            odds[r, i] = exp(odds[r, i] - top[i])
    return odds


@inlined
def _tile(rows: Any, row: int, weights: Floats, output: int, out: Floats) -> None:
    """The products of four rows with three vectors. Beyond the last of either, that is repeated."""
    (size, d), last = rows.shape, len(weights) - 1
    at = row, min(row + 1, size - 1), min(row + 2, size - 1), min(row + 3, size - 1)
    of = output, min(output + 1, last), min(output + 2, last)
    a0 = a1 = a2 = a3 = b0 = b1 = b2 = b3 = c0 = c1 = c2 = c3 = splat(0.0)
    # Each tile fetches its share of four later rows, so that memory and arithmetic work at once.
    k, stride = 0, -(-4 * LANES // (last // 3 + 1))
    ahead = (row + 8) * d + output // 3 * (d // LANES) * stride
    while k + LANES <= d:
        prefetch(rows, ahead)
        a, b = load(weights, of[0] * d + k), load(weights, of[1] * d + k)
        c, x = load(weights, of[2] * d + k), load_doubles(rows, at[0] * d + k)
        a0, b0, c0 = fma(a, x, a0), fma(b, x, b0), fma(c, x, c0)
        x = load_doubles(rows, at[1] * d + k)
        a1, b1, c1 = fma(a, x, a1), fma(b, x, b1), fma(c, x, c1)
        x = load_doubles(rows, at[2] * d + k)
        a2, b2, c2 = fma(a, x, a2), fma(b, x, b2), fma(c, x, c2)
        x = load_doubles(rows, at[3] * d + k)
        a3, b3, c3 = fma(a, x, a3), fma(b, x, b3), fma(c, x, c3)
        k, ahead = k + LANES, ahead + stride
    for r, sums in (of[0], (a0, a1, a2, a3)), (of[1], (b0, b1, b2, b3)), (of[2], (c0, c1, c2, c3)):
        for i in range(4):
            total = lane_sum(sums[i])
            for j in range(k, d):
                total += item(weights, r * d + j) * item(rows, at[i] * d + j)
            out[r, at[i]] = total

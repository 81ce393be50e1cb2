"""Distances and Gaussian sums over dense rows packed for vector loads.

A panel holds two vectors' worth of rows feature by feature, so a pool is an array
(panels, d, width). Distances are sums of squared differences. The usual ‖a‖² + ‖b‖² − 2a·b cancels
for near rows, whereas here equal rows are at exactly 0 and a constant column changes no digit.

The Gaussian sums take panels and weights of either precision, and always add up in double.
"""

from collections.abc import Callable
from typing import Any, Literal

import numpy as np

from albench import Floats
from albench_plugins.kernels.exponential import gaussian, gaussian_rest
from albench_plugins.kernels.jit import inner, kernel
from albench_plugins.kernels.simd import (
    add,
    add_square,
    add_to,
    fma,
    item,
    lane_count,
    lane_sum,
    load,
    mul,
    splat,
    store,
    sub,
    zero,
)
from albench_plugins.kernels.target import LANES
from albench_plugins.kernels.threads import STRIPES, in_order

#: The rows in a panel of double precision. One of single precision holds twice as many.
WIDTH = 2 * LANES
#: The rows in a tile, which stays in the cache while other rows pass over it.
TILE = 256
# Distances take tiles of so many cells, since their rows may be wide.
_TILE_CELLS = 1 << 14

# numba compiles a kernel apart for None and for True, so such a switch costs no test.
_Switch = Literal[True] | None
#: The term of a sum: exp(−γ ‖a − b‖²).
GAUSSIAN: tuple[_Switch, _Switch] = None, None
#: The term exp(γ a·b), which must be from 2⁻¹⁰⁰ to 2¹⁰⁰.
POWER: tuple[_Switch, _Switch] = True, None
#: The term exp(γ a·b) − 1 − γ a·b, where |γ a·b| must be at most 1.
REST: tuple[_Switch, _Switch] = True, True


def pack(X: Floats, kind: Any = np.float64) -> Any:
    """Dense rows as panels, the last of them padded with rows of zeros."""
    size = np.dtype(kind).itemsize
    (rows, d), width = X.shape, WIDTH * 8 // size
    count, full = -(-rows // width), rows // width
    spare: Any = np.zeros(count * d * width + 16, kind)
    # A vector that straddles two cache lines loads at half the speed.
    start = -spare.ctypes.data % 64 // size
    panels = spare[start : start + count * d * width].reshape(count, d, width)
    panels[:full] = X[: full * width].reshape(full, width, d).transpose(0, 2, 1)
    panels[full:, :, : rows - full * width] = X[full * width :].T
    return panels


def unpack(B: Any, rows: Any) -> Any:
    """One packed row (d,), or several (m, d), as a fresh array."""
    return B[rows // B.shape[2], :, rows % B.shape[2]].copy()


def padded_size(B: Any) -> int:
    """The number of packed rows, with those that pad the last panel."""
    return int(len(B) * B.shape[2])


def is_packed(B: Any, features: int) -> bool:
    """Whether ``B`` holds panels of rows with that many features."""
    return bool(B.shape[1:] == (features, WIDTH * 8 // B.itemsize))


def sums_within(
    B: Any,
    weights: Floats,
    gamma: float,
    jobs: int,
    term: tuple[_Switch, _Switch] = GAUSSIAN,
    within_tile: Callable[[Any, Any], Floats] | None = None,
) -> Floats:
    """Σ_j weights[j] · term(b_i, b_j) for each packed row i.

    Each pair of different tiles is visited once, and serves both. If given,
    ``within_tile(panels, weights)`` works out the sums between the rows of one tile.
    """
    padded, width = _padded(weights, B), B.shape[2]

    def stripe(first: int) -> Floats:
        sums = np.zeros(len(padded))
        for start in range(first, len(padded), TILE * STRIPES):
            end = start + TILE
            tile = B[start // width : end // width], padded[start:end], sums[start:end]
            if within_tile is None:
                _add_sums(*tile, *tile[:2], np.zeros(len(tile[1])), gamma, *term)
            else:
                sums[start:end] += within_tile(*tile[:2])
            _add_sums(*tile, B[end // width :], padded[end:], sums[end:], gamma, *term)
        return sums

    total = np.zeros(len(padded))
    for sums in in_order(jobs, stripe, range(0, min(len(padded), TILE * STRIPES), TILE)):
        total += sums
    return total[: len(weights)]


def sums_from(A: Any, weights: Floats, B: Any, gamma: float, jobs: int) -> Floats:
    """Σ_i weights[i] · exp(−γ ‖a_i − b_j‖²) for each packed row j of B, padding included."""
    padded, width, sums = _padded(weights, A), B.shape[2], np.zeros(padded_size(B))
    step = TILE * (16 if jobs == 1 else 1 + len(sums) // (TILE * STRIPES))

    def part(start: int) -> None:
        own, unused = sums[start : start + step], np.zeros(len(padded))
        targets = B[start // width : (start + step) // width]
        _add_sums(A, padded, unused, targets, np.zeros(len(own), B.dtype), own, gamma, *GAUSSIAN)

    list(in_order(jobs, part, range(0, len(sums), step)))
    return sums


def _padded(weights: Floats, B: Any) -> Any:
    """Weights of zero make the rows that pad a panel count for nothing."""
    padded = np.zeros(padded_size(B), B.dtype)
    padded[: len(weights)] = weights
    return padded


@inner
def _to_two_panels(Q: Any, row: int, B: Any, one: int, two: int) -> Any:
    """‖q − b‖² from a row of Q to the low and high halves of two panels.

    With one panel, its two accumulators would wait for themselves at every feature.
    """
    d, lanes = B.shape[1], lane_count(B)
    l0 = h0 = l1 = h1 = zero(B)
    for k in range(d):
        q, a, b = splat(item(Q, row * d + k)), (one * d + k) * 2 * lanes, (two * d + k) * 2 * lanes
        l0, h0 = add_square(l0, load(B, a), q), add_square(h0, load(B, a + lanes), q)
        l1, h1 = add_square(l1, load(B, b), q), add_square(h1, load(B, b + lanes), q)
    return l0, h0, l1, h1


@kernel(lambda B, Q: B.shape[1:] == (Q.shape[1], WIDTH) and B.itemsize == 8)
def sq_distances(B: Floats, Q: Floats) -> Floats:
    """‖q − b‖² for each row q of Q (m, d) and each packed row b: (m, padded size)."""
    d, padded, fours = Q.shape[1], len(B) * WIDTH, len(Q) // 4 * 4
    out, tile = np.empty((len(Q), padded)), 2 + 2 * (_TILE_CELLS // (2 * WIDTH * max(d, 1)))
    for first in range(0, len(B), tile):
        last = min(first + tile, len(B))
        for row in range(0, fours, 4):
            for one in range(first, last):
                l0 = l1 = l2 = l3 = h0 = h1 = h2 = h3 = zero(B)
                a, b = row * d, one * d * WIDTH
                while a < (row + 1) * d:
                    low, high, q = load(B, b), load(B, b + LANES), splat(item(Q, a))
                    l0, h0 = add_square(l0, low, q), add_square(h0, high, q)
                    q = splat(item(Q, a + d))
                    l1, h1 = add_square(l1, low, q), add_square(h1, high, q)
                    q = splat(item(Q, a + 2 * d))
                    l2, h2 = add_square(l2, low, q), add_square(h2, high, q)
                    q = splat(item(Q, a + 3 * d))
                    l3, h3 = add_square(l3, low, q), add_square(h3, high, q)
                    a, b = a + 1, b + WIDTH
                _store_panel(out, row * padded + one * WIDTH, l0, h0)
                _store_panel(out, (row + 1) * padded + one * WIDTH, l1, h1)
                _store_panel(out, (row + 2) * padded + one * WIDTH, l2, h2)
                _store_panel(out, (row + 3) * padded + one * WIDTH, l3, h3)
        for row in range(fours, len(Q)):
            for one in range(first, last, 2):
                two = min(one + 1, len(B) - 1)
                l0, h0, l1, h1 = _to_two_panels(Q, row, B, one, two)
                _store_panel(out, row * padded + one * WIDTH, l0, h0)
                _store_panel(out, row * padded + two * WIDTH, l1, h1)
    return out


@inner
def _store_panel(out: Floats, offset: int, low: Any, high: Any) -> None:
    store(out, offset, low)
    store(out, offset + LANES, high)


@inner
def add_gaussians(B: Any, q: Any, gamma: float, out: Floats) -> None:
    """out[j] += exp(−γ ‖q − b_j‖²) for each packed row j. The row q has the precision of B."""
    half, lanes = (len(B) + 1) // 2, lane_count(B)
    for one in range(half):
        two = min(one + half, len(B) - 1)
        l0, h0, l1, h1 = _to_two_panels(q, 0, B, one, two)
        add_to(out, 2 * one * lanes, gaussian(l0, gamma))
        add_to(out, (2 * one + 1) * lanes, gaussian(h0, gamma))
        if one + half < len(B):
            add_to(out, 2 * two * lanes, gaussian(l1, gamma))
            add_to(out, (2 * two + 1) * lanes, gaussian(h1, gamma))


add_column = kernel(
    lambda B, q, gamma, out: is_packed(B, q.size) and len(out) >= padded_size(B) and gamma >= 0
)(add_gaussians)


@inner
def _grown(total: Any, b: Any, a: Any, products: _Switch) -> Any:
    """total + (a − b)², or total − ab."""
    if products is None:
        return add_square(total, b, a)
    return sub(total, mul(a, b))


@inner
def _term(x: Any, gamma: float, rest: _Switch) -> Any:
    if rest is None:
        return gaussian(x, gamma)
    return gaussian_rest(x, gamma)


@kernel(
    lambda A, wa, sums_a, B, wb, sums_b, gamma, products, rest: (
        is_packed(A, B.shape[1])
        and is_packed(B, A.shape[1])
        and A.dtype == B.dtype == wa.dtype == wb.dtype
        and len(wa) == len(sums_a) == padded_size(A)
        and len(wb) == len(sums_b) == padded_size(B)
        and gamma >= 0
    )
)
def _add_sums(
    A: Any,
    wa: Any,
    sums_a: Floats,
    B: Any,
    wb: Any,
    sums_b: Floats,
    gamma: float,
    products: _Switch,
    rest: _Switch,
) -> None:
    """With k = term(a_i, b_j): sums_a[i] += Σ_j wb[j] k and sums_b[j] += Σ_i wa[i] k.

    The two switches name the term, as in `GAUSSIAN`, `POWER` and `REST`.

    Four rows of A meet one panel of B at a time: eight accumulators, which fill two FMA pipes.
    Those of the panel's low half are l0 to l3, and those of its high half h0 to h3.
    """
    d, lanes = A.shape[1], lane_count(B)
    width, partial = 2 * lanes, np.zeros(TILE, B.dtype)
    for first in range(0, len(wb), TILE):
        size = min(TILE, len(wb) - first)
        for i in range(0, len(wa), 4):
            a = i // width * d * width + i % width
            t0 = t1 = t2 = t3 = zero(B)
            for j in range(0, size, width):
                l0 = l1 = l2 = l3 = h0 = h1 = h2 = h3 = zero(B)
                b, k = (first + j) * d, 0
                # A for loop here compiles to code that shuffles registers, and is a third slower.
                while k < d * width:
                    low, high = load(B, b + k), load(B, b + k + lanes)
                    q = splat(item(A, a + k))
                    l0, h0 = _grown(l0, low, q, products), _grown(h0, high, q, products)
                    q = splat(item(A, a + k + 1))
                    l1, h1 = _grown(l1, low, q, products), _grown(h1, high, q, products)
                    q = splat(item(A, a + k + 2))
                    l2, h2 = _grown(l2, low, q, products), _grown(h2, high, q, products)
                    q = splat(item(A, a + k + 3))
                    l3, h3 = _grown(l3, low, q, products), _grown(h3, high, q, products)
                    k += width
                l0, h0 = _term(l0, gamma, rest), _term(h0, gamma, rest)
                l1, h1 = _term(l1, gamma, rest), _term(h1, gamma, rest)
                l2, h2 = _term(l2, gamma, rest), _term(h2, gamma, rest)
                l3, h3 = _term(l3, gamma, rest), _term(h3, gamma, rest)
                low, high = load(wb, first + j), load(wb, first + j + lanes)
                t0, t1 = fma(l0, low, fma(h0, high, t0)), fma(l1, low, fma(h1, high, t1))
                t2, t3 = fma(l2, low, fma(h2, high, t2)), fma(l3, low, fma(h3, high, t3))
                w0, w1 = splat(item(wa, i)), splat(item(wa, i + 1))
                w2, w3 = splat(item(wa, i + 2)), splat(item(wa, i + 3))
                low = fma(l0, w0, fma(l1, w1, fma(l2, w2, mul(l3, w3))))
                high = fma(h0, w0, fma(h1, w1, fma(h2, w2, mul(h3, w3))))
                store(partial, j, add(low, load(partial, j)))
                store(partial, j + lanes, add(high, load(partial, j + lanes)))
            sums_a[i] += lane_sum(t0)
            sums_a[i + 1] += lane_sum(t1)
            sums_a[i + 2] += lane_sum(t2)
            sums_a[i + 3] += lane_sum(t3)
            # Partial sums move to double precision before their rounding errors mount up.
            if i % 64 == 60 or i + 4 == len(wa):
                for j in range(0, size, lanes):
                    add_to(sums_b, first + j, load(partial, j))
                    store(partial, j, zero(B))

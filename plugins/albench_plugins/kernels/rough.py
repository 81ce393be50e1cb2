"""The pool's density in single precision, at twice the speed, with a bound on its error.

Herding needs p exactly only where two rows come close, so those few are worked out again.
"""

import math
from typing import Any

import numpy as np

from albench import Floats, Ints
from albench_plugins.kernels import panels
from albench_plugins.kernels.jit import kernel
from albench_plugins.kernels.simd import add, add_square, halve, item, lane_sum, load, splat, store
from albench_plugins.kernels.threads import STRIPES, in_order

_LANES = panels.WIDTH
_WIDTH = 2 * _LANES
_TILE = 256 // _WIDTH
# Rows that pad a panel lie so far off that they add nothing.
_FAR = 1e15


def pack_single(X: Floats, gamma: float) -> tuple[Any, Floats]:
    """Centred rows in units that make the kernel 2^−d², as float32 panels; and their norms."""
    scaled = X - X.mean(axis=0)
    scaled *= math.sqrt(gamma / math.log(2))
    norms = np.sqrt(np.einsum("ij,ij->i", scaled, scaled))
    return panels.pack(scaled.clip(-1e9, 1e9, out=scaled), np.float32, _FAR), norms


def rough_density(X: Floats, gamma: float, jobs: int) -> tuple[Floats, Floats]:
    """The mean over the rows of exp(−γ ‖x_i − ·‖²), and the most by which each can be wrong."""
    packed, norms = pack_single(X, gamma)

    def stripe(first: int) -> Floats:
        """Each of its tiles meets itself and all later ones."""
        sums, unused = np.zeros(len(packed) * _WIDTH), np.zeros(_TILE * _WIDTH)
        for start in range(first * _TILE, len(packed), STRIPES * _TILE):
            end = start + _TILE
            tile = packed[start:end], sums[start * _WIDTH : end * _WIDTH]
            _add_sums(*tile, tile[0], unused)
            _add_sums(*tile, packed[end:], sums[end * _WIDTH :])
        return sums

    p = np.sum(list(in_order(jobs, stripe, range(STRIPES))), axis=0)[: len(X)] / len(X)
    # A term is 2^−d². Weighted by the terms, d² averages at most log₂(1/p), by Jensen's inequality.
    # In units of one rounding, d² is off by 4‖x‖d from the rounded rows and by (features + 7) d²
    # from its own sum; the power and the partial sums add 36.
    reach = np.log2(1.001 / p)
    roundings = math.log(2) * (4 * norms * np.sqrt(reach) + (X.shape[1] + 7) * reach) + 36
    return p, p * roundings * 2.0**-24


def rough_sums(packed: Any, rows: Ints, jobs: int) -> Floats:
    """For each of some packed rows, the sum of the kernel over all."""
    own = panels.pack(packed[rows // _WIDTH, :, rows % _WIDTH], np.float32, _FAR)
    sums = np.zeros(len(own) * _WIDTH)

    def tile(start: int) -> None:
        part, unused = slice(start, start + _TILE), np.zeros(len(packed) * _WIDTH)
        _add_sums(own[part], sums[start * _WIDTH : part.stop * _WIDTH], packed, unused)

    list(in_order(jobs, tile, range(0, len(own), _TILE)))
    return sums[: len(rows)]


@kernel
def add_rough_column(B: Any, row: int, sums: Floats) -> None:
    """sums[j] += k(x_row, x_j). On a pool too large for the cache, bytes set the time."""
    d, column = B.shape[1], np.empty(_TILE * _WIDTH, np.float32)
    own = row // _WIDTH * d * _WIDTH + row % _WIDTH
    for first in range(0, len(B), _TILE):
        for panel in range(first, min(first + _TILE, len(B))):
            low = high = splat(np.float32(0))
            for k in range(d):
                q, b = splat(item(B, own + k * _WIDTH)), (panel * d + k) * _WIDTH
                low, high = add_square(low, load(B, b), q), add_square(high, load(B, b + _LANES), q)
            store(column, (panel - first) * _WIDTH, halve(low))
            store(column, (panel - first) * _WIDTH + _LANES, halve(high))
        part = sums[first * _WIDTH : (first + _TILE) * _WIDTH]
        for j in range(len(part)):
            part[j] += column[j]


@kernel
def _add_sums(A: Any, sums_a: Floats, B: Any, sums_b: Floats) -> None:
    """Every pair of a row of A and a row of B, credited to both."""
    d, zero, partial = B.shape[1], splat(np.float32(0)), np.zeros(_TILE * _WIDTH, np.float32)
    end = len(A) * _WIDTH
    for first in range(0, len(B), _TILE):
        last = min(first + _TILE, len(B))
        for i in range(0, end, 4):
            a = i // _WIDTH * d * _WIDTH + i % _WIDTH
            t0 = t1 = t2 = t3 = zero
            for panel in range(first, last):
                l0 = l1 = l2 = l3 = h0 = h1 = h2 = h3 = zero
                for k in range(d):
                    b = (panel * d + k) * _WIDTH
                    low, high = load(B, b), load(B, b + _LANES)
                    q = splat(item(A, a + k * _WIDTH))
                    l0, h0 = add_square(l0, low, q), add_square(h0, high, q)
                    q = splat(item(A, a + k * _WIDTH + 1))
                    l1, h1 = add_square(l1, low, q), add_square(h1, high, q)
                    q = splat(item(A, a + k * _WIDTH + 2))
                    l2, h2 = add_square(l2, low, q), add_square(h2, high, q)
                    q = splat(item(A, a + k * _WIDTH + 3))
                    l3, h3 = add_square(l3, low, q), add_square(h3, high, q)
                l0, h0, l1, h1 = halve(l0), halve(h0), halve(l1), halve(h1)
                l2, h2, l3, h3 = halve(l2), halve(h2), halve(l3), halve(h3)
                t0, t1 = add(t0, add(l0, h0)), add(t1, add(l1, h1))
                t2, t3 = add(t2, add(l2, h2)), add(t3, add(l3, h3))
                j = (panel - first) * _WIDTH
                low, high = add(add(l0, l1), add(l2, l3)), add(add(h0, h1), add(h2, h3))
                store(partial, j, add(low, load(partial, j)))
                store(partial, j + _LANES, add(high, load(partial, j + _LANES)))
            sums_a[i] += lane_sum(t0)
            sums_a[i + 1] += lane_sum(t1)
            sums_a[i + 2] += lane_sum(t2)
            sums_a[i + 3] += lane_sum(t3)
            # Partial sums move to double precision before their rounding errors mount up.
            if i % 64 == 60 or i + 4 == end:
                later = sums_b[first * _WIDTH : last * _WIDTH]
                for j in range(len(later)):
                    later[j] += partial[j]
                    partial[j] = 0

"""The pool's density in single precision, at twice the speed, with a bound on its error.

Herding needs p exactly only where two rows come close, so those few are worked out again.
"""

import math
from typing import Any

import numpy as np

from albench import Floats, Ints
from albench_plugins.kernels import panels
from albench_plugins.kernels.bandwidth import evenly
from albench_plugins.kernels.jit import all_below, kernel
from albench_plugins.kernels.target import LANES

# Rows are scaled so that this is their γ, which makes the kernel 2^−d².
UNIT_GAMMA = math.log(2)
# The roundings that a term meets: 7 in the power, and those of the longest chain of additions,
# which runs along one lane of a tile or over the 16 steps between moves to double precision.
_SUM_ROUNDINGS = 7 + max(panels.TILE // (2 * LANES) + 4, 16 + 4)
_ROUNDING = 2.0**-24
# The kernel does not fall below its value at this squared distance.
_FAR = 100.0
# From here on, products are quicker than differences.
_PRODUCT_FEATURES = 8
# Squared lengths: below the first, products are as good as differences; beyond the second, their
# powers could leave single precision.
_SHORT, _LONG = 8, 40


def pack_single(X: Floats, gamma: float) -> tuple[Any, Floats]:
    """Centred rows in units that make the kernel 2^−d², as float32 panels; and their norms."""
    scaled = _scaled(X, gamma)
    norms = np.sqrt(np.einsum("ij,ij->i", scaled, scaled))
    return panels.pack(scaled.clip(-1e9, 1e9, out=scaled), np.float32), norms


def _scaled(X: Floats, gamma: float) -> Floats:
    scaled: Floats = X - X.mean(axis=0, dtype=np.float64)
    scaled *= math.sqrt(gamma / UNIT_GAMMA)
    return scaled


def term_error(norms: Floats, features: int) -> float:
    """The largest share by which the kernel between two packed rows can be wrong."""
    longest = float(norms.max())
    return float(_roundings(longest, min(4 * longest**2, _FAR), features) + 7) * _ROUNDING


def _roundings(norms: Any, sq_distances: Any, features: int) -> Any:
    """The error that d² brings into 2^−d², in roundings.

    It is off by 4‖x‖d from the rounded rows, and by (features + 7) d² from its own sum.
    """
    return math.log(2) * (4 * norms * np.sqrt(sq_distances) + (features + 7) * sq_distances)


def rough_density(
    X: Floats, gamma: float, jobs: int, single: tuple[Any, Floats] | None = None
) -> tuple[Floats, Floats]:
    """The mean over the rows of exp(−γ ‖x_i − ·‖²), and the most by which each can be wrong.

    ``single`` is the result of `pack_single`, if that is at hand.
    """
    (size, features), (packed, norms) = X.shape, single or pack_single(X, gamma)
    if 2 * UNIT_GAMMA * norms.max() ** 2 <= 1:
        return _density_by_series(_scaled(X, gamma), packed, norms, jobs)
    if features >= _PRODUCT_FEATURES and norms.max() ** 2 <= _SHORT:
        return _density_by_products(packed, norms, jobs)
    if features >= _PRODUCT_FEATURES and _are_far_apart(packed, norms):
        return _density_of_others(packed, norms, jobs)
    p = panels.sums_within(packed, np.ones(size), UNIT_GAMMA, jobs) / size
    # A term is 2^−d². Weighted by the terms, d² averages at most log₂(1/p), by Jensen's inequality.
    return p, p * (_roundings(norms, np.log2(1.001 / p), features) + _SUM_ROUNDINGS) * _ROUNDING


def _are_far_apart(packed: Any, norms: Floats) -> bool:
    """Whether no row is far longer than the way to a neighbour, so that products lose little."""
    if not (longest := norms.max() ** 2) < _LONG:
        return False
    probes = evenly(len(norms), 16)
    products = (panels.unpack(packed, probes) @ packed).transpose(1, 0, 2).reshape(len(probes), -1)
    distances = norms[probes, None] ** 2 + norms**2 - 2 * products[:, : len(norms)]
    distances[range(len(probes)), probes] = np.inf
    return bool(longest < 16 * np.median(distances.min(axis=1)))


def _density_by_products(packed: Any, norms: Floats, jobs: int) -> tuple[Floats, Floats]:
    """`rough_density` from 2^−d² = 2^−‖a‖² · 4^(a·b) · 2^−‖b‖², which spares the differences."""
    size, weights = len(norms), np.exp2(-(norms**2))
    p = weights * panels.sums_within(packed, weights, 2 * UNIT_GAMMA, jobs, panels.POWER) / size
    # a·b is off by a rounding of each partial sum, and by four of ‖a‖‖b‖. By Cauchy's inequality,
    # all that is at most r(a) · r(b), where r² counts a feature's square once for each of them.
    counts = np.arange(packed.shape[1], 0, -1, dtype=np.float32) + 5
    r = np.sqrt(counts @ np.square(packed)).ravel()[:size]
    return p, 1.01 * p * (2 * UNIT_GAMMA * r * r.max() + _SUM_ROUNDINGS + 1) * _ROUNDING


def _density_of_others(packed: Any, norms: Floats, jobs: int) -> tuple[Floats, Floats]:
    """`_density_by_products` for a narrow kernel.

    A row's own term is exactly 1, and is kept out of the sums. Its rounding would drown the others.
    """
    size, features, weights = len(norms), packed.shape[1], np.exp2(-(norms**2))

    def within_tile(tile: Any, weights: Any) -> Floats:
        rows = tile.transpose(0, 2, 1).reshape(-1, features)
        terms = np.exp((rows * np.float32(2 * UNIT_GAMMA)) @ rows.T)
        np.fill_diagonal(terms, 0)
        return np.asarray(terms @ weights.astype(np.float64))

    others = panels.sums_within(packed, weights, 2 * UNIT_GAMMA, jobs, panels.POWER, within_tile)
    others *= weights
    # a·b is off by at most (features + 4) roundings of ‖a‖‖b‖.
    roundings = 2 * UNIT_GAMMA * (features + 4) * norms * norms.max() + _SUM_ROUNDINGS + 1
    # The last term is for the rounding of p itself.
    return (1 + others) / size, (1.01 * others * roundings * _ROUNDING + 1e-14) / size


def _density_by_series(
    scaled: Floats, packed: Any, norms: Floats, jobs: int
) -> tuple[Floats, Floats]:
    """`rough_density` for a kernel so wide that all rows have nearly the same density.

    With y = a·b ln 4, the factor 4^(a·b) is 1 + y + a small rest. The sums of 1 + y take linear
    time in double precision, so only the rest bears the roundings of single.
    """
    (size, features), weights = scaled.shape, np.exp2(-(norms**2))
    sums = weights.sum() + scaled @ (2 * UNIT_GAMMA * weights @ scaled)
    sums += panels.sums_within(packed, weights, 2 * UNIT_GAMMA, jobs, panels.REST)
    # With |y| ≤ most, y is off by (features + 4) roundings of that. The rest's slope is eʸ − 1.
    most = 2 * UNIT_GAMMA * norms * norms.max()
    slope = np.expm1(most)
    roundings = (features + 4) * most * slope + (_SUM_ROUNDINGS + 12) * (slope - most)
    return weights * sums / size, weights * (1.01 * roundings * _ROUNDING + 1e-13)


@kernel(
    lambda X, some, rows, gamma: (
        X.dtype == np.float64 and all_below(some, len(X)) and all_below(rows, len(X))
    )
)
def sums_at(X: Floats, some: Ints, rows: Ints, gamma: float) -> Floats:
    """Σ over j in ``rows`` of exp(−γ ‖x_i − x_j‖²) for each i in ``some``, in double precision."""
    sums = np.empty(len(some))
    for place in range(len(some)):
        total, one = 0.0, X[some[place]]
        for j in rows:
            distance, other = 0.0, X[j]
            for k in range(len(one)):
                distance += (one[k] - other[k]) ** 2
            total += math.exp(-gamma * distance)
        sums[place] = total
    return sums


def rough_sums(packed: Any, size: int, rows: Ints, jobs: int) -> Floats:
    """For each of some of the ``size`` packed rows, the sum of the kernel over all."""
    own = panels.pack(panels.unpack(packed, rows), np.float32)
    return panels.sums_from(packed, np.ones(size), own, UNIT_GAMMA, jobs)[: len(rows)]


def add_rough_column(packed: Any, row: int, sums: Floats) -> None:
    """sums[j] += k(x_row, x_j). On a pool too large for the cache, bytes set the time."""
    panels.add_column(packed, panels.unpack(packed, int(row)), UNIT_GAMMA, sums)

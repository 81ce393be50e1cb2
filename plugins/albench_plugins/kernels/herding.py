"""Kernel herding: its loop, and the search for the next pick."""

from functools import cached_property
from typing import Any

import numpy as np

from albench import Floats, InputError, Ints
from albench_plugins.kernels.checks import as_count, as_positions
from albench_plugins.kernels.jit import inner, kernel
from albench_plugins.kernels.panels import add_gaussians, is_packed, padded_size
from albench_plugins.kernels.simd import fma, larger, load, splat, store
from albench_plugins.kernels.target import LANES

_BLOCK = 256


class Herding:
    """Picks rows whose mean in a kernel's feature space stays close to the pool's.

    A subclass gives the kernel, through its sums over rows and its mean p over the pool.
    """

    def __init__(self, size: int) -> None:
        self._size = size

    def herd(self, labeled: Ints, candidates: Ints, n: int) -> Ints:
        """Pick rows one by one, each the one that brings the sample closest to the pool.

        With s the kernel's sum over the m rows labelled or picked so far, that is the candidate
        with the largest p − s / (m + 1). A tie goes to the earliest row of the pool.

        Args:
            labeled: The positions of the rows that are chosen already.
            candidates: The positions of the rows that may be picked, or a mask (N,) of them.
            n: How many to pick.

        Returns:
            The positions of ``n`` different candidates, in the order in which they were picked.

        Raises:
            InputError: If there are fewer than ``n`` candidates, or a position is not the pool's.
        """
        labeled, n = as_positions(labeled, "labeled", self._size), as_count(n, "n", 0)
        offered = self._mask(candidates)
        if (count := np.count_nonzero(offered)) < n:
            raise InputError(f"cannot pick {n} rows from {count} different candidates")
        upper, doubt = self._bounds
        open_p = np.where(offered, upper, -np.inf)
        rows = np.concatenate([labeled, np.empty(n, np.intp)])
        size = len(labeled)
        while size < len(rows):
            if size + 1 < len(rows):
                size = self._pick_while_clear(open_p, rows[:-1], size)
            (s, slack), share = self._rough_sums_over(rows[:size]), 1 / (size + 1)
            close = contenders(open_p, doubt, s, share, slack)
            if len(close) > 1:
                exact = self._sums_at(close, rows[:size]) if slack else s[close]
                close = self._ties(close, exact, size, len(rows) - size)
                np.minimum(open_p, upper, out=open_p)
            rows[size], open_p[close[0]] = close[0], -np.inf
            size += 1
        return rows[len(labeled) :]

    def _pick_while_clear(self, open_p: Floats, rows: Ints, size: int) -> int:
        """Fill ``rows`` from ``size`` on by `clear_picks`, if it applies. Returns the new size."""
        return size

    def _ties(self, close: Ints, s: Floats, made: int, left: int) -> Ints:
        """Those of the rows ``close`` that are best, given their exact sums ``s``.

        The likelier half of the doubtful ones is settled first, which often rules out the rest.
        """
        (upper, doubt), share = self._bounds, 1 / (made + 1)
        while True:
            kept = contenders(upper[close], doubt[close], s, share, 0.0)
            close, s = close[kept], s[kept]
            doubtful = np.flatnonzero(doubt[close])
            if len(close) == 1 or not len(doubtful):
                return close
            ranked = doubtful[np.argsort((share * s - upper[close])[doubtful])]
            self._settle(close[ranked[: (len(ranked) + 1) // 2]], made, left)

    def _mask(self, candidates: Any) -> Any:
        candidates, mask = np.asarray(candidates), np.zeros(self._size, bool)
        if candidates.dtype == bool and candidates.shape == mask.shape:
            return candidates
        mask[as_positions(candidates, "candidates", len(mask))] = True
        return mask

    def _sums_over(self, rows: Ints) -> Floats:
        """s[i] = Σ over ``rows`` of k(x_i, ·) + k(x_i, x_i) / 2, (N,).

        Any constant may be added or left out, so long as no value is negative.
        """
        raise NotImplementedError

    @cached_property
    def _bounds(self) -> tuple[Floats, Floats]:
        """For each row: a value that p does not exceed, and how far below it p may lie."""
        return np.zeros(self._size), np.zeros(self._size)

    def _rough_sums_over(self, rows: Ints) -> tuple[Floats, float]:
        """`_sums_over`, perhaps by a quicker way, and the share by which a sum can be wrong."""
        return self._sums_over(rows), 0.0

    def _sums_at(self, some: Ints, rows: Ints) -> Floats:
        """`_sums_over`, at some rows only."""
        return self._sums_over(rows)[some]

    def _settle(self, rows: Ints, made: int, left: int) -> None:
        """Make the bounds of these rows exact. So many picks are ``made``, and so many ``left``."""
        raise NotImplementedError


@inner
def _contenders(upper: Floats, doubt: Floats, s: Floats, share: float, slack: float) -> Ints:
    """The rows whose p − share · s may be the largest, give or take rounding.

    Each p lies between upper − doubt and upper, and each s may be wrong by its share ``slack``. One
    pass finds the best upper bound in each lane of each block. The leading lane's lower bounds set
    a floor, and only blocks that reach it are searched.
    """
    least, most = share * (1 - slack), share * (1 + slack)
    size, blocks = len(upper), len(upper) // _BLOCK
    tops = np.empty(blocks * LANES + 1)
    for block in range(blocks):
        top = splat(-np.inf)
        for i in range(block * _BLOCK, (block + 1) * _BLOCK, LANES):
            top = larger(fma(splat(-least), load(s, i), load(upper, i)), top)
        store(tops, block * LANES, top)
    # The rows after the last whole block are always searched.
    tops[-1], leader, floor = np.inf, 0, -np.inf
    for lane in range(blocks * LANES):
        leader = lane if tops[lane] > tops[leader] else leader
    first = leader // LANES * _BLOCK + leader % LANES
    for i in range(first, min(first + _BLOCK, size), LANES):
        floor = larger(floor, upper[i] - doubt[i] - most * s[i])
    for i in range(blocks * _BLOCK, size):
        floor = larger(floor, upper[i] - doubt[i] - most * s[i])
    found, count, searched = np.empty(size, np.intp), 0, -1
    for lane in range(len(tops)):
        if tops[lane] >= floor - 1e-12 and lane // LANES > searched:
            searched = lane // LANES
            for i in range(searched * _BLOCK, min((searched + 1) * _BLOCK, size)):
                if upper[i] - least * s[i] >= floor - 1e-13 * share * (1 + s[i]):
                    found[count], count = i, count + 1
    return found[:count]


contenders = kernel(
    lambda upper, doubt, s, share, slack: len(upper) == len(doubt) <= len(s) and slack >= 0
)(_contenders)


@kernel(
    lambda B, gamma, s, slack, upper, doubt, rows, size: (
        is_packed(B, B.shape[1])
        and len(upper) == len(doubt) <= padded_size(B) <= len(s)
        and min(gamma, slack, size) >= 0
    )
)
def clear_picks(
    B: Any,
    gamma: float,
    s: Floats,
    slack: float,
    upper: Floats,
    doubt: Floats,
    rows: Ints,
    size: int,
) -> int:
    """Add picks to ``rows[:size]`` for as long as each has no contender, and return the new size.

    Each pick's ``upper`` becomes −∞, and its Gaussians at the packed rows ``B`` are added to ``s``.
    """
    source, width = np.empty(B.shape[1], B.dtype), B.shape[2]
    while size < len(rows):
        close = _contenders(upper, doubt, s, 1 / (size + 1), slack)
        if len(close) != 1:
            break
        rows[size], upper[close[0]], size = close[0], -np.inf, size + 1
        for k in range(len(source)):
            source[k] = B[close[0] // width, k, close[0] % width]
        add_gaussians(B, source, gamma, s)
    return size

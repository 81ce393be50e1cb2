"""Keeps a model from extrapolating along a column of times, in which new rows always lie beyond."""

import numpy as np

from albench.contracts.arrays import Floats
from albench.data.moments import Moments

# Times are known by their range, since many come as plain numbers.
_RANGES = [
    (7_305, 29_220),  # Days since 1970, which is how dates are read, from 1990 to 2050.
    (32_874, 54_789),  # The same in a spreadsheet's days, in Python's ordinals and in Julian days.
    (726_468, 748_383),
    (2_447_892, 2_469_808),
    *((6.3e8 * 1000**k, 2.53e9 * 1000**k) for k in range(4)),  # Unix seconds to nanoseconds.
    *((1900 * 100**k, 2100 * 100**k) for k in range(6)),  # 2024, 202403, 20240331 and so on.
]
# A time this far beyond the pool's, as a share of their span, is replaced by their mean.
_HORIZON = 0.25


class TimeStamps:
    """The ``columns`` of a pool that hold times."""

    def __init__(self, pool: Moments) -> None:
        within = [(first <= pool.low) & (pool.high <= last) for first, last in _RANGES]
        self.columns = found = np.flatnonzero(np.any(within, axis=0) & (pool.high < 2 * pool.low))
        self._low, self._high, self._mean = pool.low[found], pool.high[found], pool.mean[found]

    def within_range(self, times: Floats) -> Floats:
        """Times (n, k) just outside the pool's become its first or last, and far ones its mean."""
        nearest = np.clip(times, self._low, self._high)
        horizon = np.maximum(_HORIZON * (self._high - self._low), 1e-9)
        return nearest + (self._mean - nearest) * np.minimum(np.abs(times - nearest) / horizon, 1)

"""A-optimal design where the information has no terms between classes.

Class k then has its own F_k and A_k, (D, D), and a row z with the curvature c_k adds c_k zzᵀ to
F_k. With g = zᵀF_k⁻¹z and h = zᵀF_k⁻¹A_kF_k⁻¹z, the fall in the trace is Σ_k c_k h / (1 + c_k g).
"""

import numpy as np

from albench import Floats, best
from albench_plugins.kernels.design import invert, outer_sums, update

#: Rows are projected on this many directions if they have more features.
DIRECTIONS = 64


class Design:
    """Greedy picks among candidates, as `fisher.Design` makes them.

    Args:
        F: The information so far, (K, D, D).
        A: The weight of each direction's variance, (K, D, D).
        curvatures: The candidates' c, (K, n).
        Z: The candidates' coordinates, (n, D).
    """

    def __init__(self, F: Floats, A: Floats, curvatures: Floats, Z: Floats) -> None:
        self._F, self._A, self._Z = F, A, np.ascontiguousarray(Z)
        self._curvatures = np.ascontiguousarray(curvatures)
        self.picks: list[int] = []
        self._invert()

    def falls(self, sign: int = 1) -> Floats:
        """What each candidate would take off the trace, (n,), if added or, with −1, removed."""
        c = self._curvatures
        return np.asarray((c * self._h / (sign + c * self._g)).sum(axis=0))

    def add(self, count: int) -> None:
        """Pick ``count`` candidates, each the one that lowers the trace most."""
        for _ in range(count):
            falls = self.falls()
            falls[self.picks] = -np.inf
            self.picks.append(int(best(falls)[0]))
            self._update(self.picks[-1], 1)

    def drop(self, count: int) -> None:
        """Take ``count`` picks back, each the one without which the trace rises least."""
        for _ in range(count):
            self._update(self.picks.pop(best(self.falls(-1)[self.picks])[0]), -1)

    def _invert(self) -> None:
        """Work out each F⁻¹, and every candidate's g and h."""
        self._inverse = self._F.copy()
        if self.picks:
            self._inverse += outer_sums(self._curvatures.take(self.picks, 1), self._Z[self.picks])
        self._g, self._h = invert(self._inverse, self._A, self._Z)
        self._floors = 1e-6 * self._h.max(axis=1)

    def _update(self, candidate: int, sign: int) -> None:
        update(self._inverse, self._A, self._Z, self._curvatures, self._g, self._h, candidate, sign)
        if (self._h.max(axis=1) < self._floors).any():
            self._invert()  # What is left would soon be mostly rounding.

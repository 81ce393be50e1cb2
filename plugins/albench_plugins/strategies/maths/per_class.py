"""A-optimal design where the information has no terms between classes.

Class k then has its own F_k and A_k, (D, D), and a row z with the curvature c_k adds c_k zzᵀ to
F_k. With g = zᵀF_k⁻¹z and h = zᵀF_k⁻¹A_kF_k⁻¹z, the fall in the trace is Σ_k c_k h / (1 + c_k g).
"""

import numpy as np

from albench import Floats
from albench_plugins.kernels.design import invert, outer_sums, step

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

    def falls(self) -> Floats:
        """What each candidate would take off the trace, (n,)."""
        c = self._curvatures
        return np.asarray((c * self._h / (1 + c * self._g)).sum(axis=0))

    def add(self, count: int) -> None:
        """Pick ``count`` candidates, each the one that lowers the trace most."""
        self._reach(len(self.picks) + count)

    def drop(self, count: int) -> None:
        """Take ``count`` picks back, each the one without which the trace rises least."""
        self._reach(len(self.picks) - count)

    def _reach(self, goal: int) -> None:
        while (count := len(self.picks)) != goal:
            picks = np.array(self.picks + [0] * (goal - count), np.intp)
            problem = self._inverse, self._A, self._Z, self._curvatures, self._g, self._h
            count, is_worn = step(*problem, self._sizes, picks, count, goal)
            self.picks = picks[:count].tolist()
            if is_worn:
                self._invert()

    def _invert(self) -> None:
        """Work out each F⁻¹, and every candidate's g and h."""
        self._inverse = self._F.copy()
        if self.picks:
            self._inverse += outer_sums(self._curvatures.take(self.picks, 1), self._Z[self.picks])
        self._g, self._h = invert(self._inverse, self._A, self._Z)
        self._sizes = self._h.max(axis=1)

"""A-optimal design where the information has no terms between classes.

Class k then has its own F_k and A_k, (D, D), and a row z with the curvature c_k adds c_k zzᵀ to
F_k. With g = zᵀF_k⁻¹z and h = zᵀF_k⁻¹A_kF_k⁻¹z, the fall in the trace is Σ_k c_k h / (1 + c_k g).
"""

import numpy as np

from albench import Floats, best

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
        self._F, self._A, self._curvatures, self._Z = F, A, curvatures, Z
        self.picks: list[int] = []
        self._invert()

    def falls(self) -> Floats:
        """What each candidate would take off the trace, (n,)."""
        c = self._curvatures
        return np.asarray((c * self._h / (1 + c * self._g)).sum(axis=0))

    def add(self, count: int) -> None:
        """Pick ``count`` candidates, each the one that lowers the trace most."""
        for _ in range(count):
            falls = self.falls()
            falls[self.picks] = -np.inf
            self.picks.append(int(best(falls)[0]))
            self._update(self.picks[-1])

    def _invert(self) -> None:
        """Work out each F⁻¹, and every candidate's g and h."""
        picked = outer_sums(self._curvatures[:, self.picks], self._Z[self.picks])
        self._inverse: Floats = np.asarray(np.linalg.inv(self._F + picked), np.float64)
        self._g, self._h = np.empty((2, *self._curvatures.shape))
        for k, inverse in enumerate(self._inverse):
            U = self._Z @ inverse
            self._g[k], self._h[k] = np.vecdot(U, self._Z), np.vecdot(U @ self._A[k], U)
        self._sizes = self._h.max(axis=1)

    def _update(self, candidate: int) -> None:
        """By Sherman and Morrison, adding c zzᵀ takes w uuᵀ off F⁻¹, where u = F⁻¹z."""
        c = self._curvatures[:, candidate, None]
        w = c / (1 + c * self._g[:, candidate, None])
        u = self._inverse @ self._Z[candidate]
        along = u @ self._Z.T
        across = (self._inverse @ (self._A @ u[:, :, None]))[:, :, 0] @ self._Z.T
        self._h -= w * along * (2 * across - w * along * self._h[:, candidate, None])
        self._g -= w * along * along
        self._inverse -= np.einsum("ki,kj->kij", w * u, u)
        if (self._h.max(axis=1) < 1e-6 * self._sizes).any():
            self._invert()  # What is left would soon be mostly rounding.


def outer_sums(weights: Floats, Z: Floats) -> Floats:
    """Σ_i weights[k, i] z_i z_iᵀ for each k, with no weight below 0: (K, D, D)."""
    sums = np.empty((len(weights), Z.shape[1], Z.shape[1]))
    for k, roots in enumerate(np.sqrt(weights)):
        scaled = Z * roots[:, None]
        sums[k] = scaled.T @ scaled
    return sums

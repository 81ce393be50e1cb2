"""Query synthesis by halving."""

import numpy as np

from albench import Floats, State, Strategy, best
from albench_plugins.kernels import Points

_PROBES = 500
_PROJECTIONS = 3


class Bisection(Strategy):
    """Synthesise a point halfway between two classes, in the widest gap that the labels leave.

    With a and b the nearest labelled points of two different classes, it looks for the x that

        maximises ‖x − a‖  subject to  ‖x − a‖ = ‖x − b‖

    On a line with one threshold that is binary search, which locates it to within ε with log₂(1/ε)
    labels. In more dimensions the candidates are rows of the pool projected on that boundary, so
    it follows the boundary only where there is data.

    Source: Mello (2013), section 2.2, for the line.

    Cost: O((500 + |L|) |L| d) a pick.
    """

    def synthesize(self, state: State) -> Floats:
        if not state.has_model:
            state.model  # noqa: B018  (With one class there is no gap, so the harness steps in.)
        known, y = Points(state.X[state.labeled]), state.y

        def neighbours(x: Floats) -> tuple[Floats, Floats, Floats]:
            """For each point: the squared distances to a and to b, and the step from a to b."""
            apart, each = known.sq_distances(x), np.arange(len(x))
            a = apart.argmin(axis=1)
            b = np.where(y == y[a, None], np.inf, apart).argmin(axis=1)
            return apart[each, a], apart[each, b], known.X[b] - known.X[a]

        x = probes = state.X[state.unlabeled[:_PROBES]]
        for _ in range(_PROJECTIONS):
            near, far, step = neighbours(x)
            x = x + step * ((far - near) / np.maximum(2 * (step**2).sum(axis=1), 1e-200))[:, None]
        near, far, _ = neighbours(x)
        inside = (far - near <= 1e-6 * near) & (((x - probes) ** 2).sum(axis=1) <= near)
        # The closest pair's midpoint is always on the boundary, even in a gap that holds no row.
        _, spans, step = neighbours(known.X)
        points, widths = np.vstack([known.X + step / 2, x[inside]]), near[inside]
        closest = np.where(np.arange(len(y)) == spans.argmin(), spans / 4, -1)
        return np.asarray(points[best(np.append(closest, widths))[0]])

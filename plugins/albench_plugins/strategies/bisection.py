"""Query synthesis by halving."""

from dataclasses import dataclass, field

import numpy as np

from albench import Floats, Ints, State, Strategy


@dataclass(eq=False)
class Bisection(Strategy):
    """Synthesise the midpoint of the widest gap between two labelled points of different classes.

    A gap is a pair a, b with no other labelled point c inside the ball on which they are opposite:

        ‖a − c‖² + ‖b − c‖² ≥ ‖a − b‖²  for every c

    On a line with one threshold that is binary search, which locates it to within ε with log₂(1/ε)
    labels. In more dimensions it walks along the boundary, wherever that is least known.

    Source: Mello (2013), section 2.2, for the line; Gabriel and Sokal (1969) for the gaps.

    Cost: O(|L|²) a pick.
    """

    _gaps: Ints = field(default_factory=lambda: np.empty((0, 2), np.intp), init=False, repr=False)
    _known: int = field(default=0, init=False, repr=False)

    def synthesize(self, state: State) -> Floats:
        from scipy.spatial.distance import cdist

        if not state.has_model:
            state.model  # noqa: B018  (With one class there is no gap, so the harness steps in.)
        X, y = state.X[state.labeled], state.y
        apart = cdist(X, X, "sqeuclidean")
        for new in range(self._known, len(y)):
            a, b = self._gaps.T
            kept = self._gaps[apart[a, new] + apart[b, new] >= apart[a, b]]
            rivals = np.flatnonzero(y[:new] != y[new])
            detours = apart[rivals, :new] + apart[new, :new]
            rivals = rivals[(detours >= apart[rivals, new, None]).all(axis=1)]
            self._gaps = np.vstack([kept, np.column_stack([rivals, np.full(len(rivals), new)])])
        self._known = len(y)
        widest = self._gaps[apart[tuple(self._gaps.T)].argmax()]
        return np.asarray(X[widest].mean(axis=0))

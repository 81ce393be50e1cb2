"""Covering the pool with balls."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from albench import Ints, State, Strategy
from albench_plugins.parameters import Count, Fraction, Positive
from albench_plugins.strategies.maths.embeddings import per_embedding
from albench_plugins.strategies.maths.k_means import k_means
from albench_plugins.strategies.maths.subpool import Subpool, subpools

_BLOCK_ROWS = 256


@dataclass(eq=False)
class ProbCover(Strategy):
    """The row whose ball holds most rows that no labelled row's ball holds. It needs no labels.

    Balls have the ``radius`` δ in the embedding. By default δ is the largest radius at which the
    share ``purity`` of all balls hold rows of one k-means cluster only. There are ``clusters`` of
    those: by default one for each class, and two if the classes are not known.

    Source: Yehuda, Dekel, Hacohen and Weinshall (2022).

    Departures: rows keep their length, and δ is found exactly and not on a grid. A pool of more
    than ``sample`` rows is covered that many at a time. Once all are covered, picks are random.

    Cost: O(sample² d) for each embedding, and then O(sample²) a round.
    """

    radius: Positive | None = None
    purity: Fraction = 0.95
    clusters: Count | None = None
    sample: Count = 5000
    tasks = ("any",)

    def query(self, state: State, n: int) -> Ints:
        return subpools(state, self.sample).batch(state, n, partial(self._choose, state))

    def _choose(
        self, state: State, subpool: Subpool, labeled: Ints, open_places: Ints, n: int
    ) -> list[int]:
        # A row on a ball's edge is outside it, however its distance was rounded.
        reach = self._sq_radius(state, subpool) / subpool.unit * (1 - 1e-6)
        uncovered = subpool.nearest(labeled) >= reach
        held = _rows_held(subpool, np.flatnonzero(uncovered), reach)
        picks = []
        for _ in range(n):
            picks.append(int(open_places[held[open_places].argmax()]))
            if held[picks[-1]] == 0:
                state.note("At times the balls covered every row, so some picks were random.")
            covered = np.flatnonzero(uncovered & (subpool.distances[picks[-1]] < reach))
            uncovered[covered] = False
            held -= _rows_held(subpool, covered, reach)
            open_places = open_places[open_places != picks[-1]]
        return picks

    def _sq_radius(self, state: State, subpool: Subpool) -> float:
        if self.radius is not None:
            return float(self.radius) ** 2
        count = self.clusters or max(2, state.n_classes)
        key = "radius", self.purity, count, self.sample
        return per_embedding(state, key, lambda _: self._pure_radius(state, subpool, count))

    def _pure_radius(self, state: State, subpool: Subpool, count: int) -> float:
        """δ²: a ball is pure up to the distance from its centre to a row of another cluster."""
        clusters = k_means(subpool.distances, min(count, len(subpool.rows)), state.rng)
        to_other = np.sort(
            [
                distances.min(where=clusters != own, initial=np.inf)
                for distances, own in zip(subpool.distances, clusters, strict=True)
            ]
        )
        impure = int((1 - self.purity) * len(clusters) + 1e-9)
        return float(to_other[min(impure, len(clusters) - 1)]) * subpool.unit


def _rows_held(subpool: Subpool, places: Ints, reach: float) -> Ints:
    """For each row of the subpool, how many of the rows at ``places`` its ball holds."""
    held = np.zeros(len(subpool.rows), np.intp)
    for start in range(0, len(places), _BLOCK_ROWS):
        inside = subpool.distances[places[start : start + _BLOCK_ROWS]] < reach
        held += inside.sum(axis=0, dtype=np.int16)
    return held

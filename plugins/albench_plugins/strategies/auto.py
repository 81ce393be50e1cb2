"""The default strategy."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from albench import Floats, Ints, Matrix, Model, Sample, State, Strategy, best
from albench_plugins.kernels import Points
from albench_plugins.kernels.coverage import distance_falls
from albench_plugins.strategies.annotators.pairs import in_turn
from albench_plugins.strategies.annotators.skill import Judgement, judge_classes, judge_numbers
from albench_plugins.strategies.maths.focus import by_rank, is_guided, priority_sample, unsureness
from albench_plugins.strategies.maths.smooth_design import smooth_design

REVISION = 2

_WARMUP = 10
_FOCUS, _TIGHTEST, _FOCUS_FOR_TAGS = 0.75, 0.02, 0.4
#: After this many labels that are all of one class, it looks farther away.
_MONOTONOUS = 5
#: A row's own distance counts this little. Counted in full, it would favour outliers.
_OWN_SHARE = 1e-3
#: Up to this size, all of a pool's distances are kept. From a larger pool, rows are drawn.
_WHOLE_POOL, _DRAWN = 2048, 1024
#: With annotators, a row counts as labelled once its likeliest class has the first probability.
#: From the second on, the model learns from it.
_SETTLED, _USABLE = 0.9, 0.5
#: A settled row's weight is this times the probability that its label is wrong.
_AGAIN = 0.05
#: Counted in full, prices would favour cheap annotators whose errors are too regular to be noticed.
_PRICE_POWER = 0.25


class Auto(Strategy):
    """The strategy for those who would rather not choose, with nothing to tune.

    It takes the row that brings the other unlabelled rows u closest to a label, and above all
    those that the model is least sure of. With d(u, L) the distance to the nearest label, a pick
    maximises

        w(x) · Σ_u w(u) · max(d(u, L) − d(x, u), 0)

    All rows weigh alike until there are ten labels and two classes. Then w = exp(−r / f), for the
    share r of rows with a smaller margin. The focus f is 0.75 times the share of rows whose two
    nearest labels disagree, and at least 0.02. So it stays wide while the labels leave much of the
    pool in doubt, as with many classes or noise, and tightens as they settle it. While five or
    more labels are all of one class, distances are squared, which sends it to look farther away.

    It works from no labels, in batches, with any number of classes and with any model. Beyond
    2,048 rows, the sums and the candidates are 1,024 rows drawn by weight.

    With tags f is 0.4, and rows rank by Σ min(p, 1 − p) / √(Σ p + number of tags predicted): the
    expected number of wrong tags, of which each counts less in a row that has many tags.

    In regression it is ``variance_reduction`` under the default ``gaussian_process``, whatever the
    run's model, on 1,000 rows at a time. That needs no labels. Beyond 2,000 labels it is ``lcmd``.

    With several annotators it estimates one skill for each by EM. A row's prior class comes from
    the other rows, by kernel ridge regression, so that a single vote can be judged. A row goes to
    the annotator with the highest (skill above chance)² · (share answered) / price^¼, where the
    skill has some optimism and noise, so that all are tried. That merit multiplies the row's w. A
    row counts as unlabelled until its likeliest class has a probability of 0.9. The scored model
    learns that class, from the rows where it has at least 0.5. With numbers, annotators are judged
    by their squared distance from the same regression, and the labels are the aggregator's.

    Source: the greedy start of k-medoids (Kaufman and Rousseeuw 1990), with ``hybrid``'s weights.

    Cost: one prediction of the pool a round, and O(1,000²) a pick. With annotators, one more
    fit a round, and O(300²) for each row that has a vote.
    """

    tasks = ("classification", "regression", "multilabel")
    _judged: tuple[int, Judgement] | None = None

    def can_stream(self, shape: tuple[int, int], model: Model) -> bool:
        return model.can_stream and "regression" not in model.tasks

    def query(self, state: State, n: int) -> Ints:
        if state.task == "regression":
            return smooth_design(state, n)
        pool = state.once("albench.auto", lambda: _Distances(state.X))
        free, rows = state.unlabeled, state.labeled
        weights = np.ones(len(free))
        if is_guided(state, _WARMUP):
            weights = by_rank(unsureness(state), _focus(state, pool))
        return _spread(state, pool, free, weights, rows, n)

    def query_votes(self, state: State, n: int) -> tuple[Ints, Ints]:
        judged = self._judgement(state)
        answered = np.bincount(state.votes.annotators, minlength=len(state.prices)) + 1
        per_price = answered / (answered + state.abstentions) / state.prices**_PRICE_POWER

        def merit(noise: Floats | float) -> Floats:
            hoped = judged.quality + judged.error * (1 + noise) / 2
            return np.asarray(np.maximum(hoped, 0.01) ** 2 * per_price)

        def choose(annotators: Ints) -> Ints:
            return annotators[best(merit(state.rng.normal(size=len(per_price)))[annotators])]

        if judged.proba is not None:
            rows = _rows_to_vote_on(state, judged.proba, merit(0), n)
        elif len(state.unlabeled):
            rows = self.query(state, min(n, len(state.unlabeled)))
        else:
            rows = state.unlabeled
        # If the batch has room for more, the rows with the fewest votes come next.
        worth = -np.bincount(state.votes.rows, minlength=state.X.shape[0]).astype(np.float64)
        worth[rows] = np.arange(len(rows), 0, -1)
        return in_turn(state, worth, n, choose)

    def infer_labels(self, state: State) -> Sample | None:
        proba = self._judgement(state).proba
        return None if proba is None else _usable_sample(state, proba)

    def _judgement(self, state: State) -> Judgement:
        """All count alike if there is only one, if the labels are few, or if they are tags."""
        annotators = len(state.prices)
        if annotators == 1 or len(state.labeled) < _WARMUP or state.task == "multilabel":
            return Judgement(np.full(annotators, 0.5), np.full(annotators, 0.5))
        if self._judged is None or self._judged[0] != len(state.votes):
            judge = judge_numbers if state.task == "regression" else judge_classes
            self._judged = len(state.votes), judge(state)
        return self._judged[1]


def _usable_sample(state: State, proba: Floats) -> Sample:
    """The rows whose likeliest class is likely enough, and at least the surer half."""
    sureness = proba.max(axis=1)
    kept = sureness >= min(_USABLE, np.median(sureness))
    return state.sample.replace(state.labeled[kept], proba.argmax(axis=1)[kept])


def _rows_to_vote_on(state: State, proba: Floats, merit: Floats, n: int) -> Ints:
    """Up to ``n`` distinct rows. One whose votes leave it in doubt counts as unlabelled."""
    pool, error = state.once("albench.auto", lambda: _Distances(state.X)), 1 - proba.max(axis=1)
    ranked = np.argsort(-merit, kind="stable")
    weights = merit[ranked][state.available[:, ranked].argmax(axis=1)]
    if len(state.unlabeled) and is_guided(state, _WARMUP):
        unsure = state.model.refit(_usable_sample(state, proba)).predictions(state.X).uncertainty
        weights *= by_rank(unsure.round(12), _focus(state, pool))
    is_settled = error <= 1 - _SETTLED
    weights[state.labeled[is_settled]] *= _AGAIN * np.maximum(error[is_settled], 1e-12)
    free = np.flatnonzero(state.available.any(axis=1))
    return _spread(state, pool, free, weights[free], state.labeled[is_settled], min(n, len(free)))


def _spread(
    state: State, pool: "_Distances", free: Ints, weights: Floats, rows: Ints, n: int
) -> Ints:
    """The ``n`` of the weighted rows ``free`` that bring the others closest to them or ``rows``."""
    explores = len(state.labeled) >= _MONOTONOUS and len(state.sample.classes) == 1
    size = len(rows) + n
    # A large batch is made in parts, each from a fresh draw with rows to spare.
    while (left := size - len(rows)) > 0:
        draw = pool.draw(free, weights, state.rng)
        nearest = pool.nearest(draw, rows)
        picks = _medoids(draw, nearest, min(left, draw.most_picks), explores)
        rows, taken = np.append(rows, picks), free.searchsorted(picks)
        free, weights = np.delete(free, taken), np.delete(weights, taken)
    return rows[-n:]


@dataclass
class _Draw:
    """Some rows of the pool (m,), and the distances between them (m, m).

    Attributes:
        weights: Each one's own weight. It is 0 for one that cannot be picked, and else above 0.
        stands_for: The weight of all the rows that each stands for.
    """

    rows: Ints
    distances: Floats
    weights: Floats
    stands_for: Floats
    most_picks: int


class _Neighbours:
    """For some rows (m,), the two nearest of a growing list of labelled rows."""

    def __init__(self, rows: Ints) -> None:
        self.rows, self.seen = rows.copy(), b""
        self.places: Ints = np.zeros((2, len(rows)), np.intp)
        # In single precision the earlier of equally near labels counts, whatever rounding says.
        self._distances = np.full((2, len(rows)), np.inf, np.float32)

    def add(self, labeled: Ints, distances: Floats) -> None:
        """Take in n further labelled rows, at these distances (n, m)."""
        both = np.hstack([self._distances.T, distances.T], dtype=np.float32)
        places, columns = self.places.copy(), np.arange(len(both))
        for rank in range(2):
            least = both.argmin(axis=1)
            new = least - 2 + len(self.seen) // labeled.itemsize
            self.places[rank] = np.where(least < 2, places[least % 2, columns], new)
            self._distances[rank], both[columns, least] = both[columns, least], np.inf
        self.seen += labeled.tobytes()


class _Distances:
    """Euclidean distances between rows of the pool."""

    def __init__(self, X: Matrix) -> None:
        self._X, self._all = X, None
        self._watched = _Neighbours(np.empty(0, np.intp))
        if X.shape[0] <= _WHOLE_POOL:
            self._all = self._among(np.arange(X.shape[0]))

    def draw(self, free: Ints, weights: Floats, rng: np.random.Generator) -> _Draw:
        if self._all is not None:
            spread = np.zeros(len(self._all))
            spread[free] = weights
            return _Draw(np.arange(len(spread)), self._all, spread, spread, len(free))
        drawn, stands_for = priority_sample(weights, _DRAWN, rng)
        rows = free[drawn]
        return _Draw(rows, self._among(rows), weights[drawn], stands_for, _DRAWN // 5)

    def nearest(self, draw: _Draw, labeled: Ints) -> Floats:
        """From each drawn row to the nearest label, (m,). With none, all are as far as can be."""
        if not len(labeled):
            return np.full(len(draw.rows), draw.distances.max())
        return np.asarray(np.min([b.min(axis=0) for b in self.blocks(labeled, draw.rows)], axis=0))

    def blocks(self, labeled: Ints, rows: Ints) -> Iterator[Floats]:
        """The distances from the labelled rows to some others (n, m), in blocks of the former."""
        if self._all is not None:
            yield self._all[labeled][:, rows]
            return
        points = Points(self._X[rows])
        for start in range(0, len(labeled), _DRAWN):
            yield np.sqrt(points.sq_distances(self._X[labeled[start : start + _DRAWN]]))

    def two_nearest(self, labeled: Ints, free: Ints) -> Ints:
        """For the first of the rows ``free``, the places in ``labeled`` of the two nearest, (2, m).

        Some further rows are watched too, so that later rounds need only their new labels.
        """
        near, rows = self._watched, free[:_DRAWN]
        if not (labeled.tobytes().startswith(near.seen) and np.isin(rows, near.rows).all()):
            near = _Neighbours(free[: _DRAWN + _DRAWN // 16])
        self._watched, done = near, len(near.seen) // labeled.itemsize
        for block in self.blocks(labeled[done:], near.rows) if done < len(labeled) else ():
            near.add(labeled[done : done + len(block)], block)
            done += len(block)
        return near.places[:, near.rows.searchsorted(rows)]

    def _among(self, rows: Ints) -> Floats:
        points = Points(self._X[rows])
        squares = np.ascontiguousarray(points.sq_distances(points.X))
        return np.sqrt(squares, out=squares)


def _focus(state: State, pool: _Distances) -> float:
    if state.task == "multilabel":  # Two sets of tags nearly always disagree.
        return _FOCUS_FOR_TAGS
    return max(_TIGHTEST, _FOCUS * _disagreement(state, pool))


def _disagreement(state: State, pool: _Distances) -> float:
    """The share of the first unlabelled rows whose two nearest labels disagree."""
    first, second = state.y[pool.two_nearest(state.labeled, state.unlabeled)]
    return float(np.mean(first != second))


def _medoids(draw: _Draw, nearest: Floats, n: int, explores: bool) -> Ints:
    distances, own_share = draw.distances, _OWN_SHARE
    if explores:
        distances, nearest, own_share = distances**2, nearest**2, 1.0
    is_open, picks = draw.weights > 0, []
    for _ in range(n):
        falls = distance_falls(distances, nearest, draw.stands_for)
        falls -= (1 - own_share) * draw.stands_for * nearest
        picks.append(int(best(np.where(is_open, draw.weights * falls, -np.inf))[0]))
        is_open[picks[-1]] = False
        nearest = np.minimum(nearest, distances[picks[-1]])
    return draw.rows[picks]

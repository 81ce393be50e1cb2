"""The default model of real labelling."""

import itertools
from collections.abc import Callable
from functools import cache, cached_property

import numpy as np

from albench import Classifier, Floats, Ints, Matrix, Model, Predictions, Regressor, Sample
from albench_plugins.models.discriminant import Discriminant
from albench_plugins.models.extra_trees import ExtraTrees
from albench_plugins.models.kernel_ridge import KernelRidge
from albench_plugins.models.logistic import Logistic, refit_fold
from albench_plugins.models.ridge import Ridge
from albench_plugins.models.weighted import WeightedPredictions

#: The linear model is refitted without one fold after another, until so many rows are judged.
_FOLDS, _JUDGED_ROWS = 5, 200
#: The trees and the discriminant see at most so many columns.
_MOST_COLUMNS = 512
#: The weights that are tried are multiples of 1 / _STEPS.
_STEPS, _LEAST_WEIGHT = 16, 0.03
#: The classes' shares are smoothed as if each had so many more labels.
_EXTRA_LABELS = 6
#: Added to the probability of a label, so that one wrong label cannot decide a choice.
_SLACK = 0.01
_BLOCK_CELLS = 1 << 20
_MOST_TAGGED_ROWS = 2000


class AutoModel(Model):
    """The model for those who would rather not choose, with nothing to tune.

    It is a weighted mean of ``logistic`` (or ``ridge``), extra trees, kernel ridge regression and,
    for classes, a linear discriminant. The weights come from each member's predictions for labelled
    rows that it did not learn from, and a member that adds nothing is dropped. The same predictions
    calibrate its probabilities or its variance. For tags, the trees take each set of tags as a
    class, and they and the kernel learn from up to 2,000 labels.

    Cost: a fit takes two to six linear fits, up to 100 trees and a kernel on up to 1,500 labels.
    """

    tasks = ("classification", "regression", "multilabel")
    offers = ("probabilities", "variance")

    def fit(self, sample: Sample, previous: Classifier | None) -> Classifier:
        start = previous.linear if isinstance(previous, _Ensemble) else None
        if sample.target.is_multiple:
            return _ForTags(self, sample)
        return (_ForClasses if sample.n_classes else _ForNumbers)(self, sample, start)


class _Ensemble(Classifier):
    """What all tasks share.

    Attributes:
        linear: The fit of ``logistic`` or ``ridge``.
        shares: The members' weights: that of ``linear``, the trees, the kernel and so on.
    """

    shares: Floats

    def __init__(self, learner: Model, sample: Sample, linear: Model, start: Classifier | None):
        super().__init__(learner, sample)
        # The fit must not depend on the order in which the rows were labelled.
        order = np.argsort(sample.rows, kind="stable")
        self.linear = linear.fit(sample.replace(sample.rows[order], sample.y[order]), start)

    def _held_out_linear(
        self, X: Matrix, eligible: Ints, outputs: Callable[[Classifier, Matrix], Floats]
    ) -> tuple[Ints, list[Floats]]:
        """Some of the ``eligible`` rows of X, and each fold's outputs by a fit to all others."""
        sample, judged, found = self.linear.sample, eligible[:0], []
        by_label = eligible[np.argsort(sample.y[eligible], kind="stable")]
        for fold in range(min(_FOLDS, len(eligible))):
            if len(judged) < _JUDGED_ROWS:
                rows = by_label[fold::_FOLDS]
                rest = sample.replace(np.delete(sample.rows, rows), np.delete(sample.y, rows))
                found.append(outputs(refit_fold(self.linear, rest), X[rows]))
                judged = np.append(judged, rows)
        return judged, found

    def _by_blocks(self, X: Matrix, found: Floats, compute: Callable[[Matrix], Floats]) -> Floats:
        width = X.shape[1] if isinstance(X, np.ndarray) else 0
        step = max(1, _BLOCK_CELLS // max(_MOST_COLUMNS, self.sample.n_classes, width))
        for start in range(0, X.shape[0], step):
            found[start : start + step] = compute(X[start : start + step])
        return found


class _ForClasses(_Ensemble):
    """Its members' outputs have a column for each class that has been seen."""

    def __init__(self, learner: Model, sample: Sample, start: Classifier | None) -> None:
        super().__init__(learner, sample, Logistic(), start)
        (X, labels), rng = sample.in_pool_order(), np.random.default_rng(sample.seed)
        targets = np.asarray(labels[:, None] == sample.classes, np.float64)
        y, counts = targets.argmax(axis=1), targets.sum(axis=0)
        # Long tails would take up most of the random cuts, and most of each distance.
        squashed = np.arcsinh(X)
        self._columns = _main_columns(squashed)
        narrow = _dense(squashed, self._columns)
        self._trees = ExtraTrees(narrow, targets, rng)
        self._kernel = KernelRidge(squashed, targets, rng)
        self._discriminant = Discriminant(narrow, targets)

        # The only label of a class tells nothing of how well the members predict.
        judged, linear = self._held_out_linear(X, np.flatnonzero(counts[y] > 1), self._linear_proba)
        y, scores = y[judged], (self._kernel.held_out[judged], self._discriminant.held_out[judged])
        self._sharpness = _calibrated(scores[0], y, 4, 0.4), _calibrated(scores[1], y, 0.5, 0.4)
        members = np.stack(
            [
                np.vstack([targets[:0], *linear]),
                self._trees.held_out[judged],
                *(_softmax(a * one) for a, one in zip(self._sharpness, scores, strict=True)),
            ]
        )
        mixtures = _mixtures(len(members))
        right = members[:, np.arange(len(y)), y].T + _SLACK
        # One logarithm serves 32 rows, whose product cannot underflow.
        parts = np.array_split(right, 1 + len(y) // 32)
        fit = np.log([(part @ mixtures.T).prod(axis=0) for part in parts]).sum(axis=0)
        # The prior gives the trees about half of the weight.
        self.shares = _mean_weights(mixtures, fit + 2 * np.log(mixtures[:, 1] + 0.02))
        self._smoothing = 1 + _EXTRA_LABELS / counts
        self._power = _calibrated(self._logits(np.tensordot(self.shares, members, 1)), y, 1, 0.15)

    def predictions(self, X: Matrix, previous: Predictions | None = None) -> Predictions:
        return _Mixed(self, X)

    def predict_proba(self, X: Matrix) -> Floats:
        return self._by_blocks(X, np.empty((self.sample.n_classes, X.shape[0])).T, self._proba)

    def _proba(self, X: Matrix) -> Floats:
        squashed, (linear, trees, kernel, discriminant) = np.arcsinh(X), self.shares
        narrow, mean = _dense(squashed, self._columns), linear * self._linear_proba(self.linear, X)
        if trees:
            mean += trees * self._trees.predict(narrow)
        if kernel:
            mean += kernel * _softmax(self._sharpness[0] * self._kernel.predict(squashed))
        if discriminant:
            mean += discriminant * _softmax(self._sharpness[1] * self._discriminant.predict(narrow))
        proba = np.zeros((X.shape[0], self.sample.n_classes))
        proba[:, self.sample.classes] = _softmax(self._power * self._logits(mean))
        return proba

    def _linear_proba(self, linear: Classifier, X: Matrix) -> Floats:
        return linear.predictions(X).proba[:, self.sample.classes]

    def _logits(self, mean: Floats) -> Floats:
        """No class that has been seen is ruled out, though no tree votes for it."""
        return np.asarray(np.log(mean * self._smoothing + 1e-6))


class _Mixed(WeightedPredictions):
    @cached_property
    def weights(self) -> Floats:
        return self.classifier.predict_proba(self.X).T


class _ForTags(_Ensemble):
    """Its members give a probability for each tag. The weights follow their squared errors."""

    def __init__(self, learner: Model, sample: Sample) -> None:
        super().__init__(learner, sample, Logistic(), None)
        (X, labels), rng = sample.in_pool_order(), np.random.default_rng(sample.seed)
        rows = np.sort(rng.permutation(len(labels))[:_MOST_TAGGED_ROWS])
        sets, which = np.unique(labels[rows], return_inverse=True)
        self._sets, squashed = sample.target.indicator(sets), np.arcsinh(X[rows])
        # Only the tags that some of these rows have get a column of the kernel's.
        self._tags = np.unique(self._sets.indices)
        targets = self._sets[which][:, self._tags].toarray()
        self._columns = _main_columns(squashed)
        self._trees = ExtraTrees(_dense(squashed, self._columns), np.eye(len(sets))[which], rng)
        self._kernel = KernelRidge(squashed, targets, rng)

        judged, linear = self._held_out_linear(
            X, rows, lambda fit, part: fit.predict_proba(part)[:, self._tags]
        )
        at = rows.searchsorted(judged)
        trees = self._trees.held_out[at] @ self._sets[:, self._tags]
        members = np.stack([np.vstack(linear), trees, self._kernel.held_out[at].clip(0, 1)])
        misses, mixtures = (members - targets[at]).reshape(3, -1), _mixtures(3)
        errors = np.sum(mixtures @ (misses @ misses.T) * mixtures, axis=1) + 1e-300
        self.shares = _mean_weights(mixtures, -len(judged) / 2 * np.log(errors))

    def predict_proba(self, X: Matrix) -> Floats:
        return self._by_blocks(X, np.empty((X.shape[0], self._sets.shape[1])), self._proba)

    def _proba(self, X: Matrix) -> Floats:
        squashed, (linear, trees, kernel) = np.arcsinh(X), self.shares
        mean = linear * self.linear.predict_proba(X)
        if trees:
            mean += trees * (self._trees.predict(_dense(squashed, self._columns)) @ self._sets)
        if kernel:
            mean[:, self._tags] += kernel * self._kernel.predict(squashed).clip(0, 1)
        return np.asarray(mean.clip(0, 1))


class _ForNumbers(_Ensemble, Regressor):
    """Its members' outputs are standardised. The kernel weighs columns by the trees' gains."""

    def __init__(self, learner: Model, sample: Sample, start: Classifier | None) -> None:
        super().__init__(learner, sample, Ridge(), start)
        (X, labels), rng = sample.in_pool_order(), np.random.default_rng(sample.seed)
        self._mean, self._unit = labels.mean(), labels.std()
        targets = (labels[:, None] - self._mean) / self._unit
        self._columns, self._scales = _main_columns(X), np.ones(X.shape[1])
        self._trees = ExtraTrees(_dense(X, self._columns), targets, rng)
        if len(self._columns) < _MOST_COLUMNS and (gains := self._trees.gains).any():
            self._scales[:] = np.sqrt(0.1)
            self._scales[self._columns] = np.sqrt(0.1 + gains / gains.mean())
        self._kernel = KernelRidge(X * self._scales, targets, rng)

        judged, linear = self._held_out_linear(X, np.arange(len(labels)), self._linear_numbers)
        others = self._trees.held_out[judged], self._kernel.held_out[judged]
        members = np.hstack([np.vstack(linear), *others])
        misses, mixtures = members - targets[judged], _mixtures(3)
        errors = np.mean((misses @ mixtures.T) ** 2, axis=0) + 1e-300
        self.shares = _mean_weights(mixtures, -len(judged) / 2 * np.log(errors))
        self._error = np.mean((misses @ self.shares) ** 2)
        self._usual_spread = self._spread(members, self._trees.held_out_variance[judged]).mean()

    def predict(self, X: Matrix) -> Floats:
        def mean(block: Matrix) -> Floats:
            return self._members(block, asked=self.shares) @ self.shares

        return np.asarray(self._mean + self._unit * self._by_blocks(X, np.empty(X.shape[0]), mean))

    def predict_variance(self, X: Matrix) -> Floats:
        """The held-out squared error, of which half is in proportion to the members' spread."""

        def spread(block: Matrix) -> Floats:
            among_trees = self._trees.variance(_dense(block, self._columns))
            return self._spread(self._members(block, asked=np.ones(3)), among_trees)

        relative = self._by_blocks(X, np.empty(X.shape[0]), spread) / self._usual_spread
        return np.asarray(self._unit**2 * self._error * (1 + relative) / 2)

    def _members(self, X: Matrix, asked: Floats) -> Floats:
        """Each member's number for m rows, (m, 3). It is 0 for a member that is not asked."""
        found = np.zeros((X.shape[0], 3))
        found[:, :1] = self._linear_numbers(self.linear, X)
        if asked[1]:
            found[:, 1:2] = self._trees.predict(_dense(X, self._columns))
        if asked[2]:
            found[:, 2:] = self._kernel.predict(X * self._scales)
        return found

    def _linear_numbers(self, linear: Classifier, X: Matrix) -> Floats:
        return np.asarray((linear.predict(X)[:, None] - self._mean) / self._unit)

    def _spread(self, members: Floats, among_trees: Floats) -> Floats:
        """A member with no weight counts a little, since all differ far from the labels."""
        gaps = members - (members @ self.shares)[:, None]
        return np.asarray(gaps**2 @ (self.shares + _LEAST_WEIGHT) + among_trees + 1e-12)


def _main_columns(X: Matrix) -> Ints:
    """The columns that vary or, of too many, those with the largest sums, such as common words."""
    spans = X.max(axis=0) - X.min(axis=0)
    varying = np.flatnonzero(spans if isinstance(X, np.ndarray) else spans.toarray())
    largest = np.argsort(-abs(X).sum(axis=0)[varying].round(9), kind="stable")
    return np.sort(varying[largest[:_MOST_COLUMNS]])


def _dense(X: Matrix, columns: Ints) -> Floats:
    X = X[:, columns]
    return np.ascontiguousarray(X if isinstance(X, np.ndarray) else X.toarray(), np.float64)


def _softmax(logits: Floats) -> Floats:
    weights = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return np.asarray(weights / weights.sum(axis=-1, keepdims=True))


@cache
def _mixtures(members: int) -> Floats:
    """A grid of all weights that sum to 1, with a column for each member."""
    cuts = itertools.combinations_with_replacement(range(_STEPS + 1), members - 1)
    return np.asarray(np.diff(list(cuts), prepend=0, append=_STEPS) / _STEPS)


def _mean_weights(mixtures: Floats, log_posterior: Floats) -> Floats:
    """The posterior mean of the weights, without the members that hardly count."""
    shares = _softmax(log_posterior) @ mixtures
    shares[shares < _LEAST_WEIGHT] = 0
    return np.asarray(shares / shares.sum())


def _calibrated(logits: Floats, y: Ints, usual: float, spread: float) -> float:
    """The factor a of softmax(a · logits), by the posterior mean of ln a ~ N(ln usual, spread²)."""
    steps, rows = np.linspace(-1.5, 1.5, 21), np.arange(len(y))
    below = np.ascontiguousarray((logits - logits.max(axis=1, keepdims=True)).T)
    weights = (np.exp(usual * np.exp(step) * below) for step in steps)
    fits = np.log(np.array([one[y, rows] / one.sum(axis=0) for one in weights]) + _SLACK).sum(
        axis=1
    )
    return float(usual * np.exp(_softmax(fits - (steps / spread) ** 2 / 2) @ steps))

"""The default model of real labelling."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from albench import Classifier, Floats, Ints, Matrix, Model, Predictions, Regressor, Sample
from albench_plugins.models.extra_trees import ExtraTrees
from albench_plugins.models.kernel_ridge import KernelRidge
from albench_plugins.models.logistic import Logistic
from albench_plugins.models.ridge import Ridge
from albench_plugins.models.weighted import WeightedPredictions

#: The linear model is refitted without one fold after another, until so many rows are judged.
_FOLDS, _JUDGED_ROWS = 5, 200
#: The weights that are tried for the linear model, the trees and the kernel, (231, 3).
_MIXTURES = np.array([(a, b, 20 - a - b) for a in range(21) for b in range(21 - a)]) / 20
_LEAST_WEIGHT = 0.03
#: The classes' shares are smoothed as if each had so many more labels.
_EXTRA_LABELS = 6
#: Added to the probability of a label, so that a wrong one cannot decide a choice.
_SLACK = 0.01
_BLOCK_CELLS, _LEAST_WIDTH = 1 << 20, 512


class AutoModel(Model):
    """The model for those who would rather not choose, with nothing to tune.

    It is a weighted mean of a linear model (``logistic`` or ``ridge``), extra trees and kernel
    ridge regression. The weights come from each member's predictions for labelled rows that it did
    not learn from, and a member that adds nothing is dropped. The same predictions calibrate its
    probabilities or its variance. While a class has few labels, its share of them counts for less.

    Cost: a fit takes two to six linear fits, up to 100 trees and a kernel on up to 1,500 labels.
    """

    tasks = ("classification", "regression")
    offers = ("probabilities", "variance")

    def fit(self, sample: Sample, previous: Classifier | None) -> Classifier:
        # The fit must not depend on the order in which the rows were labelled.
        order = np.argsort(sample.rows, kind="stable")
        ordered = sample.replace(sample.rows[order], sample.y[order])
        start = previous.linear if isinstance(previous, _Ensemble) else None
        return (_ForClasses if sample.n_classes else _ForNumbers)(self, sample, ordered, start)


class _Ensemble(Classifier):
    """What both tasks share. Outputs have a column for each class seen, or one for the number.

    Attributes:
        shares: The weights of the linear model, the trees and the kernel, (3,).
    """

    linear: Classifier
    shares: Floats

    def _linear_outputs(self, linear: Classifier, X: Matrix) -> Floats:
        raise NotImplementedError

    def _squashed(self, X: Matrix) -> Matrix:
        """The rows as the trees and the kernel see them."""
        return X

    def _fit_members(self, ordered: Sample, targets: Floats, folds: Ints) -> tuple[Ints, Floats]:
        """The m rows that were judged, and each member's outputs for them when held out, (3, m, ·).

        Args:
            folds: Each row's fold for the linear model, or −1 if it cannot be held out, (n,).
        """
        X, rng = ordered.X[ordered.rows], np.random.default_rng(ordered.seed)
        self._trees = ExtraTrees(squashed := self._squashed(X), targets, rng)
        self._kernel = KernelRidge(squashed, targets, self._trees.relevance, rng)
        judged, linear = np.empty(0, np.intp), [targets[:0]]
        for fold in np.unique(folds[folds >= 0]):
            if len(judged) < _JUDGED_ROWS:
                rest = ordered.replace(ordered.rows[folds != fold], ordered.y[folds != fold])
                rows = np.flatnonzero(folds == fold)
                linear.append(self._linear_outputs(self.linear.refit(rest), X[rows]))
                judged = np.append(judged, rows)
        others = self._trees.held_out[judged], self._kernel.held_out[judged]
        return judged, np.stack([np.vstack(linear), *others])

    def _outputs(self, X: Matrix) -> list[Floats]:
        """Each member's outputs for some rows. Those of a member with no weight are 0."""
        linear = self._linear_outputs(self.linear, X)
        members = zip(self.shares[1:], (self._trees, self._kernel), strict=True)
        squashed = self._squashed(X) if self.shares[1:].any() else X
        return [linear, *(one.predict(squashed) if share else 0 * linear for share, one in members)]

    def _by_blocks(self, X: Matrix, found: Floats, compute: Callable[[Matrix], Floats]) -> Floats:
        width = X.shape[1] if isinstance(X, np.ndarray) else 0
        step = max(1, _BLOCK_CELLS // max(_LEAST_WIDTH, self.sample.n_classes, width))
        for start in range(0, X.shape[0], step):
            found[start : start + step] = compute(X[start : start + step])
        return found


class _ForClasses(_Ensemble):
    def __init__(
        self, learner: Model, sample: Sample, ordered: Sample, start: Classifier | None
    ) -> None:
        super().__init__(learner, sample)
        self.linear = Logistic().fit(ordered, start)
        y = sample.classes.searchsorted(ordered.y)
        counts, targets = np.bincount(y), np.asarray(y[:, None] == np.arange(y.max() + 1), float)
        # The only label of a class tells nothing of how well the members predict.
        folds = np.where(counts[y] > 1, _folds_by_label(y), -1)
        judged, outputs = self._fit_members(ordered, targets, folds)
        y, self._smoothing = y[judged], 1 + _EXTRA_LABELS / counts
        self._sharpness = _calibrated(outputs[2], y, usual=4, spread=0.4)
        outputs[2] = _softmax(self._sharpness * outputs[2])
        likelihoods = _MIXTURES @ outputs[:, np.arange(len(y)), y] + _SLACK
        # The prior's mean gives the trees half of the weight.
        self.shares = _mean_mixture(
            np.log(likelihoods).sum(axis=1) + np.log(_MIXTURES[:, 1] + 0.02)
        )
        self._power = _calibrated(self._logits(list(outputs)), y, usual=1, spread=0.15)

    def predictions(self, X: Matrix, previous: Predictions | None = None) -> Predictions:
        return _Mixed(self, X)

    def predict_proba(self, X: Matrix) -> Floats:
        return self._by_blocks(X, np.empty((self.sample.n_classes, X.shape[0])).T, self._proba)

    def _proba(self, X: Matrix) -> Floats:
        linear, trees, kernel = self._outputs(X)
        logits = self._logits([linear, trees, _softmax(self._sharpness * kernel)])
        proba = np.zeros((X.shape[0], self.sample.n_classes))
        proba[:, self.sample.classes] = _softmax(self._power * logits)
        return proba

    def _logits(self, members: list[Floats]) -> Floats:
        mean = sum(share * proba for share, proba in zip(self.shares, members, strict=True))
        return np.asarray(np.log(mean * self._smoothing + 1e-300))

    def _linear_outputs(self, linear: Classifier, X: Matrix) -> Floats:
        return linear.predictions(X).proba[:, self.sample.classes]

    def _squashed(self, X: Matrix) -> Matrix:
        """Long tails would take up most of the random cuts, and most of each distance."""
        return np.arcsinh(X)


class _Mixed(WeightedPredictions):
    @cached_property
    def weights(self) -> Floats:
        return self.classifier.predict_proba(self.X).T


class _ForNumbers(_Ensemble, Regressor):
    def __init__(
        self, learner: Model, sample: Sample, ordered: Sample, start: Classifier | None
    ) -> None:
        super().__init__(learner, sample)
        self.linear = Ridge().fit(ordered, start)
        self._mean, self._unit = ordered.y.mean(), ordered.y.std()
        targets = (ordered.y[:, None] - self._mean) / self._unit
        judged, outputs = self._fit_members(ordered, targets, _folds_by_label(ordered.y))
        misses = (outputs - targets[judged])[..., 0]
        errors = np.mean((_MIXTURES @ misses) ** 2, axis=1) + 1e-300
        self.shares = _mean_mixture(-len(judged) / 2 * np.log(errors))
        self._error = np.mean((self.shares @ misses) ** 2)
        self._usual_spread = self._spread(outputs, self._trees.held_out_variance[judged]).mean()

    def predict(self, X: Matrix) -> Floats:
        def mean(block: Matrix) -> Floats:
            return np.asarray(np.hstack(self._outputs(block)) @ self.shares)

        return np.asarray(self._mean + self._unit * self._by_blocks(X, np.empty(X.shape[0]), mean))

    def predict_variance(self, X: Matrix) -> Floats:
        """The held-out squared error, of which half is shared out by the members' disagreement."""

        def spread(block: Matrix) -> Floats:
            return self._spread(np.stack(self._outputs(block)), self._trees.variance(block))

        relative = self._by_blocks(X, np.empty(X.shape[0]), spread) / self._usual_spread
        return np.asarray(self._unit**2 * self._error * (1 + relative) / 2)

    def _spread(self, outputs: Floats, among_trees: Floats) -> Floats:
        gaps = outputs[..., 0] - self.shares @ outputs[..., 0]
        return np.asarray(self.shares @ gaps**2 + among_trees[:, 0] + 1e-12)

    def _linear_outputs(self, linear: Classifier, X: Matrix) -> Floats:
        return np.asarray((linear.predict(X)[:, None] - self._mean) / self._unit)


def _folds_by_label(y: Floats | Ints) -> Ints:
    """Each row's fold, so that all folds have much the same labels."""
    return np.argsort(np.argsort(y, kind="stable")) % _FOLDS


def _softmax(logits: Floats) -> Floats:
    weights = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return np.asarray(weights / weights.sum(axis=-1, keepdims=True))


def _mean_mixture(log_posterior: Floats) -> Floats:
    """The posterior mean of the members' weights, without the members that hardly count."""
    shares = _softmax(log_posterior) @ _MIXTURES
    shares[shares < _LEAST_WEIGHT] = 0
    return np.asarray(shares / shares.sum())


def _calibrated(logits: Floats, y: Ints, usual: float, spread: float) -> float:
    """The posterior mean of a in softmax(a · logits), for ln a ~ Normal(ln usual, spread²)."""
    steps, rows = np.linspace(-1, 1.5, 21), np.arange(len(y))
    fits = [np.log(_softmax(usual * np.exp(s) * logits)[rows, y] + _SLACK).sum() for s in steps]
    return float(usual * np.exp(_softmax(np.array(fits) - (steps / spread) ** 2 / 2) @ steps))

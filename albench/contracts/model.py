"""A model learns a classifier from a sample, and a classifier makes predictions.

Classifiers and predictions never change once made. Each is built from its predecessor, which allows
warm starts and incremental updates. None refers to its successors, so a strategy cannot follow
references from its model to the test set.
"""

from collections.abc import Callable, Collection
from functools import cached_property
from typing import Any, Literal, final

import numpy as np
from numpy.typing import NDArray

from albench.contracts.arrays import Floats, Ints, Matrix, frozen, is_sparse
from albench.contracts.component import Component
from albench.contracts.errors import ContractError
from albench.contracts.originals import linked_blocks
from albench.contracts.sample import Sample
from albench.contracts.target import Labels

_MOST_OUTPUTS = 1 << 24
_BLOCK_CELLS = 1 << 18


class Model(Component):
    """A way to learn. Implement ``fit``. An object serves one run, so it may keep caches.

    Attributes:
        tasks: The tasks that it serves, such as ``regression``, or ``any``. A model for
            ``classification`` alone serves ``multilabel`` too, by one fit for each tag.
        path_dependent: True if a fit depends on ``previous``, and not on its sample alone, as that
            of a warm-started network does.
        device: Where it computes. If not ``cpu``, a comparison starts one worker by default.
        may_refuse: True if a fit may refuse a sample as too small, as that of an `EstimatorModel`
            does. A model that wraps another should copy its value.
        can_stream: True if it reads the pool only as ``sample.X[rows]``, and its predictions read
            their rows no sooner than an output is asked for. See `Strategy.can_stream`.

    Example:
        >>> class Majority(albench.Model):
        ...     def fit(self, sample, previous):
        ...         return Shares(self, sample)
        >>> class Shares(albench.Classifier):
        ...     def predict_proba(self, X):
        ...         counts = np.bincount(self.sample.y, minlength=self.sample.n_classes)
        ...         return np.tile(counts / counts.sum(), (X.shape[0], 1))
        >>> from albench.testing import make_state
        >>> state = make_state(np.eye(5), [0, 1, 2, 3], [0, 1, 1, 1], model=Majority())
        >>> state.predictions.proba[4].tolist()
        [0.25, 0.75]
    """

    tasks: Collection[str] = ("classification",)
    path_dependent: bool = False
    device: str = "cpu"
    may_refuse: bool = False
    can_stream: bool = False

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if "can_stream" not in vars(cls):  # A subclass may read the pool in ways of its own.
            cls.can_stream = False

    @property
    def offers(self) -> Collection[str]:
        """The names of what its fitted models give, which other components list as ``needs``.

        Built in are ``probabilities``, ``decision``, ``logistic``, ``embeddings``, ``samples`` and
        ``variance``. A plugin may make up others.
        """
        return ("probabilities",)

    def fit(self, sample: Sample, previous: "Classifier | None") -> "Classifier":
        """Learn from a sample.

        Args:
            sample: Labelled rows, of which at least two differ in their label.
            previous: An earlier result of this method, if there is one. It must be left as it is.
                It may speed up the fit, but change the result only if ``path_dependent`` is set.

        Returns:
            A `Classifier` or, in regression, a `Regressor`.
        """
        raise NotImplementedError

    @final
    def train(self, sample: Sample, previous: "Classifier | None" = None) -> "Classifier":
        """Learn from any sample. Call this, and not `fit`, when you use a model yourself.

        Args:
            sample: Labelled rows, which may be none or all of one class.
            previous: An earlier result of this method, as for `fit`.

        Returns:
            The result of `fit` or, while all labels are equal, one that predicts that label.
        """
        if not sample.enough_to_fit:
            return Constant(self, sample)
        return sample.target.fit(self, sample, None if isinstance(previous, Constant) else previous)


class Classifier:
    """A fitted model. Implement the methods for the outputs that its `Model` offers.

    Columns stand for all K classes, or all T tags, seen or not. It must not change once it is made.
    `Model` has an example of a subclass.

    Args:
        learner: The `Model` that made it, which is kept as an attribute.
        sample: The `Sample` that it was fitted to, which is kept likewise.

    Example:
        >>> from albench.testing import make_state
        >>> state = make_state([[0.0], [1.0], [2.0], [9.0]], labeled=[0, 3], y=[0, 1])
        >>> state.model.predict(np.array([[-1.0], [12.0]])).tolist()
        [0, 1]
    """

    def __init__(self, learner: Model, sample: Sample) -> None:
        self.learner = learner
        self.sample = sample

    @cached_property
    def offers(self) -> Collection[str]:
        """What its model offers."""
        return self.learner.offers

    def predict_proba(self, X: Matrix) -> Floats:
        """The probability of each class.

        Args:
            X: Prepared rows, (n, d).

        Returns:
            An array (n, K) whose rows sum to 1, or each tag's own probability, (n, T).

        Raises:
            RuntimeError: If the model does not offer ``probabilities``.
        """
        raise ContractError('this model gives no probabilities; declare needs = ("probabilities",)')

    def decision_function(self, X: Matrix) -> Floats:
        """A score for each class.

        Args:
            X: Prepared rows, (n, d).

        Returns:
            An array (n,) in favour of class 1 if K = 2, else (n, K) with −∞ for unseen classes.
            For tags it is (n, T), and above 0 in favour of a tag.

        Raises:
            RuntimeError: If the model does not offer ``decision``.
        """
        raise ContractError('this model has no decision function; declare needs = ("decision",)')

    def embed(self, X: Matrix) -> Matrix:
        """The model's own representation of the rows.

        Args:
            X: Prepared rows, (n, d).

        Returns:
            The last hidden layer, (n, h). A model that has none gives ``X`` itself.
        """
        return X

    def predict_samples(self, X: Matrix) -> Floats:
        """M plausible predictions, as from dropout or from the trees of a forest.

        Args:
            X: Prepared rows, (n, d).

        Returns:
            Probabilities (M, n, K) or, in regression, numbers (M, n).

        Raises:
            RuntimeError: If the model does not offer ``samples``.
        """
        raise ContractError('this model gives no samples; declare needs = ("samples",)')

    def predict_variance(self, X: Matrix) -> Floats:
        """In regression, how uncertain each prediction is.

        Args:
            X: Prepared rows, (n, d).

        Returns:
            The variances, (n,).

        Raises:
            RuntimeError: If the model does not offer ``variance``.
        """
        raise ContractError('this model gives no variance; declare needs = ("variance",)')

    def predict(self, X: Matrix) -> Labels:
        """The likeliest class, by the probabilities or else by the decision function.

        Args:
            X: Prepared rows, (n, d).

        Returns:
            Classes from 0 to K − 1 or, for each row, a tuple of the tags that are likely, (n,).
        """

        def likeliest(block: Predictions) -> Labels:
            if "probabilities" in self.learner.offers:
                return self.sample.target.likeliest(self.predict_proba(block.X), 0.5)
            return self.sample.target.likeliest(self.decision_function(block.X), 0)

        return Predictions(self, X).by_blocks(likeliest)

    def predictions(self, X: Matrix, previous: "Predictions | None" = None) -> "Predictions":
        """All outputs for some rows, each computed when it is first read.

        Args:
            X: Prepared rows, (n, d).
            previous: An earlier classifier's predictions for the same rows, which may save work.

        Returns:
            The predictions for ``X``.
        """
        return Predictions(self, X)

    def refit(self, sample: Sample) -> "Classifier":
        """Fit the same model to another sample, starting from this fit.

        Args:
            sample: The labelled rows, as from `Sample.plus` or `Sample.replace`.

        Returns:
            A new classifier. This one stays as it is.
        """
        return self.learner.train(sample, self)


class Regressor(Classifier):
    """A fitted model in regression. Implement ``predict``.

    Args:
        learner: The `Model` that made it.
        sample: The `Sample` that it was fitted to.

    Example:
        >>> class Mean(albench.Regressor):
        ...     def predict(self, X):
        ...         return np.full(X.shape[0], self.sample.y.mean())
        >>> class MeanModel(albench.Model):
        ...     tasks, offers = ("regression",), ()
        ...     def fit(self, sample, previous):
        ...         return Mean(self, sample)
        >>> from albench.testing import make_state
        >>> state = make_state(np.eye(3), [0, 1], [1.0, 4.0], model=MeanModel(), task="regression")
        >>> state.predictions.labels.tolist()
        [2.5, 2.5, 2.5]
    """

    def predict(self, X: Matrix) -> Floats:
        """Predict a number for each row.

        Args:
            X: Prepared rows, (n, d).

        Returns:
            The numbers, (n,), in the labels' own unit.
        """
        raise NotImplementedError


class Predictions:
    """One classifier's outputs on fixed rows, each computed when it is first read.

    The arrays are read-only. A strategy gets those for the pool as ``state.predictions``.

    Args:
        classifier: The fitted model, which is kept as an attribute.
        X: Prepared rows, (n, d), which are kept likewise.

    Raises:
        RuntimeError: On reading an output that the model does not offer, or that holds NaN.

    Example:
        >>> from albench.testing import make_state
        >>> state = make_state([[0.0], [1.0], [2.0], [9.0]], labeled=[0, 3], y=[0, 1])
        >>> state.predictions.proba.shape, state.predictions.labels.tolist()
        ((4, 2), [0, 0, 0, 1])
        >>> state.predictions.confusion(np.array([0, 0, 1, 1])).tolist()
        [[2, 0], [1, 1]]
    """

    #: True if it holds a number for each row and class from the start, so blocks save no memory.
    is_eager: bool = False
    #: In a block of `by_blocks`, the positions of its rows among all.
    rows: Ints | slice = slice(None)

    def __init__(self, classifier: Classifier, X: Matrix) -> None:
        self.classifier = classifier
        self.X = X

    @cached_property
    def proba(self) -> Floats:
        """The probabilities of the classes, (n, K), or of the tags, (n, T)."""
        return _checked(self.classifier.predict_proba(self.X))

    @cached_property
    def decision(self) -> Floats:
        """The decision function, (n,) or (n, K)."""
        return _checked(self.classifier.decision_function(self.X))

    @cached_property
    def labels(self) -> Labels:
        """The predicted classes, numbers or tuples of tags, (n,)."""
        return _checked(self.classifier.predict(self.X))

    @cached_property
    def embeddings(self) -> Matrix:
        """The model's last hidden layer, (n, h), or the rows themselves if it has none."""
        found = self.classifier.embed(self.X)
        return found if found is self.X else _checked(np.ascontiguousarray(found, np.float64))

    @cached_property
    def samples(self) -> Floats:
        """M plausible sets of class probabilities, (M, n, K), or of numbers, (M, n)."""
        return _checked(self.classifier.predict_samples(self.X))

    @cached_property
    def variance(self) -> Floats:
        """In regression, the variance of each prediction, (n,)."""
        return _checked(self.classifier.predict_variance(self.X))

    @cached_property
    def offers(self) -> Collection[str]:
        """What the model offers."""
        return self.classifier.learner.offers

    @cached_property
    def margin(self) -> Floats:
        """The gap between the two best probabilities or, without those, decision scores, (n,)."""
        scores = (self.proba, 0.5) if self._probabilistic else (self.decision, 0)
        return frozen(self.classifier.sample.target.margins(*scores))

    @cached_property
    def log_margin(self) -> Floats:
        """The same gap between log-probabilities, which is ``|f|`` for a linear model, (n,)."""
        if not self._probabilistic:
            return self.margin
        target, logs = self.classifier.sample.target, np.log(np.maximum(self.proba, 1e-300))
        if target.is_multiple:
            logs -= np.log(np.maximum(1 - self.proba, 1e-300))
        return frozen(target.margins(logs, 0))

    @cached_property
    def uncertainty(self) -> Floats:
        """The margin as a score from 0 to 1: 1 − margin, or ``1 / (1 + |f|)``, (n,)."""
        margin = self.by_blocks(lambda block: block.margin)
        return frozen(np.asarray(1 - margin if self._probabilistic else 1 / (1 + margin)))

    @property
    def _too_many_outputs(self) -> bool:
        """Whether to work in blocks, since the outputs (n, K) are large and not yet computed."""
        if hasattr(self.X, "prepared_blocks"):
            return True
        large = self.X.shape[0] * self.classifier.sample.target.n_outputs > _MOST_OUTPUTS
        return large and not self.is_eager and not {"margin", "proba"} & vars(self).keys()

    def by_blocks(self, compute: Callable[["Predictions"], NDArray[Any]]) -> NDArray[Any]:
        """Work out a value for each row, without holding all outputs if they are too many.

        Args:
            compute: From the predictions for m of the rows to a value for each, (m,).

        Returns:
            The values, (n,).
        """
        if not self._too_many_outputs:
            return compute(self)
        outputs, found = self.classifier.sample.target.n_outputs, None
        width = max(outputs, min(self.X.shape[1], _BLOCK_CELLS // 256))
        for rows, block in linked_blocks(self.X, max(1, _BLOCK_CELLS // width)):
            part = self.classifier.predictions(block)
            part.rows = rows
            values = compute(part)
            found = np.empty(self.X.shape[0], values.dtype) if found is None else found
            found[rows] = values
        return np.asarray(found)

    @property
    def _probabilistic(self) -> bool:
        return "probabilities" in self.offers

    def confusion(self, y: Ints) -> Ints:
        """Count the rows by their true and their predicted class.

        Args:
            y: The true class of each row, (n,).

        Returns:
            An array (K, K), whose cell [i, j] counts the rows of class i that are predicted as j.
            For tags it has such a table of no and yes for each, (T, 2, 2).
        """
        return self.classifier.sample.target.confusion(y, self.labels)

    def look_ahead(self, row: int, label: float) -> "Predictions":
        """What these predictions would be with one more label.

        Args:
            row: A position in the pool.
            label: Its supposed class or, in regression, number.

        Returns:
            The predictions for the same rows, by a model that has learnt that label too.
        """
        refitted = self.classifier.refit(self.classifier.sample.plus(row, label))
        return refitted.predictions(self.X, self)

    def risks(
        self, rows: Ints, labels: Ints, over: Ints, loss: Literal["zero_one", "log"]
    ) -> Floats:
        """The expected loss that is left after each of several supposed labels.

        Args:
            rows: Positions in the pool, (m,).
            labels: A supposed class for each, (m,). Each pair is tried alone, as by `look_ahead`.
            over: The positions in ``X`` of the rows whose losses are summed.
            loss: ``zero_one`` for 1 − max p, or ``log`` for the entropy of p.

        Returns:
            The summed loss for each pair, (m,).
        """
        risks = np.empty(len(rows))
        for pair, (row, label) in enumerate(zip(rows, labels, strict=True)):
            p = self.look_ahead(row, label).proba[over]
            if loss == "log":
                risks[pair] = -(p * np.log(np.maximum(p, 1e-300))).sum()
            else:
                risks[pair] = (1 - p.max(axis=1)).sum()
        return risks


class Constant(Classifier):
    """The fallback while no model can be fitted. It predicts the class shares, or the mean."""

    def predict_proba(self, X: Matrix) -> Floats:
        return np.tile(self.sample.target.shares(self.sample.y), (X.shape[0], 1))

    def decision_function(self, X: Matrix) -> Floats:
        p = self.predict_proba(X)
        return p[:, 1] - p[:, 0] if self.sample.n_classes == 2 else p

    def predict(self, X: Matrix) -> Labels:
        target = self.sample.target
        label = target.pack([target.constant(self.sample.y)])
        return target.take(label, np.zeros(X.shape[0], np.intp))

    def predict_samples(self, X: Matrix) -> Floats:
        plain = "probabilities" in self.sample.target.inapplicable
        return (self.predict(X) if plain else self.predict_proba(X))[None]

    def predict_variance(self, X: Matrix) -> Floats:
        return np.ones(X.shape[0])


def _checked(outputs: NDArray[Any]) -> NDArray[Any]:
    if (
        outputs.dtype.kind == "f"
        and np.isnan(outputs.data if is_sparse(outputs) else outputs).any()
    ):
        raise ContractError("the model predicted NaN")
    return frozen(outputs)

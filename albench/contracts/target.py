"""A target says what a label is. No other part of albench asks whether it is a class."""

from collections.abc import Collection, Hashable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from albench.contracts.arrays import Floats, Ints, Matrix
from albench.contracts.component import Component
from albench.contracts.errors import ContractError, InputError

if TYPE_CHECKING:
    from albench.contracts.model import Classifier, Model, Predictions
    from albench.contracts.sample import Sample

#: Encoded labels, one to a row: classes from 0 to K − 1, numbers, tuples of tags, and so on.
Labels = NDArray[Any]

_NO_CLASSES: Ints = np.empty(0, np.intp)


class Target(Component):
    """What the labels of one task are, and all that follows from that.

    Set ``task`` and the defaults, and implement `read`, `decode`, `encode` and `constant`. The
    other methods suit encoded labels that are one float each, with NaN for a gap. Labels may also
    be the rows of a CSR array: override `pack`, `unpack`, `join` and `known` for that.

    Attributes:
        task: The name that ``--task`` takes, and that components list in their ``tasks``.
        default_model: The model's spec, unless the user names another. Real labelling takes
            ``auto`` instead, if that serves the task.
        default_metrics: The metrics of a comparison, likewise.
        campaign_metric: The metric of a campaign, likewise.
        default_suite: The suite whose data sets and strategies are used, likewise.
        is_numeric: True if a label is a quantity with a unit. Files may then spell it with
            thousands, currencies and decimal commas.
        is_multiple: True if a label is a set of tags. Files may then give it in several columns,
            or as a list.
        base_task: The task whose models serve this one too, by way of `fit`.
        inapplicable: The capabilities of models that have no meaning in this task.
        n_classes: The number of classes, K, if each label is one of them.
        classes: The user's name for each class or tag, ascending.

    Example:
        >>> y, target = albench.make("task", "classification").read(["b", None, "a"], 3)
        >>> y.tolist(), target.decode(y[target.known(y)]).tolist()
        ([1, -1, 0], ['b', 'a'])
    """

    task: ClassVar[str]
    default_model: ClassVar[str]
    default_metrics: ClassVar[tuple[str, ...]]
    campaign_metric: ClassVar[str]
    default_suite: ClassVar[str | None] = None
    is_numeric: ClassVar[bool] = False
    is_multiple: ClassVar[bool] = False
    base_task: ClassVar[str | None] = None
    inapplicable: ClassVar[Collection[str]] = ()
    #: The type of an encoded label.
    dtype: ClassVar[type] = np.float64
    #: The label of a row that has none, in the form that `pack` takes.
    gap: ClassVar[Any] = np.nan
    #: For messages: what a model needs before it can be fitted.
    enough: ClassVar[str] = "two different labels"
    #: For messages: what an encoded label must be.
    valid: ClassVar[str] = "a label"

    n_classes: int = 0
    classes: Sequence[Any] = ()
    #: The tags in the order in which a user's indicator matrix has them.
    columns: Sequence[Any] = ()

    @property
    def n_outputs(self) -> int:
        """How many columns a model's probabilities have: one for each class or tag."""
        return self.n_classes

    # Between the user's labels and encoded ones

    def read(self, y: Any, rows: int) -> tuple[Labels, "Target"]:
        """Encode the labels that a user gave.

        Args:
            y: A label for each row, in any form that the task accepts. Some may be missing.
            rows: How many rows there are, n.

        Returns:
            The encoded labels, (n,), with gaps; and the target that can decode them.
        """
        raise NotImplementedError

    def decode(self, y: Labels) -> NDArray[Any]:
        """Turn encoded labels into the user's.

        Args:
            y: Encoded labels with no gap, (n,).

        Returns:
            The labels as the user wrote them, (n,).
        """
        raise NotImplementedError

    def encode(self, labels: Any) -> Labels:
        """The inverse of `decode`.

        Args:
            labels: The user's labels, none of them missing, (n,).

        Returns:
            The encoded labels, (n,).
        """
        raise NotImplementedError

    def parse(self, cell: Any) -> Hashable:
        """Read one cell of a labeller's file.

        Args:
            cell: Its text, or the number that it spells.

        Returns:
            The user's label, in a form that `encode` takes.
        """
        return cell  # type: ignore[no-any-return]

    def including(self, labels: Iterable[Any]) -> "Target":
        """Make room for further labels, such as a class that has just appeared.

        Args:
            labels: Labels in the user's terms.

        Returns:
            A target that can encode them too. If it is not this one, its codes may be others.
        """
        return self

    def seeking(self, label: Any) -> tuple["Target", int]:
        """Prepare a search.

        Args:
            label: The label that is sought, in the user's terms.

        Returns:
            A target that can encode it, and its class.
        """
        raise InputError(f"a search seeks a class, so --relevant cannot be used in {self.task}.")

    def numbered(self, n_classes: int) -> "Target":
        """The same task without the user's own names for labels.

        Args:
            n_classes: K, if the task has classes.

        Returns:
            A target whose labels need no encoding.
        """
        return self

    # Storing encoded labels

    def pack(self, labels: Sequence[Any]) -> Labels:
        """Store single labels together.

        Args:
            labels: n encoded labels, each as `unpack` gives it, or ``gap``.

        Returns:
            The encoded labels, (n,).
        """
        return np.array(labels, self.dtype)

    def unpack(self, y: Labels) -> list[Any]:
        """The inverse of `pack`.

        Args:
            y: Encoded labels, (n,).

        Returns:
            n hashable values, of which those of equal labels are equal.
        """
        return list(y.tolist())

    def join(self, parts: Sequence[Labels]) -> Labels:
        """Join labels end to end.

        Args:
            parts: Encoded labels.

        Returns:
            The labels of each part in turn.
        """
        return np.concatenate(parts)

    def take(self, y: Labels, rows: Any) -> Labels:
        """Take some labels.

        Args:
            y: Encoded labels, (n,).
            rows: Positions in ``y``, a slice, or a mask (n,).

        Returns:
            Those labels.
        """
        taken: Labels = y[rows]
        return taken

    def put(self, y: Labels, rows: Ints, labels: Labels) -> Labels:
        """Replace some labels.

        Args:
            y: Encoded labels, (n,).
            rows: Positions in ``y``, (m,).
            labels: Their new labels, (m,).

        Returns:
            A changed copy of ``y``.
        """
        sources = np.arange(y.shape[0])
        sources[rows] = y.shape[0] + np.arange(len(rows))
        return self.take(self.join([y, labels]), sources)

    def gaps(self, rows: int) -> Labels:
        """Make placeholders for missing labels.

        Args:
            rows: How many.

        Returns:
            Encoded labels that are all gaps.
        """
        return self.take(self.pack([self.gap]), np.zeros(rows, np.intp))

    def known(self, y: Labels) -> NDArray[np.bool_]:
        """Tell labels from gaps.

        Args:
            y: Encoded labels, (n,).

        Returns:
            Whether each is a label, (n,).
        """
        return np.asarray(~np.isnan(y))

    def same(self, y: Labels, other: Labels) -> NDArray[np.bool_]:
        """Compare labels row by row.

        Args:
            y, other: Encoded labels, (n,).

        Returns:
            Whether each pair is equal, (n,).
        """
        pairs = zip(self.unpack(y), self.unpack(other), strict=True)
        return np.array([one == another for one, another in pairs], bool)

    def is_valid(self, y: Labels) -> bool:
        """Check what an oracle or a model gave.

        Args:
            y: An array that should hold encoded labels.

        Returns:
            Whether it does, with no gap.
        """
        return bool(self.known(y).all())

    # Describing encoded labels

    def strata(self, y: Labels) -> Ints:
        """Group the labels. A split gives both sides the same share of each group.

        Args:
            y: Encoded labels with no gap, (n,).

        Returns:
            A group from 0 for each label, (n,).
        """
        return np.zeros(y.shape[0], np.intp)

    def classes_in(self, y: Labels) -> Ints:
        """Find the classes that occur.

        Args:
            y: Encoded labels with no gap, (n,).

        Returns:
            Those classes, ascending.
        """
        return _NO_CLASSES

    def enough_to_fit(self, y: Labels) -> bool:
        """Tell whether a model can learn from some labels.

        Args:
            y: Encoded labels with no gap, (n,).

        Returns:
            By default, whether two of them differ.
        """
        return len(set(self.unpack(y))) > 1

    def constant(self, y: Labels) -> Any:
        """Choose what to predict for every row while there is no model.

        Args:
            y: Encoded labels with no gap, (n,). There may be none.

        Returns:
            One label, as `pack` takes it.
        """
        raise NotImplementedError

    def indicator(self, y: Labels) -> Matrix:
        """Spell out which classes or tags each label has.

        Args:
            y: Encoded labels with no gap, (n,).

        Returns:
            A CSR array of 0 and 1, (n, ``n_outputs``).
        """
        from scipy import sparse

        parts = np.ones(len(y)), y, np.arange(len(y) + 1)
        return sparse.csr_array(parts, (len(y), self.n_outputs))

    def shares(self, y: Labels) -> Floats:
        """Choose the probabilities of every row while there is no model.

        Args:
            y: Encoded labels with no gap, (n,). There may be none.

        Returns:
            The share of the labels that have each class or tag, (``n_outputs``,).
        """
        seen = np.bincount(y, minlength=self.n_classes) if len(y) else np.ones(self.n_classes)
        return np.asarray(seen / seen.sum())

    def rare(self, y: Labels) -> int:
        """Find the class that a search seeks, and that a metric such as F1 is about.

        Args:
            y: Encoded labels with no gap, (n,).

        Returns:
            The class with the fewest rows; in a tie, the last. It is −1 if there are no classes.
        """
        return -1

    def counts(self, y: Labels) -> dict[str, int]:
        """Count the classes, for reports.

        Args:
            y: Encoded labels with no gap, (n,).

        Returns:
            How many rows each class has, by its label.
        """
        return {}

    def matches(self, y: Labels, predicted: Labels) -> dict[str, int]:
        """Count the right predictions, for precision and recall.

        Args:
            y, predicted: Encoded labels with no gap, (n,).

        Returns:
            As `counts`, of the rows that have a class in both.
        """
        return self.counts(self.take(y, self.same(y, predicted)))

    def spread(self, y: Labels) -> float | None:
        """Measure the labels' scale, by which leaderboards divide errors.

        Args:
            y: Encoded labels with no gap, (n,).

        Returns:
            Their standard deviation, or None if they have no unit.
        """
        return None

    def warnings(self, y: Labels) -> list[str]:
        """Look for signs that the labels belong to another task.

        Args:
            y: Encoded labels with no gap, (n,).

        Returns:
            A sentence for each.
        """
        return []

    def describe(self, y: Labels) -> str:
        """Describe the labels, for the line that says what was read.

        Args:
            y: Encoded labels with no gap, (n,).

        Returns:
            A few words.
        """
        return f"labels for {self.task}"

    # Making predictions

    def fit(self, model: "Model", sample: "Sample", previous: "Classifier | None") -> "Classifier":
        """Fit a model that serves this task or ``base_task``. `Model.train` calls this.

        Args:
            model: The model.
            sample, previous: As for `Model.fit`.

        Returns:
            The fitted model.
        """
        return model.fit(sample, previous)

    def likeliest(self, scores: Floats, threshold: float) -> Labels:
        """Turn a model's scores into labels.

        Args:
            scores: Probabilities or the decision function, (n, ``n_outputs``) or (n,).
            threshold: The score above which a binary answer is yes: 0.5 for a probability, else 0.

        Returns:
            The encoded labels, (n,).
        """
        return (scores > threshold).astype(np.intp) if scores.ndim == 1 else scores.argmax(axis=1)

    def margins(self, scores: Floats, threshold: float) -> Floats:
        """Measure how far the likeliest label leads the next.

        Args:
            scores, threshold: As for `likeliest`.

        Returns:
            A number of at least 0 for each row, (n,).
        """
        if scores.ndim == 1:
            return np.abs(scores)
        top = scores if scores.shape[1] == 2 else np.partition(scores, -2, axis=1)
        return np.asarray(np.abs(top[:, -1] - top[:, -2]))

    # Judging predictions

    def confusion(self, y: Labels, predicted: Labels) -> Ints:
        """Count the rows by their true and their predicted class.

        Args:
            y, predicted: Encoded labels with no gap, (n,).

        Returns:
            An array (K, K). For T tags it is (T, 2, 2), in which 1 stands for having the tag.
        """
        k = self.n_classes
        return np.bincount(y * k + predicted, minlength=k * k).reshape(k, k)

    def confidence(self, predictions: "Predictions") -> Floats:
        """Say how sure a model is, for a campaign's export.

        Args:
            predictions: A fitted model's outputs for n rows.

        Returns:
            A number from 0 to 1 for each row, (n,), or NaN if the model cannot say.
        """
        return np.full(predictions.X.shape[0], np.nan)

    def suspicion(
        self, y: Labels, predicted: Labels, folds: Sequence[tuple[Ints, "Predictions"]]
    ) -> Floats:
        """Score how likely each label is to be wrong.

        Args:
            y: The labels of n rows.
            predicted: For each, the prediction of a model that did not learn from it, or else its
                own label.
            folds: For each such model, the positions in ``y`` that it judged, and its outputs.

        Returns:
            A number for each, (n,), which is 0 if nothing speaks against the label.
        """
        return (~self.same(y, predicted)).astype(np.float64)

    def extreme_rows(
        self, y: Labels, predictions: "Predictions", worst: bool
    ) -> tuple[Ints, Labels, Floats]:
        """Make up the unseen rows that bound a campaign's estimate of its model's score.

        Args:
            y: The labels of the held-out rows.
            predictions: The outputs for those rows, followed by some unlabelled ones.
            worst: Whether the model is to be as wrong as can be, and not as right.

        Returns:
            Positions among the predictions, a supposed label for each, and weights in rows.

        Raises:
            ValueError: Unless you override it. A campaign then says that it has no interval.
        """
        raise ValueError(f"the task {self.task} does not say how wrong a prediction can be")

    # For `albench check`

    def examples(self, classes: Ints, X: Floats) -> Any:
        """Make labels for the small pools of ``albench check``.

        Args:
            classes: A class for each row, (n,), which the labels should follow.
            X: The rows, (n, d).

        Returns:
            Labels in the user's terms, (n,).
        """
        return classes

    def checked_outputs(self, predictions: "Predictions") -> list[Floats]:
        """Check a model's outputs against the contract, or raise RuntimeError.

        Args:
            predictions: A fitted model's outputs for n rows.

        Returns:
            The outputs as arrays, the richest first.
        """
        labels = predictions.labels
        if labels.shape[0] != predictions.X.shape[0] or not self.is_valid(labels):
            raise ContractError(f"predict() must give {self.valid} for each row")
        return [labels.toarray() if hasattr(labels, "toarray") else labels]

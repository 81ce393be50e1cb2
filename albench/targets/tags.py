"""The target of multi-label classification."""

from collections.abc import Iterable, Sequence
from itertools import chain, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from albench.contracts.arrays import Floats, Ints, Matrix
from albench.contracts.capabilities import serves
from albench.contracts.errors import ContractError, InputError, suggest
from albench.contracts.model import Classifier, Model, Predictions
from albench.contracts.sample import Sample
from albench.contracts.target import Labels, Target
from albench.targets.one_against_rest import OneAgainstRest
from albench.targets.tag_reading import as_tags, ascending, read_tags

MAX_TAGS = 50_000


class Tags(Target):
    """Each label is a set of tags, and is held as the ascending tuple of their numbers.

    The tuples stand in an array of objects, so memory grows with the tags that are present. ``()``
    is the label of a row with no tags, and None is a gap.

    Attributes:
        classes: The user's name for each tag, ascending, so that their order changes no result.
        columns: The same in the order in which the user gave them, as an indicator matrix has them.
    """

    task = "multilabel"
    default_model = "logistic"
    default_metrics = ("micro_f1", "macro_f1", "hamming_loss")
    campaign_metric = "micro_f1"
    default_suite = "quick_multilabel"
    is_multiple = True
    base_task = "classification"
    inapplicable = ("variance", "posterior", "logistic")
    dtype = object
    gap = None
    enough = "two rows with different tags"
    valid = "an ascending tuple of the numbers of tags"

    def __init__(self, tags: Iterable[Any] = ()) -> None:
        self.columns = list(dict.fromkeys(tags))
        if len(self.columns) > MAX_TAGS:
            raise InputError(
                f"the labels hold {len(self.columns):,} different tags, more than the limit of "
                f"{MAX_TAGS:,}. Check the target, or leave out the rare tags."
            )
        self.classes = list(ascending(self.columns))

    @property
    def n_outputs(self) -> int:
        return len(self.classes)

    def read(self, y: Any, rows: int) -> tuple[Labels, Target]:
        labels, columns = read_tags(y, rows, self.columns)
        target = self.including(columns)
        return target.encode(labels), target

    def including(self, labels: Iterable[Any]) -> Target:
        tags = dict.fromkeys(chain(self.columns, chain.from_iterable(map(as_tags, labels))))
        return type(self)(tags) if len(tags) > len(self.columns) else self

    def numbered(self, n_classes: int) -> Target:
        return type(self)(range(n_classes))

    def parse(self, cell: Any) -> tuple[Any, ...]:
        return as_tags(cell)

    def encode(self, labels: Any) -> Labels:
        numbers = {tag: number for number, tag in enumerate(self.classes)}
        try:
            return self.pack(
                [
                    None if one is None else tuple(sorted(numbers[tag] for tag in as_tags(one)))
                    for one in labels
                ]
            )
        except KeyError as error:
            hint = suggest(str(error.args[0]), map(str, self.classes))
            raise InputError(f"{error.args[0]!r} is not one of the tags. {hint}") from None

    def decode(self, y: Labels) -> NDArray[Any]:
        names = {label: as_tags([self.classes[number] for number in label]) for label in set(y)}
        return self.pack([names[label] for label in y])

    def pack(self, labels: Sequence[Any]) -> Labels:
        return np.fromiter(labels, object, len(labels))

    def known(self, y: Labels) -> NDArray[np.bool_]:
        return np.fromiter((label is not None for label in y), bool, len(y))

    def is_valid(self, y: Labels) -> bool:
        if y.ndim != 1 or not all(type(label) is tuple for label in y):
            return False
        return all(a < b for label in set(y) for a, b in pairwise((-1, *label, self.n_outputs)))

    def indicator(self, y: Labels) -> Matrix:
        from scipy import sparse

        ends = np.append(0, np.fromiter(map(len, y), np.intp, len(y)).cumsum())
        tags = np.fromiter(chain.from_iterable(y), np.intp, ends[-1])
        return sparse.csr_array((np.ones(len(tags)), tags, ends), (len(y), self.n_outputs))

    def shares(self, y: Labels) -> Floats:
        return self._sizes(y) / len(y) if len(y) else np.full(self.n_outputs, 0.5)

    def constant(self, y: Labels) -> Any:
        return tuple(np.flatnonzero(self.shares(y) > 0.5).tolist())

    def counts(self, y: Labels) -> dict[str, int]:
        return dict(zip(map(str, self.classes), self._sizes(y).tolist(), strict=True))

    def matches(self, y: Labels, predicted: Labels) -> dict[str, int]:
        right = self.confusion(y, predicted)[:, 1, 1].tolist()
        return dict(zip(map(str, self.classes), right, strict=True))

    def _sizes(self, y: Iterable[Iterable[int]]) -> Ints:
        """How many of the labels have each tag."""
        return np.bincount(np.fromiter(chain.from_iterable(y), np.intp), minlength=self.n_outputs)

    def warnings(self, y: Labels) -> list[str]:
        if len(y) < 20 or any(len(label) != 1 for label in y):
            return []
        return ["every row has exactly one tag. If the tags are classes, leave out --task."]

    def describe(self, y: Labels) -> str:
        counts = sorted(self.counts(y).items(), key=lambda pair: -pair[1])
        shown = ", ".join(f"{tag}: {count:,}" for tag, count in counts[:10])
        more, mean = ", …" if len(counts) > 10 else "", sum(map(len, y)) / len(y)
        return f"{len(counts):,} tags ({shown}{more}), {mean:.1f} a row"

    def fit(self, model: Model, sample: Sample, previous: Classifier | None) -> Classifier:
        if serves(model.tasks, self.task):
            return model.fit(sample, previous)
        return OneAgainstRest(model, sample, previous)

    def likeliest(self, scores: Floats, threshold: float) -> Labels:
        rows, tags = np.divmod(np.flatnonzero(scores > threshold), scores.shape[1])
        found, ends = tuple(tags.tolist()), rows.searchsorted(np.arange(len(scores) + 1)).tolist()
        return self.pack([found[start:end] for start, end in pairwise(ends)])

    def margins(self, scores: Floats, threshold: float) -> Floats:
        """The smallest over the tags of |p − (1 − p)|, or of the decision function's size."""
        return np.asarray(np.abs(scores - threshold).min(axis=1) / (1 - threshold))

    def confusion(self, y: Labels, predicted: Labels) -> Ints:
        both = map(set.intersection, map(set, y), predicted)
        true, said, right = self._sizes(y), self._sizes(predicted), self._sizes(both)
        cells = [len(y) - true - said + right, said - right, true - right, right]
        return np.column_stack(cells).reshape(-1, 2, 2)

    def confidence(self, predictions: Predictions) -> Floats:
        """The probability that all tags are right, or else m / (1 + m) for the smallest margin."""
        if "probabilities" in predictions.offers:
            return predictions.by_blocks(lambda one: (0.5 + np.abs(one.proba - 0.5)).prod(axis=1))
        if "decision" in predictions.offers:
            return 1 - predictions.uncertainty
        return super().confidence(predictions)

    def suspicion(
        self, y: Labels, predicted: Labels, folds: Sequence[tuple[Ints, Predictions]]
    ) -> Floats:
        """The model's largest lead in probability against the presence or absence of one tag."""
        if not folds or "probabilities" not in folds[0][1].offers:
            return super().suspicion(y, predicted, folds)
        judged = np.concatenate([rows for rows, _ in folds])
        proba, has = np.vstack([one.proba for _, one in folds]), self.indicator(y[judged]).toarray()
        # As for classes, the model must be at least as sure as it is on average where it is right.
        usual_yes = (proba * has).sum(axis=0) / np.maximum(has.sum(axis=0), 1)
        usual_no = (proba * (1 - has)).sum(axis=0) / np.maximum((1 - has).sum(axis=0), 1)
        is_sure = np.where(has, proba <= usual_no, proba >= usual_yes)
        found = np.zeros(len(y))
        found[judged] = np.where(is_sure, 2 * np.abs(proba - has) - 1, 0).max(axis=1, initial=0)
        return found

    def extreme_rows(
        self, y: Labels, predictions: Predictions, worst: bool
    ) -> tuple[Ints, Labels, Floats]:
        """The row with the most predicted tags: all of them right, or all of them wrong."""
        row = int(np.argmax(list(map(len, predictions.labels))))
        label = predictions.labels[row]
        if worst:
            others = np.setdiff1d(np.arange(self.n_outputs), label)
            label = tuple(others[: max(1, *map(len, y))].tolist())
        return np.array([row]), self.pack([label]), np.ones(1)

    def examples(self, classes: Ints, X: Floats) -> Any:
        """Class 0 has no tags. The others have one for their class, and some rows a second."""
        pairs = zip(classes.tolist(), X[:, 0] > 1.5, strict=True)
        return self.pack([(f"tag {k}", "tag x")[: 1 + far] if k else () for k, far in pairs])

    def checked_outputs(self, predictions: Predictions) -> list[Floats]:
        labels, shape = predictions.labels, (predictions.X.shape[0], self.n_outputs)
        if len(labels) != shape[0] or not self.is_valid(labels):
            raise ContractError(f"predict() must give {self.valid} for each row")
        found = []
        if "probabilities" in predictions.offers:
            found.append(predictions.proba)
            if found[0].min() < 0 or found[0].max() > 1:
                raise ContractError("each tag's probability must lie between 0 and 1")
        if "decision" in predictions.offers:
            found.append(predictions.decision)
        if "samples" in predictions.offers:
            found += list(predictions.samples)
        if any(one.shape != shape for one in found):
            raise ContractError(f"its outputs must have a column for each of the {shape[1]} tags")
        return [*found, self.indicator(labels).toarray()]

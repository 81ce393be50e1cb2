"""The learner on a real pool, where no label is hidden because none is known."""

import logging
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from albench import defaults
from albench.contracts.arrays import Ints
from albench.contracts.errors import InputError, suggest
from albench.contracts.model import Model
from albench.contracts.originals import is_frame
from albench.contracts.state import State
from albench.contracts.stopping import StoppingRule
from albench.contracts.strategy import Strategy
from albench.contracts.target import Labels, Target
from albench.data.encoding.columns import Encoded, RowEncoder, encode
from albench.data.features import unmasked
from albench.data.guessing.identifiers import id_note, without_columns, without_ids
from albench.data.streamed import StoredRows, is_large
from albench.labelling.choosing import Chooser
from albench.labelling.method import Method
from albench.labelling.prepared import PreparedPool
from albench.loop.learner import CoreLearner
from albench.registry.encoders import encoder_builder

if TYPE_CHECKING:
    from albench.labelling.trained import TrainedModel

_log = logging.getLogger("albench")


class Learner:
    """Active learning in memory: `ask` it for rows, `tell` it their labels, and take its `model`.

    Rows are 0-based positions in ``X``. The index of a data frame has no effect.

    Args:
        X: An array, a sparse matrix or a data frame, (N, d). Or N texts, images or sequences, as
            `Dataset` takes them. With ``auto``, ``margin``, ``ise`` or ``random``, an array of
            over 10 million cells may be read where it lies, so leave it unchanged. It may be a
            memory-mapped one.
        strategy: A spec or a `Strategy`.
        y: The labels so far, (N,). None, NaN, an empty text or a mask means "no label yet".
            For tags it is a list of tags for each row, or a matrix of 0 and 1, (N, T).
        model: A spec, a `Model` or a scikit-learn estimator. By default it is ``auto``, or
            ``regularised_logistic`` in a search.
        scale: Whether to standardise numeric features.
        seed: The same seed and the same calls give the same rows.
        jobs: Threads for the kernels, or −1 for all cores. They change no result.
        classes: The only labels allowed. Without it, each new label is a new class. For tags,
            they also name the columns of a matrix of labels, in order.
        stop: A stopping rule that needs no labels, such as ``"divergence(delta=0.01)"``. A batch
            ends where it fires.
        plugins: Paths of single-file plugins, or modules, whose names the specs may use.
        task: ``classification``, ``regression``, or ``multilabel`` for sets of tags.
        embed: The encoders of columns of texts or images, as in ``{"text": "sentence"}``. One
            encoder alone takes all the columns that it can read.
        keep: Columns to use as features though they look like IDs, or True for all.
        relevant: The label that a search seeks, for the strategy ``relevance``.
        aggregator: A spec or an `Aggregator`, which settles the rows on which annotators disagree.

    Raises:
        InputError: If the input is wrong, or the components cannot work together. Every method
            raises it for bad input too, and then leaves the learner as it was.

    Example:
        >>> import albench, numpy as np
        >>> X = np.random.default_rng(0).normal(size=(200, 2))
        >>> learner = albench.Learner(X, classes=["low", "high"])
        >>> for _ in range(3):
        ...     rows = learner.ask(10)
        ...     learner.tell(rows, np.where(X[rows, 0] > 0, "high", "low"))
        >>> learner.model().predict([[2.0, 0.0], [-2.0, 0.0]]).tolist()
        ['high', 'low']
    """

    def __init__(
        self,
        X: Any,
        strategy: str | Strategy | type[Strategy] = defaults.STRATEGY,
        y: Any = None,
        model: Any = None,
        scale: Literal["standard", "none"] = defaults.SCALE,
        seed: int = 0,
        jobs: int = 1,
        *,
        classes: Sequence[Any] | None = None,
        stop: str | StoppingRule | None = None,
        plugins: Sequence[Any] | Any = (),
        task: str = defaults.TASK,
        embed: Any = None,
        keep: Any = (),
        relevant: Any = None,
        aggregator: Any = None,
    ) -> None:
        method = Method(
            strategy=strategy,
            model=model,
            default_model=defaults.MODEL if relevant is None else defaults.SEARCH_MODEL,
            scale=scale,
            seed=seed,
            jobs=jobs,
            stop=stop,
            aggregator=aggregator,
            plugins=plugins,
            task=task,
        )
        X = unmasked(X)
        kept = without_ids(StoredRows([X]) if method.streams(X) else X, keep, embed)
        if kept.ids and isinstance(kept.X, StoredRows) and not is_large(X):
            # Leaving columns out of every block would slow each step.
            kept = without_ids(X, keep, embed)
        rows = encode(kept.X, kept.embed, encoder_builder(method.registry))
        size = rows.features.shape[0]
        labels, target, sought = _first_labels(y, size, method.target, classes, relevant)
        # Classes that the user has named are not in question.
        about_labels = target.warnings(target.take(labels, target.known(labels)))
        notes = [*map(id_note, kept.ids.values()), *rows.notes]
        for warning in notes + (about_labels if classes is None else []):
            _log.warning("%s", warning)
        self._start(method, PreparedPool(rows, scale, seed), labels, target, sought)
        self._classes_are_fixed, self._ids = classes is not None, kept.ids

    def _start(
        self,
        method: Method,
        pool: PreparedPool,
        y: Labels,
        target: Target,
        relevant: int | None,
        model: Model | None = None,
    ) -> None:
        self._method, self._pool, self._classes_are_fixed = method, pool, True
        self._ids, self._has_disputes = {}, False
        self._core = CoreLearner(
            pool.X,
            target,
            method.new_strategy(),
            method.strategy_recipe.spec,
            method.new_query_model(len(pool)) if model is None else model,
            method.seed,
            method.threads_for(len(pool)),
        )
        self._core.ledger.relevant = relevant
        known = np.flatnonzero(target.known(y)[pool.order])
        self._core.tell(known.tolist(), target.unpack(target.take(y, pool.order[known])))
        self._chooser = Chooser(self._core, method.strategy_recipe.spec)

    def __repr__(self) -> str:
        counts = f"{self._core.ledger.count:,} labelled, {len(self._core.pending):,} pending"
        return f"<Learner: {len(self._pool):,} rows, {counts}>"

    @property
    def labels(self) -> dict[int, Any]:
        """The label of each labelled row, by its position, in the order in which they came."""
        ledger = self._core.ledger
        rows, labels = self._pool.order[ledger.labeled], ledger.target.decode(ledger.y)
        return dict(zip(rows.tolist(), labels.tolist(), strict=True))

    @property
    def pending(self) -> Ints:
        """The rows that were asked for, and have been neither told nor released, ascending."""
        return np.sort(self._pool.order[np.array(list(self._core.pending), np.intp)])

    def ask(self, n: int | None = None) -> Ints:
        """Choose rows to label. They are pending, and not offered again, until told or released.

        Args:
            n: How many rows. With ``stop`` it is the most, and may be left out.

        Returns:
            Their positions in the order picked, (n,), or as many as are left. While others are
            left, none has the same features as another of them, or as a row that is labelled,
            skipped or pending. That does not hold for ``random``, or with ``stop``.
        """
        self._method.check_size(n)
        return self._pool.order[np.array(self._chooser.choose(n, self._method.rule), np.intp)]

    def tell(self, rows: Any, labels: Any, annotator: str | None = None) -> None:
        """Take labels in. The rows need not have been asked for.

        An annotator's later answer for a row replaces their earlier one. Where several annotators
        disagree, the aggregator decides.

        Args:
            rows: Positions, (n,), or one position.
            labels: Their labels, (n,), or its label. None or NaN skips a row, which is then not
                offered until it is released. An empty list is the label "no tags".
            annotator: Who gave them.
        """
        positions, core = self._positions(rows), self._core
        given = [labels] if np.ndim(rows) == 0 or isinstance(labels, str) else labels
        codes, found = core.ledger.target.read(given, len(positions))
        known = found.known(codes)
        answers = found.decode(found.take(codes, known))
        target = _with_labels(core.ledger.target, found, answers, self._classes_are_fixed)
        if has_new_class := target is not core.ledger.target:
            core.change_target(target)
        encoded = iter(target.unpack(target.encode(answers)))
        told = [next(encoded) if has_label else None for has_label in known.tolist()]
        changed = core.tell(positions, told, annotator)
        self._has_disputes = self._has_disputes or any(map(core.annotations.is_disputed, positions))
        if self._has_disputes:
            changed = core.settle(self._method.new_aggregator()) or changed
        if changed or has_new_class:
            # A strategy may have kept something of the labels as they were.
            core.strategy = self._method.new_strategy()

    def release(self, rows: Any) -> None:
        """Let pending or skipped rows be offered again. A labelled row stays as it is.

        Args:
            rows: Positions, (n,), or one position.
        """
        self._core.release(self._positions(rows))

    def model(self) -> "TrainedModel":
        """Fit the model to the labels so far.

        Returns:
            A fitted scikit-learn estimator, which takes rows in the form of ``X``. It stands alone:
            later labels leave it as it is, and it pickles.

        Raises:
            InputError: If the labels are too few for a model.
        """
        from albench.labelling.trained import trained_model

        pool, ledger = self._pool, self._core.ledger
        sample = pool.sample(pool.order[ledger.labeled], ledger.y, ledger.target)
        encode_new = partial(_encode_without_ids, pool.row_encoder, self._ids)
        return trained_model(pool, self._method.new_model(), sample, encode_new)

    def _positions(self, rows: Any) -> list[int]:
        """The user's rows as positions in the shuffled pool."""
        numbers = np.atleast_1d(rows)
        if numbers.size and (numbers.ndim != 1 or numbers.dtype.kind not in "iu"):
            raise InputError(f"rows must be whole numbers, as ask() gives them, not {rows!r:.60}.")
        if len(outside := numbers[(numbers < 0) | (numbers >= len(self._pool))]):
            raise InputError(
                f"there is no row {outside[0]}. Rows are positions from 0 to "
                f"{len(self._pool) - 1:,}, whatever the index of a data frame says."
            )
        return list(self._pool.position[numbers.astype(np.intp)].tolist())


def learner_on(
    pool: PreparedPool,
    method: Method,
    y: Labels,
    target: Target,
    relevant: int | None = None,
    skipped: Sequence[int] | Ints = (),
    pending: Sequence[int] | Ints = (),
    model: Model | None = None,
) -> Learner:
    """A learner for a pool that has been read and prepared, with encoded labels or gaps, (N,)."""
    learner = Learner.__new__(Learner)
    learner._start(method, pool, y, target, relevant, model)
    learner._core.tell(learner._positions(skipped), [None] * len(skipped))
    learner._core.pending.update(learner._positions(pending))
    return learner


def asking_with_copies(learner: Learner) -> Callable[[int], Ints]:
    """A learner's `ask`, in which equal rows keep the rank that its strategy gives them."""
    learner._chooser.spares_copies = False
    return learner.ask


def preview(learner: Learner, rows: Ints) -> State:
    """A learner's state as it will be once ``rows`` are labelled too."""
    return learner._core.preview().include(learner._positions(rows))


def _encode_without_ids(encoder: RowEncoder, ids: dict[int, Any], X: Any) -> Encoded:
    """Columns that have names are found by those. Of any others, the pool's IDs are left out."""
    if ids and not (is_frame(X) and all(isinstance(name, str) for name in X.columns)):
        X = without_columns(X if hasattr(X, "shape") else np.asarray(X, object), list(ids))
    return encoder.encode(X)


def _first_labels(
    y: Any, rows: int, blank: Target, classes: Sequence[Any] | None, relevant: Any
) -> tuple[Labels, Target, int | None]:
    """Each row's encoded label or gap; a target with all classes named; and the class sought."""
    named, sought = blank, None
    if classes is not None:
        names = classes.split(",") if isinstance(classes, str) else np.array(classes, object)
        named = blank.including(names)
        if len(named.classes) != len(names):
            raise InputError(
                f"classes must name each class once, and only for labels that are classes, not "
                f"{classes!r:.80}."
            )
    labels, found = (named.gaps(rows), named) if y is None else named.read(y, rows)
    known = np.flatnonzero(found.known(labels))
    given = found.decode(found.take(labels, known))
    if len(known) == rows:
        counts = found.counts(labels) or Counter(map(str, given.tolist()))
        raise InputError(
            f"every row has a label, and the commonest is {max(counts, key=counts.__getitem__)}. "
            "To mark a row as not labelled, use None or NaN, as in np.where(y == -1, np.nan, y)."
        )
    target = found if classes is None else _with_labels(named, found, given, fixed=True)
    if relevant is not None:
        target, sought = target.seeking(relevant)
    if target is not found:
        labels = target.put(target.gaps(rows), known, target.encode(given))
    return labels, target, sought


def _with_labels(target: Target, found: Target, labels: Any, fixed: bool) -> Target:
    """The target that can encode the labels that ``found`` read, unless its classes are fixed."""
    grown = target.including([*found.columns, *labels.tolist()])
    if fixed and grown is not target:
        label = next(one for one in grown.classes if one not in target.classes)
        hint = suggest(str(label), map(repr, target.classes))
        raise InputError(f"{label!r} is not one of the classes. {hint}")
    return grown

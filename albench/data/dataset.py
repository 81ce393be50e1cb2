"""A data set: features, and a label for every row."""

import copy
import hashlib
import sys
from collections.abc import Callable, Iterable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from albench import defaults
from albench.contracts.arrays import Floats, Ints, frozen
from albench.contracts.errors import InputError
from albench.contracts.originals import is_frame, take
from albench.contracts.target import Labels, Target
from albench.data.copies import Copies
from albench.data.division import Division
from albench.data.encoding.blocks import EncodedRows
from albench.data.encoding.choices import read_choices
from albench.data.features import as_features, as_given, unmasked
from albench.targets import target_for

if TYPE_CHECKING:
    from albench.data.encoding.columns import Builder


class Dataset:
    """Rows to compare strategies on.

    Args:
        X: An array, a sparse matrix or a data frame, (n, d). It may hold NaN, text and dates.
            Or n texts, images or sequences: a list, an array (n, h, w[, c]) of images, or the pair
            ``(steps, lengths)`` in which hmmlearn takes sequences.
        y: A label for each row, (n,), matched by position. For ``multilabel`` it is a list of tags
            for each row, or a matrix or a frame with a 0/1 column for each tag, (n, T).
        name: Its name in every table.
        origin: Where it comes from, for the manifest.
        costs: What each row's label costs, (n,), for the oracle ``cost``.
        labeler: A function from points (m, d) to labels. It makes query synthesis possible.
        test: The data's own test set: a mask (n,), row numbers, or a word for each row, of which
            ``"test"`` marks the test rows. The rest is the pool, which each seed shuffles.
        groups: A group for each row, (n,). No group lies on both sides of a split.
        times: A number or a date for each row, (n,). The latest rows are the test set.
        task: ``classification``, ``regression``, ``multilabel``, an installed plugin's task, or a
            `Target`. It is never guessed.
        embed: The encoders of its columns, as in ``{"text": "sentence"}``, or one encoder for all
            the columns that it can read. They run when the data set is compared on.
        keep: A column that looks like an ID is left out, unless it is named here by its name or its
            0-based number. A list names several, and True keeps all.
        votes: Recorded votes: a data frame with the columns ``row`` (a position in ``X``),
            ``annotator``, ``label`` and, if they differ in price, ``price``. A missing label is an
            abstention. A comparison then buys votes, and ``y`` serves only to score it.

    Attributes:
        X: The features as floats, or as a frame if some columns are text or are to be encoded.
        given: The rows as they were given, for models that prepare their own input.
        y: Classes from 0 to K − 1, the numbers, or tuples of tags from 0 to T − 1.
        classes: The user's name for each class or tag, ascending. It is empty in regression.
        votes: The votes, with their labels encoded like ``y``; or None.
        target: The column that the labels came from, if it was read from a file.
        notes: What the user should be told about it.

    Raises:
        InputError: If a label is missing, all labels are equal, or the shapes do not agree.

    Example:
        >>> data = albench.Dataset([[0.1], [0.9], [0.2], [0.8]], ["no", "yes", "no", "yes"], "tiny")
        >>> data.classes, data.y.tolist()
        (['no', 'yes'], [0, 1, 0, 1])
        >>> data.subset(np.array([0, 1]))
        <Dataset tiny: 2 rows, 1 features, 2 classes>
    """

    #: The share of the pool that each class gets, by its label, if `subset` has set that.
    pool_shares: dict[Any, float] | None = None

    def __init__(
        self,
        X: Any,
        y: Any,
        name: str = "data",
        *,
        origin: str = "",
        costs: Any = None,
        labeler: Callable[[Floats], Any] | None = None,
        test: Any = None,
        groups: Any = None,
        times: Any = None,
        task: str | Target = defaults.TASK,
        embed: Any = None,
        keep: Any = (),
        votes: Any = None,
    ) -> None:
        # These import pandas, which a worker that only unpickles a data set can do without.
        from albench.data.encoding.columns import rows_as_given, with_items
        from albench.data.guessing.identifiers import id_note, without_ids

        self.name = str(name)
        self.origin = origin
        self.labeler = labeler
        self.target: str | None = None
        self.reading: dict[str, Any] = {}
        self.folder = Path.cwd()
        #: Whether its rows have other numbers than in its file, some of whose rows had no label.
        self.renumbered = False
        #: The classes of the encoders that made ``features``, whose code a result depends on.
        self.encoder_fingerprints: list[Any] = []
        #: Its equal rows, which are known once it is encoded.
        self.copies: Copies | None = None
        try:
            # A labeler takes points with all the columns.
            kept = without_ids(unmasked(X), labeler is not None or keep, embed)
            X, self.embed = kept.X, kept.embed
            # An option may yet name a column of a frame, so its names and cells are kept.
            self._source = X if is_frame(X) else None
            if (frame := with_items(X, self.embed)) is None:
                self.X = self.features = as_features(X)
                self.given = as_given(X, self.X)
            else:
                self.X = self._source = frame
                self.features, self.given = None, rows_as_given(X, frame)
            rows = self.X.shape[0]
            self.y, self.label_kind = target_for(task).read(y, rows)
            self._check_labels()
            self.costs = None if costs is None else _as_costs(costs, rows)
            self.votes = None if votes is None else _as_votes(votes, rows, self.label_kind)
            self.division = Division.read(rows, test, groups, times)
        except InputError as error:
            raise NamedError(self.name, error) from None
        self.task = self.label_kind.task
        #: The columns that are left out as IDs, each by its name or else its position.
        self.left_out = list(kept.ids.values())
        self.classes = list(self.label_kind.classes)
        self.notes: list[str] = self.label_kind.warnings(self.y) + list(map(id_note, self.left_out))
        frozen(self.y)

    def __repr__(self) -> str:
        rows, features = self.X.shape
        noun = "tags" if self.label_kind.is_multiple else "classes"
        kind = f"{len(self.classes)} {noun}" if self.classes else self.task
        return f"<Dataset {self.name}: {rows} rows, {features} features, {kind}>"

    def subset(self, rows: Ints, *, outliers: Any = None, pool_shares: Any = None) -> "Dataset":
        """Take some of the rows, with their labels, votes, costs, groups and times.

        Args:
            rows: 0-based row numbers, (m,).
            outliers: Which of them belong to no class, as a mask (m,). Their ``y`` becomes −1. Such
                a row costs a label in a pool, and is never learnt from or tested on.
            pool_shares: A share for each of ``classes``, (K,). Each seed's pool is thinned to these
                shares, and its test set stays as it is.

        Returns:
            A data set of those rows, numbered anew from 0.

        Raises:
            InputError: If all their labels are equal.
        """
        by_class = outliers is not None or pool_shares is not None
        if by_class and (self.label_kind.is_multiple or not self.classes):
            raise InputError(f"{self.name} is for {self.task}, and this pool needs classes.")
        y = self.y[rows]
        gaps = ~self.label_kind.known(y) | np.asarray(False if outliers is None else outliers, bool)
        if gaps.any():
            # Another row's label stands in for theirs, so that their own classes are dropped.
            y[gaps] = y[gaps.argmin()]
        part = Dataset(
            take(self.X if self._source is None else self._source, rows),
            self.label_kind.decode(y),
            self.name,
            origin=self.origin,
            costs=None if self.costs is None else self.costs[rows],
            labeler=self.labeler,
            task=self.label_kind,
            embed=self.embed,
            keep=True,
            **self.division.of_rows(rows),
        )
        if self.given is not self.X:
            part.given = take(self.given, rows)
        part.target, part.notes, part.folder = self.target, list(self.notes), self.folder
        part.reading, part.votes = self.reading, self.votes_on(rows)
        if part.votes is not None and part.classes != self.classes:
            from albench.data.votes import encoded_again

            part.votes = encoded_again(part.votes, self.label_kind, part.label_kind)
        part.left_out = self.left_out
        if gaps.any():
            part.y, part.votes = frozen(np.where(gaps, self.label_kind.gap, part.y)), None
        shares = self.pool_shares if pool_shares is None else _as_shares(pool_shares, self.classes)
        part.pool_shares = shares and {label: shares[label] for label in part.classes}
        return part

    @property
    def known_y(self) -> Labels:
        """The labels of the rows that are no outliers.

        :meta private:
        """
        return self.label_kind.take(self.y, self.label_kind.known(self.y))

    def votes_on(self, rows: Ints) -> Any:
        """The votes on some rows, which are numbered anew from 0; or None if there is none.

        :meta private:
        """
        if self.votes is None:
            return None
        from albench.data.votes import votes_on

        return votes_on(self.votes, rows)

    def encoded(self, build: "Builder", embed: Any = None) -> "Dataset":
        """A copy whose ``features`` are ready to prepare. Its own ``embed`` wins over this one.

        :meta private:
        """
        from albench.data.encoding.columns import encode

        choices, done = self.embed or read_choices(embed), copy.copy(self)
        if self.features is not None and not choices:
            done.copies = self.copies or Copies.of_table(self.features)
            return done
        source = self.X if self._source is None else self._source
        try:
            made = encode(source, choices, build, self.folder, self.given)
        except InputError as error:
            raise NamedError(self.name, error) from None
        done.features, done.given, done.notes = made.features, made.given, self.notes + made.notes
        done.encoder_fingerprints = [named.fingerprint for named in made.encoders.values()]
        has_items = bool(made.encoders)
        done.copies = Copies.of_items(source, made) if has_items else Copies.of_table(made.features)
        vars(done).pop("checksum", None)
        return done

    @cached_property
    def checksum(self) -> str:
        """SHA-256 of the features and their encoders, the labels, votes, costs and own split."""
        digest = hashlib.sha256(repr(tuple(self.X.shape)).encode())
        for part in [*self._feature_arrays(), *_arrays_of(self.y), self.costs]:
            if part is not None:
                digest.update(np.ascontiguousarray(part).data)
        for name, column in self.division.of_rows(slice(None)).items():
            digest.update(name.encode() + column.tobytes())
        if self.votes is not None:
            digest.update(ascii(self.votes.to_dict("list")).encode())
        if self.pool_shares:
            digest.update(ascii(self.pool_shares).encode())
        return digest.hexdigest()

    def _feature_arrays(self) -> Iterable[Any]:
        if self.features is None:
            import joblib

            return [np.frombuffer(joblib.hash(self.X.to_numpy().tolist()).encode(), np.uint8)]
        return _arrays_of(self.features)

    def _check_labels(self) -> None:
        kind = self.label_kind
        if (gaps := np.flatnonzero(~kind.known(self.y))).size:
            raise InputError(
                f"{gaps.size} rows have no label, the first being row {gaps[0]}. "
                "A comparison needs every label: label those rows or remove them."
            )
        if not kind.enough_to_fit(self.y):
            raise InputError(
                f"every row has the label {kind.decode(self.y[:1]).tolist()[0]!r}. "
                f"A comparison needs {kind.enough}: check the target column."
            )


def _arrays_of(X: Any) -> list[Any]:
    if isinstance(X, EncodedRows):
        own = [np.frombuffer(block.identity.encode(), np.uint8) for block in X.blocks]
        return own if X.ordinary is None else own + _arrays_of(X.ordinary)
    if isinstance(X, np.ndarray):
        return [np.frombuffer(repr(X.tolist()).encode(), np.uint8) if X.dtype.hasobject else X]
    if is_frame(X):
        return [sys.modules["pandas"].util.hash_pandas_object(X, index=False).to_numpy()]
    return [X.data, X.indices, X.indptr]


class NamedError(InputError):
    """An error that starts with a data set's name. ``cause`` is the same error without it."""

    def __init__(self, name: str, cause: InputError) -> None:
        super().__init__(name, cause)
        self.name, self.cause = name, cause

    def __str__(self) -> str:
        return f"{self.name}: {self.cause}"


def _as_votes(votes: Any, rows: int, target: Target) -> Any:
    from albench.data.votes import checked_votes  # It imports pandas, which arrays do not need.

    return checked_votes(votes, rows, target)


def _as_shares(given: Any, classes: list[Any]) -> dict[Any, float]:
    shares = np.asarray(given, np.float64)
    if shares.shape != (len(classes),) or not (np.isfinite(shares) & (shares > 0)).all():
        raise InputError(f"the pool needs one positive share for each of {len(classes)} classes.")
    return dict(zip(classes, (shares / shares.sum()).tolist(), strict=True))


def _as_costs(costs: Any, rows: int) -> Floats:
    try:
        values = np.array(costs, np.float64)
    except (TypeError, ValueError):
        values = np.empty(0)
    if values.shape != (rows,) or not (np.isfinite(values) & (values > 0)).all():
        raise InputError("costs must hold one positive number for each row.")
    return frozen(values)

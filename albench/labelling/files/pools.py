"""A pool to select from: one file, with whatever labels it and other files hold."""

import dataclasses
import logging
import re
import shlex
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from albench.contracts.arrays import Ints
from albench.contracts.errors import InputError
from albench.data.encoding.columns import Builder, Encoded, encode
from albench.data.formats.files import about, format_of, read_table
from albench.data.formats.folders import read_images
from albench.data.formats.libsvm import aligned
from albench.data.formats.options import Column, ReadOptions, listed
from albench.data.formats.table import Table, plain_name
from albench.data.guessing.contents import id_columns, read_features
from albench.data.reading import folder_of
from albench.data.streamed import StoredRows
from albench.labelling.files import annotation_tools as tools
from albench.labelling.files import label_column
from albench.labelling.files.extension import with_rows_of
from albench.labelling.files.image_paths import with_pool_paths
from albench.labelling.files.label_files import (
    LabelFile,
    read_label_tables,
)
from albench.labelling.files.tag_columns import with_tags_as_labels
from albench.labelling.files.tag_vocabulary import TagVocabulary
from albench.labelling.files.vocabulary import SKIP, Vocabulary
from albench.labelling.matching.matcher import Found, Matcher, Sought, listing
from albench.plurals import counted

#: What ``--drop`` calls the labels of a format that keeps them apart from its columns.
OWN_LABELS = "labels"
_FORMAT_OPTION = re.compile(r"--(encoding|delimiter|skip-rows|sheet|header)\b")


class Note(NamedTuple):
    """What a labeller wrote about a row of `Pool.whole`, by the name of the column."""

    row: int
    annotator: str | None
    cells: dict[str, str]


@dataclass
class FileLabels:
    """The labels and skips of one file. A row that several people labelled has an entry for each.

    Attributes:
        own_rows: Their positions in that file's ``table``.
        rows: Their positions in `Pool.whole`.
        labels: Each label as text, or `SKIP`.
        annotators: Who gave each, or None if the file does not say.
        times: When a tool says that each was last edited, as ISO text in UTC, or None.
        notes: What stands in columns that the pool lacks, also in rows that have no label.
        is_empty: Whether nobody has filled in a label.
    """

    source: str
    table: Table
    own_rows: Ints
    rows: Ints
    labels: list[str]
    annotators: list[str | None]
    times: list[str | None]
    notes: list[Note] = field(default_factory=list)
    is_empty: bool = False

    def place(self, answer: int) -> str:
        return f"{self.source}, {self.table.place(int(self.own_rows[answer]))}"


def _folders_are_no_labels(table: Table, options: ReadOptions, has_label_files: bool) -> bool:
    """Whether every image has a class folder, which as its label would leave nothing to select."""
    position = table.lookup("label")
    if position is None or table.column(position).null_count:
        return False
    if position in map(table.lookup, listed(options.drop)):
        return False
    return has_label_files or options.target is None or table.lookup(options.targets[0]) != position


class Pool:
    """A pool's file, and the files of labels that are read beside it.

    Args:
        sources: The files of labels, or tables in their place.
        identity: The column of IDs, which is not a feature.
        classes: The only classes allowed, if the user named them.
        usual_target: The column of labels if the pool has it and no other is named.
        target_is_settled: Whether the target's name is known not to be a typo.
        label_options: Reading options in which the files of labels differ from the pool.
        streams: Tells whether a matrix is to give its features as `StoredRows`, and not as a copy.
        earlier_ids: The columns that looked like IDs in an earlier round.

    Attributes:
        table: The pool's file.
        whole: The same, followed by labelled rows that are not in it.
        target: The position of the pool's own column of labels, if it has one.
        target_name: What the column of labels is called, if any file has one or the user said.
        tag_columns: If each tag has a column of 0 and 1, their names. The pool may lack them.
        label_positions: The positions of all the pool's columns that hold labels.
        ids: The positions of the columns that look like IDs, and so are not features.
        notes: Warnings for the user.
        feature_notes: Those of them that are about the features.
    """

    def __init__(
        self,
        path: Path,
        sources: Sequence[Path | Table],
        options: ReadOptions,
        identity: Column | None = None,
        classes: list[str] | None = None,
        usual_target: str | None = None,
        target_is_settled: bool = False,
        label_options: dict[str, Any] | None = None,
        streams: Callable[[Any], bool] | None = None,
        earlier_ids: Sequence[Column] = (),
    ) -> None:
        self.path, self.notes, self.feature_notes = path, list[str](), list[str]()
        self._is_new = not target_is_settled
        dropped = [*listed(options.drop), *listed(identity)]
        table = read_table(path, options := dataclasses.replace(options, drop=dropped))
        with about(path):
            table, tag_positions = self._with_tags(table, options, classes or [])
        if table.labels is not None and OWN_LABELS in dropped and table.lookup(OWN_LABELS) is None:
            table.labels, dropped = None, [name for name in dropped if name != OWN_LABELS]
            options = dataclasses.replace(options, drop=dropped)
        is_select = self._is_new and not usual_target
        if is_select and path.is_dir() and _folders_are_no_labels(table, options, bool(sources)):
            table = read_images(path, options, classes=False)
            self.notes.append("every image is in a class folder, so the folders' names are ignored")
        if options.target is None and usual_target in set(table.names) - set(dropped):
            options = dataclasses.replace(options, target=usual_target)
        given = label_options or {}
        others = [
            (name, other, source if isinstance(source, Path) else None)
            for source in sources
            for name, other in _tables_in(source, path, options, label_options).items()
        ]
        self.table, *beside = aligned([table, *(other for _, other, _ in others)])
        if streams is not None and streams(table.matrix) and table.unpack is None:
            self.table = dataclasses.replace(self.table, matrix=StoredRows([table.matrix]))
        self.whole = self.table
        self.options = options
        self.files = [
            self._label_file(name, other, source, given)
            for (name, _, source), other in zip(others, beside, strict=True)
        ]
        self.options = dataclasses.replace(options, drop=self._in_pool(dropped))
        vocabulary = TagVocabulary if options.label_kind.is_multiple else Vocabulary
        classes = classes or self.tag_columns or None
        self.vocabulary = vocabulary(options, classes, self.notes, target_is_settled)
        with about(path):
            self.ignored = self.table.find_all(self.options.drop)  # type: ignore[arg-type]
            self.target, self.target_name = (
                (None, None)
                if self.tag_columns
                else label_column.find_target(
                    self.table, self.files, self.options, self.ignored, format_of(path) == "arff"
                )
            )
            self.label_positions = {self.target, *tag_positions}
            self.ignored |= tag_positions
            if not self.has_own_labels and not target_is_settled:
                self._check_lack_of_labels()
            for position in label_column.predictions_in(self.table):
                self._leave_out(position, "it describes the predictions of an export")
            self.identity = None if identity is None else self.table.find(identity)
            if self.identity is not None and self.table.matrix is not None:
                raise InputError("a matrix has no column of IDs. Leave out --id.")
            self.ids = id_columns(self.table, self.options, self.target, earlier_ids)
            self.ignored.update(self.ids)
            self.matcher = self.new_matcher()
        # A campaign that has started cannot be given a column of IDs.
        self._id_advice = "To follow edits, pass --id" * (
            identity is None and not target_is_settled
        )

    def _with_tags(
        self, table: Table, options: ReadOptions, classes: list[str]
    ) -> tuple[Table, set[int]]:
        """`with_tags_as_labels` for the pool's own table. It also sets ``tag_columns``."""
        self.tag_columns: list[str] = []
        self._tag_targets: list[str] = []
        if not options.label_kind.is_multiple:
            return table, set()
        targets = [str(name) for name in options.targets] or ["label"]
        table, positions = with_tags_as_labels(table, targets, classes, options)
        self._tag_targets = table.tags[: len(targets)] if targets[1:] else table.tags
        self._tag_targets = self._tag_targets or targets
        if self._tag_targets[1:]:
            self.tag_columns = list(dict.fromkeys(self._tag_targets + classes))
        return table, positions

    def _label_file(
        self, name: str, table: Table, path: Path | None, given: dict[str, Any]
    ) -> LabelFile:
        with about(Path(name)):
            table = with_pool_paths(table, self.table, folder_of(self.path))
            if self._tag_targets and not tools.tool_columns(table):
                targets = list(map(str, listed(given.get("target")))) or self._tag_targets
                table, found = with_tags_as_labels(table, targets, self.tag_columns, self.options)
                given = {key: one for key, one in given.items() if key != "target" or not found}
        return LabelFile(name, table, self.table, path, given)

    def _in_pool(self, dropped: list[Column]) -> list[Column]:
        """A column that only a file of labels has, such as a pilot's groups, needs no dropping."""
        elsewhere = {name for file in self.files for name in file.extra_columns()}
        return [name for name in dropped if name in self.table.names or name not in elsewhere]

    def _check_lack_of_labels(self) -> None:
        """Warn if a pool with no target seems to have one, and use no other labels as features."""
        table, last = self.table, len(self.table.names) - 1
        if self.options.target is not None and not self.tag_columns:
            name = str(self.options.target)
            if all(file.table.lookup(name) is None for file in self.files):
                self.notes += label_column.check_new_target(table, name, self.options)
        elif last not in self.ignored and label_column.ends_with_gaps(table, self.options):
            name = shlex.quote(table.names[last]) if table.has_header else "-1"
            self.notes.append(
                f"the last column of {self.path.name} is mostly empty, and is used as a feature. "
                f"If it holds the labels, pass --target {name}"
            )
        for position, name in enumerate(table.names[: len(table.columns)]):
            if plain_name(name) == "label":
                self._leave_out(position, "it holds other labels")

    def _leave_out(self, position: int, reason: str) -> None:
        name = self.table.names[position]
        kept = map(self.table.lookup, [*listed(self.options.text), *listed(self.options.keep)])
        if position not in {*self.ignored, self.target, *kept}:
            self.options = dataclasses.replace(
                self.options, drop=[*listed(self.options.drop), name]
            )
            self.ignored.add(position)
            self.notes.append(f"{self.table.title(position)} is not a feature, since {reason}")

    def is_own_file(self, source: Any) -> bool:
        return isinstance(source, Path) and source.samefile(self.path)

    def new_matcher(self) -> Matcher:
        return Matcher(self.table, self.target, self.identity, self.ignored)

    @property
    def has_own_labels(self) -> bool:
        """Whether the pool has a place for labels, be it empty."""
        return self.target is not None or self.table.labels is not None

    @property
    def label_name(self) -> str:
        """What to call a new column of labels."""
        taken = "label" in map(plain_name, self.table.names)
        return self.target_name or ("albench_label" if taken else "label")

    @property
    def instructions(self) -> str:
        """What a labeller is to do with a batch, to follow "Fill in"."""
        if self.tag_columns:
            return "its columns of tags with 1 or 0"
        place = f"its column {self.label_name}" if self.table.has_header else "its empty column"
        if not self.options.label_kind.is_multiple:
            return place
        if not self.options.between_tags and self.vocabulary.classes is None:
            return f"{place} (as in [bug, ui], or [] for a row with no tags)"
        separator = self.options.between_tags or ";"
        return f"{place} (with {separator!r} between tags, and none for a row with no tags)"

    def own_answers(self) -> FileLabels:
        """The labels in the pool's own file."""
        labels = np.empty(0, object)
        if self.has_own_labels:
            with about(self.path):
                column = (
                    self.table.labels if self.target is None else self.table.column(self.target)
                )
                cells = self.vocabulary.cells(self.table, self.target)
                marks = pc.utf8_trim_whitespace(cells.unique()).to_pylist()
                self.vocabulary.question_is_gap = "?" in marks and "" not in marks
                self.vocabulary.exact = pa.types.is_dictionary(column.type)
                labels = self.vocabulary.read(self.path.name, self.table, self.target, cells)
                self._refuse_marker(labels)
        rows = np.flatnonzero(np.not_equal(labels, np.array(None)))
        unknown: list[str | None] = [None] * len(rows)
        given = labels[rows].tolist()
        return FileLabels(str(self.path), self.table, rows, rows, given, unknown, unknown)

    def _refuse_marker(self, labels: Any) -> None:
        """Refuse a pool in which every row has a label, if one such as -1 may mean "no label"."""
        if (
            self._is_new
            and self.vocabulary.classes is None
            and None not in (counts := Counter(labels))
        ):
            for label, count in counts.items():
                is_rare_number = self.options.label_kind.is_numeric and count < len(labels) / 2
                if re.match(label_column.NO_LABEL, label) and not is_rare_number:
                    own = OWN_LABELS if self.target is None else shlex.quote(str(self.target_name))
                    raise InputError(
                        f"every row has a label, and {count:,} have {label!r}. If that means "
                        f'"no label", empty those cells, or pass --missing={label}, which holds '
                        "for the features too. If it is a class, name the classes with --classes. "
                        f"To ignore all labels, pass --drop {own}."
                    )

    def labels_in(self, file: LabelFile) -> tuple[Ints, list[str]]:
        """The rows of a file that have an answer, and those answers."""
        position = self._label_position(file)
        cells, classes = self.vocabulary.cells(file.table, position), self.vocabulary.classes or []
        if file.is_export and self.options.label_kind.is_multiple:
            annotators = file.annotators(np.arange(len(cells)))
            cells = tools.plain_tags(file.table, cells, classes, annotators)
            if tools.is_doccano(file.table) and (empty := pc.equal(cells, "").true_count):
                self.notes.append(
                    f"{file.name}: doccano exports a row with no tags like one that nobody has "
                    f"seen, so {counted(empty, 'row')} will stay unlabelled. To say that a row has "
                    "no tags, give it a label called none"
                )
        elif file.is_export:
            cells = tools.plain_labels(file.table, cells, classes)
        labels = self.vocabulary.read(file.name, file.table, position, cells, **file.given)
        rows = np.flatnonzero(np.not_equal(labels, np.array(None)))
        return rows, labels[rows].tolist()

    def _label_position(self, file: LabelFile) -> int | None:
        return file.label_position(self.target_name, self.target, self.vocabulary.classes)

    def answers_in(
        self,
        file: LabelFile,
        moved: Callable[[Sought], Ints] | None = None,
        check: Callable[[Sought, Found, Ints], None] | None = None,
    ) -> FileLabels:
        """A file's labels, each with its row. Rows that the pool lacks are added to `whole`.

        Args:
            moved: A function that turns the hints of `Sought` rows into better ones.
            check: A function that may refuse the matches. It also gets the labelled rows that have
                none.
        """
        with about(Path(file.name)):
            own_rows, labels = self.labels_in(file)
            if not labels:
                return FileLabels(
                    file.name, file.table, own_rows, own_rows, [], [], [], is_empty=True
                )
            sought = file.sought(own_rows, self.target)
            self._refuse_foreign_batch(file, sought)
            if moved is not None:
                sought.hints = moved(sought)
            found = self.matcher.find(sought)
            found.refuse_ambiguity(self._id_advice)
            skipped = np.array([label == SKIP for label in labels])
            outside = np.flatnonzero((found.rows < 0) & ~skipped)
            if check is not None:
                check(sought, found, outside)
            self._warn_of_changed_rows(file, sought, found)
            if outside.size:
                found.rows[outside] = self.add_rows(file, own_rows[outside])
            notes = self._notes_in(file, dict(zip(own_rows, found.rows, strict=True)), moved)
        kept = np.flatnonzero(found.rows >= 0)
        own_rows, labels = own_rows[kept], [labels[at] for at in kept]
        annotators, times = file.annotators(own_rows), file.times(own_rows)
        return FileLabels(
            file.name, file.table, own_rows, found.rows[kept], labels, annotators, times, notes
        )

    def _notes_in(
        self, file: LabelFile, matched: dict[int, int], moved: Callable[[Sought], Ints] | None
    ) -> list[Note]:
        """``matched`` has the pool's row for each labelled row. The others are sought here."""
        written = file.notes(self._label_position(file))
        if unlabelled := [row for row in written if row not in matched]:
            sought = file.sought(np.array(unlabelled), self.target)
            if moved is not None:
                sought.hints = moved(sought)
            matched = matched | dict(zip(unlabelled, self.matcher.find(sought).rows, strict=True))
        rows = np.array([row for row in written if matched[row] >= 0], np.intp)
        pairs = zip(rows.tolist(), file.annotators(rows), strict=True)
        return [Note(int(matched[row]), annotator, written[row]) for row, annotator in pairs]

    def _refuse_foreign_batch(self, file: LabelFile, sought: Sought) -> None:
        """Refuse a batch with another pool's features, which its numbers and IDs would match."""
        foreign = file.foreign_columns(self._label_position(file))
        if file.numbered and foreign and sought.columns.keys() <= self.ignored:
            raise InputError(
                f"it has columns that {self.path.name} lacks ({listing(foreign)}) and none of its "
                "features, so it seems to be a batch of another pool. If it is not, restore the "
                "pool's names or remove those columns."
            )

    def refuse_empty(self, all_answers: list[FileLabels]) -> None:
        """Refuse a file with no labels. An archive needs labels in only one of its files."""
        empty = {one.source for one in all_answers if one.is_empty}
        filled = {file.path for file in self.files if file.path and file.name not in empty}
        for file in self.files:
            if file.name in empty and file.path not in filled:
                raise InputError(f"{file.name}: none of its rows has a label. Fill them in first.")

    def _warn_of_changed_rows(self, file: LabelFile, sought: Sought, found: Found) -> None:
        if found.edited:
            self.notes.append(
                f"{file.name}: the cells in {listing(list(map(sought.place, found.edited)))} "
                "differ from the pool's. They are matched by ID, and the pool's cells are used"
            )
        if (gone := np.flatnonzero((found.rows < 0) & (sought.hints >= 0))).size:
            self.notes.append(
                f"{file.name}: the pool no longer has the rows in "
                f"{listing(list(map(sought.place, gone.tolist())))}. The model still learns from "
                "their labels" + (self._id_advice and f". {self._id_advice}")
            )

    def add_rows(self, file: LabelFile, rows: Ints) -> Ints:
        """Put rows of another table below the pool's, and return where they now are."""
        start, optional = len(self.whole), {*self.ignored, self.target}
        self.whole = with_rows_of(self.whole, file, rows, optional, self.options)
        self.matcher.use(self.whole)
        return np.arange(start, len(self.whole))

    def features(self, build: Builder) -> Encoded:
        """The encoded features of `whole`."""
        with about(self.path):
            found = read_features(self.whole, self.options, self.target, self.ids)
            made = encode(found.X, found.embed, build, folder_of(self.path), found.given)
        self.feature_notes = [f"{self.path.name}: {note}" for note in found.notes + made.notes]
        self.notes += self.feature_notes
        return made

    def read_beside(self, path: Path) -> list[LabelFile]:
        """A further file of labels, or each that an archive holds."""
        tables = _tables_in(path, self.path, self.options)
        return [self._label_file(name, table, path, {}) for name, table in tables.items()]

    def log_warnings(self) -> None:
        """Log the ``notes`` that were collected since the last call."""
        for note in dict.fromkeys(self.notes):
            logging.getLogger("albench").warning("%s", note)
        self.notes.clear()


def _tables_in(
    source: Path | Table, pool: Path, options: ReadOptions, given: dict[str, Any] | None = None
) -> dict[str, Table]:
    """``given`` has the file's own reading options, or is None where the command takes none."""
    if isinstance(source, Table):
        return {"the data frame": source}
    try:
        return read_label_tables(source, pool, options, given or {})
    except InputError as error:
        if given is not None or not _FORMAT_OPTION.search(str(error)):
            raise
        raise InputError(
            f"{error} Here those options describe the pool. If this file differs from it, save "
            "the file again in the pool's encoding, with one table that starts in the first line."
        ) from None

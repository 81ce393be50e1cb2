"""A file that brings labels back: which of its columns are the pool's, and which the labels."""

import dataclasses
import json
import re
import tempfile
import zipfile
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from albench.contracts.arrays import Ints, is_sparse
from albench.contracts.errors import InputError
from albench.data.formats.files import about, format_of, read_table
from albench.data.formats.limits import check_archive
from albench.data.formats.options import ReadOptions, listed
from albench.data.formats.records import Record, read_records, table_of
from albench.data.formats.table import ROW_COLUMN, Table, plain_name
from albench.labelling.files import annotation_tools as tools
from albench.labelling.matching.cells import CHECK, CHECK_COLUMN, cells_of, digests
from albench.labelling.matching.matcher import Sought
from albench.labelling.matching.spelling import as_text

LABEL_NAMES = ("label", "albench label", "labels", "class", "target")
#: The name of a column that is taken for the labels only if --target names it.
REMARK = re.compile(r"(?i)(notes?|comments?|remarks?|reasons?|\b(date|time|by)|_(at|by))\W*$")

#: The score in a file of suspected errors.
SUSPICION = "suspicion"
#: The column in which a batch shows a machine's labels. Nothing is ever read from it.
SUGGESTION = "albench_suggestion"
#: What an export and a file of suspected errors hold beside the labels.
MODEL_COLUMNS = ("predicted", "confidence", "source", "labelled_by", SUSPICION)

_MOST_COLUMNS = 5000


def read_label_tables(
    path: Path, pool: Path, options: ReadOptions, given: dict[str, Any] | None = None
) -> dict[str, Table]:
    """The table in a file or, for the archive that doccano exports, in each of its files.

    Args:
        options: How the pool is read.
        given: Reading options that the user has given for this file alone.
    """
    if path.suffix.lower() == ".zip" and zipfile.is_zipfile(path):
        return _archived(path, pool, options, given)
    # A batch in another format than the pool's always has a header.
    header = options.header if format_of(path) == format_of(pool) else None
    named = [*listed(options.drop), ROW_COLUMN]
    own: dict[str, Any] = {"skip_rows": None, "header": header, "drop": named}
    if format_of(path) == "workbook":
        own["sheet"] = _sheet_of_batch(path, options)
    if format_of(path) == "json" or _declares_encoding(path):
        own["encoding"] = None
    options = dataclasses.replace(options, **own | (given or {}))
    if format_of(path) == "json" and path.is_file():
        with about(path):
            return {str(path): _annotation_table(*read_records(path, options))}
    table = read_table(path, options)
    if "_server_id" in table.names:  # Argilla's records, as its Parquet files hold them.
        with about(path):
            table = _annotation_table(pa.table(table.columns, table.names).to_pylist(), None)
    return {str(path): table}


def _declares_encoding(path: Path) -> bool:
    """A byte order mark, as Excel writes it, outranks the encoding that was named for the pool."""
    with suppress(OSError), path.open("rb") as stream:  # The reader reports these.
        return json.detect_encoding(stream.read(4)) != "utf-8"
    return False


def _archived(
    path: Path, pool: Path, options: ReadOptions, given: dict[str, Any] | None
) -> dict[str, Table]:
    tables = {}
    with zipfile.ZipFile(path) as archive, tempfile.TemporaryDirectory() as scratch, about(path):
        members = [one for one in archive.infolist() if format_of(Path(one.filename))]
        check_archive(path)
        for member in members:
            if not Path(member.filename).name.startswith("."):
                unpacked = Path(archive.extract(member, scratch))
                (table,) = read_label_tables(unpacked, pool, options, given).values()
                # doccano names each file after its user, or "all" in a shared project.
                if tools.is_doccano(table) and unpacked.stem != "all":
                    table.names.append(tools.ANNOTATOR)
                    table.columns.append(pa.repeat(unpacked.stem, len(table)))
                tables[f"{path} ({member.filename})"] = table
        if not tables:
            raise InputError("it holds no .csv, .json or .jsonl file. Export the labels again.")
    return tables


def _annotation_table(records: list[Record], lines: list[int] | None) -> Table:
    rows = tools.annotations(records)
    origins = np.repeat(np.arange(len(rows)), list(map(len, rows)))
    lines = lines and [lines[record] for record in origins]
    table = table_of([row for group in rows for row in group], lambda *_: None, lines)
    table.source_rows = origins
    return table


def _sheet_of_batch(path: Path, options: ReadOptions) -> str | None:
    """The sheet that --sheet names, or else the only one that holds a batch."""
    import openpyxl

    with (
        suppress(OSError, KeyError, zipfile.BadZipFile),  # The reader reports these.
        closing(openpyxl.load_workbook(path, read_only=True)) as book,
    ):
        for name in book.sheetnames:
            if name.casefold() == str(options.sheet).casefold():
                return str(name)
        batches = [
            sheet.title
            for sheet in book.worksheets
            if any(ROW_COLUMN in row for row in sheet.iter_rows(max_row=30, values_only=True))
        ]
        return batches[0] if len(batches) == 1 else None
    return None


class LabelFile:
    """A table of labelled rows, with its columns matched to the pool's.

    Attributes:
        given: The reading options that the user has given for this file alone.
        shared: For each of the pool's columns that it has too, the position of its own.
        numbered: Whether it carries the pool's row numbers, as a batch does.
    """

    def __init__(
        self,
        name: str,
        table: Table,
        pool: Table,
        path: Path | None = None,
        given: dict[str, Any] | None = None,
    ) -> None:
        self.given = given or {}
        self.name, self.table, self._pool, self.path = name, table, pool, path
        self._of_tool = tools.tool_columns(table)
        self.is_export = bool(self._of_tool) or tools.ANNOTATOR in table.names
        self._numbers, self._check = table.row_numbers, None
        own = list(range(len(table.names)))
        if table.has_header:
            if (position := table.lookup(ROW_COLUMN)) is not None:
                self._numbers = table.column(position)
                own.remove(position)
            if (position := table.lookup(SUGGESTION)) is not None:
                own.remove(position)
            if (position := table.lookup(CHECK_COLUMN)) is not None:
                self._check = table.column(position)
                own.remove(position)
        elif self._numbers is None and self._starts_with_numbers():
            self._numbers = table.column(own.pop(0))
        self.numbered = self._numbers is not None
        shared = self._shared_columns(own)
        overwritten = self._of_tool - {"id"}  # Matching finds out whether the IDs were kept.
        self.shared = {a: b for a, b in shared.items() if table.names[b] not in overwritten}
        others = set(own) - set(self.shared.values()) if len(own) < _MOST_COLUMNS else set()
        named = {plain_name(table.names[at]): at for at in others}
        self._annotator = named.get(plain_name(tools.ANNOTATOR), named.get("annotator"))
        self._time = named.get(plain_name(tools.TIME))
        if self._time is None and "updated_at" in self._of_tool:
            self._time = named.get("updated at")
        others -= {self._annotator, self._time}
        not_labels = {*self._of_tool, *tools.DOCCANO_DATA} if self._of_tool else set()
        self._extra = [at for at in sorted(others) if table.names[at] not in not_labels]
        if self.is_export and (filled := self._filled(self._extra)):
            self._extra = filled  # A tool hands back the batch's empty column of labels too.

    def _shared_columns(self, own: list[int]) -> dict[int, int]:
        table, pool = self.table, self._pool
        if pool.matrix is not None and table.matrix is None and len(own) < len(pool.names):
            return {}
        if self._check is not None:
            return {}
        in_step = [table.names[position] for position in own[: len(pool.names)]] == pool.names
        if in_step or not table.has_header:
            return dict(enumerate(own[: len(pool.names)]))
        if not pool.has_header and not set(pool.names) <= set(table.names):
            return dict(enumerate(own[: len(pool.names)])) if len(own) >= len(pool.names) else {}
        names = {name: position for position, name in enumerate(table.names)}
        found = {
            position: names.get(name, None if name.isdecimal() else table.lookup(name))
            for position, name in enumerate(pool.names)
            if name
        }
        usable = set(own)
        shared = {ours: theirs for ours, theirs in found.items() if theirs in usable}
        if tools.is_doccano(table) and len(lacking := found.keys() - shared.keys()) == 1:
            renamed = [names[name] for name in tools.DOCCANO_DATA if name in names]
            shared |= dict(zip(lacking, set(renamed) - set(shared.values()), strict=False))
        return {ours: theirs for ours, theirs in shared.items() if theirs is not None}

    def _starts_with_numbers(self) -> bool:
        """Whether a file with no header has row numbers before the pool's own columns."""
        table, pool = self.table, self._pool
        if table.matrix is not None or pool.matrix is not None:
            return False
        if len(table.names) <= len(pool.names) or (_whole_numbers(table.column(0)) < 0).any():
            return False

        def familiar(shift: int) -> int:
            pairs = zip(table.columns[shift : shift + 20], pool.columns, strict=False)
            return sum(pc.is_in(as_text(a), as_text(b)).true_count for a, b in pairs)

        return familiar(1) > familiar(0) or len(table.names) > len(pool.names) + 1

    def extra_columns(self) -> list[str]:
        """The names of the columns that the pool lacks, those of an annotation tool aside."""
        return [self.table.names[position] for position in self._extra]

    def set_aside(self, name: str, ignored: set[int]) -> int | None:
        """The position of a column that from now on holds neither labels nor notes, if it has one.

        Args:
            ignored: The pool's columns that are not features. No other of the pool's is taken.
        """
        own = [*self._extra, *(self.shared[at] for at in ignored & self.shared.keys())]
        found = next((at for at in own if plain_name(self.table.names[at]) == name), None)
        self._extra = [at for at in self._extra if at != found]
        self.shared = {ours: theirs for ours, theirs in self.shared.items() if theirs != found}
        return found

    def filled_columns(self) -> list[str]:
        """Those of `extra_columns` into which anything has been written."""
        return [self.table.names[position] for position in self._filled(self._extra)]

    def _filled(self, positions: list[int]) -> list[int]:
        return [at for at in positions if self._cells(at)]

    def _cells(self, position: int) -> set[str]:
        return set(as_text(self.table.column(position)).unique().to_pylist()) - {""}

    def label_position(
        self, name: str | None, target: int | None, classes: list[str] | None = None
    ) -> int | None:
        """Its column of labels, or None if its format keeps them apart.

        Args:
            name, target: The name of the column of labels, and its position if the pool has it.
            classes: The classes that were named, which tell the labels from other answers.
        """
        if "target" in self.given:
            return self.table.find(self.given["target"])
        named = self.shared.get(target) if target is not None else None
        if named is None and self.table.labels is not None:
            return None
        if named is None and self.table.has_header and name in self.table.names:
            named = self.table.names.index(name)
        if named is None and name and not name.isdecimal():
            named = self.table.lookup(name)
        if named is not None and (not self.is_export or self._cells(named)):
            return named
        others = [at for at in self._extra if at != named]
        if len(others) > 1 and classes:
            others = [at for at in others if self._cells(at) & {*classes}] or others
        names = [self.table.names[at] for at in others]
        if (likely := likely_labels(names)) is not None:
            return others[names.index(likely)]
        if named is not None and all(map(REMARK.search, names)):
            return named
        raise InputError(
            f"it has no column of labels. Add one called {name or 'label'}"
            + ("." if name else ", or name the pool's column that holds them with --target.")
            if not names
            else f"which of its columns {', '.join(names[:8])} holds the labels? "
            + (
                f"Rename that one to {name}, or name it with --target."
                if name
                else "Name it with --target. If they are tags, name each, with --task multilabel."
            )
        )

    def annotators(self, rows: Ints) -> list[str | None]:
        """Who labelled each of some rows, if the file says."""
        if self._annotator is None:
            return [None] * len(rows)
        names = as_text(self.table.column(self._annotator).take(rows)).to_pylist()
        return [name.strip() or None for name in names]

    def times(self, rows: Ints) -> list[str | None]:
        """When each of some rows was last edited, in ISO 8601 and UTC, if a tool says."""
        if self._time is None:
            return [None] * len(rows)
        written = as_text(self.table.column(self._time).take(rows)).to_pandas()
        times = pd.to_datetime(written, format="ISO8601", utc=True, errors="coerce")
        return [None if pd.isna(one) else one.isoformat(timespec="microseconds") for one in times]

    def notes(self, labels: int | None) -> dict[int, dict[str, str]]:
        """What was written in its further columns, by row and by the column's name."""
        notes: dict[int, dict[str, str]] = {}
        for position in self._extra:
            name = self.table.names[position]
            if position != labels and not (
                name in MODEL_COLUMNS and "predicted" in self.table.names
            ):
                for row, text in enumerate(as_text(self.table.column(position)).to_pylist()):
                    if text.strip():
                        notes.setdefault(row, {})[name] = text
        return notes

    def sought(self, rows: Ints, target: int | None) -> Sought:
        """Some of its rows, as the matcher takes them."""
        if self._check is not None:
            columns = {CHECK: pc.utf8_trim_whitespace(as_text(self._check.take(rows)))}
        elif self._pool.matrix is not None and self.shared:
            columns = {CHECK: digests(self.matrix()[rows], target)}
        else:
            columns = {
                ours: cells_of(self.table, theirs, rows, None)
                for ours, theirs in self.shared.items()
                if ours != target and self._pool.names[ours] != ROW_COLUMN
            }
        hints = np.full(len(rows), -1)
        if self._numbers is not None:
            hints = _whole_numbers(self._numbers.take(rows))
        sought = Sought(columns, hints, lambda row: self.table.place(int(rows[row])))
        if "id" in self._of_tool and "id" in self._pool.names:
            sought.renumbered = self._pool.names.index("id")
            if list(columns) == [sought.renumbered] and self.numbered:
                columns.clear()  # The tool's own numbers alone would name other rows.
        return sought

    def foreign_columns(self, labels: int | None) -> list[str]:
        """Its columns that the pool lacks, and that hold neither labels nor remarks."""
        names = [self.table.names[at] for at in self._extra if at != labels]
        if self._of_tool:
            names += [name for name in tools.DOCCANO_DATA if name in self.table.names]
        return [name for name in names if name and not REMARK.search(name)]

    def matrix(self) -> Any:
        """Its rows in the shape of the pool's matrix."""
        ours, theirs = self._pool.matrix, self.table.matrix
        if theirs is None and len(self.shared) == ours.shape[1]:
            columns = [as_text(self.table.column(at)).to_pandas() for at in self.shared.values()]
            theirs = np.column_stack([pd.to_numeric(one, errors="coerce") for one in columns])
        elif self.table.labels is None and isinstance(theirs, np.ndarray):
            # One column more than the pool has is that of the labels.
            theirs = theirs[:, :-1] if theirs.shape[1] == ours.shape[1] + 1 else theirs
        if theirs is None or (theirs.shape[1] != ours.shape[1] and not is_sparse(theirs)):
            raise InputError(
                f"some of its rows are not in the pool, and it lacks their {ours.shape[1]} "
                "features. Use the pool that it was drawn from, or remove those rows."
            )
        if is_sparse(theirs):
            theirs = theirs.copy()
            theirs.resize(theirs.shape[0], ours.shape[1])
        if is_sparse(ours):
            from scipy import sparse

            return sparse.csr_array(theirs)
        return theirs.toarray() if is_sparse(theirs) else theirs


def likely_labels(names: list[str]) -> str | None:
    """Of some columns, the one called "label" or the like, or else the only possible one."""
    possible = [name for name in names if plain_name(name) in LABEL_NAMES]
    possible = possible or [name for name in names if not REMARK.search(name)]
    return possible[0] if len(set(possible)) == 1 else None


def _whole_numbers(column: Any) -> Ints:
    """Row numbers, with −1 for any other cell."""
    numbers = pd.to_numeric(as_text(column).to_pandas(), errors="coerce").to_numpy(np.float64)
    valid = (numbers >= 0) & (numbers < 2**53) & (numbers == np.round(numbers))
    return np.where(valid, numbers, -1).astype(np.intp)

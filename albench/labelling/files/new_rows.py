"""Reads new rows as a pool's file was read, once that file is no longer at hand."""

import dataclasses
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from albench.contracts.errors import InputError
from albench.data.encoding.columns import Encoded, RowEncoder
from albench.data.formats.files import about, read_table
from albench.data.formats.libsvm import aligned
from albench.data.formats.options import ReadOptions
from albench.data.formats.table import ROW_COLUMN, Table
from albench.data.guessing.contents import read_features
from albench.data.reading import folder_of
from albench.labelling.files import frames
from albench.labelling.files.extension import with_rows_of
from albench.labelling.files.label_files import LabelFile
from albench.labelling.files.pools import Pool
from albench.labelling.matching.matcher import listing


@dataclass(frozen=True)
class NewRowReader:
    """The types and conventions found in reading a pool, so that new rows are read the same way.

    Attributes:
        blank: The pool's table without its rows.
        unused: The positions of its columns that are not features, which new rows may lack.
        categories: The pool's categories, by the name of their column.
        folder: Where relative paths of images start, in rows that come from no file.
    """

    blank: Table
    options: ReadOptions
    unused: set[int | None]
    categories: dict[Any, Any]
    row_encoder: RowEncoder
    folder: Path

    @classmethod
    def of(cls, pool: Pool, encoded: Encoded) -> "NewRowReader":
        encoder, table = encoded.row_encoder, pool.table
        columns = encoder.columns or []
        ordinary = [name for at, name in enumerate(columns) if at not in encoder.encoders]
        known = encoder.layout.categories if encoder.layout and ordinary else {}
        categories = {ordinary[at]: values for at, values in known.items()}
        blank = table.take(np.empty(0, np.intp))
        blank.write, blank.notes, blank.number_cells = _no_writing, [], {}
        blank.declared_text = {at for at in table.declared_text if table.names[at] in categories}
        unused = {*pool.ignored, *table.metadata, pool.target}
        options = dataclasses.replace(
            pool.options,
            drop=sorted(unused - {None}),  # type: ignore[arg-type]
            text=[at for at, name in enumerate(table.names) if name in categories],
            embed=[str(columns[at]) for at in encoder.encoders] if table.matrix is None else None,
            **table.conventions,
        )
        return cls(blank, options, unused, categories, encoder, folder_of(pool.path))

    def __call__(self, rows: Any) -> Encoded:
        """The features of a file's rows, or of a data frame, an array or a list of texts."""
        path = Path(rows) if isinstance(rows, str | os.PathLike) else None
        table = self.table(rows)
        with about(path or Path("the rows")):
            return self.encode(table, self.folder if path is None else folder_of(path))

    def table(self, rows: Any) -> Table:
        """The same rows, as they are read."""
        if not isinstance(rows, str | os.PathLike):
            return frames.table_of(rows, self.blank, self.unused)
        how = dataclasses.replace(self.options, drop=(), text=(), keep=(), embed=None, target=None)
        return aligned([self.blank, read_table(Path(rows), how)])[1]

    def encode(self, table: Table, folder: Path) -> Encoded:
        file, names = LabelFile("", table, self.blank), self.blank.names
        needed = [at for at in range(len(names)) if at not in self.unused]
        lacking = [names[at] for at in needed if at not in file.shared and names[at] != ROW_COLUMN]
        if lacking and self.blank.matrix is None:
            others = f" It has {listing(extra)} instead." if (extra := file.extra_columns()) else ""
            raise InputError(
                f"it lacks the pool's columns {', '.join(lacking[:20])}, which the model needs."
                f"{others} Add or rename them."
            )
        ours, theirs = self.blank.matrix, table.matrix
        # A LIBSVM file does not show where its columns end.
        has_width = self.blank.first_index is None and table.first_index is None
        if has_width and ours is not None and theirs is not None and theirs.shape[1] != len(names):
            raise InputError(
                f"it has {theirs.shape[1]:,} columns, and the pool has {len(names):,}."
            )
        like_pool = with_rows_of(self.blank, file, np.arange(len(table)), self.unused)
        like_pool.lines, like_pool.source_rows = table.lines, table.source_rows
        found = read_features(like_pool, self.options, None, ids=[])
        for name, known in self.categories.items():
            found.X[name] = _as_known(found.X[name], known)
        return self.row_encoder.encode(found.X, folder, found.given)


def _as_known(cells: Any, known: Any) -> Any:
    """Each cell as the pool's category that it is, or that differs from it only in case."""

    def folded(texts: Any) -> Any:
        return texts.str.lower().str.normalize("NFKC").str.replace(r"\s+", " ", regex=True)

    cells = cells.astype("string")
    spelling = pd.Series(known, folded(known))
    spelling = spelling[~spelling.index.duplicated(keep=False)]
    return cells.where(cells.isin(known), folded(cells).map(spelling).fillna(cells))


def _no_writing(*_: Any) -> None:
    raise NotImplementedError

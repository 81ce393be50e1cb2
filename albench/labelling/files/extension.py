"""Puts rows from elsewhere below a pool's own, so that both are read in one way."""

import dataclasses
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from albench.contracts.arrays import Ints, is_sparse
from albench.contracts.errors import InputError
from albench.data.formats.options import ReadOptions
from albench.data.formats.table import ROW_COLUMN, Table
from albench.data.guessing.cells import declared_cells, is_text
from albench.data.streamed import StoredRows
from albench.labelling.files.label_files import LabelFile
from albench.labelling.matching.spelling import as_text

_SHORT_DATE = r"^(\d\d?)[-/.](\d\d?)[-/.](\d{4})"


class _Lines(list[Any]):
    """The pool's line numbers, and a word for the rows that stand on none of its lines."""

    def __getitem__(self, row: Any) -> Any:
        return super().__getitem__(row) if row < len(self) else "(in a file of labels)"


def with_rows_of(
    table: Table,
    file: LabelFile,
    rows: Ints,
    optional: set[int | None],
    options: ReadOptions | None = None,
) -> Table:
    """``table`` with some rows of ``file``, which may lack only the ``optional`` columns.

    Args:
        options: How the pool is read, if the file has reading options of its own.
    """
    lines = None if table.lines is None else _Lines(table.lines)
    if isinstance(table.matrix, StoredRows):
        return dataclasses.replace(table, matrix=table.matrix.above(file.matrix()[rows]))
    if table.matrix is not None:
        from scipy import sparse

        parts = [table.matrix, file.matrix()[rows]]
        stacked = sparse.vstack(parts, "csr") if is_sparse(parts[0]) else np.vstack(parts)
        return dataclasses.replace(table, matrix=stacked, lines=lines, source_rows=None)
    columns, number_cells = [], dict(table.number_cells)
    for position, column in enumerate(table.columns):
        if position in file.shared:
            added = file.table.column(file.shared[position]).take(rows)
            if options and position not in optional and is_text(added):
                added = _in_pool_spelling(added, file.given, options, table.delimiter)
        elif position in optional or table.names[position] == ROW_COLUMN:
            added = pa.nulls(len(rows), column.type)
        else:
            raise InputError(
                f"its {file.table.place(int(rows[0]))} is not in the pool, and it lacks the pool's "
                f"{table.title(position)}. Add that column, remove that row, or drop the column "
                "from the pool's features."
            )
        columns.append(_joined(column, added))
        if is_text(columns[-1]):
            # A number that its format declares is never read again by another file's decimal mark.
            typed = [as_text(one).unique() for one in (column, added) if _is_number(one)]
            if typed := [*typed, *filter(None, [number_cells.get(position)])]:
                number_cells[position] = pa.concat_arrays(typed)
    return dataclasses.replace(
        table, columns=columns, number_cells=number_cells, lines=lines, source_rows=None
    )


def _in_pool_spelling(
    cells: Any, given: dict[str, Any], options: ReadOptions, delimiter: str | None
) -> Any:
    """Cells of a file that has reading options of its own, as the pool's options read them."""
    if "missing" in given:
        cells = declared_cells(cells, ReadOptions(missing=given["missing"]))
    ours = options.decimal or ("," if delimiter == ";" else ".")
    if given.get("decimal", ours) != ours:
        numbers = pc.match_substring_regex(cells, r"^\s*[-+]?[\d.,]+([eE][-+]?\d+)?\s*%?$")
        swapped = pc.replace_substring(
            pc.replace_substring(cells, ours, ""), given["decimal"], ours
        )
        dates = pc.match_substring_regex(cells, _SHORT_DATE)
        cells = pc.if_else(pc.and_not(numbers, dates), swapped, cells)
    if "date_order" in given:
        iso = r"\3-\2-\1" if given["date_order"] == "dmy" else r"\3-\1-\2"
        cells = pc.replace_substring_regex(cells, _SHORT_DATE, iso)
    return cells


def _is_number(column: Any) -> bool:
    return bool(pa.types.is_floating(column.type) or pa.types.is_integer(column.type))


def _joined(column: Any, added: Any) -> Any:
    if added.type == column.type:
        return pa.concat_arrays([column, added])
    text = as_text(added)
    text = pc.if_else(pc.equal(text, ""), None, text)
    if pa.types.is_dictionary(column.type):
        return pa.concat_arrays([column.cast(pa.large_string()), text]).dictionary_encode()
    if pa.types.is_null(column.type):
        column = column.cast(pa.large_string())
    with suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):
        return pa.concat_arrays([column, text.cast(column.type)])
    return pa.concat_arrays([as_text(column), text])

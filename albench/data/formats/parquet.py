"""Parquet files."""

from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from albench.contracts.arrays import Ints
from albench.contracts.errors import InputError
from albench.data.features import check_memory, check_shape
from albench.data.formats.options import ReadOptions
from albench.data.formats.table import ROW_COLUMN, Table
from albench.data.formats.typed import add_array


def read_parquet(path: Path, options: ReadOptions) -> Table:
    with pq.ParquetFile(path) as file:
        rows, width = file.metadata.num_rows, file.metadata.num_columns
        check_shape(rows, width - 1)
        check_memory(32.0 * rows * width)
        stored = file.read()

    def write(out: Path, chosen: Ints, new_column: str | None) -> None:
        # Arrow can slice every type, but cannot take rows of views.
        part = pa.concat_tables([stored[:0], *(stored[row : row + 1] for row in chosen)])
        part = part.drop_columns([ROW_COLUMN] if ROW_COLUMN in part.column_names else [])
        part = part.combine_chunks().add_column(0, ROW_COLUMN, pa.array(chosen))
        if new_column is not None:
            part = part.append_column(new_column, pa.nulls(len(chosen), pa.string()))
        pq.write_table(part, out)

    # pandas saves a frame's index as columns, which are no features.
    index = (stored.schema.pandas_metadata or {}).get("index_columns", [])
    table = Table([], write)
    for name, chunks in zip(stored.column_names, stored.columns, strict=True):
        if name not in index:
            add_array(table, name, chunks.combine_chunks())
    if not table.columns:
        raise InputError("it holds no columns.")
    return table

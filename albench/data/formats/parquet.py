"""Parquet files."""

from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from albench.contracts.arrays import Ints
from albench.contracts.errors import InputError
from albench.data.features import check_memory, check_shape
from albench.data.formats.limits import check_unpacked
from albench.data.formats.options import ReadOptions
from albench.data.formats.table import ROW_COLUMN, Table
from albench.data.formats.typed import add_array, is_list


def read_parquet(path: Path, options: ReadOptions) -> Table:
    import pyarrow.parquet as pq

    with pq.ParquetFile(path) as file:
        _check_size(path, file.metadata)
        stored = file.read()

    def write(out: Path, chosen: Ints, new_column: str | None) -> None:
        # Arrow can slice every type, but cannot take rows of views.
        part = pa.concat_tables([stored[:0], *(stored[row : row + 1] for row in chosen)])
        part = part.drop_columns([ROW_COLUMN] if ROW_COLUMN in part.column_names else [])
        part = part.combine_chunks().add_column(0, ROW_COLUMN, pa.array(chosen))
        if new_column is not None:
            part = part.append_column(new_column, pa.nulls(len(chosen), pa.string()))
        pq.write_table(part, out)

    # pandas saves a frame's index as columns, which are not features.
    index = (stored.schema.pandas_metadata or {}).get("index_columns", [])
    table = Table([], write)
    for name, chunks in zip(stored.column_names, stored.columns, strict=True):
        if name not in index:
            add_array(table, name, chunks.combine_chunks())
    if not table.columns:
        raise InputError("it holds no columns.")
    return table


def _check_size(path: Path, metadata: Any) -> None:
    import pyarrow.parquet as pq

    check_shape(metadata.num_rows, metadata.num_columns - 1)
    groups = map(metadata.row_group, range(metadata.num_row_groups))
    chunks = [group.column(at) for group in groups for at in range(metadata.num_columns)]
    values = sum(chunk.num_values for chunk in chunks)
    size = max(4 * values, sum(chunk.total_uncompressed_size for chunk in chunks))
    check_unpacked(size, path.stat().st_size)
    check_memory(32.0 * values)
    # A text that is repeated is stored once, so the metadata do not show its full size.
    texts = list({c.path_in_schema for c in chunks if c.physical_type == "BYTE_ARRAY"})
    with pq.ParquetFile(path, read_dictionary=texts) as file:
        size = sum(_text_bytes(column) for column in file.read(texts).columns)
    check_unpacked(size, path.stat().st_size)
    check_memory(4.0 * size)


def _text_bytes(column: Any) -> int:
    """The size of the texts in a column whose texts are still encoded by dictionaries."""
    if isinstance(column, pa.ChunkedArray):
        return sum(map(_text_bytes, column.chunks))
    if pa.types.is_struct(column.type):
        return sum(map(_text_bytes, column.flatten()))
    if is_list(column):
        return _text_bytes(column.values)
    if not pa.types.is_dictionary(column.type):
        return int(column.nbytes)
    return int(pc.sum(pc.binary_length(column.dictionary).take(column.indices)).as_py() or 0)

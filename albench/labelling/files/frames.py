"""Data frames and arrays in place of a campaign's files."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import sparse

from albench.contracts.arrays import Ints
from albench.contracts.errors import InputError
from albench.data.formats.table import ROW_COLUMN, Table
from albench.data.formats.typed import add_array, is_list, spelt
from albench.labelling.files.pools import Pool
from albench.labelling.files.writing import NamedColumns, columns_of


def _is_matrix(rows: Any) -> bool:
    return sparse.issparse(rows) or (isinstance(rows, np.ndarray) and rows.dtype.kind in "biuf")


def _arrow_columns(rows: Any, name: str = "text") -> NamedColumns:
    """The columns of a frame, or the one column of a list. An index has no effect."""
    if not isinstance(rows, pd.DataFrame | pd.Series | np.ndarray | list | tuple):
        raise InputError(f"expected a file, a data frame or an array, not a {type(rows).__name__}.")
    frame = pd.DataFrame(rows)
    if not isinstance(rows, pd.DataFrame) and frame.shape[1] == 1:
        frame.columns = [name]
    columns = []
    for title, cells in frame.items():
        try:
            column = pa.array(cells, from_pandas=True)
        except (pa.ArrowInvalid, pa.ArrowTypeError):
            column = pa.array(cells.map(spelt, na_action="ignore"), pa.string(), from_pandas=True)
        whole = column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column
        columns.append((str(title), whole))
    return columns


def file_name(pool: Any) -> str:
    """What a pool that is not a file is saved as."""
    return (
        "pool.npz" if sparse.issparse(pool) else "pool.npy" if _is_matrix(pool) else "pool.parquet"
    )


def save(pool: Any, path: Path) -> None:
    if path.exists():
        raise InputError(f"{path} exists. Pass that file as the pool, or choose another folder.")
    if sparse.issparse(pool):
        sparse.save_npz(path, sparse.csr_array(pool))
    elif _is_matrix(pool):
        np.save(path, pool)
    else:
        import pyarrow.parquet

        names, columns = zip(*_arrow_columns(pool), strict=True)
        pyarrow.parquet.write_table(pa.table(columns, names), path)


def table_of(rows: Any, pool: Table | None = None, unused: Collection[Any] = ()) -> Table:
    """Rows as a reader gives them. Columns without names get those of the pool's features."""
    table = Table([], lambda *_: None)
    if pool is not None and pool.matrix is not None:
        table.matrix = rows if sparse.issparse(rows) else np.asarray(rows).reshape(len(rows), -1)
        table.names, table.has_header = list(map(str, range(table.matrix.shape[1]))), False
        return table
    columns = _arrow_columns(rows)
    if pool is not None and not isinstance(rows, pd.DataFrame):
        names = [name for at, name in enumerate(pool.names) if at not in unused]
        if len(names) != len(columns):
            raise InputError(f"the rows need the pool's {len(names)} features. Pass a data frame.")
        columns = [(name, column) for name, (_, column) in zip(names, columns, strict=True)]
    for name, column in columns:
        add_array(table, name, column)
    if not columns or not len(table):
        raise InputError("the data frame holds no rows.")
    return table


def frame_of(columns: NamedColumns) -> Any:
    names = [name for name, _ in columns]
    frame = pa.table([cells for _, cells in columns], names).to_pandas()
    for at, (name, cells) in enumerate(columns):
        # With a gap among them, pandas would turn the classes 0 and 1 into 0.0 and 1.0.
        has_gaps = pa.types.is_integer(cells.type) and cells.null_count
        if is_list(cells) or (has_gaps and name in ("label", "predicted")):
            frame.isetitem(at, pd.Series(cells.to_pylist(), dtype=object))
    return frame


def batch_frame(pool: Pool, rows: Ints) -> Any:
    frame = frame_of([(ROW_COLUMN, pa.array(rows)), *columns_of(pool, rows)])
    empty = pool.tag_columns or [pool.label_name]
    blank = pd.DataFrame(np.full((len(rows), len(empty)), None), columns=empty, dtype=object)
    if pool.label_name in frame and not pool.tag_columns:
        return frame.assign(**blank)
    return pd.concat([frame, blank], axis=1)

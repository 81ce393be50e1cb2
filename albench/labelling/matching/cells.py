"""The cells by which a row is recognised."""

import binascii
from typing import Any

import numpy as np
import pyarrow as pa

from albench.contracts.arrays import Ints, is_sparse
from albench.data.formats.table import Table
from albench.labelling.matching.spelling import as_text

#: A matrix has too many cells to show. A batch of it holds a digest of each row in this column.
CHECK_COLUMN = "albench_check"
#: The position that stands for that digest, where others stand for a pool's columns.
CHECK = -1

_CHUNK_CELLS = 1 << 15


def cells_of(table: Table, position: int, rows: Ints | None, target: int | None) -> Any:
    """The text of a column or of `CHECK`, in all rows or in the given ones."""
    if position == CHECK:
        return digests(table.matrix if rows is None else table.matrix[rows], target)
    column = table.column(position)
    return as_text(column if rows is None else column.take(rows))


def digests(matrix: Any, target: int | None) -> Any:
    """A short text for each row, equal for rows whose features are equal in single precision."""
    hashes = row_hashes(matrix, target, np.float32)
    letters = np.full((len(hashes), 17), ord("h"), np.uint8)
    letters[:, 1:] = np.frombuffer(binascii.hexlify(hashes.astype(">u8").data), "16u1")
    starts = np.arange(len(hashes) + 1, dtype=np.int64) * letters.shape[1]
    return pa.LargeStringArray.from_buffers(len(hashes), *map(pa.py_buffer, (starts, letters)))


def row_hashes(matrix: Any, left_out: int | None = None, precision: Any = np.float64) -> Any:
    """A 64-bit hash of each row, dense or sparse alike. Zeros add nothing to it."""
    rows, width = matrix.shape[0], int(np.prod(matrix.shape[1:]))
    salts = _mixed(np.arange(1, width + 1, dtype=np.uint64))
    if is_sparse(matrix):
        cells = _cell_hashes(matrix.data, salts[matrix.indices], precision)
        cells[matrix.indices == left_out] = 0
        totals = np.append(np.uint64(0), np.cumsum(cells))
        return totals[matrix.indptr[1:]] - totals[matrix.indptr[:-1]]
    hashes, step = np.empty(rows, np.uint64), max(1, _CHUNK_CELLS // width)
    for start in range(0, rows, step):
        cells = _cell_hashes(matrix[start : start + step].reshape(-1, width), salts, precision)
        if left_out is not None:
            cells[:, left_out] = 0
        hashes[start : start + step] = cells.sum(axis=1)
    return hashes


def _cell_hashes(values: Any, salts: Any, precision: Any) -> Any:
    with np.errstate(over="ignore"):
        rounded = np.asarray(values, precision).astype(np.float64)
    rounded[np.isnan(rounded)] = np.nan  # NaN has many spellings in bits.
    return np.where(rounded == 0, np.uint64(0), _mixed(rounded.view(np.uint64) ^ salts))


def _mixed(bits: Any) -> Any:
    """Each bit of the result depends on all bits of the input."""
    for shift, odd in ((32, 0x9E3779B97F4A7C15), (29, 0xBF58476D1CE4E5B9)):
        bits = (bits ^ (bits >> np.uint64(shift))) * np.uint64(odd)
    return bits ^ (bits >> np.uint64(32))

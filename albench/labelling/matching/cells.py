"""The cells by which a row is recognised."""

import binascii
from typing import Any

import numpy as np
import pyarrow as pa

from albench.contracts.arrays import Ints
from albench.data.formats.table import Table
from albench.data.hashes import row_hashes as row_hashes
from albench.labelling.matching.spelling import as_text

#: A matrix has too many cells to show. A batch of it holds a digest of each row in this column.
CHECK_COLUMN = "albench_check"
#: The position that stands for that digest, where others stand for a pool's columns.
CHECK = -1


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

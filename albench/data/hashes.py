"""Hashes of the rows of a matrix."""

from typing import Any

import numpy as np

from albench.contracts.arrays import is_sparse

_CHUNK_CELLS = 1 << 15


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

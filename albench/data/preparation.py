"""Imputing, encoding and scaling, fitted on the pool's features alone.

SciPy and scikit-learn are slow to import, so that waits until the data needs them.
"""

import copy
from typing import Any

import numpy as np

from albench.contracts.arrays import Floats, Ints, Matrix, frozen, is_sparse
from albench.contracts.errors import InputError
from albench.contracts.originals import is_frame
from albench.data.encoding.blocks import Block, EncodedRows
from albench.data.moments import Moments, median
from albench.data.scaling import offsets_and_units
from albench.data.time_stamps import TimeStamps
from albench.seeds import derive, global_seed

#: A sparse pool of up to this many cells is made dense, and so behaves exactly like an array.
DENSE_CELLS = 30_000_000
MAX_CATEGORIES = 50
# Beyond so many columns of zeros, as hashing leaves them, a model's weights would fill the memory.
_MOST_EMPTY_COLUMNS = 10_000
# Thousands of words would drown a table's few numbers, so there they weigh as this many columns.
_WEIGHT_BESIDE_OTHERS = 16


class Preparation:
    """Makes one matrix of features in any of their forms. Encoded columns come last.

    It is fitted on ``pool``, applies to any rows with the same columns, and pickles without a row.
    """

    def __init__(self, pool: Any, scale: str) -> None:
        ordinary, blocks = _parts_of(pool)
        self._ordinary = None if ordinary is None else _OrdinaryColumns(ordinary, scale)
        self._encoded = [_EncodedColumn(block, scale, ordinary is None) for block in blocks]

    def apply(self, rows: Any) -> Matrix:
        """A read-only matrix of float64. It is sparse if any of its parts is."""
        ordinary, blocks = _parts_of(rows)
        parts = [] if self._ordinary is None else [self._ordinary.apply(ordinary)]
        parts += [column.apply(block) for column, block in zip(self._encoded, blocks, strict=True)]
        if not any(map(is_sparse, parts)):
            return frozen(np.ascontiguousarray(parts[0] if len(parts) == 1 else np.hstack(parts)))
        from scipy import sparse

        X = sparse.hstack([sparse.csr_array(part) for part in parts], "csr")
        X.sum_duplicates()
        X.indices, X.indptr = sparse.safely_cast_index_arrays(X)
        return frozen(X)

    def restore(self, points: Floats) -> Floats:
        """Prepared points of a numeric data set, in its original units."""
        assert self._ordinary is not None
        return self._ordinary.restore(points)


def _parts_of(rows: Any) -> tuple[Any, list[Block]]:
    return (rows.ordinary, rows.blocks) if isinstance(rows, EncodedRows) else (rows, [])


class _EncodedColumn:
    """Fits the column's encoder if that learns, and scales its rows as it asks."""

    def __init__(self, pool: Block, scale: str, alone: bool) -> None:
        self._learner = copy.deepcopy(pool.learner)
        if self._learner is not None:
            with global_seed(derive(0, "encoder")):
                self._learner.attempt("fit", pool.rows)
        self._pool, self._pool_rows = pool, self._rows(pool)
        self._width = self._pool_rows.shape[1]
        self._scaler = None
        if scale == "standard" and pool.scaling != "none":
            from sklearn.preprocessing import StandardScaler

            dense = not is_sparse(self._pool_rows)
            self._scaler = scaler = StandardScaler(with_mean=dense).fit(self._pool_rows)
            if pool.scaling == "together":
                width = len(scaler.var_)
                weight = width if alone else min(width, _WEIGHT_BESIDE_OTHERS)
                scaler.scale_[:] = np.sqrt(scaler.var_.sum() / weight) or 1.0

    def __getstate__(self) -> dict[str, Any]:
        """The pool's rows are kept only to save encoding them twice, so a pickle has none."""
        return vars(self) | {"_pool": None, "_pool_rows": None}

    def apply(self, block: Block) -> Matrix:
        rows = self._pool_rows if block is self._pool else self._rows(block)
        if rows.shape[1] != self._width:
            raise InputError(f"the encoder {block.spec} must give rows of one length.")
        return rows if self._scaler is None else self._scaler.transform(rows)

    def _rows(self, block: Block) -> Matrix:
        return block.rows if self._learner is None else self._learner.encode(block.rows)


class _OrdinaryColumns:
    """Numbers, followed by one-hot encoded categories.

    The 0/1 columns of categories are not scaled, since a rare one would then dominate every
    distance.
    """

    def __init__(self, pool: Any, scale: str) -> None:
        numbers, categories = _numbers_and_categories(pool)
        self._numbers = _Numbers(numbers, scale)
        self._encoder: Any = None
        if categories is not None:
            from sklearn.preprocessing import OneHotEncoder

            self._encoder = OneHotEncoder(
                handle_unknown="infrequent_if_exist",
                max_categories=MAX_CATEGORIES,
                sparse_output=False,
            ).fit(categories)

    def apply(self, rows: Any) -> Matrix:
        numbers, categories = _numbers_and_categories(rows)
        X = self._numbers.apply(numbers)
        return X if self._encoder is None else np.hstack([X, self._encoder.transform(categories)])

    def restore(self, points: Floats) -> Floats:
        return self._numbers.restore(points)


def _numbers_and_categories(rows: Any) -> tuple[Matrix, Any]:
    if not is_frame(rows):
        return rows, None
    categories = rows.select_dtypes("category")
    codes = np.column_stack([column.cat.codes for _, column in categories.items()])
    return rows.select_dtypes("number").to_numpy(np.float64), codes


class _Numbers:
    """Gaps get the pool's median, times are brought within its range, and all are scaled."""

    def __init__(self, pool: Matrix, scale: str) -> None:
        self._width, nonzero = pool.shape[1], (pool != 0).sum(axis=0)
        self._used = None
        if np.sum(nonzero == 0) > _MOST_EMPTY_COLUMNS and nonzero.any():
            self._used = np.flatnonzero(nonzero)
            nonzero = nonzero[self._used]
        self._sparse = is_sparse(pool) and pool.shape[0] * len(nonzero) > DENSE_CELLS
        pool, full = self._used_columns(pool), 2 * nonzero >= pool.shape[0]
        self._medians = np.zeros(len(full))
        columns = pool[:, full].toarray() if self._sparse else pool[:, full]
        self._medians[full] = [median(cells) for cells in columns.T]
        moments = Moments.of(self._filled(pool))
        self._times = TimeStamps(moments)
        self._offsets, self._units = offsets_and_units(moments, scale)
        if self._sparse:
            # Centring a column that is mostly zeros would fill the memory.
            self._offsets[~full] = 0

    def apply(self, rows: Matrix) -> Matrix:
        X = self._filled(self._used_columns(rows))
        times, centred = self._times.columns, np.flatnonzero(self._offsets)
        if not self._sparse:
            prepared = X - self._offsets
            prepared[:, times] = self._times.within_range(X[:, times]) - self._offsets[times]
            prepared /= self._units
            return prepared
        X = _with_columns(X, times, self._times.within_range(X[:, times].toarray()))
        X = _with_columns(X, centred, X[:, centred].toarray() - self._offsets[centred])
        X.data /= self._units[X.indices]
        return X

    def restore(self, points: Floats) -> Floats:
        rows = np.zeros((len(points), self._width))
        used = slice(None) if self._used is None else self._used
        rows[:, used] = points * self._units + self._offsets
        return rows

    def _used_columns(self, rows: Matrix) -> Matrix:
        rows = rows if self._used is None else rows[:, self._used]
        return rows.toarray() if is_sparse(rows) and not self._sparse else rows

    def _filled(self, rows: Matrix) -> Matrix:
        gaps = np.isnan(rows.data if self._sparse else rows)
        if not gaps.any():
            return rows
        if not self._sparse:
            return np.where(gaps, self._medians, rows)
        rows = rows.copy()
        rows.data[gaps] = self._medians[rows.indices[gaps]]
        return rows


def _with_columns(X: Matrix, columns: Ints, values: Floats) -> Matrix:
    """A copy of a sparse matrix in which some ``columns`` have other ``values``, (n, k)."""
    from scipy import sparse

    others = X.copy()
    others.data[np.isin(X.indices, columns)] = 0
    new = sparse.coo_array(values)
    return others + sparse.csr_array((new.data, (new.row, columns[new.col])), X.shape)

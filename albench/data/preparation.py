"""Imputing, encoding and scaling, fitted on the pool's features alone.

SciPy and scikit-learn are slow to import, so that waits until the data needs them.
"""

import copy
from typing import Any

import numpy as np

from albench.contracts.arrays import Floats, Matrix, frozen, is_sparse
from albench.contracts.errors import InputError
from albench.contracts.originals import is_frame
from albench.data.encoding.blocks import Block, EncodedRows
from albench.data.moments import Moments, Standardiser
from albench.seeds import derive, global_seed

#: A sparse pool of up to this many cells is made dense, and so behaves exactly like an array.
DENSE_CELLS = 30_000_000
MAX_CATEGORIES = 50
# A sparse column is centred only if its mean is this many times its spread, as that of dates is.
_FAR_FROM_ZERO = 100
# Thousands of words would drown a table's few numbers, so there they weigh as this many columns.
_WEIGHT_BESIDE_OTHERS = 16


class Preparation:
    """Makes one matrix of features in any of their forms. Encoded columns come last."""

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
    """Gaps get the pool's median, text is one-hot encoded, and numbers are standardised.

    The 0/1 columns of text are not scaled, since a rare category would then dominate every
    distance. A constant or empty column is kept.
    """

    def __init__(self, pool: Any, scale: str) -> None:
        self._densify = pool.shape[0] * pool.shape[1] <= DENSE_CELLS
        numbers, text = self._parts(pool)
        self._imputer: Any = None
        self._encoder: Any = None
        self._scaler: Any = None
        self._offsets: Any = None
        if text is not None:
            from sklearn.preprocessing import OneHotEncoder

            self._encoder = OneHotEncoder(
                handle_unknown="infrequent_if_exist",
                max_categories=MAX_CATEGORIES,
                sparse_output=False,
            ).fit(text)
        self._pool_numbers = numbers
        if scale == "standard" and numbers.shape[1] and not is_sparse(numbers):
            self._scaler = Standardiser(Moments.of(self._filled(numbers)))
        elif scale == "standard" and numbers.shape[1]:
            from scipy import sparse
            from sklearn.preprocessing import StandardScaler

            self._scaler = StandardScaler(with_mean=False).fit(self._filled(numbers))
            far = np.abs(self._scaler.mean_) > _FAR_FROM_ZERO * self._scaler.scale_
            if far.any():
                # Such a column has next to no zeros, so centring it takes no memory.
                self._offsets = sparse.csr_array(np.where(far, self._scaler.mean_, 0)[None])

    def apply(self, rows: Any) -> Matrix:
        numbers, text = self._parts(rows)
        X = self._filled(numbers)
        if self._offsets is not None:
            from scipy import sparse

            X = X - sparse.csr_array(np.ones((X.shape[0], 1))) @ self._offsets
        if self._scaler is not None:
            X = self._scaler.transform(X)
        if self._encoder is not None:
            X = np.hstack([X, self._encoder.transform(text)])
        return X

    def restore(self, points: Floats) -> Floats:
        points = points if self._scaler is None else self._scaler.inverse_transform(points)
        return points if self._offsets is None else points + self._offsets.toarray()

    def _parts(self, rows: Any) -> tuple[Any, Any]:
        if not is_frame(rows):
            return rows.toarray() if self._densify and is_sparse(rows) else rows, None
        text = rows.select_dtypes("category")
        codes = np.column_stack([column.cat.codes for _, column in text.items()])
        return rows.select_dtypes("number").to_numpy(np.float64), codes

    def _filled(self, numbers: Any) -> Any:
        if not np.isnan(numbers.data if is_sparse(numbers) else numbers).any():
            return numbers
        if self._imputer is None:
            from sklearn.impute import SimpleImputer

            imputer = SimpleImputer(strategy="median", keep_empty_features=True)
            self._imputer = imputer.fit(self._pool_numbers)
        return self._imputer.transform(numbers)

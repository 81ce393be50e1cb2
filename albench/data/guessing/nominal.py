"""The feature columns of a matrix, of which some may hold the numbers of levels."""

from typing import Any

import numpy as np
import pandas as pd

from albench.contracts.arrays import is_sparse
from albench.data.formats.options import ReadOptions, listed
from albench.data.formats.table import Table
from albench.data.streamed import StoredRows


def matrix_features(table: Table, kept: list[int], options: ReadOptions) -> Any:
    """The ``kept`` columns. One of three levels or more becomes a 0/1 column for each level."""
    nominal = [position for position in table.levels if len(table.levels[position]) > 2]
    nominal = sorted(set(nominal).intersection(kept))
    if not nominal:
        X = table.matrix if len(kept) == len(table.names) else table.matrix[:, kept]
        return _with_gaps(X, options)
    from scipy import sparse

    by_column = table.matrix.tocsc()
    parts = [_with_gaps(by_column[:, sorted(set(kept).difference(nominal))], options)]
    for position in nominal:
        codes = by_column[:, [position]].toarray().ravel()
        rows = np.flatnonzero(~np.isnan(codes))
        ones = np.ones(len(rows)), (rows, codes[rows].astype(np.intp))
        parts.append(sparse.csc_array(ones, (len(codes), len(table.levels[position]))))
    return sparse.hstack(parts, "csr")


def _with_gaps(X: Any, options: ReadOptions) -> Any:
    """``X`` with NaN for each number that marks a gap, as in --missing -999."""
    marks = pd.Series(pd.to_numeric(listed(options.missing), errors="coerce")).dropna().to_numpy()
    if not len(marks):
        return X
    if is_sparse(X):
        X = X.astype(np.float64, copy=True)
        X.data[np.isin(X.data, marks)] = np.nan
        return X
    if isinstance(X, StoredRows) and not any(np.isin(rows, marks).any() for _, rows in X.blocks()):
        return X
    X = np.asarray(X)
    return np.where(np.isin(X, marks), np.nan, X)

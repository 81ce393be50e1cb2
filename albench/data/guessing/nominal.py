"""The feature columns of a matrix, of which some may hold the numbers of levels."""

from typing import Any

import numpy as np

from albench.data.formats.table import Table


def matrix_features(table: Table, kept: list[int]) -> Any:
    """The ``kept`` columns. One of three levels or more becomes a 0/1 column for each level."""
    nominal = [position for position in table.levels if len(table.levels[position]) > 2]
    nominal = sorted(set(nominal).intersection(kept))
    if not nominal:
        return table.matrix if len(kept) == len(table.names) else table.matrix[:, kept]
    from scipy import sparse

    by_column = table.matrix.tocsc()
    parts = [by_column[:, sorted(set(kept).difference(nominal))]]
    for position in nominal:
        codes = by_column[:, [position]].toarray().ravel()
        rows = np.flatnonzero(~np.isnan(codes))
        ones = np.ones(len(rows)), (rows, codes[rows].astype(np.intp))
        parts.append(sparse.csc_array(ones, (len(codes), len(table.levels[position]))))
    return sparse.hstack(parts, "csr")

"""Users' features, brought into one of three forms: a float array, a CSR array or a frame.

A frame remains only if it has text. Its columns are then float64 or categorical.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from albench.contracts.arrays import is_sparse
from albench.contracts.errors import InputError
from albench.contracts.originals import is_frame

MAX_ROWS = 20_000_000
MAX_FEATURES = 2_000_000
# Squared distances between larger values would overflow.
MAX_VALUE = 1e100
_STREAMING = (
    " To select from a large matrix without copying it, use ise, random, or with the model logistic"
    " auto or margin, and no stopping rule."
)


def check_shape(rows: int, features: int) -> None:
    if rows > MAX_ROWS:
        raise InputError(f"more than the limit of {MAX_ROWS:,} rows. Use a random sample of them.")
    if features > MAX_FEATURES:
        raise InputError(
            f"{features:,} features are more than the limit of {MAX_FEATURES:,}. "
            "Reduce them first, for example by hashing or a truncated SVD."
        )


def check_memory(needed: float, advice: str = "") -> None:
    """Refuse work that needs more bytes than are free."""
    import psutil

    free, process = psutil.virtual_memory().available, psutil.Process()
    if hasattr(psutil, "RLIMIT_AS") and (cap := process.rlimit(psutil.RLIMIT_AS)[0]) > 0:
        free = min(free, cap - process.memory_info().rss)
    if needed > free:
        raise InputError(
            f"it needs about {needed / 1e9:.1f} GB of memory, and {free / 1e9:.1f} GB are free. "
            f"Use a random sample of the rows, fewer columns or a sparse format.{advice}"
        )


def unmasked(X: Any) -> Any:
    """``X`` with a gap for each masked cell, since NumPy's conversions would drop the mask."""
    if not isinstance(X, np.ma.MaskedArray) or X.dtype.names:
        return X
    if not np.ma.is_masked(X):
        return X.data
    if X.dtype.kind in "biuf":
        return np.where(X.mask, np.float32("nan"), X.data)
    return np.where(X.mask, np.array(None), X.data.astype(object))


def as_given(X: Any, features: Any) -> Any:
    """The user's rows in a form that can be indexed by position, with their types and names."""
    if is_frame(X) or isinstance(X, np.ndarray):
        return X
    return (
        features
        if hasattr(X, "toarray")
        else np.asarray(X, None if isinstance(features, np.ndarray) else object)
    )


def as_features(X: Any) -> Any:
    if not (is_sparse(X) or is_frame(X) or isinstance(X, np.ndarray)):
        try:
            X = np.asarray(X, np.float64)
        except (TypeError, ValueError):
            X = np.asarray(X, object)
    if X.ndim != 2 or 0 in X.shape:
        raise InputError(
            f"the features must be a table of at least one row and one column, not of the shape "
            f"{X.shape}.{' For a single feature, use X.reshape(-1, 1).' if X.ndim == 1 else ''}"
        )
    check_shape(*X.shape)
    if is_sparse(X):
        from scipy import sparse

        X = sparse.csr_array(X, dtype=np.float64, copy=True)
        X.sum_duplicates()
        # scikit-learn's trees and SVMs take only 32-bit indices.
        X.indices, X.indptr = sparse.safely_cast_index_arrays(X)
        check_values(X.data, "the matrix")
        return X
    check_memory(16.0 * X.shape[0] * X.shape[1], "" if is_frame(X) else _STREAMING)
    if is_frame(X) or X.dtype.kind not in "biuf":
        return _from_frame(X)
    X = np.ascontiguousarray(X, np.float64)
    check_values(X, "the array")
    return X


def check_values(values: Any, where: str) -> None:
    largest = max(np.nanmax(values, initial=0), -np.nanmin(values, initial=0))
    if largest > MAX_VALUE:
        raise InputError(
            f"{where} holds a value of size {largest:g}, beyond the limit of {MAX_VALUE:g}. "
            "Replace it with a smaller value, or leave it empty."
        )


def _columns(frame: Any) -> Iterator[tuple[Any, Any]]:
    """A column of vectors, such as embeddings, gives one column for each of their places."""
    import pandas as pd

    for name, column in frame.items():
        filled: Any = column.dropna() if column.dtype.kind == "O" else ()
        if not isinstance(
            next(iter(filled.head(1) if len(filled) else ()), None), list | tuple | np.ndarray
        ):
            yield name, column
            continue
        try:
            vectors = np.array(filled.tolist(), np.float64).reshape(len(filled), -1)
        except (TypeError, ValueError):
            raise InputError(
                f"column {name!r} holds lists that are not vectors of numbers of one length. "
                "Join each into a text, or leave the column out."
            ) from None
        for _, place in pd.DataFrame(vectors, filled.index).reindex(frame.index).items():
            yield name, place


def _from_frame(X: Any) -> Any:
    import pandas as pd

    frame = pd.DataFrame(X).reset_index(drop=True)
    columns = {}
    for position, (name, column) in enumerate(_columns(frame)):
        kind = pd.api.types.infer_dtype(column)
        if kind in ("datetime64", "datetime", "date"):
            column = pd.to_datetime(column, utc=True) - pd.Timestamp(0, unit="s", tz="UTC")
        if kind in ("datetime64", "datetime", "date", "timedelta64", "timedelta"):
            column = pd.to_timedelta(column) / np.timedelta64(1, "D")
        if pd.api.types.infer_dtype(column) in _NUMERIC:
            columns[position] = pd.to_numeric(column).to_numpy(np.float64, na_value=np.nan)
            check_values(columns[position], f"column {name!r}")
        elif kind == "categorical" and column.array.categories.inferred_type == "string":
            codes, names = column.array.codes, column.array.categories.astype("string")
            used = np.bincount(codes[codes >= 0], minlength=len(names)) > 0
            columns[position] = pd.Categorical(names.where(used)).take(codes, allow_fill=True)
        else:
            columns[position] = pd.Categorical(column.astype("string"))
    if all(isinstance(column, np.ndarray) for column in columns.values()):
        return np.column_stack(list(columns.values()))
    return pd.DataFrame(columns)


_NUMERIC = {"floating", "integer", "mixed-integer-float", "decimal", "boolean", "empty"}

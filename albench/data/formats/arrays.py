"""NumPy files: a .npy matrix, or a .npz that holds X and perhaps y."""

import math
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from albench.contracts.arrays import Ints, is_sparse
from albench.contracts.errors import InputError
from albench.data.encoding.detection import split_sequences
from albench.data.features import check_memory, check_shape
from albench.data.formats.limits import check_archive
from albench.data.formats.options import ReadOptions
from albench.data.formats.series import sequence_table
from albench.data.formats.table import ROW_COLUMN, Table
from albench.data.guessing.labels import MULTI_LABEL
from albench.data.streamed import is_large

_LABEL_NAMES = ("y", "Y", "labels", "label", "target", "targets")


def read_arrays(path: Path, options: ReadOptions) -> Table:
    if path.suffix.lower() == ".npy":
        mapped = np.load(path, mmap_mode="r", allow_pickle=False)
        stored = {"X": mapped if is_large(mapped) and mapped.dtype == "e" else _native(mapped)}
    else:
        check_archive(path, bytes_per_byte=2)
        with np.load(path, allow_pickle=False) as arrays:
            stored = {"X": _sparse(path, arrays)} if "format" in arrays else _named(arrays)
    matrices = [name for name, array in stored.items() if array.ndim in (2, 3, 4)]
    key = "X" if "X" in matrices else matrices[0] if len(matrices) == 1 else None
    if key is None or stored[key].dtype.kind not in "biuf":
        raise InputError(
            "it must hold one matrix of numbers, rows × features. "
            "Save it with numpy.savez(path, X=X, y=y)."
        )
    X = stored[key]
    if X.ndim > 2 or "lengths" in stored:
        return _with_labels(_items_table(stored, key), stored, options)
    check_shape(*X.shape)
    if not is_large(X):
        check_memory(16.0 * X.size)

    def write(out: Path, rows: Ints, new_column: str | None) -> None:
        if out.suffix.lower() == ".npy":
            np.save(out, X[rows])
            return
        own = {name: a[rows] for name, a in stored.items() if a.shape[:1] == X.shape[:1]}
        own[key] = own[key].toarray() if is_sparse(X) else own[key]
        np.savez(out, **{**own, ROW_COLUMN: rows})

    table = Table([str(i) for i in range(X.shape[1])], write, matrix=X, has_header=False)
    return _with_labels(table, stored, options)


def _items_table(stored: dict[str, Any], key: str) -> Table:
    """Images, or sequences in hmmlearn's layout."""
    X = stored[key]
    check_shape(len(stored.get("lengths", X)), math.prod(X.shape[1:]))
    check_memory(16.0 * X.size)
    items = X if X.ndim > 2 else split_sequences(X, stored["lengths"])

    def write(out: Path, rows: Ints, new_column: str | None) -> None:
        if out.suffix.lower() == ".npy":
            if X.ndim == 2:
                raise InputError("a .npy file cannot hold sequences. Write a .npz or a .csv.")
            np.save(out, X[rows])
            return
        own = {name: a[rows] for name, a in stored.items() if a.shape[:1] == (len(items),)}
        own[key] = items[rows] if X.ndim > 2 else np.concatenate(items[rows])
        np.savez(out, **{**own, ROW_COLUMN: rows})

    if X.ndim == 2:
        return sequence_table(items, write)
    flat, shape = X.reshape(len(X), -1), (-1, *X.shape[1:])
    names = [str(i) for i in range(flat.shape[1])]
    return Table(
        names, write, matrix=flat, has_header=False, unpack=lambda rows: rows.reshape(shape)
    )


def _with_labels(table: Table, stored: dict[str, Any], options: ReadOptions) -> Table:
    labels = next((stored[name] for name in _LABEL_NAMES if name in stored), None)
    if labels is not None and labels.ndim == 2 and min(labels.shape) > 1:
        if not options.label_kind.is_multiple:
            raise InputError(f"its labels have the shape {labels.shape}. {MULTI_LABEL}")
        table.labels = pa.FixedSizeListArray.from_arrays(labels.ravel(), labels.shape[1])
    elif labels is not None:
        plain = labels.astype(str) if labels.dtype.kind == "S" else labels
        table.labels = pa.array(plain.ravel(), from_pandas=True)
    elif spare := [n for n, a in stored.items() if a.shape == (len(table),) and n != ROW_COLUMN]:
        table.why_no_target = (
            f"its array {spare[0]!r} may hold the labels. If so, save it under the name y, as in "
            "numpy.savez(path, X=X, y=y). If the matrix's last column does, pass --target -1."
        )
    if ROW_COLUMN in stored:
        table.row_numbers = pa.array(stored[ROW_COLUMN])
    return table


def _sparse(path: Path, arrays: Any) -> Any:
    check_shape(*arrays["shape"][[0, -1]].tolist())
    from scipy import sparse

    return sparse.load_npz(path).tocsr()


def _named(arrays: Any) -> dict[str, Any]:
    """An archive's arrays. Those of ``numpy.savez(path, X, y)`` get these names."""
    stored = {name: _native(array) for name, array in arrays.items()}
    if stored.keys() == {"arr_0", "arr_1"}:
        X, y = sorted(stored.values(), key=lambda array: -array.ndim)
        if y.shape in (X.shape[:1], (*X.shape[:1], 1)):
            return {"X": X, "y": y}
    return stored


def _native(array: Any) -> Any:
    """In this machine's byte order and in a width that Arrow has."""
    if not isinstance(array, np.ndarray):
        raise ValueError("it holds something other than an array")
    wanted = np.float64 if array.dtype.char in "eg" else array.dtype.newbyteorder("=")
    return array.astype(wanted, copy=False)

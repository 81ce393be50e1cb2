"""Links a prepared matrix to the rows as the user gave them.

Strategies, committees and wrappers all pass prepared matrices around, and a model that prepares its
own input may sit anywhere among them. So a matrix carries its own `Originals`: a sparse one as an
attribute, and an array as its ``base``. A subclass of ``ndarray`` would slow every operation on it.
"""

import copy
import sys
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from albench import progress
from albench.contracts.arrays import Floats, Ints, Matrix
from albench.contracts.errors import ContractError


def is_frame(X: Any) -> bool:
    return "pandas" in sys.modules and isinstance(X, sys.modules["pandas"].DataFrame)


def take(X: Any, rows: Ints) -> Any:
    """A copy of the given rows of an array, a sparse array or a frame."""
    return X.iloc[rows].reset_index(drop=True) if is_frame(X) else X[rows]


class Originals:
    """The rows ``table[positions]``, which are copied only when somebody reads them."""

    def __init__(self, table: Any, positions: Ints) -> None:
        self.table, self.positions = table, positions
        #: For the bytes of each prepared row, the rows of the matrix that have them.
        self.places: dict[bytes, list[int]] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Originals, (self.table, self.positions)

    @cached_property
    def rows(self) -> Any:
        return take(self.table, self.positions)


class _Base:
    """Lends an array's memory to a view. NumPy keeps it as that view's ``base``."""

    def __init__(self, array: Floats, originals: Originals) -> None:
        self.array, self.originals = array, originals
        self.__array_interface__ = array.__array_interface__


def link(prepared: Matrix, table: Any, positions: Ints) -> Matrix:
    """A view of ``prepared`` which knows that it was made from ``table[positions]``."""
    if isinstance(prepared, np.ndarray):
        return np.asarray(_Base(prepared, Originals(table, positions)))
    view = copy.copy(prepared)
    view.originals = Originals(table, positions)
    return view


def originals_of(X: Matrix) -> Originals | None:
    """What `link` attached to this matrix. Its slices and copies have no link."""
    found = getattr(X.base if isinstance(X, np.ndarray) else X, "originals", None)
    return found if isinstance(found, Originals) else None


def linked_rows(prepared: Matrix, rows: Ints) -> Matrix:
    """``prepared[rows]``, with its link."""
    part, whole = prepared[rows], originals_of(prepared)
    return part if whole is None else link(part, whole.table, whole.positions[rows])


def linked_blocks(prepared: Matrix, size: int) -> Iterator[tuple[Ints, Matrix]]:
    """All rows, at most ``size`` at a time and in any order, each block with its positions."""
    if hasattr(prepared, "prepared_blocks"):
        yield from prepared.prepared_blocks(size)
        return
    advance = progress.new_pass(prepared.shape[0])
    for start in range(0, prepared.shape[0], size):
        rows = np.arange(start, min(start + size, prepared.shape[0]))
        yield rows, linked_rows(prepared, rows)
        advance(len(rows))


def link_grown(grown: Matrix, prepared: Matrix, point: Floats) -> Matrix:
    """Link ``grown``, which is ``prepared`` and one more row: ``point`` in the user's units."""
    rows = as_given(prepared, prepared)
    if is_frame(rows):
        pd = sys.modules["pandas"]
        rows = pd.concat([rows, pd.DataFrame(point, columns=rows.columns)], ignore_index=True)
    else:
        rows = np.vstack([rows.toarray() if hasattr(rows, "toarray") else rows, point])
    return link(grown, rows, np.arange(grown.shape[0]))


def as_given(X: Matrix, pool: Matrix) -> Any:
    """The user's rows behind ``X``, which is a linked matrix or some rows of ``pool``."""
    if (whole := originals_of(pool)) is None:
        return X  # The model was fitted to the matrix itself.
    if (own := originals_of(X)) is not None:
        return own.rows
    if not whole.places:
        for position, key in enumerate(_keys(pool)):
            whole.places.setdefault(key, []).append(position)
    found = [whole.places.get(key, []) for key in _keys(X)]
    if not all(places and _all_equal(take(whole.rows, np.array(places))) for places in found):
        raise ContractError(
            "this model reads rows as the user gave them, and was asked about a point that is not "
            "one known row of the pool; read its outputs from state.predictions"
        )
    return take(whole.rows, np.array([places[0] for places in found], np.intp))


def _keys(X: Matrix) -> list[bytes]:
    if isinstance(X, np.ndarray):
        return [row.tobytes() for row in X]
    spans = zip(X.indptr[:-1], X.indptr[1:], strict=True)
    return [X.indices[a:b].astype(np.int64).tobytes() + X.data[a:b].tobytes() for a, b in spans]


def _all_equal(rows: Any) -> bool:
    import joblib

    if rows.shape[0] == 1:
        return True
    return len({joblib.hash(take(rows, np.array([row]))) for row in range(rows.shape[0])}) == 1

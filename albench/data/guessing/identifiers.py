"""Tells IDs from features. Rows are often numbered class by class, so an ID gives the label away.

No rule depends on the order of the rows, so sorting a pool changes nothing.
"""

import re
import shlex
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from albench.contracts.arrays import is_sparse
from albench.contracts.errors import InputError, suggest
from albench.contracts.originals import is_frame
from albench.data.encoding.choices import Choice, read_choices
from albench.data.encoding.detection import bare_items, kind_of
from albench.data.formats.options import listed
from albench.data.streamed import StoredRows

# Names are matched in lower case, with a space between their words.
_ROW_NAME = re.compile(r"|(row ?)?(id|index|idx|uuid|guid)|unnamed \d+.*|(index )?level 0")
_ID_NAME = re.compile(r"id .*|(.* )?(id|uuid|guid|identifier|(pm|pmc|user|item|doc|order|case)id)")
_SERIAL_NAME = re.compile(r"(.* )?(key|pk|no|nr|row|rownames?|serial|code)|.+ (number|num|idx)")
_TIME_NAME = re.compile(r"\b(year|month|week|day|date|hour|minute|second|time|age)s?\b")
# As r17, INV-2024/7 or a UUID. Words and dates are not codes.
_CODE = re.compile(r"(?!\d{4}-\d\d-\d\d)(?=.*\d)[\w.:/#{}-]+")
_FEWEST_ROWS = 20
_MANY_VALUES = 50


def is_id(name: str | None, cells: Any) -> bool:
    """Whether a column of numbers or of categories identifies its rows. It may have no name."""
    values = np.asarray(cells)
    if not may_be_id(name, values[pd.notna(values)][:200]):
        return False
    cells = pd.Series(cells).dropna().infer_objects()
    numeric = cells.dtype.kind in "iuf"
    if len(cells) < 3 or (numeric and (cells % 1 != 0).any()):
        return False
    words = "?" if name is None else _words(name)
    distinct = (cells if numeric else cells.astype(str)).nunique()
    share = distinct / len(cells)
    if _ROW_NAME.fullmatch(words):
        return bool(share > 0.5 or distinct > _FEWEST_ROWS)
    if _ID_NAME.fullmatch(words):
        # An ID that often repeats, such as a shop's, is a category. As a number it means nothing.
        return bool(share > 0.5 or (numeric and distinct > _MANY_VALUES))
    if len(cells) < _FEWEST_ROWS or share < 0.9:
        return False
    if _SERIAL_NAME.fullmatch(words):
        return True
    if not numeric:
        return bool(np.mean([bool(_CODE.fullmatch(str(cell))) for cell in cells]) > 0.9)
    counts_rows = distinct > 0.9 * (float(cells.max()) - float(cells.min()))
    # A small range that starts anywhere, under a name of its own, is a quantity such as an area.
    starts_like_count = name is None or cells.min() % 100 <= 1 or cells.max() >= 1000
    return bool(counts_rows and starts_like_count and not _TIME_NAME.search(words))


def may_be_id(name: str | None, sample: Any) -> bool:
    """A quick test of some cells, (m,), which fractions, dates and most categories fail."""
    sample = sample[pd.notna(sample)]
    kind = pd.api.types.infer_dtype(sample)
    if kind not in ("string", "integer", "floating", "empty"):
        return False
    if kind == "floating" and (sample != np.floor(sample.astype(float))).any():
        return False
    named = name is not None and any(one.fullmatch(_words(name)) for one in (_ROW_NAME, _ID_NAME))
    return named or len(set(sample.tolist())) >= 0.8 * len(sample)


def _words(name: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return " ".join(re.findall(r"[^\W_]+", spaced)).lower()


def ids_in_matrix(X: Any, names: list[str] | None = None) -> list[int]:
    """The positions of the IDs in an array, a sparse matrix or `StoredRows`."""
    X = X.tocsr() if is_sparse(X) else X
    head, found = X[:200], []
    suspects = 2 * np.ravel((head != 0).sum(axis=0)) > head.shape[0]
    if not is_sparse(head) and head.dtype.kind == "f":
        suspects &= ~(head > np.floor(head)).any(axis=0)
    for at in np.flatnonzero(suspects).tolist():
        name = names[at] if names else None
        # Few columns are read whole, since each may take a pass over a large file.
        if may_be_id(name, _cells(head[:, [at]])):
            column = X[:, [at]]
            if may_be_id(name, _cells(column[:20_000])) and is_id(name, _cells(column)):
                found.append(at)
    return found


def _cells(column: Any) -> Any:
    cells = np.ravel(column.toarray() if is_sparse(column) else column)
    return cells.astype(np.float64) if cells.dtype.kind == "f" else cells


def id_note(column: str | int) -> str:
    """What the user is told of an ID, which is given by its name or its position."""
    return (
        f"column {column!r} looks like an ID, and is left out. To use it as a feature, pass "
        f"--keep {shlex.quote(str(column))}"
    )


@dataclass(frozen=True)
class WithoutIds:
    """What `without_ids` leaves of a user's rows.

    Attributes:
        X: The rows, in the form in which they came.
        embed: The choices of encoders, for the columns that are left.
        ids: The name of each column that is left out, or else its position, by its position.
    """

    X: Any
    embed: list[Choice]
    ids: dict[int, str | int]


def without_ids(X: Any, keep: Any = (), embed: Any = None) -> WithoutIds:
    """Leaves the IDs out of a table from Python, unless it has no other column.

    Args:
        keep: The names or positions of columns that stay in any case, or True for all.
    """
    choices, table = read_choices(embed), X
    if isinstance(X, list | tuple) and bare_items(X) is None:
        table = np.asarray(X, object)
    if keep is True or len(getattr(table, "shape", ())) != 2:
        return WithoutIds(X, choices, {})
    names = list(table.columns) if is_frame(table) else range(table.shape[1])
    if is_frame(table):
        found = [
            at
            for at, (name, cells) in enumerate(table.items())
            if is_id(name if isinstance(name, str) else None, cells)
        ]
    else:
        if not isinstance(table, StoredRows):
            table = table.tocsr() if is_sparse(table) else np.asarray(table)
        found = ids_in_matrix(table)
    kept = {_position(choice.column, names) for choice in choices}
    for column in listed(() if keep is False else keep):
        if (at := _position(column, names)) is None:
            hint = suggest(str(column), map(str, names[:1000]))
            raise InputError(f"there is no column {column!r} to keep. {hint}")
        kept.add(at)
    ids = [at for at in found if at not in kept and not _holds_items(table, at)]
    if len(ids) in (0, len(names)):
        return WithoutIds(X, choices, {})
    for place, (column, encoder) in enumerate(choices):
        if isinstance(column, int) and not (is_frame(table) and column in names):
            choices[place] = Choice(column - sum(at < column for at in ids), encoder)
    return WithoutIds(without_columns(table, ids), choices, {at: names[at] or at for at in ids})


def without_columns(X: Any, positions: list[int]) -> Any:
    """A frame, an array, a CSR matrix or `StoredRows`, less some columns."""
    others = np.delete(np.arange(X.shape[1]), positions)
    return X.iloc[:, others] if is_frame(X) else X[:, others]


def _holds_items(table: Any, position: int) -> bool:
    cells = table.iloc[:, position] if is_frame(table) else pd.Series(_cells(table[:, [position]]))
    return kind_of(cells) is not None


def _position(column: Any, names: Any) -> int | None:
    if column in names:
        return int(names.index(column))
    return column if isinstance(column, int) and 0 <= column < len(names) else None

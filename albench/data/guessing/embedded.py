"""The columns of a table that go to encoders, and the table's rows as the user wrote them."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from albench.data.encoding.choices import Choice, read_choices
from albench.data.encoding.detection import kind_of
from albench.data.formats.options import ReadOptions
from albench.data.formats.table import Table
from albench.data.guessing.cells import cleaned, declared_cells, is_text, repeats_much
from albench.data.guessing.vectors import read_vectors

#: Columns are interleaved several times as fast in blocks of rows that stay in the cache.
_CACHED_ROWS = 4096
_WORDED = r"[A-Za-z][^A-Za-z]*\s|[^\x00-\x7f]|\.[A-Za-z]{3,4}\s*$"


def named_choices(table: Table, options: ReadOptions) -> list[Choice]:
    """The choices of ``--embed``, each column under the table's own spelling of its name."""
    choices = []
    for column, encoder in read_choices(options.embed):
        position = None if column is None else table.lookup(column)
        choices.append(Choice(column if position is None else table.names[position], encoder))
    return choices


def item_columns(
    table: Table, options: ReadOptions, positions: list[int], choices: list[Choice]
) -> dict[int, Any]:
    """The cells of those columns that are named for an encoder, or hold free text or images.

    A column of vectors that are written as text gives their numbers, as an array (n, length).
    """
    named = {choice.column for choice in choices}
    found = {}
    for position in positions:
        column = table.column(position)
        if pa.types.is_dictionary(column.type) and table.names[position] in named:
            column = column.dictionary_decode()
        if table.names[position] in named or "binary" in str(column.type).partition("<")[0]:
            found[position] = column.to_pandas()
        elif is_text(column) and (vectors := read_vectors(table, position, options)) is not None:
            found[position] = vectors
        elif is_text(column) and _may_hold_items(column):
            tidy = declared_cells if position in table.declared_text else cleaned
            gaps = tidy(column, options).is_null()
            cells = pa.compute.if_else(gaps, None, column).to_pandas()
            if kind_of(cells):
                found[position] = cells
    return found


def _may_hold_items(column: Any) -> bool:
    """A quick test, which most columns of numbers and categories fail."""
    # Each match has a letter or a sign beyond ASCII, and so a byte above the digits.
    if np.frombuffer(column.buffers()[2] or b"", np.uint8).max(initial=0) <= ord("9"):
        return False
    cells = column.unique() if repeats_much(column) else column
    return bool(pa.compute.any(pa.compute.match_substring_regex(cells, _WORDED)).as_py())


def assemble(table: Table, columns: dict[int, Any]) -> tuple[Any, Any]:
    """The features, and the rows for a model that prepares its own input.

    Those have the file's column names, and its own spelling of categories.
    """
    names, cleaned_values, as_spelt = [], [], []
    for position, values in columns.items():
        name, parts = table.names[position], list(values.T) if values.ndim == 2 else [values]
        names += [f"{name}[{at}]" for at in range(len(parts))] if values.ndim == 2 else [name]
        cleaned_values += parts
        as_spelt += [_as_spelt(table, position, part) for part in parts]
    if all(isinstance(values, np.ndarray) for values in columns.values()):
        X = np.empty((len(table), len(names)))
        for start in range(0, len(X), _CACHED_ROWS):
            for place, values in enumerate(cleaned_values):
                X[start : start + _CACHED_ROWS, place] = values[start : start + _CACHED_ROWS]
        return X, pd.DataFrame(X, columns=names, copy=False) if table.has_header else X
    # The first is only passed on to `Dataset`, which copies it.
    X = pd.DataFrame(dict(enumerate(cleaned_values)), copy=False).set_axis(names, axis=1)
    given = pd.DataFrame(dict(enumerate(as_spelt))).set_axis(names, axis=1)
    return X, given


def _as_spelt(table: Table, position: int, values: Any) -> Any:
    if isinstance(values, pd.Categorical):
        cells = table.column(position).cast(pa.large_string())
        return pa.compute.utf8_trim_whitespace(cells).to_pandas().where(~values.isna())
    # An empty cell is an empty text, since a vectoriser refuses a gap.
    return values.fillna("") if isinstance(values, pd.Series) else values

"""Splits a table into features, labels and costs, and says what looks wrong about it."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from albench.contracts.arrays import is_sparse
from albench.contracts.errors import InputError
from albench.data.encoding.choices import Choice
from albench.data.formats.options import DIVIDING, ReadOptions, listed
from albench.data.formats.table import ROW_COLUMN, Table
from albench.data.guessing.cells import Converter, cleaned, is_text
from albench.data.guessing.embedded import assemble, item_columns, named_choices
from albench.data.guessing.labels import MULTI_LABEL
from albench.data.guessing.labels import read_labels as read_labels
from albench.data.guessing.nominal import matrix_features
from albench.data.guessing.totals import total_row_notes
from albench.data.streamed import StoredRows

_ID_NAME = re.compile(
    r"(?i:(^|[\s_.])(id|uuid|key|index|row|no\.?|nr\.?)$|^id[\s_.]|^$)|[a-z]I[dD]$"
)
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?|[-+]?inf")
# Three numbers or more in brackets, as Python or NumPy prints a vector.
_VECTOR = r"^\s*\[\s*-?\d+\.[-+.\de]*([\s,]+[-+.\de]+){2,}\s*\]\s*$"


@dataclass
class Features:
    """A table's feature columns.

    Attributes:
        X: Their cleaned values. The cells of columns that are to be encoded stay as they were.
        given: The same with the file's column names and its own spelling of categories.
        embed: The choices of ``--embed``, with each column under its name in ``X``.
    """

    X: Any
    costs: Any
    notes: list[str]
    given: Any
    embed: list[Choice]


def feature_columns(table: Table, options: ReadOptions, target: int | None) -> list[int]:
    left_out = {target, *table.find_all(options.no_features)}
    if table.unpack is not None and left_out != {None}:
        if options.target is None and target is not None:
            raise InputError(table.target_doubt or "it holds no labels, which a comparison needs.")
        raise InputError(
            "its rows are sequences or images, and have no columns. Leave out the options that "
            "name one, such as --target and --drop."
        )
    kept = [i for i, name in enumerate(table.names) if i not in left_out and name != ROW_COLUMN]
    if not kept:
        hint = (
            " If its cells were not told apart, set --delimiter." if len(table.names) == 1 else ""
        )
        raise InputError(f"no column is left as a feature.{hint}")
    return kept


def read_features(table: Table, options: ReadOptions, target: int | None) -> Features:
    kept, converter = feature_columns(table, options, target), Converter(table, options)
    costs = None if options.cost is None else converter.convert(table.find(options.cost))
    embed = named_choices(table, options)
    if table.matrix is not None:
        X = matrix_features(table, kept) if table.unpack is None else table.unpack(table.matrix)
        return Features(X, costs, table.notes + _unheeded(table, options, kept), None, embed)
    as_text = table.find_all(listed(options.text))
    items = item_columns(table, options, [at for at in kept if at not in as_text], embed)
    columns = {at: converter.feature(at, at in as_text) for at in kept if at not in items}
    notes = [*table.notes, *converter.notes, *total_row_notes(table, columns)]
    vectors = [at for at in kept if at not in as_text and _spells_vectors(table.column(at))]
    notes += [
        f"{table.title(at)} holds vectors written as text, which are not read as numbers. Give "
        "each place a column, or save them as lists in Parquet or JSON Lines"
        for at in vectors
    ]
    for position, values in columns.items():
        if isinstance(values, np.ndarray) and np.isinf(values).any():
            where = f"{table.place(int(np.isinf(values).argmax()))}, {table.title(position)}"
            raise InputError(f"{where} is infinite. Mend it, or name it as a gap with --missing.")
        if position in vectors:
            continue
        if position not in converter.dates and _looks_like_id(
            values, table.names[position], position
        ):
            name = table.names[position] if table.has_header else ""
            notes.append(
                f"{table.title(position)} looks like an ID, yet is used as a feature. "
                f"Leave it out with --drop {name if name.isidentifier() else position}"
            )
    X, given = assemble(table, dict(sorted((columns | items).items())))
    return Features(X, costs, notes, given, embed)


def _unheeded(table: Table, options: ReadOptions, kept: list[int]) -> list[str]:
    """Warnings of the options that a matrix's features do not follow."""
    notes = []
    if table.find_all(listed(options.text)).intersection(kept) - table.levels.keys():
        notes.append(
            "its columns are always numbers, so --text has no effect. For categories, save it as "
            "a .csv or .parquet file"
        )
    for mark in map(str, listed(options.missing)):
        if _NUMBER.fullmatch(mark) and _holds(table.matrix, kept, float(mark)):
            notes.append(
                f"{mark} among its features is read as a number, since --missing does not apply "
                "to them in this format. Store each gap as NaN"
            )
    return notes


def _holds(matrix: Any, columns: list[int], value: float) -> bool:
    if is_sparse(matrix):
        return bool((matrix[:, columns].data == value).any())
    stored = matrix if isinstance(matrix, StoredRows) else StoredRows([matrix])
    return any((block == value).any() for _, block in stored[:, columns].blocks())


def read_division(table: Table, options: ReadOptions) -> dict[str, Any]:
    """`Dataset`'s keywords for the split, group and time columns."""
    found = {}
    for keyword, option in DIVIDING.items():
        if (name := getattr(options, option)) is None:
            continue
        position = table.find(name)
        if keyword == "times":
            found[keyword] = np.asarray(Converter(table, options).convert(position))
            continue
        # As text, so that the groups 007 and 7 stay apart, and a 1 is not taken to mark a test row.
        cells = cleaned(table.column(position).cast(pa.large_string()), options, gaps=())
        found[keyword] = cells.to_numpy(zero_copy_only=False)
    return found


def _spells_vectors(column: Any) -> bool:
    if not is_text(column):
        return False
    return bool(pc.any(pc.match_substring_regex(column[:5], _VECTOR)).as_py())


def _looks_like_id(values: Any, name: str, position: int) -> bool:
    head = values[:5000]
    if len(head) < 10:
        return False
    if not isinstance(head, np.ndarray):
        return len(set(head.codes)) > 0.9 * len(head)
    if not (head == np.round(head)).all() or len(np.unique(head)) < 0.9 * len(head):
        return False
    return position == 0 or bool(_ID_NAME.search(name) or (np.diff(head) == 1).all())


def read_target(table: Table, position: int | None, options: ReadOptions) -> Any:
    """The labels in a column, or those that the format keeps apart."""
    if position is None:
        return read_labels(table.labels, options)
    if options.target is None:
        if table.target_doubt:
            raise InputError(table.target_doubt)
        for name in (name for name, parts in table.vectors.items() if position in parts):
            raise InputError(
                f"its last column, {name!r}, holds lists. Name the labels with --target. "
                f"{MULTI_LABEL}"
            )
    if options.label_kind.is_numeric:
        # Numbers are spelt as in the features, with thousands, currencies and decimal commas.
        return np.asarray(Converter(table, options).convert(position))
    return read_labels(table.column(position), options, position in table.declared_text)

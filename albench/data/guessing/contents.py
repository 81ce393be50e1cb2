"""Splits a table into features, labels and costs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from albench.contracts.errors import InputError
from albench.data.encoding.choices import Choice
from albench.data.formats.options import DIVIDING, Column, ReadOptions, listed
from albench.data.formats.table import ROW_COLUMN, Table
from albench.data.guessing.cells import Converter, cleaned
from albench.data.guessing.embedded import assemble, item_columns, named_choices
from albench.data.guessing.identifiers import id_note, ids_in_matrix, is_id, may_be_id
from albench.data.guessing.labels import MULTI_LABEL
from albench.data.guessing.labels import read_labels as read_labels
from albench.data.guessing.nominal import matrix_features
from albench.data.guessing.tags import tag_labels, with_tag_columns
from albench.data.guessing.totals import refuse_total_row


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


def find_labels(table: Table, options: ReadOptions) -> tuple[Table, int | None]:
    """The column of labels; or None, and a table that keeps them apart."""
    if not options.targets:
        if table.labels is not None:
            return table, None
        others = table.find_all(options.no_features)
        return table, max(set(range(len(table.names))) - others, default=None)
    if not options.label_kind.is_multiple:
        return table, table.find(options.targets[0])
    first, *rest = positions = sorted(table.find_all(options.targets))
    if not rest:
        return table, first
    if first in table.lists and not options.targets[1:]:  # Lists of one length were spread.
        return replace(table, metadata={*table.metadata, *rest}), first
    return with_tag_columns(table, positions, options), None


def feature_columns(table: Table, options: ReadOptions, target: int | None) -> list[int]:
    left_out = {target, *table.metadata, *table.find_all(options.no_features)}
    if table.unpack is not None and left_out != {None}:
        if options.target is None and target is not None:
            raise InputError(table.why_no_target or "it holds no labels, which a comparison needs.")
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


def id_columns(
    table: Table, options: ReadOptions, target: int | None, earlier: Sequence[Column] = ()
) -> list[int]:
    """The positions of the IDs among the feature columns. If all are IDs, they all stay.

    Args:
        earlier: The names of the columns that were IDs before the table grew or was edited.
    """
    columns = feature_columns(table, options, target)
    named = table.find_all([*listed(options.keep), *listed(options.text)])
    encoded = {choice.column for choice in named_choices(table, options)}
    named |= table.levels.keys()
    free = [at for at in columns if at not in named and table.names[at] not in encoded]
    if table.unpack is not None:
        return []
    known = set(free).intersection(map(table.lookup, earlier))
    if table.matrix is not None:
        found = ids_in_matrix(table.matrix, table.names if table.has_header else None)
        ids = sorted(set(found).intersection(free))
    else:
        # Files with no header usually begin with a serial number, if they have one.
        names = table.names if table.has_header else ["serial", *[None] * len(table.names)]
        free = [at for at in free if _is_worth_converting(table.column(at), names[at])]
        items, converter = item_columns(table, options, free, []), Converter(table, options)
        cells = {at: converter.feature(at) for at in free if at not in items}
        ids = [at for at in cells if at not in converter.dates and is_id(names[at], cells[at])]
    ids = sorted(known.union(ids))
    return ids if len(ids) < len(columns) else []


def _is_worth_converting(column: Any, name: str | None) -> bool:
    """Whether a column may be an ID, judged by the text of its first cells."""
    if pa.types.is_nested(column.type) or "binary" in str(column.type):
        return False
    head = column[:200].drop_null().cast(pa.large_string())
    if pc.any(pc.match_substring_regex(head, r"^\s*[-+]?\d*\.\d*[1-9]")).as_py():
        return False
    return may_be_id(name, head.to_numpy(zero_copy_only=False))


def id_names(table: Table, ids: list[int]) -> list[str | int]:
    """Each column's name or, if the table has no header, its position."""
    return [table.names[at] if table.has_header else at for at in ids]


def read_features(
    table: Table, options: ReadOptions, target: int | None, ids: list[int]
) -> Features:
    """A table's features, without the columns ``ids``."""
    kept = [at for at in feature_columns(table, options, target) if at not in ids]
    converter = Converter(table, options)
    costs = None if options.cost is None else converter.convert(table.find(options.cost))
    embed, as_text = named_choices(table, options), table.find_all(listed(options.text))
    notes = [*table.notes, *map(id_note, id_names(table, ids))]
    if table.matrix is not None:
        if as_text.intersection(kept) - table.levels.keys():
            notes.append(
                "its columns are always numbers, so --text has no effect. For categories, save it "
                "as a .csv or .parquet file"
            )
        X = table.unpack(table.matrix) if table.unpack else matrix_features(table, kept, options)
        return Features(X, costs, notes, None, embed)
    items = item_columns(table, options, [at for at in kept if at not in as_text], embed)
    columns = {at: converter.feature(at, at in as_text) for at in kept if at not in items}
    for position, values in columns.items():
        if isinstance(values, np.ndarray) and np.isinf(values).any():
            where = f"{table.place(int(np.isinf(values).argmax()))}, {table.title(position)}"
            raise InputError(f"{where} is infinite. Fix it, or declare it with --missing.")
    refuse_total_row(table, columns)
    X, given = assemble(table, dict(sorted((columns | items).items())))
    return Features(X, costs, notes + converter.notes, given, embed)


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


def read_target(table: Table, position: int | None, options: ReadOptions) -> Any:
    """The labels in a column, or those that the format keeps apart."""
    is_multiple = options.label_kind.is_multiple
    if position is None:
        return (
            tag_labels(table, None, options) if is_multiple else read_labels(table.labels, options)
        )
    if options.target is None:
        if table.why_no_target:
            raise InputError(table.why_no_target)
        for name in (name for name, parts in table.vectors.items() if position in parts):
            raise InputError(
                f"its last column, {name!r}, holds lists. Name the labels with --target."
                + ("" if is_multiple else f" {MULTI_LABEL}")
            )
    if is_multiple:
        return tag_labels(table, position, options)
    if options.label_kind.is_numeric:
        # Numbers are spelt as in the features, with thousands, currencies and decimal commas.
        return np.asarray(Converter(table, options).convert(position))
    return read_labels(table.column(position), options, position in table.declared_text)

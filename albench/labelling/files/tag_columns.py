"""Tags that a file spreads over several columns."""

from collections.abc import Collection
from dataclasses import replace
from functools import reduce

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from albench.contracts.arrays import is_sparse
from albench.contracts.errors import InputError
from albench.data.formats.options import ReadOptions
from albench.data.formats.table import Table
from albench.data.guessing.tags import with_tag_columns
from albench.labelling.files.vocabulary import SKIP_MARKS
from albench.labelling.matching.spelling import as_text


def with_tags_as_labels(
    table: Table, targets: list[str], classes: list[str], options: ReadOptions
) -> tuple[Table, set[int]]:
    """Gather a table's tags into its ``labels``, if they are in several of its columns.

    Those columns are emptied, so that a row is recognised before and after it is labelled.

    Args:
        targets: The names of several 0/1 columns, or the name of one column of lists.
        classes: All known tags. One that was added after the ``targets`` may have a column too.

    Returns:
        The table, and the positions of those columns.
    """
    positions: Collection[int] = table.find_all(table.tags)
    if len(targets) == 1 and targets[0] in table.vectors:  # Its lists are all of one length.
        positions = table.vectors[targets[0]]
        labels = table.lists[min(positions)]
        table = replace(table, labels=labels, metadata={*table.metadata, *positions})
    elif targets[1:] and not positions and any(table.lookup(one) is not None for one in targets):
        if table.matrix is None and not table.has_header:
            raise InputError("it has no header, so its tags have no names. Give it one.")
        names = [*targets, *(name for name in classes if name in table.names)]
        positions = list(dict.fromkeys(map(table.find, names)))
        table = _with_skips(table, positions, options)
    return _emptied(table, positions, np.ones(len(table), bool)), set(positions)


def _with_skips(table: Table, positions: list[int], options: ReadOptions) -> Table:
    """A mark such as ``?`` in one of the columns skips the row."""
    if table.matrix is not None:
        return with_tag_columns(table, positions, options)
    pattern = rf"(?i)^\s*({SKIP_MARKS.pattern.removeprefix('(?i)')})\s*$"
    marked = (pc.match_substring_regex(as_text(table.column(at)), pattern) for at in positions)
    skipped = reduce(pc.or_, marked).to_numpy(zero_copy_only=False)
    table = with_tag_columns(_emptied(table, positions, skipped), positions, options)
    skip = pa.scalar(["?"], table.labels.type)
    return replace(table, labels=pc.if_else(skipped, skip, table.labels))


def _emptied(table: Table, positions: Collection[int], rows: np.ndarray) -> Table:
    """The table with nulls in some columns of some rows. In a matrix, those columns are all 0."""
    if not positions:
        return table
    if table.matrix is None:
        kept = pa.array(np.arange(len(table)), mask=rows)
        columns = [
            one.take(kept) if at in positions else one for at, one in enumerate(table.columns)
        ]
        return replace(table, columns=columns)
    is_kept = ~np.isin(np.arange(len(table.names)), list(positions))
    if not is_sparse(table.matrix):
        return replace(table, matrix=np.where(is_kept, table.matrix, 0))
    matrix = table.matrix.tocsr(copy=True)
    matrix.data[~is_kept[matrix.indices]] = 0
    matrix.eliminate_zeros()
    return replace(table, matrix=matrix)

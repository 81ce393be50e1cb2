"""The log keeps a copy of each row that it mentions, by which it finds the row again."""

import json
import os
from collections import defaultdict
from typing import Any

import numpy as np
import pyarrow as pa
from scipy import sparse

from albench.contracts.arrays import Ints
from albench.contracts.errors import InputError
from albench.data.encoding.images import SUFFIXES
from albench.data.formats.table import ROW_COLUMN, Table
from albench.data.reading import folder_of
from albench.labelling.campaign.log import Item
from albench.labelling.files.label_files import LabelFile
from albench.labelling.files.pools import Pool
from albench.labelling.matching.cells import CHECK, cells_of
from albench.labelling.matching.matcher import Sought, listing


def items_of(pool: Pool, rows: Ints) -> list[Item]:
    """Copies of some rows of the pool."""
    table = pool.whole
    numbers = np.where(rows < len(pool.table), rows, -1).tolist()
    if table.matrix is None:
        named = named_columns(pool)
        columns = [cells_of(table, at, rows, None).to_pylist() for at in named.values()]
        records = (dict(zip(named, cells, strict=True)) for cells in zip(*columns, strict=True))
        return [Item(n, None, json.dumps(one)) for n, one in zip(numbers, records, strict=True)]
    digests, part = cells_of(table, CHECK, rows, pool.target), sparse.csr_array(table.matrix[rows])
    spans = zip(part.indptr[:-1], part.indptr[1:], strict=True)
    cells = (json.dumps([part.indices[a:b].tolist(), part.data[a:b].tolist()]) for a, b in spans)
    return list(map(Item, numbers, digests.to_pylist(), cells))


def named_columns(pool: Pool) -> dict[str, int]:
    """The position of each column but the labels, by a name that no other has."""
    found: dict[str, int] = {}
    for position, name in enumerate(pool.table.names):
        if position not in pool.label_positions and name != ROW_COLUMN:
            found[f"{name} ({position})" if name in found else name] = position
    return found


def locate(pool: Pool, items: list[Item], hints: list[int], kept: list[bool]) -> tuple[Ints, int]:
    """The row of `Pool.whole` that each item is now, and how many are there with no cell edited.

    An item that has left the pool is added below it if it is to be ``kept``, unless its image has
    gone too. Any other gets −1.
    """
    rows, unchanged = np.full(len(items), -1, np.intp), 0
    if any((item.digest is None) != (pool.table.matrix is None) for item in items):
        raise InputError(f"{pool.path} is another kind of file than this campaign's pool was.")
    records: list[dict[str, str]] = [
        {} if item.digest else json.loads(item.cells) for item in items
    ]
    # Rows that were copied before the pool gained a column are sought without it.
    groups: dict[tuple[str, ...], list[int]] = defaultdict(list)
    for number, record in enumerate(records):
        groups[tuple(record)].append(number)
    named = named_columns(pool)
    for names, members in groups.items():
        columns = {
            named[name]: pa.array([records[one][name] for one in members], pa.large_string())
            for name in names
            if name in named
        }
        if pool.table.matrix is not None:
            columns = {CHECK: pa.array([items[one].digest for one in members], pa.large_string())}
        if not columns:
            raise InputError(
                f"{pool.path} has none of this campaign's columns ({listing(list(names))}). "
                "Restore their names, or name the right file with --pool."
            )
        numbers = np.array([hints[one] for one in members])
        place = _place_in_log(members, items)
        found = pool.matcher.find(Sought(columns, numbers, place, distinct=True))
        rows[members] = found.rows
        unchanged += int((found.rows >= 0).sum()) - len(found.edited)
    _, firsts = np.unique(rows, return_index=True)
    rows[np.setdiff1d(np.arange(len(rows)), firsts)] = -1
    left = np.flatnonzero((rows < 0) & np.array(kept, bool))
    if (gone := left[[not _lacks_image(pool, records[one]) for one in left]]).size:
        file = _as_file(pool, [items[one] for one in gone], [records[one] for one in gone])
        rows[gone] = pool.add_rows(file, np.arange(len(gone)))
    return rows, unchanged


def _lacks_image(pool: Pool, record: dict[str, str]) -> bool:
    cells = [
        record.get(name, "") for name, at in named_columns(pool).items() if at not in pool.ignored
    ]
    images = [cell for cell in cells if cell.lower().endswith(tuple(SUFFIXES))]
    # Unlike Path.exists, this takes a text that is too long for a file's name.
    return not all(map(os.path.exists, (folder_of(pool.path) / image for image in images)))


def _place_in_log(members: list[int], items: list[Item]) -> Any:
    return lambda row: f"the row that the campaign knew as number {items[members[row]].number}"


def _as_file(pool: Pool, items: list[Item], records: list[dict[str, str]]) -> LabelFile:
    table = Table(list(pool.table.names), lambda *_: None, has_header=False)
    if pool.table.matrix is None:
        name_at = {position: name for name, position in named_columns(pool).items()}
        table.columns = [
            pa.array(
                [one.get(name_at.get(at, ""), "") or None for one in records], pa.large_string()
            )
            for at in range(len(table.names))
        ]
    else:
        places, values = zip(*(json.loads(item.cells) for item in items), strict=True)
        starts = np.cumsum([0, *map(len, places)])
        indices = np.concatenate(places).astype(np.intp)
        shape = len(items), max(len(table.names), indices.max(initial=0) + 1)
        table.matrix = sparse.csr_array((np.concatenate(values), indices, starts), shape)
    return LabelFile("the campaign's log", table, pool.table)

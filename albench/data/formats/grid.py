"""Collects rows of text into a table, checking each row's length."""

from array import array
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from albench.contracts.errors import InputError
from albench.data.features import check_shape
from albench.data.formats.options import ReadOptions
from albench.data.formats.table import Table, Writer
from albench.data.guessing.layout import HEAD, find_layout

#: The line on which a row starts, from 1, and its cells.
Row = tuple[int, list[str]]

_CHUNK_CELLS = 500_000


def filled(
    rows: Iterator[Row], options: ReadOptions, blank: list[int] | None = None
) -> Iterator[Row]:
    """Without the lines that the user skips, and blank rows, whose lines ``blank`` receives."""
    skip = options.skip_rows or 0
    for row in rows:
        if row[0] > skip and any(map(str.strip, row[1])):
            yield row
        elif row[1] and blank is not None:
            blank.append(row[0])


def read_grid(
    rows: Iterator[Row],
    options: ReadOptions,
    write: Writer,
    at_once: Callable[[Table, list[Row], int], list[pa.Array] | None] | None = None,
) -> tuple[Table, int | None]:
    """The table, and the line of its header.

    Args:
        at_once: Given a table of the names alone, the first rows and the width, it returns the
            columns if each line from the first of those on is such a row, or else None.
    """
    blank: list[int] = []
    rows = filled(rows, options, blank)
    head = list(islice(rows, HEAD))
    if not head:
        raise InputError("it holds no rows.")
    layout = find_layout([cells for _, cells in head], options)
    body, width = head[layout.start + layout.header :], layout.width
    if not body:
        raise InputError("it holds a header and no rows.")
    check_shape(0, width - 1)
    names, (first_line, first) = [str(position) for position in range(width)], head[layout.start]
    if layout.header:
        names = [name.strip() for name in first[:width]]
        if any(map(str.strip, first[width:])):
            raise _ragged(body[0], len(first))
    lines: Sequence[int]
    named = Table(names, write, has_header=layout.header)
    if at_once and len(head) == HEAD and (columns := at_once(named, body, width)):
        lines = range(body[0][0], body[0][0] + len(columns[0]))
    else:
        columns, lines = _columns(chain(body, rows), width)

    def is_empty(column: pa.Array) -> bool:
        if column.type == pa.float64():
            return False
        parts = (pc.utf8_trim_whitespace(part) for part in (column[:HEAD], column))
        return not any(pc.any(pc.not_equal(part, "")).as_py() for part in parts)

    if not all(map(is_empty, columns[len(names) :])):
        raise _ragged(body[0], len(names))
    # Spreadsheets save empty columns beside a table.
    kept = [
        position
        for position, name in enumerate(names)
        if (layout.header and name) or not is_empty(columns[position])
    ]
    kept = list(range(kept[0], kept[-1] + 1))
    table = Table(
        [names[position] if layout.header else str(n) for n, position in enumerate(kept)],
        write,
        [columns[position] for position in kept],
        has_header=layout.header,
        lines=lines,
    )
    for line, cells in head[: layout.start]:
        title = " ".join(" ".join(cells).split())[:60]
        table.notes.append(f"line {line} ({title!r}) was taken for a title; see --skip-rows")
    if between := [line for line in blank if first_line < line < lines[-1]]:
        table.notes.append(
            f"blank rows are left out: {len(between):,}, the first on line {between[0]}"
        )
    return table, first_line if layout.header else None


def _columns(rows: Iterator[Row], width: int) -> tuple[list[pa.Array], "array[int]"]:
    chunks, flat, lines = [], [], array("q")
    for row in rows:
        if len(row[1]) != width:
            raise _ragged(row, width)
        lines.append(row[0])
        flat += row[1]
        if len(flat) >= _CHUNK_CELLS:
            chunks.append(pa.array(flat, pa.large_string()))
            flat = []
    cells = pa.concat_arrays([*chunks, pa.array(flat, pa.large_string())])
    del chunks
    return [cells.take(np.arange(first, len(cells), width)) for first in range(width)], lines


def _ragged(row: Row, width: int) -> InputError:
    return InputError(
        f"line {row[0]} has {len(row[1])} cells, but the table has {width} columns. "
        "Fix or remove that line, or set --delimiter or --skip-rows."
    )

"""Reads labels that are sets of tags: from 0/1 columns, from lists, or from cells of text."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from albench.contracts.arrays import is_sparse
from albench.contracts.errors import InputError
from albench.data.formats.options import ReadOptions
from albench.data.formats.table import Table
from albench.data.formats.typed import is_list
from albench.data.guessing.cells import GAPS, cleaned, declared_cells, is_text
from albench.data.guessing.labels import classes_of
from albench.targets.tag_reading import is_bracketed, read_tags, split_tags

_YES = "1", "1.0", "1,0", "true", "yes", "y", "x"
_NO = "0", "0.0", "0,0", "false", "no", "n"
_FLAGS = dict.fromkeys(_YES, 1) | dict.fromkeys(_NO, 0)
_BLANK, _NO_FLAG = -1, 2


def with_tag_columns(table: Table, positions: Sequence[int], options: ReadOptions) -> Table:
    """The table with some 0/1 columns as its labels, and no longer among its features.

    A row that is blank in all of them has no label. Other blanks count as 0, unless the file shows
    that it writes its zeros out.
    """
    from scipy import sparse

    by_column = replace(table, matrix=table.matrix.tocsc()) if is_sparse(table.matrix) else table
    having, (ones, zeros) = [], np.zeros((2, len(table)), np.intp)
    for position in positions:
        flags = _flags(by_column.column(position), options)
        for row in np.flatnonzero(flags == _NO_FLAG)[:1]:
            raise InputError(
                f"{table.place(row)}, {table.title(position)} is not 0 or 1. Each of several "
                "targets says whether a row has one tag. Fix the cell, or check --target."
            )
        having.append(np.flatnonzero(flags == 1))
        ones += flags == 1
        zeros += flags == 0
    is_gap = ones + zeros == 0
    if (ones * zeros).any():
        for row in np.flatnonzero(~is_gap & (ones + zeros < len(positions)))[:1]:
            raise InputError(
                f"{table.place(row)} is blank for some tags only. Give it 0 or 1 for each, or "
                "leave all blank if it is not labelled yet."
            )
    ends, rows = np.cumsum([0, *map(len, having)]), np.concatenate(having)
    matrix = sparse.csc_array((np.ones(len(rows)), rows, ends), (len(table), len(having))).tocsr()
    # The keys of a JSON object are columns named object.key.
    prefix = "" if options.targets[1:] else f"{options.target}."
    names = [table.names[position].removeprefix(prefix) for position in positions]
    tags = pa.array(names, pa.large_string()).take(matrix.indices)
    labels = pa.LargeListArray.from_arrays(matrix.indptr, tags, mask=pa.array(is_gap))
    return replace(table, labels=labels, tags=names, metadata={*table.metadata, *positions})


def _flags(column: Any, options: ReadOptions) -> Any:
    """For each cell 1, 0, `_BLANK` or `_NO_FLAG`."""
    if pa.types.is_nested(column.type):
        return np.full(len(column), _NO_FLAG)
    codes, found = pd.factorize(column.to_pandas())
    cells = cleaned(pa.array(map(str, found), pa.large_string()), options, GAPS[:6]).to_pylist()
    flags = [_BLANK if cell is None else _FLAGS.get(cell.lower(), _NO_FLAG) for cell in cells]
    return np.array([*flags, _BLANK], np.int8)[codes]


def tag_labels(table: Table, position: int | None, options: ReadOptions) -> Any:
    """An object array with a tuple of tags for each row, or None if the row is not labelled yet.

    Args:
        position: A column of lists or of text; or None for the labels that the table keeps apart.
    """
    column = table.labels if position is None else table.lists.get(position, table.column(position))
    if pa.types.is_dictionary(column.type):
        column = column.dictionary_decode()
    if is_text(column):
        is_declared = position in table.declared_text
        cells = (
            declared_cells(column, options) if is_declared else cleaned(column, options, GAPS[:6])
        )
        codes, distinct = pd.factorize(cells.to_pandas())
        lists = _split(distinct.tolist(), options.between_tags)
    elif pa.types.is_nested(column.type) and not is_list(column):
        raise InputError("the target holds records. Name the column of tags with --target.")
    else:
        codes, lists = np.arange(len(column)), column.to_pylist()
    if not table.tags or position is not None:
        lists = _as_meant(lists, options)
    # A list may be a row of an indicator matrix, such as [0, 1, 1].
    labels = read_tags(lists, len(lists), ())[0]
    return np.fromiter([*labels, None], object)[codes]


def _as_meant(lists: list[Any], options: ReadOptions) -> list[Any]:
    """The lists with each word read as a class is: 1 as a number, and one spelling for a tag."""
    words = sorted({tag for one in lists if type(one) is list for tag in one if type(tag) is str})
    if not words:
        return lists
    meant = dict(zip(words, classes_of(words, options), strict=True))
    return [one and [meant.get(tag, tag) for tag in one if tag != ""] for one in lists]


def _split(cells: list[str], separator: str | None) -> list[Any]:
    for cell in cells if separator is None else ():
        if not is_bracketed(cell) and (mark := re.search("[,;|]", cell)):
            raise InputError(
                f"the label {cell!r:.60} may hold several tags. Name the character between tags, "
                f"as in --tag-separator '{mark[0]}'."
            )
    return [split_tags(cell, separator) for cell in cells]

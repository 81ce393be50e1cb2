"""Splits delimited text with Arrow, where that gives the same cells as Python's `csv` module."""

import re
from collections.abc import Collection
from itertools import islice
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

_BLOCK_CHARACTERS = 1 << 20
#: What `str.strip` removes.
_WHITESPACE = r"^[\t-\r\x1c-\x1f\x{85}\pZ]*$"
_GAPS = ["", "?", "NA", "N/A", "NaN", "nan", "null"]
_NUMBER = re.compile(r"-?\d+(\.\d+)?([eE][-+]?\d+)?", re.ASCII)
#: Its point cannot stand between thousands.
_FRACTION = re.compile(r"-?\d{1,9}\.(\d?|\d{3,})[1-9]", re.ASCII)


def measured_columns(rows: list[list[str]]) -> set[int]:
    """The columns of some first rows that hold plain numbers with fractions, and so no IDs."""
    return {
        position
        for position, cells in enumerate(zip(*rows, strict=False))
        if any(map(_FRACTION.fullmatch, cells))
        and all(cell in _GAPS or _NUMBER.fullmatch(cell.lstrip()) for cell in cells)
    }


def plain_columns(
    stream: IO[str],
    delimiter: str,
    quoted: bool,
    first_line: int,
    width: int,
    floats: Collection[int] = (),
) -> list[pa.Array] | None:
    """The cells from a line on, or None unless each line is a row of ``width`` and not blank.

    The columns ``floats`` must hold numbers or gaps, and come as floats.
    """
    if delimiter in ' "' or not delimiter.isascii():
        return None
    types = {str(at): pa.float64() if at in floats else pa.large_string() for at in range(width)}
    chunks: list[list[pa.Array]] = [[] for _ in range(width)]
    try:
        list(islice(stream, first_line - 1))
        while block := stream.read(_BLOCK_CHARACTERS + 2000 * width):
            block += stream.readline()
            if not (following := stream.readline()):
                block = block.rstrip("\r\n")
            columns = _split((block + following).encode(), delimiter, quoted, types)
            for parts, column in zip(chunks, columns, strict=True):
                parts.append(column)
        return [pa.concat_arrays(chunks.pop(0)) for _ in range(width)]
    except ValueError:  # Arrow's errors and those of decoding are of this class.
        return None


def _split(
    text: bytes, delimiter: str, quoted: bool, types: dict[str, pa.DataType]
) -> list[pa.Array]:
    """Raises `ValueError` for text on which the two readers might differ."""
    from pyarrow import csv

    has_quotes, names = quoted and b'"' in text, list(types)
    # A row of ours at each end: Arrow would drop a byte order mark, and an open quote goes unseen.
    edge = delimiter.join(names).encode() + b"\n"
    text = b"".join([edge, text, b"" if text.endswith(b"\n") else b"\n", edge])
    table = csv.read_csv(
        pa.BufferReader(text),
        csv.ReadOptions(use_threads=False, block_size=len(text) + 1, column_names=names),
        csv.ParseOptions(
            delimiter=delimiter, quote_char=has_quotes and '"', ignore_empty_lines=False
        ),
        csv.ConvertOptions(check_utf8=False, column_types=types, null_values=_GAPS),
    )
    if has_quotes:
        lone_returns = b"\r" in text and text.count(b"\r") != text.count(b"\r\n")
        if lone_returns or len(table) != np.count_nonzero(np.frombuffer(text, np.uint8) == 10):
            raise ValueError("a quote may join lines")
    columns = [column.chunk(0)[1:-1] for column in table.combine_chunks().columns]
    has_spaces = b" " in text
    for position, column in enumerate(columns):
        if column.type == pa.float64():
            if pc.is_finite(column).false_count:
                raise ValueError("Arrow takes more words for numbers than albench does")
        elif has_spaces and pc.starts_with(column, " ").true_count:
            if has_quotes:
                raise ValueError("a space may precede a quote, or lie inside one")
            columns[position] = pc.ascii_ltrim(column, " ")
    blank = pc.indices_nonzero(_are_blank(columns[0]))
    for column in columns[1:]:
        if len(blank):
            blank = blank.filter(_are_blank(column.take(blank)))
    if len(blank):
        raise ValueError("a row is blank")
    return columns


def _are_blank(cells: pa.Array) -> pa.Array:
    if cells.type == pa.float64():
        return cells.is_null()
    return pc.match_substring_regex(cells, _WHITESPACE)

"""Splits delimited text with Arrow, where that gives the same cells as Python's `csv` module."""

from itertools import islice
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

_BLOCK_CHARACTERS = 1 << 20
#: What `str.strip` removes.
_WHITESPACE = r"^[\t-\r\x1c-\x1f\x{85}\pZ]*$"


def plain_columns(
    stream: IO[str], delimiter: str, quoted: bool, first_line: int, width: int
) -> list[pa.Array] | None:
    """The cells from a line on, or None unless each line is a row of ``width`` and not blank."""
    if delimiter in ' "' or not delimiter.isascii():
        return None
    chunks: list[list[pa.Array]] = [[] for _ in range(width)]
    try:
        list(islice(stream, first_line - 1))
        while block := stream.read(_BLOCK_CHARACTERS + 2000 * width):
            block += stream.readline()
            if not (following := stream.readline()):
                block = block.rstrip("\r\n")
            columns = _split((block + following).encode(), delimiter, quoted, width)
            for parts, column in zip(chunks, columns, strict=True):
                parts.append(column)
        return [pa.concat_arrays(chunks.pop(0)) for _ in range(width)]
    except ValueError:  # Arrow's errors and those of decoding are of this class.
        return None


def _split(text: bytes, delimiter: str, quoted: bool, width: int) -> list[pa.Array]:
    """Raises `ValueError` for text on which the two readers might differ."""
    from pyarrow import csv

    has_quotes, names = quoted and b'"' in text, list(map(str, range(width)))
    # A row of ours at each end: Arrow would drop a byte order mark, and an open quote goes unseen.
    edge = delimiter.join(names).encode() + b"\n"
    text = b"".join([edge, text, b"" if text.endswith(b"\n") else b"\n", edge])
    table = csv.read_csv(
        pa.BufferReader(text),
        csv.ReadOptions(use_threads=False, block_size=len(text) + 1, column_names=names),
        csv.ParseOptions(
            delimiter=delimiter, quote_char=has_quotes and '"', ignore_empty_lines=False
        ),
        csv.ConvertOptions(check_utf8=False, column_types=dict.fromkeys(names, pa.large_string())),
    )
    if has_quotes:
        lone_returns = b"\r" in text and text.count(b"\r") != text.count(b"\r\n")
        if lone_returns or len(table) != np.count_nonzero(np.frombuffer(text, np.uint8) == 10):
            raise ValueError("a quote may join lines")
    columns = [column.chunk(0)[1:-1] for column in table.combine_chunks().columns]
    for position, column in enumerate(columns if b" " in text else ()):
        if pc.starts_with(column, " ").true_count:
            if has_quotes:
                raise ValueError("a space may precede a quote, or lie inside one")
            columns[position] = pc.ascii_ltrim(column, " ")
    blank = pc.indices_nonzero(pc.match_substring_regex(columns[0], _WHITESPACE))
    for column in columns[1:]:
        if len(blank):
            blank = blank.filter(pc.match_substring_regex(column.take(blank), _WHITESPACE))
    if len(blank):
        raise ValueError("a row is blank")
    return columns

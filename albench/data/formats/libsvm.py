"""LIBSVM files. A row that has no label yet starts with ? or with its first feature."""

import io
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import pyarrow as pa

from albench.contracts.arrays import Ints
from albench.contracts.errors import InputError
from albench.data.features import check_shape
from albench.data.formats.limits import check_text
from albench.data.formats.options import ReadOptions
from albench.data.formats.table import ROW_COLUMN, Table
from albench.data.formats.text import ending, open_text, write_like
from albench.data.guessing.labels import MULTI_LABEL

LINE = re.compile(r"\s*([^\s:,;]+\s+)?(qid:\w+\s+)?(\d+:[-+.\w]+(\s+|$))+(#.*)?\s*")
_NUMBERED = re.compile(rf"# {ROW_COLUMN} (\d{{1,18}})\s*$")


def read_libsvm(path: Path, options: ReadOptions) -> Table:
    check_text(path, bytes_per_byte=8)
    with open_text(path, options.encoding) as stream:
        text = {n: line for n, line in enumerate(stream, 1) if line.partition("#")[0].strip()}
    if not text:
        raise InputError("it holds no rows.")
    lines, labels, features = list(text), [], []
    for number, line in text.items():
        first, *rest = line.partition("#")[0].split(None, 1)
        if "," in first and ":" not in first:
            if not options.label_kind.is_multiple:
                raise InputError(f"line {number} has the labels {first[:40]}. {MULTI_LABEL}")
            first = f"[{first}]"
        labels.append("" if ":" in first else first)
        features.append(f"0 {line if ':' in first else ''.join(rest)}".strip())
        # Indices ascend, so the last shows a file that is too wide before it is parsed.
        last = features[-1].partition("#")[0].rpartition(":")[0][-30:].split()
        check_shape(0, int(last[-1]) if last and last[-1].isdecimal() else 0)
    matrix = _parse(features, lines)
    # Indices count from 1, unless 0 is among them.
    first_index = int(matrix.nnz > 0 and matrix.indices.min() > 0)
    matrix = _shifted(matrix, -first_index, matrix.shape[1] - first_index)

    def write(out: Path, rows: Ints, new_column: str | None) -> None:
        end = ending(text[lines[0]]) or "\n"
        own = (f"{text[lines[row]].rstrip()} # {ROW_COLUMN} {row}{end}" for row in rows)
        write_like(path, options.encoding, out, own)

    names = [str(position) for position in range(matrix.shape[1])]
    table = Table(
        names, write, matrix=matrix, has_header=False, lines=lines, labels=pa.array(labels)
    )
    table.first_index = first_index
    if all(numbered := [_NUMBERED.search(line) for line in text.values()]):
        table.row_numbers = pa.array([int(match[1]) for match in numbered if match])
    return table


def aligned(tables: list[Table]) -> list[Table]:
    """The tables, with a feature in the same column of each one that is a LIBSVM file.

    Such a file shows neither whether its indices count from 0 nor where they end.
    """
    spans = [(t.first_index, len(t.names)) for t in tables if t.first_index is not None]
    first = min((start for start, _ in spans), default=0)
    width = max((start + count for start, count in spans), default=0) - first
    return [
        table
        if table.first_index is None
        else replace(
            table,
            names=[str(position) for position in range(width)],
            matrix=_shifted(table.matrix, table.first_index - first, width),
            first_index=first,
        )
        for table in tables
    ]


def _shifted(matrix: Any, by: int, width: int) -> Any:
    parts = matrix.data, matrix.indices + by, matrix.indptr
    from scipy import sparse

    return sparse.csr_array(parts, (matrix.shape[0], width))


def _parse(rows: list[str], lines: list[int]) -> Any:
    from scipy import sparse
    from sklearn.datasets import load_svmlight_file

    try:
        stream = io.BytesIO("\n".join(rows).encode())
        return sparse.csr_array(load_svmlight_file(stream, zero_based=True)[0])
    except (ValueError, OverflowError) as error:
        if len(rows) > 1:
            # The parser names no line, so halve the rows until one is left.
            half = len(rows) // 2
            _parse(rows[:half], lines[:half])
            _parse(rows[half:], lines[half:])
        raise InputError(
            f"line {lines[0]} is not 'label index:value …' ({error}). Fix or remove that line."
        ) from None

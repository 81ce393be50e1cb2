"""Refuses a file that would make too large a table, before that table is built."""

import gzip
import zipfile
from pathlib import Path

import numpy as np

from albench.contracts.errors import InputError
from albench.data.features import check_memory, check_shape

#: A file may unpack to this many bytes, or to `MAX_RATIO` times its size if that is more.
MAX_UNPACKED = 100_000_000
MAX_RATIO = 200
#: A wide table of more cells than this needs a value in one of every `MAX_CELLS_A_VALUE` cells.
MAX_SPARSE_CELLS = 2_000_000
MAX_CELLS_A_VALUE = 50
_WIDE = 100


def check_unpacked(unpacked: float, packed: int) -> None:
    """Both sizes are in bytes."""
    if unpacked > max(MAX_UNPACKED, MAX_RATIO * packed):
        raise InputError(
            f"it unpacks to more than the limit of {MAX_UNPACKED // 10**6} MB and {MAX_RATIO} "
            "times its own size. If it is meant to be that large, save it without compression."
        )


def check_archive(path: Path, bytes_per_byte: float = 4) -> None:
    """Refuse a zip archive by its directory. `zipfile` unpacks no more than that declares."""
    with zipfile.ZipFile(path) as archive:
        size = sum(member.file_size for member in archive.infolist())
    check_unpacked(size, path.stat().st_size)
    check_memory(bytes_per_byte * size)


def check_text(path: Path, bytes_per_byte: float, header_lines: int = 0) -> int:
    """Refuse a text file at the speed of counting its lines, and return their number."""
    feeds = returns = size = 0
    with path.open("rb") as packed:
        stream = gzip.GzipFile(fileobj=packed) if path.suffix.lower() == ".gz" else packed
        while (block := np.frombuffer(stream.read(1 << 22), np.uint8)).size:
            feeds += int(np.count_nonzero(block == ord("\n")))
            returns += int(np.count_nonzero(block == ord("\r")))
            size += block.size
            check_shape(max(feeds, returns) - header_lines, 0)
            check_unpacked(size, packed.tell())
            check_memory(bytes_per_byte * size)
    return max(feeds, returns)


def check_filled(rows: int, columns: int, values: int, other_columns: int = 0) -> None:
    """Refuse to store a few values in many columns, which costs rows × columns."""
    large = columns > _WIDE and rows * (columns + other_columns) > MAX_SPARSE_CELLS
    if large and rows * columns > MAX_CELLS_A_VALUE * values:
        raise InputError(
            f"its {values:,} values lie in {rows:,} rows of {columns:,} columns, which is emptier "
            f"than the limit of one value in {MAX_CELLS_A_VALUE} cells. Give all rows the same "
            "columns, or save it as a sparse matrix, in a LIBSVM or .npz file."
        )
    check_shape(rows, columns + other_columns - 1)
    check_memory(24.0 * rows * (columns + other_columns))

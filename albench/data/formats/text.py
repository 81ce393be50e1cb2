"""Opens text files, gzipped or not."""

import csv
import gzip
import json
from collections.abc import Iterable
from pathlib import Path
from typing import IO, Any

from albench.contracts.arrays import Ints
from albench.data.formats.table import ROW_COLUMN, Writer


def unzipped(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() == ".gz" else path


def _open(path: Path, mode: str, **options: Any) -> IO[Any]:
    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    stream: IO[Any] = opener(path, mode, **options)
    return stream


def _encoding_of(path: Path, given: str | None) -> str:
    """The encoding that the user names, or the one that a byte order mark declares, or UTF-8."""
    if given and given.lower() not in ("utf-8", "utf8"):
        return given
    with _open(path, "rb") as stream:
        return json.detect_encoding(stream.read(4))


def open_text(path: Path, encoding: str | None) -> IO[str]:
    """With line ends as they are, and without a byte order mark."""
    return _open(path, "rt", encoding=_encoding_of(path, encoding), newline="")


def write_like(source: Path, encoding: str | None, path: Path, lines: Iterable[str]) -> None:
    """Write lines in the encoding of ``source``, with its byte order mark if it has one."""
    write_text(path, _encoding_of(source, encoding), lines)


def write_text(path: Path, encoding: str, lines: Iterable[str]) -> None:
    with _open(path, "wt", encoding=encoding, newline="") as out:
        out.writelines(lines)


def csv_writer(names: list[str], columns: list[Any]) -> Writer:
    """Writes rows of some Arrow columns as CSV, for a format that has no place for a label."""

    def write(out: Path, rows: Ints, new_column: str | None) -> None:
        added = [] if new_column is None else [new_column]
        cells = [rows.tolist(), *(column.take(rows).to_pylist() for column in columns)]
        with _open(out, "wt", encoding="utf-8", newline="") as stream:
            writer = csv.writer(stream)
            writer.writerow([ROW_COLUMN, *names, *added])
            writer.writerows([*row, *[""] * len(added)] for row in zip(*cells, strict=True))

    return write


def ending(line: str) -> str:
    return line[len(line.rstrip("\r\n")) :]

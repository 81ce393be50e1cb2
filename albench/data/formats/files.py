"""Chooses the reader for a file, and turns errors in opening it into clear messages."""

import logging
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from albench.contracts.errors import InputError, one_line, suggest
from albench.data.formats.arff import read_arff
from albench.data.formats.arrays import read_arrays
from albench.data.formats.delimited import read_delimited
from albench.data.formats.folders import holds_images, read_images
from albench.data.formats.libsvm import LINE, read_libsvm
from albench.data.formats.options import ReadOptions
from albench.data.formats.parquet import read_parquet
from albench.data.formats.records import read_json
from albench.data.formats.references import FIRST_LINE, read_references
from albench.data.formats.series import read_series
from albench.data.formats.table import Table
from albench.data.formats.text import open_text
from albench.data.formats.text import unzipped as unzipped
from albench.data.formats.workbook import read_workbook


class Format(NamedTuple):
    suffixes: tuple[str, ...]
    read: Callable[[Path, ReadOptions], Table]


#: A reader imports a slow library only when it is called, so that start-up stays quick.
FORMATS = {
    "delimited": Format((".csv", ".tsv", ".tab", ".txt", ".data", ".dat"), read_delimited),
    "workbook": Format((".xlsx", ".xlsm"), read_workbook),
    "parquet": Format((".parquet", ".pq"), read_parquet),
    "json": Format((".json", ".jsonl", ".ndjson"), read_json),
    "references": Format((".ris", ".nbib", ".ciw"), read_references),
    "arff": Format((".arff",), read_arff),
    "libsvm": Format((".libsvm", ".svm", ".svmlight"), read_libsvm),
    "series": Format((".ts",), read_series),
    "arrays": Format((".npy", ".npz"), read_arrays),
}
_UNREAD = (".xls", ".ods", ".numbers", ".pkl", ".pickle", ".zip", ".h5", ".bz2")
_LABEL_ALONE = re.compile(r"\s*(\?|[-+]?\d+(\.\d*)?)(\s+qid:\w+)?\s*(#.*)?\s*")
_FIRST_CHARACTERS = 20_000

_log = logging.getLogger("albench")


def format_of(path: Path) -> str | None:
    suffix = unzipped(path).suffix.lower()
    return next((name for name, known in FORMATS.items() if suffix in known.suffixes), None)


def data_files(folder: Path) -> list[Path]:
    """The data files directly in a folder, or the folder itself if it holds images."""
    if holds_images(folder):
        return [folder]
    shown = [path for path in sorted(folder.iterdir()) if not path.name.startswith((".", "~$"))]
    files = [p for p in shown if p.is_file() and format_of(p) and p.stem.lower() != "readme"]
    if not files:
        raise InputError(f"the folder {folder} holds no data file, such as a .csv or .libsvm.")
    if skipped := [path.name for path in shown if path not in files and path.suffix != ".label"]:
        _log.warning("%s: not read as data: %s", folder, ", ".join(skipped))
    return files


@contextmanager
def about(path: Path) -> Iterator[None]:
    """Puts the file's name before any complaint about it."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except UnicodeError as error:
        raise InputError(
            f"{path} is not {getattr(error, 'encoding', 'that')} text. Save it as UTF-8, or name "
            "its encoding, as in --encoding cp1252."
        ) from None
    except MemoryError:
        raise InputError(f"{path} does not fit in memory. Use a sample of its rows.") from None


def read_table(path: Path, options: ReadOptions, keep_spellings: bool = True) -> Table:
    """Without ``keep_spellings``, a text file's features may come as numbers, which is quicker."""
    if path.is_dir() and holds_images(path):
        return read_images(path, options)
    if path.is_dir():
        raise InputError(
            f"{path} is a folder, and not one of images alone. Name a file in it, such as a table "
            "with a column of the images' paths."
        )
    if not path.is_file():
        beside = [other.name for other in path.parent.iterdir()] if path.parent.is_dir() else []
        hint = suggest(path.name, beside)
        raise InputError(f"no such file: {path}. {hint if 'Did' in hint else 'Check the path.'}")
    with about(path):
        if path.suffix.lower() in _UNREAD:
            raise InputError(
                f"{path.suffix} files are not read. Save it as .csv, .xlsx, .jsonl or .parquet."
            )
        try:
            kind = format_of(path) or "delimited"
            if kind == "delimited" and options.delimiter is None:
                kind = _format_of_text(path, options)
            if kind == "delimited":
                table = read_delimited(path, options, keep_spellings)
            else:
                table = FORMATS[kind].read(path, options)
        except (InputError, UnicodeError):
            raise
        except (
            OSError,
            ValueError,
            EOFError,
            KeyError,
            SyntaxError,
            RecursionError,
            pa.ArrowNotImplementedError,
            zipfile.BadZipFile,
            zlib.error,
        ) as error:
            raise InputError(
                f"it cannot be read ({one_line(error)}). Check that it is complete, and in the "
                "format that its name says."
            ) from None
        if len(table) == 0:
            raise InputError("it holds no rows.")
    beside_it = unzipped(path).with_suffix(".label")
    if unzipped(path).suffix in (".data", ".npy") and beside_it.is_file():
        with about(beside_it), open_text(beside_it, options.encoding) as stream:
            labels = stream.read().splitlines()
        while len(labels) > len(table) and not labels[-1].strip():
            labels.pop()
        table.labels = pa.array(labels, pa.string())
    if table.labels is not None and len(table.labels) != len(table):
        raise InputError(
            f"{path} has {len(table)} rows and {len(table.labels)} labels. Give one for each row."
        )
    return table


def _format_of_text(path: Path, options: ReadOptions) -> str:
    """LIBSVM files and the exports of literature databases are often named .txt."""
    with open_text(path, options.encoding) as stream:
        head = stream.read(_FIRST_CHARACTERS)
    if len(head) == _FIRST_CHARACTERS:
        head = head.rpartition(" ")[0]  # The last index:value may be cut in two.
    rows = (line for line in head.splitlines() if line.strip() and line[0] != "#")
    # A row whose features are all zero is a label alone.
    first = next((row for row in rows if not _LABEL_ALONE.fullmatch(row)), "")
    if FIRST_LINE.match(first):
        return "references"
    return "libsvm" if LINE.fullmatch(first) else "delimited"

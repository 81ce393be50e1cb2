"""A folder of images, as a table of their paths. Each folder inside it is a class."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa

from albench.data.encoding.images import SUFFIXES
from albench.data.formats.options import ReadOptions
from albench.data.formats.table import Table
from albench.data.formats.text import csv_writer

_SIDES = ("train", "training", "val", "valid", "validation", "test")
_TABLES = (".csv", ".tsv", ".xlsx", ".parquet", ".jsonl")


def _files(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        if not path.name.startswith((".", "__MACOSX")):
            yield from _files(path) if path.is_dir() else [path]


def holds_images(folder: Path) -> bool:
    """Whether most files in and below a folder are images, and no table lies directly in it."""
    if any(path.suffix.lower() in _TABLES for path in folder.iterdir()):
        return False
    images = [path.suffix.lower() in SUFFIXES for path in _files(folder)]
    return sum(images) > len(images) / 2


def read_images(folder: Path, options: ReadOptions, classes: bool = True) -> Table:
    """The column ``path`` and, with ``classes`` and class folders, ``label``.

    An image that lies directly in the folder has no label. Class folders may lie in ``train`` and
    ``test``, which then make the column ``split`` if that is asked for.
    """
    files = [path.relative_to(folder) for path in _files(folder)]
    images = [path for path in files if path.suffix.lower() in SUFFIXES]
    cells: dict[str, list[str | None]] = {"path": [path.as_posix() for path in images]}
    places = [path.parts[:-1] for path in images]
    notes = []
    if all(place and place[0].lower() in _SIDES for place in places):
        if options.split_column is None:
            notes.append("its train and test folders are pooled, unless --split-column is split")
        else:
            cells["split"] = [place[0].lower() for place in places]
        places = [place[1:] for place in places]
    if classes and any(places):
        cells["label"] = [place[0] if place else None for place in places]
    if others := [str(path) for path in files if path.suffix.lower() not in SUFFIXES]:
        notes.append(f"{len(others):,} of its files are not images, such as {others[0]}")
    columns = [pa.array(column, pa.string()) for column in cells.values()]
    return Table(list(cells), csv_writer(list(cells), columns), columns, notes=notes)

"""A labelled file as a data set."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from albench.contracts.errors import InputError
from albench.contracts.target import Labels, Target
from albench.data.dataset import Dataset, NamedError
from albench.data.encoding.blocks import EncodedRows
from albench.data.formats.files import about, read_table, unzipped
from albench.data.formats.options import ReadOptions, checked_options
from albench.data.formats.table import Table
from albench.data.formats.typed import is_list
from albench.data.guessing.contents import (
    find_labels,
    id_columns,
    id_names,
    read_division,
    read_features,
    read_target,
)
from albench.data.guessing.totals import TotalRowError
from albench.data.vote_files import read_votes
from albench.digests import file_digest
from albench.options import READING, documented
from albench.plurals import counted


def read(path: str | Path, **options: Any) -> Dataset:
    r"""Read a labelled file, or a folder of images, as a data set.

    It prints nothing. What the command line would warn of is in the result's ``notes``.

    Args:
        path: A file in any format that the manual's page on reading files lists.
        **options: Any of the keywords below. The others are worked out from the file. A
            column is given by its name or its 0-based number. By default the target is the last.

    Keyword Args:
        {options}

    Returns:
        The rows that have a label, as a data set with the file's name.

    Raises:
        InputError: If the file cannot be read or allows two readings, or an option is wrong.

    Example:
        >>> from pathlib import Path
        >>> _ = Path("pets.csv").write_text("kind,kg,cm\ncat,4,25\ndog,20,55\ncat,5,24\n")
        >>> albench.read("pets.csv", target="kind")
        <Dataset pets: 3 rows, 2 features, 2 classes>
    """
    return read_dataset(Path(path), checked_options(options))


read.__doc__ = documented(read.__doc__, READING)


def read_dataset(path: Path, options: ReadOptions) -> Dataset:
    table = read_table(path, options, keep_spellings=False)
    with about(path):
        if path.is_dir() and "label" not in table.names:
            raise InputError("its images have no labels. Put them in a folder for each class.")
        table, target = find_labels(table, options)
        whole = table
        ids = id_columns(table, options, target)
        labels = read_target(table, target, options)
        gaps = np.asarray(pd.isna(labels))
        if target is not None and labels.dtype == object and set(labels[~gaps]) == {(0,), (1,)}:
            raise InputError(
                f"the target, {table.title(target)}, is one column of 0 and 1. If each tag has "
                "such a column, give --target once for each. Otherwise leave out --task."
            )
        if gaps.any():
            table, labels = _labelled_part(table, target, labels, options)
        try:
            features = read_features(table, options, target, ids)
        except TotalRowError:
            note = f"{table.place(len(table) - 1)} looks like a row of totals, and is left out"
            table, labels = table.take(np.arange(len(table) - 1)), labels[:-1]
            table.notes.append(note)
            features = read_features(table, options, target, ids)
        try:
            dataset = Dataset(
                features.X,
                labels,
                name_of(path),
                origin=_origin(path),
                costs=features.costs,
                task=options.label_kind.including(table.tags),
                embed=features.embed,
                keep=True,
                **read_division(table, options),
            )
        except NamedError as error:
            read_as = "" if target is None else f"with {table.title(target)} as the target, "
            raise InputError(f"{read_as}{error.cause}") from None
    if options.votes is not None:
        kept = np.flatnonzero(~gaps)[: len(table)]
        dataset.votes = read_votes(whole, kept, dataset.label_kind, options)
    dataset.folder, dataset.reading = folder_of(path), options.given()
    dataset.renumbered = bool((gaps[:-1] & ~gaps[1:]).any())
    if features.given is not None:
        dataset.given = features.given
    dataset.notes += features.notes
    dataset.left_out = id_names(table, ids)
    dataset.target = None if target is None else table.names[target]
    return dataset


def _labelled_part(
    table: Table, target: int | None, labels: Any, options: ReadOptions
) -> tuple[Table, Any]:
    """The rows that have a label, with a notice about the others."""
    where = "the labels" if target is None else f"the target, {table.title(target)},"
    gaps = pd.isna(labels)
    cells = (table.labels if target is None else table.column(target)).filter(gaps)
    spelt = [] if is_list(cells) else cells.unique().to_pylist()
    words = [cell for cell in spelt if isinstance(cell, str) and cell.strip()]
    advice = (
        f". If {words[0]!r} is a label, list what means missing with --missing" if words else ""
    )
    if options.label_kind.is_multiple and not table.tags:
        advice = advice or ". The label of a row with no tags is written []"
    if gaps.all():
        raise InputError(f"{where} is empty in every row. Label some, or check --target{advice}.")
    part = table.take(np.flatnonzero(~gaps))
    part.notes.append(
        f"only the {len(part):,} labelled rows are used: {where} is empty in "
        f"{counted(gaps.sum(), 'row')}, first at {table.place(int(gaps.argmax()))}{advice}"
    )
    return part, labels[~gaps]


def name_of(path: Path) -> str:
    return path.resolve().name if path.is_dir() else unzipped(path).stem


def folder_of(path: Path) -> Path:
    """Where the relative paths of a table's images start."""
    return (path if path.is_dir() else path.parent).absolute()


def _origin(path: Path) -> str:
    if path.is_dir():
        return f"the folder {name_of(path)}"
    return f"{path.name}, SHA-256 {file_digest(path)}"


def describe(dataset: Dataset) -> str:
    known, kind = dataset.known_y, dataset.label_kind
    outliers = dataset.y.shape[0] - known.shape[0]
    line = summary(dataset.name, dataset.features, dataset.target, known, kind)
    return f"{line}, {outliers:,} rows of no class" if outliers else line


def summary(name: str, X: Any, target: str | None, y: Labels, kind: Target) -> str:
    """One line that says what was read."""
    parts = [f"{X.shape[0]:,} rows"]
    ordinary, blocks = (X.ordinary, X.blocks) if isinstance(X, EncodedRows) else (X, [])
    if ordinary is not None:
        parts.append(f"{ordinary.shape[1]:,} features")
    if isinstance(ordinary, pd.DataFrame):
        parts[1] += f" ({ordinary.select_dtypes('category').shape[1]} of them text)"
    parts += [f"{block.name} as {block.spec}" for block in blocks]
    if target is not None:
        parts.append(f"target {target}")
    known = kind.known(y)
    parts.append(kind.describe(y[known]) if known.any() else "no labels")
    if known.any() and not known.all():
        parts.append(f"{(~known).sum():,} unlabelled")
    return f"{name}: {', '.join(parts)}"

"""Sequences: the .ts files of sktime and aeon, and the table that holds sequences of any length."""

from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from albench.contracts.arrays import Ints
from albench.contracts.errors import InputError
from albench.data.encoding.detection import Sequences
from albench.data.features import check_memory
from albench.data.formats.limits import check_text
from albench.data.formats.options import ReadOptions
from albench.data.formats.table import Table, Writer
from albench.data.formats.text import open_text


def sequence_table(sequences: Any, write: Writer) -> Table:
    """Each row of its matrix is a sequence (steps, channels), flattened and padded with gaps."""
    width, channels = max(steps.size for steps in sequences), sequences[0].shape[1]
    check_memory(16.0 * width * len(sequences))
    matrix = np.full((len(sequences), width), np.nan)
    for number, steps in enumerate(sequences):
        if not np.isfinite(steps).all():
            raise InputError(f"row {number} has a gap or an infinite value. Fill it in first.")
        matrix[number, : steps.size] = steps.ravel()

    def unpack(rows: Any) -> Sequences:
        return Sequences(row[~np.isnan(row)].reshape(-1, channels) for row in rows)

    names = [str(place) for place in range(width)]
    return Table(names, write, matrix=matrix, has_header=False, unpack=unpack)


def read_series(path: Path, options: ReadOptions) -> Table:
    """A line holds one sequence: its channels, then any label, with colons between them."""
    check_text(path, bytes_per_byte=8)
    with open_text(path, options.encoding) as stream:
        numbered = [(number, line.strip()) for number, line in enumerate(stream, 1)]
    head = [line for _, line in numbered if line.startswith("@")]
    body = [(number, line) for number, line in numbered if line and line[0] not in "@#%"]
    settings = {tuple(line.lower().split()[:2]) for line in head}
    if ("@timestamps", "true") in settings:
        raise InputError("its values have time stamps. Save it with @timeStamps false.")
    if not body:
        raise InputError("it holds no rows.")
    labelled = not settings.isdisjoint({("@classlabel", "true"), ("@targetlabel", "true")})
    sequences: list[Any] = []
    for number, line in body:
        channels = line.split(":")[: -1 if labelled else None]
        try:
            steps = np.array([channel.split(",") for channel in channels], np.float64).T
        except ValueError:
            steps = np.empty(0)
        if not steps.size or (sequences and steps.shape[1] != sequences[0].shape[1]):
            raise InputError(
                f"line {number} must hold as many channels as the others, each with the same "
                "number of values and no gap."
            )
        sequences.append(steps)

    def write(out: Path, rows: Ints, new_column: str | None) -> None:
        lines = [*head, *(body[row][1] for row in rows)]
        out.write_text("\n".join(lines) + "\n", encoding="utf-8")

    table = sequence_table(sequences, write)
    table.lines = [number for number, _ in body]
    if labelled:
        labels = [line.rpartition(":")[2] for _, line in body]
        table.labels = pa.array(labels)
        _check_labels(table, labels, head, options)
    return table


def _check_labels(table: Table, labels: list[str], head: list[str], options: ReadOptions) -> None:
    """Checks the last field of each line against what the header declares."""
    for row, label in enumerate(labels):
        if "," in label:
            raise InputError(
                f"{table.place(row)} ends in several values, where the header promises one label. "
                "Add the labels, or write @classLabel false."
            )
    for keyword, *words in (line.lower().split() for line in head):
        if keyword == "@targetlabel" and words == ["true"] and options.task is None:
            raise InputError("its header declares numbers as labels. Pass --task regression.")
        if keyword == "@classlabel" and len(words) > 1:
            allowed = {*words[1:], "?", ""}
            strange = [i for i, label in enumerate(labels) if label.strip().lower() not in allowed]
            if strange:
                table.notes.append(
                    f"{table.place(strange[0])} has the label {labels[strange[0]]!r}, which "
                    "@classLabel does not list"
                )

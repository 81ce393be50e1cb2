"""A file of votes on the rows of a data file."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from albench.contracts.arrays import Ints
from albench.contracts.errors import InputError
from albench.contracts.target import Target
from albench.data.formats.files import about, read_table
from albench.data.formats.options import ReadOptions
from albench.data.formats.table import Table
from albench.data.guessing.cells import Converter, cleaned
from albench.data.guessing.contents import read_target
from albench.data.votes import checked_votes, other_places, votes_on


def read_votes(data: Table, kept: Ints, target: Target, options: ReadOptions) -> pd.DataFrame:
    """The votes of the file ``options.votes``, on those rows of ``data`` that are ``kept``."""
    path = Path(options.votes or "")
    # The other options tell of the data file's own layout and columns.
    own = ReadOptions(
        header=True,
        target="label",
        task=options.task,
        label_case=options.label_case,
        tag_separator=options.tag_separator,
    )
    table = read_table(path, own)
    with about(path):
        columns = {
            "annotator": _text(table, table.find("annotator")),
            "label": read_target(table, table.find("label"), own),
            "row": _rows(table, data),
        }
        if (price := table.lookup("price")) is not None:
            columns["price"] = np.asarray(Converter(table, own).convert(price))
        votes = votes_on(checked_votes(columns, len(data), target, table.place), kept)
        if votes is None:
            raise InputError("every vote is on a row that has no label, and so is left out.")
    return votes


def _rows(table: Table, data: Table) -> Any:
    """Each vote's row: the column ``row``, or else a column of IDs that both files have."""
    if (position := table.lookup("row")) is not None:
        return _text(table, position)
    for position, name in enumerate(table.names):
        if name.casefold() in ("annotator", "label", "price") or name not in data.names:
            continue
        ids, wanted = pd.Index(_text(data, data.find(name))), _text(table, position)
        if ids.is_unique:
            rows = ids.get_indexer(wanted)
            if bad := np.flatnonzero(rows < 0).tolist():
                raise InputError(
                    f"{table.place(bad[0])}: no row of the data has the {name} "
                    f"{wanted[bad[0]]!r}.{other_places(bad, table.place)}"
                )
            return rows
    raise InputError(
        "there is no column 'row'. Give each vote its row's number from 0 there, or its ID in a "
        "column that is named like the data's column of IDs."
    )


def _text(table: Table, position: int) -> Any:
    """As text, so that the annotators 007 and 7 stay apart, and NA is a name."""
    cells = cleaned(table.column(position).cast(pa.large_string()), ReadOptions(), gaps=())
    return cells.to_numpy(zero_copy_only=False)

"""Which of a pool's columns holds its labels, and which others would leak them to the model."""

import difflib
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from albench.data.formats.options import ReadOptions, listed
from albench.data.formats.table import Table, plain_name
from albench.data.guessing.cells import GAPS
from albench.data.streamed import StoredRows
from albench.labelling.files.label_files import LABEL_NAMES, MODEL_COLUMNS, LabelFile, likely_labels
from albench.labelling.matching.spelling import as_text

#: What many programs write for "no label", though it could be a class.
NO_LABEL = r"(?i)^(-(1|9+)(\.0+)?|unlabell?ed)$"

_PROBED_ROWS = 1000


def find_target(
    table: Table, files: list[LabelFile], options: ReadOptions, ignored: set[int], is_arff: bool
) -> tuple[int | None, str | None]:
    """The position of the pool's own column of labels, and that column's name in any file."""
    if options.target is not None:
        position = table.lookup(options.targets[0])
        return position, str(options.target) if position is None else table.names[position]
    if table.labels is not None:
        return None, None
    features = [at for at in range(len(table.columns)) if at not in ignored]
    for position in features:
        if plain_name(table.names[position]) in LABEL_NAMES:
            cells = as_text(table.column(position))
            if _empty_share(cells, options) or pc.match_substring_regex(cells, NO_LABEL).true_count:
                return position, table.names[position]
    # The labels are in a column that the pool lacks, or has left for the files to fill.
    filled = {
        table.names[at]: at
        for at in features
        for file in files
        if at in file.shared
        and _fills(file.table.column(file.shared[at]), table.column(at), options)
    }
    names = [*filled, *(name for file in files for name in file.extra_columns())]
    if (name := likely_labels(names)) is not None:
        return filled.get(name), name
    if (last := len(table.names) - 1) in features and not {*names} - {table.names[last]}:
        # ARFF, and files of its tradition, end with the class and write ? where it is unknown.
        unknown = pc.equal(as_text(table.column(last)), "" if is_arff else "?").true_count
        if unknown > len(table) / 2:
            return last, table.names[last]
    return None, None


def check_new_target(table: Table, name: str, options: ReadOptions) -> list[str]:
    """Refuse a --target that looks like a typo for a column. Returns warnings about close names."""
    names = [one.casefold() for one in table.names]
    close = list(map(names.index, difflib.get_close_matches(name.casefold(), names, 1, 0.75)))
    if name.lstrip("-").isdecimal() or (close and _empty_share(table.column(close[0]), options)):
        table.find(name)
    titles = map(table.title, close)
    return [f"{name!r} will be a new column for the labels, and {t} is a feature" for t in titles]


def predictions_in(table: Table) -> list[int]:
    """The columns that an export has put behind its labels, if the table is one."""
    behind = table.names[table.names.index("label") :] if "label" in table.names else []
    if not {"predicted", "confidence"} <= set(behind):
        return []
    return [table.names.index(name) for name in MODEL_COLUMNS if name in behind]


def ends_with_gaps(table: Table, options: ReadOptions) -> bool:
    """Whether the last column is mostly empty. It holds the labels only if the user says so."""
    if table.matrix is None:
        return _empty_share(table.columns[-1], options) > 0.5
    if not isinstance(table.matrix, np.ndarray | StoredRows) or table.unpack is not None:
        return False
    return bool(np.isnan(table.matrix[:: max(1, len(table) // _PROBED_ROWS)][:, -1]).mean() > 0.5)


def _fills(theirs: Any, ours: Any, options: ReadOptions) -> bool:
    """Whether a file has cells in a column that is empty in the pool, or mostly so."""
    if (empty := _empty_share(theirs, options)) == 1:
        return False
    share = _empty_share(ours[:: max(1, len(ours) // _PROBED_ROWS)], options)
    return share == 1 or share > 0.5 > empty


def _empty_share(column: Any, options: ReadOptions) -> float:
    cells = pc.utf8_lower(pc.utf8_trim_whitespace(as_text(column)))
    gaps = ["", *GAPS[:6], *(str(gap).lower() for gap in listed(options.missing))]
    return float(pc.is_in(cells, pa.array(gaps)).true_count / len(cells))

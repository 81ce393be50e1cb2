"""Labels rows that are not in the pool."""

import logging
import os
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from albench.data.formats.table import ROW_COLUMN
from albench.labelling.campaign.exporting import label_column
from albench.labelling.campaign.learning import Learning
from albench.labelling.files.label_files import LabelFile
from albench.labelling.files.writing import NamedColumns
from albench.labelling.matching.matcher import listing
from albench.labelling.method import failures_worded


def predicted_rows(learning: Learning, rows: Any, all_labels: bool) -> NamedColumns:
    """The cells of a file or a data frame, followed by ``predicted`` and ``confidence``."""
    name = Path(rows) if isinstance(rows, str | os.PathLike) else Path("the rows")
    reader = learning.new_row_reader()
    table = reader.table(rows)
    file = LabelFile(str(name), table, reader.blank)
    extra = [one for one in file.extra_columns() if one != learning.campaign.pool.label_name]
    with failures_worded("the prediction", name):
        predictions = learning.trained_model(all_labels).predictions(rows)
        added = {
            "predicted": label_column(learning.target, predictions.labels),
            "confidence": pa.array(
                learning.target.confidence(predictions).round(4), from_pandas=True
            ),
        }
    if table.matrix is not None:
        return [(ROW_COLUMN, pa.array(np.arange(len(table)))), *added.items()]
    if extra:
        logging.getLogger("albench").warning(
            "%s has columns that the pool lacks (%s). They are kept, and the model ignores them",
            *(name, listing(extra)),
        )
    own = zip(table.names, table.columns, strict=True)
    return [
        *((f"{one} (file)" if one in added else one, cells) for one, cells in own),
        *added.items(),
    ]

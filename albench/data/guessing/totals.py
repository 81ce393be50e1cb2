"""Notices a row of totals, which would pass for data."""

from typing import Any

import numpy as np
import pyarrow.compute as pc

from albench.data.formats.table import Table
from albench.data.guessing.cells import is_text

_TOTAL = r"(?i)^\s*((grand |sub-?)?total[se]?|sum|summe|gesamt|average|mean)\s*:?\s*$"


def total_row_notes(table: Table, features: dict[int, Any]) -> list[str]:
    """A notice if the last row alone is called a total, or holds the sum of a column."""
    last = len(table) - 1
    called = (_is_called_total(column) for column in table.columns[:5] if is_text(column))
    if last < 3 or not (any(called) or any(map(_ends_with_sum, features.values()))):
        return []
    return [f"{table.place(last)} looks like a row of totals, yet is used as data. Remove it"]


def _is_called_total(column: Any) -> bool:
    cell = column[-1:]
    named = pc.match_substring_regex(cell, _TOTAL)[0].as_py()
    return bool(named and pc.index(column, cell[0]).as_py() == len(column) - 1)


def _ends_with_sum(values: Any) -> bool:
    if not isinstance(values, np.ndarray) or not abs(values[-1]) > 0:
        return False
    above = np.nan_to_num(values[:-1])
    # A few small counts often add up to the next by chance.
    return bool(np.isclose(above.sum(), values[-1], 1e-6, 0) and np.count_nonzero(above) >= 5)

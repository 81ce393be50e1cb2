"""Finds a last row of totals, which would pass for data."""

from typing import Any

import numpy as np
import pyarrow.compute as pc

from albench.contracts.errors import InputError
from albench.data.formats.table import Table
from albench.data.guessing.cells import is_text

_TOTAL = r"(?i)^\s*((grand |sub-?)?total[se]?|sum|summe|gesamt|average|mean)\s*:?\s*$"


class TotalRowError(InputError):
    """The last row of a table sums up the others."""


def refuse_total_row(table: Table, features: dict[int, Any]) -> None:
    """Raises if most of the last row's numbers are sums or, if the row is named as such, means."""
    if len(table) < 4:
        return
    called = any(_is_called_total(column) for column in table.columns[:5] if is_text(column))
    numbers = [one for one in features.values() if isinstance(one, np.ndarray)]
    filled = [one for one in numbers if abs(one[-1]) > 0]
    totals = sum(_ends_with_sum(one) or (called and _ends_with_mean(one)) for one in filled)
    if 2 * totals > len(filled) or (called and (totals or (numbers and not filled))):
        raise TotalRowError(f"{table.place(len(table) - 1)} looks like a row of totals. Remove it.")


def _is_called_total(column: Any) -> bool:
    cell = column[-1:]
    named = pc.match_substring_regex(cell, _TOTAL)[0].as_py()
    return bool(named and pc.index(column, cell[0]).as_py() == len(column) - 1)


def _ends_with_sum(values: Any) -> bool:
    above = values[:-1][~np.isnan(values[:-1])]
    # A few small counts often add up to the next by chance.
    return bool(np.isclose(above.sum(), values[-1], 1e-6, 0) and np.count_nonzero(above) >= 5)


def _ends_with_mean(values: Any) -> bool:
    return bool(np.isclose(np.nanmean(values), values[-1], 1e-2, 0))

"""Reads vectors that are written as text, as Python, NumPy, JSON and Postgres write them."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from albench.contracts.errors import InputError
from albench.data.formats.limits import check_filled
from albench.data.formats.options import ReadOptions
from albench.data.formats.table import Table
from albench.data.guessing.cells import cleaned

#: What surrounds the numbers in np.float32(1), array([1, 2], dtype=float32) and [[1, 2]].
_WRAPPERS = (r"np\.\w+\((.*?)\)", r"(?s)^(?:array|tensor)\((\[.*\]).*\)$", r"^\[(\[[^\[]*\])\]$")
_ITEM = r"([-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?|nan|null|none|\.\.\.)"
# A tuple needs a space after its comma, since (1,234) is a negative amount. The end may be cut off.
_VECTOR = rf"(?i)^([\[{{]\s*{_ITEM}[\s,]+|\({_ITEM}, ){_ITEM}([\s,]+{_ITEM})*[-+e\s,.]*[\]}})]?$"


def read_vectors(table: Table, position: int, options: ReadOptions) -> Any:
    """A text column as an array (n, length) with NaN for gaps, or None if it holds no vectors."""
    column = table.column(position)
    head = column[:100]
    if head.null_count or pc.any(pc.equal(head, "")).as_py():
        head = column.take(pc.indices_nonzero(pc.not_equal(column, ""))[:100])
    if not pc.any(pc.match_substring_regex(head, r"[\[{(]")).as_py():
        return None
    cells = cleaned(column, options)
    cells = pc.if_else(pc.is_in(cells, pa.array(["[]", "{}"])), None, cells)
    for wrapper in _WRAPPERS:
        cells = pc.replace_substring_regex(cells, wrapper, r"\1")
    fits = pc.match_substring_regex(cells, _VECTOR)
    if fits.true_count <= fits.false_count:
        return None

    def refuse(wrong: Any, fault: str) -> None:
        if (row := pc.index(wrong, True).as_py()) >= 0:
            raise InputError(f"{table.place(row)}, {table.title(position)}: {fault}")

    refuse(
        pc.and_(fits, pc.match_substring_regex(cells, r"\.\.\.|[^\]})]$")),
        "the vector was cut short, so some of its numbers are lost. Save the vectors as lists, "
        "with tolist(), or in a Parquet file.",
    )
    numbers = pc.utf8_trim(pc.replace_substring(cells, ",", " "), "[]{}() \t\r\n")
    lists = pc.ascii_split_whitespace(numbers)
    lengths = pc.list_value_length(lists)
    length = pc.mode(lengths)[0]["mode"].as_py()
    differs = pc.or_(pc.invert(fits), pc.not_equal(lengths, length))
    if differs.true_count and not pc.any(pc.match_substring(cells, ".")).as_py():
        return None  # Lists of whole numbers, such as tags or citations.
    refuse(
        differs, f"it is not a vector of {length:,} numbers like the others. Fix it, or --drop it."
    )
    items = pc.replace_substring_regex(lists.flatten(), "(?i)^(null|none)$", "nan")
    check_filled(len(cells), length, len(items))
    vectors = np.full((len(cells), length), np.nan)
    vectors[np.asarray(cells.is_valid())] = np.reshape(items.cast(pa.float64()), (-1, length))
    return vectors

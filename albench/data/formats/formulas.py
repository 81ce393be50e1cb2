"""Keeps a spreadsheet program from running a cell of a CSV file as a formula.

Such a cell is written with an apostrophe before it, and read without. One that has apostrophes
already gets a further one, so every text reads back as it was.
"""

from typing import Any

import numpy as np
import pyarrow.compute as pc

# A sign starts a formula unless a number follows it. So what follows has a character that no number
# has, or an E that is no exponent, or a second sign. Python's re and Arrow both take this pattern.
_AFTER_SIGN = r".*[^\d.,\s'%$€£¥eE+-]|(?:.*[^\d.])?[eE]|(?:.*[^eE])?[-+]"
FORMULA = rf"['\s]*(?:[=@].|[-+](?:{_AFTER_SIGN}))"


def are_formulas(cells: Any) -> Any:
    """For each cell of an Arrow column of text, whether it needs an apostrophe."""
    return pc.match_substring_regex(cells, f"(?s)^{FORMULA}")


def escaped(cells: Any) -> Any:
    """An Arrow column of text as it is written."""
    return pc.replace_substring_regex(cells, f"(?s)^({FORMULA}.*)", r"'\1")


def unescaped(cells: Any) -> Any:
    """An Arrow column of text as it was before `escaped`."""
    # Searching the bytes is far quicker than asking each cell.
    has_apostrophe = ord("'") in np.frombuffer(cells.buffers()[2] or b"", np.uint8)
    if not (has_apostrophe and pc.starts_with(cells, "'").true_count):
        return cells
    return pc.replace_substring_regex(cells, f"(?s)^'({FORMULA}.*)", r"\1")

"""Tells free text, images and sequences from categories, IDs and vectors."""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import regex

from albench.contracts.errors import InputError
from albench.contracts.originals import is_frame
from albench.data.encoding.image_files import is_image_file
from albench.data.encoding.images import SUFFIXES

_SAMPLE = 2000
#: A column with no more different values than this holds categories, however wordy they are.
_FEW = 20
# In scripts without spaces, which Unicode knows by how their lines break, two signs count as one
# word. So does an emoji. Tibetan and Ethiopic put a mark of their own between words.
_UNSPACED = r"[\p{lb=ID}\p{lb=CJ}\p{lb=SA}\p{lb=AK}\p{lb=AS}]"
_ONE_WORD = regex.compile(rf"{_UNSPACED}{{2}}|\p{{Extended_Pictographic}}|\p{{RI}}{{2}}")
_SEPARATOR = regex.compile(r"(?V1)[\p{lb=ZW}[\p{lb=BA}&&\p{Po}]]")
# A word has a letter. Or it has no digit, and is a symbol or several signs, as an emoticon is.
_WORD = regex.compile(r".*\p{L}.*|\p{S}|\D{2,}")


class Sequences(list[Any]):
    """Arrays (steps, channels) that are known to be sequences, even if all are equally long."""


def is_array(cell: Any) -> bool:
    return isinstance(cell, list | tuple) or getattr(cell, "ndim", 0) > 0


def is_picture(cell: Any) -> bool:
    """Whether it is one of Pillow's images."""
    return hasattr(cell, "getpixel")


def image_in(cell: Any) -> Any:
    """The bytes or the path in one of Hugging Face's images. Any other cell stays as it is."""
    if isinstance(cell, dict) and cell.keys() == {"bytes", "path"}:
        cell = cell["bytes"] or cell["path"]
    return bytes(cell) if isinstance(cell, bytearray | memoryview) else cell


def boxed(items: Any) -> Any:
    """An object array (n,) of the items, even if they are arrays of one shape."""
    return np.fromiter(items, object, len(items))


def bare_items(X: Any) -> Any:
    """The items as an object array if ``X`` is a collection of them, and None if it is a table."""
    if is_frame(X) or hasattr(X, "toarray"):
        return None
    if has_lengths(X):
        return split_sequences(*X)
    if hasattr(X, "ndim") and not isinstance(X, pd.Series):
        X = np.asarray(X)
        if X.ndim in (3, 4):
            return boxed(X)
        if X.ndim != 1:
            return None
    if not isinstance(X, list | tuple | np.ndarray | pd.Series):
        return None
    first: Any = next((cell for cell in X if is_array(cell) or not pd.isna(cell)), None)
    if isinstance(image_in(first), str | bytes | os.PathLike) or is_picture(first):
        return boxed(X)
    if not is_array(first):
        return None
    nested = len(first) > 0 and is_array(next(iter(first)))
    ragged = any(not is_array(cell) or len(cell) != len(first) for cell in X)
    return boxed(X) if nested or ragged or hasattr(X, "ndim") else None


def has_lengths(X: Any) -> bool:
    """Whether ``X`` is the pair of a matrix of steps and the lengths of its sequences."""
    return isinstance(X, tuple) and [np.ndim(part) for part in X[:3]] == [2, 1]


def split_sequences(steps: Any, lengths: Any) -> Any:
    """Sequences from hmmlearn's layout: all their steps in one matrix, and the length of each."""
    steps, lengths = np.asarray(steps), np.asarray(lengths)
    if lengths.dtype.kind not in "iu" or (lengths < 1).any() or lengths.sum() != len(steps):
        raise InputError(
            f"the lengths must be positive whole numbers that add up to the {len(steps):,} rows "
            "of the sequences' matrix."
        )
    return boxed(np.split(steps, np.cumsum(lengths)[:-1]))


def kind_of(column: Any) -> str | None:
    """``text``, ``image`` or ``sequence``; or None for numbers, categories, IDs and vectors."""
    if column.dtype.kind not in "OSU" or column.dtype == "category":
        return None
    cells = column.dropna()
    first = next(iter(cells), None)
    if isinstance(first, dict | bytearray | memoryview):
        cells = pd.Series(boxed([image_in(cell) for cell in cells]))
    if isinstance(first, os.PathLike) or is_picture(first) or any(map(is_image_file, cells[:3])):
        return "image"
    if is_array(first):
        return _kind_of_arrays(cells)
    if any(map(is_array, cells[:_SAMPLE])):
        return None
    distinct = cells.astype(str).unique()
    sample = [text.strip() for text in distinct[:: len(distinct) // _SAMPLE + 1] if text.strip()]
    if sample and all(text.lower().endswith(SUFFIXES) for text in sample):
        return "image"
    return "text" if sample and _is_free_text(sample, len(distinct), len(cells)) else None


def _kind_of_arrays(cells: Any) -> str | None:
    try:
        shapes = {np.shape(cell) for cell in cells}
    except ValueError:
        return "sequence"  # Reading it as one says which row is at fault.
    if max(map(len, shapes)) == 1:
        return None if len(shapes) == 1 else "sequence"
    only_lengths_differ = len(shapes) > 1 and len({shape[1:] for shape in shapes}) == 1
    return "sequence" if only_lengths_differ and max(map(len, shapes)) == 2 else "image"


def _is_free_text(sample: Sequence[str], distinct: int, rows: int) -> bool:
    """Free text has several words in a cell and many different cells. Names are not text."""
    tokens = [_SEPARATOR.sub(" ", _ONE_WORD.sub(" x ", text)).split() for text in sample]
    words = [list(filter(_WORD.fullmatch, found)) for found in tokens]
    mean = np.mean([len(found) for found in words])
    if mean <= 0.6 * np.mean([len(found) for found in tokens]):
        return False  # Dates and measurements have a few words among their numbers.
    mostly_distinct = distinct > rows / 2
    if mean >= 3:
        return distinct > _FEW or mostly_distinct
    later = [word for found in words for word in found[1:]]
    like_names = sum(word == word.lower() for word in later) < len(later) / 2
    return bool(mean >= 1.8 and mostly_distinct and not like_names)

"""Users' labels, turned into tuples of tags."""

import contextlib
import json
import re
from collections.abc import Collection, Iterable, Sequence
from itertools import chain, pairwise
from numbers import Real
from typing import Any

import numpy as np

from albench.contracts.arrays import is_sparse
from albench.contracts.errors import InputError
from albench.contracts.originals import is_frame
from albench.targets.reading import plain_label

#: The user's label: the tags of one row, ascending.
TagTuple = tuple[Any, ...]

_COLLECTIONS = (tuple, list, set, frozenset, np.ndarray)
_NO_TAGS = ("none", "(none)", "no tags", "set()")
_QUOTED = re.compile(r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'""")
#: Brackets around quoted words, or around text that has no quotes or brackets of its own.
_LIST = re.compile(rf"""[\[({{](?:(?:\s*(?:{_QUOTED.pattern}),?)+\s*|[^][(){{}}"']*)[\])}}]""")
_FORMS = "Give a 0/1 column for each tag, or a list of tags for each row."


def ascending(tags: Collection[Any]) -> TagTuple:
    try:
        return tuple(sorted(tags))
    except TypeError:  # Some are words, and some numbers.
        return tuple(sorted(tags, key=str))


def as_tags(label: Any) -> TagTuple:
    """A collection of tags, or one tag alone, as the user's label."""
    tags = label if isinstance(label, _COLLECTIONS) else [label]
    return ascending({tag if type(tag) in (str, int) else _plain_tag(tag) for tag in tags})


def _plain_tag(tag: Any) -> Any:
    if not isinstance(tag, str | Real | np.bool_) or tag != tag:
        raise InputError(f"a tag is a word or a number, but a label holds {tag!r:.60}. Fix it.")
    return plain_label(tag)


def split_tags(text: str, separator: str | None) -> list[str]:
    """The tags in a cell, which may also be a list as JSON or Python writes it, such as ``[]``."""
    text = text.strip()
    if text.casefold() in _NO_TAGS:
        return []
    if not is_bracketed(text):
        tags = text.split(separator) if separator else [text]
    elif '"' in text or "'" in text:
        tags = [_unquoted(match[0]) for match in _QUOTED.finditer(text)]
    else:
        tags = text[1:-1].split(separator if separator and separator in text else ",")
    return [tag.strip() for tag in tags if tag.strip()]


def is_bracketed(text: str) -> bool:
    return _LIST.fullmatch(text.strip()) is not None


def _unquoted(word: str) -> str:
    with contextlib.suppress(ValueError):
        return str(json.loads(word))
    return re.sub(r"\\(.)", r"\1", word[1:-1])


def spell_tags(label: Iterable[Any], separator: str | None) -> str:
    """The cell that `split_tags` reads as these tags. It is a JSON list if nothing else will do."""
    tags = list(map(str, label))
    joined = (separator or ",").join(tags)
    is_plain = tags and separator and split_tags(joined, separator) == tags
    return joined if is_plain else json.dumps(list(label), ensure_ascii=False)


def read_tags(y: Any, rows: int, known: Sequence[Any]) -> tuple[list[TagTuple | None], list[Any]]:
    """Each row's label or None, and all tags: those of a matrix in the order of its columns.

    Args:
        y: An indicator matrix, or a collection of tags for each row.
        known: The tags so far, which name the columns of a matrix that has no names.
    """
    import pandas as pd

    names = None
    if is_frame(y) and y.shape[1] == 1 and not pd.api.types.is_numeric_dtype(y.dtypes.iloc[0]):
        y = y.iloc[:, 0]
    elif is_frame(y):
        numbered = isinstance(y.columns, pd.RangeIndex)
        names, y = None if numbered else list(map(_plain_tag, y.columns)), y.to_numpy(na_value=None)
    elif hasattr(y, "to_pylist"):
        y = y.to_pylist()
    elif np.ma.isMaskedArray(y):
        y = np.where(np.ma.getmaskarray(y), np.array(None), y.data)
    elif not getattr(y, "shape", ()):
        y = list(y) if np.iterable(y) else [y]
    if (size := y.shape[0] if hasattr(y, "shape") else len(y)) != rows:
        raise InputError(f"there are {rows} rows, but {size} labels. Give one for each row.")
    if getattr(y, "ndim", 1) == 2:
        return _read_matrix(y, names, known)
    given = [None if _is_gap(label) else label for label in y]
    for text in dict.fromkeys(label for label in given if isinstance(label, str)):
        if (re.search("[,;|]", text) or split_tags(text, None) != [text.strip()]) and (
            text not in known
        ):
            raise InputError(
                f"the label {text!r:.60} is one text, but may mean several tags or none. Give a "
                "list of tags for each row, and [] for no tags."
            )
    if width := _indicator_width([label for label in given if label is not None], known):
        return _read_matrix([[None] * width if one is None else one for one in given], None, known)
    labels = [None if label is None else as_tags(label) for label in given]
    return labels, list(ascending(set(chain.from_iterable(filter(None, labels)))))


def _is_gap(label: Any) -> bool:
    import pandas as pd

    if isinstance(label, str):
        return not label.strip()
    return not isinstance(label, _COLLECTIONS) and bool(pd.isna(label))


def _indicator_width(labels: list[Any], known: Sequence[Any]) -> int:
    """The length of the labels if they are rows of 0 and 1, and not lists of tags; or else 0."""
    if not labels or not all(isinstance(one, tuple | list | np.ndarray) for one in labels):
        return 0
    width = len(labels[0])
    if width < 2 or any(len(one) != width for one in labels):
        return 0
    if not all(_is_gap(cell) or cell in (0, 1) for one in labels for cell in one):
        return 0
    # Of all rows of an indicator, only 0, 1 is also a list of tags as albench writes it.
    are_tags = len(known) > 2 and all(list(one) == [0, 1] for one in labels)
    return 0 if are_tags else width


def _read_matrix(
    y: Any, names: list[Any] | None, known: Sequence[Any]
) -> tuple[list[TagTuple | None], list[Any]]:
    from scipy import sparse

    if not is_sparse(y):
        y = np.asarray(y)
        try:
            y = y if y.dtype.kind in "biu" else y.astype(np.float64, copy=False)
        except (TypeError, ValueError):
            raise InputError(
                f"the labels' {y.shape[1]} columns are not numbers. {_FORMS}"
            ) from None
    matrix = sparse.csr_array(y, copy=is_sparse(y))
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    width, blank = matrix.shape[1], np.isnan(matrix.data)
    names = names or list(known or range(width))
    if len(set(names)) != width:
        raise InputError(f"the labels have {width} columns for {len(set(names))} tags. {_FORMS}")
    rows = np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))
    blanks = np.bincount(rows[blank], minlength=matrix.shape[0])
    if (wrong := np.flatnonzero((matrix.data != 1) & (blanks[rows] < width))).size:
        at = wrong[0]
        raise InputError(
            f"row {rows[at]} has {matrix.data[at]:g} for the tag {names[matrix.indices[at]]!r}. "
            f"{_FORMS} A row that is not labelled yet has NaN in every column."
        )
    tags = np.array(names, object)[matrix.indices].tolist()
    spans = zip(pairwise(matrix.indptr.tolist()), blanks.tolist(), strict=True)
    return [None if gap else ascending(tags[start:end]) for (start, end), gap in spans], names

"""Reads a column of labels, and decides which spellings are one class."""

import re
import unicodedata
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from albench.contracts.errors import InputError
from albench.data.formats.options import ReadOptions
from albench.data.formats.typed import is_list, only_items
from albench.data.guessing.cells import GAPS, cleaned, declared_cells, is_text
from albench.targets.reading import MULTI_LABEL as MULTI_LABEL

_NUMBER = re.compile(r"[-+−]?\d{1,100}([.,]\d+)?([eE][-+]?\d{1,2})?", re.ASCII)
_WHOLE = re.compile(r"(-?(?:0|[1-9]\d*))(\.0+)?", re.ASCII)
_ZERO_PADDED = re.compile(r"-?0\d")
#: What a word processor or a phone puts in place of what was typed, or adds unseen.
_TYPOGRAPHY = str.maketrans(
    dict.fromkeys("‘’‚´`", "'")
    | dict.fromkeys("“”„«»", '"')
    | dict.fromkeys("‐‑‒–—−", "-")
    | dict.fromkeys("\u00ad\u200b\u200e\u200f\u2060\ufeff", "")
    | {"…": "..."}
)
#: Spreadsheets and programs write one truth value in all these ways.
_TRUTH = {"true": "1", "false": "0", "1": "1", "0": "0", "1.0": "1", "0.0": "0"}
_YES_NO = {"yes": "1", "no": "0", "y": "1", "n": "0"}
_TAG_SEPARATOR = re.compile(r" ?[,;|#+&] ?")


def read_labels(column: Any, options: ReadOptions, declared: bool = False) -> Any:
    """An object array of labels, with None for a gap.

    If the column is ``declared`` as text, a word such as NA is a label. So is each level of a
    dictionary column, whatever its case.
    """
    if is_list(column):
        if (row := pc.index(pc.greater(pc.list_value_length(column), 1), True).as_py()) >= 0:
            raise InputError(f"row {row} has the labels {column[row].as_py()!s:.60}. {MULTI_LABEL}")
        column = only_items(column)
    if pa.types.is_nested(column.type):
        raise InputError("the target holds records. Name the column of classes with --target.")
    levels = pa.types.is_dictionary(column.type)
    if levels:
        column = column.dictionary_decode()
    if is_text(column):
        if levels or declared:
            column = declared_cells(column, options, gaps=() if levels else ("?",))
        else:
            column = cleaned(column, options, GAPS[:6])
    codes, found = pd.factorize(column.to_pandas(integer_object_nulls=True))
    labels = found.tolist()
    if is_text(column):
        labels = classes_of(labels, options, "keep" if levels else None)
    return np.array([*labels, None], object)[codes]


def classes_of(spellings: list[str], options: ReadOptions, default: str | None = None) -> list[Any]:
    """The class of each of some distinct spellings: a number if all are numbers, or else text.

    A spreadsheet's 1.0 is the class 1, but codes such as 250.1 and 250.10, or 038.9 and 38.9,
    are two classes. ``options.label_case``, or else ``default``, settles ambiguous cases:
    "keep" keeps the spellings apart, and "fold" joins equal numbers and ignores case and spaces.

    Raises:
        InputError: If two spellings may or may not be one class, and nothing settles it.
    """
    choice = options.label_case or default
    labels = [" ".join(unicodedata.normalize("NFC", label).split()) for label in spellings]
    if all(map(_NUMBER.fullmatch, labels)):
        plain = [label.replace(",", ".").replace("−", "-").lstrip("+") for label in labels]
        numbers = [int(text) if text.lstrip("-").isdecimal() else float(text) for text in plain]
        if (
            choice == "fold"
            or options.label_kind.is_numeric
            or _are_numbers(plain, numbers, choice)
        ):
            return numbers
        return labels
    if choice == "keep":
        return labels
    present = set(labels)
    wholes = [_WHOLE.fullmatch(label) for label in labels]
    labels = [
        whole[1] if whole and whole[1] in present else label
        for label, whole in zip(labels, wholes, strict=True)
    ]
    keys = list(map(folded, labels))
    if {*keys} <= {*_TRUTH, *_YES_NO}:
        keys = [_YES_NO.get(key, key) for key in keys]
    first: dict[str, str] = {}
    for label, key in zip(labels, keys, strict=True):
        twin = first.setdefault(key, label)
        if _as_typed(twin) != _as_typed(label) and choice is None:
            by_stop = twin.endswith(".") != label.endswith(".")
            reason = f"differ only in {'a full stop' if by_stop else 'case or spacing'}"
            raise _ambiguity(
                twin, label, "may mean the same" if folded(twin) != folded(label) else reason
            )
    if choice is None:
        _refuse_reordered_tags(list(first.values()))
    return [first[key] for key in keys]


def folded(label: str) -> str:
    """A label without its case, spacing and typography, which seldom make another class."""
    label = unicodedata.normalize("NFKC", _as_typed(label)).casefold()
    return re.sub(r" |(?<=[^\W\d]{2})[-_](?=[^\W\d]{2})", "", label).removesuffix(".")


def _as_typed(label: str) -> str:
    """A label without what a program may have changed. Classes that are marks alone stay apart."""
    plain = label.translate(_TYPOGRAPHY) if any(map(str.isalnum, label)) else label
    return _TRUTH.get(plain.casefold(), plain)


def _refuse_reordered_tags(labels: list[str]) -> None:
    first: dict[tuple[str, ...], str] = {}
    for label in (label for label in labels if any(map(str.isalpha, label))):
        tags = tuple(sorted(_TAG_SEPARATOR.split(label)))
        if all(tags) and (twin := first.setdefault(tags, label)) != label:
            raise InputError(
                f"the labels {twin!r} and {label!r} hold the same tags. {MULTI_LABEL} "
                "If they are two classes, pass --label-case keep."
            )


def _are_numbers(spellings: list[str], numbers: list[Any], choice: str | None) -> bool:
    """Whether labels that read as numbers are numbers, and not codes whose zeros matter."""
    if any(map(_ZERO_PADDED.match, spellings)):
        return False
    first: dict[Any, str] = {}
    pairs = [(first.setdefault(n, text), text) for n, text in zip(numbers, spellings, strict=True)]
    twins = [(one, other) for one, other in pairs if one != other]
    if not twins:
        return True
    if choice == "keep" or not all(float(one).is_integer() for one, _ in twins):
        return False
    if all(float(number).is_integer() for number in numbers):
        return True
    raise _ambiguity(*twins[0], "are equal numbers, but may be different codes")


def _ambiguity(one: str, other: str, reason: str) -> InputError:
    return InputError(
        f"the labels {one!r} and {other!r} {reason}. Fix them, or pass --label-case fold to make "
        "them one class or --label-case keep to keep two."
    )

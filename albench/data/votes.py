"""Recorded votes, as a table of row, annotator and label."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from albench.contracts.arrays import Ints
from albench.contracts.errors import InputError, suggest
from albench.contracts.target import Labels, Target

COLUMNS = ("row", "annotator", "label")

#: Says where the vote at a position stands, such as on which line.
Place = Callable[[int], str]


def checked_votes(
    votes: Any, rows: int, target: Target, place: Place = "vote {}".format, encoded: bool = False
) -> pd.DataFrame:
    """The votes with whole rows, annotators as text, encoded labels and, if given, prices.

    A missing label is an abstention. An annotator's later vote on a row replaces their earlier one.

    Args:
        rows: How many rows there are to vote on.
        encoded: Whether the labels are encoded already, as an oracle's are.
    """
    if not isinstance(votes, pd.DataFrame | Mapping):
        raise InputError(
            "the votes must be a data frame with the columns row, annotator and label. For a "
            "file, use albench.read(DATA, votes=FILE)."
        )
    try:
        frame = pd.DataFrame(votes).reset_index(drop=True)
    except ValueError:
        raise InputError("the columns of the votes must be lists of one length.") from None
    if missing := " or ".join(repr(column) for column in COLUMNS if column not in frame):
        found = ", ".join(map(str, frame.columns[:10]))
        raise InputError(f"the votes have no column {missing}, only {found}. Rename them.")
    if frame.empty:
        raise InputError("there is no vote. Add some, or leave the votes out.")

    def refuse(is_bad: Any, column: str, fault: str) -> None:
        if bad := np.flatnonzero(is_bad).tolist():
            first = f"{place(bad[0])}: the {column} {frame[column].tolist()[bad[0]]!r} {fault}"
            raise InputError(first + other_places(bad, place))

    numbers = _numbers(frame.row)
    is_row = (numbers >= 0) & (numbers < rows) & (numbers == numbers.round())
    refuse(~is_row, "row", f"is not in the data, whose rows are numbered 0 to {rows - 1}.")
    names = frame.annotator.astype(str).str.strip()
    refuse(frame.annotator.isna() | (names == ""), "annotator", "is empty. Give each vote a name.")
    labels = frame.label.to_numpy() if encoded else _encoded(frame.label, target, refuse)
    checked = pd.DataFrame({"row": numbers.astype(np.intp), "annotator": names, "label": labels})
    if "price" in frame:
        checked["price"] = prices = _numbers(frame.price)
        refuse(~(np.isfinite(prices) & (prices > 0)), "price", "is not a positive number.")
        first = checked.groupby("annotator").price.transform("first")
        refuse(
            prices != first, "price", "differs from this annotator's first. Give each one price."
        )
    return checked.drop_duplicates(["row", "annotator"], keep="last", ignore_index=True)


def other_places(bad: list[int], place: Place) -> str:
    """A sentence that lists the places of all faulty votes after the first."""
    more = f" and {len(bad) - 11:,} more" if len(bad) > 11 else ""
    return f" See also {', '.join(map(place, bad[1:11]))}{more}." if bad[1:] else ""


def votes_on(votes: pd.DataFrame, rows: Ints) -> pd.DataFrame | None:
    """The votes on some rows, which are numbered anew from 0. It is None if there is none."""
    numbers = pd.DataFrame({"row": rows, "position": np.arange(len(rows))})
    kept = votes.merge(numbers, on="row")
    return kept.assign(row=kept.position).drop(columns="position") if len(kept) else None


def encoded_again(votes: pd.DataFrame, before: Target, after: Target) -> pd.DataFrame:
    """The votes for a target with fewer classes. A vote for another class becomes an abstention."""
    codes, distinct = pd.factorize(votes.label)
    distinct = before.pack(distinct.tolist())
    known = before.known(distinct)
    labels = np.full(len(distinct) + 1, None)
    labels[:-1][known] = before.decode(distinct[known])
    found = [None if one is None else encoded_label(one, after) for one in labels]
    packed = after.pack([after.gap if one is None else one for one in found])
    return votes.assign(label=after.take(packed, codes))


def encoded_label(label: Any, target: Target) -> Any:
    """One of the user's labels as `Target.pack` takes it, or None if it is not a valid one.

    A file of votes may spell the class 1 as text where the data's file has a number, or vice versa.
    """
    spelt_alike = [one for one in target.classes if str(one) == str(label)]
    for candidate in [label, *spelt_alike]:
        try:
            y = target.encode(np.fromiter([candidate], object, 1))
        except (KeyError, TypeError, ValueError, InputError):
            continue
        if y.shape == (1,) and target.is_valid(y):
            return target.unpack(y)[0]
    return None


def why_no_label(label: Any, target: Target) -> str:
    if not target.classes:
        return f"is not {target.valid}."
    return f"is not one of the classes. {suggest(str(label), map(str, target.classes))}"


def _encoded(column: Any, target: Target, refuse: Callable[[Any, str, str], None]) -> Labels:
    # Lists of tags cannot be hashed.
    codes, distinct = pd.factorize(
        column.map(target.parse, "ignore") if target.is_multiple else column
    )
    labels = [encoded_label(label, target) for label in distinct.tolist()]
    if None in labels:
        code = labels.index(None)
        refuse(codes == code, "label", why_no_label(distinct[code], target))
    return target.take(target.pack([*labels, target.gap]), codes)


def _numbers(column: Any) -> Any:
    return pd.to_numeric(column, errors="coerce").to_numpy(np.float64, na_value=np.nan)

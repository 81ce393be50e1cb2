"""What a data set says about its own split: its test rows, its groups and its order in time."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from albench.contracts.arrays import Ints
from albench.contracts.errors import InputError

# As in "Test", "test_b" and "hard test", but not in "pretest" or "non-test".
_TEST_MARK = r"(?<![a-z])(?<!no[nt].)(?<!pre.)test"


@dataclass(frozen=True)
class Division:
    """A mask of the test rows, each row's group and its rank in time. Each is (n,) or None."""

    test: NDArray[np.bool_] | None = None
    groups: Ints | None = None
    times: Ints | None = None

    @classmethod
    def read(cls, rows: int, test: Any, groups: Any, times: Any) -> "Division":
        return cls(
            None if test is None else _test_mask(test, rows),
            None if groups is None else _group_numbers(groups, rows),
            None if times is None else _time_ranks(times, rows),
        )

    @property
    def rule(self) -> Literal["own", "time", "groups", "random"]:
        """What chooses the test set."""
        if self.test is not None:
            return "own"
        if self.times is not None:
            return "time"
        return "random" if self.groups is None else "groups"

    def of_rows(self, rows: Ints | slice) -> dict[str, NDArray[Any]]:
        """`Dataset`'s keywords for some of the rows."""
        return {name: column[rows] for name, column in vars(self).items() if column is not None}


def _column(given: Any, rows: int, what: str) -> Any:
    import pandas as pd

    if np.ndim(given) != 1 or len(given) != rows:
        raise InputError(f"{what} must hold one value for each of the {rows} rows.")
    column = pd.Series(given).reset_index(drop=True)
    if (gaps := np.flatnonzero(column.isna())).size:
        raise InputError(
            f"{gaps.size} rows have no value for {what}, the first being row {gaps[0]}. "
            "Fill them in, or remove those rows."
        )
    return column


def _test_mask(test: Any, rows: int) -> NDArray[np.bool_]:
    import pandas as pd

    values = pd.Series(test).infer_objects() if np.ndim(test) == 1 else pd.Series([None])
    zeros_and_ones = len(values) == rows and values.isin([0, 1]).all()
    if values.dtype.kind in "iu" and not zeros_and_ones:
        if not (values.is_unique and values.between(0, rows - 1).all()):
            raise InputError(f"test must hold distinct row numbers from 0 to {rows - 1}.")
        mask = np.isin(np.arange(rows), values)
    elif len(values) != rows:
        raise InputError(f"test must be row numbers, or hold a value for each of the {rows} rows.")
    elif zeros_and_ones:
        mask = values.to_numpy(bool)
    else:
        mask = (values.astype(str).str.casefold().str.contains(_TEST_MARK, na=False)).to_numpy(bool)
    if mask.all() or not mask.any():
        found = ", ".join(map(repr, values.unique()[:6].tolist()))
        raise InputError(
            f"the split marks {'every' if mask.any() else 'no'} row as test: its values are "
            f"{found}. Mark the test rows with the word test, and the pool with any other."
        )
    return np.array(mask)


def _group_numbers(groups: Any, rows: int) -> Ints:
    numbers, spellings = _column(groups, rows, "the groups").factorize()
    # P2 and p2, or 3 and 3.0, may be one group. If they are two, joining them leaks nothing.
    names = spellings.astype(str).str.strip().str.casefold().str.replace(r"\.0+$", "", regex=True)
    joined, found = names.factorize()
    if len(found) < 2:
        raise InputError("all rows are in one group, so none can be held out. Check the groups.")
    return np.asarray(joined[numbers], np.intp)


def _time_ranks(times: Any, rows: int) -> Ints:
    import pandas as pd

    column = _column(times, rows, "the times").infer_objects()
    if column.dtype.kind not in "iufmM":
        # Any other spelling would have to be guessed, and as text it would sort wrongly.
        dates = pd.to_datetime(column.astype(str), format="ISO8601", utc=True, errors="coerce")
        if dates.isna().any():
            raise InputError(
                f"the time {column[dates.isna()].iloc[0]!r} is neither a number nor a date. "
                "Write dates as 2024-03-31."
            )
        column = dates
    ranks, found = column.factorize(sort=True)
    if len(found) < 2:
        raise InputError("all rows have the same time, so none is later. Check the times.")
    return np.asarray(ranks, np.intp)

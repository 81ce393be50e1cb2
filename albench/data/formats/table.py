"""A file's raw contents, before types, labels and features are worked out."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from albench.contracts.arrays import Ints
from albench.contracts.errors import InputError, suggest
from albench.data.formats.options import Column
from albench.targets.reading import MULTI_LABEL

#: The column in which `select` writes each row's 0-based number.
ROW_COLUMN = "albench_row"

#: Writes the given rows to a path with their numbers, and an empty column if it is given a name.
Writer = Callable[[Path, Ints, str | None], None]


@dataclass
class Table:
    """Either ``columns``, which are Arrow arrays, or a dense or sparse ``matrix`` of numbers.

    Attributes:
        names: The columns' names, or their numbers if the file has no header.
        lines: The line of the file on which each row starts, if it has lines.
        labels: An Arrow array, if the format keeps labels apart from the features.
        row_numbers: The pool's row that each row is, if the format keeps that apart.
        levels: For nominal columns of a matrix, the label that each number stands for.
        declared_text: The columns that the format declares as text, so that 007 is not a number.
        number_cells: For a text column of mixed cells, an Arrow array of those that the format
            declares as numbers.
        parsed: The columns that were text with decimal points, and are floats already.
        metadata: The columns that describe a row and are not features, such as a paper's DOI.
        vectors: The columns into which each column of vectors was spread, by its name.
        lists: The lists themselves, by position, where a column of them was unwrapped or spread.
        tags: The names of the 0/1 columns from which ``labels`` were gathered, if they were.
        first_index: The index of a LIBSVM file's first column, 0 or 1.
        why_no_target: Why the last column must not be the default target, if it must not.
        source_rows: The file's row that each row is, if some were left out.
        conventions: The ``decimal`` mark and the ``date_order`` that its cells have shown so far.
        unpack: If each row of the matrix is an image or a sequence, it turns the rows into those.
    """

    names: list[str]
    write: Writer
    columns: list[Any] = field(default_factory=list)
    matrix: Any = None
    has_header: bool = True
    lines: Sequence[int] | None = None
    labels: Any = None
    row_numbers: Any = None
    levels: dict[int, list[str]] = field(default_factory=dict)
    unpack: Callable[[Any], Any] | None = None
    delimiter: str | None = None
    notes: list[str] = field(default_factory=list)
    declared_text: set[int] = field(default_factory=set)
    number_cells: dict[int, Any] = field(default_factory=dict)
    parsed: set[int] = field(default_factory=set)
    metadata: set[int] = field(default_factory=set)
    vectors: dict[str, range] = field(default_factory=dict)
    lists: dict[int, Any] = field(default_factory=dict)
    tags: list[str] = field(default_factory=list)
    first_index: int | None = None
    why_no_target: str | None = None
    source_rows: Ints | None = None
    conventions: dict[str, Any] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.columns[0]) if self.matrix is None else int(self.matrix.shape[0])

    def place(self, row: int) -> str:
        if self.lines is not None:
            return f"line {self.lines[row]}"
        return f"row {row if self.source_rows is None else self.source_rows[row]}"

    def title(self, position: int) -> str:
        named = self.has_header and self.names[position]
        return f"column {self.names[position]!r}" if named else f"column {position}"

    def column(self, position: int) -> Any:
        """One column as an Arrow array, in either form of table."""
        import pyarrow as pa

        if self.matrix is None:
            return self.columns[position]
        values = self.matrix[:, [position]]
        numbers = np.ravel(values.toarray() if hasattr(values, "toarray") else values)
        array = pa.array(
            numbers.astype(float) if numbers.dtype == "e" else numbers, from_pandas=True
        )
        if position in self.levels:
            return pa.DictionaryArray.from_arrays(array.cast(pa.int32()), self.levels[position])
        return array

    def take(self, rows: Ints) -> "Table":
        """The table of some of its rows."""
        return replace(
            self,
            write=lambda out, chosen, new_column: self.write(out, rows[chosen], new_column),
            columns=[column.take(rows) for column in self.columns],
            lists={position: lists.take(rows) for position, lists in self.lists.items()},
            matrix=None if self.matrix is None else self.matrix[rows],
            lines=None if self.lines is None else [self.lines[row] for row in rows],
            labels=None if self.labels is None else self.labels.take(rows),
            row_numbers=None if self.row_numbers is None else self.row_numbers.take(rows),
            notes=list(self.notes),
            source_rows=rows if self.source_rows is None else self.source_rows[rows],
        )

    def lookup(self, given: Column) -> int | None:
        """A column by name, by name in another case, or by 0-based number."""
        text = str(given)
        if isinstance(given, str) and self.has_header:
            for form in (str, plain_name):
                found = [i for i, name in enumerate(self.names) if form(name) == form(text)]
                if len(found) > 1:
                    raise InputError(
                        f"columns {found[0]} and {found[1]} are both named {text!r}. "
                        "Give the column's number."
                    )
                if found:
                    return found[0]
        if text.removeprefix("-").isdecimal() and -len(self.names) <= int(text) < len(self.names):
            return int(text) % len(self.names)
        return None

    def find(self, given: Column) -> int:
        if (position := self.lookup(given)) is not None:
            return position
        if any(name.startswith((f"{given}[", f"{given}.")) for name in self.names):
            raise InputError(
                f"column {given!r} holds several values in each row, where one is needed. "
                f"{MULTI_LABEL}"
            )
        hint = f"Columns are numbered 0 to {len(self.names) - 1}."
        if not str(given).removeprefix("-").isdecimal():
            hint = (
                suggest(str(given), self.names) if self.has_header else f"It has no header. {hint}"
            )
        raise InputError(f"there is no column {given!r}. {hint}")

    def find_all(self, given: Iterable[Column]) -> set[int]:
        """The columns that are named. The name of a vector or an object stands for its parts."""
        found: set[int] = set()
        for one in given:
            starts = (f"{one}[".casefold(), f"{one}.".casefold())
            parts = [i for i, name in enumerate(self.names) if name.casefold().startswith(starts)]
            found.update(parts if parts and self.lookup(one) is None else [self.find(one)])
        return found


def plain_name(name: str) -> str:
    return " ".join(name.casefold().replace("_", " ").split())

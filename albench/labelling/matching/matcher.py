"""Finds the pool's row to which each label belongs: by its ID, or else by its cells.

The pool may have been sorted, extended, cut or edited since a batch was drawn from it. So a row
number is only a hint, which settles nothing that the cells leave in doubt, and what stays
ambiguous is refused.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from albench.contracts.arrays import Ints
from albench.contracts.errors import InputError
from albench.data.formats.table import ROW_COLUMN, Table
from albench.labelling.matching.cells import CHECK, cells_of
from albench.labelling.matching.lookup import NO_ROWS, Columns, Lookup, only, some_rows

#: Columns identify rows if they tell at least this share of a pool apart.
_TELLING = 0.9
_SHOWN = 5


@dataclass
class Sought:
    """Rows to be found in a pool.

    Attributes:
        columns: The cells that they share with the pool, the labels aside.
        hints: The number that each had in the pool, or −1 if it is not known to be from the pool.
        place: Says where a row stands, as in "line 3".
        renumbered: A column that an annotation tool may have filled with numbers of its own.
        distinct: Whether they are known to be different rows, even where their cells are equal.
    """

    columns: Columns
    hints: Ints
    place: Callable[[int], str]
    renumbered: int | None = None
    distinct: bool = False


@dataclass
class Found:
    """The pool's row for each sought one, or −1.

    Attributes:
        edited: The sought rows whose cells differ from those of their row.
        ambiguous: For each sought row that may be any of several, a sentence that names them.
    """

    rows: Ints
    edited: list[int] = field(default_factory=list)
    ambiguous: dict[int, str] = field(default_factory=dict)

    def refuse_ambiguity(self) -> None:
        if self.ambiguous:
            raise InputError(
                f"{listing(list(self.ambiguous.values()), '; ')}. Name a column of IDs with --id, "
                "or copy those rows' cells from the pool. If a row has left the pool, empty its "
                f"{ROW_COLUMN}."
            )


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listing(names: list[str], separator: str = ", ") -> str:
    more = f"{separator}and {len(names) - _SHOWN:,} more" if len(names) > _SHOWN else ""
    return separator.join(names[:_SHOWN]) + more


class Matcher:
    """Matches the rows of one file after another, and remembers which copy of a row each took.

    Args:
        table: The pool. Rows may be added below it between files.
        identity: The column of IDs, if the user named one.
        ignored: Columns that are no features. They tell equal rows apart, but may differ.

    Attributes:
        preference: Of identical rows, those with a higher number here are matched first.
    """

    def __init__(
        self, table: Table, target: int | None, identity: int | None, ignored: set[int]
    ) -> None:
        self._target, self._identity, self._ignored = target, identity, ignored
        #: For each row that has been matched, the hint of the row that it was matched to.
        self._taken: dict[int, int] = {}
        self._pool_size = len(table)
        self.preference: dict[int, int] = {}
        self.use(table)
        if identity is not None:
            self._check_ids(identity)

    def use(self, table: Table) -> None:
        self._table = table
        self._pool = Lookup(len(table), lambda at, rows: cells_of(table, at, rows, self._target))
        self._distinct = cache(self._pool.distinct_share)

    def restart(self, known: list[int]) -> None:
        """Forget all matches, except that each of these rows is the one that its number names."""
        self._taken = {row: row for row in known}

    def find(self, sought: Sought) -> Found:
        if not sought.columns:
            if not ((sought.hints >= 0) & (sought.hints < len(self._table))).all():
                raise InputError(
                    "it shares no column with the pool, and its rows cannot be found by number. "
                    "Give both files the same header and delimiter."
                )
            return Found(sought.hints.copy())
        if self._identity in sought.columns and self._identity != sought.renumbered:
            return self._by_id(sought)
        return self._by_cells(sought)

    def agreement(self, sought: Sought, which: Ints, rows: Ints) -> Any:
        """How many cells of each of some sought rows are like those of the row beside it, (n,)."""
        return self._pool.alike_at(some_rows(sought.columns, which), rows).sum(axis=1)

    # By ID

    def _check_ids(self, identity: int) -> None:
        ids = self._pool.cells(identity, None)
        if len(ids.unique()) == len(ids) and ids.index("").as_py() < 0:
            return
        cells = ids.to_pandas()
        row = int(((cells == "") | cells.duplicated(keep=False)).argmax())
        places = [self._table.place(int(one)) for one in np.flatnonzero(cells == cells[row])]
        fault = f"holds {cells[row]!r}" if cells[row] else "is empty"
        raise InputError(
            f"{self._table.title(identity)} {fault} in {listing(places)}. Give each row an ID of "
            "its own, or leave out --id so that rows are matched by their cells."
        )

    def _by_id(self, sought: Sought) -> Found:
        assert self._identity is not None
        ids = only(sought.columns, [self._identity])
        others = only(sought.columns, [at for at in sought.columns if at != self._identity])
        at_hint = self._pool.equal_at(ids, sought.hints)
        found = Found(np.where(at_hint, sought.hints, -1))
        rest = np.flatnonzero(~at_hint)
        for row, (candidates, exact) in zip(rest.tolist(), self._look_up(ids, rest), strict=True):
            if not exact and others and len(candidates):
                # A respelt ID, such as 1.23E+15, counts only if the rest of the row bears it out.
                copies = some_rows(others, np.full(len(candidates), row))
                agreement = self._pool.alike_at(copies, candidates).mean(axis=1)
                candidates = candidates[agreement >= max(0.5, agreement.max())]
            if len(candidates) == 1:
                found.rows[row] = candidates[0]
            elif len(candidates):
                found.ambiguous[row] = self._may_be(sought, row, candidates)
        features = only(others, [at for at in others if at not in self._ignored])
        known = np.flatnonzero(found.rows >= 0)
        if features and len(known):
            alike = self._pool.alike_at(some_rows(features, known), found.rows[known])
            found.edited = known[~alike.all(axis=1)].tolist()
        if found.edited:
            self._refuse_renumbering(sought, features, found)
        return found

    def _refuse_renumbering(self, sought: Sought, features: Columns, found: Found) -> None:
        """An edit changes a row's cells. If they stand under another ID, the IDs have changed."""
        assert self._identity is not None
        twins = self._pool.alike(some_rows(features, np.array(found.edited)))
        moved = [(row, rows) for row, rows in zip(found.edited, twins, strict=True) if len(rows)]
        telling = self._distinct(tuple(features)) >= _TELLING
        many = len(moved) > 1 and len(moved) > len(found.edited) / 2
        counted = bool(moved) and self._counts(self._identity)
        if (telling and (many or counted)) or (counted and len(moved) > len(found.rows) / 2):
            row, rows = moved[0]
            raise InputError(
                f"{sought.place(row)} has the ID of the pool's {self._place(found.rows[row])}, but "
                f"the cells of its {self._place(rows[0])}, so the IDs seem to have been "
                "renumbered. Restore them, or match rows by their cells: use --drop for --id."
            )

    def _counts(self, position: int) -> bool:
        """Whether a column just counts the rows, and so may be filled anew after any edit."""
        head = self._pool.cells(position, np.arange(min(self._pool_size, 1000))).to_pandas()
        numbers = pd.to_numeric(head.str.extract(r"(\d+)\D*$")[0], errors="coerce").to_numpy(float)
        return bool((np.diff(numbers) == 1).all())

    # By cells

    def _by_cells(self, sought: Sought) -> Found:
        hints = sought.hints
        found = Found(np.full(len(hints), -1, np.intp))
        unchanged = self._pool.equal_at(sought.columns, hints)
        for row in np.flatnonzero(unchanged).tolist():
            hint = int(hints[row])
            if hint not in self._taken or (self._taken[hint] == hint and not sought.distinct):
                found.rows[row] = self._taken[hint] = hint
        rest = np.flatnonzero(found.rows < 0)
        candidates = dict(zip(rest.tolist(), self._candidates(sought, rest), strict=True))
        in_order = all(hints[row] in rows for row, rows in candidates.items())
        used: set[int] = set()
        for row, rows in candidates.items():
            if len(rows) > 1 and in_order and not self._identical(rows):
                rows = hints[row : row + 1]
            if len(rows) and not self._identical(rows):
                if hints[row] >= 0 or self._distinct(tuple(sought.columns)) >= _TELLING:
                    found.ambiguous[row] = self._may_be(sought, row, rows)
            elif len(rows):
                found.rows[row] = self._one_copy(sought, int(hints[row]), rows, used)
        missing = [row for row, rows in candidates.items() if not len(rows) and hints[row] >= 0]
        if missing and len(sought.columns) > 1:
            self._follow_edits(sought, np.array(missing), found)
        return found

    def _look_up(self, columns: Columns, rows: Ints) -> list[tuple[Ints, bool]]:
        """For each row, the pool's rows with its very cells or else with like ones, and which."""
        if not len(rows):
            return []
        found = [(equal, True) for equal in self._pool.equal(some_rows(columns, rows))]
        rest = np.flatnonzero([not len(equal) for equal, _ in found])
        for place, alike in zip(
            rest, self._pool.alike(some_rows(columns, rows[rest])), strict=True
        ):
            found[place] = alike, False
        return found

    def _candidates(self, sought: Sought, rows: Ints) -> list[Ints]:
        """The pool's rows that agree in all columns or, failing that, in all that are features."""
        columns = sought.columns
        found = [candidates for candidates, _ in self._look_up(columns, rows)]
        features = [at for at in columns if at not in self._ignored and at != sought.renumbered]
        if not features or len(features) == len(columns):
            return found
        rest = np.flatnonzero([not len(candidates) for candidates in found])
        looser = [hit for hit, _ in self._look_up(only(columns, features), rows[rest])]
        # A row from elsewhere with equal features and another ID is another row.
        from_pool = sought.renumbered is not None or all(len(hit) == 1 for hit in looser)
        keys = self._keys_among(sought, [at for at in columns if at not in features], rows, found)
        for place, hit in zip(rest, looser, strict=True):
            if from_pool or sought.hints[rows[place]] >= 0:
                found[place] = self._closest(columns, rows[place], hit, keys)
        return found

    def _keys_among(
        self, sought: Sought, positions: list[int], rows: Ints, found: list[Ints]
    ) -> list[int]:
        """The columns that hold lasting IDs: distinct, no mere count, and not renumbered."""
        some_agree = len(rows) < len(sought.hints) or any(map(len, found))
        return [
            position
            for position in positions
            if position not in (sought.renumbered, CHECK)
            and self._distinct((position,)) == 1
            and (some_agree or any(map(len, self._pool.alike(only(sought.columns, [position])))))
            and not self._counts(position)
        ]

    def _closest(self, columns: Columns, row: int, candidates: Ints, keys: list[int]) -> Ints:
        """The candidates that agree with a row in its IDs, and in as many other cells as any."""
        if not len(candidates):
            return candidates
        alike = self._pool.alike_at(some_rows(columns, np.full(len(candidates), row)), candidates)
        same_id = alike[:, [list(columns).index(key) for key in keys]].all(axis=1)
        agreement = alike.sum(axis=1)
        return np.compress(same_id & (agreement == agreement[same_id].max(initial=0)), candidates)

    def _identical(self, rows: Ints) -> bool:
        """Whether rows of the pool are copies of one another, in every column but the labels."""
        if len(rows) == 1:
            return True
        every = [CHECK] if self._table.matrix is not None else range(len(self._table.names))
        return all(
            len(self._pool.cells(position, rows).unique()) == 1
            for position in every
            if position != self._target
        )

    def _one_copy(self, sought: Sought, hint: int, copies: Ints, used: set[int]) -> int:
        """One of some identical rows. Two sought rows share one only if they were the same row."""
        rows = sorted(copies.tolist(), key=lambda row: -self.preference.get(row, 0))
        free = [row for row in rows if row not in self._taken]
        if sought.distinct:
            if not free:
                return -1
            row = hint if hint in free else free[0]
        elif hint >= 0:
            earlier = [row for row in rows if self._taken.get(row) == hint]
            if not (earlier or free or self._distinct(tuple(sought.columns)) == 1):
                return -1  # It was a further copy, which has left the pool.
            row = (earlier or ([hint] if hint in free else free) or rows)[0]
        elif self._distinct(tuple(sought.columns)) == 1:
            row = rows[0]
        else:
            # Where many rows are alike, a further copy is a further row, with a label of its own.
            known = [row for row in rows if row < self._pool_size or row in self.preference]
            unused = [row for row in known if row not in used]
            if not unused:
                return -1
            row = unused[0]
            used.add(row)
        self._taken.setdefault(row, hint)
        return int(row)

    def _follow_edits(self, sought: Sought, missing: Ints, found: Found) -> None:
        """A row of the pool that is no longer there has been edited or deleted. Which?"""
        columns = sought.columns
        lost = some_rows(columns, missing)
        nothing = [NO_ROWS] * len(missing)
        ignored = [at for at in columns if at in self._ignored]
        keys = self._keys_among(sought, ignored, missing, nothing)
        with_id = self._pool.alike(only(lost, keys)) if keys else nothing
        close = self._pool.but_for_one_cell(lost)
        for row, same_id, similar in zip(missing.tolist(), with_id, close, strict=True):
            rows = np.array(
                [one for one in (same_id if keys else similar) if one not in self._taken]
            )
            if not len(rows):
                continue
            alike = self._pool.alike_at(some_rows(columns, np.full(len(rows), row)), rows)
            agreeing = tuple(np.compress(alike[0], list(columns)).tolist())
            differing = [self._table.title(at) for at in columns if at not in agreeing]
            if keys and len(rows) == 1 and alike[0].mean() >= 0.5:
                found.rows[row] = rows[0]
                found.edited.append(row)
                self._taken[int(rows[0])] = int(sought.hints[row])
            elif keys or self._distinct(agreeing) >= _TELLING:
                found.ambiguous[row] = (
                    f"{self._may_be(sought, row, rows)}, but for {listing(differing)}"
                )

    def _may_be(self, sought: Sought, row: int, rows: Ints) -> str:
        places = listing([self._place(one) for one in rows[: 2 * _SHOWN]], " or ")
        return f"{sought.place(row)} may be the pool's {places}"

    def _place(self, row: Any) -> str:
        return self._table.place(int(row)) if row < self._pool_size else "added row"

"""Finds the pool's row to which each label belongs: by its ID, or else by its cells.

The pool may have been sorted, extended, cut or edited since a batch was drawn from it. So a row
number is only a hint: it never decides between rows that the cells cannot tell apart. A row that
stays ambiguous is refused.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from albench.contracts.arrays import Ints
from albench.contracts.errors import InputError
from albench.data.formats.table import ROW_COLUMN, Table
from albench.labelling.matching.cells import CHECK, cells_of
from albench.labelling.matching.lookup import (
    IDENTIFYING,
    MOST_COMPARED,
    NO_ROWS,
    Columns,
    Lookup,
    holds,
    only,
    some_rows,
)

#: Row numbers are believed if other rows would have their cells with a smaller chance than this.
_BY_CHANCE = 0.001
_MOST_MANGLED = 3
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

    def refuse_ambiguity(self, further_advice: str = "") -> None:
        if self.ambiguous:
            raise InputError(
                f"{listing(list(self.ambiguous.values()), '; ')}. Copy those rows' cells from the "
                f"pool. If a row has left the pool, empty its {ROW_COLUMN}."
                + (further_advice and f" {further_advice}.")
            )


class _Copies(NamedTuple):
    """Identical rows, ascending. The iterators give them in the order of preference.

    Attributes:
        free: Those that no row of any file has been matched to.
        unused: Those that no row of this file has been matched to.
    """

    rows: Ints
    best: int
    free: Iterator[int]
    unused: Iterator[int]


def listing(names: list[str], separator: str = ", ") -> str:
    more = f"{separator}and {len(names) - _SHOWN:,} more" if len(names) > _SHOWN else ""
    return separator.join(names[:_SHOWN]) + more


class Matcher:
    """Matches the rows of one file after another, and remembers which copy of a row each took.

    Args:
        table: The pool. Rows may be added below it between files.
        identity: The column of IDs, if the user named one.
        ignored: Columns that are not features. They tell equal rows apart, but may differ.

    Attributes:
        preference: Of identical rows, those with a higher number here are matched first.
    """

    def __init__(
        self, table: Table, target: int | None, identity: int | None, ignored: set[int]
    ) -> None:
        self._target, self._identity, self._ignored = target, identity, ignored
        #: For each row that has been matched, the hint of the row that it was matched to.
        self._taken: dict[int, int] = {}
        #: For the first of some identical rows and a hint, the one that the hint was matched to.
        self._copy_for: dict[tuple[int, int], int] = {}
        self._logged: list[int] = []
        self._pool_size = len(table)
        self.preference: dict[int, int] = {}
        self.use(table)
        if identity is not None:
            self._check_ids(identity)

    def use(self, table: Table) -> None:
        self._table = table
        self._pool = Lookup(len(table), lambda at, rows: cells_of(table, at, rows, self._target))
        self._distinct = self._pool.distinct_share

    def restart(self, known: list[int]) -> None:
        """Forget all matches, except that each of these rows is the one that its number names."""
        self._taken, self._copy_for, self._logged = {row: row for row in known}, {}, known

    def find(self, sought: Sought) -> Found:
        """The pool's row for each sought one.

        Raises:
            InputError: If only row numbers tell the rows apart, or the IDs have been renumbered.
        """
        if sought.renumbered in sought.columns and len(sought.columns) > 1:
            fitting = self._look_up(sought.columns, np.arange(len(sought.hints)))
            if np.mean([len(rows) > 0 for rows in fitting]) < IDENTIFYING:
                kept = [at for at in sought.columns if at != sought.renumbered]
                sought = replace(sought, columns=only(sought.columns, kept))
        if self._identity in sought.columns:
            return self._by_id(sought)
        if (
            not sought.columns
            and not ((sought.hints >= 0) & (sought.hints < self._pool.size)).all()
        ):
            raise InputError(
                "it shares no column with the pool, and its rows cannot be found by number. "
                "Give both files the same header and delimiter."
            )
        self._refuse_numbers_alone(sought)
        return self._by_cells(sought) if sought.columns else Found(sought.hints.copy())

    def _refuse_numbers_alone(self, sought: Sought) -> None:
        """Refuse rows that only their number identifies, unless a log has tracked them."""
        there = {*sought.columns, *self._ignored, self._target}
        if sought.distinct or CHECK in there or there.issuperset(range(len(self._table.names))):
            return
        rows = np.flatnonzero((sought.hints >= 0) & ~np.isin(sought.hints, self._logged))
        fitting = self._look_up(sought.columns, rows) if sought.columns else []
        chance = np.prod([max(len(others) - 1, 0) / self._pool.size for others in fitting])
        if len(rows) and chance > _BY_CHANCE:
            raise InputError(
                f"{sought.place(rows[0])} can be told from other rows only by its {ROW_COLUMN}, "
                "which names another row if the pool has been sorted or edited. Keep the batch's "
                "other columns, or at least its IDs."
            )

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
        at_hint = self._pool.equal_at(ids, sought.hints)
        found, rest = Found(np.where(at_hint, sought.hints, -1)), np.flatnonzero(~at_hint)
        equal = self._pool.matching(some_rows(ids, rest), exact=True)
        found.rows[rest] = [rows[0] if len(rows) else -1 for rows in equal]
        self._by_respelt_id(sought, np.flatnonzero(found.rows < 0), found)
        features = only(sought.columns, [at for at in sought.columns if at not in self._ignored])
        known = np.flatnonzero(found.rows >= 0)
        alike = self._pool.alike_at(some_rows(features, known), found.rows[known])
        if not alike.all():
            self._edited_or_renamed(sought, features, known[~alike.all(axis=1)], found)
        return found

    def _by_respelt_id(self, sought: Sought, rows: Ints, found: Found) -> None:
        """An ID such as 1.23E+15 or 4-Mar counts only if the rest of the row matches too."""
        assert self._identity is not None
        whole = self._pool.matching(some_rows(sought.columns, rows))
        candidates = dict(zip(rows.tolist(), whole, strict=True))
        rest = rows[[not len(fitting) for fitting in whole]]
        others = some_rows(sought.columns, rest)
        by_id = self._pool.matching({self._identity: others.pop(self._identity)})
        compared = self._pool.compare(others, [fitting[:MOST_COMPARED] for fitting in by_id])
        for row, fitting, alike in zip(rest.tolist(), by_id, compared, strict=True):
            candidates[row] = fitting
            if 0 < len(fitting) <= MOST_COMPARED:
                agreement = alike.mean(axis=1)
                candidates[row] = fitting[agreement >= max(0.5, agreement.max())]
        hints = sought.hints
        in_order = all(holds(one, hints[row]) for row, one in zip(rows, whole, strict=True))
        for row, fitting in candidates.items():
            if len(fitting) == 1 or in_order:
                found.rows[row] = hints[row] if in_order else fitting[0]
            elif len(fitting):
                found.ambiguous[row] = self._may_be(sought, row, fitting)

    def _edited_or_renamed(
        self, sought: Sought, features: Columns, differing: Ints, found: Found
    ) -> None:
        """For rows that differ from the one with their ID, decide if a cell or the ID changed."""
        assert self._identity is not None
        cells = some_rows(features, differing)
        twins = self._pool.matching(cells)
        ids = {self._identity: sought.columns[self._identity].take(differing)}
        identifying = self._distinct(tuple(features)) >= IDENTIFYING
        moved, renamed = {}, {}
        pairs = zip(twins, self._pool.matching(cells | ids), strict=True)
        for row, (rows, respelt) in zip(differing.tolist(), pairs, strict=True):
            hint = sought.hints[row]
            if found.rows[row] != hint and (len(respelt) == 1 or holds(respelt, hint)):
                renamed[row] = respelt[0] if len(respelt) == 1 else hint  # 1.10 has become 1.1.
            elif identifying and len(rows) == 1 and rows[0] == hint:
                renamed[row] = hint
            elif len(rows):
                moved[row] = rows
        many = len(moved) > 1 and len(moved) > len(differing) / 2
        counted = bool(moved) and self._counts(self._identity)
        if (identifying and (many or counted)) or (counted and len(moved) > len(found.rows) / 2):
            row, rows = next(iter(moved.items()))
            raise InputError(
                f"{sought.place(row)} has the ID of the pool's {self._place(found.rows[row])}, but "
                f"the cells of its {self._place(rows[0])}, so the IDs seem to have been "
                "renumbered. Restore them"
                + ("." if sought.distinct else ", or remove their column from this file.")
            )
        for row, rows in moved.items():
            # The log's own copy of an ID cannot have been mistyped.
            trusted = sought.distinct or found.rows[row] == sought.hints[row]
            if identifying and len(rows) == 1 and not trusted:
                renamed[row] = rows[0]
        found.rows[list(renamed)] = list(renamed.values())
        found.edited = [row for row in differing.tolist() if row not in renamed]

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
        in_order = all(holds(rows, hints[row]) for row, rows in candidates.items())
        # Candidates include every copy of a row, so the first and their number name the set.
        sets = {(int(rows[0]), len(rows)): rows for rows in candidates.values() if len(rows)}
        copies = {key: self._copies(rows) for key, rows in sets.items() if self._identical(rows)}
        for row, rows in candidates.items():
            if not len(rows):
                continue
            hint, identical = int(hints[row]), copies.get((int(rows[0]), len(rows)))
            if identical is not None or in_order:
                identical = identical or self._copies(hints[row : row + 1])
                found.rows[row] = self._one_copy(sought, hint, identical)
            elif hint >= 0 or self._distinct(tuple(sought.columns)) >= IDENTIFYING:
                found.ambiguous[row] = self._may_be(sought, row, rows)
        missing = [row for row, rows in candidates.items() if not len(rows) and hints[row] >= 0]
        if missing and len(sought.columns) > 1:
            self._follow_edits(sought, np.array(missing), found)
        return found

    def _look_up(self, columns: Columns, rows: Ints) -> list[Ints]:
        """For each row, the pool's rows with its very cells, or else with like ones."""
        found = self._pool.matching(some_rows(columns, rows), exact=True)
        rest = np.flatnonzero([not len(equal) for equal in found])
        alike = self._pool.matching(some_rows(columns, rows[rest]))
        for place, fitting in zip(rest, alike, strict=True):
            found[place] = fitting
        return found

    def _candidates(self, sought: Sought, rows: Ints) -> list[Ints]:
        """The pool's rows that agree in all columns or, failing that, in all that are features."""
        columns = sought.columns
        found = self._look_up(columns, rows)
        features = [at for at in columns if at not in self._ignored]
        ignored = [at for at in columns if at in self._ignored]
        rest = np.flatnonzero([not len(candidates) for candidates in found])
        if not features or not ignored or not len(rest):
            return found
        looser = self._look_up(only(columns, features), rows[rest])
        # A row from elsewhere with equal features and another ID is another row.
        from_pool = all(len(hit) == 1 for hit in looser)
        if keys := self._keys_among(sought, ignored, rows, found):
            looser = self._look_up(only(columns, features + keys), rows[rest])
        for position in (at for at in ignored if at not in keys):
            several = np.flatnonzero([len(hit) > 1 for hit in looser])
            fewer = self._look_up(only(columns, [*features, *keys, position]), rows[rest[several]])
            for place, hit in zip(several, fewer, strict=True):
                looser[place] = hit if 0 < len(hit) < len(looser[place]) else looser[place]
        for place, hit in zip(rest, looser, strict=True):
            if from_pool or sought.hints[rows[place]] >= 0:
                found[place] = hit
        return found

    def _keys_among(
        self, sought: Sought, positions: list[int], rows: Ints, found: list[Ints]
    ) -> list[int]:
        """The columns that hold lasting IDs: distinct, no mere count, and not renumbered."""
        some_agree = len(rows) < len(sought.hints) or any(map(len, found))
        return [
            position
            for position in positions
            if position != CHECK
            and self._distinct((position,)) == 1
            and (some_agree or any(map(len, self._pool.matching(only(sought.columns, [position])))))
            and not self._counts(position)
        ]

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

    def _copies(self, rows: Ints) -> _Copies:
        ordered = sorted(rows.tolist(), key=lambda row: -self.preference.get(row, 0))
        free = (row for row in ordered if row not in self._taken)
        unused = (row for row in ordered if row < self._pool_size or row in self.preference)
        return _Copies(rows, ordered[0], free, unused)

    def _one_copy(self, sought: Sought, hint: int, copies: _Copies) -> int:
        """One of some identical rows. Two sought rows share one only if they were the same row."""
        key, all_differ = (copies.best, hint), self._distinct(tuple(sought.columns)) == 1
        if hint < 0 and not sought.distinct:
            # Where many rows are alike, a further copy is a further row, with a label of its own.
            row = copies.best if all_differ else next(copies.unused, -1)
        elif key in self._copy_for and not sought.distinct:
            row = self._copy_for[key]
        elif holds(copies.rows, hint) and self._taken.get(hint, hint) == hint:
            row = next(copies.free, -1) if sought.distinct and hint in self._taken else hint
        else:
            # If none is free, it was a further copy, which has left the pool.
            row = next(copies.free, copies.best if all_differ and not sought.distinct else -1)
        if row >= 0:
            self._taken.setdefault(row, hint)
            self._copy_for[key] = row
        return row

    def _follow_edits(self, sought: Sought, missing: Ints, found: Found) -> None:
        """For rows that the pool no longer has, decide whether each was edited or deleted."""
        columns, hints = sought.columns, sought.hints[missing].tolist()
        lost = some_rows(columns, missing)
        ignored = [at for at in columns if at in self._ignored]
        keys, most_changed = self._keys_among(sought, ignored, missing, [NO_ROWS]), len(columns)
        if keys:
            close = [rows[:MOST_COMPARED] for rows in self._pool.matching(only(lost, keys))]
        elif self._are_in_place(lost, sought.hints[missing]):
            close = list(sought.hints[missing, None])
        else:
            close, most_changed = self._pool.nearly_matching(lost, list(columns)), 1
        compared = self._pool.compare(lost, close)
        for row, hint, rows, alike in zip(missing.tolist(), hints, close, compared, strict=True):
            free = np.array([self._taken.get(one, hint) == hint for one in rows], bool)
            possible = free & ((~alike).sum(axis=1) <= most_changed)
            rows, alike = rows[possible], alike[possible]
            if keys and len(rows) == 1 and alike.mean() >= 0.5:
                found.rows[row] = rows[0]
                found.edited.append(row)
                self._taken[int(rows[0])] = hint
            elif len(rows):
                differing = list(map(self._table.title, np.compress(~alike[0], list(columns))))
                found.ambiguous[row] = (
                    f"{self._may_be(sought, row, rows)}, but for {listing(differing)}"
                )

    def _are_in_place(self, lost: Columns, hints: Ints) -> bool:
        """Whether several rows still have their numbers, though a few columns have been mangled."""
        if len(hints) < 2 or hints.max() >= self._pool_size:
            return False
        intact = np.compress(self._pool.alike_at(lost, hints).all(axis=0), list(lost)).tolist()
        few = len(lost) - len(intact) <= min(_MOST_MANGLED, len(intact))
        return few and self._distinct(tuple(intact)) >= IDENTIFYING

    def _may_be(self, sought: Sought, row: int, rows: Ints) -> str:
        places = listing([self._place(one) for one in rows[: 2 * _SHOWN]], " or ")
        return f"{sought.place(row)} may be the pool's {places}"

    def _place(self, row: Any) -> str:
        return self._table.place(int(row)) if row < self._pool_size else "added row"

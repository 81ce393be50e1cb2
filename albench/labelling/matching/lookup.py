"""Looks up rows in a pool by their cells: as they stand, respelt, or with one cell changed."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pyarrow.compute as pc

from albench.contracts.arrays import Ints
from albench.labelling.matching.cells import CHECK
from albench.labelling.matching.spelling import Likeness

#: Cells as text, by the position of their column in the pool.
Columns = dict[int, Any]

NO_ROWS: Ints = np.empty(0, np.intp)
_SAMPLE = 20_000
_DIGESTS = 200_000


def some_rows(columns: Columns, rows: Ints) -> Columns:
    return {position: cells.take(rows) for position, cells in columns.items()}


def only(columns: Columns, positions: Sequence[int]) -> Columns:
    return {position: columns[position] for position in positions}


class Lookup:
    """Finds rows among ``size`` rows, of which ``cells(position, rows)`` gives a column's text."""

    def __init__(self, size: int, cells: Callable[[int, Ints | None], Any]) -> None:
        self.size = size
        self.cells = cells

    def equal_at(self, sought: Columns, rows: Ints) -> Any:
        """Whether each sought row has the very cells of the pool's row beside it, (n,)."""
        equal = (rows >= 0) & (rows < self.size)
        safe = np.where(equal, rows, 0)
        for position, cells in sought.items():
            equal &= pc.equal(cells, self.cells(position, safe)).to_numpy(zero_copy_only=False)
        return equal

    def alike_at(self, sought: Columns, rows: Ints) -> Any:
        """Whether each sought cell is like that of the pool's row beside it, (n, columns)."""
        alike = np.ones((len(rows), len(sought)), bool)
        for place, (position, cells) in enumerate(sought.items()):
            theirs = self.cells(position, rows)
            if not cells.equals(theirs):
                alike[:, place] = Likeness(cells, theirs).in_step()
        return alike

    def equal(self, sought: Columns) -> list[Ints]:
        """For each sought row, the pool's rows that have its very cells."""
        left: Ints | None = None
        for position, cells in sought.items():
            kept = pc.is_in(self.cells(position, left), cells).to_numpy(zero_copy_only=False)
            left = kept.nonzero()[0] if left is None else left[kept]
        assert left is not None
        rows_with: dict[tuple[str, ...], list[int]] = defaultdict(list)
        for row, key in zip(left.tolist(), self._keys(list(sought), left), strict=True):
            rows_with[key].append(row)
        keys = list(zip(*(cells.to_pylist() for cells in sought.values()), strict=True))
        found = {key: np.array(rows_with[key], np.intp) for key in set(keys)}
        return [found[key] for key in keys]

    def alike(self, sought: Columns) -> list[Ints]:
        """For each sought row, the pool's rows that have its cells, respelt or not."""
        return self._close(sought, 0)

    def but_for_one_cell(self, sought: Columns) -> list[Ints]:
        """For each sought row, the pool's rows that are like it in all cells but one at most."""
        return self._close(sought, 1)

    def distinct_share(self, positions: Sequence[int]) -> float:
        """The share of the pool's rows that these columns tell apart, judged on its first rows."""
        rows = np.arange(min(self.size, _SAMPLE))
        return len(set(self._keys(positions, rows))) / len(rows)

    def _keys(self, positions: Sequence[int], rows: Ints) -> list[tuple[str, ...]]:
        columns = [self.cells(position, rows).to_pylist() for position in positions]
        return list(zip(*columns, strict=True))

    def _close(self, sought: Columns, allowed: int) -> list[Ints]:
        count = len(next(iter(sought.values())))
        left = self._that_may_be_close(sought, allowed) if count else NO_ROWS
        if not len(left):
            return [NO_ROWS] * count
        columns = [Likeness(cells, self.cells(at, left)) for at, cells in sought.items()]
        counts = np.column_stack([column.counts for column in columns])
        found = []
        for row in range(count):
            rarest_first = [columns[place] for place in np.argsort(counts[row], kind="stable")]
            # A row with so few differences agrees in at least one of these columns.
            starts = [column.rows_like(row) for column in rarest_first[: allowed + 1]]
            candidates = np.unique(np.concatenate(starts))
            misses = np.zeros(len(candidates), np.intp)
            for column in rarest_first:
                misses += ~column.holds(row, candidates)
                candidates, misses = candidates[misses <= allowed], misses[misses <= allowed]
                if not len(candidates):
                    break
            found.append(left[candidates])
        return found

    def _that_may_be_close(self, sought: Columns, allowed: int) -> Ints:
        """Narrows a large pool column by column, so that few of its cells are ever parsed."""
        left, misses = np.arange(self.size), np.zeros(self.size, np.intp)
        for position, cells in sought.items():
            if len(left) <= _SAMPLE:
                break
            # Other cells are read in the light of their whole column. Digests need not be.
            parts = np.array_split(left, 1 + len(left) // _DIGESTS if position == CHECK else 1)
            alike = (Likeness(cells, self.cells(position, part)).like_any() for part in parts)
            misses += ~np.concatenate(list(alike))
            left, misses = left[misses <= allowed], misses[misses <= allowed]
        return left

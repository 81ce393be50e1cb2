"""Looks up rows in a pool by their cells: as they stand, respelt, or with one cell changed."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from albench.contracts.arrays import Ints
from albench.labelling.matching.cells import CHECK
from albench.labelling.matching.spelling import alike_in_step, alike_pairs

#: Cells as text, by the position of their column in the pool.
Columns = dict[int, Any]

NO_ROWS: Ints = np.empty(0, np.intp)
#: Columns identify rows if they tell at least this share of a pool apart.
IDENTIFYING = 0.9
#: A sought row is compared cell by cell with no more rows than this.
MOST_COMPARED = 10
_SAMPLE = 20_000
#: So many of a column's first cells show whether its commas are decimal, and its days come first.
_CONTEXT = 1000


def some_rows(columns: Columns, rows: Ints) -> Columns:
    return {position: cells.take(rows) for position, cells in columns.items()}


def only(columns: Columns, positions: Sequence[int]) -> Columns:
    return {position: columns[position] for position in positions}


def holds(rows: Ints, row: int) -> bool:
    """Whether some ascending rows include one."""
    return row in rows[rows.searchsorted(row) :][:1]


class Lookup:
    """Finds rows among ``size`` rows, of which ``cells(position, rows)`` gives a column's text."""

    def __init__(self, size: int, cells: Callable[[int, Ints | None], Any]) -> None:
        self.size = size
        self.cells = cells
        self.distinct_share = cache(self._distinct_share)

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
                alike[:, place] = alike_in_step(cells, theirs)
        return alike

    def compare(self, sought: Columns, candidates: list[Ints]) -> list[Any]:
        """As `alike_at`, with several of the pool's rows for each sought one."""
        sizes = np.array(list(map(len, candidates)), np.intp)
        repeated = some_rows(sought, np.repeat(np.arange(len(sizes)), sizes))
        alike = self.alike_at(repeated, np.concatenate([NO_ROWS, *candidates]))
        return np.split(alike, np.cumsum(sizes))[:-1]

    def matching(self, sought: Columns, exact: bool = False) -> list[Ints]:
        """For each sought row, the pool's rows that have its cells, ascending.

        The cells may be respelt, unless they are to be ``exact``. Sought rows with equal cells form
        a group and share one array, so the cost does not grow with their number times the pool's.
        """
        groups = np.zeros(len(next(iter(sought.values()))), np.intp)
        # Pairs of a pool's row and a group, which agree in all the columns so far.
        rows, owners = np.arange(self.size), np.zeros(self.size, np.intp)
        encoded = {position: cells.dictionary_encode() for position, cells in sought.items()}
        for position, cells in sorted(encoded.items(), key=lambda item: -len(item[1].dictionary)):
            if not len(rows) or not len(groups):
                break
            pairs, codes = self._pairs(position, rows, cells.dictionary, exact)
            width = len(cells.dictionary)
            groups, keys = pd.factorize(groups * width + cells.indices.to_numpy())
            owners = pd.Index(keys).get_indexer(owners[pairs] * width + codes)
            rows, owners = rows[pairs][owners >= 0], owners[owners >= 0]
        ends = np.cumsum(np.bincount(owners, minlength=groups.max(initial=0) + 1))
        found = np.split(rows[np.argsort(owners, kind="stable")], ends)
        return [found[group] for group in groups.tolist()]

    def _pairs(self, position: int, rows: Ints, cells: Any, exact: bool) -> tuple[Ints, Ints]:
        """The places in ``rows``, and in some distinct ``cells``, at which the two agree."""
        if exact or position == CHECK:
            theirs = self.cells(position, None if len(rows) == self.size else rows)
            codes = pc.index_in(theirs, cells).fill_null(-1).to_numpy()
            return np.flatnonzero(codes >= 0), codes[codes >= 0]
        context = np.arange(min(self.size, _CONTEXT))
        theirs = self.cells(position, np.append(rows, context)).dictionary_encode()
        alike = alike_pairs(cells, theirs.dictionary).T.tocsr()
        pairs = alike[theirs.indices.to_numpy()[: len(rows)]].tocoo()
        return pairs.row, pairs.col

    def nearly_matching(self, sought: Columns, changed: list[int]) -> list[Ints]:
        """For each sought row, a few rows that may differ in just one of the columns ``changed``.

        That cell is in one half of those columns, so the other half agrees. A row is found only if
        the cells that agree identify it.
        """
        rest = tuple(position for position in sought if position not in changed)
        if rest and self.distinct_share(rest) >= IDENTIFYING:
            return [rows[:MOST_COMPARED] for rows in self.matching(only(sought, rest))]
        if len(changed) == 1 or self.distinct_share(tuple(sought)) < IDENTIFYING:
            return [NO_ROWS] * len(sought[changed[0]])
        halves = changed[: len(changed) // 2], changed[len(changed) // 2 :]
        return list(map(np.union1d, *(self.nearly_matching(sought, half) for half in halves)))

    def _distinct_share(self, positions: tuple[int, ...]) -> float:
        """The share of the pool's rows that these columns tell apart, judged on its first rows."""
        rows = np.arange(min(self.size, _SAMPLE))
        groups = np.zeros(len(rows), np.intp)
        for position in positions:
            codes = self.cells(position, rows).dictionary_encode().indices.to_numpy()
            groups = pd.factorize(groups * len(rows) + codes)[0]
        return float(groups.max() + 1) / len(rows)

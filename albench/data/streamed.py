"""A matrix too large to copy, such as a memory-mapped file, which is read a block at a time."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from albench import progress
from albench.contracts.arrays import Floats, Ints
from albench.contracts.errors import ContractError
from albench.data.features import MAX_VALUE, check_memory, check_shape, check_values
from albench.data.moments import Moments, median
from albench.data.scaling import offsets_and_units
from albench.data.time_stamps import TimeStamps

#: A matrix is streamed if it has more rows and more cells than these.
MOST_ROWS_HELD = 100_000
MOST_CELLS_HELD = 50_000_000
# From this many cells on, a pass over floats where they lie is quicker than one over a copy.
_QUICKER_CELLS = 10_000_000
# A block stays in the cache.
_BLOCK_CELLS = 1 << 16
_MEDIAN_CELLS = 20_000_000


def is_large(X: Any) -> bool:
    """Whether it is a dense matrix of numbers, with enough rows and cells to stream."""
    dense = isinstance(X, np.ndarray) and X.ndim == 2 and X.dtype.kind in "biuf"
    return dense and len(X) > MOST_ROWS_HELD and X.size > MOST_CELLS_HELD


def is_quicker_streamed(X: Any) -> bool:
    """Whether it is a matrix of many floats and no gaps, whose rows a kernel reads as they are."""
    is_plain = isinstance(X, np.ndarray) and X.ndim == 2 and X.flags.c_contiguous
    if not (is_plain and X.dtype in (np.float32, np.float64) and X.size > _QUICKER_CELLS):
        return False
    return not np.isnan(X.min())


class StoredRows:
    """Some ``columns`` of matrices that stand one below the other. None of them is copied.

    ``rows[slice]`` and ``rows[positions]`` are arrays, and ``rows[:, columns]`` is another view.
    """

    def __init__(self, parts: Sequence[Any], columns: Ints | None = None) -> None:
        self._parts, self._columns = [np.asarray(part) for part in parts], columns
        self._starts = np.cumsum([0, *map(len, parts)])
        self.shape = int(self._starts[-1]), parts[0].shape[1] if columns is None else len(columns)
        self.dtype = np.result_type(*parts)
        check_shape(*self.shape)

    def above(self, rows: Any) -> "StoredRows":
        """These rows, followed by others that have all the columns of the stored ones."""
        return StoredRows([*self._parts, rows], self._columns)

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, tuple):
            columns = np.arange(self.shape[1]) if self._columns is None else self._columns
            return StoredRows(self._parts, columns[key[1]])
        rows = np.arange(*key.indices(self.shape[0])) if isinstance(key, slice) else np.asarray(key)
        found = np.empty((len(rows), self.shape[1]), self.dtype)
        homes = self._starts.searchsorted(rows, "right") - 1
        if len(rows) and not 0 <= homes.min() <= homes.max() < len(self._parts):
            raise IndexError(f"the rows are numbered from 0 to {self.shape[0] - 1}")
        for home, part in enumerate(self._parts):
            found[homes == home] = self._kept(part[rows[homes == home] - self._starts[home]])
        return found

    def __array__(self, dtype: Any = None, copy: Any = None) -> Any:
        check_memory(2.0 * self.dtype.itemsize * self.shape[0] * self.shape[1])
        return np.concatenate([self._kept(part) for part in self._parts], dtype=dtype)

    def blocks(self, size: int | None = None) -> Iterator[tuple[slice, Any]]:
        """One pass: the place of each block of at most ``size`` rows, and its cells."""
        size = size or max(1, _BLOCK_CELLS // self.shape[1])
        advance = progress.new_pass(self.shape[0])
        for first, part in zip(self._starts.tolist(), self._parts, strict=False):
            for start in range(0, len(part), size):
                block = self._kept(part[start : start + size])
                yield slice(first + start, first + start + len(block)), block
                advance(len(block))

    def _kept(self, rows: Any) -> Any:
        return rows if self._columns is None else rows[:, self._columns]


class StreamedRows:
    """What `Preparation` would make of ``stored[order]``, worked out whenever it is read.

    It stands in for ``state.X``, and only for components that declare ``can_stream``.

    Args:
        order: The stored row at each position of the pool.
        position: The inverse of ``order``.

    Attributes:
        offsets, scale: A prepared row is (stored row − offsets) / scale, (d,).
        preparation: It prepares new rows in the same way, without the pool.
    """

    def __init__(self, stored: StoredRows, order: Ints, position: Ints, scale: str) -> None:
        self.shape = stored.shape
        self._stored, self._order, self._position = stored, order, position
        self._medians: Floats | None = None
        with np.errstate(all="ignore"):
            moments = self._moments()
            # No cell is farther from 0 than this. A gap makes it NaN.
            unchecked = ~(np.abs(moments.mean) + np.sqrt(np.abs(moments.squares)) < MAX_VALUE)
        if unchecked.any():
            self._medians = _medians(stored, np.flatnonzero(unchecked))
            moments = self._moments()
        self.offsets, self.scale = offsets_and_units(moments, scale)
        fill = moments.mean if self._medians is None else self._medians
        self.preparation = _Scaling(fill, self.offsets, self.scale, TimeStamps(moments))

    def __getitem__(self, positions: Ints | slice) -> Floats:
        return self._prepared(self.stored(positions))

    def __array__(self, dtype: Any = None, copy: Any = None) -> Any:
        raise ContractError("this pool is too large to copy; read it by rows or in blocks")

    def stored(self, positions: Ints | slice) -> Any:
        """Some rows in their stored units, with gaps filled, as float32 or float64."""
        return self._filled(self._stored[self._order[positions]])

    def stored_blocks(self, size: int | None = None) -> Iterator[tuple[Ints, Any]]:
        """One pass in the stored order: the positions of at most ``size`` rows, and those rows."""
        for place, block in self._stored.blocks(size):
            yield self._position[place], self._filled(block)

    def prepared_blocks(self, size: int) -> Iterator[tuple[Ints, Floats]]:
        """As `stored_blocks`, with prepared rows."""
        for positions, block in self.stored_blocks(size):
            yield positions, self._prepared(block)

    def _moments(self) -> Moments:
        return Moments.of_blocks(block for _, block in self.stored_blocks())

    def _filled(self, rows: Any) -> Any:
        if self._medians is not None:
            rows = np.where(np.isnan(rows), self._medians, rows)
        single = self._medians is None and np.can_cast(self._stored.dtype, np.float32)
        return np.ascontiguousarray(rows, np.float32 if single else np.float64)

    def _prepared(self, rows: Any) -> Floats:
        prepared: Floats = rows - self.offsets
        prepared /= self.scale
        return prepared


class _Scaling(NamedTuple):
    fill: Floats
    offsets: Floats
    units: Floats
    times: TimeStamps

    def apply(self, rows: Floats) -> Floats:
        rows, times = np.where(np.isnan(rows), self.fill, rows), self.times.columns
        rows[:, times] = self.times.within_range(rows[:, times])
        return (rows - self.offsets) / self.units


def _medians(stored: StoredRows, columns: Ints) -> Floats:
    """What fills a gap in each column, (d,). It checks the values of these, a few at a time."""
    medians, step = np.zeros(stored.shape[1]), max(1, _MEDIAN_CELLS // stored.shape[0])
    for start in range(0, len(columns), step):
        some = columns[start : start + step]
        values = np.empty((len(some), stored.shape[0]))
        for place, block in stored[:, some].blocks():
            values[:, place] = block.T
        check_values(values, "the array")
        medians[some] = [median(cells) for cells in values]
    return medians

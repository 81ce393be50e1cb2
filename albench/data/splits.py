"""Which rows form the pool, in which order, and which the test set."""

from dataclasses import dataclass

import numpy as np

from albench.contracts.arrays import Ints
from albench.contracts.errors import InputError
from albench.data.dataset import Dataset
from albench.seeds import stream

_GROUP_DRAWS = 20
_NOTABLE_OVERLAP = 0.02


@dataclass(frozen=True)
class Split:
    """``pool`` and ``test`` are rows of the data set. ``initial`` are positions in ``pool``."""

    pool: Ints
    test: Ints
    initial: Ints


def draw_split(
    dataset: Dataset, seed: int, test_size: float, initial: int, in_time_order: bool = False
) -> Split:
    """One seed's split, by the data set's own rule if it has one. Otherwise copies stay together.

    Args:
        test_size: The share of the rows to hold out. With 0, all rows are the pool.
        in_time_order: Whether the pool follows the data set's times, as in a stream.
    """
    division, strata = dataset.division, dataset.label_kind.strata(dataset.y)
    rng = stream(seed, "split")
    if test_size == 0:
        is_test = np.zeros(len(strata), bool)
    elif division.test is not None:
        is_test = division.test
    elif division.times is not None:
        is_test = _latest(division.times, test_size)
    elif division.groups is not None:
        is_test = _whole_groups(division.groups, strata, test_size, rng)
    elif dataset.copies and (groups := dataset.copies.groups) is not None:
        firsts = np.unique(groups)
        their_strata = np.unique(strata[firsts], return_inverse=True)[1]
        is_test = np.isin(groups, firsts[stratified(their_strata, seed, test_size, 0).test])
    else:
        return stratified(strata, seed, test_size, initial)
    pool, test = rng.permutation(np.flatnonzero(~is_test)), np.flatnonzero(is_test)
    if division.groups is not None:
        _check_groups_apart(dataset.name, division.groups, pool, test)
    if in_time_order and division.times is not None:
        pool = pool[np.argsort(division.times[pool], kind="stable")]
    return Split(pool, test, np.arange(min(initial, len(pool))))


def notes_on_leaks(dataset: Dataset, split: Split) -> list[str]:
    """What a report must say of a data set's IDs, and of test rows that its pool holds too."""
    notes = [f"column {column!r} looks like an ID, and is left out" for column in dataset.left_out]
    overlap = dataset.copies.overlap(split.pool, split.test) if dataset.copies else 0
    if overlap >= _NOTABLE_OVERLAP:
        notes.append(
            f"{overlap:.0%} of the test rows equal a row of the pool (first seed), so its scores "
            "hold only for new rows that repeat as often"
        )
    return notes


def stratified(strata: Ints, seed: int, test_size: float, initial: int) -> Split:
    """A split that depends on which rows share a stratum, and not on the strata's numbers."""
    rng, size = stream(seed, "split"), len(strata)
    order = rng.permutation(size)
    counts = np.bincount(strata)
    by_stratum = np.argsort(strata[order], kind="stable")
    rank = np.empty(size)
    rank[by_stratum] = np.arange(size) - np.repeat(np.cumsum(counts) - counts, counts)
    # Each stratum is spread evenly over 0 to 1, so any cut takes the same share of every one. Its
    # last row lies beyond, so that the pool keeps at least one of each.
    own_count = counts[strata[order]]
    place = np.where(rank == own_count - 1, 2.0, (rank + 0.5) / own_count)
    ranked = order[np.argsort(place, kind="stable")]
    held_out = min(max(1, round(test_size * size)), size - len(counts))
    pool = rng.permutation(np.sort(ranked[held_out:]))
    return Split(pool, np.sort(ranked[:held_out]), np.arange(min(initial, len(pool))))


def _cut(sizes: Ints, share: float) -> int:
    """How many of the leading blocks come nearest to a share of the rows, leaving at least one."""
    return int(np.abs(sizes.cumsum()[:-1] - share * sizes.sum()).argmin()) + 1


def _latest(times: Ints, test_size: float) -> np.ndarray:
    """Rows of one time stay on one side."""
    return np.asarray(times >= _cut(np.bincount(times), 1 - test_size))


def _whole_groups(
    groups: Ints, strata: Ints, test_size: float, rng: np.random.Generator
) -> np.ndarray:
    """Random groups: of a few draws, the first that leaves the fewest strata off a side."""
    sizes, totals = np.bincount(groups), np.bincount(strata)
    draws = []
    for _ in range(_GROUP_DRAWS):
        order = rng.permutation(len(sizes))
        is_test = np.isin(groups, order[: _cut(sizes[order], test_size)])
        in_test = np.bincount(strata[is_test], minlength=len(totals))
        draws.append((int((in_test == totals).sum()), int((in_test == 0).sum()), is_test))
        if draws[-1][:2] == (0, 0):
            break
    return min(draws, key=lambda draw: draw[:2])[2]


def _check_groups_apart(name: str, groups: Ints, pool: Ints, test: Ints) -> None:
    if (crossing := test[np.isin(groups[test], groups[pool])]).size:
        twin = pool[groups[pool] == groups[crossing[0]]].min()
        raise InputError(
            f"{name}: rows {twin} and {crossing[0]} are in one group, but the split or the times "
            "put them on different sides. Keep only one of those columns, or mend the split."
        )

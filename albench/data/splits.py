"""Which rows form the pool, in which order, and which the test set."""

from dataclasses import dataclass

import numpy as np

from albench.contracts.arrays import Ints
from albench.contracts.errors import InputError
from albench.contracts.target import Labels, Target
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

    Outliers that fall on the test side are left out, so the pool has the data set's share of them.

    Args:
        test_size: The share of the rows to hold out. With 0, all rows are the pool.
        in_time_order: Whether the pool follows the data set's times, as in a stream.
    """
    pool, test = _sides(dataset, seed, test_size, in_time_order)
    test = test[dataset.label_kind.known(dataset.y)[test]]
    if dataset.pool_shares:
        pool = _thinned(dataset, pool, stream(seed, "pool shares"))
    return Split(pool, test, np.arange(min(initial, len(pool))))


def strata_of(target: Target, y: Labels) -> Ints:
    """The target's strata, and one more for the outliers."""
    if (known := target.known(y)).all():
        return target.strata(y)
    return np.where(known, y, target.n_classes)


def _thinned(dataset: Dataset, pool: Ints, rng: np.random.Generator) -> Ints:
    """The largest random part of a pool that has the wanted shares. Each class keeps a row.

    The order stays, and so does the share of outliers.
    """
    assert dataset.pool_shares is not None
    shares, strata = [*dataset.pool_shares.values()], strata_of(dataset.label_kind, dataset.y[pool])
    *counts, outliers = np.bincount(strata, minlength=len(shares) + 1)
    size = min(count / share for count, share in zip(counts, shares, strict=True) if count)
    wanted = [max(1, round(size * share)) for share in shares]
    wanted.append(round(outliers * sum(wanted) / sum(counts)))
    kept = [rng.permutation(np.flatnonzero(strata == k))[:n] for k, n in enumerate(wanted)]
    return pool.take(np.sort(np.concatenate(kept)))


def _sides(dataset: Dataset, seed: int, test_size: float, in_time_order: bool) -> tuple[Ints, Ints]:
    division, strata = dataset.division, strata_of(dataset.label_kind, dataset.y)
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
        split = stratified(strata, seed, test_size, 0)
        return split.pool, split.test
    pool, test = rng.permutation(np.flatnonzero(~is_test)), np.flatnonzero(is_test)
    if division.groups is not None:
        _check_groups_apart(dataset.name, division.groups, pool, test)
    if in_time_order and division.times is not None:
        pool = pool[np.argsort(division.times[pool], kind="stable")]
    return pool, test


def notes_on_pool(dataset: Dataset, split: Split) -> list[str]:
    """What a report must say of a pool that is not like its test set."""
    notes, kind, y = [], dataset.label_kind, dataset.y
    if outliers := (~kind.known(y))[split.pool].mean():
        notes.append(
            f"{outliers:.0%} of the pool's rows belong to no class. Each costs a label, and none "
            "is learnt from or tested on"
        )
    if dataset.pool_shares:
        counts = (np.bincount(y[rows][y[rows] >= 0]) for rows in (split.pool, split.test))
        pool, test = (" to ".join(f"{n:,}" for n in sorted({c.min(), c.max()})) for c in counts)
        notes.append(
            f"the classes have {pool} rows in the pool, and {test} in the test set (first seed)"
        )
    return notes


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
    """A mask of the latest rows. Rows with equal times stay on one side."""
    return np.asarray(times >= _cut(np.bincount(times), 1 - test_size))


def _whole_groups(
    groups: Ints, strata: Ints, test_size: float, rng: np.random.Generator
) -> np.ndarray:
    """A mask of random groups. Of a few draws, it takes the one that best covers the strata."""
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
            "put them on different sides. Keep only one of those columns, or fix the split."
        )

"""A data set's own split, groups and times, and splits that the user writes out."""

import contextlib

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import albench
from albench.data.splits import draw_split
from tests.samples import blobs, run

X, Y = blobs(60, 2)
ROWS = np.arange(60)
COLUMNS = {
    "part": np.where(ROWS % 3 == 0, " Test", np.where(ROWS % 3 == 1, "train", "valid")),
    "who": [f"{row // 12:0{1 + row // 6 % 2 * 2}}" for row in ROWS],
    "when": pd.date_range("2023-12-01", periods=60)[::-1].strftime("%d/%m/%Y"),
}
OPTIONS = {"split_column": "part", "group_column": "who", "time_column": "when"}


def write_table(path, column):
    """The column stands last, where the target is looked for."""
    frame = pd.DataFrame(X, columns=["a", "b"]).assign(y=Y, **{column: COLUMNS[column]})
    frame.to_csv(path, index=False)
    return path


def pools(dataset, **options):
    """Each seed's pool in its order, which is what random buys."""
    queries = run(dataset, budget="all", batch_size=100, **options).queries
    return [rows.tolist() for _, rows in queries.groupby(["dataset", "seed"], sort=False).row]


@pytest.mark.parametrize("option", OPTIONS)
def test_a_dividing_column_is_neither_a_feature_nor_the_target(tmp_path, option):
    dataset = albench.read(
        write_table(tmp_path / "t.csv", OPTIONS[option]), **{option: OPTIONS[option]}
    )
    assert np.allclose(dataset.X, X)
    assert dataset.target == "y"


def test_rows_marked_test_are_held_out_and_seeds_shuffle_the_rest(tmp_path):
    first, second = pools(write_table(tmp_path / "t.csv", "part"), split_column="part")
    assert sorted(first) == sorted(second) == ROWS[ROWS % 3 > 0].tolist()
    assert first != second


def test_groups_are_texts_and_each_seed_holds_out_others(tmp_path):
    found = pools(write_table(tmp_path / "t.csv", "who"), group_column="who", seeds=5)
    counts = np.array([np.bincount(np.array(pool) // 6, minlength=10) for pool in found])
    assert set(counts.ravel()) == {0, 6}
    assert (counts[:, ::2] != counts[:, 1::2]).any(), "1 and 001 are two groups"
    assert len(np.unique(counts, axis=0)) > 1


def test_the_latest_rows_are_the_test_set(tmp_path):
    for pool in pools(write_table(tmp_path / "t.csv", "when"), time_column="when", test_size=0.25):
        assert sorted(pool) == list(range(15, 60))


def test_each_file_may_name_its_own_column(tmp_path):
    specs = [
        f"file({str(write_table(tmp_path / f'{column}.csv', column))!r}, {option}={column})"
        for option, column in OPTIONS.items()
    ]
    facts = run([*specs, "iris"], seeds=1, budget=11).manifest["datasets"]
    assert [one["split"] for one in facts.values()] == ["own", "groups", "time", "random"]
    assert [one["features"] for one in facts.values()] == [2, 2, 2, 4]


def test_one_file_can_be_compared_under_two_splits(tmp_path):
    path = repr(str(write_table(tmp_path / "t.csv", "who")))
    specs = [f"file({path}, drop=who)", f"file({path}, group_column=who)"]
    facts = run(specs, seeds=1, budget=11).manifest["datasets"]
    assert {name: one["split"] for name, one in facts.items()} == {
        "t": "random",
        specs[1]: "groups",
    }


def test_a_subsample_keeps_the_split(tmp_path):
    path = repr(str(write_table(tmp_path / "t.csv", "part")))
    part = albench.make("dataset", f"subsample(file({path}, split_column=part), rows=30)")
    original = np.abs(part.X[:, :1] - X[:, 0]).argmin(axis=1)
    assert part.division.test.tolist() == (original % 3 == 0).tolist()


@pytest.mark.parametrize(
    "test",
    [
        ROWS >= 50,
        range(50, 60),
        (ROWS >= 50).astype(int),
        pd.Series(ROWS >= 50, index=ROWS[::-1]),
        pd.Categorical(["a"] * 50 + ["TEST"] * 10),
        [None] * 50 + ["test"] * 10,
    ],
)
def test_a_test_set_is_a_mask_row_numbers_or_words(test):
    assert draw_split(albench.Dataset(X, Y, test=test), 0, 0.5, 5).test.tolist() == [*range(50, 60)]


@given(st.lists(st.integers(0, 7), min_size=58, max_size=58), st.floats(0.05, 0.95), st.booleans())
def test_no_group_and_no_time_lies_on_both_sides(values, share, by_time):
    values = np.array([0, 7, *values])
    dataset = albench.Dataset(X, Y, **{"times" if by_time else "groups": values})
    split = draw_split(dataset, 1, share, 3)
    assert sorted([*split.pool, *split.test]) == ROWS.tolist()
    assert len(split.pool) * len(split.test) > 0
    assert not set(values[split.pool]) & set(values[split.test])
    assert abs(len(split.test) - 60 * share) <= np.bincount(values).max()
    assert not by_time or values[split.pool].max() < values[split.test].min()


def test_a_stream_follows_the_times_and_its_equal_seeds_count_once(caplog):
    dataset = albench.Dataset(X, Y, times=-ROWS)
    results = run(dataset, scenario="stream", budget="all", seeds=3)
    assert results.queries.row.tolist() == 3 * list(range(59, 29, -1))
    assert results.manifest["datasets"]["data"]["distinct_splits"] == 1
    assert "only 1 of the 3 seeds differ" in caplog.text


def test_an_own_split_of_a_file_sorted_by_class_gives_the_true_gain(caplog):
    X, y = blobs(300, 4, 3, gap=1.2)
    is_test, order = np.arange(300) >= 200, np.argsort(y, kind="stable")
    by_class = albench.Dataset(X[order], y[order], test=is_test[order])
    by_hand = {"pool": np.flatnonzero(~is_test[order]), "test": np.flatnonzero(is_test[order])}

    def gain(dataset, **options):
        board = run(dataset, "coreset", budget=40, batch_size=5, **options).leaderboard
        return board.gain[board.strategy == "coreset"].iloc[0]

    truth = gain(albench.Dataset(X, y, test=is_test), seeds=12)
    assert gain(by_class, seeds=12) == pytest.approx(truth, abs=0.04)
    assert not caplog.text
    with pytest.raises(albench.InputError, match="pool is sorted by label"):
        gain(albench.Dataset(X[order], y[order]), splits=[by_hand], seeds=1)


def test_repeated_splits_are_told_and_give_no_certainty(caplog):
    split = {"pool": range(40), "test": range(40, 60)}
    results = run(albench.Dataset(X, Y), "coreset", splits=[split] * 5, seeds=5)
    assert "only 1 of the 5 splits differ" in caplog.text
    assert not (results.per_dataset.p_value < 0.05).any()


def test_initial_counts_unless_the_splits_name_their_own(caplog):
    split = {"pool": range(39, -1, -1), "test": range(40, 60)}
    for given_split, rows in ((split, [39, 38, 37]), ({**split, "initial": [4, 5]}, [4, 5])):
        assert "initial" not in caplog.text
        results = run(albench.Dataset(X, Y), splits=[given_split], seeds=1, initial=3)
        assert results.queries.row[results.queries["round"] == 0].tolist() == rows
        assert results.manifest["options"]["initial"] == len(rows)
    assert "override initial=3" in caplog.text


def test_an_unused_test_size_and_a_class_on_one_side_are_told(caplog):
    run(albench.Dataset(X, np.where(ROWS > 57, 2, Y), test=ROWS >= 40), seeds=1, test_size=0.1)
    assert "--test-size has no effect" in caplog.text
    assert "its pool has no row of the class 2" in caplog.text


@pytest.mark.parametrize(
    ("division", "options", "message"),
    [
        ({"test": ["train"] * 60}, {}, "marks no row as test"),
        ({"test": ROWS >= 0}, {}, "marks every row"),
        ({"test": [3, 60]}, {}, "row numbers from 0 to 59"),
        ({"test": [True, False]}, {}, "each of the 60 rows"),
        ({"groups": [1] * 60}, {}, "in one group"),
        ({"groups": [None, *range(59)]}, {}, "first being row 0"),
        ({"times": ["3 May"] * 60}, {}, "neither a number nor a date"),
        ({"times": [1.0] * 60}, {}, "the same time"),
        ({"test": ROWS >= 50, "groups": ROWS % 7}, {}, "different sides"),
        ({"times": ROWS}, {"splits": [{"pool": [0, 1], "test": [2]}]}, "Leave out --splits"),
        ({}, {"group_column": "who"}, "is not a file"),
    ],
)
def test_a_split_that_cannot_be_honoured_is_refused(division, options, message):
    with pytest.raises(albench.InputError, match=message):
        albench.compare(albench.Dataset(X, Y, **division), [], jobs=1, **options)


@pytest.mark.parametrize("option", ["group_column", "time_column"])
def test_an_empty_group_or_time_in_a_file_is_refused(tmp_path, option):
    frame = pd.DataFrame({"a": X[:, 0], "key": ["", *map(str, range(59))], "y": Y})
    frame.to_csv(tmp_path / "t.csv", index=False)
    with pytest.raises(albench.InputError, match="no value"):
        albench.read(tmp_path / "t.csv", **{option: "key"})


@pytest.mark.parametrize(("gap", "shifts"), [(3, True), (39, False)])
def test_row_numbers_are_refused_where_a_missing_label_shifts_them(tmp_path, gap, shifts):
    lines = [f"{i % 7}.5,{'' if i == gap else 'ab'[i % 2]}" for i in range(40)]
    (tmp_path / "rows.csv").write_text("\n".join(["x,y", *lines]), encoding="utf-8")
    splits = [{"pool": list(range(4, 20)), "test": list(range(20, 35))}]
    refused = pytest.raises(albench.InputError, match="Remove the rows without a label")
    with refused if shifts else contextlib.nullcontext():
        albench.compare(tmp_path / "rows.csv", "random", splits=splits, budget=11, jobs=1)


def test_spellings_let_no_test_row_and_no_part_of_a_group_into_the_pool():
    groups = ["P2", "p2 ", "3", "3.0", "007", "7"]
    found = albench.Dataset(np.eye(6), [0, 1] * 3, groups=groups).division.groups
    assert found.tolist() == [0, 0, 1, 1, 2, 3]
    marks = [" TEST", "test_b", "hard test", "valid", "pretest", "non-test"]
    found = albench.Dataset(np.eye(6), [0, 1] * 3, test=marks).division.test
    assert found.tolist() == [True] * 3 + [False] * 3

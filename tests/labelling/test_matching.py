"""Labels follow their rows through any edit of the pool, or the file is refused."""

import calendar
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from albench import InputError
from albench.data.formats.options import ReadOptions
from albench.labelling.files.pools import Pool
from albench.labelling.files.selecting import read_labels


def patients(n, rng, start=0):
    return pd.DataFrame(
        {
            "id": [f"P{number:04}" for number in rng.permutation(n) * 7 + start],
            "age": rng.integers(20, 24, n),
            "smokes": rng.choice(["yes", "no"], n),
            "weight": rng.normal(70, 10, n).round(9),
            "seen": pd.Timestamp("2024-01-13") + pd.to_timedelta(rng.integers(0, 10**7, n), "s"),
        }
    )


def batch_of(pool, rows):
    batch = pool.iloc[rows].assign(label=[f"of {row}" for row in rows])
    batch.insert(0, "albench_row", rows)
    return batch


def matched(folder, pool, *batches, drop=(), identity=None):
    """Each label with the pool's row that it went to, or None if that is none of them."""
    paths = [Path(folder, f"{number}.csv") for number in range(len(batches) + 1)]
    for frame, path in zip([pool, *batches], paths, strict=True):
        frame.to_csv(path, index=False)
    opened = Pool(paths[0], paths[1:], ReadOptions(drop=drop), identity)
    labels, _ = read_labels(opened)
    return {label: row if row < len(pool) else None for row, label in enumerate(labels) if label}


def as_a_spreadsheet_saves(frame):
    seen = [f"{t.month}/{t.day}/{t.year} {t.hour}:{t.minute:02}" for t in frame.seen]
    return frame.assign(seen=seen, weight=frame.weight.map("{:.9g}".format))


EDITS = st.sets(st.sampled_from(["sort", "insert", "delete", "edit", "respell", "reorder columns"]))


@settings(max_examples=40)
@given(st.integers(0, 10**6), EDITS, st.sampled_from(["id", "drop", "no id"]), st.booleans())
def test_no_edit_of_the_pool_moves_or_loses_a_label(tmp_path_factory, seed, edits, way, few_values):
    rng = np.random.default_rng(seed)
    pool = patients(40, rng)
    if few_values:  # Many rows then differ in nothing but their ID.
        pool = pool.assign(weight=70.0, seen=pool.seen[0])
    batch = batch_of(pool, rng.choice(40, 12, replace=False))
    pool["was"], changed = [f"of {row}" for row in range(40)], []
    if "edit" in edits:
        changed = pool.was[rows := rng.choice(40, 6, replace=False)].tolist()
        pool.loc[rows, "weight"] += 1.5
    if "delete" in edits:
        pool = pool.drop(index=rng.choice(40, 8, replace=False))
    if "insert" in edits:
        new = patients(5, rng, start=1000).assign(was="new")
        pool = pd.concat([pool[:10], new, pool[10:]])
    if "sort" in edits:
        pool = pool.sort_values(["age", "weight"])
    if "respell" in edits:
        batch = as_a_spreadsheet_saves(batch)
    if "reorder columns" in edits:
        batch = batch[batch.columns[::-1]]
    was, unused = pool.was.tolist(), ["id"] * (way == "no id")
    options = {"id": {"identity": "id"}, "drop": {"drop": ["id"]}, "no id": {}}[way]
    try:
        found = matched(
            tmp_path_factory.mktemp("edits"),
            pool.drop(columns=["was", *unused]),
            batch.drop(columns=unused),
            **options,
        )
    except InputError as error:
        assert way == "no id"
        assert set(changed) & set(batch.label)
        assert "may be the pool's line" in str(error)  # noqa: PT017
        return
    assert set(found) == set(batch.label)
    cells = pool.drop(columns=["was", "id"]).astype(str).to_numpy().tolist()
    for label, row in found.items():
        if way != "no id":
            assert row == (was.index(label) if label in was else None)
        elif label in was and label not in changed:
            # Of identical rows, one that was deleted may have had the last copy.
            assert few_values if row is None else cells[row] == cells[was.index(label)]
        elif not few_values:
            assert row is None


@pytest.fixture
def pool():
    return patients(20, np.random.default_rng(0))


def test_an_edit_that_no_id_vouches_for_is_refused_with_both_rows(tmp_path, pool):
    pool = pool.drop(columns="id")
    batch = batch_of(pool, [3, 4])
    pool.loc[4, "age"] = 99
    with pytest.raises(InputError, match="line 3 may be the pool's line 6, but for column 'age'"):
        matched(tmp_path, pool, batch)
    assert matched(tmp_path, pool, batch.assign(albench_row=[3, None])) == {"of 3": 3, "of 4": None}


def test_rows_with_several_mangled_columns_are_not_taken_for_deleted_ones(tmp_path, pool):
    pool = pool.drop(columns="id")
    with pytest.raises(InputError, match="line 6, but for column 'weight', column 'smokes'"):
        matched(tmp_path, pool[["weight", "smokes", "age", "seen"]],
                batch_of(pool, [4, 7]).assign(weight="####", smokes="ja"))  # fmt: skip


def test_ids_that_were_counted_anew_after_a_sort_are_not_believed(tmp_path, pool):
    pool["id"] = range(20)
    batch = batch_of(pool, [3, 4, 9])
    after = pool[::-1].assign(id=range(20))
    with pytest.raises(InputError, match="IDs seem to have been renumbered"):
        matched(tmp_path, after, batch, identity="id")
    assert matched(tmp_path, after, batch, drop=["id"]) == {"of 3": 16, "of 4": 15, "of 9": 10}


def test_a_tool_that_numbers_its_own_tasks_does_not_move_labels(tmp_path, pool):
    pool["id"] = range(1, 21)
    export = batch_of(pool, [7, 12]).assign(
        id=[1, 2], annotator=1, annotation_id=[1, 2], lead_time=3
    )
    assert matched(tmp_path, pool[::-1], export, identity="id") == {"of 7": 12, "of 12": 7}


@pytest.mark.parametrize(
    ("ids", "message"), [("aab", "'a' in line 2, line 3"), ("a b", "is empty")]
)
def test_ids_must_be_distinct_and_filled(tmp_path, ids, message):
    frame = pd.DataFrame({"id": [one.strip() for one in ids], "x": [1.5, 2, 3]})
    with pytest.raises(InputError, match=message):
        matched(tmp_path, frame, identity="id")


def test_ids_that_a_spreadsheet_shortened_are_told_apart_by_the_rest(tmp_path, pool):
    pool["id"] = [f"0{4_000_000_000_000 + row}" for row in range(20)]
    batch = batch_of(pool, [7, 12]).assign(id="4.00000E+12")
    assert matched(tmp_path, pool[::-1], batch, identity="id") == {"of 7": 12, "of 12": 7}


def test_a_file_with_too_few_columns_to_tell_rows_apart_needs_an_unmoved_pool(tmp_path, pool):
    batch = batch_of(pool, [0, 1, 2, 3, 4, 5])[["albench_row", "age", "label"]]
    assert matched(tmp_path, pool, batch) == {f"of {row}": row for row in range(6)}
    with pytest.raises(InputError, match="may be the pool's line"):
        matched(tmp_path, pool.sort_values("age"), batch)


def test_copies_of_a_row_each_keep_their_own_label(tmp_path):
    frame = pd.DataFrame({"a": [1.5, 1.5, 2.5, 3.5], "b": [1, 1, 2, 3]})
    found = matched(tmp_path, frame[::-1], batch_of(frame, [0]), batch_of(frame, [1]))
    assert sorted(found.values()) == [2, 3]


def test_a_pilot_row_with_equal_features_and_another_id_is_another_row(tmp_path):
    frame = pd.DataFrame({"id": list("qzmk"), "a": [1, 1, 2, 2]})
    pilot = pd.DataFrame({"id": ["x", "y"], "a": [1, 2], "label": ["one", "two"]})
    assert matched(tmp_path, frame, pilot, drop=["id"]) == {"one": None, "two": None}


@pytest.mark.parametrize("way", ["numbered", "unnumbered", "deleted", "one file"])
def test_every_conflict_names_both_places(tmp_path, pool, way):
    first, second = batch_of(pool, [2, 5]), batch_of(pool, [5]).assign(label="other")
    files = [pd.concat([first, second])] if way == "one file" else [first, second]
    if way in ("unnumbered", "one file"):
        files = [file.drop(columns="albench_row") for file in files]
    where = r"1.csv, line 4" if way == "one file" else r"2.csv, line 2"
    with pytest.raises(InputError, match=rf"'of 5' \(.*1.csv, line 3\) and 'other' \(.*{where}\)"):
        matched(tmp_path, pool.drop(index=5) if way == "deleted" else pool, *files)


def as_excel_shows(code):
    month, day = map(int, code.split("-"))
    return f"{day}-{calendar.month_abbr[month]}" if month <= 12 else code


@pytest.mark.parametrize("options", [{"identity": "id"}, {"drop": ["id"]}, {}])
@pytest.mark.parametrize("few_values", [False, True])
def test_ids_that_became_dates_still_name_their_rows(tmp_path, pool, options, few_values):
    pool["id"] = [f"{7 * row % 20 + 1}-{row + 1}" for row in range(20)]
    pool = pool[["id", "smokes"]] if few_values else pool
    batch = batch_of(pool, [1, 2, 3, 7, 12])
    batch["id"] = batch.id.map(as_excel_shows)
    expected = {f"of {row}": 19 - row for row in batch.albench_row}
    assert matched(tmp_path, pool[::-1], batch, **options) == expected


@pytest.mark.parametrize(
    "ids", [["1.1", "2.1"], ["1.20", "2.10"]], ids=["a lost zero", "typed over"]
)
def test_an_id_that_became_another_rows_goes_by_the_other_cells(tmp_path, pool, ids):
    pool["id"] = ["1.10", "2.10", "1.1", "2.1", "1.20", *(f"9.{n}5" for n in range(15))]
    batch = batch_of(pool, [0, 1]).assign(id=ids)
    assert matched(tmp_path, pool, batch, identity="id") == {"of 0": 0, "of 1": 1}
    assert matched(tmp_path, pool[::-1], batch, identity="id") == {"of 0": 19, "of 1": 18}


def test_a_deleted_rows_label_does_not_go_to_the_next_long_id(tmp_path, pool):
    pool = pool[["id", "smokes"]].assign(id=range(10**18 + 1, 10**18 + 21))
    batch = batch_of(pool, [4, 6])
    assert matched(tmp_path, pool.drop(index=4), batch, identity="id") == {"of 4": None, "of 6": 5}


@pytest.mark.parametrize("kept", [[], ["ward"]])
def test_row_numbers_alone_are_refused(tmp_path, pool, kept):
    pool["ward"] = "east"
    batch = batch_of(pool, [3, 4, 9])[["albench_row", *kept, "label"]]
    with pytest.raises(InputError, match="only by its albench_row"):
        matched(tmp_path, pool[::-1], batch)


def test_a_tools_numbers_are_not_taken_for_the_ids_of_rows_with_equal_features(tmp_path):
    pool = pd.DataFrame({"id": range(1, 21), "a": [1, 2] * 10})
    export = batch_of(pool, [6, 8, 11, 13]).assign(
        id=[1, 2, 3, 4], annotator=1, annotation_id=7, lead_time=3
    )
    assert list(matched(tmp_path, pool, export, identity="id").values()) == [6, 8, 11, 13]

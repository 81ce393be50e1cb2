import gzip
import json

import numpy as np
import pytest

import albench
from albench.data.formats.files import read_table
from albench.data.formats.options import ReadOptions
from tests.data.test_reading import HEADER, ROWS, read, text

RECORDS = [{k: v for k, v in zip(HEADER, row, strict=True) if v != ""} for row in ROWS]


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def labelled(key, values):
    return lines({key: value, "y": "ab"[i % 2]} for i, value in enumerate(values))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t.jsonl", lines(RECORDS)),
        ("t.ndjson", "\ufeff\n" + lines(RECORDS).replace("\n", "\r\n\r\n")),
        ("t.jsonl.gz", gzip.compress(lines(RECORDS).encode())),
        ("t.json", json.dumps(RECORDS, indent=2)),
        ("t.json", lines(RECORDS)),
        ("t.jsonl", json.dumps(RECORDS, indent=2)),
        ("t.json", json.dumps([{"id": 7, "data": record} for record in RECORDS])),
        ("t.jsonl", lines(dict.fromkeys(HEADER) | record for record in RECORDS)),
        ("t.jsonl", lines(record | {"label": [record["label"]]} for record in RECORDS)),
    ],
    ids=range(9),
)
def test_json_is_the_same_data_set_as_csv(tmp_path, name, content):
    assert read(tmp_path, content, name).checksum == read(tmp_path, text()).checksum


def test_a_key_that_the_first_row_lacks_is_not_taken_for_the_target(tmp_path):
    dataset = read(tmp_path, lines([RECORDS[3], *RECORDS]), "t.jsonl")
    assert (dataset.target, dataset.X.iloc[2, 1]) == ("label", 1)


def test_vectors_and_objects_become_columns(tmp_path):
    records = [
        {"v": [1, 2.5], "meta": {"age": 30, "home": {"floor": 2}}, "tags": ["p", "q"], "y": "a"},
        {"v": None, "meta": None, "tags": [], "y": "b"},
        {"v": [3, 4], "meta": {"age": 41}, "y": "b"},
    ]
    X = read(tmp_path, lines(records), "t.jsonl", drop="tags").X
    np.testing.assert_equal(X, [[1, 2.5, 30, 2], [np.nan] * 4, [3, 4, 41, np.nan]])
    assert albench.read(tmp_path / "t.jsonl", drop=["tags", "v", "meta.home"]).X.shape == (3, 1)
    with pytest.raises(albench.InputError, match=r"'tags' holds lists.*--drop"):
        albench.read(tmp_path / "t.jsonl")


def test_measurements_and_dates_that_are_stored_as_text_are_read_as_such(tmp_path):
    records = [{key: str(value) for key, value in record.items()} for record in RECORDS]
    assert read(tmp_path, lines(records), "t.jsonl").checksum == read(tmp_path, text()).checksum
    grades = read(tmp_path, labelled("grade", ["1", "2", "3"] * 4), "t.jsonl")
    assert grades.X.iloc[:3, 0].tolist() == ["1", "2", "3"]


def test_codes_stay_text_until_an_option_says_otherwise(tmp_path):
    content = labelled("zip", ["007", "7", "NA", "7.0"])
    dataset = read(tmp_path, content, "t.jsonl")
    assert dataset.X.iloc[:, 0].tolist() == ["007", "7", "na", "7.0"]
    np.testing.assert_equal(
        read(tmp_path, content, "t.jsonl", decimal=".").X.T, [[7, 7, np.nan, 7]]
    )


def test_a_number_among_text_is_not_read_again(tmp_path):
    X = read(tmp_path, labelled("x", [1.234, "1,5", "n/a", 2]), "t.jsonl").X
    np.testing.assert_equal(X.T, [[1.234, 1.5, np.nan, 2]])


@pytest.mark.parametrize(
    ("name", "content", "options", "message"),
    [
        (
            "t.jsonl",
            '{"x": 1, "y": ["a"]}\n{"x": 2, "y": ["a", "b"]}',
            {},
            "row 1.*--task multilabel",
        ),
        ("t.jsonl", '{"x": 1, "y": [0, 1]}\n{"x": 2, "y": [1, 0]}', {}, "--task multilabel"),
        ("t.jsonl", '{"y": [0, 1], "x": 1}', {"target": "y"}, "--task multilabel"),
        ("t.jsonl", '{"x": 1}\n\n{"x": 2\n', {}, "line 3 is not JSON"),
        ("t.jsonl", '{"x": 1}\n[2]\n', {}, "line 2 is not an object"),
        ("t.json", '[{"x": 1},\n{"x": 2,,}]', {}, "line 2 is not JSON"),
        ("t.json", '{"x": {"0": 1, "1": 2}}', {}, 'orient="records"'),
        ("t.json", "[]", {}, "no rows"),
        ("t.json", "", {}, "no rows"),
        ("t.json", "[" * 200_000, {}, "cannot be read|not JSON"),
    ],
    ids=range(10),
)
def test_faulty_json_names_the_cause(tmp_path, name, content, options, message):
    with pytest.raises(albench.InputError, match=message):
        read(tmp_path, content, name, **options)


@pytest.mark.parametrize("source", ["p.json", "p.jsonl"])
@pytest.mark.parametrize("tasks", [False, True])
def test_rows_are_written_back_with_their_values_and_types(tmp_path, source, tasks):
    rows = [
        {"id": f"00{i}", "x": 1.0 * i, "big": 2**70, "m": {"é": [True, None]}} for i in range(4)
    ]
    wrap = (lambda cells: {"data": cells}) if tasks else (lambda cells: cells)
    (tmp_path / source).write_text(
        (json.dumps if source == "p.json" else lines)([*map(wrap, rows)])
    )
    table = read_table(tmp_path / source, ReadOptions())
    expected = [wrap({"albench_row": row, **rows[row], "label": None}) for row in (3, 0)]
    for out in ("b.json", "b.jsonl"):
        table.write(tmp_path / out, np.array([3, 0]), "label")
    assert repr(json.loads((tmp_path / "b.json").read_bytes())) == repr(expected)
    written = (tmp_path / "b.jsonl").read_bytes().splitlines()
    assert repr([json.loads(line) for line in written]) == repr(expected)

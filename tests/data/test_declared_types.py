"""What a workbook, a Parquet file or an array declares is not guessed again."""

import csv
import datetime

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import albench
from albench.data.formats.files import read_table
from albench.data.formats.libsvm import aligned
from albench.data.formats.options import ReadOptions
from tests.data.test_reading import read, workbook

X = np.array([[1.5, 2], [3, 4], [5, 6], [7, 8]])
LABELS = [0, 1, 1, 0]


def parquet(tmp_path, options=None, **columns):
    pq.write_table(pa.table({**columns, "y": LABELS}), tmp_path / "t.parquet")
    return albench.read(tmp_path / "t.parquet", **options or {})


@pytest.mark.parametrize("options", [{}, {"decimal": ","}])
def test_a_workbooks_numbers_are_numbers_and_its_errors_gaps(tmp_path, options):
    rows = [
        ["pure", "typed", "mixed", "failed", "y"],
        [1.234, "1,5", 1.234, "#DIV/0!", "a"],
        [2.345, "2,5", "n/a", 2.125, "b"],
        [3.456, "3,5", "3,5", "#REF!", "a"],
    ]
    dataset = albench.read(workbook(tmp_path / "t.xlsx", rows, margin=2), **options)
    expected = [[1.234, 1.5, 1.234, np.nan], [2.345, 2.5, np.nan, 2.125], [3.456, 3.5, 3.5, np.nan]]
    np.testing.assert_equal(dataset.X, expected)
    assert "#DIV/0! in column 'failed'" in dataset.notes[0]


def test_a_column_formatted_as_text_stays_text_and_a_hidden_sheet_is_passed_over(tmp_path):
    path = workbook(tmp_path / "t.xlsx", [["zip", "y"], ["007", "a"], ["7", "b"]])
    book = openpyxl.load_workbook(path)
    for cell in book.active["A"]:
        cell.number_format = "@"
    book.copy_worksheet(book.active).sheet_state = "hidden"
    book.save(path)
    assert albench.read(path).X.iloc[:, 0].tolist() == ["007", "7"]


def test_parquet_text_and_levels_are_as_stored(tmp_path):
    dataset = parquet(
        tmp_path,
        country=["NA", "none", None, "de"],
        code=["01", "1", "1.0", "2"],
        gene=pa.array(["AA", "Aa", "aa", "aa"]).dictionary_encode(),
    )
    assert dataset.X.nunique().tolist() == [3, 4, 3]
    assert albench.read(tmp_path / "t.parquet", target="country").classes == ["NA", "de", "none"]


def test_a_stored_number_can_be_named_as_a_gap(tmp_path):
    dataset = parquet(tmp_path, {"missing": ["-999", "NA"]}, x=[1, -999, 2, 3])
    np.testing.assert_equal(dataset.X.T, [[1, np.nan, 2, 3]])


def test_parquets_rarer_types_are_read_and_written_back(tmp_path):
    pytest.importorskip("pyarrow", "21", reason="it writes no string views")
    last = datetime.date(9999, 12, 31)
    days = (last - datetime.date(1970, 1, 1)).days
    dataset = parquet(
        tmp_path,
        end=[last] * 4,
        stamp=pa.array([86_400_000 * days] * 4, pa.timestamp("ms", "Asia/Tokyo")),
        wait=[datetime.timedelta(hours=6)] * 4,
        record=[{"a": 1, "v": [2.0, 3.0]}, None] * 2,
        view=pa.array(["p", "q"] * 2, pa.string_view()),
    )
    assert dataset.X.iloc[2].tolist() == [days, days, 0.25, 1, 2, 3, "p"]
    read_table(tmp_path / "t.parquet", ReadOptions()).write(
        tmp_path / "b.pq", np.array([3, 0]), None
    )
    assert pq.read_table(tmp_path / "b.pq")["view"].to_pylist() == ["q", "p"]


@pytest.mark.parametrize("kind", [">f8", ">f4", "f2", np.longdouble])
def test_an_array_of_any_byte_order_and_width_is_read(tmp_path, kind):
    np.save(tmp_path / "t.npy", np.column_stack([X, LABELS]).astype(kind))
    np.savez(tmp_path / "t.npz", X=X.astype(kind), y=np.array(LABELS, ">i4"))
    for name in ("t.npy", "t.npz"):
        assert albench.read(tmp_path / name).checksum == albench.Dataset(X, LABELS).checksum


def test_an_archives_labels_are_found_or_asked_for(tmp_path):
    path, y = tmp_path / "t.npz", np.array(LABELS)
    for arrays in [(X, y), (y, X), (X, y[:, None]), (X, y.astype("S"))]:
        np.savez(path, *arrays)
        assert albench.read(path).checksum == albench.Dataset(X, y).checksum
    np.savez(path, X=np.column_stack([X, y]), grade=y)
    with pytest.raises(albench.InputError, match="'grade' may hold the labels"):
        albench.read(path)
    assert albench.read(path, target=-1).y.tolist() == LABELS
    np.savez(path, X=X, y=np.eye(2)[y])
    with pytest.raises(albench.InputError, match="--task multilabel"):
        albench.read(path)


def test_libsvm_files_agree_on_their_columns(tmp_path):
    (tmp_path / "a.svm").write_text("? 0:5 1:6\n")
    (tmp_path / "b.svm").write_text("1 1:6 3:7\n")
    tables = aligned([read_table(tmp_path / name, ReadOptions()) for name in ("a.svm", "b.svm")])
    assert [one.matrix.toarray().tolist() for one in tables] == [[[5, 6, 0, 0]], [[0, 6, 0, 7]]]


def test_libsvm_is_known_by_its_look(tmp_path):
    dataset = read(tmp_path, "0 qid:1\n1 qid:1 1:2 2:3 # a\n0 qid:2 2:4\n", "t.txt")
    assert dataset.X.toarray().tolist() == [[0, 0], [2, 3], [0, 4]]
    with pytest.raises(albench.InputError, match=r"line 2.*--task multilabel"):
        read(tmp_path, "1 1:2\n1,2 1:3\n", "t.svm")


def test_a_very_long_cell_is_read(tmp_path):
    limit = csv.field_size_limit()
    (tmp_path / "t.csv").write_text(f'note,y\n"{"x" * 150_000}",a\nshort,b\n')
    table = read_table(tmp_path / "t.csv", ReadOptions())
    table.write(tmp_path / "b.csv", np.array([0]), None)
    assert len(table.column(0)[0].as_py()) == 150_000 < (tmp_path / "b.csv").stat().st_size
    assert csv.field_size_limit() == limit

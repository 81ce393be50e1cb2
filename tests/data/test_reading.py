import csv
import gzip
import io
import re

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.datasets import dump_svmlight_file

import albench
from tests.samples import blobs, run

ROWS = [
    [round(1.37 * i - 9, 2), "" if i % 7 == 3 else i * i, ["red", "dark blue"][i % 3 > 0],
     f"2024-03-{i + 1:02}", ["no", "yes"][i % 2]]
    for i in range(24)
]  # fmt: skip
HEADER = ["size", "count", "colour", "day", "label"]


def text(rows=ROWS, header=HEADER, **dialect):
    buffer = io.StringIO()
    csv.writer(buffer, **{"lineterminator": "\n", **dialect}).writerows(
        [header, *rows] if header else rows
    )
    return buffer.getvalue()


def changed(column, change):
    return [[change(cell) if i == column else cell for i, cell in enumerate(row)] for row in ROWS]


def read(tmp_path, content, name="t.csv", **options):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return albench.read(tmp_path / name, **options)


def workbook(path, rows, margin=0):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append([None] * margin + [None if cell == "" else cell for cell in row])
    book.save(path)
    return path


def test_the_clean_file_holds_the_right_values(tmp_path):
    dataset = read(tmp_path, text())
    assert dataset.X.iloc[1].tolist() == [-7.63, 1, "dark blue", 19784]
    assert np.isnan(dataset.X.iloc[3, 1])
    assert (dataset.classes, dataset.target, dataset.y[:2].tolist()) == (
        ["no", "yes"],
        "label",
        [0, 1],
    )


SAVINGS = {
    "semicolons": text(delimiter=";"),
    "tabs": text(delimiter="\t"),
    "decimal commas": text(changed(0, lambda v: str(v).replace(".", ",")), delimiter=";"),
    "quoted": text(quoting=csv.QUOTE_ALL),
    "bom and crlf": "\ufeff" + text(lineterminator="\r\n"),
    "utf-16": text().encode("utf-16"),
    "utf-16, big-endian": ("\ufeff" + text(delimiter="\t")).encode("utf-16-be"),
    "full-width digits": text().replace("-7.63", "－７．６３").replace(",25,", ",２５,"),
    "empty rows": "\n" + text().replace("yes\n", "yes\n\n,,,,\n"),
    "title": "Survey of 2024\n\n" + text(),
    "padded title": "Survey of 2024,,,,\n,,,,\n" + text(),
    "no header": text(header=None),
    "question marks": text(changed(1, lambda v: "?" if v == "" else v)),
    "NA": text(changed(1, lambda v: "NA" if v == "" else v)),
    "stray spaces": text().replace(",", " , "),
    "trailing commas": text().replace("\n", ",\n"),
    "runs of spaces": text(changed(1, lambda v: "?" if v == "" else v), delimiter=" ").replace(
        " 2024", "   2024"
    ),
    "dotted dates": text(changed(3, lambda v: ".".join(v.split("-")[::-1]))),
    "categories in capitals": text().replace("red", "RED", 3),
}


@pytest.mark.parametrize("saving", SAVINGS)
def test_a_resaved_file_is_the_same_data_set(tmp_path, saving):
    assert read(tmp_path, SAVINGS[saving]).checksum == read(tmp_path, text()).checksum


def test_other_formats_are_the_same_data_set(tmp_path):
    expected = read(tmp_path, text()).checksum
    frame = pd.read_csv(tmp_path / "t.csv", parse_dates=["day"])
    frame.set_axis(range(5, 29)).to_parquet(tmp_path / "t.parquet", index=True)
    frame.to_excel(tmp_path / "t.xlsx", index=False)
    titled = workbook(tmp_path / "u.xlsx", [["Survey"], [], HEADER, *ROWS], margin=1)
    for path in (tmp_path / "t.parquet", tmp_path / "t.xlsx", titled):
        assert albench.read(path).checksum == expected
    assert read(tmp_path, gzip.compress(text().encode()), "t.csv.gz").checksum == expected
    assert read(tmp_path, text().encode("utf-16-le"), encoding="utf-16-le").checksum == expected
    assert read(tmp_path, text(), target=" LABEL").checksum == expected


def test_numeric_formats_give_the_same_leaderboard(tmp_path):
    X, y = blobs(30)
    X = np.maximum(X.round(3), 0)
    dump_svmlight_file(X, y, str(tmp_path / "a.libsvm"), zero_based=False)
    np.savez(tmp_path / "b.npz", X=X, y=y)
    np.save(tmp_path / "c.npy", np.column_stack([X, y]))
    np.savetxt(tmp_path / "d.data", X)
    np.savetxt(tmp_path / "d.label", y, "%d")
    head = (
        "@relation r\n"
        + "".join(f"@attribute x{i} real\n" for i in range(3))
        + "@attribute c {p,q}\n@data\n"
    )
    rows = [[*x, "pq"[k]] for x, k in zip(X, y, strict=True)]
    (tmp_path / "e.arff").write_text(head + text(rows, None))
    cells = [", ".join(f"{i} {v}" for i, v in enumerate(row) if v not in (0, "p")) for row in rows]
    (tmp_path / "f.arff").write_text(head + "".join(f"{{{row}}}\n" for row in cells))
    aulc = run([tmp_path, albench.Dataset(sparse.coo_matrix(X), y)], "margin").per_dataset
    assert aulc.dataset.nunique() == 7
    assert aulc.groupby(["metric", "strategy"]).aulc.nunique().eq(1).all()


@given(
    st.lists(st.floats(-1e9, 1e9), min_size=12, max_size=12),
    st.sampled_from(",;\t|"),
    st.sampled_from(["\n", "\r\n"]),
    st.booleans(),
)
def test_numbers_survive_any_dialect(tmp_path_factory, values, delimiter, end, header):
    X = np.reshape([0.5, 0.25, *values], (7, 2))
    rows = [[*map(repr, x), "ab"[i % 2]] for i, x in enumerate(X.tolist())]
    content = text(rows, header and ["p", "q", "y"], delimiter=delimiter, lineterminator=end)
    assert np.array_equal(read(tmp_path_factory.mktemp("any"), content).X, X)


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (text().replace("-03-05,", "-03-05,x,"), {}, "line 6 has 6 cells"),
        (text().replace("2024-03-05,", ""), {}, "line 6 has 4 cells"),
        (text().replace("red", '"red', 1), {}, "quotes are closed"),
        (text().replace("red", "rosé").encode("cp1252"), {}, "--encoding"),
        (text().replace("yes", "Yes", 1), {}, "'Yes' and 'yes'.*--label-case"),
        (text(changed(4, lambda v: "")), {}, "empty in every row"),
        (text().replace("-7.63", "seven"), {}, "line 3, column 'size': 'seven' is not a number"),
        (text().replace("-7.63", "inf"), {}, "line 3, column 'size' is infinite"),
        (text(changed(3, lambda v: "01/02/2024")), {}, "--date-order"),
        (text(), {"target": "size"}, "column 'size'.*continuous"),
        (text(), {"target": "lable"}, "Did you mean label"),
        (text(ROWS[::2]), {}, "two classes"),
        (text([["cm", "pieces", "", "", ""], *ROWS]), {}, r"words \(cm, pieces\) above"),
        ("n;y\n1.000;a\n2.371;b\n", {}, "--decimal"),
        (text([]), {}, "no rows"),
        ("", {}, "no rows"),
        (gzip.compress(text().encode())[:80], {"name": "t.csv.gz"}, "Check that it is complete"),
        (text(), {"name": "t.xlsx"}, "format that its name says"),
        ("1 1:2\n0 1:x\n", {"name": "t.libsvm"}, "line 2"),
    ],
    ids=lambda value: value[:25] if isinstance(value, str) else "",
)
def test_a_faulty_or_ambiguous_file_names_the_cause(tmp_path, content, options, message):
    with pytest.raises(albench.InputError, match=message):
        read(tmp_path, content, **options)


def test_the_labelled_rows_are_used_with_a_notice(tmp_path):
    dataset = read(tmp_path, text().replace("yes", "", 1).replace("yes", "NA", 1))
    assert dataset.checksum == read(tmp_path, text([ROWS[0], ROWS[2], *ROWS[4:]])).checksum
    assert re.search(
        "22 labelled rows.* 2 rows, first at line 3.*'NA' is a label", dataset.notes[0]
    )


def test_a_pickle_is_never_loaded(tmp_path):
    np.save(tmp_path / "t.npy", np.array([[{}, 1]], object))
    with pytest.raises(albench.InputError, match="cannot be read"):
        albench.read(tmp_path / "t.npy")


def test_an_id_column_is_named(tmp_path):
    content = text([[f"{i:05}", *row] for i, row in enumerate(ROWS)], ["customer_id", *HEADER])
    assert "--keep customer_id" in read(tmp_path, content).notes[0]
    assert read(tmp_path, content, drop="customer_id").notes == []


@pytest.mark.parametrize(
    ("file", "options", "shape", "counts"),
    [
        ("tables/penguins.csv", {"target": "species"}, (344, 7), [152, 124, 68]),
        ("tables/bank.csv", {}, (4521, 16), [4000, 521]),
        ("tables/adult-test.csv", {}, (16281, 14), [12435, 3846]),
        ("tables/breast-cancer-wisconsin.data", {}, (699, 9), [458, 241]),
        ("tables/mammography.csv", {}, (11183, 6), [10923, 260]),
        ("tables/hypothyroid.arff", {}, (3772, 29), [3481, 194, 95, 2]),
        ("tables/letter.arff", {}, (20000, 16), 26),
        ("tables/tr23.wc.arff", {}, (204, 5832), [91, 45, 36, 15, 11, 6]),
        ("tables/shuttle.csv.gz", {}, (58000, 9), 7),
        ("alex/alex.data", {}, (10000, 11), [7298, 2702]),
    ],
)
def test_public_files_load_and_run(data, file, options, shape, counts):
    dataset = albench.read(data / file, **options)
    found = sorted(np.bincount(dataset.y), reverse=True)
    assert dataset.X.shape == shape
    assert (len(found) if isinstance(counts, int) else found) == counts
    assert len(run(dataset, ["margin", "auto"], seeds=1).runs) == 3


def test_a_folder_of_libsvm_files_is_ranked_whole(data):
    assert (
        run(data / "libsvm", ["ise", "margin"])
        .leaderboard.eval("wins + ties + losses")
        .eq(14)
        .all()
    )


@pytest.mark.parametrize("name", ["rows.npy", "rows.libsvm"])
def test_a_number_can_mark_a_gap_in_a_matrix(tmp_path, name):
    np.save(tmp_path / "rows.npy", [[-999, 2, 0], [3, 4, 1]])
    (tmp_path / "rows.libsvm").write_text("0 1:-999 2:2\n1 1:3 2:4\n")
    X = albench.read(tmp_path / name, missing=["-999", "NA"]).X
    X = X if isinstance(X, np.ndarray) else X.toarray()
    assert np.array_equal(X, [[np.nan, 2], [3, 4]], equal_nan=True)

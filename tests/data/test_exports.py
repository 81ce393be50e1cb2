"""Files as databases, libraries and spreadsheets export them."""

import io

import numpy as np
import openpyxl
import pandas as pd
import pytest
from click.testing import CliRunner
from PIL import Image

import albench
from albench.cli import main
from tests.data.test_reading import HEADER, ROWS, changed, read, text, workbook

TITLES = [f"on the {a} of {b} trees" for a in ("growth", "age", "fall") for b in ("oak", "elm")]


def run(*words):
    result = CliRunner().invoke(main, list(map(str, words)))
    assert result.exit_code == 0, result.output
    return result.output


def whole_batch(pool, size, out="batch.csv"):
    run("select", pool, "-n", size, "-s", "random", "--jobs", 1, "--out", pool.parent / out)
    return pool.parent / out


def cells(batch, **options):
    return pd.read_csv(batch, dtype=str, keep_default_na=False, index_col=0, **options).sort_index()


@pytest.mark.parametrize(
    ("name", "header"), [("p.csv", "text\n"), ("p.txt", ""), ("p.txt", "text\n")]
)
@pytest.mark.parametrize("last", ["we sold 3 of them", 'well, so she said "no"'])
def test_each_line_of_one_column_is_one_text(tmp_path, name, header, last):
    (tmp_path / name).write_text(header + "\n".join([*TITLES, last]) + "\n")
    batch = whole_batch(tmp_path / name, 7)
    assert cells(batch, header=0 if header else None).iloc[:, 0].tolist() == [*TITLES, last]


@pytest.mark.parametrize(
    ("name", "texts"),
    [
        ("p.csv", [f"Room {number}" for number in range(6)]),
        ("p.txt", [f"Yes, it was {'very, ' * (number % 3)}good {number}" for number in range(6)]),
    ],
)
def test_numbers_and_commas_do_not_split_a_column_of_texts(tmp_path, name, texts):
    (tmp_path / name).write_text("\n".join(["text", *texts]))
    assert cells(whole_batch(tmp_path / name, 6)).text.tolist() == texts


def test_rows_that_lack_their_last_comma_are_not_taken_for_one_column(tmp_path):
    with pytest.raises(albench.InputError, match="cells"):
        read(tmp_path, "text,label\n" + "\n".join(TITLES) + ",yes\n")


@pytest.mark.parametrize(
    ("column", "usual", "odd"),
    [
        (1, "25", "3-4"),
        (1, "25", "S12"),
        (3, "2024-03-06", "2022"),
        (3, "2024-03-06", "2024-00-00"),
    ],
)
def test_an_odd_cell_among_whole_numbers_or_dates_is_a_gap(tmp_path, column, usual, odd):
    content, gap = (
        text(changed(column, lambda cell, new=new: new if str(cell) == usual else cell))
        for new in (odd, "")
    )
    expected, dataset = read(tmp_path, gap), read(tmp_path, content)
    assert dataset.checksum == expected.checksum
    assert f"line 7, column {HEADER[column]!r}: {odd!r}" in dataset.notes[0]


def test_a_repeated_header_and_an_odd_target_are_refused(tmp_path):
    rows = [[row * row, row % 2] for row in range(12)]
    with pytest.raises(albench.InputError, match="'x' is not a number"):
        read(tmp_path, text([*rows, ["x", "kind"], *rows], ["x", "kind"]))
    with pytest.raises(albench.InputError, match="'3-4' is not a number"):
        read(tmp_path, text([*rows, ["3-4", 1]], ["x", "y"]), target="x", task="regression")


RIS = "TY  - JOUR\nAU  - Ash, A.\nAU  - Fir, B.\nT1  - {}\nAB  - It grew\nand fell.\nAB  - Twice.\nLB  - x\nER  - \n\n"  # noqa: E501
PUBMED = (
    "\nPMID- 12\nTI  - {}\nAB  - It grew\n      and fell. Twice.\nAU  - Ash, A.\nAU  - Fir, B.\n"
)
WOS = "PT J\nAU Ash, A.\n   Fir, B.\nTI {}\nAB It grew\n   and fell. Twice.\nER\n\n"


@pytest.mark.parametrize(
    ("name", "start", "record", "encoding"),
    [
        ("p.ris", "Provider: a library\n\n", RIS, "utf-8-sig"),
        ("p.txt", "", RIS, "utf-16"),
        ("p.nbib", "", PUBMED, "utf-8"),
        ("p.txt", "", PUBMED, "utf-8"),
        ("p.txt", "FN Clarivate Analytics Web of Science\nVR 1.0\n", WOS, "utf-8-sig"),
    ],
    ids=range(5),
)
def test_each_reference_is_a_row(tmp_path, name, start, record, encoding):
    content = start + "".join(map(record.format, TITLES))
    (tmp_path / name).write_text(content, encoding, newline="\r\n")
    batch = cells(whole_batch(tmp_path / name, 6))
    assert batch.title.tolist() == TITLES
    assert set(batch.abstract) == {"It grew and fell. Twice."}
    assert (set(batch.authors), set(batch.label)) == ({"Ash, A.; Fir, B."}, {""})


def test_references_are_labelled_through_a_csv_file(tmp_path):
    pool = tmp_path / "p.ris"
    pool.write_text("".join(map(RIS.format, TITLES)))
    run("select", pool, "-n", 4, "-s", "random", "--jobs", 1)
    first = cells(tmp_path / "p.next.csv").assign(label=["yes", "no"] * 2)
    first.to_csv(tmp_path / "p.next.csv")
    run("select", pool, "-n", 2, "-s", "random", "--jobs", 1, "--labeled", tmp_path / "p.next.csv")
    assert sorted([*first.title, *cells(tmp_path / "p.next2.csv").title]) == sorted(TITLES)
    refused = CliRunner().invoke(main, ["select", str(pool), "-n", "2", "--out", "b.ris"])
    assert "Name a .csv" in refused.output


def test_references_that_are_cut_short_or_lack_labels_are_refused(tmp_path):
    content = "".join(map(RIS.format, TITLES))
    with pytest.raises(albench.InputError, match="6 records begin in it, and 5 end"):
        read(tmp_path, content[:-30], "p.ris")
    with pytest.raises(albench.InputError, match="references have no labels"):
        read(tmp_path, content, "p.ris")


def test_a_batch_keeps_the_pools_utf_16(tmp_path):
    (tmp_path / "p.txt").write_text("a\tb\n1\tré\n2\tmi\n", "utf-16")
    batch = whole_batch(tmp_path / "p.txt", 2, "b.txt")
    assert cells(batch, sep="\t", encoding="utf-16").b.tolist() == ["ré", "mi"]


@pytest.mark.parametrize("named", [False, True])
def test_images_in_parquet_are_those_of_a_folder(tmp_path, named):
    files = {}
    for number, pixels in enumerate(np.random.default_rng(0).integers(0, 256, (8, 6, 6), np.uint8)):
        Image.fromarray(pixels).save(stream := io.BytesIO(), "PNG")
        files[f"{number}.png"] = stream.getvalue()
        (tmp_path / f"{number}.png").write_bytes(stream.getvalue())
    images = [{"bytes": data, "path": name} if named else data for name, data in files.items()]
    pd.DataFrame({"image": images, "y": [0, 1] * 4}).to_parquet(tmp_path / "t.parquet")
    pd.DataFrame({"image": list(files), "y": [0, 1] * 4}).to_csv(tmp_path / "t.csv", index=False)
    picks = [
        pd.read_csv(out).albench_row.tolist()
        for name in ("t.parquet", "t.csv")
        if run("select", tmp_path / name, "-n", 4, "-s", "ise", "--drop", "y", "--jobs", 1,
               "--out", out := tmp_path / f"{name}.csv")
    ]  # fmt: skip
    assert picks[0] == picks[1]


VECTORS = np.random.default_rng(0).normal(size=(12, 30)).round(3)


@pytest.mark.parametrize(
    "spell",
    [
        str,
        repr,
        lambda v: str(v.tolist()),
        lambda v: str(list(v)),
        lambda v: str(tuple(v.tolist())),
        lambda v: str(v[None]),
        lambda v: "{" + ",".join(f"{x:e}" for x in v) + "}",
    ],
)
def test_a_vector_that_is_written_as_text_is_numbers(tmp_path, spell):
    rows = [[row % 5, "" if row == 4 else spell(v), row % 2] for row, v in enumerate(VECTORS)]
    expected = np.column_stack([np.arange(12) % 5, VECTORS])
    expected[4, 1:] = np.nan
    np.testing.assert_equal(read(tmp_path, text(rows, ["n", "v", "y"])).X, expected)


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        (str(np.arange(2000) / 7), "cut short"),
        ("[0.5, 0.25, 0.12", "cut short"),
        ("[0.5, 0.25]", "not a vector of 30 numbers"),
        ("failed", "not a vector of 30 numbers"),
    ],
    ids=range(4),
)
def test_a_damaged_vector_is_refused(tmp_path, cell, message):
    rows = [[cell if row == 1 else v.tolist(), row % 2] for row, v in enumerate(VECTORS)]
    with pytest.raises(albench.InputError, match=f"line 3, column 'v'.*{message}"):
        read(tmp_path, text(rows, ["v", "y"]))


@pytest.mark.parametrize("place", ["XFD200000", "XFD1", "A5000", "H40", "G7"])
def test_a_stray_cell_is_no_part_of_a_workbooks_table(tmp_path, place):
    path = workbook(tmp_path / "t.xlsx", [HEADER, *ROWS])
    expected, book = albench.read(path).checksum, openpyxl.load_workbook(path)
    book.active[place] = "checked"
    book.save(path)
    dataset = albench.read(path)
    assert dataset.checksum == expected
    assert place in dataset.notes[0]


def test_a_named_column_beyond_an_empty_one_is_read(tmp_path):
    rows = [[*row[:4], None, row[4] if number < 4 else None] for number, row in enumerate(ROWS)]
    path = workbook(tmp_path / "t.xlsx", [[*HEADER[:4], None, "label"], *rows])
    assert albench.read(path).y.tolist() == [0, 1, 0, 1]


def test_a_campaign_screens_references(tmp_path):
    pool, folder, batch = tmp_path / "p.ris", tmp_path / "screening", tmp_path / "b.xlsx"
    pool.write_text("".join(map(RIS.format, TITLES)))
    run("campaign", "new", folder, "--pool", pool, "--classes", "yes,no", "-s", "random")
    run("campaign", "next", folder, "-n", 4, "--out", batch)
    answers = pd.read_excel(batch).assign(label=["yes", "no"] * 2)
    answers.to_excel(batch, index=False)
    run("campaign", "add", folder, batch)
    run("campaign", "export", folder, "--out", tmp_path / "all.csv")
    exported = pd.read_csv(tmp_path / "all.csv").set_index("title").label.dropna()
    assert exported.to_dict() == answers.set_index("title").label.to_dict()

"""Long files are read by quicker means, which must not change what is read."""

import csv
import io
import random

import numpy as np
import pandas as pd
import pytest

import albench
from albench.data.formats import delimited, plain_rows

_PLAIN = ["1", "-2.5", "a", "é", "a b", "", '"a,b"', '"a""b"']
_ODD = [*"\", \t\r\n\x00\x1c\x85\xa0\u2003\ufeff\\'", "\r\n", '""', ' "', '" ']


@pytest.mark.parametrize("quoted", [True, False])
def test_arrow_splits_text_as_the_csv_module_does_or_declines(quoted, monkeypatch):
    rng, taken = random.Random(0), 0
    for _ in range(600):
        width, ending = rng.randint(1, 3), rng.choice(["\n", "\r\n", "\r"])
        monkeypatch.setattr(plain_rows, "_BLOCK_CHARACTERS", rng.randint(1, 30) - 2000 * width)
        lines = [",".join(rng.choices(_PLAIN, k=width)) for _ in range(rng.randint(1, 4))]
        text = ending.join(lines) + ending * rng.randint(0, 2)
        for _ in range(rng.randint(0, 3)):
            at = rng.randint(0, len(text))
            text = text[:at] + rng.choice(_ODD) + text[at:]
        columns = plain_rows.plain_columns(io.StringIO(text, newline=""), ",", quoted, 1, width)
        if columns is not None:
            quoting = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
            reader = csv.reader(
                io.StringIO(text, newline=""), quoting=quoting, skipinitialspace=True
            )
            expected = [(reader.line_num, row) for row in reader if row]
            rows = map(list, zip(*(column.to_pylist() for column in columns), strict=True))
            assert list(enumerate(rows, 1)) == expected, repr(text)
            assert all("".join(row).strip() for _, row in expected), repr(text)
            taken += 1
    assert taken > 90


def _read(folder, late):
    """A file of 10,500 rows, of which the one on line 10,400 is ``late``."""
    lines = [
        f"{i % 97}.5,{'' if i % 9 == 1 else i % 5},{'ab'[i % 2]}c,{i % 3}" for i in range(10_500)
    ]
    lines[10_398] = late
    (folder / "long.csv").write_text("\n".join(["x,gappy,kind,y", *lines, ""]))
    return albench.read(folder / "long.csv")


@pytest.mark.parametrize(
    ("late", "expected"),
    [
        ("7.5,NA,ac,1", [7.5, np.nan, "ac"]),
        ("$7.50, 2 ,'bc',1", [7.5, 2, "bc"]),
        ('"1,000.5",nan,n/a,1', [1000.5, np.nan, np.nan]),
        ('7.5,2, "x,\ny",1', [7.5, 2, "x, y"]),
    ],
)
def test_a_late_cell_is_read_as_an_early_one_would_be(tmp_path, late, expected):
    dataset = _read(tmp_path, late)
    np.testing.assert_equal(dataset.X.iloc[10_398].tolist(), expected)
    assert dataset.X.shape == (10_500, 3)


@pytest.mark.parametrize("late", ["7.5,2,ac", "inf,2,ac,1", "seven,2,ac,1", '7.5,2,"ac,1'])
def test_a_late_fault_is_told_with_its_line(tmp_path, late):
    with pytest.raises(albench.InputError, match="line 10400"):
        _read(tmp_path, late)


def test_a_late_blank_row_is_noted(tmp_path):
    assert "blank rows are left out: 1, the first on line 10400" in _read(tmp_path, ", ,,").notes


def test_a_messy_file_gives_what_it_gives_without_arrow(tmp_path, monkeypatch):
    def outcome(options):
        try:
            read = albench.read(tmp_path / "messy.csv", **options)
        except albench.InputError as error:
            return str(error)
        return read.checksum, read.classes, read.notes, pd.DataFrame(read.given).to_csv()

    rng = random.Random(0)
    kinds = [
        ["1.5", "-0.25", "3"],
        ["1.5", "", "NA"],
        ["1,234", "2,500"],
        ["a", "b"],
        ["2.1", "2.10"],
    ]
    odd = ["", " ", "-", "nan", "inf", " 7", "$3", "1e3", "x", '"', "1,5", "Total", "'2'", "1\n"]
    choices = [
        {},
        {},
        {"target": 0},
        {"drop": 3},
        {"text": 1},
        {"missing": "3"},
        {"task": "regression"},
    ]
    for _ in range(40):
        columns = [rng.choices(kind, k=310) for kind in [kinds[0], *rng.choices(kinds, k=3)]]
        for _ in range(rng.randint(0, 2)):
            rng.choice(columns)[rng.choice([0, 250, 305, 309])] = rng.choice(odd)
        rows = [
            "\t".join(row) for row in [*["abcd"] * rng.randint(0, 1), *zip(*columns, strict=True)]
        ]
        (tmp_path / "messy.csv").write_text("\n".join(rows))
        found = outcome(options := rng.choice(choices))
        with monkeypatch.context() as patch:
            patch.setattr(delimited, "plain_columns", lambda *_: None)
            assert outcome(options) == found

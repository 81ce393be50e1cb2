"""How labels, numbers and quotes are spelt in delimited text."""

import numpy as np
import pytest

import albench
from albench.data.formats.files import read_table
from albench.data.formats.options import ReadOptions
from tests.data.test_reading import ROWS, read, text


def classes(tmp_path, labels, **options):
    return read(tmp_path, text(list(enumerate(labels * 3)), ["x", "y"]), **options).classes


@pytest.mark.parametrize(
    ("labels", "options", "expected"),
    [
        (["250.1", "250.10"], {}, ["250.1", "250.10"]),
        (["038.9", "38.9"], {}, ["038.9", "38.9"]),
        (["250", "250.0", "250.1", "250.10"], {}, ["250", "250.0", "250.1", "250.10"]),
        (["1", "1.0", "10", "2.00"], {}, [1, 2, 10]),
        (["+1", "1", "−1"], {}, [-1, 1]),
        (["1", "1.0", "other"], {}, ["1", "other"]),
        (["0,5", "0.5", "2"], {}, [0.5, 2]),
        (["fine", "fine.", "ｆｉｎｅ", "late"], {"label_case": "fold"}, ["fine", "late"]),
        (["1", "1.0"], {"label_case": "keep"}, ["1", "1.0"]),
        (["250.1", "250.10", "3"], {"label_case": "fold"}, [3, 250.1]),
    ],
)
def test_codes_stay_apart_and_equal_numbers_are_one_class(tmp_path, labels, options, expected):
    assert classes(tmp_path, labels, **options) == expected


def test_what_may_be_a_code_or_a_number_is_asked(tmp_path):
    with pytest.raises(albench.InputError, match=r"'250' and '250.0'.*--label-case"):
        classes(tmp_path, ["250", "250.0", "250.1"])
    with pytest.raises(albench.InputError, match="differ only in a full stop"):
        classes(tmp_path, [">50K", ">50K.", "less"])


def test_a_per_cent_sign_counts_wherever_it_stands(tmp_path):
    cells = ["(5%)", "(5)%", "5%-", "-5 %", "$(5)", "5%"]
    X = read(tmp_path, text([[cell, i % 2] for i, cell in enumerate(cells)], ["x", "y"])).X
    assert X.ravel().tolist() == [-0.05, -0.05, -0.05, -0.05, -5, 0.05]


def test_the_date_that_stands_for_never_is_read(tmp_path):
    pd = pytest.importorskip("pandas", "3", reason="it parses no date beyond 2262")
    expected = [[2_932_896], [1]]
    assert read(tmp_path, "end,y\n9999-12-31,a\n1970-01-02,b\n").X.tolist() == expected
    frame = pd.DataFrame({"end": pd.to_datetime(["9999-12-31", "1970-01-02"])})
    assert albench.Dataset(frame, ["a", "b"]).X.tolist() == expected


def test_a_spreadsheets_error_is_a_gap(tmp_path):
    assert np.isnan(read(tmp_path, "x,y\n1.5,a\n#DIV/0!,b\n2,a\n").X[1, 0])


@pytest.mark.parametrize(
    "last", [["", "", "Grand total:", "", "no"], [sum(row[0] for row in ROWS), "", "", "", "no"]]
)
def test_a_row_of_totals_is_left_out(tmp_path, last):
    data = read(tmp_path, text([*ROWS, last]))
    assert "line 26 looks like a row of totals" in data.notes[0]
    assert data.checksum == read(tmp_path, text(ROWS)).checksum


def test_words_that_differ_in_case_are_one_category_and_short_codes_are_not(tmp_path):
    content = "colour,gene,y\n" + "Red,AA,p\nred,Aa,q\nblue,aa,p\n" * 5
    dataset = read(tmp_path, content)
    assert dataset.X.nunique().tolist() == [2, 3]
    assert "'Red' and 'red' are taken for one value" in dataset.notes[0]
    assert read(tmp_path, content, text="colour").X.nunique().tolist() == [3, 3]


@pytest.mark.parametrize(
    ("content", "cells"),
    [
        ('say\tn\n"good\t1\nso so\t2\nbad"\t3\n', ['"good', "so so", 'bad"']),
        ('"good\t1\nso so\t2\n"bad"\t3\n', ['"good', "so so", '"bad"']),
        ('say\tn\n"hi" she said\t1\nok\t2\n', ['"hi" she said', "ok"]),
        ('say\tn\n"two\nlines"\t1\n"a ""b"""\t2\n', ["two\nlines", 'a "b"']),
        ('"say"\t"n"\r\n"a\tb"\t1\r\n"c"\t2\r\n', ["a\tb", "c"]),
        ('"say"\t"n"\r\n"a"\t1\r\n""\t2\r\n', ["a", ""]),
    ],
)
def test_a_quote_between_tabs_swallows_no_row(tmp_path, content, cells):
    (tmp_path / "t.tsv").write_bytes(content.encode())
    assert read_table(tmp_path / "t.tsv", ReadOptions()).column(0).to_pylist() == cells


def test_a_quote_that_joins_whole_rows_between_commas_is_noticed(tmp_path):
    (tmp_path / "t.csv").write_text('say,n\nhi,0\n"good,1\nso so,2\nbad",3\nend,4\n')
    assert "quote on line 3" in read_table(tmp_path / "t.csv", ReadOptions()).notes[0]

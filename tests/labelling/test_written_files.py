"""Text stays text in the files that albench writes, and none of it is lost."""

import csv
from pathlib import Path

import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl.utils.escape import unescape

import albench
from albench.data.formats.formulas import escaped, unescaped

FORMULAS = ["=1+1", "+1+1", "-2+3", "@SUM(A1)", " =A1", "\t=A1", "-E5", "-$E$5", "+2*3", "=A1\n+2"]
HARMLESS = ["-2", "+1.5e-3", "-1.234,5", "-5%", "-", "+", "a=b", "'quoted'"]


def cells(path, name, **dialect):
    with Path(path).open(newline="", encoding="utf-8-sig") as stream:
        return [row[name] for row in csv.DictReader(stream, **dialect)]


def test_no_csv_file_holds_a_formula(cli):
    texts = [*FORMULAS, *HARMLESS]
    pool = pd.DataFrame({"x": [n / 2 for n in range(len(texts))], "=what": texts})
    pool.to_csv("pool.csv", index=False, quoting=csv.QUOTE_ALL)
    cli("select", "pool.csv", "-n", 99, "-s", "random", "--out", "selected.csv")
    campaign = albench.Campaign.new("run", "pool.csv", holdout=0)
    campaign.add(campaign.next(99, "batch.csv")[:6].assign(label=["=a", "-b"] * 3))
    campaign.export("all.csv")
    for name in ("selected.csv", "batch.csv", "all.csv"):
        assert sorted(cells(name, "'=what")) == sorted([*(f"'{f}" for f in FORMULAS), *HARMLESS])
    assert {*cells("all.csv", "label"), *cells("all.csv", "predicted")} == {"'=a", "'-b", ""}
    again = albench.Campaign.new("again", "all.csv").export()
    assert again["=what"].str.strip().tolist() == [text.strip() for text in texts]
    assert set(again.label.dropna()) == {"=a", "-b"}


def test_a_batch_with_formulas_keeps_the_pools_delimiter_and_byte_order_mark(cli):
    Path("pool.txt").write_text("x|what\n1.5|=é\n2.5|b\n3.5|c\n", encoding="utf-8-sig")
    cli("select", "pool.txt", "-n", 3, "--out", "batch.txt")
    assert Path("batch.txt").read_bytes().startswith(b"\xef\xbb\xbf")
    assert sorted(cells("batch.txt", "what", delimiter="|")) == ["'=é", "b", "c"]


@given(st.lists(st.text("'=+-@ \n1eE.a", max_size=6), min_size=1))
def test_escaped_text_reads_back_as_it_was(texts):
    written = escaped(pa.array(texts))
    assert unescaped(written).to_pylist() == texts
    assert not any(text.startswith("=") and len(text) > 1 for text in written.to_pylist())


def test_a_workbook_keeps_characters_that_xml_cannot_hold(cli):
    texts = ["odd \uffff one", "bell \x07 two", "code _x0041_ three", "plain four"]
    pd.DataFrame({"what": texts}).to_json("pool.jsonl", orient="records", lines=True)
    campaign = albench.Campaign.new("run", "pool.jsonl", holdout=0)
    campaign.next(4, "batch.xlsx")
    book = openpyxl.load_workbook("batch.xlsx")
    for _, what, label in book.active.iter_rows(min_row=2):
        label.value = str(texts.index(unescape(what.value)))
    book.save("batch.xlsx")
    campaign.add("batch.xlsx")
    assert campaign.export().label.tolist() == [0, 1, 2, 3]


@pytest.mark.parametrize("text", ["word " * 7000 + "end", "😀 a " * 7000 + "end"], ids=["a", "b"])
def test_a_text_that_a_workbook_would_cut_is_refused(cli, text):
    pd.DataFrame({"what": [text, "a word", "the end"]}).to_parquet("pool.parquet")
    done = cli("select", "pool.parquet", "-n", 3, "--out", "batch.xlsx")
    assert "column 'what' has a text of 35,003 characters" in done.stderr
    assert not Path("batch.xlsx").exists()

import csv
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

import albench
from tests.samples import blobs

X, Y = blobs(60, 2)
X = X.round(2)
COUNTRIES = ["NA", "DE", '"Korea; South"', "=1+1"]


def lines(labelled):
    cells = [
        f"{i:05};{COUNTRIES[i % 4]};{a:.2f};{b:.2f};".replace(".", ",")
        for i, (a, b) in enumerate(X)
    ]
    return [line + "ny"[Y[i]] * (i < labelled) for i, line in enumerate(cells)]


def write_pool(labelled=10):
    Path("pool.csv").write_bytes(
        "\r\n".join(["\ufeffid;country;a;b;label", *lines(labelled), ""]).encode()
    )


def chosen(path, delimiter=";"):
    with Path(path).open(encoding="utf-8-sig", newline="") as stream:
        return [int(row[0]) for row in list(csv.reader(stream, delimiter=delimiter))[1:]]


def fill_in(path):
    head, *rows = Path(path).read_text(encoding="utf-8").splitlines()
    filled = [row + "ny"[Y[int(row.split(";")[0])]] for row in rows]
    Path(path).write_text("\n".join([head, *filled]), encoding="utf-8")


@pytest.fixture
def select(cli):
    write_pool()
    return lambda *words, n=5: cli("select", "pool.csv", "-n", n, "--drop", "id", *words)


def test_rows_are_written_as_they_stood_with_their_numbers(select):
    done = select("--target", "label", "--out", "next.csv", "-s", "margin", "--drop", "country")
    rows = albench.select(X, 5, "margin", [*Y[:10], *[None] * 50]).tolist()
    expected = [
        "\ufeffalbench_row;id;country;a;b;label",
        *(f"{r};{lines(10)[r]}".replace("=", "'=") for r in rows),
        "",
    ]
    assert Path("next.csv").read_bytes().decode() == "\r\n".join(expected)
    assert "60 rows, 2 features, target label, 2 classes (n: 5, y: 5), 50 unlabelled" in done.stderr
    assert "Divergence of the labelled rows" in done.stdout


def test_a_filled_batch_counts_as_if_its_labels_were_in_the_pool(select):
    select("--out", "one.csv")
    fill_in("one.csv")
    assert select("--labeled", "one.csv", "--out", "two.csv").exit_code == 0
    rows = [line + "ny"[Y[i]] * (i in chosen("one.csv")) for i, line in enumerate(lines(10))]
    Path("pool.csv").write_text("\n".join(["id;country;a;b;label", *rows]))
    assert select("--out", "one.csv").exit_code == 0
    assert chosen("two.csv") == chosen("one.csv")


def test_a_pilot_beside_a_file_with_no_label_column(cli):
    frame = pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "kind": Y})
    frame[:20].to_csv("pilot.csv", index=False)
    frame[["a", "b"]][10:].to_csv("pool.csv", index=False)
    done = cli("select", "pool.csv", "--labeled", "pilot.csv", "-n", 40)
    assert "(0: 10, 1: 10), 40 unlabelled" in done.stderr
    assert sorted(chosen("pool.next.csv", ",")) == list(range(10, 50))
    assert pd.read_csv("pool.next.csv").columns.tolist() == ["albench_row", "a", "b", "kind"]


def test_a_rule_can_stop_it_so_a_file_is_shrunk(cli):
    from albench_plugins.kernels import PoolDensity

    np.save("big.npy", big := blobs(900, 2)[0])
    done = cli("select", "big.npy", "-s", "ise(bandwidth=0.5)", "--scale", "none", "--stop",
               "divergence(delta=0.001, bandwidth=0.5)")  # fmt: skip
    rows, pool = np.array(chosen("big.next.csv", ",")), PoolDensity(big, 0.5)
    assert done.exit_code == 0
    assert pool.error(rows) <= 0.001 < min(pool.error(rows[:n]) for n in range(len(rows)))


def test_inputs_and_labels_are_never_overwritten(select):
    Path("notes.csv").write_text("a,b\n1,2\n")
    assert select("--out", "next.csv").exit_code == 0
    assert select("--out", "next.csv").exit_code == 0
    fill_in("next.csv")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    for words in (
        ["./pool.csv", "--force"],
        ["next.csv"],
        ["notes.csv"],
        ["next.csv", "--labeled", "next.csv"],
    ):
        assert select("--out", *words).exit_code == 2
    assert {path: path.read_bytes() for path in Path().iterdir()} == before
    assert select("--out", "next.csv", "--force").exit_code == 0


def test_a_workbook_keeps_its_cells_and_gains_no_formula(cli):
    book = openpyxl.Workbook()
    book.active.append(["id", "note", "x", "label"])
    for i in range(12):
        book.active.append([f"{i:04}", "=1+1", X[i, 0], int(Y[i]) if i < 4 else None])
        book.active.cell(i + 2, 2).data_type = "s"
    book.save("pool.xlsx")
    assert cli("select", "pool.xlsx", "-n", 3, "--drop", "id").exit_code == 0
    written = openpyxl.load_workbook("pool.next.xlsx")
    for number, identity, note, x, label in list(written.active)[1:]:
        assert (identity.value, x.value) == (f"{number.value:04}", X[number.value, 0])
        assert (note.value, note.data_type) == ("=1+1", "s")
        label.value = 1
    written.save("pool.next.xlsx")
    again = cli("select", "pool.xlsx", "-n", 3, "--drop", "id", "--labeled", "pool.next.xlsx")
    assert "(1: 5, 0: 2), 5 unlabelled" in again.stderr


@pytest.mark.parametrize("suffix", ["arff", "libsvm", "data", "parquet"])
def test_other_formats_go_through_two_rounds(cli, suffix):
    pool, batch = Path(f"pool.{suffix}"), Path(f"pool.next.{suffix}")
    labels = [str(k) if i < 6 else "?" for i, k in enumerate(Y)]
    form = {"arff": "{},{},{}\n", "libsvm": "{2} 1:{0} 2:{1}\n", "data": "{} {} {}\n"}.get(suffix)
    if form:
        head = "@relation r\n@attribute a real\n@attribute b real\n@attribute c {0,1}\n@data\n"
        rows = [form.format(*x, label) for x, label in zip(X, labels, strict=True)]
        pool.write_text(head * (suffix == "arff") + "".join(rows))
    else:
        pd.DataFrame({"x": list(X), "c": labels}).to_parquet(pool)
    assert cli("select", pool, "-n", 4).exit_code == 0
    if form:
        batch.write_text(batch.read_text().replace("?", "1"))
    else:
        pd.read_parquet(batch).assign(c=1).to_parquet(batch)
    again = cli("select", pool, "-n", 4, "--labeled", batch)
    assert "60 rows, 2 features" in again.stderr
    assert "(1: 7, 0: 3), 50 unlabelled" in again.stderr


def test_a_batch_still_fits_its_pool_once_that_is_reversed(select):
    select("--out", "next.csv")
    fill_in("next.csv")
    Path("pool.csv").write_text("\n".join(["id;country;a;b;label", *lines(10)[::-1]]))
    assert select("--labeled", "next.csv", "--out", "rest.csv", n=45).exit_code == 0
    assert {59 - row for row in chosen("rest.csv")} == set(range(10, 60)) - set(chosen("next.csv"))


def test_a_strategy_that_lacks_its_model_says_so(select):
    write_pool(labelled=0)
    assert "these rows are a random sample" in select("-s", "margin").stderr


def test_a_fully_labelled_file_names_the_way_out(select):
    write_pool(labelled=60)
    assert "--drop label" in select("--target", "label").stderr
    assert select("--drop", "label").exit_code == 0

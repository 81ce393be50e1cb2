"""An ID is not a feature, and a measurement stays one."""

import uuid

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import albench

RNG = np.random.default_rng(0)
NOISE, Y = RNG.normal(size=(200, 2)).round(4), np.arange(200) // 100
DISTINCT = np.sort(RNG.choice(np.arange(1000, 9000), 200, replace=False))
IDS = {
    "id": np.arange(200),
    "case": np.arange(200) + 5001,
    "Unnamed: 0": DISTINCT,
    "index": np.arange(200) % 70,
    "customerID": DISTINCT,
    "patient_id": DISTINCT[::2].repeat(2),
    "Invoice No.": DISTINCT,
    "ref": [f"r{number}" for number in range(200)],
    "token": [str(uuid.UUID(bytes=RNG.bytes(16))) for _ in range(200)],
}
FEATURES = {
    "salary": DISTINCT,
    "paid": DISTINCT,
    "price_index": DISTINCT,
    "year": np.arange(200) + 1800,
    "shop_id": np.arange(200) % 6,
    "key": NOISE[:, 0] + 1,
    "created": pd.date_range("2024-01-01", periods=200),
}


def table(name, cells):
    return pd.DataFrame({"a": NOISE[:, 0], name: cells, "b": NOISE[:, 1]})


@pytest.fixture(params=["frame", "file"])
def load(request, tmp_path):
    def from_file(frame, **options):
        frame.assign(y=Y[: len(frame)]).to_csv(tmp_path / "rows.csv", index=False)
        return albench.read(tmp_path / "rows.csv", **options)

    if request.param == "file":
        return from_file
    return lambda frame, **options: albench.Dataset(frame, Y[: len(frame)], **options)


@pytest.mark.parametrize("name", IDS)
def test_an_id_is_left_out_in_any_order_unless_it_is_kept(load, name):
    frame = table(name, IDS[name])
    for rows in frame, frame.sort_values("a"), frame[:120]:
        data = load(rows)
        assert np.array_equal(data.X, rows[["a", "b"]])
        assert list(data.given.columns) == ["a", "b"]
        assert f"{name!r} looks like an ID" in data.notes[0]
    assert load(frame, keep=name).subset(np.arange(50, 150)).X.shape == (100, 3)


@pytest.mark.parametrize("name", FEATURES)
def test_a_measurement_stays(load, name):
    assert load(table(name, FEATURES[name])).X.shape == (200, 3)


@pytest.mark.parametrize("form", [np.array, sparse.csr_array, sparse.coo_matrix, np.ndarray.tolist])
def test_a_matrix_loses_its_row_counter_alone(form):
    X = np.column_stack([DISTINCT, RNG.permutation(200), NOISE])
    found = albench.Dataset(form(X), Y).X
    assert np.array_equal(sparse.csr_array(found).toarray(), X[:, [0, 2, 3]])
    assert albench.Dataset(form(X), Y, keep=1).X.shape == (200, 4)


def test_the_only_column_stays_and_an_unknown_one_cannot_be_kept(load):
    assert load(pd.DataFrame({"id": IDS["id"]})).X.shape == (200, 1)
    with pytest.raises(albench.InputError, match="no column 'di'"):
        load(table("id", IDS["id"]), keep="di")


def test_the_report_says_what_was_left_out(load, tmp_path, no_figures):
    data, out = load(table("id", IDS["id"])), tmp_path / "out"
    results = albench.compare(data, "random", seeds=3, budget=40, batch_size=10, jobs=1, out=out)
    assert results.leaderboard.aulc.max() < 0.6
    for name in "leaderboard.md", "report.html":
        assert "like an ID" in (out / name).read_text("utf-8")


def test_select_picks_as_if_there_were_no_id():
    expected = albench.select(NOISE, 8).tolist()
    assert albench.select(table("id", IDS["id"]), 8).tolist() == expected
    assert albench.select(table("id", IDS["id"]), 8, keep="id").tolist() != expected


def test_labels_find_their_rows_when_a_saved_index_is_counted_anew(cli):
    pool = pd.DataFrame(NOISE[:40], columns=["a", "b"])
    pool.to_csv("pool.csv")
    cli("select", "pool.csv", "-n", 30, "--out", "first.csv")
    first = pd.read_csv("first.csv")
    first.assign(label=first.a > 0).rename(columns={"Unnamed: 0": ""}).to_csv(
        "first.csv", index=False
    )
    pool.sort_values("b", ignore_index=True).to_csv("pool.csv")
    cli("select", "pool.csv", "-n", 10, "--labeled", "first.csv", "--out", "second.csv")
    assert sorted([*first.a, *pd.read_csv("second.csv").a]) == sorted(pool.a)


def test_a_campaigns_id_stays_one_when_the_pool_grows(tmp_path):
    pool, file = table("case", IDS["case"]), tmp_path / "pool.csv"
    pool[:100].to_csv(file, index=False)
    campaign = albench.Campaign.new(tmp_path / "campaign", file, strategy="margin")
    campaign.add(pool[:40].assign(label=np.where(pool.a[:40] > 0, "high", "low")))
    pool.assign(case=np.arange(200) % 100 + 5001).sort_values("b").to_csv(file, index=False)
    model = campaign.model()
    found = model.predict_proba(pool[["a", "b"]])
    assert np.array_equal(found, model.predict_proba(pool.assign(case=10**6)))
    assert (model.predict(pool) == np.where(pool.a > 0, "high", "low")).mean() > 0.85

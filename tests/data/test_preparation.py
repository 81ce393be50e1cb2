"""Wide data is not scaled into noise, and new rows are prepared as the pool was."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression

import albench
from albench.data import preparation
from albench.data.preparation import Preparation
from albench.data.streamed import StoredRows, StreamedRows

Y = np.arange(900) % 3


def counts():
    """Ten words of each text are any of 1,500, and two are among five of its class."""
    rng, X = np.random.default_rng(0), np.zeros((900, 1515))
    words = np.column_stack(
        [rng.integers(15, 1515, (900, 10)), rng.integers(0, 5, (900, 2)) + 5 * Y[:, None]]
    )
    np.add.at(X, (np.arange(900)[:, None], words), 1)
    return X


def weights():
    return counts() / np.linalg.norm(counts(), axis=1, keepdims=True)


def counts_and_a_price():
    return np.column_stack([counts(), np.random.default_rng(1).exponential(1e5, 900)])


def indicators():
    rng = np.random.default_rng(0)
    return np.column_stack([rng.normal(Y, 0.15) * 100, rng.random((900, 400)) < 0.02])


def components():
    """An embedding whose later directions are faint noise."""
    X = np.random.default_rng(0).normal(size=(900, 400)) / np.arange(1, 401) ** 0.5
    return X + 4 * np.pad(np.eye(3)[Y] - 1 / 3, ((0, 0), (0, 397)))


def mixed_units():
    """The class shows in the 30 columns with the smallest unit."""
    X = np.random.default_rng(0).normal(size=(900, 120))
    X[:, :30] += 2 * (np.eye(3)[Y] - 1 / 3).repeat(10, axis=1)
    return X * np.geomspace(1e-3, 1e3, 120)


WIDE = [counts, weights, counts_and_a_price, indicators, components, mixed_units]


@pytest.mark.parametrize("make", WIDE)
def test_wide_data_is_learnt_from_few_labels(make):
    X = make()
    X = Preparation(X[:600], "standard").apply(X)
    assert LogisticRegression().fit(X[:60], Y[:60]).score(X[600:], Y[600:]) > 0.93


@pytest.mark.parametrize("scale", ["standard", "none"])
@pytest.mark.parametrize("make", WIDE)
def test_an_array_a_sparse_matrix_and_a_stream_give_the_same_rows(make, scale, monkeypatch):
    X = np.column_stack([make(), 1.7e9 + 60.0 * np.arange(900)])
    X[::7, [0, -1]] = np.nan
    expected, order = Preparation(X, scale).apply(X), np.arange(900)
    assert np.allclose(StreamedRows(StoredRows([X]), order, order, scale)[order], expected)
    X = sparse.csr_array(X)
    assert np.array_equal(Preparation(X, scale).apply(X), expected)
    monkeypatch.setattr(preparation, "DENSE_CELLS", 0)
    assert np.allclose(Preparation(X, scale).apply(X).toarray(), expected)


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
@pytest.mark.parametrize(
    "spell",
    [
        lambda dates: (dates - pd.Timestamp(0)).days,
        lambda dates: (dates - pd.Timestamp(0)).total_seconds(),
        lambda dates: (dates - pd.Timestamp(0)).total_seconds() * 1000,
        lambda dates: dates.strftime("%Y%m%d").astype(int),
        lambda dates: dates.to_julian_date(),
    ],
)
def test_a_time_far_beyond_the_pools_counts_as_an_average_one(spell, form, monkeypatch):
    monkeypatch.setattr(preparation, "DENSE_CELLS", 0)
    dates = pd.date_range("2023-03-01", periods=30)
    pool, later = (
        np.column_stack([spell(dates + pd.Timedelta(days=days)), np.arange(30) + days])
        for days in (0, 365)
    )
    fitted = Preparation(form(pool), "standard")
    old, new = (sparse.csr_array(fitted.apply(form(rows))).toarray() for rows in (pool, later))
    assert np.allclose(old[:, 0], old[:, 1], atol=1e-6)
    assert np.allclose(new[:, 0], 0, atol=1e-6)
    assert new[:, 1].min() > 40, "other numbers are extrapolated"


def test_dates_do_not_spoil_the_scores_on_later_rows():
    rng = np.random.default_rng(0)
    days = pd.to_timedelta(rng.integers(0, 30, 900) + 365 * (np.arange(900) >= 600), "D")
    frame = pd.DataFrame({"x": rng.normal(Y, 0.3), "created": pd.Timestamp("2024-01-01") + days})
    data = albench.Dataset(frame, Y, test=np.arange(600, 900))
    curves = albench.compare(data, "random", seeds=2, budget=40, batch_size=10, jobs=1).curves
    assert curves[curves.n_labeled == 40].value.min() > 0.85


def test_columns_that_the_pool_never_uses_take_no_memory():
    rows = np.arange(60)
    X = sparse.csr_array((rows + 1.0, (rows, rows * 30_000)), (60, 2_000_000))
    fitted = Preparation(X[:40], "standard")
    assert fitted.apply(X).shape == (60, 40)
    assert np.allclose(fitted.restore(fitted.apply(X[3:4])), X[3:4].toarray())


def test_a_pickle_holds_no_pool_and_fills_gaps():
    pool = np.random.default_rng(0).exponential(size=(5000, 3))
    saved = pickle.dumps(Preparation(pool, "none"))
    assert len(saved) < 2000
    assert np.array_equal(pickle.loads(saved).apply(np.full((1, 3), np.nan))[0], np.median(pool, 0))

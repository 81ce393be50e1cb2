import numpy as np
import pytest
from scipy import sparse

import albench
from albench.data import preparation
from tests.samples import blobs, run


@pytest.fixture
def rows(monkeypatch):
    """A pool that stays sparse, its classes, and the same pool with a date and a time added."""
    monkeypatch.setattr(preparation, "DENSE_CELLS", 0)
    X, y = blobs(80, 4)
    X = np.column_stack([X * (X > 0), np.zeros(80), np.arange(80) % 7 - 3])
    return sparse.csr_array(X), y, sparse.csr_array(X + np.array([0, 0, 0, 0, 20240101, 1.7e9]))


def test_a_column_far_from_zero_is_centred(rows):
    X, _, dated = rows
    plain, fitted = (preparation.Preparation(one, "standard") for one in (X, dated))
    found, expected = fitted.apply(dated).toarray(), plain.apply(X).toarray()
    assert np.allclose(found, expected, rtol=0, atol=1e-6)
    assert np.allclose(fitted.restore(found), dated.toarray(), rtol=0, atol=1e-6)


@pytest.mark.parametrize("scale", ["standard", "none"])
def test_dates_change_no_pick_and_no_score(rows, scale):
    X, y, dated = rows
    plain, found = (
        run(albench.Dataset(one, y), ["coreset", "ise", "margin"], scale=scale, seeds=1)
        for one in (X, dated)
    )
    assert found.queries.row.tolist() == plain.queries.row.tolist()
    assert np.allclose(found.curves.value, plain.curves.value)

import numpy as np
import pytest
from sklearn.preprocessing import StandardScaler

from albench.data.moments import Moments
from albench.data.preparation import Preparation


def awkward(rows):
    """Columns that are plain, far from 0, tiny, constant, and constant but for rounding."""
    X = np.random.default_rng(0).normal(size=(rows, 6)) * [1, 1, 1e-30, 0, 0, 1e-17]
    return X + np.array([0, 1e9, 0, 0, 0.1, 0.1])


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("rows", [1, 2, 1001])
@pytest.mark.parametrize("columns", [1, 6])
def test_standardising_has_every_digit_of_scikit_learns(rows, columns, order):
    X = np.array(awkward(rows)[:, :columns], order=order)
    ours, theirs = Preparation(X, "standard"), StandardScaler().fit(X)
    assert np.array_equal(ours.apply(X), theirs.transform(X))
    assert np.array_equal(ours.restore(X), theirs.inverse_transform(X))


def test_moments_by_blocks_are_those_of_all_rows():
    X = awkward(1001)
    X = X[X[:, 0].argsort()]
    whole, joined = Moments.of(X), Moments.of_blocks(np.array_split(X, 7))
    assert np.allclose(joined.mean, whole.mean, rtol=1e-12, atol=0)
    assert np.allclose(joined.scale, whole.scale, rtol=1e-7, atol=0)

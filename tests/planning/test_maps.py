"""The pool in two dimensions."""

from types import SimpleNamespace

import numpy as np
import pytest
from scipy import sparse
from sklearn.decomposition import PCA

from albench.planning.maps import pool_map
from albench.targets import target_for


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
@pytest.mark.parametrize("shape", [(200, 40), (5, 30), (50, 3)])
def test_its_axes_are_the_principal_ones(form, shape):
    X = 3 + np.random.default_rng(0).normal(size=shape) * 0.8 ** np.arange(shape[1])
    y, target = target_for("classification").read(np.arange(len(X)) % 2, len(X))
    split, truth = SimpleNamespace(pool=np.arange(len(X))), SimpleNamespace(X=form(X), y=y)
    found = pool_map(SimpleNamespace(split=split, truth=truth, target=target))
    assert np.allclose(found.xy.reshape(-1, 2), PCA(2).fit_transform(X), atol=1e-4)

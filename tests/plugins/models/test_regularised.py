"""The model of a search is scikit-learn's logistic regression with a scaled penalty."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression

import albench
from albench.testing import make_state


@pytest.mark.parametrize("form", ["table", "centred words", "sparse words"])
@pytest.mark.parametrize("classes", [2, 3])
def test_each_fit_of_a_growing_sample_equals_scikit_learns(form, classes):
    rng = np.random.default_rng(0)
    X = 30.0 * rng.poisson(0.05, (60, 600)) if "words" in form else 30 * rng.normal(size=(60, 4))
    X, y = X - X.mean(axis=0) * (form != "sparse words"), np.arange(60) % classes
    pool = sparse.csr_array(X) if form == "sparse words" else X
    model, fitted = albench.make("model", "regularised_logistic(C=2)"), None
    whole = make_state(pool, np.arange(60), y).sample
    for n in (20, 45):
        fitted = model.train(whole.replace(np.arange(n), y[:n]), fitted)
        peer = LogisticRegression(C=2 / X[:n].var(axis=0).sum(), solver="newton-cg", tol=1e-10)
        expected = peer.fit(X[:n], y[:n]).predict_proba(X)
        assert fitted.predict_proba(whole.X) == pytest.approx(expected, abs=1e-5)

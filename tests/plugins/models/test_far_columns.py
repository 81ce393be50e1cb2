"""Moving a column far from zero leaves a model's answers as they were."""

import numpy as np
import pytest
from scipy import sparse

import albench

MODELS = ["svm", "knn", "random_forest(n_estimators=5)", "gradient_boosting(n_estimators=5)"]
# Eighths survive an offset exactly, and the median of each column is 0.
X = np.random.default_rng(0).integers(-40, 40, (61, 20)) / 8
X = np.column_stack([X - np.median(X, axis=0), np.zeros(61)])
Y = X[:, 0] + X[:, 1] / 3


def fit(spec, X, y, n_classes):
    sample = albench.Sample(X, np.arange(40), y[:40], n_classes, 0)
    return albench.make("model", spec).fit(sample, None)


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
@pytest.mark.parametrize("spec", MODELS)
def test_columns_far_from_zero(spec, form):
    far = X.copy()
    far[:, [0, -1]] += 1.7e9, -1.7e12
    near, far = form(X), form(far)
    for y, n_classes in ((Y > 0).astype(int), 2), (Y, 0):
        expected = fit(spec, near, y, n_classes).predictions(near)
        found = fit(spec, far, y, n_classes).predictions(far)
        outputs = ["labels", *["margin"] * bool(n_classes)]
        if "forest" in spec:
            outputs += ["samples", "proba" if n_classes else "variance"]
        for output in outputs:
            assert getattr(found, output) == pytest.approx(getattr(expected, output))


@pytest.mark.parametrize("offset", [50, 1.7e9])
@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
@pytest.mark.parametrize("spec", ["perceptron", "passive_aggressive", "svm", "mlp"])
def test_a_model_learns_from_a_column_far_from_zero(spec, form, offset):
    y = np.arange(200) % 2
    far = form(np.random.default_rng(0).normal(size=(200, 2)) + np.outer(y, [5, 0]) + [offset, 0])
    assert (fit(spec, far, y, 2).predict(far) == y).mean() > 0.9


@pytest.mark.parametrize(
    ("spec", "spread"), [("perceptron", 1e6), ('sklearn("linear_model.Perceptron")', 1)]
)
def test_unscaled_times_do_not_stop_a_model_from_learning(spec, spread):
    y, rng = np.arange(200) % 2, np.random.default_rng(0)
    data = albench.Dataset(
        np.column_stack([rng.normal(6 * y - 3), rng.normal(1.7e9, spread, 200)]), y
    )
    options = {"scale": "none", "seeds": 1, "budget": 40, "batch_size": 10, "jobs": 1}
    assert albench.compare(data, "random", spec, **options).curves.value.iloc[-1] > 0.9

"""The rows as the user gave them travel with the prepared matrix."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import albench
from albench.contracts.originals import link, linked_rows

RNG = np.random.default_rng(0)
FRAME = pd.DataFrame({"area": RNG.normal(50, 9, 40), "age": RNG.normal(5, 1, 40)})
SIZES = np.where(FRAME.area > 50, "large", "small")


class Keeps(albench.Strategy):
    tasks = ("classification", "regression")
    states = []  # noqa: RUF012

    def query(self, state, n):
        self.states.append(state)
        return state.unlabeled[:n]


def state_with(model, y=SIZES, **options):
    known = [*y[:20], *[None] * 20]
    albench.select(FRAME, 1, Keeps(), known, model, **options)
    return Keeps.states.pop()


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_a_linked_matrix_keeps_its_type_and_its_parts_know_their_rows(form):
    prepared = form(np.ones((3, 2)))  # Equal rows, so that no search could tell them apart.
    X = link(prepared, FRAME, np.array([7, 2, 5]))
    sample = albench.Sample(X, np.array([2, 0]), np.array([0, 1]), 2, 0)
    assert type(X) is type(prepared)
    for one in sample, pickle.loads(pickle.dumps(sample)):
        assert one.in_pool_order(as_given=True)[0].area.tolist() == FRAME.area[[7, 5]].tolist()
        assert one.as_given(linked_rows(one.X, np.array([1]))).area.tolist() == [FRAME.area[2]]
        with pytest.raises(RuntimeError, match="not one known row"):
            one.as_given(one.X[:2])


def test_a_pickled_classifier_still_reads_the_rows_as_given():
    by_area = make_column_transformer(("passthrough", ["area"]))
    state = state_with(make_pipeline(by_area, LogisticRegression()))
    restored = pickle.loads(pickle.dumps(state.model))
    given = state.sample.as_given(state.X)
    expected = LogisticRegression().fit(FRAME[["area"]][:20], SIZES[:20])
    assert np.allclose(restored.predict_proba(state.X), expected.predict_proba(given[["area"]]))
    assert np.allclose(restored.predict_proba(restored.sample.X[3:5]), state.predictions.proba[3:5])


@pytest.mark.parametrize(
    "model", ["logistic", "parzen", "committee(size=2)", "ridge", "gaussian_process"]
)
def test_fitted_built_in_models_pickle(model):
    numbers = model in ("ridge", "gaussian_process")
    state = state_with(model, FRAME.age, task="regression") if numbers else state_with(model)
    expected = state.predictions.labels
    assert np.allclose(pickle.loads(pickle.dumps(state.model)).predict(state.X), expected)

"""New rows, however few, get the features that they would have had in the pool."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import albench
from albench.contracts.originals import take
from albench.data.encoding.columns import encode
from albench.data.preparation import Preparation
from albench.registry.encoders import encoder_builder
from albench.registry.plugins import load_plugins

BUILD = encoder_builder(load_plugins(()))


def dense(X):
    return X.toarray() if sparse.issparse(X) else X


def fitted(X, embed=None):
    """The prepared pool, and a function that prepares new rows from pickled objects alone."""
    pool = encode(X, embed, BUILD)
    preparation = Preparation(pool.features, "standard")
    encoder, copy = pickle.loads(pickle.dumps((pool.row_encoder, preparation)))
    return (
        dense(preparation.apply(pool.features)),
        lambda rows: dense(copy.apply(encoder.encode(rows).features)),
    )


@pytest.fixture
def table(notes):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"vector": list(rng.normal(size=(80, 3))), "note": notes.Note})
    frame = frame.assign(town=rng.choice(["Ely", "York", "7"], 80), age=rng.normal(size=80))
    frame.loc[0, ["vector", "note"]] = frame.loc[1, ["town", "age"]] = None
    return frame


def test_each_row_alone_gets_its_features_in_the_pool(table, pictures):
    numbers = np.random.default_rng(0).normal(size=(9, 4))
    images = [*pictures[0][:7], pictures[0][7, :3, :4, 0]]
    tables = [table, table.drop(columns="note"), table[["town", "age"]].to_numpy()]
    for X in (*tables, numbers, sparse.csr_array(numbers), list(table.note), images):
        expected, prepare = fitted(X)
        for row in range(8):
            one = X[row : row + 1] if isinstance(X, list) else take(X, np.array([row]))
            assert np.allclose(prepare(one), expected[row])


def test_columns_are_found_by_name_or_else_by_position(table):
    expected, prepare = fitted(table)
    assert np.allclose(prepare(table.assign(label=1).iloc[5:7, ::-1]), expected[5:7])
    assert np.allclose(prepare(table.to_numpy()[5:7]), expected[5:7])
    expected, prepare = fitted(table[["note"]])
    assert np.allclose(prepare([table.note[5]]), expected[5])


def test_a_new_category_is_none_of_the_pools():
    _, prepare = fitted(pd.DataFrame({"town": ["Ely", "York", None]}))
    assert prepare(pd.DataFrame({"town": ["Bath", "York"]})).tolist() == [[0, 0, 0], [0, 0, 1]]


def test_equally_long_sequences_stay_sequences():
    pytest.importorskip("hmmlearn")
    rng = np.random.default_rng(0)
    sequences = [rng.normal(size=length) for length in (5, 5, 9, 12, 7, 8)]
    expected, prepare = fitted(sequences, "hmm(states=2)")
    assert np.allclose(prepare(sequences[:2]), expected[:2])


def test_rows_unlike_the_pools_are_refused(table):
    _, prepare = fitted(table)
    with pytest.raises(albench.InputError, match="lack the pool's columns age"):
        prepare(table.drop(columns="age"))
    with pytest.raises(albench.InputError, match="'old', where the pool has numbers"):
        prepare(table.assign(age="old"))
    with pytest.raises(albench.InputError, match="the pool's 4 columns"):
        prepare(["a text"])


def test_a_pickle_holds_no_text_of_the_pool(notes):
    pool = encode(list(notes.Note), None, BUILD)
    stored = pickle.dumps((pool.row_encoder, Preparation(pool.features, "standard")))
    assert not any(text.encode() in stored for text in notes.Note)

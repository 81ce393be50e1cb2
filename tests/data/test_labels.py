"""Targets that are no plain classes, and the marks for "no label"."""

import logging

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy import sparse
from sklearn.datasets import load_diabetes

import albench
from tests.samples import blobs

X = blobs(60)[0]


def test_many_numbers_are_refused_or_doubted_as_classes():
    features, target = load_diabetes(return_X_y=True)
    assert "--task regression" in albench.Dataset(features, target).notes[0]
    with pytest.raises(albench.InputError, match="--task regression"):
        albench.Dataset(X, X[:, 0])
    assert albench.Dataset(features, target, task="regression").notes == []


@pytest.mark.parametrize(
    "values", [np.arange(15) * 10 + 95, np.arange(15) + 0.99, [0.5, 1, 1.5, 2, 2.5]]
)
def test_a_few_prices_are_doubted_in_a_comparison_and_in_select(values, caplog):
    y = np.resize(values, 60)
    assert "--task regression" in albench.Dataset(X, y).notes[0]
    with caplog.at_level(logging.WARNING, "albench"):
        albench.select(X, 1, "random", [*y[:30], *[None] * 30])
    assert "--task regression" in caplog.text


@pytest.mark.parametrize(
    "values",
    [range(12), [2, 3, 4, *range(6, 15)], range(1, 6), [10, 20, 30], [-1, 0, 1], [0.0, 1.0]],
)
def test_numbered_classes_are_not_doubted(values):
    assert albench.Dataset(X, np.resize(values, 60)).notes == []


@pytest.mark.parametrize("seed", range(5))
def test_whole_numbers_from_zero_are_doubted_if_their_counts_make_a_histogram(seed):
    rng, features = np.random.default_rng(seed), np.zeros((400, 1))
    for counted in (rng.binomial(12, 0.5, 400) + rng.integers(-2, 3, 400), rng.geometric(0.2, 400)):
        ranks = np.unique(counted, return_inverse=True)[1]
        assert "--task regression" in albench.Dataset(features, ranks).notes[0]
    uneven = rng.choice(20, 400, p=rng.dirichlet(np.full(20, 5)))
    assert albench.Dataset(features, uneven).notes == []


TAGS = [["sport"], ["news"], ["sport", "news"]] * 20


@pytest.mark.parametrize(
    "y",
    [
        TAGS,
        list(map(tuple, TAGS)),
        pd.Series(map(set, TAGS)),
        list(map(np.array, TAGS)),
        list(map(str, TAGS)),
        *([mark.join(tags) for tags in TAGS] for mark in (",", "; ", "|", "#")),
        ["a;b", "b;c", "a;c", "c;d", "a;b;d", "e"] * 10,
        ["[1]", "[2]", "[1, 2]"] * 20,
        np.eye(3)[np.arange(60) % 3],
        np.eye(3)[np.arange(60) % 3].tolist(),
        sparse.csr_array(np.eye(3)[np.arange(60) % 3]),
        pd.DataFrame({"sport": X[:, 0] > 0, "news": X[:, 1] > 0}),
    ],
)
def test_several_tags_in_a_row_are_refused(y):
    for call in (lambda: albench.Dataset(X, y), lambda: albench.select(X, 1, y=y)):
        with pytest.raises(albench.InputError, match="--task multilabel"):
            call()


@pytest.mark.parametrize(
    "labels",
    [
        ["(0, 10]", "(10, 20]", "(20, 30]"],
        ["Paris, France", "Lyon, France", "Paris, Texas"],
        ["yes", "no", "yes, often"],
        ["1,000", "2,000", "1,500"],
        ["low, rising", "low, falling", "high, rising", "high, falling"],
    ],
)
def test_a_comma_alone_makes_no_tags(labels):
    assert albench.Dataset(X, np.resize(labels, 60)).classes == sorted(labels)


KNOWN = np.arange(60) < 10
CLASSES = np.arange(60) % 2


@pytest.mark.parametrize(
    "y",
    [
        np.where(KNOWN, CLASSES, np.nan),
        np.ma.masked_array(CLASSES, ~KNOWN),
        np.where(KNOWN, CLASSES.astype(str), ""),
        np.where(KNOWN, CLASSES.astype(str), str(np.nan)),
        pa.array(CLASSES, mask=~KNOWN),
        np.where(KNOWN, CLASSES.astype(str), " ").tolist(),
        pd.Series(CLASSES, dtype="Int64").where(KNOWN),
        pd.Series(CLASSES, dtype="category").where(KNOWN),
        [[label] if known else [] for label, known in zip(CLASSES, KNOWN, strict=True)],
    ],
)
def test_every_mark_for_no_label_gives_the_same_rows(y):
    expected = albench.select(X, 5, "margin", [*CLASSES[:10], *[None] * 50])
    assert albench.select(X, 5, "margin", y).tolist() == expected.tolist()


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_minus_one_is_a_label_and_the_message_says_how_to_mark_a_gap(task):
    with pytest.raises(albench.InputError, match="None or NaN"):
        albench.select(X, 5, "random", np.where(KNOWN, CLASSES, -1), task=task)

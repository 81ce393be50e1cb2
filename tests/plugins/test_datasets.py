from types import SimpleNamespace

import numpy as np
import pytest

import albench
from albench_plugins.datasets.simulated import thesis_sets


def dataset(spec):
    return albench.make("dataset", spec)


def test_a_spec_thins_a_class_or_takes_a_sample():
    assert np.bincount(dataset("imbalanced").y).tolist() == [4000, 167]
    assert np.bincount(dataset("imbalanced(iris, share=0.1, label=0)").y).tolist() == [11, 50, 50]
    assert dataset("subsample(imbalanced(digits), rows=300)").X.shape == (300, 64)
    with pytest.raises(albench.InputError, match="choose another share"):
        dataset("imbalanced(iris, share=0.9)")


@pytest.mark.parametrize("name", thesis_sets())
def test_a_thesis_set_is_balanced_and_labels_its_own_points(name):
    made = dataset(name)
    assert made.X.shape == (10_000, 2)
    assert made.y.mean() == pytest.approx(0.5, abs=0.02)
    assert np.mean(made.labeler(made.X) == made.y) > 0.85


def test_openml_is_read_through_scikit_learn(monkeypatch):
    def fetch(data_id, **_):
        if data_id != 61:
            raise OSError("no route")
        return SimpleNamespace(data=np.eye(4), target=["a", "b", "a", "b"])

    monkeypatch.setattr("sklearn.datasets.fetch_openml", fetch)
    assert dataset("openml(id=61)").classes == ["a", "b"]
    with pytest.raises(albench.InputError, match="Check the id and the connection"):
        dataset("openml(id=5)")


@pytest.mark.parametrize(
    ("outcome", "message"),
    [
        ({"target": None, "target_names": []}, r"no default target.*target='b'"),
        ({"target": np.eye(2), "target_names": ["p", "q"]}, "several targets.*p, q"),
        (ValueError("Unknown dataset"), r"\(Unknown dataset\). Check the id"),
        (KeyError("grade"), "no column 'grade'"),
    ],
)
def test_what_openml_lacks_is_named(monkeypatch, outcome, message):
    def fetch(**_):
        if isinstance(outcome, Exception):
            raise outcome
        return SimpleNamespace(data=np.eye(2), feature_names=["a", "b"], **outcome)

    monkeypatch.setattr("sklearn.datasets.fetch_openml", fetch)
    with pytest.raises(albench.InputError, match=message):
        dataset("openml(id=5, target=grade)")


@pytest.mark.parametrize("name", ["iris", "wine", "breast_cancer", "digits"])
def test_a_set_that_scikit_learn_ships_is_what_its_loader_gives(name):
    from sklearn import datasets

    expected = albench.Dataset(*getattr(datasets, f"load_{name}")(return_X_y=True))
    found = albench.make("dataset", name)
    assert (found.checksum, found.classes) == (expected.checksum, expected.classes)

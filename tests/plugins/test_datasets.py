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

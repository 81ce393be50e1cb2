"""Data sets that scikit-learn ships or fetches, and users' files."""

from pathlib import Path
from typing import Any

import albench
from albench import Dataset
from albench_plugins.parameters import Count


def _shipped(name: str, credit: str) -> Dataset:
    from sklearn import datasets

    X, y = getattr(datasets, f"load_{name}")(return_X_y=True)
    return Dataset(X, y, name, origin=f"scikit-learn's copy from UCI ({credit})")


def iris() -> Dataset:
    """Iris flowers: 150 rows, 4 features, 3 classes."""
    return _shipped("iris", "Fisher")


def wine() -> Dataset:
    """Italian wines: 178 rows, 13 features, 3 classes."""
    return _shipped("wine", "Forina et al.")


def breast_cancer() -> Dataset:
    """Wisconsin diagnostic breast cancer: 569 rows, 30 features, 2 classes."""
    return _shipped("breast_cancer", "Wolberg, Street and Mangasarian")


def digits() -> Dataset:
    """Handwritten digits: 1,797 rows, 64 features, 10 classes."""
    return _shipped("digits", "Alpaydin and Kaynak")


def file(path: Path, /, **options: Any) -> Dataset:
    """A file with reading options of its own: file("penguins.csv", target=species)."""
    return albench.read(path, **options)


def openml(id: Count, target: str | None = None) -> Dataset:
    """A data set from OpenML by its id, downloaded once into scikit-learn's cache."""
    from sklearn.datasets import fetch_openml

    try:
        found = fetch_openml(data_id=id, target_column=target or "default-target", n_retries=1)
    except OSError as error:
        raise albench.InputError(
            f"cannot fetch OpenML's data set {id} ({error}). Check the id and the connection, "
            "or download its ARFF file and name that."
        ) from None
    return Dataset(found.data, found.target, origin=f"OpenML data set {id}")

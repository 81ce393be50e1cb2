"""Data sets that scikit-learn ships or fetches, and users' files."""

from importlib.util import find_spec
from pathlib import Path
from typing import Any, Literal

import numpy as np

import albench
from albench import Dataset
from albench_plugins.parameters import Count

_FILES = {
    "iris": "iris.csv",
    "wine": "wine_data.csv",
    "breast_cancer": "breast_cancer.csv",
    "digits": "digits.csv.gz",
}


def _shipped(name: str, credit: str) -> Dataset:
    # Importing scikit-learn takes a second, so its file is read directly if it is there.
    package: Any = find_spec("sklearn")
    if (path := Path(package.origin).parent / "datasets" / "data" / _FILES[name]).is_file():
        table = np.loadtxt(path, delimiter=",", skiprows=int(name != "digits"))
        X, y = table[:, :-1].copy(), table[:, -1].astype(int)
    else:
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


def openml(
    id: Count,
    target: str | None = None,
    task: Literal["classification", "regression"] = "classification",
) -> Dataset:
    """A data set from OpenML by its id, downloaded once into scikit-learn's cache."""
    from sklearn.datasets import fetch_openml

    try:
        found = fetch_openml(data_id=id, target_column=target or "default-target", n_retries=1)
    except KeyError:
        raise albench.InputError(
            f"OpenML's data set {id} has no column {target!r}. Its page at openml.org lists them."
        ) from None
    except (OSError, ValueError) as error:  # OpenML's own refusals are ValueErrors.
        raise albench.InputError(
            f"cannot fetch OpenML's data set {id} ({error}). Check the id and the connection, "
            "or download its ARFF file and name that."
        ) from None
    if np.ndim(found.target) != 1:
        named = "no default target" if found.target is None else "several targets"
        columns = found.target_names or found.feature_names[-10:]
        raise albench.InputError(
            f"OpenML's data set {id} has {named}. Name one column, as in "
            f"openml({id}, target={columns[-1]!r}). Among them are {', '.join(columns)}."
        )
    return Dataset(found.data, found.target, origin=f"OpenML data set {id}", task=task)

"""The pool as the model sees it. A network's embedding changes with every fit."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import numpy as np

from albench import Floats, Ints, Matrix, State
from albench_plugins.kernels import Points, pool_points

_Value = TypeVar("_Value")


def per_embedding(state: State, key: Hashable, build: Callable[[Matrix], _Value]) -> _Value:
    """``build(state.embeddings)``, computed again only when the embedding is a new one."""
    embeddings = state.embeddings
    latest: dict[str, Any] = state.once(("albench.embedding", key), dict)
    if latest.get("source") is not embeddings:
        latest.clear()  # Free the old value before making the new one.
        latest.update(value=build(embeddings), source=embeddings)
    value: _Value = latest["value"]
    return value


def embedding_points(state: State) -> Points:
    """The embedding of the pool, laid out for distances."""
    if state.embeddings is state.X:
        return pool_points(state)
    return per_embedding(state, "points", lambda Z: Points(Z, state.jobs))


def sq_lengths(X: Matrix) -> Floats:
    """‖[x, 1]‖² for each row: its squared length as a linear layer with a bias sees it."""
    squares = np.einsum("ij,ij->i", X, X) if isinstance(X, np.ndarray) else (X * X).sum(axis=1)
    return np.asarray(squares + 1, np.float64)


class UnitRows:
    """A matrix whose rows are scaled to unit length as they are read. A row of zeros stays so."""

    def __init__(self, X: Matrix) -> None:
        self._X = X
        self.shape = X.shape

    def __getitem__(self, rows: Ints) -> Matrix:
        from sklearn.preprocessing import normalize

        return normalize(self._X[rows]) if len(rows) else self._X[rows]

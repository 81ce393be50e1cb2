"""What a pool's ordinary columns hold, so that new rows are read in the same way."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from albench.contracts.arrays import is_sparse
from albench.contracts.errors import InputError
from albench.contracts.originals import is_frame
from albench.data.encoding.detection import boxed, is_array
from albench.data.features import as_features


@dataclass(frozen=True)
class Layout:
    """The types of the columns that go to no encoder.

    Attributes:
        categories: The categories of each column that has some, by its position.
        vectors: The length of the vectors in each column that has some, by its position.
        width: The number of features. A column of vectors gives several.
        sparse: Whether the features are a sparse matrix.
    """

    categories: dict[int, Any]
    vectors: dict[int, int]
    width: int
    sparse: bool = False

    @classmethod
    def of(cls, X: Any, features: Any) -> "Layout":
        """The layout of the rows ``X``, of which `as_features` made ``features``."""
        categories, vectors, place = {}, {}, 0
        if is_frame(X) or is_frame(features):
            for position, (_, cells) in enumerate(pd.DataFrame(X).items()):
                first = next(iter(cells.dropna()), None) if cells.dtype.kind == "O" else None
                if is_array(first):
                    vectors[position] = np.size(np.asarray(first))
                elif is_frame(features) and features.dtypes.iloc[place] == "category":
                    categories[position] = features.iloc[:, place].cat.categories
                place += vectors.get(position, 1)
        return cls(categories, vectors, features.shape[1], is_sparse(features))

    def features(self, X: Any) -> Any:
        """New rows with the pool's columns, in the form of the pool's features."""
        if self.categories or self.vectors:
            return self._from_frame(pd.DataFrame(X).reset_index(drop=True))
        numbers = self._numbers(X)
        if self.sparse and not is_sparse(numbers):
            from scipy import sparse

            return as_features(sparse.csr_array(numbers))
        return numbers.toarray() if is_sparse(numbers) and not self.sparse else numbers

    def _from_frame(self, frame: Any) -> Any:
        columns = self.width - sum(length - 1 for length in self.vectors.values())
        if frame.shape[1] != columns:
            raise InputError(f"the rows have {frame.shape[1]} columns, and the pool has {columns}.")
        numeric = frame.copy()
        for position in self.categories:
            numeric.isetitem(position, np.zeros(len(frame)))
        for position, length in self.vectors.items():
            if frame.iloc[:, position].isna().all():
                numeric.isetitem(position, boxed(np.full((len(frame), length), np.nan)))
        numbers = self._numbers(numeric)
        if not self.categories:
            return numbers
        features = pd.DataFrame(numbers)
        for position, known in self.categories.items():
            cells = frame.iloc[:, position].astype("string")
            # New categories come last, so that the pool's keep their codes.
            both = known.append(pd.Index(cells.dropna())).unique()
            shift = sum(length - 1 for at, length in self.vectors.items() if at < position)
            features[position + shift] = pd.Categorical(cells, both)
        return features

    def _numbers(self, X: Any) -> Any:
        numbers = as_features(X)
        if is_frame(numbers):
            cell = numbers.select_dtypes("category").iloc[:, 0].cat.categories[-1]
            raise InputError(f"the rows hold text, such as {cell!r}, where the pool has numbers.")
        if numbers.shape[1] != self.width:
            raise InputError(
                f"the rows have {numbers.shape[1]:,} features, and the pool has {self.width:,}."
            )
        return numbers

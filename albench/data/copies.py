"""Finds repeated rows. A test row with a copy in the pool would inflate the score."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from albench.contracts.arrays import Ints, is_sparse
from albench.contracts.originals import is_frame, take
from albench.data.hashes import row_hashes

if TYPE_CHECKING:
    from albench.data.encoding.columns import Encoded

# Rows of so many columns are not equal by chance.
_WIDE = 80


@dataclass(frozen=True)
class Copies:
    """The equal rows of a data set.

    Attributes:
        first: For each row, the first row that equals it, (n,).
        by_chance: Whether the columns have so few values that unrelated rows are often equal.
    """

    first: Ints
    by_chance: bool = False

    @classmethod
    def of_table(cls, features: Any) -> "Copies":
        """Rows that are equal in every column."""
        if is_frame(features):
            features = np.column_stack([cells.factorize()[0] for _, cells in features.items()])
        first = _first_equal(row_hashes(features))
        distinct = np.unique(first)
        if len(distinct) in (1, len(first)) or features.shape[1] >= _WIDE:
            return cls(first)
        # If the columns were independent, so many pairs of rows would be equal.
        rows, expected = take(features, distinct), len(first) ** 2 / 2
        for cells in (rows.toarray() if is_sparse(rows) else rows).T:
            counts = np.unique(cells, return_counts=True)[1]
            expected *= (counts * (counts - 1)).sum() / (len(cells) * (len(cells) - 1))
        return cls(first, expected > 0.01 * (len(first) - len(distinct)))

    @classmethod
    def of_items(cls, frame: Any, encoded: "Encoded") -> "Copies":
        """Rows with equal texts, images or sequences, in the encoded column that varies most."""
        from albench.data.encoding.items import Items

        found = []
        for (at, named), block in zip(
            encoded.encoders.items(), encoded.features.blocks, strict=True
        ):
            if named.encoder.reads == "text":
                # Words that are counted lose their case. A pretrained model may tell it apart.
                fold = str.casefold if block.learner else str
                keys = [" ".join(fold(str(cell)).split()) for cell in frame.iloc[:, at]]
            elif isinstance(block.rows, Items):
                keys = [digest.hex() for digest in block.rows.digests()]
            else:
                keys = row_hashes(block.rows)
            found.append(_first_equal(keys))
        return cls(max(found, key=lambda first: len(np.unique(first))))

    @property
    def groups(self) -> Ints | None:
        """The group of each row, within which a split keeps copies together. None for no groups."""
        rows, sizes = np.arange(len(self.first)), np.bincount(self.first)
        # A value that fills a tenth of the rows, such as an empty text, is typical of new rows too.
        groups = np.where(sizes[self.first] > max(20, len(rows) / 10), rows, self.first)
        too_few = np.count_nonzero(sizes) < 10
        return None if self.by_chance or too_few or (groups == rows).all() else groups

    def overlap(self, pool: Ints, test: Ints) -> float:
        """The share of the ``test`` rows that equal a row of the ``pool``."""
        return float(np.isin(self.first[test], self.first[pool]).sum() / max(1, len(test)))


def _first_equal(keys: Any) -> Ints:
    import pandas as pd

    codes = pd.Series(keys).factorize()[0]
    return np.asarray(np.unique(codes, return_index=True)[1][codes], np.intp)

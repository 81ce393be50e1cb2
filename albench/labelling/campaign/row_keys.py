"""Short keys by which a machine's labels find their rows again.

The log keeps a whole copy of each row that a person labels. A machine may label the whole pool, and
matching that many copies would slow every command.
"""

import hashlib
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from albench.data.hashes import row_hashes
from albench.labelling.campaign.items import named_columns
from albench.labelling.files.pools import Pool
from albench.labelling.matching.spelling import as_text

_NUMBER = r"^-?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"


def feature_columns(pool: Pool) -> dict[str, int]:
    """The position of each column that is a feature, by its name. A matrix has none."""
    if pool.table.matrix is not None:
        return {}
    unused = {*pool.ignored, *pool.table.metadata}
    return {name: at for name, at in named_columns(pool).items() if at not in unused}


def key_columns(pool: Pool) -> list[str]:
    """The names of the columns that tell rows apart: that of the IDs, or else the features."""
    ids = [name for name, at in named_columns(pool).items() if at == pool.identity]
    return ids or list(feature_columns(pool))


def row_keys(pool: Pool, columns: list[str]) -> list[str]:
    """A key for each row of `Pool.whole`, from some columns. Equal rows are counted through."""
    table, positions = pool.whole, named_columns(pool)
    if table.matrix is not None:
        hashes = row_hashes(table.matrix, pool.target, np.float32)
    else:
        hashes = np.zeros(len(table), np.uint64)
        for at in (positions[name] for name in columns if name in positions):
            cells = _cell_hashes(as_text(table.column(at)), exact=at == pool.identity)
            hashes = hashes * np.uint64(0x9E3779B97F4A7C15) + cells
    copies = pd.Series(hashes).groupby(hashes).cumcount().to_numpy(np.uint64)
    return [f"{key:x}" for key in (hashes + copies).tolist()]


def _cell_hashes(cells: Any, exact: bool) -> Any:
    """Numbers count in single precision, since many programs change their last digits."""
    encoded = cells.dictionary_encode()
    distinct, hashes = encoded.dictionary, np.zeros(len(encoded.dictionary), np.uint64)
    is_number = pc.match_substring_regex(distinct, _NUMBER).to_numpy(zero_copy_only=False)
    is_number = is_number & (not exact)
    numbers = distinct.filter(is_number).cast(pa.float64()).to_numpy()
    hashes[is_number] = row_hashes(numbers[:, None], precision=np.float32)
    texts = distinct.filter(~is_number).cast(pa.large_binary()).to_pylist()
    digests = b"".join(hashlib.blake2b(text, digest_size=8).digest() for text in texts)
    hashes[~is_number] = np.frombuffer(digests, "<u8")
    return hashes[encoded.indices.to_numpy()]

"""Features of which some columns go through encoders."""

import hashlib
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from albench.contracts.arrays import Ints, Matrix, is_sparse
from albench.contracts.encoder import Encoder
from albench.contracts.errors import InputError, one_line
from albench.contracts.originals import take

if TYPE_CHECKING:
    from albench.data.encoding.items import Items


@dataclass(frozen=True)
class NamedEncoder:
    """An encoder with what identifies it.

    Attributes:
        spec: Its canonical spec.
        code: A hash of its class's name and its values, which is the same on every machine.
        sources: The versions and source hashes of its code, or None if they do not identify it.
        fingerprint: What it adds to the identity of the runs that use it.
    """

    encoder: Encoder
    spec: str
    code: str
    sources: dict[str, str] | None
    fingerprint: Any

    def attempt(self, step: str, *items: "Items") -> Any:
        """Calls one of the encoder's methods, and names the encoder if that fails."""
        try:
            return getattr(self.encoder, step)(*(one.contents() for one in items))
        except (InputError, MemoryError):
            raise
        except Exception as error:
            raise InputError(f"the encoder {self.spec} failed: {one_line(error)}") from error

    def encode(self, items: "Items") -> Matrix:
        """The encoder's rows, checked, as a float64 array or a CSR array."""
        rows = self.attempt("encode", items)
        if is_sparse(rows):
            from scipy import sparse

            rows = sparse.csr_array(rows, dtype=np.float64)
        elif (rows := np.asarray(rows)).dtype.kind in "biuf":
            rows = rows.astype(np.float64, copy=False)
        if rows.ndim != 2 or rows.shape[0] != len(items) or not rows.shape[1]:
            raise InputError(
                f"the encoder {self.spec} must give a row of numbers for each of {len(items):,} "
                f"items, not the shape {rows.shape}."
            )
        values = rows.data if is_sparse(rows) else rows
        if values.dtype != np.float64 or not np.isfinite(values).all():
            raise InputError(f"the encoder {self.spec} must give finite numbers.")
        return rows


@dataclass(frozen=True)
class Block:
    """One encoded column.

    Attributes:
        rows: Its matrix or, if the encoder has yet to learn from a pool, its `Items`.
        learner: That encoder.
        identity: A hash of the items' content, the encoder and its model.
    """

    name: str
    spec: str
    scaling: str
    rows: Any
    learner: NamedEncoder | None
    identity: str


@dataclass(frozen=True)
class EncodedRows:
    """The ordinary columns, if there are any, and the encoded ones. Rows are taken by indexing."""

    ordinary: Any
    blocks: list[Block]
    size: int

    @property
    def shape(self) -> tuple[int, int]:
        """An encoded column counts as one, since its width may depend on the pool."""
        ordinary = 0 if self.ordinary is None else self.ordinary.shape[1]
        return self.size, ordinary + len(self.blocks)

    def __getitem__(self, rows: Ints) -> "EncodedRows":
        ordinary = None if self.ordinary is None else take(self.ordinary, rows)
        blocks = [replace(block, rows=block.rows[rows]) for block in self.blocks]
        return EncodedRows(ordinary, blocks, len(np.arange(self.size)[rows]))


def identity_of(*parts: Any) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()

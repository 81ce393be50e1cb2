"""Names for the kinds of array that cross the plugin boundary."""

from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.intp]
#: Rows × features, as a float64 array or, if too large for that, a SciPy CSR array.
Matrix: TypeAlias = Any

_Array = TypeVar("_Array")


def frozen(array: _Array) -> _Array:
    """Make a dense or CSR array read-only, and return it."""
    held: Any = array
    for part in [held] if isinstance(held, np.ndarray) else [held.data, held.indices, held.indptr]:
        part.setflags(write=False)
    return array

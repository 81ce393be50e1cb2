"""How kernels are compiled.

They are serial and release the GIL, so threads come from a pool outside. numba's own
``parallel=True`` dies after a fork or under threads, and its sums vary with the thread count.
"""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

_Function = TypeVar("_Function", bound=Callable[..., Any])

# Sums may be reordered for vectors. Infinities and NaN keep their meaning.
_OPTIONS = {"nogil": True, "error_model": "numpy", "fastmath": {"reassoc", "contract", "nsz"}}
_SHARED = zlib.crc32(
    b"".join(Path(__file__).with_name(name).read_bytes() for name in ("jit.py", "simd.py"))
)


def kernel(function: _Function) -> _Function:
    """Compile on first use, and cache on disk where there is a place to write."""
    # numba's cache notices edits to a kernel's own file only. Its key includes this name.
    function.__qualname__ += f"_{_SHARED:08x}"
    try:
        return cast(_Function, numba.njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:
        return cast(_Function, numba.njit(**_OPTIONS)(function))


def inner(function: _Function) -> _Function:
    """Compile a part that only kernels of the same file call."""
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, **_OPTIONS}
    return cast(_Function, numba.njit(**options)(function))

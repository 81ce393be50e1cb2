"""Products and Cholesky's method for the many small matrices on which LAPACK is slow.

Every matrix is padded to a multiple of 4 rows, and to whole vectors in each row.
"""

import math

from albench import Floats
from albench_plugins.kernels.jit import inner
from albench_plugins.kernels.simd import fma, load, mul, splat, store, sub
from albench_plugins.kernels.target import LANES


@inner
def padded(size: int, multiple: int) -> int:
    return (size + multiple - 1) // multiple * multiple


@inner
def subtract_products(C: Floats, A: Floats, B: Floats, i: int, columns: range, ks: range) -> None:
    """C[r, j] −= Σ_k A[k, r] B[k, j], for the four rows r from i and the vectors at ``columns``."""
    width, i = C.shape[1], max(i, 0)  # The compiler then drops its tests for negative indices.
    for j in columns:
        first = second = third = fourth = splat(0.0)
        for k in range(max(ks.start, 0), ks.stop):
            b = load(B, k * width + j)
            first, second = fma(splat(A[k, i]), b, first), fma(splat(A[k, i + 1]), b, second)
            third, fourth = fma(splat(A[k, i + 2]), b, third), fma(splat(A[k, i + 3]), b, fourth)
        for r, total in enumerate((first, second, third, fourth)):
            store(C, (i + r) * width + j, sub(load(C, (i + r) * width + j), total))


@inner
def _finish_row(Y: Floats, A: Floats, r: int, scale: float, columns: range, ks: range) -> None:
    """Y[r] = scale · (Y[r] − Σ_k A[k, r] Y[k])."""
    for j in columns:
        total = load(Y, r * Y.shape[1] + j)
        for k in ks:
            total = fma(splat(-A[k, r]), load(Y, k * Y.shape[1] + j), total)
        store(Y, r * Y.shape[1] + j, mul(total, splat(scale)))


@inner
def solve(M: Floats, Y: Floats, lower: bool) -> None:
    """Turn Y into M⁻¹Y for a positive definite M, which is overwritten.

    With ``lower``, Y is the identity, and only the lower triangle of the result counts. An unknown
    whose pivot is not positive, as that of a row of padding, is 0.
    """
    size = len(M)
    for i in range(0, size, 4):
        right = range(i // LANES * LANES, M.shape[1], LANES)
        columns = range(0, i + 4 if lower else Y.shape[1], LANES)
        subtract_products(M, M, M, i, right, range(i))
        subtract_products(Y, M, Y, i, columns, range(i))
        for r in range(i, i + 4):
            pivot = M[r, r]
            for k in range(i, r):
                pivot -= M[k, r] * M[k, r]
            scale = 1 / math.sqrt(pivot) if pivot > 0 else 0.0
            _finish_row(M, M, r, scale, right, range(i, r))
            _finish_row(Y, M, r, scale, columns, range(i, r))
            M[r, r] = scale
    for i in range(size - 4, -1, -4):
        columns = range(0, i + 4 if lower else Y.shape[1], LANES)
        subtract_products(Y, M.T, Y, i, columns, range(i + 4, size))
        for r in range(i + 3, i - 1, -1):
            _finish_row(Y, M.T, r, M[r, r], columns, range(r + 1, i + 4))

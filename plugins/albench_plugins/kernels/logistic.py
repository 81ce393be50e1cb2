"""Preconditioned L-BFGS for C · Σ log-loss + ½ ‖W‖², with the intercepts unpenalised.

Rows are the columns of ``Z`` (D, n), whose last row is 1 for a real row and 0 for the padding
that makes n a multiple of the vector width. ``Y`` (R, n) is one-hot. With R = 1 the problem is
binary, and the other class has the logit 0. Weights are (R, D), flattened.
"""

import math

import numpy as np

from albench import Floats, Ints
from albench_plugins.kernels.exponential import exp
from albench_plugins.kernels.jit import inlined, inner, kernel
from albench_plugins.kernels.simd import (
    add,
    div,
    fma,
    item,
    lane_product,
    lane_sum,
    larger,
    load,
    mul,
    splat,
    store,
    sub,
)
from albench_plugins.kernels.target import LANES

_MEMORY = 12
# Above this many multiplications, a BLAS call repays its overhead.
_BLAS = 40_000


def _is_problem(Z: Floats, Y: Floats, C: float, W: Floats, blocks: Floats) -> bool:
    """Whether these are a problem, rows of its weights and a block-diagonal matrix to fit."""
    (D, n), (count, size, columns) = Z.shape, blocks.shape
    return (
        n % LANES == 0
        and Y.shape[1] == n > 0
        and len(Y) * D == W.shape[1] == count * size == count * columns
        and C > 0
    )


@inner
def _dot(a: Floats, i: int, b: Floats, j: int, size: int) -> float:
    """The product of ``size`` cells of a and b, from the flat offsets i and j."""
    total = 0.0
    for k in range(size):
        total += item(a, i + k) * item(b, j + k)
    return total


@inner
def _logits(Z: Floats, w: Floats, out: Floats) -> None:
    """out = W Z."""
    (D, n), R = Z.shape, len(out)
    if R > 1 and R * D * n > _BLAS:
        np.dot(w.reshape(R, D), Z, out)
        return
    for r in range(R):
        for j in range(0, n, LANES):
            total = splat(0.0)
            for k in range(D):
                total = fma(splat(item(w, r * D + k)), load(Z, k * n + j), total)
            store(out, r * n + j, total)


@inner
def _softmax(Z: Floats, Y: Floats, logits: Floats, entropy: bool) -> float:
    """Turn logits into p − Y. Return Σ −ln p_y or, if ``entropy``, Σ −p ln p."""
    (D, n), R = Z.shape, len(logits)
    other, one = splat(0.0 if R == 1 else -np.inf), splat(1.0)
    linear, product, logs = splat(0.0), one, 0.0
    for j in range(0, n, LANES):
        real, top = load(Z, (D - 1) * n + j), other
        for r in range(R):
            top = larger(top, load(logits, r * n + j))
        total, chosen, mean = exp(sub(other, top)), splat(0.0), splat(0.0)
        for r in range(R):
            logit = load(logits, r * n + j)
            weight = exp(sub(logit, top))
            store(logits, r * n + j, weight)
            total, mean = add(total, weight), fma(weight, logit, mean)
            chosen = fma(load(Y, r * n + j), logit, chosen)
        inverse = div(one, total)
        for r in range(R):
            at = r * n + j
            store(logits, at, sub(mul(load(logits, at), inverse), load(Y, at)))
        linear = fma(sub(top, mul(mean, inverse) if entropy else chosen), real, linear)
        # One logarithm of a product stands for those of up to 64 totals.
        product = mul(product, fma(sub(total, one), real, one))
        if j // LANES % 8 == 7:
            logs, product = logs + math.log(lane_product(product)), one
    return float(lane_sum(linear) + logs + math.log(lane_product(product)))


@inner
def _objective(Z: Floats, Y: Floats, C: float, w: Floats, slope: Floats, work: Floats) -> float:
    """The objective at ``w``. Its gradient goes into ``slope``."""
    (D, n), R = Z.shape, len(Y)
    _logits(Z, w, work)
    # For a literal False, numba would compile it a second time.
    value = C * _softmax(Z, Y, work, np.bool_(False))  # type: ignore[arg-type]
    if R > 1 and R * D * n > _BLAS:
        np.dot(work, Z.T, slope.reshape(R, D))
    else:
        for r in range(R):
            for k in range(D):
                total = splat(0.0)
                for j in range(0, n, LANES):
                    total = fma(load(work, r * n + j), load(Z, k * n + j), total)
                slope[r * D + k] = lane_sum(total)
    for r in range(R):
        for k in range(r * D, r * D + D - 1):
            slope[k] = C * slope[k] + w[k]
        slope[r * D + D - 1] *= C
        value += 0.5 * _dot(w, r * D, w, r * D, D - 1)
    return value


@inner
def _precondition(blocks: Floats, slope: Floats, R: int, out: Floats) -> None:
    """out = blocks · slope, for a block-diagonal matrix (count, size, size)."""
    size, D = blocks.shape[1], len(slope) // R
    if size == 1:
        for i in range(len(slope)):
            out[i] = item(blocks, i) * slope[i]
    else:
        for block in range(len(blocks)):
            for i in range(block * size, block * size + size):
                out[i] = _dot(blocks, i * size, slope, block * size, size)
    if R > 1:
        # The optimal weights sum to zero over the classes, and blocks know nothing of that.
        share = 1 / R
        for k in range(D):
            total = 0.0
            for r in range(R):
                total += item(out, r * D + k)
            for r in range(R):
                out[r * D + k] -= share * total


@inner
def _gap(slope: Floats, D: int, reach: float) -> float:
    """About twice the most that the objective can still fall, whatever the preconditioner says.

    The penalty alone gives the weights a curvature of 1, which bounds the fall by ½ ‖slope‖². An
    intercept has no penalty, and trades off against weights by as much as the rows are long.
    """
    total = _dot(slope, 0, slope, 0, len(slope))
    for k in range(D - 1, len(slope), D):
        total += reach * slope[k] * slope[k]
    return total


@kernel(
    lambda Z, Y, C, W, blocks, tolerance, gap, reach, most, rows, outputs: (
        _is_problem(Z, Y, C, W, blocks) and rows.shape == (len(outputs), len(Z))
    )
)
def descend(
    Z: Floats,
    Y: Floats,
    C: float,
    W: Floats,
    blocks: Floats,
    tolerance: float,
    gap: float,
    reach: float,
    most: int,
    rows: Floats,
    outputs: Ints,
) -> Floats:
    """Improve each row of ``W`` in place. Return the steps taken, or −1 if ``most`` were too few.

    For W[i], ``rows[i]`` takes the last column of ``Z`` and sets row ``outputs[i]`` of ``Y``, if
    any. A plain fit has no such rows, and a look-ahead has one for each candidate.

    ``blocks`` approximates the inverse Hessian. A search ends when a full step would gain less
    than ``tolerance``, and the slope confirms that at most the share ``gap`` of the objective is
    left to gain. ``reach`` is the rows' mean squared length.
    """
    steps, last = np.empty(len(W)), Z.shape[1] - 1
    for i in range(len(W)):
        if i < len(rows):
            for k in range(len(Z)):
                Z[k, last] = rows[i, k]
            for r in range(len(Y)):
                Y[r, last] = r == outputs[i]
        steps[i] = _descend(Z, Y, C, W[i], blocks, tolerance, gap, reach, most)
    return steps


@inlined
def _descend(
    Z: Floats,
    Y: Floats,
    C: float,
    w: Floats,
    blocks: Floats,
    tolerance: float,
    gap: float,
    reach: float,
    most: int,
) -> int:
    P, R = len(w), len(Y)
    work, vectors = np.empty(Y.shape), np.empty((6, P))
    slope, bent, step = vectors[0], vectors[1], vectors[2]
    trial, new_slope, new_bent = vectors[3], vectors[4], vectors[5]
    # For each remembered step: the move, the change of slope, and that change preconditioned.
    memory, factors = np.empty((_MEMORY, 3, P)), np.empty((2, _MEMORY))
    value, stored, scale = _objective(Z, Y, C, w, slope, work), 0, 1.0
    _precondition(blocks, slope, R, bent)
    for iteration in range(most):
        for k in range(P):
            trial[k], step[k] = slope[k], scale * bent[k]
        for age in range(min(stored, _MEMORY)):
            m = (stored - 1 - age) % _MEMORY
            alpha = factors[1, m] = factors[0, m] * _dot(memory, 3 * m * P, trial, 0, P)
            for k in range(P):
                trial[k] -= alpha * memory[m, 1, k]
                step[k] -= alpha * scale * memory[m, 2, k]
        for age in range(max(0, stored - _MEMORY), stored):
            m = age % _MEMORY
            beta = factors[1, m] - factors[0, m] * _dot(memory, (3 * m + 1) * P, step, 0, P)
            for k in range(P):
                step[k] += beta * memory[m, 0, k]
        gain = _dot(slope, 0, step, 0, P)
        if abs(gain) < tolerance and _gap(slope, len(Z), reach) <= gap * value:
            return iteration
        length, rounding = 1.0, 1e-14 * (value + C * Z.shape[1])
        while True:
            for k in range(P):
                trial[k] = w[k] - length * step[k]
            new_value = _objective(Z, Y, C, trial, new_slope, work)
            if new_value <= value - 1e-4 * length * gain + rounding:
                break
            length *= 0.3
            if length < 1e-20:
                return -1
        _precondition(blocks, new_slope, R, new_bent)
        m, value = stored % _MEMORY, new_value
        for k in range(P):
            memory[m, 0, k] = trial[k] - w[k]
            memory[m, 1, k] = new_slope[k] - slope[k]
            memory[m, 2, k] = new_bent[k] - bent[k]
            w[k], slope[k], bent[k] = trial[k], new_slope[k], new_bent[k]
        curvature = _dot(memory, 3 * m * P, memory, (3 * m + 1) * P, P)
        if not curvature > 0:
            return -1
        factors[0, m], stored = 1 / curvature, stored + 1
        scale = curvature / _dot(memory, (3 * m + 1) * P, memory, (3 * m + 2) * P, P)
    return -1


@kernel(
    lambda Z, Y, W, entropy: (
        Z.shape[1] % LANES == 0 and Y.shape[1] == Z.shape[1] and W.shape[1] == len(Y) * len(Z)
    )
)
def risks(Z: Floats, Y: Floats, W: Floats, entropy: bool) -> Floats:
    """For each row of weights, Σ (1 − max p) or Σ −p ln p over the rows. ``Y`` must be zero."""
    (D, n), R = Z.shape, len(Y)
    found, p = np.empty(len(W)), np.empty(Y.shape)
    for i in range(len(W)):
        _logits(Z, W[i], p)
        found[i] = _softmax(Z, Y, p, entropy)
        if not entropy:
            total, one = splat(0.0), splat(1.0)
            for j in range(0, n, LANES):
                top = sub(one, load(p, j)) if R == 1 else splat(0.0)
                for r in range(R):
                    top = larger(top, load(p, r * n + j))
                total = fma(sub(one, top), load(Z, (D - 1) * n + j), total)
            found[i] = lane_sum(total)
    return found

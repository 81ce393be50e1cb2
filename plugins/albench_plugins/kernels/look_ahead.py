"""The inner loops of Laplace's look-ahead, which `strategies.maths.laplace` explains."""

import math
from typing import Any

import numpy as np

from albench import Floats
from albench_plugins.kernels.cholesky import padded, solve, subtract_products
from albench_plugins.kernels.exponential import exp, gaussian
from albench_plugins.kernels.jit import inner, kernel
from albench_plugins.kernels.simd import (
    add,
    div,
    fma,
    item,
    lane_sum,
    larger,
    load,
    mul,
    splat,
    store,
    sub,
)
from albench_plugins.kernels.target import LANES

#: The numbers of single precision in one vector.
SINGLES = 2 * LANES
_LN_2 = math.log(2)


@kernel(
    lambda gram, cross, curvatures: (
        gram.shape == (len(cross), len(cross)) == curvatures.shape[1:] * 2
    )
)
def mixes(gram: Floats, cross: Floats, curvatures: Floats) -> tuple[Floats, Floats, Floats]:
    """Solve (gram + diag(1 / curvatures[k])) mix = cross + shift, where each mix sums to 1.

    Returns:
        The mixes, (K, n, m) with padding, the shifts, (K, m), and shift − mix · cross, (K, m).
    """
    K, (n, m) = len(curvatures), cross.shape
    mix, M = (
        np.zeros((K, padded(n, 4), padded(m + 1, LANES))),
        np.zeros((padded(n, 4), padded(n, LANES))),
    )
    shifts, own = np.ones((K, m)), np.zeros((K, m))
    for k in range(K):
        for i in range(n):
            for j in range(i // LANES * LANES, n):
                M[i, j] = gram[i, j]
            for x in range(m):
                mix[k, i, x] = cross[i, x]
            M[i, i] += 1 / curvatures[k, i]
            mix[k, i, m] = 1
        solve(M, mix[k], np.bool_(False))  # type: ignore[arg-type]
        total = 0.0
        for i in range(n):
            total += mix[k, i, m]
            for x in range(m):
                shifts[k, x] -= mix[k, i, x]
        for x in range(m):
            own[k, x] = shifts[k, x] = shifts[k, x] / total
        for i in range(n):
            for_one = mix[k, i, m]
            for x in range(m):
                mix[k, i, x] += for_one * shifts[k, x]
                own[k, x] -= mix[k, i, x] * cross[i, x]
    return mix, shifts, own


@kernel(
    lambda direct, known, mix, shifts, out: (
        out.shape == (*shifts.shape, known.shape[1]) == (len(mix), *direct.shape)
        and known.shape[1] % LANES == 0
        and len(known) <= mix.shape[1]
        and len(direct) < mix.shape[2]
        and mix.shape[2] % 4 == 0
    )
)
def covariances(direct: Floats, known: Floats, mix: Floats, shifts: Floats, out: Any) -> None:
    """out[k, x, u] = direct[x, u] + shifts[k, x] − Σ_i mix[k, i, x] known[i, u]."""
    m, width = direct.shape
    part = np.zeros((padded(m, 4), width))
    for k in range(len(mix)):
        for first in range(0, m, 4):
            subtract_products(part, mix[k], known, first, range(0, width, LANES), range(len(known)))
            for x in range(first, min(first + 4, m)):
                for u in range(width):
                    out[k, x, u], part[x, u] = direct[x, u] + part[x, u] + shifts[k, x], 0


@inner
def _solve_for_q(v: Floats, b: Floats, log_q: Floats, q: Floats) -> None:
    """Solve v q + ln q = b in each cell, by Halley's method from ``log_q``."""
    half, one = splat(0.5), splat(1.0)
    for _ in range(100):
        squares = splat(0.0)
        for j in range(0, len(q), LANES):
            s = load(log_q, j)
            guess = exp(s)
            curvature = mul(load(v, j), guess)
            excess, slope = sub(add(curvature, s), load(b, j)), add(curvature, one)
            # Far from the root Halley's divisor could vanish, so it has a floor.
            divisor = sub(slope, div(mul(mul(half, excess), curvature), slope))
            step = div(excess, larger(divisor, mul(half, slope)))
            store(log_q, j, sub(s, step))
            # Once the step is short, two terms of exp(−step) are enough.
            store(q, j, mul(guess, fma(step, sub(mul(half, step), one), one)))
            squares = fma(step, step, squares)
        if lane_sum(squares) < 1e-7:
            return


@kernel(lambda logits, variances: logits.ndim == 2 and logits.shape == variances.shape)
def errors_after(logits: Floats, variances: Floats) -> Any:
    """e_y − q for each row and label y, (n, K, K), where q = softmax(logits + v · (e_y − q)).

    Given the logarithm t of the softmax's sum, q solves v q + ln q = logit + v e_y − t. Σ q falls
    with t and is convex, so Newton's method finds where it is 1 from any t below that.
    """
    n, K = logits.shape
    errors, t = np.empty((n, K, K), np.float32), np.empty(K)
    cells = np.zeros((4, padded(K * K, LANES)))
    v, b, log_q, q = cells[0], cells[1], cells[2], cells[3]
    for x in range(n):
        for y in range(K):
            t[y] = logits[x, y]
            for k in range(K):
                v[y * K + k] = variances[x, k]
                t[y] = max(t[y], logits[x, k] - variances[x, k])
            for k in range(K):
                b[y * K + k] = logits[x, k] + (variances[x, k] if k == y else 0.0) - t[y]
                log_q[y * K + k] = min(b[y * K + k], 0.0)
        for _ in range(100):
            _solve_for_q(v, b, log_q, q)
            longest = 0.0
            for y in range(K):
                total = slope = 0.0
                for j in range(y * K, y * K + K):
                    total += item(q, j)
                    slope += item(q, j) / (1 + item(v, j) * item(q, j))
                t[y] = (total - 1) / slope
                longest = max(longest, abs(t[y]))
            if longest < 1e-5:
                break
            for y in range(K):
                for k in range(K):
                    j = y * K + k
                    b[j] -= t[y]
                    log_q[j] -= t[y] / (1 + v[j] * q[j])
        for y in range(K):
            for k in range(K):
                errors[x, y, k] = (k == y) - q[y * K + k]
    return errors


@kernel(
    lambda before, moves, errors, rows, entropy: (
        moves.shape == (len(before), len(errors), before.shape[1])
        and errors.shape[1:] == (len(before), len(before))
        and before.shape[1] % SINGLES == 0
        and rows <= before.shape[1]
    )
)
def summed_losses(before: Any, moves: Any, errors: Any, rows: int, entropy: bool) -> Floats:
    """Σ (1 − max p), or Σ entropy(p), over the first ``rows`` rows u: (candidates, labels).

    For a candidate x and a label y, class k has the logit before[k, u] + errors[x, y, k] ·
    moves[k, x, u]. All three are in single precision.
    """
    K, n, width = moves.shape
    losses, totals, means = np.empty((n, K)), np.empty_like(before[0]), np.empty_like(before[0])
    to_bits, one = splat(np.float32(1 / _LN_2)), np.float32(1)
    logits = np.empty((K, SINGLES), np.float32)
    for x in range(n):
        for y in range(K):
            for j in range(0, width, SINGLES):
                top = splat(np.float32(-np.inf))
                for k in range(K):
                    error = splat(item(errors, (x * K + y) * K + k))
                    move = load(moves, (k * n + x) * width + j)
                    logit = fma(error, move, load(before, k * width + j))
                    store(logits, k * SINGLES, logit)
                    top = larger(top, logit)
                total = mean = splat(np.float32(0))
                for k in range(K):
                    bits = mul(sub(top, load(logits, k * SINGLES)), to_bits)
                    weight = gaussian(bits, _LN_2)
                    total, mean = add(total, weight), fma(weight, bits, mean)
                store(totals, j, total)
                store(means, j, mean)
            loss = 0.0
            if entropy:
                # One logarithm of a product stands for those of 32 totals.
                for first in range(0, rows, 32):
                    product = 1.0
                    for u in range(first, min(first + 32, rows)):
                        product *= item(totals, u)
                        loss += _LN_2 * (item(means, u) / item(totals, u))
                    loss += math.log(product)
            else:
                for u in range(rows):
                    loss += one - one / totals[u]
            losses[x, y] = loss
    return losses

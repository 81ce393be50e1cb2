"""Reductions over the classes of a (K, N) array, for which NumPy's short axis is slow."""

import numpy as np

from albench import Floats, Ints
from albench_plugins.kernels.jit import kernel
from albench_plugins.kernels.simd import larger


@kernel(lambda weights: weights.ndim == 2 and len(weights) > 0)
def winners(weights: Floats) -> Ints:
    """The first class with the largest non-negative weight, give or take rounding, (N,)."""
    size = weights.shape[1]
    labels, top = np.zeros(size, np.intp), np.empty(size)
    for j in range(size):
        top[j] = weights[0, j]
    for k in range(1, len(weights)):
        for j in range(size):
            labels[j] += (k - labels[j]) * (weights[k, j] > top[j] * (1 + 1e-12))
            top[j] = larger(top[j], weights[k, j])
    return labels


@kernel(lambda weights: weights.ndim == 2 and len(weights) > 0)
def margins(weights: Floats) -> Floats:
    """The gap between the two largest non-negative weights, as a share of their sum, (N,)."""
    size = weights.shape[1]
    if len(weights) == 2:
        gaps = np.empty(size)
        for j in range(size):
            gaps[j] = abs(weights[0, j] - weights[1, j]) / (weights[0, j] + weights[1, j])
        return gaps
    top, second, total = np.zeros(size), np.zeros(size), np.zeros(size)
    for k in range(len(weights)):
        for j in range(size):
            total[j] += weights[k, j]
            second[j] = larger(second[j], -larger(-top[j], -weights[k, j]))
            top[j] = larger(top[j], weights[k, j])
    for j in range(size):
        top[j] = (top[j] - second[j]) / total[j]
    return top

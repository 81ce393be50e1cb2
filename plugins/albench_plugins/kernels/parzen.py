"""The Parzen classifier's class sums.

``sums`` is (K + 1, N). Its last row holds each point's squared distance to its nearest labelled
row, and row k the sum of exp(−γ (d² − that)) over class k. The largest term is thus always 1, and
the posteriors stay right where every plain term would underflow.
"""

import math

import numpy as np

from albench import Floats, Ints
from albench_plugins.kernels.jit import kernel
from albench_plugins.kernels.simd import exp, larger


@kernel
def absorb(sums: Floats, distances: Floats, labels: Ints, gamma: float) -> Floats:
    """New sums, with labelled rows added whose squared distances to the points are (m, N)."""
    classes, size = len(sums) - 1, sums.shape[1]
    new, scale = np.empty((classes + 1, size)), np.empty(size)
    nearest = new[classes]
    for j in range(size):
        nearest[j] = sums[classes, j]
    for row in range(len(labels)):
        for j in range(size):
            nearest[j] = -larger(-nearest[j], -distances[row, j])
    for j in range(size):
        scale[j] = exp(gamma * (nearest[j] - sums[classes, j]))
    for k in range(classes):
        for j in range(size):
            new[k, j] = sums[k, j] * scale[j]
    for row in range(len(labels)):
        own = new[labels[row]]
        for j in range(size):
            own[j] += exp(gamma * (nearest[j] - distances[row, j]))
    return new


@kernel
def zero_one_risks(sums: Floats, distances: Floats, gamma: float) -> Floats:
    """Σ (1 − max p) over the points, had each candidate each label: (candidates, K)."""
    classes, size = len(sums) - 1, sums.shape[1]
    total, top = np.zeros(size), np.zeros(size)
    for k in range(classes):
        for j in range(size):
            total[j] += sums[k, j]
            top[j] = larger(top[j], sums[k, j])
    risks, added, inverse = np.empty((len(distances), classes)), np.empty(size), np.empty(size)
    for row in range(len(distances)):
        for j in range(size):
            added[j] = exp(-larger(gamma * (distances[row, j] - sums[classes, j]), -600.0))
            inverse[j] = 1 / (total[j] + added[j])
        for k in range(classes):
            right = 0.0
            for j in range(size):
                right += larger(top[j], sums[k, j] + added[j]) * inverse[j]
            risks[row, k] = size - right
    return risks


@kernel
def log_risks(sums: Floats, distances: Floats, gamma: float) -> Floats:
    """Σ entropy(p) over the points, had each candidate each label: (candidates, K).

    With class sums S and their total T, the entropy is ln T − Σ S ln S / T.
    """
    classes, size = len(sums) - 1, sums.shape[1]
    total, terms, all_terms = np.zeros(size), np.empty((classes, size)), np.zeros(size)
    for k in range(classes):
        for j in range(size):
            terms[k, j] = sums[k, j] * math.log(sums[k, j] + 1e-300)
            total[j] += sums[k, j]
            all_terms[j] += terms[k, j]
    risks = np.zeros((len(distances), classes))
    for row in range(len(distances)):
        for j in range(size):
            added = exp(-larger(gamma * (distances[row, j] - sums[classes, j]), -600.0))
            log_total = math.log(total[j] + added)
            for k in range(classes):
                grown = sums[k, j] + added
                changed = all_terms[j] - terms[k, j] + grown * math.log(grown + 1e-300)
                risks[row, k] += log_total - changed / (total[j] + added)
    return risks

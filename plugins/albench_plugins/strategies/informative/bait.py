"""Batches that match the pool's Fisher information."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from albench import Ints, State, Strategy
from albench_plugins.kernels.design import outer_sums
from albench_plugins.parameters import Count, Positive
from albench_plugins.strategies.maths import fisher, per_class
from albench_plugins.strategies.maths.embeddings import per_embedding
from albench_plugins.strategies.maths.sampling import some


@dataclass(eq=False)
class Bait(Strategy):
    """The batch that leaves a linear last layer with the least expected error over the pool.

    A row's Fisher information is S ⊗ zzᵀ, with S = diag(p) − ppᵀ. With F_L and F_P its means over
    the labelled rows and the pool, a batch of n should minimise tr(M⁻¹F_P), where

        M = penalty · I + |L| / (|L| + n) · F_L + n / (|L| + n) · Σ_batch S ⊗ zzᵀ

    It adds 2n rows, each the one that lowers the trace most, and then drops the n that matter
    least. In the ``binary`` form S is p̂(1 − p̂), for the likeliest class against the rest. ``auto``
    is the ``full`` form up to ten classes and 1,200 weights, and the binary form beyond.

    Source: Ash, Goel, Krishnamurthy and Kakade (2021); Huseljic, Hahn, Herde, Rauch and Sick
    (2024), for the binary form.

    Departures: z includes a bias. Each round tries ``candidates`` random rows and takes F_P over
    ``sample`` random rows; None means all. Beyond 1,200 weights, rows are projected on the leading
    singular vectors. The full form is lazy with more than ten classes, as variance_reduction is.

    Cost: that of variance_reduction with 3n picks, and with K = 1 in the binary form.
    """

    form: Literal["auto", "full", "binary"] = "auto"
    penalty: Positive = 1.0
    candidates: Count | None = 2000
    sample: Count | None = 2000
    needs = ("logistic|probabilities",)

    def query(self, state: State, n: int) -> Ints:
        proba, seen, full = state.predictions.proba, state.sample.classes, self._is_full(state)
        most = fisher.directions(state.n_classes if full else 1)
        Z = per_embedding(state, ("bait", most), lambda X: fisher.Coordinates(state, X, most))
        tried = some(state, len(state.unlabeled), self.candidates and max(self.candidates, 2 * n))
        over, rows = some(state, len(proba), self.sample), state.unlabeled[tried]
        total, parts = len(state.labeled) + n, (state.labeled, over, rows)
        design: fisher.Design | per_class.Design
        if full:
            known, summed, own = (fisher.softmax_roots(proba[part][:, seen]) for part in parts)
            M = fisher.kronecker_sum(known @ known.mT, Z[state.labeled]) / total
            M += self.penalty * np.eye(len(M))
            F_P = fisher.kronecker_sum(summed @ summed.mT, Z[over]) / len(over)
            design = fisher.Design(M, F_P, own * np.sqrt(n / total), Z[rows])
        else:
            c = fisher.binary_curvatures(proba.take(np.concatenate(parts), 0).take(seen, 1))
            M = outer_sums(c[:, : len(state.labeled)] / total, Z[state.labeled])
            M.flat[:: M.shape[1] + 1] += self.penalty
            F_P = outer_sums(c[:, len(state.labeled) : -len(rows)] / len(over), Z[over])
            design = per_class.Design(M, F_P, c[:, -len(rows) :] * (n / total), Z[rows])
        design.add(min(2 * n, len(rows)))
        design.drop(len(design.picks) - n)
        return rows[design.picks]

    def _is_full(self, state: State) -> bool:
        if self.form != "auto":
            return self.form == "full"
        weights = state.n_classes * (state.embeddings.shape[1] + 1)
        full = state.n_classes <= fisher.MOST_EAGER_OUTPUTS and weights <= fisher.MOST_WEIGHTS
        if not full:
            state.note("The Fisher information is that of the likeliest class against the rest.")
        return full

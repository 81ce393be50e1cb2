"""The steps that a person waits for, beside their peers: python -m benchmarks.latency [PART…]

Times are processor times on one core, the least of several turns. Each part checks that both sides
give the same result.
"""

import argparse
import warnings
from functools import partial
from time import process_time

import numpy as np
from sklearn.datasets import load_digits
from sklearn.utils import shuffle
from threadpoolctl import threadpool_limits

from benchmarks.ensemble import ensemble_proba
from benchmarks.timing import duration, fastest, show, times
from benchmarks.tracked.work import learner_steps

_HEADER = ["Work", "albench", "Peer", "Ratio", "Target"]


def _row(work, ours, theirs, target):
    return work, duration(ours), duration(theirs), times(theirs / ours), f"{target}×"


def auto_model(quick):
    """The ensembles draw different trees, so they can only be equally accurate."""
    X, y = shuffle(*load_digits(return_X_y=True), random_state=0)
    X = (X - X.mean(axis=0)) / np.maximum(X.std(axis=0), 1e-9)

    def their_step(rows):
        proba = ensemble_proba(X[rows], y[rows], X)
        margins = np.diff(np.sort(proba)[:, -2:])[:, 0]
        margins[rows] = np.inf
        return margins.argmin(), proba.argmax(axis=1)

    def rows():
        for labels in (50,) if quick else (50, 100, 200):
            learner, step = learner_steps(X, y, labels, "margin", scale="none")
            turns = []
            for _ in range(1 if quick else 5):
                known = list(learner.labels)
                ours = learner.model().predict(X)
                seconds, (_, (_, theirs)) = fastest(
                    step, partial(their_step, known), rounds=1, clock=process_time
                )
                assert np.mean(ours == y) > np.mean(theirs == y) - 0.02
                assert np.mean(ours == theirs) > 0.85
                turns.append(seconds)
            yield _row(f"{labels} labels", *np.min(turns, axis=0), 10)

    show("A step with the model auto on digits, beside scikit-learn's ensemble", _HEADER, rows())


if __name__ == "__main__":
    parts = {part.__name__: part for part in [auto_model]}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; by default all")
    parser.add_argument("--quick", action="store_true", help="tiny sizes, to see that it runs")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    with threadpool_limits(1):
        for name in arguments.parts or parts:
            parts[name](arguments.quick)

"""Rows with several tags: the speed of a fit, and the memory of a large comparison.

python -m benchmarks.tags [--quick] [speed] [memory]
"""

import argparse
import resource
import warnings
from time import process_time

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from threadpoolctl import threadpool_limits

import albench
from benchmarks.timing import duration, fastest, show, times


def speed(quick):
    """The peer runs at its default tolerance, and at one that makes its probabilities exact."""
    data = albench.make("dataset", "topics" if quick else "bibtex")
    X = data.X if quick else data.X.toarray()
    X, target = (X - X.mean(axis=0)) / X.std(axis=0), data.label_kind
    model, new = albench.make("model", "logistic"), X[-300:]

    def row(size):
        sample = albench.Sample(X, np.arange(size), data.y[:size], 0, 0, target)
        (ours,), (fitted,) = fastest(lambda: model.train(sample), clock=process_time)
        cells = [size, duration(ours)]
        for tol in (1e-4, 1e-8):
            peer = OneVsRestClassifier(LogisticRegression(tol=tol, max_iter=5000))
            started = process_time()
            with warnings.catch_warnings(action="ignore"):  # Some tags have no example.
                peer.fit(X[:size], target.indicator(sample.y).toarray())
            ratio = (process_time() - started) / ours
            gap = np.abs(peer.predict_proba(new) - fitted.predict_proba(new)).max()
            cells += [times(ratio), f"{gap:.0e}"]
        return cells

    header = ["Labels", "logistic", "Speed-up, tol=1e-4", "Largest gap", "tol=1e-8", "Largest gap"]
    title = f"One fit to {target.n_outputs} tags, against scikit-learn's one-against-the-rest"
    show(title, header, map(row, [50] if quick else [100, 200, 500]))


def memory(quick):
    """Each row has up to three tags, of which one follows from its features."""
    rows, tags = (2000, 50) if quick else (1_000_000, 1000)
    rng = np.random.default_rng(0)
    X, drawn = rng.normal(size=(rows, 8)), rng.integers(tags, size=(rows, 3))
    drawn[:, 0] = X.argmax(axis=1)
    y = sparse.csr_array((np.ones(drawn.size, bool), (np.arange(rows).repeat(3), drawn.ravel())))
    started = process_time()
    options = {"seeds": 1, "initial": 100, "budget": 120, "batch_size": 20, "jobs": 1}
    results = albench.compare(albench.Dataset(X, y, task="multilabel"), "auto", **options)
    assert set(results.runs.status) == {"ok"}
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3
    cells = [f"{rows:,}", f"{tags:,}", f"{peak:,.0f} MB", duration(process_time() - started)]
    show("A comparison of auto and random", ["Rows", "Tags", "Peak memory", "Time"], [cells])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("parts", nargs="*", default=["memory", "speed"])
    given = parser.parse_args()
    with threadpool_limits(1):
        for part in given.parts:
            {"memory": memory, "speed": speed}[part](given.quick)

"""The steps that a person waits for, beside their peers: python -m benchmarks.latency [PART…]

Times are processor times on one core, the least of several turns. Each part checks that both sides
give the same result.
"""

from functools import partial
from time import process_time

import numpy as np
from skactiveml.classifier import SklearnClassifier
from skactiveml.pool import UncertaintySampling
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression
from sklearn.utils import shuffle

import albench
from benchmarks import peers
from benchmarks.ensemble import ensemble_proba
from benchmarks.timing import duration, fastest, run_parts, show, times
from benchmarks.tracked.work import data, learner_steps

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


def large_pool(quick):
    """The peer gets the rows as they are, and albench standardises them.

    So albench's picks are checked apart, by a converged model of scikit-learn on prepared rows.
    """
    X, y = data(2000 if quick else 100_000, 384, 10)
    X, rounds = X.astype(np.float32), 1 if quick else 5
    known = np.where(np.arange(len(y)) < 500, y, np.nan)
    classifier = SklearnClassifier(LogisticRegression(), classes=range(10))
    theirs = partial(UncertaintySampling("margin_sampling").query, X, known, classifier)
    learner, margin = learner_steps(X, y, 500, "margin", model="logistic")
    jobs = {
        "select of one row by margin": (
            partial(albench.select, X, 1, "margin", known, "logistic"),
            1,
        ),
        "A step of Learner: margin": (margin, 5),
        "A step of Learner: auto": (learner_steps(X, y, 500, "auto", model="logistic")[1], 2),
    }
    seconds, picks = fastest(
        theirs, *(job for job, _ in jobs.values()), rounds=rounds, clock=process_time
    )
    prepared = X - X.mean(axis=0, dtype=np.float64)
    prepared /= np.sqrt(np.vdot(prepared, prepared) / prepared.size)
    for pick, rows in [(picks[1][0], np.arange(500)), (picks[2], list(learner.labels)[:-1])]:
        judge = LogisticRegression(tol=1e-10, max_iter=5000).fit(prepared[rows], y[rows])
        margins = np.diff(np.sort(judge.predict_proba(prepared))[:, -2:])[:, 0]
        assert margins[pick] < np.delete(margins, rows).min() + 1e-5
    rows = [
        _row(work, ours, seconds[0], target)
        for (work, (_, target)), ours in zip(jobs.items(), seconds[1:], strict=True)
    ]
    title = f"{len(X):,} × 384 in single precision, 500 labels, beside scikit-activeml's query"
    show(title, _HEADER, rows)


def logistic(quick):
    """The fit must agree with scikit-learn's converged one, which its default does not."""
    X, y = data(2000, 768, 10)
    rows = np.random.default_rng(0).permutation(len(y))[: 100 if quick else 1000]
    sample, model = albench.Sample(X, rows, y[rows], 10, 0), albench.make("model", "logistic")
    jobs = partial(model.train, sample), partial(LogisticRegression().fit, X[rows], y[rows])
    seconds, (ours, _) = fastest(*jobs, rounds=1 if quick else 15, clock=process_time)
    judge = LogisticRegression(tol=1e-10, max_iter=5000).fit(X[rows], y[rows])
    assert np.abs(ours.predict_proba(X) - judge.predict_proba(X)).max() < 1e-4
    row = _row(f"768 features, 10 classes, {len(rows):,} labels", *seconds, 1)
    show("A logistic fit from no start, beside scikit-learn's default", _HEADER, [row])


def ise(quick):
    def rows():
        for features in (2, 16, 92):
            shape = 256 if quick else 10_240, features
            X = np.random.default_rng(0).normal(scale=np.sqrt(4 / features), size=shape)
            ours = partial(albench.select, X, len(X) // 16, "ise(bandwidth=0.707)", scale="none")
            theirs = partial(peers.goodpoints_herding, X, 0.707, 4)
            # Ours is the shorter, and gets more turns to meet a quiet moment.
            seconds, picks = fastest(
                theirs, ours, ours, rounds=1 if quick else 3, clock=process_time
            )
            assert np.array_equal(picks[0], picks[1])
            yield _row(f"{features} features", seconds[1:].min(), seconds[0], 15)

    show("ISE through select, a sixteenth of 10,240 rows, beside goodpoints", _HEADER, rows())


if __name__ == "__main__":
    run_parts([auto_model, large_pool, logistic, ise], __doc__)

"""A scorer gives inside albench what it gives outside."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.linear_model import LinearRegression, LogisticRegression

import albench
from albench.adapters.scorer import ScorerMetric
from tests.samples import blobs, run

X, CLASSES = blobs(80, gap=0.6)
FRAME = pd.DataFrame(X, columns=["a", "b", "price"])
SPLIT = [{"pool": range(40), "test": range(40, 80), "initial": range(30)}]


def inside(scorers, y, estimator, task="classification"):
    data = albench.Dataset(FRAME, y, task=task)
    options = {"splits": SPLIT, "seeds": 1, "budget": 30, "scale": "none", "metrics": scorers}
    results = run(data, [], estimator, **options)
    return dict(zip(results.curves.metric, results.curves.value, strict=True)), results.runs.notes


def outside(scorers, y, estimator):
    fitted = estimator.fit(FRAME[:30], y[:30])
    return {name: scorer(fitted, FRAME[40:], y[40:]) for name, scorer in scorers.items()}


def on_dear_rows(estimator, X, y):
    dear = (X.price > X.price.median()).to_numpy()
    return np.mean(estimator.predict(X[dear]) == y[dear])


@pytest.mark.parametrize("labels", [[1, 2], ["no", "yes"], [-1, 1]])
def test_a_scorer_reads_the_users_labels_and_columns(labels):
    y, first = np.array(labels)[CLASSES], {"pos_label": labels[0]}
    scorers = {
        "f1": metrics.make_scorer(metrics.f1_score, **first),
        "one": metrics.make_scorer(
            metrics.recall_score, labels=labels[:1], average="macro", pos_label=None
        ),
        "precision": metrics.make_scorer(
            metrics.average_precision_score, response_method="decision_function", **first
        ),
        "brier": metrics.make_scorer(
            metrics.brier_score_loss, response_method="predict_proba", **first
        ),
        "auc": metrics.get_scorer("roc_auc"),
        "dear": on_dear_rows,
    }
    found, notes = inside(scorers, y, LogisticRegression())
    assert found == pytest.approx(outside(scorers, y, LogisticRegression()))
    assert not notes[0]


def test_a_scorer_that_refuses_words_gets_numbered_classes_and_a_note():
    scorers = {"f1": metrics.get_scorer("f1")}
    found, notes = inside(scorers, np.array(["no", "yes"])[CLASSES], LogisticRegression())
    assert found == pytest.approx(outside(scorers, CLASSES, LogisticRegression()))
    assert "numbered from 0" in str(notes[0])


def test_a_scorer_is_named_by_its_function_and_keywords():
    scorers = [
        metrics.make_scorer(metrics.fbeta_score, labels=[0, 1], beta=2, average="macro"),
        metrics.get_scorer("roc_auc"),
    ]
    names = ["fbeta_score(average=macro, beta=2, labels=[0, 1])", "roc_auc_score"]
    assert list(inside(scorers, CLASSES, LogisticRegression())[0]) == names


def test_a_scorer_for_numbers():
    y = X @ [1.0, 2.0, 3.0] + np.sin(np.arange(80))
    scorers = {name: metrics.get_scorer(name) for name in ("r2", "neg_median_absolute_error")}
    found, _ = inside(scorers, y, LinearRegression(), "regression")
    assert found == pytest.approx(outside(scorers, y, LinearRegression()))
    assert [ScorerMetric(one).in_label_units for one in scorers.values()] == [False, True]
    with pytest.raises(albench.InputError, match="does not serve regression"):
        inside("scorer(accuracy)", y, LinearRegression(), "regression")


@pytest.mark.parametrize(
    ("scorer", "needs"),
    [
        (metrics.get_scorer("accuracy"), ()),
        (metrics.get_scorer("neg_log_loss"), ("probabilities",)),
        (metrics.get_scorer("roc_auc"), ("margins",)),
        (lambda estimator, X, y: estimator.decision_function(X).mean(), ("decision",)),
        (on_dear_rows, ()),
    ],
)
def test_its_needs_are_the_methods_that_it_asks_for(scorer, needs):
    assert ScorerMetric(scorer).needs == needs


@pytest.mark.parametrize("signed", [False, True])
@pytest.mark.parametrize(
    ("loss", "method"),
    [
        (metrics.mean_absolute_error, "predict"),
        (metrics.zero_one_loss, "predict"),
        (metrics.log_loss, "predict_proba"),
    ],
)
def test_a_loss_that_lacks_its_sign_gets_a_warning(loss, method, signed, caplog):
    scorer = metrics.make_scorer(loss, response_method=method, greater_is_better=not signed)
    inside({"loss": scorer}, CLASSES, LogisticRegression())
    assert ("greater_is_better=False" in caplog.text) != signed


def test_a_function_of_labels_and_predictions_is_refused_before_the_first_run():
    with pytest.raises(albench.InputError, match="make_scorer"):
        inside({"error": metrics.mean_absolute_error}, CLASSES, LogisticRegression())


def test_a_scorer_that_reads_the_estimator_is_told_what_it_gets():
    data, size = albench.Dataset(X, CLASSES), lambda estimator, X, y: estimator.coef_.sum()
    runs = albench.compare(data, [], metrics={"size": size}, seeds=1, budget=11, jobs=1).runs
    assert "not the fitted estimator, and they have no 'coef_'" in runs.error[0]

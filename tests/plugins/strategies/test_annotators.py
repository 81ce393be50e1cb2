"""Strategies that choose annotators, against their peers and against known crowds."""

import numpy as np
import pytest

import albench
from albench.testing import checks_for
from albench_plugins.strategies.maths.held_out import held_out_predictions
from tests.samples import blobs, curved, run, strategy

BRIDGED = [
    'skactiveml("IntervalEstimationThreshold")',
    'skactiveml("SingleAnnotatorWrapper", strategy="Badge", n_annotators_per_sample=2)',
]


def state_after(votes_per_row, rows=30, crowd="crowd(size=5, worst=0.4)", classes=3):
    """The state once the first rows of a pool of 60 have so many votes each."""
    states = []

    class Buying(albench.Strategy):
        def query_votes(self, state, n):
            states.append(state)
            counts = np.resize(votes_per_row, rows)
            who = [state.rng.permutation(len(state.prices))[:count] for count in counts]
            return np.arange(rows).repeat(counts), np.concatenate(who)

    size = int(np.resize(votes_per_row, rows).sum())
    data = albench.Dataset(*blobs(120, 3, classes, gap=1.0))
    run(data, Buying(), oracle=crowd, seeds=1, initial=0, budget=size, batch_size=size)
    return states[0]


def matrix(state):
    y = np.full(state.available.shape, np.nan)
    y[state.votes.rows, state.votes.annotators] = state.votes.labels
    return y


@pytest.mark.parametrize("votes_per_row", [[1], [1, 2, 3], [4, 2]])
def test_active_lab_ranks_and_labels_as_cleanlab_does(votes_per_row, monkeypatch):
    cleanlab = pytest.importorskip("cleanlab.multiannotator")
    # In fitting the temperature, cleanlab 2.9 counts a row's votes under the wrong classes.
    monkeypatch.setattr(
        "cleanlab.internal.multiannotator_utils.value_counts",
        lambda votes, num_classes: np.bincount(votes.astype(int), minlength=num_classes),
    )
    state = state_after(votes_per_row)
    held_out, folds = np.empty((30, 3)), np.arange(30) % 5
    for fold in range(5):
        held_out[folds == fold] = held_out_predictions(state, folds == fold).proba[:30][
            folds == fold
        ]
    y = matrix(state)[:30]
    scores = np.append(
        *cleanlab.get_active_learning_scores(y, held_out, state.predictions.proba[30:])
    )
    rows, _ = strategy("active_lab").query_votes(state, 60)
    assert rows.tolist() == np.argsort(scores).tolist()
    if votes_per_row != [1]:
        found = cleanlab.get_label_quality_multiannotator(y, held_out, calibrate_probs=True)
        labels = found["label_quality"].consensus_label.tolist()
        assert strategy("active_lab").infer_labels(state).y.tolist() == labels


@pytest.mark.parametrize("epsilon", [0.0, 0.8, 0.95])
def test_ie_thresh_asks_those_whom_scikit_activemls_bounds_name(epsilon):
    peer = pytest.importorskip("skactiveml.pool.multiannotator")
    state = state_after([3], crowd="crowd(size=5, worst=0)", classes=2)
    bounds = peer.IntervalEstimationAnnotModel().fit(state.X, matrix(state)).A_perf_[:, 2]
    asked = [one for one in np.argsort(-bounds) if bounds[one] >= epsilon * bounds.max()]
    unsure = 30 + state.predictions.proba[30:].max(axis=1).argsort()[:2]
    rows, annotators = strategy("ie_thresh", epsilon=epsilon).query_votes(state, 2 * len(asked))
    assert (rows.tolist(), annotators.tolist()) == (unsure.repeat(len(asked)).tolist(), asked * 2)


def test_the_bridge_starts_with_scikit_activemls_own_adaptive_batch():
    peer = pytest.importorskip("skactiveml.pool.multiannotator")
    from skactiveml.classifier import SklearnClassifier
    from sklearn.linear_model import LogisticRegression

    state = state_after([3], crowd="crowd(size=5, worst=0)", classes=2)
    model = SklearnClassifier(LogisticRegression(tol=1e-9), classes=[0, 1])
    model.fit(state.X[:30], state.y)
    own = peer.IntervalEstimationThreshold().query(np.array(state.X), matrix(state), model, False)
    assert np.array_equal(strategy(BRIDGED[0]).query_votes(state, len(own)), own.T)


@pytest.mark.parametrize("spec", BRIDGED)
@pytest.mark.slow
def test_a_bridged_strategy_keeps_the_contract_where_annotators_are_missing(spec):
    pytest.importorskip("skactiveml")
    failed = [one.name for one in checks_for(spec) if one.failure()]
    # IntervalEstimationThreshold breaks ties by NumPy's global generator, which each run seeds.
    assert set(failed) <= {"no_global_random_state"}


def two_annotators(X, y, wrong, prices=(1, 1), **more):
    """Each votes on every row. ``wrong`` is what the annotator poor says."""
    size = len(y)
    votes = {
        "row": np.tile(np.arange(size), 2),
        "annotator": np.repeat(["good", "poor"], size),
        "label": np.append(y, wrong),
        "price": np.repeat(prices, size),
    }
    return albench.Dataset(X, y, votes=votes, **more)


def share_of_good(data, model="logistic"):
    results = run(data, "auto", model, seeds=2, initial=20, budget=100, batch_size=10)
    return results.queries.query("strategy == 'auto' and round > 0").annotator.eq("good").mean()


def test_auto_finds_the_better_annotator_unless_the_price_outweighs_it():
    X, y = blobs(300, 3, 3, gap=3)
    rng = np.random.default_rng(0)
    assert share_of_good(two_annotators(X, y, rng.integers(3, size=300))) > 0.9
    assert share_of_good(two_annotators(X, y, np.where(rng.random(300) < 0.1, 0, y), (3, 1))) < 0.3
    assert share_of_good(two_annotators(X, y, [None] * 300)) > 0.9
    X, y = curved(300)
    noisy = two_annotators(X, y, y + 5 * rng.normal(size=300), task="regression")
    assert share_of_good(noisy, "ridge") > 0.9


def test_auto_overrules_single_votes_that_similar_rows_contradict():
    X, y = blobs(240, 2, 3, gap=8)
    wrong = np.arange(240) % 10 == 0
    votes = {"row": range(240), "annotator": np.arange(240) % 7, "label": (y + wrong) % 3}
    data = albench.Dataset(X, y, votes=votes)

    def final(**options):
        curves = run(
            data, "auto", "knn(n_neighbors=1)", budget=120, batch_size=110, **options
        ).curves
        return curves.query("strategy == 'auto' and n_labeled == 120").value.mean()

    assert final(aggregator="majority") < 0.93 < 0.98 < final()


def test_a_crowd_has_the_skills_prices_and_abstentions_that_are_asked_for():
    y = np.arange(40_000) % 4
    crowd = albench.make("oracle", "crowd", size=3, worst=0.2, best=0.8, confusion=0, abstain=0.1)
    crowd.available, crowd.best_price = 0.5, 9
    votes = crowd.list_votes(albench.Truth(y[:, None], y, 4), np.random.default_rng(0))
    for price, skill in [(1, 0.2), (3, 0.5), (9, 0.8)]:
        own = votes["price"] == price
        labels, true = votes["label"][own], y[votes["row"][own]]
        found = own.sum() / len(y), np.mean(labels < 0), np.mean((labels == true)[labels >= 0])
        assert found == pytest.approx((0.5, 0.1, skill + (1 - skill) / 4), abs=0.012)
    confused = albench.make("oracle", "crowd(size=1, worst=0, best=0, confusion=1)")
    votes = confused.list_votes(albench.Truth(y[:, None], y, 4), np.random.default_rng(0))
    assert len(set(zip(y[votes["row"]], votes["label"], strict=True))) == 4

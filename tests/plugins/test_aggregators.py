"""The built-in aggregators, and `albench.aggregate`."""

import os
import tracemalloc
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import albench
from benchmarks.aggregation import DESIGN, HELD_OUT, accuracies, recorded
from tests.contracts.third_party import Letters
from tests.crowds import as_votes, class_votes, number_votes

METHODS = ["majority", "dawid_skene", "auto"]
each_method = pytest.mark.parametrize("method", METHODS)
DATA = Path(os.environ.get("ALBENCH_TEST_DATA", "nowhere"))
needs_data = pytest.mark.skipif(not (DATA / "annotators").exists(), reason="no public data")
quickly = settings(max_examples=30, deadline=None, derandomize=True)
crowds = st.dictionaries(
    st.tuples(st.integers(0, 7), st.integers(0, 3)), st.integers(0, 2), min_size=1
).map(lambda said: [(*asked, label) for asked, label in said.items()])


made = cache(albench.make)


def run(method, votes, prior=None):
    return made("aggregator", method).aggregate(votes, prior)


def frame(said):
    return pd.DataFrame(said, columns=["row", "annotator", "label"])


def literal_em(votes, steps):
    said = list(zip(votes.rows, votes.annotators, votes.labels, strict=True))
    K = votes.target.n_classes
    truth = np.zeros((votes.n_rows, K))
    for row, _, label in said:
        truth[row, label] += 1
    for _ in range(steps):
        truth /= truth.sum(axis=1, keepdims=True)
        confusion = np.full((votes.n_annotators, K, K), 1e-10)
        for row, annotator, label in said:
            confusion[annotator, :, label] += truth[row]
        confusion /= confusion.sum(axis=2, keepdims=True)
        truth = np.tile(truth.mean(axis=0), (votes.n_rows, 1))
        for row, annotator, label in said:
            truth[row] *= confusion[annotator, :, label]
    return truth / truth.sum(axis=1, keepdims=True)


def test_dawid_skene_equals_a_literal_em():
    votes = as_votes(class_votes(rows=80, annotators=5, classes=4, overlap=0.8, likeness=5)[0])
    found = run("dawid_skene(iterations=12, tolerance=0)", votes)
    assert found.probabilities == pytest.approx(literal_em(votes, 12), abs=1e-6)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_dawid_skene_equals_crowd_kit():
    theirs = pytest.importorskip("crowdkit.aggregation").DawidSkene(n_iter=5, tol=-np.inf)
    said, _ = class_votes(rows=100, annotators=4)
    expected = theirs.fit_predict_proba(said.set_axis(["task", "worker", "label"], axis=1))
    found = run("dawid_skene(iterations=5, tolerance=0)", as_votes(said))
    assert found.probabilities == pytest.approx(expected.sort_index(axis=1).to_numpy(), abs=1e-6)


@needs_data
@pytest.mark.parametrize(
    ("name", "published"), [("product", 0.940), ("sentiment", 0.960), ("relevance", 0.615)]
)
def test_dawid_skene_gives_the_published_accuracy(name, published):
    said, truth = recorded(DATA, name)
    likeliest = run("dawid_skene", as_votes(said)).probabilities.argmax(axis=1)
    assert (likeliest[truth.index] == truth).mean() == pytest.approx(published, abs=0.001)


@needs_data
@pytest.mark.slow
def test_auto_is_as_good_as_dawid_skene_and_never_far_below_majority():
    scores = [accuracies(*recorded(DATA, name)) for name in DESIGN + HELD_OUT]
    majority, dawid_skene, auto = np.transpose(scores)
    assert auto.mean() >= dawid_skene.mean()
    assert (auto >= majority - 0.02).all()


def test_majority_counts_votes_and_splits_the_credit_for_a_tie():
    votes = as_votes([(0, 0, 2), (0, 1, 2), (0, 2, 0), (1, 0, 1), (1, 2, 0), (3, 3, 1)])
    found = run("majority", votes)
    assert found.labels.tolist() == [2, 0, -1, 1]
    assert found.confidence == pytest.approx([2 / 3, 1 / 2, np.nan, 1], nan_ok=True)
    assert found.skill == pytest.approx([0.75, 1, 0.25, np.nan], nan_ok=True)
    assert run("majority", votes, np.tile([0.1, 0.8, 0.1], (4, 1))).labels.tolist() == [2, 1, -1, 1]


@pytest.mark.parametrize("method", ["majority", "auto"])
def test_labels_of_any_kind_get_a_majority(method):
    target = Letters()
    labels = target.encode(["ab", "c", "ab", "b"])
    found = run(method, albench.Votes(np.array([0, 0, 0, 2]), np.arange(4), labels, 3, 4, target))
    assert target.decode(found.labels).tolist() == ["ab", "", "b"]


@each_method
@pytest.mark.parametrize("task", ["classification", "regression"])
@quickly
@given(said=crowds, data=st.data())
def test_undisputed_labels_are_kept_and_order_and_names_do_not_matter(method, task, said, data):
    said = [(row, who, 0.1 * label if task == "regression" else label) for row, who, label in said]
    found = albench.aggregate(frame(said), method, task=task)
    for row, labels in frame(said).groupby("row").label:
        assert labels.nunique() > 1 or found.label[row] == labels.iloc[0]
    renamed = [(row, f"person {7 - who}", label) for row, who, label in said]
    again = albench.aggregate(frame(data.draw(st.permutations(renamed))), method, task=task)
    pd.testing.assert_frame_equal(again.sort_index(), found.sort_index(), atol=1e-5)


@each_method
@quickly
@given(said=crowds, names=st.permutations(range(3)))
def test_renaming_the_classes_only_moves_the_probabilities(method, said, names):
    renamed = [(row, who, names[label]) for row, who, label in said]
    found, again = (run(method, as_votes(one, classes=3)) for one in (said, renamed))
    assert again.probabilities[:, names] == pytest.approx(found.probabilities, abs=1e-5)


@each_method
def test_numbers_may_have_any_unit(method):
    said, _ = number_votes(rows=40, bias=0.3, noises=(0.1, 1))
    found = run(method, as_votes(said, "regression"))
    again = run(method, as_votes(said.assign(label=1e9 + 1e3 * said.label), "regression"))
    assert (again.labels - 1e9) / 1e3 == pytest.approx(found.labels, abs=1e-6)
    assert again.skill == pytest.approx(1e3 * found.skill)
    assert again.confidence == pytest.approx(found.confidence)


@each_method
@pytest.mark.parametrize("task", ["classification", "regression"])
def test_without_overlap_nobody_has_a_skill(method, task):
    found = run(method, as_votes([(row, row % 2, row % 3) for row in range(30)], task))
    assert np.isnan(found.skill).all()


@pytest.mark.parametrize("method", ["dawid_skene", "auto"])
def test_skills_are_recovered(method):
    votes = as_votes(class_votes(rows=1500, annotators=5, skills=(0.5, 0.9))[0])
    assert run(method, votes).skill == pytest.approx(np.linspace(0.5, 0.9, 5), abs=0.05)
    votes = as_votes(number_votes(rows=1500, annotators=5, noises=(0.3, 0.9))[0], "regression")
    assert run(method, votes).skill == pytest.approx(np.linspace(0.3, 0.9, 5), rel=0.15)


def test_with_a_prior_auto_judges_single_votes():
    said, truth = class_votes(rows=600, annotators=2, each=1, skills=(0.4, 0.95))
    rng = np.random.default_rng(1)
    odds = np.exp(1.5 * rng.normal(1.5 * np.eye(3)[truth]))
    prior = odds / odds.sum(axis=1, keepdims=True)
    found = run("auto", as_votes(said), prior)
    assert found.skill == pytest.approx([0.4, 0.95], abs=0.12)
    alone = max((said.label == truth).mean(), (prior.argmax(axis=1) == truth).mean())
    assert (found.labels == truth).mean() > alone + 0.03


def test_auto_does_not_overfit_annotators_with_few_votes():
    majority, dawid_skene, auto = accuracies(*class_votes(annotators=300, classes=5))
    assert auto >= majority - 0.01 > dawid_skene + 0.1


def test_auto_learns_confusions_from_many_votes():
    majority, _, auto = accuracies(*class_votes(rows=600, classes=4, likeness=2))
    assert 1 - auto < (1 - majority) / 2


def test_a_wild_number_does_not_move_auto():
    said, truth = number_votes(rows=50, noises=(0.1, 0.1))
    said.loc[0, "label"] = 1e6
    labels = albench.aggregate(said, task="regression").label
    assert labels.to_numpy() == pytest.approx(truth, abs=0.3)


@pytest.mark.parametrize("method", ["dawid_skene", "auto"])
def test_very_many_classes_take_little_memory_and_keep_the_result(method):
    said, truth = class_votes(rows=1000, annotators=6, classes=4, each=4)
    votes = as_votes(said, classes=4000)
    tracemalloc.start()
    found = run(method, votes)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    # The probabilities take 32 MB. One array of votes × classes would take 128 MB.
    assert peak < 80e6
    assert (found.labels == truth).mean() > (run("majority", votes).labels == truth).mean()
    assert found.probabilities.sum(axis=1) == pytest.approx(1)


def test_names_may_be_anything_and_a_changed_answer_replaces_the_earlier():
    said = [(("doc", 2), 1.5, 7), ("x", "ann", 3), (("doc", 2), 1.5, 9), (("doc", 2), 1.5, None)]
    found = albench.aggregate(frame([*said, (0, "ann", None)]))
    assert found.index.tolist() == [("doc", 2), "x", 0]
    assert list(map(repr, found.label)) == ["9", "3", "nan"]
    assert found.confidence.isna().tolist() == [False, False, True]


@each_method
@pytest.mark.parametrize("task", ["classification", "regression"])
def test_no_votes_give_an_empty_frame(method, task):
    assert albench.aggregate(frame([]), method, task=task).shape == (0, 2)


class Contrary(albench.Aggregator):
    def aggregate(self, votes, prior=None):
        found = run("majority", votes)
        return albench.Consensus(1 - found.labels, found.confidence, found.skill)


def test_a_plugin_cannot_overrule_an_undisputed_label():
    with pytest.raises(RuntimeError, match="votes all agree must keep that label"):
        albench.aggregate(frame([(0, 0, "a"), (1, 0, "b")]), Contrary())


@pytest.mark.parametrize(
    ("votes", "options", "message"),
    [
        ([(0, 0, 1)], {}, "DataFrame.*not a list"),
        (pd.DataFrame({"task": [0], "worker": [0], "label": [0]}), {}, "'worker'.*rename"),
        (frame([(0, 0, 1), (None, 0, 1)]), {}, "index 1 has no row"),
        (frame([(0, None, 1)]), {}, "has no annotator"),
        (frame([([0], 0, 1)]), {}, "each row needs a name"),
        (frame([(row, 0, row / 7) for row in range(30)]), {}, 'task="regression"'),
        (frame([(0, 0, "cat")]), {"task": "regression"}, "has 'cat'"),
        (frame([(0, 0, np.inf)]), {"task": "regression"}, "has inf"),
        (frame([(0, 0, 1)]), {"method": "majorty"}, "Did you mean majority"),
        (frame([(0, 0, 1)]), {"method": Contrary, "task": "regression"}, "does not serve"),
    ],
)
def test_bad_input_is_refused(votes, options, message):
    with pytest.raises(albench.InputError, match=message):
        albench.aggregate(votes, **options)


def tag_votes(rows=300, tags=12):
    """Three of five annotators vote on each row. They miss tags far more than they invent them."""
    rng = np.random.default_rng(0)
    truth, recall = rng.random((rows, tags)) < 0.15, np.linspace(0.4, 0.95, 5)
    row, who = np.arange(rows).repeat(3), rng.random((rows, 5)).argsort()[:, :3].ravel()
    said = rng.random((len(row), tags)) < np.where(truth[row], recall[who, None], 0.01)
    labels = [[f"t{tag:02}" for tag in np.flatnonzero(one)] for one in said]
    return pd.DataFrame({"row": row, "annotator": who, "label": labels}), said, truth


def test_tags_are_decided_one_by_one_and_auto_learns_who_misses_them():
    votes, said, truth = tag_votes()

    def found(method):
        labels = albench.aggregate(votes, method, task="multilabel").label
        return np.array([[f"t{tag:02}" in label for tag in range(12)] for label in labels])

    majority = said.reshape(-1, 3, 12).sum(axis=1) >= 2
    assert (found("majority") == majority).all()
    for method in ("auto", "dawid_skene"):
        assert (found(method) != truth).sum() < 0.9 * (majority != truth).sum()


def test_recorded_votes_of_tags_serve_the_scenario():
    votes, _, truth = tag_votes(rows=60, tags=3)
    X, y = truth + np.random.default_rng(0).normal(0, 0.3, truth.shape), truth.astype(int)
    y = pd.DataFrame(y, columns=["t00", "t01", "t02"])
    data = albench.Dataset(X, y, task="multilabel", votes=votes)
    options = {"scenario": "annotators", "budget": 80, "batch_size": 20, "seeds": 1, "jobs": 1}
    curves = albench.compare(data, "auto", **options).curves
    last = curves[curves.metric == "micro_f1"].groupby("strategy").value.last()
    assert len(last) == 2
    assert last.min() > 0.5

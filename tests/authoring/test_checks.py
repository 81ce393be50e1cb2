import re
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from sklearn.ensemble import ExtraTreesClassifier

import albench
from albench.testing import check

PLUGIN = """
import random, albench, numpy as np

class Mine(albench.Strategy):
    def query(self, state, n):
        return {}

@albench.hookimpl
def albench_strategies():
    return {{"mine": Mine}}
"""


@pytest.mark.parametrize(
    ("answer", "failure"),
    [
        ("state.rng.permutation(state.unlabeled)[:n]", None),
        ("state.unlabeled[state.predictions.margin[state.unlabeled].argsort()[:n]]", None),
        ("state.unlabeled[[0] * n]", "valid_batches"),
        ("np.arange(n)", "valid_batches"),
        ("np.random.default_rng().permutation(state.unlabeled)[:n]", "same_seed_same_result"),
        ("np.random.permutation(state.unlabeled)[:n]", "no_global_random_state"),
        ("random.sample(list(state.unlabeled), n)", "no_global_random_state"),
        ("np.random.seed(0) or state.unlabeled[:n]", "no_global_random_state"),
        ("state.X.sort() or state.unlabeled[:n]", "inputs_unchanged"),
        ("state.unlabeled[: n + 0 * state.labeled[0]]", "cold_start"),
        ("state.unlabeled[: n + 0 * np.unique(state.y)[1]]", "one_class"),
        ("state.unlabeled[np.unique(state.X[state.unlabeled], True, axis=0)[1][:n]]", "duplicates"),
        ("state.unlabeled[1 : n + 1]", "exhausted_pool"),
    ],
)
def test_check_names_the_rule_and_the_input(cli, answer, failure):
    Path("mine.py").write_text(PLUGIN.format(answer))
    done = cli("check", "mine", "--plugin", "mine.py")
    assert done.exit_code == (failure is not None)
    if failure:
        assert re.search(
            rf"FAIL  {failure}\n +rule: .+\n +input: .+batches of \d\n +got: .+", done.stdout
        )


class Misaligned(albench.Model):
    def fit(self, sample, previous):
        fitted = albench.Classifier(self, sample)
        fitted.predict = lambda X: np.full(len(X), sample.y[0])
        fitted.predict_proba = lambda X: np.full(
            (len(X), len(sample.classes)), 1 / len(sample.classes)
        )
        return fitted


class Stale(albench.Model):
    def fit(self, sample, previous):
        fitted = albench.make("model", "logistic").fit(previous.first if previous else sample, None)
        fitted.first, fitted.sample, fitted.learner = fitted.sample, sample, self
        return fitted


class Undefined(albench.Metric):
    def score(self, evaluation):
        return 1.0 if evaluation.state.has_model else np.nan


def unseeded():
    return albench.Dataset(np.random.default_rng().random((9, 2)), np.arange(9) % 2)


@pytest.mark.parametrize(
    ("component", "kind", "failure"),
    [
        (Misaligned, None, "(?s)unseen_class.*each of the 3 classes"),
        (Stale(), None, "what a fresh fit"),
        (Undefined, None, "one_class"),
        (unseeded, "dataset", "same_seed_same_result"),
    ],
)
def test_the_other_kinds_are_checked_too(component, kind, failure):
    with pytest.raises(AssertionError, match=failure):
        check(component, kind)


@pytest.mark.slow
def test_an_estimator_is_checked_as_a_model():
    assert check(ExtraTreesClassifier(2)) is None


class Drifting(Stale):
    path_dependent = True


class Overwriting(albench.Model):
    """It goes on training the earlier fit itself."""

    path_dependent = True

    def fit(self, sample, previous):
        fitted = albench.Classifier(self, sample)
        fitted.counts = previous.counts if previous else np.ones(sample.n_classes)
        fitted.counts[sample.y[-1]] += 1
        fitted.predict_proba = lambda X: np.tile(fitted.counts / fitted.counts.sum(), (len(X), 1))
        return fitted


@pytest.mark.slow
def test_a_model_may_declare_that_it_is_path_dependent_but_must_leave_earlier_fits_alone():
    assert check(Drifting) is None
    with pytest.raises(AssertionError, match="the same after a later fit"):
        check(Overwriting)


OWN_CAPABILITY = """
import albench

class Deep(albench.Model):
    offers = ("probabilities", "depth")

    def __init__(self, layers):
        self.layers = layers

    def fit(self, sample, previous):
        fitted = albench.make("model", "parzen").fit(sample, None)
        fitted.learner, fitted.depth = self, abs(sample.X[:, 0])
        return fitted

class Deepest(albench.Strategy):
    needs = ("depth",)

    def score(self, state):
        return state.model.depth[state.unlabeled]

@albench.hookimpl
def albench_strategies():
    return {"deepest": Deepest}

@albench.hookimpl
def albench_models():
    return {"deep": Deep}
"""


@pytest.mark.slow
def test_a_strategy_is_checked_with_the_model_that_it_needs(cli):
    Path("deep.py").write_text(OWN_CAPABILITY)
    words = "check", "deepest", "--plugin", "deep.py"
    assert "Name one that does, with -m" in cli(*words).stdout
    assert cli(*words, "-m", "deep(2)").exit_code == 0
    refused = cli(*words, "-m", "logistic")
    assert (refused.exit_code, "needs 'depth'" in refused.stderr) == (2, True)
    assert "does not serve regression" in cli(*words, "--task", "regression").stderr

    Path("deep.py").write_text(OWN_CAPABILITY.replace("layers)", "layers=1)"))
    assert cli(*words).exit_code == 0
    with pytest.raises(albench.InputError, match=r"These do: deep\.$"):
        albench.compare("iris", "deepest", plugins="deep.py", jobs=1)


class ForClassesOnly(albench.Strategy):
    tasks = ("classification", "regression")

    def score(self, state):
        np.bincount(state.y)
        return state.X[state.unlabeled, 0]


class Column(albench.Model):
    tasks, offers = ("regression",), ()

    def fit(self, sample, previous):
        fitted = albench.Regressor(self, sample)
        fitted.predict = lambda X: np.zeros((len(X), 1))
        return fitted


def test_a_component_is_checked_in_each_task_that_it_serves():
    assert check(ForClassesOnly, task="classification") is None
    with pytest.raises(AssertionError, match="input: in regression"):
        check(ForClassesOnly)
    with pytest.raises(AssertionError, match="one finite number for each row"):
        check(Column)


@pytest.mark.slow
@pytest.mark.parametrize("task", ["classification", "regression", "multilabel"])
@pytest.mark.parametrize("kind", ["strategy", "model", "dataset", "metric"])
def test_a_new_package_passes_its_test_and_joins_a_leaderboard(cli, monkeypatch, kind, task):
    assert cli("new", "my-idea", "--kind", kind, "--task", task).exit_code == 0
    if (kind, task) == ("strategy", "classification"):
        subprocess.run([sys.executable, "-m", "pytest", "-q"], cwd="my-idea", check=True)
    else:  # The same tests, without the seconds that a new process takes.
        monkeypatch.syspath_prepend("my-idea/src")
        test = runpy.run_path("my-idea/tests/test_my_idea.py")["test_keeps_the_contract"]
        del sys.modules["albench_my_idea"]
        for one in test.pytestmark[0].args[1]:
            test(one)
    data = albench.Dataset(np.arange(60.0)[:, None], np.arange(60) // 20, task=task)
    options = {"dataset": data, "strategy": "coreset", kind: "my_idea", "seeds": 2, "budget": 12}
    plugin = "my-idea/src/albench_my_idea/__init__.py"
    results = albench.compare(**options, plugins=plugin, task=task, jobs=1)
    assert set(results.per_dataset[kind]) >= {"my_idea"}
    assert set(results.runs.status) == {"ok"}
    assert cli("new", "my-idea").exit_code == 2


def test_a_new_strategy_for_annotators_passes_its_checks_and_asks_the_cheap_ones(cli):
    assert (
        "--scenario annotators -s thrifty"
        in cli("new", "thrifty", "--scenario", "annotators").stdout
    )
    plugin = "thrifty/src/albench_thrifty/__init__.py"
    assert cli("check", "thrifty", "--plugin", plugin).exit_code == 0
    options = {"oracle": "crowd(best_price=4)", "seeds": 1, "budget": 60, "jobs": 1}
    bought = albench.compare("iris", "thrifty", plugins=plugin, **options).queries.strategy
    assert (bought == "thrifty").sum() > 1.3 * (bought == "random").sum()

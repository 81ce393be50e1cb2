"""Real labelling takes the model auto, and the task's plain model where that cannot serve."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_moons

import albench

X, SIDES = make_moons(120, noise=0.15, random_state=0)
NUMBERS = np.sin(3 * X[:, 0]) + X[:, 1]


def first(y, count=30):
    return [*y[:count], *[None] * (len(y) - count)]


def picks(strategy, model=None, task="classification", **options):
    y = first(SIDES if task == "classification" else NUMBERS)
    return albench.select(X, 5, strategy, y, model, task=task, **options).tolist()


def test_select_consults_auto_but_not_in_a_search():
    assert picks("margin") == picks("margin", "auto") != picks("margin", "logistic")
    default = picks("relevance", relevant=1)
    assert default == picks("relevance", "regularised_logistic", relevant=1)
    assert default != picks("relevance", "auto", relevant=1)


@pytest.mark.parametrize(
    "strategy", ["egl", "bait", "eer", "variance_reduction", "power(base=egl)"]
)
def test_a_strategy_that_builds_on_logistic_gets_it(strategy):
    assert picks(strategy) == picks(strategy, "auto") == picks(strategy, "logistic")


@pytest.mark.parametrize("strategy", ["max_variance", "variance_reduction"])
def test_a_strategy_that_builds_on_ridge_gets_it(strategy):
    assert picks(strategy, task="regression") == picks(strategy, "ridge", task="regression")


def test_another_model_that_is_named_has_no_stand_in():
    with pytest.raises(albench.InputError, match="which the model parzen does not give"):
        picks("egl", "parzen")


def test_a_large_pool_is_searched_by_logistic_and_the_model_handed_over_is_auto():
    rows, y = make_moons(100_001, noise=0.15, random_state=0)
    auto, plain = (albench.Learner(rows, "margin", first(y, 80), m) for m in (None, "logistic"))
    assert auto.ask(5).tolist() == plain.ask(5).tolist()
    model = pickle.loads(saved := pickle.dumps(auto.model()))
    assert model.score(rows[:999], y[:999]) > plain.model().score(rows[:999], y[:999]) + 0.05
    assert len(saved) < rows.nbytes


def test_a_new_campaign_keeps_auto_whatever_its_strategy(tmp_path):
    pool = pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "label": first(SIDES)})
    campaign = albench.Campaign.new(tmp_path / "c", pool, target="label")
    campaign.change(strategy="variance_reduction")
    assert len(campaign.next(4)) == 4
    assert campaign.status()["model"] == "auto"

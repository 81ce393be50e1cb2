"""A plugin adds a task or a scenario, and the core needs no branch for either."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import albench

PLUGIN = str(Path(__file__).with_name("third_party.py"))
X = np.random.default_rng(0).uniform(0, 3, 60).round(3)
WORDS = np.array(["a", "ab", "bc"])[X.astype(int)]


@pytest.fixture(autouse=True)
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pd.DataFrame({"x": X, "label": WORDS}).to_csv("words.csv", index=False)


def test_a_task_with_sparse_labels_is_scored_as_by_hand():
    split = {"pool": list(range(40)), "test": list(range(40, 60))}
    options = {"splits": [split], "initial": 2, "budget": 9, "jobs": 1}
    results = albench.compare("words.csv", "random", task="letters", plugins=PLUGIN, **options)
    nearest = (np.abs(X[40:, None] - X[:n]).argmin(axis=1) for n in range(2, 10))
    assert results.curves.value.tolist() == [(WORDS[one] == WORDS[40:]).mean() for one in nearest]


@pytest.mark.slow
def test_it_runs_in_a_stream_and_in_workers_and_is_reported_without_its_plugin(cli, no_figures):
    words = "-d words.csv --task letters --scenario stream --seeds 2 --budget 12 --jobs 1 --out out"
    done = cli("compare", *words.split(), "--no-report", "--plugin", PLUGIN)
    assert done.exit_code == 0, done.stderr
    assert set(albench.load("out").curves.metric) == {"exact_match", "prequential(exact_match)"}
    assert "random" in cli("report", "out").stdout


def test_it_serves_select_and_check(cli):
    known = [*WORDS[:57], None, None, None]
    chosen = albench.select(X[:, None], 3, "random", known, task="letters", plugins=PLUGIN)
    assert sorted(chosen) == [57, 58, 59]
    pd.DataFrame({"x": X, "label": known}).to_csv("pool.csv", index=False)
    cli(
        *[
            "select",
            "pool.csv",
            "-n",
            "3",
            "-s",
            "random",
            "--task",
            "letters",
            "--out",
            "next.csv",
            "--plugin",
        ],
        PLUGIN,
    )
    assert sorted(pd.read_csv("next.csv").albench_row) == [57, 58, 59]
    assert cli("check", "nearest_row", "--task", "letters", "--plugin", PLUGIN).exit_code == 0


def test_it_serves_a_campaign():
    pd.DataFrame({"x": X, "label": [*WORDS[:50], *[None] * 10]}).to_csv("pool.csv", index=False)
    options = {"task": "letters", "strategy": "random", "target": "label", "plugins": PLUGIN}
    albench.Campaign.new("run", "pool.csv", **options)
    campaign = albench.Campaign("run")
    assert campaign.status()["metric"] == "exact_match"
    campaign.export("all.csv")
    nearest = np.abs(X[50:, None] - X[:50]).argmin(axis=1)
    assert pd.read_csv("all.csv").predicted[50:].tolist() == WORDS[nearest].tolist()


def test_runs_of_a_plugins_target_or_scenario_are_not_reused_without_a_version():
    class Counted(albench.Scenario):
        runs = 0

        def run(self, simulation):
            Counted.runs += 1
            simulation.start()

    class Rounded(type(albench.make("task", "regression"))):
        calls = 0

        def constant(self, y):
            Rounded.calls += 1
            return y.mean().round()

    options = {"strategies": "random", "seeds": 1, "initial": 1, "budget": 2, "jobs": 1}
    for turn in 1, 2:
        albench.compare("iris", scenario=Counted(), out="a", report=False, **options)
        data = albench.Dataset(X[:, None], X, task=Rounded())
        albench.compare(data, out="b", report=False, **options)
        assert (Counted.runs, Rounded.calls) == (turn, turn)


def test_a_component_that_does_not_declare_the_task_is_refused():
    with pytest.raises(albench.InputError, match="the strategy margin does not serve letters"):
        albench.compare("words.csv", "margin", task="letters", plugins=PLUGIN, jobs=1)


def test_a_scenario_may_buy_a_row_again_from_another_annotator():
    class RightLabels(albench.Metric):
        judges_model = False

        def score(self, evaluation):
            return (evaluation.state.y == evaluation.pool_y[evaluation.state.labeled]).sum()

    data = albench.Dataset(X[:8, None], [0, 1] * 4)  # A pool of four rows.
    options = {"metrics": RightLabels(), "seeds": 1, "initial": 0, "budget": 12, "jobs": 1}
    results = albench.compare(data, "all_three", scenario="panel", plugins=PLUGIN, **options)
    curve = results.curves.query("strategy == 'all_three'").set_index("n_labeled").value
    assert curve[[1, 3, 4, 6, 12]].tolist() == [0, 1, 1, 2, 4]


def test_a_strategy_without_the_scenarios_method_is_refused():
    with pytest.raises(albench.InputError, match=r"bisection has no assign.*These do: all_three"):
        albench.compare("iris", "bisection", scenario="panel", plugins=PLUGIN, jobs=1)


def test_they_are_listed_and_suggested(cli):
    assert "letters" in cli("list", "targets", "--plugin", PLUGIN).stdout
    assert "three people" in cli("list", "scenarios", "--plugin", PLUGIN).stdout
    assert "Scenarios: panel" in cli("list", "all_three", "--plugin", PLUGIN).stdout
    for flag, typo, meant in ("--task", "leters", "letters"), ("--scenario", "pannel", "panel"):
        for command in "compare", "list":
            assert f"Did you mean {meant}?" in cli(command, flag, typo, "--plugin", PLUGIN).stderr


_ASKS_FOR_CLASSES = re.compile(
    r"""(\b(if|not|and|or) [\w.]*n_classes\b(?! [=<>*]))"""
    r"""|([!=]= ["'](classification|regression)["'])"""
    r"""|(\bimport .*\b(Classes|Numbers)\b)"""
)


def test_nothing_outside_a_target_asks_whether_a_label_is_a_class():
    home = Path(albench.__file__).parent
    asking = [
        f"{path.relative_to(home)}: {line.strip()}"
        for path in home.rglob("*.py")
        for line in path.read_text(encoding="utf-8").splitlines()
        if path.parent != home / "targets" and _ASKS_FOR_CLASSES.search(line)
    ]
    assert asking == []

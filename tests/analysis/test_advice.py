"""The advised command works as it is printed."""

import json
import shlex

import numpy as np
import pandas as pd
import pytest

import albench
from albench.report import tables
from albench.report.advice import _select_command
from tests.analysis.curves import noise
from tests.samples import blobs, made_up, run


@pytest.fixture
def files(tmp_path, monkeypatch):
    """A pilot with every kind of column that is no feature, and a pool with no split."""
    monkeypatch.chdir(tmp_path)
    X, y = blobs(120, 2)
    table = pd.DataFrame(X, columns=["a", "b"]).assign(
        site=np.arange(120) % 10, day=np.arange(120) // 3, price=1.0, note="x"
    )
    table[60:].to_csv("pool.csv", index=False)
    pilot = table[:60].assign(part=["train", "train", "test"] * 20, y=y[:60])
    pilot.to_csv("pilot.csv", index=False)


def advised(strategy, name, **options):
    study = run("pilot.csv", strategy, **options)._study
    command = _select_command(study, study.manifest.models[0], name)
    return shlex.split(command.replace("POOL_FILE", "pool.csv"))[1:]


@pytest.mark.usefixtures("files")
@pytest.mark.parametrize(
    ("options", "dropped"),
    [
        ({"split_column": "part", "drop": "note"}, ["note"]),
        ({"group_column": "site", "drop": "note"}, ["note", "site"]),
        ({"time_column": "day", "cost": "price"}, ["day", "price"]),
    ],
)
def test_columns_that_split_or_price_the_pilot_are_no_features(cli, options, dropped):
    if "split_column" not in options:
        pd.read_csv("pilot.csv").drop(columns="part").to_csv("pilot.csv", index=False)
    words = advised("margin", "margin", **options)
    assert not [word for word in words if word.endswith("-column")]
    done = cli(*words)
    assert done.exit_code == 0, done.stderr
    assert f"{6 - len(dropped)} features" in done.stderr


@pytest.mark.usefixtures("files")
@pytest.mark.parametrize(("compared", "asked"), [(1, "10"), (4, "4"), ([1, 1, 3], "3")])
def test_the_batch_is_the_one_compared_unless_that_was_a_single_row(compared, asked):
    words = advised("margin", "margin", split_column="part", batch_size=compared)
    assert words[words.index("-n") + 1] == asked


@pytest.mark.usefixtures("files")
def test_the_task_is_kept():
    words = advised("ise", "ise", models="ridge", task="regression", target="b", drop=["part", "y"])
    assert shlex.join(words).count("--task regression") == 1
    assert words[words.index("-m") + 1] == "ridge"


@pytest.mark.usefixtures("files")
def test_a_given_name_is_replaced_by_its_spec(cli):
    words = advised({"margin": "entropy"}, "margin", models={"mine": "knn"}, split_column="part")
    assert "-s entropy -m knn" in shlex.join(words)
    assert cli(*words).exit_code == 0


@pytest.mark.usefixtures("files")
def test_the_pool_may_lack_the_pilots_groups(cli):
    pd.read_csv("pool.csv").drop(columns="site").to_csv("pool.csv", index=False)
    done = cli(*advised("margin", "margin", group_column="site", drop="part"))
    assert done.exit_code == 0, done.stderr


@pytest.mark.usefixtures("files")
def test_after_a_search_select_seeks_the_same_class(cli):
    pilot = pd.read_csv("pilot.csv")[["a", "b"]]
    pilot.assign(y=np.where(pilot.a > pilot.a.quantile(0.8), -1, 1)).to_csv(
        "pilot.csv", index=False
    )
    pd.read_csv("pool.csv")[["a", "b"]].to_csv("pool.csv", index=False)
    done = cli(*advised("relevance", "relevance", scenario="search"))
    assert (done.exit_code, "warning" in done.stderr) == (0, False), done.stderr
    assert pd.read_csv("pool.next.csv").a[:5].min() > pilot.a.median()


@pytest.mark.parametrize("form", ["flags", "file", "read", "suite"])
def test_the_command_repeats_how_the_pilot_was_read(cli, tmp_path, form):
    name, (X, y) = "my $(pilot);.csv", blobs(60, 2)
    words = [f"{'red green' if label else 'blue grey'} thing {i}" for i, label in enumerate(y)]
    table = pd.DataFrame({"y": y, "it's": X[:, 0], "a": X[:, 1], "zip": y % 2, "note": words})
    (tmp_path / "sub").mkdir()
    table[:40].to_csv(tmp_path / "sub" / name, index=False, sep=";")
    table[40:].drop(columns="y").to_csv("pool.csv", index=False, sep=";")
    reading = {
        "target": "y",
        "drop": "it's",
        "text": "zip",
        "embed": "note=tfidf",
        "delimiter": ";",
    }
    keywords = [f"{key} = {json.dumps(value)}" for key, value in reading.items()]
    (tmp_path / "sub/s.toml").write_text("\n".join([f'datasets = "{name}"', *keywords]))
    given = {
        "flags": {"datasets": f"sub/{name}", **reading},
        "file": {"datasets": f'file("sub/{name}", {", ".join(keywords)})'},
        "read": {"datasets": albench.read(f"sub/{name}", **reading)},
        "suite": {"suite": "sub/s.toml"},
    }[form]
    options = {"seeds": 1, "budget": 16, "batch_size": [2, 4], "scale": "none", "jobs": 1}
    study = albench.compare(strategies="margin", **given, **options)._study
    line = shlex.split(
        _select_command(study, "logistic", "margin").replace("POOL_FILE", "pool.csv")
    )
    flags = dict(zip(line[3::2], line[4::2], strict=True))
    expected = {"-n": "4", "-s": "margin", "--scale": "none"}
    expected |= {f"--{key}": value for key, value in reading.items()}
    assert flags.pop("-m") == "logistic"
    assert flags == expected | ({} if form == "read" else {"--labeled": f"sub/{name}"})
    done = cli(*line[1:])
    assert done.exit_code == 0, done.stderr


@pytest.mark.parametrize(("lead", "is_shown"), [(0.01, False), (0.1, True)])
def test_a_saving_is_quoted_only_if_its_interval_excludes_zero(lead, is_shown):
    curves = noise(0, 1, 2, 30, 30, spread=0.0005)
    curves[:, 1, :, 1:4] += 2 * lead
    curves[:, 1, :, 4:] += lead * is_shown
    results = made_up(curves)
    row = results.leaderboard.set_index("strategy").loc["s1"]
    assert (row.finding, row.saved_low > 0.5) == ("better", is_shown)
    assert ("it saves about" in repr(results)) == is_shown
    assert ("is not shown to save labels" in repr(results)) != is_shown
    summaries = tables.summaries(results._study.boards[0])
    assert summaries.rows[0][summaries.header.index("Saved")].isdigit() == is_shown

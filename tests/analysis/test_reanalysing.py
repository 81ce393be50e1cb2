"""Fewer strategies, another baseline or another margin, with no rerun."""

import numpy as np
import pandas as pd
import pytest

import albench
from albench.store.database import FILE
from tests.analysis.curves import board, noise
from tests.samples import made_up, run

NAMES = ["random", "margin", "qbc", "qbc(size=3)", "mine(a=1, b=2)", "full"]
SWEEP = {"qbc(size=sweep(3, 5))": ["qbc(size=3)", "qbc"]}
CURVES = noise(0, 2, 6, 6) + np.linspace(0, 0.05, 6)[:, None, None]


@pytest.fixture
def results():
    return made_up(CURVES, NAMES, references=["full"], sweeps=SWEEP)


@pytest.fixture
def no_figures(monkeypatch):
    """Reports that are only the leaderboard, since drawing takes seconds."""

    def write(study, folder, *_, **__):
        study.leaderboard.to_csv(folder / "leaderboard.csv")

    monkeypatch.setattr("albench.report.folder.write_reports", write)


def test_a_subset_equals_a_comparison_of_those_strategies(results):
    before = results.manifest["strategies"]
    found = results.reanalyse(only="qbc", baseline="margin")
    fresh = made_up(CURVES[:, 1:3], ["random", "qbc"])
    assert board(found).loc["qbc(size=5)"].equals(board(fresh).loc["qbc"])
    assert set(found.runs.strategy) == {"qbc(size=5)", "margin"}
    assert results.reanalyse().manifest["strategies"] == before == NAMES


@pytest.mark.parametrize(
    ("typed", "names"),
    [
        ("qbc( size = 3 )", ["qbc(size=3)"]),
        ("qbc(size=5)", ["qbc"]),
        ("margin()", ["margin"]),
        ("mine(b=2,a=1)", ["mine(a=1, b=2)"]),
        ("qbc(size=sweep(3,5))", ["qbc", "qbc(size=3)"]),
        ("full", ["full"]),
    ],
)
def test_any_spelling_of_a_spec_is_found(results, typed, names):
    assert results.reanalyse(only=[typed]).manifest["strategies"] == ["random", *names]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"only": "margn"}, "Did you mean margin"),
        ({"only": "qbc(size=9)"}, "hold no strategy"),
        ({"baseline": "coreset"}, "hold no strategy"),
        ({"baseline": "full"}, "is a reference"),
        ({"equal_within": -1}, "from 0 up"),
        ({"equal_within": float("nan")}, "from 0 up"),
        ({"equal_within": {"f1": 0.1}}, "hold no metric"),
    ],
)
def test_bad_choices_are_refused(results, options, message):
    with pytest.raises(albench.InputError, match=message):
        results.reanalyse(**options)


@pytest.mark.usefixtures("no_figures")
def test_the_command_leaves_the_store_and_the_full_reports_alone(cli, tmp_path):
    out = tmp_path / "out"
    run("iris", ["margin", "coreset"], out=out)
    before = [(out / name).read_bytes() for name in (FILE, "leaderboard.csv")]
    choice = ["--only", "coreset", "--baseline", "margin", "--equal-within", "0.5"]
    assert cli("report", str(out), *choice).exit_code == 0
    table = pd.read_csv(out / "reanalysed/leaderboard.csv").set_index("strategy")
    assert table.role.to_dict() == {"margin": "baseline", "coreset": "competitor"}
    assert table.margin.iloc[0] == 0.5
    refused = cli("report", str(out), *choice, "--out", str(out))
    assert (refused.exit_code, "holds a whole comparison" in refused.stderr) == (2, True)
    assert [(out / name).read_bytes() for name in (FILE, "leaderboard.csv")] == before


@pytest.mark.usefixtures("no_figures")
def test_a_missing_shard_is_an_error_until_it_is_merged(cli, tmp_path):
    shards = [str(tmp_path / name) for name in "ab"]
    for number, out in enumerate(shards, 1):
        run("iris", "margin", seeds=4, shard=f"{number}/2", out=out)
    assert albench.load(shards[0]).missing == 4
    assert cli("report", shards[0]).exit_code == 1
    assert cli("report", *shards, "--out", str(tmp_path / "all")).exit_code == 0

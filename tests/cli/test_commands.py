import shlex
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

import albench
from albench.cli import main
from tests.samples import blobs


@pytest.fixture
def quickly(monkeypatch):
    """The command starts no worker and draws no figure."""
    monkeypatch.setattr("albench.report.folder.write_reports", lambda *_: None)
    monkeypatch.setattr("albench.execution.schedule.uses_workers", lambda *_: False)


def test_help_loads_no_numerical_library_and_no_plugin():
    command = [sys.executable, "-X", "importtime", "-m", "albench", "compare", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "--batch-size" in done.stdout
    assert not any(name in done.stderr for name in ("numpy", "pandas", "albench_plugins"))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("compare -s margn", "Did you mean margin"),
        ("compare -s 'qbc(sise=3)'", "Did you mean size"),
        ("compare -d irs", "Did you mean iris"),
        ("compare -d missing.csv", "no such file"),
        ("compare -d .", "holds no data file"),
        ("compare -m 'logistic(C=-1)'", "above 0"),
        ("compare --seeds 0", "at least 1"),
        ("compare --seeds many", "not a valid integer"),
        ("compare --budget most", "or all"),
        ("compare --test-size 1.5", "below 1"),
        ("compare --shard 0/2", "from 1 to N"),
        ("compare --suite nope.toml", "cannot read the suite"),
        ("compare --splits nope.json", "cannot read the splits"),
        ("compare --plugin nope.py", "cannot read the plugin"),
        ("compare --sedes 3", "--seeds"),
        ("report nowhere", "holds no runs.sqlite"),
        ("select missing.csv -n 3", "no such file"),
        ("select missing.csv", "-n"),
        ("check margn", "Did you mean margin"),
        ("new 3d", "cannot name a component"),
        ("new margin", "is taken"),
    ],
)
def test_bad_input_gets_status_2_and_a_short_message(cli, tmp_path, line, message):
    done = cli(*shlex.split(line))
    assert (done.exit_code, done.stdout) == (2, "")
    assert message in done.stderr
    assert len(done.stderr.splitlines()) == 1
    assert list(tmp_path.iterdir()) == []


@pytest.mark.usefixtures("quickly")
def test_a_suite_is_read_from_its_own_folder_and_flags_win(cli):
    Path("study").mkdir()
    pd.DataFrame(blobs(40)[0]).assign(y=blobs(40)[1]).to_csv("study/t.csv", index=False)
    suite = 'datasets = ["t.csv"]\nstrategies = ["ise"]\nseeds = 9\nbudget = 12\nbatch-size = 2\n'
    Path("study/s.toml").write_text(suite)
    assert cli("compare", "--suite", "study/s.toml", "--seeds", 2).exit_code == 0
    results = albench.load("albench-results")
    assert (len(results.runs), set(results.curves.n_labeled)) == (4, {10, 12})
    Path("study/s.toml").write_text(suite.replace("budget", "bugdet"))
    assert "Did you mean budget" in cli("compare", "--suite", "study/s.toml").stderr


@pytest.mark.usefixtures("quickly")
def test_the_advice_and_the_recorded_command_both_run(cli):
    X = blobs(600, 2, gap=0)[0]
    frame = pd.DataFrame({"the kind": X.sum(axis=1) > 1, "a": X[:, 0], "b": X[:, 1]})
    frame[:400].to_csv("my pilot.csv", index=False)
    frame[400:].drop(columns="the kind").to_csv("pool.csv", index=False)
    words = ["-d", "my pilot.csv", "--target", "the kind", "-s", "margin", "--budget", 40]
    done = cli("compare", *words, "--seeds", 20)
    assert "Use margin. Within a budget of 40, one row at a time, it saves about" in done.stdout
    advice = next(line for line in done.stdout.splitlines() if "albench select" in line)
    assert cli(*shlex.split(advice.replace("POOL_FILE", "pool.csv"))[1:]).exit_code == 0
    assert len(pd.read_csv("pool.next.csv")) == 10
    (recorded,) = albench.load("albench-results").manifest["commands"]
    assert "0 to run" in cli(*shlex.split(recorded)[1:]).stderr


def test_the_advice_admits_when_nothing_beats_random():
    class First(albench.Strategy):
        def query(self, state, n):
            return state.unlabeled[:n]

    told = repr(albench.compare("iris", First(), seeds=8, budget=20, jobs=1))
    assert "Nothing beats random here" in told
    assert "-s random" in told


@pytest.mark.parametrize(
    ("typed", "offered"),
    [("compare -s ma", "max_herding"), ("compare -m pa", "parzen"), ("reproduce l", "lu2023")],
)
def test_the_shell_completes_names(typed, offered):
    place = str(len(typed.split()))
    env = {
        "_ALBENCH_COMPLETE": "bash_complete",
        "COMP_WORDS": f"albench {typed}",
        "COMP_CWORD": place,
    }
    assert f"plain,{offered}" in CliRunner().invoke(main, env=env, prog_name="albench").stdout


ODD_PLUGIN = """
import albench

class Doubt(albench.Metric):
    def score(self, evaluation):
        return float(evaluation.state.predictions.uncertainty.mean())

class Broken(albench.Model):
    def __init__(self, out_of_memory: bool = False):
        self.out_of_memory = out_of_memory

    def fit(self, sample, previous):
        raise MemoryError if self.out_of_memory else KeyError("no such weight")

@albench.hookimpl
def albench_metrics():
    return {"doubt": Doubt}

@albench.hookimpl
def albench_models():
    return {"broken": Broken}
"""


def test_check_passes_a_metric_that_reads_the_pools_predictions(cli):
    Path("odd.py").write_text(ODD_PLUGIN)
    assert cli("check", "doubt", "--plugin", "odd.py").exit_code == 0


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ("broken", "no such weight"),
        ("broken(out_of_memory=True)", "memory"),
        ('sklearn("naive_bayes.MultinomialNB")', "Negative values"),
    ],
)
def test_a_model_that_fails_in_select_gets_a_short_message(cli, model, message):
    Path("odd.py").write_text(ODD_PLUGIN)
    X, y = blobs(30)
    frame = pd.DataFrame(X, columns=list("abc")).assign(label=[*map(str, y[:8]), *[""] * 22])
    frame.to_csv("pool.csv", index=False)
    done = cli("select", "pool.csv", "-n", 2, "-s", "margin", "-m", model, "--plugin", "odd.py")
    assert done.exit_code in (1, 2)
    assert message in done.stderr.splitlines()[-1]
    assert not Path("pool.next.csv").exists()


@pytest.mark.usefixtures("quickly")
def test_the_protocol_of_a_paper_is_one_command_that_repeats(cli):
    X, y = blobs(60)
    frame = pd.DataFrame(X, columns=list("abc")).assign(y=y, part=["train"] * 40 + ["test"] * 20)
    frame.to_csv("t.csv", index=False)
    line = (
        "compare -d t.csv --split-column part -s 'qbc(size=sweep(2, 3))' --baseline margin "
        "--reference full --batch-size 2,4 --budget 20 --seeds 2"
    )
    assert cli(*shlex.split(line)).exit_code == 0
    results = albench.load("albench-results")
    assert (len(results.runs), set(results.curves.n_labeled)) == (10, {10, 12, 16, 20})
    assert results.queries.row.max() < 40
    (recorded,) = results.manifest["commands"]
    assert "0 to run" in cli(*shlex.split(recorded)[1:]).stderr

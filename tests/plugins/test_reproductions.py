import importlib
import shutil

import numpy as np
import pandas as pd
import pytest

import albench
from albench.testing import make_state
from albench_plugins.reproductions.lu2023 import PUBLISHED, aubc, splits
from tests.samples import blobs, sq_distances, strategy


@pytest.mark.parametrize("name", ["heart", "sonar"])
@pytest.mark.slow
def test_margin_with_an_svm_gives_the_published_value_for_each_seed(data, name):
    dataset = albench.read(data / f"libsvm/{name}.libsvm")
    options = {
        "metrics": "accuracy",
        "budget": "all",
        "splits": splits(len(dataset.y), 4),
        "jobs": 1,
    }
    ours = aubc(albench.compare(dataset, "margin", "svm(gamma=auto)", **options)).margin
    theirs = pd.read_csv(data / "published/lu2023_margin_svm_per_seed.csv").query(
        "dataset == @name"
    )
    assert np.allclose(ours, theirs.set_index("seed").aubc[ours.index], atol=1e-5, rtol=0)


def test_the_published_means_are_copied_rightly(data):
    table = pd.read_csv(data / "published/lu2023_aubc.csv").query("task_model == 'RBFSVM'")
    table = table.set_index(["dataset", "strategy", "query_model"]).sort_index()
    for name, figures in PUBLISHED.items():
        random, margin = table.loc[name, "random", "none"], table.loc[name, "margin", "RBFSVM"]
        assert figures == (random["mean"], random.sd, margin["mean"], margin.sd, margin.n)


@pytest.mark.slow
def test_lu2023_puts_our_figures_beside_theirs(cli, data, tmp_path, no_figures):
    shutil.copy(data / "libsvm/appendicitis.libsvm", tmp_path)
    shutil.copy(data / "published/lu2023_margin_svm_per_seed.csv", tmp_path)
    done = cli("reproduce", "lu2023", "--data", ".", "--seeds", 2, "--jobs", 1, "--out", "out")
    assert done.exit_code == 0
    assert "| 0.8454 |" in done.stdout
    assert "in 2 of 2 runs" in (tmp_path / "out/README.md").read_text(encoding="utf-8")


@pytest.mark.slow
def test_mello2013_takes_a_file_in_ibn_sinas_format(cli, tmp_path, monkeypatch, no_figures):
    module = importlib.import_module("albench_plugins.reproductions.mello2013")
    monkeypatch.setattr(module, "_ENVELOPE", 4)
    X = np.random.default_rng(0).normal(size=(1200, 92))
    (tmp_path / "ibn_sina.data").write_text("".join(f"{'%.2f ' * 92}\n" % tuple(x) for x in X))
    np.savetxt(tmp_path / "ibn_sina.label", np.where(X[:, 0] > 0.3, 1, -1), "%d")
    done = cli("reproduce", "mello2013", "--data", ".", "--seeds", 2, "--jobs", 1, "--out", "out")
    assert done.exit_code == 0
    assert done.stdout.count("of 11 data sets") == 2
    assert all(text in done.stdout for text in ["By equation 33", "By Algorithm 3.2", "2 splits"])
    assert "lack of data: ALEX" in done.stdout
    assert albench.load("out/ibn_sina").curves.n_labeled.agg(["min", "max"]).tolist() == [1, 500]
    assert {"curves.png", "snapshots.png"} < {path.name for path in (tmp_path / "out").iterdir()}


def test_the_second_reading_of_mello2013_is_its_algorithm_as_printed():
    from albench_plugins.reproductions.mello2013 import _Literal

    X, picks = blobs(60, 2)[0], []
    kernel = np.exp(-sq_distances(X, X) / (2 * 0.4**2))
    p, q = kernel.mean(axis=1), np.zeros(60)
    for size in range(12):
        alpha = size / (size + 1)
        picks.append(np.where(np.isin(range(60), picks), np.inf, alpha * q - p).argmin())
        q = alpha * q + (1 - alpha) * kernel[picks[-1]]
    assert _Literal(0.4).query(make_state(X), 12).tolist() == picks
    assert strategy("ise(bandwidth=0.4)").query(make_state(X), 12).tolist() != picks


@pytest.mark.parametrize("words", [["lu2023"], ["mello2013", "--data", "."], ["melo2013"]])
def test_missing_data_or_a_wrong_name_is_bad_input(cli, words):
    assert cli("reproduce", *words).exit_code == 2

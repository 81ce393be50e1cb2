"""Sequences of any length go through compare and select."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import dump_svmlight_file

import albench

pytest.importorskip("hmmlearn")


@pytest.fixture(scope="module")
def walks():
    """30 sequences of two channels that rise or fall, so that only their order tells them apart."""
    rng = np.random.default_rng(0)
    ramps = [np.linspace(-2, 2, length)[:, None] for length in rng.integers(6, 12, 30)]
    noisy = [(ramp + rng.normal(0, 0.3, (len(ramp), 2))).round(3) for ramp in ramps]
    return [one[:: 1 if i % 2 else -1] for i, one in enumerate(noisy)], ["down", "up"] * 15


def ts_text(sequences, labels):
    lines = [":".join(",".join(map(str, channel)) for channel in one.T) for one in sequences]
    rows = [f"{line}:{label}" for line, label in zip(lines, labels, strict=True)]
    return "\n".join(["# walks", "@problemName walks", "@classLabel true down up", "@data", *rows])


def test_every_form_of_sequences_gives_the_same_comparison(tmp_path, walks):
    sequences, y = walks
    steps, lengths = np.concatenate(sequences), [len(one) for one in sequences]
    (tmp_path / "walks.ts").write_text(ts_text(sequences, y))
    np.savez(tmp_path / "packed.npz", X=steps, lengths=lengths, y=y)
    forms = [albench.Dataset(sequences, y, "list"), albench.Dataset((steps, lengths), y, "pair")]
    forms += [tmp_path / "walks.ts", tmp_path / "packed.npz"]
    options = {"seeds": 1, "budget": 12, "embed": "hmm(states=2)", "jobs": 1}
    results = albench.compare(forms, "parametric(components=2)", **options)
    assert not results.failed
    curves = results.curves.query("metric == 'accuracy'").groupby("dataset").value.apply(tuple)
    assert len(curves) == 4
    assert curves.nunique() == 1
    assert curves.iloc[0][-1] > 0.9


def test_any_strategy_selects_among_sequences(walks):
    sequences, y = walks
    assert len(set(albench.select(sequences, 4, "margin", [*y[:4], *[None] * 26]))) == 4
    one_channel = [one[:, 0].tolist() for one in sequences]
    specs = ["parametric", "parametric(model=hmm)"]
    assert len({tuple(albench.select(one_channel, 4, spec)) for spec in specs}) == 1


def test_faulty_sequences_are_named(tmp_path, walks):
    sequences, y = walks
    (tmp_path / "gap.ts").write_text(ts_text(sequences, y) + "\n1,?:2,3:up")
    with pytest.raises(albench.InputError, match="line 35"):
        albench.read(tmp_path / "gap.ts")
    with pytest.raises(albench.InputError, match="row 30 holds no sequence: it has a missing"):
        albench.select([*sequences, np.full((3, 2), np.nan)], 1)
    with pytest.raises(albench.InputError, match="add up to the 5 rows"):
        albench.select((np.zeros((5, 2)), [2, 2]), 1)
    with pytest.raises(albench.InputError, match="use model=gmm"):
        albench.select(["a text", "another"], 1, "parametric(model=hmm)")


@pytest.mark.parametrize("name", ["pool.ts", "pool.npz", "pool.libsvm"])
def test_labels_that_are_in_no_column_can_be_dropped_as_select_advises(cli, tmp_path, walks, name):
    sequences, y = walks
    X, classes = np.array([one[0] for one in sequences]), np.arange(30) % 2
    (tmp_path / "pool.ts").write_text(ts_text(sequences, y))
    np.savez(tmp_path / "pool.npz", X=X, y=classes)
    dump_svmlight_file(X, classes, str(tmp_path / "pool.libsvm"))
    select = f"select {name} -n 3 -s coreset" + (" --embed hmm(states=2)" if ".ts" in name else "")
    assert "with --drop labels." in cli(*select.split()).output
    assert cli(*select.split(), "--drop", "labels", "--out", "one.csv").exit_code == 0
    first = pd.read_csv("one.csv").assign(label=["a", "b", "a"])
    first.to_csv("one.csv", index=False)
    told = cli(*select.split(), "--drop", "labels", "--labeled", "one.csv", "--out", "two.csv")
    assert "(a: 2, b: 1), 27 unlabelled" in told.output
    assert set(pd.read_csv("two.csv").albench_row).isdisjoint(first.albench_row)


def test_a_ts_file_is_held_to_its_header(tmp_path, walks):
    (sequences, y), path = walks, tmp_path / "walks.ts"
    path.write_text(ts_text(sequences, [*y[:-1], "upp"]))
    assert "line 34 has the label 'upp'" in " ".join(albench.read(path).notes)
    numbers = ts_text(sequences, [1, 2] * 15)
    path.write_text(numbers.replace("@classLabel true down up", "@targetLabel true"))
    with pytest.raises(albench.InputError, match="--task regression"):
        albench.read(path)
    unlabelled = ts_text(sequences, y).replace(":up", "").replace(":down", "")
    path.write_text(unlabelled)
    with pytest.raises(albench.InputError, match="line 5 ends in several values"):
        albench.read(path)
    path.write_text(unlabelled.replace("true down up", "false"))
    with pytest.raises(albench.InputError, match="holds no labels"):
        albench.read(path, task="regression")


@pytest.mark.parametrize("option", ["target", "drop"])
def test_a_value_within_a_sequence_is_no_column(tmp_path, walks, option):
    (tmp_path / "walks.ts").write_text(ts_text(*walks))
    with pytest.raises(albench.InputError, match="have no columns"):
        albench.read(tmp_path / "walks.ts", task="regression", **{option: 0})


def test_sequences_with_their_channels_first_get_a_hint(walks, caplog):
    albench.select([one.T for one in walks[0]], 2, "random")
    assert "give each as (steps, channels)" in caplog.text

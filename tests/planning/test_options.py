"""One set of options, as keywords, flags and the keys of a suite."""

import inspect
import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import albench
from albench.cli.compare import compare as command
from albench.registry.specs import parse
from tests.samples import blobs, run

DATA = albench.Dataset(*blobs(80, 3, 2))


def write_table(path):
    X, y = blobs(40)
    path.parent.mkdir(exist_ok=True)
    pd.DataFrame(X, columns=list("abc")).assign(y=y).to_csv(path, index=False)


def test_the_keywords_and_the_flags_are_the_options():
    keywords = inspect.signature(albench.compare).parameters
    assert {flag.name for flag in command.params} == set(keywords)
    assert list(keywords)[:3] == ["datasets", "strategies", "models"]
    assert (keywords["budget"].default, keywords["initial"].annotation) == (100, int)
    assert [name for name in keywords if f"\n    {name}: " not in albench.compare.__doc__] == []
    assert "\n    skip_rows: Lines to skip at the top." in albench.read.__doc__


@pytest.mark.parametrize("flag", [flag for flag in command.params if flag.name != "suite"], ids=str)
def test_each_flag_is_a_key_of_a_suite(tmp_path, flag):
    key = next(name for name in flag.opts if name.startswith("--"))[2:]
    (tmp_path / "s.toml").write_text(f"{key} = 1\n{flag.name.upper()} = 1")
    # The first key is understood if its value, or else the second key, is what is refused.
    with pytest.raises(albench.InputError, match=f"must be|'{flag.name.upper()}'"):
        albench.compare(suite=tmp_path / "s.toml")


def test_a_suite_gives_what_keywords_do(tmp_path):
    (tmp_path / "s.toml").write_text(
        'strategy = "qbc(size=sweep(2, 3))"\nbaseline = "margin"\nreference = ["full"]\n'
        "batch-size = [2, 4]\nseeds = 1\nbudget = 18\n"
    )
    options = {"baseline": "margin", "reference": "full", "batch_size": "2,4", "budget": 18}
    expected = run(DATA, "qbc(size=sweep(2, 3))", seeds=1, **options)
    assert albench.compare(DATA, suite=tmp_path / "s.toml", jobs=1).curves.equals(expected.curves)


@pytest.mark.parametrize(
    ("sizes", "initial", "expected"),
    [
        ([2, 3, 5], 4, [4, 6, 9, 14, 19, 21]),
        ("2, 3,5", 0, [2, 5, 10, 15, 20, 21]),
        (np.array([9, 2, 2]), 4, [4, 13, 15, 17, 19, 21]),
        ((30, 1), 4, [4, 21]),
    ],
)
def test_the_last_size_of_a_schedule_repeats(sizes, initial, expected):
    results = run(DATA, "margin", seeds=1, budget=21, initial=initial, batch_size=sizes)
    for _, curve in results.curves.groupby(["strategy", "metric"]):
        assert curve.n_labeled.tolist() == expected


def test_a_schedule_of_equal_sizes_is_that_size():
    assert run(DATA, seeds=1, batch_size=[3, 3]).manifest["options"]["batch_size"] == 3


@pytest.mark.parametrize("sizes", [[], [2, 0], "2,-1", "2;3", [1.5, 2], 0])
def test_a_wrong_schedule_is_refused(sizes):
    with pytest.raises(albench.InputError, match="batch-size"):
        albench.compare(DATA, batch_size=sizes)


def test_numpy_numbers_can_be_stored(tmp_path):
    write_table(tmp_path / "t.csv")
    two = np.int64(2)
    numbers = {"seeds": two, "budget": 6 * two, "batch_size": [two - 1, two], "drop": [two]}
    run(
        tmp_path / "t.csv",
        **numbers,
        test_size=np.float32(0.25),
        out=tmp_path / "out",
        report=False,
    )
    manifest = json.loads(json.dumps(albench.load(tmp_path / "out").manifest))
    assert (manifest["seeds"], manifest["reading"]["drop"]) == (2, [2])


@pytest.mark.parametrize("path", [r"data\new.csv", r"data\Users.csv", r"data\2024.csv", r"d\d.csv"])
@pytest.mark.filterwarnings("error")
def test_a_backslash_in_a_path_stands_as_typed(tmp_path, monkeypatch, path):
    monkeypatch.chdir(tmp_path)
    write_table(tmp_path / path)
    for spec in (f"file('{path}')", f"file({path!r})", f'subsample("{path}", rows=40)'):
        (facts,) = run(spec, seeds=1, budget=10).manifest["datasets"].values()
        assert facts["rows"] == 40


def test_a_backslash_elsewhere_is_an_escape():
    spec = parse(r"f(a='\t', b='\\w+', c=r'\n', d='it\'s')")
    assert spec.kwargs == {"a": "\t", "b": r"\w+", "c": r"\n", "d": "it's"}


def test_no_report_leaves_the_store_and_the_csv_files_and_loads_no_plotting_library(tmp_path):
    (tmp_path / "report.html").write_text("of an earlier comparison")
    (tmp_path / "notes.md").write_text("the user's")
    script = (
        "import albench, sys\n"
        "albench.compare('iris', 'random', seeds=2, budget=12, jobs=1, out='.', no_report=True)\n"
        "assert not {'matplotlib', 'jinja2'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    written = {path.name for path in tmp_path.iterdir() if not path.name.endswith("lock")}
    assert written == {"runs.sqlite", "leaderboard.csv", "per_dataset.csv", "notes.md"}
    assert pd.read_csv(tmp_path / "leaderboard.csv").aulc.tolist() == pytest.approx(
        albench.load(tmp_path).leaderboard.aulc.tolist()
    )


def test_a_suite_cannot_name_a_suite(tmp_path):
    (tmp_path / "s.toml").write_text('suite = "quick"')
    with pytest.raises(albench.InputError, match="another suite"):
        albench.compare(suite=tmp_path / "s.toml")


@pytest.mark.parametrize("data", [DATA, "iris", "file('t.csv')"])
def test_a_reading_option_that_reaches_no_file_is_refused(tmp_path, monkeypatch, data):
    monkeypatch.chdir(tmp_path)
    write_table(tmp_path / "t.csv")
    with pytest.raises(albench.InputError, match="--drop would have no effect"):
        run(data, drop="a")


def test_captions_name_the_oracle():
    results = run(DATA, "power(beta=sweep(1, 2))", seeds=2, budget=12, oracle="noisy(rate=0.3)")
    plots = {name for name in dir(results) if name.startswith("plot_")} - {"plot_oracles"}
    figures = [getattr(results, name)() for name in plots]
    for text in (repr(results), *(figure.note for figure in figures)):
        assert "logistic and the oracle noisy(rate=0.3)" in text

"""Several oracles in one comparison, and the variants of a strategy against its full method."""

import json
import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import albench
from albench.report.data import as_json

OPTIONS = {"seeds": 4, "budget": 16, "batch_size": 3, "metric": "accuracy", "jobs": 1}
RATES = ["noisy(rate=0.4)", "noisy(rate=0)", "noisy(rate=0.2)"]
SWEEP = "noisy(sweep(0.4, 0, 0.2))"


@dataclass
class Stride(albench.Strategy):
    step: int = 2
    backwards: bool = False
    word: str = ""
    version = 1

    def query(self, state, n):
        return state.unlabeled[:: -self.step if self.backwards else self.step][:n]


class Plugin:
    @albench.hookimpl
    def albench_strategies(self):
        return {"stride": Stride}


def compare(strategies="margin", **options):
    return albench.compare("wine", strategies, plugins=Plugin(), **OPTIONS | options)


@pytest.fixture(scope="module")
def noise():
    return compare(oracle=SWEEP)


def drawn(figure):
    """The gains of the first line of points, and the ends of their bars, from left to right."""
    (axes,) = figure.axes
    line = next(one for one in axes.lines if one.get_marker() == "o")
    ends = [segment[:, 1] for segment in axes.collections[0].get_segments()]
    return np.column_stack([line.get_ydata(), ends])


def ticks(figure):
    return [one.get_text() for one in figure.axes[0].get_xticklabels()]


@pytest.mark.parametrize("frame", ["leaderboard", "per_dataset", "pairwise", "curves", "queries"])
def test_each_oracle_gives_what_it_gives_alone(noise, frame):
    together = getattr(noise, frame).drop(columns="query_seconds", errors="ignore")
    assert together.oracle.unique().tolist() == RATES
    assert set(together.model) == {"logistic"}
    alone = getattr(compare(oracle=RATES[0]), frame)[together.columns]
    pd.testing.assert_frame_equal(together[together.oracle == RATES[0]], alone)


def test_shards_and_folders_of_single_oracles_merge_into_the_whole(noise, tmp_path, caplog):
    caplog.set_level("INFO", "albench")
    for name, options in {
        "one": {"oracle": SWEEP, "shard": "1/2"},
        "two": {"oracle": SWEEP, "shard": "2/2"},
        "first": {"oracle": RATES[0]},
        "rest": {"oracle": RATES[1:]},
    }.items():
        compare(out=tmp_path / name, report=False, **options)
    for parts in (("one", "two"), ("first", "rest")):
        merged = albench.load(*(tmp_path / name for name in parts))
        pd.testing.assert_frame_equal(merged.curves, noise.curves)
        assert ticks(merged.plot_oracles()) == ["0", "0.2", "0.4"]
    compare(oracle=SWEEP, out=tmp_path / "first", report=False)
    assert "24 runs: 8 stored, 16 to run" in caplog.text


def test_the_figure_and_the_table_show_the_leaderboards_gain_against_the_rate(noise):
    rows = noise.leaderboard.query("strategy == 'margin'").sort_values("oracle", key=_rate)
    figure = noise.plot_oracles()
    assert drawn(figure) == pytest.approx(rows[["gain", "gain_low", "gain_high"]].to_numpy())
    assert figure.axes[0].get_xlabel() == "rate of the oracle noisy"
    for row in rows.itertuples():
        assert f"{row.gain:+.4f} ± {row.gain_high - row.gain:.4f}" in repr(noise)
    assert "± half its 95% interval" in repr(noise)
    assert "logistic and the oracle noisy(rate=0.2)" in noise.plot_curves(oracle=RATES[2]).note


def _rate(names):
    return names.str.extract(r"=(.*)\)")[0].astype(float)


def test_oracles_of_different_kinds_go_by_name_and_must_share_a_scenario(tmp_path):
    (tmp_path / "suite.toml").write_text('oracle = ["exact", "noisy(votes=sweep(1, 3))"]')
    results = compare(suite=tmp_path / "suite.toml", budget=36, seeds=2)
    assert ticks(results.plot_oracles()) == ["exact", "noisy(votes=1)", "noisy(votes=3)"]
    assert results.curves.groupby("oracle").n_labeled.max().tolist() == [36, 36, 12]
    with pytest.raises(albench.InputError, match="exact runs in the scenario pool and crowd in"):
        compare(oracle=["exact", "crowd"])
    assert compare(oracle=["exact", "crowd"], scenario="annotators", seeds=1).failed == 0


def test_an_ablation_is_a_paired_t_test_against_the_defaults_with_holms_correction():
    results = compare("stride(step=sweep(9, 2, 3, 5))")
    curves = results.curves.groupby(["strategy", "seed"])
    areas = curves.apply(lambda one: np.trapezoid(one.value, one.n_labeled) / 6).unstack()
    table = results.ablation
    assert table.strategy.tolist() == ["stride(step=9)", "stride(step=3)", "stride(step=5)"]
    assert set(table.full_method) == {"stride(step=2)"}
    full = areas.loc["stride(step=2)"]
    tests = [stats.ttest_rel(areas.loc[name], full) for name in table.strategy]
    holm = np.maximum.accumulate(np.sort([test.pvalue for test in tests]) * [3, 2, 1])
    assert np.sort(table.p_value) == pytest.approx(np.minimum(holm, 1))
    ends = [tuple(test.confidence_interval(1 - 0.05 / 3)) for test in tests]
    assert table[["gain_low", "gain_high"]].to_numpy() == pytest.approx(np.array(ends))

    figure, board = results.plot_sensitivity(), results.leaderboard.set_index("strategy")
    in_order = board.loc[[f"stride(step={step})" for step in (2, 3, 5, 9)]]
    assert ticks(figure) == ["2", "3", "5", "9"]
    assert drawn(figure) == pytest.approx(in_order[["gain", "gain_low", "gain_high"]].to_numpy())
    assert figure.axes[0].get_xticks() == pytest.approx([0, 1 / 7, 3 / 7, 1])


@pytest.mark.parametrize(
    ("strategies", "full", "others"),
    [
        ("stride(sweep(3, 2), sweep(True, False))", "stride(2, False)", 3),
        ("stride(step=sweep(3, 2), backwards=True)", "stride(backwards=True, step=2)", 1),
        (["margin", "stride(backwards=True)", "stride", "stride(sweep(3, 4))"], "stride", 2),
        (["stride(backwards=True)", "stride(sweep(4, 3))"], "stride(step=4)", 1),
        ({"ours": "stride(sweep(3, 2))"}, "ours: stride", 1),
    ],
)
def test_the_full_method_has_the_defaults_or_else_comes_first(strategies, full, others):
    assert compare(strategies, seeds=2).ablation.full_method.tolist() == [full] * others


def test_frames_and_files_name_the_default_variant_as_reports_do(tmp_path):
    results = compare("stride(step=sweep(2, 3))", seeds=2, out=tmp_path, report=False)
    names = {"random", "stride(step=2)", "stride(step=3)"}
    frames = [getattr(results, name) for name in ("runs", "curves", "queries", "leaderboard")]
    frames += [pd.read_csv(tmp_path / name) for name in ("leaderboard.csv", "per_dataset.csv")]
    frames.append(pd.DataFrame(json.loads(as_json(results._study))["per_dataset"]))
    assert [set(frame.strategy) for frame in frames] == [names] * 7
    assert {*results.pairwise.strategy, *results.pairwise.other} == names


def test_the_picks_of_an_open_set_show_its_outliers_in_grey():
    results = albench.compare("open_set(iris, unknown=[2])", "margin", **OPTIONS | {"seeds": 1})
    figure, pool = results.plot_picks(), results._study.comparison.maps.popitem()[1]
    (grey,) = [line for line in figure.axes[0].lines if line.get_color() == "#AAAAAA"]
    assert len(grey.get_xdata()) == 2 * (pool.rows >= 100).sum()
    assert "with the outliers in grey" in figure.note
    assert "outliers" not in compare(seeds=1).plot_picks().note


def test_without_a_sweep_there_is_nothing_to_draw(noise):
    assert noise.ablation.empty
    with pytest.raises(albench.InputError, match="no sweep"):
        noise.plot_sensitivity()
    with pytest.raises(albench.InputError, match="several oracles"):
        compare(seeds=1).plot_oracles()


@pytest.mark.slow
def test_every_file_shows_both_sweeps_and_keeps_their_values_as_text(tmp_path, monkeypatch):
    monkeypatch.setattr("albench.report.figures.gallery.KINDS", ("overview",))
    sweep = "stride(word=sweep('', '<b>$x^{'))"
    compare(sweep, oracle="noisy(rate=sweep(0.1, 0.3))", seeds=2, out=tmp_path)
    condition = "logistic_and_the_oracle_noisy_rate_0_3"
    for name in ("oracles-logistic", f"sensitivity-stride-{condition}"):
        assert (tmp_path / f"figures/{name}.pdf").is_file()
    captions = (tmp_path / "figures/captions.tex").read_text().split("\\includegraphics")[1:]
    assert all("noisy(rate=0.3)" in one for one in captions if condition in one)
    assert "rate=0.3" in (tmp_path / "tables/oracles-logistic-accuracy.tex").read_text()
    latex = (tmp_path / f"tables/ablation-stride-{condition}-accuracy.tex").read_text()
    assert "Ablation of stride" in latex
    for file in tmp_path.glob(f"tables/*{condition}*"):
        assert re.findall(r"oracle noisy\(rate=(...)", file.read_text()) == ["0.3"]
    for name in ("report.html", "leaderboard.md"):
        text = (tmp_path / name).read_text()
        text = re.sub("(?m)^    albench compare.*", "", text)  # Markdown shows this as code.
        assert "Gain over random by rate of the oracle noisy" in text
        assert ("Ablation of stride" in text, "<b>$x" in text) == (True, False)
    assert (tmp_path / "report.html").read_text().count('<img src="data:image/png') == 3
    saved = json.loads((tmp_path / "leaderboard.json").read_text())
    assert [one["oracle"] for one in saved["ablation"]] == ["noisy(rate=0.1)", "noisy(rate=0.3)"]
    compare(seeds=1, out=tmp_path, report=False)
    assert not [*tmp_path.glob("figures/*"), *tmp_path.glob("tables/*")]

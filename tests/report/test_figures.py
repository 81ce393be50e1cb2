import re
from itertools import combinations

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg

import albench
from albench.report.figures.canvas import styled
from albench.report.style import FAINT, OWN_COLOUR, styles
from albench.report.wording import shortened
from tests.analysis.curves import with_gains
from tests.report.conftest import CROWD, SETS, SWEEP, VARIANTS
from tests.samples import blobs, made_up

PLOTS = ["overview", "curves", "gain", "ranks", "wins", "penalties", "time"]


def legend_of(figure):
    """Each name's colour."""
    legend = figure.axes[0].get_legend() or figure.legends[0]
    pairs = zip(legend.get_texts(), legend.legend_handles, strict=True)
    return {text.get_text(): line.get_color() for text, line in pairs}


def names_in(figure):
    legends = [*figure.legends, *filter(None, (axes.get_legend() for axes in figure.axes))]
    texts = [*figure.texts, *(text for legend in legends for text in legend.get_texts())]
    found = (
        re.sub(r"^[\d.]+  |  [\d.]+$| \((reference|failed runs)\)", "", text.get_text())
        for text in texts
    )
    return [name for name in found if name in CROWD]


def steady(gains, **manifest):
    """Results on one data set, with these gains for each entrant and seed."""
    gains = np.array(gains, float)
    return made_up(np.broadcast_to(0.5 + gains[None, :, :, None], (1, *gains.shape, 3)), **manifest)


def test_a_few_stand_out_and_keep_their_colours(crowd):
    colours = legend_of(crowd.plot_overview())
    best = ["strategy_24", "strategy_23", "strategy_22"]
    assert set(colours) == {*best, *VARIANTS, "mine", "random", "full (reference)", "22 more"}
    assert colours["22 more"] == FAINT.colour
    assert len(set(colours.values())) == len(colours)
    assert legend_of(crowd.plot_gain(SETS[3])) == colours
    assert legend_of(crowd.plot_time()).items() < colours.items()
    assert len(set(styles(crowd._study))) == len(CROWD)


@pytest.mark.parametrize("plot", PLOTS)
def test_only_draws_a_subset_beside_the_baseline(crowd, plot):
    where = [SETS[0]] if plot in ("curves", "gain") else []
    figure = getattr(crowd, f"plot_{plot}")(*where, only=["strategy_2", SWEEP])
    assert set(names_in(figure)) == {"random", "strategy_2", *VARIANTS}


def test_unknown_names_are_refused_with_a_hint(crowd):
    with pytest.raises(albench.InputError, match="Did you mean mine"):
        crowd.plot_curves(only="mien")
    with pytest.raises(albench.InputError, match="Did you mean accuracy"):
        crowd.plot_ranks(metric="acuracy")


def test_references_are_not_ranked(crowd):
    rows = names_in(crowd.plot_ranks())
    assert sorted(rows) == sorted(set(CROWD) - {"full"})
    assert "chosen on the same data" in crowd.plot_ranks().note


def test_a_variant_with_the_default_value_shows_it():
    names = ["random", "mine(size=3)", "mine"]
    sweeps = {"mine(size=sweep(3, 5))": names[1:]}
    results = steady([[0, 0], [0.1, 0.2], [0.2, 0.3]], names=names, sweeps=sweeps)
    assert list(legend_of(results.plot_curves())) == ["mine(size=5)", "mine(size=3)", "random"]
    assert list(legend_of(results.plot_gain(only="mine(size=5)"))) == ["mine(size=5)", "random"]


def joined_in(figure):
    """The names in a critical-difference diagram, and the pairs with dots on one bar."""
    (axes,) = figure.axes
    labels = [text.get_text() for text in figure.texts if re.search(r"\d\.\d\d", text.get_text())]
    names = [re.sub(r"^[\d.]+  |  [\d.]+$", "", label) for label in labels]
    name_at = {line.get_xdata()[1]: name for line, name in zip(axes.lines, names, strict=False)}
    bars = []
    for (start, level), (end, _) in axes.collections[0].get_segments():
        if not bars or bars[-1][-1] != (start, level):
            bars.append([(start, level)])
        bars[-1].append((end, level))
    pairs = (combinations([name_at[x] for x, _ in bar], 2) for bar in bars)
    return names, {frozenset(pair) for some in pairs for pair in some}


def not_told_apart(results, column):
    pairs = results.pairwise[results.pairwise[column].isin(["equal", "inconclusive"])]
    return set(map(frozenset, zip(pairs.strategy, pairs.other, strict=True)))


def test_a_bar_passes_a_strategy_that_does_not_belong_to_it():
    """The noisy s3 ties with s1, though s2 ranks between them and is surely worse than s1."""
    noise = np.tile([-1, 1], 5)
    results = steady([0 * noise, 0.2 + 0.001 * noise, 0.18 + 0.002 * noise, 0.16 + 0.2 * noise])
    names, joined = joined_in(results.plot_ranks())
    assert names == ["s1", "s2", "s3", "random"]
    assert {"s1", "s3"} in joined
    assert {"s1", "s2"} not in joined
    assert joined == not_told_apart(results, "finding")


@pytest.mark.parametrize(("sets", "column"), [(3, "finding"), (16, "similar_finding")])
def test_the_critical_difference_diagram_shows_the_mean_ranks_and_the_tests(sets, column):
    gains = np.random.default_rng(sets).normal(np.arange(1, 9)[:, None], 1.2, (8, sets)) / 100
    results = with_gains(gains, seeds=6, spread=0.01)
    figure = results.plot_ranks()
    names, joined = joined_in(figure)
    assert 0 < len(joined) < 36
    assert joined == not_told_apart(results, column)
    assert ("sign test" in figure.note) == (column == "similar_finding")
    (axes,) = figure.axes
    marks = [float(label.get_text()) for label in axes.get_xticklabels()]
    drawn = np.interp([line.get_xdata()[0] for line in axes.lines[:9]], axes.get_xticks(), marks)
    assert drawn == pytest.approx(results.leaderboard.set_index("strategy").mean_rank[names])


@pytest.mark.parametrize("plot", ["overview", "ranks", "wins", "penalties"])
def test_the_users_own_name_alone_is_bold_and_in_its_colour(crowd, plot):
    texts = getattr(crowd, f"plot_{plot}")().texts
    bold = [text for text in texts if text.get_fontweight() == "bold"]
    assert bold
    assert all("mine" in text.get_text() for text in bold)
    assert bold == [text for text in texts if text.get_color() == OWN_COLOUR]


@pytest.mark.parametrize("count", [1, 3, 12])
def test_no_other_entrant_has_the_colour_of_one_of_the_users_own(count):
    own = [f"s{i}" for i in range(20, 20 + count)]
    results = with_gains(np.linspace(0.1, 0, 39)[:, None], seeds=2, newcomers=own)
    looks = dict(zip(results.manifest["strategies"], styles(results._study), strict=True))
    mine = {looks.pop(name) for name in own}
    assert len(mine) == count
    assert not {look.colour for look in mine} & {look.colour for look in looks.values()}
    assert next(iter(legend_of(results.plot_curves()))) == "s20"


@pytest.mark.parametrize("seeds", [2, 3, 4])
def test_bands_stay_within_the_scores_that_occur(seeds):
    curves = np.random.default_rng(seeds).choice([0.05, 1.0], (1, 2, seeds, 9), p=[0.2, 0.8])
    results = made_up(curves, metric="accuracy")
    for figure, ends in ((results.plot_curves(), (0.05, 1)), (results.plot_overview(), (-1, 1))):
        edges = np.vstack([band.get_paths()[0].vertices for band in figure.axes[0].collections])
        assert ends[0] <= edges[:, 1].min() < edges[:, 1].max() <= ends[1]
        assert ("lowest to the highest seed" in figure.note) == (seeds < 4)


def test_long_titles_are_broken_and_not_cut():
    sets = [f"breast_cancer_wisconsin_{i}" for i in range(5)]
    figure = made_up(np.zeros((5, 2, 2, 3)), datasets=sets).plot_curves()
    assert [axes.get_title().replace("\n", "") for axes in figure.axes] == sets


def test_the_overview_draws_the_leaderboards_intervals(crowd):
    figure = crowd.plot_overview(only=["mine", "full"])
    mine = crowd.leaderboard.set_index("strategy").loc["mine"]
    segments = [one for one in figure.axes[1].collections[-1].get_segments() if len(one)]
    assert [one[:, 0].tolist() for one in segments] == [[mine.gain_low, mine.gain_high]]
    # The reference lies too far off to share the axis.
    full = crowd.leaderboard.set_index("strategy").gain["full"]
    assert [text.get_text() for text in figure.axes[1].texts] == [f"{full:+.3g} →"]


def test_a_lower_error_is_drawn_as_a_gain():
    results = steady([[0, 0], [-0.1, -0.2]], higher=False, metric="rmse")
    assert "rmse\n(lower is better)" in [text.get_text() for text in results.plot_curves().texts]
    heights = sorted(line.get_ydata()[-1] for line in results.plot_gain().axes[0].lines)
    assert heights == pytest.approx([0, 0.15])


def test_a_pdf_has_no_type_3_font_and_leaves_the_note_to_the_paper(crowd, tmp_path):
    figure = crowd.plot_time()
    figure.savefig(tmp_path / "time.pdf")
    pdf = (tmp_path / "time.pdf").read_bytes()
    assert b"/FontFile2" in pdf
    assert b"/Type3" not in pdf
    width, height = map(float, re.search(rb"/MediaBox \[ 0 0 (\S+) (\S+) ", pdf).groups())
    assert width == 72 * 3.25
    assert height < 72 * figure.get_figheight() - 8
    assert all(text.get_visible() for text in figure.texts)


@pytest.mark.slow
@pytest.mark.parametrize("plot", PLOTS)
def test_no_text_of_a_crowded_figure_is_cut_or_covered(crowd, plot):
    figure = getattr(crowd, f"plot_{plot}")()
    renderer = FigureCanvasAgg(figure).get_renderer()
    with styled():
        boxes = [part.get_window_extent(renderer) for part in (*figure.texts, *figure.legends)]
        whole = figure.get_tightbbox(renderer)
    assert min(whole.x0, whole.y0) >= 0
    assert (whole.p1 <= figure.get_size_inches()).all()
    assert all(box.padded(-1).count_overlaps(boxes) == 1 for box in boxes)


def test_long_names_stay_apart_when_shortened():
    names = [f"{'a' * 30}(size={size}, {'b' * 30})" for size in (3, 5)]
    assert len(set(shortened(names))) == 2
    assert max(map(len, shortened(names))) <= 36
    specs = ["bait(candidates=100, form=binary)", *(f"eer(candidates=100, k={k})" for k in (1, 2))]
    assert shortened(specs) == ["bait(…)", "eer(k=1, …)", "eer(k=2, …)"]
    switches = [f"far_margin(central={on}, power={int(on)}.5)" for on in (True, False)]
    assert shortened(switches) == switches
    peers = [f"skactiveml(strategy={name}, n_jobs=1)" for name in ("ProbabilisticAL", "Falcun")]
    assert shortened(peers) == ["skactiveml(ProbabilisticAL, …)", "skactiveml(strategy=Falcun, …)"]


def test_objects_and_plugins_count_as_the_users_own():
    class Mine(albench.Strategy):
        def score(self, state):
            return state.X[state.unlabeled, 0]

    strategies = {"mine": Mine(), "spec": "margin", "made": albench.make("strategy", "entropy")}
    results = albench.compare(albench.Dataset(*blobs()), strategies, seeds=1, budget=12, jobs=1)
    assert results.manifest["own_strategies"] == ["mine"]
    assert results.plot_picks()._repr_png_().startswith(b"\x89PNG")

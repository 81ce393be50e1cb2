"""What a reader finds first, and that all formats agree on order and names."""

import dataclasses
import io
import json
import re
import textwrap

import numpy as np
import pandas as pd
import pytest

import albench
from albench.report import paper, tables
from albench.report.data import as_csv, as_json
from albench.report.latex import as_latex
from albench.report.markdown import as_markdown
from albench.report.page import as_page
from albench.report.verdict import paragraphs
from tests.analysis.curves import noise, with_gains
from tests.samples import made_up

LONG = "variance_reduction(candidates=100, form=per_class, sample=200)"


@pytest.fixture(scope="module")
def suite():
    """40 entrants on 14 data sets, of which d0 is at chance. The newcomer is the 18th."""
    rng = np.random.default_rng(0)
    names = ["random", LONG, *(f"s{i}" for i in range(2, 40)), "full"]
    names[18] = "mine"
    gains = np.array([0, *np.linspace(0.08, -0.01, 39), 0.1])[:, None]
    curves = noise(0, 14, 41, 5, spread=0.002) + 0.2
    curves += (gains + rng.normal(0, 0.001, (41, 14))).T[..., None, None]
    curves[0] = 0.5 + (curves[0] - curves[0].mean()) / 100
    parts = {"development": ["d0", "d1", "d2"], "confirmation": [f"d{i}" for i in range(3, 14)]}
    facts = {"suite": "tables 1", "newcomers": ["mine"], "references": ["full"], "parts": parts}
    notes = ["Published runs stand for the suite's entrants. " * 3]
    return made_up(curves, names, metric="balanced_accuracy", notes=notes, **facts)


def test_a_newcomer_comes_first_and_all_fits_one_screen(suite):
    lines = repr(suite).splitlines()
    assert lines[0].startswith("mine is 18th of 40 by AULC, and beats random (gain +0.03")
    assert sum(len(textwrap.wrap(line, 100)) or 1 for line in lines) <= 24
    assert "and 18th on the confirmation sets" in repr(suite)
    assert "these seeds and sets detect a difference in AULC of" in repr(suite)
    rows = [line.split()[:2] for line in lines if re.match(r"\d+  ", line)]
    assert [row[0] for row in rows] == ["1", "2", "3", "18", "35"]
    assert rows[3][1] == "►"


def test_a_suites_leaderboards_fit_the_width_of_a_page(suite):
    assert [table.fits for table in paper.leaderboards(suite._study)] == [True, True]


def test_a_hint_about_one_of_many_data_sets_comes_after_the_verdict(suite):
    assert "learns nothing" not in suite.verdict + repr(suite)
    text = as_markdown(suite._study)
    assert text.index("learns nothing") > text.index("## Method")


def test_every_format_has_one_order_and_shows_the_column_that_gives_it():
    gains = np.random.default_rng(0).normal(0, 0.02, (5, 12))
    gains[0] = [0.5, *[-0.03] * 11]
    results = with_gains(gains)
    order, board = results.leaderboard.strategy.tolist(), results._study.boards[0]
    assert order[0] == "s1"
    assert not results.leaderboard.mean_rank.is_monotonic_increasing
    assert pd.read_csv(io.StringIO(as_csv(results.leaderboard))).aulc.is_monotonic_decreasing
    for table in [*tables.answers(board), tables.summaries(board)]:
        assert [row[0] for row in table.rows] == order
        areas = [float(row[table.header.index("AULC")]) for row in table.rows]
        assert areas == sorted(areas, reverse=True)
    for table in [*paper.leaderboards(results._study), paper.at_budgets(results._study, board)]:
        assert [row[0].text for row in table.rows] == order


def test_the_final_score_stands_beside_the_aulc():
    curves = noise(0, 1, 2, 4)
    results = made_up(curves)
    cells = f"{np.trapezoid(curves[0, 1]).mean() / 11:.4f} {curves[0, 1, :, -1].mean():.4f}"
    latex = as_latex(paper.leaderboards(results._study))
    for text in (repr(results), as_markdown(results._study), latex):
        assert cells in re.sub(r"[ |&]+", " ", text)


def test_the_users_own_row_is_marked_in_every_table():
    results = with_gains(np.full((2, 9), 0.1), own_strategies=["s2"])
    study, board = results._study, results._study.boards[0]
    rows = [line for line in as_markdown(study).splitlines() if re.match(r"\| \W*s2", line)]
    assert len(rows) == 4
    assert all(row.startswith("| ► **s2** |") for row in rows)
    latex = [*paper.leaderboards(study), paper.by_dataset(study, board), paper.penalties(board)]
    for table in [*latex, paper.at_budgets(study, board)]:
        assert re.findall(r"textbf{\$.triangleright\$ (?:\d. )?(\w+)}", as_latex([table])) == ["s2"]
    page = as_page(study)
    assert page.count("<b>► s2</b>") == page.count('data-entrant="2"') > 9


def test_a_sweep_has_one_verdict_and_each_variant_one_name():
    names = ["random", "mine(size=3)", "mine", "mine(size=7)", "mine(size=9)"]
    facts = {"sweeps": {"mine(size=sweep(3, 5, 7, 9))": names[1:]}, "own_strategies": names[1:]}
    results = with_gains([[0.1], [0.2], [0.05], [0.02]], names=names, **facts)
    assert repr(results).startswith("mine(size=5) is 1st of 5 by AULC, and beats random")
    assert repr(results).count("by AULC") == repr(results).count("best of 4 variants") == 1
    latex = as_latex(paper.leaderboards(results._study))
    for text in (repr(results), as_markdown(results._study), latex, as_page(results._study)):
        assert not re.search(r"(?<!-s )\bmine\b(?!\(|&#39;)", text)


@pytest.mark.parametrize("seeds", [2, 3])
def test_few_seeds_get_a_caution_and_no_forecast(seeds):
    curves = noise(0, 1, 2, seeds)
    curves[0, 1] += np.array([0.1, 0.06, 0.02])[:seeds, None]
    results = made_up(curves)
    assert f"{seeds} seeds give only a first look" in results.verdict
    assert "would decide" not in results.verdict
    assert "Seeds needed" not in as_markdown(results._study)
    assert int(re.search(r"--seeds (\d+) or more", repr(results))[1]) >= 10


def test_a_long_schedule_of_batches_is_summed_up():
    study = with_gains([0.1])._study
    for sizes, words in (([1] * 20 + [2] * 10 + [4] * 5 + [8], "1 to 8"), ([5, 5, 9], "5, then 9")):
        study.manifest.options = dataclasses.replace(study.manifest.options, batch_size=sizes)
        assert tables.protocol(study).endswith(f"batches of {words}.")


def test_notes_and_failures_name_their_model():
    class Picky(albench.Strategy):
        def score(self, state):
            if len(state.labeled) and state.predictions.proba.min() == 0:
                raise ValueError("not with this one")
            return np.zeros(len(state.unlabeled))

    options = {"seeds": 2, "budget": 12, "jobs": 1}
    results = albench.compare("iris", {"picky": Picky()}, ["logistic", "knn"], **options)
    notes = json.loads(as_json(results._study))["notes"]
    assert [note.split(",")[0] for note in notes if "same score" in note] == ["picky with logistic"]
    assert tables.failures(results._study).rows[0][:2] == ["knn", "picky"]


def test_a_brief_verdict_says_how_many_seeds_would_decide_for_the_users_own():
    results = with_gains([[0.01], [0.3]], spread=0.05, own_strategies=["s1"])
    row = results.leaderboard.set_index("strategy").loc["s1"]
    assert row.finding == "inconclusive"
    first, *_ = paragraphs(results._study.boards[0], brief=True)
    assert f"About {row.seeds_needed:,.0f} seeds would decide that." in first


def test_the_figure_of_times_says_if_some_were_taken_on_another_machine():
    for published in ({}, {"s1": ""}):
        note = with_gains([[0.1], [0.2]], published=published).plot_time().note
        assert ("timed on the machine that published" in note) == bool(published)

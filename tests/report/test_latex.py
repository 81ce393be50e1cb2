import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import albench
from albench.analysis.budgets import mean_gain_curve
from albench.analysis.penalties import penalty_matrix
from albench.report import paper
from albench.report.latex import as_latex, escaped
from tests.report.conftest import CROWD, SETS
from tests.samples import blobs, made_up

needs_latex = pytest.mark.skipif(
    not (shutil.which("pdflatex") and shutil.which("pdftotext")),
    reason="pdflatex and poppler are not installed",
)


def noisy(seed=0, shape=(2, 3, 5, 9)):
    """Curves from 10 to 18 labels. Each entrant is better than the one before it."""
    rng = np.random.default_rng(seed)
    return 0.5 + 0.04 * np.arange(shape[1])[:, None, None] + rng.normal(0, 0.03, shape)


def cells_of(make, results, *arguments):
    """By the name of the row, and then the heading of the column."""
    table = make(results._study, results._study.boards[0], *arguments)
    return {name.text: dict(zip(table.header[1:], row, strict=True)) for name, *row in table.rows}


def compiled(folder, name):
    """The text of the PDF. Nothing may stick out of its page."""
    command = ["pdflatex", "-no-shell-escape", "-halt-on-error", "-interaction=nonstopmode", name]
    done = subprocess.run(command, cwd=folder, capture_output=True, check=False)
    log = done.stdout.decode(errors="replace")
    assert done.returncode == 0, log[-1000:]
    assert "Overfull" not in log
    assert "too large" not in log
    return subprocess.check_output(
        ["pdftotext", "-layout", f"{name}.pdf", "-"], cwd=folder
    ).decode()


def test_the_table_of_data_sets_has_means_and_deviations_with_the_best_in_bold():
    curves = noisy()
    cells = cells_of(paper.by_dataset, made_up(curves, references=["s2"]))
    areas = 100 * (curves[..., 1:] + curves[..., :-1]).mean(axis=3) / 2
    assert list(cells) == ["s1", "random", "s2 (reference)"]
    own = areas[1, 1]
    assert cells["s1"]["d1"] == (f"{own.mean():.1f}", f"{own.std(ddof=1):.1f}", True)
    assert cells["random"]["Mean"].text == f"{areas[:, 0].mean():.1f}"
    assert [row["d0"].bold for row in cells.values()] == [True, False, False]


def test_the_lowest_error_is_bold_and_a_failure_never_is():
    curves = 40 * noisy()
    curves[0, 0, 2] = np.nan
    cells = cells_of(paper.by_dataset, made_up(curves, higher=False, baseline="s2"))
    assert [cells[name]["d1"].bold for name in ("random", "s1", "s2")] == [True, False, False]
    assert cells["random"]["d0"] == ("failed", "", False)
    assert cells["s1"]["d0"].bold


def test_scores_at_budgets_are_those_of_the_curves():
    curves = noisy()
    cells = cells_of(paper.at_budgets, made_up(curves), [18, 12.5])
    assert {budget: cell.text for budget, cell in cells["s2"].items()} == {
        "12.5": f"{100 * curves[:, 2, :, 2].mean():.1f}",
        "18": f"{100 * curves[:, 2, :, 8].mean():.1f}",
    }


def test_a_search_is_reported_at_shares_of_each_data_sets_size():
    datasets = [albench.Dataset(*blobs(rows), f"n{rows}") for rows in (60, 120)]
    options = {"scenario": "search", "initial": 2, "batch_size": 2, "seeds": 2, "jobs": 1}
    results = albench.compare(datasets, "random", **options)
    study, board = results._study, results._study.boards[0]
    assert paper.at_budgets_by_dataset(study, board).header[1:] == [
        "6",
        "14",
        "30",
        "12",
        "30",
        "60",
    ]
    halves = results.curves[
        results.curves.dataset == "n" + (2 * results.curves.n_labeled).astype(str)
    ]
    cell = cells_of(paper.at_budgets, results)["random"]["50%"]
    assert float(cell.text) == pytest.approx(100 * halves.value.mean(), abs=0.05)
    assert "rows read" in [text.get_text() for text in results.plot_curves("n60").texts]


def test_a_budget_beyond_the_curves_is_refused_before_a_file_is_written(tmp_path):
    with pytest.raises(albench.InputError, match="from 10 to 18"):
        made_up(noisy()).write_report(tmp_path, at=[19])
    assert list(tmp_path.iterdir()) == []


@given(st.integers(0, 1000), st.booleans())
def test_the_penalty_matrix_counts_scipys_t_tests(seed, higher):
    curves = noisy(seed)
    found = penalty_matrix(made_up(curves, higher=higher)._study.boards[0])
    for row, column in ((0, 1), (1, 0), (2, 1), (0, 2)):
        test = stats.ttest_rel(curves[:, row, :, 1:], curves[:, column, :, 1:], axis=1)
        leads = (test.pvalue < 0.05) & ((test.statistic > 0) == higher)
        assert found[row, column] == pytest.approx(leads.mean(axis=1).sum())


def test_the_mean_gain_curve_of_one_data_set_has_the_paired_t_interval():
    curves = noisy(shape=(1, 2, 12, 4))
    curve = mean_gain_curve(made_up(curves)._study.boards[0].datasets)
    low, high = stats.ttest_rel(curves[0, 1], curves[0, 0]).confidence_interval()
    assert curve.band.low[1] == pytest.approx(low)
    assert curve.band.high[1] == pytest.approx(high)


def test_users_text_stays_text():
    assert escaped("a&b_c%d|e") == r"a\&b\_c\%d\textbar{}e"
    assert escaped(r"\input{x} é日") == r"\textbackslash{}input\{x\} é{[}U+65E5{]}"


@needs_latex
@pytest.mark.slow
@pytest.mark.parametrize("name", ["leaderboard", "figures/captions"])
def test_a_file_compiles_alone(folder, tmp_path, name):
    target = shutil.copytree(folder, tmp_path / "out") / name
    assert "alert(1)" in compiled(target.parent, target.name)


@needs_latex
@pytest.mark.slow
@pytest.mark.parametrize("columns", ["onecolumn", "twocolumn"])
def test_every_table_and_figure_goes_into_a_paper(folder, tmp_path, columns):
    shutil.copytree(folder, tmp_path / "out")
    inputs = [rf"\input{{{p.relative_to(tmp_path).as_posix()}}}" for p in tmp_path.rglob("*.tex")]
    (tmp_path / "paper.tex").write_text(
        rf"\documentclass[{columns}]{{article}}\usepackage{{booktabs,graphicx}}"
        r"\usepackage[margin=1in]{geometry}\graphicspath{{out/figures/}}\begin{document}"
        + "\\clearpage\n".join(inputs)
        + r"\end{document}"
    )
    text = compiled(tmp_path, "paper")
    assert text.count("Figure ") == len(list((folder / "figures").glob("*.pdf")))
    assert text.count("Table ") >= len(inputs) - 1


@needs_latex
@pytest.mark.slow
def test_one_command_reports_a_sweep_against_margin_on_own_splits(cli, tmp_path):
    files = []
    for seed in range(3):
        X, y = blobs(80, seed=seed, gap=0.7)
        table = pd.DataFrame(X).add_prefix("x").assign(part=["train"] * 50 + ["test"] * 30, y=y)
        table.to_csv(f"set{seed}.csv", index=False)
        files += ["-d", f"set{seed}.csv"]
    options = ["--baseline", "margin", "--split-column", "part", "--metric", "accuracy"]
    options += ["--seeds", 2, "--budget", 20, "--batch-size", 5, "--jobs", 1, "--out", "out"]
    assert cli("compare", *files, "-s", "qbc(size=sweep(3, 5))", *options).exit_code == 0
    tables = compiled(tmp_path / "out" / "tables", "datasets-logistic-accuracy")
    assert all(name in tables for name in ("qbc(size=3)", "qbc(size=5)", "margin", "set2"))
    figures = " ".join(compiled(tmp_path / "out" / "figures", "captions").split())
    assert "Figure 1: Gain in accuracy over margin" in figures


@needs_latex
@pytest.mark.slow
def test_tables_of_30_entrants_on_14_data_sets_fit_the_page_whole(crowd, tmp_path):
    study, board = crowd._study, crowd._study.boards[0]
    tables = [paper.by_dataset(study, board), paper.at_budgets_by_dataset(study, board)]
    tables += [*paper.leaderboards(study), paper.penalties(board)]
    # Without graphicx nothing can shrink, so whatever is too wide for the page shows as overfull.
    source = as_latex(tables).replace(",graphicx", "").replace(r"\makebox[\linewidth]", r"\mbox")
    (tmp_path / "wide.tex").write_text(source, encoding="utf-8")
    text = compiled(tmp_path, "wide").replace("_", " ")
    assert all(name.replace("_", " ") in text for name in [*CROWD, *SETS[:10]])
    assert text.count("±") > len(CROWD) * len(SETS) * 3


def test_failing_is_not_the_way_to_the_best_penalty():
    curves = noisy()
    curves[0, 2, 0] = np.nan
    curves[1, 2] = np.nan
    board = made_up(curves)._study.boards[0]
    assert penalty_matrix(board)[:2, 2].tolist() == [2, 2]
    *rows, means = paper.penalties(board).rows
    place = next(place for place, row in enumerate(rows, 1) if row[0].text.endswith("s2"))
    assert means[place] == ("2.00", "", False)


def test_one_variant_of_a_sweep_keeps_its_value_and_its_reminder():
    names, sweep = ["random", "qbc(size=3)", "qbc"], "qbc(size=sweep(3, 5))"
    whole = made_up(noisy(), names, sweeps={sweep: names[1:]})
    part = whole.reanalyse(only="qbc(size=5)")
    for results in (whole, part, part.reanalyse(only=sweep)):
        study = results._study
        table = paper.by_dataset(study, study.boards[0])
        assert table.rows[0][0].text == "qbc(size=5)"
        assert "chosen on the same data" in table.caption
        assert "qbc(size=5) ranks first" in repr(results)


def test_the_spread_of_a_mean_over_data_sets_is_that_over_seeds():
    curves = noisy()
    study = made_up(curves, higher=False)._study
    by_seed = curves[:, 0, :, -1].mean(axis=0)
    (row,) = (r for r in paper.at_budgets(study, study.boards[0]).rows if r[0].text == "random")
    assert row[-1].spread == f"{by_seed.std(ddof=1):.{len(row[-1].spread) - 2}f}"


def test_no_line_of_a_name_ends_with_a_lone_bracket():
    study = made_up(
        noisy(), ["random", "a", "greedy(candidates=4)"], references=["greedy(candidates=4)"]
    )._study
    assert r" \\(reference)" in as_latex([paper.by_dataset(study, study.boards[0])])

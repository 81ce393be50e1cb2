import json
import re
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from markdown_it import MarkdownIt

import albench
from tests.report.conftest import HOSTILE
from tests.samples import made_up


def test_every_file_is_written(folder):
    names = {path.name for path in folder.iterdir()}
    assert names > {"runs.sqlite", "manifest.json", "report.html", "per_dataset.csv"}
    assert names > {f"leaderboard.{kind}" for kind in ("md", "csv", "json", "tex")}
    figures = {(path.name.split("-")[0], path.suffix) for path in (folder / "figures").glob("*-*")}
    kinds = ("overview", "curves", "gain", "ranks", "wins", "penalties", "time", "picks")
    assert figures == {(kind, suffix) for kind in kinds for suffix in (".png", ".pdf")}


def test_json_and_csv_hold_the_leaderboard_and_no_formula(folder):
    board = albench.load(folder).leaderboard
    text = (folder / "leaderboard.json").read_text(encoding="utf-8")
    from_json = pd.DataFrame(json.loads(text, parse_constant=pytest.fail)["leaderboard"])
    from_csv = pd.read_csv(folder / "leaderboard.csv")
    assert from_json.strategy.tolist() == board.strategy.tolist()
    assert from_csv.strategy.tolist() == board.strategy.replace("=1+1", "'=1+1").tolist()
    assert np.allclose(from_csv.gain, board.gain, equal_nan=True)
    assert np.allclose(from_json.gain, board.gain, equal_nan=True)


def test_names_stay_text_in_markdown(folder):
    text = (folder / "leaderboard.md").read_text(encoding="utf-8")
    tokens = MarkdownIt().enable(["table", "strikethrough"]).parse(text)
    pieces = [child for token in tokens for child in token.children or ()]
    assert {piece.type for piece in pieces} == {"text", "strong_open", "strong_close"}
    bold = {after.content for one, after in pairwise(pieces) if one.type == "strong_open"}
    assert bold == {HOSTILE[3]}
    assert {piece.content for piece in pieces} > set(HOSTILE)


def test_names_stay_text_in_the_terminal_and_a_notebook(folder):
    results = albench.load(folder)
    assert all(name in repr(results) for name in HOSTILE)
    assert "\x1b" not in repr(results)
    assert "&lt;script&gt;" in results._repr_html_()
    assert "<script" not in results._repr_html_()
    assert "<img" not in results._repr_html_()


@pytest.mark.slow
@pytest.mark.parametrize("case", ["alone", "one point", "ties", "baseline fails", "all fail"])
def test_a_comparison_with_little_to_show_is_reported(case, tmp_path):
    shape = {"alone": (1, 1, 1, 3), "one point": (1, 2, 2, 1)}.get(case, (2, 2, 2, 3))
    curves = np.zeros(shape) if case == "ties" else np.random.default_rng(0).random(shape)
    curves[:, : {"baseline fails": 1, "all fail": 2}.get(case, 0)] = np.nan
    made_up(curves).write_report(tmp_path)
    assert len(list(tmp_path.glob("figures/*.pdf"))) == (0 if case == "all fail" else 7)
    for written in tmp_path.rglob("*.tex"):
        assert not re.search(r"\bnan\b", written.read_text(encoding="utf-8"))


@pytest.mark.slow
def test_report_rebuilds_the_same_files(cli, folder, tmp_path):
    assert cli("report", folder, "--out", "again").exit_code == 1
    for name in ("leaderboard.md", "leaderboard.json", "report.html", "manifest.json"):
        assert (tmp_path / "again" / name).read_bytes() == (folder / name).read_bytes()
    assert albench.load("again").curves.equals(albench.load(folder).curves)

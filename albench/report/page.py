"""report.html: one file that needs no network. Tables are made here, and charts by its script."""

import base64
import io
from typing import Any

import jinja2
import numpy as np

from albench.analysis.findings import BETTER, EQUAL, WORSE
from albench.analysis.leaderboard import Leaderboard
from albench.analysis.penalties import METHOD, column_means, penalty_matrix
from albench.analysis.questions import Answer
from albench.analysis.study import Study
from albench.analysis.sweeps import ablations, oracle_boards
from albench.report import captions, sweeps, tables
from albench.report.advice import advice
from albench.report.chart_data import chart_data
from albench.report.figures.gallery import oracle_figure, sensitivity_figure
from albench.report.notes import notes
from albench.report.tables import TextTable
from albench.report.verdict import paragraphs
from albench.report.wording import OWN_MARK, number, printable

_MARKS = {BETTER: " ▲", WORSE: " ▼", EQUAL: " ="}

_templates = jinja2.Environment(
    loader=jinja2.PackageLoader("albench.report"),
    autoescape=True,
    trim_blocks=True,
    lstrip_blocks=True,
    undefined=jinja2.StrictUndefined,
)
_templates.globals["OWN_MARK"] = OWN_MARK
_templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}


def as_page(study: Study) -> str:
    boards = [
        {
            **_summary(study, board),
            "heading": tables.heading(board),
            "condition": board.condition,
            "bands": captions.bands(board.datasets),
            "questions": [tables.question(board, answer) for answer in tables.questions(board)],
            "baseline": board.baseline_name,
            "reminders": captions.reminders(board, [*board.order, *board.references]),
            "summaries": tables.summaries(board),
            "datasets": [tables.one_dataset(board, one) for one in board.datasets],
            "gains": tables.gains(board),
            "ranked": board.order.tolist(),
            "matrices": _matrices(board),
            "ablations": _ablations(study, board),
        }
        for board in study.boards
    ]
    names = captions.entrant_names(study.boards[0]) if study.boards else []
    return _templates.get_template("report.html").render(
        boards=boards,
        data=chart_data(study),
        oracles=[_by_oracle(study, some) for some in oracle_boards(study.ranking_boards)],
        positions={printable(name): i for i, name in enumerate(names)},
        own=captions.own_names(study),
        notes=notes(study),
        references=list(map(printable, study.manifest.references)),
        extras=tables.extras(study),
        study=study,
        protocol=tables.protocol(study),
        method=tables.method(study),
        captions=captions,
    )


def as_fragment(study: Study) -> str:
    """The verdict and the leaderboard, for a notebook."""
    boards = [_summary(study, board) for board in study.ranking_boards]
    return _templates.get_template("notebook.html").render(
        boards=boards,
        extras=sweeps.sweep_tables(study) + tables.extras(study),
        notes=notes(study),
        own=captions.own_names(study),
        positions={},
        references=[],
    )


def _summary(study: Study, board: Leaderboard) -> dict[str, Any]:
    return {
        "verdict": paragraphs(board),
        "advice": advice(study, board),
        "answers": tables.answers(board),
    }


def _by_oracle(study: Study, boards: list[Leaderboard]) -> tuple[TextTable, Any]:
    """The baseline's AULC becomes the table's footer, so that it is not sorted among the gains."""
    table = sweeps.by_oracle(study, boards)
    table.footer = table.rows.pop()
    return table, _image(oracle_figure(study, boards))


def _ablations(study: Study, board: Leaderboard) -> list[tuple[TextTable, Any]]:
    """For each sweep its table and, in the metric that ranks, its figure."""
    ranks = board.metric == study.metrics[0]
    return [
        (sweeps.ablation_table(board, one), ranks and _image(sensitivity_figure(board, one)))
        for one in ablations(study.manifest, board)
    ]


def _image(figure: Any) -> dict[str, str]:
    png = io.BytesIO()
    figure.savefig(png, format="png", dpi=260)
    return {"png": base64.b64encode(png.getvalue()).decode(), "caption": figure.note}


def _matrices(board: Leaderboard) -> list[TextTable]:
    if len(board.order) < 2:
        return []
    return [*(_wins(board, answer) for answer in tables.questions(board)), _penalties(board)]


def _matrix(board: Leaderboard, title: str, cells: list[list[str]], meaning: str) -> TextTable:
    """``cells`` has a row and a column for each ranked entrant, in their order."""
    every_name = captions.entrant_names(board)
    names = [every_name[i] for i in board.order]
    rows = [[name, *row] for name, row in zip(names, cells, strict=True)]
    title = f"{title}, in {tables.heading(board)}"
    return TextTable(title, ["Strategy", *names], rows, key=[("Each number", meaning)])


def _wins(board: Leaderboard, answer: Answer) -> TextTable:
    def cell(row: int, column: int) -> str:
        mark = _MARKS.get(answer.outcome[row, column], "")
        return "" if row == column else f"{board.wins[row, column]}{mark}"

    ranked = board.order
    meaning = (
        f"On how many data sets, of {len(board.datasets)}, the row ranks above the column. The "
        f"test finds the row better (▲), worse (▼) or equal within {board.margin:.2g} (=). With no "
        "mark it is inconclusive, or runs failed."
    )
    cells = [[cell(row, column) for column in ranked] for row in ranked]
    return _matrix(board, f"{tables.question(board, answer)}: every pair", cells, meaning)


def _penalties(board: Leaderboard) -> TextTable:
    ranked = board.order
    square = penalty_matrix(board)[np.ix_(ranked, ranked)]
    cells = [[number(value, ".2f") for value in row] for row in square]
    table = _matrix(board, "Penalty matrix", cells, METHOD)
    table.footer = ["Column mean", *(f"{mean:.2f}" for mean in column_means(square))]
    return table

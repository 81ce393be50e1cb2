"""The tables that a paper needs. `latex` sets them."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from albench.analysis.blocks import sum_by_seed
from albench.analysis.budgets import checked_budgets, nearest_evaluation, scores_at
from albench.analysis.leaderboard import Leaderboard
from albench.analysis.penalties import METHOD, column_means, penalty_matrix
from albench.analysis.scores import DatasetScores
from albench.analysis.study import Study
from albench.contracts.arrays import Floats
from albench.report import captions, tables
from albench.report.latex import Cell, Table
from albench.report.wording import MISSING, OWN_MARK, number

#: What a column of a table averages: for each data set, its runs' scores (entrants, seeds).
Column = list[tuple[DatasetScores, Floats]]

_WITHIN = "A score is that of the last evaluation within the budget."
_NEAREST = "A score is that of the evaluation nearest to the share of each data set's budget."
_NOT_IN_PRINT = "Mean rank", "Group", "Seeds needed", "Sets needed", "Fallback"
_SHARES = 0.25, 0.5, 1.0


def leaderboards(study: Study) -> list[Table]:
    """For each model and metric, a table for each question that can be answered."""
    found = []
    for board in study.boards:
        for answer in tables.questions(board):
            table = tables.answer(board, answer).without(*_NOT_IN_PRINT)
            caption = (
                f"{table.title}. {tables.protocol(study)} Gains are in AULC over "
                f"{board.baseline_name}. {answer.method} {table.note} "
                f"{_reminders(board, list(board.order))}"
            )
            names = _names(board)
            rows = [
                [names[entrant], *map(Cell, row[1:])]
                for entrant, row in zip(board.order, table.rows, strict=True)
            ]
            found.append(Table(caption.strip(), table.header, rows))
    return found


def _names(board: Leaderboard, prefixes: Mapping[int, str] | None = None) -> list[Cell]:
    """For each entrant, the cell that names it."""
    cells = []
    for i, name in enumerate(captions.entrant_names(board)):
        text = (prefixes or {}).get(i, "") + name + " (reference)" * (i in board.references)
        cells.append(Cell(f"{OWN_MARK} {text}" if i in board.own else text))
    return cells


def _reminders(board: Leaderboard, shown: list[int]) -> str:
    own = f"{OWN_MARK} marks our own. " * bool(board.own)
    return (own + captions.reminders(board, shown)).strip()


def by_dataset(study: Study, board: Leaderboard) -> Table:
    """Strategies by data sets, or the reverse if only that fits the page in one piece."""
    header, columns = [one.name for one in board.datasets], [[(d, d.aulc)] for d in board.datasets]
    if len(columns) > 1:
        header, columns = [*header, "Mean"], [*columns, [column[0] for column in columns]]
    table = _scores(
        study, board, "Area under the learning curve of {score} on each data set", header, columns
    )
    lines = zip(table.header, *table.rows, strict=True)
    (_, *names), *rows = ([Cell(first), *rest] for first, *rest in lines)
    header = ["Data set", *(name.text for name in names)]
    turned = Table(table.caption, header, rows, footer=int(len(columns) > 1))
    return turned if turned.fits and not table.fits else table


def at_budgets(study: Study, board: Leaderboard, chosen: Sequence[float] = ()) -> Table:
    """Strategies by budgets, averaged over the data sets."""
    own = [_budgets(study, board, one, chosen) for one in board.datasets]
    if alike := all(budgets == own[0] for budgets in own):
        steps = {_amount(budget): [budget] * len(own) for budget in own[0]}
    else:
        steps = {
            f"{share:.0%}": [nearest_evaluation(one, share) for one in board.datasets]
            for share in _shares(study)
        }
    columns = [
        [(one, scores_at(one, budget)) for one, budget in zip(board.datasets, step, strict=True)]
        for step in steps.values()
    ]
    over = ", as a mean over the data sets" if len(board.datasets) > 1 else ""
    title = "Scores in {score} at several budgets" + over
    table = _scores(study, board, title, list(steps), columns, _WITHIN if alike else _NEAREST)
    unit = captions.spent(study).capitalize() if alike else "Share of the budget"
    table.groups = ["", *[unit] * len(steps)]
    return table


def at_budgets_by_dataset(study: Study, board: Leaderboard, chosen: Sequence[float] = ()) -> Table:
    """Strategies by the budgets of each data set."""
    pairs = [(one, at) for one in board.datasets for at in _budgets(study, board, one, chosen)]
    columns = [[(one, scores_at(one, budget))] for one, budget in pairs]
    title = f"Scores in {{score}} on each data set, by {captions.spent(study)}"
    table = _scores(study, board, title, [_amount(b) for _, b in pairs], columns, _WITHIN)
    table.groups = ["", *(one.name for one, _ in pairs)]
    return table


def _shares(study: Study) -> tuple[float, ...]:
    """Of the budget. A search that reads every row finds everything, whatever its strategy."""
    options = study.manifest.options
    return (0.1, 0.25, 0.5) if (options.scenario, options.budget) == ("search", "all") else _SHARES


def _budgets(
    study: Study, board: Leaderboard, scores: DatasetScores, chosen: Sequence[float]
) -> list[float]:
    usual = {nearest_evaluation(scores, share) for share in _shares(study)}
    return checked_budgets(board.datasets, chosen) or sorted(usual)


def penalties(board: Leaderboard) -> Table:
    ranked = list(board.order)
    square = penalty_matrix(board)[np.ix_(ranked, ranked)]
    names = _names(board, {i: f"{place}. " for place, i in enumerate(ranked, 1)})
    rows = [
        [names[i], *(Cell(number(value, ".2f")) for value in row)]
        for i, row in zip(ranked, square, strict=True)
    ]
    means = column_means(square).round(2)
    rows.append([Cell("Column mean"), *(Cell(f"{v:.2f}", bold=v == means.min()) for v in means)])
    caption = f"Penalty matrix of {board.measure} with {captions.evidence(board)}. {METHOD}"
    return Table(caption, ["Strategy", *map(str, range(1, len(ranked) + 1))], rows, footer=1)


def _amount(budget: float) -> str:
    return f"{round(budget, 2):,.12g}"


def _scores(
    study: Study,
    board: Leaderboard,
    title: str,
    header: list[str],
    columns: list[Column],
    remark: str = "",
) -> Table:
    """A row for each entrant, with its mean ± sd over seeds. The references come last."""
    entrants = list(board.order) + board.references
    percent = _in_percent(study, board)
    summaries = [_summary(column, 100 if percent else 1) for column in columns]
    # Percentages share their decimals. On other scales, each data set may need its own.
    shared = max(_decimals(*np.hstack(summaries)), 1) if percent else None
    cells = [
        _cells(board, column, summary, shared or _decimals(*summary))
        for column, summary in zip(columns, summaries, strict=True)
    ]
    names = _names(board)
    rows = [[names[i], *(column[i] for column in cells)] for i in entrants]
    score = f"{captions.score(board)}{' × 100' if percent else ''}"
    sentences = [
        f"{title.format(score=score)}, with {captions.conditions(board)}.",
        "Mean ± standard deviation over seeds. Bold marks the best mean, and does not imply a "
        "significant difference.",
        remark,
        tables.protocol(study),
        _reminders(board, entrants),
    ]
    caption = " ".join(filter(None, sentences))
    return Table(caption, ["Strategy", *header], rows, footer=len(board.references))


def _in_percent(study: Study, board: Leaderboard) -> bool:
    """Scores such as accuracy are. It depends on whole curves, so that all tables agree."""
    unitless = all(facts.spread is None for facts in study.manifest.datasets.values())
    return unitless and board.sign > 0 and all(np.abs(d.values).max() <= 1 for d in board.datasets)


def _summary(column: Column, factor: float) -> Floats:
    """Means and standard deviations, (2, entrants).

    Over several data sets, they are those of each seed's mean.
    """
    means = np.mean([runs.mean(axis=1) for _, runs in column], axis=0)
    spreads = np.full(len(means), np.nan)
    if all(len(one.seeds) > 1 for one, _ in column):
        total = sum_by_seed([one for one, _ in column], [runs for _, runs in column])
        spreads = total.std(axis=1, ddof=1) / len(column)
    return np.array([factor * means, factor * spreads])


def _decimals(means: Floats, spreads: Floats) -> int:
    """Enough to show the noise between seeds, but at least three digits in all and at most six."""
    size = float(np.abs(means).max()) or 1.0
    noise = size * float(np.nan_to_num(np.median(spreads) / size).round(12)) or size / 100
    whole_digits = math.floor(math.log10(size)) + 1
    wanted = 1 - math.floor(math.log10(2 * noise))
    return max(min(max(wanted, 3 - whole_digits), 6 - whole_digits), 0)


def _cells(board: Leaderboard, column: Column, summary: Floats, decimals: int) -> list[Cell]:
    """For each entrant. All that print as the best mean are bold."""
    (means, spreads), form = summary, f".{decimals}f"
    failed = np.any([one.failed for one, _ in column], axis=0)
    texts = [number(mean, form) for mean in means]
    contenders = [i for i in board.order if not failed[i]]
    best = texts[max(contenders, key=lambda i: board.sign * means[i])] if contenders else None
    return [
        Cell("failed")
        if failed[i]
        else Cell(text, number(spread, form).strip(MISSING), text == best and i in contenders)
        for i, (text, spread) in enumerate(zip(texts, spreads, strict=True))
    ]

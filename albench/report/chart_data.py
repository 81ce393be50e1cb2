"""What the page's script needs to draw its charts, as plain lists and numbers."""

from typing import Any

import numpy as np

from albench.analysis.budgets import mean_gain_curve
from albench.analysis.findings import BETTER, EQUAL, WORSE
from albench.analysis.leaderboard import Leaderboard
from albench.analysis.questions import Answer
from albench.analysis.scores import DatasetScores
from albench.analysis.study import Study
from albench.contracts.arrays import Floats, Ints
from albench.report import captions, style, tables
from albench.report.picks import background, colouring, picks
from albench.report.wording import interval, number, p_value, printable, shortened

_POINTS = 100


def chart_data(study: Study) -> dict[str, Any]:
    """Lists with an item for each entrant follow ``study.strategies``."""
    if not study.boards:
        return {"strategies": [], "boards": []}
    mapped = [name for name in study.manifest.datasets if name in study.comparison.maps]
    names = captions.entrant_names(study.boards[0])
    short = shortened(names)
    return {
        "strategies": [
            {
                "name": printable(names[i]),
                "short": short[i],
                "role": study.manifest.role(study.strategies[i]),
                "own": i in study.boards[0].own,
                "look": _look(look),
            }
            for i, look in enumerate(style.styles(study))
        ],
        "faint": _look(style.FAINT),
        "grey": style.GREY,
        "mostBands": style.MOST_BANDS,
        "spent": captions.spent(study),
        "boards": [_board(study, board) for board in study.boards],
        "maps": [_map(study, name) for name in mapped],
    }


def _look(own: style.Style) -> dict[str, Any]:
    return {"colour": own.colour, "dashes": own.dashes, "width": round(1.7 * own.width, 1)}


def _map(study: Study, dataset: str) -> dict[str, Any]:
    (pool, classes), (colours, meaning) = background(study, dataset), colouring(study, dataset)
    conditions = [one for one in study.manifest.conditions if (dataset, one) in study.paired]
    return {
        "dataset": dataset,
        "pool": _rounded(pool),
        "classes": classes.tolist(),
        "colours": colours,
        "meaning": meaning,
        "picks": [[one, [*map(_rounded, picks(study, dataset, one))]] for one in conditions],
    }


def _board(study: Study, board: Leaderboard) -> dict[str, Any]:
    lineup, curve = style.Lineup(study, board), mean_gain_curve(board.datasets)
    kept, table = _thinned(curve.axis), board.table.sort_index()
    return {
        "model": board.condition,
        "metric": board.metric,
        "score": captions.score(board),
        "gain": f"gain over {board.baseline_name}",
        "order": lineup.ranked + lineup.references,
        "highlighted": lineup.highlighted,
        "failed": board.failed.tolist(),
        "meanRanks": _rounded(board.mean_rank, 6),
        "sweeps": list(board.sweeps.values()),
        "overview": {
            "x": _rounded(curve.axis[kept], 6),
            "spent": captions.spent(study, curve.relative),
            "finished": table.aulc.notna().tolist(),
            "gain": [_rounded(part[:, kept]) for part in curve.band],
        },
        "answers": [_answer(board, answer) for answer in tables.questions(board)],
        "aulc": _rounded(table.aulc.to_numpy(), 6),
        "milliseconds": _rounded(1000 * table.query_seconds.to_numpy(), 9),
        "datasets": [_dataset(one) for one in board.datasets],
    }


def _answer(board: Leaderboard, answer: Answer) -> dict[str, Any]:
    table = board.table.sort_index()
    gains = (table.gain if answer is board.these else table.similar_gain).to_numpy()
    squares = answer.low, answer.high, answer.p, answer.outcome
    low, high, p, outcome = (one[:, board.baseline] for one in squares)
    texts = [
        [f"gain {number(gains[i], '+.4f')}"]
        + (
            [f"95% interval {interval(low[i], high[i])}", f"p {p_value(p[i])}: {outcome[i]}"]
            if outcome[i]
            else [f"{table.role[i]}: not tested"]
        )
        for i in range(len(gains))
    ]
    return {
        "label": captions.gain(board, answer),
        "groups": answer.groups,
        "gains": _rounded(np.column_stack([gains, low, high])),
        "decided": [found in (BETTER, WORSE, EQUAL) for found in outcome],
        "texts": texts,
    }


def _dataset(scores: DatasetScores) -> dict[str, Any]:
    kept, bounds = _thinned(scores.axis), scores.envelope
    return {
        "name": scores.name,
        "x": _rounded(scores.axis[kept], 6),
        "finished": scores.finished.tolist(),
        "curve": [_rounded(part[:, kept]) for part in scores.curve],
        "gain": [_rounded(part[:, kept]) for part in scores.gain_curve],
        "envelope": bounds
        and _rounded(np.array([bounds.worst, bounds.mean, bounds.best])[:, kept]),
    }


def _thinned(axis: Floats) -> Ints:
    return np.unique(np.linspace(0, len(axis) - 1, _POINTS + 1).round().astype(np.int64))


def _rounded(values: Floats, digits: int = 4) -> Any:
    """To so many digits of the largest. JSON has no NaN or infinity, so they become null."""
    largest = np.abs(values[np.isfinite(values)]).max(initial=0) or 1
    decimals = max(digits - 1 - int(np.floor(np.log10(largest))), 0)
    return np.ma.masked_invalid(values.astype(np.float64).round(decimals)).tolist()

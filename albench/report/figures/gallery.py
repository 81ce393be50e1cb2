"""All the figures of a report, each with the name of its file."""

from collections.abc import Iterator

from albench.analysis.study import Study
from albench.report.figures import curves, intervals, matrices, scatter
from albench.report.figures.canvas import Canvas
from albench.report.style import Lineup
from albench.report.wording import slugs


def all_figures(study: Study) -> Iterator[tuple[str, Canvas]]:
    """Learning curves for every metric, and the other figures for the one that ranks."""
    models, metrics = slugs(study.manifest.models), slugs(study.metrics)
    for board in study.boards:
        model, lineup, datasets = models[board.model], Lineup(study, board), board.datasets
        if ranks := board.metric == study.metrics[0]:
            yield f"overview-{model}", intervals.overview(study, board, lineup)
        name = f"curves-{model}-{metrics[board.metric]}"
        yield name, curves.curves(study, board, lineup, datasets)
        if not ranks:
            continue
        yield f"gain-{model}", curves.curves(study, board, lineup, datasets, gain=True)
        yield f"ranks-{model}", intervals.ranks(board, lineup)
        yield f"wins-{model}", matrices.wins(board, lineup)
        yield f"penalties-{model}", matrices.penalties(board, lineup)
        yield f"time-{model}", scatter.time(board, lineup)
        if datasets[0].name in study.comparison.maps:
            yield f"picks-{model}", scatter.picked(study, board, lineup, datasets[0].name)

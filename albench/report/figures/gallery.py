"""The figures by name. Matplotlib is loaded only when one is drawn."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, TypeVar

from albench.analysis.leaderboard import Leaderboard
from albench.analysis.scores import DatasetScores
from albench.analysis.study import Study
from albench.analysis.subsets import entrants_named
from albench.analysis.sweeps import Ablation, ablations, oracle_boards
from albench.contracts.errors import InputError, suggest
from albench.data.formats.options import listed
from albench.report.style import Lineup
from albench.report.sweeps import sweep_slugs
from albench.report.wording import slugs

if TYPE_CHECKING:
    from albench.report.figures.canvas import Canvas

KINDS = ("overview", "curves", "gain", "ranks", "wins", "penalties", "time", "picks")
SWEEP_KINDS = ("oracles", "sensitivity")

_Named = TypeVar("_Named")


def all_figures(study: Study) -> Iterator[tuple[str, "Canvas"]]:
    """Each with its file's name: curves for every metric, and the rest for the one that ranks."""
    conditions, metrics = slugs(list(study.manifest.conditions)), slugs(study.metrics)
    for board in study.boards:
        lineup = Lineup(study, board)
        for kind in KINDS if board.metric == study.metrics[0] else ["curves"]:
            if kind != "picks" or board.datasets[0].name in study.comparison.maps:
                name = f"{kind}-{conditions[board.condition]}" + f"-{metrics[board.metric]}" * (
                    kind == "curves"
                )
                yield name, _draw(kind, study, board, lineup, board.datasets)
    models, sweeps = slugs(study.manifest.models), sweep_slugs(study)
    for boards in oracle_boards(study.ranking_boards):
        yield f"oracles-{models[boards[0].model]}", oracle_figure(study, boards)
    for board in study.ranking_boards:
        for one in ablations(study.manifest, board):
            name = f"sensitivity-{sweeps[one.name]}-{conditions[board.condition]}"
            yield name, sensitivity_figure(board, one)


def oracle_figure(study: Study, boards: list[Leaderboard], only: Sequence[int] = ()) -> "Canvas":
    from albench.report.figures.sweeps import oracles

    return oracles(study, boards, Lineup(study, boards[0], only))


def sensitivity_figure(board: Leaderboard, ablation: Ablation) -> "Canvas":
    from albench.report.figures.sweeps import sensitivity

    return sensitivity(board, ablation)


def named_figure(
    study: Study,
    kind: str,
    only: str | Sequence[str],
    dataset: str | None = None,
    model: str | None = None,
    metric: str | None = None,
    oracle: str | None = None,
    sweep: str | None = None,
) -> "Canvas":
    """One of the `KINDS` or `SWEEP_KINDS`, for the names that a user gave."""
    if not study.boards:
        raise InputError("no run has finished, so there is nothing to draw.")
    boards = _named("metric", metric, _named("model", model, study.boards))
    board = _named("oracle", oracle, boards)[0]
    shown = [board.strategies.index(name) for name in entrants_named(study.manifest, listed(only))]
    if kind == "oracles":
        if not (several := oracle_boards(boards)):
            raise InputError("this figure needs several oracles. Repeat or sweep --oracle.")
        return oracle_figure(study, several[0], shown)
    if kind == "sensitivity":
        if not (swept := ablations(study.manifest, board)):
            raise InputError("these results hold no sweep, such as 'qbc(size=sweep(3, 5))'.")
        return sensitivity_figure(board, _named("name", sweep, swept)[0])
    datasets = _named("name", dataset, board.datasets)
    return _draw(kind, study, board, Lineup(study, board, shown), datasets)


def _draw(
    kind: str, study: Study, board: Leaderboard, lineup: Lineup, datasets: list[DatasetScores]
) -> "Canvas":
    from albench.report.figures import curves, intervals, matrices, ranks, scatter

    if kind in ("curves", "gain"):
        return curves.curves(study, board, lineup, datasets, gain=kind == "gain")
    if kind == "picks":
        return scatter.picked(study, board, lineup, datasets[0].name)
    if kind == "overview":
        return intervals.overview(study, board, lineup)
    if kind == "time":
        return scatter.time(study, board, lineup)
    others = {"ranks": ranks.ranks, "wins": matrices.wins, "penalties": matrices.penalties}
    return others[kind](board, lineup)


def _named(attribute: str, wanted: str | None, things: list[_Named]) -> list[_Named]:
    found = [thing for thing in things if wanted in (None, getattr(thing, attribute))]
    if not found:
        names = [getattr(thing, attribute) for thing in things]
        raise InputError(f"these results hold no {wanted!r}. {suggest(str(wanted), names)}")
    return found

"""The tables of sweeps: gains under each oracle, and a strategy's variants against the full one."""

from collections.abc import Collection, Iterator

from albench.analysis.findings import BETTER, FAILED, WORSE
from albench.analysis.leaderboard import Leaderboard
from albench.analysis.study import Study
from albench.analysis.sweeps import Ablation, Sweep, ablations, oracle_boards
from albench.report import captions
from albench.report.columns import COLUMNS
from albench.report.latex import Cell, Table
from albench.report.tables import TextTable, heading, protocol
from albench.report.wording import MISSING, OWN_MARK, interval, number, p_value, score, slugs

_MARKS = {BETTER: " ▲", WORSE: " ▼"}
_STRATEGY = "Strategy", COLUMNS["Strategy"].meaning


def oracle_sweep(study: Study, boards: list[Leaderboard]) -> tuple[Sweep, str]:
    """What varies between the oracles of these boards, and that in words."""
    sweep = Sweep.of(study.manifest, "oracle", [board.oracle for board in boards])
    if not sweep.parameters:
        return sweep, "oracle"
    oracle = study.manifest.parameters[f"oracle {boards[0].oracle}"][""]
    return sweep, f"{', '.join(sweep.parameters)} of the oracle {oracle}"


def by_oracle(study: Study, boards: list[Leaderboard]) -> TextTable:
    """A row for each strategy, best first on average, and a column for each oracle."""
    first, (sweep, varied) = boards[0], oracle_sweep(study, boards)
    names, baseline = captions.entrant_names(first), first.baseline
    rivals = [i for i in first.order if i != baseline]
    rivals.sort(key=lambda i: sum(list(board.order).index(i) for board in boards))
    rows = [[names[i], *(_gain(board, i) for board in boards)] for i in rivals]
    own = [score(board.table.aulc[baseline]) for board in boards]
    meaning = (
        f"The mean gain in AULC over {first.baseline_name} with that oracle, ± half its 95% "
        "interval, which is corrected for the number of strategies: ▲ if better, and ▼ if worse."
    )
    return TextTable(
        f"Gain over {first.baseline_name} by {varied}: {captions.score(first)} with {first.model}",
        ["Strategy", *(sweep.label(board.oracle) for board in boards)],
        [*rows, [f"AULC of {names[baseline]}", *own]],
        key=[_STRATEGY],
        note=meaning,
    )


def _gain(board: Leaderboard, entrant: int) -> str:
    answer, pair = board.these, (entrant, board.baseline)
    if answer.outcome[pair] == FAILED:
        return FAILED
    half = number((answer.high[pair] - answer.low[pair]) / 2)
    spread = f" ± {half}" if half != MISSING else ""
    return number(answer.gain[pair], "+.4f") + spread + _MARKS.get(answer.outcome[pair], "")


def ablation_table(board: Leaderboard, ablation: Ablation) -> TextTable:
    names, table, (full, *others) = captions.entrant_names(board), board.table, ablation.entrants
    tests = [[MISSING] * 3 + ["full method"]]
    for gain, low, high, p, outcome in zip(*ablation.against_full, strict=True):
        difference = MISSING if outcome == FAILED else number(gain, "+.4f")
        tests.append([difference, interval(low, high), p_value(p), outcome])
    rows = [
        [names[i], score(table.aulc[i]), *test]
        for i, test in zip([full, *others], tests, strict=True)
    ]
    key = [
        _STRATEGY,
        ("Against full", "The mean paired gain in AULC over the full method. Above 0 is better."),
        (
            "Full method",
            "The entrant in which each swept parameter has its default or, if there is none, the "
            "sweep's first variant.",
        ),
    ]
    return TextTable(
        f"Ablation of {names[full]}: {heading(board)}",
        ["Strategy", "AULC", "Against full", "95% interval", "p", "Finding"],
        rows,
        key=key,
        note="Intervals and p-values are of the paired difference from the full method, with "
        "Holm's correction over this table.",
    )


def sweep_tables(study: Study) -> list[TextTable]:
    """In the metric that ranks: the gains by oracle, and then the ablations."""
    ranking = study.ranking_boards
    return [by_oracle(study, boards) for boards in oracle_boards(ranking)] + [
        ablation_table(board, one) for board in ranking for one in ablations(study.manifest, board)
    ]


def for_paper(study: Study) -> Iterator[tuple[str, Table]]:
    """For every metric, each with its file's name."""
    manifest = study.manifest
    models, conditions = slugs(manifest.models), slugs(list(manifest.conditions))
    metrics, sweeps = slugs(study.metrics), sweep_slugs(study)
    for boards in oracle_boards(study.boards):
        table = by_oracle(study, boards)
        name = f"oracles-{models[boards[0].model]}-{metrics[boards[0].metric]}"
        yield name, _in_latex(study, table, table.note, captions.own_names(study), footer=1)
    for board in study.boards:
        for one in ablations(manifest, board):
            table = ablation_table(board, one)
            name = f"ablation-{sweeps[one.name]}-{conditions[board.condition]}"
            yield f"{name}-{metrics[board.metric]}", _in_latex(study, table, table.note)


def sweep_slugs(study: Study) -> dict[str, str]:
    """A name for the files of each sweep: its strategy's, numbered if that has several sweeps."""
    found: dict[str, str] = {}
    for position, sweep in enumerate(study.manifest.sweeps, 1):
        (slug,) = slugs([sweep.partition("(")[0]]).values()
        found[sweep] = f"{slug}-{position}" if slug in found.values() else slug
    return found


def _in_latex(
    study: Study, table: TextTable, explanation: str, own: Collection[str] = (), footer: int = 0
) -> Table:
    arrows = str.maketrans("▲▼", "↑↓")
    rows = [
        [Cell(f"{OWN_MARK} {name}" if name in own else name)]
        + [Cell(*cell.translate(arrows).partition(" ± ")[::2]) for cell in cells]
        for name, *cells in table.rows
    ]
    caption = f"{table.title}. {protocol(study)} {explanation.translate(arrows)}"
    return Table(caption, table.header, rows, footer=footer)

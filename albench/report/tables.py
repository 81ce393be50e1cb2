"""The tables of a report as plain text cells, which each format then escapes in its own way."""

from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Any

import numpy as np

from albench.analysis.curves import area_weights
from albench.analysis.gains import fewest_signs
from albench.analysis.leaderboard import Leaderboard
from albench.analysis.questions import Answer
from albench.analysis.scores import DatasetScores
from albench.analysis.significance import without_rounding
from albench.analysis.stops import OF_SEARCH, stop_table
from albench.analysis.study import Study
from albench.analysis.units import measure
from albench.data.formats.options import listed
from albench.plurals import counted
from albench.report.captions import conditions, entrant_names, variant_names
from albench.report.columns import COLUMNS
from albench.report.wording import MISSING, number, printable, score
from albench.store.manifest import Condition

_MARKS = {1: " ▲", 0: "", -1: " ▼"}
_TESTED = ["95% interval", "p"]
_SUMMARIES = ["Log area", "WSS@95", "Saved", "Saved, 95%"]
# These columns appear only where their source holds something.
_OPTIONAL = {
    "Seeds needed": "seeds_needed",
    "Sets needed": "datasets_needed",
    "WSS@95": "wss95",
    "Saved": "saved",
    "Saved, 95%": "saved",
    "Fallback": "fallback_runs",
    "Failed": "failed",
}
_STRATEGY = "Strategy", COLUMNS["Strategy"].meaning
_DATASET = "Data set", "The name of the data set."


@dataclass
class TextTable:
    """The first ``names`` columns hold text, and the rest numbers.

    ``key`` pairs columns with the sentences that explain them, and ``note`` is a remark to print
    under the table. A ``footer`` is a last row that sums up the others.
    """

    title: str
    header: list[str]
    rows: list[list[str]]
    names: int = 1
    key: list[tuple[str, str]] = field(default_factory=list)
    note: str = ""
    footer: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.title, self.header = printable(self.title), list(map(printable, self.header))
        self.rows = [list(map(printable, row)) for row in self.rows]
        self.key = [(printable(column), printable(meaning)) for column, meaning in self.key]
        self.note = printable(self.note)

    @property
    def entrant_column(self) -> int:
        """The column that names each row's entrant."""
        return self.header.index("Strategy") if "Strategy" in self.header[: self.names] else 0

    def without(self, *columns: str) -> "TextTable":
        """A copy that lacks these columns of numbers."""
        kept = [at for at, name in enumerate(self.header) if name not in columns]
        header, *rows = ([row[at] for at in kept] for row in [self.header, *self.rows])
        key = [entry for entry in self.key if entry[0] not in columns]
        return replace(self, header=header, rows=rows, key=key)


def _of_frame(
    board: Leaderboard, title: str, frame: Any, header: list[str], note: str = ""
) -> TextTable:
    def has_content(name: str) -> bool:
        return name not in _OPTIONAL or bool(np.nan_to_num(frame.get(_OPTIONAL[name], 0)).any())

    columns = {name: COLUMNS[name] for name in header if has_content(name)}
    rows = [
        [
            MISSING if row.Index == board.baseline and column.relative else column.cell(row)
            for column in columns.values()
        ]
        for row in frame.assign(strategy=np.take(entrant_names(board), frame.index)).itertuples()
    ]
    margin = frame["margin"].max()
    words = {"baseline": board.baseline_name, "margin": f"{margin:g}", "spent": board.spent}
    key = [(name, column.meaning.format(**words)) for name, column in columns.items()]
    return TextTable(title, list(columns), rows, key=key, note=note)


def _keyed(title: str, key: list[tuple[str, str]], rows: list[list[str]], names: int) -> TextTable:
    return TextTable(title, [column for column, _ in key], rows, names, key)


def heading(board: Leaderboard) -> str:
    return f"{board.measure}{' (lower is better)' * (board.sign < 0)} with {conditions(board)}"


def question(board: Leaderboard, one: Answer) -> str:
    return "On this data set" if len(board.datasets) == 1 else one.title


def answer(board: Leaderboard, one: Answer) -> TextTable:
    """One question's table. Like all tables of entrants, it is in the order of their AULC."""
    title, frame = f"{question(board, one)}: {heading(board)}", board.table.loc[board.order]
    if one is board.these:
        header = ["Strategy", "AULC", "Final", "Gain", *_TESTED, "Finding", "Rank", "Mean rank"]
        header += ["W/T/L", "Group", "Seeds needed", "WSS@95", "Failed", "Fallback"]
        table = _of_frame(board, title, frame, header)
        redundant = ["Mean rank", "W/T/L"] if len(board.datasets) == 1 else []
        return table.without(*redundant, *["Seeds needed"] * board.has_few_seeds)
    own = {c.removeprefix("similar_"): frame[c] for c in frame if c.startswith("similar_")}
    header = ["Strategy", "AULC", "Median gain", *_TESTED, "Finding", "Rank"]
    header += ["Group", "Sets needed"]
    note, fewest = "", fewest_signs(one.pair_factor)
    if len(board.order) > 2 and len(board.datasets) < fewest:
        note = (
            f"Only comparisons with {board.baseline_name} narrow these ranks. To tell two other "
            f"strategies of {len(board.order)} apart takes at least {fewest} data sets."
        )
    return _of_frame(board, title, frame.assign(**own), header, note)


def questions(board: Leaderboard) -> list[Answer]:
    """The questions that these data sets are enough to answer."""
    return list(board.answers) if board.has_enough_sets and len(board.order) > 1 else [board.these]


def answers(board: Leaderboard) -> list[TextTable]:
    return [answer(board, one) for one in questions(board)]


def summaries(board: Leaderboard) -> TextTable:
    header = ["Strategy", "AULC", *_SUMMARIES, "ms/query"]
    frame = board.table.loc[board.order]
    return _of_frame(board, f"Other summaries: {heading(board)}", frame, header)


def one_dataset(board: Leaderboard, scores: DatasetScores) -> TextTable:
    frame = board.dataset_table(scores).sort_values("rank", kind="stable")
    header = ["Strategy", "AULC", "Final", "Gain", *_TESTED, "Finding", *_SUMMARIES]
    return _of_frame(board, f"On {scores.name}: {heading(board)}", frame, header)


def gains(board: Leaderboard) -> TextTable:
    """Each strategy's gain on each data set."""

    def cell(scores: DatasetScores, entrant: int) -> str:
        if scores.failed[entrant] or scores.failed[board.baseline]:
            return "failed" if scores.failed[entrant] else MISSING
        return number(scores.gain.mean[entrant], "+.3f") + _MARKS[scores.outcome[entrant]]

    names = entrant_names(board)
    rows = [
        [names[i], *(cell(one, i) for one in board.datasets)]
        for i in board.order
        if i != board.baseline
    ]
    meaning = f"The lead in AULC over {board.baseline_name}: ▲ if better there, and ▼ if worse."
    title = (
        f"Gain over {board.baseline_name} on each data set (▲ better, ▼ worse): {heading(board)}"
    )
    header = ["Strategy", *(one.name for one in board.datasets)]
    return TextTable(title, header, rows, key=[_STRATEGY, ("Each data set", meaning)])


def references(board: Leaderboard) -> TextTable:
    header = ["Reference", "AULC", "Final", "Gain", "WSS@95", "Failed"]
    note = "References show the room for improvement. They are not ranked, tested or recommended."
    frame = board.table.loc[board.references]
    return _of_frame(board, f"References: {heading(board)}", frame, header, note)


def envelope(board: Leaderboard) -> TextTable:
    rows, names = [], entrant_names(board)
    for one in board.datasets:
        if one.envelope is not None:
            bounds = one.envelope.worst, one.envelope.mean, one.envelope.best
            areas = [score(float(curve @ area_weights(one.axis))) for curve in bounds]
            for i in (i for i in board.order if one.finished[i]):
                own = score(one.aulc[i].mean()), number(one.envelope.percentile[i], ".0f")
                rows.append([one.name, names[i], *own, *areas])
    key = [
        _DATASET,
        _STRATEGY,
        ("AULC", COLUMNS["AULC"].meaning),
        ("Percentile", "The percentage of random training sets of the same size that it beats."),
        ("Worst", "The AULC of the worst random training set at each size."),
        ("Mean", "The AULC of the mean of the random training sets."),
        ("Best", "The AULC of the best random training set at each size."),
    ]
    return _keyed(f"Against random training sets: {heading(board)}", key, rows, 2)


def _by_rule(study: Study) -> Any:
    """The rows of the stops' table for each condition, rule and strategy."""
    stops, names = stop_table(study), {one: k for k, one in study.manifest.conditions.items()}
    stops["condition"] = [names[one] for one in map(Condition, stops.model, stops.oracle)]
    stops["strategy"] = stops.strategy.replace(variant_names(study.manifest.sweeps))
    return stops.groupby(["condition", "rule", "strategy"], sort=False)


def stopping(study: Study) -> TextTable:
    """Over all data sets. Each counts as often as the rule fired on it."""
    rows = []
    for names, frame in _by_rule(study):
        fired = frame[frame.fired > 0]
        if "recall" in fired and fired.recall.notna().any():
            continue
        at, reached, given_up = (
            np.average(fired[column], weights=fired.fired) if len(fired) else np.nan
            for column in ("stopped_at", "score", "given_up")
        )
        given_up = float(without_rounding(np.asarray(given_up), abs(reached)))
        share = f"{frame.fired.mean():.0%}"
        rows.append([*names, share, number(at, ".1f"), score(reached), number(given_up)])
    key = [
        ("Model", "The model that is scored."),
        ("Rule", "The stopping rule."),
        _STRATEGY,
        ("Fired in", "The share of runs in which the rule fired within the budget."),
        ("Stops at", "What had been spent by then, as a mean over the runs in which it fired."),
        ("Score", "The mean score by then, in those runs."),
        ("Given up", "How much better those runs became with the rest of the budget."),
    ]
    ranking = measure(study.manifest, study.metrics[0])
    return _keyed(f"Stopping rules: {ranking}, in the runs where they fired", key, rows, 3)


def ending_searches(study: Study) -> TextTable:
    """The rules that promise a recall. Each data set counts as often as the rule fired on it."""
    rows = []
    for names, frame in _by_rule(study):
        if "recall" in frame and len(fired := frame.dropna(subset="recall")):
            recall, short, saved = np.average(fired[OF_SEARCH], axis=0, weights=fired.fired)
            shares = f"{frame.fired.mean():.0%}", f"{recall:.3f}", f"{short:.1%}", f"{saved:.1%}"
            rows.append([*names, *shares])
    key = [
        ("Model", "The model that ranks the rows."),
        ("Rule", "The stopping rule."),
        _STRATEGY,
        ("Fired in", "The share of runs in which the rule fired within the budget."),
        ("Recall", "The mean share of the relevant rows that had been read when it fired."),
        ("Short", "The share of those runs in which that was less than the rule promises."),
        ("Reading saved", "The mean share of all rows that were still unread."),
    ]
    return _keyed("Ending the search, in the runs where the rule fired", key, rows, 3)


def failures(study: Study) -> TextTable:
    names = variant_names(study.manifest.sweeps)
    rows = [
        [condition, names.get(strategy, strategy), dataset, error, str(count)]
        for (condition, strategy, dataset, error), count in study.failures.most_common(20)
    ]
    more = f": the commonest 20 of {len(study.failures)} kinds" * (len(study.failures) > 20)
    key = [
        ("Model", "The model of these runs."),
        _STRATEGY,
        _DATASET,
        ("Error", "Why the runs ended. Results.runs holds the tracebacks."),
        ("Runs", "How many runs ended with this error."),
    ]
    return _keyed(f"Failed runs{more}", key, rows, 4)


def extras(study: Study) -> list[TextTable]:
    """The tables that only some comparisons have."""
    found = []
    for board in study.ranking_boards:
        found += [references(board), envelope(board)]
    found += [stopping(study), ending_searches(study), failures(study)]
    return [table for table in found if table.rows]


def protocol(study: Study) -> str:
    manifest, options = study.manifest, study.manifest.options
    bought = "votes" if options.scenario == "annotators" else "labels"
    parts = [
        counted(len(manifest.datasets), "data set"),
        counted(manifest.seeds, "seed"),
        f"budget {options.budget}{'' if manifest.axis == 'labels' else f' in {manifest.axis}'}",
        "given splits" if options.explicit_splits else f"{options.initial} initial {bought}",
        _batches(listed(options.batch_size)),
    ]
    splits = {"own": "own test set", "groups": "split by group", "time": "split by time"}
    for split, words in splits.items():
        if count := sum(facts.split == split for facts in manifest.datasets.values()):
            parts.append(f"{words} for {counted(count, 'data set')}")
    usual = {"scenario": "pool", "oracle": "exact", "aggregator": None, "query_model": None}
    # Of several oracles, each table's title names its own.
    used = vars(options) | ({"oracle": usual["oracle"]} if len(manifest.oracles) > 1 else {})
    parts += [f"{k.replace('_', ' ')} {used[k]}" for k, v in usual.items() if used[k] != v]
    return ", ".join(parts) + "."


def _batches(sizes: list[int]) -> str:
    """The manifest holds a long schedule in full."""
    steps = [str(size) for size, _ in groupby(sizes)]
    if len(steps) > 3:
        return f"batches of {min(sizes)} to {max(sizes)}"
    return f"batches of {', then '.join(steps)}"


def method(study: Study) -> str:
    """How the findings were reached, for the end of a report."""
    if not study.boards:
        return ""
    questions = " ".join(f"{one.title}: {one.method}" for one in study.boards[0].answers)
    return (
        f"Tables are ordered by AULC. {questions} Comparisons with {study.manifest.baseline} are "
        "corrected for the number of strategies. Other pairs are corrected for all pairs, and at a "
        "stricter level."
    )

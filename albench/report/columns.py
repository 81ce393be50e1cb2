"""What each column of a report's tables shows, and the sentence that explains it."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from albench.report.wording import MISSING, OWN_MARK, interval, number, p_value, score


class Column(NamedTuple):
    """``cell`` formats a row of a leaderboard's frame.

    In ``meaning``, the words in braces stand for the baseline, the margin, and what is spent.
    A ``relative`` column is empty in the baseline's own row.
    """

    cell: Callable[[Any], str]
    meaning: str
    relative: bool = False


def _span(low: float, high: float) -> str:
    if math.isnan(low):
        return MISSING
    return f"{low:.0f}" if low == high else f"{low:.0f}–{high:.0f}"


def _saved(row: Any) -> str:
    """The interval must exclude 0 as it is printed, in whole labels."""
    return number(row.saved, ".0f") if row.saved_low > 0.5 or row.saved_high < -0.5 else MISSING


def _failed(row: Any) -> str:
    return f"{row.failed} ({row.timed_out} timed out)" if row.timed_out else str(row.failed)


#: The second question's table shows its ``similar_`` columns under these same headings.
COLUMNS = {
    "Strategy": Column(
        lambda row: row.strategy,
        f"The strategy, as its spec or its given name. {OWN_MARK} marks your own.",
    ),
    "Mean rank": Column(
        lambda row: number(row.mean_rank, ".2f"),
        "Its rank by AULC on each data set, averaged. 1 is best.",
    ),
    "AULC": Column(
        lambda row: score(row.aulc),
        "The area under the learning curve over its span, which is the mean score.",
    ),
    "Gain": Column(
        lambda row: number(row.gain, "+.4f"),
        "The mean lead in AULC over {baseline}, paired by seed. Positive is better.",
        relative=True,
    ),
    "Median gain": Column(
        lambda row: number(row.gain, "+.4f"),
        "The median over data sets of the lead in AULC over {baseline}. Positive is better.",
        relative=True,
    ),
    "95% interval": Column(
        lambda row: interval(row.gain_low, row.gain_high),
        "Of the gain. It follows p's correction, so it excludes 0 exactly if p is below 0.05.",
        relative=True,
    ),
    "p": Column(
        lambda row: p_value(row.p_value),
        "The p-value against {baseline}, with Holm's correction for the number of strategies.",
        relative=True,
    ),
    "W/T/L": Column(
        lambda row: f"{row.wins}/{row.ties}/{row.losses}",
        "On how many data sets it is better than {baseline}, neither, and worse or failed.",
        relative=True,
    ),
    "Finding": Column(
        lambda row: row.finding or MISSING,
        "Better or worse than {baseline} if the interval excludes 0, equal if it lies within "
        "±{margin}, and otherwise inconclusive. Failed runs allow no test.",
        relative=True,
    ),
    "Rank": Column(
        lambda row: _span(row.rank_low, row.rank_high),
        "The ranks that the tests of all pairs leave possible, with about 95% confidence.",
    ),
    "Group": Column(
        lambda row: row.group,
        "Two strategies share a letter exactly if neither is shown to be better.",
    ),
    "Seeds needed": Column(
        lambda row: number(row.seeds_needed, ".0f"),
        "About how many seeds in all would decide an inconclusive finding.",
        relative=True,
    ),
    "Sets needed": Column(
        lambda row: number(row.datasets_needed, ".0f"),
        "About how many data sets in all would decide an inconclusive finding.",
        relative=True,
    ),
    "Final": Column(lambda row: score(row.final), "The mean score at the end of the budget."),
    "Log area": Column(
        lambda row: score(row.log_area),
        "AULC on a logarithmic axis, which weighs the first labels more.",
    ),
    "WSS@95": Column(
        lambda row: number(row.wss95),
        "The share of rows that need not be read to find 95% of the relevant ones, less 0.05: a "
        "mean over runs, and no test. It is empty if a run did not find that many.",
    ),
    "Saved": Column(
        _saved,
        "How much less it spends than {baseline}, in {spent}, to reach the same score. It is "
        "empty unless its interval excludes 0.",
        relative=True,
    ),
    "Saved, 95%": Column(
        lambda row: interval(row.saved_low, row.saved_high, ".0f"),
        "The saving's 95% interval over seeds. It is not corrected, and is no test.",
        relative=True,
    ),
    "ms/query": Column(
        lambda row: number(1000 * row.query_seconds, ".2f"),
        "The strategy's time for each row that it chose, in milliseconds.",
    ),
    "Fallback": Column(
        lambda row: str(row.fallback_runs),
        "The runs with a round in which it could not choose, and rows were taken at random.",
    ),
    "Failed": Column(
        _failed,
        "The runs that failed or timed out. In means, each counts as the worst run that finished.",
    ),
}
COLUMNS["Reference"] = COLUMNS["Strategy"]._replace(
    meaning="A line that sees what no strategy may: all the pool's labels, or the test score."
)

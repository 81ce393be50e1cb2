"""Writes which-strategy.md from the confirmation leaderboards: ``python -m docs.advice``."""

from pathlib import Path

import pandas as pd

ROOT = Path(__file__).parents[1]
PAGE = ROOT / "docs" / "which-strategy.md"

#: The case that each open suite stands for.
CASES = {
    "tables": "A table, no labels yet, a logistic model",
    "tables_auto": "The same, with the model `auto`",
    "tables_forest": "The same, with a forest",
    "tables_parzen": "The same, with a Parzen model",
    "tables_noisy": "One label in five is wrong",
    "tables_batches": "Batches of 20 from a warm start",
    "tables_imbalanced": "A rare class",
    "words": "Texts as words",
    "embeddings": "Texts or images through an encoder",
    "networks": "A small network, 2,000 labels",
    "multilabel": "Rows with several tags",
    "regression": "Labels that are numbers",
    "annotators": "Several annotators",
    "search": "Finding the rare rows",
}

TEXT = """\
# Which strategy should I use?

If you would rather not choose, use `auto`. If you have a labelled sample, [compare on
it](comparing.md), because gains differ by data set. The figures here come from the confirmation
sets of [the open suites](open-benchmark.md) alone, on which no default was tuned, and `python -m
docs.advice` writes them from the leaderboards.

The leaders are the strategies that no other is shown to beat on those sets, best first. Each pair
of figures is a gain over random in points, where a point is 0.01: first in AULC, the mean score
along the learning curve, and then in the final score. A strategy that chooses its first labels well
gains most early, so its lead in AULC can be larger than its lead at the end. If you will buy all
the labels anyway, go by the final score.

| Your case | Leaders | The first | `auto` | `margin` |
|---|---|--:|--:|--:|
{leaders}

In a search every strategy ends with all the relevant rows, so only the AULC tells them apart.

## What loses to random

These strategies are shown to be worse than random on the confirmation sets of the suites named.
Some were made for other settings, such as `relevance` for a search, and `drop_query` and Clue for
large batches of embeddings.

| Strategy | Suites |
|---|---|
{losers}
"""


def leaderboard(suite: str) -> pd.DataFrame:
    """The entrants by AULC, for the first metric, with their gain in the final score."""
    board = pd.read_csv(ROOT / "leaderboards" / suite / "leaderboard-confirmation.csv")
    board = board[(board.metric == board.metric[0]) & (board.role != "reference")]
    board = board.set_index(board.strategy.map(short_name))
    return board.assign(final_gain=board.final - board.final["random"])


def short_name(spec: str) -> str:
    """Without its settings. A peer's strategy keeps its own name."""
    name, _, settings = spec.rstrip(")").partition("(")
    return f"{name}({settings.split('=')[-1]})" if name == "skactiveml" else name


def leaders_row(suite: str, board: pd.DataFrame) -> str:
    names = [f"`{name}`" for name in board.index[board.rank_low == 1]]
    leaders = ", ".join(names[:5]) + (f" and {len(names) - 5} more" if len(names) > 5 else "")
    gains = [
        f"{100 * board.gain[name]:+.1f}, {100 * board.final_gain[name]:+.1f}"
        if name in board.index
        else "–"
        for name in (board.index[0], "auto", "margin")
    ]
    case = f"[{CASES[suite]}](../leaderboards/{suite}/leaderboard-confirmation.md)"
    return f"| {' | '.join([case, leaders, *gains])} |"


def page() -> str:
    boards = {suite: leaderboard(suite) for suite in CASES}
    losses: dict[str, list[str]] = {}
    for suite, board in boards.items():
        for name in board.index[board.finding == "worse"]:
            losses.setdefault(name, []).append(f"`{suite}`")
    return TEXT.format(
        leaders="\n".join(leaders_row(suite, board) for suite, board in boards.items()),
        losers="\n".join(f"| `{name}` | {', '.join(losses[name])} |" for name in sorted(losses)),
    )


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8", newline="\n")

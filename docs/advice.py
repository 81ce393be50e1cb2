"""Writes which-strategy.md from the confirmation leaderboards: ``python -m docs.advice``."""

from pathlib import Path

import pandas as pd

from albench.plurals import counted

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
sets of [the open suites](open-benchmark.md) alone, which were kept apart from the choice of the
defaults, with [four exceptions](../leaderboards/README.md#how-auto-was-chosen). `python -m
docs.advice` writes them from the leaderboards.

The leaders are the strategies that no other is shown to beat on those sets, best first. They are
judged by the AULC of the metric named, which is its mean along the learning curve. Each pair of
figures is a gain over random in points, where a point is 0.01: first in AULC, and then in the final
score. A strategy that chooses its first labels well gains most early, so its lead in AULC can be
larger than its lead at the end. If you will spend the whole budget anyway, go by the final score.
The last column gives the highest, but no test says that it beats the next.

| Your case | Metric | Leaders | The first | `auto` | `margin` | Highest final gain |
|---|---|---|--:|--:|--:|---|
{leaders}

- In a search every strategy ends with all the relevant rows, so only the AULC tells them apart.
- Likewise all tie at the end where a small pool runs out, as some do in batches of 20. That lowers
  the mean final gain.
- With several annotators, the gain comes mostly from simulated crowds. On the recorded votes of
  `gwsd` and `rte`, `auto` is not shown to gain.
- A mean hides losses on single sets. `auto` is shown to be worse than random on
  {auto_losses}, which their leaderboards name.

## What loses to random

These strategies are shown to be worse than random on the confirmation sets of the suites named, by
at least one of the suite's metrics.
Some were made for other settings, such as `relevance` for a search, and `drop_query` and Clue for
large batches of embeddings.

| Strategy | Suites |
|---|---|
{losers}
"""


def leaderboard(suite: str) -> pd.DataFrame:
    """The ranked entrants by metric and AULC, under their short names."""
    board = pd.read_csv(ROOT / "leaderboards" / suite / "leaderboard-confirmation.csv")
    board = board[board.role != "reference"]
    return board.set_index(board.strategy.map(short_name))


def by_first_metric(board: pd.DataFrame) -> pd.DataFrame:
    """With each entrant's gain in the final score."""
    board = board[board.metric == board.metric.iloc[0]]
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
    last = board.final_gain.idxmax()
    highest = f"`{last}`, {100 * board.final_gain[last]:+.1f}" if board.final_gain[last] else "–"
    metric = f"`{board.metric.iloc[0]}`"
    case = f"[{CASES[suite]}](../leaderboards/{suite}/leaderboard-confirmation.md)"
    return f"| {' | '.join([case, metric, leaders, *gains, highest])} |"


def page() -> str:
    boards = {suite: leaderboard(suite) for suite in CASES}
    losses: dict[str, list[str]] = {}
    for suite, board in boards.items():
        for name in board.index[board.finding == "worse"].unique():
            losses.setdefault(name, []).append(f"`{suite}`")
    firsts = {suite: by_first_metric(board) for suite, board in boards.items()}
    lost = {suite: int(board.losses.get("auto", 0)) for suite, board in firsts.items()}
    return TEXT.format(
        leaders="\n".join(leaders_row(suite, board) for suite, board in firsts.items()),
        auto_losses=" and ".join(f"{counted(n, 'set')} of `{one}`" for one, n in lost.items() if n),
        losers="\n".join(f"| `{name}` | {', '.join(losses[name])} |" for name in sorted(losses)),
    )


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8", newline="\n")

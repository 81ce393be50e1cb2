"""What a comparison returns."""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from albench.analysis import frames
from albench.analysis.leaderboard import Leaderboard
from albench.analysis.stops import stop_table
from albench.analysis.study import Study
from albench.analysis.subsets import entrants_named, subset
from albench.contracts.errors import InputError, suggest
from albench.options import command
from albench.report import terminal
from albench.report.style import Lineup
from albench.report.verdict import verdict
from albench.store.database import FILE, Comparison, read_store
from albench.store.merge import merge

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Results:
    """The outcome of a comparison: data frames, a verdict and figures, each made on first use.

    `compare` and `load` return it. Printing it shows the verdict and the leaderboard. The manual's
    page on statistics explains the columns.

    A figure drawn with ``only`` keeps the ranks and tests of the whole comparison. `reanalyse`
    repeats them for a subset.

    Example:
        >>> results = albench.compare("iris", ["margin", "coreset"], seeds=2, budget=12, jobs=1)
        >>> len(results.runs), results.failed
        (6, 0)
        >>> duel = results.reanalyse(only="coreset", baseline="margin")
        >>> sorted(set(duel.leaderboard.strategy))
        ['coreset', 'margin']
        >>> results.plot_curves("iris", only="margin").savefig("curves.png")
    """

    def __init__(self, comparison: Comparison) -> None:
        self._comparison = comparison
        self._study = Study(comparison)
        self._is_reanalysed = False

    @cached_property
    def runs(self) -> pd.DataFrame:
        """A row for each run that is done, named by its dataset, model, strategy and seed.

        ``status`` is ``ok``, ``failed`` or ``timeout``. The other columns are ``error``,
        ``traceback``, ``seconds``, ``query_seconds``, ``fallback_rounds`` and ``notes``.
        """
        return frames.runs_frame(self._comparison)

    @cached_property
    def curves(self) -> pd.DataFrame:
        """A row for each run, ``metric`` and evaluation: the ``value`` at ``n_labeled`` labels.

        Where labels have prices, ``cost`` is what had been spent.
        """
        return frames.curves_frame(self._comparison)

    @cached_property
    def queries(self) -> pd.DataFrame:
        """A row for each label that a run bought: its ``round``, and its ``row`` in the data.

        Round 0 holds the initial rows. A synthesised point has the row −1.
        """
        return frames.queries_frame(self._comparison)

    @cached_property
    def leaderboard(self) -> pd.DataFrame:
        """A row for each model, metric and strategy, by ``mean_rank``, with references last.

        ``gain``, ``gain_low``, ``gain_high``, ``p_value`` and ``finding`` compare a strategy with
        the baseline on these data sets, and ``rank_low`` and ``rank_high`` bound its ``rank``.
        The same names after ``similar_`` speak of data like these. Where a finding is
        inconclusive, ``seeds_needed`` or ``datasets_needed`` says what would decide it.
        """
        return self._study.leaderboard.copy()

    @cached_property
    def per_dataset(self) -> pd.DataFrame:
        """A row for each data set, model, metric and strategy, compared with the baseline there.

        It has the ``gain`` with its interval, ``p_value`` and ``finding``, and the summaries of the
        curve. ``outcome`` is ``win`` if better, ``loss`` if worse or failed, and otherwise ``tie``.
        """
        return self._study.per_dataset.copy()

    @cached_property
    def pairwise(self) -> pd.DataFrame:
        """A row for each model, metric and pair: how ``strategy`` compares with ``other``.

        The tests have the names of `leaderboard`'s, and agree with them on the baseline.
        ``ahead`` and ``behind`` count the data sets on which it ranks above and below the other.
        """
        return self._study.pairwise.copy()

    @cached_property
    def envelope(self) -> pd.DataFrame:
        """The ``best``, ``mean`` and ``worst`` score of the random training sets of each size.

        It is empty unless the comparison had ``envelope=``.
        """
        return frames.envelope_frame(self._study)

    @cached_property
    def stops(self) -> pd.DataFrame:
        """A row for each data set, model, strategy and stopping ``rule``.

        ``fired`` is the share of runs in which the rule fired. ``stopped_at``, ``score`` and
        ``given_up`` are means over those runs, and NaN if there are none.
        """
        return stop_table(self._study)

    @cached_property
    def manifest(self) -> dict[str, Any]:
        """The options, entrants, versions and data checksums, as in manifest.json."""
        return self._comparison.manifest.as_dict()

    @property
    def verdict(self) -> str:
        """What the ranking metric shows on these data sets and on data like these, in words.

        It has a line for each model.
        """
        lines = [verdict(board) for board in self._study.ranking_boards]
        return "\n".join(lines) or "No run has finished."

    @property
    def failed(self) -> int:
        """How many runs failed or timed out. `runs` says why."""
        return self._study.failures.total()

    @property
    def missing(self) -> int:
        """How many planned runs are not done, as after an interruption or without a shard."""
        return self._study.missing

    def reanalyse(
        self,
        *,
        only: str | Sequence[str] = (),
        baseline: str | None = None,
        equal_within: float | Mapping[str, float] | None = None,
    ) -> "Results":
        """The same runs, analysed anew. Nothing is run, and these results stay as they are.

        The tests are corrected for the strategies that remain, so choose them before you look.

        Args:
            only: The strategies to keep beside the baseline, by name, spec or sweep. Default all.
            baseline: What gains and tests are measured against. By default it stays.
            equal_within: The largest gain that counts as none, in the ranking metric, or a dict
                from metric to that margin. The default is 0.01 for scores such as accuracy, and
                otherwise 1% of the baseline's score.

        Returns:
            New results, with their own leaderboard, verdict and figures.

        Raises:
            InputError: If a name is not in these results, the baseline is a reference, or a
                margin is negative.
        """
        names = [only] if isinstance(only, str) else list(only)
        margins = _margins(equal_within, self._study.metrics)
        comparison = subset(self._comparison, names, baseline)
        flags = {"only": names, "baseline": baseline or ()}
        margin = margins.get(self._study.metrics[0], ())
        repeat = command(["albench", "report", "DIR"], {**flags, "equal_within": margin})
        comparison.manifest.commands = [*comparison.manifest.commands, repeat]
        results = Results(comparison)
        results._study = Study(comparison, self._study.margins | margins)
        results._is_reanalysed = True
        return results

    def write_report(self, folder: str | Path, *, at: Sequence[float] = ()) -> None:
        """Write the page, tables and figures, but no store of runs.

        Args:
            folder: Where they go. It is created if need be.
            at: The budgets at which the LaTeX tables give scores. The default is the evaluations
                nearest to a quarter, a half and all of the budget.

        Raises:
            InputError: If these results come from `reanalyse` and the folder holds a store, whose
                own reports they would replace; or if the curves do not reach a budget.
        """
        from albench.report.folder import write_reports

        folder = Path(folder)
        if self._is_reanalysed and (folder / FILE).exists():
            raise InputError(
                f"{folder} holds a whole comparison, whose reports this one would replace. "
                "Choose another folder."
            )
        folder.mkdir(parents=True, exist_ok=True)
        write_reports(self._study, folder, at)

    def __repr__(self) -> str:
        return terminal.as_text(self._study)

    def _repr_html_(self) -> str:
        from albench.report.page import as_fragment

        return as_fragment(self._study)

    def plot_overview(
        self, model: str | None = None, metric: str | None = None, *, only: str | Sequence[str] = ()
    ) -> "Figure":
        """All data sets in one picture: the mean lead over the baseline, and its tests.

        Args:
            model: The name of a model. By default it is the first.
            metric: The name of a metric. By default it is the first.
            only: The strategies to draw beside the baseline, by name, spec or sweep. Default all.

        Returns:
            A matplotlib figure.

        Raises:
            InputError: If the results do not hold a name, or no run has finished.
        """
        from albench.report.figures import intervals

        board = self._board(model, metric)
        return intervals.overview(self._study, board, self._lineup(board, only))

    def plot_curves(
        self,
        dataset: str | None = None,
        model: str | None = None,
        metric: str | None = None,
        *,
        only: str | Sequence[str] = (),
    ) -> "Figure":
        """Learning curves on one data set or on all, with 95% bands if there are few.

        Args:
            dataset: The name of a data set. By default each has a panel.
            model: The name of a model. By default it is the first.
            metric: The name of a metric. By default it is the first.
            only: The strategies to draw beside the baseline, by name, spec or sweep. Default all.

        Returns:
            A matplotlib figure.

        Raises:
            InputError: If the results do not hold a name, or no run has finished.
        """
        from albench.report.figures import curves

        board = self._board(model, metric)
        return curves.curves(
            self._study, board, self._lineup(board, only), _datasets(board, dataset)
        )

    def plot_gain(
        self,
        dataset: str | None = None,
        model: str | None = None,
        metric: str | None = None,
        *,
        only: str | Sequence[str] = (),
    ) -> "Figure":
        """The curves' paired lead over the baseline, on one data set or on all.

        Args:
            dataset: The name of a data set. By default each has a panel.
            model: The name of a model. By default it is the first.
            metric: The name of a metric. By default it is the first.
            only: The strategies to draw beside the baseline, by name, spec or sweep. Default all.

        Returns:
            A matplotlib figure.

        Raises:
            InputError: If the results do not hold a name, or no run has finished.
        """
        from albench.report.figures import curves

        board = self._board(model, metric)
        lineup, datasets = self._lineup(board, only), _datasets(board, dataset)
        return curves.curves(self._study, board, lineup, datasets, gain=True)

    def plot_picks(
        self,
        dataset: str | None = None,
        model: str | None = None,
        *,
        only: str | Sequence[str] = (),
    ) -> "Figure":
        """The first seed's picks over the pool of a data set, by default the first.

        Args:
            dataset: The name of a data set.
            model: The name of a model. By default it is the first.
            only: The strategies to draw beside the baseline, by name, spec or sweep. Default all.

        Returns:
            A matplotlib figure.

        Raises:
            InputError: If the results do not hold a name, or no run has finished.
        """
        from albench.report.figures import scatter

        board = self._board(model, None)
        name = _datasets(board, dataset)[0].name
        return scatter.picked(self._study, board, self._lineup(board, only), name)

    def plot_ranks(
        self, model: str | None = None, metric: str | None = None, *, only: str | Sequence[str] = ()
    ) -> "Figure":
        """Each strategy's rank with its interval, and the groups that the tests leave.

        Args:
            model: The name of a model. By default it is the first.
            metric: The name of a metric. By default it is the first.
            only: The strategies to draw beside the baseline, by name, spec or sweep. Default all.

        Returns:
            A matplotlib figure.

        Raises:
            InputError: If the results do not hold a name, or no run has finished.
        """
        from albench.report.figures import intervals

        board = self._board(model, metric)
        return intervals.ranks(board, self._lineup(board, only))

    def plot_wins(
        self, model: str | None = None, metric: str | None = None, *, only: str | Sequence[str] = ()
    ) -> "Figure":
        """The outcome of the test of each pair, and on how many data sets each leads.

        Args:
            model: The name of a model. By default it is the first.
            metric: The name of a metric. By default it is the first.
            only: The strategies to draw beside the baseline, by name, spec or sweep. Default all.

        Returns:
            A matplotlib figure.

        Raises:
            InputError: If the results do not hold a name, or no run has finished.
        """
        from albench.report.figures import matrices

        board = self._board(model, metric)
        return matrices.wins(board, self._lineup(board, only))

    def plot_penalties(
        self, model: str | None = None, metric: str | None = None, *, only: str | Sequence[str] = ()
    ) -> "Figure":
        """The penalty matrix of Ash et al. (2020): who leads whom in how many of the rounds.

        Args:
            model: The name of a model. By default it is the first.
            metric: The name of a metric. By default it is the first.
            only: The strategies to draw beside the baseline, by name, spec or sweep. Default all.

        Returns:
            A matplotlib figure.

        Raises:
            InputError: If the results do not hold a name, or no run has finished.
        """
        from albench.report.figures import matrices

        board = self._board(model, metric)
        return matrices.penalties(board, self._lineup(board, only))

    def plot_time(
        self, model: str | None = None, metric: str | None = None, *, only: str | Sequence[str] = ()
    ) -> "Figure":
        """AULC against the time that a query takes.

        Args:
            model: The name of a model. By default it is the first.
            metric: The name of a metric. By default it is the first.
            only: The strategies to draw beside the baseline, by name, spec or sweep. Default all.

        Returns:
            A matplotlib figure.

        Raises:
            InputError: If the results do not hold a name, or no run has finished.
        """
        from albench.report.figures import scatter

        board = self._board(model, metric)
        return scatter.time(board, self._lineup(board, only))

    def _lineup(self, board: Leaderboard, only: str | Sequence[str]) -> Lineup:
        names = entrants_named(self._study.manifest, [only] if isinstance(only, str) else only)
        return Lineup(self._study, board, [board.strategies.index(name) for name in names])

    def _board(self, model: str | None, metric: str | None) -> Leaderboard:
        boards = self._study.boards
        if not boards:
            raise InputError("no run has finished, so there is nothing to draw.")
        return _named("metric", metric, _named("model", model, boards))[0]  # type: ignore[no-any-return]


def _named(attribute: str, wanted: str | None, things: list[Any]) -> list[Any]:
    found = [thing for thing in things if wanted in (None, getattr(thing, attribute))]
    if not found:
        names = [getattr(thing, attribute) for thing in things]
        raise InputError(f"these results hold no {wanted!r}. {suggest(str(wanted), names)}")
    return found


def _datasets(board: Leaderboard, dataset: str | None) -> list[Any]:
    return _named("name", dataset, board.datasets)


def _margins(given: float | Mapping[str, float] | None, metrics: list[str]) -> dict[str, float]:
    if given is None:
        return {}
    margins = dict(given) if isinstance(given, Mapping) else {metrics[0]: given}
    for metric, margin in margins.items():
        if metric not in metrics:
            raise InputError(f"these results hold no metric {metric!r}. {suggest(metric, metrics)}")
        if not isinstance(margin, Real) or not 0 <= margin < math.inf:
            raise InputError(
                f"the margin must be a number from 0 up, such as 0.01, not {margin!r}."
            )
    return {metric: float(margin) for metric, margin in margins.items()}


def load(folder: str | Path, *more: str | Path) -> Results:
    """The results stored in an output folder.

    Args:
        folder: The ``out`` of a comparison.
        *more: Further folders, such as shards, to merge with it.

    Returns:
        The results of the latest comparison in that folder. Nothing is run.

    Raises:
        InputError: If a folder holds no comparison, or the folders do not belong together.

    Example:
        >>> options = {"seeds": 2, "budget": 12, "jobs": 1}
        >>> _ = albench.compare("iris", "margin", shard="1/2", out="one", **options)
        >>> _ = albench.compare("iris", "margin", shard="2/2", out="two", **options)
        >>> len(albench.load("one", "two").runs)
        4
    """
    return Results(merged([Path(one) for one in (folder, *more)]))


def merged(folders: list[Path]) -> Comparison:
    return merge({str(folder): read_store(folder) for folder in folders})

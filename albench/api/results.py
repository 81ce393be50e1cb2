"""What a comparison returns."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import pandas as pd

from albench.analysis import frames
from albench.analysis.reanalysis import reanalysed
from albench.analysis.stops import stop_table
from albench.analysis.study import Study
from albench.report import terminal
from albench.report.data import with_shown_names
from albench.report.figures.gallery import named_figure
from albench.report.rebuilding import merged, write_report
from albench.report.verdict import verdict
from albench.store.database import Comparison

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_Method = TypeVar("_Method", bound=Callable[..., Any])
_FIGURE_ARGUMENTS = {
    "dataset": "The name of a data set.",
    "sweep": "A strategy's sweep, as it was written. By default it is the first.",
    "model": "The name of a model. By default it is the first.",
    "metric": "The name of a metric. By default it is the first.",
    "only": "The strategies to draw beside the baseline, by name, spec or sweep. Default all.",
    "oracle": "The name of an oracle. By default it is the first.",
}
_FIGURE_DOCSTRING = """{summary}

Args:
    {arguments}

Returns:
    A matplotlib figure.

Raises:
    InputError: If the results do not hold a name, or no run has finished.
"""


def _figure(method: _Method) -> _Method:
    """Completes the docstring of a method that draws."""
    _, *names = inspect.signature(method).parameters
    arguments = "\n    ".join(f"{name}: {_FIGURE_ARGUMENTS[name]}" for name in names)
    method.__doc__ = _FIGURE_DOCSTRING.format(summary=method.__doc__, arguments=arguments)
    return method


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
        self._study = Study(comparison)

    @property
    def _comparison(self) -> Comparison:
        return self._study.comparison

    @cached_property
    def runs(self) -> pd.DataFrame:
        """A row for each run that is done, named by dataset, model, oracle, strategy and seed.

        ``status`` is ``ok``, ``failed`` or ``timeout``. The other columns are ``error``,
        ``traceback``, ``seconds``, ``query_seconds``, ``fallback_rounds`` and ``notes``.
        """
        return with_shown_names(self._study, frames.runs_frame(self._comparison))

    @cached_property
    def curves(self) -> pd.DataFrame:
        """A row for each run, ``metric`` and evaluation: the ``value`` at ``n_labeled`` labels.

        Where labels have prices, ``cost`` is what had been spent.
        """
        return with_shown_names(self._study, frames.curves_frame(self._comparison))

    @cached_property
    def queries(self) -> pd.DataFrame:
        """A row for each label that a run bought: its ``round``, and its ``row`` in the data.

        Round 0 holds the initial rows. A synthesised point has the row −1.
        """
        return with_shown_names(self._study, frames.queries_frame(self._comparison))

    @cached_property
    def leaderboard(self) -> pd.DataFrame:
        """A row for each model, oracle, metric and strategy, by ``aulc``, with references last.

        ``gain``, ``gain_low``, ``gain_high``, ``p_value`` and ``finding`` compare a strategy with
        the baseline on these data sets, and ``rank_low`` and ``rank_high`` bound its ``rank``.
        The same names after ``similar_`` speak of data like these. Where a finding is
        inconclusive, ``seeds_needed`` or ``datasets_needed`` says what would decide it.
        """
        return with_shown_names(self._study, self._study.leaderboard)

    @cached_property
    def per_dataset(self) -> pd.DataFrame:
        """A row for each data set, model, oracle, metric and strategy, against the baseline.

        It has the ``gain`` with its interval, ``p_value`` and ``finding``, and the summaries of the
        curve. ``outcome`` is ``win`` if better, ``loss`` if worse or failed, and otherwise ``tie``.
        """
        return with_shown_names(self._study, self._study.per_dataset)

    @cached_property
    def pairwise(self) -> pd.DataFrame:
        """A row for each model, oracle, metric and pair: how ``strategy`` compares with ``other``.

        The tests have the names of `leaderboard`'s, and agree with them on the baseline.
        ``ahead`` and ``behind`` count the data sets on which it ranks above and below the other.
        """
        return with_shown_names(self._study, self._study.pairwise)

    @cached_property
    def ablation(self) -> pd.DataFrame:
        """A row for each model, oracle, metric and variant of a ``sweep``, against its full method.

        The ``full_method`` is the entrant in which each swept parameter has its default, or else
        the first variant. The tests have the names of `leaderboard`'s, and are corrected for the
        sweep's other variants.
        """
        return with_shown_names(self._study, frames.ablation_frame(self._study))

    @cached_property
    def envelope(self) -> pd.DataFrame:
        """The ``best``, ``mean`` and ``worst`` score of the random training sets of each size.

        It is empty unless the comparison had ``envelope=``.
        """
        return frames.envelope_frame(self._study)

    @cached_property
    def stops(self) -> pd.DataFrame:
        """A row for each data set, model, oracle, strategy and stopping ``rule``.

        ``fired`` is the share of runs in which the rule fired. ``stopped_at``, ``score`` and
        ``given_up`` are means over those runs, and NaN if there are none. A rule that promises a
        recall adds the ``recall`` reached, the share of runs that fell ``short`` of the promise,
        and the share of the reading that was ``saved``.
        """
        return with_shown_names(self._study, stop_table(self._study))

    @cached_property
    def manifest(self) -> dict[str, Any]:
        """The options, entrants, versions and data checksums, as in manifest.json."""
        return self._comparison.manifest.as_dict()

    @property
    def verdict(self) -> str:
        """What the ranking metric shows on these data sets and on data like these, in words.

        It has a line for each model and oracle.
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
        results = Results(self._comparison)
        results._study = reanalysed(self._study, only, baseline, equal_within)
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
        write_report(self._study, Path(folder), at)

    def __repr__(self) -> str:
        return terminal.as_text(self._study)

    def _repr_html_(self) -> str:
        from albench.report.page import as_fragment

        return as_fragment(self._study)

    @_figure
    def plot_overview(
        self,
        model: str | None = None,
        metric: str | None = None,
        *,
        only: str | Sequence[str] = (),
        oracle: str | None = None,
    ) -> "Figure":
        """All data sets in one picture: the mean lead over the baseline, and its tests."""
        return named_figure(
            self._study, "overview", only, model=model, oracle=oracle, metric=metric
        )

    @_figure
    def plot_curves(
        self,
        dataset: str | None = None,
        model: str | None = None,
        metric: str | None = None,
        *,
        only: str | Sequence[str] = (),
        oracle: str | None = None,
    ) -> "Figure":
        """Learning curves on one data set, by default on all, with 95% bands if there are few."""
        return named_figure(
            self._study, "curves", only, dataset=dataset, model=model, oracle=oracle, metric=metric
        )

    @_figure
    def plot_gain(
        self,
        dataset: str | None = None,
        model: str | None = None,
        metric: str | None = None,
        *,
        only: str | Sequence[str] = (),
        oracle: str | None = None,
    ) -> "Figure":
        """The curves' paired lead over the baseline on one data set, by default on all."""
        return named_figure(
            self._study, "gain", only, dataset=dataset, model=model, oracle=oracle, metric=metric
        )

    @_figure
    def plot_picks(
        self,
        dataset: str | None = None,
        model: str | None = None,
        *,
        only: str | Sequence[str] = (),
        oracle: str | None = None,
    ) -> "Figure":
        """The first seed's picks over the pool of a data set, by default the first."""
        return named_figure(self._study, "picks", only, dataset=dataset, model=model, oracle=oracle)

    @_figure
    def plot_ranks(
        self,
        model: str | None = None,
        metric: str | None = None,
        *,
        only: str | Sequence[str] = (),
        oracle: str | None = None,
    ) -> "Figure":
        """Each strategy's rank with its interval, and the groups that the tests leave."""
        return named_figure(self._study, "ranks", only, model=model, oracle=oracle, metric=metric)

    @_figure
    def plot_wins(
        self,
        model: str | None = None,
        metric: str | None = None,
        *,
        only: str | Sequence[str] = (),
        oracle: str | None = None,
    ) -> "Figure":
        """The outcome of the test of each pair, and on how many data sets each leads."""
        return named_figure(self._study, "wins", only, model=model, oracle=oracle, metric=metric)

    @_figure
    def plot_penalties(
        self,
        model: str | None = None,
        metric: str | None = None,
        *,
        only: str | Sequence[str] = (),
        oracle: str | None = None,
    ) -> "Figure":
        """The penalty matrix of Ash et al. (2020): who leads whom in how many of the rounds."""
        return named_figure(
            self._study, "penalties", only, model=model, oracle=oracle, metric=metric
        )

    @_figure
    def plot_time(
        self,
        model: str | None = None,
        metric: str | None = None,
        *,
        only: str | Sequence[str] = (),
        oracle: str | None = None,
    ) -> "Figure":
        """AULC against the time that a query takes."""
        return named_figure(self._study, "time", only, model=model, oracle=oracle, metric=metric)

    @_figure
    def plot_oracles(
        self, model: str | None = None, metric: str | None = None, *, only: str | Sequence[str] = ()
    ) -> "Figure":
        """Each strategy's gain against the oracle's swept value, with 95% intervals."""
        return named_figure(self._study, "oracles", only, model=model, metric=metric)

    @_figure
    def plot_sensitivity(
        self,
        sweep: str | None = None,
        model: str | None = None,
        metric: str | None = None,
        *,
        oracle: str | None = None,
    ) -> "Figure":
        """A strategy's gain against its swept value, with 95% intervals."""
        return named_figure(
            self._study, "sensitivity", (), model=model, oracle=oracle, metric=metric, sweep=sweep
        )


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

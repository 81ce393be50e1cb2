"""A whole comparison: plan, run, store, report."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import Any, ParamSpec, get_type_hints

from albench.api.results import Results
from albench.execution.comparison import completed
from albench.options import OPTIONS, CompareKeywords, documented
from albench.planning.options import Options
from albench.planning.plan import Plan
from albench.report import folder
from albench.store.database import Comparison

_Keywords = ParamSpec("_Keywords")


def _with_parameters_of(
    record: Callable[_Keywords, Any],
) -> Callable[[Callable[..., Results]], Callable[_Keywords, Results]]:
    """Gives a function the record's signature, for editors and type checkers as for `help`.

    The function gets only the arguments that were passed, so that a suite can fill in the rest.
    """
    hints = get_type_hints(record) | {"return": Results}
    parameters = [
        one.replace(annotation=hints[name])
        for name, one in inspect.signature(record).parameters.items()
    ]
    signature = inspect.Signature(parameters, return_annotation=Results)

    def decorate(function: Callable[..., Results]) -> Callable[_Keywords, Results]:
        @wraps(function)
        def call(*args: _Keywords.args, **kwargs: _Keywords.kwargs) -> Results:
            return function(**signature.bind(*args).arguments, **kwargs)

        vars(call)["__signature__"], call.__annotations__ = signature, hints
        call.__doc__ = documented(function.__doc__, list(OPTIONS))
        return call

    return decorate


@_with_parameters_of(CompareKeywords)
def compare(**given: Any) -> Results:
    """Compare strategies, as ``albench compare`` does.

    An option that is left out or None takes the suite's value, or else its default. Only
    ``strategies`` do not win over a suite with published runs: they join its entrants. In place of
    a list of components, a dict gives each the name to show. An option may also be spelt as its
    flag, such as ``dataset`` or ``no_report``. A failed run raises nothing: see `Results.runs`.

    Args:
        {options}

    Returns:
        The leaderboard, the verdict, and every run's curves and picks.

    Raises:
        InputError: Before any run starts, if the input is wrong.

    Example:
        >>> import albench
        >>> results = albench.compare("iris", "margin", seeds=2, budget=15, jobs=1)
        >>> sorted(set(results.leaderboard.strategy))
        ['margin', 'random']
    """
    return run_comparison(given).results


@dataclass(frozen=True)
class Outcome:
    options: Options
    plan: Plan
    comparison: Comparison
    results: Results


def run_comparison(
    given: Mapping[str, Any], default_out: str | None = None, *, supervised: bool = False
) -> Outcome:
    """Runs a comparison, as `completed` describes, and writes its reports."""
    with completed(given, default_out, supervised) as (options, plan, comparison):
        results = Results(comparison)
        if options.out is not None and options.shard is None and not options.dry_run:
            write = folder.write_reports if options.report else folder.write_csv_files
            write(results._study, Path(options.out))
    return Outcome(options, plan, comparison, results)

"""Finds, before the first run, the components and data that cannot work together."""

import contextlib
import logging
from collections.abc import Callable, Collection

import numpy as np

from albench.contracts.arrays import Floats
from albench.contracts.capabilities import names, needs_in, serves, unmet
from albench.contracts.errors import InputError, one_line
from albench.contracts.oracle import Oracle
from albench.contracts.scenario import Scenario
from albench.contracts.target import Target
from albench.data.dataset import Dataset
from albench.data.prepared import PreparedSplit
from albench.data.splits import Split
from albench.loop.annotators import annotators_of
from albench.loop.simulation import checked_answers
from albench.planning.setup import Setup
from albench.planning.traits import Traits, TraitsByName, traits_of
from albench.registry.binding import Binder
from albench.registry.plugins import Registry
from albench.registry.recipes import Recipe, recipe_for
from albench.seeds import stream

_log = logging.getLogger("albench")


def check_task(recipe: Recipe, traits: Traits, task: str, registry: Registry) -> None:
    if not traits.serves(task):
        others = _advice(recipe.kind, lambda other: other.serves(task), registry)
        unfit = [name for name, tasks in traits.parts.items() if not serves(tasks, task)]
        cause = f", since it builds on {unfit[0]}. Give it one that does" if unfit else ""
        raise InputError(
            f"the {recipe.kind} {recipe.name} does not serve {task}{cause}.{others} "
            "A plugin that can "
            f'says so with tasks = ("{task}",).'
        )


def scenarios_for(methods: Collection[str], registry: Registry) -> dict[str, Scenario]:
    """The scenarios in which a strategy with these methods of its own can take part."""
    found = {}
    for name in registry.entries["scenario"]:
        with contextlib.suppress(InputError):  # It may need an argument.
            found[name] = Binder(registry).bind("scenario", name).build()
    return {name: one for name, one in found.items() if not names(one.methods).isdisjoint(methods)}


def check_scenario(
    name: str,
    traits: Traits,
    scenario: str,
    registry: Registry,
    task: str | None = None,
    methods: Collection[str] = Scenario.methods,
) -> None:
    """A strategy must implement one of the scenario's ``methods``, by default those of a pool."""

    def suits(other: Traits) -> bool:
        return bool(names(methods) & other.methods) and (task is None or other.serves(task))

    if not names(methods) & traits.methods:
        lacking = " or ".join(f"{method}()" for method in sorted(names(methods)))
        others = "" if methods == Scenario.methods else _advice("strategy", suits, registry)
        if traits.methods & {"query_votes", *Scenario.methods} == {"query_votes"}:
            others = " It chooses annotators: use it with compare --scenario annotators."
        raise InputError(
            f"{name} has no {lacking}, so it cannot run in a {scenario} scenario.{others}"
        )


def check_needs(
    name: str, traits: Traits, model_name: str, model: Traits, task: str, registry: Registry
) -> None:
    needs = needs_in(registry.task(task).target, traits.needs)
    if missing := unmet(needs, model.offers):

        def suits(other: Traits) -> bool:
            return other.serves(task) and not unmet(needs, other.offers)

        others = _advice("model", suits, registry)
        raise InputError(
            f"{name} needs {' and '.join(missing)}, which the model {model_name} does not give."
            f"{others or ' No installed model does by default: pass one that does.'}"
        )


def those_that(kind: str, test: Callable[[Traits], bool], registry: Registry) -> list[str]:
    """The names of the installed components that pass, with their default parameters."""
    found = []
    for name in sorted(registry.entries[kind]):
        # A component that needs an argument or an extra cannot be built, so it is not suggested.
        with contextlib.suppress(InputError):
            if test(traits_of(recipe_for(kind, name, registry).builder(registry)())):
                found.append(name)
    return found


def _advice(kind: str, test: Callable[[Traits], bool], registry: Registry) -> str:
    found = those_that(kind, test, registry)
    return f" These do: {', '.join(found)}." if found else ""


def check_components(setup: Setup, known: TraitsByName, task: str, registry: Registry) -> None:
    scenario, scored = setup.protocol.scenario, list(setup.models.values())
    querying = [setup.query_model] if setup.query_model else scored
    for recipe in setup.recipes:
        if (traits := known.get((recipe.kind, recipe.name))) is None:
            continue
        check_task(recipe, traits, task, registry)
        if recipe.kind == "strategy":
            check_scenario(recipe.name, traits, scenario, registry, task, setup.scenario.methods)
        if recipe.kind == "reference":
            _check_reference(recipe.name, traits, setup, known)
        if recipe.kind == "metric" and not setup.scenario.has_test_set and traits.judges_model:
            raise InputError(
                f"a {scenario} has no test set, so the metric {recipe.name} has nothing to score. "
                "Use recall, or leave out --metric."
            )
        if traits.promised_recall is not None and setup.scenario.has_test_set:
            raise InputError(f"the rule {recipe.name} ends a search. Add --scenario search.")
        for model in scored if recipe.kind == "metric" else querying:
            check_needs(recipe.name, traits, model.name, known["model", model.name], task, registry)


def _check_reference(name: str, traits: Traits, setup: Setup, known: TraitsByName) -> None:
    scenario, ranking = setup.protocol.scenario, next(iter(setup.metrics))
    if not setup.scenario.allows_references:
        raise InputError(
            f"the reference {name} draws from a pool and has a test set, so it cannot run in a "
            f"{scenario} scenario. Leave it out."
        )
    if not traits.whole_pool and not known["metric", ranking].judges_model:
        raise InputError(
            f"the reference {name} follows the first metric's test score, but {ranking} scores no "
            "model. Put another metric first, or leave the reference out."
        )


def check_dataset(setup: Setup, dataset: Dataset, registry: Registry) -> tuple[PreparedSplit, bool]:
    """The first seed's split, and whether any oracle charges for it by cost."""
    _check_split(setup, dataset)
    name = dataset.name
    setup.scenario.check(dataset)
    data = setup.prepare(dataset, 0)
    if setup.scenario.has_test_set and not len(data.split.test):
        raise InputError(f"{name}: every class has one row, so none is left to test on. Add rows.")
    priced, warnings = False, []
    for oracle in setup.oracles.values():
        try:
            prices, whole, has_prices = _prices(oracle.builder(registry)(), data, setup.scenario)
        except Exception as error:
            raise InputError(f"the oracle {oracle.name} on {name}: {one_line(error)}.") from error
        priced |= has_prices
        warnings += _check_budget(setup, data.split, prices, whole)
    if dataset.votes is not None and not setup.scenario.has_annotators:
        oracles = " or ".join(setup.oracles)
        _log.warning("%s: its votes are not used, since the oracle is %s", name, oracles)
    if dataset.costs is not None and not priced:
        _log.warning("%s: its costs count only with --oracle cost", name)
    if setup.scenario.in_time_order and len(data.split.initial) == len(data.split.pool):
        raise InputError(f"{name}: the initial rows leave nothing to stream. Lower --initial.")
    for warning in dict.fromkeys(warnings):
        _log.warning("%s: %s, so its runs end before the budget", name, warning)
    _log_split(dataset, data)
    return data, priced


def _check_budget(setup: Setup, split: Split, prices: Floats, whole: float) -> list[str]:
    """The budget must pay for the initial rows. Returns why the runs cannot spend all of it."""
    if (budget := setup.protocol.budget) == "all":
        return []
    if (first := prices[split.initial].sum()) > budget:
        raise InputError(
            f"the {len(split.initial)} initial labels cost {first:g}, more than the budget of "
            f"{budget}, which includes them. Raise --budget or lower --initial."
        )
    causes = []
    if prices.sum() < budget and not setup.scenario.repeats_rows:
        causes.append(f"its pool has {len(split.pool)} rows")
    if whole < budget and setup.scenario.has_annotators:
        causes.append(f"all votes cost {whole:g}")
    return causes


def _prices(oracle: Oracle, data: PreparedSplit, scenario: Scenario) -> tuple[Floats, float, bool]:
    """What each row's first label costs on average, what all cost, and whether any has a price."""
    rng, size = stream(0, "oracle"), len(data.split.pool)
    if not scenario.has_annotators:
        costs = checked_answers(oracle, data.truth, data.target, rng).costs
        prices = np.ones(size) if costs is None else costs
        return prices, float(prices.sum()), costs is not None
    annotators = annotators_of(oracle, data, rng)
    costs = annotators.row_costs
    prices = np.full(size, annotators.prices.mean()) if costs is None else costs
    return prices, annotators.total_cost(), annotators.is_priced


def warn_about_metrics(setup: Setup, known: TraitsByName, target: Target, datasets: int) -> None:
    """Warns of metrics that would rank by something other than the user means."""
    for name in setup.metrics:
        traits = known["metric", name]
        if traits.favours_errors:
            _log.warning(
                "the scorer %s gives wrong predictions the higher score, so the worst strategy "
                "will rank first. Make it with greater_is_better=False",
                name,
            )
        unscaled = traits.depends_on_unit and not traits.in_label_units
        if unscaled and target.is_numeric and datasets > 1:
            _log.warning(
                "%s depends on the unit of the labels, so the data set with the largest numbers "
                "decides its mean gain. r2, rmse and mae weigh data sets alike",
                name,
            )
        if name == "recall" and not traits.judges_model and setup.scenario.has_test_set:
            _log.warning(
                "recall is the share of the rarest class that has been labelled, as in a search. "
                "For the model's recall on the test set, use scorer(recall) or scorer(recall_macro)"
            )


def _check_split(setup: Setup, dataset: Dataset) -> None:
    name, rows = dataset.name, dataset.X.shape[0]
    has_outliers = dataset.known_y.shape[0] < rows
    if has_outliers and setup.protocol.scenario != "pool":
        raise InputError(
            f"{name} has rows of no class, which only the scenario pool can offer, and not "
            f"{setup.protocol.scenario}. Leave out --scenario, and any oracle that makes one."
        )
    if dataset.pool_shares and not setup.scenario.has_test_set:
        raise InputError(f"{name} needs a test set for its pool to differ from. Use imbalanced().")
    if (has_outliers or dataset.pool_shares) and setup.splits is not None:
        raise InputError(f"{name} decides which rows its pool holds. Leave out --splits.")
    if dataset.division.rule != "random":
        if setup.splits is not None:
            raise InputError(f"{name} has a split, groups or times of its own. Leave out --splits.")
        if not setup.scenario.has_test_set:
            _log.warning("%s: a search has no test set, so all its rows are searched", name)
    if setup.splits is not None and dataset.renumbered:
        raise InputError(
            f"{name} has rows without a label, so the row numbers of --splits could be counted "
            "with or without them. Remove the rows without a label from the file, and number the "
            "rest; or use --split-column."
        )
    for seed, split in enumerate(setup.splits or []):
        if (last := max(split.pool.max(), split.test.max(initial=0))) >= rows:
            raise InputError(f"split {seed} names row {last}, but {name} has rows 0 to {rows - 1}.")


def _log_split(dataset: Dataset, data: PreparedSplit) -> None:
    """Logs the sizes of a split that is not random, and warns of a class that one side lacks."""
    if dataset.division.rule == "random" or not len(data.split.test):
        return
    sizes = f"{len(data.split.pool):,}", f"{len(data.split.test):,}"
    _log.info("%s: a pool of %s rows, and a test set of %s", dataset.name, *sizes)
    in_pool = data.target.take(data.truth.y, data.target.known(data.truth.y))
    pool, test = (set(data.target.classes_in(y)) for y in (in_pool, data.test_y))
    for side, lacking in (("pool", test - pool), ("test set", pool - test)):
        if lacking:
            shown = ", ".join(str(dataset.classes[k]) for k in sorted(lacking)[:10])
            _log.warning("%s: its %s has no row of the class %s", dataset.name, side, shown)

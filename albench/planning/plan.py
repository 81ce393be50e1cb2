"""From options to a plan: the components, the data, the manifest and every run."""

import logging
import platform
from dataclasses import dataclass, field, replace
from typing import Any

from albench import defaults
from albench.contracts.errors import InputError
from albench.contracts.scenario import Scenario
from albench.contracts.target import Target
from albench.data.dataset import Dataset
from albench.data.encoding.choices import as_flags
from albench.data.splits import Split, notes_on_leaks, notes_on_pool
from albench.loop.answer_cache import AnswerCache
from albench.loop.scenarios import ClassSelection, SeveralAnnotators
from albench.planning.compatibility import (
    check_components,
    check_dataset,
    check_task,
    warn_about_metrics,
)
from albench.planning.entrants import named_recipes, not_built_in, spelt_out, with_roles
from albench.planning.explicit_splits import count_distinct, read_splits
from albench.planning.keys import Identities, environment
from albench.planning.maps import pool_map
from albench.planning.options import Options, default_suite
from albench.planning.setup import Setup
from albench.planning.sources import load_datasets
from albench.planning.traits import Inspect, Traits, TraitsByName, inspect_recipes, traits_of
from albench.registry.plugins import PluginFile, Registry
from albench.registry.recipes import recipe_for
from albench.store.manifest import DatasetFacts, Manifest, Settings
from albench.store.record import PoolMap, RunId

MAX_RUNS = 5_000_000

_log = logging.getLogger("albench")


@dataclass(frozen=True)
class Plan:
    """A comparison that is ready to run.

    Attributes:
        keys: In running order, which keeps together the runs that share a split.
        suite_entrants: The entrants that belong to a suite with published runs, ``random`` first.
        module_values: What the user's modules hold, for workers. See `execution.user_modules`.
    """

    setup: Setup
    datasets: dict[str, Dataset]
    keys: dict[RunId, str]
    manifest: Manifest
    maps: dict[str, PoolMap]
    identities: Identities
    suite_entrants: list[str]
    module_values: dict[str, Any] = field(default_factory=dict)


def make_plan(options: Options, registry: Registry, in_worker: Inspect | None = None) -> Plan:
    """Checks all that can be checked before a run."""
    # What the user named is bound first, so that a typo shows before any large file is read.
    strategies = named_recipes("strategy", options.strategies or (), registry)
    models = named_recipes("model", options.models or (), registry)
    metrics = named_recipes("metric", options.metrics or (), registry)
    references = named_recipes("reference", options.reference, registry)
    scenario_recipe = recipe_for("scenario", options.scenario, registry)
    scenario = scenario_recipe.builder(registry)()
    splits = _explicit_splits(options, scenario)
    datasets, files = load_datasets(options, registry)
    target = _shared_target(datasets)
    check_task(scenario_recipe, traits_of(scenario), target.task, registry)
    extensions = [scenario_recipe] if _is_extension(scenario) else []
    extensions += [recipe_for("task", target, registry)] if _is_extension(target) else []
    usual = default_suite(target, scenario, registry)
    if options.strategies is None:
        strategies = named_recipes("strategy", usual["strategies"], registry)
    if options.models is None:
        models = named_recipes("model", usual["models"], registry)
    if options.metrics is None:
        metrics = named_recipes("metric", usual["metrics"], registry)
    oracles = named_recipes("oracle", _oracles(options, scenario, datasets), registry)
    entrants, baseline = with_roles(strategies, options.baseline, references, registry)
    querying = options.query_model
    setup = Setup(
        replace(options.protocol(), scenario=scenario_recipe.name),
        scenario,
        registry.extra,
        entrants,
        models.recipes,
        metrics.recipes,
        named_recipes("stopping rule", options.stop, registry).recipes,
        spelt_out(oracles.recipes),
        None if querying is None else recipe_for("model", querying, registry),
        splits,
        extensions,
    )
    known = inspect_recipes(setup.recipes, registry, in_worker)
    setup = _with_effective_protocol(setup, known)
    if setup.scenario.has_annotators:
        aggregator = recipe_for("aggregator", options.aggregator, registry)
        known |= inspect_recipes([aggregator], registry, in_worker)
        own = "aggregator" not in options.given
        caches = {
            name: AnswerCache(oracle.spec, known["oracle", name].fingerprint)
            for name, oracle in setup.oracles.items()
        }
        setup = replace(setup, aggregator=aggregator, caches=caches, own_labels=own)
    elif "aggregator" in options.given:
        raise InputError("--aggregator needs votes. Add --scenario annotators, or leave it out.")
    suite_entrants = _suite_entrants(options, setup, registry)
    setup = _without_unsupported(setup, suite_entrants, baseline, known, target.task, registry)
    check_components(setup, known, target.task, registry)
    seeds = _seeds(options, setup, len(datasets))
    _check_pools_are_shuffled(setup, datasets)
    _warn_of_unused_options(options, setup, datasets)
    warn_about_metrics(setup, known, target, len(datasets))

    maps, priced = {}, False
    for name, dataset in datasets.items():
        data, has_prices = check_dataset(setup, dataset, registry)
        maps[name], priced = pool_map(data), priced or has_prices
    varied = [*setup.oracles.values(), *(setup.entrants.values() if strategies.sweeps else ())]
    identities = Identities(setup, known, datasets)
    manifest = Manifest(
        options=_settings(setup),
        axis="cost" if priced else "votes" if setup.scenario.has_annotators else "labels",
        seeds=seeds,
        strategies=list(setup.entrants),
        models=list(setup.models),
        metrics=_curves(setup, known),
        in_label_units=[name for name in setup.metrics if known["metric", name].in_label_units],
        datasets={
            name: _facts(dataset, files.get(name), options, setup, seeds)
            for name, dataset in datasets.items()
        },
        reading=replace(options.reading, embed=as_flags(options.reading.embed)).given(),
        plugin_files=[one.path for one in registry.extra if isinstance(one, PluginFile)],
        code=identities.code,
        versions={**environment(), "python": platform.python_version()},
        baseline=baseline,
        references=[name for name in references.recipes if name in setup.entrants],
        sweeps=strategies.sweeps,
        parameters={f"{r.kind} {r.name}": r.bound.parameters(registry) for r in varied if r.bound},
        specs={f"{r.kind} {r.name}": r.spec for r in setup.recipes if r.spec != r.name},
        devices={name: one.device for (_, name), one in known.items() if one.device != "cpu"},
        own_strategies=not_built_in(strategies, registry),
        suite=options.open_suite.title if options.open_suite else "",
        parts=options.open_suite.parts if options.open_suite else {},
    )
    keys = identities.keys(seeds, options.envelope)
    suite_entrants = [name for name in suite_entrants if name in setup.entrants]
    return Plan(setup, datasets, keys, manifest, maps, identities, suite_entrants)


def _suite_entrants(options: Options, setup: Setup, registry: Registry) -> list[str]:
    if options.open_suite is None:
        return []
    specs = {defaults.RANDOM}
    for kind, own in zip(
        ("strategy", "reference"), options.open_suite.entrants.values(), strict=True
    ):
        specs |= {recipe.spec for recipe in named_recipes(kind, own, registry).recipes.values()}
    return [name for name, recipe in setup.entrants.items() if recipe.spec in specs]


def _without_unsupported(
    setup: Setup,
    suite_entrants: list[str],
    baseline: str,
    known: TraitsByName,
    task: str,
    registry: Registry,
) -> Setup:
    """Leaves out an open suite's strategies that the user's model cannot serve."""
    if not suite_entrants:
        return setup
    check_components(
        replace(setup, entrants={baseline: setup.entrants[baseline]}), known, task, registry
    )
    entrants = dict(setup.entrants)
    for name in suite_entrants:
        try:
            check_components(replace(setup, entrants={name: entrants[name]}), known, task, registry)
        except InputError as error:
            _log.warning("%s is left out: %s", name, error)
            del entrants[name]
    return replace(setup, entrants=entrants)


def _shared_target(datasets: dict[str, Dataset]) -> Target:
    first, *others = datasets.values()
    for other in others:
        if other.task != first.task:
            raise InputError(
                f"{first.name} is for {first.task} and {other.name} for {other.task}. "
                "Compare them separately."
            )
    return first.label_kind


def _is_extension(component: Scenario | Target) -> bool:
    """Whether a run must record its code. The protocol's revision stands for the core's own."""
    return not type(component).__module__.startswith("albench.")


def _explicit_splits(options: Options, scenario: Scenario) -> list[Split] | None:
    if options.splits is None:
        return None
    return read_splits(options.splits, options.initial, needs_test=scenario.has_test_set)


def _oracles(options: Options, scenario: Scenario, datasets: dict[str, Dataset]) -> Any:
    """Recorded votes are replayed, unless the user names another oracle or another scenario."""
    recorded = [dataset.votes is not None for dataset in datasets.values()]
    has_annotators = scenario.has_annotators or (any(recorded) and "scenario" not in options.given)
    if "oracle" in options.given:
        return options.oracle
    if not has_annotators:
        return [defaults.ORACLE]
    if all(recorded):
        return ["recorded"]
    return ["recorded(otherwise=crowd)" if any(recorded) else "crowd"]


def _with_effective_protocol(setup: Setup, known: TraitsByName) -> Setup:
    """Applies what overrides the options: an oracle's scenario, and the splits' initial rows."""
    scenarios = {name: _scenario_of(name, known["oracle", name], setup) for name in setup.oracles}
    (first, (name, scenario)), *others = scenarios.items()
    for other, (own, _) in others:
        if own != name:
            advice = " Or add --scenario annotators." * ({own, name} == {"pool", "annotators"})
            raise InputError(
                f"the oracle {first} runs in the scenario {name} and {other} in {own}, but a "
                f"comparison has one scenario. Compare them separately.{advice}"
            )
    protocol = replace(setup.protocol, scenario=name)
    if setup.splits:
        protocol = replace(protocol, initial=len(setup.splits[0].initial))
    return replace(setup, protocol=protocol, scenario=scenario)


def _scenario_of(name: str, oracle: Traits, setup: Setup) -> tuple[str, Scenario]:
    """The scenario in which an oracle runs, with its name."""
    given = setup.protocol.scenario
    if oracle.has_annotators and not setup.scenario.has_annotators:
        if given != "pool":
            raise InputError(
                f"the oracle {name} serves only the scenario annotators. Leave out --scenario."
            )
        return "annotators", SeveralAnnotators()
    if oracle.by_class:
        if given not in ("pool", "classes"):
            raise InputError(f"the oracle {name} serves a pool. Leave out --scenario.")
        return "classes", ClassSelection()
    return given, setup.scenario


def _seeds(options: Options, setup: Setup, datasets: int) -> int:
    splits = setup.splits
    seeds = options.seeds or (len(splits) if splits else defaults.SEEDS)
    if splits and seeds > len(splits):
        raise InputError(f"there are {len(splits)} splits, too few for {seeds} seeds.")
    if splits and (distinct := count_distinct(splits[:seeds])) < seeds:
        _log.warning(
            "only %d of the %d splits differ, and a repeated split is not new evidence. For one "
            "fixed test set use --split-column, with which each seed shuffles the pool",
            distinct,
            seeds,
        )
    if options.envelope and not setup.scenario.allows_references:
        raise InputError("an envelope is drawn from a pool. Leave out --envelope or the scenario.")
    count = datasets * len(setup.conditions) * (len(setup.entrants) * seeds + options.envelope)
    if count > MAX_RUNS:
        raise InputError(
            f"{count:,} runs are more than the limit of {MAX_RUNS:,}. Use fewer seeds."
        )
    return seeds


def _warn_of_unused_options(options: Options, setup: Setup, datasets: dict[str, Dataset]) -> None:
    splits = setup.splits or []
    if "initial" in options.given and any(len(one.initial) != options.initial for one in splits):
        _log.warning(
            "the splits name their own initial rows, which override initial=%d. "
            "Leave that key out of them to start with the first rows of each pool",
            options.initial,
        )
    own = all(dataset.division.rule == "own" for dataset in datasets.values())
    if "test_size" in options.given and (splits or own or not setup.scenario.has_test_set):
        _log.warning("--test-size has no effect, since albench draws no test set here")


def _check_pools_are_shuffled(setup: Setup, datasets: dict[str, Dataset]) -> None:
    """Refuses a pool that is sorted by label. A stream is exempt: its order is part of the data."""
    splits = setup.splits if setup.splits and not setup.scenario.in_time_order else []
    for dataset in datasets.values():
        if any(_sorted_by_label(dataset, one) for one in splits):
            raise InputError(
                f"{dataset.name}: a split's pool is sorted by label. random takes rows in pool "
                "order, so any strategy would seem to beat it. Shuffle each pool, or use "
                "--split-column."
            )


def _sorted_by_label(dataset: Dataset, split: Split) -> bool:
    """Whether neighbours in the pool share a stratum far more often than a shuffle would give."""
    strata = dataset.label_kind.strata(dataset.y)[split.pool[split.pool < dataset.X.shape[0]]]
    if len(strata) < 20:
        return False
    expected = sum((strata == k).mean() * (strata != k).sum() for k in set(strata.tolist()))
    return bool(expected > 8 and (strata[1:] != strata[:-1]).sum() < expected / 3)


def _settings(setup: Setup) -> Settings:
    return Settings(
        **vars(setup.protocol),
        oracle=list(setup.oracles) if len(setup.oracles) > 1 else next(iter(setup.oracles)),
        query_model=setup.query_model.name if setup.query_model else None,
        stop=list(setup.stops),
        explicit_splits=setup.splits is not None,
        aggregator=setup.aggregator.name if setup.aggregator and not setup.own_labels else None,
    )


def _curves(setup: Setup, known: TraitsByName) -> dict[str, bool]:
    """Whether higher is better, for each curve of a record in turn."""
    metrics = {name: known["metric", name] for name in setup.metrics}
    higher = {name: traits.higher_is_better for name, traits in metrics.items()}
    return higher | setup.scenario.further_curves(metrics)


def _facts(
    dataset: Dataset, file: str | None, options: Options, setup: Setup, seeds: int
) -> DatasetFacts:
    embed = as_flags(dataset.reading.get("embed") or dataset.embed or options.embed)
    split = setup.split(dataset, 0)
    facts = DatasetFacts(
        rows=dataset.X.shape[0],
        features=dataset.X.shape[1],
        classes=dataset.label_kind.counts(dataset.known_y),
        checksum=dataset.checksum,
        origin=dataset.origin,
        file=file,
        target=dataset.target,
        task=dataset.task,
        reading=dataset.reading | {"embed": embed},
        spread=dataset.label_kind.spread(dataset.y),
        notes=notes_on_leaks(dataset, split) + notes_on_pool(dataset, split),
        split=dataset.division.rule if setup.scenario.has_test_set else "none",
    )
    if setup.splits is not None:
        distinct = count_distinct(setup.splits[:seeds])
        return replace(facts, split="explicit", distinct_splits=distinct)
    if setup.scenario.in_time_order and dataset.division.times is not None:
        # Only rows of one time are shuffled, so the seeds may all have the same stream.
        distinct = count_distinct(setup.split(dataset, seed) for seed in range(seeds))
        if distinct < seeds:
            _log.warning(
                "%s: its times fix the order of the stream, so only %d of the %d seeds differ",
                dataset.name,
                distinct,
                seeds,
            )
        return replace(facts, distinct_splits=distinct)
    return facts

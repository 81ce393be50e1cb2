"""A stored comparison with fewer entrants or another baseline. Nothing is run again."""

import contextlib
import dataclasses
from collections.abc import Iterable, Sequence

from albench.analysis.pairing import paired_runs
from albench.contracts.errors import InputError, suggest
from albench.registry.binding import Binder
from albench.registry.plugins import load_plugins
from albench.registry.specs import parse
from albench.registry.sweeps import variants
from albench.store.database import Comparison
from albench.store.manifest import DatasetFacts, Manifest


def subset(comparison: Comparison, only: Sequence[str], baseline: str | None) -> Comparison:
    """The baseline and the entrants of ``only``, or all if it is empty. A sweep names its variants.

    Raises:
        InputError: If a name is not among the entrants, or the baseline is a reference.
    """
    manifest = comparison.manifest
    baseline = manifest.baseline if baseline is None else entrant_named(manifest, baseline)
    if manifest.role(baseline) == "reference":
        raise InputError(
            f"{baseline} is a reference, which is never tested. Choose a strategy as the baseline."
        )
    kept = {baseline} if only else set(manifest.strategies)
    kept.update(entrants_named(manifest, only))

    def among(names: list[str]) -> list[str]:
        return [name for name in names if name in kept]

    smaller = dataclasses.replace(
        manifest,
        strategies=among(manifest.strategies),
        baseline=baseline,
        references=among(manifest.references),
        # Each sweep keeps all its names, since a variant's position tells its value.
        sweeps={spec: names for spec, names in manifest.sweeps.items() if among(names)},
        datasets=_with_repeats(comparison),
    )
    keys = {run: key for run, key in comparison.keys.items() if run.draw or run.strategy in kept}
    records = {run: record for run, record in comparison.records.items() if run in keys}
    return dataclasses.replace(comparison, manifest=smaller, keys=keys, records=records)


def on_datasets(comparison: Comparison, names: Sequence[str]) -> Comparison:
    """With only those of the data sets that it has."""
    facts = {name: one for name, one in comparison.manifest.datasets.items() if name in names}
    return Comparison(
        dataclasses.replace(comparison.manifest, datasets=facts, parts={}),
        {run: key for run, key in comparison.keys.items() if run.dataset in facts},
        {name: one for name, one in comparison.maps.items() if name in facts},
        {run: record for run, record in comparison.records.items() if run.dataset in facts},
    )


def entrants_named(manifest: Manifest, texts: Sequence[str]) -> list[str]:
    """As `entrant_named` for each text, where a sweep stands for all its variants."""
    names = []
    for text in texts:
        if sweep := _same_spec(text, manifest.sweeps):
            names += [name for name in manifest.sweeps[sweep] if name in manifest.strategies]
        else:
            names.append(entrant_named(manifest, text))
    return names


def entrant_named(manifest: Manifest, text: str) -> str:
    """The entrant that a name or any spelling of its spec stands for.

    Raises:
        InputError: If there is none.
    """
    name = _same_spec(text, manifest.strategies) or _variant_named(manifest, text)
    if name is None:
        # Only the strategy's own signature knows its defaults. Files of plugins are not loaded,
        # since reading results must run none of the code that they name.
        with contextlib.suppress(InputError):
            name = Binder(load_plugins(())).bind("strategy", text).name
    if name is None or name not in manifest.strategies:
        hint = suggest(text, manifest.strategies)
        raise InputError(f"these results hold no strategy {text!r}. {hint}")
    return name


def _variant_named(manifest: Manifest, text: str) -> str | None:
    """A variant as its sweep spells it. Its own name leaves out a value that is the default."""
    for sweep, names in manifest.sweeps.items():
        with contextlib.suppress(InputError):
            specs = variants(parse(sweep))
            if len(specs) == len(names) and parse(text) in specs:
                return names[specs.index(parse(text))]
    return None


def _same_spec(text: str, names: Iterable[str]) -> str | None:
    """The name that differs from the text at most in spaces and the order of its keywords."""
    if text in names:
        return text
    for name in names:
        with contextlib.suppress(InputError):
            if parse(name) == parse(text.strip().removesuffix("()")):
                return name
    return None


def _with_repeats(comparison: Comparison) -> dict[str, DatasetFacts]:
    """Repeated splits show in the runs of ``random``, which a subset may leave out."""
    facts = dict(comparison.manifest.datasets)
    for (dataset, _), paired in paired_runs(comparison).items():
        if paired.independent < len(paired.seeds):
            distinct = int(paired.independent)
            facts[dataset] = dataclasses.replace(facts[dataset], distinct_splits=distinct)
    return facts

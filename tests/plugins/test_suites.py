"""The open suites, and whether the runs that ship with them still belong to the code."""

import hashlib
import json
import re
from pathlib import Path

import pytest

import albench
from albench.contracts.capabilities import needs_in, unmet
from albench.planning.compatibility import those_that
from albench.planning.options import resolve
from albench.planning.traits import traits_of
from albench.registry.binding import Binder
from albench.registry.plugins import load_plugins
from albench_plugins.suites import data as suite_data
from docs import advice
from tests import outdated

ROOT = Path(__file__).parents[2]
REGISTRY = load_plugins(())
BUILT = {
    name: one.factory()
    for name, one in REGISTRY.entries["suite"].items()
    if one.origin == "albench"
}
SUITES = {name: suite for name, suite in BUILT.items() if "published" in suite}
ADVICE = "Bring the published runs up to date with: albench publish --suite NAME"

#: Each suite's version, and a hash of its data sets and protocol at that version.
VERSIONS = {
    "annotators": (1, "8a6bdb54"),
    "embeddings": (2, "5aeb79ba"),
    "multilabel": (1, "da7bbd14"),
    "networks": (1, "ed589066"),
    "regression": (1, "77926df7"),
    "search": (2, "dd739468"),
    "tables": (1, "e411c442"),
    "tables_auto": (1, "7f68b024"),
    "tables_batches": (2, "8ab513f4"),
    "tables_forest": (1, "a16dff37"),
    "tables_imbalanced": (2, "1b1c729f"),
    "tables_noisy": (2, "9e2919c5"),
    "tables_parzen": (2, "8edc72c4"),
    "words": (1, "d490ed9f"),
}
#: The built-in strategies that could enter a suite and do not. The docs give the reasons.
LEFT_OUT = {
    "tables": "cost_aware refine",
    "tables_noisy": "cost_aware refine",
    "tables_parzen": "cost_aware refine",
    "tables_batches": "cost_aware",
    "tables_imbalanced": "cost_aware refine",
    "tables_forest": "cost_aware eer refine",
    "embeddings": "cost_aware disagreement refine",
    "regression": "",
    "multilabel": "cost_aware",
}


def test_a_suite_changes_only_with_its_version():
    def digest(suite):
        shape = {
            k: v for k, v in suite.items() if k not in ("strategies", "reference", "published")
        }
        return hashlib.sha256(json.dumps(shape, sort_keys=True).encode()).hexdigest()[:8]

    found = {name: (one["published"]["version"], digest(one)) for name, one in SUITES.items()}
    assert found == VERSIONS


@pytest.mark.parametrize("name", list(LEFT_OUT))
def test_every_built_in_that_applies_is_an_entrant(name):
    suite = SUITES[name]
    task, offers = (
        suite.get("task", "classification"),
        traits_of(albench.make("model", suite["models"][0])).offers,
    )

    def applies(traits):
        served = traits.serves(task) and bool({"query", "score"} & traits.methods)
        return served and not unmet(needs_in(REGISTRY.task(task).target, traits.needs), offers)

    own = {n for n, one in REGISTRY.entries["strategy"].items() if one.origin == "albench"}
    entrants = {spec.partition("(")[0] for spec in suite["strategies"]}
    expected = own.intersection(those_that("strategy", applies, REGISTRY))
    assert entrants | {"random", *LEFT_OUT[name].split()} == expected


def test_the_suites_name_their_data_sets_and_keep_the_parts_apart():
    assert len(SUITES["tables"]["datasets"]) >= 48
    parts = {"development": set(), "confirmation": set()}
    for name, suite in SUITES.items():
        assert suite["published"]["name"] == name
        for spec in suite["datasets"].values():
            Binder(REGISTRY).bind("dataset", spec)
            assert "distinct(" in spec or suite.get("scenario") == "search"
        for part, names in suite["published"]["parts"].items():
            parts[part].update(names)
    assert not parts["development"] & parts["confirmation"]
    options, _ = resolve({"rerun": True}, "tables(part=development)")
    assert options.datasets == suite_data.TABLES["development"]


def test_the_docs_give_each_suites_seeds_and_cost():
    page = (ROOT / "docs/open-benchmark.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| `(\w+)` \|.*\| (\d+) \| ([\d.]+) \|$", page, flags=re.M)
    assert {name: (int(seeds), float(hours)) for name, seeds, hours in rows} == {
        name: (one["seeds"], one["published"]["cpu_hours"]) for name, one in SUITES.items()
    }


def test_the_advice_is_that_of_the_confirmation_leaderboards():
    assert set(advice.CASES) == set(SUITES)
    assert advice.PAGE.read_text(encoding="utf-8") == advice.page(), "Run python -m docs.advice."


def test_the_published_runs_take_at_most_20_megabytes():
    files = (SUITES["tables"]["published"]["folder"].parent).rglob("*.xz")
    assert sum(file.stat().st_size for file in files) <= 20e6


def test_published_runs_have_the_entrants_and_revisions_of_the_code():
    for name in SUITES:
        assert outdated.by_revisions(name) == [], ADVICE


@pytest.mark.slow
@pytest.mark.parametrize("name", sorted(set(SUITES) - {"embeddings"}))
def test_published_runs_are_those_that_the_code_plans_and_gives(data, name):
    """embeddings would need its models from the network, so only its revisions are checked."""
    if name == "networks":
        pytest.importorskip("torch")
    sets = SUITES[name]["datasets"]
    first = dict([next(iter(sets.items()))])
    is_read_for_tables = name != "tables" and sets == SUITES["tables"]["datasets"]
    assert outdated.by_plan(name, datasets=first if is_read_for_tables else sets) == [], ADVICE
    assert albench.compare(first, suite=name, seeds=1, jobs=1).manifest["published"], ADVICE

"""Whether a suite's published runs still belong to the code."""

import re
from pathlib import Path

import albench_plugins
from albench.planning.entrants import named_recipes
from albench.planning.keys import PROTOCOL_REVISION
from albench.planning.options import resolve
from albench.planning.plan import make_plan
from albench.published.files import read_entries
from albench.published.runs import PublishedRuns


def _raised_since(code):
    """A file may have moved to another folder of its kind since its runs were published."""
    files = Path(albench_plugins.__file__).parent
    for label, stamp in code.items():
        if label.startswith("built-in "):
            _, *folders, name = label.split(".")
            found = [*files.joinpath(*folders[:1]).rglob(f"{name}.py")] if folders else []
            for file in found or files.glob(f"{name}.py"):
                now = re.search(r"^REVISION = (\d+)", file.read_text(encoding="utf-8"), re.M)
                if (now[1] if now else "1") != stamp:
                    yield f"{label} went from revision {stamp} to {now[1] if now else 1}"


def by_revisions(suite):
    """What is outdated, as far as that shows without the data."""
    options, registry = resolve({}, suite)
    entries = [one for one in read_entries(options.open_suite.folder).values() if not one.credit]
    specs = {"random", *named_recipes("strategy", options.strategies, registry).recipes}
    specs |= set(named_recipes("reference", options.reference, registry).recipes)
    faults = {f"the entrant {spec}" for spec in specs ^ {entry.spec for entry in entries}}
    for entry in entries:
        faults.update(_raised_since(entry.code))
        if entry.suite != options.open_suite.title:
            faults.add("the suite's version")
        if {dataset for dataset, _ in entry.series} != set(options.datasets):
            faults.add("the data sets")
        protocols = {one.identity["the revision of the protocol"] for one in entry.series.values()}
        if protocols != {str(PROTOCOL_REVISION)}:
            faults.add("the revision of the protocol")
    return sorted(faults)


def by_plan(suite, **given):
    """Why a comparison would not take some of the published runs."""
    options, registry = resolve(given, suite)
    plan = make_plan(options, registry)
    published = PublishedRuns(plan, options)
    return [reason for reason, *_ in published.reasons(published.skip_published(list(plan.keys)))]

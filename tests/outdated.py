"""Whether a suite's published runs still belong to the code."""

from albench.planning.entrants import named_recipes
from albench.planning.keys import PROTOCOL_REVISION
from albench.planning.options import resolve
from albench.planning.plan import make_plan
from albench.published.files import read_entries
from albench.published.runs import PublishedRuns
from albench.registry.dependencies import Survey


def by_revisions(suite):
    """What is outdated, as far as that shows without the data."""
    options, registry = resolve({}, suite)
    entries = [one for one in read_entries(options.open_suite.folder).values() if not one.credit]
    specs = {"random", *named_recipes("strategy", options.strategies, registry).recipes}
    specs |= set(named_recipes("reference", options.reference, registry).recipes)
    faults = {f"the entrant {spec}" for spec in specs ^ {entry.spec for entry in entries}}
    for entry in entries:
        revisions = {k: v for k, v in entry.code.items() if k.startswith("built-in ")}
        moved = {k: k.replace(".eer", ".informative.eer") for k in revisions}
        moved = {k: v.replace(".variance", ".informative.variance") for k, v in moved.items()}
        faults.update(Survey().changes({moved[k]: v for k, v in revisions.items()}, {}))
        if entry.suite != options.open_suite.title:
            faults.add("the suite's version")
        protocols = {one.identity["the revision of the protocol"] for one in entry.series.values()}
        if protocols != {str(PROTOCOL_REVISION)}:
            faults.add("the revision of the protocol")
    return sorted(faults)


def by_plan(suite):
    """Why a comparison would not take some of the published runs."""
    options, registry = resolve({}, suite)
    plan = make_plan(options, registry)
    published = PublishedRuns(plan, options)
    return [reason for reason, *_ in published.reasons(published.set_aside(list(plan.keys)))]

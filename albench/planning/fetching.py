"""Loads data sets in order to fill the cache."""

import os
from collections.abc import Sequence

from albench.data.encoding.cache import cache_root
from albench.planning.options import resolve
from albench.planning.sources import load_datasets
from albench.registry.plugins import load_plugins


def fetch_datasets(names: Sequence[str], suite: str | None, plugins: Sequence[str]) -> str:
    """Returns a sentence that says where they are. ``names`` are data sets or suites."""
    known = load_plugins(list(plugins)).entries
    suites = [name for name in names if name in known["suite"] and name not in known["dataset"]]
    # Without rerun, a suite that has no published runs would ask for a strategy.
    given = {"plugins": list(plugins), "rerun": True}
    requests = [resolve(given, one) for one in [*suites, suite] if one is not None]
    requests += [resolve(given | {"datasets": [one]}, None) for one in names if one not in suites]
    count = len({name for request in requests for name in load_datasets(*request)[0]})
    ready = "1 data set is ready." if count == 1 else f"{count} data sets are ready."
    if folder := os.environ.get("ALBENCH_DATA"):
        return f"{ready} No data was downloaded, since ALBENCH_DATA names {folder}."
    return (
        f"{ready} Downloads are kept in {cache_root()}. On a machine with no network, "
        "set ALBENCH_CACHE to a copy of that folder."
    )
